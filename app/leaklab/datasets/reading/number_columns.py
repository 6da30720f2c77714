"""Convert a column to numbers, and find those such as -999 that stand for a gap."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaklab.datasets.reading.cells import Cells, TypedColumn, accept, count_distinct, note_text
from leaklab.datasets.reading.notes import Notes, listing, quote
from leaklab.datasets.reading.numerals import Marks, Numeral, read_numeral
from leaklab.datasets.reading.parsing import EXACT_LIMIT
from leaklab.engine.dataset import ColumnInfo
from leaklab.words import count

_CODE = re.compile(r"0[0-9]+")
_LETTERED_CODE = re.compile(r"[A-Za-z]{1,3}-?[0-9][0-9A-Za-z.]*")
_INFINITY = re.compile(r"[-+−]?(inf|infinity|∞)", re.IGNORECASE)
_LONG_WHOLE = re.compile(r"-?[0-9]{16,}")
_USUAL_STAND_IN = re.compile(r"-9+|-[1-9]0{2,}|9{2,}")
_LEAST_CELLS = 3
_LEAST_OTHER_VALUES = 5


def number_column(name: str, values: NDArray[Any]) -> TypedColumn:
    present, whole = values, True
    if values.dtype == np.float64:
        if np.count_nonzero(is_gap := np.isnan(values)):
            present = values[~is_gap]
        whole = bool(len(present)) and present[0].is_integer() and bool((present == np.rint(present)).all())
        # 12.0 and 12 are the same table.
        if whole and len(present) == len(values) and np.abs(present).max() < EXACT_LIMIT:
            values = values.astype(np.int64)
    missing = len(values) - len(present)
    return TypedColumn(
        ColumnInfo(name=name, type="number", missing=missing, distinct=count_distinct(present), whole=whole), values
    )


def as_numbers(cells: Cells, forced: bool, marks: Marks, notes: Notes) -> TypedColumn | None:
    if not forced and (code := next(filter(_CODE.fullmatch, cells.distinct), None)):
        note_text(cells, f"{quote(code)} starts with a zero, like a code", "number", notes)
        return None
    numerals, marks = _read_numerals(cells, marks)
    units = sorted({numeral.unit for numeral in numerals if numeral and numeral.unit})
    if len(units) > 1 and not forced:
        note_text(cells, f"it mixes the units {listing(units, 3)}", "number", notes)
        return None
    plain = [numeral.plain if numeral else "nan" for numeral in numerals]
    numbers = _convert(plain)
    has_gaps = bool((cells.codes < 0).any())
    if (numbers.dtype != np.int64 or has_gaps) and (long := next(filter(_LONG_WHOLE.fullmatch, plain), None)):
        if not forced:
            note_text(cells, f"{quote(long)} has too many digits to keep exactly", "number", notes)
            return None
        notes.add_for_column("rounded", f"In {quote(cells.name)}, long numbers such as {quote(long)} were rounded.")
    infinite = np.isinf(numbers)
    for at in np.flatnonzero(np.isnan(numbers)):
        infinite[at] = bool(_INFINITY.fullmatch(cells.distinct[at]))
    misfits = (cells.distinct[at] for at in np.flatnonzero(np.isnan(numbers)))
    if not forced and (code := next(filter(_LETTERED_CODE.fullmatch, misfits), None)):
        note_text(cells, f"{quote(code)} looks like a code", "number", notes)
        return None
    if not accept(cells, ~np.isnan(numbers) | infinite, "number", forced, notes):
        return None
    if infinite.any():
        found = count(cells.rows_with(infinite), "infinite value")
        notes.add_for_column("infinite", f"{quote(cells.name)} has {found}. Each counts as a gap.")
        numbers[infinite] = np.nan
    for cell, numeral in zip(cells.distinct, numerals, strict=True):
        if numeral and numeral.plain != cell.lstrip("+") and (numeral.unit or not units):
            with_mark = f" with a decimal {marks.decimal}" if "." in cell or "," in cell else ""
            notes.add_for_column(
                "numerals",
                f"{quote(cells.name)} was read as numbers{with_mark}: {quote(cell)} became {quote(numeral.plain)}.",
            )
            break
    return number_column(cells.name, cells.spread(numbers, np.nan))


def _read_numerals(cells: Cells, marks: Marks) -> tuple[list[Numeral | None], Marks]:
    """A column that makes more sense with the other decimal mark is read with that one."""
    numerals = [read_numeral(cell, marks) for cell in cells.distinct]
    other = marks.swapped()
    if any(read_numeral(cell, other) for cell, numeral in zip(cells.distinct, numerals, strict=True) if not numeral):
        swapped = [read_numeral(cell, other) for cell in cells.distinct]
        if swapped.count(None) < numerals.count(None):
            return swapped, other
    return numerals, marks


def _convert(plain: list[str]) -> NDArray[Any]:
    if not plain:
        return np.empty(0)
    if not re.search("[.eEn]", "".join(plain)) and max(map(len, plain)) <= 20:
        whole = list(map(int, plain))
        if min(whole) >= -(2**63) and max(whole) < 2**63:
            return np.array(whole, dtype=np.int64)
    return np.array(list(map(float, plain)))


def with_gaps(column: TypedColumn, gap_numbers: str | None, notes: Notes) -> TypedColumn:
    """Declared numbers become gaps. One that only looks like a stand-in gets a note."""
    if column.info.type != "number":
        return column
    declared = [float(number) for number in (gap_numbers or "").split()]
    if declared and (is_gap := np.isin(column.values, declared)).any():
        cells = count(int(is_gap.sum()), "cell")
        notes.add_for_column("gap numbers", f"In {quote(column.info.name)}, {cells} held a gap number.")
        column = number_column(column.info.name, np.where(is_gap, np.nan, column.values))
    if column.info.distinct > _LEAST_OTHER_VALUES:
        for extreme in (np.fmin.reduce(column.values), np.fmax.reduce(column.values)):
            if extreme % 1 == 0 and _USUAL_STAND_IN.fullmatch(f"{extreme:.0f}"):
                _ask_about(column, float(extreme), notes)
    return column


def _ask_about(column: TypedColumn, extreme: float, notes: Notes) -> None:
    is_extreme = column.values == extreme
    others = column.values[~is_extreme].astype(float)
    low, high = np.nanmin(others), np.nanmax(others)
    is_apart = max(low - extreme, extreme - high) > (high - low) / 2 or extreme < 0 <= low
    if is_apart and is_extreme.sum() >= _LEAST_CELLS:
        notes.add_for_column(
            "stand-ins",
            f"{quote(column.info.name)} holds {extreme:.0f} in {count(int(is_extreme.sum()), 'row')}, far from its "
            f"other values. Does that stand for a gap? If so, set gap numbers to {extreme:.0f}.",
        )
