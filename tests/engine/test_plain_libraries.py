"""Each newer part of a recipe, beside the pandas, scikit-learn and imbalanced-learn that a person would write."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn import compose, ensemble, linear_model, metrics, model_selection, preprocessing, svm

from leaklab.datasets.builtin import load_built_in
from leaklab.datasets.describe import describe
from leaklab.engine.compare import compare, compare_results
from leaklab.engine.run import open_split
from leaklab.errors import RecipeError
from tests.support.building import block, codes, recipe, run_on, table
from tests.support.recipes import small_table

GIVEN = block("split", method="given")
BY_TIME = block("split", method="by_time")


def arrays(name):
    dataset = load_built_in(name)
    return dataset.frame[list(dataset.info.features)], dataset.frame[dataset.info.target]


def plain_score(model, X, y, scoring=None, seed=0):
    X_train, X_test, y_train, y_test = model_selection.train_test_split(X, y, random_state=seed)
    return metrics.check_scoring(model, scoring)(model.fit(X_train, y_train), X_test, y_test)


def test_selection_on_noise_with_boosting():
    result = run_on("noise", block("select_k_best", k=25), "split", "boosting", seed=42, splits=1)
    assert (result.mean, result.honest_mean) == (0.76, 0.50)


@pytest.mark.parametrize(
    ("dataset", "metric", "scoring", "step", "model"),
    [
        ("cancer", "roc_auc", "roc_auc", block("svm"), svm.SVC()),
        ("cancer", "average_precision", "average_precision", block("ridge"), linear_model.RidgeClassifier()),
        ("wine", "roc_auc", "roc_auc_ovr", block("logistic", C=1e-4), linear_model.LogisticRegression(C=1e-4)),
        ("wine", "average_precision", "average_precision", block("svm"), svm.SVC()),
        ("cancer", "f1", "f1", block("svm", class_weight="balanced"), svm.SVC(class_weight="balanced")),
        ("drift", "r2", "r2", block("boosting"), ensemble.HistGradientBoostingRegressor()),
    ],
)
def test_scores_are_the_scorers(dataset, metric, scoring, step, model):
    result = run_on(dataset, "split", step, metric=metric, splits=1)
    assert result.mean == pytest.approx(plain_score(model, *arrays(dataset), scoring))


def test_smote_on_either_side_of_the_split():
    X, y = arrays("rare")
    result = run_on("rare", "smote", "split", "svm", metric="balanced_accuracy", seed=3, splits=1)
    first = plain_score(svm.SVC(), *SMOTE(random_state=3).fit_resample(X, y), "balanced_accuracy", 3)
    inside = plain_score(make_pipeline(SMOTE(random_state=3), svm.SVC()), X, y, "balanced_accuracy", 3)
    assert (result.mean, result.honest_mean) == pytest.approx((first, inside))


def test_a_made_up_row_lies_between_its_parents():
    made = open_split(recipe("wine", "split", "smote", "ridge"), load_built_in("wine")).model.before
    ends = made.table.X[made.parents]
    assert (made.parents[:, 0] != made.parents[:, 1]).sum() == len(made) - 133 > 0
    assert (ends.min(axis=1) - 1e-9 <= made.X).all() and (ends.max(axis=1) + 1e-9 >= made.X).all()


@pytest.mark.parametrize("metric", ["accuracy", "f1", "average_precision"])
@pytest.mark.parametrize("model", ["logistic", "knn"])
def test_resampling_first_is_judged_by_a_score_that_the_mix_does_not_move(metric, model):
    result = run_on("rare", "oversample", "split", model, metric=metric, splits=10)
    fair = result.verdict.like_for_like
    assert fair.metric == ("roc_auc" if metric == "average_precision" else "balanced_accuracy")
    assert fair.mean == run_on("rare", "oversample", "split", model, metric=fair.metric, splits=10).mean
    assert fair.mean > fair.honest_mean
    assert "worse" not in result.verdict.message
    # A line cannot remember single rows, so copies barely help it. Neighbours can.
    assert result.verdict.kind == {"logistic": "no_measurable_difference", "knn": "looks_better"}[model]


@pytest.mark.parametrize("as_text", [True, False])
def test_plain_group_means(as_text):
    rng = np.random.RandomState(0)
    data = pd.DataFrame({"group": rng.randint(0, 200, 400), "y": rng.randint(0, 2, 400)})
    dataset = describe(data.astype({"group": str}) if as_text else data, target="y")
    means = block("target_encode", cross_fit=False, columns=["group"])
    result = run_on(dataset, means, "split", "logistic", splits=10)
    model = linear_model.LogisticRegression()
    assert result.splits[0].score == plain_score(model, data.groupby("group")[["y"]].transform("mean"), data["y"])
    train, test = model_selection.train_test_split(data, random_state=0)
    learned = train.groupby("group")["y"].mean()
    encoded = [part[["group"]].map(learned.get).astype(float).fillna(train["y"].mean()) for part in (train, test)]
    moved = run_on(dataset, "split", means, "logistic", splits=1)
    assert moved.mean == model.fit(encoded[0], train["y"]).score(encoded[1], test["y"])
    assert result.honest_steps[1].cross_fit
    assert result.mean > 0.7 > 0.56 > result.honest_mean


def test_chosen_columns_come_out_as_from_a_column_transformer():
    X, y = arrays("tips")
    words, money = ["day", "size", "sex", "smoker", "time"], ["total_bill"]
    encoder = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = compose.make_column_transformer((preprocessing.StandardScaler(), money), (encoder, words))
    steps = block("one_hot", columns=words), block("standard_scaler", columns=money), block("forest", n_estimators=3)
    forest = ensemble.RandomForestRegressor(3, random_state=0)
    assert run_on("tips", "split", *steps, splits=1).mean == plain_score(make_pipeline(columns, forest), X, y)


@pytest.mark.parametrize("subject", [None, "person"])
@pytest.mark.parametrize("reach", ["past", "present", "centred"])
def test_a_window_is_pandas(reach, subject):
    data = small_table().frame.sort_values("date", kind="stable")
    window = block("rolling", column="gappy", window=4, reach=reach)
    roles = {"target": "amount", "features": ["a"], "time": "date", "subject": subject}
    trial = open_split(recipe("small", BY_TIME, window, "tree", **roles), small_table())
    expected = data.groupby(subject or np.zeros(len(data)))["gappy"].transform(
        lambda values: values.shift(int(reach == "past")).rolling(4, min_periods=1, center=reach == "centred").mean()
    )
    for rows in (trial.model.before, trial.model_input):
        np.testing.assert_allclose(rows.X[:, 1], expected[rows.ids])


@pytest.mark.parametrize(
    ("settings", "looks_ahead"),
    [
        ({"column": "power"}, False),
        ({"column": "load", "reach": "present"}, False),
        ({"column": "load", "reach": "centred", "window": 2}, False),
        ({"column": "load", "reach": "centred"}, True),
        ({"column": "power", "reach": "present", "window": 1}, True),
    ],
)
def test_a_window_looks_ahead_only_with_a_later_row_or_its_own_target(settings, looks_ahead):
    result = run_on("drift", block("rolling", **settings), BY_TIME, "tree", splits=1)
    assert codes(result.findings) == ["look_ahead"] * looks_ahead
    assert result.honest_steps[1].reach == ("past" if looks_ahead else settings.get("reach", "past"))


def parted(side, **roles):
    frame = pd.DataFrame({"x": range(8), "who": list("aabbccdd"), "day": [1, 1, 2, 2, 3, 3, 4, 4], "y": [0, 1] * 4})
    dataset = describe(frame.assign(side=["test" if mark == "T" else "train" for mark in side]), target="y")
    return run_on(dataset, GIVEN, "tree", features=["x"], part="side", splits=2, **roles)


@pytest.mark.parametrize(
    ("side", "roles", "found"),
    [
        ("......TT", {"subject": "who", "time": "day"}, []),
        (".....TTT", {}, []),
        (".....TTT", {"subject": "who"}, ["subject_overlap"]),
        (".....TTT", {"time": "day"}, ["time_shuffled"]),
        ("TT......", {"time": "day"}, ["time_shuffled"]),
    ],
)
def test_a_given_split_is_kept_and_judged(side, roles, found):
    result = parted(side, **roles)
    assert (codes(result.findings), result.splits[0].n_test) == (found, side.count("T"))
    assert (result.honest_steps[0].method == "given") == (not found)


def test_a_part_column_with_no_test_rows_is_refused():
    with pytest.raises(RecipeError, match="No row says “test”") as refusal:
        parted("........")
    assert refusal.value.step == 0


def test_a_split_by_subject_that_parts_nobody_does_not_excuse_shuffled_time():
    dataset = describe(pd.DataFrame({"x": range(20), "id": range(20), "t": range(20), "y": [0, 1] * 10}), target="y")
    result = run_on(dataset, block("split", method="by_subject"), "tree", subject="id", time="t", splits=2)
    assert codes(result.findings) == ["time_shuffled"]


@pytest.mark.parametrize("boundary", [BY_TIME, block("cross_validate", method="by_time", folds=4)])
def test_time_is_never_cut_through_one_moment(boundary):
    days = describe(pd.DataFrame({"x": range(70), "day": np.arange(70) // 7, "y": [0, 1] * 35}), target="y", time="day")
    asked = recipe("table", boundary, "tree", splits=1)
    for trial in (open_split(asked, days, entry) for entry in range(asked.entries)):
        assert trial.train.times.max() + 1 == trial.test.times.min()
        assert len(trial.train) == 7 * trial.test.times.min()


def test_one_class_in_the_test_rows_cannot_be_ranked():
    with pytest.raises(RecipeError, match=r"test rows of one Split have no a\.") as refusal:
        run_on(table(x=range(12), y=list("ababababbbbb"), time=True), BY_TIME, "tree", metric="roc_auc")
    assert refusal.value.step == 0


def test_copies_are_dropped_as_pandas_drops_them():
    data = table(x=[1, 1, 1, np.nan, np.nan, 2, 3], other=range(7), y=[0, 0, 1, 1, 1, 0, 1])
    trial = open_split(recipe("table", "tree", features=["x"], drop_copies=True), data)
    assert trial.table.source_rows.tolist() == data.frame.drop_duplicates(["x", "y"]).index.tolist() == [0, 2, 3, 5, 6]


def test_any_two_recipes_are_compared_as_one_is_with_its_twin():
    penguins = load_built_in("penguins")
    raw, scaled = recipe("penguins", "split", "knn"), recipe("penguins", "split", "standard_scaler", "knn")
    contrast = compare(raw, scaled, penguins)
    assert (contrast.verdict.kind, contrast.verdict.changed > 0) == ("worse", True)
    assert contrast.verdict.difference == pytest.approx(contrast.a.mean - contrast.b.mean)
    assert compare_results(contrast.a, contrast.b).interval == contrast.verdict.interval
    with pytest.raises(RecipeError, match="Make them equal"):
        compare(raw, scaled.changed(metric="f1"), penguins)
