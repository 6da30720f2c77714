"""Rooms in the store. Every method is one transaction, so what it acknowledges survives a crash."""

import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel

from leaklab.errors import BusyError, ConflictError, ForbiddenError, NotFoundError
from leaklab.lab.course.course import Course
from leaklab.lab.rooms.activities import ACTIVITY
from leaklab.lab.rooms.activities.lobby import Lobby
from leaklab.lab.rooms.model import TEACHER, Activity, AnyRound, Room, Round, SeatedStudent, distinct_nickname
from leaklab.lab.store.database import Database
from leaklab.lab.store.tables import StorableText, answers, ended_rooms, mended, rooms, rounds, seated_students
from leaklab.lab.store.tokens import digest, digest_of_sent, new_code, new_token
from leaklab.words import shorten

T = TypeVar("T")

CODE_LENGTH = 5
MOST_ROOMS = 1000
MOST_STUDENTS = 500
LAST_SEAT = 4 * MOST_STUDENTS
MOST_ROUNDS = 200
REMEMBERED_ENDINGS = 10_000
"""The codes of this many ended rooms are kept, to tell them from a typing mistake."""

# Built once, because a hall runs these thousands of times.
_CODE, _TEXT = sa.bindparam("code", type_=StorableText), sa.bindparam("text", type_=StorableText)
_NUMBER, _WHO = sa.bindparam("number", type_=sa.Integer), sa.bindparam("who", type_=sa.Integer)
_ROOM = rooms.select().where(rooms.c.code == _CODE)
_STUDENT_BY_TOKEN = sa.select(seated_students.c.number).filter_by(
    room=_CODE, token_hash=sa.bindparam("digest"), state="seated"
)
_LATEST_ROUNDS = rounds.select().where(rounds.c.room == _CODE).order_by(rounds.c.number.desc())
_CURRENT_ROUND = _LATEST_ROUNDS.limit(1)
_IN_ROUND = (answers.c.room == _CODE) & (answers.c.round == _NUMBER)
_OWN_ANSWER = sa.select(answers.c.value).where(_IN_ROUND, answers.c.student == _WHO)
_NEXT_POSITION = sa.select(sa.func.coalesce(sa.func.max(answers.c.position), 0) + 1).where(_IN_ROUND).scalar_subquery()
_FIRST_ANSWER = answers.insert().values(room=_CODE, round=_NUMBER, student=_WHO, value=_TEXT, position=_NEXT_POSITION)
_CHANGED_ANSWER = answers.update().where(_IN_ROUND, answers.c.student == _WHO).values(value=_TEXT)


class RoomEndedError(NotFoundError):
    title = "This room has ended"


