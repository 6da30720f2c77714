import json
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from leaklab.engine.blocks import BLOCKS
from tests.lab.browser.dragging import check, finger_drag, glide, grip, in_link, mouse_drag, open_builder, spot, step
from tests.support.browsing import settled, visit
from tests.support.building import block, body, slow_body
from tests.support.server import wait_until


@pytest.mark.smoke
def test_build_break_and_mend_by_mouse(new_page):
    page = open_builder(new_page(1280, 1100), body("wine", "split", "knn"))
    mouse_drag(page, spot(page.locator("#palette [data-block=minmax_scaler]")), spot(step(page, "knn"), 0.1))
    check(page, ["split", "minmax_scaler", "knn"], [])
    mouse_drag(page, spot(grip(page, "minmax_scaler")), spot(step(page, "split"), 0.1))
    check(page, ["minmax_scaler", "split", "knn"], ["fit_before_split"])
    expect(step(page, "minmax_scaler")).to_contain_text("133 training + 45 test rows")
    mouse_drag(page, spot(grip(page, "split")), spot(step(page, "minmax_scaler"), 0.1))
    check(page, ["split", "minmax_scaler", "knn"], [])
    start = spot(grip(page, "minmax_scaler"))
    page.mouse.move(*start)
    page.mouse.down()
    glide(page, start, (start[0] + 40, start[1]), page.mouse.move)
    glide(page, start, spot(page.get_by_text("Drop here to remove")), page.mouse.move)
    page.mouse.up()
    check(page, ["split", "knn"], [])
    expect(page.locator("#activity")).to_contain_text("Min-max scaler removed.")
    page.locator("#activity").get_by_role("button", name="Undo").click()
    check(page, ["split", "minmax_scaler", "knn"], [])
    expect(page.locator("#palette [data-block]")).to_have_count(len(BLOCKS))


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
    expect(step(page, "knn")).to_contain_text("Neighbours (k) cannot be many")
    page.get_by_label("Neighbours (k)").fill("3")
    page.keyboard.press("Tab")
    settled(page).get_by_label("Search a setting").select_option("scaler")
    assert in_link(page)["steps"][3] == block("knn", n_neighbors=3)
    assert "none" in in_link(page)["steps"][1]["grid"]["scaler"]
    expect(page.locator("#search tbody tr")).to_have_count(5)
    expect(page.locator("#search .marked")).to_contain_text("picked")
    page.get_by_label("Search a setting").press("ArrowDown")
    page.keyboard.press("Escape")
    assert list(in_link(page)["steps"][1]["grid"]) == ["scaler"]
    page.get_by_label("Search a setting").select_option("knn.n_neighbors")
    settled(page).get_by_role("button", name="Add Ridge").click()
    check(page, ["split", "cross_validate", "standard_scaler", "ridge"], [])
    assert list(in_link(page)["steps"][1]["grid"]) == ["scaler"]
    page.get_by_role("button", name="Stop searching scaler").click()
    assert in_link(page)["steps"][1] == block("cross_validate")


def test_a_sideways_swipe_undoes_no_edit(new_page):
    page = open_builder(new_page(360, 740, has_touch=True, is_mobile=True), body("wine", "split", "knn", splits=2))
    page.get_by_role("button", name="Add Min-max scaler").click()
    settled(page).evaluate("scrollTo(0, 0)")
    finger_drag(page, (20, 200), (340, 205), rest=0)
    page.wait_for_timeout(700)
    check(page, ["split", "minmax_scaler", "knn"], [])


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


