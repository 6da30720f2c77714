"""Learning by hand: statistics of rows, and windows along them."""

from dataclasses import replace

from leaklab.codecheck.interpreter import columns, copies, scoring
from leaklab.codecheck.interpreter.flow import along, mixing, shaping, without
from leaklab.codecheck.interpreter.machine import Machine
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.trace import Event, Kind
from leaklab.codecheck.values import UNKNOWN, Call, Data, Items, KnownColumns, Level, Plain, Value

_ONE_FOR_EACH = ("value_counts", "Counter", "FreqDist", "pivot_table", "crosstab")


def across_columns(call: Call, position: int | None) -> bool:
    axis = call.constant(position, "axis", "dim", "axis_", default=0)
    if isinstance(axis, list):
        return 0 not in axis
    return axis == "columns" or (isinstance(axis, int) and not isinstance(axis, bool) and axis != 0)


def learn(m: Machine, kind: Kind, table: Data, call: Call, by: tuple[str, ...] = ()) -> Event:
    masks = {name for part in table.rows for cut, _ in part.sides if cut.start is cut.stop for name in cut.columns}
    by = (*by, *sorted(name for name in masks if isinstance(name, str)))
    return m.event(kind, call, table.rows, reads=table.names, by=by)


def summarise(m: Machine, table: Data, call: Call, others: list[Value]) -> Data:
    """`call` holds the arguments after the table."""
    name, via = call.name, table.view.via.name if table.view.via else ""
    if via in functions.WINDOWS and table.view.via:
        return _window(m, table, table.view.via)
    by_row = across_columns(call, None if name in ("quantile", "percentile", "nanpercentile", "corr") else 0)
    if via in ("resample", "str", "dt") or (by_row and table.level != Level.SUMMARY and not via):
        mixed = mixing(m, call.to("a transposed table"), table) if table.own.turned else 0
        return table.replace(frame=table.frame and via == "resample", shaped=table.shaped | mixed)
    if table.truth:
        return scoring.score(m, table, table.truth, call.to("errors"))
    if table.total & m.trace.of_kind(Kind.SCORE):
        return best(m, table, call)
    if table.level == Level.ONE or _is_window(table):
        return along(m, table, others).replace(level=Level.ONE)
    result = along(m, table, others)
    result.level = Level.GROUPED if via == "groupby" or name in _ONE_FOR_EACH else Level.SUMMARY
    counts_gaps = table.view.test and table.view.test[0].call and table.view.test[0].call.name in functions.NULL_TESTS
    if table.level == Level.SUMMARY or counts_gaps or (name == "count" and not via):
        return result
    associates = name in functions.ASSOCIATIONS
    keys = group_keys(m, table.view.via)
    event = learn(m, Kind.SELECT if associates else Kind.STATISTIC, table, call, keys)
    event.labels = associates and bool(others)
    return result.with_inputs().replace(pending=event.bit)


def decompose(m: Machine, table: Data, call: Call) -> Items:
    """U, S and Vt. U has a row for each of the table's, and all the others shaped it."""
    summary = summarise(m, table, call, [])
    return Items(
        [
            table.replace(shaped=table.total | summary.pending, columns=KnownColumns(dropped=table.columns.dropped)),
            summary,
            summary.replace(),
        ]
    )


def group_keys(m: Machine, grouping: Call | None) -> tuple[str, ...]:
    key = grouping.get(0, "by") if grouping and grouping.name == "groupby" else None
    return (key.names if isinstance(key, Data) else columns.names_of(m, key)) or ()


def _is_window(table: Data) -> bool:
    return any(cut.loop for part in table.rows for cut, _ in part.sides)


def best(m: Machine, scores: Data, call: Call) -> Data:
    name = call.name
    result = scores.replace(level=scores.level if name in functions.RANKINGS else Level.SUMMARY)
    picks = name in functions.PICKS or "key" in call.keywords
    if picks or name in functions.EXTREMES or name in functions.RANKINGS:
        choice = scoring.choose(m, scores.total, call, picks=picks and name not in functions.RANKINGS)
        result.shaped |= choice.bit if choice else 0
    else:
        for event in m.trace.each(scores.total & m.trace.of_kind(Kind.SCORE)):
            for prediction in event.predictions:
                prediction.averaged |= name in functions.AVERAGES
                prediction.counted = True
    return result


