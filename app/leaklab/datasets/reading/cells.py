"""A column of text on its way to a type: its gaps, its different values, and whether enough of them fit."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leaklab.datasets.reading.notes import Notes, quote
from leaklab.engine.dataset import ColumnInfo, ColumnType
from leaklab.errors import LabError
from leaklab.words import count

_WORDS = ("NA", "N/A", "n.a.", "NaN", "-NaN", "NaT", "NULL", "<NA>", "\\N", "?")
_SPREADSHEET_ERRORS = ("#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")

# "Na" is left alone: it is sodium, and a name.
GAP_MARKS = frozenset({*_WORDS, *_SPREADSHEET_ERRORS, "n/a", "N.A.", "nan", "-nan", "NAN", "null", "Null"})

# Among words these can be real answers, so they are gaps only among numbers or dates.
_MARKS_AMONG_VALUES = frozenset(
    {mark.lower() for mark in GAP_MARKS}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "*", "??", "none", "nil", "missing", "unknown", "nd", "n.d."}
)
LONGEST_MARK = max(map(len, _MARKS_AMONG_VALUES))


_PROBE = 20
_SHORT_COLUMN = 500
# The multiplier of Fibonacci hashing, which spreads similar numbers evenly.
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_EMPTY_OR_MARK = GAP_MARKS | {""}
# A column is converted when nearly all of its cells fit, and most of its different values. The second share keeps
# answers such as 0, 1, 2, 3+ as text, however rare 3+ is.
_CELL_SHARE = 0.9
_DISTINCT_SHARE = 0.8


@dataclass(frozen=True)
class TypedColumn:
    info: ColumnInfo
    values: NDArray[Any]


@dataclass(frozen=True)
class Cells:
    """A column as its different values, so that each is looked at once."""

    name: str
    distinct: list[str]
    codes: NDArray[np.intp]
    """For each row its position in `distinct`, or -1 for a gap."""

    def probe(self) -> list[str]:
        """A few values from all over the column."""
        return self.distinct[:: len(self.distinct) // _PROBE + 1]

    def keep(self, wanted: list[bool]) -> "Cells":
        if all(wanted):
            return self
        positions = np.append(np.where(wanted, np.cumsum(wanted) - 1, -1), -1)
        kept = [cell for cell, keep in zip(self.distinct, wanted, strict=True) if keep]
        return Cells(self.name, kept, positions[self.codes])

    def without_gap_marks(self) -> "Cells":
        if min(map(len, self.distinct), default=0) > LONGEST_MARK:
            return self
        return self.keep([not is_gap_among_values(cell) for cell in self.distinct])

    def spread(self, values: NDArray[Any], gap: object) -> NDArray[Any]:
        """One value for each row, from one for each different cell."""
        if (self.codes < 0).any():
            values = np.append(values, np.array([gap], dtype=object if values.dtype == object else None))
        return values[self.codes]

    def rows_with(self, chosen: NDArray[np.bool_]) -> int:
        return int(np.append(chosen, False)[self.codes].sum())


def is_gap_among_values(cell: str) -> bool:
    return cell.lower() in _MARKS_AMONG_VALUES


def clean(name: str, raw: NDArray[Any], gap_marks: bool, notes: Notes) -> Cells:
    """Make cells that look the same equal: no spaces around them, and one way to store each accent."""
    codes, uniques = pd.factorize(raw)
    written: list[str] = uniques.tolist()
    cleaned = list(map(str.strip, written))
    if not unicodedata.is_normalized("NFC", "\n".join(cleaned)):
        cleaned = [unicodedata.normalize("NFC", cell) for cell in cleaned]
    cells = Cells(name, written, codes)
    if cleaned != written:
        notes.add_for_column(
            "spaces", f"In {quote(name)}, spaces around values were removed and accents stored one way."
        )
        merged, uniques = pd.factorize(np.array(cleaned, dtype=object))
        cells = Cells(name, uniques.tolist(), np.append(merged, -1)[codes])
    # pandas misses a gap mark that has spaces around it, or that stands among very long whole numbers.
    gaps = _EMPTY_OR_MARK if gap_marks else {""}
    return cells if gaps.isdisjoint(cells.distinct) else cells.keep([cell not in gaps for cell in cells.distinct])


def count_distinct(values: NDArray[Any]) -> int:
    """Of int64 or float64 values without gaps. Sorting a long column would take longer than parsing it."""
    settled = 0
    if len(values) > _SHORT_COLUMN:
        # Adding zero turns -0.0 into 0.0, so that equal values have equal bits.
        bits = (values + 0).view(np.uint64)
        size = len(bits).bit_length() + 1
        slots = ((bits * _GOLDEN_RATIO) >> np.uint64(64 - size)).view(np.int64)
        rows = np.arange(len(bits), dtype=np.int32)
        table = np.empty(1 << size, dtype=np.int32)
        table[slots] = rows
        # Each used slot keeps one row and settles that row's value. The few values that lost their slot are sorted.
        keepers = table[slots]
        settled = int(np.count_nonzero(keepers == rows))
        values = bits[bits.take(keepers) != bits]
    ordered = np.sort(values)
    repeats = int(np.count_nonzero(ordered[1:] == ordered[:-1]))
    return settled + len(ordered) - repeats


def accept(cells: Cells, fits: NDArray[np.bool_], kind: ColumnType, forced: bool, notes: Notes) -> bool:
    """Whether enough cells fit the type. Says what becomes of the others."""
    if fits.all():
        return True
    name, example = quote(cells.name), quote(cells.distinct[int(fits.argmin())])
    good, bad = cells.rows_with(fits), cells.rows_with(~fits)
    if forced and not good:
        raise LabError(
            f"{name} holds no {kind}s: it starts with {example}. Set its column type to text.",
            field="column_types",
            value=cells.name,
        )
    if forced or (good >= _CELL_SHARE * (good + bad) and fits.mean() >= _DISTINCT_SHARE):
        notes.add_for_column(
            "strays",
            f"{name} was read as {kind}s. {count(bad, 'other value')}, such as {example}, became "
            f"{'a gap' if bad == 1 else 'gaps'}. To keep every value, set its column type to text.",
        )
        return True
    if good >= bad:
        note_text(cells, f"{example} is not a {kind}", kind, notes)
    return False


def note_text(cells: Cells, reason: str, kind: ColumnType, notes: Notes) -> None:
    notes.add_for_column(
        "kept as text",
        f"{quote(cells.name)} was read as text, because {reason}. If it holds {kind}s, set its column type to {kind}.",
    )
