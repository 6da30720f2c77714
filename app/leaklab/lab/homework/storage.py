"""Assignments in the store. Every method is one transaction, so what it acknowledges survives a crash."""

import secrets
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from leaklab.errors import BusyError, ConflictError, ForbiddenError, NotFoundError
from leaklab.lab.homework.model import Assignment, EnrolledStudent, HandIn, Marking
from leaklab.lab.homework.plan import SetItem, Task
from leaklab.lab.homework.roster import MOST_STUDENTS, id_key
from leaklab.lab.homework.work import StudentWork
from leaklab.lab.store.database import Database
from leaklab.lab.store.tables import assignments, enrolled_students, hand_ins, student_tokens
from leaklab.lab.store.tokens import digest, digest_of_sent, new_code, new_token, tidy_code
from leaklab.lab.store.uploads import DAY_SECONDS
from leaklab.words import shorten

CODE_LENGTH = 7
SHORT_CODE_LENGTH = 8
MOST_ASSIGNMENTS = 5000
MOST_DEVICES = 20
"""Signing in on one more ends the oldest sign-in, but never the student's first link."""
_ITEMS = TypeAdapter(list[SetItem])
_WITHOUT_ANSWER = [column for column in hand_ins.c if column is not hand_ins.c.given]


class HomeworkStorage:
    def __init__(self, database: Database, days: float) -> None:
        self._database, self.days = database, days

    def expiry(self, due: float) -> float:
        return max(due, time.time()) + DAY_SECONDS * self.days

    def create(
        self, title: str, due: float, items: list[SetItem], roster: Sequence[str], course: str | None
    ) -> tuple[Assignment, str]:
        """Also returns the teacher's token."""
        token = new_token()
        with self._database.writing("assignments") as db:
            taken = set(db.scalars(sa.select(assignments.c.code)))
            if len(taken) >= MOST_ASSIGNMENTS:
                raise BusyError(f"This lab holds {MOST_ASSIGNMENTS:,} assignments, which is its limit. Delete one.")
            code = new_code(CODE_LENGTH, taken)
            row = {"code": code, "teacher_hash": digest(token), "title": title, "course": course}
            row |= {"items": _ITEMS.dump_json(items).decode()}
            db.execute(assignments.insert().values(**row, due=due, expires=self.expiry(due)))
            _set_roster(db, code, roster)
            return _assignment(db, code), token

    def find(self, code: str) -> Assignment:
        with self._database.reading() as db:
            return _assignment(db, code)

    def identify(self, code: str, token: str | None) -> tuple[Assignment, EnrolledStudent | None]:
        """The student who holds this token, or None for the teacher."""
        with self._database.reading() as db:
            assignment = _assignment(db, code)
            sent = digest_of_sent(token)
            if db.scalar(sa.select(assignments.c.code).filter_by(code=code, teacher_hash=sent)):
                return assignment, None
            if key := db.scalar(sa.select(student_tokens.c.student).filter_by(assignment=code, hash=sent)):
                return assignment, _student(db, code, key)
        raise ForbiddenError("This link does not open this assignment. It may have been replaced: ask the teacher.")

    def change(self, code: str, title: str | None, due: float | None, roster: Sequence[str] | None) -> Assignment:
        with self._changing(code) as db:
            before = _assignment(db, code)
            if due is not None:
                _close_what_was_shown(db, _class_work(db, code))
            new = {"title": title or before.title, "due": before.due if due is None else due}
            db.execute(assignments.update().filter_by(code=code).values(new))
            if roster is not None:
                _set_roster(db, code, roster)
            return _assignment(db, code) if due is None else self._keep_for_the_last_deadline(db, code)

    def delete(self, code: str) -> None:
        with self._changing(code, erase=True) as db:
            db.execute(assignments.delete().filter_by(code=code))

    def sweep(self) -> None:
        with self._database.reading() as db:
            expired = db.scalars(sa.select(assignments.c.code).where(assignments.c.expires <= time.time())).all()
        for code in expired:
            self.delete(code)

    def join(self, code: str, student_id: str) -> tuple[EnrolledStudent, str]:
        with self._changing(code) as db:
            assignment = _assignment(db, code)
            found = db.execute(enrolled_students.select().filter_by(assignment=code, id_key=id_key(student_id))).first()
            shown = shorten(student_id)
            if found and found.short_code:
                raise ConflictError(
                    f"The id “{shown}” has already joined. If that was you, carry on with your private link or short "
                    "code. If you have neither, ask your teacher for a new link.",
                    field="student_id",
                )
            if not found and assignment.has_roster:
                message = f"The id “{shown}” is not on the teacher's list. Check it, or ask your teacher to add it."
                raise ForbiddenError(message, field="student_id")
            return _issue(db, code, found.key if found else _add_students(db, code, [student_id])[0])

    def sign_in(self, code: str, student_id: str, short_code: str) -> tuple[EnrolledStudent, str]:
        """A token for one more device."""
        with self._changing(code) as db:
            _assignment(db, code)
            found = db.execute(enrolled_students.select().filter_by(assignment=code, id_key=id_key(student_id))).first()
            own = found and found.short_code
            if not found or not own or not secrets.compare_digest(digest(own), digest(tidy_code(short_code))):
                message = "That id and short code do not go together. Check both, or ask your teacher for a new link."
                raise ForbiddenError(message, field="short_code")
            return _student(db, code, found.key), _add_token(db, code, found.key)

    def reissue(self, code: str, key: str) -> tuple[EnrolledStudent, str]:
        with self._changing(code) as db:
            _student(db, code, key)
            return _issue(db, code, key)

    def extend(self, code: str, key: str, due: float | None) -> Assignment:
        with self._changing(code) as db:
            _close_what_was_shown(db, [_work(db, _assignment(db, code), key, time.time())])
            db.execute(enrolled_students.update().filter_by(assignment=code, key=key).values(extension=due))
            return self._keep_for_the_last_deadline(db, code)

    def remove(self, code: str, key: str) -> None:
        with self._changing(code, erase=True) as db:
            _student(db, code, key)
            for table in (hand_ins, student_tokens):
                db.execute(table.delete().filter_by(assignment=code, student=key))
            db.execute(enrolled_students.delete().filter_by(assignment=code, key=key))

    def hand_in(self, code: str, key: str, task: Task, given: str, received: float) -> HandIn:
        """The latest answer sent again is the same try, so a double click or a lost reply costs nothing."""
        with self._changing(code) as db:
            so_far = _work(db, _assignment(db, code), key, received).of(task)
            if so_far.tried and so_far.tried[-1].given == given:
                return so_far.tried[-1]
            if not so_far.tries_left:
                raise ConflictError("You have no tries left here. Your earlier answer stands.")
            own = {"assignment": code, "student": key, "task": task.number}
            for refused in (one for one in so_far.hand_ins if not one.counts):
                db.execute(hand_ins.delete().filter_by(**own, received=refused.received))
            # The time is part of the key, and a coarse clock can give two answers the same one.
            received = max([received, *(one.received + 1e-6 for one in so_far.hand_ins)])
            db.execute(hand_ins.insert().values(**own, received=received, given=given))
        return HandIn(code, key, task.number, received, None, given)

    def record_marking(self, hand_in: HandIn, marking: Marking) -> None:
        with self._changing(hand_in.assignment) as db:
            db.execute(_marked(hand_in, marking).filter_by(marking=None))

    def unmarked(self, before: float) -> list[HandIn]:
        waiting = hand_ins.select().filter_by(marking=None).where(hand_ins.c.received < before)
        with self._database.reading() as db:
            return [_as_hand_in(row) for row in db.execute(waiting.order_by(hand_ins.c.received))]

    def work(self, code: str, key: str) -> StudentWork:
        with self._database.reading() as db:
            return _work(db, _assignment(db, code), key, time.time())

    def class_work(self, code: str) -> list[StudentWork]:
        with self._database.reading() as db:
            return _class_work(db, code)

    def _changing(self, code: str, *, erase: bool = False) -> AbstractContextManager[sa.Connection]:
        return self._database.writing(f"assignment {code}", erase=erase)

    def _keep_for_the_last_deadline(self, db: sa.Connection, code: str) -> Assignment:
        extended = db.scalar(sa.select(sa.func.max(enrolled_students.c.extension)).filter_by(assignment=code)) or 0
        expires = self.expiry(max(_assignment(db, code).due, extended))
        db.execute(assignments.update().filter_by(code=code).values(expires=expires))
        return _assignment(db, code)


