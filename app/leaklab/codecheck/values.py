"""What a name can stand for while the code is read.

`shaped` is always a set of the record's events, with one bit for each.
"""

from __future__ import annotations

import ast
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Any, NamedTuple

from leaklab.codecheck.rows import Rows, Side, Site

if TYPE_CHECKING:
    from leaklab.codecheck.trace import Fit, Prediction

UNKNOWN: Any = type("Unknown", (), {"__repr__": lambda self: "UNKNOWN"})()
ANY_COLUMN = "\0"
"""Ends the key of a column whose name is known only up to there."""


class Loop(NamedTuple):
    """The bounds of the `range` that a counter runs through."""

    start: Plain | None = None
    stop: Plain | None = None
    step: Plain | None = None


class Amount(NamedTuple):
    """What is known of a number whose value is not."""

    size: Rows | None = None
    """The rows that it counts, give or take a few unless `exact`."""
    exact: bool = True
    share: float | None = None
    """For `len(table) * 0.8`, the 0.8."""
    terms: tuple[int, ...] = ()
    """For a sum, the symbols that it adds up. One that is taken off is negative."""
    offset: int = 0
    """`i + 1` and `i - 2` have the same terms, and differ by their offsets."""


@dataclass(eq=False, slots=True)
class Plain:
    """A number, a text, a list of column names: anything that holds no rows."""

    value: Any = UNKNOWN
    symbol: int = 0
    """The same for unknown values that were computed in the same way."""
    shaped: int = 0
    sign: int = 0
    amount: Amount = field(default=Amount())
    loop: Loop | None = None
    single: bool = False
    """One item of something, so not a list of columns."""
    piece: Slice | None = None
    """What `slice()` made."""
    prefix: str = ""
    suffix: str = ""
    """How a text starts and ends, where its middle is not known."""
    all_but: frozenset[str] | None = None
    """Some or all of a table's column names, and surely not these."""
    choices: Items | None = None
    """The line of a grid that it is one of."""
    distinct: Data | None = None
    """The column whose different values it lists."""

    @property
    def known(self) -> bool:
        return self.value is not UNKNOWN

    @property
    def size(self) -> Rows | None:
        return self.amount.size

    @property
    def linear(self) -> tuple[tuple[int, ...], int]:
        """Its terms and its offset."""
        if type(self.value) is int:
            return (), self.value
        return (self.amount.terms, self.amount.offset) if self.amount.terms else ((self.symbol,), 0)


class Level(IntEnum):
    SUMMARY = 0
    """A statistic, or a score."""
    GROUPED = 1
    """A statistic for each group. It can be looked up, or become a table in its own right."""
    ONE = 2
    """One row or window at a time, whose statistics are its own affair."""
    ROWS = 3


class Sureness(IntEnum):
    BLANK = 0
    GUESSED = 1
    TABLE = 2


class Trail(NamedTuple):
    """The assignments that a value came through."""

    place: tuple[int, int]
    own: int
    """What shaped the value that this line stored."""
    shaped: int
    earlier: tuple[Trail, ...]


class RowFormula(NamedTuple):
    """A line that makes a column from other columns of the same row."""

    place: tuple[int, int]
    inputs: frozenset[str]


@dataclass(eq=False, slots=True)
class KnownColumns:
    """What is known of a table's columns. Tables share it, so it is replaced and never changed."""

    shaped: Mapping[str, int] = field(default_factory=dict)
    """What shaped single columns, besides what shaped them all."""
    formulas: Mapping[str, RowFormula] = field(default_factory=dict)
    """The columns that the code made, and that the table may still hold."""
    names: tuple[str, ...] | None = None
    dropped: frozenset[str] = frozenset()
    vague: bool = False
    """Columns were picked in a way that is not known, so there may be fewer than there seem to be."""
    swept: bool = False
    """They are all of a type, or all but a few, so only `dropped` keeps the target out."""
    total: int = field(init=False)

    def __post_init__(self) -> None:
        self.total = reduce(or_, self.shaped.values(), 0)


