"""The attributes and methods of DataFrames, arrays and tensors."""

import ast
from collections.abc import Callable

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter import columns, estimators, indexing, operators, scoring, sources, splitting
from leaklab.codecheck.interpreter import statistics as stats
from leaklab.codecheck.interpreter.flow import along, as_data, has_rows, leaves, unfollowed
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import (
    ANY_COLUMN,
    BoundMethod,
    Call,
    Data,
    Entries,
    Estimator,
    Function,
    Imported,
    Items,
    Level,
    Plain,
    Slice,
    Sureness,
    Value,
    constant,
)

_ACCESSORS = ("loc", "iloc", "at", "iat", "ix", "str", "dt")
_ITSELF = ("values", "T", "data", "frame", "cat", "codes", "dataset", "tensors", "images", "features", "A")


def size(m: Machine, table: Data) -> Plain:
    return m.unknown("len", table.rows, size=table.rows, sign=1)


def attribute(m: Machine, table: Data, name: str, node: ast.AST) -> Value:
    if table.estimator:
        return estimators.attribute(m, table.estimator, name, node)
    if name in _ACCESSORS:
        return table.replace(via=Call(name, node), owner=table)
    if name == "data" and not table.frame:
        return sources.features_of(table).replace(owner=table, test=table.test)
    if name in _ITSELF or (table.via and table.via.name == "dt"):
        return table.replace(frame=table.frame and name in ("T", "frame"), owner=table, test=table.test)
    if name == "shape":
        return Items([size(m, table), m.unknown(sign=1), m.unknown(sign=1)], open=True)
    if name in ("columns", "feature_names"):
        chosen = table.total & m.trace.of_kind(Kind.SELECT, Kind.CHOICE)
        if table.names and table.frame and not chosen:
            return Items([Plain(each) for each in table.names])
        return m.unknown(all_but=table.dropped, shaped=chosen)
    if name in ("dtypes", "dtype", "ndim", "size", "name", "device", "empty"):
        return m.unknown()
    if name in ("index", "indices") and table.per_row:
        return Data(table.rows, table.level, shaped=table.total & m.trace.of_kind(Kind.OVERSAMPLE), names=("index",))
    if not table.per_row and not table.frame:
        return table.replace()
    if part := sources.named_part(m, table, name, node):
        return part
    if name == "index" or (table.names and not table.frame and table.level != Level.ONE):
        return table.replace()
    picked = columns.select(m, table, Plain(name))
    picked.via = table.via
    return picked


def method(m: Machine, table: Data, call: Call) -> Value:
    name = call.name
    if table.estimator or (name in estimators.VERBS and _may_be_estimator(m, table, call)):
        table.estimator = table.estimator or Estimator(table.rows[0].source.call or call)
        return estimators.method(m, table.estimator, call)
    result = _HANDLERS.get(name, _by_table)(m, table, call)
    if isinstance(result, Data) and (
        call.constant(None, "inplace") is True or name in ("update", "fillna_", "sub_", "div_")
    ):
        columns.write(m, table, result)
    return result


def _may_be_estimator(m: Machine, table: Data, call: Call) -> bool:
    return not table.via and (
        call.name != "transform" or has_rows(m, *call.values) or as_data(m, call.get(0)) is not None
    )


