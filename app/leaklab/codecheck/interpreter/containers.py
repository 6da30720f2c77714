"""Lists, dicts and texts, and what a loop over anything is handed."""

import ast
from collections.abc import Hashable
from dataclasses import replace

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter import copies, files, indexing, operators, scoring, sources, splitting
from leaklab.codecheck.interpreter.flow import (
    MOST_ITEMS,
    as_data,
    as_rows,
    combine,
    join,
    leaves,
    listed,
    shaped_by,
    shaping,
    unlisted,
)
from leaklab.codecheck.interpreter.indexing import Index
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.knowledge import classes
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import (
    UNKNOWN,
    Call,
    Data,
    Either,
    Entries,
    Estimator,
    Instance,
    Items,
    Level,
    Plain,
    Slice,
    Value,
    constant,
)


def elements(m: Machine, value: Value) -> Items:
    if isinstance(value, Items):
        return value
    if isinstance(value, Entries):
        return Items([_key_value(m, key) for key in value.entries], open=UNKNOWN in value.entries)
    if isinstance(value, Either):
        return listed([item for option in value.options for item in elements(m, option).items], is_open=True)
    if isinstance(value, Estimator) and value.call.name in classes.SPLITTERS:
        return splitting.positions(m, value, value.call.to("old", *value.call.args))
    if isinstance(value, Instance):
        value = as_rows(m, value)
    return Items([_element(m, value)], open=True)


def _element(m: Machine, value: Value) -> Value:
    if not isinstance(value, Data):
        return m.unknown(shaped=shaping(m, value), single=True, all_but=getattr(value, "all_but", None))
    if value.view.via and value.view.via.name == "groupby":
        return Items([m.unknown(single=True), value.replace()])
    if value.frame and value.level == Level.ROWS:
        return m.unknown(single=True, all_but=value.columns.dropped)
    if (made := value.rows[0].source.call) and made.name in ("arange", "linspace") and not value.total:
        return m.unknown(single=True, sign=1)
    return value.replace(
        level=Level.ONE if value.per_row else Level.SUMMARY,
        frame=False,
        own=value.own._replace(inner=value.level == Level.ONE),
    )


def _key_value(m: Machine, key: Hashable) -> Plain:
    return m.unknown(single=True) if key is UNKNOWN else operators.known(key)


def key_of(value: Index | None) -> Hashable:
    key: Hashable = value.value if isinstance(value, Plain) else UNKNOWN
    return key


def read(m: Machine, owner: Value, index: list[Index], node: ast.AST) -> Value:
    """Square brackets."""
    key = index[0]
    if isinstance(owner, Data):
        return indexing.read(m, owner, index, node)
    if isinstance(owner, Either):
        return join(m, [read(m, option, index, node) for option in owner.options])
    if isinstance(owner, Instance):
        return indexing.read(m, as_rows(m, owner), index, node)
    if isinstance(owner, Estimator) and owner.parts:
        named = [part for name, part, _ in owner.parts if name == key_of(key)]
        if isinstance(key, Slice):
            return Estimator(owner.call, owner.parts[_constant_slice(key) or slice(None)])
        return named[0] if named else read(m, Items([part for _, part, _ in owner.parts]), index, node)
    if isinstance(owner, Items) and _is_table(m, owner, index):
        return indexing.read(m, as_table(m, owner), index, node)
    if isinstance(key, Slice):
        if isinstance(owner, Items):
            piece = None if owner.open else _constant_slice(key)
            return Items(owner.items[piece] if piece else list(owner.items), open=piece is None)
        ends = identity(key.start), identity(key.stop)
        return m.unknown(identity(owner), *ends, shaped=shaping(m, owner), all_but=getattr(owner, "all_but", None))
    holds_tables = isinstance(owner, Entries) and any(
        isinstance(each, Entries | Estimator) or getattr(each, "level", None) == Level.ROWS
        for each in owner.entries.values()
    )
    if isinstance(key, Data) and key.per_row and not holds_tables:
        return combine(m, [key, owner], Kind.ENCODE)
    chosen = (shaping(m, key) | (owner.ranked if isinstance(owner, Items) else 0)) & m.selecting
    found = _item(m, owner, key)
    if isinstance(key, Plain) and key.loop and key.loop.stop and isinstance(found, Items):
        m.counted_out[key.loop] = found
    for option in leaves(m, found) if chosen & m.trace.of_kind(Kind.CHOICE) else []:
        if isinstance(option, Estimator):
            option.shaped |= chosen & m.trace.of_kind(Kind.CHOICE)
    if isinstance(found, Items | Entries) and chosen & m.trace.of_kind(Kind.CHOICE) and not as_data(m, found):
        return found if any(isinstance(leaf, Estimator) for leaf in leaves(m, found)) else m.unknown(shaped=chosen)
    return shaped_by(found, chosen) if not isinstance(found, Data) or not found.per_row else found


