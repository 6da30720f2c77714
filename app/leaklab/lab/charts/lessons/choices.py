"""Pictures of many tries, of the one that is chosen, and of the rows that it is chosen by."""

from statistics import fmean

from leaklab.engine.metrics import METRICS
from leaklab.engine.result import Result
from leaklab.lab.course.lessons.choosing import MOST_TRIES, ChosenOn, Tries
from leaklab.reports.charts.axis import Axis, axis_between
from leaklab.reports.charts.plot import Plot

percent = METRICS["accuracy"].show


def _accuracy(low: float, high: float, label: str) -> Axis:
    return axis_between(low, high, label, lambda share: f"{share:.0%}")


def winner_plot(found: Tries, tries: int) -> Plot:
    """One team's tries. The axes hold all of them, so that the picture keeps still as more appear."""
    team, best = found.teams[0], found.teams[0].best(tries, "test")
    low, high = min(*team.test, *team.new) - 0.02, max(*team.test, *team.new) + 0.02
    x, y = _accuracy(low, high, f"on {found.new_rows:,} new rows"), _accuracy(low, high, "on the team's test rows")
    plot = Plot(x, y, "One team's tries: test score against the score on new rows.", columns=["Try", y.label, x.label])
    plot.line((low, low), (high, high), "ink dashed")
    for number in range(tries):
        plot.point(team.new[number], team.test[number], "plain soft small", key=f"try-{number}")
    plot.point(team.new[best], team.test[best], f"{'leak' if tries > 1 else 'honest'} large", key="try-best")
    plot.table = [[f"{best + 1}, the best", percent(team.test[best]), percent(team.new[best])]]
    plot.legend = [
        ("plain", "circle", "one try"),
        ("leak" if tries > 1 else "honest", "circle", "the winner (large)"),
        ("ink", "dash", "neither lucky nor unlucky"),
    ]
    return plot


def growth_plot(found: Tries, tries: int) -> Plot:
    winners = [found.winners(number, "test") for number in range(1, MOST_TRIES + 1)]
    reported, real = [fmean(one.test) for one in winners], [fmean(one.new) for one in winners]
    x = Axis(1, MOST_TRIES, "tries", [(number, str(number)) for number in (1, 3, 10, 30, 100)], log=True)
    y = _accuracy(min(*reported, *real) - 0.02, max(*reported, *real) + 0.02, "the winners' mean score")
    plot = Plot(x, y, "The winners' scores as teams try more.", columns=["Tries", "Reported", "On new rows"])
    plot.curve(enumerate(reported, 1), "leak")
    plot.curve(enumerate(real, 1), "honest dashed")
    plot.line((tries, real[tries - 1]), (tries, reported[tries - 1]), "ink", key="luck")
    plot.point(tries, reported[tries - 1], "leak", key="reported-now")
    plot.point(tries, real[tries - 1], "honest hollow", key="real-now")
    plot.table = [[text, percent(reported[int(at) - 1]), percent(real[int(at) - 1])] for at, text in x.ticks]
    plot.legend = [("leak", "line", "reported"), ("honest", "dash", "on new rows")]
    return plot


def jobs_of_rows(found: Tries, on: ChosenOn) -> list[tuple[str, str, str]]:
    """Each set of rows: its name, what it is for, and its tone."""
    peeks = on == "test"
    return [
        (f"{found.training_rows} training rows", "every try learns", "plain"),
        (f"{found.rows} validation rows", "not used" if peeks else "choose the winner", "unused" if peeks else "plain"),
        (f"{found.rows} test rows", "choose and report" if peeks else "report, once", "leak" if peeks else "honest"),
    ]


def nested_plot(result: Result) -> Plot:
    count, scores = len(result.splits), [(split.cv_score or 0, split.score) for split in result.splits]
    y = Axis(count + 0.6, 0.4, "outer fold", [(number, str(number)) for number in range(1, count + 1)])
    x = _accuracy(min(0.28, *map(min, scores)), max(0.72, *map(max, scores)), "accuracy")
    plot = Plot(x, y, "Each search's best score, and its winner's score on the outer fold.")
    plot.columns = ["Outer fold", "The search's best", "On the outer fold"]
    tone = "leak" if len(result.grid_scores) > 1 else "honest"
    plot.line((0.5, y.low), (0.5, y.high), "plain dashed")
    for number, (inner, outer) in enumerate(scores, 1):
        plot.line((inner, number), (outer, number), "plain", key=f"nest-{number}")
        plot.point(inner, number, tone, key=f"inner-{number}")
        plot.point(outer, number, "honest hollow", key=f"outer-{number}")
        plot.table.append([number, percent(inner), percent(outer)])
    plot.legend = [
        (tone, "circle", "the search's best"),
        ("honest", "ring", "on the outer fold"),
        ("plain", "dash", "a coin"),
    ]
    return plot
