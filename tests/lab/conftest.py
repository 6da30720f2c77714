import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browsing import PLAIN_HOST, skip_or_fail
from tests.support.postgres import Postgres

expect.set_options(timeout=30_000)

# The headless shell comes first because it is the quickest.
CHROMIUM_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")
# Each new profile would otherwise start processes for browser controls that no test sees, which triples its cost.
CHROMIUM_FLAGS = [
    f"--host-resolver-rules=MAP {PLAIN_HOST} 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,InitialWebUI,"
    "WebUIReloadButton,HttpsUpgrades,MediaRouter,OptimizationHints,PaintHolding,Translate",
]


def pytest_itemcollected(item):
    """A walk in a browser takes seconds, so `make test` has only one for each main page."""
    if "browser" in item.fixturenames and not item.get_closest_marker("smoke"):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), playwright.chromium.executable_path)
        if not Path(path).exists():
            skip_or_fail("No Chromium. Put one on PATH, or run: .venv/bin/playwright install chromium")
        chromium = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser, server):
    """Opens a page in a browser profile of its own. A script error or a blocked resource fails the test."""
    contexts, errors = [], []

    def open_page(width=1280, height=800, **options):
        options = {"base_url": server.url, "reduced_motion": "reduce"} | options
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def page(new_page):
    return new_page()
