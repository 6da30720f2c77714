"""Picking, dropping and storing columns. Each remembers what shaped it, so a dropped leak is no leak."""

from collections.abc import Collection, Mapping, Sequence

from leaklab.codecheck.interpreter.flow import along, as_data, gather, leaves, shaping, trails
from leaklab.codecheck.interpreter.machine import Machine
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.trace import LEARNING, Kind
from leaklab.codecheck.values import ANY_COLUMN, Data, Either, Items, Level, Plain, RowFormula, Sureness, Trail, Value

MOST_OWNERS = 4


def names_of(m: Machine, picker: Value | None) -> tuple[str, ...] | None:
    if not isinstance(picker, Plain | Items | Either):
        return None
    items = leaves(m, picker)
    names = [str(item.value) for item in items if isinstance(item, Plain) and isinstance(item.value, str | int)]
    return tuple(names) if len(names) == len(items) and (names or not getattr(picker, "open", False)) else None


def _keys(m: Machine, picker: Value | None) -> list[str]:
    """A name that is not known stands for every name that starts as it does."""
    keys = []
    for item in leaves(m, picker):
        known = isinstance(item, Plain) and isinstance(item.value, str | int)
        keys.append(str(item.value) if known else getattr(item, "prefix", "") + ANY_COLUMN)  # type: ignore[union-attr]
    return keys or [ANY_COLUMN]


def _shaped(table: Data, name: str) -> int:
    shaped = table.columns.get(name, 0)
    if table.columns:
        for length in range(min(len(name), 40) + 1):
            shaped |= table.columns.get(name[:length] + ANY_COLUMN, 0)
    return shaped


def _chosen_by(m: Machine, picker: Value | None) -> int:
    chosen = shaping(m, picker) & m.selecting
    m.apply(chosen & m.trace.of_kind(Kind.SELECT, Kind.MODEL), Kind.SELECT)
    return chosen


def select(m: Machine, table: Data, picker: Value | None, *, by_position: bool = False) -> Data:
    single = isinstance(picker, Plain) and (picker.known or picker.single)
    result = table.replace(frame=table.frame and not single, owner=table if single else None, truth=table.truth)
    result.shaped |= _chosen_by(m, picker)
    if isinstance(picker, Data):
        result.trail = trails(result.trail, picker.trail)
    if (names := None if by_position else names_of(m, picker)) is None:
        others = [item.all_but or frozenset() for item in leaves(m, picker) if isinstance(item, Plain)]
        gone = others[0] if len(others) == 1 else frozenset()
        result.columns = {name: shaped for name, shaped in table.columns.items() if name not in gone}
        result.names, result.dropped, result.vague = None, table.dropped | gone, True
        result.formulas = _less(table.formulas, gone) if gone else {}
        return result
    result.formulas = {name: table.formulas[name] for name in names if name in table.formulas}
    result.columns = {name: shaped for name in names if (shaped := _shaped(table, name))}
    m.trace.read_columns.update(names)
    m.trace.missing_columns.update(table.dropped.intersection(names).difference(result.columns, table.names or ()))
    result.names, result.vague = names, table.vague and ANY_COLUMN in table.columns
    if single:
        result.shaped, result.columns = result.total, {}
        result.inputs = frozenset(names).union(*(formula.inputs for formula in result.formulas.values()))
        result.formulas = {}
    return result


def _less(formulas: Mapping[str, RowFormula], gone: Collection[str]) -> Mapping[str, RowFormula]:
    return {name: formula for name, formula in formulas.items() if name not in gone}


