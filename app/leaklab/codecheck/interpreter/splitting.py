"""Holding rows back: by a function, by a splitter, or by drawing some."""

from collections.abc import Hashable
from itertools import permutations

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter.flow import as_data, as_rows, has_rows, leaves, shaping, stack
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.knowledge import classes
from leaklab.codecheck.rows import TEST, TRAIN, Cut
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import Call, Data, Estimator, Instance, Items, Level, Plain, Sureness, Value


def side(table: Data, cut: Cut, which: int) -> Data:
    return table.replace(rows=sets.cut(table.rows, (cut, which)), sureness=Sureness.TABLE)


def _key(m: Machine, call: Call, *, shuffled: bool) -> Hashable:
    """With one seed and one size, two calls cut alike."""
    if shuffled and call.get(None, *classes.SEEDS) is None:
        return m.number()
    settings = ((name, "rows" if name == "stratify" else identity(value)) for name, value in call.keywords.items())
    return call.name, frozenset(item for item in settings if item != ("shuffle", True))


def train_test_split(m: Machine, call: Call) -> Items:
    tables = [as_rows(m, value) for value in call.args] or [m.unseen(call)]
    shuffled = call.constant(None, "shuffle") is not False
    m.trace.splits.append(call)
    seed = call.get(None, "random_state")
    cut = m.cut(
        _key(m, call, shuffled=shuffled),
        tables[0].rows,
        "split",
        call.node,
        order="shuffled" if shuffled else "time",
        shaped=m.loops if shuffled and seed is None else shaping(m, seed) & m.loops,
        call=call,
    )
    return Items([side(table, cut, which) for table in tables for which in (TRAIN, TEST)])


def into_pieces(m: Machine, call: Call) -> Items:
    """PyTorch's `random_split`, and NumPy's `split` at given positions."""
    rest, at = as_rows(m, call.get(0, "dataset", "ary")), call.get(1, "lengths", "indices_or_sections")
    if not isinstance(at, Items) or at.open:
        return Items([rest], open=True)
    random = call.name in ("random_split", "randomSplit")
    pieces: list[Value] = []
    for position in at.items[: -1 if random else None][:8]:
        key = m.number() if random else ("pieces", identity(position))
        cut = m.cut(key, rest.rows, "split", call.node, order="shuffled" if random else "time", call=call)
        pieces.append(side(rest, cut, TRAIN))
        rest = side(rest, cut, TEST)
    return Items([*pieces, rest])


def folds(m: Machine, splitter: Value | None, rows: sets.Rows, call: Call) -> Cut:
    """The cut that a splitter makes. One fold stands for all."""
    cut = _folds(m, splitter, rows, call)
    groups = call.get(2 if call.name == "split" else None, "groups")
    by_count = splitter is None or (isinstance(splitter, Plain) and splitter.known)
    ignores = by_count or (isinstance(splitter, Estimator) and splitter.call.name in classes.IGNORE_GROUPS)
    if ignores and has_rows(m, groups):
        named = splitter.call.name if isinstance(splitter, Estimator) else "KFold"
        m.trace.ungrouped.setdefault(cut, m.event(Kind.UNGROUPED, call.to(named), rows))
    return cut


def _folds(m: Machine, splitter: Value | None, rows: sets.Rows, call: Call) -> Cut:
    made = [
        sides[-1][0] for leaf in leaves(m, splitter) if isinstance(leaf, Data) and (sides := sets.sides_of(leaf.rows))
    ]
    if made and made[0].kind in ("split", "folds"):
        return made[0]
    splitter = splitter.estimator if isinstance(splitter, Instance) else splitter
    if not isinstance(splitter, Estimator):
        return m.cut(m.number(), rows, "folds", call.node, call=call.to("cv", splitter))
    settings = splitter.call
    kind, order = classes.SPLITTERS.get(settings.name, ("folds", "time" if "Time" in settings.name else "groups"))
    if order == "kept" and settings.constant(None, "shuffle") is True:
        order = "shuffled"
    if call.name in ("cv", "fit") or call.name.startswith("cross_val"):
        kind = "folds"
    key = _key(m, settings, shuffled=order == "shuffled" or kind == "split"), *map(identity, settings.args), kind
    groups = call.get(2 if call.name == "split" else None, "groups")
    made_by = Call(
        settings.name, settings.node, settings.args, settings.keywords | ({"groups": groups} if groups else {})
    )
    return m.cut(key, rows, kind, call.node, order=order, call=made_by)


