"""A picture of what a group mean tells about each test row's answer."""

from collections import Counter
from statistics import fmean

from leaklab.engine.metrics import METRICS
from leaklab.lab.course.lessons.everyday_pandas import Side
from leaklab.reports.charts.axis import Axis, axis_between
from leaklab.reports.charts.plot import Plot

BINS = 10


def share_plot(side: Side, tone: str) -> Plot:
    """Two histograms, back to back."""
    x = axis_between(-0.06, 1.06, "the new column: share of late payers in the postcode", lambda share: f"{share:.0%}")
    groups = (("paid late", side.late, 1, tone), ("paid on time", side.on_time, -1, "plain soft"))
    counts = [Counter(round(BINS * share) for share in shares) for _, shares, _, _ in groups]
    reach = 1.35 * max(max(tally.values()) for tally in counts)
    plot = Plot(x, Axis(-reach, reach), "The new column, for test rows that paid late and on time.")
    plot.columns = ["Test rows that", "Mean of the new column"]
    for (name, shares, sign, style), tally in zip(groups, counts, strict=True):
        for step in range(BINS + 1):
            span = (step - 0.42) / BINS, (step + 0.42) / BINS
            plot.box(span, (0, sign * tally[step]), style, key=f"share-{sign}-{step}", tip=f"{tally[step]} {name}")
        plot.text(0.5, sign * 0.88 * reach, f"{len(shares)} test rows that {name}", "ink", dy=4)
        plot.table.append([name, METRICS["accuracy"].show(fmean(shares))])
    plot.line((x.low, 0), (x.high, 0), "plain")
    return plot
