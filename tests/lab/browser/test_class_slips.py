"""A class under ordinary hands: slips, shared browsers, many tabs, a poor network, and a small projector."""

import pytest
from playwright.sync_api import expect

from leaklab.engine.twin import honest_twin
from leaklab.lab.course.built_in import CHALLENGES, QUESTIONS
from leaklab.lab.course.markdown import plain_text
from tests.lab.rooms.people import open_room

ASK = {"kind": "predict", "question": "island-by-island"}
CONTEST = {"kind": "contest"}
STAGE = """() => {
  const sizes = [], texts = document.createTreeWalker(document.querySelector(".stage"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const holder = texts.currentNode.parentElement;
    if (texts.currentNode.data.trim() && !holder.closest(".visually-hidden, title") && holder.checkVisibility())
      sizes.push([parseFloat(getComputedStyle(holder).fontSize), texts.currentNode.data]);
  }
  sizes.sort((a, b) => a[0] - b[0]);
  const {scrollWidth, scrollHeight} = document.documentElement;
  return {smallest: sizes[0][0], largest: sizes.at(-1)[1], page: [scrollWidth, scrollHeight]};
}"""
# A browser under test shows all of its tabs at once.
SET_HIDDEN = """(hidden) => {
  Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def teacher(http):
    return open_room(http)


@pytest.fixture
def projector(new_page, teacher):
    page = new_page(1280, 720)
    page.goto(f"/class/{teacher.code}/teach?address=192.168.1.20:8000#{teacher.token}")
    expect(page.locator(".stage")).to_be_visible()
    return page


@pytest.fixture
def phone(new_page, teacher):
    page = new_page(360, 740)
    page.goto(f"/class/{teacher.code}")
    return page


def button(page, name):
    return page.get_by_role("button", name=name)


def join(page, nickname=""):
    page.get_by_label("Nickname").fill(nickname)
    page.get_by_role("button", name="Join", exact=True).click()
    expect(page.locator("#seat")).to_be_visible()


def test_the_teachers_link_is_one_for_phones_is_never_shown_and_works_in_an_open_tab(projector, teacher, new_page):
    link = f"http://192.168.1.20:8000/class/{teacher.code}/teach#{teacher.token}"
    projector.on("dialog", lambda dialog: pytest.fail(dialog.message))
    projector.evaluate("delete Navigator.prototype.clipboard")
    button(projector, "Students").click()
    button(projector, "Copy the teacher's link").click()
    expect(projector.locator("#activity")).to_contain_text("is copied")
    assert teacher.token not in projector.content() + projector.url
    elsewhere = projector.context.new_page()
    elsewhere.set_content("<input>")
    elsewhere.locator("input").press("ControlOrMeta+v")
    expect(elsewhere.locator("input")).to_have_value(link)
    projector.evaluate("document.execCommand = () => false")
    with projector.expect_download() as download:
        button(projector, "Copy the teacher's link").click()
    assert download.value.path().read_text() == link

    tab = new_page()
    tab.goto(f"/class/{teacher.code}/teach")
    expect(tab.locator("#connection")).to_contain_text("does not control")
    tab.goto(f"/class/{teacher.code}/teach#{teacher.token}")
    expect(tab.locator(".stage")).to_be_visible()
    tab.goto(f"/class/{teacher.code}/teach#{teacher.token[:-3]}")
    expect(tab.locator("#activity")).to_contain_text("cut short")
    tab.reload()
    expect(tab.locator(".stage")).to_be_visible()
    assert "#" not in tab.url


def test_no_slip_ends_a_contest_or_removes_a_nickname(projector, teacher):
    student, _ = teacher.admit("one"), teacher.admit("two")
    teacher("PUT", "/activity", CONTEST)
    student("POST", "/entries", {})
    expect(projector.locator("#leader-1")).to_be_visible()
    asked, answers = [], iter([False, False, True, True])
    projector.on(
        "dialog", lambda dialog: (asked.append(dialog.message), (dialog.accept if next(answers) else dialog.dismiss)())
    )
    for name in ("unseal", "Activities", "Show the challenges"):
        button(projector, name).click()
    assert (teacher.view()["round"]["kind"], teacher.view()["round"]["stage"]) == ("contest", "open")
    button(projector, "Show the challenges").click()
    expect(projector.locator("#mended")).to_be_visible()
    for name in ("Activities", "Go back to the contest"):
        button(projector, name).click()
    expect(projector.locator("#leader-1")).to_be_visible()

    button(projector, "Students").click()
    button(projector, "Remove the nickname one").dblclick(delay=200)
    expect(projector.locator("#activity")).to_contain_text("now Student 1")
    assert ([seat["nickname"] for seat in teacher.view()["roster"]], len(asked)) == ([None, "two"], 4)


def test_a_newcomer_does_not_reset_the_way_and_each_dot_names_its_student(projector, teacher):
    first, second = teacher.admit("Ada"), teacher.admit()
    teacher("PUT", "/activity", {"kind": "splits"})
    for student in (second, first):
        student("POST", "/runs")
    expect(projector.locator("#cloud-1 .dot title")).to_contain_text(["Student 2: ", "Ada: "])
    held = []
    projector.route("**/activity", lambda route: held.append(route), times=1)
    projector.get_by_label("The test rows").check()
    teacher.admit()
    expect(projector.locator(".ask")).to_contain_text("2 of 3")
    projector.get_by_label("Island by island").check()
    held[0].continue_()
    expect(projector.locator("#cloud-1 .name")).to_have_text("The test rows island by island")
    expect(projector.get_by_label("The test rows")).to_be_checked()


def test_every_activity_fills_a_small_projector_in_large_type(projector, teacher):
    def check(selector):
        expect(projector.locator(selector).first).to_be_visible()
        stage = projector.evaluate(STAGE)
        assert (stage["smallest"] >= 22, stage["page"]) == (True, [1280, 720]), (selector, stage)
        return stage["largest"]

    students = [teacher.admit("W" * 40) for _ in range(8)]
    check("#mended")
    teacher("PUT", "/activity", ASK)
    check("#answered")
    teacher("POST", "/reveal")
    assert check("#evidence").endswith("%")
    for activity, path, shown in (
        ({"kind": "splits", "fit_on": "test"}, "/runs", "#cloud-1-7"),
        (CONTEST, "/entries", "#leader-8"),
    ):
        teacher("PUT", "/activity", activity)
        for student in students:
            student("POST", path, {})
        check(shown)
    teacher("POST", "/reveal")
    assert check("text=The remedy is a validation set").endswith("%")
    button(projector, "Activities").click()
    expect(projector.locator(".questions button")).to_contain_text([plain_text(one.text) for one in QUESTIONS.values()])


def test_one_browser_has_one_seat_and_the_next_student_starts_afresh(phone, teacher):
    solution = honest_twin(CHALLENGES["same-patient"].recipe.changed(subject="patient")).model_dump(mode="json")
    phone.evaluate("recipe => lab.remember('solutions', {'same-patient': recipe})", solution)
    other_tab = phone.context.new_page()
    other_tab.goto(phone.url)
    join(phone, "Ada")
    expect(other_tab.locator("#seat b")).to_have_text("Ada")
    expect(other_tab.locator("#join-room")).to_be_hidden()
    other_tab.close()
    button(phone, "They are mine").click()
    expect(phone.locator("[data-counted]")).to_have_count(1)

    teacher("PATCH", "", {"locked": True})
    phone.once("dialog", lambda dialog: dialog.accept())
    button(phone, "Join as someone else").click()
    expect(phone.locator("#join-room")).to_contain_text("The code is right, but this room is locked")
    teacher("PATCH", "", {"locked": False})
    handed_in = []
    phone.on("request", lambda request: request.url.endswith("/challenges") and handed_in.append(request))
    join(phone, "ada")
    expect(phone.locator("#activity")).to_contain_text("you are ada (2)")
    expect(button(phone, "They are mine")).to_be_visible()
    assert (handed_in, [seat["mended"] for seat in teacher.view()["roster"]]) == ([], [["same-patient"], []])


def test_a_vote_and_a_contest_entry_outlast_a_poor_network_and_a_reload(phone, teacher):
    join(phone)
    teacher("PUT", "/activity", ASK)
    phone.route("**/votes", lambda route: route.abort())
    phone.locator(".ballot button").nth(1).click()
    for _ in range(2):
        expect(phone.locator("#vote-state")).to_contain_text("waiting to be sent")
        expect(phone.locator(".ballot .primary")).to_have_attribute("data-option", "1")
        phone.reload()
    phone.unroute("**/votes")
    expect(phone.locator("#vote-state")).to_contain_text("Your vote is in")
    assert teacher("POST", "/close").json()["round"]["vote"]["tally"] == [0, 1, 0]

    teacher("PUT", "/activity", CONTEST)
    phone.get_by_label("Model").select_option("tree")
    phone.get_by_label("3", exact=True).uncheck()
    phone.get_by_label("How closely").fill("8")
    # The lab gets the try, and its reply is lost.
    phone.route("**/entries", lambda route: (route.fetch(), route.abort()), times=1)
    button(phone, "Try it").click()
    expect(phone.locator("#last-try")).to_contain_text("This try")
    assert teacher.view()["round"]["board"]["tries"] == 1
    phone.reload()
    expect(phone.get_by_label("Model")).to_have_value("tree")
    expect(phone.get_by_label("3", exact=True)).not_to_be_checked()
    expect(phone.get_by_label("rows: 8")).to_have_value("8")


def test_hidden_tabs_let_go_of_their_streams_and_catch_up(phone, teacher):
    join(phone)
    phone.evaluate(SET_HIDDEN, True)
    for _ in range(6):
        tab = phone.context.new_page()
        tab.goto(phone.url)
        expect(tab.locator("#seat")).to_be_visible()
        tab.evaluate(SET_HIDDEN, True)
    teacher("PUT", "/activity", ASK)
    phone.evaluate(SET_HIDDEN, False)
    expect(phone.locator(".ballot")).to_be_visible()
