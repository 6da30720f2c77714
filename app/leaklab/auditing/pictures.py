"""Picks the rows that a check's picture shows."""

import numpy as np
import pandas as pd

from leaklab.auditing.report import Picture, Point
from leaklab.auditing.screening import Screen, codes_of, shuffled
from leaklab.auditing.wording import quoted
from leaklab.datasets.names import names_a_label
from leaklab.engine.rows import Array

MOST_POINTS = 240
MOST_FAMILIES = 8
MOST_MEMBERS = 12
MOST_CLASSES = 8


def families(family_of: Array, test: Array, noun: str, caption: str, x_label: str) -> Picture:
    """The first few sets of related rows, one set to a line. They are numbered, because a report is passed on."""
    _, firsts, sizes = np.unique(family_of, return_index=True, return_counts=True)
    shown = np.sort(firsts[sizes > 1])[:MOST_FAMILIES][::-1]
    points = [
        Point(x=number, y=line, test=test[row])
        for line, first in enumerate(shown)
        for number, row in enumerate(np.flatnonzero(family_of == family_of[first])[:MOST_MEMBERS], start=1)
    ]
    names = [f"{noun} {len(shown) - line}" for line in range(len(shown))]
    return Picture(caption=caption, x_label=x_label, y_label="", y_names=names, points=points)


def against_target(x: Array, x_label: str, screen: Screen, test: Array, *, dates: bool = False) -> Picture:
    """The target of each row, along one column."""
    y, classes = screen.y, screen.has_classes
    shown = np.sort(np.argsort(-np.bincount(y), kind="stable")[:MOST_CLASSES]) if classes else np.array([], int)
    usable = np.flatnonzero((np.abs(x) < 1e100) & (np.isin(y, shown) if classes else np.abs(y) < 1e100))
    usable = usable[shuffled(len(usable))]
    if classes:
        # In turns, or a rare class would hardly show.
        usable = usable[np.argsort(pd.Series(y[usable]).groupby(y[usable]).cumcount().to_numpy(), kind="stable")]
    rows = np.sort(usable[:MOST_POINTS])
    heights = np.searchsorted(shown, y[rows]) if classes else y[rows]
    some = f"{len(rows):,} of the {len(x):,} rows" if len(rows) < len(x) else "Every row"
    evenly = ", drawn from each class in turn" if classes and len(rows) < len(usable) else ""
    return Picture(
        caption=f"{some}{evenly}: the target along {x_label}.",
        x_label=x_label,
        y_label=screen.target,
        x_dates=dates,
        y_names=[screen.label(int(np.argmax(y == label))) for label in shown],
        points=[Point(x=x[row], y=height, test=test[row]) for row, height in zip(rows, heights, strict=True)],
    )


def of_column(screen: Screen, name: str, test: Array, *, by_gaps: bool) -> Picture:
    values, kind, label = screen.values(name), screen.info.by_name[name].type, quoted(name)
    if by_gaps:
        # Rows that are alike would hide each other on a single spot.
        spread = 0.3 * (shuffled(len(values)) / len(values) - 0.5)
        picture = against_target(~np.isnan(values) + spread, label, screen, test)
        return picture.model_copy(update={"x_names": ["empty", "filled in"]})
    if kind == "text" or names_a_label(name):
        return against_target(codes_of(values) + 1.0, f"the values of {label}, numbered", screen, test)
    return against_target(values, label, screen, test, dates=kind == "date")
