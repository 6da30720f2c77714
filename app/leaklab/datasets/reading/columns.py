"""Decide whether a column holds numbers, dates or text, and convert it."""

import io
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leaklab.datasets.reading import dates
from leaklab.datasets.reading.gaps import GAP_MARKS, is_gap_among_values
from leaklab.datasets.reading.notes import Notes, count, listing, quote
from leaklab.datasets.reading.numerals import Marks, Numeral, is_numeral, read_numeral
from leaklab.datasets.reading.options import DateOrder
from leaklab.datasets.reading.parsing import EXACT_LIMIT
from leaklab.engine.dataset import ColumnInfo, ColumnType
from leaklab.engine.errors import LabError

_PROBE = 20
_DIGIT = re.compile(r"\d")
_CODE = re.compile(r"0[0-9]+")
_INFINITY = re.compile(r"[-+−]?(inf|infinity|∞)", re.IGNORECASE)
_LONG_WHOLE = re.compile(r"-?[0-9]{16,}")
# A column is converted when nearly all of its cells fit, and most of its different values. The second share keeps
# answers such as 0, 1, 2, 3+ as text, however rare 3+ is.
_CELL_SHARE = 0.9
_DISTINCT_SHARE = 0.8


@dataclass(frozen=True)
class Conventions:
    marks: Marks
    date_order: DateOrder
    gap_marks: bool


@dataclass(frozen=True)
class Column:
    info: ColumnInfo
    values: NDArray[Any]


@dataclass(frozen=True)
class _Cells:
    """A column as its different values, so that each is looked at once."""

    name: str
    distinct: list[str]
    codes: NDArray[np.intp]
    """For each row its position in `distinct`, or -1 for a gap."""

    def keep(self, wanted: list[bool]) -> "_Cells":
        if all(wanted):
            return self
        positions = np.append(np.where(wanted, np.cumsum(wanted) - 1, -1), -1)
        kept = [cell for cell, keep in zip(self.distinct, wanted, strict=True) if keep]
        return _Cells(self.name, kept, positions[self.codes])

    def spread(self, values: NDArray[Any], gap: object) -> NDArray[Any]:
        """One value for each row, from one for each different cell."""
        if (self.codes < 0).any():
            values = np.append(values, np.array([gap], dtype=object if values.dtype == object else None))
        return values[self.codes]

    def rows_with(self, chosen: NDArray[np.bool_]) -> int:
        return int(np.append(chosen, False)[self.codes].sum())


