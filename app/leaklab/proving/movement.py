"""Compares a changed run with the first: which rows moved, and at which line the change first spread to them."""

from dataclasses import dataclass

import numpy as np

from leaklab.proving.inside.arrays import INVENTED, UNKNOWN, Array
from leaklab.proving.recording import NO_ROWS, Line, ModelCall, Recording, TableStage


@dataclass
class Movement:
    rows: Array
    moved: Array
    """For each position in the first run's table."""
    came_or_went: Array
    same_rows: bool


class RunContrast:
    """`what` says what was changed. `watched` are the rows that must not move:
    left out, all the others."""

    def __init__(
        self, first: Recording, second: Recording, changed: Array, what: str, watched: Array | None = None
    ) -> None:
        self.first, self.second, self.changed, self.what, self._watched = first, second, changed, what, watched
        self._spread: dict[TableStage, bool] = {}

    def movement(self, stage: TableStage, other: TableStage | None = None) -> Movement | None:
        """None if the second run never made that table."""
        if (other := other or self.second.stage.get(stage.key)) is None:
            return None
        ours, theirs = (np.full(one.size, UNKNOWN) if (rows := one.rows) is None else rows for one in (stage, other))
        if stage.size == other.size and ((ours == theirs) | (ours < 0) | (theirs < 0)).all():
            return Movement(ours, stage.hashes != other.hashes, NO_ROWS, True)
        moved, order, their_order = (
            np.zeros(stage.size, bool),
            ours.argsort(kind="stable"),
            theirs.argsort(kind="stable"),
        )
        if np.array_equal(ours[order], theirs[their_order]):
            moved[order] = stage.hashes[order] != other.hashes[their_order]
            return Movement(ours, moved, NO_ROWS, True)
        _, here, there = np.intersect1d(ours, theirs, return_indices=True)
        moved[here] = (stage.hashes[here] != other.hashes[there]) & (ours[here] >= 0)
        return Movement(ours, moved, np.setxor1d(stage.known_rows, other.known_rows), False)

    def of_call(self, call: ModelCall, part: str = "given") -> Movement | None:
        other = self.second.call.get(call.key)
        stage = getattr(call, part)
        return self.movement(stage, getattr(other, part)) if other and stage else None

    def moved_among(self, call: ModelCall, rows: Array, part: str = "given") -> int:
        found = self.of_call(call, part)
        return int(np.isin(found.rows[found.moved], rows).sum()) if found else 0

    def moved_at(self, stage: TableStage, rows: Array) -> Array:
        """For each of the rows, whether it moved in that table."""
        found = self.movement(stage)
        return np.isin(rows, found.rows[found.moved] if found else NO_ROWS)

    def is_watched(self, rows: Array) -> Array:
        if self._watched is not None:
            return np.isin(rows, self._watched)
        watched: Array = (rows == INVENTED) | ((rows >= 0) & ~np.isin(rows, self.changed))
        return watched

    def has_spread(self, stage: TableStage) -> bool:
        if stage not in self._spread:
            found = self.movement(stage)
            self._spread[stage] = found is not None and bool(self.is_watched(found.rows[found.moved]).any())
        return self._spread[stage]

    def has_moved(self, stage: TableStage) -> bool:
        found = self.movement(stage)
        return found is None or not found.same_rows or bool(found.moved.any())

    def origin(self, stage: TableStage) -> TableStage:
        """The first table, on the way to this one, in which watched rows moved."""
        way = stage.history(lambda parent: self.has_spread(parent) or (parent.rows is None and self.has_moved(parent)))
        return next(filter(self.has_spread, way), stage)

    def line_of(self, origin: TableStage) -> Line:
        """A fitted step is at fault where it was fitted."""
        return origin.learned[0] if self.was_fitted(origin) and origin.learned else origin.line

    def was_fitted(self, origin: TableStage) -> bool:
        return origin.learned is not None and origin.learned[1].holds(self.changed)

    def other_rows_kept(self, stage: TableStage, *, by_label: bool) -> TableStage | None:
        """The step above the split that kept other rows than before, among those that were not changed.

        None if the rows differ only because the split itself came out differently.
        """
        for earlier in stage.history():
            found = self.movement(earlier)
            if found and self.is_watched(found.came_or_went).any():
                if not earlier.holds(self.changed):
                    return None
                if by_label:
                    return earlier
                spread = next(filter(self.has_spread, earlier.parents), None)
                return spread and self.origin(spread)
        return None

    def where_label_enters(self, stage: TableStage) -> TableStage:
        """The first table to have the feature that moves with its own row's label. Both runs marked that row alone."""

        def moved_columns(one: TableStage) -> set[str]:
            other = self.second.stage.get(one.key)
            return {name for name, mark in one.columns.items() if other and other.columns.get(name) != mark}

        way = stage.history(self.has_moved)
        names = next(filter(None, map(moved_columns, reversed(way))), set())
        tables = [one for one in way if one.width > 1 and names & moved_columns(one)]
        if tables and tables[0].kind != "read":
            return tables[0]
        # The label itself is among the features, so the fault lies where they were picked.
        picked = [one for one in way if one.kind != "read" and one.width == stage.width]
        return picked[0] if picked else stage
