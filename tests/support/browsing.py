"""Helpers for the browser tests."""

import os

import pytest
from axe_playwright_python.sync_playwright import Axe

PLAIN_HOST = "school-lab.test"
"""Chromium takes this made-up name to loopback, but does not trust it as it trusts localhost."""
RULES = {"rules": {"target-size": {"enabled": True}}}
RUN_AXE = """async (options) => (await axe.run({...options, resultTypes: ["violations"], preload: false})).violations
    .filter((fault) => ["serious", "critical"].includes(fault.impact))
    .map((fault) => [fault.id, fault.nodes.slice(0, 3).map((node) => node.target)])"""
# The API page changes its scheme by a script, a moment after the browser does.
SCHEME_APPLIED = """(dark) => !document.getElementById("api")
    || document.documentElement.classList.contains("dark-mode") === dark"""


def skip_or_fail(reason):
    """A missing program skips its tests, but never in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def settled(page):
    """Wait until no request is under way and nothing is left to load."""
    page.wait_for_function("() => !document.querySelector('.htmx-request, [data-waiting], main[data-state]')")
    return page


def visit(page, path):
    page.goto(path)
    return settled(page)


def each_step(page):
    """Open each step of a lesson in turn. Any other page is one step."""
    for link in page.locator("#steps a").all() or [None]:
        if link:
            link.click()
            page.wait_for_function("(link) => link.ariaCurrent", arg=link.element_handle())
        yield


def serious_faults(page):
    """What axe calls serious or critical, and a page wider than its screen. A phone is dark, and a laptop light."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    dark = page.viewport_size["width"] < 600
    page.emulate_media(color_scheme="dark" if dark else "light")
    page.wait_for_function(SCHEME_APPLIED, arg=dark)
    faults = page.evaluate(RUN_AXE, RULES)
    if overflow := page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth"):
        faults.append(("wider than the screen", overflow))
    return faults
