import json
from urllib.parse import parse_qs, quote, urlsplit

from playwright.sync_api import expect

from tests.browsing import settled, visit
from tests.building import block, body, slow_body
from tests.server import wait_until


def open_builder(page, recipe):
    return visit(page, f"/builder?recipe={quote(json.dumps(recipe))}")


def in_link(page):
    return json.loads(parse_qs(urlsplit(settled(page).url).query)["recipe"][0])


def check(page, order, findings):
    assert [step["block"] for step in in_link(page)["steps"]] == order
    assert page.locator("#steps > li").evaluate_all("all => all.map(li => li.dataset.block)") == order
    assert page.locator(".finding").evaluate_all("all => all.map(one => one.dataset.code)") == findings


def grip(page, name):
    return page.locator(f"#steps [data-block={name}] [data-grip]")


def spot(locator, down=0.5):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] * down


def glide(page, start, end, move):
    """Sortable looks under the pointer every 50 ms, so a drag has to take its time."""
    for i in range(1, 9):
        move(*(a + (b - a) * i / 8 for a, b in zip(start, end, strict=True)))
        page.wait_for_timeout(60)
    page.wait_for_timeout(250)


def mouse_drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    glide(page, start, end, page.mouse.move)
    page.mouse.up()


def finger_drag(page, start, end):
    session = page.context.new_cdp_session(page)

    def touch(kind, *points):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]})

    touch("touchStart", start)
    page.wait_for_timeout(300)
    glide(page, start, end, lambda x, y: touch("touchMove", (x, y)))
    touch("touchEnd")


def step(page, name):
    return page.locator(f"#steps > [data-block={name}]")


def test_build_break_and_mend_by_mouse(new_page):
    page = open_builder(new_page(1280, 1100), body("wine", "split", "knn"))
    mouse_drag(page, spot(page.locator("#palette [data-block=minmax_scaler]")), spot(step(page, "knn"), 0.1))
    check(page, ["split", "minmax_scaler", "knn"], [])
    mouse_drag(page, spot(grip(page, "minmax_scaler")), spot(step(page, "split"), 0.1))
    check(page, ["minmax_scaler", "split", "knn"], ["fit_before_split"])
    expect(step(page, "minmax_scaler")).to_contain_text("133 training + 45 test rows")
    mouse_drag(page, spot(grip(page, "split")), spot(step(page, "minmax_scaler"), 0.1))
    check(page, ["split", "minmax_scaler", "knn"], [])
    mouse_drag(page, spot(grip(page, "minmax_scaler")), spot(page.locator("#verdict")))
    check(page, ["split", "knn"], [])
    page.get_by_role("button", name="Undo").click()
    check(page, ["split", "minmax_scaler", "knn"], [])
    expect(page.locator("#palette [data-block]")).to_have_count(21)


def test_build_break_and_mend_by_touch(new_page):
    page = open_builder(new_page(390, 1500, has_touch=True, is_mobile=True), body("wine", "split"))
    expect(page.locator("#verdict")).to_contain_text("no model yet")
    page.get_by_role("button", name="Add k nearest neighbours").tap()
    check(page, ["split", "knn"], [])
    finger_drag(page, spot(page.locator("#palette [data-block=standard_scaler]")), spot(step(page, "knn"), 0.1))
    check(page, ["split", "standard_scaler", "knn"], [])
    finger_drag(page, spot(grip(page, "standard_scaler")), spot(step(page, "split"), 0.1))
    check(page, ["standard_scaler", "split", "knn"], ["fit_before_split"])
    page.get_by_label("Move Standard scaler down").tap()
    check(page, ["split", "standard_scaler", "knn"], [])


def tab_to(page, selector, key="Tab"):
    for _ in range(120):
        page.keyboard.press(key)
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    raise AssertionError(f"{selector} cannot be reached by keyboard")


