"""Square brackets on a table: which rows and columns they pick, and what storing through them changes."""

import ast
from collections.abc import Hashable

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter import columns, copies
from leaklab.codecheck.interpreter.flow import along, as_data, as_rows, bound, leaves, ranged, unlisted
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.interpreter.sources import named_part
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.rows import Rows
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import Call, Data, Expression, Items, KnownColumns, Level, Plain, Slice, Sureness, Value

Index = Value | Slice
_BY_ROW, _BY_POSITION = ("loc", "iloc", "at", "iat", "ix"), ("iloc", "iat")


def read(m: Machine, table: Data, index: list[Index], node: ast.AST) -> Data:
    if table.view.via and table.view.via.name not in _BY_ROW:
        if table.view.via.name in ("str", "dt") or isinstance(index[0], Slice):
            return table.replace()
        picked = columns.select(m, table, index[0])
        picked.view = picked.view._replace(via=table.view.via)
        return picked
    if table.level == Level.SUMMARY or (table.level == Level.GROUPED and _looks_up(table, index[0])):
        keys = [key for key in index if not isinstance(key, Slice)]
        return along(m, table, keys, Kind.ENCODE)
    if isinstance(index[0], Plain) and not table.view.via and (part := named_part(m, table, index[0].value, node)):
        return part
    row, column = _row_and_column(m, table, index)
    result = table.replace(view=Expression(owner=table.view.owner))
    if isinstance(column, Slice):
        result = result if column.whole else columns.select(m, table, m.unknown())
    elif column is not None:
        result = columns.select(m, table, column, by_position=_by_position(table, index))
    if result.view.owner is table and table.view.via:
        result.view = Expression(owner=table.view.owner)
    if isinstance(row, Plain) or (isinstance(row, Slice) and not row.whole):
        # Picked by position, these may be stored beside other rows, as a lag is.
        result.own = result.own._replace(inputs=frozenset())
    if row is None:
        return result
    picked_by = None if column is None else tuple(map(identity, column if isinstance(column, Slice) else [column]))
    result.shaped |= copies.in_window(m, table, row, picked_by, node)
    return pick_rows(m, result, row, node)


def store(m: Machine, table: Data, index: list[Index], value: Value) -> None:
    row, column = _row_and_column(m, table, index)
    whole = row is None or (isinstance(row, Slice) and row.whole)
    if isinstance(row, Data) and row.view.test:
        # Which rows are overwritten was itself learned, as when values over the mean are capped.
        deciding = row.replace(shaped=row.total & ~table.total, columns=KnownColumns(), level=Level.SUMMARY, pending=0)
        value = along(m, deciding, [value]) if deciding.shaped else value
    by_position = _by_position(table, index) or isinstance(column, Slice)
    if table.view.via and table.view.owner:
        table = table.view.owner
    if column is None and table.names and not table.frame:
        column, by_position = Plain(table.names[0]), False
    picker = None if by_position or isinstance(column, Slice) else column
    changed = columns.assigned(m, table, picker, value, whole=whole)
    if not table.frame and column is not None and not by_position and table.names is None:
        changed.frame = True
    if isinstance(row, Data) and row.view.test and row.view.test[0].call is None:
        changed.columns = columns.with_formula(m, changed.columns, picker, row.own.inputs, whole=False)
    columns.write(m, table, changed)


def _looks_up(table: Data, key: Index) -> bool:
    return isinstance(key, Data) and key.per_row and key.view.test is None and key.level == Level.ONE


def _by_position(table: Data, index: list[Index]) -> bool:
    return table.view.via.name in _BY_POSITION if table.view.via else len(index) > 1


def _row_and_column(m: Machine, table: Data, index: list[Index]) -> tuple[Index | None, Index | None]:
    first = index[0]
    if len(index) > 1:
        picking = [key for key in index[1:] if not (isinstance(key, Slice) and key.whole) and identity(key) is not None]  # type: ignore[arg-type]
        return None if identity(first) is Ellipsis else first, picking[-1] if picking else None  # type: ignore[arg-type]
    if table.view.via or isinstance(first, Slice):
        return first, None
    return (None, first) if _names_columns(m, table, first) else (first, None)


