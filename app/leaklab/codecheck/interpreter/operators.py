"""Arithmetic and comparisons, on constants, on sizes and on tables."""

import ast
import operator
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter import files, scoring
from leaklab.codecheck.interpreter.flow import (
    along,
    as_data,
    bound,
    combine,
    leaves,
    listed,
    mixing,
    shaping,
    stack,
    unlisted,
)
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import (
    UNKNOWN,
    Amount,
    Call,
    Data,
    Entries,
    Expression,
    Items,
    Level,
    Plain,
    Sureness,
    Value,
    constant,
)

LARGEST_NUMBER = 1e15
MOST_TERMS = 8
_ARITHMETIC: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod},
}
_COMPARISONS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.eq, ast.IsNot: operator.ne},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    **{ast.In: lambda a, b: a in b, ast.NotIn: lambda a, b: a not in b},
}
# Each comparison is one side of a cut.
_SIDES: dict[type[ast.AST], tuple[str, int]] = {
    **{ast.Lt: ("<", 0), ast.GtE: ("<", 1), ast.LtE: ("<=", 0), ast.Gt: ("<=", 1)},
    **{ast.Eq: ("==", 0), ast.NotEq: ("==", 1)},
}


def known(value: Any, shaped: int = 0) -> Plain:
    sign = (value > 0) - (value < 0) if isinstance(value, int | float) else 0
    return Plain(value, shaped=shaped, sign=sign)


def binary(m: Machine, op: ast.operator, left: Value, right: Value, node: ast.AST) -> Value:
    if isinstance(left, Plain) and isinstance(right, Plain):
        return _plain(m, op, left, right)
    if not isinstance(left, Data) and not isinstance(right, Data):
        return _containers(m, op, left, right)
    lists = [
        side for side in (left, right) if isinstance(side, Items) or (isinstance(side, Data) and side.view.is_list)
    ]
    if len(lists) == 2 and isinstance(op, ast.Add):
        return stack(m, [table for side in lists if (table := as_data(m, side))]).replace(view=Expression(is_list=True))
    call = Call("errors", node, [left, right], cell=m.cell)
    if isinstance(op, ast.MatMult):
        return scoring.product(m, call)
    if isinstance(op, ast.Add | ast.Sub):
        left, right = _less_origin(m, left, right, call), _less_origin(m, right, left, call)
    result = combine(m, [left, right], Kind.SCALE)
    result.shaped |= _one_into_many(m, result, call)
    if isinstance(result, Data) and isinstance(left, Data) and isinstance(right, Data):
        if isinstance(op, ast.BitAnd | ast.BitOr) and left.view.test and right.view.test:
            tested = left.view.test[0].columns | right.view.test[0].columns
            both = m.cut((type(op).__name__, left.view.test, right.view.test), (), "mask", node, columns=tested)
            result.view = Expression(test=(both, 0))
        elif isinstance(op, ast.Sub):
            result.truth = scoring.truth_among(m, left, right) or result.truth
    return result


def _less_origin(m: Machine, value: Value, other: Value, call: Call) -> Value:
    """Counting from the first date tells a model nothing. It may if a whole table is moved, or a log follows."""
    if not isinstance(value, Data) or not value.pending or not isinstance(other, Data) or not other.per_row:
        return value
    extremes = sum(event.bit for event in m.trace.each(value.pending) if event.call.name in functions.EXTREMES)
    if extremes and (other.frame or _is_argument(m, call.node)):
        mixed = mixing(m, call.to("the lowest or highest value"), other.replace(rows=value.rows))
        value = value.replace(shaped=value.shaped | mixed)
    return value.replace(pending=value.pending & ~extremes)


def _is_argument(m: Machine, node: ast.AST) -> bool:
    waiting = [(each, False) for each in ast.iter_child_nodes(m.statement)]
    while waiting:
        m.spend()
        each, given = waiting.pop()
        if each is node:
            return given
        arguments = each.args if isinstance(each, ast.Call) else []
        waiting += [(child, given or child in arguments[:1]) for child in ast.iter_child_nodes(each)]
    return False


def _one_into_many(m: Machine, result: Data | Plain, call: Call) -> int:
    """One row, or a total that a loop has kept, is worked into all of them."""
    levels = {side.level for side in call.args if isinstance(side, Data) and side.sureness == Sureness.TABLE}
    if levels != {Level.ONE, Level.ROWS} or m.passes or shaping(m, result) & m.trace.of_kind(Kind.PREDICTION):
        return 0
    return unlisted(m, call.to("this mix of one row and many"), *call.args).shaped


def _plain(m: Machine, op: ast.operator, left: Plain, right: Plain) -> Plain:
    shaped, a, b = left.shaped | right.shaped, left.value, right.value
    numbers = isinstance(a, int | float) and isinstance(b, int | float)
    if (
        numbers
        and type(op) in _ARITHMETIC
        and max(abs(a), abs(b)) < LARGEST_NUMBER
        and (b or type(op) in (ast.Add, ast.Sub, ast.Mult))
    ):
        return known(_ARITHMETIC[type(op)](a, b), shaped)
    if any(isinstance(each.value, str) or each.prefix or each.suffix for each in (left, right)):
        if isinstance(op, ast.Add | ast.Div):
            return replace(files.text_of(m, [left, right], "/" if isinstance(op, ast.Div) else ""), shaped=shaped)
        prefix = a.partition("%")[0] if isinstance(a, str) else left.prefix
        return m.unknown(type(op).__name__, identity(left), identity(right), shaped=shaped, prefix=prefix, single=True)
    result = m.unknown(type(op).__name__, identity(left), identity(right), shaped=shaped, loop=left.loop or right.loop)
    if isinstance(op, ast.Add | ast.Sub):
        (mine, ahead), (theirs, further) = left.linear, right.linear
        sign = 1 if isinstance(op, ast.Add) else -1
        terms = tuple(sorted([*mine, *(sign * term for term in theirs)]))
        size = None if right.size else left.size
        result.amount = Amount(
            size, not size, terms=terms if len(terms) <= MOST_TERMS else (), offset=ahead + sign * further
        )
    elif isinstance(op, ast.Mult | ast.Div | ast.FloorDiv):
        result.sign = (left.sign or 1) * (right.sign or 1)
        if isinstance(op, ast.Mult) and (left.size or right.size):
            result.amount = Amount(share=next((value for value in (a, b) if isinstance(value, float)), None))
    return result


