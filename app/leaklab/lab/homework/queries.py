"""The reads and small writes that the storage of classes, of sign-ins and of homework share."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import fields
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from leaklab.errors import NotFoundError
from leaklab.lab.homework.model import Assignment, HandIn, Marking, Member, Override, OwnDeadline, TermClass
from leaklab.lab.homework.plan import SetItem
from leaklab.lab.homework.work import StudentWork
from leaklab.lab.store.database import Database
from leaklab.lab.store.tables import (
    assignments,
    classes,
    deadlines,
    hand_ins,
    members,
    overrides,
    staff_actions,
    unsent_marks,
)
from leaklab.lab.store.uploads import DAY_SECONDS
from leaklab.words import shorten

ITEMS = TypeAdapter(list[SetItem])
MEMBERS = sa.select(*(members.c[field.name] for field in fields(Member)))
_HAND_IN = [hand_ins.c[name] for name in HandIn._fields]


class ClassTables:
    """Every method of a subclass is one transaction, so what it acknowledges survives a crash."""

    def __init__(self, database: Database, days: float) -> None:
        self.database, self.days = database, days

    def expiry(self, due: float) -> float:
        return max(due, time.time()) + DAY_SECONDS * self.days

    def changing(self, class_code: str, *, erase: bool = False) -> AbstractContextManager[sa.Connection]:
        return self.database.writing(f"class {class_code}", erase=erase)

    def keep_for_the_last_deadline(self, db: sa.Connection, class_code: str) -> None:
        own = sa.select(assignments.c.code).filter_by(class_code=class_code, is_deleted=False)
        due, extra, extended = (
            db.scalar(sa.select(sa.func.max(column)).where(condition)) or 0
            for column, condition in (
                (assignments.c.due, assignments.c.code.in_(own)),
                (members.c.extra_seconds, members.c.class_code == class_code),
                (deadlines.c.extension, deadlines.c.assignment.in_(own)),
            )
        )
        db.execute(classes.update().filter_by(code=class_code).values(expires=self.expiry(max(due + extra, extended))))


def unknown_code(code: str) -> NotFoundError:
    return NotFoundError(
        f"There is no class or assignment with the code “{shorten(code, 12)}”. Check it against your teacher's link. "
        "It may also have been deleted, or have expired.",
        field="code",
        value=code,
    )


def class_of(db: sa.Connection, code: str) -> TermClass:
    """By its own code, or by that of one of its assignments."""
    own = db.scalar(sa.select(assignments.c.class_code).filter_by(code=code, is_deleted=False)) or code
    row = db.execute(classes.select().filter_by(code=own)).first()
    if row is None or row.expires <= time.time():
        raise unknown_code(code)
    codes = sa.select(assignments.c.code).filter_by(class_code=own, is_deleted=False).order_by("due", "code")
    return TermClass(row.code, row.title, row.expires, row.has_roster, row.platform, tuple(db.scalars(codes)))


def assignment_of(db: sa.Connection, code: str) -> Assignment:
    if (row := db.execute(assignments.select().filter_by(code=code, is_deleted=False)).mappings().first()) is None:
        raise unknown_code(code)
    own: dict[str, Any] = {field.name: row[field.name] for field in fields(Assignment)}
    own["items"] = _items(row["items"])
    return Assignment(**own)


@lru_cache(maxsize=64)
def _items(text: str) -> list[SetItem]:
    return ITEMS.validate_json(text)


def member_of(db: sa.Connection, class_code: str, key: str, *, staff: bool = False) -> Member:
    row = db.execute(MEMBERS.filter_by(class_code=class_code, key=key)).first()
    if row is None or (row.role != "student") != staff:
        raise NotFoundError(
            f"This class has no such {'assistant' if staff else 'student'}. They may have been deleted."
        )
    return Member(*row)


def students_of(db: sa.Connection, class_code: str) -> list[Member]:
    found = (Member(*row) for row in db.execute(MEMBERS.filter_by(class_code=class_code, role="student")))
    return sorted(found, key=lambda student: "".join(student.label.casefold().split()))


def deadlines_of(db: sa.Connection, **which: str) -> defaultdict[str, OwnDeadline]:
    rows = db.execute(deadlines.select().filter_by(**which))
    return defaultdict(OwnDeadline, {row.student: OwnDeadline(row.extension, row.shown_until) for row in rows})


def _overrides_of(db: sa.Connection, **which: str) -> defaultdict[str, dict[int, Override]]:
    found: defaultdict[str, dict[int, Override]] = defaultdict(dict)
    for row in db.execute(overrides.select().filter_by(**which)):
        found[row.student][row.task] = Override(row.points, row.comment)
    return found


def work_of(db: sa.Connection, assignment: Assignment, student: Member, now: float) -> StudentWork:
    own = {"assignment": assignment.code, "student": student.key}
    rows = db.execute(sa.select(*_HAND_IN).filter_by(**own).order_by("received")).all()
    deadline, corrected = deadlines_of(db, **own)[student.key], _overrides_of(db, **own)[student.key]
    return StudentWork(assignment, student, map(as_hand_in, rows), deadline, corrected, now)


def everyones_work(db: sa.Connection, assignment: Assignment, students: Sequence[Member]) -> Iterator[StudentWork]:
    """One student at a time, in no order, and without the answers themselves: a large class would not fit in memory."""
    own, now, left = {"assignment": assignment.code}, time.time(), {student.key: student for student in students}
    due, corrected = deadlines_of(db, **own), _overrides_of(db, **own)
    code, query = assignment.code, sa.select(*_HAND_IN[1:-1]).filter_by(**own).order_by("student", "task", "received")
    for key, rows in groupby(db.execute(query.execution_options(yield_per=2000)), itemgetter(0)):
        if student := left.pop(key, None):
            given = [HandIn(code, key, task, received, text and _marking(text)) for _, task, received, text in rows]
            yield StudentWork(assignment, student, given, due[key], corrected[key], now)
    for key, student in left.items():
        yield StudentWork(assignment, student, (), due[key], corrected[key], now)


def as_hand_in(row: Sequence[Any]) -> HandIn:
    assignment, student, task, received, marking, *given = row
    return HandIn(assignment, student, task, received, marking and _marking(marking), *given)


_marking = lru_cache(maxsize=1024)(Marking.model_validate_json)
"""Most of a class's markings are alike."""


