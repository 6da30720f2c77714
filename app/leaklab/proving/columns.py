"""The columns that the code read, and the part that each plays: label, feature, or what the split goes by."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from leaklab.proving.inside.arrays import Array, ArrayFile
from leaklab.proving.recording import Recording, WatchedTest

FEW_VALUES, SAMPLE = 12, 5000
_DATE = re.compile(r"\d{4}[-/]\d\d?([-/]\d\d?|$)|\d\d?[-/.]\d\d?[-/.]\d{2,4}")


@dataclass(eq=False)
class ReadColumn:
    read: int
    at: int
    name: str
    first_row: int
    size: int
    noted: dict[str, Any]
    file: ArrayFile

    @property
    def texts(self) -> list[str] | None:
        return self.noted.get("texts")

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(str(self.noted["values"][1]))

    @property
    def values(self) -> Array:
        """Numbers, with NaN for a gap. A text is its place among `texts`."""
        values = self.file.read(self.noted["values"]).astype(float)
        values[~np.isfinite(values) | (values == (-1 if self.texts is not None else -(2.0**63)))] = np.nan
        return values

    @cached_property
    def is_date(self) -> bool:
        return "dates" in self.noted or bool(self.texts and all(_DATE.match(text) for text in self.texts[:20]))

    @property
    def is_prose(self) -> bool:
        return any(" " in text for text in (self.texts or [])[:20])

    def positions(self, rows: Array) -> Array:
        """Those of the rows that its table has."""
        return rows[(rows >= self.first_row) & (rows < self.first_row + self.size)] - self.first_row

    def in_order(self) -> Array | None:
        """Values that can be compared by size."""
        if self.texts is None:
            return self.values
        if not self.is_date:
            return None
        import pandas as pd

        moments = pd.to_datetime(pd.Series(self.texts), errors="coerce", format="mixed", utc=True)
        ranks: Array = np.append(moments.rank(method="dense").to_numpy(float), np.nan)
        return ranks.take(np.nan_to_num(self.values, nan=-1).astype(np.int64))

    def separates(self, train: Array, test: Array) -> int:
        """1 if all test rows have higher values than all training rows, -1 if lower, and otherwise 0."""
        values = self.in_order()
        ours, theirs = self.positions(train), self.positions(test)
        if values is None or not len(ours) or len(theirs) < 2:
            return 0
        a, b = values[ours], values[theirs]
        # The split may fall inside one day.
        below, above = (np.less_equal, np.greater_equal) if len(np.unique(a)) > FEW_VALUES else (np.less, np.greater)
        return 1 if below(a.max(), b.min()) else -1 if above(a.min(), b.max()) else 0

    def names_groups(self, train: Array, test: Array) -> bool:
        """Whether its values repeat, and yet none is on both sides."""
        values = self.values
        a, b = values[self.positions(train)], values[self.positions(test)]
        repeats = len(np.unique(a)) + len(np.unique(b)) < 0.9 * (len(a) + len(b)) - np.isnan(values).sum()
        return bool(len(a) and len(b) > 1 and repeats and not np.isin(b, a).any())


def read_columns(run: Recording, *, with_index: bool = False) -> Iterator[ReadColumn]:
    for number, read in enumerate(run.reads):
        where = read["first_row"], read["size"]
        if with_index and "index" in read:
            yield ReadColumn(number, -1, read["index"]["name"], *where, read["index"], run.file)
        for at, (name, noted) in enumerate(zip(read["names"], read["columns"], strict=True)):
            yield ReadColumn(number, at, name, *where, noted, run.file)


def label_columns(run: Recording, evaluation: WatchedTest, columns: list[ReadColumn]) -> list[ReadColumn]:
    """The column that the labels are, or were made from row by row, in every table that has it."""
    fit = evaluation.fits[-1]
    rows = fit.outer.rows
    if rows is None or not fit.y or len(y := run.file.read(fit.y)) != len(rows):
        return []
    step = max(1, len(rows) // SAMPLE)
    rows, y = rows[::step], y[::step]
    closeness = {}
    for column in columns:
        inside = (rows >= column.first_row) & (rows < column.first_row + column.size)
        if inside.sum() > len(rows) / 3:
            closeness[column] = _closeness(column.values[rows[inside] - column.first_row], y[inside])
    best = max(closeness, key=closeness.__getitem__, default=None)
    if best is None or not closeness[best]:
        return []
    return [column for column in columns if column.name == best.name]


def _closeness(values: Array, y: Array) -> int:
    known = ~np.isnan(values + y)
    values, y = values[known], y[known]
    if len(np.unique(y)) < 2:
        return 0
    if np.allclose(values, y):
        return 4
    order = np.argsort(values, kind="stable")
    rises, steps = np.diff(values[order]), np.diff(y[order])
    if steps[rises == 0].any():
        return 0
    kinds = np.count_nonzero(rises) + 1
    if kinds < len(y) / 3:
        return 3 if kinds == len(np.unique(y)) else 2
    return int((steps >= 0).all() or (steps <= 0).all())