def _names_columns(m: Machine, table: Data, key: Value) -> bool:
    inside = leaves(m, key)
    if any(isinstance(item, Data) and (item.per_row or item.view.test) for item in inside):
        return False
    if table.frame:
        return True
    return any(
        isinstance(item.value, str) or item.prefix or item.all_but is not None or (item.single and not _counts(item))
        for item in inside
        if isinstance(item, Plain)
    )


def _counts(value: Plain) -> bool:
    return bool(value.loop or value.size or value.sign or isinstance(value.value, int))


def pick_rows(m: Machine, table: Data, row: Index, node: ast.AST) -> Data:
    if table.level == Level.ONE and not isinstance(row, Data):
        is_piece = any(getattr(end, "loop", None) for end in (row if isinstance(row, Slice) else [row]))
        return table.replace(own=table.own._replace(inner=True)) if is_piece else table
    copies.take_row(m, row.start or row.stop if isinstance(row, Slice) else row)
    if isinstance(row, Slice):
        if row.whole and row.step and table.per_row and not sets.sides_of(table.rows):
            m.trace.mixed_at.append(len(m.trace.events))
            if table.names and not table.frame:
                table.shaped |= unlisted(m, Call("turning a column round", node), table).shaped
        return table if row.whole else _sliced(m, table, row, node)
    if isinstance(row, Plain) and (_counts(row) or row.single or row.known):
        if isinstance(row.value, str):
            # A date, as in `prices.loc["2017"]`.
            return _sliced(m, table, Slice(row, row), node) if table.per_row else table
        level = Level.ONE if table.per_row else Level.SUMMARY
        rows = ranged(m, table.rows, row.loop) if row.loop else table.rows
        return table.replace(
            level=level, rows=rows, frame=False, shaped=table.shaped | row.shaped & m.trace.of_kind(Kind.CHOICE)
        )
    if isinstance(row, Items) and not row.open and len(row.items) == 1 and getattr(row.items[0], "loop", None):
        return _sliced(m, table, Slice(row.items[0], row.items[0]), node)
    positions = as_data(m, row) or (as_rows(m, row) if isinstance(row, Items) and row.open else None)
    if positions is None:
        return _picked(m, table, identity(row), node)
    if positions.view.test:
        return _masked(m, table, positions, positions.view.test)
    if not positions.per_row:
        for event in m.trace.each(positions.shaped & ~table.total):
            event.use = Kind.TIDY if event.estimator else event.use
        return along(m, table, [positions.replace(pending=positions.pending & m.selecting)])
    copied = positions.total & m.trace.of_kind(Kind.OVERSAMPLE, Kind.UNFOLLOWED, Kind.UNSEEN)
    result = table.replace(rows=sets.narrowed(table.rows, positions.rows), shaped=table.shaped | copied)
    if positions.level == Level.ONE and isinstance(row, Data):
        return result.replace(level=Level.ONE, frame=False)
    return (
        _picked(m, result, identity(row), node)
        if result.rows == table.rows and positions.rows != table.rows
        else result
    )


def _picked(m: Machine, table: Data, key: Hashable, node: ast.AST) -> Data:
    return table.replace(rows=sets.cut(table.rows, (m.cut(("pick", key), table.rows, "pick", node), 0)))


def _masked(m: Machine, table: Data, mask: Data, side: sets.Side) -> Data:
    if table.level == Level.GROUPED and mask.level <= Level.GROUPED and not table.frame:
        return table.replace()
    for event in m.trace.each(mask.total & ~table.total):
        if event.call.name in functions.SPREADS or event.kind == Kind.MODEL:
            side[0].shaped |= event.bit
            event.use = Kind.TIDY
    return table.replace(rows=sets.cut(table.rows, side))


