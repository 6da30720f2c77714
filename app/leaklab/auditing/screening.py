"""Quick statistics that say where to look. They fit no model, and give no score."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from leaklab.engine.dataset import Dataset, DatasetInfo
from leaklab.engine.rows import Array, as_numbers

SEED = 0
MOST_BINS = 20
ROWS_IN_A_BIN = 10
MOST_CLASSES = 10
MOST_ROWS, MOST_CELLS, LEAST_ROWS = 20_000, 2_000_000, 500
MOST_CHANCE = 0.002
FEW_VALUES = 30


class Link(NamedTuple):
    share: float
    """Of the variance that the bins explain, corrected for their number: 0 for none, 1 for all."""
    chance: float
    """How often unrelated bins would explain as much, by an F test."""

    def is_real(self, tried: int = 1) -> bool:
        """All splits reuse one table, so they all repeat its accidents. The more that is tried, the more accidents."""
        return self.chance * tried < MOST_CHANCE


NO_LINK = Link(0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Screen:
    """Some rows of a table, each with a target. Columns are fetched one by one, so a large table is never copied."""

    dataset: Dataset
    target: str
    has_classes: bool
    rows: Array
    _codes: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: Dataset, target: str, *, has_classes: bool) -> "Screen":
        return cls(dataset, target, has_classes, np.flatnonzero(dataset.frame[target].notna()))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def info(self) -> DatasetInfo:
        return self.dataset.info

    def take(self, positions: Array) -> "Screen":
        return replace(self, rows=self.rows[positions])

    def thinned(self, columns: int) -> "Screen":
        """Few enough rows to look at this many columns quickly."""
        most = min(MOST_ROWS, max(MOST_CELLS // max(columns, 1), LEAST_ROWS))
        return self if len(self) <= most else self.take(np.sort(shuffled(len(self))[:most]))

    def values(self, name: str) -> Array:
        """Numbers with NaN for a gap. Text is numbered as it comes."""
        column = self.dataset.frame[name]
        if self.info.by_name[name].type != "text":
            return as_numbers(column)[self.rows]
        if name not in self._codes:
            self._codes[name] = pd.factorize(column)[0].astype(np.int32)
        codes = self._codes[name][self.rows]
        return np.where(codes < 0, np.nan, codes)

    @cached_property
    def y(self) -> Array:
        """Class numbers, or the target's own values."""
        return codes_of(self.values(self.target)) if self.has_classes else self.values(self.target)

    @cached_property
    def targets(self) -> Array:
        return spread_out(self.y, are_kinds=self.has_classes)

    def label(self, position: int) -> str:
        return self.written(self.target, position)

    def written(self, name: str, position: int) -> str:
        column = self.dataset.frame[name]
        value = column.iloc[self.rows[position]]
        if pd.isna(value):
            return "empty"
        if name == self.info.target and len(self.info.class_names) == column.nunique():
            return self.info.class_names[sorted(column.dropna().unique()).index(value)]
        return f"{value:g}" if isinstance(value, float) else str(value)

    def link(self, name: str) -> Link:
        """How closely the target follows one column."""
        column, values = self.info.by_name[name], self.values(name)
        if column.type == "text" or column.distinct <= min(FEW_VALUES, len(self) // 4):
            return explained(codes_of(values), self.targets)
        binned = explained(bins_of(values), self.targets)
        return binned._replace(share=max(binned.share, self.sharply(values)))

    def sharply(self, values: Array) -> float:
        """Bins blur a sharp threshold and a smooth curve, so a very close link is measured along the sorted rows."""
        if not self.has_classes:
            known = ~np.isnan(values)
            pairs = (ranks(values), self.targets[:, 0]), (values, self.y)
            return max(correlation(x[known], y[known]) ** 2 for x, y in pairs) * float(known.mean())
        mixed = shuffled(len(self))  # Or ties would keep the order of a file that is sorted by class.
        in_order, sizes = self.y[mixed[np.argsort(values[mixed], kind="stable")]], np.bincount(self.y)
        needless = np.count_nonzero(np.diff(in_order)) - (len(sizes) - 1)
        share = 1 - needless / max(len(self) - (sizes**2).sum() / len(self), 1)
        return float(share) if share > 0.8 else 0.0


def shuffled(size: int) -> Array:
    # Not RandomState: with a split's seed it would shuffle as the split did, and so pick the test rows.
    return np.random.default_rng(SEED).permutation(size)


def codes_of(values: Array) -> Array:
    """From 0, with a number for gaps too, since a gap can give the answer away."""
    return pd.factorize(values, use_na_sentinel=False)[0]


def ranks(values: Array) -> Array:
    """Between 0 and 1. Gaps stay gaps."""
    return pd.Series(values).rank(pct=True).to_numpy()


def bins_of(values: Array, most: int = MOST_BINS) -> Array:
    bins = max(2, min(most, len(values) // ROWS_IN_A_BIN))
    bin_of: Array = np.nan_to_num(np.ceil(ranks(values) * bins)).astype(int)
    return bin_of


def spread_out(values: Array, *, are_kinds: bool) -> Array:
    """Centred columns whose variance stands for that of the values: their ranks, or a flag for each common kind."""
    if are_kinds:
        codes = codes_of(values)
        common = np.argsort(-np.bincount(codes), kind="stable")[:MOST_CLASSES]
        columns = (codes[:, None] == (common[:1] if len(common) == 2 else common)).astype(float)
    else:
        columns = np.nan_to_num(ranks(values), nan=0.5)[:, None]
    centred: Array = columns - columns.mean(axis=0)
    return centred


def explained(bin_of: Array, targets: Array) -> Link:
    sizes = np.bincount(bin_of)
    bins, directions, total = np.count_nonzero(sizes), max(targets.shape[1] - 1, 1), float((targets**2).sum())
    free = len(bin_of) - bins
    if bins < 2 or 3 * free < len(bin_of) or total < 1e-9:
        return NO_LINK
    between = sum((np.bincount(bin_of, target) ** 2 / np.maximum(sizes, 1)).sum() for target in targets.T)
    within = max((total - between) / free, 1e-12)
    chance = special.fdtrc((bins - 1) * directions, free * directions, between / (bins - 1) / within)
    return Link(max(1 - within * (len(bin_of) - 1) / total, 0.0), float(chance))


def along(places: Array, targets: Array) -> Link:
    """How closely the targets follow an order. Coarse bins show a trend, and fine ones show short runs."""
    links = [explained(bins_of(places, bins), targets) for bins in (4, 20, 200)]
    return Link(max(link.share for link in links), 3 * min(link.chance for link in links))


def like_the_next(targets: Array) -> float:
    """How much each row resembles the one after it: 0 by chance, 1 for no change at all."""
    total = float((targets**2).sum())
    return 1 - float((np.diff(targets, axis=0) ** 2).sum()) / (2 * total) if total > 1e-12 else 0.0


def correlation(x: Array, y: Array) -> float:
    found = float(np.corrcoef(x, y)[0, 1]) if len(x) > 2 else 0.0
    return found if np.isfinite(found) else 0.0
