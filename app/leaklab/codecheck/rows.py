"""Sets of rows that nobody has counted: each is named by its source, and by the cuts that it went through."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from leaklab.codecheck.values import Call, Loop

MOST_PARTS = 12
MOST_CUTS = 40
TRAIN, TEST = 0, 1
Branch = tuple[tuple[int, int], ...]
"""The arms of the `if`s around a line: each `if`'s number, and the arm's."""


class Site(NamedTuple):
    """A place in the code. `cell` counts from 0."""

    cell: int
    statement: ast.stmt
    node: ast.AST

    @property
    def place(self) -> tuple[int, int]:
        return self.cell, getattr(self.node, "lineno", self.statement.lineno)


@dataclass(eq=False)
class RowSource:
    """Where rows come from: a file, a loader, or something unknown."""

    call: Call | None = None
    time: int = -1
    """For a file, when it was read."""


class SliceBound(NamedTuple):
    key: Hashable
    value: Any = None
    """Where it is a constant."""
    from_the_end: bool = False
    terms: tuple[int, ...] = ()
    """The unknown numbers that it is a sum of."""


@dataclass(eq=False)
class Cut:
    """A way to part rows. Side 0 is what it picks, or the training rows; side 1 is the rest."""

    number: int
    kind: Literal["split", "folds", "span", "mask", "pick"]
    site: Site
    branch: Branch = ()
    order: Literal["shuffled", "kept", "time", "groups"] = "kept"
    start: SliceBound | None = None
    stop: SliceBound | None = None
    columns: frozenset[Hashable] = frozenset()
    """What a mask tests."""
    shaped: int = 0
    """The events behind a mask, or behind a split's seed."""
    loop: Loop | None = None
    """For a window, the loop that moves it."""
    share: float | None = None
    """For a slice, the share of rows before it."""
    call: Call | None = None
    subject: str | None = None
    """For a split of a list of ids: the column by which they then pick rows."""


Side = tuple[Cut, int]


class Part(NamedTuple):
    source: RowSource
    sides: frozenset[Side] = frozenset()


Rows = tuple[Part, ...]
"""Parts in the order in which they were joined."""


class Overlap(IntEnum):
    NONE = 0
    UNKNOWN = 1
    SOME = 2


def cut(rows: Rows, side: Side) -> Rows:
    other = (side[0], 1 - side[1])
    kept = [part for part in rows if other not in part.sides] or rows
    return tuple(Part(part.source, _latest(part.sides - {other} | {side})) for part in kept)


def _latest(sides: frozenset[Side]) -> frozenset[Side]:
    """Long chains of filters would make every step slow, so the oldest filter is forgotten."""
    if len(sides) <= MOST_CUTS:
        return sides
    return sides - {min(sides, key=lambda side: (side[0].kind != "mask", side[0].number))}


def joined(many: Iterable[Rows]) -> Rows:
    parts = list(dict.fromkeys(part for rows in many for part in rows))
    if len(parts) > MOST_PARTS:
        parts = parts[: MOST_PARTS - 1] + parts[-1:]
    return tuple(
        part for part in parts if not any(part.source is each.source and part.sides > each.sides for each in parts)
    )


def narrowed(rows: Rows, positions: Rows) -> Rows:
    """The rows at some positions. Positions made for other rows bring their cuts along."""
    related = [(a, b) for a in rows for b in positions if a.source is b.source]
    pairs = related or [(a, b) for a in rows for b in positions]
    parts = [Part(a.source, a.sides | b.sides) for a, b in pairs if not _opposed(a, b)]
    return joined([tuple(parts)]) or positions


def sides_of(rows: Rows) -> list[Side]:
    """The sides that all of these rows are on, oldest first."""
    common = frozenset.intersection(*(part.sides for part in rows)) if rows else frozenset()
    return sorted(common, key=lambda side: side[0].number)


def beyond(rows: Rows, others: Rows) -> list[Side]:
    """The sides that `rows` are on and `others` are not."""
    theirs = set(sides_of(others))
    return [side for side in sides_of(rows) if side not in theirs]


def within(rows: Rows, others: Rows) -> bool:
    return all(any(a.source is b.source and a.sides >= b.sides for b in others) for a in rows)


def overlap(rows: Rows, others: Rows, *, filters: bool = False) -> Overlap:
    """With `filters`, a mask such as `sex == "f"` on `rows` is taken to leave some rows of any other cut."""
    found = (_overlap(a, b, filters) for a in rows for b in others if a.source is b.source)
    return max(found, default=Overlap.NONE)


def _opposed(a: Part, b: Part) -> bool:
    return any((each, 1 - side) in b.sides for each, side in a.sides)


