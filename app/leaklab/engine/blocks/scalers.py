"""Blocks that put numbers on a common scale."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator
from sklearn import preprocessing

from leaklab.engine.blocks.base import Fitted, Learned, per_column
from leaklab.engine.blocks.column_transform import ColumnTransform
from leaklab.engine.blocks.kinds import TargetTransform
from leaklab.engine.blocks.quick_scalers import SMALLEST_DIVISOR, QuickMinMax, QuickStandard
from leaklab.engine.dataset import Task
from leaklab.engine.rows import Array, Rows
from leaklab.engine.shape import Shape
from leaklab.words import listing

MOST_PADDING = 8
"""Batches are padded to a common length while that takes at most this many times their own size."""


class Scaler(ColumnTransform):
    kind = "scale"
    estimator_class: ClassVar[Any]
    quick_class: ClassVar[Any] = None
    pads_batches: ClassVar[bool] = True

    def for_numbers(self, task: Task, seed: int) -> Any:
        return self.estimator_class(**self.parameters)

    def to_fit_on_numbers(self, task: Task, seed: int) -> Any:
        return self._quickest()

    def _quickest(self) -> Any:
        return (self.quick_class or self.estimator_class)(**self.parameters)

    def notes_on(self, fitted: Fitted, own: Rows) -> dict[str, str]:
        names = own.columns.numbers
        X = own.X[:, : len(names)]
        low, high = np.fmin.reduce(X), np.fmax.reduce(X)
        spread = high - low
        narrow = spread <= 1e-7 * np.abs(high)
        notes: dict[str, str] = {}
        minute = (spread > 0) & (spread < SMALLEST_DIVISOR)
        if minute.any() and (unscaled := [names[i] for i in np.flatnonzero(minute & self._divided_by_one(fitted))]):
            notes["tiny_values"] = (
                f"{listing(unscaled)}: the values are so tiny that {self.title} takes them for equal, and leaves them "
                "unscaled. Use larger units, or the standard scaler."
            )
        if not narrow.any():
            return notes
        if flat := [names[i] for i in np.flatnonzero(spread == 0)]:
            outcome = "" if isinstance(self, MaxAbsScaler) else ", divided by 1"
            notes["no_spread"] = f"{listing(flat)}: no spread{outcome}. Every training row has the same value."
        if tiny := [names[i] for i in np.flatnonzero(narrow & (spread > 0))]:
            notes["tiny_spread"] = (
                f"{listing(tiny)}: almost no spread in the training rows, so a new value can be scaled to a huge one."
            )
        return notes

    def _divided_by_one(self, fitted: Fitted) -> Any:
        width = np.ptp(self.parameters.get("feature_range", (0, 1)))
        return getattr(fitted.estimator, "scale_", None) == width

    def refit_seconds(self, batches: int) -> float:
        return 0

    def refit(self, fitted: Fitted, rows: Rows, batch_of: Array, seed: int) -> Rows:
        return self.rejoined(self._side_by_side(self.own(rows), batch_of), rows)

    def _side_by_side(self, rows: Rows, batch_of: Array) -> Rows:
        """Scalers work column by column and ignore NaN, so batches laid side by side need only one fit."""
        numbers = len(rows.columns.numbers)
        if not numbers:
            return rows
        sizes = np.bincount(batch_of)
        order = np.argsort(batch_of, kind="stable")
        slot = np.empty(len(rows), dtype=int)
        slot[order] = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        pad = self.pads_batches and sizes.max() * len(sizes) <= MOST_PADDING * len(rows)
        heights = np.full(len(sizes), sizes.max()) if pad else sizes
        X = rows.X.copy()
        for height in set(heights.tolist()):
            chosen = heights == height
            members = chosen[batch_of]
            place = slot[members], (np.cumsum(chosen) - 1)[batch_of[members]]
            wide = np.full((height, chosen.sum(), numbers), np.nan)
            wide[place] = X[members, :numbers]
            X[members, :numbers] = self.scale_afresh(wide.reshape(height, -1)).reshape(wide.shape)[place]
        return rows.with_values(X)

    def scale_afresh(self, X: Array) -> Array:
        scaled: Array = self._quickest().fit_transform(X)
        return scaled


class StandardScaler(Scaler):
    title = "Standard scaler"
    summary = "Subtracts each column's mean, then divides by its spread (the standard deviation)."
    estimator_class = preprocessing.StandardScaler
    quick_class = QuickStandard

    block: Literal["standard_scaler"] = "standard_scaler"
    with_mean: bool = Field(True, title="Subtract the mean")
    with_std: bool = Field(True, title="Divide by the spread")

    @property
    def is_switched_off(self) -> bool:
        return not self.with_mean and not self.with_std

    def learned(self, fitted: Fitted) -> list[Learned]:
        return per_column(fitted, mean="mean_", spread="scale_")


class MinMaxScaler(Scaler):
    title = "Min-max scaler"
    summary = "Moves each column's smallest value to 0 and its largest to 1."
    estimator_class = preprocessing.MinMaxScaler
    quick_class = QuickMinMax

    block: Literal["minmax_scaler"] = "minmax_scaler"
    feature_range: tuple[float, float] = Field((0, 1), title="Range", description="Where the two ends go.")
    clip: bool = Field(False, title="Clip", description="Cut new values off at the ends of the range.")

    @field_validator("feature_range")
    @classmethod
    def _rising(cls, ends: tuple[float, float]) -> tuple[float, float]:
        if not -1000 <= ends[0] < ends[1] <= 1000:
            raise ValueError("give a low end and then a higher one, between -1000 and 1000")
        return ends

    def learned(self, fitted: Fitted) -> list[Learned]:
        return per_column(fitted, smallest="data_min_", largest="data_max_")


class RobustScaler(Scaler):
    title = "Robust scaler"
    summary = "Subtracts each column's median, then divides by the width of its middle half."
    estimator_class = preprocessing.RobustScaler
    pads_batches = False

    block: Literal["robust_scaler"] = "robust_scaler"
    with_centering: bool = Field(True, title="Subtract the median")
    with_scaling: bool = Field(True, title="Divide by the width")
    quantile_range: tuple[float, float] = Field((25.0, 75.0), title="Middle part", description="Two percentiles.")

    @field_validator("quantile_range")
    @classmethod
    def _rising(cls, ends: tuple[float, float]) -> tuple[float, float]:
        if not 0 <= ends[0] < ends[1] <= 100:
            raise ValueError("give a low percentile and then a higher one, between 0 and 100")
        return ends

    @property
    def is_switched_off(self) -> bool:
        return not self.with_centering and not self.with_scaling

    def learned(self, fitted: Fitted) -> list[Learned]:
        return per_column(fitted, median="center_", middle_width="scale_")

    def notes_on(self, fitted: Fitted, own: Rows) -> dict[str, str]:
        notes = super().notes_on(fitted, own)
        if not self.with_scaling:
            return notes
        unscaled = [
            own.columns.numbers[i]
            for i in np.flatnonzero(fitted.estimator.scale_ == 1)
            if np.ptp(np.nanpercentile(own.X[:, i], self.quantile_range)) == 0
            and np.nanmin(own.X[:, i]) < np.nanmax(own.X[:, i])
        ]
        if unscaled:
            notes["left_unscaled"] = (
                f"{listing(unscaled)}: the middle values are all the same, so the robust scaler divides by 1 "
                "and leaves it unscaled. A standard scaler would scale it."
            )
        return notes

    def scale_afresh(self, X: Array) -> Array:
        # scikit-learn takes percentiles one column at a time, which is slow for thousands of tiny batches.
        if np.isnan(X).any():
            return super().scale_afresh(X)
        low, high = np.percentile(X, self.quantile_range, axis=0)
        width = np.where(high - low < SMALLEST_DIVISOR, 1.0, high - low)
        centred: Array = X - np.median(X, axis=0) if self.with_centering else X
        return centred / width if self.with_scaling else centred

    def seconds_for(self, own: Shape) -> float:
        return super().seconds_for(own) + 5e-5 * own.numbers + 5e-8 * own.cells


class MaxAbsScaler(Scaler):
    title = "Max-abs scaler"
    summary = "Divides each column by its largest size, so zero stays zero."
    estimator_class = preprocessing.MaxAbsScaler

    block: Literal["maxabs_scaler"] = "maxabs_scaler"

    def learned(self, fitted: Fitted) -> list[Learned]:
        return per_column(fitted, largest_size="max_abs_")


class NoScaler(Scaler):
    """A grid's "none" for a scaler with named columns, which still move to the front as in a ColumnTransformer."""

    title = "No scaler"
    summary = "Leaves the columns as they are."
    learns = False
    estimator_class = preprocessing.FunctionTransformer

    block: Literal["none"] = "none"

    def fit(self, rows: Rows, seed: int) -> Fitted:
        fitted = super().fit(rows, seed)
        fitted.notes = {"nothing_to_do": "The search picked no scaler."}
        return fitted


ScalerName = Literal["standard", "minmax", "robust"]
SCALERS: dict[str, type[Scaler]] = {
    "standard": StandardScaler,
    "minmax": MinMaxScaler,
    "robust": RobustScaler,
    "maxabs": MaxAbsScaler,
}


class ScaleTarget(TargetTransform):
    title = "Scale the target"
    kind = "scale"
    summary = "Scales the number being predicted, and scales the predictions back."
    swapped_in_grid = True

    block: Literal["scale_target"] = "scale_target"
    scaler: ScalerName = Field("standard", title="Scaler")

    def make(self) -> Any:
        return SCALERS[self.scaler].estimator_class()

    def learned(self, fitted: Fitted) -> list[Learned]:
        return [
            numbers._replace(names=("target",)) for numbers in SCALERS[self.scaler].model_validate({}).learned(fitted)
        ]
