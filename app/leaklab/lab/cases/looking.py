"""What a student sees on picking a column: a few counts, and how the target goes with it."""

from typing import Any

import pandas as pd
from pydantic import BaseModel

from leaklab.words import figure

BANDS = 6
FIRST_ROWS = 8


class Band(BaseModel):
    """Rows that lie close together in one column."""

    label: str
    rows: int
    target_mean: float


class ColumnLook(BaseModel):
    name: str
    distinct: int
    gaps: int
    most_alike: int
    """How many rows hold its commonest value."""
    bands: list[Band]
    banded: bool
    """The bands are ranges that cover the column. Otherwise they are its commonest values."""
    first_rows: list[list[str]]
    """The whole table's first rows, in this column's order."""
    copies: int
    """How many of the table's rows repeat an earlier one."""
    neighbours_differ: float
    """In this column's order, how much a row differs from the next. Two rows drawn at random differ by 1."""


def look_at(table: pd.DataFrame, name: str, target: str) -> ColumnLook:
    column, counts = table[name], table[name].value_counts()
    banded = column.dtype.kind in "fiM" and len(counts) > BANDS
    keys = pd.qcut(column, BANDS, duplicates="drop") if banded else column.where(column.isin(counts.index[:BANDS]))
    bands = []
    for _, rows in table.groupby(keys, observed=True):
        ends = (rows[name].min(), rows[name].max())
        words = dict.fromkeys(f"{end:%b %Y}" if column.dtype.kind == "M" else _cell(end) for end in ends)
        bands.append(Band(label=" to ".join(words), rows=len(rows), target_mean=rows[target].mean()))
    first = table.sort_values([name, *table.columns.drop(name)]).head(FIRST_ROWS)
    others = table.drop(columns=name).select_dtypes("number")
    steps = others.loc[column.sort_values(kind="stable").index].diff().abs().mean()
    return ColumnLook(
        neighbours_differ=(steps / others.sample(frac=1, random_state=0).diff().abs().mean()).median(),
        name=name,
        distinct=len(counts),
        gaps=column.isna().sum(),
        most_alike=counts.iloc[0],
        bands=bands,
        banded=banded,
        first_rows=[[_cell(value) for value in row] for row in first.itertuples(index=False)],
        copies=table.duplicated().sum(),
    )


def _cell(value: Any) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    return value if isinstance(value, str) else figure(value, 6).replace(",", "")
