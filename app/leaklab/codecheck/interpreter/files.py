"""Files by their names: what this code wrote, and what an earlier script of the project did."""

import re
from collections.abc import Hashable, Sequence
from itertools import product

from leaklab.codecheck import rows as sets
from leaklab.codecheck.interpreter import scoring
from leaklab.codecheck.interpreter.flow import leaves
from leaklab.codecheck.interpreter.machine import Machine, identity
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.trace import FileName, Fit, Kind, WrittenFile
from leaklab.codecheck.values import Call, Data, Estimator, Level, Plain, Sureness, Value

LONGEST_TEXT = 500
MOST_PARTS = 4


def text_of(m: Machine, parts: Sequence[Value], between: str = "") -> Plain:
    """Texts end to end. Where some are not known, the start and the end may still be."""
    pieces = []
    for part in parts:
        value = part.value if isinstance(part, Plain) else None
        is_short = isinstance(value, str) or (isinstance(value, int) and abs(value) < 1e15)
        pieces.append(str(value) if is_short else f"{getattr(part, 'prefix', '')}\0{getattr(part, 'suffix', '')}")
    text = between.join(pieces)
    if "\0" not in text and len(text) < LONGEST_TEXT:
        return Plain(text)
    prefix, suffix = text.partition("\0")[0][:LONGEST_TEXT], text.rpartition("\0")[2][-LONGEST_TEXT:]
    return m.unknown(between, *map(identity, parts), prefix=prefix, suffix=suffix, single=True)


def name_of(value: Value | None) -> FileName | None:
    if isinstance(value, Data) and value.rows and (opened := value.rows[0].source.call) and opened.name == "open":
        value = opened.get(0, "file")
    if not isinstance(value, Plain) or (value.known and not isinstance(value.value, str)):
        return None
    # The first piece of a suffix may be only the end of a name.
    pieces = re.split(r"[/\\]", value.value) if value.known else re.split(r"[/\\]", value.suffix)[1:]
    key: Hashable = None if value.known else identity(value)
    return FileName(tuple(piece for piece in pieces if piece.strip(".")), key)


def write(m: Machine, value: Value | None, to: Value | None, call: Call) -> None:
    if value is not None and (name := name_of(to)):
        kept = value.replace() if isinstance(value, Data) else value
        m.trace.written[name] = WrittenFile(kept, m.site(call.node), m.script)


def written(m: Machine, name: FileName) -> Value | None:
    """What the file holds, if this script or another of the project wrote it."""
    if name not in m.trace.written and name.parts:
        m.run_writer(name)
    found = m.trace.written.get(name) or next(
        (each for other, each in m.trace.written.items() if each.script != m.script and name.may_be(other)), None
    )
    if found is None:
        return None
    return found.value.replace() if isinstance(found.value, Data) else found.value


def hand_over(m: Machine) -> None:
    """A script that writes training rows and test rows has prepared a test, though it holds no model."""
    sides: dict[int | None, list[tuple[Data, WrittenFile]]] = {}
    for name, file in m.trace.written.items():
        for table in leaves(m, file.value) if file.script == m.script else ():
            if isinstance(table, Data) and (table.level, table.sureness) == (Level.ROWS, Sureness.TABLE):
                sides.setdefault(_side(table, name), []).append((table, file))
    for (train, _), (test, file) in product(*(sides.get(side, [])[:MOST_PARTS] for side in (sets.TRAIN, sets.TEST))):
        if not sets.overlap(train.rows, test.rows):
            m.cell, m.statement = file.site.cell, file.site.statement
            model = Estimator(call := Call("model", file.site.node, cell=m.cell))
            fitted = m.event(Kind.MODEL, call, train.rows, labels=True, estimator=model, picks=True)
            model.fits = (Fit(fitted, train, None),)
            scoring.predict(m, model, test, call)
            m.trace.predictions[-1].only_written = True


def _side(table: Data, name: FileName) -> int | None:
    if named := re.search(functions.NAMED_PARTS, re.sub(r"[^a-z]", "_", "".join(name.parts[-1:]).lower())):
        return sets.TRAIN if named[1] == "train" else sets.TEST
    return next((side for cut, side in reversed(sets.sides_of(table.rows)) if cut.kind == "split"), None)
