"""One split of the rows, and the changes that keep it as it is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leaklab.proving.changes import RowChange, first_copies
from leaklab.proving.columns import FEW_VALUES, ReadColumn, label_columns, read_columns
from leaklab.proving.inside.arrays import UNKNOWN, Array
from leaklab.proving.recording import ModelCall, Recording, WatchedTest, distinct
from leaklab.words import count


@dataclass(eq=False)
class HeldOut:
    """One set of held-out rows, with every evaluation on it."""

    run: Recording
    evaluations: list[WatchedTest]
    only_chooses: bool = False
    """Its score picks a model, and a fair test follows."""

    @cached_property
    def test(self) -> Array:
        return self.evaluations[0].test

    @cached_property
    def train(self) -> Array:
        return distinct(np.concatenate([evaluation.train for evaluation in self.evaluations]))

    @property
    def in_folds(self) -> bool:
        return self.evaluations[0].in_folds

    @property
    def fits(self) -> list[ModelCall]:
        fits = {fit for evaluation in self.evaluations for fit in evaluation.fits}
        return sorted(fits, key=lambda fit: fit.number)

    @property
    def predictions(self) -> list[ModelCall]:
        calls = (call for evaluation in self.evaluations for call in evaluation.predictions)
        return sorted(calls, key=lambda call: call.number)

    @cached_property
    def columns(self) -> list[ReadColumn]:
        return list(read_columns(self.run))

    @cached_property
    def labels(self) -> list[ReadColumn]:
        return label_columns(self.run, self.evaluations[-1], self.columns)

    @property
    def has_labels(self) -> bool:
        return any(len(label.positions(self.test)) for label in self.labels)

    @cached_property
    def features(self) -> list[ReadColumn]:
        """Not the columns that tell the sides apart, since the split may go by them."""
        train, test = self.train, self.test
        others = (column for column in self.columns if column not in self.labels and not column.is_date)
        return [
            column for column in others if not column.separates(train, test) and not column.names_groups(train, test)
        ]

    @cached_property
    def _copies(self) -> Array:
        return first_copies(self.columns)

    @property
    def is_made_uneven(self) -> bool:
        """Whether the classes are much less even in the rows that are used than in all that were read."""
        label, rows = self.labels[0], np.concatenate([self.train, self.test])
        every, some = (
            np.unique(part, return_counts=True)[1] for part in (label.values, label.values[label.positions(rows)])
        )
        return len(every) <= FEW_VALUES and bool(some.min() / some.max() < every.min() / every.max() / 2)

    def named(self, rows: int) -> str:
        if self.in_folds:
            return f"{count(rows, 'row')} that a fold holds back"
        return count(rows, "validation row" if self.only_chooses else "test row")

    def change(self, rows: Array, columns: list[ReadColumn]) -> RowChange:
        used = distinct(np.concatenate([self.train, self.test]))
        if not any((own := fit.outer.rows) is None or (own == UNKNOWN).any() for fit in self.fits):
            # Copies that the code drops must stay copies.
            is_copy = np.isin(self._copies, self._copies[rows])
            is_copy[used], is_copy[rows] = False, True
            rows = np.flatnonzero(is_copy)
        return RowChange(rows, columns, self.labels, used, self._copies)

    def halves(self) -> tuple[Array, Array]:
        """The earlier held-out rows and the later, by what the split went by, or else by their order in the file."""
        times = np.arange(len(self._copies), dtype=float)
        if self.test.max() < self.train.min() and not self.in_folds:
            times = -times
        for column in sorted(read_columns(self.run, with_index=True), key=lambda column: not column.is_date):
            if (way := column.separates(self.train, self.test)) and (values := column.in_order()) is not None:
                times[column.first_row : column.first_row + column.size] = way * values
                break
        return self.cut(self.test, times[self.test])

    def cut(self, rows: Array, times: Array) -> tuple[Array, Array]:
        """Near the middle, and if it can just after a gap, where a fill from below would show."""
        order = times.argsort(kind="stable")
        rows, times, gaps = rows[order], times[order], np.zeros(len(self._copies), np.int32)
        for column in self.columns:
            gaps[column.first_row : column.first_row + column.size] += np.isnan(column.values)
        middle = len(rows) // 2
        after_gap = np.searchsorted(times, times[np.flatnonzero(np.diff(gaps[rows]) < 0)], side="right")
        after_gap = after_gap[abs(after_gap - middle) < 0.3 * len(rows)]
        at = np.searchsorted(times, times[after_gap[abs(after_gap - middle).argmin()] if len(after_gap) else middle])
        return rows[:at], rows[at:]
