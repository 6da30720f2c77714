"""Student ids, and a roster as people paste it. Where a paste can be read in several ways, the teacher picks one."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pydantic import BaseModel, Field

from leaklab.datasets.reading.records import TextRow, filled, is_blank, records
from leaklab.errors import LabError
from leaklab.words import shorten

ID_LENGTH = 100
MOST_STUDENTS = 2000
MOST_LINES = 25 * MOST_STUDENTS
MOST_COLUMNS = 30
"""Ids are looked for in this many of a table's first columns."""
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
_ID_HEADINGS = (
    re.compile(
        r"(student|user|sis|campus|login|net|matric\w*|roll|reg|registration)(user|login)?(ids?|idnumber|numbers?|no|nr)"
        r"|matrikelnummer"
    ),
    re.compile(r"ids?|idnumber"),
    re.compile(r"usernames?|login"),
)
"""The one that a student is likeliest to know comes first. Canvas's plain `ID` is its own."""
_OTHER_HEADING = re.compile(r"students?|e?mails?(address(es)?)?|(first|last|full|sur)?names?")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")


class RosterChoice(BaseModel):
    id: str = Field(description="Send this as `roster_choice`.")
    label: str
    students: int
    first: list[str] = Field(description="The first few ids.")
    left_out: list[str] = Field(description="Each row that gives no student, and why.")


class UnclearRosterError(LabError):
    def __init__(self, choices: list[RosterChoice]) -> None:
        super().__init__("It is not plain where the ids are in this roster. Pick one of the choices.", field="roster")
        self.choices = choices


class RosterReading(NamedTuple):
    name: str
    label: str
    ids: list[str]
    left_out: list[str]
    heading: str = ""

    @property
    def choice(self) -> RosterChoice:
        # So that a choice made for one paste cannot leave rows of another out unseen.
        name = self.name + (f"-less-{len(self.left_out)}" if self.left_out else "")
        first = [shorten(one, 30) for one in self.ids[:3]]
        return RosterChoice(id=name, label=self.label, students=len(self.ids), first=first, left_out=self.left_out)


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


def read_roster(roster: str | Iterable[str], choice: str | None = None) -> list[str]:
    """Each id once, spelled as it first appears."""
    ids: dict[str, str] = {}
    for cell in filter(str.strip, _pasted_ids(roster, choice) if isinstance(roster, str) else roster):
        if _ROUNDED.fullmatch(shown := tidy_id(cell, "roster")):
            message = f"The spreadsheet has rounded an id to {shown}. Make it show every digit, and paste again."
            raise LabError(message, field="roster")
        ids.setdefault(id_key(shown), shown)
        if len(ids) > MOST_STUDENTS:
            raise _too_many()
    return list(ids.values())


def _too_many() -> LabError:
    return LabError(f"A class takes {MOST_STUDENTS:,} students. Start one for each part of it.", field="roster")


def _pasted_ids(text: str, choice: str | None) -> list[str]:
    text = text.replace("\ufeff", "")
    lines = filled([line.strip().strip(",;") for line in text.splitlines()])
    if len(lines) > MOST_LINES:
        raise _too_many()
    if (listed := _plain_list(lines)) is not None:
        return listed
    columns = list(_columns(text))
    if headed := _plain_column(columns):
        return headed.ids
    distinct = {tuple(one.ids): one for one in reversed([*columns, *_lists(lines)]) if one.ids}
    readings = [one for one in reversed(distinct.values()) if len(one.ids) <= MOST_STUDENTS]
    if not readings:
        raise _too_many() if distinct else LabError("The roster has no ids. Paste its rows too.", field="roster")
    for reading in readings:
        if reading.choice.id == choice:
            return reading.ids
    raise UnclearRosterError([reading.choice for reading in readings])


def _plain_list(lines: list[str]) -> list[str] | None:
    """One id on each line, or one line of ids that look alike."""
    if lines[1:] and _heading_rank(lines[0]) is not None and not re.search(r"[\t;,]", lines[0]):
        return [line.strip('"') for line in lines[1:]]
    words = [word.strip('"') for line in lines for word in re.split(r"[\s,;]+", line)]
    if len(words) == len(lines):
        has_no_heading = len(words) < 2 or _looks(words[0]) in map(_looks, words[1:])
        return words if has_no_heading and not any(map(_is_heading, words[:1])) else None
    is_one_row = len(lines) == 1 and all(map(_is_numbered, words))
    return words if is_one_row and len({re.sub(r"\d", "9", re.sub(r"\D+", "a", word)) for word in words}) == 1 else None


