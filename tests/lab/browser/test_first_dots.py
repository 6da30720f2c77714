"""A slow run's dots land as they come."""

import json
from itertools import count
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.lab.browser.dragging import in_link, open_builder
from tests.support.browsing import settled, visit
from tests.support.building import body, slow_body
from tests.support.server import wait_until

SEEDS = count(31_000, 1000)
DOTS = "#paired [id^=pair-built-]"
WATCH = """(dots) => {
    window.seen = [];
    document.addEventListener("htmx:after:swap", () => seen.push([
        document.querySelectorAll(dots).length, document.getElementById("verdict").innerText]));
}"""


def with_a_forest_added(page, splits):
    open_builder(page, body("penguins", "standard_scaler", "split", "knn", seed=next(SEEDS), splits=splits))
    page.evaluate(WATCH, DOTS)
    page.get_by_role("button", name="Add Random forest").click()
    return page


def test_a_forests_dots_arrive_and_end_on_the_apis_numbers(page, http):
    result = http.post("/api/v1/runs", json=in_link(with_a_forest_added(page, 12))).json()
    *earlier, (last, verdict) = seen = page.evaluate("seen")
    counts = [dots for dots, _ in seen]
    assert counts == sorted(set(counts)) and last == 12 and any(0 < dots < 12 for dots in counts)
    assert all("The verdict waits" in words and result["verdict"]["message"] not in words for _, words in earlier)
    assert result["verdict"]["message"] in verdict
    assert page.locator("#paired tr td:nth-child(2)").all_text_contents() == [
        f"{split['score']:.1%}" for split in result["splits"]
    ]
    expect(page.locator("#honest-mean")).to_have_text(f"{result['honest_mean']:.1%}")
    expect(page.locator("#activity-work")).to_be_hidden()


def test_cancel_and_back_leave_no_stray_dots(page, server):
    with_a_forest_added(page, 60)
    knn = page.locator("#built-mean").inner_text()
    expect(page.locator("#so-far")).to_contain_text("of 60 splits so far")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#so-far")).to_contain_text("there is no verdict", use_inner_text=True)
    dots = page.locator(DOTS).count()
    wait_until(lambda: server.health()["running"] == server.health()["waiting"] == 0)
    assert 0 < page.locator(DOTS).count() == dots < 60

    page.get_by_role("button", name="Go on").click()
    expect(page.locator(DOTS).nth(dots)).to_be_attached()
    page.go_back()
    expect(settled(page).locator("#so-far")).to_have_count(0)
    wait_until(lambda: server.health()["running"] == server.health()["waiting"] == 0)
    assert (page.locator("#built-mean").inner_text(), page.locator(DOTS).count()) == (knn, 60)


def test_a_lab_fills_in_and_its_first_dots_are_never_kept_for_others(page, http):
    query = f"/labs/penguins?model=forest&fit_on=none&seed={next(SEEDS)}&splits=8&split=7"
    early = http.get(query, headers={"HX-Request-Type": "partial"})
    assert "of 8 splits so far" in early.text and "Inside split 7" in early.text and "Over 8 splits" not in early.text
    expect(visit(page, query).locator(".dots-row.chosen .dot")).to_have_count(8)
    assert "Over 8 splits" in http.get(query, headers={"HX-Request-Type": "partial"}).text


def test_a_mend_is_marked_only_when_every_split_is_in(http):
    mended = quote(json.dumps(body("penguins", "split", "standard_scaler", "forest", seed=next(SEEDS), splits=40)))
    headers = {"HX-Request-Type": "partial", "X-Leaklab-Shown": "0"}
    early = http.get(f"/builder?challenge=scaler-first&recipe={mended}", headers=headers).text
    assert "of 40 splits so far" in early and 'id="mark"' not in early and "✓ Honest order" not in early


@pytest.mark.parametrize("path", ["/labs/penguins?model=forest&splits=6&seed=SEED", "/builder?recipe=RECIPE"])
def test_a_page_without_javascript_gets_the_whole_result(new_page, path):
    page, seed = new_page(java_script_enabled=False), next(SEEDS)
    forest = quote(json.dumps(body("wine", "split", "forest", seed=seed, splits=6)))
    page.goto(path.replace("SEED", str(seed)).replace("RECIPE", forest))
    expect(page.locator(f".dots-row.chosen .dot, {DOTS}")).to_have_count(6)
    expect(page.locator("#so-far")).to_have_count(0)


def test_a_page_that_hears_of_no_new_dots_says_so_and_asks_again(page):
    held = []

    def busy(route):
        if route.request.headers.get("x-leaklab-shown", "0") == "0" or len(held) > 1:
            route.continue_()
        elif held:
            held.append(route)
        else:
            held.append(route.fulfill(status=204))

    page.route("**/builder?*", busy)
    with_a_forest_added(page, 12)
    expect(page.locator("#activity")).to_contain_text("wait for their turn")
    while len(held) < 2:
        page.wait_for_timeout(20)
    held[1].continue_()
    expect(settled(page).locator(DOTS)).to_have_count(12)


@pytest.mark.slow
def test_the_server_says_when_it_has_no_new_dots(http):
    headers = {"HX-Request-Type": "partial", "X-Leaklab-Shown": "199"}
    assert http.get("/builder", params={"recipe": json.dumps(slow_body(77))}, headers=headers).status_code == 204
