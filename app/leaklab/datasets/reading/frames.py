"""Takes a pandas frame as it comes, and types its columns by the rules for a file. The frame is never changed."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from leaklab.datasets.reading.cells import TypedColumn
from leaklab.datasets.reading.columns import Conventions, type_column, unique_names
from leaklab.datasets.reading.date_columns import date_column
from leaklab.datasets.reading.features import default_features
from leaklab.datasets.reading.limits import check_shape
from leaklab.datasets.reading.notes import Notes
from leaklab.datasets.reading.number_columns import number_column, with_gaps
from leaklab.datasets.reading.numerals import POINT
from leaklab.datasets.reading.options import ReadOptions
from leaklab.engine.dataset import ColumnInfo
from leaklab.errors import LabError


@dataclass(frozen=True, eq=False)
class Reading:
    frame: pd.DataFrame
    columns: tuple[ColumnInfo, ...]
    features: tuple[str, ...]
    notes: tuple[str, ...]
    used: ReadOptions
    """Every guess filled in. Options that this kind of file does not have stay None."""
    sheets: tuple[str, ...]


def column_name(label: object) -> str:
    return " ".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)


def read_frame(frame: pd.DataFrame, options: ReadOptions | None = None, notes: Notes | None = None) -> Reading:
    """An index with a name or with dates counts as a column. Any other is ignored."""
    if frame.empty:
        raise LabError("The table is empty. Give one with rows and columns.", field="table")
    check_shape(0, frame.shape[1])
    given = [(column_name(label), series) for label, series in frame.items()]
    for level, label in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        name = "index" if label is None else column_name(label)
        if (label is not None or index.dtype.kind == "M") and name not in dict(given):
            given.append((name, pd.Series(index)))
    options, notes = options or ReadOptions(), notes or Notes()
    conventions = Conventions(POINT, options.date_order or "day_first", options.gap_marks is not False)
    wanted, columns = options.column_types or {}, []
    for name, (_, series) in zip(unique_names([name for name, _ in given], notes), given, strict=True):
        column = _column(name, series, conventions, notes)
        if wanted.get(name, column.info.type) != column.info.type:
            column = type_column(name, _as_written(series), wanted[name], conventions, notes)
        columns.append(with_gaps(column, options.gap_numbers, notes) if options.gap_numbers else column)
    features, infos = default_features(columns, (), notes), tuple(column.info for column in columns)
    used = ReadOptions(
        date_order=conventions.date_order,
        gap_marks=conventions.gap_marks,
        gap_numbers=options.gap_numbers,
        column_types={info.name: info.type for info in infos},
    )
    return Reading(frame_of(columns), infos, features, notes.sentences(), used, ())


def _column(name: str, series: "pd.Series[Any]", conventions: Conventions, notes: Notes) -> TypedColumn:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    elif isinstance(series.dtype, pd.CategoricalDtype | pd.SparseDtype) or series.dtype == object:
        series = series.astype(object).infer_objects()
    if series.dtype.kind == "M":
        moments = pd.DatetimeIndex(pd.to_datetime(series.astype(object) if _is_arrow(series) else series, utc=True))
        return date_column(name, moments.tz_localize(None).to_numpy().astype("datetime64[us]"))
    if series.dtype.kind == "m":
        series = series.dt.total_seconds()
    if series.dtype.kind == "i" and not series.hasnans:
        return number_column(name, series.to_numpy(dtype=np.int64))
    if series.dtype.kind in "iuf" and not types.is_bool_dtype(series):
        numbers = series.to_numpy(dtype=float, na_value=np.nan)
        return number_column(name, np.where(np.isinf(numbers), np.nan, numbers) if np.isinf(numbers).any() else numbers)
    return type_column(name, _as_written(series), None, conventions, notes)


def _is_arrow(series: "pd.Series[Any]") -> bool:
    return isinstance(series.dtype, pd.ArrowDtype)


def _as_written(series: "pd.Series[Any]") -> NDArray[Any]:
    cells, gaps = series.to_numpy(dtype=object), series.isna().to_numpy()
    return np.array([np.nan if gap else str(cell) for cell, gap in zip(cells, gaps, strict=True)], dtype=object)


def frame_of(columns: list[TypedColumn]) -> pd.DataFrame:
    """Built from one block for each type, which is far quicker than column by column in a wide table."""
    groups: dict[object, list[TypedColumn]] = defaultdict(list)
    for column in columns:
        groups[column.values.dtype].append(column)
    blocks = [
        pd.DataFrame(
            np.array([column.values for column in group]).T,
            columns=[column.info.name for column in group],
            dtype="str" if group[0].info.type == "text" else None,
            copy=False,
        )
        for group in groups.values()
    ]
    return blocks[0] if len(blocks) == 1 else pd.concat(blocks, axis=1)[[column.info.name for column in columns]]