def _sliced(m: Machine, table: Data, piece: Slice, node: ast.AST) -> Data:
    start, stop = piece.start, piece.stop
    if isinstance(start, Plain) and start.value == 0:
        start = None
    if start is stop is None:
        return table if piece.step is None else _picked(m, table, ("step", identity(piece.step)), node)
    if rows := _joined_files(table.rows, start, stop):
        return table.replace(rows=rows)
    ends = bound(start), bound(stop)
    loop = isinstance(start, Plain) and isinstance(stop, Plain) and stop.loop and start.loop
    span = m.cut(
        ("span", *ends),
        table.rows,
        "span",
        node,
        start=ends[0],
        stop=ends[1],
        loop=loop or None,
        order="kept" if table.sureness == Sureness.TABLE else "shuffled",
        share=edge.amount.share if isinstance(edge := start or stop, Plain) else None,
    )
    if not loop:
        return table.replace(rows=sets.cut(table.rows, (span, 0)))
    if loop.step is None and not span.shaped and _slides(node):
        span.shaped = m.event(Kind.PAST, Call("window", node, cell=m.cell), table.rows).bit
    return table.replace(
        rows=sets.cut(table.rows, (span, 0)), level=Level.ONE if not table.frame else table.level, pending=0
    )


def _slides(node: ast.AST) -> bool:
    """Whether a window moves by one row, as `[i - 60:i]` does and `[i * 32:(i + 1) * 32]` does not."""
    index = getattr(node, "slice", node)
    index = index.elts[0] if isinstance(index, ast.Tuple) else index
    inside = list(ast.walk(index))
    return any(isinstance(each, ast.BinOp) for each in inside) and not any(
        isinstance(each, ast.Mult) for each in inside
    )


def _joined_files(rows: Rows, start: Value | None, stop: Value | None) -> Rows | None:
    """Tables that were joined, and are now cut again where they met."""
    at = start or stop
    if not isinstance(at, Plain) or at.loop or at.amount.share:
        return None
    if start and stop and not (isinstance(stop, Plain) and stop.size == rows):
        return None
    seam = 0
    if at.size and at.sign < 0:
        seam = len(rows) - len(at.size) if rows[-len(at.size) :] == at.size else 0
    elif at.size and rows[: len(at.size)] == at.size:
        seam = len(at.size)
    if not at.amount.exact:
        seam = 0
    if not seam and len(rows) == 2:
        were_sliced = any(cut.kind in ("span", "split") for cut, _ in rows[0].sides ^ rows[1].sides)
        seam = int(were_sliced or rows[0].source is not rows[1].source)
    return (rows[seam:] if start else rows[:seam]) if seam else None


def is_renumbered(labels: Data, table: Data) -> bool:
    """Whether these are an index that was made anew, for some of the table's rows."""
    picked = sets.beyond(labels.own.numbered, table.rows)
    return labels.names == ("index",) and any(cut.kind != "span" or cut.start for cut, _ in picked)


def drop_rows(m: Machine, table: Data, positions: Value | None, node: ast.AST) -> Data:
    """The rows that are not at some positions."""
    if gone := as_data(m, positions):
        if is_renumbered(gone, table):
            return _picked(m, table, gone, node)
        if rest := tuple(part for part in table.rows if part not in gone.rows):
            if len(rest) < len(table.rows):
                return table.replace(rows=rest)
            if sides := sets.beyond(gone.rows, table.rows):
                return table.replace(rows=sets.cut(table.rows, (sides[-1][0], 1 - sides[-1][1])))
        return table.replace()
    if (
        isinstance(positions, Plain)
        and not positions.known
        and not positions.single
        and table.sureness > Sureness.BLANK
    ):
        return table.replace(
            rows=sets.cut(table.rows, (m.cut(("pick", identity(positions)), table.rows, "pick", node), 1))
        )
    return table.replace()
