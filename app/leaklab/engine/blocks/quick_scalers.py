"""The two commonest scalers in NumPy, to the same bits as scikit-learn's and with their attributes.

On a small table, scikit-learn's input checks take three times as long as these sums. The engine's rows need only one.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import assert_all_finite

from leaklab.engine.rows import Array

EPSILON = np.finfo(float).eps
SMALLEST_DIVISOR = 10 * EPSILON
"""scikit-learn divides by 1 in place of anything smaller."""


def _checked(X: Array) -> Array:
    if np.isinf(X).any():
        assert_all_finite(X, allow_nan=True)
    return X


@dataclass
class QuickStandard:
    with_mean: bool
    with_std: bool

    def fit_transform(self, X: Array, y: Array | None = None) -> Array:
        gaps = np.count_nonzero(np.isnan(_checked(X)), axis=0)
        present, total = len(X) - gaps, np.nansum if gaps.any() else np.sum
        mean = total(X, axis=0) / present
        offsets = X - mean
        variance = (total(offsets**2, axis=0) - total(offsets, axis=0) ** 2 / present) / present
        no_spread = variance <= present * EPSILON * variance + (present * mean * EPSILON) ** 2
        self.mean_ = mean if self.with_mean or self.with_std else None
        self.scale_ = np.where(no_spread, 1.0, np.sqrt(variance)) if self.with_std else None
        self._shift = mean if self.with_mean else 0.0
        self._divisor = 1.0 if self.scale_ is None else self.scale_
        return self.transform(X)

    def transform(self, X: Array) -> Array:
        return (_checked(X) - self._shift) / self._divisor

    def inverse_transform(self, X: Array) -> Array:
        return _checked(X) * self._divisor + self._shift


@dataclass
class QuickMinMax:
    feature_range: tuple[float, float]
    clip: bool

    def fit_transform(self, X: Array, y: Array | None = None) -> Array:
        low, high = self.feature_range
        self.data_min_, self.data_max_ = np.fmin.reduce(X), np.fmax.reduce(X)
        self.data_range_ = self.data_max_ - self.data_min_
        self.scale_ = (high - low) / np.where(self.data_range_ < SMALLEST_DIVISOR, 1.0, self.data_range_)
        self.min_ = low - self.data_min_ * self.scale_
        return self.transform(X)

    def transform(self, X: Array) -> Array:
        scaled: Array = _checked(X) * self.scale_ + self.min_
        return scaled.clip(*self.feature_range) if self.clip else scaled

    def inverse_transform(self, X: Array) -> Array:
        original: Array = (_checked(X) - self.min_) / self.scale_
        return original
