"""An axis: from values to percentages, with round ticks."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from leaklab.engine.metrics import Metric
from leaklab.words import figure, written


@dataclass
class Axis:
    low: float
    high: float
    label: str = ""
    ticks: Sequence[tuple[float, str]] = field(default=())
    log: bool = False

    def at(self, value: float) -> float:
        """From 0 to 100. A value off the axis stays at its end."""
        low, high = self.low, self.high
        if self.log:
            low, high, value = math.log(low), math.log(high), math.log(max(value, self.low))
        share = (value - low) / (high - low)
        return 0 if share <= 0 else 100 if share >= 1 else round(10_000 * share) / 100

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


def _tick(value: float) -> str:
    """Ticks between 2020 and 2021 need more than a figure's four digits to differ."""
    return written(value) if 1e-6 <= abs(value) < 1e9 else figure(value)


def axis_between(
    low: float, high: float, label: str = "", show: Callable[[float], str] = _tick, ticks: int = 5
) -> Axis:
    """`ticks` is the most there may be. Five fit a phone."""
    rough = (high - low) / ticks
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= rough * (1 - 1e-9))
    steps = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return Axis(low, high, label, [(i * step, show(i * step)) for i in steps])


def axis_around(values: Iterable[float], label: str = "", show: Callable[[float], str] = _tick, ticks: int = 5) -> Axis:
    """Holds all the values, with a little room at each end."""
    points = list(values)
    low, high = min(points), max(points)
    flat = high - low <= 1e-9 * max(abs(high), 1e-9)
    room = (0.1 * abs(high) or 1.0) if flat else 0.06 * (high - low)
    return axis_between(low - room, high + room, label, show, ticks)


def score_axis(metric: Metric, scores: Iterable[float], *, whole: bool = False) -> Axis:
    """Ends at the best possible score. `whole` starts at 0, so that the picture keeps still as the scores change."""
    points = list(scores)
    if metric.sign < 0:
        return axis_between(0, 1.08 * max(points) or 1, metric.title)
    # One hopeless R² would otherwise squeeze every other dot into a corner.
    low = max(math.floor((min(points) - 0.02) * 10) / 10, 0 if min(points) >= 0 else -1)
    return axis_between(min(low, 0) if whole else low, 1, metric.title, _percent if metric.percent else figure)


def _percent(share: float) -> str:
    return f"{figure(100 * share)}%"
