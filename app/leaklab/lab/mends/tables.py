"""The functions and methods of pandas that the reader knows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeVar

import pandas as pd

from leaklab.lab.mends import terms
from leaklab.lab.mends.estimators import is_uncounted
from leaklab.lab.mends.terms import ColumnTerm, CutSide, Cutting, RowSet, Statistic, StuckError
from leaklab.lab.mends.values import (
    FrameValue,
    MatrixValue,
    RowData,
    ScriptState,
    SeriesValue,
    Shown,
    VectorValue,
    exact,
    lined_up,
)
from leaklab.words import listing

STATISTICS = ("mean", "median", "std", "min", "max")
Names = str | list[str]
Pandas = FrameValue | SeriesValue
P = TypeVar("P", FrameValue, SeriesValue)


class Statistics(dict[str, Statistic]):
    """Of each column of a table."""


@dataclass
class RowMask:
    """The rows that it keeps, and those that its opposite keeps, where the reader knows them."""

    of: RowSet
    kept: RowSet | None
    others: RowSet | None

    @classmethod
    def cutting(cls, rows: RowSet, cut: Cutting, *, second: bool) -> "RowMask":
        return cls(rows, CutSide(rows, cut, second, when=cut.when), CutSide(rows, cut, not second, when=cut.when))


@dataclass
class UniqueValues:
    column: ColumnTerm
    rows: RowSet
    cut: Cutting | None = None
    is_second: bool = False


@dataclass
class Grouped:
    data: RowData
    by: ColumnTerm


@dataclass
class RollingWindow:
    series: SeriesValue
    window: terms.Windowed


@exact
def read_csv(state: ScriptState, name: str, /, parse_dates: list[str] | None = None) -> FrameValue:
    rows = terms.FileRows(None, name, when=state.now)
    table = FrameValue(rows, {column: terms.Raw(column) for column in state.columns}, rows)
    if any(not (text := state.text_in(table.column(one))) or text.type != "date" for one in parse_dates or ()):
        state.risk(("dates", *(parse_dates or ())), "Not all of these columns are known to hold dates.")
    return table


def _finish(data: P, changed: P, inplace: bool) -> P | None:
    if not inplace:
        return changed
    if isinstance(data, SeriesValue):
        raise StuckError("inplace=True on one column may leave its table as it was. Assign the result instead.")
    data.rows, data.columns, data.index = changed.rows, changed.columns, changed.index
    return None


@exact
def drop(
    state: ScriptState,
    table: FrameValue,
    labels: Names | None = None,
    *,
    axis: Literal[1, "columns"] | None = None,
    columns: Names | None = None,
    inplace: bool = False,
) -> Any:
    if (labels is None) == (columns is None) or (labels is None) != (axis is None):
        raise StuckError("To drop a column, write drop(columns=[…]).")
    gone = table.take(labels or columns).columns if labels or columns else {}
    return _finish(table, table.take([name for name in table.columns if name not in gone]), inplace)


@exact
def drop_duplicates(
    state: ScriptState,
    table: FrameValue,
    subset: Names | None = None,
    *,
    keep: Literal["first", "last", False] = "first",
    inplace: bool = False,
    ignore_index: bool = False,
) -> Any:
    rows = terms.DistinctRows(table.rows, (table.take(subset) if subset else table).terms, keep, when=state.now)
    return _finish(table, FrameValue(rows, dict(table.columns), rows if ignore_index else table.index), inplace)


@exact
def duplicated(
    state: ScriptState, table: FrameValue, subset: Names | None = None, keep: Literal["first", "last", False] = "first"
) -> RowMask:
    return RowMask(table.rows, None, drop_duplicates(state, table, subset, keep=keep).rows)


@exact
def dropna(state: ScriptState, data: Pandas, *, subset: Names | None = None, inplace: bool = False) -> Any:
    needed = data.take(subset) if subset and isinstance(data, FrameValue) else data
    return _finish(data, data.on_rows(terms.CompleteRows(data.rows, needed.terms, when=state.now)), inplace)


@exact
def notna(state: ScriptState, series: SeriesValue) -> RowMask:
    return RowMask(series.rows, terms.CompleteRows(series.rows, series.terms, when=state.now), None)


@exact
def sort_values(
    state: ScriptState,
    table: FrameValue,
    by: Names,
    *,
    ascending: bool = True,
    inplace: bool = False,
    kind: Literal["quicksort", "stable"] = "quicksort",
    ignore_index: bool = False,
) -> Any:
    if len(keys := table.take(by).terms) > 1:
        raise StuckError("Sort by one column.")
    rows = terms.SortedRows(table.rows, keys[0], ascending, kind == "stable", when=state.now)
    return _finish(table, FrameValue(rows, dict(table.columns), rows if ignore_index else table.index), inplace)


@exact
def reset_index(state: ScriptState, data: Pandas, *, drop: bool = False, inplace: bool = False) -> Any:
    if not drop:
        raise StuckError("reset_index() adds a column of row numbers. Give it drop=True.")
    return _finish(data, type(data)(data.rows, dict(data.columns), data.rows), inplace)


@exact
def copy(state: ScriptState, data: RowData) -> RowData:
    return data.on_rows(data.rows)


@exact
def to_numpy(state: ScriptState, data: Pandas) -> RowData:
    needs_numbers(state, data if isinstance(data, FrameValue) else data.with_columns({}))
    return (
        MatrixValue.of(data.rows, data.terms) if isinstance(data, FrameValue) else VectorValue(data.rows, data.columns)
    )


@exact
def ravel(state: ScriptState, matrix: MatrixValue) -> VectorValue:
    if len(matrix.terms) > 1 or is_uncounted(matrix.terms[0]):
        raise StuckError("This may have several columns, so it would give more values than there are rows.")
    return VectorValue(matrix.rows, {"": matrix.terms[0]})


def needs_numbers(state: ScriptState, data: RowData, way_out: str = "") -> None:
    if texts := [text.name for column in data.terms if (text := state.text_in(column))]:
        raise StuckError(f"This needs numbers, but there is text in {listing(texts)}. {way_out}".strip())


@exact
def statistic(kind: str, state: ScriptState, data: Any, *, numeric_only: bool = False) -> Any:
    if isinstance(data, RollingWindow):
        return data.series.of(replace(data.window, kind=kind))
    by, data = (data.by, data.data) if isinstance(data, Grouped) else (None, data)
    if not isinstance(data, SeriesValue) and (by or not isinstance(data, FrameValue)):
        raise StuckError(f"Pick one column before {kind}().")
    if not numeric_only or isinstance(data, SeriesValue):
        needs_numbers(state, data, "Give it numeric_only=True." * isinstance(data, FrameValue))
    numbers = {name: column for name, column in data.columns.items() if not state.text_in(column)}
    found = Statistics(
        {name: _before_filling(Statistic(kind, one, data.rows, by, when=state.now)) for name, one in numbers.items()}
    )
    return found if isinstance(data, FrameValue) else found[""]


def _before_filling(taken: Statistic) -> Statistic:
    """Filling a column's gaps with its mean or its median leaves that as it was."""
    match taken:
        case Statistic(kind="mean" | "median", column=terms.Filled(column=column, by=Statistic() as filler)):
            return filler if filler == replace(taken, column=column) else taken
    return taken


