"""Small valid recipes for property tests, and the small tables that they run on.

Every recipe passes `resolve`. A few are still refused by `run`, which alone sees the rows.
"""

import re
from functools import cache

import numpy as np
import pandas as pd
from hypothesis import reject
from hypothesis import strategies as st

from leaklab.datasets.builtin import load_built_in
from leaklab.datasets.describe import describe
from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.column_transform import ColumnTransform
from leaklab.engine.grid import SCALER_CHOICES
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import Recipe, ResolvedRecipe
from leaklab.engine.shape import Shape
from leaklab.errors import RecipeError, UnexplainedError

ROWS = 90
SMALL_TABLE = "small"
TARGETS = {
    "classification": ["kind", "answer", "grade", "half", "kind_with_gaps"],
    "regression": ["amount", "count", "amount_with_gaps"],
}
FEATURES = [
    ("a", "b", "c"),
    ("a", "b", "c", "whole"),
    ("b", "gappy", "a"),
    ("colour", "a", "b", "size"),
    ("a", "shade", "gappy", "colour", "b"),
    ("a", "b", "seldom", "colour"),
    ("date", "a", "b"),
    ("colour", "size"),
]
REFUSED_FOR_ITS_ROWS = (
    "makes other columns|cannot find|has dropped it|cannot skip it|too few|have no |only \\d+ rows?|same label|"
    "single row|folds need|nothing but gaps|all were empty|work with gaps|two or more test rows|share one moment|"
    "leaves none|has nothing to"
)

# The values to try for each parameter. They keep fits quick, and models steady in the last bits of their input.
PARAMETERS = {
    "standard_scaler": {"with_mean": [True, False], "with_std": [True, False]},
    "minmax_scaler": {"feature_range": [[0, 1], [-1, 2]], "clip": [False, True]},
    "robust_scaler": {"with_centering": [True, False], "quantile_range": [[25, 75], [10, 90]]},
    "maxabs_scaler": {},
    "scale_target": {"scaler": ["standard", "minmax", "robust"]},
    "impute": {"strategy": ["mean", "median", "most_frequent"]},
    "one_hot": {},
    "target_encode": {"cross_fit": [True, False]},
    "select_k_best": {"k": [2, 1, 10]},
    "pca": {"n_components": [2, 1], "whiten": [False, True]},
    "polynomial": {"degree": [2, 1], "interaction_only": [False, True], "include_bias": [True, False]},
    "rolling": {"window": [3, 2, 6], "reach": ["past", "centred", "present"]},
    "oversample": {},
    "smote": {"k_neighbors": [2, 1]},
    "knn": {"n_neighbors": [5, 1, 4], "weights": ["uniform", "distance"]},
    "svm": {"C": [1, 0.1, 10], "gamma": ["scale", 0.5]},
    "logistic": {"C": [1, 0.01], "max_iter": [100, 5], "class_weight": [None, "balanced"]},
    "ridge": {"alpha": [1, 0.1, 30]},
    "tree": {"max_depth": [None, 2], "min_samples_leaf": [1, 4]},
    "forest": {"n_estimators": [2, 3], "max_depth": [None, 2]},
    "boosting": {"max_iter": [3, 2], "min_samples_leaf": [5, 20]},
    "mlp": {"hidden_layer_sizes": [[4], [3, 2]], "activation": ["relu", "tanh"], "max_iter": [5, 8]},
}


