"""What the engine needs to know about a table, wherever it came from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, model_validator

Task = Literal["classification", "regression"]
ColumnType = Literal["number", "text", "date"]
MOST_FEATURES = 20_000
"""As many as a table may have columns."""
ColumnNames = Annotated[tuple[str, ...], Field(min_length=1, max_length=MOST_FEATURES, fail_fast=True)]
_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if _OLD_PANDAS else {}
"""For `read_csv`. Before 3.1, pandas gets the last bit of a long number wrong without this. Later ones warn."""


def first_fault_only(value: object, validate: Callable[[object], object]) -> object:
    """A wrap validator that does for a dict what `fail_fast` does only from pydantic 2.12 on."""
    if isinstance(value, dict):
        for key, entry in value.items():
            validate({key: entry})
    return validate(value)


class Frozen(BaseModel):
    """An immutable model that refuses unknown fields, NaN and infinity."""

    # Any limit on text also makes pydantic refuse a lone surrogate, which JSON can carry and UTF-8 cannot.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, str_max_length=1_000_000)


class StrictInput(Frozen):
    """Also refuses true and false where a number belongs, which pydantic would read as 1 and 0."""

    @model_validator(mode="before")
    @classmethod
    def _flags_are_not_numbers(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        # Listing the faults of 100,000 unknown keys would stall the server, and the first few refuse it as well.
        fields = cls.model_fields
        pairs = islice(given.items(), 4 * len(fields))
        return {
            k: str(v).lower() if isinstance(v, bool) and not (k in fields and fields[k].annotation is bool) else v
            for k, v in pairs
        }


class ColumnInfo(Frozen):
    name: str
    type: ColumnType
    missing: int
    distinct: int
    whole: bool = False
    """Every value of this number column is a whole number."""


class DatasetInfo(Frozen):
    """Enough to check, cost and export a recipe without loading a row."""

    id: str
    title: str
    origin: Literal["real", "simulated", "generated", "uploaded"]
    description: str = ""
    credit: str = ""
    rows: int
    columns: tuple[ColumnInfo, ...]
    features: tuple[str, ...]
    target: str | None = None
    task: Task | None = None
    group: str | None = None
    subject: str | None = None
    time: str | None = None
    class_names: tuple[str, ...] = ()
    """Words for the sorted values of the default target, where those are codes."""
    fingerprint: str
    """Changes whenever a value changes. Part of every cache key."""
    loader: str = ""
    """Python that leaves the table in `data`. Empty where an export has to read a file."""

    @cached_property
    def by_name(self) -> dict[str, ColumnInfo]:
        return {column.name: column for column in self.columns}


@dataclass(frozen=True, eq=False)
class Dataset:
    """In `frame`, a number column is int64 or finite float64, a date naive datetime64, and text `str`. Gaps are NaN."""

    info: DatasetInfo
    frame: pd.DataFrame
