"""Picking, dropping and storing columns. Each remembers what shaped it, so a dropped leak is no leak."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter.flow import along, as_data, gather, leaves, mixing, shaping, trails
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import (
    ANY_COLUMN,
    Call,
    Data,
    Either,
    Expression,
    Items,
    KnownColumns,
    Level,
    Plain,
    RowFormula,
    Sureness,
    Value,
)

T = TypeVar("T")
MOST_OWNERS = 4
MOST_COLUMNS, MOST_INPUTS = 200, 50
"""Further columns are kept as one, so that each line costs the same however wide the table grows."""


def names_of(m: Machine, picker: Value | None) -> tuple[str, ...] | None:
    if not isinstance(picker, Plain | Items | Either):
        return None
    items = leaves(m, picker)
    names = [str(item.value) for item in items if isinstance(item, Plain) and isinstance(item.value, str | int)]
    return tuple(names) if len(names) == len(items) and (names or not getattr(picker, "open", False)) else None


def all_names(m: Machine, table: Data, shaped: int = 0) -> Plain:
    """The list of a table's columns. It is the same value each time, for as long as the table stays as it is."""
    return m.unknown(table.rows, table.columns, all_but=table.columns.dropped, shaped=shaped)


def _keys(m: Machine, picker: Value | None) -> list[str]:
    """A name that is not known stands for every name that starts as it does."""
    keys = []
    for item in leaves(m, picker):
        known = isinstance(item, Plain) and isinstance(item.value, str | int)
        keys.append(str(item.value) if known else getattr(item, "prefix", "") + ANY_COLUMN)  # type: ignore[union-attr]
    return keys or [ANY_COLUMN]


def _shaped(table: Data, name: str) -> int:
    by_name = table.columns.shaped
    shaped = by_name.get(name, 0)
    for length in range(min(len(name), 40) + 1) if by_name else ():
        shaped |= by_name.get(name[:length] + ANY_COLUMN, 0)
    return shaped


def _kept_under(key: str, known: Collection[str]) -> str:
    return key if key in known or len(known) < MOST_COLUMNS else ANY_COLUMN


def _chosen_by(m: Machine, picker: Value | None) -> int:
    chosen = shaping(m, picker) & m.selecting
    m.apply(chosen & m.trace.of_kind(Kind.SELECT, Kind.MODEL), Kind.SELECT)
    return chosen


def select(m: Machine, table: Data, picker: Value | None, *, by_position: bool = False) -> Data:
    single, had = isinstance(picker, Plain) and (picker.known or picker.single), table.columns
    result = table.replace(frame=table.frame and not single, view=Expression(owner=table if single else None))
    result.shaped |= _chosen_by(m, picker)
    if isinstance(picker, Data):
        result.trail = trails(result.trail, picker.trail)
    if (names := None if by_position else names_of(m, picker)) is None:
        others = [item.all_but or frozenset() for item in leaves(m, picker) if isinstance(item, Plain)]
        gone = others[0] if len(others) == 1 else frozenset()
        are_all = identity(picker) == identity(all_names(m, table))
        swept = not had.vague and (are_all or not (by_position or gone <= had.dropped))
        result.columns = KnownColumns(
            _less(had.shaped, gone), _less(had.formulas, gone), None, had.dropped | gone, vague=True, swept=swept
        )
        return result
    formulas = {name: had.formulas[name] for name in names if name in had.formulas}
    by_name = {name: shaped for name in names if (shaped := _shaped(table, name))}
    m.trace.read_columns.update(names)
    m.trace.missing_columns.update(had.dropped.intersection(names).difference(by_name, had.names or ()))
    result.columns = KnownColumns(by_name, formulas, names, had.dropped, had.vague and ANY_COLUMN in had.shaped)
    if single:
        inputs = frozenset(names).union(*(formula.inputs for formula in formulas.values()))
        if len(inputs) > MOST_INPUTS:
            inputs = frozenset(names) | inputs.difference(had.formulas)
        result.shaped, result.own = result.total, result.own._replace(inputs=inputs)
        result.columns = KnownColumns({}, {}, names, had.dropped, result.columns.vague)
    return result


def _less(by_name: Mapping[str, T], gone: Collection[str]) -> Mapping[str, T]:
    return {name: each for name, each in by_name.items() if name not in gone} if gone else by_name


def with_formula(
    m: Machine, had: KnownColumns, picker: Value | None, inputs: frozenset[str], *, whole: bool
) -> KnownColumns:
    """The columns, once this line has made some of them from these inputs."""
    formulas = dict(had.formulas)
    for name in names_of(m, picker) or ():
        key = _kept_under(name, formulas)
        earlier = formulas.pop(key, None)
        kept = earlier.inputs if earlier and (name in inputs or not whole or key != name) else frozenset()
        if earlier and kept and (inputs - {name} <= kept or len(kept) > MOST_COLUMNS):
            formulas[key] = earlier
        elif others := (inputs | kept) - {name}:
            formulas[key] = RowFormula(m.site(m.statement).place, others)
    return KnownColumns(had.shaped, formulas, had.names, had.dropped, had.vague, had.swept)


