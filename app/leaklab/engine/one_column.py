"""Fits a scaler on a single column of numbers, and reads its arithmetic off the fitted estimator."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field

from leaklab.engine.blocks.base import Fitted
from leaklab.engine.blocks.scalers import MinMaxScaler, RobustScaler, Scaler, StandardScaler
from leaklab.engine.guard import quiet
from leaklab.engine.rows import Array
from leaklab.engine.table import loose_rows


class Ruler(BaseModel):
    """What a scaler learned, as the sum that it does: (x − subtracts) ÷ divides_by + adds."""

    learned: dict[str, float]
    subtracts: float
    divides_by: float
    adds: float = Field(description="The low end of a min-max scaler's range, and otherwise 0.")
    notes: list[str]


@dataclass(frozen=True)
class ColumnScaler:
    fitted: Fitted

    def scale(self, values: ArrayLike) -> Array:
        scaled: Array = self.fitted.estimator.transform(_column(values))[:, 0]
        return scaled

    def scale_back(self, values: ArrayLike) -> Array:
        original: Array = self.fitted.estimator.inverse_transform(_column(values))[:, 0]
        return original

    @property
    def ruler(self) -> Ruler:
        block, estimator = self.fitted.block, self.fitted.estimator
        match block:
            case MinMaxScaler():
                # Here alone scale_ is a factor, and min_ is not the smallest value.
                subtracts, divides_by, adds = estimator.data_min_[0], 1 / estimator.scale_[0], block.feature_range[0]
            case StandardScaler():
                subtracts, divides_by, adds = estimator.mean_[0], estimator.scale_[0], 0
            case RobustScaler():
                subtracts, divides_by, adds = estimator.center_[0], estimator.scale_[0], 0
            case _:
                subtracts, divides_by, adds = 0, estimator.scale_[0], 0
        return Ruler(
            learned={kind.label: float(kind.values[0]) for kind in block.learned(self.fitted)},
            subtracts=subtracts,
            divides_by=divides_by,
            adds=adds,
            notes=list(self.fitted.notes.values()),
        )


def fit_column(scaler: Scaler, values: ArrayLike, name: str) -> ColumnScaler:
    """`name` is what the notes call the column."""
    X = _column(values)
    with quiet():
        return ColumnScaler(scaler.fit(loose_rows(X, (name,)), 0))


def _column(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=float).reshape(-1, 1)
