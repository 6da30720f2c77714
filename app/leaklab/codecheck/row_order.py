"""Whether rows stand in time order, and whether the latest are the ones held back."""

import ast

from leaklab.codecheck.evaluation import Evaluation
from leaklab.codecheck.rows import TEST, Cut, sides_of
from leaklab.codecheck.trace import Event, Kind, Trace

_COME_ROUND = ("month", "quarter", "week", "day", "dayofweek", "day_of_week", "weekday", "dayofyear", "hour")
"""Parts of a date that start again, so that a low one is not an early one."""


def _sorts(trace: Trace) -> list[Event]:
    return [event for event in trace.each(trace.of_kind(Kind.TIDY)) if event.call.name in ("sort_values", "argsort")]


def time_column(trace: Trace) -> str | None:
    """The last column by which the rows were put in order."""
    for event in reversed(_sorts(trace)):
        by = event.call.constant(0, "by") if event.call.name == "sort_values" else list(event.reads or ())
        if isinstance(name := by[0] if isinstance(by, list) and len(by) == 1 else by, str):
            return name
    return None


def is_out_of_order(trace: Trace, before: Event | None = None) -> bool:
    """Whether the last thing done to the order of the rows was to mix it, or to turn it round."""
    end = before.number if before else len(trace.events)
    sort = next((event for event in reversed(_sorts(trace)) if event.number < end), None)
    if any((sort.number if sort else -1) < mixed <= end for mixed in trace.mixed_at):
        return True
    return sort is not None and _descends(sort)


def holds_back_the_latest(cut: Cut, evaluation: Evaluation, time: str, trace: Trace) -> bool:
    test_sides = sides_of(evaluation.test)
    if cut.kind == "mask":
        comes_round = any(map(_comes_round, ast.walk(cut.site.node)))
        is_bound = cut.columns == {time} and cut.start is None and cut.stop is not None
        return is_bound and not comes_round and (cut, TEST) in test_sides
    if is_out_of_order(trace):
        return False
    if cut.kind == "span":
        return cut.start is not None or (cut, 0) not in test_sides
    return cut.order == "time" and (cut, TEST) in test_sides


def may_read_later_rows(window: Event, evaluation: Evaluation, trace: Trace) -> bool:
    """A lag or a window reads the rows above it. Those are the past only if the oldest row is first."""
    sorts = [one for one in _sorts(trace) if one.number < window.number and one.bit & evaluation.shaped]
    return bool(sorts) and _descends(sorts[-1]) and not any(at > sorts[-1].number for at in trace.mixed_at)


def is_tested_on_the_start(evaluation: Evaluation) -> bool:
    """The two sides of a split in order have been swapped."""
    cut = evaluation.boundary
    if cut is None or (cut, TEST) not in sides_of(evaluation.train):
        return False
    return (
        cut.start is None and cut.stop is not None if cut.kind == "mask" else cut.order == "time" and cut.kind != "span"
    )


def _descends(sort: Event) -> bool:
    rising = sort.call.constant(None, "ascending", default=True)
    return not (all(rising) if isinstance(rising, list) else rising)


def _comes_round(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr in _COME_ROUND and getattr(node.value, "attr", "") == "dt"
