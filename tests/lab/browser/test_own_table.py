"""A practitioner builds a pipeline on their own table."""

import json
import subprocess
import sys
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.engine.export.running import numbers_in
from tests.lab.browser.dragging import check, in_link, step
from tests.lab.uploads.sending import upload
from tests.support.browsing import settled, visit
from tests.support.building import block


def shops():
    rng = np.random.RandomState(0)
    columns = {"shop": rng.randint(0, 150, 400), "spend": rng.normal(size=400), "note": rng.normal(size=400)}
    return pd.DataFrame(columns).assign(side=["train", "test"] * 200, left=rng.choice(["no", "yes"], 400))


def test_group_means_and_boosting_leak_are_mended_and_exported(page, http, tmp_path):
    visit(page, f"/builder?dataset={upload(http, shops())}").get_by_label("Target").select_option("left")
    page.get_by_role("button", name="Build a pipeline").click()
    expect(page.locator("#not-checked")).to_contain_text("not the table")
    page.get_by_text("Score, seed and splits").click()
    page.get_by_label("Splits", exact=True).fill("5")
    page.locator("#metric-control").select_option("roc_auc")
    page.get_by_text("Target, features and other columns").click()
    page.locator("#part-control").select_option("side")
    settled(page).locator("#features-setting").get_by_label("note").uncheck()
    for name in ("Remove One-hot encode", "Remove Standard scaler", "Add Target encode", "Add Boosting"):
        page.get_by_role("button", name=name).click()
    settled(page).get_by_label("Rounds", exact=True).fill("10")
    page.get_by_label("Cross-fit").uncheck()
    step(page, "target_encode").get_by_text("Look inside").click()
    step(page, "target_encode").get_by_label("shop", exact=True).check()
    page.get_by_label("Move Target encode up").click()
    check(page, ["target_encode", "split", "boosting"], ["fit_before_split"])
    assert in_link(page)["features"] == ["shop", "spend"]
    assert in_link(page)["steps"][0] == block("target_encode", cross_fit=False, columns=["shop"])
    built, honest = (page.locator(f"#{name}-mean").inner_text() for name in ("built", "honest"))
    assert float(built) > 0.75 > 0.6 > float(honest)

    page.get_by_role("link", name="Move it below the split").click()
    check(page, ["split", "target_encode", "boosting"], [])
    expect(page.locator("#built-mean")).to_have_text(honest)
    for name, saved in (("Download table.csv", "table.csv"), ("Download script", "pipeline.py")):
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        download.value.save_as(tmp_path / saved)
    printed = subprocess.run([sys.executable, "pipeline.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert abs(numbers_in(printed.stdout)[-1] - float(honest)) < 0.00056


def test_a_dot_opens_its_confusion_matrix(page, http):
    visit(page, "/builder?dataset=wine").locator("#pair-honest-19").click(force=True)
    result = http.post("/api/v1/runs", json=in_link(page)).json()
    opened = result["splits"][int(page.get_by_label("Open split", exact=True).input_value()) - 1]
    cells = np.array([int(text.rstrip(" ✓")) for text in page.locator(".confusion td").all_inner_texts()]).reshape(3, 3)
    assert opened["seed"] > 0
    assert (cells.sum(), cells.trace() / cells.sum()) == (opened["n_test"], opened["score"])


def test_a_doubt_stands_beside_the_score_and_can_be_settled(new_page, http):
    thrice = pd.concat([shops()[:60]] * 3)
    steps = [block("split"), block("knn", n_neighbors=1)]
    asked = {"dataset": upload(http, thrice), "target": "left", "features": ["spend", "note"], "steps": steps}
    page = visit(new_page(360, 740), "/builder?" + urlencode({"recipe": json.dumps(asked)}))
    expect(page.locator("#peek")).to_contain_text("May leak")
    page.locator("#verdict").get_by_role("link", name="Drop the copies").click()
    expect(page.locator("#peek")).to_contain_text("Honest order")
    assert in_link(page)["drop_copies"]

    page.get_by_text("Target, features and other columns").click()
    page.locator("#subject-control").select_option("spend")
    settled(page).locator("#subject-control").select_option("")
    assert sorted(in_link(settled(page))["features"]) == ["note", "spend"]


def test_a_tables_page_leads_straight_to_the_builder(page, http):
    rows = "".join(f"{row},{row % 7},{'ab'[row % 2]}\n" for row in range(40))
    name = upload(http, f"one,two,y\n{rows}".encode())
    visit(page, f"/datasets/{name}").get_by_label("Which column should a model predict?").select_option("y")
    page.get_by_role("button", name="Open it in the builder").click()
    expect(page.locator("#built-mean")).to_be_visible()
    expect(page.locator("#problems")).to_be_empty()