def type_column(
    name: str, raw: NDArray[Any], wanted: ColumnType | None, conventions: Conventions, notes: Notes
) -> Column:
    if raw.dtype != object:
        return _number_column(name, raw)
    cells = _clean(name, raw, conventions, notes)
    probe = cells.distinct[:: len(cells.distinct) // _PROBE + 1]
    if wanted != "text" and (wanted or not probe or _DIGIT.search("".join(probe))):
        values = cells
        if conventions.gap_marks:
            probe = [cell for cell in probe if not is_gap_among_values(cell)]
        try_numbers = wanted == "number" if wanted else 2 * sum(map(is_numeral, probe)) >= len(probe)
        try_dates = wanted == "date" if wanted else 2 * sum(map(dates.is_date, probe)) >= len(probe)
        if (try_numbers or try_dates) and conventions.gap_marks:
            values = cells.keep([len(cell) > 8 or not is_gap_among_values(cell) for cell in cells.distinct])
        column = _as_numbers(values, bool(wanted), conventions.marks, notes) if try_numbers else None
        if column is None and try_dates:
            column = _as_dates(values, bool(wanted), conventions.date_order, notes)
        if column is not None:
            if values is not cells:
                marks = listing(sorted(set(cells.distinct) - set(values.distinct)), 3)
                notes.add_for_column("marks", f"In {quote(name)}, {marks} counted as a gap.")
            return column
    missing = int(np.count_nonzero(cells.codes < 0))
    info = ColumnInfo(name=name, type="text", missing=missing, distinct=len(cells.distinct))
    return Column(info, cells.spread(np.array(cells.distinct, dtype=object), np.nan))


def _clean(name: str, raw: NDArray[Any], conventions: Conventions, notes: Notes) -> _Cells:
    """Make cells that look the same equal: no spaces around them, and one way to store each accent."""
    codes, uniques = pd.factorize(raw)
    written: list[str] = uniques.tolist()
    cleaned = list(map(str.strip, written))
    if not unicodedata.is_normalized("NFC", "\n".join(cleaned)):
        cleaned = [unicodedata.normalize("NFC", cell) for cell in cleaned]
    if cleaned == written:
        return _Cells(name, written, codes)
    notes.add_for_column("spaces", f"In {quote(name)}, spaces around values were removed and accents stored one way.")
    merged, uniques = pd.factorize(np.array(cleaned, dtype=object))
    cells = _Cells(name, uniques.tolist(), np.append(merged, -1)[codes])
    return cells.keep([bool(cell) and not (conventions.gap_marks and cell in GAP_MARKS) for cell in cells.distinct])


def _number_column(name: str, values: NDArray[Any]) -> Column:
    present = np.sort(values)
    whole = True
    if values.dtype == np.float64:
        present = present[: present.searchsorted(np.nan)]
        whole = bool(len(present)) and present[0].is_integer() and bool((present == np.rint(present)).all())
        # 12.0 and 12 are the same table.
        if whole and len(present) == len(values) and max(-present[0], present[-1]) < EXACT_LIMIT:
            values = values.astype(np.int64)
    distinct = int(np.count_nonzero(present[1:] != present[:-1])) + bool(len(present))
    info = ColumnInfo(name=name, type="number", missing=len(values) - len(present), distinct=distinct, whole=whole)
    return Column(info, values)


def _accept(cells: _Cells, fits: NDArray[np.bool_], kind: ColumnType, forced: bool, notes: Notes) -> bool:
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
        _note_text(cells, f"{example} is not a {kind}", kind, notes)
    return False


def _note_text(cells: _Cells, reason: str, kind: ColumnType, notes: Notes) -> None:
    notes.add_for_column(
        "kept as text",
        f"{quote(cells.name)} was read as text, because {reason}. If it holds {kind}s, set its column type to {kind}.",
    )


def _as_numbers(cells: _Cells, forced: bool, marks: Marks, notes: Notes) -> Column | None:
    if not forced and (code := next(filter(_CODE.fullmatch, cells.distinct), None)):
        _note_text(cells, f"{quote(code)} starts with a zero, like a code", "number", notes)
        return None
    numerals, marks = _read_numerals(cells, marks)
    units = sorted({numeral.unit for numeral in numerals if numeral and numeral.unit})
    if len(units) > 1 and not forced:
        _note_text(cells, f"it mixes the units {listing(units, 3)}", "number", notes)
        return None
    plain = [numeral.plain if numeral else "nan" for numeral in numerals]
    numbers = _convert(plain)
    has_gaps = bool((cells.codes < 0).any())
    if (numbers.dtype != np.int64 or has_gaps) and (long := next(filter(_LONG_WHOLE.fullmatch, plain), None)):
        if not forced:
            _note_text(cells, f"{quote(long)} has too many digits to keep exactly", "number", notes)
            return None
        notes.add_for_column("rounded", f"In {quote(cells.name)}, long numbers such as {quote(long)} were rounded.")
    infinite = np.isinf(numbers)
    for at in np.flatnonzero(np.isnan(numbers)):
        infinite[at] = bool(_INFINITY.fullmatch(cells.distinct[at]))
    if not _accept(cells, ~np.isnan(numbers) | infinite, "number", forced, notes):
        return None
    if infinite.any():
        found = count(cells.rows_with(infinite), "infinite value")
        notes.add_for_column("infinite", f"{quote(cells.name)} has {found}. Each counts as a gap.")
        numbers[infinite] = np.nan
    for cell, numeral in zip(cells.distinct, numerals, strict=True):
        if numeral and numeral.plain != cell.lstrip("+") and (numeral.unit or not units):
            notes.add_for_column(
                "numerals",
                f"{quote(cells.name)} was read as numbers with a decimal {marks.decimal}: "
                f"{quote(cell)} became {quote(numeral.plain)}.",
            )
            break
    return _number_column(cells.name, cells.spread(numbers, np.nan))


def _read_numerals(cells: _Cells, marks: Marks) -> tuple[list[Numeral | None], Marks]:
    """A column that makes more sense with the other decimal mark is read with that one."""
    numerals = [read_numeral(cell, marks) for cell in cells.distinct]
    other = marks.swapped()
    if any(read_numeral(cell, other) for cell, numeral in zip(cells.distinct, numerals, strict=True) if not numeral):
        swapped = [read_numeral(cell, other) for cell in cells.distinct]
        if swapped.count(None) < numerals.count(None):
            return swapped, other
    return numerals, marks


def _convert(plain: list[str]) -> NDArray[Any]:
    """By way of read_csv, so that a number gets the same bits however it was written."""
    data = "\n".join([*plain, ""])
    if not plain:
        return np.empty(0)
    if not re.search("[.eEn]", data) and max(map(len, plain)) <= 20:
        whole = list(map(int, plain))
        if min(whole) >= -(2**63) and max(whole) < 2**63:
            return np.array(whole, dtype=np.int64)
    return pd.read_csv(io.StringIO(data), header=None, dtype=np.float64).iloc[:, 0].to_numpy(copy=True)


def _as_dates(cells: _Cells, forced: bool, order: DateOrder, notes: Notes) -> Column | None:
    name = quote(cells.name)
    moments = dates.read_dates(cells.distinct, order)
    remark = ""
    if dates.depends_on_order(cells.distinct):
        moments, remark = _settle_order(cells, moments, order)
    elif forced and len(moments) and np.isnat(moments).all():
        moments = dates.dates_from_numbers(cells.distinct)
        remark = f"The numbers in {name} were read as dates: {_example(cells, moments, ~np.isnat(moments))}."
    if not _accept(cells, ~np.isnat(moments), "date", forced, notes):
        return None
    if remark:
        notes.add_for_column("date order", remark)
    if any(map(dates.has_zone, cells.distinct[:: len(moments) // _PROBE + 1])):
        notes.add_for_column("zones", f"The times in {name} have a time zone. They were changed to UTC.")
    values = cells.spread(moments, np.datetime64("NaT", "us"))
    distinct = len(pd.unique(moments[~np.isnat(moments)]))
    return Column(
        ColumnInfo(name=cells.name, type="date", missing=int(np.isnat(values).sum()), distinct=distinct), values
    )


def _settle_order(cells: _Cells, moments: dates.Moments, order: DateOrder) -> tuple[dates.Moments, str]:
    """The order of the file holds, unless more cells of this column are dates in the other one."""
    other = dates.other_order(order)
    swapped = dates.read_dates(cells.distinct, other)
    lead = int(np.isnat(swapped).sum() - np.isnat(moments).sum())
    differs = ~np.isnat(moments) & (moments != swapped)
    if lead == 0 and differs.any():
        return moments, (
            f"The dates in {quote(cells.name)} can be read in two ways: {_example(cells, moments, differs)}. "
            f"If that is wrong, set the date order to {other.replace('_', ' ')}."
        )
    if lead < 0:
        moments, order = swapped, other
    example = _example(cells, moments, ~np.isnat(moments))
    return moments, f"The dates in {quote(cells.name)} were read {order.replace('_', ' ')}: {example}."


def _example(cells: _Cells, moments: dates.Moments, chosen: NDArray[np.bool_]) -> str:
    at = int(chosen.argmax())
    return f"{quote(cells.distinct[at])} became {dates.in_words(moments[at])}"
