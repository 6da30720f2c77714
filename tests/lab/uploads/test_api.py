import io
import re

import openpyxl
import pandas as pd
import pytest

from tests.auditing.tables import clean, recordings
from tests.lab.uploads.sending import run, send, upload
from tests.support.server import wait_until


def test_a_large_table_is_downloaded_in_pieces_that_fit_together(http):
    table = clean(60_000)
    address = f"/api/v1/datasets/{upload(http, table)}/table.csv"
    download = http.get(address)
    assert "content-length" not in download.headers and "table.csv" in download.headers["content-disposition"]
    assert pd.read_csv(io.StringIO(download.text)).shape == table.shape


def test_an_upload_is_described_and_never_listed(http):
    response = send(http, b"id;len;kind;seen\n1;3,5;a;2024-01-31\n2;?;b;\n", "C:\\mine\\fish.csv")
    table = response.json()
    assert (response.status_code, table["rows"], table["title"]) == (201, 2, "fish.csv")
    assert [(column["name"], column["type"], column["missing"]) for column in table["columns"]] == [
        ("id", "number", 0),
        ("len", "number", 1),
        ("kind", "text", 0),
        ("seen", "date", 1),
    ]
    assert table["preview"] == [
        {"id": 1, "len": 3.5, "kind": "a", "seen": "2024-01-31"},
        {"id": 2, "len": None, "kind": "b", "seen": None},
    ]
    assert table["features"] == ["len", "kind"] and any("id" in note for note in table["notes"])
    again = http.get(response.headers["location"])
    assert again.json() == table and "private" in again.headers["cache-control"]
    assert table["id"] not in http.get("/api/v1/datasets").text + http.get("/datasets").text


def test_a_built_in_set_is_described_and_audited_but_not_deleted(http):
    assert http.get("/api/v1/datasets/penguins").json()["rows"] == 342
    assert http.delete("/api/v1/datasets/penguins").status_code == 403
    checks = http.post("/api/v1/audits", json={"dataset": "patients", "splits": 4}).json()["checks"]
    assert (checks[0]["code"], checks[0]["status"], checks[0]["guessed"]) == ("subject_overlap", "found", False)


def test_a_new_reading_reaches_every_result_and_a_refused_one_changes_nothing(http):
    upload_id = upload(http, clean(60))
    address, before = f"/api/v1/datasets/{upload_id}", run(http, upload_id).json()["mean"]
    refused = http.put(f"{address}/reading", json={"skip_rows": 500})
    assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "skip_rows")
    assert run(http, upload_id).json()["mean"] == before
    assert http.put(f"{address}/reading", json={"header": False}).status_code == 200
    assert "no column “y”" in run(http, upload_id).json()["detail"]
    http.put(f"{address}/reading", json={})
    assert run(http, upload_id).json()["mean"] == before


def test_a_file_that_an_option_mends_is_kept(http):
    refused = send(http, b"a,b\n1,2\n", skip_rows=9)
    address = re.search(r"/api/v1/datasets/\w+", refused.json()["detail"])[0]
    assert refused.status_code == http.get(address).status_code == 422
    assert http.put(f"{address}/reading", json={}).json()["preview"] == [{"a": 1, "b": 2}]


def test_a_workbook_s_other_sheet_needs_no_second_upload(http):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for sheet, rows in ((book.active, [["a"], [1], [2]]), (book.create_sheet("small"), [["b"], [3]])):
        for row in rows:
            sheet.append(row)
    book.save(file)
    upload_id = upload(http, file.getvalue(), "book.xlsx")
    assert 'value="small"' in http.get(f"/datasets/{upload_id}").text
    assert http.put(f"/api/v1/datasets/{upload_id}/reading", json={"sheet": "small"}).json()["preview"] == [{"b": 3}]


@pytest.mark.parametrize(
    ("content", "options", "status", "words"),
    [
        (b"", {}, 422, "empty"),
        (b"%PDF-1.7", {}, 422, "PDF"),
        (b"a\n1\n", {"separator": "dots"}, 422, "semicolon"),
        (b"a\n1\n", {"colour": "red"}, 422, "colour"),
        (b"a\n" + b"1\n" * 200_001, {}, 413, "200,000 rows"),
        (b"1" * (50 * 2**20 + 1), {}, 413, "50 MB"),
    ],
    ids=["empty", "pdf", "option", "field", "rows", "bytes"],
)
def test_refusals_name_their_cause(http, content, options, status, words):
    response = send(http, content, **options)
    assert response.status_code == status and words in response.json()["detail"]


def test_malformed_requests_are_refused_in_words(http):
    assert "curl -F" in http.post("/api/v1/datasets", data={"file": "a,b"}).json()["detail"]
    for method, path, body in (
        ("POST", "audits", r'{"dataset": "wine", "target": "\ud800"}'),
        ("PUT", f"datasets/{upload(http, clean(9))}/reading", r'{"column_types": {"\ud800": "text"}}'),
    ):
        response = http.request(method, f"/api/v1/{path}", content=body, headers={"content-type": "application/json"})
        assert response.status_code == 422


def test_an_audit_needs_only_the_target(http):
    upload_id = upload(http, recordings())
    assert http.post("/api/v1/audits", json={"dataset": upload_id}).json()["errors"][0]["field"] == "target"
    report = http.post("/api/v1/audits", json={"dataset": upload_id, "target": "y"}).json()
    assert report["checks"][0]["code"] == "subject_overlap" and report["checks"][0]["guessed"]
    assert http.post("/api/v1/runs", json=report["recipe"]).json()["mean"] == report["mean"]


def test_the_log_holds_no_id_and_no_data(server, http):
    upload_id = upload(http, clean(30).rename(columns={"a": "quokka"}), "wombat.csv")
    for path in ("", "/audit?target=quokka&splits=2", "/audit?target=numbat", "/nothing"):
        http.get(f"/datasets/{upload_id}{path}")
    http.delete(f"/api/v1/datasets/{upload_id}")
    http.get(f"/api/v1/datasets/{upload_id}")
    wait_until(lambda: "GET /datasets/{id}/audit 200" in server.log)
    assert not re.search(f"{upload_id}|quokka|wombat|numbat", server.log)
