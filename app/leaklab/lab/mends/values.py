"""The values of a script's names, and what is known of the table that it reads."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Self, TypeVar

from pydantic import ConfigDict, validate_call

from leaklab.engine.dataset import ColumnInfo
from leaklab.lab.mends import terms
from leaklab.lab.mends.terms import Columns, ColumnTerm, ModelTest, RowSet, StepFit, StuckError, When
from leaklab.words import shorten

F = TypeVar("F", bound=Callable[..., Any])


def exact(function: F) -> F:
    """Its signature is all that the reader takes: any other argument, or any other type, is refused."""
    return validate_call(config=ConfigDict(strict=True, arbitrary_types_allowed=True))(function)


def guess(word: str, known: Any) -> str:
    return "".join(f" Did you mean “{near}”?" for near in get_close_matches(word[:100], list(known), 1))


class ScriptState:
    """What one reading of a script has found so far."""

    def __init__(self, columns: Mapping[str, ColumnInfo]) -> None:
        self.columns, self.now = columns, When()
        self.tests: list[ModelTest] = []
        self.printed: list[ModelTest] = []
        self.choices: list[terms.Choosing] = []
        self.risks: dict[Any, StuckError] = {}
        """What may fail on some tables. In an exercise it is taken if the teacher's own code does the same."""
        self._applied: dict[tuple[StepFit, Columns, bool], terms.Applied] = {}

    def risk(self, what: Any, message: str) -> None:
        self.risks.setdefault(what, StuckError(message, self.now.line))

    def choose(self, tests: tuple[ModelTest, ...]) -> terms.Choosing:
        self.choices.append(terms.Choosing(tests, when=self.now))
        return self.choices[-1]

    def applied(self, fit: StepFit, inputs: Columns, *, cross_fitted: bool = False) -> terms.Applied:
        new = terms.Applied(fit, inputs, cross_fitted, when=self.now)
        return self._applied.setdefault((fit, inputs, cross_fitted), new)

    def text_in(self, column: ColumnTerm) -> ColumnInfo | None:
        match column:
            case terms.Raw(name=name):
                return self.columns[name] if self.columns[name].type != "number" else None
            case terms.Filled(column=inner) | terms.Windowed(column=inner):
                return self.text_in(inner)
            case terms.Output(applied=applied, place=int(place)) if applied.fit.block.block == "impute":
                return self.text_in(applied.inputs[place])
        return None

    def may_have_gaps(self, column: ColumnTerm, rows: RowSet) -> bool:
        if any(isinstance(step, terms.CompleteRows) and column in step.columns for step in rows.chain):
            return False
        match column:
            case terms.Raw(name=name):
                return bool(self.columns[name].missing)
            case terms.Computed(operands=operands):
                return any(self.may_have_gaps(one, rows) for one in operands if isinstance(one, ColumnTerm))
            case terms.Mapped(statistic=statistic, fills_unseen=False):
                return statistic.rows not in rows.chain or self.may_have_gaps(statistic.by or column, rows)
            case terms.Windowed():
                return bool(column.shift) or column.least > 1 or self.may_have_gaps(column.column, column.rows)
            case terms.Output(applied=applied, place=int(place)) if applied.fit.block.kind == "scale":
                return self.may_have_gaps(applied.inputs[place], rows)
        return False


class RowData:
    """Something with a row for each of `rows`. pandas lines two up by their `index`, and NumPy by position."""

    def __init__(self, rows: RowSet, columns: dict[str, ColumnTerm], index: object = None) -> None:
        self.rows, self.columns, self.index = rows, columns, index

    @property
    def terms(self) -> Columns:
        return tuple(self.columns.values())

    def on_rows(self, rows: RowSet) -> Self:
        return type(self)(rows, dict(self.columns), self.index)

    def with_columns(self, columns: dict[str, ColumnTerm]) -> Self:
        return type(self)(self.rows, columns, self.index)


class FrameValue(RowData):
    def column(self, name: Any) -> ColumnTerm:
        if not isinstance(name, str) or name not in self.columns:
            raise StuckError(f"This table has no column “{shorten(str(name))}”.{guess(str(name), self.columns)}")
        return self.columns[name]

    def take(self, names: Any) -> "FrameValue":
        names = [names] if isinstance(names, str) else names
        if len(set(names)) < len(names) or not names:
            raise StuckError("List at least one column, and each only once.")
        return self.with_columns({name: self.column(name) for name in names})


class MatrixValue(RowData):
    is_sparse = False

    @classmethod
    def of(cls, rows: RowSet, columns: Columns) -> "MatrixValue":
        return cls(rows, {str(place): column for place, column in enumerate(columns)})


class VectorValue(RowData):
    @property
    def term(self) -> ColumnTerm:
        return self.terms[0]


class SeriesValue(VectorValue):
    def of(self, column: ColumnTerm) -> "SeriesValue":
        return self.with_columns({"": column})


@dataclass
class Score:
    tests: tuple[ModelTest, ...]
    is_many: bool = False


@dataclass
class Picked:
    """A value that was picked by scores. `value` is one of the candidates."""

    value: Any
    choices: tuple[terms.Choosing | terms.Searching, ...]


@dataclass
class Shown:
    """Good only for printing."""

    tests: tuple[ModelTest, ...] = ()


@dataclass
class KnownCall:
    """A function or a method. It is called with the state, then `bound`, then the script's own arguments."""

    name: str
    function: Callable[..., Any]
    bound: tuple[Any, ...] = field(default=())


def same_rows(*values: RowData) -> None:
    if any(value.rows != values[0].rows for value in values):
        raise StuckError("These do not hold the same rows in the same order. Check which X goes with which y.")


def lined_up(table: RowData, value: RowData) -> None:
    """As pandas needs it when `value` is used beside `table`."""
    by_index = isinstance(value, SeriesValue | FrameValue)
    if not (value.index == table.index and table.rows.is_within(value.rows) if by_index else value.rows == table.rows):
        raise StuckError("These values come from other rows than the table's. Take them from the same table.")
