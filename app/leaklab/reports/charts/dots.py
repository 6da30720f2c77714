"""Rows of score dots: one dot a split. The `dots` macro draws them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from statistics import fmean
from typing import NamedTuple

from markupsafe import Markup

from leaklab.engine.metrics import METRICS, Metric
from leaklab.engine.result import Result
from leaklab.reports.charts.axis import Axis, score_axis
from leaklab.reports.charts.plot import Plot
from leaklab.words import count

DOT_WIDTH = 1.6
"""Dots closer than this, in percent of the axis, are stacked."""
DOT_HEIGHT = 13
ROW_REACH = 34
"""How far a stack may reach from the middle of its row, in percent of the row's height."""


@dataclass
class Strip:
    label: str
    scores: Sequence[float]
    tone: str
    detail: str = ""
    chosen: bool = False
    sets: dict[str, str] = field(default_factory=dict)
    """Controls to set when one of its dots is picked."""

    @property
    def mean(self) -> float:
        return fmean(self.scores)


class Dot(NamedTuple):
    entry: int
    x: float
    y: float
    score: float

    @property
    def place(self) -> str:
        return f'cx="{self.x}%" cy="{self.y}%"'


@dataclass
class Dots:
    key: str
    """Unique on its page. Dots keep their elements by it, and so glide."""
    metric: Metric
    strips: list[Strip]
    baseline: float | None = None
    baseline_label: str = ""
    ringed: int | None = None
    picks: str = ""
    """The control that is set to a picked dot's number, from 1."""
    whole_axis: bool = True
    unit: str = "split"
    names: Sequence[str] = ()
    """Of each dot, where its place in the row does not say what it is."""
    most_dots: int | None = None
    """With more scores than this, one dot stands for several that are equal."""
    axis: Axis = field(init=False)

    def __post_init__(self) -> None:
        scores = [score for strip in self.strips for score in strip.scores]
        baseline = [] if self.baseline is None else [self.baseline]
        self.axis = score_axis(self.metric, scores + baseline, whole=self.whole_axis)

    @property
    def off_axis(self) -> int:
        return sum(not self.axis.holds(score) for strip in self.strips for score in strip.scores)

    @property
    def scores_in_a_dot(self) -> int:
        return math.ceil(len(self.strips[0].scores) / self.most_dots) if self.most_dots else 1

    def place(self, strip: Strip) -> list[Dot]:
        if (each := self.scores_in_a_dot) == 1:
            return swarm(strip.scores, self.axis)
        alike = sorted(Counter(strip.scores).items())
        return swarm([score for score, times in alike for _ in range(math.ceil(times / each))], self.axis)

    def circles(self, placed: list[Dot], key: str) -> Markup:
        """Written here, because a template is slow over a page's hundred dots."""
        if self.scores_in_a_dot > 1:
            marks = (f'<circle class="dot" {dot.place} r="4" data-score="{round(dot.score, 4)}"/>' for dot in placed)
            return Markup("".join(marks))
        key, unit = escape(key), self.unit.capitalize()
        return Markup(
            "".join(
                f'<circle id="{key}-{dot.entry}" class="dot" {dot.place} r="4" data-number="{dot.entry + 1}"><title>'
                f"{escape(self.names[dot.entry]) if self.names else f'{unit} {dot.entry + 1}'}: "
                f"{self.metric.show(dot.score)}</title></circle>"
                for dot in placed
            )
        )


def swarm(scores: Sequence[float], axis: Axis) -> list[Dot]:
    """Stack dots that would hide each other, around the middle of their row."""
    stacks: dict[int, list[int]] = defaultdict(list)
    for index, score in enumerate(scores):
        stacks[round(axis.at(score) / DOT_WIDTH)].append(index)
    dots = []
    for stack in stacks.values():
        step = min(DOT_HEIGHT, 2 * ROW_REACH / max(len(stack) - 1, 1))
        for level, index in enumerate(stack):
            y = 50 + step * (level - (len(stack) - 1) / 2)
            dots.append(Dot(index, axis.at(scores[index]), round(y, 1), scores[index]))
    return sorted(dots)


def like_for_like(result: Result) -> Result:
    """The result in the score that its verdict went by, which is the one to draw."""
    if (fair := result.verdict.like_for_like) is None:
        return result
    splits = [
        split.model_copy(update={"score": score, "honest_score": honest})
        for split, score, honest in zip(result.splits, fair.scores, fair.honest_scores, strict=True)
    ]
    verdict = result.verdict.model_copy(update={"difference": fair.mean - fair.honest_mean, "interval": fair.interval})
    scores = {"metric": fair.metric, "mean": fair.mean, "honest_mean": fair.honest_mean, "baseline": fair.baseline}
    return result.model_copy(update=scores | {"splits": splits, "verdict": verdict})


def side_by_side(key: str, labels: Sequence[str], results: Sequence[Result]) -> Dots:
    """Runs that share a metric."""
    strips = [
        Strip(label, [split.score for split in result.splits], result.tone)
        for label, result in zip(labels, results, strict=True)
    ]
    unit = "fold" if all(result.recipe.folds_are_splits for result in results) else "split"
    return Dots(key, METRICS[results[0].metric], strips, unit=unit)


def twin_strips(result: Result, built: str = "As built", honest: str = "Done honestly") -> list[Strip]:
    return [
        Strip(built, [split.score for split in result.splits], result.tone),
        Strip(honest, [split.honest_score for split in result.splits], "honest"),
    ]


def paired_dots(result: Result, key: str) -> Plot:
    """Each split as built, joined to the same split done honestly."""
    metric, (built, honest) = METRICS[result.metric], twin_strips(result, honest="In honest order")
    unit = "fold" if result.splits[0].fold is not None else "split"
    axis = score_axis(metric, [*built.scores, *honest.scores])
    plot = Plot(axis, Axis(0, 1), f"{metric.title} of each {unit}, as built and in honest order.", "short")
    rows = [
        [(dot.score, middle + (dot.y - 50) / 220) for dot in swarm(strip.scores, axis)]
        for strip, middle in ((built, 0.76), (honest, 0.24))
    ]
    if axis.holds(result.baseline):
        plot.line((result.baseline, 0), (result.baseline, 1), "plain dashed")
    for i, (top, bottom) in enumerate(zip(*rows, strict=True)):
        plot.line(top, bottom, "plain faint", key=f"{key}-pair-{i}")
    for i, (top, bottom) in enumerate(zip(*rows, strict=True)):
        plot.point(top[0], top[1], f"{built.tone} soft", key=f"{key}-built-{i}", tip=f"As built: {metric.show(top[0])}")
        plot.point(
            bottom[0], bottom[1], "honest hollow", key=f"{key}-honest-{i}", tip=f"Honest: {metric.show(bottom[0])}"
        )
        plot.table.append([i + 1, metric.show(top[0]), metric.show(bottom[0])])
    plot.columns = [unit.capitalize(), built.label, honest.label]
    plot.legend = [(built.tone, "circle", f"one {unit}, as built"), ("honest", "ring", "in honest order")]
    if below := sum(not axis.holds(score) for score in (*built.scores, *honest.scores)):
        plot.legend.append(("plain", "circle", f"{count(below, 'dot')} below the axis, drawn at its edge"))
    if axis.holds(result.baseline):
        plot.legend.append(("plain", "dash", f"always {result.baseline_label}"))
    return plot