class RoomStorage:
    def __init__(self, database: Database, hours: float, find_course: Callable[[str], Course] | None = None) -> None:
        self._database, self._hours, self._find_course = database, hours, find_course

    def next_expiry(self) -> float:
        return time.time() + 3600 * self._hours

    def create(self, course_id: str | None = None) -> tuple[str, str, float]:
        """The code, the teacher's token, and when the room expires."""
        self.sweep()
        token, expires = new_token(), self.next_expiry()
        with self._database.writing("rooms") as db:
            taken = set(db.scalars(sa.select(rooms.c.code)))
            if len(taken) >= MOST_ROOMS:
                raise BusyError(
                    f"This lab has {MOST_ROOMS:,} rooms open, which is its limit. Delete one, or try later."
                )
            taken |= set(db.scalars(sa.select(ended_rooms.c.code)))
            code = new_code(CODE_LENGTH, taken)
            db.execute(rooms.insert().values(code=code, teacher_hash=digest(token), expires=expires, course=course_id))
            db.execute(rounds.insert().values(room=code, number=0, activity=Lobby().model_dump_json()))
        return code, token, expires

    def sweep(self) -> None:
        with self._database.reading() as db:
            expired = db.scalars(sa.select(rooms.c.code).where(rooms.c.expires <= time.time())).all()
        for code in expired:
            self._end(code, "expired")

    def is_locked(self, code: str) -> bool:
        """Raises if there is no such room."""
        with self._database.reading() as db:
            return bool(self._room(db, code).locked)

    def course_id(self, code: str) -> str | None:
        with self._database.reading() as db:
            course_id: str | None = self._room(db, code).course
        return course_id

    def course(self, code: str) -> Course | None:
        return self._course(self.course_id(code))

    def _course(self, course_id: str | None) -> Course | None:
        return self._find_course(course_id) if course_id and self._find_course else None

    def identify(self, code: str, token: str | None) -> int:
        """The number of the student who holds this token, or TEACHER."""
        with self._database.reading() as db:
            room = self._room(db, code)
            sent = digest_of_sent(token)
            if secrets.compare_digest(room.teacher_hash, sent):
                return TEACHER
            if number := db.scalar(_STUDENT_BY_TOKEN, {"code": code, "digest": sent}):
                return int(number)
        raise ForbiddenError("You have no seat in this room, or no longer. Join the room again.")

    def join(self, code: str, nickname: str | None) -> tuple[SeatedStudent, str]:
        token = new_token()
        with self._changing(code) as db:
            if self._room(db, code).locked:
                raise ForbiddenError("This room is locked. Ask your teacher to unlock it.")
            seats = db.execute(sa.select(*seated_students.c["nickname", "state"]).filter_by(room=code)).all()
            if sum(seat.state != "freed" for seat in seats) >= MOST_STUDENTS or len(seats) >= LAST_SEAT:
                raise ConflictError(
                    f"This room is full: it takes {MOST_STUDENTS} students. Ask your teacher to free a seat, or share "
                    "a neighbour's screen."
                )
            number = len(seats) + 1
            nickname = nickname and distinct_nickname(nickname, number, filter(None, (one.nickname for one in seats)))
            seat = {"room": code, "number": number, "token_hash": digest(token), "nickname": nickname}
            db.execute(seated_students.insert(), seat)
        return SeatedStudent(number, nickname), token

    def remove_nickname(self, code: str, number: int) -> None:
        removed = seated_students.c.nickname_removed | seated_students.c.nickname.is_not(None)
        removal = (
            seated_students.update().filter_by(room=code, number=number).values(nickname_removed=removed, nickname=None)
        )
        with self._changing(code, erase=True) as db:
            if not db.execute(removal).rowcount:
                raise _no_student(number)

    def leave(self, code: str, number: int) -> None:
        """Also in a frame or a tab that holds the token too. Their answers stay."""
        with self._changing(code) as db:
            db.execute(
                seated_students.update().filter_by(room=code, number=number, state="seated").values(state="left")
            )

    def free_seat(self, code: str, number: int) -> None:
        """With its nickname and its answers, but for those in rounds that were closed."""
        seat = seated_students.update().filter_by(room=code, number=number).where(seated_students.c.state != "freed")
        hidden = sa.select(rounds.c.number).filter_by(room=code, stage="open")
        with self._changing(code, erase=True) as db:
            if not db.execute(seat.values(state="freed", nickname=None)).rowcount:
                raise _no_student(number)
            db.execute(answers.delete().filter_by(room=code, student=number).where(answers.c.round.in_(hidden)))
            db.execute(mended.delete().filter_by(room=code, student=number))

    def lock(self, code: str, locked: bool) -> None:
        with self._changing(code) as db:
            db.execute(rooms.update().filter_by(code=code).values(locked=locked))

    def delete(self, code: str) -> None:
        self._end(code, "deleted")

    def start_round(self, code: str, activity: Activity, outcome: BaseModel | None = None) -> None:
        start = {"activity": activity.model_dump_json()} | ({"outcome": outcome.model_dump_json()} if outcome else {})
        with self._changing(code) as db:
            number = self._round(db, code).number + 1
            if number > MOST_ROUNDS:
                raise ConflictError(f"A room takes {MOST_ROUNDS} rounds. Download its answers and open a new one.")
            db.execute(rounds.insert().values(room=code, number=number, **start))

    def resume_contest(self, code: str) -> None:
        """The contest that was left becomes the latest round, with its entries."""
        with self._changing(code) as db:
            current = self._round(db, code).number
            if (left := _left_contest(db, code, current)) is None:
                raise ConflictError("No contest was left with sealed entries. Start a new one.")
            db.execute(rounds.update().filter_by(room=code, number=left).values(number=current + 1))
            db.execute(answers.update().filter_by(room=code, round=left).values(round=current + 1))

    def change_round(self, code: str, change: Callable[[AnyRound], AnyRound], number: int | None = None) -> AnyRound:
        """`change` is given that round, or the current one, without its answers. It returns the round to keep."""
        with self._changing(code) as db:
            before = self._round(db, code, number)
            if (after := change(before)) != before:
                new = {"activity": after.activity.model_dump_json(), "outcome": after.outcome.model_dump_json()}
                changing = rounds.update().filter_by(room=code, number=before.number)
                db.execute(changing.values(stage=after.stage, unfinished=after.unfinished, **new))
        return after

    def answer(self, code: str, student: int, decide: Callable[[AnyRound, Any], T]) -> T:
        """`decide` is given the current round and this student's answer so far, and returns the answer to keep."""
        with self._changing(code) as db:
            current = self._round(db, code)
            key = {"code": code, "number": current.number, "who": student}
            earlier, answer_type = db.scalar(_OWN_ANSWER, key), current.activity.answer_type
            value = decide(current, None if earlier is None else answer_type.validate_json(earlier))
            keeping = _FIRST_ANSWER if earlier is None else _CHANGED_ANSWER
            db.execute(keeping, key | {"text": answer_type.dump_json(value).decode()})
        return value

    def record_mended(self, code: str, student: int, challenge: str) -> None:
        row = {"room": code, "student": student, "challenge": challenge}
        with self._changing(code) as db:
            self._room(db, code)
            if db.execute(mended.select().filter_by(**row)).first() is None:
                db.execute(mended.insert(), row)

    def current_round(self, code: str) -> AnyRound:
        """Without its answers."""
        with self._database.reading() as db:
            return self._round(db, code)

    def load_round(self, code: str, number: int | None = None) -> AnyRound:
        """That round, or the current one, with its answers."""
        with self._database.reading() as db:
            return _with_answers(db, code, self._round(db, code, number))

    def own_round(self, code: str, number: int, student: int) -> AnyRound:
        """With only this student's answer."""
        with self._database.reading() as db:
            played = self._round(db, code, number)
            if (own := db.scalar(_OWN_ANSWER, {"code": code, "number": number, "who": student})) is not None:
                played.answers[student] = played.activity.answer_type.validate_json(own)
        return played

    def unfinished_rounds(self) -> list[tuple[str, int]]:
        with self._database.reading() as db:
            return [(row.room, row.number) for row in db.execute(rounds.select().where(rounds.c.unfinished))]

    def load(self, code: str, last_rounds: int = 2) -> Room:
        """Screens need the current round, and the one before it when a question is asked again."""
        with self._database.reading() as db:
            room = self._room(db, code)
            latest = db.execute(_LATEST_ROUNDS.limit(last_rounds), {"code": code}).all()
            played = [_with_answers(db, code, _as_round(row)) for row in reversed(latest)]
            seated = {
                row.number: SeatedStudent(row.number, row.nickname, row.nickname_removed, row.state)
                for row in db.execute(seated_students.select().filter_by(room=code).order_by(seated_students.c.number))
            }
            mended_by: dict[str, set[int]] = defaultdict(set)
            for row in db.execute(mended.select().filter_by(room=code)):
                mended_by[row.challenge].add(row.student)
            left = _left_contest(db, code, played[-1].number)
        return Room(code, room.locked, room.expires, seated, played, dict(mended_by), left, self._course(room.course))

    def _changing(self, code: str, *, erase: bool = False) -> AbstractContextManager[sa.Connection]:
        """A room has one writer at a time, in all replicas together."""
        return self._database.writing(f"room {code}", news=("room", code), erase=erase)

    def _end(self, code: str, cause: str) -> None:
        with self._changing(code, erase=True) as db:
            if not db.execute(rooms.delete().filter_by(code=code)).rowcount:
                return
            # A room that was restored from a backup has ended once before.
            db.execute(ended_rooms.delete().filter_by(code=code))
            db.execute(ended_rooms.insert().values(code=code, cause=cause, ended=time.time()))
            latest = sa.select(ended_rooms.c.code).order_by(ended_rooms.c.ended.desc()).limit(REMEMBERED_ENDINGS)
            db.execute(ended_rooms.delete().where(ended_rooms.c.code.not_in(latest)))

    def _room(self, db: sa.Connection, code: str) -> sa.Row[Any]:
        room = db.execute(_ROOM, {"code": code}).first()
        if room and room.expires > time.time():
            return room
        cause = db.scalar(sa.select(ended_rooms.c.cause).filter_by(code=code))
        if room is None and cause is None:
            message = f"There is no room with the code “{shorten(code, 12)}”. Check it against the teacher's screen."
            raise NotFoundError(message, field="code", value=code)
        if room is None and cause == "deleted":
            what = f"The teacher has deleted room {code}."
        else:
            what = f"Room {code} has expired: a room expires after {self._hours:g} hours."
        raise RoomEndedError(
            f"{what} Its nicknames and answers are gone. To go on, the teacher opens a new room.",
            field="code",
            value=code,
        )

    def _round(self, db: sa.Connection, code: str, number: int | None = None) -> AnyRound:
        self._room(db, code)
        query = _CURRENT_ROUND if number is None else _LATEST_ROUNDS.filter_by(number=number)
        if (row := db.execute(query, {"code": code}).first()) is None:
            raise ConflictError("The room has moved on since that was asked. Try again.")
        return _as_round(row)