def test_build_break_and_mend_by_keyboard(page):
    open_builder(page, body("wine"))
    for name in ("split", "robust_scaler", "svm"):
        tab_to(page, f"#palette [data-block={name}] button")
        page.keyboard.press("Enter")
    check(page, ["split", "robust_scaler", "svm"], [])
    tab_to(page, "[data-block=robust_scaler] [data-grip]", "Shift+Tab")
    page.keyboard.press("ArrowUp")
    check(page, ["robust_scaler", "split", "svm"], ["fit_before_split"])
    expect(page.locator("#announcer")).to_contain_text("Robust scaler moved to step 1 of 3, at the top.")
    expect(grip(page, "robust_scaler")).to_be_focused()
    tab_to(page, ".finding a")
    page.keyboard.press("Enter")
    check(page, ["split", "robust_scaler", "svm"], [])
    page.keyboard.press("Control+z")
    check(page, ["robust_scaler", "split", "svm"], ["fit_before_split"])
    tab_to(page, "[data-block=robust_scaler] [data-grip]", "Shift+Tab")
    page.keyboard.press("Delete")
    check(page, ["split", "svm"], [])
    page.go_back()
    expect(page.locator(".finding")).to_have_count(1)


def test_parameters_and_grids_are_edited_on_the_block(page):
    open_builder(page, body("wine", "split", "cross_validate", "standard_scaler", "knn", splits=2))
    page.get_by_label("Neighbours (k)").fill("many")
    page.keyboard.press("Tab")
    expect(step(page, "knn")).to_contain_text("“Neighbours (k)” cannot be many")
    page.get_by_label("Neighbours (k)").fill("3")
    page.keyboard.press("Tab")
    settled(page).get_by_label("Setting to search, line 1").select_option("scaler")
    assert in_link(page)["steps"][3] == block("knn", n_neighbors=3)
    assert "none" in in_link(page)["steps"][1]["grid"]["scaler"]
    expect(page.locator("#facts")).to_contain_text("scaler = ")
    page.get_by_label("Setting to search, line 2").select_option("knn.n_neighbors")
    settled(page).get_by_role("button", name="Add Ridge").click()
    check(page, ["split", "cross_validate", "standard_scaler", "ridge"], [])
    assert list(in_link(page)["steps"][1]["grid"]) == ["scaler"]


def test_a_missing_block_is_offered(page):
    open_builder(page, body("penguins", "split", "knn"))
    page.locator("[data-field=dataset]").select_option("penguins_full")
    page.get_by_role("link", name="Add “One-hot encode”").click()
    page.get_by_role("link", name="Add “Fill gaps”").click()
    check(page, ["split", "impute", "one_hot", "knn"], [])
    step(page, "impute").get_by_text("Look inside").click()
    expect(step(page, "impute")).to_contain_text("with a gap")


def test_a_lab_opens_in_the_builder_and_its_leak_is_proved(page):
    visit(page, "/labs/penguins?fit_on=test&arrival=by_group").get_by_role("link", name="Open in the builder").click()
    expect(page.locator("#built-mean")).to_have_text("77.9%")
    page.get_by_label("One of its values").check()
    expect(page.locator("[data-moved]")).to_have_count(2)
    assert page.locator("[data-moved]").evaluate_all("all => all.map(one => one.dataset.moved)") == ["2", "0"]


def test_a_challenge_is_marked_and_remembered(page):
    visit(page, "/builder?challenge=same-patient")
    expect(page.locator("#mark")).to_contain_text("Not mended")
    page.get_by_label("Method").select_option("by_subject")
    expect(page.locator("#mark")).to_contain_text("✓ Mended")
    visit(page, "/builder")
    expect(page.locator("#challenge-list .badge:visible")).to_have_count(1)


def test_a_slow_run_shows_progress_and_can_be_cancelled(page, server):
    page.goto(f"/builder?recipe={quote(json.dumps(slow_body()))}")
    expect(page.locator("#steps > li")).to_have_count(2)
    expect(page.locator("#activity-progress")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#activity")).to_contain_text("Stopped")
    wait_until(lambda: server.health()["running"] == 0)
