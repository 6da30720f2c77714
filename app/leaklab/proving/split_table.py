"""The table that the code read, on the split that it made, for the audit."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from leaklab.proving.columns import FEW_VALUES, ReadColumn, read_columns
from leaklab.proving.held_out import HeldOut
from leaklab.proving.inside.arrays import Array


class SplitTable(NamedTuple):
    rows: pd.DataFrame
    is_test: Array
    target: str
    unused: list[str]
    """Columns that the code keeps from the model. They are there because they may name subjects or moments."""


def split_table(held: HeldOut) -> SplitTable | None:
    """None if it has no column with the test rows' labels."""
    if not held.has_labels:
        return None
    columns, target = list(read_columns(held.run, with_index=True)), held.labels[0].name
    train, test = _frame(columns, held.train), _frame(columns, held.test)
    unused = _unused(held, [name for name in train.columns if name != target])
    dropped = [name for name in unused if train[name].nunique() <= FEW_VALUES or _has_fractions(train[name])]
    rows = pd.concat([train, test], ignore_index=True).drop(columns=dropped)
    return SplitTable(
        rows, np.arange(len(rows)) >= len(train), target, [name for name in unused if name not in dropped]
    )


def _has_fractions(column: "pd.Series[float]") -> bool:
    return column.dtype.kind == "f" and bool((column % 1).any())


def _unused(held: HeldOut, names: list[str]) -> list[str]:
    """A column is used if it is in the last table that has names, was taken out by itself, or was made into dummies."""
    way = [stage for fit in held.fits for stage in fit.given.history() if stage.columns]
    last = [stage for stage in way if stage.width > 1][-1:]
    used = {name for stage in way if stage.width == 1 or stage in last for name in stage.columns}
    used |= {name[:at] for name in used for at, letter in enumerate(name) if letter == "_"}
    return [name for name in names if name not in used] if used.intersection(names) else []


def _frame(columns: list[ReadColumn], rows: Array) -> pd.DataFrame:
    parts: dict[int, dict[str, object]] = {}
    for column in columns:
        if len(positions := column.positions(rows)):
            values = column.file.read(column.noted["values"])[positions]
            if column.texts is not None:
                values = np.array([*column.texts, None], dtype=object)[values]
            elif column.is_date:
                values = values.view("datetime64[us]")
            parts.setdefault(column.first_row, {}).setdefault(column.name, values)
    return pd.concat([pd.DataFrame(part, copy=False) for part in parts.values()], ignore_index=True)