def _item(m: Machine, owner: Value, key: Value) -> Value:
    at = key_of(key)
    if isinstance(owner, Entries):
        if at is not UNKNOWN and at in owner.entries:
            return owner.entries[at]
        return join(m, list(owner.entries.values()) if at is UNKNOWN else [owner.entries.get(UNKNOWN)])
    if isinstance(owner, Items):
        counted = not owner.open or (bool(owner.items) and getattr(owner.items[0], "size", None) is not None)
        if counted and isinstance(at, int) and -len(owner.items) <= at < len(owner.items):
            return owner.items[at]
        return join(m, owner.items)
    single = isinstance(key, Plain) and (key.known or key.single)
    all_but = getattr(owner, "all_but", None)
    return m.unknown(identity(owner), identity(key), shaped=shaping(m, owner), single=single, all_but=all_but)


def _is_table(m: Machine, items: Items, index: list[Index]) -> bool:
    """Whether a list is indexed as rows are, not as a list of things."""
    key = index[0]
    if len(index) > 1 or (isinstance(key, Data) and key.level == Level.ROWS):
        return True
    if not isinstance(key, Slice) or key.whole or not items.items:
        return False
    if isinstance(first := items.items[0], Plain) and first.loop:
        return True
    inside = [leaf for leaf in leaves(m, items) if isinstance(leaf, Data)]
    return any(leaf.level == Level.ONE or (items.open and leaf.level == Level.SUMMARY) for leaf in inside)


def _constant_slice(piece: Slice) -> slice | None:
    ends = [None if end is None else constant(end) for end in piece]
    return slice(*ends) if all(end is None or isinstance(end, int) for end in ends) and ends[2] != 0 else None


def store(m: Machine, owner: Value, index: list[Index], value: Value) -> None:
    key = key_of(index[0])
    if isinstance(owner, Data):
        indexing.store(m, owner, index, value)
    elif isinstance(owner, Either):
        for option in owner.options:
            store(m, option, index, value)
    elif isinstance(owner, Entries):
        if isinstance(index[0], Data) and index[0].pending and isinstance(value, Plain):
            # The keys' order was learned, as when groups are ranked by their means.
            value = index[0].replace()
        m.put(owner.entries, key, join(m, [owner.entries.get(key), value]) if key is UNKNOWN else value)
    elif isinstance(owner, Items):
        if isinstance(key, int) and not owner.open and -len(owner.items) <= key < len(owner.items):
            owner.items[key] = value
        elif not all(any(leaf is item for item in owner.items) for leaf in leaves(m, value)):
            owner.items, owner.open = [*owner.items[:MOST_ITEMS], value], True


