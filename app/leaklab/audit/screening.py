"""A quick measure of how closely each column follows the target. It fits no model and gives no score."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from leaklab.engine.rows import Array
from leaklab.engine.table import Table

MOST_BINS = 20
ROWS_IN_A_BIN = 10
MOST_CHANCE = 0.005


class Link(NamedTuple):
    unexplained: float
    """The variance of the target within the column's bins, corrected for their number."""
    chance: float
    """How often an unrelated column would look this close, by an F test."""

    def is_real(self, columns_tried: int = 1) -> bool:
        """All splits reuse one table, so they all repeat its accidents. The more columns, the more accidents."""
        return self.chance * columns_tried < MOST_CHANCE


def links(table: Table, most_bins: int = MOST_BINS) -> dict[str, Link]:
    targets = np.eye(len(table.classes))[table.y] if table.classes else pd.Series(table.y).rank().to_numpy()[:, None]
    targets = targets - targets.mean(axis=0)
    numbers, bins = len(table.columns.numbers), max(2, min(most_bins, len(table.y) // ROWS_IN_A_BIN))
    # Numbers are cut into bins by rank and text by value. Gaps get a bin too, since a gap can give the answer away.
    ranks = pd.DataFrame(table.X[:, :numbers]).rank(pct=True).to_numpy()
    binned = np.nan_to_num(np.column_stack([np.floor(ranks * (bins - 1e-9)), table.X[:, numbers:]]) + 1).astype(int)
    return {name: _link(column, targets) for name, column in zip(table.columns.names, binned.T, strict=True)}


def _link(bin_of: Array, targets: Array) -> Link:
    sizes = np.bincount(bin_of)
    bins, directions = np.count_nonzero(sizes), max(targets.shape[1] - 1, 1)
    free = len(bin_of) - bins
    if not free or bins < 2:
        return Link(np.inf, 1.0)
    between = sum((np.bincount(bin_of, target) ** 2 / np.maximum(sizes, 1)).sum() for target in targets.T)
    within = max(float((targets**2).sum() - between) / free, 1e-12)
    return Link(within, float(special.fdtrc((bins - 1) * directions, free * directions, between / (bins - 1) / within)))
