"""`leaklab.evaluate`: a person's own model and folds, with one leak less at each step."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import leaklab
from tests.auditing.tables import clean, found, heater_log, orders, recordings

FEATURES = list("abcdef")
SHUFFLED = KFold(4, shuffle=True, random_state=0)


def run_line(report, model, X, y):
    """As it is printed, with no other name to draw on."""
    imports, line = str(report).partition("this answer\n")[2].splitlines()[:2]
    names = {"report": report, "model": model, "X": X, "y": y}
    exec(f"{imports.strip()}\nscores = {line}", names)  # noqa: S102
    return names["scores"].mean()


@pytest.mark.parametrize("scoring", ["matthews_corrcoef", lambda model, X, y: model.score(X, y)])
@pytest.mark.slow
def test_groups_that_the_folds_ignore_are_priced_with_their_model(scoring):
    frame, model = recordings(), make_pipeline(StandardScaler(), SVC(C=30))
    X, y, groups = frame[FEATURES], frame.y, frame.name.str[:7]
    report = leaklab.evaluate(model, X, y, SHUFFLED, groups, scoring)
    assert report.steps[0].mean == cross_val_score(model, X, y, cv=SHUFFLED, scoring=scoring).mean() > 0.9
    assert found(report) == ["subject_overlap"] and report.mean < 0.7
    assert report.mean == run_line(report, model=model, X=X, y=y)
    shared = sum(groups.iloc[test].isin(groups.iloc[train]).sum() for train, test in SHUFFLED.split(X))
    assert report.found[0].evidence["test_rows_shared"] == shared
    assert all(step.recipe is None for step in report.steps) and report.change in str(report)
    assert "StratifiedGroupKFold(4)" in report.to_html() and report.model_dump_json()


def test_folds_that_keep_subjects_apart_are_clear():
    frame = recordings()
    report = leaklab.evaluate(SVC(), frame[FEATURES], frame.y, GroupKFold(4), frame.name.str[:7])
    assert (found(report), len(report.steps), report.change) == ([], 1, "")


@pytest.mark.slow
def test_nothing_given_is_changed_and_nothing_more_is_fitted():
    fits = []

    class Counted(KNeighborsClassifier):
        def fit(self, X, y):
            fits.append(len(X))
            return super().fit(X, y)

    frame, state = orders(), np.random.RandomState(0)
    X, before = frame.drop(columns="y"), frame.copy()
    model = make_pipeline(make_column_transformer((StandardScaler(copy=False), [*FEATURES, "refund"])), Counted())
    report = leaklab.evaluate(model, X, frame.y, KFold(3, shuffle=True, random_state=state))
    assert [step.label for step in report.steps] == ["As it stands", "Without refund", "Only new subjects"]
    assert sorted(found(report)) == ["duplicate_rows", "subject_overlap", "target_proxy"] and len(fits) == 9
    assert not hasattr(model[-1], "classes_") and state.rand() == np.random.RandomState(0).rand()
    pd.testing.assert_frame_equal(X.assign(y=frame.y)[list(before)], before)


@pytest.mark.parametrize("kind", [np.array, sparse.csr_matrix, lambda frame: pl.DataFrame(frame.to_dict("list"))])
@pytest.mark.slow
def test_a_column_is_taken_away_as_the_printed_line_does(kind):
    frame, model = clean(150), KNeighborsClassifier()
    X, y = kind(frame.drop(columns="y").assign(refund=(frame.y == "yes") * 20.0)), frame.y.to_numpy()
    report = leaklab.evaluate(model, X, y)
    assert report.steps[0].mean == 1 and report.mean == cross_val_score(model, frame[list("abcde")], y).mean()
    assert report.mean == run_line(report, model=model, X=X, y=y)


@pytest.mark.parametrize(
    ("given", "ending"),
    [
        ({"cv": 3}, "cv=3)"),
        ({"cv": KFold(3, shuffle=True)}, "cv=report.folds)"),
        ({"n_jobs": 1, "params": {"logisticregression__sample_weight": np.arange(150) % 9}}, "**report.options)"),
    ],
)
def test_the_line_runs_with_a_pipeline_that_names_the_column(given, ending):
    frame = clean(150)
    X = frame.drop(columns="y").assign(refund=(frame.y == "yes") * 20.0)
    model = make_pipeline(make_column_transformer((StandardScaler(), ["a", "b", "refund"])), LogisticRegression())
    report = leaklab.evaluate(model, X, frame.y, **given)
    assert report.change.endswith(ending) and report.mean == run_line(report, model, X, frame.y) < 1


@pytest.mark.slow
def test_there_is_no_fair_score_while_subjects_or_times_are_mixed():
    frame = heater_log()
    X, roles = frame.drop(columns="y"), {"time": np.arange(len(frame)), "subject": np.arange(len(frame)) % 30}
    for cv in (SHUFFLED, TimeSeriesSplit(3)):
        report = leaklab.evaluate(Ridge(), X, frame.y, cv, **roles)
        assert report.mean is None and report.steps[-1].mean == run_line(report, Ridge(), X, frame.y)
    report = leaklab.audit(frame.assign(**roles), "y", time="time", subject="subject", costs=False, splits=2)
    assert len(report.steps) == 3 and report.mean is None


def test_time_is_judged_by_their_folds():
    frame, model = heater_log(), KNeighborsRegressor()
    X, y = frame.drop(columns="y"), frame.y
    report = leaklab.evaluate(model, X, y, SHUFFLED, scoring="neg_mean_absolute_error")
    assert "time_shuffled" in found(report) and report.mean < 2 * report.steps[0].mean < 0
    assert report.mean == run_line(report, model=model, X=X, y=y)
    assert "time_shuffled" not in found(leaklab.evaluate(model, X, y, TimeSeriesSplit(3)))


@pytest.mark.slow
def test_a_pipeline_for_text():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in rng.integers(0, 900, 14)) for _ in range(60)]
    X, y = [text + ending for ending in ("", " hi", " thanks") for text in texts], np.tile(rng.integers(0, 2, 60), 3)
    report = leaklab.evaluate(make_pipeline(TfidfVectorizer(), LogisticRegression(C=50)), X, y, SHUFFLED)
    assert found(report) == ["duplicate_rows"] and report.steps[0].mean > 0.9 > 0.7 > report.mean


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"model": Ridge}, "scikit-learn estimator"),
        ({"model": SVC(kernel="round")}, "could not be scored.*kernel"),
        ({"cv": [([0, 1], [99])]}, "do not fit the 40 rows"),
        ({"cv": GroupKFold(3)}, "do not fit.*groups"),
        ({"cv": iter(())}, "used up"),
        ({"y": [0, 1]}, "one value for each"),
        ({"groups": [0, 1]}, "one value for each"),
        ({"scoring": "best"}, "scoring"),
        ({"splits": 3}, "no option “splits”"),
        ({"known_before": "z"}, "no column"),
    ],
)
def test_bad_input_names_its_cause(given, words):
    frame = clean(40)
    with pytest.raises(leaklab.LabError, match=words):
        leaklab.evaluate(**{"model": SVC(), "X": frame[list("abc")], "y": frame.y} | given)
