"""The few functions that exported code has to bring along, because scikit-learn has none like them."""

from leaklab.engine.export.source import Source

HELPERS = {
    "oversample": '''
import numpy as np
from sklearn.utils import resample
def oversample(y, seed):
    """Pick every row, then more from each rare class until the classes are equal."""
    rows = list(range(len(y)))
    labels, sizes = np.unique(y, return_counts=True)
    for label, lacking in zip(labels, sizes.max() - sizes):
        if lacking:
            members = np.flatnonzero(y == label)
            rows.extend(resample(members, n_samples=lacking, random_state=seed))
    return rows
''',
    "Oversampled": '''
from sklearn.base import BaseEstimator, ClassifierMixin, clone
class Oversampled(ClassifierMixin, BaseEstimator):
    """A model that copies rows only while it learns. Test rows are never copied."""

    def __init__(self, model, seed):
        self.model = model
        self.seed = seed

    def fit(self, X, y):
        rows = oversample(y, self.seed)
        self.model_ = clone(self.model).fit(X[rows], y[rows])
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X)
''',
    "holds_text": '''
def holds_text(X):
    """Find the text columns again. Filling gaps drops a column that has only gaps."""
    return [any(isinstance(value, str) for value in column) for column in X.T]
''',
    "holds_numbers": """
def holds_numbers(X):
    return [not found for found in holds_text(X)]
""",
}
NEEDS = {"Oversampled": "oversample", "holds_numbers": "holds_text"}


def helper(source: Source, name: str) -> str:
    """Define the helper, and return its name."""
    if name in NEEDS:
        helper(source, NEEDS[name])
    with source.definition(name):
        source.paste(HELPERS[name])
    return name
