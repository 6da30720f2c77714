"""Every guess that the reader makes, as something a person can set."""

import json
import re
from typing import Literal

from pydantic import Field, field_validator

from leaklab.datasets.reading.limits import MAX_COLUMNS, MAX_LINES
from leaklab.engine.dataset import ColumnType, Frozen, first_fault_only

Encoding = Literal[
    "utf-8",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "utf-32-le",
    "utf-32-be",
    "windows-1252",
    "windows-1250",
    "windows-1251",
    "latin-1",
    "mac-roman",
    "shift-jis",
    "gb18030",
    "big5",
    "euc-kr",
]
Separator = Literal["comma", "semicolon", "tab", "pipe", "space"]
DecimalMark = Literal["point", "comma"]
ThousandsMark = Literal["comma", "point", "space", "apostrophe", "none"]
DateOrder = Literal["day_first", "month_first"]

CHARACTERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "point": ".", "apostrophe": "'"}


class ReadOptions(Frozen):
    """How to read a file. Whatever is left as None is guessed."""

    sheet: str | None = Field(None, title="Sheet", description="The sheet of a workbook to read.", max_length=255)
    encoding: Encoding | None = Field(
        None, title="Encoding", description="How a text file stores letters. Change it if accents look wrong."
    )
    separator: Separator | None = Field(
        None, title="Separator", description="What stands between cells in a text file."
    )
    skip_rows: int | None = Field(
        None, title="Rows to skip", description="How many rows stand above the table.", ge=0, le=MAX_LINES
    )
    header: bool | None = Field(None, title="Header", description="Whether the table starts with the column names.")
    decimal: DecimalMark | None = Field(None, title="Decimal mark", description="The mark in 3.5 or 3,5.")
    thousands: ThousandsMark | None = Field(None, title="Thousands mark", description="The mark in 1,000 or 1.000.")
    date_order: DateOrder | None = Field(
        None, title="Date order", description="Whether 01/02/2024 starts with the day or the month."
    )
    gap_marks: bool | None = Field(None, title="Gap marks", description="Whether marks such as NA or ? count as gaps.")
    gap_numbers: str | None = Field(
        None,
        title="Gap numbers",
        description="Numbers that stand for a gap, such as -999. Put a space between two.",
        max_length=200,
    )
    tidy_rows: bool | None = Field(
        None, title="Tidy rows", description="Whether to leave out rows of units, totals, comments and repeated names."
    )
    column_types: dict[str, ColumnType] | None = Field(
        None,
        title="Column type",
        description='The type of some columns, by name, such as {"zip": "text"}.',
        max_length=MAX_COLUMNS,
    )

    _stop_early = field_validator("column_types", mode="wrap")(first_fault_only)

    @field_validator("gap_numbers", mode="before")
    @classmethod
    def _only_numbers(cls, value: object) -> object:
        given = " ".join(map(str, value)) if isinstance(value, list) else value
        if given is None or not isinstance(given, str | int | float):
            return given
        numbers = re.sub(r", |;", " ", str(given).replace("−", "-")).split()
        if not all(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", number) for number in numbers):
            raise ValueError("write numbers such as -999, with a space between two")
        return " ".join(numbers) or None

    @field_validator("column_types", mode="before")
    @classmethod
    def _accept_json_text(cls, value: object) -> object:
        """A multipart field can only carry text."""
        try:
            return json.loads(value) if isinstance(value, str) else value
        except RecursionError as error:
            raise ValueError("the JSON is nested too deeply") from error
