"""Python's own functions."""

from collections.abc import Callable
from dataclasses import replace

from leaklab.codecheck.interpreter import containers, operators, scoring, sources, tables
from leaklab.codecheck.interpreter import statistics as stats
from leaklab.codecheck.interpreter.flow import as_data, behind, combine, join, shaping
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import (
    UNKNOWN,
    BoundMethod,
    Call,
    Class,
    Data,
    Entries,
    Expression,
    Instance,
    Items,
    Level,
    Loop,
    Plain,
    Slice,
    Value,
    constant,
)


def call_builtin(m: Machine, call: Call) -> Value:
    if call.name in _HANDLERS and (call.args or call.name in _NEED_NOTHING):
        return _HANDLERS[call.name](m, call)
    return combine(m, call.values)


def _len(m: Machine, call: Call) -> Value:
    value = call.args[0]
    if isinstance(value, Items) and not value.open and not as_data(m, value):
        return operators.known(len(value.items))
    if isinstance(value, Instance):
        value = combine(m, list(value.members.values()))
    table = as_data(m, value)
    if table and table.level == Level.ONE:
        return table.replace()
    return tables.size(m, table) if table else m.unknown("len", identity(value), sign=1)


def _range(m: Machine, call: Call) -> Value:
    given = [value if isinstance(value, Plain) else m.unknown(shaped=shaping(m, value)) for value in call.args[:3]]
    loop = Loop(None, given[0]) if len(given) == 1 else Loop(*given)
    sign = -1 if loop.start and loop.start.sign < 0 else 1
    return Items([m.unknown(loop=loop, single=True, sign=sign, shaped=shaping(m, *given) & m.selecting)], open=True)


def _number(m: Machine, call: Call) -> Value:
    value = call.args[0]
    if not isinstance(value, Plain):
        return combine(m, [value])
    if call.name == "int" and isinstance(value.value, float) and abs(value.value) < operators.LARGEST_NUMBER:
        return operators.known(int(value.value), value.shaped)
    if call.name == "str" and isinstance(value.value, int) and abs(value.value) < operators.LARGEST_NUMBER:
        return operators.known(str(value.value), value.shaped)
    return value if call.name != "abs" else m.unknown(shaped=value.shaped, sign=1, loop=value.loop)


