"""A fitted step that the training rows go through, and the test rows do not. The first run shows it."""

import numpy as np

from leaklab.proving.recording import Line, ModelCall


def skipped_step(prediction: ModelCall) -> Line | None:
    """Where a step was fitted that changed every training row, if nothing has touched the test rows."""
    train, test = prediction.fits[-1].given, prediction.given
    way = test.history()
    as_split = next(stage for stage in way if (stage.size, stage.width) == (test.size, test.width))
    if any(stage.learned for stage in way) or not np.array_equal(as_split.hashes, test.hashes):
        return None
    for stage in train.history():
        if stage.learned and (stage.size, stage.width) == (stage.learned[1].size, test.width):
            line, raw = stage.learned
            if np.isin(stage.hashes, train.hashes).all() and not np.isin(stage.hashes, raw.hashes).any():
                return line
    return None
