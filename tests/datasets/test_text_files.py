import codecs
import unicodedata

import pandas as pd
import pytest

from leaklab.errors import LabError

HEADER = "name,length,mass\n"
ROWS = "Zoë,3.5,1200\nAnn Lee,4.25,950\nZoë,5.5,3400\nBo,6.5,800\n"
CLEAN = HEADER + ROWS
EXPECTED = pd.DataFrame(
    {"name": ["Zoë", "Ann Lee", "Zoë", "Bo"], "length": [3.5, 4.25, 5.5, 6.5], "mass": [1200, 950, 3400, 800]}
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

# Each form of the clean file, with words that its notes must hold.
FORMS = {
    "clean": (CLEAN, ""),
    "semicolons": (CLEAN.replace(",", ";"), ""),
    "tabs": (CLEAN.replace(",", "\t"), ""),
    "pipes": (CLEAN.replace(",", "|"), ""),
    "spaces": (CLEAN.replace("Ann Lee", '"Ann Lee"').replace(",", "   "), ""),
    "space after comma": (CLEAN.replace(",", ", "), ""),
    "crlf": (CLEAN.replace("\n", "\r\n"), ""),
    "cr": (CLEAN.replace("\n", "\r"), ""),
    "no last line end": (CLEAN.rstrip(), ""),
    "all quoted": ('"' + CLEAN.rstrip().replace(",", '","').replace("\n", '"\n"') + '"', ""),
    "utf-8 mark": (codecs.BOM_UTF8 + CLEAN.encode(), ""),
    "utf-16": (CLEAN.encode("utf-16"), ""),
    "utf-16 without a mark": (CLEAN.encode("utf-16-be"), ""),
    "utf-16 with the other mark": (codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"), ""),
    "utf-8 mark on a windows file": (codecs.BOM_UTF8 + CLEAN.encode("cp1252"), "windows-1252"),
    "dos": (CLEAN.encode("cp1252") + b"\x1a", "windows-1252"),
    "utf-32": (CLEAN.encode("utf-32"), ""),
    "windows": (CLEAN.encode("cp1252"), "windows-1252"),
    "split accents": (unicodedata.normalize("NFD", CLEAN), "accents"),
    "nul": (CLEAN.replace("Bo", "Bo\0"), "1 invisible NUL"),
    "decimal comma": (EUROPEAN, "decimal comma"),
    "thousands points": (EUROPEAN.replace("1200", "1.200"), "“1.200” became “1200”"),
    "thousands commas": (CLEAN.replace("1200", '"1,200"'), "“1,200” became “1200”"),
    "sep line": ("sep=;\n" + EUROPEAN, "Skipped 1 row"),
    "title": ("Field report,,\n,,\n" + CLEAN, "Skipped 2 rows"),
    "export details": ("Exported,2024-01-05\nBy,Ann\n\n" + CLEAN, "Skipped 3 rows"),
    "comments": ("# one, two, three\n# four\n" + CLEAN, "Skipped 2 rows"),
    "commented header": ("# " + CLEAN, ""),
    "group names": ("Who,Size,\n" + CLEAN, "Skipped 1 row"),
    "units": (HEADER + ",mm,g\n" + ROWS, "“mm, g”"),
    "total": (CLEAN + "Total,19.75,6350\n", "totals"),
    "footnote": (CLEAN + "\nSource: our own survey\n", "remarks"),
    "comment between rows": (CLEAN.replace("Bo,", "# day two,,\nBo,"), "comments"),
    "joined files": (CLEAN.replace("Bo,", HEADER + "Bo,"), "repeating the column names"),
    "empty rows": (CLEAN.replace("Bo,", "\n  \n,,\nBo,"), "3 rows without any value, starting on line 5"),
    "empty column": (CLEAN.replace("\n", ",\n"), "1 column with no name"),
    "separator after rows only": (HEADER + ROWS.replace("\n", ",\n"), ""),
    "code fence": ("```csv\n" + CLEAN + "```\n", "Skipped 1 row"),
    "markdown": (
        "".join(f"| {line.replace(',', ' | ')} |\n" for line in (HEADER + "---,---,---\n" + ROWS).splitlines()),
        "under the names",
    ),
}


@pytest.mark.parametrize(("content", "words"), FORMS.values(), ids=FORMS)
def test_a_saved_form_reads_like_the_clean_file(read, content, words):
    reading = read(content)
    pd.testing.assert_frame_equal(reading.frame, EXPECTED)
    assert words in " ".join(reading.notes)


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252"])
@pytest.mark.parametrize("word", ["Café", "€5 off", "Besançon", "ÉÉ µg"])
@pytest.mark.parametrize("rows_above", [1, 60_000])
def test_the_only_accent_is_read_wherever_it_stands(read, encoding, word, rows_above):
    reading = read(("n,name\n" + "1,plain\n" * rows_above + f"2,{word}").encode(encoding))
    assert (reading.frame["name"].iloc[-1], reading.used.encoding) == (word, encoding)
    assert (word in " ".join(reading.notes)) == (encoding != "utf-8")


def test_a_clean_file_has_no_notes(read):
    assert read(CLEAN).notes == ()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("len;kind\n3,5;a", {"len": [3.5], "kind": ["a"]}),
        ("len\n3,5\n4,25\n", {"len": [3.5, 4.25]}),
        ("name\nAnn Lee\nBo Yu\n", {"name": ["Ann Lee", "Bo Yu"]}),
        ('a,b\n1,"x, ""y""\r\nz"\n2,w\n', {"a": [1, 2], "b": ['x, "y"\r\nz', "w"]}),
        ('a,b\n1,5" disk\n2,7" disk\n', {"a": [1, 2], "b": ['5" disk', '7" disk']}),
        ("a,b\n1,x;y\n2,z;w\n", {"a": [1, 2], "b": ["x;y", "z;w"]}),
        ("1.5,a\n2.5,b\n", {"column 1": [1.5, 2.5], "column 2": ["a", "b"]}),
        ("0,1,2\n5,3,9\n", {"0": [5], "1": [3], "2": [9]}),
        ("land,2019,2020\nx,5,3\ny,1,8\n", {"land": ["x", "y"], "2019": [5, 1], "2020": [3, 8]}),
        ("a,a,a (2),\n1,2,3,4\n", {"a": [1], "a (3)": [2], "a (2)": [3], "column 4": [4]}),
        ("x,y\nr1,1,5\nr2,2,6\n", {"column 1": ["r1", "r2"], "x": [1, 2], "y": [5, 6]}),
        ("#,colour\n1,#fff\n2,#000\n", {"#": [1, 2], "colour": ["#fff", "#000"]}),
        ("kind,n\ntotal,1\npart,2\ntotal,3\n", {"kind": ["total", "part", "total"], "n": [1, 2, 3]}),
        ("<b>x</b>,=1+1\n<script>,=A1\n", {"<b>x</b>": ["<script>"], "=1+1": ["=A1"]}),
    ],
)
def test_awkward_small_files(read, content, expected):
    assert read(content).frame.to_dict("list") == expected


