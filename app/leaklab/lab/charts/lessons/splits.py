"""Pictures of which rows fell on which side, and of what was predicted for them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from leaklab.lab.course.lessons.part_of_the_model import Folds
from leaklab.lab.course.lessons.predictions import Predictions
from leaklab.reports.charts.axis import Axis, axis_around, axis_between
from leaklab.reports.charts.plot import Plot
from leaklab.words import figure


def _stretches(positions: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The start and the end of each unbroken run of positions."""
    for _, run in groupby(enumerate(sorted(positions)), key=lambda pair: pair[1] - pair[0]):
        members = [position for _, position in run]
        yield members[0], members[-1] + 1


def fold_plot(folds: Folds) -> Plot:
    """A line runs under the rows that each fold's scaler saw."""
    count = len(folds.folds)
    y = Axis(count + 0.6, 0.5, "fold", [(number, str(number)) for number in range(1, count + 1)])
    plot = Plot(axis_between(0, folds.n_train, "training rows"), y, "The rows that each fold's scaler learned from.")
    plot.columns = ["Fold", "Rows seen", "Held-back rows seen"]
    for number, fold in enumerate(folds.folds, 1):
        bar, line = (number - 0.3, number + 0.2), (number + 0.27, number + 0.4)
        plot.box((0, folds.n_train), bar, "honest soft")
        plot.box((0, folds.n_train), line, "ink")
        for stretch in _stretches(fold.held_back):
            plot.box(stretch, bar, "leak" if fold.seen_held_back else "held-back")
            if not fold.seen_held_back:
                plot.box(stretch, (number + 0.22, number + 0.45), "blank")
        plot.table.append([number, fold.seen, fold.seen_held_back])
    leaks = any(fold.seen_held_back for fold in folds.folds)
    plot.legend = [
        ("honest soft", "square", "the model learns"),
        ("leak" if leaks else "held-back", "square", "held back to check it"),
        ("ink", "line", "the scaler saw these"),
    ]
    return plot


def parity_plot(found: Predictions, key: str, style: str) -> Plot:
    truth = [found.target[row] for row in found.test_rows]
    x, y = axis_around(truth, "measured T2 (°C)"), axis_around([*truth, *found.predicted], "predicted T2 (°C)")
    plot = Plot(x, y, "Predicted against measured temperature.", columns=[x.label, y.label])
    plot.line((min(truth), min(truth)), (max(truth), max(truth)), "ink dashed")
    for number, point in enumerate(zip(truth, found.predicted, strict=True)):
        plot.point(*point, f"{style} soft small", key=f"{key}-{number}")
    plot.table = [list(map(figure, point)) for point in sorted(zip(truth, found.predicted, strict=True))[::10]]
    plot.legend = [(style, "circle", "one test row"), ("ink", "dash", "a perfect answer")]
    return plot


def visit_plot(found: Predictions, tone: str) -> Plot:
    """One column of marks for each patient."""
    assert found.subjects is not None
    rows_of, held_back = Counter(found.subjects), set(found.test_rows)
    x = axis_between(0.4, len(rows_of) + 0.6, "patient", ticks=6)
    description = f"{found.shared_subjects} of {len(rows_of)} patients have visits on both sides of the split."
    plot = Plot(x, Axis(0, max(rows_of.values())), description, "short")
    drawn: Counter[int] = Counter()
    for row, subject in enumerate(found.subjects):
        style = tone if row in held_back else "held-back"
        plot.box((subject + 0.62, subject + 1.38), (drawn[subject] + 0.08, drawn[subject] + 0.92), style)
        drawn[subject] += 1
    plot.legend = [("held-back", "square", "training visit (pale)"), (tone, "square", "test visit (strong)")]
    return plot


def day_plot(found: Predictions, tone: str) -> Plot:
    held_back = set(found.test_rows)
    x, y = axis_between(0, len(found.target), "day"), axis_around([*found.target, *found.predicted], "power use")
    plot = Plot(x, y, "Power use by day, and the predictions for the test days.", columns=["Day", "True", "Predicted"])
    plot.cloud((point for point in enumerate(found.target) if point[0] not in held_back), "plain")
    for number, (day, predicted) in enumerate(sorted(zip(found.test_rows, found.predicted, strict=True))):
        plot.line((day, found.target[day]), (day, predicted), tone)
        plot.point(day, found.target[day], f"{tone} small", key=f"day-{number}")
        if number % 10 == 0:
            plot.table.append([day, figure(found.target[day]), figure(predicted)])
    plot.legend = [("plain", "circle", "training day"), (tone, "circle", "test day"), (tone, "line", "its error")]
    return plot
