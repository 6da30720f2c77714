"""Recipes that the lessons show, and rare ones that a random draw could miss."""

from leaklab.engine.recipe import Recipe


def recipe(dataset, *steps, **fields):
    blocks = [{"block": step} if isinstance(step, str) else step for step in steps]
    return Recipe(dataset=dataset, steps=blocks, **{"splits": 2} | fields)


def block(name, **parameters):
    return {"block": name, **parameters}


def search(grid, **parameters):
    return block("cross_validate", folds=2, grid=grid, **parameters)


STRATIFIED = block("split", method="stratified", test_size=0.3)
REFITTED = block("standard_scaler", on_test="refit")
BY_TIME = block("split", method="by_time")
BOOSTING = block("boosting", max_iter=5)
CODED = ["size", "sex", "smoker", "day", "time"]
NUMBERS = {"target": "kind", "features": ["a", "b", "c"]}

EXAMPLES = {
    "honest": recipe("penguins", STRATIFIED, "standard_scaler", "knn", seed=1),
    "scaled before the split": recipe("cancer", "minmax_scaler", "split", "svm"),
    "refitted": recipe("wine", "split", REFITTED, "knn"),
    "refitted by group": recipe("penguins", STRATIFIED, REFITTED, "knn", arrival={"mode": "by_group"}),
    "refitted by class": recipe("cancer", "split", REFITTED, "svm", arrival={"mode": "by_class"}),
    "refitted on each row": recipe("wine", "split", REFITTED, "knn", arrival={"mode": "one_at_a_time"}),
    "test rows unscaled": recipe("wine", "split", block("standard_scaler", on_test="skip"), "knn"),
    "no split": recipe("wine", "standard_scaler", "knn"),
    "selected on all rows": recipe("noise", block("select_k_best", k=20), "cross_validate", "logistic"),
    "scaled once, then searched": recipe("cancer", "split", "minmax_scaler", search({"svm.C": [0.1, 10]}), "svm"),
    "split by subject": recipe("patients", block("split", method="by_subject"), "standard_scaler", "knn"),
    "subjects mixed": recipe("patients", "split", "knn"),
    "split by time": recipe("drift", block("split", method="by_time"), "cross_validate", "ridge", metric="mae"),
    "time shuffled": recipe("drift", "split", "knn"),
    "heater": recipe("tclab", "split", "minmax_scaler", "scale_target", "knn"),
    # Many tips are equally far apart, so this one agrees only if the scaler agrees to the last bit.
    "text scaled before the split": recipe("tips", "standard_scaler", "split", "one_hot", "knn", splits=5),
    "gaps and text": recipe("penguins_full", "split", "impute", "standard_scaler", "one_hot", "knn"),
    "oversampled before the split": recipe("rare", "oversample", "split", "tree", metric="f1"),
    "oversampled inside a search": recipe(
        "rare", "split", search({"knn.n_neighbors": [1, 9]}), "standard_scaler", "oversample", "knn"
    ),
    "target scaled before the split": recipe(
        "drift", "scale_target", "split", search({"svm.C": [0.1, 10]}), "svm", metric="mae"
    ),
    "model above the folds": recipe("wine", "split", "tree", "cross_validate"),
    "nested search by subject": recipe("patients", search({"knn.n_neighbors": [1, 9]}, method="by_subject"), "knn"),
    "nested search that refits": recipe("wine", search({"scaler": ["none", "minmax_scaler"]}), REFITTED, "knn"),
    "sampled, with gaps in the target": recipe(
        "small", "split", "knn", **NUMBERS | {"target": "kind_with_gaps"}, sample=50, metric="f1"
    ),
    "group means by hand": recipe("loans", block("target_encode", cross_fit=False), "split", "logistic"),
    "group means in a pipeline": recipe("loans", "split", block("target_encode", cross_fit=False), BOOSTING),
    "a centred window": recipe("drift", block("rolling", reach="centred"), BY_TIME, "ridge"),
    "windows to pick from": recipe(
        "drift", BY_TIME, search({"rolling.reach": ["past", "present"]}), "rolling", "impute", "ridge"
    ),
    "chosen columns": recipe(
        "tips", "split", block("standard_scaler", columns=["total_bill"]), block("one_hot", columns=CODED), "knn"
    ),
    "smote before a split by subject": recipe(
        "small", "smote", block("split", method="by_subject"), "logistic", **NUMBERS, subject="person", metric="roc_auc"
    ),
    "smote inside the folds": recipe("rare", "cross_validate", "smote", "svm", metric="average_precision"),
    "a given split": recipe("small", block("split", method="given"), "knn", **NUMBERS, part="side", drop_copies=True),
    "days that repeat": recipe("small", BY_TIME, "cross_validate", "tree", **NUMBERS, time="day", sample=60),
    "subject prefixes": recipe(
        "small", block("split", method="by_subject"), "knn", **NUMBERS, subject="visit", subject_separator="-"
    ),
    "a text column is dropped": recipe(
        "small",
        "split",
        "impute",
        REFITTED,
        "one_hot",
        "knn",
        target="kind",
        features=["a", "seldom", "size"],
        splits=8,
    ),
}