def _assignment(db: sa.Connection, code: str) -> Assignment:
    row = db.execute(assignments.select().filter_by(code=code)).mappings().first()
    if row is None or row["expires"] <= time.time():
        raise NotFoundError(
            f"There is no assignment with the code “{shorten(code, 12)}”. Check it against your teacher's link. "
            "It may also have been deleted, or have expired.",
            field="code",
            value=code,
        )
    fields = {name: row[name] for name in ("code", "title", "due", "expires", "has_roster", "course")}
    return Assignment(**fields, items=_items(row["items"]))


@lru_cache(maxsize=64)
def _items(text: str) -> list[SetItem]:
    return _ITEMS.validate_json(text)


def _work(db: sa.Connection, assignment: Assignment, key: str, now: float) -> StudentWork:
    own = db.execute(hand_ins.select().filter_by(assignment=assignment.code, student=key).order_by("received")).all()
    return StudentWork(assignment, _student(db, assignment.code, key), map(_as_hand_in, own), now)


def _class_work(db: sa.Connection, code: str) -> list[StudentWork]:
    """The whole class, by id, without the answers themselves."""
    assignment, by_student = _assignment(db, code), defaultdict(list)
    for row in db.execute(sa.select(*_WITHOUT_ANSWER).filter_by(assignment=code).order_by("received")):
        by_student[row.student].append(_as_hand_in(row))
    everyone = sorted(db.execute(enrolled_students.select().filter_by(assignment=code)), key=lambda row: row.id_key)
    return [StudentWork(assignment, _as_student(row), by_student[row.key], time.time()) for row in everyone]


