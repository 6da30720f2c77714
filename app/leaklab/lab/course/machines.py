"""Made-up machines with a weak signal, on which many tries find luck sooner than skill."""

import numpy as np
import pandas as pd

SENSORS = 10
SIGNAL = (0.7, 0.5, 0.5)
"""How far a fault shifts sensors 2, 5 and 9. The others are noise."""


def machines(rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.RandomState(seed)
    faulty = rng.permutation(np.arange(rows) % 2)
    readings = rng.standard_normal((rows, SENSORS))
    readings[:, [1, 4, 8]] += np.outer(faulty, SIGNAL)
    return pd.DataFrame(readings, columns=[f"sensor_{i + 1}" for i in range(SENSORS)]).assign(faulty=faulty)
