"""Columns from which the target can be worked out: by a table of their values, a sum, a product or a bound."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from leaklab.auditing.screening import Screen, at_rest, codes_of, explained
from leaklab.engine.rows import Array
from leaklab.leaks import thresholds as t


class Formula(NamedTuple):
    kind: Literal["spelled", "sum", "weighted_sum", "product", "cut_sum", "cut_ratio", "bands"]
    columns: list[str]
    signs: Sequence[int] = ()

    @property
    def accused(self) -> list[str]:
        """Where the target is a part of a total, the total holds it. The other parts may be known beforehand."""
        is_part = self.kind == "sum" and list(self.signs).count(1) == 1
        return self.columns[:1] if is_part else self.columns


def find_formula(screen: Screen, ranked: Sequence[str]) -> Formula | None:
    """`ranked` has the most telling columns first."""
    screen = screen.thinned(t.SEARCHED_ROWS)
    by_name = screen.info.by_name
    names = [name for name in ranked if not screen.is_text(name) and by_name[name].missing <= t.SOME * screen.info.rows]
    names = names[: len(screen) // t.ODD_ROWS]
    if len(names) > 1:
        X = np.column_stack([screen.values(name) for name in names])
        if screen.has_classes and (found := _cut(X, screen.y, names)):
            return found
        is_number = not screen.is_text(screen.target) and by_name[screen.target].distinct > 2
        if is_number and (found := _sum_or_product(np.nan_to_num(X), screen.values(screen.target), names)):
            return found
    return _spelled(screen, [name for name in ranked if screen.has_few_values(name)][: t.PAIRED_COLUMNS])


def _spelled(screen: Screen, names: list[str]) -> Formula | None:
    """Each combination of a few columns' values has one target, and there are hardly more of them than targets."""
    used: list[str] = []
    cells, codes = np.zeros(len(screen), int), {name: screen.bins(name) for name in names}
    for _ in range(min(t.SEVERAL, len(names))):
        tried = {name: codes_of(cells * len(screen) + codes[name]) for name in names if name not in used}
        used.append(max(tried, key=lambda name: explained(tried[name], screen.targets).share))
        cells = tried[used[-1]]
        if explained(cells, screen.targets).beyond_luck(len(names) ** len(used)) >= t.EXACT:
            is_short = cells.max() < 2 * screen.info.by_name[screen.target].distinct
            return Formula("spelled", used) if is_short and len(used) > 1 else None
    return None


def _sum_or_product(X: Array, y: Array, names: list[str]) -> Formula | None:
    positive = np.flatnonzero((X > 0).mean(axis=0) > t.PURE)
    rows = (X[:, positive] > 0).all(axis=1) & (y > 0)
    if (found := _linear(X, y, names, t.ROUNDING)) or rows.mean() < t.MOST:
        return found
    # Rounding weighs more in the logarithm of a small number.
    found = _linear(np.log(X[rows][:, positive]), np.log(y[rows]), [names[i] for i in positive], t.ROUNDING / t.SOME)
    return Formula("product", found.columns) if found else None


def _linear(X: Array, y: Array, names: list[str], rounding: float) -> Formula | None:
    if X.shape[1] < 2 or not 0 < y.std() < np.inf:
        return None
    spread = X.std(axis=0)
    usable = np.flatnonzero((spread > 0) & np.isfinite(spread))
    standard, wanted = (X - X.mean(axis=0))[:, usable] / spread[usable], (y - y.mean()) / y.std()
    terms = _fewest_terms(standard, wanted, rounding)
    if len(terms) < 2:
        return None
    weights = np.linalg.lstsq(standard[:, terms], wanted)[0]
    left, columns = np.var(wanted - standard[:, terms] @ weights), usable[terms]
    weights = weights * y.std() / spread[columns]
    signs = np.where(np.abs(np.abs(weights) - 1) < t.MUCH, np.sign(weights), 0).astype(int)
    # A plain sum may leave a few values over, such as fees that are not listed, and a few rows that were mistyped.
    moving = ~at_rest(y)
    over, own = (_values_needed(values[moving] / y.std()) for values in (y - X[:, columns] @ signs, y))
    if np.count_nonzero(signs) > 1 and (over == 1 < own or over <= min(t.FEW_VALUES, own / t.FEW_VALUES)):
        used = sorted(np.flatnonzero(signs), key=lambda i: (-signs[i], names[columns[i]]))
        return Formula("sum", [names[columns[i]] for i in used], [int(signs[i]) for i in used])
    return Formula("weighted_sum", [names[i] for i in columns]) if left <= rounding else None


