"""The few functions that exported code has to bring along, because scikit-learn has none like them."""

from leaklab.engine.writing.source import SourceWriter

HELPERS = {
    "rows_to_copy": '''
import numpy as np
from sklearn.utils import resample
def rows_to_copy(y, seed):
    """Pick every row, then more from each rare class until the classes are equal."""
    rows = list(range(len(y)))
    labels, sizes = np.unique(y, return_counts=True)
    for label, lacking in zip(labels, sizes.max() - sizes):
        if lacking:
            members = np.flatnonzero(y == label)
            rows.extend(resample(members, n_samples=lacking, random_state=seed))
    return rows
''',
    "copy_rows": '''
def copy_rows(X, y, seed):
    """Copy rows of the rarer classes. Each class starts from the seed."""
    rows = rows_to_copy(y, seed)
    return X.take(rows, axis=0), y[rows]
''',
    "smote_starts": '''
import numpy as np
def smote_starts(y, seed, k):
    """For each row that SMOTE gives back, the real row that it started from."""
    rows = list(range(len(y)))
    labels, sizes = np.unique(y, return_counts=True)
    for label, size in zip(labels, sizes):
        draws = np.random.RandomState(seed).randint(size * k, size=sizes.max() - size)
        rows.extend(np.flatnonzero(y == label)[draws // k])
    return rows
''',
    "TimeFolds": '''
import numpy as np
from sklearn.model_selection import TimeSeriesSplit
class TimeFolds(TimeSeriesSplit):
    """Takes each row's time as `groups`, and never cuts through one moment."""

    def split(self, X, y, groups):
        order = np.argsort(groups, kind="stable")
        for _, later in super().split(order):
            cut = np.searchsorted(groups[order], groups[order[later[0]]])
            yield order[:cut], order[cut : later[-1] + 1]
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
NEEDS = {"copy_rows": "rows_to_copy", "holds_numbers": "holds_text"}


def helper(source: SourceWriter, name: str) -> str:
    """Define the helper, and return its name."""
    if name in NEEDS:
        helper(source, NEEDS[name])
    with source.definition(name):
        source.paste(HELPERS[name])
    return name
