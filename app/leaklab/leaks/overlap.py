"""Whether test rows are really apart from training rows. The engine, the audit and the cases all ask here."""

import numpy as np
from numpy.typing import ArrayLike


def shared_rows(train: ArrayLike, test: ArrayLike) -> int:
    """How many test rows have the key of a training row. A key is a row's subject, or its content."""
    return int(np.isin(test, train).sum())


def early_rows(train_times: ArrayLike, test_times: ArrayLike) -> int:
    """How many test rows are no later than the last training row. A row without a time counts on neither side.

    A tie is an overlap: rows of one day share that day's luck, and the model has met it.
    """
    last = np.nanmax(np.asarray(train_times, dtype=float), initial=-np.inf)
    return int((np.asarray(test_times, dtype=float) <= last).sum())