def _values_needed(values: Array) -> int:
    """How many different values it takes to cover nearly all rows."""
    sizes = np.unique(np.round(values / t.CHANCE), return_counts=True)[1]
    return int(np.searchsorted(np.cumsum(np.sort(sizes)[::-1]), t.NEARLY_ALL * len(values))) + 1


def _fewest_terms(X: Array, y: Array, rounding: float) -> list[int]:
    """Add the column that explains most of what is left, then drop those that the later ones made needless."""
    terms: list[int] = []
    rest, left = X.copy(), y.copy()
    while len(terms) < min(t.PAIRED_COLUMNS, X.shape[1]) and np.mean(left**2) > t.SOME * rounding:
        sizes = (rest**2).sum(axis=0)
        best = int(np.argmax(np.where(sizes > t.ROUNDING, (left @ rest) ** 2 / sizes, -1)))
        if sizes[best] <= t.ROUNDING:
            break
        unit = rest[:, best] / np.sqrt(sizes[best])
        rest, left = rest - np.outer(unit, unit @ rest), left - unit * (unit @ left)
        terms.append(best)
    reached = np.mean(left**2)
    if reached > t.MUCH:
        return []
    for term in terms[::-1]:
        others = [other for other in terms if other != term]
        without = y - X[:, others] @ np.linalg.lstsq(X[:, others], y)[0] if others else y
        if np.mean(without**2) <= max((1 + t.SOME) * reached, t.SOME * rounding):
            terms = others
    return terms


def _cut(X: Array, y: Array, names: list[str]) -> Formula | None:
    """Classes that are ranges of a sum, a difference or a ratio, as a grade is of three marks."""
    if len(sizes := np.sort(np.bincount(y))) < 2 or sizes[-2] < t.LEAST_ROWS:
        return None
    for formula, values in _combined(X, y, names):
        known = ~np.isnan(values)
        if known.mean() >= t.NEARLY_ALL and are_ranges(values[known], y[known]):
            alone = (are_ranges(X[known, names.index(name)], y[known]) for name in formula.columns)
            return None if any(alone) else formula
    return None


def _combined(X: Array, y: Array, names: list[str]) -> Iterator[tuple[Formula, Array]]:
    for one, other in combinations(range(min(X.shape[1], t.PAIRED_COLUMNS)), 2):
        pair, a, b = [names[one], names[other]], X[:, one], X[:, other]
        yield Formula("cut_sum", pair, [1, -1]), a - b
        yield Formula("cut_sum", pair, [1, 1]), a + b
        yield Formula("cut_ratio", pair), a / np.where(b > 0, b, np.nan)
    # The terms of a total weigh alike. Any two classes show that, whatever the order of the rest.
    X = np.nan_to_num(X)
    centred, flags = X - X.mean(axis=0), y[:, None] == np.argsort(np.bincount(y))[-2:]
    for weights in np.linalg.lstsq(centred, flags - flags.mean(axis=0))[0].T:
        sure = np.abs(weights) * centred.std(axis=0)
        alike = np.abs(weights / (weights[sure.argmax()] or 1) - 1) < t.MOST
        ranked = [i for i in np.argsort(-sure)[: t.MANY_VALUES] if alike[i]]
        for size in range(2, len(ranked) + 1):
            yield Formula("cut_sum", sorted(names[i] for i in ranked[:size]), [1] * size), X[:, ranked[:size]].sum(1)


def are_ranges(values: Array, kinds: Array) -> bool:
    """Each kind has a range of its own, and they meet. Kinds that are merely unlike, as mice and whales are, do not."""
    ranges = np.full((2, kinds.max() + 1), np.nan)
    np.fmin.at(ranges[0], kinds, values)
    np.fmax.at(ranges[1], kinds, values)
    ranges = np.sort(ranges[:, ~np.isnan(ranges[0])], axis=1)
    gaps = ranges[0, 1:] - ranges[1, :-1]
    if not len(gaps) or gaps.min() <= 0:
        return False
    # At a cut, the gap is like that between any two neighbouring values.
    usual = np.median(np.diff(np.sort(pd.unique(values))))
    return bool(gaps.min() <= max(t.SOME * values.std(), 2 * usual))