@cache
def small_table():
    """An upload with every kind of column, in no order of time."""
    rng = np.random.RandomState(0)
    a, b, c, other = rng.standard_normal((4, ROWS))
    person = rng.permutation(np.arange(ROWS) % 15)
    amount = 50 + 10 * (a - b + 0.5 * rng.standard_normal(ROWS))
    level = np.digitize(a + b + 0.7 * rng.standard_normal(ROWS), [-0.9, 0.1])
    kind = np.array(["elm", "ash", "oak"])[level]

    def with_gaps(values, share):
        return pd.Series(values).mask(rng.uniform(size=ROWS) < share)

    columns = {
        "a": a,
        "b": 3 * b + 2,
        "c": c / 4,
        "whole": rng.randint(0, 9, ROWS),
        "gappy": with_gaps(other, 0.15),
        "colour": np.where(rng.uniform(size=ROWS) < 0.3, "red", np.array(["=blue", "NA", "007"])[level]),
        "size": rng.choice(["S", "L"], ROWS),
        "shade": with_gaps(rng.choice(["dark", "light"], ROWS), 0.2),
        "seldom": pd.Series(["once"]).reindex(range(ROWS)),
        "date": pd.Timestamp("1970-01-02") + pd.to_timedelta(rng.randint(0, 5000, ROWS), unit="min"),
        "day": with_gaps(rng.randint(0, 40, ROWS), 0.05),
        "person": person,
        "visit": [f"p-{who}-{row}" for row, who in enumerate(person)],
        "side": np.where(np.arange(ROWS) % 3, "train", "test"),
        "kind": kind,
        "answer": np.where(level == 0, "yes", "no"),
        "grade": np.array([7, -1, 3])[level],
        "half": np.where(level == 2, 0.5, 1.5),
        "kind_with_gaps": with_gaps(kind, 0.1),
        "amount": amount,
        "count": amount.round().astype("int64"),
        "amount_with_gaps": with_gaps(amount, 0.1),
    }
    return describe(pd.DataFrame(columns), id=SMALL_TABLE, origin="uploaded")


def runnable(function, *arguments):
    """Draws again after a refusal that only the rows could show. Hypothesis fails a test that mostly has to."""
    try:
        return function(*arguments)
    except UnexplainedError:
        raise
    except RecipeError as refusal:
        assert re.search(REFUSED_FOR_ITS_ROWS, refusal.message), refusal.message
        return reject()


def dataset_of(recipe):
    return small_table() if recipe.dataset == SMALL_TABLE else load_built_in(recipe.dataset)


@st.composite
def recipes(draw):
    """Recipes on `small_table()`, over all blocks, orders, methods, arrivals, metrics and grids."""
    task = draw(st.sampled_from(list(TARGETS)))
    roles = {
        "task": task,
        "target": draw(st.sampled_from(TARGETS[task])),
        "features": draw(st.sampled_from(FEATURES)),
        "metric": draw(st.sampled_from([name for name, metric in METRICS.items() if metric.task == task])),
        "group": draw(st.sampled_from(["size", "shade"])),
        "subject": draw(st.sampled_from([None, "person", "visit"])),
        "time": draw(st.sampled_from([None, "date", "day"])),
        "part": draw(st.sampled_from([None, None, "side"])),
    }
    modes = ["all_at_once", "by_group", "batches", "one_at_a_time", *["by_class"] * (task == "classification")]
    return Recipe(
        dataset=SMALL_TABLE,
        **roles,
        subject_separator="-" if roles["subject"] == "visit" else None,
        steps=draw(_steps(roles)),
        arrival={"mode": draw(st.sampled_from(modes)), "batch_size": draw(st.sampled_from([10, 7]))},
        seed=draw(st.sampled_from([0, 1, 2**32 - 2])),
        splits=draw(st.sampled_from([2, 1])),
        sample=draw(st.sampled_from([None, None, 70, 88])),
        drop_copies=draw(st.sampled_from([False, False, False, True])),
    )


