"""Where rows enter the code: files, loaders and generators."""

import ast
import re
from dataclasses import replace

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter.flow import along, as_data, has_rows, leaves
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import UNKNOWN, Call, Data, Items, Level, Plain, Sureness, Value, constant

_PART_OF_FILE = ("nrows", "skiprows", "sheet_name", "subset", "split", "key", "start", "end", "train", "name")


def reads(name: str) -> bool:
    return (
        name in functions.READERS
        or name in functions.ONE_ROW_READERS
        or name in functions.MAKERS
        or name.startswith(functions.READER_PREFIXES)
    )


def read(m: Machine, call: Call) -> Value:
    """The same file gives the same rows, and one that this code wrote gives what was written."""
    one = call.name in functions.ONE_ROW_READERS or call.path.startswith(("PIL", "librosa"))
    first = call.values[0] if call.values else None
    if isinstance(first, Data) and first.level == Level.ONE and has_rows(m, first):
        return first.named(None)
    path = _path(first)
    if path is not None and (written := m.files.get(("written", path))) is not None and call.name != "open":
        return written.replace() if isinstance(written, Data) else written
    frame = call.name.startswith("read_") or call.name in ("DataReader", "download")
    sureness = Sureness.GUESSED if call.name in ("open", "load", "File", "glob", "listdir", "walk") else Sureness.TABLE
    table = m.source(call, level=Level.ONE if one else Level.ROWS, frame=frame, sureness=sureness)
    bundled = first is None or call.name.startswith(("load_", "fetch_"))
    if call.name not in functions.MAKERS and not one and (path is not None or (bundled and not call.args)):
        key = (call.name, path, *(str(identity(call.get(None, name))) for name in _PART_OF_FILE))
        if isinstance(same := m.files.setdefault(key, table.replace()), Data):
            table.rows = same.rows
    if call.name in functions.MAKERS or call.constant(None, "return_X_y") is True:
        return Items([features_of(table.named(None)), table.named((functions.BUNDLED_TARGET,))])
    return table


def features_of(bundle: Data) -> Data:
    return bundle.replace(columns=replace(bundle.columns, dropped=bundle.columns.dropped | {functions.BUNDLED_TARGET}))


def write(m: Machine, value: Value | None, to: Value | None) -> None:
    if value is not None and (path := _path(to)) is not None:
        m.files["written", path] = value.replace() if isinstance(value, Data) else value


def _path(value: Value | None) -> str | None:
    if isinstance(value, Data) and (opened := value.rows[0].source.call) and opened.name == "open":
        value = opened.get(0, "file")
    path = constant(value)
    return path if isinstance(path, str) else None


def generated(m: Machine, call: Call) -> Data:
    """Random numbers and blank arrays. With one for each row of a table, they stand for those rows."""
    blank = call.name in functions.BLANKS
    first = call.values[0] if call.values else None
    if (like := as_data(m, first)) and like.per_row and (call.name == "permutation" or call.name.endswith("_like")):
        return Data(like.rows, sureness=Sureness.BLANK) if blank else like.replace()
    sizes = [leaf.size for leaf in leaves(m, *call.values) if isinstance(leaf, Plain) and leaf.size]
    sureness = Sureness.BLANK if blank else Sureness.GUESSED
    if len(sizes) == 1 and not (call.name == "arange" and len(call.args) > 1 and call.constant(0) != 0):
        return Data(sizes[0], sureness=sureness)
    drawn_from = [] if blank else [value for value in call.args if isinstance(value, Data) and not value.per_row]
    return along(m, m.source(call, sureness=sureness), drawn_from, Kind.FILL)


def named_part(m: Machine, table: Data, key: object, node: ast.AST) -> Data | None:
    """`archive["x_test"]` and `mnist.train` are parts of what was loaded, not its columns."""
    if table.frame or key is UNKNOWN or not isinstance(key, str):
        return None
    if not (found := re.search(functions.NAMED_PARTS, key.lower())):
        return None
    name = sets.SliceBound(found[1], found[1])
    cut = m.cut(("part", name), (), "mask", node, start=name, stop=name, columns=frozenset(["part"]))
    return table.replace(rows=sets.cut(table.rows, (cut, 0)), sureness=Sureness.TABLE)
