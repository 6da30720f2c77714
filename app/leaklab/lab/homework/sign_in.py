"""The tokens and short codes by which a class's people come in. The store holds only their hashes."""

import base64
import hashlib
import hmac
import secrets
import time
from typing import NamedTuple

import sqlalchemy as sa

from leaklab.errors import ConflictError, ForbiddenError
from leaklab.lab.homework import queries
from leaklab.lab.homework.model import Assignment, Member, Role, TermClass
from leaklab.lab.homework.queries import MEMBERS, ClassTables
from leaklab.lab.homework.roster import MOST_STUDENTS, id_key
from leaklab.lab.store.tables import member_tokens, members
from leaklab.lab.store.tokens import CODE_SYMBOLS, digest, digest_of_sent, new_token, tidy_code
from leaklab.lab.store.uploads import DAY_SECONDS
from leaklab.words import shorten

SHORT_CODE_LENGTH = 8
MOST_DEVICES = 20
"""Signing in on one more ends the oldest sign-in, but never a link that was handed out."""
PLATFORM_SIGN_IN_SECONDS = 2 * DAY_SECONDS
"""Whoever has left a platform's course is out of its class after this long."""


class Identity(NamedTuple):
    term_class: TermClass
    assignment: Assignment | None
    """Where the code that was given is an assignment's."""
    member: Member
    token: str

    @property
    def short_code(self) -> str | None:
        return short_code_of(self.token) if _has_short_codes(self.member) else None


