"""A platform's course is a class, and a launch makes its person a member."""

import time

import sqlalchemy as sa

from leaklab.errors import NotFoundError
from leaklab.lab.homework import queries
from leaklab.lab.homework.class_storage import insert_class
from leaklab.lab.homework.model import Member, Role
from leaklab.lab.homework.queries import MEMBERS, ClassTables
from leaklab.lab.homework.sign_in import Identity, add_members, add_token
from leaklab.lab.lti.launch import CourseClaim, Launch
from leaklab.lab.store.tables import assignments, classes, hand_ins, members, overrides
from leaklab.words import shorten


class Enrolment(ClassTables):
    def admit(self, platform: str, course: CourseClaim, user: str, role: Role, launch: Launch) -> Identity:
        code = self._class_code(platform, course)
        own = {"class_code": code, "platform_user": user}
        sent = {"name": _one_line(launch.name), "email": _one_line(launch.email), "joined": True}
        with self.changing(code) as db:
            term_class, wanted = queries.class_of(db, code), launch.placed("assignment")
            if wanted and wanted not in term_class.assignments:
                raise NotFoundError(
                    "This link's homework was deleted, or belongs to another course. A teacher can edit the link, "
                    "and pick its content again."
                )
            if not db.execute(members.update().filter_by(**own).values(role=role, **sent)).rowcount:
                add_members(db, code, role, [user], platform_user=user, **sent)
            member = Member(*db.execute(MEMBERS.filter_by(**own)).one())
            if wanted and launch.gradebook and launch.gradebook.lineitem:
                _note_line_item(db, wanted, launch.gradebook.lineitem)
            assignment = queries.assignment_of(db, wanted) if wanted else None
            return Identity(term_class, assignment, member, add_token(db, code, member.key, lasts=False))

    def _class_code(self, platform: str, course: CourseClaim) -> str:
        own = {"platform": platform, "context": course.id}
        kept = sa.select(classes.c.code).filter_by(**own).where(classes.c.expires > time.time())
        with self.database.reading() as db:
            if code := db.scalar(kept):
                return str(code)
        with self.database.writing("classes") as db:
            return db.scalar(kept) or insert_class(db, _one_line(course.title) or "Your course", self.expiry(0), **own)


def _note_line_item(db: sa.Connection, code: str, address: str) -> None:
    """A link that was placed anew has an empty column, so all the marks so far are sent to it."""
    if (assignment := queries.assignment_of(db, code)).line_item != address:
        db.execute(assignments.update().filter_by(code=code).values(line_item=address))
        marked = sa.union(*(sa.select(one.c.student).filter_by(assignment=code) for one in (hand_ins, overrides)))
        keys = set(db.scalars(marked))
        queries.queue_marks(
            db, code, [one for one in queries.students_of(db, assignment.class_code) if one.key in keys]
        )


def _one_line(text: str | None) -> str | None:
    return shorten("".join(filter(str.isprintable, " ".join((text or "").split()))), 120) or None
