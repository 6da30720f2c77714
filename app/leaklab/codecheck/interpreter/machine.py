"""The state of one reading, and the few ways to change it."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from leaklab.codecheck.project import Project, SourceFile
from leaklab.codecheck.rows import Branch, Cut, Part, Rows, RowSource, Site
from leaklab.codecheck.trace import Event, FileName, Kind, Trace
from leaklab.codecheck.values import (
    Call,
    Class,
    Data,
    Function,
    Items,
    Loop,
    OwnModule,
    Plain,
    Scope,
    Sureness,
    Trail,
    Value,
)

MOST_EVENTS = 50_000
MOST_APPLICATIONS = 4
MOST_TRAILS = 5_000


class TooMuchError(Exception):
    """The code asks for more steps than its length allows."""


@dataclass
class Journal:
    """What one arm of a branch has overwritten, so that the next arm can start from the same state."""

    slots: dict[tuple[int, Hashable], tuple[dict[Any, Any], Any]] = field(default_factory=dict)
    tables: dict[Data, Data] = field(default_factory=dict)


@dataclass
class Frame:
    function: Function
    receiver: Value | None
    returned: list[Value] = field(default_factory=list)
    yielded: list[Value] = field(default_factory=list)


@dataclass
class LoopPass:
    item: Value
    branch: Branch
    taken: set[Hashable] = field(default_factory=set)
    """What it has picked single rows by."""
    added: dict[Items, tuple[Rows, Branch, int]] = field(default_factory=dict)
    """The row that it last put into each list, and how many it had picked by then."""
    windows: dict[Hashable, ast.AST] = field(default_factory=dict)
    """By their table, their columns and their last row."""


class Machine(ABC):
    def __init__(self, project: Project, script: str, steps: int) -> None:
        self.trace = Trace()
        self.project, self.script, self.steps = project, script, steps
        self.modules: dict[str, OwnModule] = {}
        self.more_path: list[str] = []
        self.main = self.scope = Scope()
        self.cell = 0
        self.statement: ast.stmt = ast.Pass(lineno=1, col_offset=0)
        self.frames: list[Frame] = []
        self.defined: list[tuple[int, ast.stmt, Function | Class]] = []
        self.journal: Journal | None = None
        self.branch: Branch = ()
        self.control = 0
        """The choices that decide whether this line runs."""
        self.loops = 0
        """The loops around this line that try settings."""
        self.repeats = False
        """One pass of a loop stands for all of its passes."""
        self.unrolled = 1
        self.passes: tuple[LoopPass, ...] = ()
        self.files: dict[Hashable, Value] = {}
        self.sources: dict[Hashable, RowSource] = {}
        self.renewals: dict[ast.AST, list[tuple[int, int]]] = {}
        """When the estimators of each line started afresh: a `number`, and how many events came before."""
        self.counted_out: dict[Loop, Value] = {}
        """What a loop's counter last picked from a list, as in `folds[i]`."""
        self._numbers = count(1)
        self._trails = count()
        self._symbols: dict[Hashable, int] = {}
        self._cuts: dict[Hashable, Cut] = {}

    @abstractmethod
    def evaluate(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def run(self, body: list[ast.stmt]) -> str | None:
        """Returns the keyword that ended the block early, if one did."""

    @abstractmethod
    def run_file(self, file: SourceFile, scope: Scope) -> None: ...

    @abstractmethod
    def run_writer(self, name: FileName) -> None:
        """Reads the project's script that writes this file, if there is one."""

    @abstractmethod
    def call(self, target: Value, call: Call) -> Value: ...

    @abstractmethod
    def method(self, receiver: Value, call: Call) -> Value: ...

    @abstractmethod
    def attribute(self, owner: Value, name: str, node: ast.AST) -> Value: ...

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise TooMuchError

    @contextmanager
    def setting(self, **state: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        try:
            yield
        finally:
            vars(self).update(before)

    def put(self, mapping: dict[Any, Any], key: Hashable, value: Any) -> None:
        if self.journal:
            self.journal.slots.setdefault((id(mapping), key), (mapping, mapping.get(key)))
        mapping[key] = value

    def change(self, table: Data, into: Data) -> None:
        if self.journal and table not in self.journal.tables:
            self.journal.tables[table] = table.replace()
        table.become(into)

    def site(self, node: ast.AST) -> Site:
        return Site(self.cell, self.statement, node)

    def number(self) -> int:
        return next(self._numbers)

    def unknown(self, *made_from: Hashable, **fields: Any) -> Plain:
        """Unknown values that are made from the same things are the same value."""
        symbol = self._symbols.setdefault(made_from, self.number()) if made_from else self.number()
        return Plain(symbol=symbol, **fields)

    def source(self, call: Call | None = None, **fields: Any) -> Data:
        return Data((Part(RowSource(call)),), **fields)

    def unseen(self, call: Call) -> Data:
        """What may be rows, from code that was not read."""
        return self.source(call, sureness=Sureness.GUESSED, shaped=self.event(Kind.UNSEEN, call).bit)

    def event(self, kind: Kind, call: Call, rows: Rows = (), **fields: Any) -> Event:
        if len(self.trace.events) >= MOST_EVENTS:
            raise TooMuchError
        return self.trace.add(Event(len(self.trace.events), kind, self.site(call.node), call, rows, **fields))

    def cut(self, key: Hashable, rows: Rows, kind: Any, node: ast.AST, **fields: Any) -> Cut:
        """Cuts with one key part X and y alike. Made again on its own result, a cut is a new one."""
        used = {each for part in rows for each, _ in part.sides}
        depth = 0
        while self._cuts.get((key, depth)) in used:
            depth += 1
        if (key, depth) not in self._cuts:
            self._cuts[key, depth] = Cut(self.number(), kind, self.site(node), self.branch, **fields)
        return self._cuts[key, depth]

    def apply(self, events: int, use: Kind) -> None:
        """Note that what some events learned is put to use on this line."""
        for event in self.trace.each(events):
            self.spend()
            event.use = event.use or use
            if len(event.applied) < MOST_APPLICATIONS and all(
                self.statement is not at.statement for at in event.applied
            ):
                event.applied.append(self.site(self.statement))

    def trail(self, own: int, shaped: int, earlier: tuple[Trail, ...]) -> tuple[Trail, ...]:
        """With this line added. Each line keeps its sets of events, so only so many are kept."""
        if next(self._trails) >= MOST_TRAILS:
            return earlier
        return (Trail(self.site(self.statement).place, own, shaped, earlier),)

    def skip(self, node: ast.AST, why: str, name: str = "") -> None:
        self.trace.skipped.setdefault(self.site(node).place, (why, name))

    @property
    def selecting(self) -> int:
        """The events that count as shaping a table when they decide which columns it keeps."""
        return self.trace.of_kind(Kind.SELECT, Kind.MODEL, Kind.CHOICE, Kind.LOOP)


def identity(value: Value | None) -> Hashable:
    """Equal for values that are surely the same."""
    if isinstance(value, Plain):
        return value.value if value.known else ("symbol", value.symbol or value)
    return value
