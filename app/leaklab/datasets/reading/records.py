"""Split text into rows of cells, and tell what kind of row each is."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from leaklab.datasets.reading.dates import is_date
from leaklab.datasets.reading.limits import MAX_COLUMNS, check_shape
from leaklab.datasets.reading.numerals import is_numeral
from leaklab.errors import LabError

if TYPE_CHECKING:
    from _csv import Writer

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$)|//|```|sep=.?$")
_DIGIT = re.compile(r"\d")
_RULER = re.compile(r":?[-=]{3,}:?")


class TextRow(NamedTuple):
    cells: list[str]
    line: int
    """The line on which the row starts, counted from 1."""
    start: int
    end: int
    """Offsets into the text."""


def records(text: str, separator: str, start: int = 0, first_line: int = 1) -> Iterator[TextRow]:
    pending: list[str] = []

    def lines() -> Iterator[str]:
        separators = 0
        for match in _LINE.finditer(text, start):
            line = match[0]
            separators = line.count(separator) + (separators if pending else 0)
            # Checked before the split, which would build a list of millions. Quoted cells may hold some separators.
            if separators > 50 * MAX_COLUMNS:
                check_shape(0, separators)
            pending.append(line)
            yield _without_padding(line) if separator == " " else line

    offset, number = start, first_line
    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if len(pending) > 1:
                # A stray quote would silently swallow the rows after it, so here the quoting has to be exact.
                exact = map(_without_padding, pending) if separator == " " else pending
                next(csv.reader(exact, delimiter=separator, skipinitialspace=True, strict=True))
            end = offset + sum(map(len, pending))
            yield TextRow(cells, number, offset, end)
            offset, number = end, number + len(pending)
            pending.clear()
    except csv.Error as error:
        if len(pending) > 1:
            cause = 'opens a quote (") that is not closed. Remove it or close it'
        else:
            cause = f"has a cell of more than {csv.field_size_limit():,} characters. Shorten it"
        raise LabError(f"Line {number:,} {cause}, or choose another separator.", field="separator") from error


def _without_padding(line: str) -> str:
    return line.strip() + "\n"


def writer_for(buffer: io.StringIO, separator: str) -> "Writer":
    # With this line end, cells that hold either of its characters are quoted.
    return csv.writer(buffer, delimiter=separator, lineterminator="\r\n")


def filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell]


def is_blank(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def is_value(cell: str) -> bool:
    # The first test settles plain numbers, which are most cells, without a regular expression.
    if cell.isascii() and cell.replace(".", "", 1).isdigit():
        return True
    return bool(_DIGIT.search(cell)) and (is_numeral(cell) or is_date(cell))


def starts_like_comment(cells: Sequence[str]) -> bool:
    """A spreadsheet error such as #N/A, or a column named #, does not."""
    return bool(cells) and _COMMENT.match(cells[0]) is not None and (cells[0] != "#" or is_blank(cells[1:]))


def is_ruler(cells: Sequence[str]) -> bool:
    """The line under the names in a Markdown table."""
    marks = filled(cells)
    return len(marks) > 1 and all(map(_RULER.fullmatch, marks))
