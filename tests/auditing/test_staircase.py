"""Each step is a recipe that gives its score, with one model, one sample and one metric; also for two files."""

import numpy as np
import pandas as pd
import pytest

import leaklab
from leaklab.auditing import plan
from tests.auditing.tables import audited, clean, found, orders, recordings


def test_each_step_s_recipe_gives_its_mean_on_one_sample(monkeypatch):
    monkeypatch.setattr(plan, "USUAL_ROWS", 200)
    monkeypatch.setattr(plan, "RARE_ROWS", 10)
    frame = orders()
    report, _ = audited(frame, splits=3)
    labels = ["As it stands", "Without refund", "One of each copy", "Only new subjects"]
    assert [step.label for step in report.steps] == labels and report.sample == 200
    results = [leaklab.run(step.recipe, frame) for step in report.steps]
    assert [result.mean for result in results] == [step.mean for step in report.steps]
    assert len({note.message for result in results for note in result.notes if note.code == "sampled"}) == 1
    assert len({(step.recipe.steps[-1], step.recipe.metric) for step in report.steps}) == 1
    assert (report.recipe, report.mean) == (report.steps[-1].recipe, report.steps[-1].mean)
    shown = {score for check in report.found for score in (check.score_with, check.score_without)}
    assert shown == {step.mean for step in report.steps}


@pytest.mark.slow
def test_each_cost_is_what_its_recipe_scores_and_progress_never_goes_back():
    frame, shares = clean(120).assign(kind=list("pqr") * 40, y=lambda table: table.y.where(table.d > 0, "no")), []
    frame.loc[::9, "c"] = np.nan
    report, _ = audited(frame, splits=2, costs=True, progress=shares.append)
    assert len(report.costs) == 9
    for cost in report.costs:
        result = leaklab.run(cost.recipe, frame)
        assert (result.mean, result.honest_mean) == (cost.mean, cost.honest_mean) and result.findings
    assert shares == sorted(shares) and shares[-1] == 1


@pytest.mark.slow
def test_with_a_target_in_both_files_their_split_is_the_first_step():
    frame = orders().assign(day=pd.date_range("2024-01-01", periods=90).repeat(3))
    train, test = frame[:200], frame[200:].drop(columns="refund").assign(f=np.nan)
    report, checks = audited(train, test=test, splits=2)
    files, first = report.files, report.steps[0].recipe
    assert (first.steps[0].method, files.lacking, files.empty) == ("given", ["refund"], ["f"])
    assert files.shared_rows == test.a.isin(train.a).sum() > 0
    assert files.shared_subjects == len(set(test.customer) & set(train.customer))
    assert (files.time, files.shared_moments, files.early_test_rows) == ("day", 1, 1)
    assert {"duplicate_rows", "subject_overlap", "test_columns"} <= set(found(report))
    assert checks["files_differ"].status == "clear" and "too few" not in checks["target_proxy"].effect
    assert [leaklab.run(step.recipe, (train, test)).mean for step in report.steps] == [s.mean for s in report.steps]


@pytest.mark.parametrize(("cut", "shared"), [(200, True), (201, False)])
def test_the_audit_and_a_run_agree_on_a_split_that_shares_one_day(cut, shared):
    frame = clean(270).assign(day=pd.date_range("2024-01-01", periods=90).repeat(3))
    files = frame[:cut], frame[cut:]
    report, checks = audited(files[0], test=files[1], time="day", splits=2)
    result = leaklab.run(report.steps[0].recipe.changed(time="day"), files)
    assert [finding.code for finding in result.findings] == (["time_shuffled"] if shared else [])
    assert checks["time_shuffled"].status == ("found" if shared else "clear")
    assert report.files.early_test_rows == int(shared)


def test_files_that_keep_subjects_apart_are_clear():
    frame = recordings().sample(frac=1, random_state=0)
    is_test = frame.name.str[5:7].astype(int) % 3 == 0
    report, checks = audited(frame[~is_test], test=frame[is_test])
    assert found(report) == [] and checks["subject_overlap"].status == "clear" and report.files.shared_subjects == 0


def test_a_test_file_without_a_target_is_still_compared():
    train, test = clean(), clean(100, seed=1).drop(columns="y")
    report, checks = audited(train, test=pd.concat([test.assign(e=test.e + 3), train.head(5).drop(columns="y")]))
    assert sorted(found(report)) == ["duplicate_rows", "files_differ"] and checks["files_differ"].columns == ["e"]
    assert report.files.shared_rows == 5 and report.steps[0].recipe.steps[0].method == "random"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"test": pd.DataFrame({"p": [1.5, 2.5], "y": ["no", "yes"]})}, "no feature in common"),
        ({"target": "z"}, "no column “z”"),
        ({"known_before": ["z"]}, "no column of this table"),
        ({"known_before": ["a"], "known_after": ["a"]}, "Choose one"),
        ({"target": "a", "model": "logistic"}, "is for classification"),
        ({"colour": "red"}, "no option “colour”"),
        ({"splits": 0}, "splits"),
        ({"test": "nowhere.csv"}, "cannot be read"),
        ({"test": [1, 2]}, "this is a list"),
    ],
)
def test_bad_input_raises_one_kind_of_error_with_its_cause(fields, words):
    with pytest.raises(leaklab.LabError, match=words):
        audited(clean(30), **fields)
