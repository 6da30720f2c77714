"""Classes in the store: their rosters, their staff, and their end."""

import time
from collections.abc import Sequence

import sqlalchemy as sa

from leaklab.errors import BusyError, ConflictError
from leaklab.lab.homework import queries
from leaklab.lab.homework.model import Assignment, Member, StaffAction, TermClass
from leaklab.lab.homework.queries import MEMBERS, ClassTables
from leaklab.lab.homework.roster import id_key
from leaklab.lab.homework.sign_in import Identity, add_members, add_token, end_links_from, replace_link
from leaklab.lab.store import tables
from leaklab.lab.store.tables import assignments, classes, hand_ins, member_tokens, members, staff_actions
from leaklab.lab.store.tokens import new_code
from leaklab.lab.store.uploads import DAY_SECONDS
from leaklab.words import count

CODE_LENGTH = 7
MOST_CLASSES = 5000
MOST_STAFF = 50
STUDENTS_IN_A_DELETION = 20
"""A large class's answers go in parts, so that no write keeps the others waiting."""
OF_A_STUDENT = hand_ins, tables.deadlines, tables.overrides, tables.unsent_marks


class ClassStorage(ClassTables):
    def create(self, title: str, roster: Sequence[str]) -> Identity:
        """Its teacher."""
        with self.database.writing("classes") as db:
            return start_class(db, title, roster, self.expiry(0))

    def find(self, code: str) -> tuple[TermClass, list[Assignment]]:
        with self.database.reading() as db:
            term_class = queries.class_of(db, code)
            return term_class, [queries.assignment_of(db, one) for one in term_class.assignments]

    def change(self, by: Member, title: str | None, roster: Sequence[str] | None) -> None:
        with self.changing(by.class_code, erase=roster is not None) as db:
            term_class = queries.class_of(db, by.class_code)
            if title and title != term_class.title:
                db.execute(classes.update().filter_by(code=by.class_code).values(title=title))
                queries.note_action(db, by, f"Renamed the class to “{title}”")
            if roster is not None:
                if term_class.platform:
                    raise ConflictError("This class has its students from its course's own site.", field="roster")
                _set_roster(db, by.class_code, roster)
                queries.note_action(db, by, f"Saved a roster of {count(len(roster), 'student')}")

    def student(self, class_code: str, key: str) -> Member:
        with self.database.reading() as db:
            return queries.member_of(db, class_code, key)

    def students(self, class_code: str) -> list[Member]:
        with self.database.reading() as db:
            return queries.students_of(db, class_code)

    def staff(self, class_code: str) -> list[Member]:
        with self.database.reading() as db:
            return _staff(db, class_code)

    def link_givers(self, class_code: str) -> set[str]:
        """The keys of the staff who have got students' links that still work."""
        with self.database.reading() as db:
            return set(db.scalars(sa.select(member_tokens.c.given_by).filter_by(class_code=class_code).distinct()))

    def add_assistant(self, by: Member, name: str) -> Identity:
        with self.changing(by.class_code) as db:
            term_class, staff = queries.class_of(db, by.class_code), _staff(db, by.class_code)
            if term_class.platform:
                raise ConflictError("This class has its staff from its course's own site. Add them there.")
            if name.casefold() in (one.label.casefold() for one in staff):
                raise ConflictError(f"“{name}” is on the staff already. Use a name of their own.", field="name")
            if len(staff) >= MOST_STAFF:
                raise ConflictError(f"A class takes a staff of {MOST_STAFF}. Remove somebody first.", field="name")
            (key,) = add_members(db, by.class_code, "assistant", [name])
            queries.note_action(db, by, f"Added the assistant {name}")
            token = add_token(db, by.class_code, key, lasts=True)
            return Identity(term_class, None, queries.member_of(db, by.class_code, key, staff=True), token)

    def remove_assistant(self, by: Member, key: str) -> None:
        with self.changing(by.class_code) as db:
            if (assistant := queries.member_of(db, by.class_code, key, staff=True)).role != "assistant":
                raise ConflictError("A teacher cannot be removed. Their link can be replaced.")
            end_links_from(db, assistant)
            _remove_members(db, by.class_code, [key])
            queries.note_action(db, by, f"Removed the assistant {assistant.label}")

    def replace_teachers_link(self, code: str) -> tuple[str, str]:
        """For the operator, when it is lost. Returns the class's code and the new token."""
        class_code = self.find(code)[0].code
        with self.changing(class_code) as db:
            if queries.class_of(db, code).platform:
                raise ConflictError("This class's teachers sign in through its course's own site.")
            teacher = _staff(db, class_code)[0]
            queries.note_action(db, teacher, "Got a new link from whoever runs the lab")
            return class_code, replace_link(db, teacher)

    def extend_always(self, by: Member, key: str, days: float) -> None:
        with self.changing(by.class_code) as db:
            student = queries.member_of(db, by.class_code, key)
            for code in queries.class_of(db, by.class_code).assignments:
                queries.close_what_was_shown(db, queries.assignment_of(db, code), [student])
                queries.look_at_waiting_marks_again(db, code)
            own = members.update().filter_by(class_code=by.class_code, key=key)
            db.execute(own.values(extra_seconds=days * DAY_SECONDS))
            what = f"Gave a standing extension of {days:g} days" if days else "Ended their standing extension"
            queries.note_action(db, by, what, student)
            self.keep_for_the_last_deadline(db, by.class_code)

    def erase_student(self, by: Member, key: str) -> None:
        with self.changing(by.class_code, erase=True) as db:
            queries.member_of(db, by.class_code, key)
            _remove_members(db, by.class_code, [key])
            queries.note_action(db, by, "Erased a student")

    def actions(self, class_code: str, **about: str) -> list[StaffAction]:
        """The latest first."""
        columns = [staff_actions.c[name] for name in StaffAction._fields]
        query = sa.select(*columns).filter_by(class_code=class_code, **about).order_by(staff_actions.c.number.desc())
        with self.database.reading() as db:
            return [StaffAction(*row) for row in db.execute(query)]

    def delete(self, class_code: str) -> None:
        with self.changing(class_code) as db:
            db.execute(classes.update().filter_by(code=class_code).values(expires=0))
        self.sweep()

    def sweep(self) -> None:
        """Wipes what has expired or was deleted. Nobody can reach either meanwhile, also after a crash."""
        expired = sa.select(classes.c.code).where(classes.c.expires <= time.time())
        ended = assignments.c.is_deleted | assignments.c.class_code.in_(expired)
        with self.database.reading() as db:
            gone = db.execute(sa.select(assignments.c.code, assignments.c.class_code).where(ended)).all()
            whole_classes = db.scalars(expired).all()
        for code, class_code in gone:
            some = sa.select(hand_ins.c.student).filter_by(assignment=code).distinct().limit(STUDENTS_IN_A_DELETION)
            while self._delete_hand_ins(class_code, code, some):
                time.sleep(0.005)  # A lock that is taken again at once would never go to whoever waits for it.
            with self.changing(class_code, erase=True) as db:
                db.execute(assignments.delete().filter_by(code=code).where(ended))
        for class_code in whole_classes:
            with self.changing(class_code, erase=True) as db:
                db.execute(classes.delete().filter_by(code=class_code).where(classes.c.expires <= time.time()))

    def _delete_hand_ins(self, class_code: str, code: str, students: sa.Select[tuple[str]]) -> int:
        with self.changing(class_code) as db:
            some = hand_ins.c.student.in_(db.scalars(students).all())
            return db.execute(hand_ins.delete().filter_by(assignment=code).where(some)).rowcount


