"""The main jobs work in other browsers, and at an address that a browser does not trust."""

import json
from contextlib import closing
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from leaklab.lab.store.lab_secrets import teachers_key
from leaklab.lab.store.sqlite import SqliteDatabase
from tests.lab.browser.other_browsers import Firefox, WebKit
from tests.support.browsing import PLAIN_HOST, settled, visit
from tests.support.building import body
from tests.support.server import wait_until

BUILDER = f"/builder?recipe={quote(json.dumps(body('wine', 'split', 'minmax_scaler', 'knn', splits=2)))}"
DOWN, UP = {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}


def move(x, y):
    return {"type": "pointerMove", "x": round(x), "y": round(y)}


def pause(milliseconds):
    return {"type": "pause", "duration": milliseconds}


def mouse(browser, *actions):
    browser.perform([{"type": "pointer", "id": "mouse", "parameters": {"pointerType": "mouse"}, "actions": actions}])


def spot(browser, selector, down=0.5):
    box = browser.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] * down


def wait_for_text(browser, selector, text):
    wait_until(lambda: text in (browser.evaluate(f"document.querySelector({selector!r})?.innerText") or ""), 60)


@pytest.mark.filterwarnings("ignore:setting remote_server_addr")  # Selenium warns of its own call.
@pytest.mark.parametrize("kind", [WebKit, Firefox])
@pytest.mark.slow
def test_a_lab_control_acts_and_a_block_moves(server, tmp_path, kind):
    with kind() as browser:
        browser.start(tmp_path)
        browser.open(f"{server.url}/labs/penguins")
        wait_for_text(browser, ".headline", "99 of 103")
        mouse(browser, move(*spot(browser, "[name=fit_on][value=none]")), DOWN, UP)
        wait_for_text(browser, ".headline", "79 of 103")
        wait_until(lambda: "fit_on=none" in browser.evaluate("location.search"))

        browser.open(server.url + BUILDER)
        wait_for_text(browser, "#verdict", "honest")
        x, start = spot(browser, "#steps [data-block=minmax_scaler] [data-grip]")
        end = spot(browser, "#steps [data-block=split]", 0.1)[1]
        glide = [action for i in range(1, 9) for action in (move(x, start + (end - start) * i / 8), pause(60))]
        mouse(browser, move(x, start), DOWN, *glide, pause(250), UP)
        wait_until(lambda: browser.evaluate("!!document.querySelector('.finding[data-code=fit_before_split]')"), 60)
        order = browser.evaluate("[...document.querySelectorAll('#steps > li')].map(step => step.dataset.block)")
        assert order == ["minmax_scaler", "split", "knn"]


def test_plain_http_on_a_school_network(new_page, server):
    origin = f"http://{PLAIN_HOST}:{server.settings['port']}"
    page = visit(new_page(base_url=origin), "/labs/penguins")
    assert page.evaluate("[isSecureContext, 'clipboard' in navigator]") == [False, False]
    page.get_by_label("No scaler").check()
    expect(page.locator(".headline")).to_contain_text("79 of 103")

    settled(page).get_by_role("button", name="Copy link").click()
    expect(page.locator("#activity")).to_contain_text("copied")
    blank = page.context.new_page()
    blank.set_content("<input>")
    blank.locator("input").press("ControlOrMeta+v")
    expect(blank.locator("input")).to_have_value(page.url)
    assert "fit_on=none" in page.url

    visit(page, BUILDER).locator("#steps [data-block=minmax_scaler]").get_by_role("button", name="up").click()
    expect(page.locator(".finding[data-code=fit_before_split]")).to_be_visible()

    with closing(SqliteDatabase(server.data_dir)) as database:
        visit(page, "/class").get_by_label("The teachers' key").fill(teachers_key(database))
    page.get_by_role("button", name="Open a room").click()
    student = visit(new_page(360, 740, base_url=origin), f"/class/{page.locator('h1.room-code').inner_text()}")
    student.get_by_label("Nickname").fill("Ada")
    student.get_by_role("button", name="Join").click()
    expect(student.locator("#seat b")).to_have_text("Ada")
    expect(page.locator(".ask")).to_contain_text("1 student")
