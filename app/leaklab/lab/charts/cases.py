"""The pictures of a case."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from leaklab.engine.metrics import METRICS, Metric
from leaklab.lab.cases.looking import ColumnLook
from leaklab.lab.cases.marking import Outcome, PromiseAndDelivery
from leaklab.lab.cases.stories.story import Brief
from leaklab.lab.rooms.activities.shared_case import CaseReveal
from leaklab.reports.charts.axis import Axis, score_axis
from leaklab.words import figure


class Bar(NamedTuple):
    label: str
    width: float
    text: str


def column_bars(look: ColumnLook, story: Brief) -> list[Bar]:
    """Every column of a table gets the same scale, so that a strong one looks strong."""
    full = story.amount.mean + 2.5 * story.amount.spread if story.amount else 1
    scale = Axis(0, full)
    return [
        Bar(band.label, scale.at(mean := band.target_mean), figure(mean, 3) if story.amount else f"{mean:.0%}")
        for band in look.bands
    ]


class PromiseRow(NamedTuple):
    name: str
    scores: PromiseAndDelivery
    tone: str
    forecast: float | None = None


@dataclass
class Promises:
    """For each pipeline, an arrow from what it promised to what it delivered."""

    metric: Metric
    rows: list[PromiseRow]
    baseline: float

    @property
    def axis(self) -> Axis:
        scores = [score for row in self.rows for score in (row.scores.promised, row.scores.delivered)]
        forecasts = [row.forecast for row in self.rows if row.forecast is not None]
        return score_axis(self.metric, [*scores, *forecasts, self.baseline])


def promises(outcome: Outcome, *, with_solution: bool, with_yours: bool) -> Promises:
    """Without the solution, no colour may tell whether a fault is left."""
    if not with_solution:
        rows = [PromiseRow("Yours" if with_yours else "Theirs", outcome.yours, "ink", outcome.forecast)]
        return Promises(METRICS[outcome.metric], rows, outcome.baseline)
    left = outcome.unmended + outcome.brought_in
    rows = [
        PromiseRow("Theirs", outcome.theirs, _tone(outcome.planted)),
        PromiseRow("Yours", outcome.yours, "plain" if outcome.wrecked else _tone(left), outcome.forecast),
    ][: 1 + with_yours]
    rows += [PromiseRow("Fully mended", outcome.mended, "honest")] if outcome.planted else []
    return Promises(METRICS[outcome.metric], rows, outcome.baseline)


def room_promises(reveal: CaseReveal, metric: Metric) -> Promises:
    rows = [PromiseRow("Theirs", reveal.theirs, _tone([fault.code for fault in reveal.faults]))]
    rows += [PromiseRow("This room", reveal.room, "ink")] if reveal.room else []
    rows += [PromiseRow("Fully mended", reveal.mended, "honest")] if reveal.faults else []
    return Promises(metric, rows, reveal.baseline)


def _tone(faults: Collection[str]) -> str:
    return "shift" if "refit_on_test" in faults else "leak" if faults else "honest"
