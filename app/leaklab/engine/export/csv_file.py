"""The file that an exported script reads when its table has no loader."""

import csv

import numpy as np
import pandas as pd

from leaklab.engine.dataset import Dataset, DatasetInfo

GUARD = "'"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def file_name(info: DatasetInfo) -> str:
    return "table.csv" if info.origin == "uploaded" else f"{info.id}.csv"


def spreadsheet_text(value: str) -> str:
    """Text that a spreadsheet will not run as a formula. Removing one leading apostrophe gives it back."""
    return GUARD + value if value.startswith((*FORMULA_STARTS, GUARD)) else value


def written(value: str) -> str:
    """A name or a text value as the file holds it. An empty cell is a gap, so empty text is guarded too."""
    return spreadsheet_text(value) or GUARD


def table_csv(dataset: Dataset, *, with_header: bool = True) -> str:
    frame = dataset.frame.copy(deep=False)
    for column in dataset.info.columns:
        if column.type == "number":
            continue
        values = frame[column.name]
        if column.type == "text":
            frame[column.name] = values.map(written, na_action="ignore")
        else:
            dates = pd.Series(np.datetime_as_string(values.to_numpy(), unit="auto"), index=frame.index)
            frame[column.name] = dates.str.replace("T", " ").where(values.notna())
    header = [written(name) for name in frame.columns]
    return frame.to_csv(index=False, header=with_header and header, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\r\n")
