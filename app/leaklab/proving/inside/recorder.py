"""Writes down every table that the person's code makes: which rows it holds, a hash of each, and what it came from."""

import json
import os
import sys
import threading
import weakref
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any, Generic, NoReturn, TypeVar

import numpy as np

from . import frames
from .arrays import Address, Array, ArrayFile
from .lineage import Snapshot, follow
from .rewriting import OWN_FILES, SITES, WatchedLine
from .scores import scored_calls

MOST_VISITS = 100
"""A line that runs more often than this is in a loop over rows or epochs. Its tables are looked up when needed."""
RECENT_TABLES, MOST_IN_A_LIST, NAMED_COLUMNS = 8, 30, 200
_PLAIN = frozenset({int, float, str, bool, type(None), np.float64, np.int64, type(sys)})

Line = tuple[str, int]
Operands = list[tuple[Any, list[Snapshot]]]
T = TypeVar("T")


class ByIdentity(Generic[T]):
    """Notes on objects that cannot be hashed, which keep them alive only where Python has no other way."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[Callable[[], Any], T]] = {}

    def get(self, owner: Any) -> T | None:
        entry = self._entries.get(id(owner))
        return entry[1] if entry and entry[0]() is owner else None

    def pop(self, owner: Any) -> T | None:
        note = self.get(owner)
        self._entries.pop(id(owner), None)
        return note

    def put(self, owner: Any, note: T) -> None:
        key = id(owner)
        self._entries.pop(key, None)
        if hasattr(owner, "__weakref__") or isinstance(owner, np.ndarray):
            self._entries[key] = weakref.ref(owner, lambda _: self._entries.pop(key, None)), note
        else:
            self._entries[key] = (lambda: owner), note

    def newest_first(self) -> list[T]:
        return [note for _, note in reversed(list(self._entries.values()))]


class Recorder:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job
        self.arrays = ArrayFile(Path(job["record"], "arrays"))
        self.steps: list[dict[str, Any]] = []
        self.record: dict[str, Any] = {"steps": self.steps, "calls": [], "reads": [], "splits": {}, "stopped": []}
        self.picks: deque[Array] = deque(maxlen=24)
        """The positions that splitters gave out lately."""
        self.learners: ByIdentity[dict[str, Any]] = ByIdentity()
        """For a fitted object, and what was read off it: where it was fitted, and on what."""
        self.answers: ByIdentity[range] = ByIdentity()
        """For what a model has just predicted: the numbers of those calls."""
        self.enclosing: list[Snapshot] = []
        """What the pipelines that are now at work were given."""
        self.on_made_table: Callable[[Any], object] = lambda table: None
        """Called with the table that stands in for one that was read, in code that makes up its rows."""
        self._live: ByIdentity[Snapshot] = ByIdentity()
        self._stale: ByIdentity[Line] = ByIdentity()
        self._sources: list[Snapshot] = []
        self._operands: dict[int, tuple[Any, list[Snapshot]]] = {}
        self._visits: Counter[str] = Counter()
        self._written: ByIdentity[Address] = ByIdentity()
        self._thread, self._process = threading.get_ident(), os.getpid()

    def is_watching(self) -> bool:
        return threading.get_ident() == self._thread and os.getpid() == self._process

    def seen(self, number: int, value: Any) -> Any:
        """Every expression's value passes through here. A table that cannot be read is left unknown."""
        site = SITES[number]
        if site.visits > MOST_VISITS:
            return value
        site.visits += 1
        if not self.is_watching():
            return value
        operands = self._operands_of(site)
        with suppress(Exception):
            made = [] if type(value) in _PLAIN else self._look(number, value, operands)
            for call in scored_calls(site.kind, made, [tables for _, tables in operands]):
                self.record["calls"][call]["is_scored"] = True
        return value

    def after(self, number: int, *values: Any) -> None:
        """Follows a statement that may have changed these in place."""
        site = SITES[number]
        site.visits += 1
        if not self.is_watching():
            return
        operands = self._operands_of(site)
        for value in values:
            if site.visits > MOST_VISITS and self._live.get(value) is not None:
                self._stale.put(value, (site.file, site.line))
            elif (old := self._known(value)) is not None:
                with suppress(Exception):
                    self._add(value, (site.file, site.line), [old, *self._tables(operands)], self._learned(operands))

    def _operands_of(self, site: WatchedLine) -> Operands:
        return [self._operands.pop(operand) for operand in site.operands if operand in self._operands]

    def _look(self, number: int, value: Any, operands: Operands) -> list[Snapshot]:
        site, parents, learned = SITES[number], self._tables(operands), self._learned(operands)
        tables = []
        for table in _tables_in(value):
            known = self._known(table)
            tables.append(
                self._add(table, (site.file, site.line), parents, learned, site.kind) if known is None else known
            )
        if learned and all(table.rows is None for table in tables) and not self.learners.get(value):
            self.learners.put(value, learned)
        if site.is_operand:
            # What is no table, such as `df.groupby(...)`, passes on the tables that it was made from.
            self._operands[number] = value, tables or parents
        return tables

    def _learned(self, operands: Operands) -> dict[str, Any] | None:
        return next(filter(None, (self.learners.get(value) for value, _ in operands)), None)

    def _tables(self, operands: Operands) -> list[Snapshot]:
        tables_first = sorted(operands, key=lambda operand: not _tables_in(operand[0]))
        return list(dict.fromkeys(table for _, tables in tables_first for table in tables))

    def _known(self, value: Any) -> Snapshot | None:
        snapshot = self._live.pop(value)
        if snapshot is None or (type(value) is list and len(value) != len(snapshot)):
            return None
        if line := self._stale.pop(value):
            return self._add(value, line, [snapshot])
        self._live.put(value, snapshot)
        return snapshot

    def given(self, value: Any, inner: Sequence[Snapshot] = ()) -> Snapshot:
        """What a model is handed. It is hashed afresh, since a library may have changed it in place."""
        value = value if frames.library(value) else np.asarray(value)
        old = self._known(value)
        return self._add(value, self.lines()[0], [*inner] if old is None else [old])

    def source(self, value: Any, first_row: int) -> None:
        snapshot = Snapshot.of(value)
        snapshot.rows = np.arange(first_row, first_row + len(snapshot), dtype=np.int32)
        self._keep(value, snapshot, self.lines()[0], [], None, "read")
        self._sources.append(snapshot)

    def recent(self, at_least: float = 0) -> list[Snapshot]:
        live = self._live.newest_first()
        return [one for one in live if one.rows is not None and len(one) >= at_least][:RECENT_TABLES]

    def _add(
        self, value: Any, line: Line, parents: list[Snapshot], learned: dict[str, Any] | None = None, kind: str = ""
    ) -> Snapshot:
        new = Snapshot.of(value)
        picks = [*(parent.picks for parent in parents if parent.picks is not None), *self.picks]
        new.rows, _ = follow(new, parents, picks, made_from=True)
        if new.rows is None and all(parent.rows is None for parent in parents):
            # It came by a way that is not watched, such as a library's own loop.
            new.rows, origin = follow(new, [*self.recent(len(new) / 2), *self._sources], picks, made_from=False)
            if origin is None and self.enclosing and len(self.enclosing[-1]) == len(new):
                new.rows, origin = self.enclosing[-1].rows, self.enclosing[-1]
            parents = parents if origin is None else [origin, *parents]
        new.answers = frozenset(self.answers.pop(value) or ()).union(*(parent.answers for parent in parents))
        self._keep(value, new, line, parents, learned, kind)
        if self.steps[-1]["key"] == self.job["made_table"]:
            self.on_made_table(value)
            return self._sources[-1]
        return new

    def _keep(
        self, value: Any, new: Snapshot, line: Line, parents: list[Snapshot], learned: dict[str, Any] | None, kind: str
    ) -> None:
        new.step = len(self.steps)
        step = {
            "key": self.key(f"{line} {kind}"),
            "line": line,
            "kind": kind,
            "parents": [parent.step for parent in parents],
            "learned": learned,
            "width": value.shape[1] if frames.library(value) == "sparse" else new.cells.shape[1],
            "hashes": self.arrays.add(frames.row_hashes(new.cells)),
            "rows": None if new.rows is None else self._once(new.rows),
            "columns": {},
        }
        if new.names:
            ends = [at for at in range(len(new.names)) if not NAMED_COLUMNS <= at < len(new.names) - NAMED_COLUMNS]
            alone = self.job["alone"]
            cells = new.cells if alone is None or new.rows is None else new.cells[new.rows == alone]
            marks = (int(frames.row_hashes(cells[None, :, at])[0]) for at in ends)
            step["columns"] = dict(zip((new.names[at] for at in ends), marks, strict=True))
        self.steps.append(step)
        self._live.put(value, new)

    def _once(self, rows: Array) -> Address:
        address = self._written.get(rows) or self.arrays.add(rows)
        self._written.put(rows, address)
        return address

    def key(self, name: str) -> str:
        """The same in every run that takes the same path."""
        self._visits[name] += 1
        return f"{name} {self._visits[name]}"

    def lines(self) -> list[Line]:
        """The person's own lines that are now running, innermost first."""
        frame: FrameType | None = sys._getframe()
        found = []
        while frame:
            if frame.f_code.co_filename in OWN_FILES:
                found.append((frame.f_code.co_filename, frame.f_lineno))
            frame = frame.f_back
        return found

    def finish(self, error: dict[str, Any] | None = None) -> NoReturn:
        """Ends the process at once, so that no `finally` or `atexit` of a run that was cut short does anything."""
        if os.getpid() == self._process:
            Path(self.job["record"], "record.json").write_text(json.dumps(self.record | {"error": error}))
        os._exit(0)


def _tables_in(value: Any) -> list[Any]:
    if frames.library(value):
        return [value]
    if (isinstance(value, tuple) or type(value) in (list, dict)) and len(value) <= MOST_IN_A_LIST:
        return [part for part in (value.values() if type(value) is dict else value) if frames.library(part)]
    return []