def _marked(hand_in: HandIn, marking: Marking) -> sa.Update:
    which = {name: getattr(hand_in, name) for name in ("assignment", "student", "task", "received")}
    return hand_ins.update().filter_by(**which).values(marking=marking.model_dump_json())


def _close_what_was_shown(db: sa.Connection, class_work: Sequence[StudentWork]) -> None:
    """Before a deadline moves, so that nobody can read the answer and then change their own."""
    for own in (own for work in class_work for own in work.tasks if own.is_blind and not own.is_sealed):
        if (last := own.counted()) and last.marking and not last.marking.answer_shown:
            db.execute(_marked(last, last.marking.model_copy(update={"answer_shown": True})))


def _as_hand_in(row: sa.Row[Any]) -> HandIn:
    marking = row.marking and Marking.model_validate_json(row.marking)
    return HandIn(row.assignment, row.student, row.task, row.received, marking, getattr(row, "given", ""))


def _as_student(row: sa.Row[Any]) -> EnrolledStudent:
    return EnrolledStudent(row.key, row.student_id, row.secret, row.short_code, row.extension)


def _student(db: sa.Connection, code: str, key: str) -> EnrolledStudent:
    if (row := db.execute(enrolled_students.select().filter_by(assignment=code, key=key)).first()) is None:
        raise NotFoundError("This assignment has no such student. They may have been deleted.")
    return _as_student(row)


def _add_students(db: sa.Connection, code: str, ids: Sequence[str]) -> list[str]:
    present = db.execute(
        sa.select(sa.func.count()).select_from(enrolled_students).filter_by(assignment=code)
    ).scalar_one()
    if present + len(ids) > MOST_STUDENTS:
        raise ConflictError(f"An assignment takes {MOST_STUDENTS:,} students. The teacher can copy it for the rest.")
    rows = [
        {"key": secrets.token_hex(8), "student_id": one, "id_key": id_key(one), "secret": secrets.token_hex(32)}
        for one in ids
    ]
    if rows:
        db.execute(enrolled_students.insert().values(assignment=code), rows)
    return [row["key"] for row in rows]


def _set_roster(db: sa.Connection, code: str, roster: Sequence[str]) -> None:
    """Whoever has joined stays, on the list or not. Those on it take its spelling, which the gradebook then has."""
    wanted = {id_key(one): one for one in roster}
    for row in db.execute(enrolled_students.select().filter_by(assignment=code)).all():
        listed = wanted.pop(row.id_key, None)
        if listed is None and not row.short_code:
            db.execute(enrolled_students.delete().filter_by(assignment=code, key=row.key))
        elif listed and listed != row.student_id:
            db.execute(enrolled_students.update().filter_by(assignment=code, key=row.key).values(student_id=listed))
    _add_students(db, code, list(wanted.values()))
    db.execute(assignments.update().filter_by(code=code).values(has_roster=bool(roster)))


def _issue(db: sa.Connection, code: str, key: str) -> tuple[EnrolledStudent, str]:
    """A new short code and link, which end any that the student had."""
    db.execute(student_tokens.delete().filter_by(assignment=code, student=key))
    db.execute(
        enrolled_students.update().filter_by(assignment=code, key=key).values(short_code=new_code(SHORT_CODE_LENGTH))
    )
    return _student(db, code, key), _add_token(db, code, key)


def _add_token(db: sa.Connection, code: str, key: str) -> str:
    own, token = {"assignment": code, "student": key}, new_token()
    held = db.scalars(sa.select(student_tokens.c.hash).filter_by(**own).order_by("issued")).all()
    if len(held) >= MOST_DEVICES:
        db.execute(student_tokens.delete().filter_by(**own, hash=held[1]))
    db.execute(student_tokens.insert().values(**own, hash=digest(token), issued=time.time()))
    return token
