"""Turns what a caller gives into a data set."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import narwhals.stable.v1 as nw
import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError
from scipy import sparse

from leaklab.datasets.derived import free_name
from leaklab.datasets.reading import ReadOptions, read_table
from leaklab.datasets.reading.frames import column_name, read_frame
from leaklab.datasets.reading.limits import check_bytes, check_shape, limited_by_memory
from leaklab.engine.dataset import Dataset, DatasetInfo
from leaklab.errors import LabError

TableLike = Any
"""A path, a pandas, polars or Arrow frame, or a NumPy array."""
M = TypeVar("M", bound=BaseModel)

ONE_COLUMN = ("target", "group", "subject", "time", "part")
SOME_COLUMNS = ("features", "without", "copy_columns", "known_before", "known_after")


class OpenedTable(NamedTuple):
    dataset: Dataset
    notes: tuple[str, ...]


def open_table(table: TableLike, name: str, reading: Mapping[str, Any] | ReadOptions | None = None) -> OpenedTable:
    options = reading if isinstance(reading, ReadOptions) else validated(ReadOptions, dict(reading or {}))
    with limited_by_memory():
        if isinstance(table, str | os.PathLike):
            read, title = read_table(_content(Path(table)), options, Path(table).name), Path(table).name
        else:
            read, title = read_frame(as_frame(table), options), "your table"
    info = DatasetInfo(
        id=name,
        title=title.encode(errors="replace").decode(),
        origin="uploaded",
        rows=len(read.frame),
        columns=read.columns,
        features=read.features,
        fingerprint="",  # Nothing is cached here.
    )
    return OpenedTable(Dataset(info, read.frame), read.notes)


def as_frame(table: TableLike) -> pd.DataFrame:
    """An array's columns are called x0, x1 and so on."""
    if isinstance(table, pd.DataFrame):
        return table
    if sparse.issparse(table):
        with limited_by_memory():
            check_shape(*table.shape)
        table = table.toarray()
    if isinstance(table, np.ndarray) and table.dtype.names:
        return pd.DataFrame(table)
    if isinstance(table, np.ndarray) and table.ndim == 2:
        return pd.DataFrame(table, columns=[f"x{place}" for place in range(table.shape[1])], copy=False)
    frame = nw.from_native(table, pass_through=True)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if isinstance(frame, nw.DataFrame):
        # Column by column, because to_pandas would need pyarrow.
        return pd.DataFrame({name: frame[name].to_numpy() for name in frame.columns}, copy=False)
    kind = f"an array of shape {table.shape}" if isinstance(table, np.ndarray) else f"a {type(table).__name__}"
    raise LabError(
        f"A table is a pandas, polars or Arrow frame, an array of rows and columns, or a path, and this is {kind}. "
        "Pass it through pandas.DataFrame first.",
        field="table",
    )


def are_values(given: object) -> bool:
    """As against a column's name, which may be a number or a tuple."""
    return isinstance(given, list) or (hasattr(given, "__array__") and not np.isscalar(given))


def with_column(frame: pd.DataFrame, values: Any, name: str, field: str) -> tuple[pd.DataFrame, str]:
    """The frame with one more column, and that column's name. Rows are matched by position, as scikit-learn does."""
    own_name, array = getattr(values, "name", None), np.asarray(values)
    if array.shape not in ((len(frame),), (len(frame), 1)):
        raise LabError(
            f"{field} needs one value for each of the {len(frame):,} rows, and has the shape {array.shape}.",
            field=field,
        )
    name = free_name(own_name if own_name and isinstance(own_name, str) else name, set(map(column_name, frame.columns)))
    wider = frame.copy(deep=False)
    wider[name] = array.ravel()
    return wider, name


def _content(path: Path) -> bytes:
    try:
        check_bytes(path.stat().st_size)
        return path.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "That is no path"
        raise LabError(
            f"“{path}” cannot be read. {cause}. Give the path of a table, such as a CSV file.", field="table"
        ) from None


def validated(model: type[M], fields: dict[str, Any]) -> M:
    """Columns may be named as the frame names them, such as by a number."""
    for key in ONE_COLUMN:
        if are_values(fields.get(key)):
            raise LabError(
                f"{key} is the name of one column, and this is a {type(fields[key]).__name__}. "
                f'Put the values in the table and name them, as in table.assign(name=values) with {key}="name".',
                field=key,
            )
    fields = fields | {key: column_name(fields[key]) for key in ONE_COLUMN if fields.get(key) is not None}
    for key in SOME_COLUMNS:
        if (given := fields.get(key)) is not None:
            is_one = isinstance(given, str) or not hasattr(given, "__iter__")
            fields[key] = [column_name(name) for name in ([given] if is_one else given)]
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
            raise LabError(f"There is no option “{field}”. Use {', '.join(model.model_fields)}.", field=field) from None
        raise LabError(f"{field}: {problem['msg']}.", field=field, value=problem.get("input")) from None
