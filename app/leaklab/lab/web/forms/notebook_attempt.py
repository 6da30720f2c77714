"""What a student has ticked in a notebook's case, as it stands in the page's address or form."""

from dataclasses import dataclass
from typing import Any, Self

from starlette.datastructures import ImmutableMultiDict

from leaklab.errors import LabError
from leaklab.lab.cases.answers import MOST_POINTED, Answer
from leaklab.lab.cases.notebooks.case import NotebookCase


@dataclass
class NotebookAttempt:
    case: NotebookCase
    column: str
    lines: list[int]
    columns: list[str]
    is_clean: bool
    """They have ticked “Nothing is wrong”."""
    handed_in: Answer | None

    @classmethod
    def of(cls, case: NotebookCase, given: ImmutableMultiDict[str, Any], start: Answer | None) -> Self:
        names = [column.name for column in case.columns]
        column = given["column"] if given.get("column") in names else names[0]
        if start and "column" not in given:
            lines, columns = list(start.lines or ()), list(start.columns or ())
            return cls(case, column, lines, columns, not lines and not columns, start)
        lines = sorted({int(one) for one in given.getlist("lines")[:MOST_POINTED] if one.isdecimal() and len(one) < 4})
        return cls(
            case, column, lines, [name for name in names if name in given.getlist("columns")], "clean" in given, start
        )

    @property
    def query(self) -> dict[str, Any]:
        return {
            "column": self.column,
            "lines": self.lines,
            "columns": self.columns,
            "clean": 1 if self.is_clean else None,
        }

    @property
    def is_unsent(self) -> bool:
        then = self.handed_in
        sent = (
            (set(then.lines or ()), set(then.columns or ()), not then.lines and not then.columns)
            if then
            else (set(), set(), False)
        )
        return (set(self.lines), set(self.columns), self.is_clean) != sent

    def answer(self) -> Answer:
        if bool(self.lines or self.columns) == self.is_clean:
            raise LabError(
                "Tick the lines and columns that are at fault, or else tick “Nothing is wrong”.", field="faults"
            )
        return Answer(lines=tuple(self.lines), columns=tuple(self.columns))
