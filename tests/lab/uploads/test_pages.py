"""The pages of one's own data, in a browser and without one."""

import io
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from playwright.sync_api import expect

from tests.auditing.tables import as_csv, clean, echoes, follow_up, orders, recordings
from tests.lab.uploads.sending import upload
from tests.support.browsing import serious_faults, settled, visit

HTML = "<img src=x onerror=alert(1)></script></title></style>"
PYTHON = '\'); raise SystemExit(3) #"""\\ {{ 7*7 }}'
FORMULA = "=SUM(1+1)"


def download(page, link, path):
    with page.expect_download() as started:
        page.get_by_role("link", name=link).click()
    started.value.save_as(path)
    return path


def test_from_upload_to_audit_to_builder_to_script_with_names_that_look_like_code(page, http, tmp_path):
    frame = recordings().assign(
        name=lambda table: HTML + table.name,
        y=lambda table: np.where(table.y, HTML, FORMULA),
        kind=[PYTHON, FORMULA, HTML] * 80,
    )
    frame = frame.rename(columns={"name": HTML, "y": PYTHON, "kind": FORMULA})
    visit(page, "/datasets")
    page.locator("#file").set_input_files({"name": "<b>.csv", "mimeType": "text/csv", "buffer": as_csv(frame)})
    expect(page.locator("h1")).to_have_text("<b>.csv")
    upload_id = page.url.rpartition("/")[2]
    expect(page.locator("#preview")).to_contain_text(FORMULA)
    assert page.locator("main img, h1 b").count() == 0

    page.locator("#target").select_option(PYTHON)
    page.get_by_role("button", name="Audit this table").click()
    expect(page.locator("#subject_overlap")).to_contain_text("There are 40 subjects")
    assert page.locator("main img, h1 b").count() == 0
    score = page.locator("#honest-mean").inner_text()
    report = download(page, "Download the report", tmp_path / "audit.html")
    assert not re.search(f"{upload_id}|<img|<script|<link|url\\(", report.read_text("utf-8"))

    page.get_by_role("link", name="Open the last step in the builder").click()
    expect(page.locator("#built-mean")).to_have_text(score)
    assert settled(page).locator("main img").count() == 0
    script = download(page, "Download script", tmp_path / "pipeline.py")
    table = http.get(f"/api/v1/datasets/{upload_id}/table.csv").content
    assert b'"=' not in table
    (tmp_path / "table.csv").write_bytes(table)
    printed = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert float(re.search(r"\d\.\d{4}", printed)[0]) == pytest.approx(float(score[:-1]) / 100, abs=6e-4)

    page.goto(report.as_uri())
    expect(page.locator("#honest-mean")).to_have_text(score)
    assert page.locator("#subject_overlap .point").count() == 48 and serious_faults(page) == []


def test_pasting_changing_guesses_and_deleting(page):
    visit(page, "/datasets")
    page.get_by_role("button", name="Read my table").click()
    expect(page.get_by_role("alert")).to_contain_text("no table yet")
    page.locator("#pasted").fill("len;zip\n3,5;1010\n4,5;2020")
    page.get_by_role("button", name="Read my table").click()
    cells = page.locator("#preview tbody td")
    expect(cells).to_have_text(["3.5", "1010", "4.5", "2020"])

    page.get_by_label("Type of zip").select_option("text")
    expect(cells.nth(1)).to_have_class("text")
    page.locator("#skip_rows").fill("50")
    page.keyboard.press("Enter")
    expect(page.locator("#skip_rows-error")).to_contain_text("Skip fewer rows")
    expect(settled(page).locator("#skip_rows")).to_have_value("50")
    expect(cells).to_have_count(4)
    page.get_by_role("button", name="Go back to the lab's guesses").click()
    expect(cells.nth(1)).to_have_class("number")
    expect(page.locator("#skip_rows")).to_have_value("")
    page.locator("#header").select_option("False")
    expect(cells).to_have_count(6)
    page.locator("#header").select_option("")
    expect(cells).to_have_count(4)
    expect(page.get_by_label("Type of len")).to_have_value("number")

    address = page.url
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete it now").click()
    expect(page.locator("main")).to_contain_text("The table is deleted")
    page.go_back()
    expect(page.locator("main")).to_contain_text("There is no table at this address")
    assert page.goto(address).status == 404


def test_a_dropped_file_that_is_refused_is_mended_without_a_second_upload(page):
    visit(page, "/datasets")
    page.evaluate("""() => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(["oak,elm"], "trees.csv"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }""")
    expect(page.get_by_role("alert")).to_contain_text("set header to no")
    settled(page).locator("#header").select_option("False")
    expect(page.locator("#preview tbody td")).to_have_text(["oak", "elm"])


