"""The pictures of an audit."""

import math
from datetime import date, timedelta

import numpy as np

from leaklab.auditing.costs import SCALING_CODES
from leaklab.auditing.report import Audit, Cost, Picture
from leaklab.reports.charts.axis import Axis, axis_around
from leaklab.reports.charts.dots import Dots, Strip
from leaklab.reports.charts.plot import Plot
from leaklab.words import figure, shorten

LONGEST_NAME = 12
CROWDED_POINTS = 100
EPOCH = date(1970, 1, 1)


def staircase(audit: Audit) -> Dots:
    """Blue is only for a last step that leaves no known leak in, and rests on no open question."""
    strips = [Strip(step.label, step.scores, "leak", step.detail) for step in audit.steps]
    if audit.mean is not None:
        strips[-1].tone = "plain" if audit.pressing else "honest"
    return Dots("stairs", audit.scale, strips, audit.baseline, "a guess", whole_axis=False)


def scaling_costs(audit: Audit) -> list[Cost]:
    return [cost for cost in audit.costs if cost.code in SCALING_CODES]


def five_way_dots(audit: Audit) -> Dots:
    costs = scaling_costs(audit)
    strips = [Strip("Training rows", costs[0].honest_scores, "honest", "the right way to scale")]
    strips += [
        Strip("All rows" if cost.code == SCALING_CODES[0] else "The test rows", cost.scores, cost.tone, cost.detail)
        for cost in costs
    ]
    return Dots("ways", audit.scale, strips, costs[0].baseline, "a guess")


def evidence_plot(picture: Picture) -> Plot:
    counts = not picture.y_label
    plot = Plot(_x_axis(picture, counts), _y_axis(picture), picture.caption)
    # Rows of one class would hide each other on a single line.
    reach = 0.25 if picture.y_names and not counts else 0
    shifts = np.random.RandomState(0).uniform(-reach, reach, len(picture.points))
    soft = " soft" if len(picture.points) > CROWDED_POINTS else ""
    for point, shift in zip(picture.points, shifts, strict=True):
        style = "leak" if point.test else "plain"
        plot.point(point.x, point.y + shift, style + soft, "diamond" if point.test else "circle")
    plot.legend = [("plain", "circle", "training row"), ("leak", "diamond", "test row")]
    plot.columns = [picture.y_label or "Line", "Training rows", "Test rows", f"Span of {picture.x_label}"]

    def show(place: float) -> str:
        if picture.x_names:
            return picture.x_names[round(place)]
        return _day(place) if picture.x_dates else figure(place)

    for line, name in enumerate(picture.y_names or ["All rows"]):
        if points := [point for point in picture.points if not picture.y_names or point.y == line]:
            tests, places = sum(point.test for point in points), [point.x for point in points]
            plot.table.append([name, len(points) - tests, tests, f"{show(min(places))} to {show(max(places))}"])
    return plot


def _x_axis(picture: Picture, counts: bool) -> Axis:
    places = [point.x for point in picture.points] or [0]
    if picture.x_names:
        return Axis(-0.5, len(picture.x_names) - 0.5, picture.x_label, list(enumerate(picture.x_names)))
    if counts:
        last = int(max(places))
        ticks = [(float(number), str(number)) for number in range(1, last + 1, math.ceil(last / 6) or 1)]
        return Axis(0.5, last + 0.5, picture.x_label, ticks)
    if picture.x_dates:
        return axis_around(places, picture.x_label, _hour if max(places) - min(places) < 3 else _day, ticks=3)
    return axis_around(places, picture.x_label, ticks=4)


def _y_axis(picture: Picture) -> Axis:
    label = shorten(picture.y_label, 40)
    if not picture.y_names:
        return axis_around([point.y for point in picture.points] or [0], label)
    # Classes' names often differ only at the end.
    names = [
        name if len(name) <= LONGEST_NAME else f"{name[:4]}…{name[5 - LONGEST_NAME :]}" for name in picture.y_names
    ]
    return Axis(-0.6, len(names) - 0.4, label, [(float(line), name) for line, name in enumerate(names)])


def _day(days: float) -> str:
    return str(EPOCH + timedelta(days=min(max(days, (date.min - EPOCH).days), (date.max - EPOCH).days)))


def _hour(days: float) -> str:
    hours, minutes = divmod(round(days * 1440) % 1440, 60)
    return f"{hours:02}:{minutes:02}"