@exact
def fillna(state: ScriptState, data: Pandas, value: Any, *, inplace: bool = False) -> Any:
    def filled(column: ColumnTerm, by: Any) -> ColumnTerm:
        if isinstance(column, terms.Mapped) and by == replace(column.statistic, by=None):
            return replace(column, fills_unseen=True)
        if (
            by is None
            or isinstance(column, terms.Dummies)
            or (state.text_in(column) and not state.may_have_gaps(column, data.rows))
        ):
            return column
        if state.text_in(column) or not (isinstance(by, int | float) or (isinstance(by, Statistic) and not by.by)):
            raise StuckError("Fill a column of numbers with a number, or with a mean or a median.")
        return terms.Filled(column, by, when=state.now)

    each = value if isinstance(value, dict) and isinstance(data, FrameValue) else dict.fromkeys(data.columns, value)
    return _finish(
        data, data.with_columns({name: filled(one, each.get(name)) for name, one in data.columns.items()}), inplace
    )


@exact
def groupby(state: ScriptState, data: Pandas, by: str | SeriesValue) -> Grouped:
    if isinstance(by, SeriesValue):
        lined_up(data, by)
        return Grouped(data, by.term)
    if isinstance(data, SeriesValue):
        raise StuckError("One column has no others to group by. Give the grouping column itself.")
    return Grouped(data, data.column(by))


