"""Quick statistics that say where to look. They fit no model, and give no score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from leaklab.engine.dataset import Dataset, DatasetInfo
from leaklab.engine.rows import Array, as_numbers
from leaklab.leaks import thresholds as t


class Link(NamedTuple):
    share: float
    """Of the variance that the bins explain, corrected for their number: 0 for none, 1 for all."""
    chance: float
    """How often unrelated bins would explain as much, by an F test."""

    def beyond_luck(self, tried: int = 1) -> float:
        """The share, or 0 if it may be an accident. The more that is tried, the more accidents."""
        return self.share if self.chance * tried < t.CHANCE else 0.0


NO_LINK = Link(0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Screen:
    """Some rows of a table, each with a target. Columns are fetched one by one, so a large table is never copied."""

    dataset: Dataset
    target: str
    has_classes: bool
    rows: Array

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

    def thinned(self, most: int) -> "Screen":
        return self if len(self) <= most else self.take(np.sort(shuffled(len(self))[:most]))

    def values(self, name: str) -> Array:
        """Numbers with NaN for a gap. Text is numbered as it comes."""
        column = self.dataset.frame[name].take(self.rows)
        if self.is_text(name):
            codes = pd.factorize(column)[0]
            return np.where(codes < 0, np.nan, codes)
        return as_numbers(column)

    def is_text(self, name: str) -> bool:
        return self.info.by_name[name].type == "text"

    def is_amount(self, name: str) -> bool:
        return not self.is_text(name) and self.info.by_name[name].distinct > t.FEW_VALUES

    @cached_property
    def y(self) -> Array:
        """Class numbers, or the target's own values."""
        return codes_of(self.values(self.target)) if self.has_classes else self.values(self.target)

    @cached_property
    def targets(self) -> Array:
        return spread_out(self.y, are_kinds=self.has_classes)

    @cached_property
    def levels(self) -> Array:
        """The classes, or narrow ranges of a number target."""
        return self.y if self.has_classes else bins_of(self.y, t.FINE_BINS)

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

    def spread(self, name: str) -> Array:
        return spread_out(self.values(name), are_kinds=self.is_text(name))

    def has_few_values(self, name: str) -> bool:
        return self.info.by_name[name].distinct <= min(t.MANY_VALUES, len(self) // t.ODD_ROWS)

    def bins(self, name: str) -> Array:
        return (codes_of if self.is_text(name) or self.has_few_values(name) else bins_of)(self.values(name))

    def link(self, name: str) -> Link:
        """How closely the target follows one column."""
        binned = explained(self.bins(name), self.targets)
        if self.is_text(name) or self.has_few_values(name):
            return binned
        return binned._replace(share=max(binned.share, self._sharply(self.values(name))))

    def _sharply(self, values: Array) -> float:
        """Bins blur a sharp bound and a smooth curve, so a very close link is measured along the sorted rows."""
        if not self.has_classes:
            known = ~np.isnan(values)
            pairs = (ranks(values), self.targets[:, 0]), (values, self.y)
            return max(correlation(x[known], y[known]) ** 2 for x, y in pairs) * float(known.mean())
        mixed = shuffled(len(self))  # Or ties would keep the order of a file that is sorted by class.
        in_order, sizes = self.y[mixed[np.argsort(values[mixed], kind="stable")]], np.bincount(self.y)
        needless = np.count_nonzero(np.diff(in_order)) - (len(sizes) - 1)
        share = 1 - needless / max(len(self) - (sizes**2).sum() / len(self), 1)
        return float(share) if share > t.MOST else 0.0

    def shortlist(self, names: Sequence[str]) -> list[str]:
        """Of very many number columns, those whose values or gaps go most with the target. Text is always kept."""
        numbers = [name for name in names if self.info.by_name[name].type == "number"]
        if len(numbers) <= t.SCREENED_COLUMNS:
            return list(names)
        some, strengths = self.thinned(t.SEARCHED_ROWS), []
        frame = self.dataset.frame if len(some) == self.info.rows else self.dataset.frame.take(some.rows)
        for start in range(0, len(numbers), t.SEARCHED_ROWS):
            X = frame[numbers[start : start + t.SEARCHED_ROWS]].to_numpy(dtype=float)
            both = [np.nan_to_num(part - np.nanmean(part, axis=0)) for part in (X, np.isnan(X))]
            shares = [((part.T @ some.targets) ** 2).sum(axis=1) / (part**2).sum(axis=0) for part in both]
            strengths.append(np.nan_to_num(shares).max(axis=0))
        weak = {numbers[place] for place in np.argsort(-np.concatenate(strengths))[t.SCREENED_COLUMNS :]}
        return [name for name in names if name not in weak]


def shuffled(size: int) -> Array:
    # Not RandomState: with a split's seed it would shuffle as the split did, and so pick the test rows.
    return np.random.default_rng(t.SEED).permutation(size)


def codes_of(values: Array) -> Array:
    """From 0, with a number for gaps too, since a gap can give the answer away."""
    return pd.factorize(values, use_na_sentinel=False)[0]


def at_rest(values: Array) -> Array:
    """The rows that have the commonest value."""
    codes = codes_of(values)
    resting: Array = codes == np.bincount(codes).argmax()
    return resting


def ranks(values: Array) -> Array:
    """Between 0 and 1. Gaps stay gaps."""
    return pd.Series(values).rank(pct=True).to_numpy()


def bins_of(values: Array, most: int = t.BINS) -> Array:
    bins = max(2, min(most, len(values) // t.FEW_VALUES))
    bin_of: Array = np.nan_to_num(np.ceil(ranks(values) * bins)).astype(int)
    return bin_of


def spread_out(values: Array, *, are_kinds: bool) -> Array:
    """Centred columns whose variance stands for that of the values: their ranks, or a flag for each common kind."""
    if are_kinds:
        codes = codes_of(values)
        common = np.argsort(-np.bincount(codes), kind="stable")[: t.FEW_VALUES]
        columns = (codes[:, None] == (common[:1] if len(common) == 2 else common)).astype(float)
    else:
        columns = np.nan_to_num(ranks(values), nan=0.5)[:, None]
    centred: Array = columns - columns.mean(axis=0)
    return centred


def within(bin_of: Array, columns: Array) -> Array:
    """What is left of the columns once each bin's mean is taken away."""
    sizes = np.maximum(np.bincount(bin_of), 1)
    left: Array = columns - np.column_stack([np.bincount(bin_of, column) / sizes for column in columns.T])[bin_of]
    return left


def explained(bin_of: Array, targets: Array) -> Link:
    sizes = np.bincount(bin_of)
    bins, directions, total = np.count_nonzero(sizes), max(targets.shape[1] - 1, 1), float((targets**2).sum())
    free = len(bin_of) - bins
    if bins < 2 or free < t.PART * len(bin_of) or total < t.ROUNDING:
        return NO_LINK
    between = sum((np.bincount(bin_of, target) ** 2 / np.maximum(sizes, 1)).sum() for target in targets.T)
    left = max(total - between, total * np.finfo(float).eps) / free
    chance = special.fdtrc((bins - 1) * directions, free * directions, between / (bins - 1) / left)
    return Link(max(1 - left * (len(bin_of) - 1) / total, 0.0), float(chance))


def like_the_next(targets: Array) -> float:
    """How much each row resembles the one after it: 0 by chance, 1 for no change at all."""
    total = float((targets**2).sum())
    return 1 - float((np.diff(targets, axis=0) ** 2).sum()) / (2 * total) if total else 0.0


def correlation(x: Array, y: Array) -> float:
    found = float(np.corrcoef(x, y)[0, 1]) if len(x) > 2 else 0.0
    return found if np.isfinite(found) else 0.0
