"""The engine shares fits and lays batches side by side. These plain loops do neither."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import linear_model, metrics, neighbors, preprocessing, svm, tree
from sklearn.model_selection import train_test_split

from leaklab.datasets.builtin import PENGUIN_MEASUREMENTS, load_built_in
from leaklab.engine.blocks import BLOCKS
from leaklab.engine.run import open_split, run, run_many
from leaklab.engine.table import loose_rows
from leaklab.lab.course.labs import steps_for
from tests.support.building import recipe, run_on
from tests.support.recipes import dataset_of, recipes, runnable

PENGUINS = load_built_in("penguins")
SCALERS = {
    "standard_scaler": preprocessing.StandardScaler,
    "minmax_scaler": preprocessing.MinMaxScaler,
    "robust_scaler": preprocessing.RobustScaler,
    "maxabs_scaler": preprocessing.MaxAbsScaler,
}
MODELS = {
    "knn": lambda seed: neighbors.KNeighborsClassifier(),
    "svm": lambda seed: svm.SVC(),
    "ridge": lambda seed: linear_model.RidgeClassifier(),
    "tree": lambda seed: tree.DecisionTreeClassifier(random_state=seed),
}
ARRIVALS = st.fixed_dictionaries(
    {
        "mode": st.sampled_from(["all_at_once", "by_group", "by_class", "batches", "one_at_a_time"]),
        "batch_size": st.integers(1, 120),
    }
)
SEEDS = st.integers(0, 2**32 - 3)


def plain_loop(fit_on, scaler, model, arrival, seed):
    """Predictions for one split, made batch by batch."""
    frame = PENGUINS.frame
    X, y = frame[PENGUIN_MEASUREMENTS].to_numpy(), frame["species"].to_numpy()
    train, test = train_test_split(np.arange(len(y)), test_size=0.3, stratify=y, random_state=seed)
    fitted = SCALERS[scaler]().fit(X if fit_on == "all" else X[train])
    classifier = MODELS[model](seed).fit(fitted.transform(X[train]), y[train])
    batch_of = {
        "all_at_once": np.zeros(len(test)),
        "by_group": frame["island"].to_numpy()[test],
        "by_class": y[test],
        "batches": np.arange(len(test)) // arrival["batch_size"],
        "one_at_a_time": np.arange(len(test)),
    }[arrival["mode"]]
    predicted = np.empty(len(test), dtype=object)
    for batch in np.unique(batch_of):
        rows = X[test][batch_of == batch]
        scaled = SCALERS[scaler]().fit_transform(rows) if fit_on == "test" else fitted.transform(rows)
        predicted[batch_of == batch] = classifier.predict(scaled)
    return y[test], predicted


def lab_recipe(fit_on, scaler, model, **fields):
    split = BLOCKS["split"](method="stratified", test_size=0.3)
    return recipe("penguins", *steps_for(fit_on, split, BLOCKS[scaler](), BLOCKS[model]()), **fields)


@settings(max_examples=30)
@given(
    st.sampled_from(["test", "all", "train"]),
    st.sampled_from(list(SCALERS)),
    st.sampled_from(list(MODELS)),
    ARRIVALS,
    SEEDS,
)
def test_scores_equal_the_plain_loop(fit_on, scaler, model, arrival, seed):
    result = run(lab_recipe(fit_on, scaler, model, arrival=arrival, seed=seed, splits=2), PENGUINS)
    for i, split in enumerate(result.splits):
        truth, predicted = plain_loop(fit_on, scaler, model, arrival, seed + i)
        _, honest = plain_loop("train", scaler, model, arrival | {"mode": "all_at_once"}, seed + i)
        assert split.score == metrics.accuracy_score(truth, predicted)
        assert split.honest_score == metrics.accuracy_score(truth, honest)
        assert split.changed == (predicted != honest).sum()


@settings(max_examples=20)
@given(st.sampled_from(list(SCALERS)), st.sampled_from(list(MODELS)), ARRIVALS, SEEDS)
def test_an_honest_pipeline_answers_the_same_however_rows_arrive(scaler, model, arrival, seed):
    at_once, arriving = (
        open_split(lab_recipe("train", scaler, model, seed=seed, splits=1, arrival=way), PENGUINS)
        for way in ({}, arrival)
    )
    assert np.array_equal(at_once.predicted, arriving.predicted)
    names = np.array(arriving.table.classes)
    assert list(names[arriving.predicted]) == list(plain_loop("train", scaler, model, arrival, seed)[1])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@settings(max_examples=60)
@given(
    st.sampled_from(list(SCALERS)),
    st.lists(st.sampled_from([1, 1, 1, 2, 3, 7, 60]), min_size=1, max_size=25),
    st.booleans(),
)
def test_batches_side_by_side_scale_as_they_do_one_by_one(name, sizes, gaps):
    rng = np.random.RandomState(len(sizes))
    batch_of = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = np.column_stack(
        [rng.normal(50, 9, len(batch_of)), rng.randint(0, 2, len(batch_of)), np.full(len(batch_of), 0.1)]
    )
    X[rng.uniform(size=X.shape) < 0.1 * gaps] = np.nan
    together = BLOCKS[name]().refit(None, loose_rows(X, ("a", "b", "c")), batch_of, 0).X
    for batch in range(len(sizes)):
        np.testing.assert_array_equal(together[batch_of == batch], SCALERS[name]().fit_transform(X[batch_of == batch]))


@settings(max_examples=25)
@given(recipes())
def test_running_together_changes_nothing_and_a_twin_is_honest(drawn):
    dataset = dataset_of(drawn)
    alone = runnable(run, drawn, dataset)
    twin = drawn.changed(steps=alone.honest_steps)
    twin_together, together = run_many([twin, drawn], dataset)
    assert together == alone
    assert twin_together.findings == []
    assert twin_together.mean == alone.honest_mean
    assert twin_together.honest_steps == twin.steps


def test_the_interval_is_the_corrected_one():
    result = run_on("patients", "split", "standard_scaler", "knn", splits=10)
    gaps = np.array([split.score - split.honest_score for split in result.splits])
    spread = np.sqrt((1 / 10 + 90 / 270) * gaps.var(ddof=1))
    assert result.verdict.interval == pytest.approx(stats.t.interval(0.95, 9, gaps.mean(), spread))
