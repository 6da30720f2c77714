"""Choose the columns that a model gets unless the person says otherwise."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from leaklab.datasets.names import ID, names_a_subject
from leaklab.datasets.reading.cells import TypedColumn
from leaklab.datasets.reading.notes import Notes, quote
from leaklab.leaks.thresholds import MANY_SUBJECTS, MANY_VALUES

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
# These also name measurements ("heat index", "number of rooms"), so the values have to look like labels too.
_COUNTER_WORDS = frozenset({"index", "idx", "row", "rownames", "no", "nr", "num", "number", "#", "key", "unnamed"})
_DATE_WORDS = frozenset({"date", "day", "datum", "fecha"})
_TIME_WORDS = _DATE_WORDS | {
    *("t", "time", "timestamp", "step", "epoch", "period", "age", "days"),
    *(
        unit + plural
        for unit in ("sec", "second", "min", "minute", "hour", "week", "month", "year")
        for plural in ("", "s")
    ),
}
# In a shorter table, all-different or counting values can be chance.
_ENOUGH_ROWS = 20
# The years 1968 to 2064, as a spreadsheet counts days.
_SPREADSHEET_DAYS = (25_000, 60_000)


def default_features(columns: Sequence[TypedColumn], unnamed: Collection[str], notes: Notes) -> tuple[str, ...]:
    features = []
    for position, column in enumerate(columns):
        name = column.info.name
        if reason := _reason_to_leave_out(column, position == 0, name in unnamed):
            notes.add_for_column(reason, f"{quote(name)} {reason}, so it is not one of the default features.")
            continue
        features.append(name)
        if _may_be_spreadsheet_days(column):
            notes.add_for_column(
                "day counts",
                f"{quote(name)} was read as numbers, but may hold dates as a spreadsheet counts them. "
                "If so, set its column type to date.",
            )
    return tuple(features)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _reason_to_leave_out(column: TypedColumn, is_first: bool, is_unnamed: bool) -> str | None:
    info, rows = column.info, len(column.values)
    if info.missing == rows:
        return "is empty"
    if info.type == "date":
        return "holds dates"
    if info.type == "number" and not info.whole:
        return None
    words = _words(info.name)
    all_differ = info.distinct == rows - info.missing
    if words and ID & {words[0], words[-1]} and (all_differ or info.distinct > 2):
        # A short list of codes, each with many rows, says what kind a row is. It does not say which one.
        are_kinds = info.distinct <= MANY_VALUES and rows >= MANY_SUBJECTS * info.distinct
        return None if are_kinds and len(words) > 1 and not names_a_subject(info.name) else "looks like an id"
    if not all_differ:
        return None
    if info.type == "text":
        return "is different in every row, like an id" if info.distinct >= _ENOUGH_ROWS else None
    if info.missing or rows < 2 or _TIME_WORDS.intersection(words) or "(" in info.name:
        return None
    named_as_counter = (is_first and is_unnamed) or bool(words and words[-1] in _COUNTER_WORDS)
    lowest, highest = column.values.min(), column.values.max()
    has_no_holes = int(highest) - int(lowest) == rows - 1
    counts_rows = has_no_holes and lowest in (0, 1) and bool((np.diff(column.values) == 1).all())
    if (counts_rows and rows >= _ENOUGH_ROWS) or (named_as_counter and has_no_holes):
        return "numbers the rows"
    only_a_counter = (is_first and is_unnamed) or (bool(words) and _COUNTER_WORDS.issuperset(words))
    return "looks like an id" if only_a_counter or (named_as_counter and is_first and rows >= _ENOUGH_ROWS) else None


def _may_be_spreadsheet_days(column: TypedColumn) -> bool:
    if not column.info.whole or not _DATE_WORDS.intersection(_words(column.info.name)):
        return False
    return bool(_SPREADSHEET_DAYS[0] <= np.nanmin(column.values) and np.nanmax(column.values) <= _SPREADSHEET_DAYS[1])
