"""Rows that agree in every feature and in the target, and whether chance explains them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from leaklab.auditing.screening import FEW_VALUES, SEED, Screen, codes_of, ranks, shuffled
from leaklab.engine.rows import Array

LEAST_SHARE, LEAST_SHARE_OF_A_CLASS = 0.02, 0.1
"""Most real tables hold a few repeats. So few cannot move a score."""
LEAST_ROWS_FOR_CHANCE = 20
MOST_NEAR, MOST_NEAR_WITH_OWN_IDS = 0.5, 0.1
MOST_LEFT_OUT = 40
MOST_KINDS = 50
LEAST_MEASURES, MOST_MEASURES, MOST_PROBED, MOST_SEARCHED, NEIGHBOURS = 4, 20, 200, 3_000, 12
CLOSE, NEARBY, LEAST_JITTERED = 0.07, 0.3, 0.2
"""The first two are shares of the distance to a row's twelfth nearest neighbour."""

CopyKind = Literal["none", "few", "chance", "doubtful", "real"]


@dataclass(frozen=True)
class Copies:
    kind: CopyKind
    """Doubtful ones count only if they raise the score."""
    content_of: Array
    firsts: Array
    by_chance: int = 0
    own_ids: bool = False

    @property
    def count(self) -> int:
        return len(self.content_of) - len(self.firsts)


def find_copies(screen: Screen, features: Sequence[str], ids: Sequence[str], *, however_few: bool) -> Copies:
    names = [*features, screen.target]
    content = contents(screen, names)
    repeats = pd.Series(content).duplicated().to_numpy()
    firsts, count = np.flatnonzero(~repeats), int(repeats.sum())
    if not count:
        return Copies("none", content, firsts)
    in_a_class = (np.bincount(screen.y, repeats) / (np.bincount(screen.y) + 20)).max() if screen.has_classes else 0
    rng = np.random.default_rng(SEED)
    mixed = sum((rng.permutation(_hashes(screen, name, i)) for i, name in enumerate(names)), np.uint64(0))
    by_chance = len(screen) - len(np.unique(mixed))
    if not however_few and count < LEAST_SHARE * len(screen) and in_a_class < LEAST_SHARE_OF_A_CLASS:
        return Copies("few", content, firsts, by_chance)
    own_ids = bool(ids) and 2 * pd.Series(content + contents(screen, ids)).duplicated().sum() < count
    repeated = len(np.unique(content[repeats]))
    near = _near_copies(screen.take(firsts), names, content[firsts])
    stand_apart = near <= (MOST_NEAR_WITH_OWN_IDS if own_ids else MOST_NEAR) * repeated and repeated > 1
    kind: CopyKind
    if stand_apart or (len(screen) < LEAST_ROWS_FOR_CHANCE and 3 * count > len(screen)):
        kind = "real"
    else:
        # Rows that merely coincide in the features often differ in the target.
        alike = codes_of(content - _hashes(screen, screen.target, len(features)))
        disputed = (np.bincount(alike[firsts])[alike] > 1)[repeats].mean()
        kind = "chance" if 3 * by_chance >= count or disputed > 1 / 3 else "doubtful"
    return Copies(kind, content, firsts, by_chance, own_ids)


def jittered_share(different: Screen, features: Sequence[str]) -> float:
    """Of the rows, those that are another row but for a little noise, as after augmenting. 0 if chance would do."""
    columns = [different.info.by_name[name] for name in features]
    names = [one.name for one in columns if one.type == "number" and one.distinct > FEW_VALUES][:MOST_MEASURES]
    if len(names) < LEAST_MEASURES or len(different) < 5 * NEIGHBOURS:
        return 0.0
    if len(different) > MOST_SEARCHED:
        # A slice along one measure keeps twins together, as a random sample would not.
        start = (len(different) - MOST_SEARCHED) // 2
        different = different.take(np.argsort(different.values(names.pop()))[start : start + MOST_SEARCHED])
    some = different.take(shuffled(len(different)))
    # Ranks, or a long tail would squeeze all other rows together.
    X = np.column_stack([np.nan_to_num(ranks(some.values(name)), nan=0.5) for name in names])
    distances = cdist(X[:MOST_PROBED], X)
    np.fill_diagonal(distances, np.inf)
    nearest, least = distances.argmin(axis=1), distances.min(axis=1)
    distances.partition(NEIGHBOURS - 1, axis=1)
    closeness = least / np.maximum(distances[:, NEIGHBOURS - 1], 1e-12)
    agree = np.abs(some.targets[nearest] - some.targets[:MOST_PROBED]).max(axis=1) < 0.03
    close = (closeness < CLOSE) & (least > 0)
    share = float((close & agree).mean())
    # Chance makes more rows that are nearby than rows that are close, and their targets often differ.
    stand_apart = share > 2 * ((closeness >= CLOSE) & (closeness < NEARBY)).mean() and share >= 0.9 * close.mean()
    return share if stand_apart and share >= LEAST_JITTERED else 0.0


def contents(screen: Screen, names: Sequence[str]) -> Array:
    """Equal for rows that agree in these columns."""
    return sum((_hashes(screen, name, i) for i, name in enumerate(names)), np.zeros(len(screen), np.uint64))


def _hashes(screen: Screen, name: str, position: int) -> Array:
    values = screen.values(name) + 0.0
    hashes = pd.util.hash_array(np.where(np.isnan(values), np.nan, values), categorize=False)
    return pd.util.hash_array(hashes + np.uint64(position), categorize=False)


def _near_copies(different: Screen, names: Sequence[str], content: Array) -> int:
    """Rows that agree with another in all columns but one. Chance makes many of these, and copying makes none."""
    columns = [different.info.by_name[name] for name in names]
    # Without its text, one message is like any other.
    positions = [i for i, column in enumerate(columns) if column.type != "text" or column.distinct <= MOST_KINDS]
    near = np.zeros(len(different), bool)
    for i in sorted(positions, key=lambda i: columns[i].distinct)[:MOST_LEFT_OUT]:
        rest = codes_of(content - _hashes(different, names[i], i))
        near |= np.bincount(rest)[rest] > 1
    return int(near.sum())
