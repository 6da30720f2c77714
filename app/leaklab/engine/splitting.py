"""Cuts rows into training and held-out positions, exactly as scikit-learn does."""

import math
from collections.abc import Iterator

import numpy as np
from sklearn import model_selection

from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.errors import RecipeError
from leaklab.engine.rows import Array
from leaklab.engine.table import Table
from leaklab.engine.words import count, listing

Cut = tuple[Array, Array]


def split_positions(split: Split, ids: Array, table: Table, seed: int) -> Cut:
    """The rows of `train_test_split`, in its order. Its splitters are called directly to spare its overhead."""
    if split.method == "by_subject":
        subject_of = _subjects(ids, table)
        _check_sizes(split, len(np.unique(subject_of)), "subject")
        by_subject = model_selection.GroupShuffleSplit(1, test_size=split.test_size, random_state=seed)
        return _first(by_subject.split(ids, groups=subject_of))
    n_train, n_test = _check_sizes(split, len(ids), "row")
    if split.method == "by_time":
        order = _time_order(ids, table)
        return order[:n_train], order[n_train:]
    if split.method == "random":
        return _first(
            model_selection.ShuffleSplit(1, test_size=n_test, train_size=n_train, random_state=seed).split(ids)
        )
    _check_strata(table.y[ids], table, min(n_train, n_test))
    stratified = model_selection.StratifiedShuffleSplit(1, test_size=n_test, train_size=n_train, random_state=seed)
    return _first(stratified.split(ids, table.y[ids]))


def fold_method(folds: CrossValidate, split: Split | None) -> str:
    if folds.method == "auto" and split and split.method in ("by_subject", "by_time"):
        return split.method
    return folds.method


def fold_positions(folds: CrossValidate, split: Split | None, ids: Array, table: Table) -> list[Cut]:
    method = fold_method(folds, split)
    if method == "by_subject":
        subject_of = _subjects(ids, table)
        _check_folds(folds, len(np.unique(subject_of)), "subjects")
        return list(model_selection.GroupKFold(folds.folds).split(ids, groups=subject_of))
    if method == "by_time":
        _check_folds(folds, len(ids) - 1, "rows after the first")
        order = _time_order(ids, table)
        return [(order[train], order[test]) for train, test in model_selection.TimeSeriesSplit(folds.folds).split(ids)]
    if method == "auto" and table.task == "classification":
        _check_folds(folds, int(np.bincount(table.y[ids]).max()), "rows in the largest class")
        return list(model_selection.StratifiedKFold(folds.folds).split(ids, table.y[ids]))
    _check_folds(folds, len(ids), "rows")
    return list(model_selection.KFold(folds.folds).split(ids))


def _first(cuts: Iterator[Cut]) -> Cut:
    return next(cuts)


def _subjects(ids: Array, table: Table) -> Array:
    assert table.subject_of is not None
    subject_of: Array = table.subject_of[ids]
    return subject_of


def _time_order(ids: Array, table: Table) -> Array:
    assert table.time_of is not None
    return np.argsort(table.time_of[ids], kind="stable")


def _check_sizes(split: Split, total: int, noun: str) -> tuple[int, int]:
    n_test = math.ceil(split.test_size * total)
    if n_test >= total:
        raise RecipeError(
            f"A test share of {split.test_size:g} of {count(total, noun)} leaves none for training. "
            f"Lower the test share, or use more {noun}s."
        )
    return total - n_test, n_test


def _check_strata(y: Array, table: Table, smaller_side: int) -> None:
    sizes = np.bincount(y)
    if lonely := [table.classes[label] for label in np.flatnonzero(sizes == 1)]:
        raise RecipeError(
            f"A stratified split puts every class on both sides, but class {listing(lonely)} has only one row. "
            "Use the random method, add rows of that class, or merge it with another."
        )
    if smaller_side < np.count_nonzero(sizes):
        raise RecipeError(
            f"A stratified split puts all {np.count_nonzero(sizes)} classes on both sides, but one side has only "
            f"{count(smaller_side, 'row')}. Move the test share towards 0.5, or use the random method."
        )


def _check_folds(folds: CrossValidate, available: int, what: str) -> None:
    if folds.folds > available:
        raise RecipeError(
            f"{folds.folds} folds need at least {folds.folds} {what}, and there are {available}. "
            "Use fewer folds, or another method."
        )
