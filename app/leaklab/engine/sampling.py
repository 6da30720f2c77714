"""The one sampler. Exports show this function as it stands, so it needs nothing else from the lab."""

from typing import Any

import numpy as np
import pandas as pd


def sample_together(family: "pd.Series[Any]", piece: int, size: int) -> pd.Index:
    """Pick at most `size` rows. A family's rows come together, up to `piece` at a time.

    Drawing single rows would part related ones, and so hide a leak between them.
    """
    turn_in_family = family.groupby(family).cumcount() // piece
    piece_of = family.groupby([family, turn_in_family], sort=False).ngroup().to_numpy()
    drawn = np.random.RandomState(0).permutation(piece_of.max() + 1)
    drawn = drawn[np.cumsum(np.bincount(piece_of)[drawn]) <= size]
    return family.index[np.isin(piece_of, drawn)].sort_values()
