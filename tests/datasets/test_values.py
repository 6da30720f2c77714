import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def column(read):
    """The values of a column `x` (None for a gap) and the notes."""

    def column(cells, **options):
        reading = read("x\tk\n" + "".join(f"{cell}\ta\n" for cell in cells), **options)
        return [None if pd.isna(value) else value for value in reading.frame["x"]], " ".join(reading.notes)

    return column


@pytest.mark.parametrize(
    ("cells", "expected", "words"),
    [
        (["1", "?", "3"], [1, None, 3], "1 gap"),
        (["yes", "no", "Yes"], ["yes", "no", "Yes"], "“yes” and “Yes” count as two different values"),
        (["1", "-", "none"], [1, None, None], "“-” and “none” counted as a gap"),
        (["oak", "none", "NA"], ["oak", "none", None], "“NA”"),
        (["1.5", "inf", "-1e999"], [1.5, None, None], "2 infinite values"),
        (["(1.5)", "2.5-", "−3", "４"], [-1.5, -2.5, -3, 4], "“(1.5)” became “-1.5”"),
        (["$1,200.50", "-$3"], [1200.5, -3], "became"),
        (["12%", "7.5 %"], [12, 7.5], "“12%” became “12”"),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000], "decimal comma"),
        (["1.234", "2.500"], [1.234, 2.5], "If it means 1234, set the decimal mark to comma"),
        (["1,234", "2,500"], [1234, 2500], "If it means 1.234, set the decimal mark to comma"),
        (["2 kg", "500 g"], ["2 kg", "500 g"], "mixes the units"),
        (["08123", "10115"], ["08123", "10115"], "starts with a zero"),
        (["1", "9007199254740993"], [1, 9007199254740993], ""),
        (["9007199254740993", "", "1"], ["9007199254740993", None, "1"], "too many digits"),
        (["9" * 19, "", "NA"], ["9" * 19, None, None], "2 gaps"),
        (["1", "9" * 25], ["1", "9" * 25], "too many digits"),
        (["0", "1", "2"] * 9 + ["3+"], ["0", "1", "2"] * 9 + ["3+"], "“3+” is not a number"),
        ([*range(10, 20), "about 7"], [*range(10, 20), None], "“about 7”, became a gap"),
        (["TRUE", "false"], ["TRUE", "false"], ""),
        (["", "True", "False"], [None, "True", "False"], ""),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"], ""),
    ],
)
def test_values(column, cells, expected, words):
    values, notes = column(cells)
    assert values == expected
    assert words in notes


@pytest.mark.parametrize(
    ("cell", "expected", "words"),
    [
        ("2024-01-31", "2024-01-31", "holds dates"),
        ("2024/1/31 7:05", "2024-01-31 07:05", ""),
        ("31.01.24", "2024-01-31", "day first"),
        ("1/31/2024 12:30 AM", "2024-01-31 00:30", "month first"),
        ("31 Jan 2024", "2024-01-31", ""),
        ("January 31, 2024", "2024-01-31", ""),
        ("2024-01-31T12:00:00+02:00", "2024-01-31 10:00", "UTC"),
        ("01/02/2024", "2024-02-01", "“01/02/2024” became 1 February 2024. If that is wrong, set the date order"),
    ],
)
def test_dates(column, cell, expected, words):
    values, notes = column([cell, ""])
    assert values == [pd.Timestamp(expected), None]
    assert words in notes


@pytest.mark.parametrize(
    ("cell", "options", "expected"),
    [
        ("1.234", {"decimal": "comma"}, 1234),
        ("1.234", {"decimal": "comma", "thousands": "comma"}, 1234),
        ("1,234", {"decimal": "comma"}, 1.234),
        ("1 234", {"thousands": "none"}, "1 234"),
        ("NA", {"gap_marks": False}, "NA"),
        ("01/02/2024", {"date_order": "month_first"}, pd.Timestamp("2024-01-02")),
        ("007", {"column_types": {"x": "number"}}, 7),
        ("1.50", {"column_types": '{"x": "text"}'}, "1.50"),
        ("45322", {"column_types": {"x": "date"}}, pd.Timestamp("2024-01-31")),
        ("20240131", {"column_types": {"x": "date"}}, pd.Timestamp("2024-01-31")),
    ],
)
def test_overrides(column, cell, options, expected):
    assert column([cell], **options)[0] == [expected]


