"""One experiment on somebody else's page."""

import pytest
from playwright.sync_api import expect

from tests.support.browsing import serious_faults, visit


@pytest.mark.parametrize(
    ("path", "control", "result", "expected"),
    [
        ("/labs/penguins?fit_on=test", "input[value=none]", ".headline", "79 of 103"),
        ("/builder?challenge=scaler-first", "#steps > :first-child [data-move='1']", "#mark", "✓ Mended"),
    ],
)
def test_the_offered_address_works_in_another_sites_frame(page, tmp_path, path, control, result, expected):
    visit(page, path).get_by_text("On a slide or a course page").click()
    address = page.locator("#embed-link").get_attribute("href")
    (tmp_path / "slide.html").write_text(page.get_by_text("Copy it as HTML").get_attribute("data-copy-link"))
    page.goto((tmp_path / "slide.html").as_uri())
    frame = page.frame_locator("iframe")
    frame.locator(control).click()
    expect(frame.locator(result)).to_contain_text(expected)
    expect(frame.locator("nav, footer, #code, #challenge-list, #inside")).to_have_count(0)
    assert "embed" not in frame.locator("#full-page").get_attribute("href")
    assert "embed=1" in page.frames[1].url
    assert serious_faults(visit(page, address)) == []


def test_only_an_experiment_may_be_framed_by_any_site(http):
    paths = ["/labs/cancer?embed=1", "/builder?embed=1&homework=AB-1", "/builder", "/teach?embed=1"]
    pages = [http.get(path) for path in paths]
    assert ["frame-ancestors" in page.headers["content-security-policy"] for page in pages] == [0, 0, 1, 1]
    assert 'method="post"' not in pages[1].text
