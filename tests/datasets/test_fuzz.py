"""Whatever the bytes, the answer is a sound table or a refusal."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaklab.datasets.reading import ReadOptions, read_table
from leaklab.errors import LabError

pytestmark = pytest.mark.slow

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)

CELLS = st.sampled_from(
    [
        *("", " ", "a", "b", "é", "NA", "-", "True", "Total", "# x", "#", "kg", "---", "sep=;", "```", '"', '"a,b"'),
        *("0", "1", "2", "007", "1.5", "1,5", "1.234", "1,234", "1e999", "inf", "(3)", "5%", "9" * 19, "9" * 400),
        *("2024-01-31", "0000-01-01", "01/02/2024", "13/1/24 1:00 PM", "2024-02-30", "9999-12-31T23:59:59-05:00"),
        *("\0", "\r", "\ufeff", "\u00a0", "\x1c", "²", "٣"),
    ]
) | st.text(max_size=3)
TABLES = st.builds(
    lambda rows, separator, end: end.join(map(separator.join, rows)).encode(),
    st.integers(1, 4).flatmap(lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), max_size=7)),
    st.sampled_from(",;\t| "),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "header": st.booleans(),
        "skip_rows": st.integers(0, 2),
        "decimal": st.sampled_from(["point", "comma"]),
        "thousands": st.sampled_from(["point", "comma", "space", "none"]),
        "gap_marks": st.booleans(),
        "tidy_rows": st.booleans(),
        "column_types": st.dictionaries(
            st.sampled_from(["a", "column 1"]), st.sampled_from(["number", "text", "date"])
        ),
    },
)


def check(read, content, options):
    try:
        read_table(content, ReadOptions(**options))
    except LabError as refusal:
        assert refusal.message.endswith(".")
        return
    reading = read(content, **options)
    frame = reading.frame
    assert len(frame) and isinstance(frame.index, pd.RangeIndex)
    assert list(frame) == [info.name for info in reading.columns]
    assert frame.columns.is_unique and all(frame.columns)
    for info in reading.columns:
        values = frame[info.name]
        allowed = {"number": ("int64", "float64"), "text": (str(pd.Series(["a"]).dtype),), "date": ("datetime64[us]",)}
        assert str(values.dtype) in allowed[info.type]
        assert (info.missing, info.distinct) == (values.isna().sum(), values.nunique())
        assert info.type != "number" or not np.isinf(values).any()


@quick
@given(TABLES | st.binary(max_size=60), OPTIONS)
def test_any_text(read, content, options):
    check(read, content, options)


@quick
@given(st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), max_size=3))
def test_a_damaged_workbook(read, workbook, changes):
    content = bytearray(workbook(Data=[["a", "b"], [1.5, "x"]]))
    for place, code in changes:
        content[int(place * len(content))] = code
    check(read, bytes(content), {})


@quick
@given(st.lists(st.tuples(st.integers(-999, 999), st.text('ab ,;"\n\r')), min_size=1), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_comes_back(read, rows, separator):
    rows = [[number, f"x{text}x"] for number, text in rows]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([["n", "text"], *rows])
    assert read(buffer.getvalue()).frame.to_numpy().tolist() == rows