@pytest.mark.parametrize("spelling", ["{!r}", "{:.18e}", "{:.25f}"])
def test_floats_are_exact_to_the_last_bit(column, spelling):
    cells = [spelling.format(value) for value in np.random.default_rng(0).lognormal(0, 5, 300).tolist()]
    expected = list(map(float, cells))
    assert column(cells)[0] == expected
    assert column([cell.replace(".", ",") for cell in cells])[0] == expected
    assert column([f"${cell}" for cell in cells])[0] == expected


def test_the_last_row_of_a_long_file_counts_as_much_as_the_first(read):
    reading = read("code,size,note,mass\n" + '10,1,"a\nb",2\n' * 60_000 + "007,1.5,c,heavy\n")
    assert reading.frame.iloc[0].tolist() == ["10", 1, "a\nb", "2"]
    assert reading.frame.iloc[-1].tolist() == ["007", 1.5, "c", "heavy"]


def test_an_unnamed_column_stays_when_its_type_is_set(read):
    reading = read("a,\n1,inf\n", skip_rows=0, column_types={"column 2": "number"})
    assert [(info.name, info.missing) for info in reading.columns] == [("a", 0), ("column 2", 1)]


def test_different_values_are_counted_exactly_in_long_columns(read):
    values = np.random.default_rng(0).normal(size=5_000)
    table = pd.DataFrame({"few": values.round(1), "many": values.round(3), "all": values, "whole": values // 0.01})
    assert [info.distinct for info in read(table.to_csv(index=False)).columns] == table.nunique().tolist()


def test_column_summaries(read):
    reading = read("a,b,c\n1.0,0.5,x\n2.0,,x\n2.0,0.5,\n")
    summaries = [(info.type, info.missing, info.distinct, info.whole) for info in reading.columns]
    assert summaries == [("number", 0, 2, True), ("number", 1, 1, False), ("text", 1, 1, False)]
    assert list(map(str, reading.frame.dtypes)) == ["int64", "float64", str(pd.Series(["a"]).dtype)]


def test_labels_are_not_default_features_but_measurements_are(read):
    rows = np.arange(30)
    left_out = {
        "": rows,
        "patientID": rows // 3 + 100,
        "case": rows + 1,
        "name": [f"p{row}" for row in rows],
        "seen": pd.date_range("2024-01-01", periods=30),
        "remark": "",
    }
    kept = {"Time (sec)": rows, "time": rows + 1, "mass": rows**2, "heat index": rows * 3, "acid": rows % 4}
    reading = read(pd.DataFrame(left_out | kept).to_csv(index=False))
    assert reading.features == tuple(kept)
    for name in ["column 1", *list(left_out)[1:]]:
        assert any(f"“{name}”" in note and "default features" in note for note in reading.notes)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%f"])
def test_iso_dates_read_the_same_by_the_quick_way_and_the_general_one(read, form):
    moments = pd.date_range("2024-01-01", periods=900, freq="7h")
    # A space after each date sends the column the general way.
    quick, general = (read("x,y\n" + "".join(f"{at:{form}}{end},1\n" for at in moments)) for end in ("", " "))
    assert quick.frame.equals(general.frame)
    assert quick.columns == general.columns
    assert quick.columns[0].type == "date"


def test_dates_reach_every_year_and_each_keeps_its_own_zone(read):
    reading = read("n,until\n1,9999-12-31\n2,2024-01-31 12:00+02:00\n3,1500-01-31 12:00\n")
    assert [moment.isoformat() for moment in reading.frame["until"]] == [
        "9999-12-31T00:00:00",
        "2024-01-31T10:00:00",
        "1500-01-31T12:00:00",
    ]
