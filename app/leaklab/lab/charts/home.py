"""The home page's coins."""

from leaklab.lab.course.home import Coins
from leaklab.reports.charts.axis import Axis, axis_between
from leaklab.reports.charts.plot import Plot

LANES = 5
"""Coins of one side take turns among this many heights, so that few hide each other."""


def coin_plot(found: Coins, *, leaks: bool) -> Plot:
    """Heads above and tails below. A coin keeps its height, and glides sideways when the model changes."""
    label = "The test flips of one split: how sure the model is of heads"
    x = axis_between(-0.03, 1.03, label, lambda chance: f"{chance:.0%}")
    plot = Plot(x, Axis(-1, 1), label, "short")
    tone = "leak" if leaks else "honest"
    plot.box((0.5, x.high), (0, 1), "unit-box")
    plot.box((x.low, 0.5), (-1, 0), "unit-box")
    plot.columns = ["Coins that were", "Called right", "Called wrong"]
    for heads, name, sign in ((True, "heads", 1), (False, "tails", -1)):
        chances = [coin.leaky if leaks else coin.honest for coin in found.coins if coin.heads == heads]
        right = [(chance > 0.5) == heads for chance in chances]
        for place, chance in enumerate(chances):
            style = tone if right[place] else f"{tone} hollow"
            plot.point(chance, sign * (0.14 + 0.12 * (place % LANES)), style, key=f"coin-{name}-{place}")
        plot.text(0.5 + sign * 0.26, sign * 0.83, f"{sum(right)} of {len(right)} {name} right", "ink", dy=4)
        plot.table.append([name, sum(right), len(right) - sum(right)])
    return plot
