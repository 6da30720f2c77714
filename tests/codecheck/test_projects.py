"""Code that spans files."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from nbformat import v4

from leaklab import LabError, check
from leaklab.codecheck import archives, fixing, project
from leaklab.codecheck.checking import Checker, as_one
from leaklab.codecheck.document import Document, from_bytes
from leaklab.codecheck.project import Project
from tests.codecheck.snippets import written_out
from tests.codecheck.test_bad_input import notebook

HELPER = "def centred(rows):\n    return rows - rows.mean()\n"


def script(imports, call="centred"):
    return f"{imports}\n" + written_out(f"X = {call}(X)\nSPLIT\nSCORE")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def check_all(files):
    return Checker(Project({name: text.encode() for name, text in files.items()})).check_all(files)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("main", "code", "helper", "others"),
    [
        ("a.py", script("from tidy import centred"), "tidy.py", {}),
        ("a.py", script("import tidy as t", "t.centred"), "tidy.py", {}),
        ("a.py", script("from tidy import *"), "tidy.py", {}),
        ("a.py", script("import lib.deep.tidy", "lib.deep.tidy.centred"), "lib/deep/tidy.py", {}),
        ("a.py", script("from lib import tidy", "tidy.centred"), "lib/tidy.py", {"lib/__init__.py": ""}),
        ("a.py", script("from lib import centred"), "src/lib/tidy.py", {"src/lib/__init__.py": "from .tidy import *"}),
        ("books/a.ipynb", notebook(script("from lib.tidy import centred")), "src/lib/tidy.py", {}),
        ("jobs/a.py", script("from tidy import centred"), "tidy.py", {"pyproject.toml": ""}),
        (
            "lib/run/a.py",
            script("from ..tidy import centred"),
            "lib/tidy.py",
            {"lib/__init__.py": "", "lib/run/__init__.py": ""},
        ),
        ("a.py", script("import sys\nsys.path.append('./tools')\nfrom tidy import centred"), "tools/tidy.py", {}),
    ],
)
def test_imports_are_followed_when_only_one_file_is_named(tmp_path, monkeypatch, main, code, helper, others):
    write(tmp_path / "in" / "work", {main: code, helper: HELPER, **others})
    monkeypatch.chdir(tmp_path / "in")
    [finding] = check(Path("work", main)).findings
    assert (finding.file, finding.line, finding.scored.file) == (str(Path("work", helper)), 2, None)
    assert f"of {main}" in finding.message


def test_a_shared_leak_is_listed_once_and_each_file_is_parsed_once(monkeypatch):
    parsed, parse = [], project.parse
    monkeypatch.setattr(project, "parse", lambda document: parsed.append(document) or parse(document))
    checks = check_all(
        {"tidy.py": HELPER, "a.py": script("from tidy import centred"), "b.py": script("from tidy import *")}
    )
    assert [(each.status, len(each.findings)) for each in checks.values()] == [
        ("no_evaluation", 0),
        ("found", 1),
        ("found", 0),
    ]
    assert (checks["tidy.py"].read_with, "See a.py" in checks["b.py"].summary, len(parsed)) == (["a.py"], True, 3)
    assert as_one(checks).summary == "One line spoils the test."


def test_a_helper_that_is_called_is_not_judged_again_on_rows_from_nowhere():
    helper = "def judge(model, rows, labels):\n    print(model.score(rows, labels))\n"
    main = "from judging import judge\n" + written_out("SPLIT\njudge(SVC().fit(X_train, y_train), X_test, y_test)")
    assert as_one(check_all({"judging.py": helper, "main.py": main})).status == "clear"
    assert check_all({"judging.py": helper})["judging.py"].status == "unsure"


def test_columns_that_a_helper_ranks_by_a_model_of_all_rows():
    helper = "def best(model, rows):\n    return rows.columns[np.argsort(model.feature_importances_)[-3:]]\n"
    main = written_out("kept = best(RandomForestClassifier().fit(X, y), X)\nprint(cross_val_score(SVC(), X[kept], y))")
    result = as_one(check_all({"ranking.py": helper, "main.py": f"from ranking import best\n{main}"}))
    assert [each.code for each in result.findings] == ["fit_outside_folds"]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ('"data/clean.csv"', '"../data/clean.csv"'),
        ('os.path.join(sys.argv[1], "clean.csv")', 'f"{sys.argv[2]}/clean.csv"'),
        ("config.CLEAN", 'Path(__file__).parent / "data" / "clean.csv"'),
    ],
)
def test_a_file_that_one_script_writes_and_another_reads(written, read):
    imports = "import os, sys, config\nfrom pathlib import Path\n"
    files = {
        "config.py": 'from pathlib import Path\nCLEAN = Path("data") / "clean.csv"',
        "stages/train.py": imports + written_out("SPLIT\nSCORE").replace('"table.csv"', read),
        "stages/prepare.py": imports + written_out(f"df.fillna(df.median()).to_csv({written})"),
    }
    [finding] = check_all(files)["stages/train.py"].findings
    assert (finding.file, finding.line) == ("stages/prepare.py", 5)
    files["stages/prepare.py"] = files["stages/prepare.py"].replace(written, '"data/other.csv"')
    assert check_all(files)["stages/train.py"].status == "clear"


def test_a_model_that_one_script_saves_and_another_tests():
    save = 'SPLIT\njoblib.dump(SVC().fit({}), "model.pkl")\nX_test.to_csv("rows.csv")\ny_test.to_csv("labels.csv")'
    test = 'print(joblib.load("model.pkl").score(pd.read_csv("rows.csv"), pd.read_csv("labels.csv")))'
    for rows, status in (("X_train, y_train", "clear"), ("X, y", "found")):
        assert check_all({"test.py": test, "train.py": written_out(save.format(rows))})["test.py"].status == status


@pytest.mark.parametrize("line", ["from {} import centred", "from {} import *", "import {0}\ncentred = {0}.centred"])
def test_an_import_circle_ends_with_a_message(line):
    files = {"main.py": script("from a import centred"), "a.py": line.format("b"), "b.py": line.format("a")}
    result = check_all(files)["main.py"]
    assert result.status == "unsure"
    assert any("circle" in each.message for each in result.not_followed)


def test_a_long_chain_of_imports_is_followed():
    files = {f"m{n}.py": f"from m{n + 1} import helper\n{HELPER}" for n in range(300)}
    assert check_all(files | {"main.py": script("from m0 import centred")})["main.py"].status == "found"


def test_nothing_outside_the_project_is_read(tmp_path):
    climbing = script("import sys\nsys.path.append('../outside')\nfrom tidy import centred")
    write(
        tmp_path,
        {"outside/tidy.py": HELPER, "work/a.py": climbing, "work/b.py": script("from linked.tidy import centred")},
    )
    write(
        tmp_path,
        {"work/c.py": script("from ..outside.tidy import centred"), "work/d.py": script("from one import centred")},
    )
    (tmp_path / "work" / "linked").symlink_to(tmp_path / "outside")
    (tmp_path / "work" / "one.py").symlink_to(tmp_path / "outside" / "tidy.py")
    assert {check(tmp_path / "work" / f"{name}.py").status for name in "abcd"} == {"unsure"}


def test_a_table_that_another_file_imports_is_mended_in_words():
    prepare = written_out("X = StandardScaler().fit_transform(X)\nSPLIT\nSCORE")
    assert check_all({"prepare.py": prepare})["prepare.py"].findings[0].edits
    assert not check_all({"prepare.py": prepare, "plot.py": "from prepare import X"})["prepare.py"].findings[0].edits


@pytest.mark.parametrize(
    ("packed", "said"),
    [
        (lambda: zipped({"../a.py": "x = 1"}), "leads out"),
        (lambda: zipped({"/etc/a.py": "x = 1"}), "leads out"),
        (lambda: zipped({"C:\\a.py": "x = 1"}), "leads out"),
        (lambda: zipped({"a.py": "x = 1"})[:-9], "damaged"),
        (lambda: zipped({"a.py": "x = 1"}, zipfile.ZIP_BZIP2), "unusual"),
        (lambda: zipped({f"{n}.py": " " * 2**20 for n in range(3)}), "over the limit"),
        (lambda: zipped(dict.fromkeys(map(str, range(archives.MOST_MEMBERS + 1)), ""), zipfile.ZIP_STORED), "files"),
    ],
)
def test_bad_zips_are_refused(packed, said):
    with pytest.raises(LabError, match=said):
        archives.read_zip(packed(), most=2**21)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_saved_script_keeps_its_encoding_and_each_line_end(encoding):
    after = Document(("# café\nx = 2\ny = 3\nz = 4",), notebook=False)
    saved = fixing.saved("# café\r\nx = 1\r\ny = 3\nz = 4".encode(encoding), "a.py", after)
    assert saved == "# café\r\nx = 2\r\ny = 3\nz = 4".encode(encoding)


@pytest.mark.parametrize("cells", [("a = 1", "b = 3"), ("a = 1", "new = 0", "b = 2"), ("b = 2",)])
def test_a_saved_notebook_keeps_all_but_its_changed_code(cells):
    shown = v4.new_code_cell("b = 2", outputs=[v4.new_output("stream", text="é")], metadata={"tags": ["x"]})
    book = v4.new_notebook(cells=[v4.new_code_cell("a = 1"), v4.new_markdown_cell("# Café"), shown], metadata={"k": 1})
    original = f"{v4.writes(book)}\n".encode()
    saved = fixing.saved(original, "a.ipynb", Document(cells, notebook=True))
    assert from_bytes(saved).cells == cells
    if cells == ("a = 1", "b = 3"):
        assert saved == original.replace(b"b = 2", b"b = 3")
    assert json.loads(saved)["cells"][-2] == json.loads(original)["cells"][-2]
