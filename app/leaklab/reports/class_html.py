"""A class's code checks as files that need no server: a table for the teacher, and a page for each student."""

import csv
import re
import time
from collections import Counter
from pathlib import Path

from leaklab.codecheck import wording
from leaklab.codecheck.checking import named
from leaklab.codecheck.report import Place
from leaklab.codecheck.submissions import StudentCheck
from leaklab.engine.export.loading import spreadsheet_text
from leaklab.leaks.catalogue import LEAKS
from leaklab.reports.audit_html import moment, report_style
from leaklab.reports.templating import plain_environment
from leaklab.words import count

STATUSES = {
    "found": "Leaks",
    "unreadable": "Not readable",
    "unsure": "Not sure",
    "no_evaluation": "No model tested",
    "clear": "Clear",
}
_LINES_AROUND = 2


def tally(students: list[StudentCheck]) -> str:
    statuses = Counter[str](student.status for student in students)
    names = STATUSES | {"found": "with leaks", "no_evaluation": "with no tested model"}
    parts = ", ".join(f"{statuses[status]:,} {name.lower()}" for status, name in names.items() if statuses[status])
    text = f"{count(len(students), 'hand-in')}: {parts}."
    return f"{text} {wording.NOT_CHECKED}" if statuses["clear"] else text


def write_report(students: list[StudentCheck], folder: Path) -> None:
    environment, pages = plain_environment(), _page_names(students)
    shared = {
        "style": report_style("check"),
        "made": moment(time.time()),
        "statuses": STATUSES,
        "leaks": LEAKS,
        "named": named,
    }
    folder.mkdir(parents=True, exist_ok=True)
    for student, page in zip(students, pages, strict=True):
        html = environment.get_template("check/student.html").render(
            shared, student=student, lines_at=_lines_at, lessons=wording.LESSONS
        )
        (folder / page).write_bytes(html.encode(errors="replace"))
    kinds = Counter(code for student in students for code in _codes(student))
    index = environment.get_template("check/class.html").render(
        shared,
        rows=list(zip(students, pages, strict=True)),
        tally=tally(students),
        kinds=kinds.most_common(),
        codes=_codes,
    )
    (folder / "index.html").write_bytes(index.encode(errors="replace"))
    # The mark tells Excel that names are in UTF-8.
    with (folder / "summary.csv").open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        table = csv.writer(file)
        table.writerow(
            [
                "student",
                "id",
                "status",
                "findings",
                "large",
                "codes",
                "not_followed",
                "ignore_comments",
                "problems",
                "page",
            ]
        )
        for student, page in zip(students, pages, strict=True):
            findings, doubts = (student.check.findings, student.check.not_followed) if student.check else ([], [])
            counts = [len(findings), sum(each.large for each in findings), " ".join(_codes(student)), len(doubts)]
            row = [
                student.name,
                student.id,
                student.status,
                *counts,
                len(student.comments),
                " ".join(student.problems),
                page,
            ]
            table.writerow(spreadsheet_text(str(each)) for each in row)


def _codes(student: StudentCheck) -> list[str]:
    return list(dict.fromkeys(each.code for each in student.check.findings)) if student.check else []


def _page_names(students: list[StudentCheck]) -> list[str]:
    taken = Counter(["index"])
    names = []
    for student in students:
        stem = re.sub(r"[\W_]+", "-", f"{student.name[:50]} {student.id[:20]}".lower()).strip("-") or "student"
        taken[stem] += 1
        names.append(f"{stem}.html" if taken[stem] == 1 else f"{stem}_{taken[stem]}.html")
    return names


def _lines_at(student: StudentCheck, place: Place) -> list[tuple[int, str]]:
    lines = student.documents[place.file or ""].cells[(place.cell or 1) - 1].split("\n")
    return list(enumerate(lines, 1))[max(place.line - 1 - _LINES_AROUND, 0) : place.line + _LINES_AROUND]
