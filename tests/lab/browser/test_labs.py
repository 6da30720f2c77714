import pytest
from playwright.sync_api import expect

from tests.support.browsing import serious_faults, settled, visit

MAIN_PAGES = [
    "/",
    "/glossary",
    "/labs/penguins?fit_on=test&arrival=by_group",
    "/labs/cancer",
    "/builder?challenge=select-first&prove=label",
]


def chosen_dots(page):
    return (
        settled(page).locator(".dots-row.chosen .dot").evaluate_all("dots => dots.map(dot => dot.getAttribute('cx'))")
    )


def enter(page, label, value):
    page.get_by_label(label, exact=True).fill(value)
    page.get_by_label(label, exact=True).press("Tab")


@pytest.mark.smoke
def test_each_control_moves_the_dots(page):
    visit(page, "/labs/penguins")
    page.get_by_text("Scaler, model and splits").click()
    for act in [
        lambda: page.get_by_label("The test rows", exact=True).check(),
        lambda: page.get_by_label("In batches").check(),
        lambda: enter(page, "Rows in a batch", "3"),
        lambda: page.get_by_label("Seed: more").click(),
        lambda: page.get_by_label("Scaler", exact=True).select_option("minmax"),
        lambda: page.get_by_label("Model", exact=True).select_option("ridge"),
        lambda: enter(page, "Splits", "7"),
    ]:
        before = chosen_dots(page)
        act()
        assert chosen_dots(page) != before
    last = chosen_dots(page)
    assert len(last) == 7
    page.reload()
    assert chosen_dots(page) == last
    page.go_back()
    expect(page.locator(".dots-row.chosen .dot")).to_have_count(20)
    expect(page.get_by_label("Model", exact=True)).to_have_value("ridge")


def test_a_dot_opens_its_split_and_keeps_its_element(page):
    visit(page, "/labs/penguins")
    lowest = page.evaluate_handle(
        "[...document.querySelectorAll('#ways-4 .dot')].sort((a, b) => a.cx.baseVal.value - b.cx.baseVal.value)[0]"
    )
    number = lowest.get_attribute("data-number")
    lowest.click()
    expect(page.locator("#split-bar h2")).to_contain_text(f"Inside split {number} ")
    expect(page.get_by_label("Island by island")).to_be_checked()
    assert lowest.evaluate("dot => dot.isConnected")
    page.get_by_label("Up", exact=True).select_option("body_mass_g")
    expect(page.locator("#landing-plot .axis-title.y")).to_have_text("body mass, scaled")


def test_the_last_click_wins_and_a_bad_value_loses_nothing(page):
    visit(page, "/labs/penguins?seed=700")
    for _ in range(4):
        page.get_by_label("Seed: more").click()
    expect(page.locator("#split-bar h2")).to_contain_text("seed 704")
    expect(page.get_by_label("Seed: more")).to_be_focused()
    dots = chosen_dots(page)
    enter(page, "Seed", "-4")
    expect(page.locator("#seed-error")).to_contain_text("cannot be -4")
    assert chosen_dots(page) == dots
    enter(page, "Seed", "1")
    expect(page.locator(".stale, #seed-error")).to_have_count(0)


