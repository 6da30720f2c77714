"""What a script's values stand for: which rows a table holds, and how each of its columns is made from a row."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal, NamedTuple

from leaklab.engine.blocks.base import Block
from leaklab.engine.dataset import Task

LARGEST_TERM = 20_000


class StuckError(Exception):
    """The script would fail here, or the lab cannot tell what it would do."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.message, self.line = message, line


class When(NamedTuple):
    turn: int = 0
    line: int = 0


@dataclass(frozen=True, eq=False)
class Term:
    """A subclass with `eq` equals another that is made in the same way. One without is only ever itself."""

    when: When = field(default=When(), compare=False, kw_only=True)

    def __post_init__(self) -> None:
        if self.size > LARGEST_TERM:
            raise StuckError("This is too tangled to follow. Write it in a plainer way.")

    @cached_property
    def size(self) -> int:
        """What it costs to compare."""
        return 1 if type(self).__eq__ is object.__eq__ else 1 + sum(part.size for part in self.parts())

    def parts(self) -> Iterator["Term"]:
        for value in (getattr(self, one.name) for one in fields(self)):
            yield from (part for part in (value if isinstance(value, tuple) else [value]) if isinstance(part, Term))


def lineage(*terms: Term) -> list[Term]:
    """These, and all that they are made from."""
    found, waiting = dict[int, Term](), list(terms)
    while waiting:
        if id(term := waiting.pop()) not in found:
            found[id(term)] = term
            waiting += term.parts()
    return sorted(found.values(), key=lambda term: term.when)


@dataclass(frozen=True, eq=False)
class ColumnTerm(Term):
    """It does not depend on which rows a table holds. So two tables were prepared alike if their columns are equal."""


Columns = tuple[ColumnTerm, ...]


@dataclass(frozen=True, eq=False)
class RowSet(Term):
    parent: "RowSet | None"

    @property
    def chain(self) -> list["RowSet"]:
        """From the file to these rows."""
        return [*(self.parent.chain if self.parent else []), self]

    def is_within(self, other: "RowSet") -> bool:
        chain = self.chain
        return other in chain and not any(isinstance(rows, Resampled) for rows in chain[len(other.chain) :])

    def is_apart_from(self, other: "RowSet") -> bool:
        for own, theirs in zip(self.chain, other.chain, strict=False):
            if isinstance(own, Resampled):
                return False
            if own != theirs:
                return isinstance(own, CutSide) and isinstance(theirs, CutSide) and own.cut == theirs.cut
        return False


@dataclass(frozen=True)
class FileRows(RowSet):
    name: str


@dataclass(frozen=True)
class SortedRows(RowSet):
    by: ColumnTerm
    ascending: bool
    stable: bool


@dataclass(frozen=True)
class CompleteRows(RowSet):
    columns: Columns


@dataclass(frozen=True)
class DistinctRows(RowSet):
    columns: Columns
    keep: Literal["first", "last", False]


CutMethod = Literal["random", "stratified", "groups", "values", "last", "share", "place", "below", "up to", "folds"]


@dataclass(frozen=True)
class Cutting(Term):
    """A way to part rows in two. With `folds`, that is done once for each."""

    method: CutMethod
    amount: float | str = 0
    """The test share, the share or place of the cut, the value cut at, or the number of folds."""
    by: ColumnTerm | None = None
    seed: int | When | None = None
    """Without a seed, each call draws other rows."""
    folds: Literal["in_order", "auto", "by_subject", "by_time", "shuffled"] | None = None


@dataclass(frozen=True)
class CutSide(RowSet):
    cut: Cutting
    is_second: bool


@dataclass(frozen=True, eq=False)
class Choosing(Term):
    """Something is picked by the scores of these tests."""

    tests: tuple["ModelTest", ...]


@dataclass(frozen=True, eq=False)
class Searching(Term):
    rows: RowSet
    cut: Cutting
    grid: dict[tuple[str, str], list[Any]]
    """By block and setting."""
    metric: str | None


@dataclass(frozen=True, eq=False)
class StepFit(Term):
    block: Block
    task: Task | None
    """The only one that it suits, if any."""
    seed: int | None
    rows: RowSet
    inputs: Columns
    names: tuple[str, ...] | None
    target: ColumnTerm | None
    choices: tuple[Choosing | Searching, ...]
    search: Searching | None
    """The search that it is a step of."""


@dataclass(frozen=True)
class Resampled(RowSet):
    fit: StepFit


@dataclass(frozen=True)
class Raw(ColumnTerm):
    name: str


@dataclass(frozen=True)
class Statistic(Term):
    kind: str
    column: ColumnTerm
    rows: RowSet
    by: ColumnTerm | None = None


@dataclass(frozen=True)
class Computed(ColumnTerm):
    """Within each row."""

    operation: str
    operands: tuple[ColumnTerm | Statistic | float, ...]


@dataclass(frozen=True)
class Filled(ColumnTerm):
    column: ColumnTerm
    by: Statistic | float


@dataclass(frozen=True)
class Mapped(ColumnTerm):
    """Each row's group's statistic."""

    statistic: Statistic
    fills_unseen: bool = False
    """A group that the statistic has not met gets the overall mean."""


@dataclass(frozen=True)
class Windowed(ColumnTerm):
    column: ColumnTerm
    rows: RowSet
    shift: int
    length: int = 1
    least: int = 1
    centred: bool = False
    kind: str = "mean"

    @property
    def reach(self) -> int:
        """Its latest row: 0 is the row itself, and -1 the one before."""
        return ((self.length - 1) // 2 if self.centred else 0) - self.shift


@dataclass(frozen=True)
class Dummies(ColumnTerm):
    """One term for all the columns of `get_dummies`."""

    column: ColumnTerm
    rows: RowSet


@dataclass(frozen=True, eq=False)
class Applied(Term):
    fit: StepFit
    inputs: Columns
    cross_fitted: bool


@dataclass(frozen=True)
class Output(ColumnTerm):
    applied: Applied
    place: int | None
    """None stands for all the columns of a step that makes new ones."""


@dataclass(frozen=True, eq=False)
class ModelTest(Term):
    fit: StepFit
    rows: RowSet
    inputs: Columns
    metric: str
