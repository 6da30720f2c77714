"""Marks that wait in the store for a platform. A sender holds one while it sends it, so no other replica does."""

import time
from typing import NamedTuple

import sqlalchemy as sa

from leaklab.lab.homework.queries import ClassTables
from leaklab.lab.store.tables import assignments, unsent_marks

HOLD_SECONDS = 45
"""Longer than a sender's calls can take together. After it, its marks are free for another."""
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 2, 600


class UnsentMark(NamedTuple):
    class_code: str
    assignment: str
    student: str
    version: int
    """It rises with each change of the mark, so that one which changed on its way is sent again."""
    failures: int

    @property
    def row(self) -> sa.ColumnElement[bool]:
        return (unsent_marks.c.assignment == self.assignment) & (unsent_marks.c.student == self.student)


class Outbox(ClassTables):
    def take(self, most: int) -> list[UnsentMark]:
        now = time.time()
        is_due = unsent_marks.c.next_try <= now, unsent_marks.c.held_until <= now
        columns = assignments.c.class_code, *(unsent_marks.c[name] for name in UnsentMark._fields[1:])
        due = sa.select(*columns).join_from(unsent_marks, assignments).where(*is_due)
        with self.database.reading() as db:
            found = [UnsentMark(*row) for row in db.execute(due.order_by("failures", "next_try").limit(most))]
        taken, hold = [], unsent_marks.update().where(*is_due).values(held_until=now + HOLD_SECONDS)
        for class_code in {mark.class_code for mark in found}:
            with self.changing(class_code) as db:
                own = (mark for mark in found if mark.class_code == class_code)
                taken += [mark for mark in own if db.execute(hold.where(mark.row)).rowcount]
        return taken

    def arrived(self, mark: UnsentMark) -> None:
        with self.changing(mark.class_code) as db:
            db.execute(unsent_marks.delete().where(mark.row).filter_by(version=mark.version))
            db.execute(unsent_marks.update().where(mark.row).values(held_until=0, failures=0, reason=None))

    def failed(self, mark: UnsentMark, reason: str) -> None:
        pause = min(FIRST_PAUSE_SECONDS * 2 ** min(mark.failures, 20), LONGEST_PAUSE_SECONDS)
        self.put_back(mark, reason, time.time() + pause, mark.failures + 1)

    def put_back(self, mark: UnsentMark, reason: str, until: float, failures: int = 0) -> None:
        with self.changing(mark.class_code) as db:
            own = unsent_marks.update().where(mark.row)
            db.execute(own.values(held_until=0, failures=failures, reason=reason))
            db.execute(own.filter_by(version=mark.version).values(next_try=until))
