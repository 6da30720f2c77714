"""The rows of data as even, well-quoted CSV. A file that is so already is passed on untouched."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from leaklab.datasets.reading.layout import FileLayout
from leaklab.datasets.reading.limits import check_shape
from leaklab.datasets.reading.notes import Notes, quote
from leaklab.datasets.reading.records import (
    TextRow,
    filled,
    is_blank,
    is_value,
    records,
    starts_like_comment,
    writer_for,
)
from leaklab.datasets.reading.survey import RowScan, survey
from leaklab.errors import LabError
from leaklab.words import count

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|summe:?|gesamt:?|totale?:?|totaal:?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"(source|notes?|exported|generated|created)\b.*\s|\*|©|\(?\d+ rows", re.IGNORECASE)
_HAS_CONTENT = re.compile(r'[^\s\x00-\x1f"]')
_MAX_FOOTER_ROWS = 10
_KEEP_THEM = "To keep such rows, set tidy rows to no."
_EVENTS = {
    "empty": "Left out {rows} without any value, starting on line {line:,}.",
    "comment": "Left out {rows} of comments, starting with {text} on line {line:,}. " + _KEEP_THEM,
    "names": "Left out {rows} repeating the column names, starting on line {line:,}. " + _KEEP_THEM,
    "footer": "Left out {rows} of totals or remarks at the end, starting with {text} on line {line:,}. " + _KEEP_THEM,
    "short": "Found {rows} with too few cells, starting on line {line:,}. The last columns have gaps there.",
}


@dataclass(frozen=True)
class Body:
    data: bytes
    separator: str
    width: int
    zero_led_columns: frozenset[int]


def extract_body(text: str, separator: str, layout: FileLayout, tidy: bool, notes: Notes) -> Body:
    found = None if separator == " " else survey(_as_written(text, layout), separator, layout.width)
    if found is None or (tidy and _may_need_tidying(found, separator, layout)):
        found, separator = survey(_rewrite(text, separator, layout, tidy, notes), ",", layout.width), ","
    if found is None:
        raise LabError("No rows of data were found. Check the rows to skip and the separator.", field="skip_rows")
    if found.has_line_breaks_in_cells:
        notes.add("Some cells in quotes run over several lines. Each was kept as one cell.")
    return Body(found.data, separator, layout.width, found.zero_led_columns)


def _as_written(text: str, layout: FileLayout) -> bytes:
    """The rows of data, ending in exactly one line end."""
    rows = text[layout.first_rows[0].start :]
    # Tested first, because stripping copies the whole text.
    if not rows.endswith("\n") or rows.endswith(("\n\n", "\n\r\n")):
        rows = rows.rstrip("\r\n") + "\n"
    return rows.encode()


def _may_need_tidying(found: RowScan, separator: str, layout: FileLayout) -> bool:
    """Errs towards yes, which only costs time."""
    prefixes = ["# ", "//"]
    if layout.header and layout.width > 1:
        names = layout.header[:3]
        prefixes += [separator.join(names), '"' + f'"{separator}"'.join(names)]
    if found.has_row_starting([prefix.encode()[:60] for prefix in prefixes]):
        return True
    start = found.row_starts[-1]
    opening = found.data[start : start + 1000].decode(errors="ignore")
    cells = next(csv.reader([opening.splitlines()[0]], delimiter=separator))
    # The cut may have split the last cell.
    return _is_footer(cells if len(found.data) - start <= 1000 else cells[:-1], layout.width)


def _is_footer(cells: list[str], width: int) -> bool:
    words = filled(cells)
    if not words:
        return False
    if len(words) == 1 and (words[0] == "```" or (width > 1 and _FOOTNOTE.match(words[0]))):
        return True
    return bool(_TOTAL.fullmatch(words[0])) and len(words) > 1 and all(map(is_value, words[1:50]))


def _is_comment(cells: list[str], width: int) -> bool:
    if width == 1 or not starts_like_comment(cells):
        return False
    return len(cells) != width or (cells[0].startswith(("# ", "//")) and is_blank(cells[1:]))


class _Tally:
    """Counts the rows to which something happened, and remembers the first of each kind."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = defaultdict(int)
        self._first: dict[str, TextRow] = {}

    def add(self, event: str, record: TextRow) -> None:
        self._counts[event] += 1
        self._first.setdefault(event, record)

    def report(self, notes: Notes) -> None:
        for event, record in self._first.items():
            rows, text = count(self._counts[event], "row"), quote(", ".join(filled(record.cells)))
            notes.add(_EVENTS[event].format(rows=rows, line=record.line, text=text))


def _rewrite(text: str, separator: str, layout: FileLayout, tidy: bool, notes: Notes) -> bytes:
    width, tally, buffer = layout.width, _Tally(), io.StringIO()
    writer = writer_for(buffer, ",")
    rows = _data_rows(text, separator, layout, tidy, tally)
    for number, record in enumerate(_without_footer(rows, text, width, tally) if tidy else rows, 1):
        check_shape(number, width)
        cells = record.cells
        if len(cells) < width:
            tally.add("short", record)
            cells = cells + [""] * (width - len(cells))
        elif not is_blank(cells[width:]):
            raise LabError(
                f"Line {record.line:,} has {len(cells):,} cells, but the table has {count(width, 'column')}. "
                "If a value holds the separator, put that value in quotes. Or choose another separator.",
                field="separator",
            )
        writer.writerow(cells[:width])
    tally.report(notes)
    return buffer.getvalue().encode() or b"\n"


def _data_rows(text: str, separator: str, layout: FileLayout, tidy: bool, tally: _Tally) -> Iterator[TextRow]:
    first = layout.first_rows[0]
    for record in records(text, separator, first.start, first.line):
        if not _HAS_CONTENT.search("".join(record.cells)):
            tally.add("empty", record)
        elif tidy and _is_comment(record.cells, layout.width):
            tally.add("comment", record)
        elif tidy and layout.width > 1 and record.cells == layout.header and not is_value(record.cells[-1]):
            tally.add("names", record)
        else:
            yield record


def _without_footer(rows: Iterator[TextRow], text: str, width: int, tally: _Tally) -> Iterator[TextRow]:
    last: list[TextRow] = []
    for record in rows:
        last.append(record)
        if len(last) > _MAX_FOOTER_ROWS:
            yield last.pop(0)
    end = len(last)
    while end > 1 and _is_footer(last[end - 1].cells, width) and not _is_category(last[end - 1], text):
        end -= 1
    yield from last[:end]
    for record in last[end:]:
        tally.add("footer", record)


def _is_category(record: TextRow, text: str) -> bool:
    """A label such as "total" that also starts other rows is a value like any other."""
    label = filled(record.cells)[0]
    return bool(_TOTAL.fullmatch(label)) and text.count("\n" + label) > 1
