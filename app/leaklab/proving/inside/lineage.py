"""Says which of the rows that were read each row of a new table is. It goes by values, and knows no function."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from . import frames
from .arrays import INVENTED, UNKNOWN, Array

SAMPLE = 200
SEARCHED_COLUMNS = 40


@dataclass(eq=False)
class Snapshot:
    """A table as it was at one moment."""

    cells: Array
    names: list[str] | None
    index: Any
    picks: Array | None
    """The positions that it would pick from another table, if it is a mask or holds whole numbers."""
    rows: Array | None = None
    """For each position, the number of the row that was read."""
    step: int = -1
    answers: frozenset[int] = frozenset()
    """The numbers of the predictions that it was made from."""

    @classmethod
    def of(cls, value: Any) -> "Snapshot":
        table, picks = frames.plain(value), None
        if frames.library(value) == "numpy" and value.ndim == 1 and value.dtype.kind in "biu":
            picks = np.flatnonzero(value) if value.dtype.kind == "b" else value
        index = table.index if frames.library(table) == "pandas" else None
        return cls(frames.cell_hashes(table), frames.names(table), index, picks)

    def __len__(self) -> int:
        return len(self.cells)


def follow(
    new: Snapshot, others: Sequence[Snapshot], picks: Sequence[Array], *, made_from: bool
) -> tuple[Array | None, Snapshot | None]:
    """Its rows, and the table that showed them. Unless it was `made_from` the others, values must bear that out."""
    known = [other for other in others if other.rows is not None]
    if not known or not len(new):
        return None, None
    sample = np.unique(np.linspace(0, len(new) - 1, SAMPLE).astype(int))
    cells = new.cells[sample]
    cells = cells[:, _varies(cells)]
    marks = frames.row_hashes(cells.T)
    guess: tuple[Array | None, Snapshot | None] = None, None
    proven: list[tuple[Array, Snapshot]] = []
    for old, positions, likely in _candidates(new, known, picks):
        if proven and positions is not None:
            break
        assert old.rows is not None
        theirs = old.cells[sample if positions is None else positions[sample]]
        agree = np.isin(marks, frames.row_hashes(theirs.T))
        whole = agree.sum() >= _varies(theirs).sum() > 1
        enough = agree.any() and (whole or len(np.unique(frames.row_hashes(cells[:, agree]))) > 0.9 * len(sample))
        if (agree.any() and agree.all()) or (likely and enough):
            proven.append((old.rows if positions is None else old.rows[positions], old))
            if not made_from:
                break
        elif likely and made_from and guess[0] is None:
            guess = old.rows if positions is None else old.rows[positions], old
    if proven:
        # Shifted slices of one series, side by side, are about the latest of their rows.
        return max(proven, key=lambda found: int(found[0][-1]))
    if made_from and len(known) > 1 and sum(map(len, known)) == len(new):
        return np.concatenate([old.rows for old in known if old.rows is not None]), known[0]
    if len(new) >= 20 or new.cells.shape[1] > 1:
        for old in sorted(known, key=len, reverse=True) if made_from else known:
            if (rows := _by_value(new, old, reordered=guess[0] is not None)) is not None:
                return rows, old
    return guess


def _varies(cells: Array) -> Array:
    varies: Array = (cells != cells[0]).any(axis=0)
    return varies


def _candidates(
    new: Snapshot, known: list[Snapshot], picks: Sequence[Array]
) -> Iterator[tuple[Snapshot, Array | None, bool]]:
    """Ways that its rows may have been taken from an older table, and whether to believe one that no value shows."""
    size = len(new)
    labelled = new.index is not None and not np.array_equal(new.index[:SAMPLE], np.arange(min(size, SAMPLE)))
    for old in known:
        relabelled = labelled and old.index is not None and not new.index.equals(old.index)
        if len(old) == size and not (relabelled and new.index.isin(old.index).all()):
            yield old, None, True
    for old in known:
        is_alike = new.index is not None and old.index is not None and new.index.names == old.index.names
        if is_alike and old.index.is_unique and (positions := old.index.get_indexer(new.index)).min() >= 0:
            yield old, positions, labelled
        for positions in picks:
            if len(positions) == size and positions.min() >= 0 and positions.max() < len(old):
                yield old, positions, False
        if size < len(old):
            yield old, np.arange(size), False
            yield old, np.arange(len(old) - size, len(old)), False


def _by_value(new: Snapshot, old: Snapshot, *, reordered: bool) -> Array | None:
    """Looks each row up. Where its place is `reordered`, or else the same, only the very same values overrule that."""
    assert old.rows is not None
    for ours, theirs in _keys(new, old, search=not reordered):
        if np.array_equal(ours, theirs):
            return old.rows
        if reordered and ours.sum() != theirs.sum():
            # A few rows show whether it could be a draw from the older table, which spares most tables the sort.
            matches = [np.count_nonzero(theirs == key) for key in ours[:: len(ours) // 10 + 1]]
            if min(matches) == 0 or np.median(matches) > 1:
                continue
        order = np.argsort(theirs, kind="stable")
        theirs, rows = theirs[order], old.rows[order]
        at = np.minimum(np.searchsorted(theirs, ours), len(theirs) - 1)
        found = theirs[at] == ours
        rivals = theirs[1:][(theirs[1:] == theirs[:-1]) & (rows[1:] != rows[:-1])]
        result = np.where(found, np.where(np.isin(ours, rivals), UNKNOWN, rows[at]), INVENTED).astype(np.int32)
        if reordered:
            if found.all() and ((result >= 0).mean() > 0.5 or np.array_equal(np.sort(ours), theirs)):
                return result
        elif (result >= 0).mean() > 0.1:
            return result
    return None


def _keys(new: Snapshot, old: Snapshot, *, search: bool) -> Iterator[tuple[Array, Array]]:
    """What to look rows up by: the columns that both have, and then the one column that tells most rows apart."""
    if new.names and old.names:
        places = {name: at for at, name in enumerate(old.names)}
        if shared := [(at, places[name]) for at, name in enumerate(new.names) if name in places]:
            yield (
                frames.row_hashes(new.cells[:, [ours for ours, _ in shared]]),
                frames.row_hashes(old.cells[:, [theirs for _, theirs in shared]]),
            )
    elif new.cells.shape[1] == old.cells.shape[1]:
        yield frames.row_hashes(new.cells), frames.row_hashes(old.cells)
    if not search:
        return
    some = new.cells[:: max(1, len(new) // 20), -SEARCHED_COLUMNS:]
    first = new.cells.shape[1] - some.shape[1]
    matches = []
    for theirs, column in enumerate(old.cells.T[:SEARCHED_COLUMNS]):
        hits = np.flatnonzero(np.isin(column, some))
        # A window of a series holds many rows' values, and is about the latest of them.
        found = np.flatnonzero(np.isin(some, column[hits]).all(axis=0))
        if len(found):
            ours = max(found, key=partial(_lateness, column, hits, some))
            matches.append((len(np.unique(some[:, ours])), first + int(ours), theirs))
    if matches and (best := max(matches))[0] > max(2, len(some) / 2):
        yield new.cells[:, best[1]], old.cells[:, best[2]]


def _lateness(column: Array, hits: Array, some: Array, at: int) -> float:
    """How far below the first column's values those of this one stand, as a rule."""
    places = np.array([[hits[column[hits] == value][:1].sum() for value in some[:, one]] for one in (0, at)])
    return float(np.median(places[1] - places[0]))
