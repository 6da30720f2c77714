"""Rows on their way through a pipeline."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from leaklab.words import figure

if TYPE_CHECKING:
    from leaklab.engine.table import Table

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
