"""Cuts rows into training and held-out positions, exactly as scikit-learn does, and held-out rows into batches."""

import math

import numpy as np
from sklearn import model_selection

from leaklab.engine.blocks.boundaries import FoldMethod, Split
from leaklab.engine.recipe import Arrival
from leaklab.engine.rows import Array, Rows
from leaklab.engine.table import TEST_PART
from leaklab.errors import RecipeError
from leaklab.words import count, listing

Cut = tuple[Array, Array]


def split_positions(split: Split, rows: Rows, seed: int) -> Cut:
    """The rows of `train_test_split`, in its order. Its splitters are called directly to spare its overhead."""
    cut: Cut
    if split.method == "given":
        return _given(rows)
    if split.method == "by_subject":
        _check_sizes(split, len(np.unique(rows.subjects)), "subject")
        by_subject = model_selection.GroupShuffleSplit(1, test_size=split.test_size, random_state=seed)
        cut = next(by_subject.split(rows.ids, groups=rows.subjects))
        return cut
    n_train, n_test = _check_sizes(split, len(rows), "row")
    if split.method == "by_time":
        return _in_time(rows, n_train, len(rows), "Lower the test share")
    labels = rows.table.strata[rows.ids]
    if split.method == "stratified":
        _check_strata(labels, rows.table.classes, min(n_train, n_test))
    splitter = model_selection.ShuffleSplit if split.method == "random" else model_selection.StratifiedShuffleSplit
    cut = next(splitter(1, test_size=n_test, train_size=n_train, random_state=seed).split(rows.ids, labels))
    return cut


def fold_positions(folds: int, method: FoldMethod | None, rows: Rows) -> list[Cut]:
    if method == "by_subject":
        _check_folds(folds, len(np.unique(rows.subjects)), "subjects")
        return list(model_selection.GroupKFold(folds).split(rows.ids, groups=rows.subjects))
    if method == "by_time":
        _check_folds(folds, len(rows) - 1, "rows after the first")
        cuts = model_selection.TimeSeriesSplit(folds).split(rows.ids)
        return [_in_time(rows, test[0], test[-1] + 1, "Use fewer folds") for _, test in cuts]
    if method == "auto" and rows.table.classes:
        labels = rows.table.strata[rows.ids]
        _check_folds(folds, int(np.bincount(labels).max()), "rows in the largest class")
        return list(model_selection.StratifiedKFold(folds).split(rows.ids, labels))
    _check_folds(folds, len(rows), "rows")
    return list(model_selection.KFold(folds).split(rows.ids))


def _given(rows: Rows) -> Cut:
    is_test = rows.table.test_part_of[rows.ids]
    if is_test.all() or not is_test.any():
        found, lacking = ("Every", "learn from") if is_test.all() else ("No", "test on")
        raise RecipeError(
            f"{found} row says “{TEST_PART}” in the part column, so the given split has nothing to {lacking}. "
            "Pick another part column, or another method for the split.",
            setting="method",
            value="given",
        )
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def _in_time(rows: Rows, start: int, end: int, way_out: str) -> Cut:
    """Hold back from `start` to `end` in time order, with every earlier row that shares the moment of the cut."""
    order = np.argsort(rows.times, kind="stable")
    times = rows.times[order]
    cut = int(np.searchsorted(times, times[start]))
    if cut == 0:
        raise RecipeError(
            f"The first {count(start + 1, 'row')} all share one moment, so a split by time leaves none to learn from. "
            f"{way_out}, or pick a finer time column."
        )
    return order[:cut], order[cut:end]


def _check_sizes(split: Split, total: int, noun: str) -> tuple[int, int]:
    n_test = math.ceil(split.test_size * total)
    if n_test >= total:
        raise RecipeError(
            f"A test share of {split.test_size:g} of {count(total, noun)} leaves none for training. "
            f"Lower the test share, or use more {noun}s."
        )
    return total - n_test, n_test


def _check_strata(y: Array, classes: tuple[str, ...], smaller_side: int) -> None:
    sizes = np.bincount(y)
    if lonely := [classes[label] for label in np.flatnonzero(sizes == 1)]:
        raise RecipeError(
            f"A stratified split puts every class on both sides, but class {listing(lonely)} has only one row. "
            "Use the random method, add rows of that class, or merge it with another."
        )
    if smaller_side < np.count_nonzero(sizes):
        raise RecipeError(
            f"A stratified split puts all {np.count_nonzero(sizes)} classes on both sides, but one side has only "
            f"{count(smaller_side, 'row')}. Move the test share towards 0.5, or use the random method."
        )


def _check_folds(folds: int, available: int, what: str) -> None:
    if folds > available:
        raise RecipeError(
            f"{folds} folds need at least {folds} {what}, and there are {available}. "
            "Use fewer folds, or another method."
        )


def batch_numbers(arrival: Arrival, rows: Rows) -> Array:
    """Each row's batch, numbered from 0 without gaps."""
    if arrival.mode in ("by_group", "by_class"):
        numbers: Array = np.unique(_labels(arrival, rows)[0], return_inverse=True)[1]
        return numbers
    size = {"all_at_once": len(rows), "one_at_a_time": 1}.get(arrival.mode, min(arrival.batch_size, len(rows)))
    return np.arange(len(rows)) // size


def batch_names(arrival: Arrival, rows: Rows) -> list[str]:
    if arrival.mode in ("by_group", "by_class"):
        labels, names = _labels(arrival, rows)
        return [names[label] for label in np.unique(labels)]
    if arrival.mode == "all_at_once":
        return ["Test rows"]
    noun = "Batch" if arrival.mode == "batches" else "Test row"
    return [f"{noun} {i + 1}" for i in range(batch_numbers(arrival, rows).max() + 1)]


def _labels(arrival: Arrival, rows: Rows) -> tuple[Array, tuple[str, ...]]:
    table = rows.table
    if arrival.mode == "by_class":
        return table.strata[rows.ids], table.classes
    return table.group_of[rows.ids], table.groups
