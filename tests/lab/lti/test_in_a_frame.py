"""Inside another site's page, in a real browser."""

from contextlib import closing
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.lab.lti.launching import lti_command
from tests.lab.lti.test_lti import QUESTION, RIGHT, marks
from tests.support.platform import STUDENT, TEACHER, Platform
from tests.support.server import wait_until


@pytest.fixture(scope="module")
def platform(server):
    # To a browser, localhost and 127.0.0.1 are two sites.
    with closing(Platform(server.url, host="localhost")) as platform:
        lti_command(server, "add", *platform.flags)
        yield platform
        lti_command(server, "remove", "--issuer", platform.url)


def framed(page, platform, *launch, **more):
    page.goto(f"{platform.url}/course?frame={quote(platform.link(*launch, **more))}")
    return page.frame_locator("iframe")


def test_a_teacher_sets_homework_and_a_student_does_it(new_page, platform):
    frame = framed(new_page(), platform, "teacher", TEACHER, placing=True)
    frame.get_by_role("link", name="Set new homework").click()
    frame.locator("summary", has_text="Questions").click()
    frame.locator(f"[name=lab-question-{QUESTION.id}]").check()
    frame.get_by_label("Title").fill("Week 1")
    frame.get_by_label("Deadline").fill("2999-01-01T12:00")
    frame.get_by_role("button", name="Set the homework").click()
    expect(frame.locator("h1")).to_have_text("Placed")

    frame = framed(new_page(), platform, "u-1", STUDENT, item=platform.placed[-1])
    frame.get_by_role("link", name="Start the first task").click()
    frame.get_by_role("radio").nth(RIGHT).check()
    frame.get_by_role("button", name="Hand it in").click()
    expect(frame.locator("#handed-in")).to_contain_text("1 of 1 point")
    wait_until(lambda: marks(platform, platform.placed[-1]) == [("u-1", 1)])


def test_a_frame_that_keeps_no_cookie_offers_a_new_tab(page, platform, http):
    tried = platform.link("u-2", STUDENT) + "&tried=1"
    page.goto(f"{platform.url}/course?frame={quote(tried)}")
    with page.expect_popup() as tab:
        page.frame_locator("iframe").get_by_role("link", name="Open it in a new tab").click()
    expect(tab.value.locator("h1")).to_have_text("Machine learning")
    first = http.get(platform.link("u-2", STUDENT), headers={"Sec-Fetch-Dest": "iframe"})
    assert first.headers["location"].endswith("tried=1") and "Partitioned" in first.headers["set-cookie"]
