"""A table as arrays, and its rows on their way through a pipeline."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leaklab.engine.dataset import Task
from leaklab.words import figure

Array = NDArray[Any]
T = TypeVar("T")


@dataclass(frozen=True)
class TextColumn:
    """A text column is held as positions in its sorted `values`, so it sorts and ties as the strings would."""

    name: str
    values: tuple[str, ...] | None = None
    """None for a number column whose numbers are taken as codes."""

    def word(self, code: float) -> str:
        if np.isnan(code):
            return "gap"
        return figure(code, 12).replace(",", "") if self.values is None else self.values[int(code)]


@dataclass(frozen=True)
class Columns:
    """Number columns always come first, then text."""

    numbers: tuple[str, ...]
    texts: tuple[TextColumn, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.numbers + tuple(text.name for text in self.texts)

    def without(self, names: Collection[str]) -> "Columns":
        return Columns(
            tuple(name for name in self.numbers if name not in names),
            tuple(text for text in self.texts if text.name not in names),
        )


@dataclass(eq=False)
class Rows:
    """`ids` are positions in the table. They follow a row through every split and copy.

    A made-up row has the id, and so the subject and the time, of the real row that it started from.
    """

    X: Array
    y: Array
    ids: Array
    columns: Columns
    table: "Table"
    mixed_from: Array | None = None
    """Once some rows are made up: for each row, the ids of all the real rows that went into it."""
    windows: tuple[str, ...] = ()
    """The columns that windows have added so far, so that the next gets a name of its own."""
    _derived: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    _derived_for_seed: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    _seed: int | None = None

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def parents(self) -> Array:
        return self.ids[:, None] if self.mixed_from is None else self.mixed_from

    @property
    def subjects(self) -> Array:
        subjects: Array = self.table.subject_of[self.ids]
        return subjects

    @property
    def times(self) -> Array:
        times: Array = self.table.time_of[self.ids]
        return times

    def sharing_with(self, others: "Rows") -> int:
        """How many of these rows come, at least in part, from a real row that one of the others comes from."""
        return int(np.isin(self.parents, others.parents).any(axis=1).sum())

    def take(self, positions: Array) -> "Rows":
        mixed_from = None if self.mixed_from is None else self.mixed_from[positions]
        X, y, ids = self.X[positions], self.y[positions], self.ids[positions]
        return Rows(X, y, ids, self.columns, self.table, mixed_from, self.windows)

    def with_values(self, X: Array, columns: Columns | None = None) -> "Rows":
        return Rows(X, self.y, self.ids, columns or self.columns, self.table, self.mixed_from, self.windows)

    def with_target(self, y: Array) -> "Rows":
        return Rows(self.X, y, self.ids, self.columns, self.table, self.mixed_from, self.windows)

    def select(self, columns: Columns) -> "Rows":
        # Laid out column by column, as in a DataFrame, so that sums round as they do in a ColumnTransformer.
        place = {name: i for i, name in enumerate(self.columns.names)}
        return self.with_values(np.asfortranarray(self.X[:, [place[name] for name in columns.names]]), columns)

    def beside(self, others: "Rows") -> "Rows":
        """The columns of both. Within the numbers and within the text, these come first."""
        own, other = len(self.columns.numbers), len(others.columns.numbers)
        parts = self.X[:, :own], others.X[:, :other], self.X[:, own:], others.X[:, other:]
        columns = Columns(self.columns.numbers + others.columns.numbers, self.columns.texts + others.columns.texts)
        return self.with_values(np.ascontiguousarray(np.hstack(parts)), columns)

    def once(self, key: Hashable, seed: int | None, make: Callable[[], T]) -> T:
        """Make something from these rows once, so that recipes with a common start share their splits and fits.

        What depends on a seed is kept only until the next seed, which keeps memory flat over many splits.
        """
        if seed is not None and seed != self._seed:
            self._seed, self._derived_for_seed = seed, {}
        made = self._derived if seed is None else self._derived_for_seed
        if key not in made:
            made[key] = make()
        found: T = made[key]
        return found


def _not_named() -> Array:
    return np.empty(0)


@dataclass(eq=False)
class Table:
    """For classification `y` holds positions in `classes`. `source_rows` are positions in the data set.

    An array ending in `_of` has an entry for each row, and is empty where that role is not named.
    """

    X: Array
    y: Array
    columns: Columns
    task: Task
    classes: tuple[str, ...]
    source_rows: Array
    frame: pd.DataFrame
    target: str
    strata: Array
    """The labels that a stratified cut goes by. A proof changes a label, and must get the same cut."""
    groups: tuple[str, ...] = ()
    group_of: Array = field(default_factory=_not_named)
    subject_of: Array = field(default_factory=_not_named)
    time_of: Array = field(default_factory=_not_named)
    test_part_of: Array = field(default_factory=_not_named)
    notes: dict[str, str] = field(default_factory=dict)
    not_yet_known: frozenset[str] = frozenset()
    """For rows in real use: the columns that are filled in only after a row is predicted. The target is one."""

    def rows(self) -> Rows:
        return Rows(self.X, self.y, np.arange(len(self.y)), self.columns, self)

    @property
    def subjects_repeat(self) -> bool:
        return len(self.subject_of) > 0 and self.subject_of.max() + 1 < len(self.subject_of)

    @cached_property
    def shared_moments(self) -> int:
        """How many rows have the time, and the subject if there is one, of an earlier row."""
        moments = pd.DataFrame({"time": self.time_of, "subject": self.subject_of if len(self.subject_of) else 0})
        return int(moments.duplicated().sum())

    @cached_property
    def window_means(self) -> dict[str, Array]:
        """By window. Every split has the same."""
        return {}

    def numbers_in(self, name: str) -> Array:
        """A column as it stands before any step. A target of two words counts as 0 and 1."""
        if name in self.columns.numbers and name not in self.not_yet_known:
            return self.X[:, self.columns.numbers.index(name)]
        if name != self.target:
            return as_numbers(self.frame[name])
        is_coded = self.classes and self.frame[name].dtype.kind in "iuf"
        numbers: Array = np.unique(self.frame[name])[self.y] if is_coded else self.y
        return numbers.astype(float)

    def with_value(self, row: int, column: int, value: float) -> "Table":
        changed = replace(self, X=self.X.copy())
        changed.X[row, column] = value
        return changed

    def with_label(self, row: int, label: float) -> "Table":
        changed = replace(self, y=self.y.copy())
        changed.y[row] = label
        return changed

    @cached_property
    def content_of(self) -> Array:
        """Equal for rows that agree in every feature and in the target."""
        hashes = pd.util.hash_array(np.column_stack([self.X, self.y]).ravel() + 0.0, categorize=False)
        mixers = np.random.RandomState(0).randint(1, 2**62, self.X.shape[1] + 1, dtype=np.uint64) * 2 + 1
        mixed: Array = (hashes.reshape(len(self.y), -1) * mixers).sum(axis=1)
        return mixed


def as_numbers(column: "pd.Series[Any]") -> Array:
    """Dates count days since 1970."""
    if column.dtype.kind == "M":
        column = (column - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(days=1)
    return column.to_numpy(dtype=float)
