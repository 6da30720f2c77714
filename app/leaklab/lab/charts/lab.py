"""The pictures of one opened split."""

from leaklab.lab.course.lab_split import OpenedSplit, TestRow
from leaklab.reports.charts.axis import Axis, axis_around
from leaklab.reports.charts.plot import Plot, class_style
from leaklab.words import figure

UNITS = ("mm", "g")


def feature_name(name: str, *, unit: bool = True) -> str:
    """`body_mass_g` reads as `body mass (g)`."""
    *words, last = name.split("_")
    if last not in UNITS or not words:
        return name.replace("_", " ")
    return " ".join(words) + (f" ({last})" if unit else "")


def landing_plot(split: OpenedSplit, shown: list[TestRow], features: tuple[str, str], *, scaled: bool) -> Plot:
    """Test rows among the training rows. A line starts where the honest scaler puts the row."""
    moved = [row for row in shown if scaled and row.at != row.honest_at]
    points = [point[:2] for point in split.train] + [row.at for row in shown] + [row.honest_at for row in moved]
    x, y = (
        axis_around(
            [point[i] for point in points], feature_name(name, unit=not scaled) + (", scaled" if scaled else "")
        )
        for i, name in enumerate(features)
    )
    plot = Plot(x, y, "Where the test rows land among the training rows.", "tall")
    for label, name in enumerate(split.classes):
        plot.cloud((point[:2] for point in split.train if point[2] == label), *class_style(label))
        plot.legend.append((*class_style(label), name))
    for row in moved:
        plot.line(row.honest_at, row.at, "plain faint")
    for row in sorted(shown, key=lambda row: row.predicted != row.truth):
        truth, said = split.classes[row.truth], split.classes[row.predicted]
        style, shape = class_style(row.truth) if truth == said else ("ink", "cross")
        plot.point(*row.at, style, shape, key=f"landed-{row.row}", tip=f"Row {row.row}: {truth}, called {said}")
        plot.table.append([row.row, truth, said, *map(figure, row.at)])
    plot.columns = ["Row", "True class", "Answer", x.label, y.label]
    plot.legend.append(("ink", "cross", "wrong answer"))
    if moved:
        plot.legend.append(("plain", "line", "from its honest place"))
    return plot


def range_axis(split: OpenedSplit) -> Axis:
    ends = [end for feature in split.ranges for end in (*feature.train, *feature.test)]
    return axis_around([0, 1, *ends], "value that reaches the model")


def outside_box(low: float, high: float) -> bool:
    # A scaled training maximum can be 1.0000000000000002.
    return low < -1e-9 or high > 1 + 1e-9
