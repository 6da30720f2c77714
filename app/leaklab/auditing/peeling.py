"""Columns cover for each other, so no single one is missed. Peeling finds the few that a score rests on."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from leaklab.auditing.screening import Screen, explained, ranks, within
from leaklab.engine.rows import Array
from leaklab.leaks import thresholds as t

TREES, LEAF_ROWS = 24, 3


class Peeled(NamedTuple):
    costly: list[str]
    few: list[str]
    """The first of them, and at most half of all columns."""


def peel(screen: Screen, family_of: Array, columns: Sequence[str], vouched_for: Collection[str]) -> Peeled:
    """Take the strongest column away, then what stands in for it, for as long as that keeps costing.

    Each column that goes must account for a small fall on average. Relatives are never on both sides.
    """
    X = np.column_stack([_as_input(screen, name) for name in columns]).astype(np.float32)
    left, gone, skills = list(range(len(columns))), list[str](), list[float]()
    while left:
        skill, weights = _out_of_bag(np.ascontiguousarray(X[:, left]), screen.targets, family_of)
        skills.append(skill)
        open_to_doubt = [place for place, column in enumerate(left) if columns[column] not in vouched_for]
        # Nothing that is left could pay for one more column, or the score is spread over many.
        if not open_to_doubt or skill < t.SMALL_FALL or len(gone) == t.FEW_COLUMNS:
            break
        gone.append(columns[left.pop(max(open_to_doubt, key=weights.__getitem__))])
    falls, sizes = skills[0] - np.array(skills), np.arange(len(skills))
    size, few = int(np.argmax(falls - t.SMALL_FALL * sizes)), int(t.MUCH * len(columns))
    # Where the peeling has gone on into the ordinary columns, the few are those that had cost most for each.
    steepest = int(np.argmax((falls / np.maximum(sizes, 1))[: few + 1]))
    return Peeled(gone[:size], gone[: size if size <= few else steepest])


def stands_in(screen: Screen, name: str, suspect: str) -> bool:
    """Whether a column tells about a suspect even among rows with the same target, as what is made from it does."""
    bin_of, about = screen.bins(name), within(screen.levels, screen.spread(suspect))
    levels = screen.y if screen.has_classes else np.zeros(len(screen), int)
    return explained(levels * (bin_of.max() + 1) + bin_of, about).beyond_luck(t.FEW_COLUMNS) >= t.SOME


def _as_input(screen: Screen, name: str) -> Array:
    """Kinds are put in the order of their targets, so that one question can part them. Rare ones count as one."""
    if not screen.is_text(name):
        return np.nan_to_num(ranks(screen.values(name)), nan=-1)
    codes = screen.bins(name)
    codes = np.where(np.bincount(codes)[codes] < t.LEAST_ROWS, 0, codes + 1)
    means: Array = (screen.targets - within(codes, screen.targets))[:, 0]
    return means


def _out_of_bag(X: Array, targets: Array, family_of: Array) -> tuple[float, Array]:
    """The share of the targets' variance that some trees explain in rows they did not see, and each column's weight.

    It only picks columns. Every score that is shown comes from the engine.
    """
    rng = np.random.default_rng(t.SEED)
    totals, votes, weights = np.zeros_like(targets), np.zeros((len(X), 1)), np.zeros(X.shape[1])
    for seed in range(TREES):
        seen = (rng.random(family_of.max() + 1) < t.MUCH)[family_of]
        if seen.any() and not seen.all():
            tree = DecisionTreeRegressor(min_samples_leaf=LEAF_ROWS, max_features=t.MUCH, random_state=seed)
            tree.fit(X[seen], targets[seen], check_input=False)
            totals[~seen] += tree.predict(X[~seen], check_input=False).reshape(-1, targets.shape[1])
            votes[~seen] += 1
            weights += tree.feature_importances_
    errors = ((targets - totals / np.maximum(votes, 1)) ** 2).sum()
    return float(1 - errors / max((targets**2).sum(), t.ROUNDING)), weights
