"""A data set turned into arrays, by the roles that a recipe gives its columns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from leaklab.engine.dataset import Dataset, Task
from leaklab.engine.errors import RecipeError
from leaklab.engine.recipe import Roles
from leaklab.engine.rows import Array, Columns, Rows, TextColumn
from leaklab.engine.words import count, listing

SAMPLE_SEED = 0


@dataclass(eq=False)
class Table:
    """For classification `y` holds positions in `classes`. `source_rows` are positions in the data set."""

    X: Array
    y: Array
    columns: Columns
    task: Task
    classes: tuple[str, ...]
    source_rows: Array
    group_of: Array | None = None
    groups: tuple[str, ...] = ()
    subject_of: Array | None = None
    time_of: Array | None = None
    notes: dict[str, str] = field(default_factory=dict)

    def rows(self) -> Rows:
        return Rows(self.X, self.y, np.arange(len(self.y)), self.columns)

    @cached_property
    def content_of(self) -> Array:
        """Equal for rows that agree in every feature and in the target."""
        hashes = pd.util.hash_array(np.column_stack([self.X, self.y]).ravel() + 0.0, categorize=False)
        mixers = np.random.RandomState(0).randint(1, 2**62, self.X.shape[1] + 1, dtype=np.uint64) * 2 + 1
        mixed: Array = (hashes.reshape(len(self.y), -1) * mixers).sum(axis=1)
        return mixed


def make_table(dataset: Dataset, roles: Roles, sample: int | None = None) -> Table:
    """`roles` must be resolved."""
    assert roles.target is not None and roles.features is not None and roles.task is not None
    frame, info = dataset.frame, dataset.info
    kept, notes = _usable_rows(dataset, roles, sample)
    if len(kept) < len(frame):
        frame = frame.iloc[kept]
    numbers = [name for name in roles.features if info.by_name[name].type != "text"]
    texts = {name: _codes(frame[name]) for name in roles.features if info.by_name[name].type == "text"}
    dates = {name: as_numbers(frame[name]) for name in numbers if info.by_name[name].type == "date"}
    X = np.column_stack(
        [
            frame[numbers].assign(**dates).to_numpy(dtype=float),
            *(np.where(codes < 0, np.nan, codes) for codes, _ in texts.values()),
        ]
    )
    columns = Columns(tuple(numbers), tuple(TextColumn(name, values) for name, (_, values) in texts.items()))
    y, classes = (
        _codes(frame[roles.target]) if roles.task == "classification" else (as_numbers(frame[roles.target]), ())
    )
    if classes and roles.target == info.target and len(info.class_names) == len(classes):
        classes = info.class_names
    table = Table(np.ascontiguousarray(X), y, columns, roles.task, classes, kept, notes=notes)
    if roles.group is not None:
        codes, values = _codes(frame[roles.group])
        table.group_of, table.groups = np.where(codes < 0, len(values), codes), (*values, "no group")
    if roles.subject is not None:
        table.subject_of = _codes(subjects(frame[roles.subject], roles.subject_separator))[0]
    if roles.time is not None:
        table.time_of = as_numbers(frame[roles.time])
    return table


def subjects(column: "pd.Series[Any]", separator: str | None) -> "pd.Series[Any]":
    return column if separator is None else column.astype(str).str.rsplit(separator, n=1).str[0]


def as_numbers(column: "pd.Series[Any]") -> Array:
    """Dates count days since 1970."""
    if column.dtype.kind == "M":
        column = (column - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(days=1)
    return column.to_numpy(dtype=float)


def _usable_rows(dataset: Dataset, roles: Roles, sample: int | None) -> tuple[Array, dict[str, str]]:
    kept, notes = np.arange(len(dataset.frame)), {}
    needed = [name for name in (roles.target, roles.subject, roles.time) if name and dataset.info.by_name[name].missing]
    if needed:
        kept = np.flatnonzero(dataset.frame[needed].notna().all(axis=1))
        left_out = count(len(dataset.frame) - len(kept), "row")
        notes["rows_left_out"] = f"Left out: {left_out} with a gap in {listing(needed, joiner='or')}."
    if len(kept) < 2:
        raise RecipeError(
            f"Only {count(len(kept), 'row')} can be used, which is too few to learn from.", field="dataset"
        )
    if sample is not None and len(kept) > sample:
        notes["sampled"] = f"This ran on a random sample of {sample:,} of the {len(kept):,} rows (seed {SAMPLE_SEED})."
        kept = kept[np.sort(np.random.RandomState(SAMPLE_SEED).choice(len(kept), sample, replace=False))]
    return kept, notes


def _codes(column: "pd.Series[Any]") -> tuple[Array, tuple[str, ...]]:
    codes, values = pd.factorize(column, sort=True)
    whole = values.dtype.kind == "f" and bool(np.all(np.asarray(values) % 1 == 0))
    return codes, tuple(f"{value:.0f}" if whole else str(value) for value in values)