class OwnRow(NamedTuple):
    """How each value stands to the row that it is in."""

    inputs: frozenset[str] = frozenset()
    """For one column: the columns of its own row that it was made from."""
    lagged: bool = False
    inner: bool = False
    """A piece of one row, such as a word of its text."""
    turned: bool = False
    """It was transposed, so which axis runs along the rows is not known."""
    numbered: Rows = ()
    """The rows that its index was last made for. In other rows, those labels mean something else."""


class Expression(NamedTuple):
    """What holds for one expression, and not for what is made from it."""

    test: Side | None = None
    is_list: bool = False
    via: Call | None = None
    """The accessor that is open: `loc`, `groupby`, `rolling` and so on."""
    owner: Data | None = None
    """The table that changes when this view does."""


_NO_COLUMNS, _OWN_ROW, _BARE, _ONE = KnownColumns(), OwnRow(), Expression(), Level.ONE


@dataclass(eq=False, slots=True)
class Data:
    """A table, an array, a column, or something computed from one."""

    rows: Rows
    level: Level = Level.ROWS
    sureness: Sureness = Sureness.TABLE
    frame: bool = False
    shaped: int = 0
    """What shaped every column."""
    pending: int = 0
    """The statistics that it holds. They shape rows only once they are applied to some."""
    columns: KnownColumns = _NO_COLUMNS
    own: OwnRow = _OWN_ROW
    trail: tuple[Trail, ...] = ()
    truth: Data | None = None
    """For the errors of predictions, what they were compared with."""
    view: Expression = _BARE
    estimator: Estimator | None = None
    """What it turned out to be, when `fit` was called on it."""

    @property
    def total(self) -> int:
        return self.shaped | self.columns.total

    @property
    def per_row(self) -> bool:
        return self.level >= _ONE

    @property
    def names(self) -> tuple[str, ...] | None:
        return self.columns.names

    def replace(
        self,
        *,
        rows: Rows | None = None,
        level: Level | None = None,
        sureness: Sureness | None = None,
        frame: bool | None = None,
        shaped: int | None = None,
        pending: int | None = None,
        columns: KnownColumns | None = None,
        own: OwnRow | None = None,
        view: Expression = _BARE,
    ) -> Data:
        """A new value that is made from this one."""
        return Data(
            self.rows if rows is None else rows,
            self.level if level is None else level,
            self.sureness if sureness is None else sureness,
            self.frame if frame is None else frame,
            self.shaped if shaped is None else shaped,
            self.pending if pending is None else pending,
            columns or self.columns,
            own or self.own,
            self.trail,
            self.truth,
            view,
        )

    def named(self, names: tuple[str, ...] | None) -> Data:
        return self.replace(columns=replace(self.columns, names=names))

    def with_inputs(self, inputs: frozenset[str] = frozenset()) -> Data:
        return self.replace(own=self.own._replace(inputs=inputs))

    def become(self, other: Data) -> None:
        """In place, so that every name for the table sees it."""
        self.rows, self.level, self.sureness, self.frame = other.rows, other.level, other.sureness, other.frame
        self.shaped, self.pending, self.columns, self.own = other.shaped, other.pending, other.columns, other.own
        self.trail, self.truth, self.view = other.trail, other.truth, Expression(owner=self.view.owner)


@dataclass(eq=False)
class Items:
    """A list, tuple or set. In an `open` one, each item stands for any number like it."""

    items: list[Value]
    open: bool = False
    as_rows: Rows | None = None
    """The rows that it is, if it holds only constants and is used as a table."""
    ranked: int = 0
    """The choice that sorted them by a score."""
    depth: int = 0
    """How many loops stood around the line that made it."""


