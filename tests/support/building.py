"""Short ways to write recipes and small tables."""

import pandas as pd

from leaklab.datasets.builtin import load_built_in
from leaklab.datasets.describe import describe
from leaklab.engine.recipe import Recipe
from leaklab.engine.run import run


def block(name, **parameters):
    return {"block": name, **parameters}


def body(dataset, *steps, **fields):
    return {"dataset": dataset, "steps": [block(step) if isinstance(step, str) else step for step in steps], **fields}


def recipe(dataset, *steps, **fields):
    return Recipe.model_validate(body(dataset, *steps, **fields))


def run_on(dataset, *steps, **fields):
    """`dataset` is a built-in set's name, or a small table."""
    dataset = load_built_in(dataset) if isinstance(dataset, str) else dataset
    return run(recipe(dataset.info.id, *steps, **fields), dataset)


def table(time=False, **columns):
    """The target is `y`. With `time`, a split by time holds back the last rows."""
    frame = pd.DataFrame(columns)
    return describe(frame.assign(t=frame.index), target="y", time="t") if time else describe(frame, target="y")


def codes(items):
    return [item.code for item in items]


def slow_body(seed=0):
    """Runs for minutes, though its size gives no warning: a linear SVM with a huge C on unscaled columns."""
    return body("cancer", "split", block("svm", kernel="linear", C=1e6), splits=200, seed=seed)
