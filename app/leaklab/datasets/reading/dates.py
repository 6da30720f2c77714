"""Dates as people write them, rewritten in ISO form to be checked and converted."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leaklab.datasets.reading.options import DateOrder

Moments = NDArray[np.datetime64]

# Not from `calendar`, whose names follow the server's locale.
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:end]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for end in (3, 4, None)}
_ZONE = r"Z|UTC|[-+]\d\d(?::?\d\d)?"
_CLOCK = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d(?:[.,]\d{1,9})?)?)"
    rf"(?: ?(?P<half>[AP]M))?(?: ?(?P<zone>{_ZONE}))?)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = [
    re.compile(form + _CLOCK, re.IGNORECASE | re.ASCII)
    for form in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        # The look-ahead keeps version numbers such as 1.2.10 out.
        rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(?P<one>\d\d?)(?P<mark>[-/.])(?P<two>\d\d?)(?P=mark){_YEAR}",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>[a-z]{{3,9}})\.?,?[- /]?{_YEAR}",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])",
        r"(?P<month>[a-z]{3,9})[- ](?P<year>\d{4})",
    )
]
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|[-+]\d\d:\d\d)?)?", re.ASCII)
_ZONED = re.compile(rf":\d\d(?:[.,]\d+)?(?: ?[AP]M)? ?(?:{_ZONE})$", re.IGNORECASE)
# The pivot of POSIX strptime: 69 is 1969 and 68 is 2068.
_FIRST_SHORT_YEAR = 69
_SPREADSHEET_DAY_ZERO = np.datetime64("1899-12-30", "us")
_DAY_ZERO_1904 = np.datetime64("1904-01-01", "us")
_LAST_SPREADSHEET_DAY = 2_958_465
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_NOT_A_TIME = int(np.datetime64("NaT", "us").view(np.int64))


def to_iso(cell: str, order: DateOrder) -> str | None:
    match = next(filter(None, (form.fullmatch(cell) for form in _FORMS)), None)
    if match is None:
        return None
    parts = match.groupdict("")
    day, month = parts.get("day", "1"), parts.get("month", "")
    if "one" in parts:
        day, month = (parts["one"], parts["two"]) if order == "day_first" else (parts["two"], parts["one"])
    month_number = int(month) if month.isdigit() else _MONTHS.get(month.lower(), 0)
    if not (1 <= month_number <= 12 and 1 <= int(day) <= 31):
        return None
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= _FIRST_SHORT_YEAR else 2000
    return f"{year:04}-{month_number:02}-{int(day):02}{_iso_clock(parts)}"


def _iso_clock(parts: dict[str, str]) -> str:
    if not parts["hour"]:
        return ""
    hour = int(parts["hour"])
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].upper() == "PM" else 0)
    return f"T{hour:02}:{parts['rest']}{parts['zone'].upper().replace('UTC', 'Z')}"


def is_date(cell: str) -> bool:
    return bool(to_iso(cell, "day_first") or to_iso(cell, "month_first"))


def has_zone(cell: str) -> bool:
    return bool(_ZONED.search(cell))


def other_order(order: DateOrder) -> DateOrder:
    return "month_first" if order == "day_first" else "day_first"


def guess_order(columns: Iterable[Sequence[str]]) -> DateOrder:
    """Day first, unless more cells make sense with the month first."""
    cells = [cell for column in columns for cell in column if _FORMS[1].fullmatch(cell)]
    month_first = sum(1 for cell in cells if to_iso(cell, "month_first"))
    day_first = sum(1 for cell in cells if to_iso(cell, "day_first"))
    return "month_first" if month_first > day_first else "day_first"


def depends_on_order(cells: Sequence[str]) -> bool:
    return any(map(_FORMS[1].fullmatch, cells))


def read_uniform_iso(cells: Sequence[str]) -> Moments | None:
    """The quick way, for a column in which every cell is an ISO date of one length."""
    if not cells or not _ISO.fullmatch(cells[0]) or len(set(map(len, cells))) > 1:
        return None
    parsed = pd.to_datetime(np.array(cells, dtype=object), format="ISO8601", errors="coerce", utc=True, cache=False)
    moments = _within_calendar(parsed.tz_localize(None).to_numpy().astype("datetime64[us]"))
    return None if np.isnat(moments).any() else moments


def read_dates(cells: Sequence[str], order: DateOrder) -> Moments:
    """NaT where a cell is no date. Not by pandas, which before version 3 reaches only the years 1677 to 2262."""
    return np.array([_since_1970(to_iso(cell, order)) for cell in cells], dtype=np.int64).view("datetime64[us]")


def _since_1970(iso: str | None) -> int:
    """In microseconds. NumPy takes these far quicker than it takes dates."""
    try:
        moment = datetime.fromisoformat(iso or "")
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return _NOT_A_TIME
    return (moment - _EPOCH) // _MICROSECOND


def dates_from_numbers(cells: Sequence[str], from_1904: bool) -> Moments:
    """20240131 as it stands, 2024 as a year, and other numbers as a spreadsheet's count of days."""
    if all(len(cell) in (4, 8) and cell.isdigit() for cell in cells):
        return read_dates([f"{cell[:4]}-{cell[4:6] or 1}-{cell[6:] or 1}" for cell in cells], "day_first")
    days = pd.to_numeric(np.array(cells, dtype=object), errors="coerce").astype(float)
    seconds = np.where((days >= 1) & (days <= _LAST_SPREADSHEET_DAY), days, np.nan) * 86_400
    return _within_calendar(
        (_DAY_ZERO_1904 if from_1904 else _SPREADSHEET_DAY_ZERO) + seconds.round().astype("timedelta64[s]")
    )


def _within_calendar(moments: Moments) -> Moments:
    """Python's own dates, which pages and exports use, run from the year 1 to 9999."""
    outside = (moments < np.datetime64("0001-01-01")) | (moments >= np.datetime64("10000-01-01"))
    moments[outside] = np.datetime64("NaT", "us")
    return moments


def in_words(moment: np.datetime64) -> str:
    if np.isnat(moment):
        return "a gap"
    year, month, day = map(int, np.datetime_as_string(moment, "D").split("-"))
    return f"{day} {_MONTH_NAMES.split()[month - 1].title()} {year}"
