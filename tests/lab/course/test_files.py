"""Course files, checked with no server: what loads, and what each error says."""

import json
import re
import zipfile

import jsonschema_rs
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from leaklab.cli import main
from leaklab.errors import TooLargeError
from leaklab.lab.course.built_in import FOLDER
from leaklab.lab.course.course import CourseText
from leaklab.lab.course.files.faults import CourseError
from leaklab.lab.course.files.offline import check_file
from leaklab.lab.course.files.packing import MOST_BYTES, MOST_UNPACKED_BYTES, MOST_YAML_BYTES, unpack
from leaklab.lab.course.files.reading import read_course
from tests.lab.course.writing import EXAMPLE, ORCHARD, SMALL, line_of, zipped
from tests.support.project import ROOT

QUICK = EXAMPLE.replace("subject: tree", "subject: tree\n          splits: 4").replace(
    "dataset: wine", "dataset: wine\n      splits: 1"
)


def faults(content, name="course.yaml"):
    with pytest.raises(CourseError) as refused:
        check_file(content.encode() if isinstance(content, str) else content, name)
    return [(fault.file, fault.line, fault.message) for fault in refused.value.faults]


def command(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(["course", *map(str, arguments)])
    return ended.value.code


def test_the_command_passes_the_example_and_places_each_error(tmp_path, capsys):
    assert command("check", FOLDER / "example") == 0
    assert capsys.readouterr().out == (
        "“Leaks at the orchard” would load, with 3 questions, 2 challenges and 1 code exercise.\n"
    )
    (tmp_path / "week.yaml").write_text(SMALL.replace("text: Is", "txt: Is"))
    assert command("check", tmp_path / "week.yaml") == 1
    assert "week.yaml:4: error “txt” is not known here." in capsys.readouterr().out
    assert command("check", tmp_path / "none.yaml") == 2


def test_the_manuals_example_loads_with_no_warning():
    manual = (ROOT / "docs" / "course-files.md").read_text(encoding="utf-8")
    course, warnings = check_file(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1].encode(), "week5.yaml")
    assert ([item.id for _, item in course.items()], warnings) == (["noise", "too-soon", "one-line"], [])


def test_the_shipped_schema_is_current_and_fits_the_shipped_files():
    schema = json.loads((FOLDER / "course.schema.json").read_text(encoding="utf-8"))
    assert schema == CourseText.json_schema(), "run: leaklab course schema > data/courses/course.schema.json"
    validator = jsonschema_rs.validator_for(schema)
    for path in FOLDER.glob("*/*.yaml"):
        validator.validate(yaml.safe_load(path.read_text(encoding="utf-8")))
    assert not validator.is_valid({"questions": [{"id": "a", "text": "No options?"}]})


def test_what_looks_like_a_number_or_a_flag_stays_as_it_was_typed():
    options = "".join(f"      - text: {text}\n" for text in ("1.10", "007", "12:30", "2024-01-31", "off"))
    course, _ = check_file((SMALL + options).encode(), "course.yml")
    texts = [option.text for option in course.questions["first"].options]
    assert texts == ["yes", "no", "1.10", "007", "12:30", "2024-01-31", "off"]


@pytest.mark.parametrize(
    "saved",
    [
        SMALL.replace("\n", "\r\n").encode("utf-8-sig"),
        SMALL.encode("utf-16"),
        f"---\n{SMALL}...\n".encode(),
        json.dumps({"title": "Week 5", "questions": yaml.load(SMALL, yaml.BaseLoader)["questions"]}).encode(),
        zipped({"week 5/course.YAML": SMALL, "__MACOSX/week 5/._course.YAML": b"\0\5", "week 5/notes.docx": b"PK"}),
        zipped({"week 5\\a.yaml": "title: Week 5", "week 5\\b.yaml": SMALL.partition("\n")[2]}),
    ],
    ids=["Windows", "UTF-16", "document marks", "JSON", "a zip from a Mac", "two files"],
)
def test_a_file_loads_as_people_save_it(saved):
    course, warnings = check_file(saved, "week")
    assert (course.title, list(course.questions), warnings) == ("Week 5", ["first"], [])


