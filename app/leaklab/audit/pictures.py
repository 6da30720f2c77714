"""Picks the rows that a check's picture shows."""

from collections.abc import Callable

import numpy as np

from leaklab.audit.report import Picture, Point
from leaklab.engine.row_choice import SAMPLE_SEED
from leaklab.engine.rows import Array
from leaklab.engine.table import Table

MOST_POINTS = 240
MOST_FAMILIES = 8
MOST_MEMBERS = 12
MOST_CLASSES = 8


def families(family_of: Array, test: Array, name_of: Callable[[int], str], caption: str, x_label: str) -> Picture:
    """The first few sets of related rows, one set to a line. `name_of` takes the position of a set's first row."""
    _, firsts, sizes = np.unique(family_of, return_index=True, return_counts=True)
    shown = np.sort(firsts[sizes > 1])[:MOST_FAMILIES][::-1]
    points = [
        Point(x=number, y=line, test=test[row])
        for line, first in enumerate(shown)
        for number, row in enumerate(np.flatnonzero(family_of == family_of[first])[:MOST_MEMBERS], start=1)
    ]
    names = [name_of(first) for first in shown]
    return Picture(caption=caption, x_label=x_label, y_label="", y_names=names, points=points)


def against_target(x: Array, x_label: str, table: Table, target: str, test: Array, *, dates: bool = False) -> Picture:
    """The target of each row, along one column."""
    shown = np.argsort(-np.bincount(table.y), kind="stable")[:MOST_CLASSES] if table.classes else np.array([], int)
    shown = np.sort(shown)
    usable = np.flatnonzero((np.abs(x) < 1e100) & (np.isin(table.y, shown) if table.classes else True))
    # Not RandomState: with a split's seed it would shuffle as the split did, and so pick the test rows.
    rows = np.sort(np.random.default_rng(SAMPLE_SEED).permutation(usable)[:MOST_POINTS])
    y = np.searchsorted(shown, table.y[rows]) if table.classes else table.y[rows]
    some = f"{len(rows):,} of the {len(x):,} rows" if len(rows) < len(x) else "Every row"
    return Picture(
        caption=f"{some}: the target along {x_label}.",
        x_label=x_label,
        y_label=target,
        x_dates=dates,
        y_names=[table.classes[label] for label in shown],
        points=[Point(x=x[row], y=height, test=test[row]) for row, height in zip(rows, y, strict=True)],
    )