def _overlap(a: Part, b: Part, filters: bool) -> Overlap:
    pairs = (_sides_overlap(mine, theirs, filters) for mine in a.sides - b.sides for theirs in b.sides - a.sides)
    return min(pairs, default=Overlap.SOME)


def _sides_overlap(mine: Side, theirs: Side, filters: bool) -> Overlap:
    a, b = mine[0], theirs[0]
    if a is b or any(number == other and arm != its for number, arm in a.branch for other, its in b.branch):
        return Overlap.NONE
    if "pick" in (a.kind, b.kind):
        return Overlap.UNKNOWN
    if scatters(a) or scatters(b):
        return Overlap.SOME
    if a.kind == b.kind == "mask" and a.columns & b.columns:
        return _ranges_overlap(_range(mine), _range(theirs))
    if "mask" in (a.kind, b.kind):
        is_filter = a.kind == "mask" and (a.start is a.stop or b.kind == "mask" or _range(mine)[0] == SliceBound(0, 0))
        return Overlap.SOME if filters and is_filter else Overlap.UNKNOWN
    return _spans_overlap(_range(mine), _range(theirs))


def scatters(each: Cut) -> bool:
    return each.kind in ("split", "folds") and each.order != "time"


Range = tuple[SliceBound | None, SliceBound | None]


def _range(side: Side) -> Range:
    each, rest = side
    if each.kind in ("split", "folds"):
        return (SliceBound(each), None) if rest else (None, SliceBound(each))
    if not rest:
        return each.start, each.stop
    return (each.stop, each.start) if None in (each.start, each.stop) else (SliceBound(each), SliceBound(each))


def _ranges_overlap(a: Range, b: Range) -> Overlap:
    """Two tests of one column part the rows, unless they point the same way or their constants cross."""
    if (None, None) in (a, b):
        return Overlap.NONE
    if a[0] is b[0] is None or a[1] is b[1] is None:
        return Overlap.SOME
    crossed = all(start is None or stop is None or _before(start, stop) for start, stop in ((a[0], b[1]), (b[0], a[1])))
    return Overlap.SOME if crossed else Overlap.NONE


def _before(a: SliceBound, b: SliceBound) -> bool:
    if isinstance(a.value, str) and isinstance(b.value, str):
        return a.value < b.value
    return isinstance(a.value, int | float) and isinstance(b.value, int | float) and a.value < b.value


def _spans_overlap(a: Range, b: Range) -> Overlap:
    """A tail may start a little early, to give the first test window its past. So only nested spans overlap."""
    if a[0] == b[0] or a[1] == b[1]:
        return Overlap.SOME
    for (start, stop), (other_start, other_stop) in ((a, b), (b, a)):
        if stop is other_start is None and start and other_stop and _before(other_stop, SliceBound(0, 0)):
            # Each only trims an end, as in x[1:] and x[:-1].
            return Overlap.SOME if _before(SliceBound(0, 0), start) else Overlap.NONE
        opens_first = start is None or (other_start is not None and _in_order(start, other_start))
        if opens_first and (stop is None or (other_stop is not None and _in_order(other_stop, stop))):
            return Overlap.SOME
    return Overlap.NONE


def _facing_ends(head: Cut, tail: Cut) -> tuple[SliceBound, SliceBound] | None:
    """Where a slice from the top stops, and where a slice to the end starts."""
    if head.kind == tail.kind == "span" and head.stop and tail.start and not (head.start or tail.stop):
        return head.stop, tail.start
    return None


def cross(head: Cut, tail: Cut) -> bool:
    """Whether a slice to the end starts before a slice from the top stops."""
    if not (ends := _facing_ends(head, tail)):
        return False
    if head.share and tail.share:
        return 0 < tail.share < head.share
    stop, start = ends
    return isinstance(start.value, int) and _in_order(start, stop)


def may_meet(head: Cut, tail: Cut) -> bool:
    """Whether nothing ties the start of the tail to the end of the head, as with `[:a]` and `[b:]`.

    Constants from opposite ends are not tied either: `[:350]` and `[-100:]` meet in a table of 400 rows.
    """
    if not (ends := _facing_ends(head, tail)):
        return False
    stop, start = ends
    both_known = type(stop.value) is type(start.value) in (int, str) or bool(head.share and tail.share)
    tied = stop == start or both_known or not set(stop.terms).isdisjoint(start.terms)
    return stop.from_the_end != start.from_the_end or not tied


def _in_order(a: SliceBound, b: SliceBound) -> bool:
    return _before(a, b) and _before(a, SliceBound(0, 0)) == _before(b, SliceBound(0, 0))
