"""The value of each kind of expression."""

import ast
import builtins
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from leaklab.codecheck.interpreter import branches, containers, files, modules, objects, operators, scoring
from leaklab.codecheck.interpreter.binding import bind
from leaklab.codecheck.interpreter.flow import combine, join, listed, shaped_by, shaping
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.values import UNKNOWN, Call, Data, Entries, Imported, Items, Plain, Scope, Sureness, Value

_BUILTINS = {*dir(builtins), "xrange", "display", "execfile", "raw_input", "unicode", "get_ipython"}
Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def _name(m: Machine, node: ast.Name, *, called: bool = False) -> Value:
    name = node.id
    if found := modules.look_up(m, name, m.scope):
        if isinstance(found, Data):
            m.trace.holds_rows[node] = found.per_row
        return found
    if name in _BUILTINS:
        return Imported(f"builtins.{name}")
    if name in functions.ALIASES or name in functions.LIBRARIES:
        return Imported(functions.ALIASES.get(name, name))
    if called or (name[:1].isupper() and name[1:2].islower() and "_" not in name and len(name) > 6):
        return Imported(name)
    # A snippet's X and y come from code that was not pasted.
    m.trace.holds_rows[node] = True
    return m.scope.top.names.setdefault(name, m.unseen(Call(name, node)))


def _constant(m: Machine, node: ast.Constant) -> Value:
    """Constants end up in messages and recipes, so each has to be fit for JSON."""
    value = node.value
    if isinstance(value, int) and value > operators.LARGEST_NUMBER:
        return m.unknown(sign=1)
    return operators.known(value.encode(errors="replace").decode() if isinstance(value, str) else value)