def _plain_column(columns: Sequence[RosterReading]) -> RosterReading | None:
    """The column whose heading says that it has the ids, if no row is lost by it."""
    ranked = [(rank, one) for one in columns if (rank := _heading_rank(one.heading)) is not None]
    best = min(ranked, key=lambda pair: pair[0])[1] if ranked else None
    return best if best and best.ids and not best.left_out else None


def _columns(text: str) -> Iterator[RosterReading]:
    tables: dict[str, list[TextRow]] = {}
    for separator in SEPARATORS:
        with suppress(LabError):
            rows = [row for row in records(text, separator) if not is_blank(row.cells)]
            if 2 * sum(len(row.cells) > 1 for row in rows) > len(rows) and (separator != " " or not tables):
                tables[separator] = rows
    for separator, rows in tables.items():
        # A table may have a title above its headings.
        top = next((at for at, row in enumerate(rows[:5]) if any(map(_is_heading, row.cells[:MOST_COLUMNS]))), None)
        above = [_named(row, "it is above the headings") for row in rows[: top or 0] if any(row.cells[1:])]
        for place in range(min(max(len(row.cells) for row in rows), MOST_COLUMNS)):
            name, label = f"{SEPARATORS[separator]}-column-{place + 1}", f"Column {place + 1}"
            label += f" between {SEPARATORS[separator]}" if len(tables) > 1 else ""
            heading = _cell(rows[top or 0], place)
            if top is not None or not _is_numbered(heading):
                ids, left_out = _column(rows[(top or 0) + 1 :], place)
                yield RosterReading(name, f"{label}, headed “{shorten(heading, 30)}”", ids, above + left_out, heading)
            if top is None:
                yield RosterReading(f"{name}-whole", f"{label}, from the first row", *_column(rows, place))


def _column(rows: Sequence[TextRow], place: int) -> tuple[list[str], list[str]]:
    firsts: dict[str, TextRow] = {}
    left_out = []
    for row in rows:
        if not (key := id_key(_cell(row, place))):
            left_out.append(_named(row, "its id is blank"))
        elif (first := firsts.setdefault(key, row)).cells != row.cells:
            left_out.append(_named(row, f"line {first.line:,} has the same id"))
    return [_cell(row, place) for row in firsts.values()], left_out


def _lists(lines: list[str]) -> Iterator[RosterReading]:
    if len(lines) == 1 and all(map(_is_heading, re.split(r"[\t,;]+", lines[0]))):
        return
    has_headings = any(map(_is_heading, re.split(r"[\t,;]+", lines[0])[:MOST_COLUMNS]))
    if not any("\t" in line for line in lines):
        if not _is_numbered(lines[0]):
            yield RosterReading("lines", f"Each line below the heading “{shorten(lines[0], 30)}”", lines[1:], [])
        if not has_headings:
            yield RosterReading("lines-whole", "Each whole line", lines, [])
    text = "\n".join(lines)
    if not has_headings:
        yield RosterReading("cells", "Every cell", filled(re.split(r"[\t\n,;]+", text)), [])
        yield RosterReading("words", "Every word", filled(re.split(r"[\s,;]+", text)), [])
    yield RosterReading("addresses", "The addresses between < and >", re.findall(r"<([^\s<>@]+@[^\s<>@]+)>", text), [])


def _cell(row: TextRow, place: int) -> str:
    return row.cells[place].strip() if place < len(row.cells) else ""


def _named(row: TextRow, why: str) -> str:
    return f"Line {row.line:,} ({shorten(', '.join(filled(row.cells[:4])), 40)}): {why}."


def _heading_rank(cell: str) -> int | None:
    word = re.sub(r"[\W_]", "", cell[:ID_LENGTH].casefold())
    return next((rank for rank, pattern in enumerate(_ID_HEADINGS) if pattern.fullmatch(word)), None)


def _is_heading(cell: str) -> bool:
    word = re.sub(r"[\W_]", "", cell[:ID_LENGTH].casefold())
    return _heading_rank(cell) is not None or bool(_OTHER_HEADING.fullmatch(word))


def _is_numbered(word: str) -> bool:
    return "@" in word or any(map(str.isdigit, word))


def _looks(word: str) -> tuple[bool, bool]:
    return _is_numbered(word), not _is_numbered(word) and word[:1].isupper()
