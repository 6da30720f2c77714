"""Suggests the columns that name a subject, give the time, or are ids."""

import re
from typing import Any

import pandas as pd

from leaklab.audit.report import Suggestion
from leaklab.engine.dataset import ColumnInfo, Dataset, DatasetInfo

MOST_SUGGESTED = 3
MOST_INSPECTED = 50
SEPARATORS = "_-./: #"
LEAST_SUBJECTS = 5
LEAST_UNNAMED_SUBJECTS = 15
"""With fewer values, a column that is not named like a subject is more likely a category."""
LEAST_ROWS_EACH = 1.2
LEAST_MOMENTS = 5

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_LABEL_WORDS = _ID_WORDS | {"name", "no", "nr", "num", "number", "code", "key"}
_SUBJECT_WORDS = {
    *("subject", "subj", "patient", "person", "participant", "individual", "user", "customer", "client", "student"),
    *("speaker", "author", "player", "employee", "animal", "device", "machine", "household", "account", "pid"),
}
_MOMENT_WORDS = {"time", "timestamp", "date", "datetime", "year", "day"}
_TIME_WORDS = _MOMENT_WORDS | {"t", "step", "epoch", "period", "month", "week", "hour", "minute", "sec", "seconds"}


def likely_subjects(dataset: Dataset, target: str) -> list[Suggestion]:
    found = []
    labels = [column for column in dataset.info.columns if column.name != target and _may_label(column)]
    for column in labels[:MOST_INSPECTED]:
        named, filled = _names_subject(_words(column.name)), dataset.info.rows - column.missing
        if not _repeats(column.distinct, filled) and (separator := prefix_separator(dataset.frame[column.name])):
            found.append(Suggestion(column=column.name, separator=separator, sure=True))
        elif column.distinct < filled and column.distinct >= LEAST_SUBJECTS and named:
            found.append(Suggestion(column=column.name, sure=True))
        elif _repeats(column.distinct, filled) and column.distinct >= LEAST_UNNAMED_SUBJECTS:
            found.append(Suggestion(column=column.name, sure=False))
    return sorted(found, key=lambda one: (not one.sure, one.separator is not None))[:MOST_SUGGESTED]


def prefix_separator(column: "pd.Series[Any]") -> str | None:
    """The mark in names such as `S01_3`: a subject, then a count of its rows."""
    if column.dtype.kind in "ifM":
        return None
    values = column.dropna()
    for separator in SEPARATORS:
        if values.empty or not values.head(200).str.contains(separator, regex=False).all():
            continue
        parts = values.str.rpartition(separator)
        prefixes, endings = parts[0].nunique(), parts[2].nunique()
        counts_rows = parts[2].head(200).str.fullmatch(r"\D*\d+\D{0,5}|\w").all() and 2 * endings <= len(values)
        # In a random code such as 417-93 the endings are as many as chance allows. A count starts again each time.
        starts_again = endings <= 3 * parts[0].value_counts().iloc[0]
        if prefixes >= LEAST_SUBJECTS and _repeats(prefixes, len(values)) and counts_rows and starts_again:
            return separator
    return None


def likely_times(dataset: Dataset, target: str) -> list[Suggestion]:
    ranked = []
    columns = [
        column
        for column in dataset.info.columns
        if column.name != target and column.distinct >= LEAST_MOMENTS and column.type != "text"
        if column.type == "date" or _words(column.name) & _TIME_WORDS
    ]
    for column in columns[:MOST_INSPECTED]:
        values, words = dataset.frame[column.name].dropna(), _words(column.name)
        in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
        # "Reaction time" is a measurement. A moment is a date, is named only as one, or runs down the table.
        if not words & {"birth", "born", "dob"} and (in_order or column.type == "date" or words <= _MOMENT_WORDS):
            ranked.append((not in_order, column.type != "date", -column.distinct, column.name))
    return [Suggestion(column=name, sure=False) for *_, name in sorted(ranked)[:MOST_SUGGESTED]]


def likely_ids(info: DatasetInfo, taken: set[str]) -> list[str]:
    """Columns that are named like an id, or that differ in every row and are text or no default feature."""
    measured = set(info.features)
    return [
        column.name
        for column in info.columns
        if column.name not in taken and column.distinct > 2 and (column.type == "text" or column.whole)
        if _words(column.name) & _ID_WORDS
        or (column.distinct >= 0.95 * info.rows and (column.type == "text" or column.name not in measured))
    ]


def _words(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name)}


def _may_label(column: ColumnInfo) -> bool:
    """Numbers may only if their name says so: patient_no does, and patient_age does not."""
    words = _words(column.name)
    return column.type == "text" or (column.whole and (bool(words & _ID_WORDS) or _names_subject(words)))


def _names_subject(words: set[str]) -> bool:
    return words <= _SUBJECT_WORDS | _LABEL_WORDS and bool(words & (_SUBJECT_WORDS | _ID_WORDS))


def _repeats(distinct: int, rows: int) -> bool:
    return rows >= LEAST_ROWS_EACH * distinct
