"""A room's answers as CSV: a row for each student."""

import csv
import io
from collections.abc import Iterator, Mapping

from leaklab.classroom.room import Contest, OwnSplits, Predict, Room, Round
from leaklab.course.challenges import CHALLENGES
from leaklab.course.lessons.questions import QUESTIONS
from leaklab.engine.export import spreadsheet_text

Column = tuple[str, Mapping[int, object]]


def answers_csv(room: Room) -> str:
    students = room.students.values()
    columns: list[Column] = [
        ("student", {one.number: one.number for one in students}),
        ("nickname", {one.number: one.nickname or "" for one in students}),
        ("seed", {one.number: one.seed for one in students}),
        *((f"round {one.number}: {name}", cells) for one in room.rounds for name, cells in _round_columns(one)),
        *((f"mended {slug}", {n: int(n in room.mended.get(slug, ())) for n in room.students}) for slug in CHALLENGES),
    ]
    text = io.StringIO()
    # Quoting all text keeps a nickname with a semicolon in one cell, whatever separator a spreadsheet expects.
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(name for name, _ in columns)
    for number in room.students:
        row = (cells.get(number, "") for _, cells in columns)
        table.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue()


def _round_columns(played: Round) -> Iterator[Column]:
    activity, answers = played.activity, played.answers
    if isinstance(activity, Predict):
        question = QUESTIONS[activity.question]
        yield question.id, {number: question.options[option].text for number, option in answers.items()}
        yield "right", {number: int(option == question.answer) for number, option in answers.items()}
    elif isinstance(activity, OwnSplits):
        scores = {number: played.outcome[str(number)] for number in answers if str(number) in played.outcome}
        yield f"{activity.lab} {activity.fit_on} {activity.arrival}", {n: pair[0] for n, pair in scores.items()}
        yield "honest score", {number: pair[1] for number, pair in scores.items()}
    elif isinstance(activity, Contest):
        yield "tries", {number: best["tries"] for number, best in answers.items()}
        yield "best test score", {number: best["score"] for number, best in answers.items()}
        yield "sealed score", {int(number): score for number, score in played.outcome.get("sealed", {}).items()}