def _values(m: Machine, nodes: list[ast.expr]) -> tuple[list[Value], bool]:
    """And whether a `*` has brought in any number of them."""
    items, is_open = [], False
    for node in nodes:
        if isinstance(node, ast.Starred):
            inner = containers.elements(m, m.evaluate(node.value))
            items += inner.items
            is_open |= inner.open
            m.spend(len(inner.items) // 4)
        else:
            items.append(m.evaluate(node))
    return items, is_open


def _items(m: Machine, nodes: list[ast.expr]) -> Items:
    items, is_open = _values(m, nodes)
    made = listed(items, is_open=is_open)
    made.depth = len(m.passes)
    return made


def _dict(m: Machine, node: ast.Dict) -> Value:
    entries: dict[Hashable, Value] = {}
    for key, value_node in zip(node.keys, node.values, strict=True):
        value = m.evaluate(value_node)
        if key is None and isinstance(value, Entries):
            m.spend(len(value.entries) // 4)
            entries |= value.entries
        else:
            at = containers.key_of(m.evaluate(key)) if key else UNKNOWN
            entries[at] = join(m, [entries.get(at), value]) if at is UNKNOWN else value
    return Entries(entries)


def _call(m: Machine, node: ast.Call) -> Value:
    function = node.func
    if isinstance(function, ast.Attribute):
        target, name = m.evaluate(function.value), function.attr
    elif isinstance(function, ast.Name):
        target, name = _name(m, function, called=True), function.id
    else:
        target, name = m.evaluate(function), ""
    call = Call(name, node, _values(m, node.args)[0], cell=m.cell)
    for keyword in node.keywords:
        value = m.evaluate(keyword.value)
        if keyword.arg is None and isinstance(value, Entries):
            call.keywords |= {
                key if isinstance(key, str) else objects.SPREAD: each for key, each in value.entries.items()
            }
        else:
            call.keywords[keyword.arg or objects.SPREAD] = value
    return m.method(target, call) if isinstance(function, ast.Attribute) else m.call(target, call)


def _subscript(m: Machine, node: ast.Subscript) -> Value:
    from_numpy = isinstance(node.value, ast.Attribute) and node.value.attr in ("c_", "r_")
    if from_numpy and isinstance(node.slice, ast.Tuple):
        name = "column_stack" if getattr(node.value, "attr", "") == "c_" else "vstack"
        return m.call(Imported(f"numpy.{name}"), Call(name, node, [m.evaluate(node.slice)], cell=m.cell))
    return containers.read(m, m.evaluate(node.value), containers.index_of(m, node.slice), node)


def _binary(m: Machine, node: ast.BinOp) -> Value:
    # A long sum leans to the left, and is followed without recursion.
    chain = [node]
    while isinstance(chain[-1].left, ast.BinOp):
        chain.append(chain[-1].left)
    value = m.evaluate(chain[-1].left)
    for link in reversed(chain):
        right = m.evaluate(link.right)
        if isinstance(link.op, ast.Mod) and isinstance(value, Plain) and isinstance(value.value, str):
            scoring.report(m, right)
            right = m.unknown(identity(right))
        value = operators.binary(m, link.op, value, right, link)
    return value


def _compare(m: Machine, node: ast.Compare) -> Value:
    values = [m.evaluate(each) for each in (node.left, *node.comparators)]
    result = operators.compare(m, node.ops[0], values[0], values[1], node) if len(values) == 2 else combine(m, values)
    return shaped_by(result, scoring.contest(m, node, shaping(m, *values)))


def _boolean(m: Machine, node: ast.BoolOp) -> Value:
    unsettled: list[Value] = []
    for operand in node.values:
        value = m.evaluate(operand)
        truth = operators.truth_of(value)
        if truth is isinstance(node.op, ast.Or):
            return join(m, [*unsettled, value]) if unsettled and truth else value
        if truth is None:
            unsettled.append(value)
    if len(unsettled) > 1 and all(isinstance(each, Data | Plain) for each in unsettled):
        return combine(m, unsettled)
    return join(m, unsettled) if unsettled else value


def _conditional(m: Machine, node: ast.IfExp) -> Value:
    condition = m.evaluate(node.test)
    if (truth := operators.truth_of(condition)) is not None:
        return m.evaluate(node.body if truth else node.orelse)
    options = [m.evaluate(node.body), m.evaluate(node.orelse)]
    if isinstance(condition, Data) and condition.per_row and condition.sureness == Sureness.TABLE:
        return combine(m, [condition, *options])
    return join(m, options)


def _text(m: Machine, node: ast.JoinedStr) -> Value:
    parts = [m.evaluate(part.value if isinstance(part, ast.FormattedValue) else part) for part in node.values]
    scoring.report(m, *parts)
    return files.text_of(m, parts)


def _comprehension(m: Machine, node: Comprehension) -> Value:
    made: list[Value] = []
    state = {"open": False}

    def generate(level: int, chosen: int) -> None:
        if level == len(node.generators):
            state["open"] |= m.repeats
            pair = [node.key, node.value] if isinstance(node, ast.DictComp) else None
            item = _items(m, pair) if pair else m.evaluate(getattr(node, "elt"))  # noqa: B009
            made.append(shaped_by(item, chosen) if isinstance(item, Plain) else item)
            return
        clause = node.generators[level]

        def each_pass(item: Value) -> None:
            bind(m, clause.target, _less_excluded(m, item, clause))
            conditions = [m.evaluate(test) for test in clause.ifs]
            if not any(operators.truth_of(condition) is False for condition in conditions):
                generate(level + 1, chosen | shaping(m, *conditions) & m.selecting & ~m.loops)

        branches.loop(m, m.evaluate(clause.iter), node, [], each_pass)

    with m.setting(scope=Scope(outer=m.scope), repeats=False):
        generate(0, 0)
    if isinstance(node, ast.DictComp):
        entries = Entries({})
        for pair in made:
            if isinstance(pair, Items):
                containers.store(m, entries, [pair.items[0]], pair.items[1])
        return entries
    if len(made) == 1 and isinstance(only := made[0], Plain) and only.all_but is not None:
        return replace(only, single=False)
    return listed(made, is_open=state["open"])


def _less_excluded(m: Machine, item: Value, clause: ast.comprehension) -> Value:
    """`for name in table.columns if name not in (...)` is every column but those."""
    if not isinstance(item, Plain) or item.all_but is None:
        return item
    for test in (each for condition in clause.ifs for each in getattr(condition, "values", [condition])):
        excludes = isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.NotIn | ast.NotEq)
        if (
            excludes
            and isinstance(test, ast.Compare)
            and getattr(test.left, "id", 0) == getattr(clause.target, "id", 1)
        ):
            rest = operators.less(m, item, m.evaluate(test.comparators[0]))
            item = replace(rest, single=True) if isinstance(rest, Plain) else item
    return item


def _named(m: Machine, node: ast.NamedExpr) -> Value:
    bind(m, node.target, value := m.evaluate(node.value))
    return value


def _yield(m: Machine, node: ast.Yield | ast.YieldFrom) -> Value:
    value = m.evaluate(node.value) if node.value else Plain(None)
    if m.frames:
        m.frames[-1].yielded += containers.elements(m, value).items if isinstance(node, ast.YieldFrom) else [value]
    return m.unknown()


EXPRESSIONS: dict[type[ast.AST], Callable[[Machine, Any], Value]] = {
    ast.Constant: _constant,
    ast.Name: _name,
    ast.Attribute: lambda m, node: m.attribute(m.evaluate(node.value), node.attr, node),
    ast.UnaryOp: lambda m, node: operators.unary(m, node.op, m.evaluate(node.operand)),
    ast.Lambda: objects.define,
    **{ast.Call: _call, ast.Subscript: _subscript, ast.BinOp: _binary, ast.Compare: _compare, ast.BoolOp: _boolean},
    **{ast.IfExp: _conditional, ast.JoinedStr: _text, ast.Dict: _dict, ast.NamedExpr: _named},
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), lambda m, node: _items(m, node.elts)),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), _comprehension),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _yield),
    **dict.fromkeys((ast.Await, ast.Starred), lambda m, node: m.evaluate(node.value)),
}
