"""Pictures of single columns: number lines, histograms and ranges.

A mark whose key is `drag-NAME` can be dragged, which sets the control NAME (static/js/course/lessons.js).
"""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from leaklab.engine.metrics import METRICS
from leaklab.lab.course.lessons.columns import Distribution
from leaklab.lab.course.lessons.fit_transform import ScaledNumbers, ScaledRanges
from leaklab.lab.course.lessons.group_means import Side
from leaklab.lab.course.lessons.scaling_the_target import Series
from leaklab.lab.course.lessons.three_scalers import LARGEST_OUTLIER, OutlierEffect, Squeeze
from leaklab.reports.charts.axis import Axis, axis_around, axis_between
from leaklab.reports.charts.plot import Plot
from leaklab.words import figure, written

ROW_HEIGHTS = {"train": 0.64, "test": 0.17}
LABEL_WIDTH, LETTER_WIDTH = 0.08, 0.022
"""As shares of the axis on a phone."""


def _line_axis(values: list[float], usual: tuple[float, float], label: str) -> Axis:
    """Keeps still while the values stay in their usual range, so that only the dots move."""
    if usual[0] <= min(values) and max(values) <= usual[1]:
        return axis_between(*usual, label)
    return axis_around([*values, *usual], label)


def _labels(values: list[float], axis: Axis, *, scaled: bool) -> Iterator[tuple[float, str]]:
    """Values so close that their labels would overlap on a phone share one. A long label stays inside."""
    groups: list[list[float]] = []
    for value in sorted(set(values)):
        if groups and value - groups[-1][-1] < LABEL_WIDTH * (axis.high - axis.low):
            groups[-1].append(value)
        else:
            groups.append([value])
    for group in groups:
        ends = dict.fromkeys(figure(end, 3) if scaled else written(end) for end in (group[0], group[-1]))
        words = (" to " if len(group) > 2 else ", ").join(ends)
        reach = min(len(words) * LETTER_WIDTH, 1) * (axis.high - axis.low) / 2
        yield min(max((group[0] + group[-1]) / 2, axis.low + reach), axis.high - reach), words


def number_line(numbers: ScaledNumbers, tone: str, *, scaled: bool) -> Plot:
    """The shaded stretch is what the scaler turns into 0 to 1."""
    sides = {"train": numbers.train, "test": numbers.test}
    shown = {name: side.scaled if scaled else list(side.values) for name, side in sides.items()}
    values = shown["train"] + shown["test"]
    axis = _line_axis(values, (-2, 3), "after scaling") if scaled else _line_axis(values, (0, 10), "before scaling")
    plot = Plot(axis, Axis(0, 1), f"The training and test values, {axis.label}.", "short")
    for name, side in sides.items():
        y, start = ROW_HEIGHTS[name], side.ruler.subtracts
        unit = (0, 1) if scaled else (start, start + side.ruler.divides_by)
        plot.box(unit, (y - 0.13, y + 0.13), "unit-box", key=f"unit-{name}-{scaled}")
        style = ("honest" if tone == "shift" else tone) if name == "train" else f"{tone} hollow"
        for number, value in enumerate(shown[name], 1):
            key = f"{'scaled' if scaled else 'drag'}-{name}_{number}"
            plot.point(value, y, f"{style} {'large' if scaled else 'handle'}", key=key)
        for place, words in _labels(shown[name], axis, scaled=scaled):
            plot.text(place, y, words, "ink", dy=-15)
    if scaled:
        plot.legend = [("ink", "circle", "training"), ("ink", "ring", "test"), ("unit-box", "bar", "becomes 0 to 1")]
    return plot


def range_plot(ranges: ScaledRanges) -> Plot:
    features = ranges.features
    ends = [end for feature in features for end in (feature.low, feature.high)]
    x = Axis(0.3, len(features) + 0.7, "feature number", [(n, str(n)) for n in (1, 10, 20, len(features))])
    y = axis_between(min(-0.25, *ends), max(1.75, *ends), "test values, scaled")
    plot = Plot(x, y, "The range of each feature's scaled test values.", columns=["Feature", "Lowest", "Highest"])
    plot.box((x.low, x.high), (0, 1), "unit-box")
    for number, feature in enumerate(features, 1):
        style = "honest" if feature.outside else "plain soft"
        tip = f"{feature.name}: {figure(feature.low, 3)} to {figure(feature.high, 3)}"
        plot.box((number - 0.25, number + 0.25), (feature.low, feature.high), style, key=f"range-{number}", tip=tip)
        if feature.outside:
            plot.point(number, feature.high if feature.high - 1 > -feature.low else feature.low, "honest", "diamond")
        plot.table.append([feature.name, figure(feature.low), figure(feature.high)])
    plot.legend = [
        ("unit-box", "square", "training values: 0 to 1"),
        ("plain soft", "bar", "test values, all inside"),
        ("honest", "diamond", "some outside"),
    ]
    return plot


