"""Finds the column that says which person or thing a row is about, by how its rows behave.

A subject's rows resemble each other, and subject 17 is no more like subject 18 than like any other.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leaklab.auditing import names
from leaklab.auditing.orders import likely_times
from leaklab.auditing.report import Suggestion
from leaklab.auditing.screening import Link, Screen, codes_of, explained, like_the_next, shuffled, spread_out
from leaklab.engine.dataset import ColumnInfo
from leaklab.engine.row_choice import subjects
from leaklab.engine.rows import Array

MOST_INSPECTED, MOST_COMPARED, MOST_ROWS = 40, 24, 3_000
MOST_SUGGESTED = 3
SEPARATORS = "_-./: #"
LEAST_SUBJECTS, LEAST_UNNAMED_SUBJECTS, MANY_SUBJECTS = 5, 12, 100
"""With fewer values, a column that is not named like a subject is more likely a category."""
LEAST_ROWS_EACH = 1.2
LEAST_REPEATS = 0.02
MOST_GAPS = 0.2
ALIKE, FIXED, SMOOTH = 0.5, 0.97, 0.4


class LikelySubject(NamedTuple):
    suggestion: Suggestion
    behaves: bool
    """False for a column that is only named like a subject."""
    target_share: float = 0.0
    likeness: float = 0.0


def likely_subjects(screen: Screen, features: Sequence[str]) -> list[LikelySubject]:
    """The likeliest first."""
    labels = [column for column in screen.info.columns if column.name != screen.target and _may_label(column, screen)]
    labels.sort(key=lambda column: (not names.names_a_label(column.name), column.type != "text"))
    used = set(features)
    found = [one for column in labels[:MOST_INSPECTED] if (one := _inspect(screen, column, features, used))]
    found.sort(
        key=lambda one: (
            not one.behaves,
            not (one.suggestion.sure and names.names_a_subject(one.suggestion.column)),
            -one.target_share - one.likeness - 0.1 * one.suggestion.sure,
        )
    )
    return found[:MOST_SUGGESTED]


def subject_codes(screen: Screen, subject: Suggestion) -> Array:
    """-1 for a gap."""
    column = screen.dataset.frame[subject.column].iloc[screen.rows]
    return np.where(column.isna(), -1, pd.factorize(subjects(column, subject.separator))[0])


def _may_label(column: ColumnInfo, screen: Screen) -> bool:
    is_label = column.type == "text" or column.whole
    return is_label and column.distinct >= LEAST_SUBJECTS and column.missing <= MOST_GAPS * screen.info.rows


def _inspect(screen: Screen, column: ColumnInfo, features: Sequence[str], used: set[str]) -> LikelySubject | None:
    name, values = column.name, screen.dataset.frame[column.name]
    repeats = screen.info.rows - column.missing >= LEAST_ROWS_EACH * column.distinct
    separator = None if repeats else prefix_separator(values)
    named = names.names_a_subject(name) or separator is not None
    labelled = named or names.names_a_label(name)
    if not named and (column.distinct < LEAST_UNNAMED_SUBJECTS or names.words(name) & (names.TIME | names.PLACE)):
        return None
    suggestion = Suggestion(column=name, separator=separator, sure=False)
    code_of = subject_codes(screen, suggestion)
    rows = _repeating(code_of)
    if len(rows) < max(2 * LEAST_REPEATS * len(screen), 4) or (not labelled and len(rows) < 0.2 * len(screen)):
        return None
    if not labelled and (np.bincount(code_of + 1).max() > 0.2 * len(screen) or _are_round(values, column)):
        return None
    family, family_of = screen.take(rows), codes_of(code_of[rows])
    step = len(features) // MOST_COMPARED + 1
    others = [_as_numbers(family, other) for other in features[::step] if other != name]
    links = [explained(family_of, other) for other in others]
    shares = [link.share if link.is_real(len(links)) else 0.0 for link in links]
    target = explained(family_of, family.targets)
    share, likeness = target.share * target.is_real(), float(np.mean(shares or [0]))
    if named:
        behaves = max([share, *shares]) >= 0.05 or len(screen) < 30
        return LikelySubject(suggestion.model_copy(update={"sure": behaves}), behaves, share, likeness)
    if column.type != "text" and not labelled and _is_a_measure(family, name, family_of, others, links):
        return None
    fixed, alike = sum(one >= FIXED for one in shares), max(shares, default=0) >= ALIKE
    many = column.distinct >= MANY_SUBJECTS
    if labelled and (many or names.words(name) <= names.ID):
        sure = behaves = alike or share >= 0.1
    else:
        sure = many and fixed >= 2 and share >= 0.1 and _are_codes(values, column)
        remembered = name in used and share >= 0.8 and column.distinct >= 30 and column.type != "text"
        behaves = sure or remembered or (alike and share >= 0.5) or likeness >= ALIKE
        behaves = behaves or (share >= 0.05 and _once_at_each_moment(family, family_of))
    return LikelySubject(suggestion.model_copy(update={"sure": sure}), True, share, likeness) if behaves else None


def _repeating(code_of: Array) -> Array:
    """The rows of subjects that have several. In a large table, only those of some subjects."""
    sizes = np.bincount(code_of + 1)
    rows = np.flatnonzero((sizes[code_of + 1] > 1) & (code_of >= 0))
    if len(rows) <= MOST_ROWS:
        return rows
    rows = rows[shuffled(len(rows))]
    rows = rows[pd.Series(code_of[rows]).groupby(code_of[rows]).cumcount() < 20]
    turn = shuffled(len(sizes))[code_of[rows]]
    return np.sort(rows[np.argsort(turn, kind="stable")[:MOST_ROWS]])


def _as_numbers(screen: Screen, name: str) -> Array:
    return spread_out(screen.values(name), are_kinds=screen.info.by_name[name].type == "text")


def _is_a_measure(family: Screen, name: str, family_of: Array, others: list[Array], links: list[Link]) -> bool:
    """Rows of one age resemble each other too, but they also resemble those of the next age."""
    sizes = np.bincount(family_of)
    order = np.argsort(np.bincount(family_of, family.values(name)) / sizes)
    pairs = zip(others, links, strict=True)
    telling = [other for other, link in pairs if link.share >= 0.3 and link.is_real(len(links))] or [family.targets]
    smoothness = []
    for other in telling:
        means = np.column_stack([np.bincount(family_of, part) / sizes for part in other.T])[order]
        smoothness.append(like_the_next(means - means.mean(axis=0)))
    return float(np.median(smoothness)) >= SMOOTH


def _are_round(values: "pd.Series[Any]", column: ColumnInfo) -> bool:
    """As prices are, and labels are not."""
    return column.type != "text" and bool((values.dropna().unique() % 10 == 0).mean() > 0.5)


def _once_at_each_moment(family: Screen, family_of: Array) -> bool:
    """As in a panel, where each subject is measured once a year."""
    for time in likely_times(family):
        moments = codes_of(family.values(time))
        if 3 * max(moments.max(), family_of.max()) <= len(family):
            return len(np.unique(family_of * len(family) + moments)) == len(family)
    return False


def _are_codes(values: "pd.Series[Any]", column: ColumnInfo) -> bool:
    return column.type != "text" or bool(values.dropna().head(500).str.fullmatch(r"\S*\d\S*").all())


def prefix_separator(column: "pd.Series[Any]") -> str | None:
    """The mark in names such as `S01_3`: a subject, then a count of its rows."""
    if column.dtype.kind in "ifM":
        return None
    values = column.dropna()
    for separator in SEPARATORS:
        if values.empty or not values.head(200).str.contains(separator, regex=False).all():
            continue
        if not values.head(200).str.rpartition(separator)[2].str.fullmatch(r"\D*\d+\D{0,5}|\w").all():
            continue
        parts = values.str.rpartition(separator)
        prefixes, endings = parts[0].nunique(), parts[2].nunique()
        # In a random code such as 417-93 the endings are as many as chance allows. A count starts again each time.
        starts_again = 2 * endings <= len(values) and endings <= 3 * parts[0].value_counts().iloc[0]
        if prefixes >= LEAST_SUBJECTS and len(values) >= LEAST_ROWS_EACH * prefixes and starts_again:
            return separator
    return None
