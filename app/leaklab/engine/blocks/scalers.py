"""Blocks that put numbers on a common scale."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator
from sklearn import preprocessing

from leaklab.engine.blocks.base import Block, Fitted, Learned, Shape, Transform, per_column
from leaklab.engine.dataset import Task
from leaklab.engine.rows import Array, Rows
from leaklab.engine.words import listing

MOST_PADDING = 8
"""Batches are padded to a common length while that takes at most this many times their own size."""


class Scaler(Transform):
    kind = "scale"
    estimator_class: ClassVar[Any]
    pads_batches: ClassVar[bool] = True

    def for_numbers(self, task: Task, seed: int) -> Any:
        return self.estimator_class(**self.parameters)

    def notes_on(self, fitted: Fitted, rows: Rows) -> dict[str, str]:
        names = rows.columns.numbers
        X = rows.X[:, : len(names)]
        low, high = np.fmin.reduce(X), np.fmax.reduce(X)
        spread = high - low
        narrow = spread <= 1e-7 * np.abs(high)
        notes: dict[str, str] = {}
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

    def refit(self, fitted: Fitted, rows: Rows, batch_of: Array, task: Task, seed: int) -> Rows:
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
        return Rows(X, rows.y, rows.ids, rows.columns)

    def scale_afresh(self, X: Array) -> Array:
        scaled: Array = self.estimator_class(**self.parameters).fit_transform(X)
        return scaled


class StandardScaler(Scaler):
    title = "Standard scaler"
    summary = "Subtracts each column's mean, then divides by its spread (the standard deviation)."
    estimator_class = preprocessing.StandardScaler

    block: Literal["standard_scaler"] = "standard_scaler"
    with_mean: bool = Field(True, title="Subtract the mean")
    with_std: bool = Field(True, title="Divide by the spread")

    def learned(self, fitted: Fitted) -> list[Learned]:
        return per_column(fitted, mean="mean_", spread="scale_")

    def scale_afresh(self, X: Array) -> Array:
        # For a small batch, scikit-learn's input checks take ten times as long as its sums. These give the same bits.
        present = np.count_nonzero(~np.isnan(X), axis=0)
        mean = np.nansum(X, axis=0) / present
        offsets = X - mean
        variance = (np.nansum(offsets**2, axis=0) - np.nansum(offsets, axis=0) ** 2 / present) / present
        rounding = present * np.finfo(float).eps
        no_spread = variance <= rounding * variance + (rounding * mean) ** 2
        centred: Array = offsets if self.with_mean else X
        return centred / np.where(no_spread, 1.0, np.sqrt(variance)) if self.with_std else centred


class MinMaxScaler(Scaler):
    title = "Min-max scaler"
    summary = "Moves each column's smallest value to 0 and its largest to 1."
    estimator_class = preprocessing.MinMaxScaler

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

    def learned(self, fitted: Fitted) -> list[Learned]:
        return per_column(fitted, median="center_", middle_width="scale_")

    def notes_on(self, fitted: Fitted, rows: Rows) -> dict[str, str]:
        notes = super().notes_on(fitted, rows)
        if not self.with_scaling:
            return notes
        unscaled = [
            rows.columns.numbers[i]
            for i in np.flatnonzero(fitted.estimator.scale_ == 1)
            if np.ptp(np.nanpercentile(rows.X[:, i], self.quantile_range)) == 0
            and np.nanmin(rows.X[:, i]) < np.nanmax(rows.X[:, i])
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
        width = np.where(high - low < 10 * np.finfo(float).eps, 1.0, high - low)
        centred: Array = X - np.median(X, axis=0) if self.with_centering else X
        return centred / width if self.with_scaling else centred

    def seconds(self, shape: Shape) -> float:
        return super().seconds(shape) + 5e-5 * shape.numbers + 5e-8 * shape.cells


class MaxAbsScaler(Scaler):
    title = "Max-abs scaler"
    summary = "Divides each column by its largest size, so zero stays zero."
    estimator_class = preprocessing.MaxAbsScaler

    block: Literal["maxabs_scaler"] = "maxabs_scaler"

    def learned(self, fitted: Fitted) -> list[Learned]:
        return per_column(fitted, largest_size="max_abs_")


ScalerName = Literal["standard", "minmax", "robust"]
SCALERS: dict[str, type[Scaler]] = {
    "standard": StandardScaler,
    "minmax": MinMaxScaler,
    "robust": RobustScaler,
    "maxabs": MaxAbsScaler,
}


class ScaleTarget(Block):
    title = "Scale the target"
    kind = "scale"
    summary = "Scales the number being predicted, and scales the predictions back."
    tasks = ("regression",)
    reads_labels = True

    block: Literal["scale_target"] = "scale_target"
    scaler: ScalerName = Field("standard", title="Scaler")

    def fit(self, rows: Rows, task: Task, seed: int) -> Fitted:
        estimator = SCALERS[self.scaler].estimator_class()
        y = estimator.fit_transform(rows.y[:, None])[:, 0]
        return Fitted(self, rows.ids, rows.columns, Rows(rows.X, y, rows.ids, rows.columns), estimator)

    def learned(self, fitted: Fitted) -> list[Learned]:
        return [
            numbers._replace(names=("target",)) for numbers in SCALERS[self.scaler].model_validate({}).learned(fitted)
        ]
