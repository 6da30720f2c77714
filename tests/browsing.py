"""Helpers for the browser tests."""

import os

import pytest
from axe_playwright_python.sync_playwright import Axe


def skip_or_fail(reason):
    """A missing program skips its tests, but never in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def settled(page):
    """Wait until no request is under way and nothing is left to load."""
    page.wait_for_function("() => !document.querySelector('.htmx-request, [data-waiting], [data-pending]')")
    return page


def visit(page, path):
    page.goto(path)
    return settled(page)


def serious_faults(page):
    """What axe calls serious or critical, and a page wider than its screen."""
    options = {"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
    faults = [
        (violation["id"], [node["target"] for node in violation["nodes"][:3]])
        for violation in Axe().run(page, options=options).response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]
    if overflow := page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth"):
        faults.append(("wider than the screen", overflow))
    return faults