@pytest.mark.parametrize(
    ("old", "new", "at", "words"),
    [
        ("training rows\n        right: true", "training rows", "    options:", "No options are marked"),
        ("id: new-trees", "id: which-rows ", "id: which-rows ", "is taken, in course.yaml, line"),
        ("id: same-tree", "id: Same tree", "id: Same tree", "small letters"),
        ("lesson: beyond-pipelines\n    text", "lesson: nine\n    text", "lesson: nine", "no lesson “nine”"),
        ("text: What belongs", "text: Quick: what belongs", "Quick:", "holds a colon in quotes"),
        ("title: Squeezed", 'title: "Squeezed', '"Squeezed', "This is not YAML"),
        ("    title: Squeezed", "\ttitle: Squeezed", "\ttitle", "Indent with spaces"),
        ("text: What belongs", "text: **What** belongs", "**What**", "starts with * in quotes"),
        ("text: What belongs", "text: `What` belongs", "`What`", "starts with ` in quotes"),
        ("    hint: Two blocks", "\xa0\xa0\xa0\xa0hint: Two blocks", "\xa0", "no-break spaces"),
        ("    hint: Two blocks", "    story: Again\n    hint: Two blocks", "story: Again", "given twice"),
        ("text: Which rows may", "text: !!python/name:os.getcwd Which", "!!python", "no YAML tags"),
        ("- text: X_test", "- X_test\n      - text: X", "- X_test", "such as “text: …”"),
        ("n_components: 2", "n_components: -2", "n_components", "cannot be -2"),
        ("block: logistic", "block: logistik", "logistik", "cannot be logistik. Use boosting"),
        ("dataset: wine", "dataset: /etc/wine.csv", "/etc/wine", "It has orchard.csv"),
        ("dataset: wine", f"dataset: {'a' * 32}", "a" * 32, "There is no data set"),
        ("dataset: wine", "dataset: wine\n      target: colour", "colour", "no column “colour”"),
        ("[{block: standard_scaler}, {block: pca, n_components: 2}, {block: split},", "[{block: split},",
         "    recipe:\n      dataset: wine", "has no fault"),
        ("below: Random rows", "above: Random rows", "above: Random", "against the right answer: “New trees”"),
        ("near: Random rows, by: 0.03", "below: Random rows", "text: About the same", "bears out “About the same”"),
        ("{run: Random rows,", "{run: Random,", "{run: Random,", "label “Random”"),
        ("lines: [3]", "lines: [4]", "lines: [4]", "it finds 3"),
        ("      X = SelectKBest(k=2).fit_transform(X, y)\n", "", "    code: |\n      df", "finds no leak"),
        ("make_pipeline(SelectKBest(k=2), LogisticRegression())", "LogisticRegression()", "solution:", "that step"),
    ],
)  # fmt: skip
def test_an_error_has_its_file_its_line_and_its_cause(old, new, at, words):
    text = QUICK.replace(old, new)
    found = faults(zipped({"course.yaml": text, "orchard.csv": ORCHARD}))
    assert any(fault[:2] == ("course.yaml", line_of(text, at)) and words in fault[2] for fault in found), found


def test_every_error_is_listed_whichever_file_it_is_in():
    many = "questions:\n" + "".join(f"  - {{id: q{n}, text: Why?}}\n" for n in range(30))
    found = faults(zipped({"a.yaml": many, "b.yaml": SMALL.encode() + b"description: caf\xe9"}))
    assert [fault[:2] for fault in found] == [*(("a.yaml", line) for line in range(2, 32)), ("b.yaml", 8)]


