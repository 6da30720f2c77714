"""Times, ids and the order of the rows, and whether the target follows them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leaklab.auditing import names
from leaklab.auditing.screening import (
    FEW_VALUES,
    NO_LINK,
    Link,
    Screen,
    along,
    bins_of,
    correlation,
    explained,
    like_the_next,
    shuffled,
    spread_out,
)
from leaklab.engine.rows import Array

MOST_SUGGESTED, MOST_INSPECTED, MOST_COMPARED = 3, 50, 20
LEAST_MOMENTS, LEAST_IDS = 5, 20
MOST_GAPS = 0.2
TELLING = 0.2
"""Real files are seldom perfectly shuffled. An order is a finding once it explains this much of the target."""
NEIGHBOURLY = {"classes": 0.6, "numbers": 0.9}
"""Rows that were only collected in batches resemble their neighbours less than a log's rows do."""


class Order(NamedTuple):
    """An id column, or with no column the order of the file."""

    column: str | None
    link: Link
    places: Array
    """For each row of the whole table."""
    in_runs: bool = False
    """Neighbours are alike, and not just because the file is sorted by the target."""

    @property
    def predicts(self) -> bool:
        return self.link.share >= TELLING and self.link.is_real(4)


def likely_times(screen: Screen) -> list[str]:
    ranked, info = [], screen.info
    columns = [
        column
        for column in info.columns
        if column.name != screen.target and column.distinct >= LEAST_MOMENTS and column.type != "text"
        if column.missing <= MOST_GAPS * info.rows
        if column.type == "date" or names.words(column.name) & names.TIME
    ]
    for column in columns[:MOST_INSPECTED]:
        values, words = screen.dataset.frame[column.name].dropna(), names.words(column.name)
        in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
        # "Reaction time" is a measurement. A moment is a date, is named only as one, or runs down the table.
        # A "time" with few values that jumps about is a length, such as a loan's term.
        jumps = (
            words == {"time"} and column.distinct <= FEW_VALUES and column.type != "date" and not _mostly_rises(values)
        )
        if not words & names.BIRTH and (in_order or column.type == "date" or (words <= names.MOMENT and not jumps)):
            ranked.append((not in_order, column.type != "date", -column.distinct, column.name))
    return [name for *_, name in sorted(ranked)[:MOST_SUGGESTED]]


def _mostly_rises(values: "pd.Series[Any]") -> bool:
    steps = np.diff(values.to_numpy(dtype=float))
    return bool((steps > 0).sum() >= 1.5 * (steps < 0).sum())


def drifts(screen: Screen, time: str, features: Sequence[str]) -> bool:
    """Whether the target changes over time, or the way that it follows a feature does."""
    known = screen.take(np.flatnonzero(~np.isnan(screen.values(time))))
    if len(known) < 2 * LEAST_MOMENTS:
        return False
    times = known.values(time)
    mixed = shuffled(len(known))  # Or the rows of one year would keep the file's order, which is no drift.
    neighbours = like_the_next(known.targets[mixed[np.argsort(times[mixed], kind="stable")]])
    if along(times, known.targets).is_real() or neighbours * np.sqrt(len(known)) > 4:
        return True
    some = known.thinned(10 * MOST_COMPARED)
    numbers = [name for name in features if screen.info.by_name[name].type != "text"][:MOST_COMPARED]
    period_of = bins_of(some.values(time), 6)
    products = (some.targets * spread_out(some.values(name), are_kinds=False) for name in numbers)
    return any(explained(period_of, product - product.mean(axis=0)).is_real(len(numbers)) for product in products)


def likely_ids(screen: Screen) -> list[str]:
    """Columns that are named like an id, or that differ in nearly every row and measure nothing."""
    info, measured = screen.info, set(screen.info.features)

    def counts_rows(name: str) -> bool:
        values = screen.values(name)
        return bool(np.ptp(values) < 1.05 * info.rows) and not names.words(name) & names.TIME

    return [
        column.name
        for column in info.columns
        if column.name != screen.target and (column.type == "text" or column.whole)
        if column.distinct >= min(LEAST_IDS, info.rows)
        if names.words(column.name) & names.ID
        or (
            column.distinct >= 0.95 * info.rows
            and (column.type == "text" or column.name not in measured or (info.rows >= 50 and counts_rows(column.name)))
        )
    ]


def id_order(screen: Screen, name: str) -> Order:
    column = screen.dataset.frame[name]
    places = _sorted_places(column) if screen.info.by_name[name].type == "text" else column.to_numpy(dtype=float)
    # Rows that share an id would show through it, and they have checks of their own.
    once = screen.take(np.flatnonzero(~pd.Series(places[screen.rows]).duplicated().to_numpy())).thinned(1)
    return Order(name, along(places[once.rows], once.targets), places)


def row_order(screen: Screen) -> Order:
    places = np.arange(screen.info.rows) + 1.0
    if len(screen) < 2:
        return Order(None, NO_LINK, places)
    link, neighbours = along(places[screen.rows], screen.targets), like_the_next(screen.targets)
    if neighbours * np.sqrt(len(screen)) > 4.5:
        link = Link(max(link.share, neighbours), 0.0)
    steps = np.diff(screen.y)
    is_sorted = (
        np.count_nonzero(steps) < 3 * (screen.y.max() + 1)
        if screen.has_classes
        else abs(correlation(screen.targets[:, 0], places[screen.rows])) > 0.9 or _in_sorted_blocks(steps)
    )
    in_runs = neighbours >= NEIGHBOURLY["classes" if screen.has_classes else "numbers"]
    return Order(None, link, places, in_runs and not is_sorted)


def _in_sorted_blocks(steps: Array) -> bool:
    fewer, more = sorted(((steps < 0).mean(), (steps > 0).mean()))
    return bool(fewer <= 0.02 and more >= 5 * fewer)


def _sorted_places(text: "pd.Series[Any]") -> Array:
    """Sorted as people count, so that P9 comes before P10."""
    short = text.str.slice(0, 60)
    if short.str.len().nunique() > 1:
        short = short.str.replace(r"\d+", lambda digits: digits[0].zfill(20), regex=True)
    return np.where(text.isna(), np.nan, pd.factorize(short, sort=True)[0] + 1.0)