def _own_row(m: Machine, value: Data | None) -> frozenset[str]:
    """Beside a total, a row's own value may be there only to be taken off again."""
    if value is None or not value.own.inputs:
        return frozenset()
    return frozenset() if (value.total | value.pending) & m.trace.totals else value.own.inputs


def drop(m: Machine, table: Data, picker: Value | None) -> Data:
    gone = {key for key in _keys(m, picker) if not key.endswith(ANY_COLUMN)}
    exact, had = names_of(m, picker) is not None, table.columns
    names = tuple(name for name in had.names if name not in gone) if had.names and exact else None
    vague, swept = had.vague or not exact, had.swept and exact
    left = KnownColumns(_less(had.shaped, gone), _less(had.formulas, gone), names, had.dropped | gone, vague, swept)
    return table.replace(shaped=table.shaped | _chosen_by(m, picker), columns=left, frame=True)


def renamed(table: Data, names: dict[str, str] | None) -> Data:
    """With no names, any column may now have any name."""
    had = table.columns
    if names is None:
        by_name = {ANY_COLUMN: had.total} if had.total else {}
        return table.replace(columns=KnownColumns(by_name, dropped=had.dropped, vague=bool(by_name)))
    now = KnownColumns(
        {names.get(name, name): shaped for name, shaped in had.shaped.items()},
        {names.get(name, name): formula for name, formula in had.formulas.items()},
        had.names and tuple(names.get(name, name) for name in had.names),
        had.dropped.difference(names.values()),
        had.vague,
    )
    return table.replace(columns=now)


def assigned(m: Machine, table: Data, picker: Value | None, value: Value | None, *, whole: bool = True) -> Data:
    """The table with a value in some columns. Unless `whole`, it goes into some of their rows only."""
    given, keys = as_data(m, value), _keys(m, picker)
    if given and table.sureness == Sureness.BLANK and given.level > Level.SUMMARY:
        return gather(m, [given]).replace(frame=table.frame, sureness=given.sureness, shaped=given.shaped | table.total)
    shaped = shaping(m, value) & ~m.trace.of_kind(Kind.LOOP)
    result = table.replace()
    if given and given.level >= table.level:
        shaped, result.pending = given.total, table.pending | given.pending
        if whole and not given.frame and any(cut.kind == "span" for cut, _ in _cut_further(given, table)):
            shaped |= mixing(m, Call("a slice that is stored beside other rows", m.statement, cell=m.cell), table)
    elif given:
        m.apply(given.pending, Kind.TRANSFORM if whole else Kind.FILL)
    m.spend(len(keys))
    columns, before, vague = dict(table.columns.shaped), table.total, table.columns.vague
    for event in m.trace.each(shaped & ~before):
        event.stored = event.stored or m.site(m.statement)
        event.into = event.into or tuple(key for key in keys if not key.endswith(ANY_COLUMN))
    for key in (_kept_under(key, columns) for key in keys):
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
            vague |= bool(given and given.columns.vague and shaped & before)
        if not columns[key]:
            del columns[key]
    names = table.names
    if names and table.frame:
        is_known = len(names) < MOST_COLUMNS and not any(key.endswith(ANY_COLUMN) for key in keys)
        names = tuple(dict.fromkeys([*names, *keys])) if is_known else None
    had = table.columns
    now = KnownColumns(columns, had.formulas, names, had.dropped.difference(keys), vague, had.swept)
    result.columns = with_formula(m, now, picker, _own_row(m, given), whole=whole)
    if shaped:
        result.trail = m.trail(shaped, shaped | before, trails(given.trail if given else (), table.trail))
    return result


def _cut_further(given: Data, table: Data) -> list[sets.Side]:
    """The sides that some of a value's rows are on, if the table that takes it was never cut."""
    if any(cut.kind != "mask" for part in table.rows for cut, _ in part.sides):
        return []
    return sets.beyond(given.rows, table.rows)


def write(m: Machine, table: Data, into: Data) -> None:
    """Change a table in place, and any table that it is a view of."""
    for _ in range(MOST_OWNERS):
        m.change(table, into)
        if (owner := table.view.owner) is None:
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
    result = base.replace(shaped=0, frame=True, sureness=max(base.sureness, Sureness.GUESSED))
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
        is_new = table is tables[0] or tables[0].columns.dropped.issuperset(table.names or ()) or not tables[0].frame
        is_new |= bool(tables[0].names) and not set(tables[0].names or ()) & set(table.names or ())
        keys = table.names if table.names and table.per_row and is_new else (ANY_COLUMN,)
        own = own if is_new else own | table.total
        m.spend(len(table.columns.shaped) // 8)
        for key, shaped in [*table.columns.shaped.items(), *((key, own) for key in keys)]:
            if shaped:
                columns[key] = columns.get(key, 0) | shaped
        result.trail = trails(result.trail, table.trail)
    names = tuple(dict.fromkeys(name for table in tables for name in table.names or ()))
    vague = any(table.columns.vague for table in tables) or ANY_COLUMN in columns
    every = names if all(table.names for table in tables) else None
    result.columns = KnownColumns(columns, base.columns.formulas, every, base.columns.dropped.difference(names), vague)
    return result
