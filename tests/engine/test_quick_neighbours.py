"""The neighbours' vote against scikit-learn's classifier, on tables that are full of ties."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from leaklab.engine.blocks.quick_neighbours import NeighboursVote


@pytest.mark.parametrize("columns", [1, 4, 15, 16, 40])
def test_the_same_neighbours_and_answers_as_scikit_learn(columns):
    rng = np.random.default_rng(columns)
    for rows, k in [(2, 1), (11, 4), (11, 5), (12, 5), (40, 40), (300, 1), (300, 6)]:
        X, test = (rng.integers(0, 3, (size, columns)).astype(float) for size in (rows, 50))
        y = rng.choice([0, 2, 5], rows)
        quick, plain = NeighboursVote(k).fit(X, y), KNeighborsClassifier(k).fit(X, y)
        for method in ("kneighbors", "predict_proba", "predict"):
            np.testing.assert_array_equal(getattr(quick, method)(test), getattr(plain, method)(test), err_msg=method)