def with_formula(
    m: Machine, table: Data, picker: Value | None, inputs: frozenset[str], *, whole: bool
) -> Mapping[str, RowFormula]:
    """The table's formulas, once this line has made some columns from these inputs."""
    m.spend(len(table.formulas) // 16)
    formulas = dict(table.formulas)
    for name in names_of(m, picker) or ():
        earlier = formulas.pop(name, None)
        kept = earlier.inputs if earlier and (name in inputs or not whole) else frozenset()
        if earlier and kept and inputs - {name} <= kept:
            formulas[name] = earlier
        elif others := (inputs | kept) - {name}:
            formulas[name] = RowFormula(m.site(m.statement).place, others)
    return formulas


def _own_row(m: Machine, value: Data | None) -> frozenset[str]:
    """Beside a total, a row's own value may be there only to be taken off again."""
    if value is None or not value.inputs:
        return frozenset()
    across = m.trace.each((value.total | value.pending) & m.trace.of_kind(*LEARNING, Kind.PAST))
    return frozenset() if any(event.call.name in functions.TOTALS for event in across) else value.inputs


def drop(m: Machine, table: Data, picker: Value | None) -> Data:
    gone = {key for key in _keys(m, picker) if not key.endswith(ANY_COLUMN)}
    exact = names_of(m, picker) is not None
    return table.replace(
        shaped=table.shaped | _chosen_by(m, picker),
        columns={name: shaped for name, shaped in table.columns.items() if name not in gone},
        names=tuple(name for name in table.names if name not in gone) if table.names and exact else None,
        formulas=_less(table.formulas, gone) if exact else {},
        dropped=table.dropped | gone,
        vague=table.vague or not exact,
        frame=True,
    )


def renamed(table: Data, names: dict[str, str] | None) -> Data:
    """With no names, any column may now have any name."""
    if names is None:
        columns = table.replace(shaped=0).total
        return table.replace(
            columns={ANY_COLUMN: columns} if columns else {}, names=None, vague=bool(columns), formulas={}
        )
    return table.replace(
        columns={names.get(name, name): shaped for name, shaped in table.columns.items()},
        formulas={names.get(name, name): formula for name, formula in table.formulas.items()},
        names=table.names and tuple(names.get(name, name) for name in table.names),
    )


def assigned(m: Machine, table: Data, picker: Value | None, value: Value | None, *, whole: bool = True) -> Data:
    """The table with a value in some columns. Unless `whole`, it goes into some of their rows only."""
    given, keys = as_data(m, value), _keys(m, picker)
    if given and table.sureness == Sureness.BLANK and given.level > Level.SUMMARY:
        return gather(m, [given]).replace(frame=table.frame, sureness=given.sureness, shaped=given.shaped | table.total)
    shaped = shaping(m, value) & ~m.trace.of_kind(Kind.LOOP)
    result = table.replace()
    if given and given.level >= table.level:
        shaped, result.pending = given.total, table.pending | given.pending
    elif given:
        m.apply(given.pending, Kind.TRANSFORM if whole else Kind.FILL)
    m.spend(len(table.columns) // 16 + len(keys))
    columns, before = dict(table.columns), table.total
    for event in m.trace.each(shaped & ~before):
        event.stored = event.stored or m.site(m.statement)
        event.into = event.into or tuple(key for key in keys if not key.endswith(ANY_COLUMN))
    for key in keys:
        if key.endswith(ANY_COLUMN):
            # A column of unknown name seems shaped by all that shaped any column. Only what is new is sure.
            columns[key] = columns.get(key, 0) | shaped & ~before
        else:
            own = (
                given.shaped | _shaped(given, key) if given and given.per_row and key in (given.names or ()) else shaped
            )
            is_another = given and given.names and key not in given.names and not shaped & ~before
            if given and given.names and whole and (is_another or key not in m.trace.read_columns):
                m.trace.new_columns.add(key)
            columns[key] = own if whole else own | columns.get(key, 0)
            result.vague |= bool(given and given.vague and shaped & before)
        if not columns[key]:
            del columns[key]
    result.columns, result.dropped = columns, table.dropped.difference(keys)
    result.formulas = with_formula(m, table, picker, _own_row(m, given), whole=whole)
    if table.names and table.frame:
        result.names = (
            None if any(key.endswith(ANY_COLUMN) for key in keys) else tuple(dict.fromkeys([*table.names, *keys]))
        )
    if shaped:
        earlier = trails(given.trail if given else (), table.trail)
        result.trail = (Trail(m.site(m.statement).place, shaped, shaped | before, earlier),)
    return result


def write(m: Machine, table: Data, into: Data) -> None:
    """Change a table in place, and any table that it is a view of."""
    for _ in range(MOST_OWNERS):
        m.change(table, into)
        if (owner := table.owner) is None:
            return
        if table.names and len(table.names) == 1 and table.names != owner.names:
            into = assigned(m, owner, Plain(table.names[0]), table)
        else:
            into = assigned(m, owner, None, table, whole=False)
        table = owner


def beside(m: Machine, values: Sequence[Value], *, keep_rows: bool = False) -> Data | None:
    """Tables side by side. With `keep_rows`, the first decides the rows, as in a merge."""
    tables = [table for value in values if (table := as_data(m, value))]
    if not tables:
        return None
    base = (
        tables[0]
        if keep_rows
        else along(m, tables[0].replace(pending=0), [each.replace(pending=0) for each in tables[1:]])
    )
    result = base.replace(shaped=0, columns={}, names=None, frame=True, sureness=max(base.sureness, Sureness.GUESSED))
    columns: dict[str, int] = {}
    for table in tables:
        own = table.shaped
        if table.level < base.level:
            m.apply(table.pending, Kind.ENCODE)
            own |= table.pending
        else:
            result.pending |= table.pending
        if table is tables[0] and table.frame and table.names is None:
            result.shaped, own = own, 0
        # A statistic is usually renamed on its way in.
        # So is a column that the first table still has.
        is_new = table is tables[0] or tables[0].dropped.issuperset(table.names or ()) or not tables[0].frame
        is_new |= bool(tables[0].names) and not set(tables[0].names or ()) & set(table.names or ())
        keys = table.names if table.names and table.per_row and is_new else (ANY_COLUMN,)
        own = own if is_new else own | table.total
        m.spend(len(table.columns) // 8)
        for key, shaped in [*table.columns.items(), *((key, own) for key in keys)]:
            if shaped:
                columns[key] = columns.get(key, 0) | shaped
        result.trail = trails(result.trail, table.trail)
    if all(table.names for table in tables):
        result.names = tuple(dict.fromkeys(name for table in tables for name in table.names or ()))
    result.columns = columns
    result.vague = any(table.vague for table in tables) or ANY_COLUMN in columns
    return result