def _by_table(m: Machine, table: Data, call: Call) -> Value:
    name = call.name
    if name in functions.DECOMPOSITIONS and table.per_row and call.constant(None, "compute_uv") is not False:
        return stats.decompose(m, table, call)
    if name in functions.STATISTICS or name in functions.ASSOCIATIONS or name == "pivot_table":
        others: list[Value] = [value for value in call.args if isinstance(value, Data)]
        return stats.summarise(m, table, call, others)
    if name in functions.WINDOWS or name in ("groupby", "resample"):
        if table.via and name in functions.WINDOWS:
            call.keywords["within"] = Items([Plain(key) for key in stats.group_keys(m, table.via)])
        return table.replace(via=call)
    if name in functions.OPAQUE_METHODS and call.values:
        return unfollowed(m, call, table)
    if name in functions.SHIFTS:
        return stats.shift(m, table, call)
    if name in functions.RUNNING:
        return stats.running(m, table, call)
    if name in functions.LOOK_AHEAD:
        carries_forward = call.constant(0, "method") in ("pad", "ffill")
        return table.replace() if carries_forward else stats.look_ahead(m, table, call)
    if name in functions.LEARN_AND_APPLY:
        return stats.learn_and_apply(m, functions.LEARN_AND_APPLY[name], table, call)
    if name in functions.TESTS:
        return test(m, table, call)
    if name in ("any", "all") and stats.across_columns(call, 0):
        return table.replace(test=table.test)
    if name in functions.STRUCTURE:
        return (
            attribute(m, table, "columns", call.node) if name == "keys" and table.frame else stats.structure(m, table)
        )
    if name in functions.WRITERS:
        sources.write(m, table, call.get(0))
    if name in functions.SHOWING_METHODS or name in functions.WRITERS:
        return m.unknown()
    if name in functions.RANKINGS and table.total & m.trace.of_kind(Kind.SCORE):
        return stats.best(m, table, call)
    if name in functions.TIDYING and table.per_row:
        tidied = m.event(Kind.TIDY, call, table.rows, reads=table.names)
        dummies = {f"{key}_{ANY_COLUMN}": shaped for key, shaped in table.columns.items() if name == "get_dummies"}
        return table.replace(shaped=table.shaped | tidied.bit, columns={**table.columns, **dummies})
    if name in functions.ONLY_FIRST or name in functions.TO_ARRAYS:
        return table.replace(
            frame=table.frame and name not in functions.TO_ARRAYS,
            test=table.test,
            is_list=name in ("tolist", "to_list"),
        )
    if table.sureness < Sureness.TABLE and not table.frame and has_rows(m, *call.values) and name not in _ARITHMETIC:
        return unfollowed(m, call)
    return along(m, table, call.values, Kind.SCALE if name in _ARITHMETIC else Kind.TRANSFORM)


_ARITHMETIC = ("sub", "subtract", "div", "divide", "truediv", "mul", "multiply", "add", "write", "writerow", "join")


def test(m: Machine, table: Data, call: Call) -> Data:
    """A method that gives a mask."""
    other = as_data(m, call.get(0))
    if call.name == "eq" and other and scoring.truth_among(m, table, other):
        return scoring.score(m, along(m, table, [other]), other, call.to("accuracy_score"))
    result = along(m, table, call.values, Kind.BIN)
    if call.name == "isin" and other and (sides := sets.beyond(other.rows, table.rows)):
        result.test = sides[-1]
        if table.names and table.rows and other.rows[0].source is not table.rows[0].source:
            sides[-1][0].subject = table.names[0]
    elif call.name in functions.NULL_TESTS:
        result.test = operators.mask(m, table, call.node, "gaps", call=call), functions.NULL_TESTS[call.name]
    else:
        result.test = operators.mask(m, table, call.node, (call.name, *map(identity, call.args))), 0
    return result


def _fill(m: Machine, table: Data, call: Call) -> Value:
    if call.constant(None, "method") in ("bfill", "backfill"):
        return stats.look_ahead(m, table, call)
    values = call.get(0, "value")
    if isinstance(values, Entries) and table.frame:
        for name, value in values.entries.items():
            table = columns.assigned(m, table, Plain(name), value, whole=False)
        return table.replace()
    return along(m, table, call.values, Kind.FILL)


