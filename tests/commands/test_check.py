"""`leaklab check`."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from leaklab import cli
from tests.codecheck.snippets import SNIPPETS, written_out
from tests.codecheck.test_bad_input import FAIR, notebook
from tests.codecheck.test_projects import HELPER, script, write, zipped
from tests.support.project import ROOT

LEAKY = SNIPPETS["scaler above the split"]
UNSURE = SNIPPETS["a function from elsewhere"]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("work/.ipynb_checkpoints").mkdir(parents=True)
    files = {"a, b.py": LEAKY, "fair.py": FAIR, "__init__.py": "", "book.ipynb": notebook("import os", LEAKY)}
    for name, text in (files | {".ipynb_checkpoints/old.py": LEAKY}).items():
        Path("work", name).write_text(text)

    def run(*words):
        with pytest.raises(SystemExit) as stopped:
            cli.main(["check", *words])
        return stopped.value.code, *capsys.readouterr()

    return run


def test_a_folder_gives_path_cell_and_line(command):
    code, out, err = command("work")
    assert (code, err) == (1, "")
    assert re.findall(r"^work.(.*): (\w+) ", out, re.MULTILINE) == [
        ("a, b.py:3", "fit_before_split"),
        ("book.ipynb:2:3", "fit_before_split"),
    ]
    assert "Read 3 files: 2 with findings, 1 clear. 2 findings. The table itself was not checked" in out


def test_exit_codes(command):
    assert command("work/fair.py")[0] == 0
    assert command("work", "--ignore", "fit_before_split")[0] == 0
    assert command("work", "--ignore", "no_such_code")[0] == 2
    code, out, err = command("missing.py", "work/a, b.py")
    assert (code, "fit_before_split" in out, "missing.py" in err) == (2, True, True)


def test_json_and_github(command):
    [answer] = json.loads(command("work/book.ipynb", "--format", "json")[1])
    assert (answer["path"], answer["status"], answer["findings"][0]["cell"]) == (
        str(Path("work/book.ipynb")),
        "found",
        2,
    )
    plain, book, totals = command("work", "--format", "github")[1].splitlines()
    assert plain.startswith("::error file=work/a%2C b.py,line=3,title=fit_before_split::StandardScaler")
    assert book.startswith("::error file=work/book.ipynb,line=1,title=fit_before_split::Cell 2, line 3: ")
    assert totals.startswith("Read 3 files")
    assert command("work", "--format", "json")[2].startswith("Read 3 files")


def test_the_hook_runs_without_scikit_learn(command):
    hook = (ROOT / ".pre-commit-hooks.yaml").read_text()
    entry = re.search(r"entry: (.*)", hook)[1].split()
    files = [name for name in ("work/book.ipynb", "notes.txt") if re.search(re.search(r"files: (.*)", hook)[1], name)]
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", *entry, *files], capture_output=True, text=True)
    assert (done.returncode, "book.ipynb:2:3" in done.stdout) == (1, True)
    assert not {"sklearn", "pandas", "numpy"} & {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_the_real_pre_commit_passes_files_without_code_and_prints_one_summary(tmp_path):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    # The hook as it is published, but for installing Leak Lab again.
    hook |= {"language": "system", "entry": f'"{sys.executable}" -m {hook["entry"]}', "verbose": True}
    files = {"conftest.py": "", "text.ipynb": notebook(), "r.ipynb": notebook("x <- 1", kernelspec={"language": "R"})}
    files |= {"new.py": "type Rows = list[int]\n", **{f"fair{n}.py": FAIR for n in range(12)}}
    write(tmp_path, files | {".pre-commit-config.yaml": yaml.dump({"repos": [{"repo": "local", "hooks": [hook]}]})})
    environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / ".home")}

    def run(*words):
        return subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)

    def commit():
        run("git", "add", "*.py", "*.ipynb", ".pre-commit-config.yaml")
        return run(sys.executable, "-m", "pre_commit", "run")

    run("git", "init")
    assert run(sys.executable, "-m", "pre_commit", "validate-manifest", ROOT / ".pre-commit-hooks.yaml").returncode == 0
    done = commit()
    assert (done.returncode, len(re.findall(r"Read \d+ files", done.stdout))) == (0, 1), done.stdout
    write(tmp_path, {"leaky.py": LEAKY})
    done = commit()
    assert (done.returncode, "leaky.py:3" in done.stdout) == (1, True)


def test_strict_and_exclude(command):
    write(Path("work"), {"old/unsure.py": UNSURE})
    assert [command("work/old", *flags)[0] for flags in ((), ("--strict",))] == [0, 1]
    assert command("work", "--strict", "--exclude", "old", "--exclude", "*.ipynb", "--exclude", "work/a*")[0] == 0
    assert command("work/book.ipynb", "--exclude", "*.ipynb")[0] == 0


def test_settings_in_pyproject(command):
    settings = Path("pyproject.toml")
    settings.write_text('[tool.leaklab]\nignore = ["fit_before_split"]\nexclude = ["work/book.*"]\n')
    code, out, _ = command("work")
    assert (code, "Read 2 files: 2 clear. 0 findings, 1 ignored." in out) == (0, True)
    assert command("work", "--no-ignore")[0] == 1
    for text, said in (
        ("ignore = ['no']", "cannot use “ignore”"),
        ("stict = true", "It takes"),
        ("= 1", "cannot be read"),
    ):
        settings.write_text(f"[tool.leaklab]\n{text}")
        code, _, err = command("work")
        assert (code, said in err) == (2, True)


def test_a_baseline_holds_though_lines_move_and_lets_no_new_finding_by(command):
    flags = ("--baseline", "known.json")
    assert [command("work", *more)[0] for more in (flags, (*flags, "--update-baseline"), flags)] == [2, 0, 0]
    Path("work/a, b.py").write_text(f"# A new first line.\n{LEAKY}")
    assert command("work/a, b.py", *flags, "--update-baseline")[0] == 0
    code, out, _ = command(str(Path("work").resolve()), *flags)
    assert (code, "0 findings, 2 ignored" in out) == (0, True)
    Path("work/a, b.py").write_text(LEAKY * 2)
    code, out, _ = command("work", *flags)
    assert (code, "1 finding, 2 ignored" in out) == (1, True)


def test_diff_changes_nothing_and_fix_mends_step_after_step(command):
    two = written_out("X = StandardScaler().fit_transform(X)\nX = PCA(2).fit_transform(X)\nSPLIT\nSCORE\n")
    (file := Path("work/a, b.py")).write_bytes(original := f"# café\n{two}".replace("\n", "\r\n").encode("cp1252"))
    file.chmod(0o750)
    code, out, _ = command("work", "--diff")
    assert (code, file.read_bytes()) == (1, original)
    assert "-X = PCA(2).fit_transform(X)\n" in out and "+++ work/book.ipynb:cell 2" in out.replace(os.sep, "/")
    code, out, _ = command("work", "--fix")
    assert (code, "3 clear" in out) == (0, True)
    text = file.read_bytes()
    assert text.startswith(b"# caf\xe9\r\n") and text.count(b"\n") == text.count(b"\r\n") and b"X_test = " in text
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o750
    assert json.loads(Path("work/book.ipynb").read_text())["cells"][0]["source"] == "# Title"
    assert not list(Path("work").glob(".leaklab*"))


def test_fix_leaves_a_file_alone_if_it_would_not_parse_or_cannot_be_written(command, monkeypatch):
    file = Path("work/a, b.py")
    with monkeypatch.context() as patch:
        patch.setattr("leaklab.codecheck.mending.text.Text._indented", lambda *_: ["x = = 1"])
        assert (command(str(file), "--fix")[0], file.read_text()) == (1, LEAKY)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    code, _, err = command(str(file), "--fix")
    assert (code, "No space" in err, file.read_text(), list(Path("work").glob(".leaklab*"))) == (2, True, LEAKY, [])


def test_sarif(command):
    write(Path("work"), {"quiet.py": LEAKY.replace("#!", "# leaklab: ignore #"), "unsure.py": UNSURE})
    report = json.loads(command("work", "--format", "sarif")[1])
    [run] = report["runs"]
    results = {each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]: each for each in run["results"]}
    assert {name: (each["level"], "suppressions" in each) for name, each in results.items()} == {
        "work/a%2C%20b.py": ("error", False),
        "work/book.ipynb": ("error", False),
        "work/quiet.py": ("error", True),
        "work/unsure.py": ("note", False),
    }
    assert {each["ruleId"] for each in results.values()} <= {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert (report["version"], run["properties"]["totals"]["findings"]) == ("2.1.0", 2)


def test_a_zip_is_a_project(command):
    Path("work.zip").write_bytes(zipped({"tidy.py": HELPER, "train.py": script("from tidy import centred")}))
    code, out, _ = command("work.zip")
    assert (code, out.startswith(f"{Path('work.zip/tidy.py')}:2: fit_before_split")) == (1, True)
    Path("work.zip").write_bytes(zipped({"../train.py": LEAKY}))
    code, _, err = command("work.zip")
    assert (code, "leads out" in err) == (2, True)


def test_a_folder_that_cannot_be_opened_fails(command, monkeypatch):
    write(Path("work"), {"locked/a.py": FAIR})
    scan = os.scandir

    def refusing(path):
        # Permissions do not stop the root user, who may run these tests.
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return scan(path)

    monkeypatch.setattr(os, "scandir", refusing)
    code, _, err = command("work")
    assert (code, "locked: It cannot be opened: Permission denied." in err) == (2, True)


@pytest.mark.skipif(os.name == "nt", reason="Windows has neither such names nor, for most people, links")
def test_odd_names_and_links(command):
    write(
        Path("work"), {"a\n::error::x.py": LEAKY, "b\n::error::x.py": "Dear reader, no code.", "::error::y.py": LEAKY}
    )
    for name, to in (("loop", "."), ("self.py", "self.py"), ("out.py", ROOT / "app" / "leaklab" / "cli.py")):
        Path("work", name).symlink_to(to)
    os.chdir("work")
    for style in ("text", "github"):
        _, out, err = command(".", "--format", style)
        assert not re.search(r"^\s*::error::", out + err, re.MULTILINE)
        assert re.findall(r"^(.*): It is a link", err, re.MULTILINE) == ["loop", "out.py", "self.py"]


HAND_INS = {
    "moodle": {
        "Zoë <b>Ng_11_assignsubmission_file_/model.ipynb": notebook(LEAKY.replace("#!", "# leaklab: ignore #")),
        "=Al Bo_12_assignsubmission_file/model.py": FAIR,
        "Cy Do_13_assignsubmission_file_essay.pdf": "%PDF",
        "Di Eh_14_assignsubmission_file_/all.zip": zipped({"a.py": script("from tidy import *"), "tidy.py": HELPER}),
        "Ed Fa_15_assignsubmission_file_/a.py": script("from tidy import centred"),
        "Fi Go_16_assignsubmission_file_/all.zip": zipped({"../a.py": FAIR}),
    },
    "canvas": {
        "ngzoe_LATE_11_901_model-1.ipynb": notebook(LEAKY.replace("#!", "# leaklab: ignore #")),
        "boal_12_902_model.py": FAIR,
        "docy_13_903_essay.pdf": "%PDF",
        "ehdi_14_904_a.py": script("from tidy import *"),
        "ehdi_14_905_tidy-2.py": HELPER,
        "faed_15_906_a.py": script("from tidy import centred"),
        "gofi_16_907_a.ipynb": "{",
    },
}


@pytest.mark.parametrize("platform", HAND_INS)
def test_a_report_for_a_class(command, platform):
    Path("class.zip").write_bytes(zipped(HAND_INS[platform]))
    code, out, _ = command("class.zip", "--report", "out")
    assert (code, out.startswith("6 hand-ins: 2 with leaks, 2 not readable, 1 not sure, 1 clear.")) == (1, True)
    with Path("out/summary.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["id"], row["status"], row["ignore_comments"]) for row in rows] == [
        *(("14", "found", "0"), ("11", "found", "1"), ("13", "unreadable", "0")),
        *(("16", "unreadable", "0"), ("15", "unsure", "0"), ("12", "clear", "0")),
    ]
    assert not rows[-1]["student"].startswith("=")
    index, page = (Path("out", name).read_text("utf-8") for name in ("index.html", rows[1]["page"]))
    assert all(f'href="{row["page"]}"' in index for row in rows) and "<b>Ng" not in index + page
    assert all(text in page for text in ("Why it matters", "<ins>", "Whose numbers?", "These were not heeded"))
    assert not re.search(r"<script|<link|href=|src=", page)