def short_code_of(token: str) -> str:
    """Made from the token, so that a student's page can show it although the store cannot."""
    number, base = (
        int.from_bytes(hmac.digest(token.encode(errors="replace"), b"short code", "sha256")),
        len(CODE_SYMBOLS),
    )
    return "".join(CODE_SYMBOLS[number // base**place % base] for place in range(SHORT_CODE_LENGTH))


def _has_short_codes(member: Member) -> bool:
    return member.role == "student" and member.platform_user is None


def _short_code_hash(short_code: str, key: str) -> str:
    """A short code has few bits, so its hash is a slow one."""
    return hashlib.pbkdf2_hmac("sha256", short_code.encode(errors="replace"), key.encode(), 2000).hex()


class SignIns(ClassTables):
    def identify(self, code: str, token: str | None) -> Identity:
        with self.database.reading() as db:
            term_class = queries.class_of(db, code)
            own = {"class_code": term_class.code, "hash": digest_of_sent(token)}
            held = db.execute(member_tokens.select().filter_by(**own)).first()
            if held is None or token is None:
                raise ForbiddenError(
                    "This link does not open this class. It may have been replaced. Students and assistants get a "
                    "new one from the teacher, and a teacher from whoever runs this lab."
                )
            member = Member(*db.execute(MEMBERS.filter_by(class_code=term_class.code, key=held.member)).one())
            assignment = queries.assignment_of(db, code) if code in term_class.assignments else None
        if member.platform_user and held.issued + PLATFORM_SIGN_IN_SECONDS < time.time():
            raise ForbiddenError("Your sign-in has ended. Open Leak Lab from your course again.")
        if _has_short_codes(member) and not (held.short_code_hash and member.joined):
            hashed = _short_code_hash(short_code_of(token), member.key)
            with self.changing(term_class.code) as db:
                db.execute(member_tokens.update().filter_by(**own).values(short_code_hash=hashed))
                db.execute(_member(member).values(joined=True))
        return Identity(term_class, assignment, member, token)

    def join(self, code: str, student_id: str) -> Identity:
        with self.changing(self._class_code(code)) as db:
            term_class = queries.class_of(db, code)
            _refuse_for_a_platform(term_class)
            if term_class.has_roster:
                raise ForbiddenError(
                    "This class has a roster, so an id alone does not open it. Use the link that your teacher sent "
                    "you, or ask them for one.",
                    field="student_id",
                )
            if db.execute(MEMBERS.filter_by(class_code=term_class.code, id_key=id_key(student_id))).first():
                raise ConflictError(
                    f"The id “{shorten(student_id)}” is taken. If it is yours, carry on with your private link or "
                    "short code. If you have neither, ask your teacher for a new link.",
                    field="student_id",
                )
            (key,) = add_members(db, term_class.code, "student", [student_id])
            token = add_token(db, term_class.code, key, lasts=True)
        return self.identify(code, token)

    def sign_in(self, code: str, student_id: str, short_code: str) -> Identity:
        """A token for one more device."""
        refusal = ForbiddenError(
            "That id and short code do not go together. Check both, or ask your teacher for a new link.",
            field="short_code",
        )
        with self.database.reading() as db:
            own = {"class_code": queries.class_of(db, code).code}
            key = db.scalar(sa.select(members.c.key).filter_by(**own, id_key=id_key(student_id))) or ""
        given = {"member": key, "short_code_hash": _short_code_hash(tidy_code(short_code), key)}
        with self.changing(own["class_code"]) as db:
            if not (held := db.execute(member_tokens.select().filter_by(**own, **given)).first()):
                raise refusal
            token = add_token(db, own["class_code"], key, lasts=False, given_by=held.given_by)
        return self.identify(code, token)

    def sign_out(self, member: Member) -> None:
        """A tab cannot reach a frame's cookie, nor a frame a tab's. So all cookies of this person end here."""
        with self.changing(member.class_code) as db:
            db.execute(_member(member).values(sign_outs=members.c.sign_outs + 1))

    def reissue(
        self, by: Member, key: str, *, staff: bool = False, leaked: bool = False, replaces: int | None = None
    ) -> Identity:
        """A new link, which ends all that the person had. `replaces` is their `links` as the asker saw it."""
        with self.changing(by.class_code) as db:
            term_class, member = (
                queries.class_of(db, by.class_code),
                queries.member_of(db, by.class_code, key, staff=staff),
            )
            _refuse_for_a_platform(term_class)
            if replaces not in (None, member.links):
                raise ConflictError(
                    "They have just got a new link, and it still works. To end it too, reissue it again."
                )
            token = replace_link(db, member, None if staff else by.key)
            what = f"Replaced the link of {member.label}" if staff else "Replaced their link"
            if leaked:
                end_links_from(db, member)
                what += ", and ended the students' links that were got with it"
            queries.note_action(db, by, what, None if staff else member)
            member = queries.member_of(db, by.class_code, key, staff=staff)
        return Identity(term_class, None, member, token)

    def student_tokens(self, by: Member, staff_token: str) -> list[tuple[Member, str]]:
        """Made from the asker's own token, so that they are the same each time although the store has none."""

        def token_of(student: Member) -> str:
            made = hmac.digest(staff_token.encode(), f"{student.key} {student.links}".encode(), "sha256")
            return base64.urlsafe_b64encode(made[:24]).decode()

        with self.changing(by.class_code) as db:
            _refuse_for_a_platform(queries.class_of(db, by.class_code))
            tokens = [(student, token_of(student)) for student in queries.students_of(db, by.class_code)]
            known = set(db.scalars(sa.select(member_tokens.c.hash).filter_by(class_code=by.class_code)))
            rows = [{"member": student.key, "hash": digest(token)} for student, token in tokens]
            if new := [row for row in rows if row["hash"] not in known]:
                common = {"class_code": by.class_code, "issued": time.time(), "lasts": True, "given_by": by.key}
                db.execute(member_tokens.insert().values(common), new)
            queries.note_action(db, by, "Downloaded the students' links")
        return tokens

    def _class_code(self, code: str) -> str:
        with self.database.reading() as db:
            return queries.class_of(db, code).code


def _member(member: Member) -> sa.Update:
    return members.update().filter_by(class_code=member.class_code, key=member.key)


def _refuse_for_a_platform(term_class: TermClass) -> None:
    if term_class.platform:
        raise ForbiddenError("This class signs in through its course's own site. Open Leak Lab from there.")


def end_links_from(db: sa.Connection, staff: Member) -> None:
    """Whoever has seen a student's link can answer as them."""
    db.execute(member_tokens.delete().filter_by(class_code=staff.class_code, given_by=staff.key))


def replace_link(db: sa.Connection, member: Member, given_by: str | None = None) -> str:
    db.execute(member_tokens.delete().filter_by(class_code=member.class_code, member=member.key))
    db.execute(_member(member).values(links=members.c.links + 1))
    token = add_token(db, member.class_code, member.key, lasts=True, given_by=given_by)
    if _has_short_codes(member):
        own = member_tokens.update().filter_by(class_code=member.class_code, hash=digest(token))
        db.execute(own.values(short_code_hash=_short_code_hash(short_code_of(token), member.key)))
    return token


def add_members(db: sa.Connection, class_code: str, role: Role, ids: list[str], **more: object) -> list[str]:
    """Returns their keys."""
    present = db.scalar(sa.select(sa.func.count()).select_from(members).filter_by(class_code=class_code, role=role))
    if (present or 0) + len(ids) > MOST_STUDENTS:
        raise ConflictError(f"A class takes {MOST_STUDENTS:,} {role}s. The teacher can copy it for the rest.")
    rows = [{"key": secrets.token_hex(8), "shown_id": one, "secret": secrets.token_hex(32)} for one in ids]
    if role == "student" and not more:
        rows = [row | {"id_key": id_key(row["shown_id"])} for row in rows]
    if rows:
        db.execute(members.insert().values(class_code=class_code, role=role, **more), rows)
    return [row["key"] for row in rows]


def add_token(db: sa.Connection, class_code: str, key: str, *, lasts: bool, given_by: str | None = None) -> str:
    own, token = {"class_code": class_code, "member": key}, new_token()
    devices = db.scalars(sa.select(member_tokens.c.hash).filter_by(**own, lasts=False).order_by("issued")).all()
    if len(devices) >= MOST_DEVICES:
        db.execute(member_tokens.delete().filter_by(**own, hash=devices[0]))
    row = {"hash": digest(token), "issued": time.time(), "lasts": lasts, "given_by": given_by}
    db.execute(member_tokens.insert().values(own | row))
    return token
