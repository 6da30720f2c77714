"""The vote of k nearest neighbours, on scikit-learn's own search.

`KNeighborsClassifier` spends most of its time checking arrays, which here are the engine's own. This gives its answers.
"""

from typing import Any, Self

import numpy as np
from sklearn.neighbors import KDTree, NearestNeighbors

from leaklab.engine.rows import Array

LEAF_SIZE, MOST_COLUMNS_FOR_A_TREE = 30, 15
"""As in scikit-learn. Another way of searching would break ties between equal distances differently."""


class NeighboursVote:
    def __init__(self, n_neighbors: int) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: Array, y: Array) -> Self:
        self.classes_, self._labels = np.unique(y, return_inverse=True)
        by_tree = X.shape[1] <= MOST_COLUMNS_FOR_A_TREE and self.n_neighbors < len(X) // 2
        self._search = KDTree(X, LEAF_SIZE).query if by_tree else NearestNeighbors(algorithm="brute").fit(X).kneighbors
        return self

    def kneighbors(self, X: Array, return_distance: bool = True) -> Any:
        return self._search(X, self.n_neighbors, return_distance)

    def predict_proba(self, X: Array) -> Array:
        labels = self._labels[self.kneighbors(X, return_distance=False)]
        shares: Array = (labels[:, :, None] == np.arange(len(self.classes_))).sum(axis=1) / self.n_neighbors
        return shares

    def predict(self, X: Array) -> Array:
        predicted: Array = self.classes_[self.predict_proba(X).argmax(axis=1)]
        return predicted
