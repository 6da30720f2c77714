"""The scalers in NumPy against scikit-learn's own, bit for bit."""

import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from leaklab.engine.blocks.quick_scalers import QuickMinMax, QuickStandard
from leaklab.engine.guard import quiet

PAIRS = [
    *((QuickStandard, StandardScaler, {"with_mean": a, "with_std": b}) for a in (True, False) for b in (True, False)),
    (QuickMinMax, MinMaxScaler, {"feature_range": (0, 1), "clip": False}),
    (QuickMinMax, MinMaxScaler, {"feature_range": (-3.5, 7), "clip": True}),
]


def awkward_table(rng, rows):
    X = rng.normal(size=(rows, 8)) * [1, 1e-17, 1e140, 1e-9, 0, 1, 1, 1] + [0, 0, 0, 1e6, 0.1, 0, 0, 0]
    X[:, 5] = rng.integers(0, 2, rows)
    if rng.random() < 0.5:
        X[rng.random(X.shape) < 0.2] = X[:, 7] = np.nan
    return np.asfortranarray(X) if rng.random() < 0.5 else X


@pytest.mark.parametrize(("quick_class", "plain_class", "settings"), PAIRS)
def test_the_same_bits_as_scikit_learn(quick_class, plain_class, settings):
    rng = np.random.default_rng(0)
    for rows in [1, 2, 3, 10, 200, 1000] * 6:
        train, test = awkward_table(rng, rows), awkward_table(rng, 20)
        quick, plain = quick_class(**settings), plain_class(**settings)
        with quiet():
            np.testing.assert_array_equal(quick.fit_transform(train), plain.fit_transform(train))
            np.testing.assert_array_equal(quick.transform(test), plain.transform(test))
            np.testing.assert_array_equal(quick.inverse_transform(test), plain.inverse_transform(test))
        for name in (name for name in vars(quick) if name.endswith("_")):
            np.testing.assert_array_equal(getattr(quick, name), getattr(plain, name), err_msg=name)


@pytest.mark.parametrize(("quick_class", "_", "settings"), PAIRS[::4])
def test_an_infinity_is_refused_in_scikit_learns_words(quick_class, _, settings):
    scaler, overflowed = quick_class(**settings), np.array([[1.0], [np.inf]])
    with quiet(), pytest.raises(ValueError, match="infinity"):
        scaler.fit_transform(overflowed)
    scaler.fit_transform(np.array([[1.0], [2.0]]))
    with pytest.raises(ValueError, match="infinity"):
        scaler.transform(overflowed)
