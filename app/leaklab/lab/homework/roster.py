"""Student ids, and a list of them as people paste it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from leaklab.datasets.reading.records import is_blank, records
from leaklab.errors import LabError
from leaklab.words import shorten

ID_LENGTH = 100
MOST_STUDENTS = 2000
MOST_LINES = 25 * MOST_STUDENTS
MOST_CELLS = 500 * MOST_STUDENTS
"""With short rows filled up to the longest. Both bound the work that one paste can ask for."""
_ID_HEADINGS = (
    re.compile(
        r"(student|user|sis|campus|login|net|matric\w*|roll|reg|registration)(user|login)?(ids?|idnumber|numbers?|no|nr)"
        r"|matrikelnummer"
    ),
    re.compile(r"ids?|idnumber"),
    re.compile(r"usernames?|login"),
)
"""The one that a student is likeliest to know comes first. Canvas's plain `ID` is its own."""
_NUMBER_HEADING = re.compile(r"numbers?|no|nr")
_OTHER_HEADING = re.compile(r"(user|student)s?(names?)?|e?mails?(address(es)?)?|(first|last|full|sur)?names?")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_QUOTED_AMONG_COMMAS = re.compile(r'(?<![^,\n]) ?"[^"\n]*"(?![^,\n])')
_BULLET = re.compile(r"^([-*•·]|\d{1,4}[.)])\s+")
# It starts only where a word does. Otherwise a long word would take quadratic time.
_EMAIL = re.compile(r"(?<![^\s<>,;\"])[^\s<>,;\"]+@[^\s<>,;\"]+")


def tidy_id(text: str, field: str = "student_id") -> str:
    """As it is shown. Raises if it cannot be an id."""
    shown = " ".join("".join(letter for letter in text if unicodedata.category(letter) != "Cf").split())
    if not shown:
        raise LabError("The student id is empty. Type the id that your teacher knows you by.", field=field)
    if len(shown) > ID_LENGTH or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in shown):
        message = f"“{shorten(ascii(shown)[1:-1], 30)}” cannot be a student id. Use up to {ID_LENGTH} plain characters."
        raise LabError(message, field=field)
    return shown


def id_key(shown: str) -> str:
    """Two ids are the same student when their keys agree."""
    return "".join(unicodedata.normalize("NFKC", shown).casefold().split())


def read_roster(roster: str | Iterable[str]) -> list[str]:
    """Each id once, spelled as it first appears."""
    ids: dict[str, str] = {}
    for cell in _pasted_ids(roster) if isinstance(roster, str) else roster:
        if cell.strip():
            shown = tidy_id(cell, "roster")
            if _ROUNDED.fullmatch(shown):
                message = f"The spreadsheet has rounded an id to {shown}. Make it show every digit, and paste again."
                raise LabError(message, field="roster")
            ids.setdefault(id_key(shown), shown)
        if len(ids) > MOST_STUDENTS:
            message = f"An assignment takes {MOST_STUDENTS:,} students. Set one for each part of the class."
            raise LabError(message, field="roster")
    return list(ids.values())


def _pasted_ids(text: str) -> list[str]:
    lines = [_BULLET.sub("", line.strip(" ")) for line in text.replace("\ufeff", "").splitlines() if line.strip()]
    if lines and _is_id_heading(lines[0]) and not re.search(r"[\t;,]", lines[0]):
        return [line.strip('"') for line in lines[1:]]
    if "\t" not in text and re.search(r"<[^\s<>@]+@[^\s<>@]+>", text):
        return _EMAIL.findall(text)
    if not re.search(r"[\t;,]", text) and all("  " in line for line in lines):
        lines = [re.sub(r" {2,}", "\t", line) for line in lines]
    separator = _separator("\n".join(lines))
    rows = _rows(lines, separator or "\t")
    if len(rows) == 1 and all(map(_is_heading, filter(None, rows[0]))):
        raise LabError("The roster has headings, but no ids. Paste the rows below them too.", field="roster")
    if len(rows) == 1 and not (separator == "\t" and sum(map(_could_be_a_number, rows[0])) == 1):
        words = rows[0][0].split()
        return words if separator is None and all(map(_could_be_a_number, words)) else rows[0]
    return _from_table(_without_title(rows)) if rows else []


