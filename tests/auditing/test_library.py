"""The library and the command: no server, any frame, and the same steps as the API."""

import html
import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import leaklab
from leaklab import cli
from leaklab.commands.audit import READING
from leaklab.datasets.reading import MAX_ROWS, ReadOptions
from tests.auditing.tables import audited, clean, echoes, orders, recordings
from tests.lab.uploads.sending import upload
from tests.support.project import ROOT

PAGE = (ROOT / "docs" / "library.md").read_text("utf-8")


def command(*words):
    with pytest.raises(SystemExit) as stopped:
        cli.main(["audit", *map(str, words)])
    return stopped.value.code


@pytest.mark.slow
def test_page_report_api_library_and_command_give_the_same_steps(http, tmp_path, capsys):
    frame, path = orders(), tmp_path / "orders.csv"
    frame.to_csv(path, index=False)
    upload_id = upload(http, frame)
    answer = http.post("/api/v1/audits", json={"dataset": upload_id, "target": "y", "splits": 2, "costs": False}).json()
    assert command(path, "--target", "y", "--splits", 2, "--format", "json", "--no-costs") == 1
    printed, report = json.loads(capsys.readouterr().out), audited(frame, splits=2)[0]
    steps = [(step["label"], step["mean"]) for step in answer["steps"]]
    assert [(step["label"], step["mean"]) for step in printed["steps"]] == steps and printed.keys() == answer.keys()
    assert [(step.label, step.mean) for step in report.steps] == steps
    assert [http.post("/api/v1/runs", json=s["recipe"]).json()["mean"] for s in answer["steps"]] == [
        m for _, m in steps
    ]
    pages = [http.get(f"/datasets/{upload_id}/{page}?target=y&splits=2").text for page in ("audit", "report")]
    for text in (*pages, html.unescape(report._repr_html_())):
        assert re.findall(r'<b class="value \w+">([^<]+)', text) == [f"{mean:.1%}" for _, mean in steps]


def test_a_frame_is_taken_as_it_comes_and_left_as_it_was():
    rng, base = np.random.default_rng(0), clean(60)
    frame = pd.DataFrame(
        {
            0: base.a.astype("Float32"),
            1: pd.array([None, *rng.integers(0, 9, 59)], dtype="Int64"),
            2: pd.Categorical(rng.choice(["oak", "elm", None], 60)),
            3: pd.date_range("2024-03-30", periods=60, freq="h", tz="Europe/Berlin"),
            4: pd.array([None, *(rng.random(59) < 0.5)], dtype="boolean"),
            5: pd.to_timedelta(rng.random(60), unit="h"),
            6: [[1], {"a": 1}, "x"] * 20,
            7: base.b.mask(base.b > 1.5, np.inf),
            8: base.y.astype("category"),
        }
    ).set_axis(pd.MultiIndex.from_product([range(30), ["a", "b"]]))
    before = frame.copy()
    report, _ = audited(frame, target=8, known_before=[0], splits=2)
    pd.testing.assert_frame_equal(frame, before)
    assert (report.target, report.features, report.likely_times[0].column) == ("8", 7, "3") and report.steps


