"""Cases, as students solve them."""

import pytest
from playwright.sync_api import expect

from leaklab.lab.cases.notebooks.case import notebook_case
from leaklab.lab.cases.seeds import NOTEBOOK_SEEDS
from tests.lab.browser.dragging import finger_drag, grip, in_link, spot, step
from tests.lab.cases.crib_sheets import right_answer
from tests.lab.cases.finding import case_with
from tests.support.browsing import serious_faults, settled, visit


def check_solved(page, faults):
    expect(page.locator("[data-fault]")).to_have_count(faults)
    expect(page.locator(".badge.good")).to_have_count(2 * faults)
    assert float(page.locator("#mark").inner_text().split()[0]) >= 90


def test_a_case_is_solved_in_blocks_by_touch(new_page):
    case = case_with("early_step", "late_column", level=2, text="words", window=None)
    late, page = case.setting.strong.name, new_page(360, 740, has_touch=True, is_mobile=True)
    promised = visit(page, f"/cases/{case.seed}").locator("#score").inner_text()
    expect(page.locator("#intro")).to_contain_text(promised)
    expect(page.locator(".finding, p.flag, .saw-leak, .rows-bar")).to_have_count(0)

    page.locator(f"#pick-{late}").tap()
    expect(page.locator("#look")).to_contain_text(f"{late} has")
    page.get_by_label(f"Use {late}").tap()
    expect(page.locator("#score")).not_to_have_text(promised)
    step(page, "split").evaluate("split => split.scrollIntoView({block: 'center'})")
    finger_drag(page, spot(grip(page, "impute")), spot(step(page, "split"), 0.8))
    for choice in ("Nothing was wrong", "A step learned before the split", "A column that may give the answer away"):
        page.get_by_label(choice).tap()
    expect(page.get_by_label("Nothing was wrong")).not_to_be_checked()
    page.get_by_role("button", name="Put it to use").tap()
    expect(page.locator("#forecast-error")).to_contain_text("Type your forecast")

    page.get_by_label("What will yours score").fill("0,6")
    assert [one["block"] for one in in_link(page)["steps"]][:2] == ["split", "impute"]
    page.reload()
    page.get_by_role("button", name="Put it to use").tap()
    check_solved(page, 2)
    assert serious_faults(page) == []
    page.locator(f"#pick-{case.setting.weak.name}").tap()
    check_solved(settled(page), 2)


def tab_to(page, selector):
    for _ in range(60):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {selector}")


def retype(page, old, new):
    """Walk to the old words with the arrow keys, and type over them."""
    before = page.locator("#source").input_value().partition(old)[0]
    keys = ["Control+Home", *["ArrowDown"] * before.count("\n"), *["ArrowRight"] * len(before.rpartition("\n")[2])]
    for key in [*keys, *["Delete"] * len(old)]:
        page.keyboard.press(key)
    page.keyboard.type(new)


@pytest.mark.smoke
def test_a_case_is_solved_in_code_by_keyboard(page):
    case = case_with("refit", "copies", level=3)
    visit(page, f"/cases/{case.seed}")
    tab_to(page, "#source")
    retype(page, "fit_transform(X_test)", "transform(X_test")
    expect(page.locator("#standing")).to_contain_text("does not read as Python")
    page.keyboard.type(")")
    retype(page, '.csv")', '.csv").drop_duplicates()')
    expect(page.locator("#score")).to_be_visible()
    for fault in case.planted:
        tab_to(page, f"#fault-{fault}")
        page.keyboard.press("Space")
    tab_to(page, "#forecast")
    page.keyboard.type("0.6")
    page.keyboard.press("Enter")
    expect(settled(page).locator("#mark")).to_have_count(0)

    page.reload()
    assert ".drop_duplicates()" in page.locator("#source").input_value()
    tab_to(page, "#put-to-use")
    page.keyboard.press("Enter")
    check_solved(page, 2)


def test_a_notebook_is_solved_by_pointing(page):
    case = next(case for case in map(notebook_case, NOTEBOOK_SEEDS) if case.faults == ("rate", "key"))
    (line,), (column,) = right_answer(case)
    visit(page, f"/cases/{case.seed}").get_by_label("Nothing is wrong").check()
    page.locator(f"#line-{line}").check()
    page.get_by_label(f"Point at {column}").check()
    expect(page.locator("#pointed")).to_have_text(f"You point at line {line} and {column}.")
    page.reload()
    page.get_by_role("button", name="Put it to use").click()
    expect(page.locator("#mark")).to_have_text("100 of 100")
    assert serious_faults(settled(page)) == []


def test_a_room_solves_a_case(new_page):
    teacher, student = new_page(1280, 720), new_page(360, 740)
    teacher.on("dialog", lambda dialog: dialog.accept())
    visit(teacher, "/class").get_by_role("button", name="Open a room").click()
    visit(student, f"/class/{teacher.locator('h1.room-code').inner_text()}").get_by_role("button", name="Join").click()
    for button in ("Activities", "Case: level 1"):
        teacher.get_by_role("button", name=button).click()
    student.get_by_role("link", name="Open the case").click()
    student.get_by_label("Nothing was wrong").check()
    student.get_by_label("What will yours score").fill("0.6")
    student.get_by_role("button", name="Put it to use").click()
    expect(student.locator("#screen")).to_contain_text("Your answer is in")
    expect(teacher.locator("#answered")).to_have_text("1")
    teacher.get_by_role("button", name="Stop, and put it to use").click()
    expect(teacher.locator(".promises")).to_contain_text("This room")
    mark = student.locator("#own-mark").inner_text()
    student.get_by_role("link", name="See what yours did").click()
    expect(student.locator("#mark")).to_have_text(mark)