def positions(m: Machine, splitter: Value, call: Call) -> Items:
    """What `split` yields. Before scikit-learn 0.18 a splitter was given the rows, and yielded this itself."""
    first = call.get(0, "X", "y", "n")
    rows = first.size if isinstance(first, Plain) and first.size else as_rows(m, first).rows
    cut = folds(m, splitter, rows, call)
    return Items([Items([side(Data(rows), cut, which) for which in (TRAIN, TEST)])], open=True)


def draw(m: Machine, table: Data, call: Call, *, copies: bool) -> Data:
    """Some rows at random."""
    if copies:
        event = m.event(Kind.OVERSAMPLE, call, table.rows)
        m.apply(event.bit, Kind.OVERSAMPLE)
        return table.replace(shaped=table.shaped | event.bit)
    if call.constant(None, "frac") == 1:
        return shuffle(m, table, call)
    cut = m.cut(_key(m, call, shuffled=True), table.rows, "split", call.node, order="shuffled", call=call)
    return table.replace(rows=sets.cut(table.rows, (cut, TRAIN)))


def shuffle(m: Machine, table: Data, call: Call) -> Data:
    if not sets.sides_of(table.rows):
        m.trace.mixed_at.append(len(m.trace.events))
    return table.replace(shaped=table.shaped | m.event(Kind.TIDY, call.to("shuffle"), table.rows).bit)


def repeat(m: Machine, table: Data, call: Call) -> Data:
    """NumPy's and pandas's `repeat`. PyTorch's and TensorFlow's take no axis, and copy no rows of a table."""
    by_row = table.names == ("index",) or call.constant(1, "axis") == 0
    copies = by_row and table.level == Level.ROWS and table.sureness == Sureness.TABLE
    return draw(m, table, call, copies=True) if copies else table.replace()


def pile(m: Machine, tables: list[Data], call: Call) -> Data:
    """One table below another. If that holds some rows twice, it is oversampling."""
    piled = stack(m, tables)
    if piled.total & m.trace.of_kind(Kind.OVERSAMPLE, Kind.PREDICTION, Kind.UNFOLLOWED):
        return piled
    whole = [table for table in tables[:8] if table.level == Level.ROWS and table.sureness == Sureness.TABLE]
    for a, b in permutations(whole, 2):
        of_one_class = any(cut.kind == "mask" for cut, _ in sets.beyond(a.rows, b.rows))
        # Arrays of one column are often stacked to be turned on their side.
        again = (
            a.rows == b.rows
            and call.name in ("concat", "concatenate", "vstack", "append")
            and not a.columns.vague
            and not a.names
        )
        again = again and call.constant(None if call.name == "append" else 1, "axis", default=0) == 0
        if a.names == b.names and sets.within(a.rows, b.rows) and (of_one_class or again):
            return draw(m, piled, call, copies=True)
    return piled


def choice(m: Machine, call: Call) -> Value:
    """`choice` and `sample` from NumPy's and Python's generators, and scikit-learn's `resample`."""
    first = call.get(0, "a", "population")
    if call.name == "choice" and len(call.values) == 1:
        return m.unknown(single=True, sign=1)
    if call.name != "resample":
        table = Data(first.size) if isinstance(first, Plain) and first.size else as_rows(m, first)
        of_one_class = any(cut.kind == "mask" for cut, _ in sets.sides_of(table.rows))
        replaces = call.name == "choice" and call.constant(2, "replace") is not False
        return draw(m, table, call, copies=replaces and of_one_class)
    tables = [as_data(m, value) or as_rows(m, value) for value in call.args] or [m.unseen(call)]
    drawn = draw(m, tables[0], call, copies=call.constant(None, "replace") is not False)
    others: list[Value] = [table.replace(rows=drawn.rows) for table in tables[1:]]
    return Items([drawn, *others]) if others else drawn