def test_evidence_that_nothing_was_held_against_gets_a_warning():
    evidence = (
        "    evidence: [{label: Wine, recipe: {dataset: wine, splits: 1, steps: [{block: split}, {block: knn}]}}]"
    )
    _, [warning] = check_file((SMALL + evidence).encode(), "course.yaml")
    assert warning.line == 8 and "no claims" in warning.message and "“Wine” 73.3%" in warning.message


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_text_that_a_hash_cuts_short_gets_a_warning(newline):
    text = SMALL.replace("Is it so?", "Is größe the #1 cause?").replace("Week 5", "Week 5  # a comment")
    _, [warning] = check_file(text.replace("\n", newline).encode("utf-8-sig"), "course.yaml")
    assert warning.line == 4 and "“#1 cause?” is left out" in warning.message


@pytest.mark.parametrize(
    ("typed", "saved"), [("äpfel.csv", "a\u0308pfel.csv"), ("trees.csv", "Trees.CSV"), ("in\\a.csv", "in/a.csv")]
)
def test_a_table_is_found_as_the_teachers_computer_would_find_it(typed, saved):
    files = {"course.yaml": EXAMPLE.replace("dataset: orchard.csv", f"dataset: {typed}").encode(), saved: ORCHARD}
    assert read_course(files).tables == {saved: ORCHARD}


LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 8}]\n" for n in range(12))
FOREST = "{dataset: cancer, splits: 99, steps: [{block: split}, {block: forest}]}"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (LAUGHS, "over the limit of 50,000 values"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 30}]", "2,000,000 characters"),
        (f"a: &a x\nb: [{'*a, ' * 501}]", "500 aliases"),
        ("a: &a [*a]", "No &a stands complete"),
        ("a: &a x\nb: &a y", "&a is given twice"),
        ("a: [" + "x," * 400_000 + "]", "over the limit of 50,000 values"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(400)), "20 levels deep"),
        ("a: " + "[" * 30 + "]" * 30, "20 levels deep"),
        ("a: " + "[" * 100_000, "nest"),
        ("title: T\nchallenges:\n" + "".join(f"- {{id: c{n}, title: T, story: S, recipe: {FOREST}}}\n"
                                            for n in range(30)), "180 seconds"),
        (SMALL + "---\n" + SMALL, "second YAML document"),
        ("", "not a course"),
        ("title: Only", "is empty"),
        ("title: a\x07", "control character"),
        (b"%PDF-1.4", "not text"),
        (EXAMPLE, "Put both in one zip"),
        (zipped({"course.yaml": EXAMPLE, "orchard.csv": ""}), "empty"),
        (zipped({"course.yaml": SMALL})[:-30], "damaged"),
        (zipped({"course.yaml": SMALL}, zipfile.ZIP_BZIP2), "ordinary zip"),
        (zipped({"orchard.csv": ORCHARD}), "no YAML file"),
        *((zipped({"course.yaml": SMALL, path: ""}), "leads out") for path in ("../a", "/a", "a\\..\\..\\b", "C:/a")),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 32 and value.isprintable() else "",
)  # fmt: skip
def test_a_hostile_or_mistaken_file_is_refused(content, words):
    assert words in faults(content)[0][2]


def test_each_limit_on_size_is_named():
    for content, words in [
        (b"#" * (MOST_BYTES + 1), "limit of 10 MB"),
        (b"#" * (MOST_YAML_BYTES + 1), "limit of 1 MB"),
        (zipped({"course.yaml": SMALL, "a.csv": b"0" * MOST_UNPACKED_BYTES}), "Unpacked.*25 MB"),
        (zipped(dict.fromkeys(map(str, range(201)), "")), "200 files"),
    ]:
        with pytest.raises(TooLargeError, match=words):
            unpack(content, "course")


@settings(max_examples=150)
@given(st.integers(0, len(EXAMPLE)), st.integers(0, 40), st.text("-:[]{}&*!|>'\"#?, \n\tx1", max_size=4))
def test_a_slip_anywhere_loads_or_is_placed(at, lost, typed):
    text = EXAMPLE[:at] + typed + EXAMPLE[at + lost :]
    try:
        assert read_course({"course.yaml": text.encode(), "orchard.csv": ORCHARD}).course.title
    except CourseError as error:
        assert all(1 <= fault.line <= text.count("\n") + 2 and fault.message for fault in error.faults)