def test_the_staircase_follows_the_answers_and_the_report_keeps_them(page, http, tmp_path):
    visit(page, f"/datasets/{upload(http, follow_up())}/audit?splits=5")
    page.locator("#target").select_option("y")
    steps, time = page.locator("#stairs li"), page.get_by_role("group", name="time")
    expect(steps).to_contain_text(["As it stands", "Without time"])
    time.get_by_label("Known before").click()
    expect(page.locator(".quiet#target_proxy")).to_be_visible()
    time.get_by_label("Only afterwards").click()
    expect(steps.nth(1)).to_contain_text("you said")
    assert "known_after=time" in page.url and "known_before" not in page.url
    report = download(page, "Download the report", tmp_path / "audit.html").read_text("utf-8")
    assert all(words in report for words in ("Audited on", "Your answer: only afterwards", "Without time"))
    assert page.locator(".costs").count() == 0
    page.get_by_text("What each preprocessing mistake would cost").click()
    expect(page.locator("#costs .costs")).to_contain_text("Forget to scale")
    page.emulate_media(media="print")
    expect(page.locator("#stairs")).to_be_visible()
    expect(page.locator("#keeping")).to_be_hidden()
    page.emulate_media(media="screen")
    page.get_by_text("Model, score and splits").click()
    page.locator("#metric").select_option("r2")
    expect(page.locator("#metric-error")).to_contain_text("does not suit classification")


def test_an_opening_page_shows_first_findings_and_asks_for_the_rest(http):
    address = f"/datasets/{upload(http, orders())}/audit?target=y&splits=2"
    first = http.get(address, headers={"Accept": "text/html"}).text
    assert all(words in first for words in ("data-pending", "“refund” may give", "30 rows repeat", "270 rows"))


def test_two_files_from_the_table_page_to_the_builder_and_back(page, http):
    frame = orders()
    train = upload(http, frame[:200])
    visit(page, f"/datasets/{train}?target=y")
    page.locator("#test").set_input_files({"name": "t.csv", "mimeType": "text/csv", "buffer": as_csv(frame[200:])})
    page.get_by_role("button", name="Audit both files").click()
    expect(page.locator("#files")).to_contain_text("of the 70 test rows", timeout=30_000)
    test, score = re.search("test=(\\w+)", page.url)[1], page.locator("#step-1 .value").inner_text()
    page.get_by_role("link", name="As it stands").click()
    expect(page.locator("#built-mean")).to_have_text(score)
    page.get_by_role("link", name="Back to this table").click()
    expect(page.locator("#test-file")).to_contain_text("t.csv")
    expect(page.locator("#target")).to_have_value("y")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete both now").click()
    expect(page.locator("main")).to_contain_text("The table is deleted")
    assert {http.get(f"/api/v1/datasets/{name}").status_code for name in (train, test, f"{train}~{test}")} == {404}


def test_types_and_the_target_follow_their_columns_through_a_new_reading(page, http):
    upload_id = upload(http, "größe,höhe,y\n1,2,3\n4,5,6".encode())
    visit(page, f"/datasets/{upload_id}")
    page.locator("#target").select_option("höhe")
    page.get_by_label("Type of größe").select_option("text")
    expect(page.locator("#preview tbody td").first).to_have_class("text")
    settled(page).locator("#encoding").select_option("latin-1")
    expect(page.get_by_label("Type of grÃ")).to_have_value("text")
    expect(page.locator("#target")).to_have_value("hÃ¶he")
    settled(page).locator("#header").select_option("False")
    expect(page.locator("#notes")).to_contain_text("has no such column")
    expect(page.locator("#target")).to_have_value("")


def test_long_names_that_start_alike_are_told_apart(http):
    start = "How much do you agree with the following statement about your own studies: "
    page = http.get(f"/datasets/{upload(http, clean(5).add_prefix(start))}").text
    assert len(set(re.findall(r'<b title="[^"]*">([^<]*)</b>', page))) == 6


def test_a_code_file_is_sent_on_to_the_code_check(page):
    visit(page, "/datasets")
    page.locator("#file").set_input_files({"name": "fit.py", "mimeType": "text/plain", "buffer": b"quokka = 1"})
    page.wait_for_url("**/check*")
    assert "quokka" in page.content()


def test_what_is_no_table_is_told_where_to_go(http):
    page = http.get(f"/datasets/{upload(http, clean(5)[['a']])}").text
    assert "needs a target" in page and "Audit this table" not in page
    assert 'href="/check"' in http.post("/datasets", files={"file": ("fit.py", b"import os\nx = 1\n")}).text


