"""`leaklab check`."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from leaklab import cli
from tests.codecheck.snippets import SNIPPETS
from tests.codecheck.test_bad_input import FAIR, notebook
from tests.support.project import ROOT

LEAKY = SNIPPETS["scaler above the split"]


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
    assert "Read 3 files: 2 with findings, 1 clear." in out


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
    script, book = command("work", "--format", "github")[1].splitlines()
    assert script.startswith("::error file=work/a%2C b.py,line=3,title=fit_before_split::StandardScaler")
    assert book.startswith("::error file=work/book.ipynb,line=1,title=fit_before_split::Cell 2, line 3: ")


def test_the_hook_runs_without_scikit_learn(command):
    hook = (ROOT / ".pre-commit-hooks.yaml").read_text()
    entry = re.search(r"entry: (.*)", hook)[1].split()
    files = [name for name in ("work/book.ipynb", "notes.txt") if re.search(re.search(r"files: (.*)", hook)[1], name)]
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", *entry, *files], capture_output=True, text=True)
    assert (done.returncode, "book.ipynb:2:3" in done.stdout) == (1, True)
    assert not {"sklearn", "pandas", "numpy"} & {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
