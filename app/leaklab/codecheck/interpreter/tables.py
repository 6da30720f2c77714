"""The attributes and methods of DataFrames, arrays and tensors."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter import columns, estimators, files, indexing, operators, scoring, sources, splitting
from leaklab.codecheck.interpreter import statistics as stats
from leaklab.codecheck.interpreter.flow import along, as_data, behind, has_rows, leaves, mixing, unfollowed, unlisted
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.knowledge.libraries import METHODS, Effect
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import (
    ANY_COLUMN,
    Amount,
    BoundMethod,
    Call,
    Data,
    Entries,
    Estimator,
    Expression,
    Function,
    Imported,
    Items,
    KnownColumns,
    Level,
    OwnRow,
    Plain,
    Slice,
    Sureness,
    Value,
    constant,
)

_ACCESSORS = ("loc", "iloc", "at", "iat", "ix", "str", "dt")
_ITSELF = ("values", "T", "data", "frame", "cat", "codes", "dataset", "tensors", "images", "features", "A")


def size(m: Machine, table: Data) -> Plain:
    return m.unknown("len", table.rows, amount=Amount(table.rows), sign=1)


def attribute(m: Machine, table: Data, name: str, node: ast.AST) -> Value:
    if table.estimator:
        return estimators.attribute(m, table.estimator, name, node)
    if name in _ACCESSORS:
        return table.replace(view=Expression(via=Call(name, node), owner=table))
    if name in ("data", "images") and not table.frame:
        return sources.features_of(table).replace(view=Expression(table.view.test, owner=table))
    if name in _ITSELF or (table.view.via and table.view.via.name == "dt"):
        return table.replace(
            frame=table.frame and name in ("T", "frame"),
            own=table.own._replace(turned=table.own.turned != (name == "T")),
            view=Expression(table.view.test, owner=table),
        )
    if name == "shape":
        return Items([size(m, table), m.unknown(sign=1), m.unknown(sign=1)], open=True)
    if name in ("columns", "feature_names"):
        chosen = table.total & m.trace.of_kind(Kind.SELECT, Kind.CHOICE)
        if table.names and table.frame and not chosen:
            return Items([Plain(each) for each in table.names])
        return columns.all_names(m, table, chosen)
    if name in ("dtypes", "dtype", "ndim", "size", "name", "device", "empty"):
        return m.unknown()
    if name in ("index", "indices") and table.per_row:
        return Data(
            table.rows,
            table.level,
            shaped=table.total & m.trace.of_kind(Kind.OVERSAMPLE),
            columns=KnownColumns(names=("index",)),
            own=OwnRow(numbered=table.own.numbered),
        )
    if not table.per_row and not table.frame:
        return table.replace()
    if part := sources.named_part(m, table, name, node):
        return part
    if name == "index" or (table.names and not table.frame and table.level != Level.ONE):
        return table.replace()
    picked = columns.select(m, table, Plain(name))
    picked.view = picked.view._replace(via=table.view.via)
    return picked


def method(m: Machine, table: Data, call: Call) -> Value:
    name = call.name
    if table.estimator or (name in estimators.VERBS and _may_be_estimator(m, table, call)):
        table.estimator = table.estimator or Estimator(table.rows[0].source.call or call)
        return estimators.method(m, table.estimator, call)
    result = perform(m, METHODS.get(name), table, call)
    if isinstance(result, Data) and (name == "reset_index" or call.constant(None, "ignore_index") is True):
        result.own = result.own._replace(numbered=result.rows)
    if isinstance(result, Data) and (
        call.constant(None, "inplace") is True or name in ("update", "fillna_", "sub_", "div_")
    ):
        columns.write(m, table, result)
    return result


def _may_be_estimator(m: Machine, table: Data, call: Call) -> bool:
    return not table.view.via and (
        call.name != "transform" or has_rows(m, *call.values) or as_data(m, call.get(0)) is not None
    )


def perform(m: Machine, effect: Effect | None, table: Data, call: Call) -> Value:
    """`call` holds the arguments after the table."""
    return (_HANDLERS[effect] if effect else _unlisted)(m, table, call)


def _unlisted(m: Machine, table: Data, call: Call) -> Value:
    if table.view.via and table.view.via.name in ("str", "dt"):
        return along(m, table, call.values)
    if table.sureness < Sureness.TABLE and not table.frame and has_rows(m, *call.values):
        return unfollowed(m, call)
    return unlisted(m, call, table)


def _summarise(m: Machine, table: Data, call: Call) -> Value:
    return stats.summarise(m, table, call, [value for value in call.args if isinstance(value, Data)])


def _decompose(m: Machine, table: Data, call: Call) -> Value:
    has_parts = table.per_row and call.constant(None, "compute_uv") is not False
    return (stats.decompose if has_parts else _summarise)(m, table, call)


def _group(m: Machine, table: Data, call: Call) -> Value:
    if table.view.via and call.name in functions.WINDOWS:
        call.keywords["within"] = Items([Plain(key) for key in stats.group_keys(m, table.view.via)])
    return table.replace(view=Expression(via=call))


def _look_ahead(m: Machine, table: Data, call: Call) -> Value:
    if call.constant(0, "method") in ("pad", "ffill"):
        return _tidy(m, table, call.to("ffill"))
    return stats.look_ahead(m, table, call)


def _smooth(m: Machine, table: Data, call: Call) -> Value:
    """The last axis of one column runs along the rows. That of a table lies within each row."""
    if call.get(None, "axis") or (table.names and not table.frame):
        return stats.look_ahead(m, table, call)
    return table.replace(frame=False) if table.frame else unlisted(m, call, table)


def _scale(m: Machine, table: Data, call: Call) -> Value:
    if call.name in ("boxcox", "yeojohnson"):
        if call.get(0, "lmbda"):
            return along(m, table, call.values, Kind.SCALE)
        return Items([stats.learn_and_apply(m, Kind.SCALE, table, call), m.unknown()])
    return stats.learn_and_apply(m, Kind.SCALE, table, call)


def _structure(m: Machine, table: Data, call: Call) -> Value:
    if call.name in ("any", "all") and stats.across_columns(call, 0):
        return table.replace(view=Expression(table.view.test))
    if call.name == "keys" and table.frame:
        return attribute(m, table, "columns", call.node)
    if call.name in ("any", "all", "nunique") and table.view.via and table.view.via.name == "groupby":
        return _summarise(m, table, call)
    fact = stats.structure(m, table)
    if call.name == "unique":
        fact.distinct = table
        fact.shaped |= mixing(m, call, table) if call.get(None, "return_counts") else 0
    return fact


def _transpose(m: Machine, table: Data, call: Call) -> Value:
    """Axes that are named and keep the first in its place, as for a batch of images, leave the rows alone."""
    axes = [constant(axis) for axis in leaves(m, *call.values)]
    keeps_rows = axes[0] == 0 if len(axes) > 2 else bool(axes) and 0 not in axes
    return table.replace(own=table.own._replace(turned=table.own.turned == keeps_rows))


def _write(m: Machine, table: Data, call: Call) -> Value:
    files.write(m, table, call.get(0, "path_or_buf", "path"), call)
    return m.unknown()


def _rank(m: Machine, table: Data, call: Call) -> Value:
    return stats.best(m, table, call) if table.total & m.trace.of_kind(Kind.SCORE) else along(m, table, call.values)


def _tidy(m: Machine, table: Data, call: Call) -> Value:
    if call.name in functions.RANKINGS and table.total & m.trace.of_kind(Kind.SCORE):
        return stats.best(m, table, call)
    if not table.per_row:
        return along(m, table, call.values)
    columns = table.columns
    if call.name == "get_dummies":
        dummies = {f"{key}_{ANY_COLUMN}": shaped for key, shaped in columns.shaped.items()}
        columns = replace(columns, shaped={**columns.shaped, **dummies})
    tidied = m.event(Kind.TIDY, call, table.rows, reads=table.names, absent=columns.dropped)
    return table.replace(shaped=table.shaped | tidied.bit, columns=columns)


def _to_array(m: Machine, table: Data, call: Call) -> Value:
    return table.replace(frame=False, view=Expression(table.view.test, call.name in ("tolist", "to_list")))


def test(m: Machine, table: Data, call: Call) -> Data:
    """A method that gives a mask."""
    other = as_data(m, call.get(0))
    if call.name == "eq" and other and scoring.truth_among(m, table, other):
        return scoring.score(m, along(m, table, [other]), other, call.to("accuracy_score"))
    result = along(m, table, call.values, Kind.BIN)
    among = as_data(m, behind(call.get(0))) if call.name == "isin" else table if call.name == "duplicated" else None
    result.shaped |= mixing(m, call, among) if among else 0
    if (
        call.name == "isin"
        and other
        and not indexing.is_renumbered(other, table)
        and (sides := sets.beyond(other.rows, table.rows))
    ):
        result.view = Expression(sides[-1])
        if table.names and table.rows and other.rows[0].source is not table.rows[0].source:
            sides[-1][0].subject = table.names[0]
    elif call.name in functions.NULL_TESTS:
        gaps = operators.mask(m, table, call.node, "gaps", call=call)
        result.view = Expression((gaps, functions.NULL_TESTS[call.name]))
    else:
        result.view = Expression((operators.mask(m, table, call.node, (call.name, *map(identity, call.args))), 0))
    return result


def _fill(m: Machine, table: Data, call: Call) -> Value:
    if call.constant(None, "method") in ("bfill", "backfill"):
        return stats.look_ahead(m, table, call)
    if call.constant(None, "method") in ("pad", "ffill"):
        return _tidy(m, table, call.to("ffill"))
    values = call.get(0, "value")
    if isinstance(values, Entries) and table.frame:
        for name, value in values.entries.items():
            table = columns.assigned(m, table, Plain(name), value, whole=False)
        return table.replace()
    return along(m, table, call.values, Kind.FILL)


def _apply(m: Machine, table: Data, call: Call) -> Value:
    via = table.view.via.name if table.view.via else ""
    function, grouped = call.get(0, "func", "arg"), via == "groupby"
    if via in functions.WINDOWS:
        return stats.summarise(m, table, call, [])
    if (via == "resample" and call.name == "transform") or (table.own.turned and stats.across_columns(call, 1)):
        table = table.replace(shaped=table.shaped | mixing(m, call, table), view=table.view)
    if isinstance(function, Plain) and isinstance(function.value, str):
        result = method(m, table, call.to(function.value if METHODS.get(function.value) != Effect.APPLY else "mean"))
    elif isinstance(function, Function | Imported | BoundMethod):
        whole = grouped or call.name in ("pipe", "transform")
        whole |= call.name == "apply" and table.frame and not stats.across_columns(call, 1)
        level = table.level if whole or not table.per_row else Level.ONE
        given = table.replace(level=level, frame=table.frame and (grouped or call.name == "pipe"))
        extra = call.args[1:] if call.name == "pipe" else getattr(call.get(None, "args"), "items", [])
        keywords = {name: value for name, value in call.keywords.items() if name not in ("axis", "args", "func")}
        if isinstance(function, Imported) and grouped:
            given.view = Expression(via=table.view.via)
        before = len(m.trace.events)
        result = m.call(function, call.to(call.name, given, *extra, **keywords))
        if grouped and table.view.via:
            for event in m.trace.events[before:]:
                event.by = event.by or stats.group_keys(m, table.view.via)
        if call.name == "pipe":
            return result
        if whole and call.name == "apply" and isinstance(result, Data) and not result.per_row:
            return result.replace(level=Level.GROUPED if grouped else result.level)
    else:
        return along(m, table, call.values, Kind.ENCODE)
    found = as_data(m, result)
    if found and found.per_row:
        return found.replace(
            level=table.level, frame=table.frame and found.frame, rows=table.rows, pending=table.pending
        )
    if found and found.level == table.level == Level.GROUPED:
        found = found.replace(level=Level.SUMMARY) if grouped else found
    if grouped:
        return along(m, table.with_inputs(), [found], Kind.ENCODE)
    return along(m, table, [found])


def _drop(m: Machine, table: Data, call: Call) -> Value:
    if (names := call.get(None, "columns")) is not None:
        return columns.drop(m, table, names)
    labels = call.get(0, "labels", "index")
    if stats.across_columns(call, 1) or (not table.frame and isinstance(constant(labels), str)):
        return columns.drop(m, table, labels)
    return indexing.drop_rows(m, table, labels, call.node)


def _pop(m: Machine, table: Data, call: Call) -> Value:
    popped = columns.select(m, table, call.get(0, "item")).replace()
    m.change(table, columns.drop(m, table, call.get(0, "item")))
    return popped


def _assign(m: Machine, table: Data, call: Call) -> Value:
    for name, value in call.keywords.items():
        given = m.call(value, call.to(name, table)) if isinstance(value, Function) else value
        table = columns.assigned(m, table, Plain(name) if name.isidentifier() else None, given)
    return table.replace()


def _insert(m: Machine, table: Data, call: Call) -> Value:
    columns.write(m, table, columns.assigned(m, table, call.get(1, "column"), call.get(2, "value")))
    return Plain(None)


def _rename(m: Machine, table: Data, call: Call) -> Value:
    names = call.get(0, "columns", "mapper", "name")
    if isinstance(names, Entries):
        renaming = {str(old): str(constant(new)) for old, new in names.entries.items()}
        m.trace.new_columns |= table.columns.dropped.intersection(renaming.values())
        return columns.renamed(table, renaming)
    if isinstance(name := constant(names), str) and not table.frame:
        return table.named((name,))
    return table.replace() if names is None else columns.renamed(table, None)


def merge(m: Machine, table: Data, call: Call) -> Value:
    if other := as_data(m, given := call.get(0, "right", "other")):
        m.trace.merges |= {(theirs.source, mine.source) for theirs in other.rows for mine in table.rows}
        if not _is_by_index(call) and sets.overlap(other.rows, table.rows):
            # Whether a key finds only the row's own values cannot be told from the code.
            given = other.replace(shaped=other.shaped | mixing(m, call, other))
    return columns.beside(m, [table, *leaves(m, given)], keep_rows=True) or table.replace()


def _is_by_index(call: Call) -> bool:
    if call.name == "join":
        return call.get(1, "on") is None
    return call.constant(None, "left_index") is call.constant(None, "right_index") is True


def _append(m: Machine, table: Data, call: Call) -> Value:
    other = as_data(m, call.get(0, "other"))
    return splitting.pile(m, [table, other], call) if other else table.replace()


def _sample(m: Machine, table: Data, call: Call) -> Value:
    return splitting.draw(m, table, call, copies=call.constant(None, "replace") is True)


def _end(m: Machine, table: Data, call: Call) -> Value:
    count = call.get(0, "n") or Plain(5)
    if isinstance(count, Data):
        return indexing.pick_rows(m, table.replace(), count, call.node)
    ends = {"head": (None, count), "take": (None, count), "skip": (count, None)}
    start, stop = ends.get(call.name) or (operators.unary(m, ast.USub(), count), None)
    return indexing.pick_rows(m, table.replace(), Slice(start, stop), call.node) if table.per_row else table.replace()


def _query(m: Machine, table: Data, call: Call) -> Value:
    text = constant(call.get(0, "expr"))
    if any(METHODS.get(name) == Effect.STATISTIC for name in re.findall(r"\.(\w+)\(", str(text))):
        return unlisted(m, call, table)
    tested = frozenset(str(text).replace("=", " ").replace("<", " ").replace(">", " ").split()[:1])
    cut = m.cut(("query", identity(call.get(0, "expr"))), (), "mask", call.node, columns=tested)
    return table.replace(rows=sets.cut(table.rows, (cut, 0)))


def _some_columns(m: Machine, table: Data, call: Call) -> Value:
    picker = call.get(0 if call.name in ("filter", "get") else None, "items", "columns")
    if picker is None and call.name in ("reindex", "asfreq"):
        return table.replace(shaped=table.shaped | (mixing(m, call, table) if call.get(None, "method") else 0))
    if call.name == "get" and (part := sources.named_part(m, table, constant(picker), call.node)):
        return part
    if not table.per_row and call.name == "get":
        return along(m, table, call.values, Kind.ENCODE)
    picked = columns.select(m, table, picker or m.unknown())
    if call.name == "select_dtypes":
        picked.columns = replace(picked.columns, swept=table.columns.swept or not table.columns.vague)
    return picked


def _pairs(m: Machine, table: Data, call: Call) -> Value:
    level = Level.SUMMARY if not table.per_row else table.level if call.name != "iterrows" else Level.ONE
    key = (
        Data(table.rows, Level.ONE)
        if call.name == "iterrows" and table.per_row
        else m.unknown(single=True, shaped=table.pending & m.selecting)
    )
    return Items([Items([key, table.replace(level=level, frame=False)])], open=True)


def _split(m: Machine, table: Data, call: Call) -> Value:
    return splitting.positions(m, table, call) if as_data(m, call.get(0, "X")) else table.replace()


def _backward(m: Machine, table: Data, call: Call) -> Value:
    scoring.descend(m, table, call)
    return Plain(None)


_HANDLERS: dict[Effect, Callable[[Machine, Data, Call], Value]] = {
    Effect.ROW_WISE: lambda m, table, call: along(m, table, call.values),
    Effect.ARITHMETIC: lambda m, table, call: along(m, table, call.values, Kind.SCALE),
    Effect.SAME: lambda m, table, call: table.replace(view=Expression(table.view.test)),
    Effect.TO_ARRAY: _to_array,
    Effect.TRANSPOSE: _transpose,
    Effect.TIDY: _tidy,
    Effect.RANK: _rank,
    Effect.TEST: test,
    Effect.STRUCTURE: _structure,
    Effect.SHOW: lambda m, table, call: m.unknown(),
    Effect.WRITE: _write,
    Effect.STATISTIC: _summarise,
    Effect.DECOMPOSE: _decompose,
    Effect.SCALE: _scale,
    Effect.BIN: lambda m, table, call: stats.learn_and_apply(m, Kind.BIN, table, call),
    Effect.SHIFT: stats.shift,
    Effect.RUNNING: stats.running,
    Effect.LOOK_AHEAD: _look_ahead,
    Effect.SMOOTH: _smooth,
    Effect.GROUP: _group,
    Effect.FILL: _fill,
    Effect.APPLY: _apply,
    Effect.END: _end,
    Effect.SOME_COLUMNS: _some_columns,
    Effect.PAIRS: _pairs,
    Effect.MERGE: merge,
    Effect.APPEND: _append,
    Effect.SAMPLE: _sample,
    Effect.QUERY: _query,
    Effect.SPLIT: _split,
    Effect.DROP: _drop,
    Effect.POP: _pop,
    Effect.ASSIGN: _assign,
    Effect.INSERT: _insert,
    Effect.RENAME: _rename,
    Effect.BACKWARD: _backward,
    Effect.REPEAT: splitting.repeat,
    Effect.DOT: lambda m, table, call: scoring.product(m, call.to("dot", table, *call.args)),
    Effect.RANDOM_SPLIT: lambda m, table, call: splitting.into_pieces(m, call.to(call.name, table, *call.args)),
    Effect.ALIGN: lambda m, table, call: Items([table.replace(), *call.args[:1]]),
}