@st.composite
def _steps(draw, roles):
    steps = draw(_blocks(roles))
    role_methods = [method for method, role in (("by_subject", "subject"), ("by_time", "time")) if roles[role]]
    boundaries = []
    kinds = draw(st.sampled_from(["split", "split folds", "folds"] * 3 + [""]))
    if "split" in kinds:
        methods = ["random", *["stratified"] * (roles["task"] == "classification"), *role_methods]
        methods += ["given"] * 3 if roles["part"] else []
        test_size = draw(st.sampled_from([0.25, 0.2, 0.4]))
        boundaries.append({"block": "split", "method": draw(st.sampled_from(methods)), "test_size": test_size})
    if "folds" in kinds:
        method = draw(st.sampled_from(["auto", "in_order", *role_methods]))
        boundaries.append({"block": "cross_validate", "method": method, "folds": draw(st.sampled_from([2, 3, 2, 5]))})
    # Each boundary stands before the step at its place. Most stand at the top, and a few below the model.
    place = st.sampled_from([0] * len(steps) + [*range(len(steps))] * 2 + [len(steps)])
    places = sorted(draw(place) for _ in boundaries)
    for step in steps:
        block = BLOCKS[step["block"]]
        if issubclass(block, ColumnTransform):
            treatments = ["transform"] * 4 + ["refit"] + ["skip"] * block.keeps_columns
            step["on_test"] = draw(st.sampled_from(treatments))
    if "folds" in kinds:
        boundaries[-1]["grid"] = draw(_grid(steps[places[-1] :]))
    for at, boundary in reversed(list(zip(places, boundaries, strict=True))):
        steps.insert(at, boundary)
    return steps


@st.composite
def _blocks(draw, roles):
    suitable = [name for name, block in BLOCKS.items() if roles["task"] in block.tasks and block.kind != "boundary"]
    models = [name for name in suitable if BLOCKS[name].kind == "model"]
    others = [name for name in suitable if name not in models and (roles["time"] or name != "rolling")]
    names = draw(st.lists(st.sampled_from(others), max_size=3))
    # A second scale_target is refused, and a second polynomial makes too many columns.
    names = [name for at, name in enumerate(names) if name not in {"scale_target", "polynomial"} & set(names[:at])]
    info, steps = small_table().info, []
    shape = Shape.at_start(ResolvedRecipe(dataset=SMALL_TABLE, steps=[], **roles), info)
    has_gaps = any(info.by_name[name].missing for name in roles["features"])

    def add(name, may_pick_columns=False):
        nonlocal shape
        step = draw(_block(name))
        offered = BLOCKS[name]().columns_on_offer(shape)
        if name == "rolling":
            step["column"] = draw(st.sampled_from(["amount", *shape.number_names[:1], roles["target"]]))
            usable = step["column"] in offered and step["column"] not in set(roles["features"]) - set(shape.names)
            step["column"] = step["column"] if usable or step["column"] == "answer" else "count"
        elif name == "pca" and min(shape.numbers, len(shape.number_names)) < 2:
            step["n_components"] = 1
        elif may_pick_columns and offered and draw(st.booleans()):
            step["columns"] = draw(
                st.lists(st.sampled_from(offered), min_size=1 + (name == "pca"), max_size=3, unique=True)
            )
        steps.append(step)
        shape = BLOCKS[name].model_validate(step).reshape(shape)

    for name in [*names, draw(st.sampled_from(models))]:
        if name == "rolling" and shape.resampled:
            continue
        if has_gaps and (not BLOCKS[name].takes_gaps or draw(st.booleans())):
            has_gaps = add("impute")
        if shape.texts and (name == "smote" or name in models or draw(st.sampled_from([False, False, True]))):
            add(draw(st.sampled_from(["one_hot", "target_encode"])))
        add(name, may_pick_columns=True)
        has_gaps = has_gaps or name == "rolling"
    return steps


def _block(name):
    settings = {parameter: st.sampled_from(values) for parameter, values in PARAMETERS[name].items()}
    return st.fixed_dictionaries({"block": st.just(name), **settings})


@st.composite
def _grid(draw, below):
    lines = {f"{step['block']}.{name}": values for step in below for name, values in PARAMETERS[step["block"]].items()}
    scalers = [step["block"] for step in below if step["block"] in SCALER_CHOICES]
    if scalers and draw(st.booleans()):
        lines = {key: values for key, values in lines.items() if not key.startswith(scalers[0])}
        grid = {"scaler": draw(st.permutations(list(SCALER_CHOICES)))[:2]}
    else:
        grid = {}
    if lines:
        for key in draw(st.lists(st.sampled_from(sorted(lines)), max_size=2 - len(grid), unique=True)):
            grid[key] = draw(st.permutations(lines[key]))[:2]
    return grid or None
