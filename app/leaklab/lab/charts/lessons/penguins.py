"""Pictures of the penguin story."""

from leaklab.engine.metrics import METRICS
from leaklab.lab.charts.lab import feature_name, landing_plot
from leaklab.lab.course.lab_split import OpenedSplit
from leaklab.lab.course.labs import LABS
from leaklab.lab.course.lessons.neighbours import NeighbourVote, Placed
from leaklab.lab.course.lessons.whose_numbers import BatchCurve, BatchScore
from leaklab.reports.charts.axis import Axis, axis_around, axis_between
from leaklab.reports.charts.plot import Plot, class_style
from leaklab.words import figure


def neighbour_plot(vote: NeighbourVote, across: str, up: str, *, scaled: bool = False) -> Plot:
    """Two of the features are drawn. The neighbours were found with all of them."""
    shown = vote.features.index(across), vote.features.index(up)

    def at(row: Placed) -> tuple[float, float]:
        numbers = row.scaled if scaled else row.measured
        return numbers[shown[0]], numbers[shown[1]]

    x, y = (
        axis_around(
            (at(row)[side] for row in [*vote.train, vote.row]),
            feature_name(name, unit=not scaled) + (", scaled" if scaled else ""),
        )
        for side, name in enumerate((across, up))
    )
    plot = Plot(x, y, "One penguin and its nearest neighbours.", "tall", columns=["Species", x.label, y.label])
    for label, name in enumerate(vote.classes):
        plot.cloud((at(row) for row in vote.train if row.label == label), *class_style(label))
        plot.legend.append((*class_style(label), name))
    nearest = [vote.train[position] for position in vote.nearest]
    for row in nearest:
        plot.line(at(vote.row), at(row), "ink")
    for rank, row in enumerate(nearest):
        assert row.label is not None
        plot.point(*at(row), "ink hollow halo", key=f"neighbour-{rank}")
        plot.point(*at(row), *class_style(row.label), tip=vote.classes[row.label])
        plot.table.append([vote.classes[row.label], *map(figure, at(row))])
    plot.point(*at(vote.row), "ink large", key="asked")
    plot.legend += [("ink", "circle", "the new penguin"), ("ink", "ring", "its neighbours")]
    return plot


def landing(opened: OpenedSplit) -> Plot:
    return landing_plot(opened, opened.test, LABS["penguins"].plotted, scaled=True)


def batch_curve(curve: BatchCurve, chosen: BatchScore) -> Plot:
    percent, largest = METRICS["accuracy"].show, curve.points[-1].size
    x = Axis(1, largest, "penguins in a batch (log scale)", [(n, str(n)) for n in (1, 3, 10, 30, 100)], log=True)
    y = axis_between(0.2, 1, "accuracy", lambda share: f"{share:.0%}", ticks=4)
    plot = Plot(x, y, "Accuracy against batch size.", columns=["Batch size", "Mean", "Lowest", "Highest"])
    plot.line((1, curve.honest_mean), (largest, curve.honest_mean), "honest dashed")
    for point in curve.points:
        plot.line((point.size, point.lowest), (point.size, point.highest), "shift faint")
        plot.table.append([point.size, *map(percent, (point.mean, point.lowest, point.highest))])
    plot.curve(((point.size, point.mean) for point in curve.points), "shift")
    plot.point(chosen.size, chosen.mean, "shift large", key="chosen-batch")
    plot.legend = [
        ("honest", "dash", "the training numbers, at any size"),
        ("shift", "line", f"a fresh scaler for each batch: mean and range of {curve.splits} splits"),
    ]
    return plot
