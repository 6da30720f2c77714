import datetime
import io
import zipfile

import pandas as pd
import pytest

from leaklab.datasets.reading import MAX_BYTES
from leaklab.errors import LabError, TooLargeError

TABLE = [
    ["day", "length", "code"],
    [datetime.date(2024, 1, 31), 1.234, "007"],
    [datetime.datetime(2024, 2, 1, 8, 30), 2, "010"],
]
CLEAN = "day,length,code\n2024-01-31,1.234,007\n2024-02-01 08:30,2,010\n"
SHEET = "xl/worksheets/sheet1.xml"
STRINGS = "xl/sharedStrings.xml"


def with_parts(content, replacements):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new:
        for name, part in ({name: old.read(name) for name in old.namelist()} | replacements).items():
            new.writestr(name, part)
    return packed.getvalue()


def sheet_of(rows):
    return f"<worksheet><sheetData>{rows}</sheetData></worksheet>"


def test_a_sheet_reads_like_its_csv(read, workbook):
    reading = read(workbook(Data=[[], [None, "Report"], [], *([None, *row] for row in TABLE)]))
    pd.testing.assert_frame_equal(reading.frame, read(CLEAN).frame)
    assert (reading.used.sheet, reading.used.skip_rows) == ("Data", 3)


def test_the_largest_sheet_is_read_unless_one_is_chosen(read, workbook):
    content = workbook(About=[["by"], ["Ann"]], Data=TABLE)
    reading = read(content)
    assert (reading.used.sheet, reading.sheets) == ("Data", ("About", "Data"))
    assert "another sheet: “About”" in reading.notes[0]
    assert read(content, sheet="About").frame.to_dict("list") == {"by": ["Ann"]}
    with pytest.raises(LabError, match="Choose from “About” and “Data”") as refusal:
        read(content, sheet="Other")
    assert refusal.value.field == "sheet"


def test_number_cells_keep_their_value_beside_typed_decimal_commas(read, workbook):
    reading = read(workbook(Data=[["a", "b"], [1.234, "3,5"], ["1.234,5", 2.125]]))
    assert reading.frame.to_dict("list") == {"a": [1.234, 1234.5], "b": [3.5, 2.125]}


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (lambda: {SHEET: b" " * (MAX_BYTES + 1)}, "Once unpacked"),
        (lambda: {SHEET: sheet_of('<row><c><v>1</v></c><c r="XFD99999"><v>1</v></c></row>')}, "stray cell"),
        (lambda: {SHEET: sheet_of("<row><c><v>1</v></c></row><row r='900000'><c><v>1</v></c></row>")}, "stray cell"),
        (
            lambda: {
                STRINGS: f"<sst><si><t>{'x' * 2**20}</t></si></sst>",
                SHEET: sheet_of('<row><c t="s"><v>0</v></c></row>' * 100),
            },
            "Once unpacked",
        ),
    ],
    ids=["zip bomb", "far cell", "far row", "one long string in many cells"],
)
def test_a_small_file_that_would_fill_memory_is_refused(read, workbook, parts, words):
    with pytest.raises(TooLargeError, match=words):
        read(with_parts(workbook(Data=TABLE), parts()))


def test_claimed_sizes_and_far_cells_without_a_value_do_no_harm(read, workbook):
    rows = '<row><c t="s"><v>0</v></c></row><row><c><v>5</v></c><c r="XFD999999" s="0"/></row>'
    parts = {
        STRINGS: '<sst uniqueCount="99999999999999"><si><t>x</t></si></sst>',
        SHEET: sheet_of(rows).replace("<sheetData>", '<dimension ref="A1:XFD1048576"/><sheetData>'),
    }
    assert read(with_parts(workbook(Data=TABLE), parts)).frame.to_dict("list") == {"x": [5]}


def test_an_oversize_sheet_does_not_block_the_others(read, workbook):
    far = sheet_of('<row><c><v>1</v></c><c r="XFD99999"><v>1</v></c></row>')
    reading = read(with_parts(workbook(Far=TABLE, Data=TABLE), {SHEET: far}))
    assert reading.used.sheet == "Data"
    assert "“Far” could not be read" in reading.notes[0]


def test_unreadable_workbooks(read, workbook):
    content = workbook(Data=TABLE)
    for broken, words in [
        (content[:-40], "damaged"),
        (with_parts(content, {SHEET: '<!DOCTYPE a [<!ENTITY b "c">]>' + sheet_of("")}), "damaged"),
        (b"PK\x05\x06" + bytes(18), "zip is empty"),
        (workbook(Data=[]), "is empty"),
    ]:
        with pytest.raises(LabError, match=words):
            read(broken)
