"""Small tables that trip up people and tools."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.cost import check_cost
from leaklab.engine.inspection import inspect_split
from leaklab.engine.resolve import resolve
from leaklab.engine.run import open_split, run
from leaklab.errors import RecipeError, UnexplainedError
from tests.support.building import block, codes, recipe, run_on, table

LAST_ROW = block("split", method="by_time", test_size=0.01)
ONE_NN = block("knn", n_neighbors=1)


def arrives_as(dataset, *steps):
    return open_split(recipe("table", LAST_ROW, *steps, ONE_NN), dataset).model_input.X[0].tolist()


def note(result, code):
    return next(note.message for note in result.notes if note.code == code)


def test_a_new_value_may_leave_the_box():
    assert arrives_as(table(x=[10, 20, 30, 90], y=list("abab"), time=True), "minmax_scaler") == [pytest.approx(4)]


def test_a_row_scaled_alone_loses_its_place():
    people = table(age=[40, 50, 47], pay=[3000, 5000, 5200], y=list("abb"), time=True)
    assert arrives_as(people, "standard_scaler") == pytest.approx([0.4, 1.2])
    assert arrives_as(people, block("standard_scaler", on_test="refit")) == [0, 0]


@pytest.mark.parametrize(
    ("values", "scaler", "code", "words"),
    [
        ([0.1, 0.1, 0.1, 5], "standard_scaler", "no_spread", "x: no spread, divided by 1"),
        ([1, 1, 1, 1.000000001, 2], "minmax_scaler", "tiny_spread", "x: almost no spread"),
        ([0, 0, 0, 0, 900, 1], "robust_scaler", "left_unscaled", "leaves it unscaled"),
        ([1e-20, 3e-20, 2e-20, 5e-20], "minmax_scaler", "tiny_values", "x: the values are so tiny"),
    ],
)
def test_a_column_that_cannot_be_scaled_is_named(values, scaler, code, words):
    dataset = table(x=values, y=list("ababab")[: len(values)], time=True)
    assert words in note(run_on(dataset, LAST_ROW, scaler, ONE_NN, splits=1), code)


def test_errors_are_in_the_targets_own_units():
    plain, scaled = (
        run_on("tclab", "split", *extra, "knn", metric="mae", splits=2) for extra in ([], ["scale_target"])
    )
    assert scaled.mean == pytest.approx(plain.mean)


def test_an_empty_column_is_named_and_names_stay_aligned():
    dataset = table(a=[np.nan] * 3 + [1], b=[10, 20, 30, 40], y=list("abab"), time=True)
    steps = LAST_ROW, "impute", "standard_scaler", ONE_NN
    assert note(run_on(dataset, *steps, splits=1), "empty_column").startswith("a: empty")
    assert [row[:2] for row in inspect_split(recipe("table", *steps), dataset).steps[1].learned.rows] == [["b", "20"]]


def test_an_unseen_word_runs_and_is_counted():
    trees = table(kind=["oak", "elm", "ash"], y=list("aba"), time=True)
    assert "1 test row of 1 had a value of kind" in note(run_on(trees, LAST_ROW, "one_hot", ONE_NN), "unseen_category")


def test_copies_across_the_split_are_counted():
    copies = table(x=[1, 1, 2, 2, 3, 3, 4, 4], y=[0, 0, 1, 1, 0, 0, 1, 1])
    result = run_on(copies, block("cross_validate", folds=8, method="in_order"), ONE_NN)
    assert (result.mean, codes(result.notes)) == (1, ["duplicate_rows"])


def test_a_class_that_is_never_tested_is_named():
    lopsided = table(x=range(40), y=list("a" * 38 + "bb"))
    result = run_on(lopsided, block("split", method="stratified", test_size=0.2), ONE_NN, splits=3)
    assert "No test set has a row of b" in note(result, "class_not_tested")


def test_weights_keep_their_class_when_another_is_absent_from_training():
    late = table(x=range(13), y=list("bcdbcdbcdbcda"), time=True)
    learned = inspect_split(recipe("table", LAST_ROW, "ridge"), late).steps[0].learned
    assert learned.header == ["", "weight for b", "weight for c", "weight for d"]


def test_a_recipe_for_another_data_set_is_refused():
    with pytest.raises(RecipeError, match="is for the data set “wine”"):
        run(recipe("wine", "split", "knn"), SIX)


def test_a_bug_in_a_block_is_not_turned_into_advice(monkeypatch):
    monkeypatch.setattr(BLOCKS["pca"], "columns_after", lambda *_: np.zeros(2) + np.zeros(3))
    with pytest.raises(ValueError, match="broadcast"):
        run_on("wine", "split", "pca", "knn")


SIX = table(x=range(6), y=list("ababab"))
REFUSALS = [
    ("penguins_full", ["split", "impute", "knn"], "text in island and sex", 2, "one_hot"),
    ("penguins_full", ["split", "one_hot", "knn"], "gaps, and there are some in bill_length_mm", 2, "impute"),
    (
        table(x=range(7), y=list("aaabbbc")),
        [block("split", method="stratified"), ONE_NN],
        "class c has only one row",
        0,
        None,
    ),
    (SIX, [block("cross_validate", folds=3), "knn"], "smallest training set has only 4 rows", 1, None),
    ("wine", ["split", block("pca", on_test="skip"), "knn"], "changes the columns", 1, None),
    ("wine", ["split", block("select_k_best", k=3, on_test="refit"), "knn"], "other columns", 1, None),
    ("wine", ["split", "knn", "pca"], "below the model", 2, None),
    ("wine", ["split"], "no model", None, "knn"),
    ("wine", ["cross_validate", "split", "knn"], "move it below the split", 0, None),
    ("wine", ["split", block("cross_validate", grid={"svm.C": [1]}), "knn"], "knn.n_neighbors", 1, None),
    ("wine", ["split", block("cross_validate", grid={"svm.C": [-1]}), "svm"], "svm.C = -1", 1, None),
    ("tclab", ["split", "logistic"], "Use Ridge", 1, None),
    ("wine", [block("split", method="by_time"), "knn"], "needs a time column", 0, None),
    ("wine", ["split", block("pca", columns=["nope"]), "knn"], "PCA cannot take “nope”: there is no such", 1, None),
    ("wine", ["split", block("pca", columns=["target"]), "knn"], "not one of the features", 1, None),
    ("wine", ["split", "pca", block("impute", columns=["ash"]), "knn"], "already replaced it", 2, None),
    ("wine", ["split", block("select_k_best", k=1), block("pca", columns=["ash"]), "knn"], "has dropped it", 2, None),
    ("tips", ["split", block("minmax_scaler", columns=["day"]), "one_hot", "knn"], "it holds text", 1, None),
    ("tips", ["split", "one_hot", block("ridge", class_weight="balanced")], "regression has none", 2, None),
    ("wine", ["rolling", "split", "knn"], "Rolling mean needs the rows in time order", 0, None),
    ("drift", [block("rolling", column="nope"), "split", "tree"], "no such column", 0, None),
    ("drift", ["pca", block("rolling", column="air"), "split", "tree"], "already replaced it", 1, None),
    ("drift", ["rolling", block("split", method="by_time"), "ridge"], "some in power .rolling mean", 2, "impute"),
    (table(x=range(9), y=list("aaaaaabbb")), ["smote", "split", "tree"], "only 3 rows of b. Set “Neigh", 0, None),
    ("penguins_full", ["split", "smote", "one_hot", "tree"], "SMOTE needs numbers", 1, "one_hot"),
    ("penguins_full", ["split", "one_hot", "smote", "tree"], "SMOTE cannot work with gaps", 2, "impute"),
    ("wine", [block("split", method="given"), "knn"], "needs a part column", 0, None),
]


@pytest.mark.parametrize(("dataset", "steps", "words", "step", "offer"), REFUSALS)
def test_a_refusal_names_the_block_and_the_cause(dataset, steps, words, step, offer):
    with pytest.raises(RecipeError, match=words) as refusal:
        run_on(dataset, *steps)
    assert (refusal.value.step, refusal.value.offer) == (step, offer)


def test_one_hot_on_an_id_is_refused_before_it_runs():
    ids = table(name=[f"p{i}" for i in range(100_000)], y=np.arange(100_000) % 2)
    with pytest.raises(RecipeError, match="Leave out name"):
        check_cost(resolve(recipe("table", "split", "one_hot", "ridge"), ids.info), ids.info, 60)


def test_a_slow_model_runs_on_a_stated_sample():
    large = table(x=np.arange(5000), y=np.arange(5000) // 2500)
    result = run_on(large, "split", "svm", splits=1)
    assert result.splits[0].n_train + result.splits[0].n_test == result.recipe.sample == 3000
    assert "3,000 of the 5,000 rows" in note(result, "sampled")


NASTY = st.sampled_from([0.0, 1.0, 1.0, -3.5, 1e-300, 1e300, np.nan])
QUICK = {
    "forest": {"n_estimators": 2},
    "mlp": {"max_iter": 3},
    "boosting": {"max_iter": 2, "min_samples_leaf": 1},
    "smote": {"k_neighbors": 1},
    "knn": {"n_neighbors": 1},
    "cross_validate": {"folds": 2},
}


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(NASTY, st.sampled_from(["oak", "elm", None]), st.sampled_from([0, 1, 1, 2])), min_size=3, max_size=14
    ),
    st.lists(st.sampled_from([name for name, kind in BLOCKS.items() if kind.kind != "model"]), max_size=4, unique=True),
    st.sampled_from([name for name, kind in BLOCKS.items() if kind.kind == "model"]),
    st.sampled_from(["classification", "regression"]),
    st.booleans(),
)
def test_any_small_table_gets_finite_numbers_or_a_refusal(rows, names, model, task, with_text):
    x, kind, y = zip(*rows, strict=True)
    dataset = table(x=x, y=y, time="rolling" in names, **({"kind": kind} if with_text else {}))
    steps = [block(name, **QUICK.get(name, {})) for name in [*names, model]]
    try:
        result = run_on(dataset, *steps, task=task, splits=2)
    except RecipeError as refusal:
        assert not isinstance(refusal, UnexplainedError), refusal.message
    else:
        assert np.isfinite([result.mean, result.honest_mean, result.baseline, *(result.verdict.interval or ())]).all()
