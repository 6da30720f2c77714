"""What lessons 9 and 10 say about their results, checked against runs and against plain pandas and scikit-learn."""

import runpy
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from pytest import approx
from sklearn import compose, datasets, linear_model, metrics, model_selection, neighbors, pipeline, preprocessing, svm

from leaklab.datasets.builtin import load_built_in
from leaklab.datasets.describe import describe
from leaklab.engine.blocks.boundaries import Split
from leaklab.engine.blocks.models import Logistic
from leaklab.engine.real_use import score_in_parts
from leaklab.engine.run import run_many
from leaklab.lab.course.built_in import EXERCISES
from leaklab.lab.course.lessons import choosing, presets
from leaklab.lab.course.lessons.everyday_pandas import TODAY
from leaklab.lab.course.machines import machines

pytestmark = pytest.mark.slow

PANDAS, CHOOSING = "everyday-pandas", "choosing-without-peeking"


def gap(result):
    return result.mean - result.honest_mean


def test_all_five_lines_leak_and_those_that_read_the_answers_cost_much(results):
    found = results(PANDAS)
    assert all(getattr(found, habit).findings for habit in ("fillna", "columns", "groupby", "rolling", "smote"))
    assert max(abs(gap(found.fillna)), abs(gap(found.columns))) < 0.01
    assert min(gap(found.groupby), gap(found.rolling), gap(found.smote)) > 0.1


def test_small_groups_leak_most_and_the_training_rows_means_tell_nothing(results):
    small, large = results(PANDAS).postcodes, results(PANDAS, borrowers="100").postcodes
    assert gap(small.run) > 0.15 and gap(large.run) < 0.05
    assert min(small.before.late) == 0.5 == max(small.before.on_time)
    assert fmean(small.after.late) == approx(fmean(small.after.on_time), abs=0.1)


def test_plain_means_score_below_a_guess_and_cross_fitted_ones_do_not(results):
    mends = results(PANDAS).mends
    plain, crossed = mends.plain, mends.cross_fit
    scores = plain.run.mean, plain.run.baseline, crossed.run.mean, mends.no_postcode.mean
    assert scores == approx((0.518, 0.564, 0.567, 0.574), abs=1e-3)
    parted = [fmean(one.training_rows.late) - fmean(one.training_rows.on_time) for one in (plain, crossed)]
    assert parted[0] > 0.3 and abs(parted[1]) < parted[0] / 3
    assert results(PANDAS).groupby.honest_mean == crossed.run.mean


@pytest.mark.parametrize(
    ("reach", "shift", "centred"), [("present", 0, False), ("centred", 0, True), ("past", 1, False)]
)
def test_the_window_is_the_one_that_pandas_makes(results, reach, shift, centred):
    found, rose = results(PANDAS, reach=reach), load_built_in("shares").frame["rose"]
    assert found.window.mean == approx(rose.shift(shift).rolling(5, center=centred).mean()[TODAY])
    assert found.window.mean == approx(fmean(day.rose for day in found.window.days if day.in_window))
    assert found.form.mean == approx(0.5, abs=0.05) if shift else found.form.mean > 0.6


@pytest.mark.parametrize("exercise", EXERCISES.values(), ids=list(EXERCISES))
def test_a_script_and_its_mend_really_run(exercise, monkeypatch, tmp_path, capsys):
    tables = {"penguins.csv": "penguins_full", "machines.csv": "rare"}

    def read_csv(name):
        frame = frames[name].copy()
        return frame.assign(late=frame["paid"] == "late") if "paid" in frame else frame

    files = ("penguins.csv", "machines.csv", "tips.csv", "loans.csv", "shares.csv")
    frames = {name: load_built_in(tables.get(name, name.removesuffix(".csv"))).frame for name in files}
    monkeypatch.setattr(pd, "read_csv", read_csv)
    modules = compose, datasets, linear_model, metrics, model_selection, neighbors, pipeline, preprocessing, svm
    names = {name: value for module in modules for name, value in vars(module).items() if name[0] != "_"}
    for source in (exercise.code, exercise.solution):
        np.random.seed(0)
        (tmp_path / "script.py").write_text(source)
        runpy.run_path(str(tmp_path / "script.py"), names | {"pd": pd, "np": np, "SMOTE": SMOTE})
        assert 0 < float(capsys.readouterr().out) <= 1


@pytest.mark.parametrize("exercise", [one for one in EXERCISES.values() if one.evidence], ids=lambda one: one.id)
def test_a_scripts_evidence_costs_what_its_explanation_says(exercise):
    recipes = [one.recipe.changed(splits=5) for one in exercise.evidence]
    written, mended = run_many(recipes, load_built_in(recipes[0].dataset))
    assert written.findings and not mended.findings
    cost = written.mean - mended.mean
    assert abs(cost) < 0.01 if "next to nothing" in exercise.explanation else cost > 0.1


def luck(found, tries, on="test"):
    winners = found.winners(tries, on)
    return fmean(winners.test) - fmean(winners.new)


def test_more_tries_and_fewer_rows_mean_more_luck_though_choosing_helps(results):
    usual, many_rows = results(CHOOSING).peeking, results(CHOOSING, rows="200").peeking
    assert abs(luck(usual, 1)) < 0.02 and 0.03 < luck(usual, 10) < luck(usual, 100)
    assert luck(many_rows, 100) < luck(usual, 100) - 0.03
    assert fmean(usual.winners(100, "test").new) > fmean(usual.winners(1, "test").new) + 0.03
    winners = usual.winners(50, "test")
    assert sum(new < test for new, test in zip(winners.new, winners.test, strict=True)) >= 0.85 * choosing.TEAMS


def test_a_validation_set_takes_the_luck_out_of_the_test_score(results):
    found = results(CHOOSING).three_sets
    winners = found.winners(100, "validation")
    assert abs(luck(found, 100, "validation")) < 0.02 and fmean(winners.validation) > fmean(winners.new) + 0.05


def test_each_part_is_scored_as_scikit_learn_would():
    train, test = machines(60, seed=0), machines(50, seed=1)
    frame = pd.concat([train.assign(part="train"), test.assign(part="test")], ignore_index=True)
    dataset, sensors = describe(frame, target="faulty"), ["sensor_2", "sensor_3"]
    recipe = presets.recipe(dataset.info.id, Split(method="given"), Logistic(), features=sensors, part="part")
    model = linear_model.LogisticRegression().fit(train[sensors], train["faulty"])
    expected = [model.score(part[sensors], part["faulty"]) for part in (test[:30], test[30:])]
    assert score_in_parts(recipe, dataset, [30, 20]) == approx(expected)


def test_a_search_flatters_coin_flips_and_the_outer_folds_do_not(results):
    one, many = results(CHOOSING, settings="1").nested, results(CHOOSING).nested
    assert many.cv_mean > one.cv_mean + 0.04 and many.cv_mean > many.mean + 0.05
    assert many.mean == approx(0.5, abs=0.06) and not many.findings
