"""Assignments in the store, with their deadlines, answers and marks."""

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

import sqlalchemy as sa

from leaklab.errors import BusyError, ConflictError, LabError
from leaklab.lab.homework import queries
from leaklab.lab.homework.class_storage import new_class_or_assignment_code, start_class
from leaklab.lab.homework.model import Assignment, HandIn, Marking, Member, Override
from leaklab.lab.homework.plan import SetItem, Task
from leaklab.lab.homework.queries import ClassTables
from leaklab.lab.homework.sign_in import Identity
from leaklab.lab.homework.work import StudentWork
from leaklab.lab.store.tables import assignments, classes, hand_ins, overrides, unsent_marks

MOST_ASSIGNMENTS = 5000
MOST_IN_A_CLASS = 100
T = TypeVar("T")


class PlannedAssignment(NamedTuple):
    title: str
    due: float
    items: list[SetItem]
    course: str | None


class HomeworkStorage(ClassTables):
    def create_alone(self, plan: PlannedAssignment, roster: Sequence[str]) -> Identity:
        """With a class of its own. Returns its teacher."""
        with self.database.writing("classes") as db:
            teacher = start_class(db, plan.title, roster, self.expiry(plan.due))
            assignment = self._insert(db, teacher.member, teacher.term_class.code, plan)
            return teacher._replace(term_class=queries.class_of(db, assignment.code), assignment=assignment)

    def create(self, by: Member, plan: PlannedAssignment) -> Assignment:
        with self.changing(by.class_code) as db:
            if len(queries.class_of(db, by.class_code).assignments) >= MOST_IN_A_CLASS:
                raise ConflictError(f"A class takes {MOST_IN_A_CLASS} assignments. Delete one, or start another class.")
            return self._insert(db, by, new_class_or_assignment_code(db), plan)

    def _insert(self, db: sa.Connection, by: Member, code: str, plan: PlannedAssignment) -> Assignment:
        if (db.scalar(sa.select(sa.func.count()).select_from(assignments)) or 0) >= MOST_ASSIGNMENTS:
            raise BusyError(f"This lab holds {MOST_ASSIGNMENTS:,} assignments, which is its limit. Delete one.")
        row = plan._asdict() | {"items": queries.ITEMS.dump_json(plan.items).decode()}
        db.execute(assignments.insert().values(code=code, class_code=by.class_code, case_salt=f" {code}", **row))
        queries.note_action(db, by, f"Set “{plan.title}”")
        self.keep_for_the_last_deadline(db, by.class_code)
        return queries.assignment_of(db, code)

    def find(self, code: str) -> Assignment:
        with self.database.reading() as db:
            return queries.assignment_of(db, code)

    def change(self, by: Member, code: str, title: str | None, due: float | None) -> None:
        with self.changing(by.class_code) as db:
            before, own = queries.assignment_of(db, code), assignments.update().filter_by(code=code)
            if title and title != before.title:
                db.execute(own.values(title=title))
                if queries.class_of(db, code).stands_alone:
                    db.execute(classes.update().filter_by(code=code).values(title=title))
                queries.note_action(db, by, f"Renamed “{before.title}” to “{title}”")
            if due is not None and due != before.due:
                queries.close_what_was_shown(db, before, queries.students_of(db, by.class_code))
                db.execute(own.values(due=due))
                queries.look_at_waiting_marks_again(db, code)
                queries.note_action(db, by, f"Moved the deadline of “{before.title}” to {_in_utc(due)}")
                self.keep_for_the_last_deadline(db, by.class_code)

    def delete(self, by: Member, code: str) -> None:
        """The classes' sweep then wipes it."""
        with self.changing(by.class_code) as db:
            queries.note_action(db, by, f"Deleted “{queries.assignment_of(db, code).title}”")
            db.execute(assignments.update().filter_by(code=code).values(is_deleted=True))

    def extend(self, by: Member, code: str, key: str, due: float | None) -> None:
        with self.changing(by.class_code) as db:
            assignment, student = queries.assignment_of(db, code), queries.member_of(db, by.class_code, key)
            queries.close_what_was_shown(db, assignment, [student])
            queries.set_deadlines(db, code, [key], extension=due)
            queries.look_at_waiting_marks_again(db, code)
            what = f"Extended “{assignment.title}” to {_in_utc(due)}" if due else "Took back their extension"
            queries.note_action(db, by, what, student)
            self.keep_for_the_last_deadline(db, by.class_code)

    def override(self, by: Member, code: str, key: str, number: int, new: Override | None) -> None:
        """None goes back to the machine's mark, which is never changed."""
        with self.changing(by.class_code) as db:
            assignment, student = queries.assignment_of(db, code), queries.member_of(db, by.class_code, key)
            task, own = assignment.task(number), {"assignment": code, "student": key, "task": number}
            if new and new.points > round(task.points, 2):
                raise LabError(f"This task has {round(task.points, 2):g} points. Give that or less.", field="points")
            db.execute(overrides.delete().filter_by(**own))
            if new:
                db.execute(overrides.insert().values(**own, points=min(new.points, task.points), comment=new.comment))
            what = f"Gave {new.points:g} for" if new else "Went back to the machine's mark for"
            queries.note_action(db, by, f"{what} task {number} of “{assignment.title}”", student)
            queries.queue_marks(db, code, [student])

    def hand_in(self, student: Member, code: str, task: Task, given: str, received: float) -> HandIn:
        """The latest answer sent again is the same try, so a double click or a lost reply costs nothing."""
        with self.changing(student.class_code) as db:
            so_far = self._work(db, code, student.key, received).of(task)
            if so_far.tried and so_far.tried[-1].given == given:
                return so_far.tried[-1]
            if so_far.override:
                raise ConflictError("The staff have set your mark here, so it takes no more answers. Ask them.")
            if not so_far.tries_left:
                raise ConflictError("You have no tries left here. Your earlier answer stands.")
            own = {"assignment": code, "student": student.key, "task": task.number}
            for refused in (one for one in so_far.hand_ins if not one.counts):
                db.execute(hand_ins.delete().filter_by(**own, received=refused.received))
            # The time is part of the key, and a coarse clock can give two answers the same one.
            received = max([received, *(one.received + 1e-6 for one in so_far.hand_ins)])
            db.execute(hand_ins.insert().values(**own, received=received, given=given))
        return HandIn(code, student.key, task.number, received, None, given)

    def record_marking(self, student: Member, hand_in: HandIn, marking: Marking) -> None:
        which = {name: getattr(hand_in, name) for name in ("assignment", "student", "task", "received")}
        with self.changing(student.class_code) as db:
            unmarked = hand_ins.update().filter_by(**which, marking=None)
            if db.execute(unmarked.values(marking=marking.model_dump_json())).rowcount and not marking.refused:
                queries.queue_marks(db, hand_in.assignment, [student])

    def unmarked(self, before: float) -> list[HandIn]:
        waiting = sa.select(*(hand_ins.c[name] for name in HandIn._fields)).filter_by(marking=None)
        with self.database.reading() as db:
            rows = db.execute(waiting.where(hand_ins.c.received < before).order_by(hand_ins.c.received))
            return [queries.as_hand_in(row) for row in rows]

    def work(self, code: str, key: str) -> StudentWork:
        with self.database.reading() as db:
            return self._work(db, code, key, time.time())

    def term_work(self, class_code: str, key: str) -> list[StudentWork]:
        with self.database.reading() as db:
            return [self._work(db, code, key, time.time()) for code in queries.class_of(db, class_code).assignments]

    def sum_up(self, assignment: Assignment, summary: Callable[[list[Member], Iterator[StudentWork]], T]) -> T:
        """`summary` gets the students in their order, and each one's work in any."""
        with self.database.reading() as db:
            students = queries.students_of(db, assignment.class_code)
            return summary(students, queries.everyones_work(db, assignment, students))

    def unsent(self, code: str) -> dict[str, str]:
        """By student: why their mark has not reached the platform."""
        with self.database.reading() as db:
            rows = db.execute(unsent_marks.select().filter_by(assignment=code))
            return {row.student: row.reason or "It is on its way." for row in rows}

    def _work(self, db: sa.Connection, code: str, key: str, now: float) -> StudentWork:
        assignment = queries.assignment_of(db, code)
        return queries.work_of(db, assignment, queries.member_of(db, assignment.class_code, key), now)


def _in_utc(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%d %b %Y, %H:%M} UTC"
