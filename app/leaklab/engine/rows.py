"""Rows on their way through a pipeline."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
T = TypeVar("T")


@dataclass(frozen=True)
class TextColumn:
    """A text column is held as positions in its sorted `values`, so it sorts and ties as the strings would."""

    name: str
    values: tuple[str, ...]

    def word(self, code: float) -> str:
        return "gap" if np.isnan(code) else self.values[int(code)]


@dataclass(frozen=True)
class Columns:
    """Number columns always come first, then text."""

    numbers: tuple[str, ...]
    texts: tuple[TextColumn, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.numbers + tuple(text.name for text in self.texts)


@dataclass(eq=False)
class Rows:
    """`ids` are positions in the table. They follow a row through every split and copy."""

    X: Array
    y: Array
    ids: Array
    columns: Columns
    _derived: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    _derived_for_seed: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    _seed: int | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, positions: Array) -> "Rows":
        return Rows(self.X[positions], self.y[positions], self.ids[positions], self.columns)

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