@exact
def transform(state: ScriptState, grouped: Grouped, kind: Literal["mean", "median"], /) -> SeriesValue:
    found = statistic(kind, state, grouped)
    return SeriesValue(grouped.data.rows, {"": terms.Mapped(found, when=state.now)}, grouped.data.index)


@exact
def map_values(state: ScriptState, series: SeriesValue, values: Any, /) -> SeriesValue:
    if not isinstance(values, Statistic) or values.by != series.term:
        raise StuckError("map() looks each value up in a table of group means. These are not the means of its groups.")
    return series.of(terms.Mapped(values, when=state.now))


@exact
def shift(state: ScriptState, series: SeriesValue, periods: int = 1) -> SeriesValue:
    column = series.term
    if isinstance(column, terms.Windowed):
        if column.rows != series.rows or column.centred or min(periods, column.shift) < 0:
            raise StuckError("Shift the column first, and take the window after that.")
        return series.of(replace(column, shift=column.shift + periods))
    return series.of(terms.Windowed(column, series.rows, periods, when=state.now)) if periods else series


@exact
def rolling(
    state: ScriptState,
    series: SeriesValue,
    window: int,
    min_periods: int | None = None,
    center: bool = False,
    *,
    closed: Literal["left", "right"] = "right",
) -> RollingWindow:
    needs_numbers(state, series)
    column, least = series.term, window if min_periods is None else min_periods
    if not 1 <= least <= window <= 100 or (center and closed == "left"):
        raise StuckError("Use a window of 1 to 100 rows, a min_periods from 1 to that, and either center or closed.")
    start = column if isinstance(column, terms.Windowed) else terms.Windowed(column, series.rows, 0)
    if start.length > 1 or start.rows != series.rows:
        raise StuckError("Take one window of a column, on the rows that it was shifted in.")
    made = replace(start, length=window, least=least, centred=center, when=state.now)
    return RollingWindow(series, replace(made, shift=made.shift + (closed == "left")))


@exact
def get_dummies(state: ScriptState, table: FrameValue, *, columns: list[str] | None = None, dtype: Any = None) -> Any:
    names = (
        table.take(columns).columns
        if columns
        else [name for name in table.columns if state.text_in(table.columns[name])]
    )
    made = {f"{name}_…": terms.Dummies(table.column(name), table.rows, when=state.now) for name in names}
    if getattr(dtype, "name", dtype) not in (None, "int", "float"):
        raise StuckError("Leave out dtype.")
    return table.with_columns({name: one for name, one in table.columns.items() if name not in names} | made)


@exact
def unique(state: ScriptState, series: SeriesValue) -> UniqueValues:
    return UniqueValues(series.term, series.rows)


@exact
def isin(state: ScriptState, series: SeriesValue, values: Any) -> RowMask:
    if (
        not isinstance(values, UniqueValues)
        or not values.cut
        or (values.column, values.rows) != (series.term, series.rows)
    ):
        raise StuckError("Give isin() one part of a split of this column's own values.")
    return RowMask.cutting(series.rows, values.cut, second=values.is_second)


def is_pandas_own(name: str) -> bool:
    """`table.size` is not the column of that name."""
    return hasattr(pd.DataFrame, name)


@exact
def shown(state: ScriptState, data: Pandas, /) -> Shown:
    return Shown()


_STATISTICS = {kind: partial(statistic, kind) for kind in STATISTICS}
_OF_BOTH: dict[str, Callable[..., Any]] = {
    one.__name__: one for one in (dropna, reset_index, copy, to_numpy, fillna, groupby)
} | _STATISTICS
_OF_BOTH |= dict.fromkeys(("head", "describe", "nunique", "value_counts"), shown)
METHODS: dict[type, dict[str, Callable[..., Any]]] = {
    FrameValue: _OF_BOTH | {one.__name__: one for one in (drop, drop_duplicates, duplicated, sort_values)},
    SeriesValue: _OF_BOTH | {one.__name__: one for one in (notna, shift, rolling, unique, isin)} | {"map": map_values},
    MatrixValue: {"copy": copy, "ravel": ravel, "flatten": ravel},
    Grouped: {"transform": transform, "mean": _STATISTICS["mean"], "median": _STATISTICS["median"]},
    RollingWindow: {kind: partial(statistic, kind) for kind in ("mean", "median", "sum", "min", "max")},
}
