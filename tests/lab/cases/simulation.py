"""Plays many cases in several ways. The test asserts on its figures, and the benchmark prints them."""

from collections import defaultdict
from collections.abc import Iterable

from leaklab.engine.recipe import Recipe
from leaklab.lab.cases.answers import CheckedAnswer, Pipeline
from leaklab.lab.cases.case import case_of
from leaklab.lab.cases.faults import CHOICES, FaultCode
from leaklab.lab.cases.marking import Grade, Marker
from leaklab.lab.cases.rows import case_dataset

SEEDS = range(200)


def play(marker: Marker, faults: Iterable[FaultCode], recipe: Recipe) -> Grade:
    """As a student who forecasts the score on the screen."""
    forecast = marker.put_to_use(recipe)[1].promised
    return marker.grade(CheckedAnswer(faults=tuple(faults), pipeline=Pipeline(recipe=recipe), forecast=forecast))


def simulate() -> dict[str, list[float]]:
    figures: dict[str, list[float]] = defaultdict(list)
    for case in map(case_of, SEEDS):
        marker = Marker(case, case_dataset(case.seed))
        right, idle = play(marker, case.planted, case.mended), play(marker, (), case.theirs)
        assert (idle.unmended, idle.brought_in, idle.wrecked) == (case.planted, [], None), case.seed
        assert right.theirs.stopped_at is right.mended.stopped_at is None, case.seed
        figures["clean"].append(not case.faults)
        figures["mark: right answer"].append(right.mark)
        figures["mark: every tick, and the right mend"].append(play(marker, CHOICES, case.mended).mark)
        figures["mended: promised less delivered"].append(right.mended.shortfall)
        figures["mended: size of that"].append(abs(right.mended.shortfall))
        if case.faults:
            figures["mark: nothing done on a faulty case"].append(idle.mark)
            figures["faulty: promised less delivered"].append(right.theirs.shortfall)
    return figures
