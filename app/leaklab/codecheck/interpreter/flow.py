"""How rows, and what shaped them, pass from values into the values made of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.rows import Rows
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import (
    Call,
    Data,
    Either,
    Entries,
    Estimator,
    Instance,
    Items,
    KnownColumns,
    Level,
    Loop,
    Plain,
    Sureness,
    Trail,
    Value,
)

MOST_OPTIONS = 16
MOST_ITEMS = 2000
_CONTAINERS = (Items, Entries, Either)


def leaves(m: Machine, *values: Value | None) -> list[Value]:
    """The values inside any containers, in order."""
    if len(values) == 1 and type(values[0]) not in _CONTAINERS:
        return [values[0]] if values[0] else []
    found: list[Value] = []
    seen, waiting = set(), list(reversed(values))
    while waiting:
        value = waiting.pop()
        if isinstance(value, _CONTAINERS):
            if value not in seen:
                seen.add(value)
                inside = contents(value)
                m.spend(len(inside) // 4)
                waiting += reversed(inside)
        elif value is not None:
            found.append(value)
    return found


def contents(value: Items | Entries | Either) -> list[Value]:
    if isinstance(value, Entries):
        return list(value.entries.values())
    return value.items if isinstance(value, Items) else value.options


def shaping(m: Machine, *values: Value | None) -> int:
    shaped = 0
    for leaf in leaves(m, *values):
        if isinstance(leaf, Data):
            shaped |= leaf.total | leaf.pending
        elif isinstance(leaf, (Plain, Estimator)):
            shaped |= leaf.shaped
    return shaped


def has_rows(m: Machine, *values: Value | None) -> bool:
    """Whether rows that surely come from a table are among these."""
    tables = (leaf for leaf in leaves(m, *values) if isinstance(leaf, Data))
    return any(table.level > Level.SUMMARY and table.sureness == Sureness.TABLE for table in tables)


def as_data(m: Machine, value: Value | None) -> Data | None:
    if isinstance(value, Data):
        return value
    if not isinstance(value, _CONTAINERS):
        return None
    inside = leaves(m, value)
    if not (tables := [leaf for leaf in inside if isinstance(leaf, Data)]):
        return None
    gathered = gather(m, tables)
    one_row = all(table.own.inner for table in tables) or not any(
        getattr(each, "open", False) for each in (value, *contents(value))
    )
    if one_row and max(table.level for table in tables) == Level.ONE:
        gathered.level = Level.ONE
    gathered.own = gathered.own._replace(inner=False)
    gathered.shaped |= shaping(m, *(leaf for leaf in inside if isinstance(leaf, Plain)))
    return gathered


def as_rows(m: Machine, value: Value | None) -> Data:
    """A copy of whatever is used as a table."""
    if isinstance(value, Instance):
        value = _samples(m, value)
    if table := as_data(m, value):
        return table.replace(level=Level.ROWS, pending=0)
    if not isinstance(value, Items):
        if (key := ("value", identity(value))) not in m.files:
            m.files[key] = m.unseen(value.call if isinstance(value, Estimator) else Call("", m.statement))
        return as_rows(m, m.files[key])
    value.as_rows = value.as_rows or m.source().rows
    counter = value.items[0] if value.open and value.items else None
    if isinstance(counter, Plain) and (loop := counter.loop) and loop.stop:
        return Data(ranged(m, loop.stop.size or value.as_rows, loop), sureness=Sureness.GUESSED)
    is_written_out = bool(value.items) and all(isinstance(each, Plain) and each.known for each in leaves(m, value))
    unseen = 0 if is_written_out else m.event(Kind.UNSEEN, Call("", m.statement)).bit
    return Data(value.as_rows, sureness=Sureness.GUESSED, shaped=unseen)


def _samples(m: Machine, dataset: Instance) -> Value:
    """A class in PyTorch's manner is the rows that it hands out."""
    index = m.unknown(loop=Loop(), single=True)
    handed = m.method(dataset, Call("__getitem__", m.statement, [index], cell=m.cell))
    return Items([handed]) if has_rows(m, handed) else combine(m, list(dataset.members.values()))


def bound(value: Value | None) -> sets.SliceBound | None:
    if value is None or (isinstance(value, Plain) and value.value is None):
        return None
    if not isinstance(value, Plain):
        return sets.SliceBound(identity(value))
    return sets.SliceBound(identity(value), value.value, value.sign < 0, value.linear[0])


