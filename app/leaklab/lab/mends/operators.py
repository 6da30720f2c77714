"""Square brackets, comparisons and arithmetic on tables and arrays."""

from dataclasses import dataclass
from typing import Any

from leaklab.lab.mends import terms
from leaklab.lab.mends.tables import Grouped, RowMask, Statistics, needs_numbers
from leaklab.lab.mends.terms import ColumnTerm, CutSide, Cutting, RowSet, Statistic, StuckError
from leaklab.lab.mends.values import (
    FrameValue,
    RowData,
    ScriptState,
    SeriesValue,
    VectorValue,
    lined_up,
)


@dataclass
class RowLabels:
    rows: RowSet
    index: object


@dataclass
class RowCount:
    rows: RowSet
    share: float = 1
    is_whole: bool = True


@dataclass
class ByPosition:
    """`.iloc`, or with `by_label` `.loc`."""

    data: RowData
    by_label: bool = False


def subscript(state: ScriptState, target: RowData | ByPosition | Grouped, key: Any) -> Any:
    if isinstance(target, Grouped):
        return Grouped(subscript(state, target.data, str(key) if isinstance(key, str) else None), target.by)
    data, by_label = (target.data, target.by_label) if isinstance(target, ByPosition) else (target, False)
    if isinstance(key, RowMask) and key.kept and not (isinstance(target, ByPosition) and not by_label):
        if key.of != data.rows:
            raise StuckError("This picks from other rows than the table's.")
        return data.on_rows(key.kept)
    if isinstance(key, RowLabels) and (by_label or isinstance(target, SeriesValue)):
        lined_up(RowData(key.rows, {}, key.index), data)
        return data.on_rows(key.rows)
    if isinstance(key, CutSide):
        if by_label or isinstance(target, FrameValue | SeriesValue):
            raise StuckError("These are positions of rows. Use .iloc[…] on a table, and plain […] on an array.")
        if key.parent != data.rows:
            raise StuckError("These are positions in other rows than this table's.")
        return data.on_rows(key)
    if isinstance(key, slice) and not by_label and key.step is None and (key.start is None) != (key.stop is None):
        at = key.stop if key.start is None else key.start
        if isinstance(at, RowCount) and at.is_whole and at.rows == data.rows and 0.05 <= at.share <= 0.95:
            return data.on_rows(CutSide(data.rows, Cutting("share", at.share), key.stop is None, when=state.now))
        if type(at) is int:
            return data.on_rows(CutSide(data.rows, Cutting("place", at), key.stop is None, when=state.now))
    if isinstance(target, FrameValue) and isinstance(key, list):
        return target.take(key)
    if isinstance(target, FrameValue) and isinstance(key, str):
        column = target.column(key)
        # After the whole table is filled, the target is still the target.
        if isinstance(column, terms.Filled) and not state.may_have_gaps(column.column, data.rows):
            column = column.column
        return SeriesValue(data.rows, {"": column}, data.index)
    raise StuckError("The lab cannot tell which rows or columns this picks.")


def assign(table: FrameValue, key: Any, value: Any) -> None:
    names = [key] if isinstance(key, str) else key
    if not isinstance(value, RowData) or not isinstance(names, list) or not all(isinstance(one, str) for one in names):
        raise StuckError("Give a column its values from another column.")
    is_one = isinstance(value, VectorValue)
    is_uncounted = any(isinstance(one, terms.Dummies) or getattr(one, "place", 0) is None for one in value.terms)
    if (
        len(names) != len(value.terms)
        or (is_one and not isinstance(key, str))
        or is_uncounted
        or getattr(value, "is_sparse", False)
    ):
        raise StuckError("The two sides of = do not have the same number of columns.")
    lined_up(table, value)
    table.columns = table.columns | dict(zip(names, value.terms, strict=True))


def compared(state: ScriptState, series: SeriesValue, sign: str, value: str | float) -> RowMask:
    if bool(state.text_in(series.term)) != isinstance(value, str) or state.may_have_gaps(series.term, series.rows):
        raise StuckError("Compare a column that has no gaps with a value of its own kind.")
    cut = Cutting("below" if sign in ("<", ">=") else "up to", value, series.term, when=state.now)
    return RowMask.cutting(series.rows, cut, second=sign.startswith(">"))


def computed(state: ScriptState, operation: str, *operands: Any) -> RowData:
    """Within each row. A table's statistics go with its columns by name."""
    data = next(one for one in operands if isinstance(one, FrameValue | SeriesValue))

    def operand(value: Any, name: str) -> ColumnTerm | Statistic | float:
        if isinstance(value, RowData) and type(value) is type(data) and value.columns.keys() == data.columns.keys():
            needs_numbers(state, value)
            lined_up(data, value)
            lined_up(value, data)
            return value.columns[name]
        if isinstance(value, Statistics) and value.keys() == data.columns.keys():
            return value[name]
        if isinstance(value, int | float) or (isinstance(value, Statistic) and not value.by):
            return value
        raise StuckError("These two do not have the same columns.")

    made = {
        name: terms.Computed(operation, tuple(operand(one, name) for one in operands), when=state.now)
        for name in data.columns
    }
    for column in made.values():
        by = column.operands[-1]
        if operation not in "+-*" and not (
            operation == "/" and (by.kind == "std" if isinstance(by, Statistic) else isinstance(by, int | float) and by)
        ):
            state.risk(column, "On some rows this may give no number.")
    return data.with_columns(dict(made))
