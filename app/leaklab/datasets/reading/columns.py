"""Give each column a name of its own, and decide whether it holds numbers, dates or text."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaklab.datasets.reading import dates
from leaklab.datasets.reading.cells import Cells, TypedColumn, clean, is_gap_among_values
from leaklab.datasets.reading.date_columns import as_dates, as_plain_dates
from leaklab.datasets.reading.notes import Notes, listing, quote
from leaklab.datasets.reading.number_columns import as_numbers, number_column
from leaklab.datasets.reading.numerals import Marks, is_numeral
from leaklab.datasets.reading.options import DateOrder
from leaklab.engine.dataset import ColumnInfo, ColumnType

_MOST_KINDS = 200
_LONGEST_NAME = 200
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f\u200b\ufeff]")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Conventions:
    marks: Marks
    date_order: DateOrder
    gap_marks: bool
    from_1904: bool = False
    """Some workbooks count their days from 1904, not from 1900."""


def type_column(
    name: str, raw: NDArray[Any], wanted: ColumnType | None, conventions: Conventions, notes: Notes
) -> TypedColumn:
    if raw.dtype != object:
        return number_column(name, raw)
    if wanted in (None, "date") and (column := as_plain_dates(name, raw)):
        return column
    cells = clean(name, raw, conventions.gap_marks, notes)
    probe = cells.probe()
    if wanted != "text" and (wanted or not probe or _DIGIT.search("".join(probe))):
        values = cells
        if conventions.gap_marks:
            probe = [cell for cell in probe if not is_gap_among_values(cell)]
        try_numbers = wanted == "number" if wanted else 2 * sum(map(is_numeral, probe)) >= len(probe)
        try_dates = wanted == "date" if wanted else 2 * sum(map(dates.is_date, probe)) >= len(probe)
        if (try_numbers or try_dates) and conventions.gap_marks:
            values = cells.without_gap_marks()
        column = as_numbers(values, bool(wanted), conventions.marks, notes) if try_numbers else None
        if column is None and try_dates:
            column = as_dates(values, bool(wanted), conventions.date_order, conventions.from_1904, notes)
        if column is not None:
            if values is not cells:
                marks = listing(sorted(set(cells.distinct) - set(values.distinct)), 3)
                notes.add_for_column("marks", f"In {quote(name)}, {marks} counted as a gap.")
            return column
    _note_case_twins(cells, notes)
    missing = int(np.count_nonzero(cells.codes < 0))
    info = ColumnInfo(name=name, type="text", missing=missing, distinct=len(cells.distinct))
    return TypedColumn(info, cells.spread(np.array(cells.distinct, dtype=object), np.nan))


def _note_case_twins(cells: Cells, notes: Notes) -> None:
    """They stay apart, because a and A can be two real codes. Only a short list of values is a list of kinds."""
    first_seen: dict[str, str] = {}
    for cell in cells.distinct if len(cells.distinct) <= _MOST_KINDS else ():
        if (twin := first_seen.setdefault(cell.casefold(), cell)) != cell:
            notes.add_for_column(
                "case",
                f"In {quote(cells.name)}, {quote(twin)} and {quote(cell)} count as two different values. "
                "If they mean the same, spell them alike and upload again.",
            )
            return


def tidy_name(written: str) -> str:
    return " ".join(_INVISIBLE.sub(" ", unicodedata.normalize("NFC", written)).split())


def unique_names(written: list[str], notes: Notes) -> list[str]:
    """`written` holds tidy names, empty where the file gives none. A name that the file uses once never changes."""
    reserved = set(written)
    given: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for position, original in enumerate(written, 1):
        name = stem = original[:_LONGEST_NAME].rstrip() or f"column {position}"
        while name in given or (name != original and name in reserved):
            copies[stem] += 1
            name = f"{stem} ({copies[stem] + 1})"
        if len(original) > _LONGEST_NAME:
            notes.add_for_column("long name", f"The name {quote(original)} was cut to {_LONGEST_NAME} characters.")
        elif original and name != original:
            notes.add_for_column(
                "same name", f"The name {quote(original)} is used again. That column is {quote(name)}."
            )
        given[name] = None
    return list(given)
