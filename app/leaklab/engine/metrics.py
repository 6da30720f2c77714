"""The scores a recipe can ask for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn import metrics

from leaklab.engine.dataset import Task
from leaklab.engine.rows import Array
from leaklab.words import figure

MetricName = Literal["accuracy", "balanced_accuracy", "f1", "roc_auc", "average_precision", "r2", "mae"]


@dataclass(frozen=True)
class Metric:
    title: str
    meaning: str
    task: Task
    function: Callable[[Array, Array, int], float]
    """Takes the true values, the model's answers and the table's number of classes."""
    percent: bool = False
    sign: int = 1
    """-1 where a lower score is better."""
    ranks: bool = False
    """It scores how strongly the model leans to each class, not the class that it answers."""
    with_any_mix: MetricName | None = None
    """Where this score moves with the mix of classes: its nearest relative that does not."""
    chances_first: bool = False

    @property
    def in_a_sentence(self) -> str:
        return self.title if self.title[1:] != self.title[1:].lower() or len(self.title) < 3 else self.title.lower()

    def asks(self, model: Any, classes: int) -> str:
        """The model's method that gives a ranking: the one that scikit-learn's scorer would call."""
        by_chances = (self.chances_first and classes > 2) or not hasattr(model, "decision_function")
        return "predict_proba" if by_chances and hasattr(model, "predict_proba") else "decision_function"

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


def _one_against_rest(function: Callable[[Array, Array], float]) -> Callable[[Array, Array, int], float]:
    def score(truth: Array, confidence: Array, classes: int) -> float:
        return float(function(truth if classes == 2 else truth[:, None] == np.arange(classes), confidence))

    return score


def _plain(function: Callable[[Array, Array], float]) -> Callable[[Array, Array, int], float]:
    return lambda truth, predicted, _: float(function(truth, predicted))


METRICS: dict[MetricName, Metric] = {
    "accuracy": Metric(
        "Accuracy",
        "the share of right answers",
        "classification",
        _accuracy,
        percent=True,
        with_any_mix="balanced_accuracy",
    ),
    "balanced_accuracy": Metric(
        "Balanced accuracy",
        "the share of right answers, with every class counting the same",
        "classification",
        _plain(metrics.balanced_accuracy_score),
        percent=True,
    ),
    "f1": Metric(
        "F1",
        "high only when there are few misses and few false alarms",
        "classification",
        _f1,
        with_any_mix="balanced_accuracy",
    ),
    "roc_auc": Metric(
        "ROC AUC",
        "how often a row of a class is ranked above a row that is not; 0.5 is a guess",
        "classification",
        _one_against_rest(metrics.roc_auc_score),
        ranks=True,
        chances_first=True,
    ),
    "average_precision": Metric(
        "Average precision",
        "how many of the rows that the model is surest of really have the class",
        "classification",
        _one_against_rest(metrics.average_precision_score),
        ranks=True,
        with_any_mix="roc_auc",
    ),
    "r2": Metric("R²", "1 is perfect, 0 is no better than guessing the mean", "regression", _plain(metrics.r2_score)),
    "mae": Metric(
        "Mean absolute error",
        "how far off a prediction is on average, so lower is better",
        "regression",
        _plain(metrics.mean_absolute_error),
        sign=-1,
    ),
}