def list_method(m: Machine, items: Items, call: Call) -> Value:
    name, last = call.name, call.args[-1] if call.args else None
    if name in ("append", "add", "insert", "extend", "update") and last:
        added = elements(m, last) if name in ("extend", "update") else Items([last])
        new = [copies.as_added(m, items, item, call) if isinstance(item, Data) else item for item in added.items]
        grown = listed(items.items + [_as_added(m, item, call) for item in new])
        m.spend(len(grown.items) // 64)
        items.items, items.open = grown.items, items.open or added.open or grown.open or m.repeats
        return Plain(None)
    if name in ("remove", "drop", "difference", "discard") and isinstance(
        rest := operators.less(m, items, last), Items
    ):
        if name in ("drop", "difference"):
            return rest
        items.items = rest.items
    if name == "index":
        choice = scoring.choose(m, shaping(m, items), call, picks=True) if shaping(m, last) else None
        return m.unknown(shaped=choice.bit if choice else 0, single=True, sign=1)
    if name == "pop":
        return join(m, items.items)
    if name in ("copy", "tolist", "to_list"):
        return Items(list(items.items), items.open)
    if name == "sort":
        items.ranked, items.open = ranking(m, items, call), items.open or "key" in call.keywords
    if name in ("sort", "reverse", "remove", "discard", "clear", "count"):
        return m.unknown()
    table = as_data(m, items)
    return (
        m.method(table, call)
        if table
        else m.method(as_rows(m, items), call)
        if name in _ARRAY_ONLY
        else combine(m, [items, *call.values])
    )


def ranking(m: Machine, items: Items, call: Call) -> int:
    """The choice that is made by taking one of these once they are sorted, if the `key` scores them."""
    key = call.get(None, "key")
    scores = shaping(m, m.call(key, call.to("key", join(m, items.items)))) if key else 0
    choice = scoring.choose(m, scores & ~shaping(m, items), call, picks=True, varied=True)
    return choice.bit if choice else 0


_ARRAY_ONLY = ("reshape", "mean", "std", "min", "max", "astype")


def _as_added(m: Machine, item: Value, call: Call) -> Value:
    """A row that is added under a condition is one of some rows only."""
    if isinstance(item, Data) and item.level == Level.ONE and m.branch and m.repeats:
        number, arm = m.branch[-1]
        return item.replace(rows=sets.cut(item.rows, (m.cut(("added", number), (), "pick", call.node), min(arm, 1))))
    if isinstance(item, Items) and m.branch and m.repeats and len(item.items) < 8:
        return Items([each if isinstance(each, Items) else _as_added(m, each, call) for each in item.items], item.open)
    return shaped_by(item, m.control) if isinstance(item, Plain) else item


def dict_method(m: Machine, entries: Entries, call: Call) -> Value:
    name, is_open = call.name, UNKNOWN in entries.entries
    m.spend(len(entries.entries) // 8)
    if name == "items":
        return Items([Items([_key_value(m, key), value]) for key, value in entries.entries.items()], is_open)
    if name == "values":
        return Items(list(entries.entries.values()), is_open)
    if name == "keys":
        return elements(m, entries)
    if name in ("get", "pop", "setdefault") and call.args:
        if name == "setdefault" and len(call.args) > 1 and key_of(call.args[0]) not in entries.entries:
            store(m, entries, [call.args[0]], call.args[1])
        missing = key_of(call.args[0]) not in entries.entries and not is_open
        return join(m, [read(m, entries, [call.args[0]], call.node), call.get(1) if missing else None])
    if name == "update":
        given = call.get(0)
        added = given.entries if isinstance(given, Entries) else {UNKNOWN: given} if given else {}
        for key, value in [*added.items(), *call.keywords.items()]:
            store(m, entries, [Plain(key)], value)
    return Entries(dict(entries.entries)) if name == "copy" else m.unknown()


def plain_method(m: Machine, plain: Plain, call: Call) -> Value:
    name = call.name
    if name == "format":
        scoring.report(m, *call.values)
        start = plain.value.partition("{")[0] if isinstance(plain.value, str) else ""
        return m.unknown(shaped=shaping(m, *call.values), prefix=start, single=True)
    if name in ("drop", "difference", "remove") and not plain.known:
        rest = operators.less(m, plain, call.get(0))
        if name == "remove" and isinstance(rest, Plain):
            plain.all_but, plain.shaped = rest.all_but, rest.shaped
        return rest
    if name in ("tolist", "to_list", "copy", "to_numpy", "resolve", "absolute", "expanduser", "as_posix"):
        return replace(plain)
    if name in classes.GIVE_ITSELF:
        return plain
    if name == "joinpath":
        return files.text_of(m, [plain, *call.args], "/")
    if name in ("open", "glob", "rglob", "iterdir", "read_text"):
        return sources.read(m, call.to("open" if name in ("open", "read_text") else "glob", plain))
    if name == "split" and any(isinstance(value, Data) and value.level == Level.ROWS for value in call.args):
        return splitting.positions(m, plain, call)
    if name.startswith("suggest_"):
        return m.unknown(single=True)
    result = combine(m, [plain, *call.values]) if plain.known else unlisted(m, call, plain)
    if isinstance(result, Data):
        return result
    return m.unknown(identity(plain), name, *map(identity, call.values), shaped=result.shaped, single=plain.single)


def index_of(m: Machine, node: ast.expr) -> list[Index]:
    def one(part: ast.expr) -> Index:
        if not isinstance(part, ast.Slice):
            value = m.evaluate(part)
            return value.piece if isinstance(value, Plain) and value.piece else value
        ends = [m.evaluate(end) if end else None for end in (part.lower, part.upper, part.step)]
        return Slice(*(None if isinstance(end, Plain) and end.value is None else end for end in ends))

    return [one(part) for part in (node.elts if isinstance(node, ast.Tuple) and node.elts else [node])]


def as_table(m: Machine, items: Items) -> Data:
    return as_data(m, items) or as_rows(m, items)
