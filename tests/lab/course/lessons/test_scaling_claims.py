"""What lessons 1 to 3 say about their results, checked against runs."""

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_digits

from leaklab.datasets.builtin import load_built_in
from leaklab.datasets.describe import describe
from leaklab.engine.blocks.boundaries import Split
from leaklab.engine.blocks.models import Knn, Logistic, Svm, Tree
from leaklab.engine.blocks.prepare import Pca
from leaklab.engine.blocks.scalers import MinMaxScaler, StandardScaler
from leaklab.engine.run import open_split, run, run_many
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.why_scale import SCALINGS, SPLITS

pytestmark = pytest.mark.slow


def test_grams_decide_the_vote_until_the_columns_are_scaled(results):
    raw, scaled = results("why-scale").vote, results("why-scale", scaler="standard").vote
    assert raw.shares[raw.features.index("body_mass_g")] > 0.999
    assert min(scaled.shares) > 0.1
    assert raw.answer != raw.row.label == scaled.answer
    assert (raw.accuracy, scaled.accuracy) == approx((0.7670, 0.9612), abs=1e-4)


def test_the_neighbours_shown_are_the_nearest_and_decide_the_answer(results):
    vote = results("why-scale", scaler="standard").vote
    distances = np.linalg.norm(np.array([row.scaled for row in vote.train]) - vote.row.scaled, axis=1)
    assert vote.nearest == np.argsort(distances)[:5].tolist()
    assert max(vote.votes, key=vote.votes.get) == vote.classes[vote.answer]


@pytest.mark.parametrize("dataset", ["penguins", "cancer", "wine"])
def test_distances_and_small_steps_need_a_scaler_and_trees_do_not(results, dataset):
    grid = results("why-scale", dataset=dataset).grid
    models = {model.model: model for model in grid.models}
    assert (len(models), len(grid.rounds)) == (7, 5)
    assert all(models[name].gain > 0.015 for name in ("knn", "svm", "mlp"))
    assert all(np.ptp(list(models[name].means.values())) < 0.005 for name in ("tree", "forest"))
    assert 10 * grid.rounds["standard"] < grid.rounds["none"] < 10_000


def test_the_page_owns_up_to_a_scaler_that_costs_points(results, http):
    hurt = max(results("why-scale").grid.models, key=lambda model: model.loss)
    assert (hurt.model, hurt.worst_scaling) == ("logistic", "maxabs")
    assert f"falls from {hurt.means['none']:.1%} to {hurt.means['maxabs']:.1%}" in http.get("/lessons/why-scale").text


def test_scaling_can_hurt_where_features_share_a_unit():
    digits = describe(load_digits(as_frame=True).frame, target="target", task="classification")
    recipes = [
        presets.recipe("table", Split(), *presets.scaling(name), Knn(), splits=5) for name in ("none", "standard")
    ]
    raw, scaled = run_many(recipes, digits)
    assert raw.mean > scaled.mean + 0.005


def test_a_larger_c_mends_logistic_regression_after_max_abs():
    recipes = [presets.penguins_with("maxabs", Logistic(C=strictness)).changed(splits=5) for strictness in (1, 100)]
    default, tuned = run_many(recipes, load_built_in("penguins"))
    assert default.mean < 0.93 and tuned.mean > 0.97


def test_a_change_of_units_changes_the_answers():
    penguins = load_built_in("penguins")
    frame = penguins.frame.assign(body_mass_g=penguins.frame["body_mass_g"] / 1000)
    kilograms = describe(frame, id="penguins", target="species", features=penguins.info.features)
    recipe = presets.penguins_with("none")
    assert run(recipe, kilograms).mean > run(recipe, penguins).mean + 0.1


def test_the_cancer_features_run_from_thousandths_to_thousands():
    cancer = load_built_in("cancer")
    features = cancer.frame[list(cancer.info.features)]
    assert features.shape[1] == 30
    assert features.median().min() < 0.01 and features.max().max() > 1000


@pytest.mark.parametrize(
    ("dataset", "steps", "seed", "score"),
    [
        ("cancer", [Split(), Svm(gamma="auto")], 0, 0.6294),
        ("cancer", [Split(), MinMaxScaler(), Svm(gamma="auto")], 0, 0.9510),
        ("wine", [Split(test_size=0.3), StandardScaler(), Pca(n_components=2), Logistic()], 42, 0.9630),
    ],
)
def test_textbook_figures(dataset, steps, seed, score):
    result = run(presets.recipe(dataset, *steps, seed=seed, splits=1), load_built_in(dataset))
    assert result.mean == approx(score, abs=1e-4)


def test_min_max_on_five_numbers(results):
    numbers = results("fit-transform").numbers
    assert numbers.train.scaled == [0, 0.5, 1]
    assert numbers.test.scaled == [-0.25, 1.5]
    assert results("fit-transform", test_2=10).numbers.test.scaled[1] == 2


def test_only_training_values_move_the_ruler(results):
    before = results("fit-transform").numbers
    test_moved, train_moved = results("fit-transform", test_2=9).numbers, results("fit-transform", train_3=7).numbers
    assert (test_moved.train, test_moved.test.scaled[0]) == (before.train, before.test.scaled[0])
    assert train_moved.test.scaled == approx([-0.2, 1.2])