def test_the_forms_work_without_scripts(http):
    table = http.post("/datasets", data={"pasted": "a,b\n1,2\n3,4"}).headers["location"]
    changed = http.post(table, data={"header": "False", "type:0": "number"}, follow_redirects=True)
    assert "3 rows and 2 columns" in changed.text
    assert http.post(table, data={"type:0": "money", "header": "False"}).status_code == 422
    assert http.post(f"{table}/delete").status_code == 303 and http.get(table).status_code == 404


def test_every_column_of_a_wide_table_can_be_reached(http):
    table = f"/datasets/{upload(http, pd.DataFrame(np.eye(3, 90) + 0.5).add_prefix('x'))}"
    assert "Type of x89" not in http.get(table).text and "Type of x89" in http.get(f"{table}?from=81").text


@pytest.fixture(scope="module")
def faulty(http):
    frame = pd.concat([follow_up(60), follow_up(60).head(9)]).assign(note=clean(69).y.replace("no", None))
    return upload(http, frame.rename(columns={"time": "time_" + "x" * 70}))


@pytest.mark.parametrize("width", [360, 1280])
def test_pages_are_accessible(new_page, faulty, width):
    page = new_page(width)
    for path in ("", f"/{faulty}", f"/{faulty}/audit?target=y&splits=4"):
        visit(page, f"/datasets{path}")
        expect(page.locator("[data-pending]")).to_have_count(0)
        page.evaluate("document.querySelectorAll('#panel, #panel details').forEach((part) => (part.open = true))")
        assert serious_faults(page) == [], path


def test_answers_to_a_group_survive_the_builder_and_the_table_page(page, http):
    visit(page, f"/datasets/{upload(http, echoes())}/audit?target=y&splits=3")
    expect(page.locator("#overview")).to_contain_text("Are they known when you predict?", timeout=30_000)
    answer = page.get_by_role("group", name="p", exact=True).get_by_label("Only afterwards")
    answer.click()
    expect(page.locator("#stairs li")).to_contain_text(["As it stands", "Without p"], timeout=30_000)
    for links in (["See how it was read"], ["Open the last step in the builder", "Back to this table"]):
        for link in links:
            settled(page).get_by_role("link", name=link).click()
        page.get_by_role("button", name="Audit this table").click()
        expect(answer).to_be_checked(timeout=30_000)
        assert "known_after=p" in page.url
    page.get_by_role("link", name="See how it was read").click()
    page.locator("#target").select_option("a")
    page.get_by_role("button", name="Audit this table").click()
    page.wait_for_url("**/audit?target=a")


def test_a_test_file_leads_back_to_its_pair_and_can_be_deleted_once_set_aside(page, http):
    train, test = upload(http, clean(30)), upload(http, clean(20))
    visit(page, f"/datasets/{train}?target=y&test={test}")
    for link in ("See how it was read", "Back to both files", "Audit without it"):
        page.get_by_role("link", name=link).click()
    expect(page.locator("#test-file")).to_contain_text("still stored")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete the test file").click()
    expect(page.locator("main")).to_contain_text("The test file was deleted")
    expect(page.locator("#target")).to_have_value("y")
    assert [http.get(f"/api/v1/datasets/{name}").status_code for name in (train, test)] == [200, 404]


@pytest.mark.slow
def test_a_parquet_upload_is_audited_and_its_near_copies_come_as_groups(http):
    frame = pd.concat([clean(80)] * 3, ignore_index=True).sample(frac=1, random_state=0)
    frame[list("abcde")] += np.random.default_rng(0).normal(0, 0.005, (240, 5))
    pl.DataFrame(frame.assign(id=range(240)).to_dict("list")).write_parquet(content := io.BytesIO())
    upload_id = upload(http, content.getvalue())
    audit = http.post("/api/v1/audits", json={"dataset": upload_id, "target": "y", "costs": False}).json()
    assert "looks like an id" in audit["reading_notes"][0]
    assert http.post("/api/v1/runs", json=audit["recipe"]).json()["mean"] == audit["mean"] < audit["steps"][0]["mean"]
    link = re.search(r'id="groups"[^>]*href="([^"]+)', http.get(f"/datasets/{upload_id}/audit?target=y").text)[1]
    assert pd.read_csv(io.BytesIO(http.get(link).content))["group of near copies"].nunique() == 80
    assert http.get(f"/api/v1/datasets/{upload_id}~near99").status_code == 404
