"""What a script does to a case's table before anything learns: it sorts and drops rows, and adds windows."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupShuffleSplit, train_test_split

from leaklab.lab.mends import terms
from leaklab.lab.mends.terms import ColumnTerm, RowSet, StuckError


def is_in_the_table(column: ColumnTerm) -> bool:
    """It takes no learning to make."""
    match column:
        case terms.Windowed(column=inner) | terms.Filled(column=inner, by=int() | float()):
            return is_in_the_table(inner)
    return isinstance(column, terms.Raw)


def source_of(column: Any) -> str:
    return column.name if isinstance(column, terms.Raw) else source_of(column.column)


class ScriptTable:
    def __init__(self, frame: pd.DataFrame, time: str | None, seed: int) -> None:
        self.frame, self.time, self.seed = frame, time, seed
        self._rows: dict[RowSet, pd.Index] = {}

    def values(self, column: ColumnTerm, unknown: Collection[str] | None = None) -> "pd.Series[Any]":
        """With `unknown`, as in real use: those columns are still empty, and later rows have not happened."""
        empty = pd.Series(np.nan, self.frame.index)
        match column:
            case terms.Raw(name=name):
                return empty if name in (unknown or ()) else self.frame[name]
            case terms.Filled(column=inner, by=int(number) | float(number)):
                return self.values(inner, unknown).fillna(number)
            case terms.Windowed() if is_in_the_table(column):
                if not self.is_in_time_order(rows := self.rows(column.rows)):
                    way_out = "Sort by the date, earliest first, above this line." if self.time else "Do without it."
                    raise StuckError(f"The rows are not in time order here. {way_out}", column.when.line)
                if unknown is not None and column.reach > 0:
                    return empty
                moved = self.values(column.column, None if column.reach < 0 else unknown).loc[rows].shift(column.shift)
                if moved.dtype.kind not in "fi":
                    raise StuckError("Take a window of a column of numbers.", column.when.line)
                window = moved.rolling(column.length, column.least, column.centred)
                return pd.Series(getattr(window, column.kind)()).reindex(self.frame.index)
        raise StuckError("The lab picks rows, and takes windows, only by the table's own columns.", column.when.line)

    def is_in_time_order(self, rows: pd.Index) -> bool:
        return self.time is not None and self.frame[self.time].loc[rows].is_monotonic_increasing

    def rows(self, rows: RowSet) -> pd.Index:
        if rows not in self._rows:
            try:
                self._rows[rows] = self._picked(rows, self.rows(rows.parent)) if rows.parent else self.frame.index
            except ValueError:
                raise StuckError("These rows cannot be split in this way.", rows.when.line) from None
            except StuckError as error:
                raise StuckError(error.message, error.line or rows.when.line) from None
            if len(self._rows[rows]) < 10:
                raise StuckError("This leaves hardly any rows.", rows.when.line)
        return self._rows[rows]

    def _picked(self, rows: RowSet, before: pd.Index) -> pd.Index:
        def table(*columns: ColumnTerm) -> pd.DataFrame:
            return pd.DataFrame(dict(enumerate(map(self.values, columns)))).loc[before]

        match rows:
            case terms.SortedRows(by=by, ascending=ascending, stable=stable):
                return table(by)[0].sort_values(ascending=ascending, kind="stable" if stable else "quicksort").index
            case terms.CompleteRows(columns=columns):
                return table(*(one for one in columns if not isinstance(one, terms.Dummies))).dropna().index
            case terms.DistinctRows(columns=columns, keep=keep):
                return (
                    table(*(one.column if isinstance(one, terms.Dummies) else one for one in columns))
                    .drop_duplicates(keep=keep)
                    .index
                )
            case terms.CutSide(cut=cut) if cut.method != "folds":
                by_column = table(cut.by)[0] if cut.by else before.to_series()
                return before.take(self._sides(cut, by_column)[rows.is_second])
        raise StuckError("The lab cannot follow these rows. Split and drop rows before any are added.")

    def _sides(self, cut: terms.Cutting, by: "pd.Series[Any]") -> Any:
        places, seed = np.arange(len(by)), cut.seed if type(cut.seed) is int else self.seed
        match cut.method:
            case "random" | "stratified" | "last":
                how = {"shuffle": cut.method != "last", "stratify": by if cut.by else None}
                return train_test_split(places, test_size=cut.amount, random_state=seed, **how)
            case "groups":
                return next(GroupShuffleSplit(1, test_size=cut.amount, random_state=seed).split(places, groups=by))
            case "share" | "place":
                at = int(float(cut.amount) * (len(by) if cut.method == "share" else 1))
                return places[:at], places[at:]
            case "values":
                is_first = by.isin(train_test_split(np.array(by.unique()), test_size=cut.amount, random_state=seed)[0])
            case _:
                if by.dtype.kind == "M" and not re.fullmatch(r"\d{4}-\d\d-\d\d", str(cut.amount)):
                    raise StuckError("Write the date as in “2021-06-30”.")
                is_first = by < cut.amount if cut.method == "below" else by <= cut.amount
        return places[is_first], places[~is_first]