def _containers(m: Machine, op: ast.operator, left: Value, right: Value) -> Value:
    if isinstance(op, ast.Sub) and isinstance(left, Plain | Items):
        return less(m, left, right)
    if isinstance(left, Entries) and isinstance(right, Entries):
        return Entries(left.entries | right.entries)
    lists = [side for side in (left, right) if isinstance(side, Items)]
    if lists and isinstance(op, ast.Add | ast.BitOr):
        items = [item for side in (left, right) for item in (side.items if isinstance(side, Items) else [side])]
        m.spend(len(items) // 8)
        return listed(items, is_open=len(lists) < 2 or any(each.open for each in lists))
    if lists and isinstance(op, ast.Mult):
        # A table stands twice, so that stacking the list is seen to copy its rows.
        twice = len(lists[0].items) == 1 and getattr(lists[0].items[0], "frame", False)
        return Items(lists[0].items * (2 if twice else 1), open=True)
    return combine(m, [left, right])


def less(m: Machine, names: Plain | Items, others: Value | None) -> Plain | Items:
    """Some names without others."""
    gone = frozenset(
        item.value for item in leaves(m, others) if isinstance(item, Plain) and isinstance(item.value, str)
    )
    chosen = shaping(m, others) & m.selecting
    if isinstance(names, Plain):
        return m.unknown(shaped=names.shaped | chosen, all_but=(names.all_but or frozenset()) | gone)
    kept = [item for item in names.items if not (isinstance(item, Plain) and item.value in gone)]
    return Items([*kept, m.unknown(shaped=chosen)] if chosen else kept, names.open)


def unary(m: Machine, op: ast.unaryop, value: Value) -> Value:
    if isinstance(value, Data):
        if (test := value.view.test) and isinstance(op, ast.Invert | ast.Not | ast.USub):
            return value.replace(view=Expression(test=(test[0], 1 - test[1])))
        return value.replace()
    if isinstance(op, ast.Not):
        truth = truth_of(value)
        return m.unknown(shaped=shaping(m, value)) if truth is None else known(not truth)
    if not isinstance(value, Plain) or not isinstance(op, ast.USub):
        return combine(m, [value])
    if isinstance(value.value, int | float):
        return known(-value.value, value.shaped)
    negative = m.unknown("-", identity(value))
    return replace(
        value, value=UNKNOWN, symbol=negative.symbol, sign=-(value.sign or 1), amount=value.amount._replace(terms=())
    )


def truth_of(value: Value) -> bool | None:
    return bool(value.value) if isinstance(value, Plain) and value.known else None


def compare(m: Machine, op: ast.cmpop, left: Value, right: Value, node: ast.Compare) -> Value:
    a, b = constant(left), constant(right)
    if a is not UNKNOWN and b is not UNKNOWN:
        try:
            return known(_COMPARISONS[type(op)](a, b))
        except TypeError:
            return m.unknown()
    if isinstance(op, ast.Is | ast.IsNot):
        maybe_none = isinstance(left, Plain) or (isinstance(left, Data) and left.sureness < Sureness.TABLE)
        return known(isinstance(op, ast.IsNot)) if b is None and not maybe_none else m.unknown()
    if isinstance(op, ast.In | ast.NotIn):
        return m.unknown(shaped=shaping(m, right) & m.selecting)
    if not isinstance(left, Data):
        left, right = right, left
    if not isinstance(left, Data):
        return combine(m, [left, right])
    other = as_data(m, right)
    if isinstance(op, ast.Eq | ast.NotEq) and other and scoring.truth_among(m, left, other):
        return scoring.metric(m, Call("accuracy_score", node, [left, other], cell=m.cell))
    result = along(m, left, [right], Kind.BIN)
    result.shaped |= _one_into_many(m, result, Call("compare", node, [left, right], cell=m.cell))
    sign, side = _SIDES[type(op)]
    if left.view.test and isinstance(b, bool | int) and sign == "==":
        result.view = Expression(test=(left.view.test[0], left.view.test[1] ^ side ^ (not b)))
        return result
    at = bound(right)
    cut = mask(m, left, node.left, (sign, at), start=at if sign == "==" else None, stop=at)
    result.view = Expression(test=(cut, side))
    return result


def mask(m: Machine, table: Data, node: ast.AST, key: Hashable, **fields: Any) -> sets.Cut:
    """The cut that a test of some column makes. A column without a name is known by how it is written."""
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not table.names:
        if node.func.attr in functions.RANDOM:
            break
        node = node.func.value
    tested: frozenset[Hashable] = frozenset(table.names or [_spelling(node)])
    return m.cut((tested, key), (), "mask", node, columns=tested, **fields)


def _spelling(node: ast.AST) -> Hashable:
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else node