def new_class_or_assignment_code(db: sa.Connection) -> str:
    return new_code(CODE_LENGTH, set(db.scalars(sa.select(classes.c.code).union(sa.select(assignments.c.code)))))


def insert_class(db: sa.Connection, title: str, expires: float, **more: str) -> str:
    if (db.scalar(sa.select(sa.func.count()).select_from(classes)) or 0) >= MOST_CLASSES:
        raise BusyError(f"This lab holds {MOST_CLASSES:,} classes, which is its limit. Delete one.")
    code = new_class_or_assignment_code(db)
    db.execute(classes.insert().values(code=code, title=title, expires=expires, **more))
    return code


def start_class(db: sa.Connection, title: str, roster: Sequence[str], expires: float) -> Identity:
    code = insert_class(db, title, expires)
    _set_roster(db, code, roster)
    (key,) = add_members(db, code, "teacher", ["The teacher"])
    teacher = queries.member_of(db, code, key, staff=True)
    return Identity(queries.class_of(db, code), None, teacher, add_token(db, code, key, lasts=True))


def _staff(db: sa.Connection, class_code: str) -> list[Member]:
    """Teachers first."""
    rows = db.execute(MEMBERS.filter_by(class_code=class_code).where(members.c.role != "student"))
    return sorted((Member(*row) for row in rows), key=lambda one: (one.role != "teacher", one.label))


def _set_roster(db: sa.Connection, code: str, roster: Sequence[str]) -> None:
    """Whoever has joined or has a mark stays, listed or not. Those on the list take its spelling."""
    wanted, unlisted, respelled = {id_key(one): one for one in roster}, [], []
    own = sa.select(assignments.c.code).filter_by(class_code=code)
    marked = set(db.scalars(sa.select(tables.overrides.c.student).where(tables.overrides.c.assignment.in_(own))))
    for row in db.execute(members.select().filter_by(class_code=code, role="student")).all():
        listed = wanted.pop(row.id_key, None)
        if listed is None and not row.joined and row.key not in marked:
            unlisted.append(row.key)
        elif listed and listed != row.shown_id:
            respelled.append({"who": row.key, "shown_id": listed})
    if respelled:
        db.execute(members.update().filter_by(class_code=code, key=sa.bindparam("who")), respelled)
    _remove_members(db, code, unlisted)
    add_members(db, code, "student", list(wanted.values()))
    db.execute(classes.update().filter_by(code=code).values(has_roster=bool(roster)))


def _remove_members(db: sa.Connection, class_code: str, keys: list[str]) -> None:
    if not keys:
        return
    codes = db.scalars(sa.select(assignments.c.code).filter_by(class_code=class_code)).all()
    for table in OF_A_STUDENT:
        db.execute(table.delete().where(table.c.assignment.in_(codes), table.c.student.in_(keys)))
    for table, column in ((staff_actions, "student"), (member_tokens, "member"), (members, "key")):
        db.execute(table.delete().filter_by(class_code=class_code).where(table.c[column].in_(keys)))
