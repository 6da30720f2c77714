"""The lessons' rows of score dots."""

from collections.abc import Sequence

from leaklab.engine.metrics import METRICS, MetricName
from leaklab.engine.result import Result
from leaklab.reports.charts.dots import Dots, Strip


def of(result: Result, *, honest: bool = False) -> list[float]:
    return [split.honest_score if honest else split.score for split in result.splits]


def strip(
    label: str,
    scores: Sequence[float],
    tone: str,
    detail: str = "",
    *,
    chosen: bool = False,
    sets: dict[str, str] | None = None,
) -> Strip:
    return Strip(label, scores, tone, detail, chosen, sets or {})


def dots(
    key: str,
    strips: list[Strip],
    metric: MetricName = "accuracy",
    *,
    guess: tuple[float, str] | None = None,
    ringed: int | None = None,
    picks: str = "",
    unit: str = "split",
) -> Dots:
    """`guess` is the score of guessing, and its label."""
    baseline, label = guess or (None, "")
    return Dots(key, METRICS[metric], strips, baseline, label, ringed, picks, unit=unit)
