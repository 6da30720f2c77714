"""Numbers such as -999 that stand for a gap."""

import re

import numpy as np

from leaklab.datasets.reading.cells import Column
from leaklab.datasets.reading.notes import Notes, quote
from leaklab.datasets.reading.number_columns import number_column
from leaklab.words import count

_USUAL_STAND_IN = re.compile(r"-9+|-[1-9]0{2,}|9{2,}")
_LEAST_CELLS = 3
_LEAST_OTHER_VALUES = 5


def with_gaps(column: Column, gap_numbers: str | None, notes: Notes) -> Column:
    """Declared numbers become gaps. One that only looks like a stand-in gets a note."""
    if column.info.type != "number":
        return column
    declared = [float(number) for number in (gap_numbers or "").split()]
    if declared and (is_gap := np.isin(column.values, declared)).any():
        cells = count(int(is_gap.sum()), "cell")
        notes.add_for_column("gap numbers", f"In {quote(column.info.name)}, {cells} held a gap number.")
        column = number_column(column.info.name, np.where(is_gap, np.nan, column.values))
    if column.info.distinct > _LEAST_OTHER_VALUES:
        for extreme in (np.fmin.reduce(column.values), np.fmax.reduce(column.values)):
            if extreme % 1 == 0 and _USUAL_STAND_IN.fullmatch(f"{extreme:.0f}"):
                _ask_about(column, float(extreme), notes)
    return column


def _ask_about(column: Column, extreme: float, notes: Notes) -> None:
    is_extreme = column.values == extreme
    others = column.values[~is_extreme].astype(float)
    low, high = np.nanmin(others), np.nanmax(others)
    is_apart = max(low - extreme, extreme - high) > (high - low) / 2 or extreme < 0 <= low
    if is_apart and is_extreme.sum() >= _LEAST_CELLS:
        notes.add_for_column(
            "stand-ins",
            f"{quote(column.info.name)} holds {extreme:.0f} in {count(int(is_extreme.sum()), 'row')}, far from its "
            f"other values. Does that stand for a gap? If so, set gap numbers to {extreme:.0f}.",
        )
