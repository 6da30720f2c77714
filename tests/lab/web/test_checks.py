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

LEAKY = SNIPPETS["scaler above the split"]


def test_source_and_a_notebook_of_20_mb(http):
    found = http.post("/api/v1/checks", json={"source": LEAKY}).json()["findings"]
    assert [(each["code"], each["cell"], each["line"]) for each in found] == [("fit_before_split", None, 3)]
    book = notebook("import os", LEAKY, picture="x" * 20 * 2**20)
    found = http.post("/api/v1/checks", files={"file": ("a.ipynb", book)}).json()["findings"]
    assert [(each["cell"], each["line"]) for each in found] == [(2, 3)]


@pytest.mark.parametrize(
    "sent",
    [{"json": {}}, {"json": {"source": 1}}, {"json": {"source": "a,b\n1,2\n"}}, {"files": {"file": ("a.py", b"")}}],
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