def test_a_short_row_gets_gaps_and_a_note(read):
    reading = read(CLEAN + "Cy,7.5\n")
    assert [column.missing for column in reading.columns] == [0, 0, 1]
    assert "1 row with too few cells, starting on line 6" in reading.notes[0]


def test_guesses_can_be_overridden(read):
    assert read(CLEAN, header=False).frame.iloc[0].tolist() == ["name", "length", "mass"]
    assert list(read(CLEAN, skip_rows=1, header=True).frame) == ["Zoë", "3.5", "1200"]
    assert read(CLEAN, separator="tab").frame.shape == (4, 1)
    assert read(CLEAN + "Total,19.75,6350\n", tidy_rows=False).frame["name"].iloc[-1] == "Total"
    assert read("имя,n\nЯн,1\n".encode("cp1251"), encoding="windows-1251").frame["имя"].tolist() == ["Ян"]


@pytest.mark.parametrize(
    ("content", "options", "field", "words"),
    [
        ("", {}, "file", "empty"),
        (HEADER, {}, "header", "no rows"),
        (CLEAN, {"skip_rows": 9}, "skip_rows", "Skip fewer"),
        (CLEAN + "Lee, Ann,1,2\n", {}, "separator", "Line 6 has 4 cells"),
        (HEADER + '"Al,1,2\n' + ROWS, {}, "separator", "Line 2 opens a quote"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "encoding", "Line 2"),
        (CLEAN, {"column_types": {"name": "number"}}, "column_types", "holds no numbers"),
        (b"%PDF-1.7", {}, "file", "a PDF"),
        (b"\xd0\xcf\x11\xe0", {}, "file", "old Excel"),
        (bytes(range(256)), {}, "file", "does not hold text"),
        ('[{"a": 1}]', {}, "file", "JSON"),
        ("<!DOCTYPE html><p>Sign in", {}, "file", "web page"),
    ],
)
def test_a_refusal_names_the_cause_and_the_option(read, content, options, field, words):
    with pytest.raises(LabError, match=words) as refusal:
        read(content, **options)
    assert refusal.value.field == field
