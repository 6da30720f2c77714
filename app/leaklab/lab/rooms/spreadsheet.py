"""A room's answers as CSV: a row for each student."""

import csv
import io

from leaklab.engine.export import spreadsheet_text
from leaklab.lab.rooms.room import Column, Room


def answers_csv(room: Room) -> str:
    students = room.students.values()
    columns: list[Column] = [
        ("student", {one.number: one.number for one in students}),
        ("nickname", {one.number: one.nickname or "" for one in students}),
        ("seed", {one.number: one.seed for one in students}),
        *((f"round {one.number}: {name}", cells) for one in room.rounds for name, cells in one.activity.columns(one)),
    ]
    for key, challenge in room.challenges.items():
        name = key if key == challenge.id else f"own {challenge.id}"
        columns.append((f"mended {name}", {n: int(n in room.mended.get(key, ())) for n in room.students}))
    text = io.StringIO()
    # Quoting all text keeps a nickname with a semicolon in one cell, whatever separator a spreadsheet expects.
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(name for name, _ in columns)
    for number in room.students:
        row = (cells.get(number, "") for _, cells in columns)
        table.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue()
