"""Giving values to names, attributes and items."""

import ast
from dataclasses import replace

from leaklab.codecheck.interpreter import columns, containers, modules
from leaklab.codecheck.interpreter.flow import join, marked
from leaklab.codecheck.interpreter.machine import Machine
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.rows import Part
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import (
    Class,
    Data,
    Either,
    Instance,
    Items,
    Level,
    OwnModule,
    Plain,
    Sureness,
    Value,
)


def bind_name(m: Machine, name: str, value: Value) -> None:
    scope = m.scope
    if name in scope.shared:
        while scope.outer and (scope is m.scope or name not in scope.names):
            scope = scope.outer
    m.put(scope.names, name, value)


def bind(m: Machine, target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Tuple | ast.List):
        for each, part in zip(target.elts, _unpacked(m, value, target.elts), strict=True):
            bind(m, each.value if isinstance(each, ast.Starred) else each, part)
    elif isinstance(target, ast.Subscript):
        holder = m.evaluate(target.value)
        containers.store(
            m, holder, containers.index_of(m, target.slice), value if isinstance(value, Data) else _noted(m, value)
        )
    elif isinstance(target, ast.Attribute):
        _set_attribute(m, m.evaluate(target.value), target.attr, _noted(m, value))
    elif isinstance(target, ast.Name):
        if isinstance(value, Data) and value.level == Level.ROWS and functions.CALLED_TEST.search(target.id):
            m.trace.called_test.add(value.rows)
        bind_name(m, target.id, _noted(m, value))


def _noted(m: Machine, value: Value) -> Value:
    """Add this line to the value's trail."""
    if isinstance(value, Data) and (shaped := value.total | value.pending):
        value.trail = m.trail(shaped, shaped, value.trail)
    if isinstance(value, Data) and value.per_row:
        return value
    return marked(value, m.control & m.trace.of_kind(Kind.CHOICE))


def _set_attribute(m: Machine, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Instance | Class):
        m.put(owner.members, name, value)
    elif isinstance(owner, OwnModule):
        m.put(modules.load(m, owner).names, name, value)
    elif isinstance(owner, Data) and name == "columns":
        if not (isinstance(value, Plain) and value.all_but is not None):
            m.change(owner, columns.renamed(owner, None))
    elif isinstance(owner, Data) and name not in ("index", "name"):
        columns.write(m, owner, columns.assigned(m, owner, Plain(name), value))


def _unpacked(m: Machine, value: Value, targets: list[ast.expr]) -> list[Value]:
    count = len(targets)
    if isinstance(value, Either):
        each = [_unpacked(m, option, targets) for option in value.options]
        return [join(m, options) for options in zip(*each, strict=True)]
    if isinstance(value, Data):
        return _unpacked_table(m, value, count)
    items = containers.elements(m, value)
    star = next((at for at, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    if star is not None and not items.open and len(items.items) >= count - 1:
        end = len(items.items) - (count - star - 1)
        return [*items.items[:star], Items(items.items[star:end]), *items.items[end:]]
    is_shape = bool(items.items) and getattr(items.items[0], "size", None) is not None
    if len(items.items) == count or (is_shape and len(items.items) > count):
        return list(items.items)[:count]
    either = join(m, items.items)
    return [m.unknown(shaped=either.shaped) if isinstance(either, Plain) else either for _ in targets]


def _unpacked_table(m: Machine, table: Data, count: int) -> list[Value]:
    """A batch unpacks into views of the same rows. What a loader gives may be any rows, so each part is new."""
    made = table.rows[0].source.call
    whole = table.level == Level.ROWS and not table.rows[0].sides and made is not None
    if whole and made and (table.sureness < Sureness.TABLE or made.name in functions.READERS):
        return [table.replace(rows=(Part(replace(table.rows[0].source)),)) for _ in range(count)]
    return [table.replace() for _ in range(count)]
