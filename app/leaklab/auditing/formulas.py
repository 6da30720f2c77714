"""Finds columns that together are the target: a sum, a product, a ratio, or a total that is cut into classes."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from leaklab.auditing.screening import Screen
from leaklab.engine.rows import Array

MOST_COLUMNS, MOST_TERMS, MOST_PAIRED, MOST_ROWS = 150, 12, 16, 2_000
MOST_GRADES = 12
LEAST_ROWS, LEAST_OF_EACH_CLASS = 12, 25
ROUNDING = 2e-5
"""The share of the target's variance that rounding may leave unexplained."""
MOSTLY = 0.9


class Formula(NamedTuple):
    kind: Literal["sum", "weighted_sum", "product", "threshold", "ratio", "tally"]
    columns: list[str]
    signs: list[int]


def find_formula(screen: Screen, ranked: Sequence[str]) -> Formula | None:
    """`ranked` are number columns, the most telling first."""
    screen = screen.take(np.arange(0, len(screen), len(screen) // MOST_ROWS + 1))
    names = [name for name in ranked if screen.info.by_name[name].missing <= 0.1 * screen.info.rows]
    names = names[: min(MOST_COLUMNS, len(screen) // 4)]
    if len(names) < 2:
        return None
    X, y = np.column_stack([screen.values(name) for name in names]), screen.values(screen.target)
    if screen.info.by_name[screen.target].distinct == 2:
        return _threshold(X[:, :MOST_PAIRED], screen.y, names) or _tally(X, screen.y, names)
    if screen.has_classes and (found := _tally(X, screen.y, names)):
        return found
    if screen.info.by_name[screen.target].type == "text":
        return None
    X = np.where(np.isnan(X), 0, X)
    positive = np.flatnonzero((X > 0).mean(axis=0) > 0.95)
    rows = (X[:, positive] > 0).all(axis=1) & (y > 0)
    if (found := _linear(X, y, names)) or rows.mean() < 0.8:
        return found
    found = _linear(np.log(X[rows][:, positive]), np.log(y[rows]), [names[i] for i in positive], 10 * ROUNDING)
    return found._replace(kind="product") if found else None


def _linear(X: Array, y: Array, names: list[str], rounding: float = ROUNDING) -> Formula | None:
    if len(y) < LEAST_ROWS or X.shape[1] < 2 or not 0 < y.std() < np.inf:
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
    # A plain sum may have exceptions, such as a few rows that were typed wrongly.
    signs = np.where(np.abs(np.abs(weights) - 1) < 0.25, np.sign(weights), 0).astype(int)
    errors = y - X[:, columns] @ signs
    is_sum = np.mean(np.abs(errors - np.median(errors)) <= 0.002 * y.std()) >= MOSTLY and np.mean(y == y[0]) < MOSTLY
    if is_sum and np.count_nonzero(signs) > 1 and np.unique(y, return_counts=True)[1].max() < 0.8 * len(y):
        used = sorted(np.flatnonzero(signs), key=lambda i: (-signs[i], names[columns[i]]))
        return Formula("sum", [names[columns[i]] for i in used], [int(signs[i]) for i in used])
    return Formula("weighted_sum", [names[i] for i in columns], []) if left <= rounding else None


def _fewest_terms(X: Array, y: Array, rounding: float) -> list[int]:
    """Add the column that explains most of what is left, then drop those that the later ones made needless."""
    terms: list[int] = []
    rest, left = X.copy(), y.copy()
    while len(terms) < min(MOST_TERMS, X.shape[1]) and np.mean(left**2) > rounding / 10:
        sizes = (rest**2).sum(axis=0)
        best = int(np.argmax(np.where(sizes > 1e-6, (left @ rest) ** 2 / np.maximum(sizes, 1e-6), -1)))
        if sizes[best] <= 1e-6:
            break
        unit = rest[:, best] / np.sqrt(sizes[best])
        rest, left = rest - np.outer(unit, unit @ rest), left - unit * (unit @ left)
        terms.append(best)
    reached = np.mean(left**2)
    if reached > 0.1:
        return []
    for term in terms.copy():
        others = [other for other in terms if other != term]
        without = y - X[:, others] @ np.linalg.lstsq(X[:, others], y)[0] if others else y
        if np.mean(without**2) <= max(1.2 * reached, rounding / 10):
            terms = others
    return terms


def _threshold(X: Array, y: Array, names: list[str]) -> Formula | None:
    if np.bincount(y, minlength=2).min() < LEAST_OF_EACH_CLASS:
        return None
    for one, other in combinations(range(X.shape[1]), 2):
        pair, a, b = [names[one], names[other]], X[:, one], X[:, other]
        for formula, joined in (
            (Formula("threshold", pair, [1, -1]), a - b),
            (Formula("threshold", pair, [1, 1]), a + b),
            (Formula("ratio", pair, []), a / np.where(b > 0, b, np.nan)),
        ):
            if np.isnan(joined).mean() < 0.1 and _parts(joined, y) and not _parts(a, y) and not _parts(b, y):
                return formula
    return None


def _tally(X: Array, y: Array, names: list[str]) -> Formula | None:
    """Classes that are ranges of a total, as a grade is of three marks, or a diagnosis of a questionnaire's points."""
    sizes = np.bincount(y)
    if len(sizes) > MOST_GRADES or np.sort(sizes)[-2:].min() < 2 * LEAST_OF_EACH_CLASS:
        return None
    X = np.where(np.isnan(X), 0, X)
    centred = X - X.mean(axis=0)
    # The terms of a total weigh alike. Any two classes show that, whatever the order of the rest.
    one, other = np.argsort(sizes)[-2:]
    flags = np.column_stack([y == one, y == other]).astype(float)
    for weights in np.linalg.lstsq(centred, flags - flags.mean(axis=0))[0].T:
        sure = np.abs(weights) * centred.std(axis=0)
        alike = np.abs(weights / (weights[sure.argmax()] or 1) - 1) < 0.7
        ranked = [i for i in np.argsort(-sure)[: 2 * MOST_TERMS] if alike[i]]
        for size in range(2, len(ranked) + 1):
            total = X[:, ranked[:size]].sum(axis=1)
            if _are_ranges(total, y) and not any(_are_ranges(X[:, i], y) for i in ranked[:size]):
                return Formula("tally", sorted(names[i] for i in ranked[:size]), [])
    return None


def _are_ranges(values: Array, y: Array) -> bool:
    """One for each class, with many rows at the cuts. Kinds that are merely unlike thin out towards their edges."""
    ranges = np.array(sorted((values[y == label].min(), values[y == label].max()) for label in np.unique(y)))
    if (ranges[1:, 0] <= ranges[:-1, 1]).any():
        return False
    edges = np.concatenate([ranges[1:, 0], ranges[:-1, 1]])
    spread = np.std(values - (np.bincount(y, values) / np.bincount(y))[y])
    at_an_edge = np.abs(values[:, None] - edges).min(axis=1) <= 0.3 * spread
    return bool(at_an_edge.sum() >= max(0.02 * len(edges) * len(values), 10))


def _parts(values: Array, y: Array) -> bool:
    these, those = (values[(y == label) & ~np.isnan(values)] for label in (0, 1))
    return len(these) > 0 < len(those) and bool(these.max() < those.min() or those.max() < these.min())