@pytest.mark.slow
def test_the_library_loads_no_server_and_its_names_survive_any_import():
    code = (
        "import sys, leaklab.auditing.run, leaklab.commands.audit, leaklab.library.recipes, leaklab\n"
        "assert all(map(callable, (leaklab.audit, leaklab.run, leaklab.compare)))\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"leaklab.lab", "fastapi", "pebble"} & set(loaded)


def test_the_command_s_exit_codes(tmp_path, capsys):
    path, asked = tmp_path / "t.csv", ("--target", "y", "--splits", 2)
    clean(80).assign(refund=lambda table: table.y == "yes").to_csv(path, index=False)
    assert command(path, *asked) == 1
    assert command(path, *asked, "--known-before", "refund") == command(path, *asked, "--ignore", "target_proxy") == 0
    assert "Acknowledged" in capsys.readouterr().out
    clean(8).to_csv(path, index=False)
    assert command(path, *asked) == command(tmp_path / "none.csv", *asked) == command(path, "--target", "z") == 2
    errors = capsys.readouterr().err
    assert all(words in errors for words in ("too small to judge", "cannot be read", "no column “z”"))


@pytest.mark.parametrize(("rows", "positives", "said"), [(100, 3, "cannot be judged"), (19, 9, "too small to judge")])
@pytest.mark.parametrize("shape", ["text", "json", "html"])
def test_a_table_that_was_not_judged_never_passes_a_build(tmp_path, capsys, rows, positives, said, shape):
    labels = np.random.default_rng(0).permutation(rows) < positives
    clean(rows).assign(y=labels).to_csv(path := tmp_path / "t.csv", index=False)
    assert command(path, "--target", "y", "--splits", 2, "--no-costs", "--format", shape) == 2
    assert said in capsys.readouterr().err


@pytest.mark.slow
def test_the_examples_in_the_docs_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
        exec(code, names)  # noqa: S102
    assert names["report"].steps[-1].label == "Without refund" and names["result"].mean == names["report"].mean
    assert names["contrast"].verdict.kind == "looks_better"
    lines = re.findall(r"^leaklab audit (.*?) +# exits with (\d)", PAGE, re.MULTILINE)
    assert len(lines) == 2 and all(command(*shlex.split(line)) == int(code) for line, code in lines)


def test_a_recipe_without_a_table_needs_a_built_in_set():
    steps = [{"block": "split"}, {"block": "knn"}]
    assert leaklab.run({"dataset": "wine", "steps": steps, "splits": 2}).mean > 0.5
    with pytest.raises(leaklab.LabError, match="Pass your own as table="):
        leaklab.run({"dataset": "mine", "steps": steps})


@pytest.mark.slow
def test_polars_and_arrays_give_the_steps_that_pandas_does():
    frame = clean(80).assign(refund=lambda table: (table.y == "yes") * 20.0)
    polars, means = pl.DataFrame(frame.to_dict("list")), [step.mean for step in audited(frame, splits=2)[0].steps]
    for table, target in ((polars, "y"), (polars.lazy(), "y"), (frame.drop(columns="y").to_numpy(), frame.y.tolist())):
        assert [step.mean for step in audited(table, target=target, splits=2)[0].steps] == means
    with pytest.raises(leaklab.LabError, match="one value for each of the 80 rows"):
        audited(frame, target=np.zeros(7))


@pytest.mark.slow
def test_an_open_question_fails_only_a_strict_build(tmp_path, capsys):
    echoes().to_csv(path := tmp_path / "t.csv", index=False)
    asked = (path, "--target", "y", "--splits", 3)
    assert (command(*asked), command(*asked, "--strict")) == (0, 1)
    assert "Are they known when you predict?" in capsys.readouterr().out


def test_the_command_reads_as_it_is_told_and_says_how(tmp_path, capsys):
    assert set(READING) == set(ReadOptions.model_fields) - {"column_types"}
    frame = recordings(12, 4).assign(zone=np.arange(48) % 3, a=lambda table: table.a.mask(table.index < 4, -999))
    frame.to_csv(path := tmp_path / "t.csv.gz", index=False, sep=";", decimal=",")
    asked = (path, "--target", "y", "--splits", 2, "--gap-numbers=-999", "--column-type", "zone=text")
    assert command(*asked, "--groups", tmp_path / "groups.csv") == 1
    printed = capsys.readouterr().out
    assert "decimal comma" in printed and "4 cells held a gap number" in printed
    assert pd.read_csv(tmp_path / "groups.csv").group.tolist() == np.arange(12).repeat(4).tolist()
    assert command(*asked, "--groups", path) == command(*asked, "--separator", "dash") == 2
    assert "is there already" in capsys.readouterr().err


@pytest.mark.slow
def test_a_file_may_be_longer_than_an_upload(tmp_path):
    clean(MAX_ROWS + 1)[["a", "y"]].to_csv(path := tmp_path / "t.csv", index=False)
    assert audited(path, splits=2)[0].rows == MAX_ROWS + 1


def test_the_report_holds_no_value_of_a_subject_or_an_id():
    frame = recordings().sort_values("y").assign(id=77_000_000 + np.arange(240))
    frame = frame.assign(patient="Zq" + frame.pop("name").str[5:7]).sample(frac=1, random_state=0)
    report, checks = audited(frame, splits=2)
    assert checks["subject_overlap"].picture and not re.search(r"Zq\d|77,?000,?\d", report.to_html())
    report, checks = audited(frame.drop(columns="patient"), splits=2)
    assert checks["id_column"].picture and not re.search(r"77,?000,?\d", report.to_html())
