"""Marks as CSV, as Moodle's and Canvas's grade imports read them, and the students' links for a mail merge."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Literal

from leaklab.engine.export import spreadsheet_text
from leaklab.lab.homework.summaries import ClassView, StudentLine, TermView
from leaklab.words import shorten

GradebookFormat = Literal["moodle", "canvas"]
CANVAS_STUDENT = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]


def assignment_csv(view: ClassView, form: GradebookFormat) -> str:
    if form == "canvas":
        return _canvas([view.title], [view.points], [(one, [one.total]) for one in view.students])
    items = [f"{number}. {shorten(item.title)} ({item.points:g})" for number, item in enumerate(view.items, 1)]
    rows = [
        [
            *(*one.marks, one.total, one.total_on_time),
            *("yes" if one.minutes_late else "no", one.minutes_late),
            *(one.last_answer.isoformat(timespec="seconds") if one.last_answer else "", one.unmarked),
        ]
        for one in view.students
    ]
    headings = [*items, "total", "total_on_time", "late", "minutes_late", "last_answer", "unmarked"]
    return _moodle(headings, view.students, rows)


def term_csv(view: TermView, form: GradebookFormat) -> str:
    if form == "canvas":
        titles = [one.title for one in view.assignments]
        # Canvas finds a column by its heading, so two of one name would both get the first's marks.
        titles = [title if titles.count(title) == 1 else f"{title} [{at}]" for at, title in enumerate(titles, 1)]
        return _canvas(titles, [one.points for one in view.assignments], [(one, one.marks) for one in view.students])
    titles = [f"{number}. {shorten(one.title)} ({one.points:g})" for number, one in enumerate(view.assignments, 1)]
    rows = [[*one.marks, one.total, one.total_on_time, one.unmarked] for one in view.students]
    return _moodle([*titles, "total", "total_on_time", "unmarked"], view.students, rows)


def links_csv(links: Iterable[tuple[str, str]]) -> str:
    return _as_csv([["student_id", "link"], *links])


def _moodle(headings: list[str], students: Sequence[StudentLine], rows: Sequence[Sequence[object]]) -> str:
    """Moodle stops at a grade that is no number, so no mark is left blank."""
    named = any(one.name or one.email for one in students)
    who = ([one.student_id, *([one.name or "", one.email or ""] if named else [])] for one in students)
    body = ([*first, *rest] for first, rest in zip(who, rows, strict=True))
    return _as_csv([["student_id", *(["name", "email"] if named else []), *headings], *body])


def _canvas(titles: list[str], points: list[float], marks: Sequence[tuple[StudentLine, list[float]]]) -> str:
    """`ID` is Canvas's own number, and stays blank: a student's number there could be another student's."""
    rows = ([one.label, "", one.student_id, one.email or one.student_id, "", *own] for one, own in marks)
    return _as_csv([[*CANVAS_STUDENT, *titles], ["Points Possible", "", "", "", "", *points], *rows])


def _as_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    safe = ([spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(safe)
    return text.getvalue()
