"""Turns what a caller gives into a data set."""

import os
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from leaklab.datasets.reading import ReadOptions, read_table
from leaklab.datasets.reading.frames import column_name, read_frame
from leaklab.datasets.reading.limits import check_bytes
from leaklab.engine.dataset import Dataset, DatasetInfo
from leaklab.errors import LabError

TableLike = pd.DataFrame | str | os.PathLike[str]
M = TypeVar("M", bound=BaseModel)

ONE_COLUMN = ("target", "group", "subject", "time", "part")
SOME_COLUMNS = ("features", "without", "copy_columns", "known_before", "known_after")


class OpenedTable(NamedTuple):
    dataset: Dataset
    notes: tuple[str, ...]


def open_table(table: TableLike, name: str) -> OpenedTable:
    if isinstance(table, pd.DataFrame):
        reading, title = read_frame(table), "your table"
    elif isinstance(table, str | os.PathLike):
        reading, title = read_table(_content(Path(table)), ReadOptions(), Path(table).name), Path(table).name
    else:
        raise LabError(
            f"A table is a pandas DataFrame or the path of a file, and this is a {type(table).__name__}. "
            "Convert it to a DataFrame.",
            field="table",
        )
    info = DatasetInfo(
        id=name,
        title=title.encode(errors="replace").decode(),
        origin="uploaded",
        rows=len(reading.frame),
        columns=reading.columns,
        features=reading.features,
        fingerprint="",  # Nothing is cached here.
    )
    return OpenedTable(Dataset(info, reading.frame), reading.notes)


def _content(path: Path) -> bytes:
    try:
        check_bytes(path.stat().st_size)
        return path.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "That is no path"
        raise LabError(
            f"“{path}” cannot be read. {cause}. Give the path of a CSV or xlsx file.", field="table"
        ) from None


def validated(model: type[M], fields: dict[str, Any]) -> M:
    """Columns may be named as the frame names them, such as by a number."""
    for key in ONE_COLUMN:
        if isinstance(fields.get(key), pd.Series | pd.DataFrame | np.ndarray | list):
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