def ranged(m: Machine, rows: Rows, loop: Loop) -> Rows:
    """The rows that a counter passes over."""
    start = None if loop.start is None or loop.start.value == 0 else bound(loop.start)
    stop = None if loop.stop is None or loop.stop.size == rows else bound(loop.stop)
    if start is stop is None:
        return rows
    return sets.cut(rows, (m.cut(("span", start, stop), rows, "span", m.statement, start=start, stop=stop), 0))


def gather(m: Machine, tables: Sequence[Data]) -> Data:
    """One table of many. A window that a loop moves has then covered the loop's whole range."""
    stacked = stack(m, tables)
    moving = {side for part in stacked.rows for side in part.sides if side[0].loop and not side[1]}
    for window, _ in sorted(moving, key=lambda side: side[0].number):
        loop = window.loop or Loop()
        rest = tuple(sets.Part(part.source, part.sides - {(window, 0)}) for part in stacked.rows)
        stacked.rows = ranged(m, rest, loop)
        stacked.shaped &= ~m.trace.of_kind(Kind.WINDOW)
        stacked.columns = without(stacked.columns, m.trace.of_kind(Kind.WINDOW))
        stacked.shaped |= window.shaped
    stacked.level = Level.ROWS if stacked.per_row else Level.GROUPED
    stacked.frame = False
    return stacked


def stack(m: Machine, tables: Sequence[Data]) -> Data:
    """One below the other."""
    stacked = _mixed(m, tables, Kind.TRANSFORM)
    alike = [table for table in tables if table.per_row == stacked.per_row and table.sureness > Sureness.BLANK]
    stacked.rows = sets.joined(table.rows for table in alike) or stacked.rows
    return stacked


def combine(m: Machine, values: Iterable[Value | None], use: Kind = Kind.TRANSFORM) -> Data | Plain:
    """The result of working on these row by row."""
    tables, shaped = [], 0
    for value in values:
        if table := as_data(m, value):
            tables.append(table)
        else:
            shaped |= value.shaped if isinstance(value, Plain) else shaping(m, value)
    if not tables:
        return m.unknown(shaped=shaped)
    result = _mixed(m, tables, use)
    result.shaped |= shaped
    return result


def along(m: Machine, table: Data, values: Iterable[Value | None], use: Kind = Kind.TRANSFORM) -> Data:
    result = combine(m, [table, *values], use)
    return result if isinstance(result, Data) else table.replace()


def _mixed(m: Machine, tables: Sequence[Data], use: Kind) -> Data:
    base = max(tables, key=lambda each: (each.sureness > Sureness.BLANK, each.per_row, each.sureness, each.level))
    result = base.replace()
    for other in tables:
        if other is base:
            continue
        result.shaped |= other.shaped
        result.columns = _merged(m, result.columns, other)
        lagged = result.own.lagged and (other.own.lagged or not other.per_row)
        result.own = result.own._replace(inputs=result.own.inputs | other.own.inputs, lagged=lagged)
        result.trail = trails(result.trail, other.trail)
        if other.level < base.level:
            m.apply(other.pending, use)
            result.shaped |= other.pending
        else:
            result.pending |= other.pending
    return result


def trails(a: tuple[Trail, ...], b: tuple[Trail, ...]) -> tuple[Trail, ...]:
    return (*a, *(trail for trail in b if not any(trail is each for each in a)))[:MOST_OPTIONS] if b else a


