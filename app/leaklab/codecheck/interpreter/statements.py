"""What each kind of statement does. Each returns the keyword that ends its block early, if any."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from leaklab.codecheck.interpreter import branches, columns, containers, modules, objects, operators, scoring
from leaklab.codecheck.interpreter.binding import bind, bind_name
from leaklab.codecheck.interpreter.machine import Machine
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import Call, Class, Data, Function, Items, Level, Plain, Scope, Slice

MOST_BY_HAND = 500


def _expression(m: Machine, node: ast.Expr) -> None:
    value = m.evaluate(node.value)
    if not m.frames:
        scoring.report(m, value)


def _assign(m: Machine, node: ast.Assign) -> None:
    value = m.evaluate(node.value)
    if isinstance(value, Data) and value.level == Level.ROWS and _changes_values(node.value):
        value.shaped |= _by_hand(m, node, value)
    for target in node.targets:
        bind(m, target, value)


def _by_hand(m: Machine, node: ast.Assign, table: Data) -> int:
    """Only a recipe needs these, and not many, so one event stands for all further ones."""
    fixed = m.trace.of_kind(Kind.FIXED)
    if fixed.bit_count() >= MOST_BY_HAND:
        return 1 << fixed.bit_length() - 1
    return m.event(Kind.FIXED, Call("by hand", node, cell=m.cell), table.rows).bit


def _changes_values(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        # The builder also counts dates in days.
        return getattr(getattr(node.right, "func", None), "attr", "") != "Timedelta"
    return isinstance(node, ast.Call) and getattr(node.func, "attr", "") in functions.CHANGE_VALUES


def _annotated(m: Machine, node: ast.AnnAssign) -> None:
    bind(m, node.target, m.evaluate(node.value) if node.value else m.unknown())


def _augmented(m: Machine, node: ast.AugAssign) -> None:
    before, other = m.evaluate(node.target), m.evaluate(node.value)
    if isinstance(before, Items) and isinstance(node.op, ast.Add):
        containers.list_method(m, before, Call("extend", node, [other], cell=m.cell))
        return
    after = operators.binary(m, node.op, before, other, node)
    in_place = isinstance(node.target, ast.Name) and isinstance(before, Data) and before.level == Level.ROWS
    if in_place and isinstance(before, Data) and isinstance(after, Data):
        columns.write(m, before, after)
        after = before
    bind(m, node.target, after)


def _delete(m: Machine, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript) and isinstance(table := m.evaluate(target.value), Data):
            name = containers.index_of(m, target.slice)[0]
            m.change(table, columns.drop(m, table, None if isinstance(name, Slice) else name))


def _if(m: Machine, node: ast.If) -> str | None:
    condition = m.evaluate(node.test)
    if (truth := operators.truth_of(condition)) is not None:
        return m.run(node.body if truth else node.orelse)
    with m.setting(control=m.control | branches.decided_by(m, condition)):
        return branches.either(m, [partial(m.run, node.body), partial(m.run, node.orelse)])


def _match(m: Machine, node: ast.Match) -> str | None:
    m.evaluate(node.subject)
    return branches.either(m, [partial(m.run, case.body) for case in node.cases])


def _for(m: Machine, node: ast.For | ast.AsyncFor) -> str | None:
    def each_pass(item: Any) -> str | None:
        m.statement = node
        bind(m, node.target, item)
        return m.run(node.body)

    return branches.loop(m, m.evaluate(node.iter), node, node.body, each_pass) or m.run(node.orelse)


def _while(m: Machine, node: ast.While) -> str | None:
    def each_pass(_: Any) -> str | None:
        m.evaluate(node.test)
        return m.run(node.body)

    return branches.loop(m, m.unknown(), node, node.body, each_pass)


def _try(m: Machine, node: ast.Try) -> str | None:
    ending = m.run(node.body) or m.run(node.orelse)
    for handler in node.handlers:
        if handler.name:
            bind_name(m, handler.name, m.unknown())
    if node.handlers:
        ending = branches.either(m, [lambda: ending, *(partial(m.run, handler.body) for handler in node.handlers)])
    return m.run(node.finalbody) or ending


def _with(m: Machine, node: ast.With | ast.AsyncWith) -> str | None:
    for item in node.items:
        value = m.evaluate(item.context_expr)
        if item.optional_vars:
            bind(m, item.optional_vars, value)
    return m.run(node.body)


def _function(m: Machine, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    function = objects.define(m, node)
    bind_name(m, node.name, objects.decorate(m, function, node.decorator_list))
    if m.scope is m.main:
        m.defined.append((m.cell, node, function))


def _class(m: Machine, node: ast.ClassDef) -> None:
    made = Class(node.name, [m.evaluate(base) for base in node.bases], {}, node)
    with m.setting(scope=Scope(made.members, m.scope)):
        m.run(node.body)
    for member in made.members.values():
        if isinstance(member, Function) and member.scope.names is made.members:
            member.scope, member.home = m.scope, made
    bind_name(m, node.name, made)
    if m.scope is m.main:
        m.defined.append((m.cell, node, made))


def _return(m: Machine, node: ast.Return) -> str:
    value = m.evaluate(node.value) if node.value else Plain(None)
    if m.frames:
        m.frames[-1].returned.append(value)
    return "return"


def _global(m: Machine, node: ast.Global | ast.Nonlocal) -> None:
    if m.scope.outer:
        m.scope.shared.update(node.names)


STATEMENTS: dict[type[ast.AST], Callable[[Machine, Any], str | None]] = {
    **{ast.Expr: _expression, ast.Assign: _assign, ast.AnnAssign: _annotated, ast.AugAssign: _augmented},
    **{ast.Delete: _delete, ast.If: _if, ast.Match: _match, ast.While: _while, ast.ClassDef: _class},
    **{ast.Return: _return, ast.Import: modules.import_modules, ast.ImportFrom: modules.import_names},
    **dict.fromkeys((ast.For, ast.AsyncFor), _for),
    **dict.fromkeys((ast.Try, ast.TryStar), _try),
    **dict.fromkeys((ast.With, ast.AsyncWith), _with),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), _function),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _global),
    ast.Raise: lambda m, node: "raise",
    ast.Break: lambda m, node: "break",
    ast.Continue: lambda m, node: "continue",
}