def _no_student(number: int) -> NotFoundError:
    return NotFoundError(f"This room has no student {number}. The room's view lists the numbers.")


def _as_round(row: sa.Row[Any]) -> AnyRound:
    activity = ACTIVITY.validate_json(row.activity)
    return Round(
        row.number, activity, row.stage, activity.outcome_type.model_validate_json(row.outcome), {}, row.unfinished
    )


def _with_answers(db: sa.Connection, code: str, played: AnyRound) -> AnyRound:
    query = sa.select(answers.c.student, answers.c.value).where(_IN_ROUND).order_by(answers.c.position)
    for student, value in db.execute(query, {"code": code, "number": played.number}):
        played.answers[student] = played.activity.answer_type.validate_json(value)
    return played


def _left_contest(db: sa.Connection, code: str, current: int) -> int | None:
    has_entries = sa.exists().where(answers.c.room == rounds.c.room, answers.c.round == rounds.c.number)
    unrevealed = _LATEST_ROUNDS.where(rounds.c.number < current, rounds.c.stage != "revealed", has_entries)
    found = db.execute(unrevealed.with_only_columns(rounds.c.number, rounds.c.activity), {"code": code})
    return next((row.number for row in found.all() if ACTIVITY.validate_json(row.activity).kind == "contest"), None)