def _apply(m: Machine, table: Data, call: Call) -> Value:
    function, grouped = call.get(0, "func", "arg"), bool(table.via and table.via.name == "groupby")
    if table.via and table.via.name in functions.WINDOWS:
        return stats.summarise(m, table, call, [])
    if isinstance(function, Plain) and isinstance(function.value, str):
        result = method(m, table, call.to(function.value if function.value not in _HANDLERS else "mean"))
    elif isinstance(function, Function | Imported | BoundMethod):
        whole = grouped or call.name in ("pipe", "transform")
        whole |= call.name == "apply" and table.frame and not stats.across_columns(call, 1)
        level = table.level if whole or not table.per_row else Level.ONE
        given = table.replace(level=level, frame=table.frame and (grouped or call.name == "pipe"))
        extra = call.args[1:] if call.name == "pipe" else getattr(call.get(None, "args"), "items", [])
        keywords = {name: value for name, value in call.keywords.items() if name not in ("axis", "args", "func")}
        if isinstance(function, Imported) and grouped:
            given.via = table.via
        before = len(m.trace.events)
        result = m.call(function, call.to(call.name, given, *extra, **keywords))
        if grouped and table.via:
            for event in m.trace.events[before:]:
                event.by = event.by or stats.group_keys(m, table.via)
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
        return along(m, table.replace(inputs=frozenset()), [found], Kind.ENCODE)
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
        m.trace.new_columns |= table.dropped.intersection(renaming.values())
        return columns.renamed(table, renaming).replace(dropped=table.dropped.difference(renaming.values()))
    if isinstance(name := constant(names), str) and not table.frame:
        return table.replace(names=(name,))
    return table.replace() if names is None else columns.renamed(table, None)


def merge(m: Machine, table: Data, call: Call) -> Value:
    if other := as_data(m, given := call.get(0, "right", "other")):
        m.trace.merges |= {(theirs.source, mine.source) for theirs in other.rows for mine in table.rows}
    return columns.beside(m, [table, *leaves(m, given)], keep_rows=True) or table.replace()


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
    tested = frozenset(str(text).replace("=", " ").replace("<", " ").replace(">", " ").split()[:1])
    cut = m.cut(("query", identity(call.get(0, "expr"))), (), "mask", call.node, columns=tested)
    return table.replace(rows=sets.cut(table.rows, (cut, 0)))


def _some_columns(m: Machine, table: Data, call: Call) -> Value:
    picker = call.get(0 if call.name in ("filter", "get") else None, "items", "columns")
    if picker is None and call.name == "reindex":
        return table.replace()
    if not table.per_row and call.name == "get":
        return along(m, table, call.values, Kind.ENCODE)
    return columns.select(m, table, picker or m.unknown())


def _pairs(m: Machine, table: Data, call: Call) -> Value:
    level = Level.SUMMARY if not table.per_row else table.level if call.name != "iterrows" else Level.ONE
    key = (
        Data(table.rows, Level.ONE)
        if call.name == "iterrows" and table.per_row
        else m.unknown(single=True, shaped=table.pending & m.selecting)
    )
    return Items([Items([key, table.replace(level=level, frame=False)])], open=True)


def _split(m: Machine, table: Data, call: Call) -> Value:
    return splitting.positions(m, table, call) if has_rows(m, *call.values) else table.replace()


def _backward(m: Machine, table: Data, call: Call) -> Value:
    scoring.descend(m, table, call)
    return Plain(None)


_HANDLERS: dict[str, Callable[[Machine, Data, Call], Value]] = {
    **dict.fromkeys(("fillna", "replace", "combine_first", "fill_null"), _fill),
    **dict.fromkeys(("apply", "map", "applymap", "transform", "pipe", "progress_apply"), _apply),
    **dict.fromkeys(("head", "tail", "take", "skip"), _end),
    **dict.fromkeys(("filter", "select_dtypes", "get", "reindex"), _some_columns),
    **dict.fromkeys(("iterrows", "items", "iteritems"), _pairs),
    **{"merge": merge, "join": merge, "append": _append, "sample": _sample, "query": _query, "split": _split},
    **{"drop": _drop, "pop": _pop, "assign": _assign, "insert": _insert, "rename": _rename, "backward": _backward},
    "repeat": splitting.repeat,
    "dot": lambda m, table, call: scoring.product(m, call.to("dot", table, *call.args)),
    "randomSplit": lambda m, table, call: splitting.into_pieces(m, call.to(call.name, table, *call.args)),
    "align": lambda m, table, call: Items([table.replace(), *call.args[:1]]),
}
