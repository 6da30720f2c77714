"""The scores a recipe can ask for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn import metrics

from leaklab.engine.dataset import Task
from leaklab.engine.rows import Array
from leaklab.engine.words import figure

MetricName = Literal["accuracy", "balanced_accuracy", "f1", "r2", "mae"]


@dataclass(frozen=True)
class Metric:
    title: str
    meaning: str
    task: Task
    function: Callable[[Array, Array, int], float]
    """Takes the true values, the predictions and the table's number of classes."""
    percent: bool = False
    sign: int = 1
    """-1 where a lower score is better."""

    def show(self, score: float) -> str:
        if self.percent:
            return f"{score:.1%}"
        # An error has the target's units, which may be tiny. The other scores are shares of 1.
        tiny_error = self.sign < 0 and 0 < abs(score) < 0.001
        return figure(score, 3) if tiny_error or abs(score) >= 10 else f"{score:z.3f}".replace("-", "−")

    def show_gap(self, gap: float, *, signed: bool = False) -> str:
        size = abs(gap) * 100 if self.percent else abs(gap)
        text = f"{size:.{2 if 0 < size < 0.1 else 1}f}" if self.percent else self.show(size)
        if 0 < size < 0.001 and not signed:
            return "less than 0.001"
        return ("−" if gap < 0 else "+") + text if signed and gap else text

    @property
    def gap_unit(self) -> str:
        return " points" if self.percent else ""


def _accuracy(truth: Array, predicted: Array, _: int) -> float:
    # accuracy_score gives the same bits, but its input checks cost more than fitting a small model.
    return int(np.count_nonzero(truth == predicted)) / len(truth)


def _f1(truth: Array, predicted: Array, classes: int) -> float:
    return float(metrics.f1_score(truth, predicted, average="binary" if classes == 2 else "macro", zero_division=0))


def _plain(function: Callable[[Array, Array], float]) -> Callable[[Array, Array, int], float]:
    return lambda truth, predicted, _: float(function(truth, predicted))


METRICS: dict[MetricName, Metric] = {
    "accuracy": Metric("Accuracy", "the share of right answers", "classification", _accuracy, percent=True),
    "balanced_accuracy": Metric(
        "Balanced accuracy",
        "the share of right answers, with every class counting the same",
        "classification",
        _plain(metrics.balanced_accuracy_score),
        percent=True,
    ),
    "f1": Metric("F1", "high only when there are few misses and few false alarms", "classification", _f1),
    "r2": Metric("R²", "1 is perfect, 0 is no better than guessing the mean", "regression", _plain(metrics.r2_score)),
    "mae": Metric(
        "Mean absolute error",
        "how far off a prediction is on average, so lower is better",
        "regression",
        _plain(metrics.mean_absolute_error),
        sign=-1,
    ),
}
