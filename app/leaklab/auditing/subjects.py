"""Finds the column that says which person or thing a row is about. Relatives are neighbours: its rows are alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from leaklab.auditing.report import Suggestion
from leaklab.auditing.screening import Screen, bins_of, codes_of, explained, shuffled
from leaklab.datasets import names
from leaklab.engine.dataset import ColumnInfo, Dataset
from leaklab.engine.row_choice import subjects
from leaklab.engine.rows import Array
from leaklab.leaks import thresholds as t

SEPARATORS = "_-./: #"


class LikelySubject(NamedTuple):
    suggestion: Suggestion
    likeness: float = 1.0
    """0 for a column that is only named like a subject."""


def likely_subjects(screen: Screen, features: Sequence[str], times: Sequence[str]) -> list[LikelySubject]:
    """The likeliest first."""
    labels = [column for column in screen.info.columns if column.name != screen.target and _may_label(column, screen)]
    labels.sort(key=lambda column: (not names.names_a_label(column.name), column.type != "text"))
    compared = features[:: len(features) // t.MANY_VALUES + 1]
    found = [one for column in labels[: t.SEARCHED_COLUMNS] if (one := _inspect(screen, column, compared, times))]
    found.sort(
        key=lambda one: (
            not (one.suggestion.sure and names.names_a_subject(one.suggestion.column)),
            not one.suggestion.sure,
            -one.likeness,
        )
    )
    return found[: t.SEVERAL]


def subject_codes(dataset: Dataset, subject: Suggestion, rows: Array) -> Array:
    """-1 for a gap."""
    column = dataset.frame[subject.column].take(rows)
    return np.where(column.isna(), -1, pd.factorize(subjects(column, subject.separator))[0])


def _may_label(column: ColumnInfo, screen: Screen) -> bool:
    is_label = column.type == "text" or column.whole
    return is_label and column.distinct > t.ODD_ROWS and column.missing <= t.PART * screen.info.rows


def _inspect(screen: Screen, column: ColumnInfo, features: Sequence[str], times: Sequence[str]) -> LikelySubject | None:
    name, words = column.name, names.words(column.name)
    repeats = column.distinct < t.MOST * (screen.info.rows - column.missing)
    separator = None if repeats else prefix_separator(screen.dataset.frame[name])
    named = names.names_a_subject(name) or separator is not None or (bool(words) and words <= names.ID)
    named = named or (bool(words & names.ID) and column.distinct >= t.MANY_SUBJECTS)
    if not named and (not repeats or column.distinct <= t.FEW_VALUES or words & (names.TIME | names.PLACE)):
        return None
    suggestion = Suggestion(column=name, separator=separator, sure=False)
    code_of = subject_codes(screen.dataset, suggestion, screen.rows)
    sizes = np.bincount(code_of + 1)
    rows = np.flatnonzero((sizes[code_of + 1] > 1) & (code_of >= 0))
    if len(rows) < max(2 * t.TRACE * len(screen), t.ODD_ROWS) or (not named and sizes.max() > t.PART * len(screen)):
        return None
    are_many, rows = len(rows) >= t.PART * len(screen), _of_some_subjects(rows, code_of)
    family, family_of = screen.take(rows), codes_of(code_of[rows])
    others = [family.spread(other) for other in features if other != name]
    target, *shares = (explained(family_of, part).beyond_luck(len(others) + 1) for part in (family.targets, *others))
    likeness = target + float(np.mean(shares or [0]))
    if named:
        behaves = max([target, *shares]) >= t.SMALL_FALL or len(screen) < t.MANY_VALUES
        suggestion.sure = behaves and are_many
        return LikelySubject(suggestion, max(likeness, t.TRACE) if behaves else 0)
    has_traits = max(shares, default=0) >= t.PURE
    if (target or has_traits) and _once_at_each_moment(family, family_of, times):
        suggestion.sure = True
        return LikelySubject(suggestion, max(likeness, t.TRACE))
    if column.type != "text" and _is_a_measure(family.values(name), sizes[1:], [family.targets, *others]):
        return None
    # Each has its own traits and its own target, or a row's nearest neighbour is one of its own.
    is_remembered = target >= t.MOST or (target >= t.MUCH and max(shares, default=0) >= t.MUCH)
    behaves = is_remembered or (has_traits and target >= t.SOME) or _are_neighbours(family_of, others)
    return LikelySubject(suggestion, max(likeness, t.TRACE)) if behaves else None


def _of_some_subjects(rows: Array, code_of: Array) -> Array:
    """Few enough rows to search, with each subject's together."""
    if len(rows) <= t.SEARCHED_ROWS:
        return rows
    turn_of = shuffled(code_of.max() + 1)
    enough = max(t.SEARCHED_ROWS * len(turn_of) // len(rows), t.MANY_SUBJECTS)
    rows = rows[turn_of[code_of[rows]] < enough]
    return np.sort(rows[shuffled(len(rows))[: t.SEARCHED_ROWS]])


def _is_a_measure(values: Array, sizes: Array, others: list[Array]) -> bool:
    """Rows of one age resemble each other too, but also those of the next age."""
    if sizes.std() < t.SOME * sizes.mean():
        return False  # Nature does not deal out equal numbers of rows.
    exact, coarse = codes_of(values), bins_of(values, t.ODD_ROWS)
    alike, smooth = (sum(explained(bins, part).beyond_luck() for part in others) for bins in (exact, coarse))
    return smooth >= t.PART * alike


def _are_neighbours(family_of: Array, others: list[Array]) -> bool:
    if len(others) < t.LEAST_MEASURES:
        return False
    X = np.hstack([part / (np.sqrt((part**2).sum()) or 1) for part in others])
    probes = shuffled(len(X))[: t.PROBES]
    distances = cdist(X[probes], X)
    distances[distances == 0] = np.inf
    return bool(np.mean(family_of[distances.argmin(axis=1)] == family_of[probes]) >= t.MOST)


def _once_at_each_moment(family: Screen, family_of: Array, times: Sequence[str]) -> bool:
    """As in a panel, where each subject is measured once a year."""
    for time in times:
        moments = codes_of(family.values(time))
        if t.SEVERAL * max(moments.max(), family_of.max()) <= len(family):
            return len(np.unique(family_of * len(family) + moments)) == len(family)
    return False


def prefix_separator(column: "pd.Series[Any]") -> str | None:
    """The mark in names such as `S01_3`: a subject, then a count of its rows."""
    if column.dtype.kind in "ifM":
        return None
    values = column.dropna()
    some = values.head(t.PROBES)
    for separator in SEPARATORS:
        if some.empty or not some.str.contains(separator, regex=False).all():
            continue
        if not some.str.rpartition(separator)[2].str.fullmatch(r"\D*\d+\D{0,5}|\w").all():
            continue
        parts = values.str.rpartition(separator)
        prefixes, endings = parts[0].nunique(), parts[2].nunique()
        # In a random code such as 417-93 the endings are as many as chance allows. A count starts again each time.
        starts_again = endings <= min(t.MUCH * len(values), t.SEVERAL * parts[0].value_counts().iloc[0])
        if t.ODD_ROWS < prefixes < t.NEARLY_ALL * len(values) and starts_again:
            return separator
    return None
