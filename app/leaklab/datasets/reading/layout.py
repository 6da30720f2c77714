"""Find where the table starts, whether it has a header, and how wide it is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from statistics import median_high

from leaklab.datasets.reading.cells import is_gap_among_values
from leaklab.datasets.reading.limits import check_shape
from leaklab.datasets.reading.notes import Notes, quote
from leaklab.datasets.reading.numerals import UNIT
from leaklab.datasets.reading.options import ReadOptions
from leaklab.datasets.reading.records import (
    TextRow,
    filled,
    is_blank,
    is_ruler,
    is_value,
    records,
    starts_like_comment,
)
from leaklab.errors import LabError
from leaklab.words import count

_HEAD_ROWS = 120
_HEAD_CELLS = 50_000
_JUDGED_COLUMNS = 40
_SAMPLE_CELLS = 1_000
_ORANGE_TYPES = frozenset({"continuous", "discrete", "string", "time", "c", "d", "s", "t"})
_ORANGE_ROLES = re.compile(r"(?:(?:class|meta|ignore|weight|[cmiw]|[^ =]+=[^ ]+)(?: |$))+")
_UNIT_CELL = re.compile(rf"{UNIT}|[shKVAWN]|deg ?[CF]|\[.+\]|\(.+\)|\w{{1,4}}/\w{{1,4}}")


@dataclass(frozen=True)
class FileLayout:
    skip_rows: int
    header: list[str] | None
    width: int
    first_rows: list[TextRow]
    """The first rows of data. There is at least one."""

    @cached_property
    def sample_columns(self) -> list[list[str]]:
        rows = [record.cells for record in self.first_rows[: max(2, _SAMPLE_CELLS // self.width)]]
        return [[_cell(row, column) for row in rows] for column in range(min(self.width, _SAMPLE_CELLS // 2))]


def find_layout(text: str, separator: str, options: ReadOptions, notes: Notes) -> FileLayout:
    skip_rows = options.skip_rows
    if skip_rows is None:
        skip_rows = _guess_start(_head(text, separator, 0), notes)
    rows = list(_head(text, separator, skip_rows).values())
    if not rows:
        if options.skip_rows:
            raise LabError(f"Nothing is left below row {skip_rows:,}. Skip fewer rows.", field="skip_rows")
        raise LabError("The file is empty. Choose a file that holds a table.", field="file")

    has_header = _guess_header(rows) if options.header is None else options.header
    if not has_header and options.header is None:
        notes.add("The first row looks like data, so the columns were numbered. If it holds names, set header to yes.")
    header = rows.pop(0).cells if has_header else None
    if header and rows and options.tidy_rows is not False and _is_units_or_ruler(rows):
        shown = quote(", ".join(filled(rows.pop(0).cells)))
        notes.add(f"The row under the names, {shown}, is not data and was left out. To keep it, set tidy rows to no.")
    elif header and options.tidy_rows is not False and (extra := _orange_rows(rows)):
        del rows[:extra]
        notes.add(
            f"Left out {count(extra, 'row')} under the names, where Orange describes the columns. "
            "To keep such rows, set tidy rows to no."
        )
    if not rows:
        raise LabError("The file has column names but no rows. Add rows, or set header to no.", field="header")

    width = _usual_width(rows)
    if header:
        header = _align_header(header, rows, width)
        width = len(header)
    check_shape(0, width)
    return FileLayout(skip_rows, header, width, rows)


def _head(text: str, separator: str, skip_rows: int) -> dict[int, TextRow]:
    """The first rows that are not blank, by their position in the file."""
    head: dict[int, TextRow] = {}
    cells = 0
    for position, record in islice(enumerate(records(text, separator)), skip_rows, None):
        if is_blank(record.cells):
            continue
        check_shape(0, len(record.cells))
        head[position] = record
        cells += len(record.cells)
        if len(head) >= _HEAD_ROWS or (cells > _HEAD_CELLS and len(head) >= 8):
            break
    return head


def _cell(cells: Sequence[str], column: int) -> str:
    return cells[column].strip() if column < len(cells) else ""


def _is_word(cell: str) -> bool:
    return bool(cell) and not is_gap_among_values(cell) and not is_value(cell) and cell.lower() not in ("inf", "-inf")


def _usual_width(rows: Sequence[TextRow]) -> int:
    widths = Counter(len(row.cells) for row in rows if not starts_like_comment(row.cells))
    return max(widths, key=lambda width: (widths[width], width), default=len(rows[-1].cells))


def _value_columns(rows: Sequence[TextRow]) -> list[int]:
    """Columns of numbers or dates, judged by the later rows, which lie below any title."""
    later = [row.cells for row in rows[len(rows) // 2 :][-7:]]
    width = max(map(len, later))
    judged = sorted({*range(min(width, _JUDGED_COLUMNS)), width - 1})
    return [column for column in judged if sum(_vote(_cell(cells, column)) for cells in later) > 0]


def _vote(cell: str) -> int:
    if is_value(cell):
        return 1
    return -1 if _is_word(cell) else 0


def _guess_start(head: dict[int, TextRow], notes: Notes) -> int:
    if not head:
        return 0
    rows = list(head.values())
    start = _find_names(head)
    if start is None:
        usual_fill = median_high(len(filled(row.cells)) for row in rows)
        width = _usual_width(rows)
        start = next((at for at, row in head.items() if not _is_title(row.cells, width, usual_fill)), min(head))
    if start:
        title = quote(", ".join(filled(rows[0].cells))) if start > min(head) else "an empty row"
        notes.add(
            f"Skipped {count(start, 'row')} above the table, starting with {title}. "
            "If that is wrong, change the rows to skip."
        )
    return start


def _find_names(head: dict[int, TextRow]) -> int | None:
    """The fullest row that has words where the rows below it have numbers."""
    rows = list(head.values())
    columns, width = _value_columns(rows), _usual_width(rows)
    usual_fill = median_high(len(filled(row.cells)) for row in rows)
    candidates: list[tuple[int, bool, bool, int]] = []
    data_rows = 0
    for position, (cells, *_) in head.items():
        judged = [_cell(cells, column) for column in columns]
        fill = len(filled(cells))
        if any(map(is_value, judged)):
            if fill >= usual_fill:
                data_rows += 1
            if data_rows > 2:
                break
        elif any(map(_is_word, judged)) and (2 * fill > usual_fill or (len(cells) == width and not cells[0])):
            is_comment = starts_like_comment(cells)
            after_blank = position > min(head) and position - 1 not in head
            # Rows of data above a row of words are only taken for export details where a blank row parts them.
            if (not is_comment or len(cells) == width > 1) and (after_blank or not data_rows):
                candidates.append((min(fill, width), not is_comment, after_blank, -position))
    if not candidates:
        return None
    position = -max(candidates)[-1]
    # A comment gives the names, as NumPy writes them, only if nothing stands between it and the data.
    below = head.get(position + 1)
    if starts_like_comment(head[position].cells) and (below is None or starts_like_comment(below.cells)):
        return None
    return position


def _is_title(cells: Sequence[str], width: int, usual_fill: int) -> bool:
    if starts_like_comment(cells) and (len(cells) != width or is_blank(cells[1:])):
        return True
    words = filled(cells)
    return bool(cells[0]) and not is_value(words[0]) and 2 * len(words) <= usual_fill


def _guess_header(rows: Sequence[TextRow]) -> bool:
    first, below = rows[0].cells, rows[1:]
    if not below:
        return not all(map(is_value, filled(first)))
    columns = _value_columns(rows)
    if not columns:
        # Names do not come back as values, except in a row that repeats them all.
        others = [row.cells for row in below if row.cells != first]
        judged = range(min(len(first), _JUDGED_COLUMNS))
        return not all(any(_cell(cells, at) == _cell(first, at) for cells in others) for at in judged)
    if any(_is_word(_cell(first, column)) for column in columns) or not any(map(is_value, filled(first))):
        return True
    return _counts_up(first, columns) and not any(_counts_up(row.cells, columns) for row in below[:10])


def _counts_up(cells: Sequence[str], columns: Sequence[int]) -> bool:
    """Names such as 0, 1, 2 or 2019, 2020, 2021."""
    names = [name for column in columns if column < _JUDGED_COLUMNS and (name := _cell(cells, column))]
    if len(names) < 2 or not all(name.isdecimal() and len(name) < 6 for name in names):
        return False
    numbers = [int(name) for name in names]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if len(numbers) == 2:
        return steps == {1} and (numbers[0] == 0 or 1900 <= numbers[0] <= 2100)
    return len(steps) == 1 and min(steps) > 0


def _is_units_or_ruler(rows: Sequence[TextRow]) -> bool:
    cells = rows[0].cells
    if is_ruler(cells):
        return True
    if len(rows) < 2 or any(map(is_value, filled(cells[:_JUDGED_COLUMNS]))):
        return False
    judged = [_cell(cells, column) for column in _value_columns(rows)]
    return any(_is_word(cell) and _UNIT_CELL.fullmatch(cell) for cell in judged)


def _orange_rows(rows: Sequence[TextRow]) -> int:
    """Orange writes each column's type or its list of values under its name, and its role under that."""
    types = filled(rows[0].cells) if len(rows) > 2 else []
    named = [cell for cell in types if cell in _ORANGE_TYPES]
    if not named or not all(cell in _ORANGE_TYPES or " " in cell for cell in types):
        return 0
    # A row of no roles is blank, and so already gone.
    has_roles = all(_ORANGE_ROLES.fullmatch(cell) for cell in filled(rows[1].cells))
    described = 2 if has_roles else 1
    below = rows[described:]
    if any(cell in _ORANGE_TYPES for row in below for cell in row.cells):
        return 0
    return described if has_roles or rows[1].line > rows[0].line + 1 else 0


def _align_header(header: list[str], rows: Sequence[TextRow], width: int) -> list[str]:
    if starts_like_comment(header) and header[0].startswith("# ") and not header[0].startswith("# of "):
        header = [header[0][2:], *header[1:]]
    elif header[0] == "#" and len(header) == width + 1:
        header = header[1:]
    # R gives no name to its first column, which holds a different label for each row.
    if len(header) == width - 1 and all(len(row.cells) == width for row in rows):
        labels = {row.cells[0] for row in rows}
        if len(labels) == len(rows) > 1 and any(row.cells[-1].strip() for row in rows):
            return ["", *header]
    return header
