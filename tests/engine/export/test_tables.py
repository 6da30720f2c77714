"""An upload comes back from its file unchanged, and nobody's words become code."""

import ast
import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaklab.datasets.builtin import load_built_in
from leaklab.datasets.describe import describe
from leaklab.engine.export import file_name, notebook, script, spreadsheet_text, table_csv
from leaklab.engine.run import run
from leaklab.engine.writing.source import quoted
from tests.engine.export.examples import block, recipe
from tests.engine.export.running import execute, numbers_in

AWKWARD = [
    *["=1+1", "+1", "-x", "@at", "\ttab", "\rreturn", "'guard", "''", "NA", "007", "True", "nan", " padded ", ""],
    *[
        'say "hi"',
        'it\'s "both"',
        "two\nlines",
        "back\\slash\\",
        "a__b",
        "a,b;c",
        "{x}",
        "é 企鹅",
        '"""\nraise KeyError #',
    ],
]
NUMBERS = np.random.RandomState(0).standard_normal(len(AWKWARD) + 1)


def upload(columns):
    return describe(pd.DataFrame(columns), id="upload", origin="uploaded", title="<b>Mine</b>", credit="<b>Me</b>")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@a", "\ta", "\ra", "'a"])
def test_text_that_a_spreadsheet_would_run_is_guarded(text):
    assert spreadsheet_text(text) == "'" + text


@pytest.mark.parametrize("text", ["", "a=b", "1", "it's"])
def test_other_text_is_left_alone(text):
    assert spreadsheet_text(text) == text


def test_names_and_text_are_guarded_and_numbers_are_not():
    rows = csv.reader(io.StringIO(table_csv(upload({"=a": ["@b", None], "n": [-1.5, 2]}))))
    assert list(rows) == [["'=a", "n"], ["'@b", "-1.5"], ["", "2.0"]]


def test_file_names():
    assert file_name(load_built_in("tips").info) == "tips.csv"
    assert file_name(upload({"a": [1, 2]}).info) == "table.csv"


def test_an_upload_comes_back_unchanged():
    rows = len(NUMBERS)
    dates = np.array(["0987-06-05", "2024-02-29 13:14:15.25", None] * (rows // 3), dtype="datetime64[us]")
    columns = {name: [*AWKWARD, None] for name in AWKWARD}
    columns |= {"codes": ["007", "1"] * (rows // 2), "date": dates, "tiny": NUMBERS * 1e-300, "x": NUMBERS}
    dataset = upload(columns | {"large": 2**60 + np.arange(rows), "y": NUMBERS / 3})
    code = script(recipe("upload", "split", "ridge", target="y", features=["x"]), dataset.info)
    read = execute(code, dataset)[1]["data"]
    pd.testing.assert_frame_equal(read, dataset.frame.astype({"date": read["date"].dtype}), check_exact=True)


@pytest.mark.parametrize("name", ["tips", "tclab"])
def test_a_built_in_file_comes_back_unchanged(name):
    dataset = load_built_in(name)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(table_csv(dataset))), dataset.frame, check_exact=True)


@pytest.mark.parametrize("name", ["=1+1", 'it\'s "both"', "back\\slash\\", "a__b", '"""\nraise KeyError #'])
def test_any_name_can_take_any_role(name):
    x = np.random.RandomState(0).standard_normal(40)
    target, subject, group, time = (name + role for role in "ysgt")
    dataset = upload(
        {
            name: x,
            target: np.where(x > 0, name, "other"),
            subject: [f"{row % 8}\\'{row}" for row in range(40)],
            group: [name, "other"] * 20,
            time: pd.date_range("2024-01-01", periods=40),
        }
    )
    example = recipe(
        "upload",
        *[block("split", method="by_subject"), block("standard_scaler", on_test="refit"), "one_hot"],
        *[block("cross_validate", method="by_time", folds=2), "knn"],
        **{"target": target, "subject": subject, "group": group, "time": time, "features": [group, name, time]},
        subject_separator="\\'",
        arrival={"mode": "by_group"},
    )
    printed, _ = execute(script(example, dataset.info), dataset)
    assert numbers_in(printed)[-1] == round(run(example, dataset).mean, 4)
    cells = json.loads(notebook(example, dataset.info))["cells"]
    prose = "".join(line for cell in cells if cell["cell_type"] == "markdown" for line in cell["source"])
    assert name not in prose
    assert "<b>" not in prose


@pytest.mark.parametrize("features", [["no number", "text"], ["number", "no text"]])
def test_filling_gaps_may_drop_every_column_of_one_kind(features):
    text = pd.Series(np.where(NUMBERS > 0, "high", "low"))
    columns = {"number": NUMBERS, "text": text, "no number": np.nan, "no text": text.mask(text.notna())}
    dataset = upload(columns | {"y": NUMBERS * 2})
    example = recipe("upload", "split", "impute", "standard_scaler", "one_hot", "ridge", target="y", features=features)
    printed, _ = execute(script(example, dataset.info), dataset)
    assert numbers_in(printed)[-1] == round(run(example, dataset).mean, 4)


@settings(derandomize=True, database=None)
@given(st.text() | st.text("'\"\\\n a"))
def test_quoted_text_reads_back_as_itself(text):
    assert ast.literal_eval(quoted(text)) == text
    assert len(quoted(text).splitlines()) == 1
