"""Code that may or may not run. Each arm starts from the same state, and what they leave is joined."""

import ast
from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext
from typing import Any

from leaklab.codecheck.interpreter import carrying, containers
from leaklab.codecheck.interpreter.flow import join, leaves, marked, shaping
from leaklab.codecheck.interpreter.machine import Journal, LoopPass, Machine
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import Call, Data, Entries, Items, Level, Loop, Plain, Value

MOST_PASSES = 40
"""Loops over known lists are followed pass by pass, until loops within loops come to this many."""
Arm = Callable[[], str | None]


def either(m: Machine, arms: Sequence[Arm]) -> str | None:
    number = m.number()
    slots: dict[tuple[int, Hashable], tuple[dict[Any, Any], dict[int, Any]]] = {}
    tables: dict[Data, dict[int, Data]] = {}
    endings = []
    for position, arm in enumerate(arms):
        journal = Journal()
        with m.setting(journal=journal, branch=(*m.branch[-8:], (number, position))):
            endings.append(arm())
        m.spend(len(journal.slots) + len(journal.tables))
        for slot, (mapping, before) in journal.slots.items():
            slots.setdefault(slot, (mapping, {}))[1][position] = mapping.pop(slot[1], None)
            if before is not None:
                mapping[slot[1]] = before
        for table, was in journal.tables.items():
            tables.setdefault(table, {})[position] = table.replace()
            with m.setting(journal=None):
                m.change(table, was)
    every = [position for position, ending in enumerate(endings) if ending != "raise"] or [0]
    staying = [position for position in every if endings[position] != "return"] or every
    for (_, key), (mapping, after) in slots.items():
        counted = staying if mapping is m.scope.names else every
        values = [value for position in counted if (value := after.get(position, mapping.get(key))) is not None]
        if values:
            fits = isinstance(values[0], tuple)
            m.put(mapping, key, tuple(dict.fromkeys(sum(values, ())))[-8:] if fits else join(m, values))
    for table, changed in tables.items():
        if isinstance(result := join(m, [changed.get(position, table) for position in every]), Data):
            m.change(table, result)
    return None if None in endings else min(map(str, endings))


def decided_by(m: Machine, condition: Value) -> int:
    """What a condition adds to the names that are bound under it."""
    shaped = shaping(m, condition)
    contests = (event for event in m.trace.each(shaped & m.trace.of_kind(Kind.CHOICE)) if event.call.name == "beats")
    return shaped & m.trace.of_kind(Kind.SELECT) | sum(event.bit for event in contests)


def loop(
    m: Machine, over: Value, node: ast.AST, body: list[ast.stmt], each_pass: Callable[[Value], str | None]
) -> str | None:
    items = containers.elements(m, over)
    passes = list(items.items)
    repeats = items.open
    if len(passes) * m.unrolled > MOST_PASSES or (not passes and not isinstance(over, Items | Entries)):
        passes, repeats = [join(m, passes)], True
    elif not passes:
        passes, repeats = [m.unknown(single=True)], True
    if repeats:
        forget_counters(m, body)
    handed = leaves(m, passes[0])
    tries = all(isinstance(leaf, Plain) for leaf in handed) or any(getattr(leaf, "choices", None) for leaf in handed)
    bit = m.event(Kind.LOOP, Call("for", node, cell=m.cell)).bit if tries else 0
    with (
        m.setting(repeats=m.repeats or repeats, unrolled=m.unrolled * len(passes), loops=m.loops | bit),
        carrying.watching(m, passes[0]) if repeats else nullcontext(),
    ):
        for item in passes:
            this = LoopPass(marked(item, bit), m.branch)
            if any(isinstance(leaf, Data) and leaf.level > Level.SUMMARY and not leaf.own.inner for leaf in handed):
                this.taken.add(None)
            with m.setting(passes=(*m.passes, this)):
                ending = each_pass(this.item)
            if ending in ("return", "raise") and not repeats:
                return ending
            if ending == "break":
                break
    return None


def forget_counters(m: Machine, body: list[ast.stmt]) -> None:
    """One pass stands for all, so a constant that the loop changes is no longer known."""
    waiting = list(body)
    while waiting:
        statement = waiting.pop()
        m.spend()
        waiting += [*getattr(statement, "body", []), *getattr(statement, "orelse", [])]
        counts = isinstance(statement, ast.AugAssign)
        for target in [statement.target] if isinstance(statement, ast.AugAssign) else getattr(statement, "targets", []):
            value = m.scope.names.get(name := getattr(target, "id", ""))
            if isinstance(value, Plain) and value.known:
                counter = Loop(step=value) if counts and isinstance(value.value, int) else None
                m.put(m.scope.names, name, m.unknown(shaped=value.shaped, loop=counter, single=True))