def _separator(text: str) -> str | None:
    """The rarest mark that stands outside quotes.

    The table reader's guess needs a real table. In a short or ragged list, it takes the commas in names for separators.
    """
    if "\t" in text:
        return "\t"
    if ";" in text and ("," not in text or ";" in _QUOTED_AMONG_COMMAS.sub("", text)):
        return ";"
    return "," if "," in text else None


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    """Each line is read alone, so that a stray quote cannot swallow the students below it."""
    too_large = LabError("The roster is too large to read. Paste only the column of ids.", field="roster")
    if len(lines) > MOST_LINES:
        raise too_large
    try:
        rows = [record.cells for line in lines for record in records(line, separator) if not is_blank(record.cells)]
    except LabError:
        raise LabError("The roster cannot be read. Put one id on each line.", field="roster") from None
    if len(rows) * max(map(len, rows), default=0) > MOST_CELLS:
        raise too_large
    return [[cell.strip() for cell in row] for row in rows]


def _without_title(rows: list[list[str]]) -> list[list[str]]:
    """A table may have lines of one cell above its headings."""
    first = next((at for at, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    if first and any(map(_is_heading, rows[first])):
        return rows[first:]
    return rows[1:] if len(rows[0]) == 1 and rows[0][0].endswith(":") and rows[1:] else rows


def _from_table(rows: list[list[str]]) -> list[str]:
    columns = [[row[at] if at < len(row) else "" for row in rows] for at in range(max(map(len, rows)))]
    if any(map(_is_heading, rows[0])) or _has_unknown_headings(columns):
        for pattern in (*_ID_HEADINGS, _NUMBER_HEADING):
            for heading, *cells in columns:
                counts = pattern is _NUMBER_HEADING and _counts_rows(cells)
                if pattern.fullmatch(_as_heading(heading)) and any(cells) and not counts:
                    return cells
        columns = [column[1:] for column in columns]
    cells = [cell for row in zip(*columns, strict=True) for cell in row if cell]
    if len(columns) > 1 and _are_alike(cells):
        return cells
    return _without_names(max(([cell for cell in column if cell] for column in columns), key=_likeness_to_ids))


def _as_heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _is_id_heading(cell: str) -> bool:
    return any(pattern.fullmatch(_as_heading(cell)) for pattern in (*_ID_HEADINGS, _NUMBER_HEADING))


def _is_heading(cell: str) -> bool:
    return _is_id_heading(cell) or bool(_OTHER_HEADING.fullmatch(_as_heading(cell)))


def _has_unknown_headings(columns: list[list[str]]) -> bool:
    """Words in the first row, above a column of numbers."""
    if len(columns) < 2 or any(_could_be_a_number(column[0]) for column in columns):
        return False
    return any(heading and cells and all(map(_could_be_a_number, cells)) for heading, *cells in columns)


def _could_be_a_number(word: str) -> bool:
    return "@" in word or (len(word) >= 2 and any(map(str.isdigit, word)))


def _are_alike(cells: Sequence[str]) -> bool:
    """As a list of ids is that runs over several lines, and a table of ids and marks is not."""
    shapes = {"@" if "@" in cell else re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", cell)) for cell in cells}
    digits = [0 if "@" in cell else sum(map(str.isdigit, cell)) for cell in cells]
    return len(shapes) == 1 and all(map(_could_be_a_number, cells)) and max(digits) - min(digits) <= 1


def _counts_rows(column: Sequence[str]) -> bool:
    return list(column) == [str(number + 1) for number in range(len(column))]


def _likeness_to_ids(column: Sequence[str]) -> tuple[bool, bool, bool, bool, bool]:
    """Ids all differ, and hold a digit or are addresses. Numbers come before addresses, and a mark is too short."""
    numbered = bool(column) and all(map(_could_be_a_number, column)) and not _counts_rows(column)
    differ, is_one_word = bool(column) and len(set(column)) == len(column), not any(" " in cell for cell in column)
    is_number = numbered and not any("@" in cell for cell in column)
    is_long = is_number and all(len(cell) > 3 for cell in column)
    return differ, numbered, is_number, is_long, is_one_word and not numbered and not _counts_rows(column)


def _without_names(cells: list[str]) -> list[str]:
    """From lines such as `s1001 Ada Lovelace`. An id such as `AB 1001` keeps its space."""
    numbers = [[word for word in cell.split() if _could_be_a_number(word)] for cell in cells]
    if any(len(found) != 1 for found in numbers):
        return cells
    rest = {cell.replace(found[0], "").strip() for cell, found in zip(cells, numbers, strict=True)}
    are_names = len(rest) > 1 and any(len(name) > (4 if name.isupper() else 2) for name in rest)
    return [found[0].strip("()[]:") for found in numbers] if are_names else cells
