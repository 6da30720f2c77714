"""Rows that agree in every feature and in the target, and whether chance explains them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from leaklab.auditing.screening import Screen, codes_of, explained
from leaklab.datasets.relatives import near_copies, same_rows
from leaklab.engine.rows import Array
from leaklab.leaks import thresholds as t

CopyKind = Literal["none", "few", "chance", "doubtful", "real"]


@dataclass(frozen=True)
class Copies:
    kind: CopyKind
    """Doubtful ones count only if they raise the score."""
    first_of: Array
    """For each row, the position of the first that is like it."""
    compared: Sequence[str]

    @cached_property
    def firsts(self) -> Array:
        return np.flatnonzero(self.first_of == np.arange(len(self.first_of)))

    @property
    def count(self) -> int:
        return len(self.first_of) - len(self.firsts)


class NearCopies(NamedTuple):
    group_of: Array
    """For each row of the whole table."""
    columns: list[str]
    """Those in which a group's rows nearly agree."""
    differ_in: list[str]
    share_a_target: bool


def find_copies(screen: Screen, features: Sequence[str], *, however_few: bool) -> Copies:
    names = [*features, screen.target]
    first_of = same_rows(screen.dataset, names, screen.rows)
    repeats = first_of != np.arange(len(screen))
    if not repeats.any():
        return Copies("none", first_of, features)
    in_a_class = (np.bincount(screen.y, repeats) / (np.bincount(screen.y) + t.LEAST_ROWS)) if screen.has_classes else 0
    if not however_few and repeats.mean() < t.TRACE and np.max(in_a_class) < t.SOME:
        return Copies("few", first_of, features)
    # Copying makes rows that agree in everything. Chance makes many more that agree in all but one column.
    different, repeated = screen.take(np.flatnonzero(~repeats)), len(np.unique(first_of[repeats]))
    near = _agree_in_all_but_one(different, names)
    if (repeated > 1 and near <= t.MUCH * repeated) or (len(screen) < t.LEAST_ROWS and repeats.mean() >= t.MUCH):
        return Copies("real", first_of, features)
    # Rows that merely coincide in the features often differ in the target.
    alike = same_rows(screen.dataset, features, screen.rows)
    disputed = (np.bincount(alike[~repeats], minlength=len(screen))[alike] > 1)[repeats].mean()
    return Copies("chance" if disputed > t.PART else "doubtful", first_of, features)


def _agree_in_all_but_one(different: Screen, names: Sequence[str]) -> int:
    def hashes(name: str) -> Array:
        return pd.util.hash_array(codes_of(different.values(name)) * len(names) + places[name], categorize=False)

    places, by_name = {name: place for place, name in enumerate(names)}, different.info.by_name
    content = sum(map(hashes, names), np.zeros(len(different), np.uint64))
    # Without its text, one message is like any other.
    kinds = [name for name in names if not different.is_text(name) or by_name[name].distinct <= t.MANY_VALUES]
    near = np.zeros(len(different), bool)
    for name in sorted(kinds, key=lambda name: by_name[name].distinct)[: t.SEARCHED_COLUMNS]:
        rest = codes_of(content - hashes(name))
        near |= np.bincount(rest)[rest] > 1
    return int(near.sum())


def find_near_copies(screen: Screen, features: Sequence[str]) -> NearCopies | None:
    if (found := near_copies(screen.dataset, screen.target)) is None:
        return None
    group_of, columns = found
    groups = codes_of(group_of[screen.rows])
    related = np.flatnonzero(np.bincount(groups)[groups] > 1)
    family, family_of = screen.take(related), codes_of(groups[related])
    if not len(family):
        return None
    others = [name for name in features[: t.SEARCHED_COLUMNS] if screen.info.by_name[name].distinct > 1]
    differ_in = [name for name in others if explained(family_of, family.spread(name)).share < t.NEARLY_ALL]
    return NearCopies(group_of, columns, differ_in, explained(family_of, family.targets).beyond_luck() >= t.MOST)