@dataclass(eq=False)
class Entries:
    """A dict. What was stored under keys that are not known is under UNKNOWN."""

    entries: dict[Hashable, Value]


@dataclass(eq=False)
class Scope:
    names: dict[str, Value] = field(default_factory=dict)
    outer: Scope | None = None
    shared: set[str] = field(default_factory=set)
    """Its `global` and `nonlocal` names."""
    imported: dict[str, tuple[OwnModule, str]] = field(default_factory=dict)
    """Names from other modules that have not been looked up there yet."""
    starred: list[OwnModule] = field(default_factory=list)

    @property
    def top(self) -> Scope:
        return self.outer.top if self.outer else self


@dataclass(eq=False)
class OwnModule:
    path: str
    file: str | None
    """None for a bare folder."""
    scope: Scope | None = None


@dataclass(eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    cell: int
    scope: Scope
    defaults: dict[str, Value]
    home: Class | None = None
    wrapper: Call | None = None
    """A decorator that could not be read."""


@dataclass(eq=False)
class Class:
    name: str
    bases: list[Value]
    members: dict[str, Value]
    node: ast.AST | None = None


@dataclass(eq=False)
class Instance:
    of: Class
    members: dict[str, Value]
    estimator: Estimator
    """Does whatever the class inherits from a library."""
    behind: Instance | None = None
    """For what `super()` gives: the object itself."""


@dataclass(eq=False)
class Estimator:
    """An object from a library. Whether it is a model or a transformer shows in how it is used."""

    call: Call
    parts: list[tuple[str, Value, Value | None]] = field(default_factory=list)
    """What a pipeline holds: each part's name, the part, and its columns."""
    fits: tuple[Fit, ...] = ()
    shaped: int = 0
    """What its settings came from."""
    best: Value | None = None
    """What a search refitted."""
    folds: Prediction | None = None
    site: Site | None = None


@dataclass(frozen=True)
class Imported:
    path: str

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


@dataclass(eq=False)
class BoundMethod:
    """A method, or a function with some arguments given, that has not been called yet."""

    target: Value
    method: str | None
    given: Call | None = None


@dataclass(eq=False)
class Either:
    options: list[Value]


Value = (
    Plain
    | Data
    | Items
    | Entries
    | Function
    | Class
    | Instance
    | Estimator
    | Imported
    | OwnModule
    | BoundMethod
    | Either
)


class Slice(NamedTuple):
    start: Value | None = None
    stop: Value | None = None
    step: Value | None = None

    @property
    def whole(self) -> bool:
        return self.start is self.stop is None and (self.step is None or constant(self.step) == -1)


@dataclass(eq=False)
class Call:
    name: str
    node: ast.AST
    args: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    path: str = ""
    cell: int = 0

    @property
    def values(self) -> list[Value]:
        return [*self.args, *self.keywords.values()]

    def get(self, position: int | None, *names: str) -> Value | None:
        """An argument, by its position or any of its names. None counts as not given."""
        found = None
        for name in names if self.keywords else ():
            found = found or self.keywords.get(name)
        if found is None and position is not None and position < len(self.args):
            found = self.args[position]
        return None if isinstance(found, Plain) and found.value is None else found

    def constant(self, position: int | None, *names: str, default: Any = None) -> Any:
        found = self.get(position, *names)
        return default if found is None else constant(found)

    def to(self, name: str, /, *args: Value | None, **keywords: Value) -> Call:
        """A call that this one makes, at the same place."""
        return Call(name, self.node, [arg for arg in args if arg is not None], keywords, cell=self.cell)


def constant(value: Value | None, depth: int = 3) -> Any:
    """The Python value, where all of it is known."""
    if isinstance(value, Plain):
        return value.value
    if isinstance(value, Items) and not value.open and depth and len(value.items) <= 2000:
        items = [constant(item, depth - 1) for item in value.items]
        return UNKNOWN if any(item is UNKNOWN for item in items) else items
    return UNKNOWN
