"""Where rows enter the code: files, loaders and generators."""

import ast
import re
from dataclasses import replace

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter import copies, files
from leaklab.codecheck.interpreter.flow import along, as_data, has_rows, leaves
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.rows import Part, RowSource
from leaklab.codecheck.trace import Kind
from leaklab.codecheck.values import UNKNOWN, Call, Data, Items, Level, Plain, Sureness, Value

_PART_OF_FILE = (
    "nrows",
    "skiprows",
    "sheet_name",
    "subset",
    "split",
    "key",
    "start",
    "end",
    "train",
    "name",
    "data_id",
)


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
    first = call.get(0, *functions.FILE_ARGUMENTS)
    if one:
        copies.take_row(m, first)
    if isinstance(first, Data) and first.level == Level.ONE and has_rows(m, first):
        return first.named(None)
    name = files.name_of(first)
    if name and call.name not in ("open", "glob") and (written := files.written(m, name)):
        return written
    frame = call.name.startswith("read_") or call.name in ("DataReader", "download")
    is_array = call.path == "numpy.load" and name and "".join(name.parts).endswith(".npy")
    may_be_anything = call.name in ("open", "load", "File", "glob", "listdir", "walk") and not is_array
    source = RowSource(call, -1 if call.name in functions.MAKERS else m.number())
    if call.name not in functions.MAKERS and not one and (name or first is None):
        key = (call.name, name, *(str(identity(call.get(None, setting))) for setting in _PART_OF_FILE))
        source = m.sources.setdefault(key, source)
    sureness = Sureness.GUESSED if may_be_anything else Sureness.TABLE
    table = Data((Part(source),), Level.ONE if one else Level.ROWS, sureness, frame)
    if call.name in functions.QUERIES:
        table.shaped = m.event(Kind.UNSEEN, call.to("an SQL query")).bit
    if call.name in functions.MAKERS or call.constant(None, "return_X_y") is True:
        return Items([features_of(table.named(None)), table.named((functions.BUNDLED_TARGET,))])
    return table


def features_of(bundle: Data) -> Data:
    return bundle.replace(columns=replace(bundle.columns, dropped=bundle.columns.dropped | {functions.BUNDLED_TARGET}))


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
