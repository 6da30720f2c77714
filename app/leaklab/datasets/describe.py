"""Describes a table that is already in memory."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd

from leaklab.engine.dataset import ColumnInfo, Dataset, DatasetInfo


def describe(frame: pd.DataFrame, **info: Any) -> Dataset:
    """`info` holds the fields of DatasetInfo. Features default to every column that has no other role."""
    roles = {info.get(role) for role in ("target", "group", "subject", "time")}
    numbers = frame.select_dtypes("number")
    values = numbers.to_numpy(dtype=float)
    # Whole-table operations, because one pandas call for each of 10,000 columns takes seconds.
    ordered, missing = np.sort(values, axis=0), np.isnan(values).sum(axis=0)
    distinct = np.where(missing < len(frame), 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0), 0)
    whole = (np.nan_to_num(values) % 1 == 0).all(axis=0)
    columns = {
        name: ColumnInfo(name=name, type="number", missing=missing[i], distinct=distinct[i], whole=bool(whole[i]))
        for i, name in enumerate(numbers.columns)
    }
    digest = hashlib.sha256(repr(list(frame.columns)).encode() + values.tobytes())
    for name in frame.columns.difference(numbers.columns):
        column = frame[name]
        columns[name] = ColumnInfo(
            name=name,
            type="date" if column.dtype.kind == "M" else "text",
            missing=int(column.isna().sum()),
            distinct=column.nunique(),
        )
        digest.update(pd.util.hash_pandas_object(column, index=False).to_numpy().tobytes())
    defaults = {
        "id": "table",
        "title": "Table",
        "origin": "generated",
        "rows": len(frame),
        "columns": [columns[name] for name in frame.columns],
        "features": [name for name in frame.columns if name not in roles],
        "fingerprint": digest.hexdigest(),
    }
    return Dataset(DatasetInfo.model_validate(defaults | info), frame)
