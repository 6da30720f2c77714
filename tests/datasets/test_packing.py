"""A table gives the same reading in every form, and a packed one is limited by its unpacked size."""

import gzip
import io
import sys
import zipfile
from datetime import datetime

import pandas as pd
import polars as pl
import pytest

from leaklab.datasets.reading import MAX_BYTES, ReadOptions, read_table
from leaklab.datasets.reading.limits import limited_by_memory
from leaklab.errors import LabError, TooLargeError

TABLE = pl.DataFrame(
    {
        "mass": [1.5, None, 3.25],
        "legs": [2, 4, 6],
        "kind": ["é", "b", None],
        "tame": [True, False, True],
        "seen": [datetime(2024, 1, day, 3) for day in (1, 2, 13)],
    }
)
CSV = TABLE.write_csv().encode()


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def parquet(table=TABLE):
    table.write_parquet(content := io.BytesIO())
    return content.getvalue()


FORMS = {
    "gzip": lambda: gzip.compress(CSV),
    "zip": lambda: zipped(**{"data/t.csv": CSV, "README.txt": "Hello", "__MACOSX/._t.csv": "x"}),
    "parquet": parquet,
    "json lines": lambda: TABLE.write_ndjson().encode(),
    "packed json lines": lambda: gzip.compress(TABLE.write_ndjson().encode()),
}


@pytest.mark.parametrize("options", [ReadOptions(), ReadOptions(column_types={"legs": "text"}, gap_numbers="1.5")])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_csv_does(form, options):
    reading, plain = read_table(FORMS[form](), options), read_table(CSV, options)
    assert reading.columns == plain.columns and reading.features == plain.features
    pd.testing.assert_frame_equal(reading.frame.drop(columns="tame"), plain.frame.drop(columns="tame"))
    assert read_table(FORMS[form](), reading.used).columns == reading.columns


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: gzip.compress(CSV)[:-12], "damaged"),
        (lambda: gzip.compress(gzip.compress(CSV)), "packed twice"),
        (lambda: zipped(**{"a.csv": CSV, "b.csv": CSV}), "holds “a.csv” and “b.csv”"),
        (lambda: parquet()[:-9], "damaged"),
        (lambda: parquet()[:40] + b"PAR1", "damaged"),
        (lambda: b'{"a": 1}\n{"a": \n', "line 2"),
        (lambda: b"% pots\n@relation pots\n@attribute a numeric\n@data\n1\n", "ARFF"),
    ],
)
def test_what_cannot_be_read_is_named(make, words):
    with pytest.raises(LabError, match=words):
        read_table(make(), ReadOptions())


def test_the_limit_is_on_the_unpacked_size():
    large = b"1,2\n" * (MAX_BYTES // 4 + 1)
    for content in (gzip.compress(large), zipped(t=large), parquet(pl.DataFrame({"a": ["x" * 6_000] * 10_000}))):
        with limited_by_memory(), pytest.raises(TooLargeError, match="Once unpacked"):
            read_table(content, ReadOptions())


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "arro3.io", None)
    with pytest.raises(LabError, match="pip install arro3-io"):
        read_table(parquet(), ReadOptions())