@pytest.mark.parametrize(("fit_on", "scaled"), [("train", 4), ("all", 1), ("test", 1)])
def test_only_an_honest_scaler_shows_how_far_out_a_value_is(results, fit_on, scaled):
    numbers = results("fit-transform", train_1=10, train_2=20, train_3=30, test_2=90, fit_on=fit_on).numbers
    assert numbers.test.scaled[1] == approx(scaled)
    assert (numbers.train.ruler == numbers.test.ruler) == (fit_on != "test")


@pytest.mark.parametrize("scaler", ["minmax", "standard", "robust"])
@pytest.mark.parametrize("train", [(2, 4, 7), (0.1, 0.1, 0.1), (1, 1, 1.000000001)])
def test_the_sum_shown_is_the_one_the_scaler_does(results, scaler, train):
    side = results("fit-transform", scaler=scaler, train_1=train[0], train_2=train[1], train_3=train[2]).numbers.test
    assert side.scaled == approx([(x - side.ruler.subtracts) / side.ruler.divides_by for x in side.values])
    assert bool(side.ruler.notes) == (train[0] != 2)


def test_cancer_test_values_leave_the_box(results):
    ranges = results("fit-transform").ranges
    assert (ranges.n_train, ranges.n_test, len(ranges.features)) == (426, 143, 30)
    assert min(feature.low for feature in ranges.features) == approx(-0.032, abs=5e-4)
    assert max(feature.high for feature in ranges.features) == approx(1.631, abs=5e-4)
    assert sum(feature.outside for feature in ranges.features) == 8


@pytest.mark.parametrize("column", ["total_bill", "tip", "bell"])
@pytest.mark.parametrize(
    ("scaler", "aims"),
    [
        ("minmax", {"smallest": 0, "largest": 1}),
        ("minmax_centred", {"smallest": -1, "largest": 1}),
        ("standard", {"mean": 0, "spread": 1}),
        ("robust", {"median": 0, "middle_width": 1}),
    ],
)
def test_each_scaler_meets_its_aims_and_keeps_the_shape(results, column, scaler, aims):
    found = results("three-scalers", column=column, scaler=scaler).column
    before, after, ruler = found.before, found.after, found.ruler
    assert {name: getattr(after, name) for name in aims} == approx(aims, abs=1e-9)
    assert after.counts == before.counts
    assert after.median == approx((before.median - ruler.subtracts) / ruler.divides_by + ruler.adds, abs=1e-9)
    assert (before.mean - before.median > 0.05 * before.spread) == (column != "bell")


def test_an_outlier_squeezes_min_max_most_and_robust_least(results):
    effect = results("three-scalers", outlier=500).outlier
    minmax, standard, robust = (
        next(s for s in effect.scalers if s.scaler == n) for n in ("minmax", "standard", "robust")
    )
    assert effect.bills[-2] < 50
    assert minmax.kept < standard.kept < 0.5 and robust.kept > 0.95
    assert robust.outlier > 10 * max(robust.scaled)


def test_a_tied_vote_is_explained(results, http):
    vote = results("why-scale", penguin=14).vote
    assert len(vote.tied) == 2 and vote.classes[vote.answer] == min(vote.tied)
    assert f"first in the alphabet: {min(vote.tied)}." in http.get("/lessons/why-scale?penguin=14").text
    assert "In a tie" not in http.get("/lessons/why-scale?scaler=standard").text


@pytest.mark.parametrize("dataset", ["penguins", "cancer", "wine"])
def test_the_page_says_when_logistic_regression_is_no_better_scaled(results, http, dataset):
    logistic = next(model for model in results("why-scale", dataset=dataset).grid.models if model.model == "logistic")
    page = http.get("/lessons/why-scale", params={"dataset": dataset}).text
    assert ("Sooner is not always better" in page) == (logistic.gain <= 0) == (dataset == "penguins")


@pytest.mark.parametrize("dataset", ["penguins", "cancer", "wine"])
def test_a_tree_changes_an_answer_only_for_a_value_on_a_cut(http, dataset):
    moved = False
    for entry in range(SPLITS):
        recipes = (presets.recipe(dataset, presets.STRATIFIED, *presets.scaling(name), Tree()) for name in SCALINGS)
        raw, *scaled = (open_split(recipe, load_built_in(dataset), entry) for recipe in recipes)
        tree = raw.model.fitted.estimator.tree_
        cuts = tree.feature >= 0
        on_a_cut = np.isclose(raw.test.X[:, tree.feature[cuts]], tree.threshold[cuts], rtol=1e-6).any(axis=1)
        for trial in scaled:
            assert on_a_cut[trial.predicted != raw.predicted].all()
            moved |= trial.score() != raw.score()
    assert ("exactly on one of its cuts" in http.get("/lessons/why-scale", params={"dataset": dataset}).text) == moved


@pytest.mark.parametrize(
    ("query", "sentence"),
    [
        ("fit_on=test&test_1=2&test_2=6", "by chance, the same ruler"),
        ("fit_on=test", "another ruler"),
        ("fit_on=all&scaler=robust&train_2=2&train_3=2&test_1=2", "Their width is 0, so the scaler uses 1."),
        ("fit_on=all&train_2=2&train_3=2&test_1=2&test_2=2", "Every row has the same value"),
    ],
)
def test_five_odd_numbers_are_described_truly(http, query, sentence):
    assert sentence in http.get(f"/lessons/fit-transform?{query}").text
