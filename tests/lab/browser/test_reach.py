"""Every control of every page can be scrolled to and pressed, on each common screen, with every fold open.

No text is cut off.
"""

import json
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from leaklab.lab.course.lessons import LESSONS
from tests.lab.uploads.sending import upload
from tests.support.browsing import each_step, visit
from tests.support.building import block, body

pytestmark = pytest.mark.slow

SCREENS = [(360, 740), (1152, 720), (1366, 650), (1536, 730), (1920, 950)]
REACH = Path(__file__).with_name("reach.js").read_text(encoding="utf-8")
MANY_MISTAKES = body(
    "patients",
    *["minmax_scaler", block("select_k_best", k=3), "split", block("standard_scaler", on_test="refit")],
    *[block("cross_validate", folds=2, grid={"knn.n_neighbors": [1, 5, 9]}), "knn"],
    splits=2,
)
PAGES = [
    *[
        "/",
        "/labs/penguins?fit_on=test&arrival=batches",
        "/labs/penguins?fit_on=test&arrival=by_group",
        "/labs/penguins?embed=1",
        "/builder?embed=1",
        "/labs/cancer?fit_on=test&arrival=by_class",
        "/lessons",
        "/glossary",
    ],
    *(f"/lessons/{slug}" for slug in LESSONS),
    *["/builder?challenge=scaler-first", "/datasets", "/datasets/wine/audit?wait=1", "/class", "/courses"],
    *["/teach", "/homework", "/check", "/check?example=loans"],
    *["/cases/7?marked=1&faults=nothing&forecast=70", "/cases/56", "/cases/40000000008?marked=1&lines=16"],
]


def out_of_reach(page):
    faults = []
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        found = page.evaluate(REACH)
        assert found["controls"] > 0
        faults += [f"{width}×{height}: {fault}" for fault in found["faults"]]
    return faults


def test_the_check_finds_what_is_covered_clipped_or_stuck_off_screen(page):
    page.set_content("""
        <div style="position: fixed; top: 0; width: 100%; height: 60px"></div><button>under a bar</button>
        <div style="overflow: hidden; height: 90px"><p style="height: 200px"></p><button>clipped</button></div>
        <div style="overflow: auto; height: 90px"><p style="height: 200px"></p><button>in a scroller</button></div>
        <details><summary>fold</summary><button style="position: fixed; top: 100vh">stuck</button></details>""")
    faults = out_of_reach(page)
    assert {fault.split("> ")[1].split(" is ")[0] for fault in faults} == {"under a bar", "clipped", "stuck"}
    assert len(faults) == 3 * len(SCREENS)


def test_the_check_finds_text_that_is_cut_off(page):
    page.set_content("""<main><button>a control</button><p style="overflow: hidden; width: 40px">unbreakable</p>
        <p style="overflow: auto; height: 9px">unmarked</p><p style="overflow: auto">short</p></main>""")
    assert {fault.split("> ")[1].split(" is ")[0] for fault in out_of_reach(page)} == {"unbreakable", "unmarked"}


@pytest.mark.parametrize("path", PAGES)
def test_every_control_is_in_reach(page, path):
    expect(visit(page, path).locator("h1")).to_be_visible()
    for _ in each_step(page):
        assert out_of_reach(page) == []


def test_in_the_builder_with_several_findings_a_grid_and_a_proof(page):
    visit(page, f"/builder?prove=value&recipe={quote(json.dumps(MANY_MISTAKES))}")
    expect(page.locator(".finding").nth(2)).to_be_attached()
    assert out_of_reach(page) == []


def test_on_an_uploaded_table(page, http):
    rows = "".join(f"{row},{row % 7},{'ab'[row % 2]}\n" for row in range(40))
    name = upload(http, f"a long column name,another long column name,y\n{rows}".encode())
    visit(page, f"/datasets/{name}")
    assert out_of_reach(page) == []
    visit(page, f"/datasets/{name}/audit?target=y&splits=2&wait=1")
    expect(page.locator("#stairs")).to_be_visible()
    assert out_of_reach(page) == []
    http.delete(f"/api/v1/datasets/{name}")


def test_on_the_api_page_with_a_route_open(page):
    visit(page, "/docs").get_by_text("Run a recipe", exact=True).click()
    expect(page.get_by_role("button", name="Execute")).to_be_visible()
    assert out_of_reach(page) == []


def test_in_a_class_room_through_each_activity(new_page):
    teacher, student = new_page(), new_page()
    teacher.on("dialog", lambda dialog: dialog.accept())
    visit(teacher, "/class").get_by_role("button", name="Open a room").click()
    visit(student, f"/class/{teacher.locator('h1.room-code').inner_text()}")
    faults = out_of_reach(student)
    student.get_by_label("Nickname").fill("Ada")
    for page, button, then_shown in [
        (student, "Join", "#seat b"),
        (teacher, "Students", "#seat b"),
        (teacher, "QR code", "#seat b"),
        (teacher, "Activities", "#seat b"),
        (teacher, "grams. What happens", ".ballot"),
        (teacher, "Start the splits: penguins", "text=Run my split"),
        (teacher, "Start a new contest", "#entry"),
        (teacher, "Case: level 1", "text=Open the case"),
    ]:
        if button.startswith(("Start", "Case")):
            page.get_by_role("button", name="Activities").click()
        page.get_by_role("button", name=button).click()
        expect(student.locator(then_shown)).to_be_visible()
        faults += [f"after {button}, {fault}" for fault in out_of_reach(teacher) + out_of_reach(student)]
    assert faults == []
