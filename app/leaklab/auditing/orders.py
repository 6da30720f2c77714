"""Times, ids and the order of the rows, and whether the target follows them."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from leaklab.auditing.screening import Screen, bins_of, correlation, explained, like_the_next, shuffled
from leaklab.datasets import names
from leaklab.engine.rows import Array
from leaklab.leaks import thresholds as t

LONGEST_ID = 40
RowOrder = Literal["mixed", "sorted", "runs", "uneven"]
"""Sorted by the target; in runs of like rows, as a log is; or following the target in some other way."""


class IdOrder(NamedTuple):
    column: str
    places: Array
    """For each row of the whole table, its place among the ids."""
    predicts: bool


def likely_times(screen: Screen) -> list[str]:
    ranked, info = [], screen.info
    columns = [
        column
        for column in info.columns
        if column.name != screen.target and column.distinct > t.ODD_ROWS and column.type != "text"
        if column.missing <= t.PART * info.rows
        if column.type == "date" or names.words(column.name) & names.TIME
    ]
    for column in columns[: t.SEARCHED_COLUMNS]:
        steps, words = np.diff(screen.values(column.name)), names.words(column.name)
        fewer, more = sorted(((steps < 0).sum(), (steps > 0).sum()))
        # "Reaction time" is a measurement. A moment is a date, is named only as one, or runs down the table.
        # A "time" with few values that jumps about is a length, such as a loan's term.
        jumps = words == {"time"} and column.distinct <= t.MANY_VALUES and fewer > t.MUCH * more
        if not words & names.BEFOREHAND and (
            not fewer or column.type == "date" or (words <= names.MOMENT and not jumps)
        ):
            ranked.append((fewer > 0, column.type != "date", -column.distinct, column.name))
    return [name for *_, name in sorted(ranked)[: t.SEVERAL]]


def follows(places: Array, targets: Array) -> float:
    """How much of the targets an order explains, beyond luck: by a trend, or by each row being like the next."""
    mixed = shuffled(len(places))  # Or rows with one place would keep the file's order.
    alike = like_the_next(targets[mixed[np.argsort(places[mixed], kind="stable")]])
    is_real = special.ndtr(-alike * np.sqrt(len(places))) < t.TRACE * t.CHANCE
    trends = (explained(bins_of(places, bins), targets).beyond_luck(t.ODD_ROWS) for bins in (t.ODD_ROWS, t.BINS))
    return max(alike if is_real else 0, *trends)


def drifts(screen: Screen, time: str, features: Sequence[str]) -> bool:
    """Whether the target changes over time, or the way that it follows a feature does."""
    known = screen.take(np.flatnonzero(~np.isnan(screen.values(time)))).thinned(t.SCREENED_ROWS)
    if len(known) < t.FEW_VALUES:
        return False
    times = known.values(time)
    if follows(times, known.targets):
        return True
    numbers, period_of = (
        [name for name in features if not screen.is_text(name)][: t.PAIRED_COLUMNS],
        bins_of(times, t.ODD_ROWS),
    )
    products = (known.targets * known.spread(name) for name in numbers)
    return any(explained(period_of, product - product.mean(axis=0)).beyond_luck(len(numbers)) for product in products)


def likely_ids(screen: Screen) -> list[str]:
    """Columns that are named like an id, or that differ in nearly every row and measure nothing."""
    info, measured = screen.info, set(screen.info.features)

    def counts_rows(name: str) -> bool:
        is_dense = t.PURE * np.ptp(screen.values(name)) < info.rows
        return bool(is_dense) and info.rows > t.MANY_VALUES and not names.words(name) & names.TIME

    return [
        column.name
        for column in info.columns
        if column.name != screen.target and (column.type == "text" or column.whole)
        if column.distinct >= min(t.LEAST_ROWS, info.rows)
        if (names.words(column.name) & names.ID and column.name not in measured)
        or (
            column.distinct >= t.PURE * info.rows
            and (column.type == "text" or column.name not in measured or counts_rows(column.name))
        )
    ]


def id_order(screen: Screen, name: str) -> IdOrder:
    column = screen.dataset.frame[name]
    ordered = _as_people_count(column) if screen.is_text(name) else column
    places = np.where(column.isna(), np.nan, pd.factorize(ordered, sort=True)[0] + 1.0)
    # Rows that share an id would show through it, and they have checks of their own.
    once = screen.take(np.flatnonzero(~pd.Series(places[screen.rows]).duplicated().to_numpy())).thinned(t.SCREENED_ROWS)
    trends = (explained(bins_of(places[once.rows], bins), once.targets) for bins in (t.ODD_ROWS, t.BINS))
    return IdOrder(name, places, max(link.beyond_luck(t.ODD_ROWS) for link in trends) >= t.PART)


def row_order(screen: Screen) -> RowOrder:
    if len(screen) < 2:
        return "mixed"
    some, alike = screen.thinned(t.SCREENED_ROWS), like_the_next(screen.targets)
    if follows(some.rows.astype(float), some.targets) < t.PART and alike < t.MUCH:
        return "mixed"
    steps = np.diff(screen.y)
    fewer, more = sorted(((steps < 0).sum(), (steps > 0).sum()))
    rises = abs(correlation(some.rows, some.targets[:, 0])) > t.NEARLY_ALL
    # A file may be a few sorted files, one below the other.
    if fewer + more < t.SEVERAL * (screen.y.max() + 1) if screen.has_classes else fewer <= t.SOME * more or rises:
        return "sorted"
    # Rows that were only collected in batches resemble their neighbours less than a log's rows do.
    return "runs" if alike >= (t.MUCH if screen.has_classes else t.NEARLY_ALL) else "uneven"


def _as_people_count(text: "pd.Series[Any]") -> "pd.Series[Any]":
    """So that P9 comes before P10."""
    short = text.str.slice(0, LONGEST_ID)
    if short.str.len().nunique() == 1:
        return short
    return short.str.replace(r"\d+", lambda digits: digits[0].zfill(LONGEST_ID), regex=True)