def _merged(m: Machine, columns: KnownColumns, other: Data) -> KnownColumns:
    a, b = columns.shaped, other.columns.shaped
    vague = columns.vague or (other.columns.vague and bool(other.total))
    if a is b or not b:
        return columns if vague == columns.vague else replace(columns, vague=vague)
    m.spend(len(b) // 8)
    return replace(columns, shaped={**a, **{name: each | a.get(name, 0) for name, each in b.items()}}, vague=vague)


def without(columns: KnownColumns, events: int) -> KnownColumns:
    if not events & columns.total:
        return columns
    return replace(columns, shaped={name: shaped & ~events for name, shaped in columns.shaped.items()})


def shaped_by(value: Value, events: int) -> Value:
    if events and isinstance(value, Plain):
        return replace(value, shaped=value.shaped | events)
    if events and isinstance(value, Data):
        return value.replace(shaped=value.shaped | events)
    return value


def marked(value: Value, events: int) -> Value:
    """Like `shaped_by`, and for settings that travel together in a tuple or a dict."""
    if events and isinstance(value, Items):
        return Items([shaped_by(each, events) for each in value.items], value.open)
    if events and isinstance(value, Entries):
        return Entries({key: shaped_by(each, events) for key, each in value.entries.items()})
    return shaped_by(value, events)


def join(m: Machine, values: Sequence[Value | None], depth: int = 3) -> Value:
    """What a name stands for when it may be any of these. None, and constants beside rows, are passed over."""
    options: list[Value] = []
    for value in values:
        options += value.options if isinstance(value, Either) else [value] if value is not None else []
    m.spend(len(options))
    options = list(dict.fromkeys(options))
    plain = [option for option in options if isinstance(option, Plain)]
    options = [option for option in options if not isinstance(option, Plain)]
    if not options:
        return _join_plain(m, plain)
    if len(options) == 1:
        return options[0]
    tables = [option for option in options if isinstance(option, Data)]
    if tables and all(isinstance(option, Data | Items) for option in options):
        if len(tables) < len(options) and all(table.sureness < Sureness.TABLE for table in tables):
            return join(m, [option for option in options if isinstance(option, Items)], depth)
        tables = [table for option in options if (table := as_data(m, option))]
        either = stack(m, tables)
        dropped = frozenset.intersection(*(table.columns.dropped for table in tables))
        either.columns = replace(either.columns, dropped=dropped)
        return either
    lists = [option for option in options if isinstance(option, Items)]
    if len(lists) == len(options) and depth:
        if len({len(each.items) for each in lists}) == 1:
            across = zip(*(each.items for each in lists), strict=True)
            return Items([join(m, items, depth - 1) for items in across], any(each.open for each in lists))
        return listed([item for each in lists for item in each.items], is_open=True)
    return Either(options[:MOST_OPTIONS])


def _join_plain(m: Machine, options: list[Plain]) -> Plain:
    shaped = shaping(m, *options)
    if len({identity(option) for option in options}) == 1:
        return replace(options[0], shaped=shaped)
    sign = min((option.sign for option in options), default=0)
    return m.unknown(shaped=shaped, sign=sign, single=all(option.single or option.known for option in options))


def listed(items: list[Value], *, is_open: bool = False) -> Items:
    if len(items) > MOST_ITEMS:
        unique = list(dict.fromkeys(items))
        return Items(unique[: MOST_ITEMS // 2] + unique[MOST_ITEMS // 2 :][-MOST_ITEMS // 2 :], open=True)
    return Items(items, is_open)


def unfollowed(m: Machine, call: Call, *given: Value) -> Data:
    """The result of code that cannot be read. It is listed if the result, or a table it may change, matters."""
    tables = [leaf for leaf in leaves(m, *given, *call.values) if isinstance(leaf, Data)]
    given_a_model = any(getattr(getattr(leaf, "estimator", leaf), "fits", ()) for leaf in leaves(m, *call.values))
    if given_a_model or re.search(functions.TRAINS, call.name):
        m.trace.lost_training.append(m.site(call.node))
    if not tables:
        return m.unseen(call)
    result = along(m, tables[0], tables[1:])
    event = m.event(
        Kind.UNFOLLOWED, call.to(call.name), sets.joined(table.rows for table in tables), picks=has_rows(m, *tables)
    )
    if not event.picks:
        result.rows = m.source(call).rows
    if getattr(m.statement, "value", None) is call.node and not hasattr(m.statement, "targets"):
        for table in tables:
            m.change(table, table.replace(shaped=table.shaped | event.bit))
    return result.replace(
        shaped=result.shaped | event.bit, sureness=Sureness.GUESSED if not event.picks else result.sureness
    )


def unlisted(m: Machine, call: Call, *given: Value) -> Data | Plain:
    """A known library's function that no table lists. Given one row at a time, it cannot mix rows. Otherwise it may."""
    values = [*given, *call.values]
    tables = [leaf for leaf in leaves(m, *values) if isinstance(leaf, Data) and leaf.level == Level.ROWS]
    if not tables:
        return combine(m, values)
    listed_as = replace(call, path=call.path or call.name)
    event = m.event(Kind.UNFOLLOWED, listed_as, sets.joined(table.rows for table in tables))
    # A statistic that is handed in may be only a setting.
    result = along(m, tables[0], tables[1:])
    result.shaped |= event.bit
    if call.name in functions.WRITE_INTO_FIRST or call.name.endswith("_"):
        m.change(tables[0], result)
    return result


def mixing(m: Machine, call: Call, table: Data) -> int:
    """For what is harmless in a filter or a plot, but lets one row bear on another if it becomes a feature."""
    return m.event(Kind.MIXING, call, table.rows).bit if table.level == Level.ROWS else 0


def behind(value: Value | None) -> Value | None:
    """A statistic of a column's different values is one of the column."""
    return value.distinct or value if isinstance(value, Plain) else value