def close_what_was_shown(db: sa.Connection, assignment: Assignment, students: Sequence[Member]) -> None:
    """Before a deadline moves, so that nobody can read an answer and then change their own."""
    now, own = time.time(), deadlines_of(db, assignment=assignment.code)
    overdue = [one.key for one in students if own.get(one.key, OwnDeadline()).due(assignment, one) < now]
    if overdue and assignment.has_hidden_answers:
        set_deadlines(db, assignment.code, overdue, shown_until=now)


def set_deadlines(db: sa.Connection, code: str, keys: Collection[str], **values: float | None) -> None:
    known = set(db.scalars(sa.select(deadlines.c.student).filter_by(assignment=code)))
    db.execute(deadlines.update().filter_by(assignment=code).where(deadlines.c.student.in_(keys)).values(values))
    if new := [{"student": key} for key in keys if key not in known]:
        db.execute(deadlines.insert().values({"assignment": code, "shown_until": 0} | values), new)


def note_action(db: sa.Connection, by: Member, what: str, student: Member | None = None) -> None:
    number = 1 + (db.scalar(sa.select(sa.func.max(staff_actions.c.number)).filter_by(class_code=by.class_code)) or 0)
    row = {"at": time.time(), "who": by.label, "what": what, "student": student and student.key}
    db.execute(staff_actions.insert().values(class_code=by.class_code, number=number, **row))


def queue_marks(db: sa.Connection, code: str, students: Sequence[Member]) -> None:
    """In the transaction that changes a mark, so that no crash can keep it from the platform."""
    keys = {student.key for student in students if student.platform_user}
    if not keys:
        return
    waiting = unsent_marks.c.assignment == code, unsent_marks.c.student.in_(keys)
    keys -= set(db.scalars(sa.select(unsent_marks.c.student).where(*waiting)))
    db.execute(unsent_marks.update().where(*waiting).values(version=unsent_marks.c.version + 1, next_try=0))
    if keys:
        row = {"assignment": code, "version": 0, "failures": 0, "next_try": 0, "held_until": 0}
        db.execute(unsent_marks.insert().values(row), [{"student": key} for key in keys])


def look_at_waiting_marks_again(db: sa.Connection, code: str) -> None:
    db.execute(unsent_marks.update().filter_by(assignment=code).values(version=unsent_marks.c.version + 1, next_try=0))
