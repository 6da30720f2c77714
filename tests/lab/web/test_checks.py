"""The code check over HTTP."""

import json
import random
import re
from html import unescape
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from leaklab.lab.course.code_examples import EXAMPLES
from tests.codecheck.snippets import SNIPPETS
from tests.codecheck.test_bad_input import mutated, notebook
from tests.codecheck.test_projects import HELPER, script, zipped

LEAKY = SNIPPETS["scaler above the split"]


def test_source_and_a_notebook_of_20_mb(http):
    found = http.post("/api/v1/checks", json={"source": LEAKY}).json()["findings"]
    assert [(each["code"], each["cell"], each["line"]) for each in found] == [("fit_before_split", None, 3)]
    book = notebook("import os", LEAKY, picture="x" * 20 * 2**20)
    found = http.post("/api/v1/checks", files={"file": ("a.ipynb", book)}).json()["findings"]
    assert [(each["cell"], each["line"]) for each in found] == [(2, 3)]


@pytest.mark.parametrize(
    "sent",
    [
        {"json": {}},
        {"json": {"source": 1}},
        {"json": {"source": "a,b\n1,2\n"}},
        {"files": {"file": ("a.py", b"")}},
        {"files": {"file": ("a.zip", zipped({"../a.py": LEAKY}))}},
        {"files": {"file": ("a.zip", zipped({"a.csv": "a"}))}},
    ],
)
def test_refusals(http, sent):
    answer = http.post("/api/v1/checks", **sent)
    assert (answer.status_code, answer.headers["content-type"]) == (422, "application/problem+json")


def test_code_stays_text_and_is_kept_nowhere(http, server):
    code = f'{LEAKY}\nnever_kept = "</textarea><script>\\d"'.replace("StandardScaler()", 'StandardScaler("<b>x")')
    page = http.post("/check", data={"source": code})
    assert "<script>" not in page.text and "<b>x" not in page.text
    assert code in unescape(page.text)
    assert page.headers["cache-control"] == "no-store"
    assert not any("never_kept" in address for address in re.findall(r'href="([^"]*)"', page.text))
    files = [file for file in Path(server.folder).rglob("*") if file.is_file()]
    assert files
    assert not any(b"never_kept" in file.read_bytes() for file in files)


def test_mutated_code_and_odd_constants_get_a_page(http):
    rng, programs = random.Random(1), list(SNIPPETS.values())
    odd = [EXAMPLES["loans"].code.replace('"late"', name) for name in (r'"\ud800"', "0x" + "f" * 5000, "1e999")]
    for code in [*odd, *(mutated(rng, programs) for _ in range(30))]:
        assert http.post("/check", data={"source": code}).status_code in (200, 422), code


def test_a_refusal_keeps_what_was_typed(http):
    page = http.post("/check", data={"source": "library(caret)"})
    assert (page.status_code, "looks like R" in page.text, "library(caret)</textarea>" in page.text) == (
        422,
        True,
        True,
    )


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_runs_on_built_in_data_with_the_same_kinds_of_finding(http, name):
    page = http.get("/check", params={"example": name}).text
    address = unescape(re.search(r'href="([^"]*)" target="_blank">Try it on built-in data', page)[1])
    recipe = json.loads(parse_qs(urlsplit(address).query)["recipe"][0])
    result = http.post("/api/v1/runs", json=recipe | {"splits": 1}).json()
    assert {each["code"] for each in result["findings"]} >= set(re.findall(r'data-code="(\w+)"', page))
    assert bool(result["findings"]) == (name != "pipeline")


def test_several_files_or_a_zip_are_one_project(http):
    files = {
        "tidy.py": HELPER,
        "train.py": script("from tidy import centred"),
        "__init__.py": "",
        "r.py": "x <- 1\ny <- (",
    }
    for sent in ([("file", each) for each in files.items()], {"file": ("all.zip", zipped(files))}):
        answer = http.post("/api/v1/checks", files=sent).json()
        assert [(each["file"], each["line"], each["scored"]["file"]) for each in answer["findings"]] == [
            ("tidy.py", 2, "train.py")
        ]
        assert [each["file"] for each in answer["not_followed"]] == ["r.py"]
        assert "Line 2 of tidy.py" in http.post("/check", files=sent).text


def test_code_that_drops_its_gaps_is_measured_without_them(http):
    code = SNIPPETS["scaler above the split"].replace('.csv")', '.csv").drop(columns="note").dropna()')
    page = http.post("/check", data={"source": code}).text
    fields = {name: unescape(value) for name, value in re.findall(r'name="(recipe|gaps)" value="([^"]*)"', page)}
    rows = [f"{'' if n % 4 == 0 else n},{n * 7 % 11},,{n % 2}" for n in range(80)]
    sent = http.post(
        "/check/measure",
        data=fields,
        files={"table": ("t.csv", "\n".join(["a,b,note,y", *rows]))},
        follow_redirects=False,
    )
    recipe = json.loads(parse_qs(urlsplit(sent.headers["location"]).query)["recipe"][0])
    assert http.get(f"/api/v1/datasets/{recipe['dataset']}").json()["rows"] == 60
    result = http.post("/api/v1/runs", json=recipe | {"splits": 1}).json()
    assert [each["code"] for each in result["findings"]] == ["fit_before_split"]