def learn_and_apply(m: Machine, kind: Kind, table: Data, call: Call) -> Data:
    if table.level in (Level.ONE, Level.SUMMARY) or across_columns(call, None):
        return table.replace()
    event = learn(m, kind, table, call)
    m.apply(event.bit, kind)
    return table.replace(shaped=table.shaped | event.bit)


def _window(m: Machine, table: Data, window: Call) -> Data:
    within = tuple(window.constant(None, "within", default=()))
    shaped = m.event(Kind.PAST, window, table.rows, reads=table.names, by=within).bit
    # A centred window of two ends on the row itself.
    if window.constant(2, "center") is True and window.constant(0, "window") not in (1, 2):
        shaped |= m.event(Kind.AHEAD, window, table.rows, reads=table.names).bit
    elif not table.own.lagged and window.constant(None, "closed") not in ("left", "neither"):
        shaped |= m.event(Kind.WINDOW, window, table.rows, reads=table.names).bit
    return table.with_inputs().replace(shaped=table.shaped | shaped)


def running(m: Machine, table: Data, call: Call) -> Data:
    """A running total holds the row's own value, unless the line takes that off again."""
    if table.level in (Level.ONE, Level.SUMMARY) or across_columns(call, 0):
        return table.replace()
    shaped = m.event(Kind.PAST, call, table.rows).bit
    if call.name != "cumcount" and not table.own.lagged and getattr(m.statement, "value", None) is call.node:
        shaped |= m.event(Kind.WINDOW, call, table.rows, reads=table.names).bit
    return table.replace(shaped=table.shaped | shaped)


def shift(m: Machine, table: Data, call: Call) -> Data:
    if table.level in (Level.ONE, Level.SUMMARY) or across_columns(call, None):
        return table.replace()
    periods = call.get(0, "periods", "shift")
    if isinstance(periods, Plain) and periods.value == 0:
        return table.replace()
    if isinstance(periods, Plain) and periods.sign < 0:
        return look_ahead(m, table, call)
    result = table.replace(shaped=table.shaped | m.event(Kind.PAST, call, table.rows, reads=table.names).bit)
    if call.name == "shift" and copies.starts_at_zero(m, periods) and not table.own.lagged:
        result.shaped |= m.event(Kind.WINDOW, call, table.rows, reads=table.names).bit
    elif call.name in ("shift", "roll"):
        own = m.trace.of_kind(Kind.WINDOW) | _caught_up(m, table, periods)
        result.shaped, result.columns = result.shaped & ~own, replace(without(result.columns, own), formulas={})
        result.own = result.own._replace(inputs=frozenset(), lagged=True)
    return result


def _caught_up(m: Machine, table: Data, periods: Value | None) -> int:
    """Shifts ahead that this shift back undoes, as when the last known answer becomes a feature."""
    back = 1 if periods is None else periods.value if isinstance(periods, Plain) else UNKNOWN
    undone = 0
    for event in m.trace.each(table.total & m.trace.of_kind(Kind.AHEAD)):
        ahead = event.call.constant(0, "periods") if event.call.name in functions.SHIFTS else None
        if ahead is UNKNOWN or (isinstance(ahead, int) and (not isinstance(back, int) or back >= -ahead)):
            undone |= event.bit
    return undone


def look_ahead(m: Machine, table: Data, call: Call) -> Data:
    if table.level in (Level.ONE, Level.SUMMARY) or across_columns(call, None):
        return table.replace()
    return table.replace(shaped=table.shaped | m.event(Kind.AHEAD, call, table.rows, reads=table.names).bit)


def structure(m: Machine, *values: Value) -> Plain:
    """A fact about what a table is made of."""
    return m.unknown(shaped=shaping(m, *values) & m.trace.of_kind(Kind.SELECT, Kind.CHOICE))
