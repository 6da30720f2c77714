"""Mistakes that lie in how a loop deals out rows: several made from one, or an answer from inside its window."""

import ast
from collections.abc import Hashable

from leaklab.codecheck.interpreter import splitting
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import Call, Data, Items, Level, Plain, Slice, Value


def take_row(m: Machine, picker: Value | None) -> None:
    """One row is picked. A counter picks for its own loop; anything else may depend on every loop around it."""
    for each in [each for each in m.passes if each.item is picker] or m.passes:
        each.taken.add(identity(picker))


def as_added(m: Machine, items: Items, row: Data, call: Call) -> Data:
    """A whole row that goes into one list twice, or in each pass of an inner loop, is copied."""
    passes = m.passes[items.depth :]
    if row.level != Level.ONE or row.own.inner or row.names or row.columns.vague or not passes:
        return row
    last = passes[-1]
    again = not last.taken and last.branch == m.branch and any(each.taken for each in passes)
    rows, branch, taken = last.added.get(items, (None, (), 0))
    twice = len(last.taken) == taken and rows == row.rows and m.branch[: len(branch)] == branch
    last.added[items] = row.rows, m.branch, len(last.taken)
    return splitting.draw(m, row, call, copies=True) if again or twice else row


def starts_at_zero(m: Machine, count: Value | None) -> bool:
    """Whether this is the counter of a loop that starts at 0, and no `if` keeps that pass from here."""
    if not isinstance(count, Plain) or not count.loop or not count.loop.stop:
        return False
    is_counter = any(each.item is count and each.branch == m.branch for each in m.passes)
    return is_counter and (count.loop.start is None or count.loop.start.value == 0)


def in_window(m: Machine, table: Data, row: Value | Slice | None, columns: Hashable, node: ast.AST) -> int:
    """Notes a window. For the last row of one, taken just as it is, gives the event that says so."""
    if not m.passes:
        return 0
    windows = m.passes[-1].windows
    if isinstance(row, Slice) and isinstance(row.stop, Plain) and row.stop.loop:
        terms, offset = row.stop.linear
        windows[table, columns, terms, offset - 1] = node
    elif isinstance(row, Plain) and row.loop:
        window = windows.get((table, columns, *row.linear)) or windows.get((table, None, *row.linear))
        value = getattr(m.statement, "value", None)
        if window and (value is node or node in getattr(value, "args", ())):
            return m.event(Kind.IN_WINDOW, Call("window", window, cell=m.cell), table.rows).bit
    return 0
