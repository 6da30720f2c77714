"""One column before and after a scaler."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from leaklab.engine.blocks.scalers import MinMaxScaler, RobustScaler, Scaler, StandardScaler
from leaklab.engine.one_column import ColumnScaler, Ruler
from leaklab.engine.rows import Array

BINS = 20

ScalerChoice = Literal["minmax", "minmax_centred", "standard", "robust"]
SCALER_CHOICES: dict[ScalerChoice, Scaler] = {
    "minmax": MinMaxScaler(),
    "minmax_centred": MinMaxScaler(feature_range=(-1, 1)),
    "standard": StandardScaler(),
    "robust": RobustScaler(),
}


class Distribution(BaseModel):
    smallest: float
    largest: float
    mean: float
    spread: float
    median: float
    middle_width: float
    counts: list[int]
    """A histogram, in equal bins from the smallest value to the largest."""


class ScaledColumn(BaseModel):
    ruler: Ruler
    before: Distribution
    after: Distribution


def distribution(values: Array) -> Distribution:
    low, median, high = np.percentile(values, (25, 50, 75))
    # Rounding keeps a value that lies on the edge of a bin in the same bin after scaling.
    places = ((values - values.min()) / np.ptp(values) * BINS).round(9)
    return Distribution(
        smallest=values.min(),
        largest=values.max(),
        mean=values.mean(),
        spread=values.std(),
        median=median,
        middle_width=high - low,
        counts=np.histogram(places, BINS, (0, BINS))[0].tolist(),
    )


def before_and_after(scaler: ColumnScaler, values: Array) -> ScaledColumn:
    return ScaledColumn(ruler=scaler.ruler, before=distribution(values), after=distribution(scaler.scale(values)))
