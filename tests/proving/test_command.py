"""`leaklab prove` and `leaklab.prove`, with the audit of the table and the report."""

import json
import os
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import leaklab
from leaklab import cli
from leaklab.proving.sandbox import Sandbox
from tests.support.programs import twins
from tests.support.proving import Referee, leaks_of

# A model of the code's own, so that these runs need not wait for scikit-learn.
NEAREST = """\
import sys
import numpy as np
import pandas as pd

class Nearest:
    def fit(self, X, y):
        self.X, self.y = X, y
        return self
    def predict(self, X):
        return self.y[((X[:, None] - self.X) ** 2).sum(axis=2).argmin(axis=1)]

df = pd.read_csv(sys.argv[1]).sample(frac=1)
X, y = df[["a", "b", "c"]].to_numpy(), df["ill"].to_numpy()
if "--scale" in sys.argv:
    X = X / X.std(axis=0)  # <b>
print((Nearest().fit(X[:150], y[:150]).predict(X[150:]) == y[150:]).mean())
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Forty patients with five visits each, and a bill that gives the answer away, which the code does not use."""
    rng, person = np.random.default_rng(0), np.tile(np.arange(40), 5)
    table = pd.DataFrame(rng.normal(size=(40, 3))[person] + rng.normal(0, 0.1, (200, 3)), columns=list("abc"))
    table = table.assign(
        patient=[f"P{one}" for one in person], ill=person % 2, bill=person % 2 * rng.uniform(5, 9, 200)
    )
    (folder := tmp_path / "in" / "project").mkdir(parents=True)
    table.to_csv(folder.parent / "visits.csv", index=False)
    (folder / "train.py").write_text(NEAREST)
    monkeypatch.chdir(folder)
    return folder


def command(capsys, *words):
    with pytest.raises(SystemExit) as end:
        cli.main(["prove", *words])
    return end.value.code, *capsys.readouterr()


def test_a_faultless_pipeline_still_fails_for_patients_on_both_sides(project, capsys):
    code, out, progress = command(capsys, "train.py", "--format", "json", "--", "../visits.csv")
    answer = json.loads(out)
    assert (code, answer["status"], answer["findings"]) == (1, "clear", [])
    found = [check["code"] for check in answer["table"]["checks"] if check["status"] == "found"]
    assert "subject_overlap" in found and "target_proxy" not in found
    assert answer["summary"].startswith("The table leaks on this split: ")
    assert answer["table"]["checks"][0]["evidence"]["test_rows"] == 50
    assert "Run 1 of at most 12" in progress and "Run 5 of at most 12" in progress


def test_later_rows_may_differ_from_earlier_ones(project, capsys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 3)), columns=list("abc")).assign(ill=rng.integers(0, 2, 200))
    table.loc[150:, "a"] += 5
    table.to_csv("drift.csv", index=False)
    (project / "train.py").write_text(NEAREST.replace(".sample(frac=1)", ""))
    code, out, _ = command(capsys, "train.py", "--", "drift.csv")
    assert code == 0 and "checks that ran found nothing" in out


@pytest.mark.slow
def test_the_exit_code_is_0_only_when_every_probe_ran(project, capsys):
    assert command(capsys, "train.py", "--no-audit", "--", "../visits.csv")[0] == 0
    code, out, _ = command(capsys, "train.py")
    assert code == 2
    assert "train.py:12: The code failed: IndexError" in out and "Traceback" in out


def test_the_report_shows_the_line_and_its_rows(project):
    report = leaklab.prove("train.py", ["../visits.csv", "--scale"])
    assert "train.py:15: fit_before_split" in str(report)
    assert report.findings[0].evidence == "Changing the features of the 50 test rows moved 150 of 150 training rows."
    html = report.to_html()
    assert 'class="box leak" x="0.0%" width="75.0%"' in html
    assert 'id="subject_overlap"' in html
    assert "not your model's" in html
    assert not any(words in html for words in ("two files", "Your answer", "this table scores"))
    assert "# &lt;b&gt;" in html and "<script" not in html


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["lost.py"], "There is no file lost.py"),
        (["../visits.csv", "--python", "nowhere/python"], "There is no Python at nowhere/python"),
        (["train.py", "--seconds", "0"], "more than 0 seconds"),
    ],
)
def test_bad_input_is_refused_with_its_cause(project, capsys, words, said):
    code, _, errors = command(capsys, *words)
    assert code == 2 and said in errors


@pytest.mark.slow
def test_another_python_needs_numpy_and_nothing_of_leak_lab(project, tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create(other := tmp_path / "other", symlinks=os.name == "posix")
    python = str(Path(sysconfig.get_path("scripts", "venv", {"base": other}), "python"))
    assert "with NumPy" in command(capsys, "train.py", "--python", python)[2]
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": other}))
    for installed in Path(np.__file__).parents[1].iterdir():
        if installed.name.startswith(("numpy", "pandas", "dateutil", "six", "pytz", "tzdata")):
            (packages / installed.name).symlink_to(installed)
    (project / "train.py").write_text(
        NEAREST + "import importlib.util\nassert not importlib.util.find_spec('leaklab')\n"
    )
    report = leaklab.prove("train.py", ["../visits.csv", "--scale"], python=python, audit=False)
    assert ([leak.line for leak in report.findings], report.not_followed) == ([15], [])


@pytest.mark.slow
def test_it_works_where_a_process_cannot_be_forked(tmp_path):
    leaky, _ = twins(3, step="scaler", split="stratified", layout="project")
    with Sandbox(fork=False) as sandbox:
        assert leaks_of(Referee(sandbox, tmp_path).prove(leaky)) == [leaky.leak]
