"""A room's pages know who is asking, whatever else the browser holds and wherever they are shown."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.lab.rooms.people import open_room
from tests.support.browsing import PLAIN_HOST
from tests.support.server import Server

CASE = {"kind": "case", "level": 1}


def join(page, nickname):
    page.get_by_label("Nickname").fill(nickname)
    page.get_by_role("button", name="Join", exact=True).click()
    expect(page.locator("#seat b")).to_have_text(nickname)


def hand_in(page):
    page.get_by_label("Nothing was wrong").check()
    page.get_by_label("What will yours score").fill("0,6")
    page.get_by_role("button", name="Put it to use").click()
    expect(page.locator("#screen")).to_contain_text("Your answer is in")


def test_one_browser_teaches_and_sits_in_two_rooms_by_the_tokens_that_it_stored(page, http):
    first, second = open_room(http), open_room(http)
    ada, bo = first.admit("Ada"), second.admit("Bo")
    stored = {"teacher": {first.code: first.token}, "student": {first.code: ada.token, second.code: bo.token}}
    page.goto("/class")
    for role, tokens in stored.items():
        page.evaluate(
            "([key, text]) => localStorage.setItem(key, text)", [f"leaklab.{role}-tokens", json.dumps(tokens)]
        )
    phone, other_phone = page.context.new_page(), page.context.new_page()
    page.goto(f"/class/{first.code}/teach")
    phone.goto(f"/class/{first.code}")
    other_phone.goto(f"/class/{second.code}")
    first("PUT", "/activity", CASE)
    phone.get_by_role("link", name="Open the case").click()
    hand_in(phone)
    with page.expect_request("**/screen"):
        page.reload()
    expect(page.locator("#answered")).to_have_text("1")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open the case").click()
    expect(opened.value.locator("main")).to_contain_text("the teacher's view")
    expect(phone.locator("#seat b")).to_have_text("Ada")
    expect(other_phone.locator("#seat b")).to_have_text("Bo")


def test_a_seat_that_was_left_no_longer_opens_its_case(page, http):
    teacher = open_room(http)
    teacher("PUT", "/activity", CASE)
    page.goto(f"/class/{teacher.code}")
    join(page, "Ada")
    own = page.get_by_role("link", name="Open the case").get_attribute("href")
    assert page.request.get(own).status == 200
    in_a_frame = {"Authorization": "Bearer " + page.evaluate("lab.room.token")}
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Join as someone else").click()
    expect(page.locator("#join-room")).to_be_visible()
    assert page.request.get(own).status == http.get(own, headers=in_a_frame).status_code == 403
    join(page, "Bo")
    assert page.request.get(own).status == 404


def test_unsent_work_on_a_case_is_called_that_and_kept(page, http):
    teacher = open_room(http)
    teacher("PUT", "/activity", CASE)
    page.goto(f"/class/{teacher.code}")
    join(page, "Ada")
    page.get_by_role("link", name="Open the case").click()
    hand_in(page)
    page.get_by_role("link", name="Change my answer").click()
    expect(page.locator("#place-notice")).to_contain_text("Your answer is in")
    page.wait_for_load_state()
    page.get_by_label("What will yours score").fill("70%")
    expect(page.locator("#place-notice")).to_contain_text("not handed in")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Back to the room").click()
    expect(page.locator("#unsent-work")).to_be_visible()
    page.get_by_role("link", name="Change my answer").click()
    expect(page.get_by_label("What will yours score")).to_have_value("70%")
    page.wait_for_load_state()
    page.context.set_offline(True)
    page.get_by_role("button", name="Put it to use").click()
    expect(page.locator("#activity")).to_contain_text("No connection")
    page.context.set_offline(False)
    expect(page.locator("#screen")).to_contain_text("Your answer is in")
    expect(page.locator("#unsent-work")).to_be_hidden()


def test_a_teacher_is_asked_before_a_case_is_left_and_can_free_a_seat(new_page, http):
    teacher, projector, phone, asked = open_room(http), new_page(), new_page(), []
    teacher("PUT", "/activity", CASE)
    phone.goto(f"/class/{teacher.code}")
    join(phone, "Ada")
    projector.goto(f"/class/{teacher.code}/teach#{teacher.token}")
    expect(projector.locator("#answered")).to_have_text("0")
    projector.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    for button in ("Activities", "Start a new contest", "Students"):
        projector.get_by_role("button", name=button).click()
    assert "still be working" in asked[0]
    projector.once("dialog", lambda dialog: dialog.accept())
    projector.get_by_role("button", name="Free seat 1").click()
    expect(phone.locator("#join-room")).to_be_visible()
    join(phone, "Ada")
    expect(projector.locator("#roster tbody tr")).to_have_id("seat-2")


def test_a_stream_that_falls_silent_is_opened_again(page, http):
    teacher = open_room(http)
    page.clock.install()
    page.goto(f"/class/{teacher.code}")
    join(page, "Ada")
    with page.expect_request("**/screen"):
        page.clock.run_for(45_000)


@pytest.mark.slow
def test_a_quiet_room_sends_a_heartbeat(http):
    ada = open_room(http).admit()
    with http.stream("GET", f"/class/{ada.code}/screen", headers={"Cookie": f"leaklab_token={ada.token}"}) as stream:
        events = (line for line in stream.iter_lines() if line.startswith("event:"))
        assert [next(events) for _ in range(3)] == ["event: common", "event: room", "event: heartbeat"]


@pytest.fixture(scope="module")
def course_site(tmp_path_factory):
    """To a browser, localhost is another site than the lab's."""
    folder = tmp_path_factory.mktemp("course-site")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://localhost:{site.server_port}"
        site.shutdown()


@pytest.fixture(scope="module")
def framed(course_site, tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("framed"), frame_ancestors=course_site, root_path="/lab", room_key="k"
    ) as server:
        yield server


@pytest.mark.parametrize(("host", "keeps_cookie"), [("127.0.0.1", True), (PLAIN_HOST, False)])
def test_a_room_and_its_case_work_in_another_sites_frame(new_page, framed, course_site, host, keeps_cookie):
    def in_frame(path):
        page = new_page()
        page.on("request", lambda request: "/screen" in request.url and streams.append(request.url))
        page.goto(course_site)
        page.set_content(f'<iframe width="1200" height="750" src="http://{host}:{port}/lab{path}"></iframe>')
        return page.context, page.frame_locator("iframe")

    teacher, port, streams = open_room(framed.http, key="k"), framed.settings["port"], []
    teachers_browser, projector = in_frame(f"/class/{teacher.code}/teach#{teacher.token}")
    students_browser, phone = in_frame(f"/class/{teacher.code}")
    join(phone, "Ada")
    teacher("PUT", "/activity", CASE)
    if keeps_cookie:
        phone.get_by_role("link", name="Open the case").click()
        hand_in(phone)
    else:
        with students_browser.expect_page() as opened:
            phone.get_by_role("link", name="Open the case").click()
        hand_in(opened.value)
    expect(phone.locator("#screen")).to_contain_text("Your answer is in")
    expect(projector.locator("#answered")).to_have_text("1")
    with teachers_browser.expect_page() as opened:
        projector.get_by_role("link", name="Open the case").click()
    expect(opened.value.locator("main")).to_contain_text("the teacher's view")
    assert teacher.token not in opened.value.url
    assert {"token=" in address for address in streams} == {not keeps_cookie}
