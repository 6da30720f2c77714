"""A data set turned into arrays, by the roles that a recipe gives its columns."""

from typing import Any

import numpy as np
import pandas as pd

from leaklab.engine.dataset import Dataset
from leaklab.engine.recipe import ResolvedRecipe
from leaklab.engine.row_choice import choose_rows, subjects
from leaklab.engine.rows import Array, Columns, Rows, Table, TextColumn, as_numbers

TEST_PART = "test"


def make_table(dataset: Dataset, recipe: ResolvedRecipe) -> Table:
    frame, info = dataset.frame, dataset.info
    kept, notes = choose_rows(dataset, recipe)
    if len(kept) < len(frame):
        frame = frame.iloc[kept]
    numbers = [name for name in recipe.features if info.by_name[name].type != "text"]
    texts = {name: _codes(frame[name]) for name in recipe.features if info.by_name[name].type == "text"}
    dates = {name: as_numbers(frame[name]) for name in numbers if info.by_name[name].type == "date"}
    X = np.column_stack(
        [
            frame[numbers].assign(**dates).to_numpy(dtype=float),
            *(np.where(codes < 0, np.nan, codes) for codes, _ in texts.values()),
        ]
    )
    columns = Columns(tuple(numbers), tuple(TextColumn(name, values) for name, (_, values) in texts.items()))
    target = frame[recipe.target]
    y, classes = _codes(target) if recipe.task == "classification" else (as_numbers(target), ())
    if classes and recipe.target == info.target and len(info.class_names) == len(classes):
        classes = info.class_names
    table = Table(np.ascontiguousarray(X), y, columns, recipe.task, classes, kept, frame, recipe.target, y, notes=notes)
    if recipe.group is not None:
        codes, values = _codes(frame[recipe.group])
        table.group_of, table.groups = np.where(codes < 0, len(values), codes), (*values, "no group")
    if recipe.subject is not None:
        table.subject_of = _codes(subjects(frame[recipe.subject], recipe.subject_separator))[0]
    if recipe.time is not None:
        table.time_of = as_numbers(frame[recipe.time])
    if recipe.part is not None:
        table.test_part_of = (frame[recipe.part] == TEST_PART).to_numpy()
    return table


def loose_rows(X: Array, names: tuple[str, ...]) -> Rows:
    """Numbers that come from no data set, and have no target."""
    y = np.zeros(len(X))
    return Table(X, y, Columns(names), "regression", (), np.arange(len(X)), pd.DataFrame(), "", y).rows()


def _codes(column: "pd.Series[Any]") -> tuple[Array, tuple[str, ...]]:
    codes, values = pd.factorize(column, sort=True)
    whole = values.dtype.kind == "f" and bool(np.all(np.asarray(values) % 1 == 0))
    return codes, tuple(f"{value:.0f}" if whole else str(value) for value in values)
