"""Estimators that hold others, in a row or side by side."""

from dataclasses import replace

from leaklab.codecheck.interpreter import columns
from leaklab.codecheck.interpreter.flow import as_rows, leaves
from leaklab.codecheck.interpreter.machine import Machine
from leaklab.codecheck.knowledge import classes
from leaklab.codecheck.trace import RESAMPLING
from leaklab.codecheck.values import (
    Call,
    Data,
    Either,
    Estimator,
    Function,
    Instance,
    Items,
    Plain,
    Value,
    constant,
)

Parts = list[tuple[str, Value, Value | None]]


def is_estimator(value: Value | None) -> bool:
    if isinstance(value, Either):
        return any(map(is_estimator, value.options))
    if isinstance(value, Instance):
        return "__getitem__" not in value.of.members
    return isinstance(value, Estimator)


def parts_of(m: Machine, call: Call) -> Parts:
    if call.name in classes.WRAPPERS:
        inner = call.get(0, "regressor", "estimator")
        return [("regressor", inner, None)] if inner else []
    if call.name not in classes.PIPELINES and call.name not in classes.SIDE_BY_SIDE:
        return []
    listed = call.get(0, "steps", "transformers", "transformer_list", "stages")
    named = not call.name.startswith("make_")
    parts: Parts = []
    for entry in (listed.items if isinstance(listed, Items) else []) if named else call.args:
        fields = list(entry.items) if isinstance(entry, Items) else [entry]
        name = str(constant(fields.pop(0))) if named and len(fields) > 1 else ""
        if len(fields) == 2 and is_estimator(fields[1]):
            fields.reverse()
        if fields:
            own = fields[0].call.name.lower() if isinstance(fields[0], Estimator) else ""
            parts.append((name or own, fields[0], fields[1] if len(fields) > 1 else None))
    m.spend(len(parts))
    return parts


def clone(m: Machine, value: Value) -> Value:
    m.spend(4)
    if isinstance(value, Either):
        return Either([clone(m, option) for option in value.options])
    if isinstance(value, Instance):
        members = {
            name: clone(m, each) if isinstance(each, Estimator) else each for name, each in value.members.items()
        }
        return Instance(value.of, members, Estimator(value.estimator.call, shaped=value.estimator.shaped))
    if isinstance(value, Data):
        return value.replace()
    if not isinstance(value, Estimator) or value.call.name in classes.FROZEN:
        return value
    return Estimator(
        value.call, [(name, clone(m, part), picker) for name, part, picker in value.parts], (), value.shaped
    )


def _resamples(part: Value) -> bool:
    if isinstance(part, Instance):
        return "fit_resample" in part.of.members
    if isinstance(part, Estimator) and part.call.name == "FunctionSampler":
        return True
    return isinstance(part, Estimator) and classes.KINDS.get(part.call.name) in RESAMPLING


def fit_parts(m: Machine, whole: Estimator, call: Call) -> Value:
    """Fit each part on what the one before gives. Returns what the last gives."""
    table, labels = as_rows(m, call.get(0, *classes.FEATURES)), call.get(1, *classes.LABELS)
    if whole.call.name in classes.SIDE_BY_SIDE:
        return _side_by_side(m, whole, table, labels, call, "fit_transform")
    if (scaler := whole.call.get(None, "transformer")) and labels:
        labels = m.method(clone(m, scaler), call.to("fit_transform", labels))
    for position, (_, part, _) in enumerate(whole.parts, 1):
        if _resamples(part):
            table = as_rows(m, leaves(m, m.method(part, call.to("fit_resample", table, labels)), table)[0])
        elif position == len(whole.parts) and call.name != "fit_transform":
            settings = {name.rpartition("__")[2]: value for name, value in call.keywords.items() if "__" in name}
            m.method(part, call.to("fit", table, labels, **settings))
        elif not isinstance(part, Plain):
            table = as_rows(m, m.method(part, call.to("fit_transform", table, labels)))
    return table


def through_parts(m: Machine, whole: Estimator, call: Call) -> Value:
    """Transform, or predict."""
    table = as_rows(m, call.get(0, *classes.FEATURES))
    if whole.call.name in classes.SIDE_BY_SIDE:
        return _side_by_side(m, whole, table, None, call, "transform")
    for position, (_, part, _) in enumerate(whole.parts, 1):
        if not isinstance(part, Plain) and not _resamples(part):
            table = as_rows(
                m, m.method(part, call.to(call.name if position == len(whole.parts) else "transform", table))
            )
    return table


def _side_by_side(m: Machine, whole: Estimator, table: Data, labels: Value | None, call: Call, verb: str) -> Data:
    outputs: list[Value] = []
    use = m.number()
    for position, (_, part, picker) in enumerate(whole.parts):
        before = len(m.trace.events)
        picked = (
            table
            if picker is None
            else columns.select(m, table, m.unknown() if isinstance(picker, Function) else picker)
        )
        if not isinstance(part, Plain):
            outputs.append(as_rows(m, m.method(part, call.to(verb, picked, labels))))
        elif part.value != "drop":
            outputs.append(picked)
        for event in m.trace.events[before:]:
            event.branch = use, position
    passes = whole.call.constant(None, "remainder", default="drop") != "drop"
    result = columns.beside(m, [table, *outputs] if passes else outputs) or table
    names = table.names if passes else result.names or table.names
    return result.replace(frame=False, columns=replace(result.columns, names=names, dropped=table.columns.dropped))