def histogram(column: Distribution, label: str, key: str, style: str, marker: float | None = None) -> Plot:
    """`marker` is one value to point out. Its mark has the key itself."""
    x = axis_around([column.smallest, column.largest, *([] if marker is None else [marker])], label)
    y = axis_between(0, 1.1 * max(column.counts), "rows", ticks=4)
    plot = Plot(x, y, f"A histogram of {label}.", "short", columns=["From", "Rows"])
    width = (column.largest - column.smallest) / len(column.counts)
    for number, rows in enumerate(column.counts):
        start = column.smallest + number * width
        plot.box((start + 0.05 * width, start + 0.95 * width), (0, rows), f"{style} soft", key=f"{key}-bin-{number}")
        plot.table.append([figure(start), rows])
    if marker is not None:
        plot.line((marker, 0), (marker, y.high), "ink dashed")
        plot.point(marker, y.high / 2, f"ink {'handle' if key.startswith('drag-') else 'large'}", key=key)
    return plot


def outlier_line(effect: OutlierEffect) -> Plot:
    axis = axis_between(0, LARGEST_OUTLIER, "bill in dollars")
    plot = Plot(axis, Axis(0, 1), "The ordinary bills, and the extra one.", "short")
    plot.cloud(((bill, 0.35) for bill in effect.bills), "honest")
    plot.point(effect.outlier, 0.35, "ink handle", key="drag-outlier")
    plot.text(effect.outlier, 0.35, f"${figure(effect.outlier)}", "ink", dy=-15)
    return plot


def squeeze_line(squeeze: Squeeze) -> Plot:
    """Its axis is that of the bills without the extra one, so any movement is the scaler giving way."""
    axis = axis_around([*squeeze.without, *squeeze.scaled])
    low, high = figure(min(squeeze.scaled), 3), figure(max(squeeze.scaled), 3)
    plot = Plot(axis, Axis(0, 1), f"The ordinary bills now run from {low} to {high}.", "short")
    plot.box((min(squeeze.without), max(squeeze.without)), (0.15, 0.85), "unit-box")
    for number, value in enumerate(squeeze.scaled):
        plot.point(value, 0.5, "honest soft", key=f"bill-{squeeze.scaler}-{number}")
    return plot


def series_plot(series: Series) -> Plot:
    minutes = [second / 60 for second in series.seconds]
    x, y = axis_between(0, round(max(minutes)), "minutes", ticks=6), axis_between(0, 100, "% or °C", ticks=4)
    plot = Plot(x, y, "Heater power and two temperatures over time.", "short", columns=["Minute", *series.columns])
    looks = {
        "Q1": ("plain dashed", "Q1, power"),
        "T1": ("class-0", "T1, near (upper)"),
        "T2": ("class-2", "T2, far (lower)"),
    }
    for name, values in series.columns.items():
        style, words = looks[name]
        plot.curve(zip(minutes, values, strict=True), style)
        plot.legend.append((style, "dash" if "dashed" in style else "line", words))
    rows = list(zip(minutes, *series.columns.values(), strict=True))
    plot.table = [list(map(figure, row)) for row in rows[::50]]
    return plot


BINS = 10


def share_plot(side: Side, tone: str, rows: str = "test") -> Plot:
    """Two histograms, back to back."""
    x = axis_between(-0.06, 1.06, "the new column: share of late payers in the postcode", lambda share: f"{share:.0%}")
    groups = (("paid late", side.late, 1, tone), ("paid on time", side.on_time, -1, "plain soft"))
    counts = [Counter(round(BINS * share) for share in shares) for _, shares, _, _ in groups]
    reach = 1.35 * max(max(tally.values()) for tally in counts)
    plot = Plot(x, Axis(-reach, reach), f"The new column, for {rows} rows that paid late and on time.")
    plot.columns = [f"{rows.capitalize()} rows that", "Mean of the new column"]
    for (name, shares, sign, style), tally in zip(groups, counts, strict=True):
        for step in range(BINS + 1):
            span = (step - 0.42) / BINS, (step + 0.42) / BINS
            plot.box(
                span, (0, sign * tally[step]), style, key=f"{rows}-share-{sign}-{step}", tip=f"{tally[step]} {name}"
            )
        plot.text(0.5, sign * 0.88 * reach, f"{len(shares)} {rows} rows that {name}", "ink", dy=4)
        plot.table.append([name, METRICS["accuracy"].show(fmean(shares))])
    plot.line((x.low, 0), (x.high, 0), "plain")
    return plot