def test_the_form_works_without_javascript(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/labs/penguins")
    page.get_by_label("No scaler").check()
    page.get_by_role("button", name="Show the result").click()
    expect(page.locator(".headline")).to_contain_text("79 of 103")


def test_on_a_phone_the_result_stays_in_view(new_page):
    page = visit(new_page(360, 640), "/labs/penguins?fit_on=test")
    page.get_by_label("One at a time").check()
    page.get_by_text("Scaler, model and splits").click()
    expect(page.locator("#peek")).to_contain_text("45 of 103")
    expect(page.locator("#peek .swarm")).to_be_in_viewport()


def test_a_page_waits_out_a_full_lab_and_a_lost_network(page):
    visit(page, "/labs/penguins")
    page.route("**/labs/penguins?*", lambda route: route.fulfill(status=503, headers={"Retry-After": "1"}), times=1)
    page.get_by_label("No scaler").check()
    expect(page.locator("#activity")).to_contain_text("busy")
    expect(page.locator(".headline")).to_contain_text("With no scaler")
    page.context.set_offline(True)
    page.get_by_label("All rows, before the split").check()
    expect(page.locator("#activity")).to_contain_text("No connection")
    page.context.set_offline(False)
    expect(page.locator(".headline")).to_contain_text("fitted on all rows")
    expect(page.locator("#activity")).to_be_hidden()


@pytest.mark.parametrize(
    "answer", [{"status": 500, "body": "Internal Server Error"}, {"status": 414, "body": "<html>"}]
)
def test_an_answer_that_is_not_the_labs_replaces_nothing(page, answer):
    dots = chosen_dots(visit(page, "/labs/penguins"))
    page.route("**/labs/penguins?*", lambda route: route.fulfill(**answer), times=1)
    page.get_by_label("No scaler").check()
    expect(page.locator("#activity")).to_contain_text(f"error {answer['status']}")
    expect(page.locator(".dots-row.chosen .dot")).to_have_count(len(dots))
    page.get_by_role("button", name="Run it again").click()
    expect(page.locator(".headline")).to_contain_text("With no scaler")


def test_a_closed_fold_names_the_model_in_use(page):
    expect(visit(page, "/labs/penguins?model=ridge").locator("#in-use")).to_have_text(
        "Standard scaler · Ridge · 20 splits"
    )
    expect(page.locator("#in-use")).to_be_visible()


def test_a_slow_link_shows_progress_and_then_opens(page):
    page.goto("/labs/penguins?model=forest&splits=8")
    expect(page.locator(".dots-row.chosen .dot")).to_have_count(8, timeout=90_000)


@pytest.mark.parametrize("lab", ["penguins", "cancer"])
def test_a_first_load_is_small(page, lab):
    visit(page, f"/labs/{lab}").evaluate("document.fonts.ready")
    loaded = page.evaluate("performance.getEntries().filter(e => e.transferSize).map(e => e.transferSize)")
    assert len(loaded) > 5
    assert sum(loaded) < 150_000


def test_the_api_page_works_offline_and_is_accessible(page, server):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    visit(page, "/docs").get_by_text("Run a recipe", exact=True).click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("0.7786")
    assert [url for url in asked if not url.startswith((server.url, "data:", "blob:"))] == []
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert serious_faults(page) == [], width


@pytest.mark.parametrize("path", MAIN_PAGES)
def test_pages_are_accessible(page, path):
    visit(page, path)
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert serious_faults(page) == [], width


@pytest.mark.parametrize("query", ["penguins?fit_on=test&arrival=by_group", "cancer?fit_on=test&arrival=by_class"])
def test_on_a_phone_no_column_of_a_table_is_cut_off(new_page, query):
    tables = visit(new_page(360, 740), f"/labs/{query}").locator("#learned .scroll, #changed .scroll")
    assert tables.evaluate_all("boxes => boxes.map(box => box.scrollWidth - box.clientWidth)") == [0, 0]


def test_a_menu_whose_choice_is_gone_shows_what_is_plotted(page):
    visit(page, "/labs/penguins?fit_on=test&arrival=by_group").get_by_label("Batch", exact=True).select_option("Dream")
    settled(page).get_by_label("Species by species").check()
    expect(settled(page).locator("#show option:checked")).to_have_text("Hardest hit")


@pytest.mark.parametrize(("typed", "stepped"), [("5,200", "5300"), ("5200,5", "5300.5"), ("heavy", "heavy")])
def test_a_step_reads_a_number_as_the_server_does(page, typed, stepped):
    mass = visit(page, "/lessons/whose-numbers").get_by_label("Mass", exact=True)
    mass.fill(typed)
    mass.press("ArrowUp")
    expect(settled(page).get_by_label("Mass", exact=True)).to_have_value(stepped)
