import pytest

from leaklab.datasets.reading import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, ReadOptions, read_table
from leaklab.errors import TooLargeError


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: bytes(MAX_BYTES + 1), "50 MB"),
        (lambda: b"a,b\n" + b"1,2\n" * (MAX_ROWS + 1), "200,000 rows"),
        (lambda: b"a" + b"\n" * 3_000_000, "200,000 rows"),
        (lambda: b"a," * MAX_COLUMNS + b"a\n1\n", "20,000 columns"),
        (lambda: b"a," * 2_000_000, "20,000 columns"),
        (lambda: b"a," * (MAX_COLUMNS - 1) + b"a\n" + b"1\n" * 5_000, "cells"),
    ],
    ids=["bytes", "rows", "lines", "columns", "one endless line", "short rows under a wide header"],
)
def test_a_refusal_states_the_limit(make, words):
    with pytest.raises(TooLargeError, match=words):
        read_table(make(), ReadOptions())


def test_the_most_rows_are_read():
    assert len(read_table(b"a,b\n" + b"1,2\n" * MAX_ROWS, ReadOptions()).frame) == MAX_ROWS


def test_notes_stay_short_for_the_most_columns():
    content = "\n".join(",".join([cell] * MAX_COLUMNS) for cell in ["n" * 60, "7", "?"])
    reading = read_table(content.encode(), ReadOptions())
    assert reading.frame.shape == (2, MAX_COLUMNS)
    assert reading.frame.columns.is_unique
    assert len(reading.notes) < 12
    assert max(map(len, reading.notes)) < 500
    assert "19,996 more columns" in " ".join(reading.notes)
