"""Convert a column to dates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaklab.datasets.reading import dates
from leaklab.datasets.reading.cells import Cells, TypedColumn, accept, count_distinct
from leaklab.datasets.reading.notes import Notes, quote
from leaklab.datasets.reading.options import DateOrder
from leaklab.engine.dataset import ColumnInfo


def as_plain_dates(name: str, raw: NDArray[Any]) -> TypedColumn | None:
    """ISO dates with no gap and no zone, as programs write them. These need no cleaning and no note."""
    first = raw[0]
    if not isinstance(first, str) or not dates.is_date(first) or dates.has_zone(first):
        return None
    cells = raw.tolist()
    moments = dates.read_uniform_iso(cells) if set(map(type, cells)) == {str} else None
    return None if moments is None else date_column(name, moments)


def as_dates(cells: Cells, forced: bool, order: DateOrder, from_1904: bool, notes: Notes) -> TypedColumn | None:
    name = quote(cells.name)
    moments, remark = _read_moments(cells, forced, order, from_1904)
    if not accept(cells, ~np.isnat(moments), "date", forced, notes):
        return None
    if remark:
        notes.add_for_column("date order", remark)
    if any(map(dates.has_zone, cells.probe())):
        notes.add_for_column("zones", f"The times in {name} have a time zone. They were changed to UTC.")
    return date_column(cells.name, cells.spread(moments, np.datetime64("NaT", "us")))


def date_column(name: str, values: dates.Moments) -> TypedColumn:
    known = values[~np.isnat(values)]
    distinct = count_distinct(known.view(np.int64))
    return TypedColumn(ColumnInfo(name=name, type="date", missing=len(values) - len(known), distinct=distinct), values)


def _read_moments(cells: Cells, forced: bool, order: DateOrder, from_1904: bool) -> tuple[dates.Moments, str]:
    """The dates, and a remark where reading them took a choice."""
    if (moments := dates.read_uniform_iso(cells.distinct)) is not None:
        return moments, ""
    moments = dates.read_dates(cells.distinct, order)
    if dates.depends_on_order(cells.distinct):
        return _settle_order(cells, moments, order)
    if forced and len(moments) and np.isnat(moments).all():
        moments = dates.dates_from_numbers(cells.distinct, from_1904)
        example = _example(cells, moments, ~np.isnat(moments))
        return moments, f"The numbers in {quote(cells.name)} were read as dates: {example}."
    return moments, ""


def _settle_order(cells: Cells, moments: dates.Moments, order: DateOrder) -> tuple[dates.Moments, str]:
    """The order of the file holds, unless more cells of this column are dates in the other one."""
    other = dates.other_order(order)
    swapped = dates.read_dates(cells.distinct, other)
    lead = int(np.isnat(swapped).sum() - np.isnat(moments).sum())
    differs = ~np.isnat(moments) & (moments != swapped)
    if lead == 0 and differs.any():
        return moments, (
            f"The dates in {quote(cells.name)} can be read in two ways: {_example(cells, moments, differs)}. "
            f"If that is wrong, set the date order to {other.replace('_', ' ')}."
        )
    if lead < 0:
        moments, order = swapped, other
    example = _example(cells, moments, ~np.isnat(moments))
    return moments, f"The dates in {quote(cells.name)} were read {order.replace('_', ' ')}: {example}."


def _example(cells: Cells, moments: dates.Moments, chosen: NDArray[np.bool_]) -> str:
    at = int(chosen.argmax())
    return f"{quote(cells.distinct[at])} became {dates.in_words(moments[at])}"