def _list(m: Machine, call: Call) -> Value:
    if not call.args:
        return Items([], depth=len(m.passes))
    value = call.args[0]
    if isinstance(value, Data) and not (value.frame and value.per_row):
        return (
            stats.best(m, value, call)
            if call.name == "sorted"
            else value.replace(frame=False, view=Expression(is_list=True))
        )
    if isinstance(value, Data):
        return tables.attribute(m, value, "columns", call.node)
    if isinstance(value, Plain):
        return replace(value, value=UNKNOWN, single=False)
    items = containers.elements(m, value)
    by_name = "key" not in call.keywords and all(
        isinstance(each, Items) and each.items and isinstance(each.items[0], Plain) for each in items.items
    )
    is_ranking = call.name == "sorted" and not by_name and shaping(m, value) & m.trace.of_kind(Kind.SCORE)
    if is_ranking and (scores := as_data(m, value)):
        return stats.best(m, scores, call)
    m.spend(len(items.items) // 8)
    ranked = containers.ranking(m, items, call) if call.name == "sorted" else 0
    return Items(list(items.items), items.open or call.name in ("sorted", "reversed"), ranked=ranked)


def _dict(m: Machine, call: Call) -> Value:
    given = call.get(0)
    entries = dict(given.entries) if isinstance(given, Entries) else {}
    if isinstance(given, Data):
        return given.replace()
    if isinstance(given, Items):
        for pair in given.items:
            if isinstance(pair, Items) and len(pair.items) == 2:
                entries[containers.key_of(pair.items[0])] = pair.items[1]
    return Entries(entries | dict(call.keywords.items()))


def _zip(m: Machine, call: Call) -> Value:
    lists = [containers.elements(m, value) for value in call.args]
    if any(each.open for each in lists):
        closed = [each for each in lists if not each.open]
        if not closed:
            return Items([Items([join(m, each.items) for each in lists])], open=True)
        length = min(len(each.items) for each in closed)
        lists = [Items([join(m, each.items)] * length) if each.open else each for each in lists]
    m.spend(sum(len(each.items) for each in lists) // 4)
    return Items([Items(list(row)) for row in zip(*(each.items for each in lists), strict=False)])


def _enumerate(m: Machine, call: Call) -> Value:
    items, start = containers.elements(m, call.args[0]), call.constant(1, "start", default=0)
    m.spend(len(items.items) // 4)
    if items.open or not isinstance(start, int):
        return Items([Items([m.unknown(loop=Loop(), single=True, sign=1), item]) for item in items.items], open=True)
    return Items([Items([operators.known(number), item]) for number, item in enumerate(items.items, start)])


def _summary(m: Machine, call: Call) -> Value:
    if len(call.args) > 1:
        shaped = shaping(m, *call.args)
        result = combine(m, call.args)
        return (
            stats.best(m, result, call) if isinstance(result, Data) and shaped & m.trace.of_kind(Kind.SCORE) else result
        )
    key = call.get(None, "key")
    table = as_data(m, behind(call.args[0])) or (as_data(m, key.target) if isinstance(key, BoundMethod) else None)
    if table is None and key is not None:
        table = as_data(m, m.call(key, call.to("key", join(m, containers.elements(m, call.args[0]).items))))
    if table is None:
        return join(m, containers.elements(m, call.args[0]).items) if key else combine(m, call.args)
    result = stats.summarise(m, table, call.to(call.name, **call.keywords), [])
    if key is None or not result.total & m.trace.of_kind(Kind.SCORE):
        return result
    # The best of some models, or of their names. It is a choice even if no loop made them.
    chosen = result.total
    if not chosen & m.trace.of_kind(Kind.CHOICE) and (
        choice := scoring.choose(m, chosen, call, picks=True, varied=True)
    ):
        chosen |= choice.bit
    return containers.read(m, containers.elements(m, call.args[0]), [m.unknown(shaped=chosen)], call.node)


def _map(m: Machine, call: Call) -> Value:
    given = [join(m, containers.elements(m, value).items) for value in call.args[1:]]
    return Items([m.call(call.args[0], call.to("map", *given))], open=True)


def _print(m: Machine, call: Call) -> Value:
    scoring.report(m, *call.args)
    return Plain(None)


def _super(m: Machine, call: Call) -> Value:
    frame = m.frames[-1] if m.frames else None
    if frame and frame.function.home and isinstance(frame.receiver, Instance):
        return Instance(
            Class("super", frame.function.home.bases, {}),
            frame.receiver.members,
            frame.receiver.estimator,
            frame.receiver,
        )
    return m.unknown()


def _getattr(m: Machine, call: Call) -> Value:
    name = constant(call.get(1))
    if isinstance(name, str):
        return m.attribute(call.args[0], name, call.node)
    return _hidden(m, call) if isinstance(call.args[0], Data | Instance) else m.unknown()


def _slice(m: Machine, call: Call) -> Value:
    return m.unknown(piece=Slice(call.get(0), call.get(1)) if call.args[1:] else Slice(None, call.get(0)))


def _hidden(m: Machine, call: Call) -> Value:
    m.skip(call.node, "hidden", call.name)
    return m.unknown()


_NEED_NOTHING = ("list", "set", "tuple", "dict", "super", "globals", "locals")
_HANDLERS: dict[str, Callable[[Machine, Call], Value]] = {
    **dict.fromkeys(("int", "float", "round", "abs", "str"), _number),
    **dict.fromkeys(("list", "tuple", "set", "sorted", "reversed", "iter", "frozenset"), _list),
    **dict.fromkeys(("sum", "min", "max"), _summary),
    **dict.fromkeys(("range", "xrange"), _range),
    **dict.fromkeys(("print", "display"), _print),
    **dict.fromkeys(("exec", "eval", "execfile", "globals", "locals"), _hidden),
    **dict.fromkeys(("any", "all", "isinstance", "type", "hasattr"), lambda m, call: stats.structure(m, *call.args)),
    **{"len": _len, "dict": _dict, "zip": _zip, "enumerate": _enumerate, "map": _map, "super": _super},
    **{"getattr": _getattr, "open": sources.read},
    "next": lambda m, call: join(m, containers.elements(m, call.args[0]).items[:1]),
    "filter": lambda m, call: call.args[-1],
    "slice": _slice,
}