def test_a_slow_run_shows_progress_and_can_be_cancelled(new_page, server):
    page = new_page(360, 740)
    page.goto(f"/builder?recipe={quote(json.dumps(slow_body()))}")
    expect(page.locator("#steps > li")).to_have_count(2)
    expect(page.locator("#activity-progress")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    # A result that has begun to arrive says so itself.
    expect(page.locator("#activity:has-text('Stopped'), #so-far .when-stopped:visible").first).to_be_visible()
    assert "Running" not in page.locator("body").inner_text()
    wait_until(lambda: server.health()["running"] == 0)


def test_a_near_miss_lands_in_the_nearest_slot(new_page):
    honest = ["split", "standard_scaler", "knn"]
    page = open_builder(new_page(1366, 900), body("wine", *honest, splits=2))
    steps = page.locator("#steps").bounding_box()
    left, top, bottom = steps["x"], steps["y"], steps["y"] + steps["height"]
    for end, order in [
        ((left + 200, top - 4), ["standard_scaler", "split", "knn"]),
        (spot(page.locator("#data")), ["standard_scaler", "split", "knn"]),
        ((left - 3, top + 10), ["standard_scaler", "split", "knn"]),
        ((left + 200, bottom + 5), ["split", "knn", "standard_scaler"]),
    ]:
        mouse_drag(page, spot(grip(page, "standard_scaler")), end)
        assert [one["block"] for one in in_link(page)["steps"]] == order
        page.locator("#undo").click()
        check(page, honest, [])
    mouse_drag(page, spot(grip(page, "standard_scaler")), (1350, 60))
    mouse_drag(page, spot(page.locator("#palette [data-block=pca]")), spot(page.locator("#palette [data-block=svm]")))
    check(page, honest, [])
    mouse_drag(page, spot(page.locator("#palette [data-block=pca]")), (left + 200, bottom + 5))
    assert [one["block"] for one in in_link(page)["steps"]] == [*honest, "pca"]


def test_a_swipe_on_a_title_scrolls(new_page):
    page = visit(new_page(360, 740, has_touch=True, is_mobile=True), "/builder")
    x, y = spot(step(page, "standard_scaler").locator(".step-title"))
    finger_drag(page, (x, y), (x, y - 250), rest=0)
    page.wait_for_function("() => scrollY > 100")
    expect(page.locator("#steps > li")).to_have_count(3)
    assert page.url.endswith("/builder")


def test_a_double_click_acts_once(page):
    open_builder(page, body("wine", "split", "standard_scaler", "minmax_scaler", "knn", splits=2))
    page.get_by_label("Remove Standard scaler").dblclick()
    check(page, ["split", "minmax_scaler", "knn"], [])
    page.get_by_label("Move Min-max scaler up").dblclick()
    check(page, ["minmax_scaler", "split", "knn"], ["fit_before_split"])
    page.get_by_role("button", name="Add PCA").dblclick()
    check(page, ["minmax_scaler", "split", "pca", "knn"], ["fit_before_split"])


@pytest.mark.parametrize(("model", "label", "name"), [("mlp", "alpha", "alpha"), ("svm", "gamma", "gamma")])
def test_a_typed_value_stays_with_its_setting(page, model, label, name):
    small = {"hidden_layer_sizes": [2]} if model == "mlp" else {}
    open_builder(page, body("wine", "split", block(model, **small), splits=1))
    step(page, model).get_by_text("Look inside").click()
    page.get_by_label(label, exact=True).fill("0,5")
    page.keyboard.press("Enter")
    settled(page).get_by_label("Method").select_option("stratified")
    assert in_link(page)["steps"][1] == block(model, **small, **{name: 0.5})
    expect(step(page, model).locator("summary")).to_contain_text(f"{label}: 0.5")


def test_a_click_straight_after_typing_uses_what_was_typed(page):
    open_builder(page, body("wine", "standard_scaler", "split", "knn", splits=2))
    page.get_by_label("Neighbours (k)").fill("49")
    page.get_by_role("link", name="Move it below the split").click()
    expect(page.locator(".finding")).to_have_count(0)
    assert in_link(page)["steps"] == [block("split"), block("standard_scaler"), block("knn", n_neighbors=49)]
    page.get_by_label("Neighbours (k)").fill("48")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download script").click()
    assert "n_neighbors=48" in download.value.path().read_text()
