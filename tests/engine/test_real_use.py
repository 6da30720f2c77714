"""Scores on the rows of real use, against plain scikit-learn and pandas."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from leaklab.datasets.describe import describe
from leaklab.engine.real_use import deliver, promise
from leaklab.engine.recipe import Recipe
from leaklab.engine.run import run
from tests.support.building import block

RNG = np.random.RandomState(0)
DAYS = pd.DataFrame({"day": np.arange(300), "a": RNG.randn(300), "kind": RNG.choice(["b", "c"], 300)})
DAYS["y"] = DAYS["a"] + (DAYS["kind"] == "b") + np.sin(DAYS["day"] / 5)
DAYS["late"] = DAYS["y"] + RNG.randn(300)
DAYS.loc[250:260, "kind"] = "a new one"
OLD, NEW = DAYS[:200], DAYS[200:].reset_index(drop=True)
TRAIN, DATASET = OLD[:150], describe(OLD, target="y", time="day")
SPLIT = block("split", method="by_time")


def recipe(features, *steps, **fields):
    steps = [block(step) if isinstance(step, str) else step for step in steps]
    return Recipe.model_validate({"dataset": "table", "features": features, "steps": steps, "splits": 1} | fields)


def delivered(features, *steps):
    return deliver(promise(recipe(features, *steps), DATASET).trial, NEW, ["late"]).score


def test_a_promise_is_the_mean_of_a_run():
    several = recipe(["a"], "split", "knn", splits=3)
    assert promise(several, DATASET).score == run(several, DATASET).mean


def test_a_late_column_is_empty_and_a_new_word_unknown():
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["kind"]), remainder=SimpleImputer())
    features = ["a", "late", "kind"]
    model = make_pipeline(encoder, Ridge()).fit(TRAIN[features], TRAIN["y"])
    expected = model.score(NEW.assign(late=np.nan)[features], NEW["y"])
    assert delivered(features, SPLIT, "impute", "one_hot", "ridge") == pytest.approx(expected)


def test_a_refitted_step_gets_one_row_at_a_time():
    model = Ridge().fit(StandardScaler().fit_transform(TRAIN[["a"]]), TRAIN["y"])
    alone = np.vstack([StandardScaler().fit_transform([[value]]) for value in NEW["a"]])
    refitting = block("standard_scaler", on_test="refit")
    assert delivered(["a"], SPLIT, refitting, "ridge") == pytest.approx(r2_score(NEW["y"], model.predict(alone)))


@pytest.mark.parametrize(
    ("column", "reach", "known"),
    [
        ("y", "centred", (-2, -1)),
        ("y", "present", (-4, -1)),
        ("late", "past", (-5, -1)),
        ("late", "present", (-4, -1)),
        ("a", "centred", (-2, 0)),
    ],
)
def test_a_window_holds_only_what_is_known_by_then(column, reach, known):
    built = OLD[column].shift(int(reach == "past")).rolling(5, min_periods=1, center=reach == "centred").mean()
    model = make_pipeline(SimpleImputer(), Ridge()).fit(TRAIN[["a"]].assign(mean=built), TRAIN["y"])
    means = [NEW[column][max(row + known[0], 0) : row + known[1] + 1].mean() for row in range(len(NEW))]
    window = block("rolling", column=column, reach=reach, window=5)
    expected = model.score(NEW[["a"]].assign(mean=means), NEW["y"])
    assert delivered(["a"], window, SPLIT, "impute", "ridge") == pytest.approx(expected)
