"""Student ids, and a list of them as people paste it."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence

from leaklab.engine.errors import LabError
from leaklab.engine.words import shorten

ID_LENGTH = 100
MOST_STUDENTS = 2000
_ID_HEADING = re.compile(
    r"(student|user|sis|campus|login|net|matric\w*|roll)?(user|login)?(ids?|idnumber|numbers?|no|nr)|matrikelnummer"
)
_OTHER_HEADING = re.compile(r"(user|student)s?(names?)?|login|e?mails?(address(es)?)?|(first|last|full|sur)?names?")
_BULLET = re.compile(r"^([-*•·]|\d{1,4}[.)])\s+")
_EMAIL = re.compile(r"[^\s<>,;\"]+@[^\s<>,;\"]+")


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
            ids.setdefault(id_key(shown), shown)
        if len(ids) > MOST_STUDENTS:
            message = f"An assignment takes {MOST_STUDENTS:,} students. Set one for each part of the class."
            raise LabError(message, field="roster")
    return list(ids.values())


def _pasted_ids(text: str) -> list[str]:
    lines = [_BULLET.sub("", line.strip(" ")) for line in text.replace("\ufeff", "").splitlines() if line.strip()]
    if lines and _ID_HEADING.fullmatch(_as_heading(lines[0])) and not re.search(r"[\t;,]", lines[0]):
        return [line.strip('"') for line in lines[1:]]
    if re.search(r"<[^\s<>@]+@[^\s<>@]+>", text):
        return _EMAIL.findall(text)
    separator = next((one for one in "\t;," if any(one in line for line in lines)), None)
    try:
        rows = [next(csv.reader([line], delimiter=separator or "\t", skipinitialspace=True), []) for line in lines]
    except csv.Error:
        raise LabError("The roster cannot be read. Put one id on each line.", field="roster") from None
    rows = [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]
    if len(rows) == 1:
        words = rows[0][0].split()
        return words if separator is None and all(map(_could_be_a_number, words)) else rows[0]
    return _from_table(rows) if rows else []


def _from_table(rows: list[list[str]]) -> list[str]:
    headings = list(map(_as_heading, rows[0]))
    named = [at for at, heading in enumerate(headings) if _ID_HEADING.fullmatch(heading)]
    if named or any(map(_OTHER_HEADING.fullmatch, headings)):
        rows = rows[1:]
    columns = [[row[at] if at < len(row) else "" for row in rows] for at in range(max(map(len, rows)))]
    for column in (columns[at] for at in named if at < len(columns)):
        if any(column) and not _counts_rows(column):
            return column
    cells = [cell for row in rows for cell in row if cell]
    if len(columns) > 1 and len(set(map(_shape, cells))) == 1 and all(map(_could_be_a_number, cells)):
        return cells
    return _without_names(max(columns, key=_likeness_to_ids))


def _as_heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _could_be_a_number(word: str) -> bool:
    return "@" in word or (len(word) >= 2 and any(map(str.isdigit, word)))


def _shape(cell: str) -> str:
    return "@" if "@" in cell else re.sub(r"[^\W\d]+", "a", re.sub(r"\d", "9", cell))


def _counts_rows(column: Sequence[str]) -> bool:
    return list(column) == [str(number + 1) for number in range(len(column))]


def _likeness_to_ids(column: Sequence[str]) -> tuple[bool, bool, bool]:
    """Ids all differ, and hold a digit or are addresses. Numbers come before addresses."""
    numbered = all(map(_could_be_a_number, column)) and not _counts_rows(column)
    return len(set(column)) == len(column), numbered, numbered and not any("@" in cell for cell in column)


def _without_names(cells: list[str]) -> list[str]:
    """From lines such as `s1001 Ada Lovelace`. An id such as `AB 1001` keeps its space."""
    numbers = [[word for word in cell.split() if _could_be_a_number(word)] for cell in cells]
    if any(len(found) != 1 for found in numbers):
        return cells
    rest = {cell.replace(found[0], "").strip() for cell, found in zip(cells, numbers, strict=True)}
    are_names = len(rest) > 1 and all(len(name) > 2 and not name.isupper() for name in rest)
    return [found[0] for found in numbers] if are_names else cells
