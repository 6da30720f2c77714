"""Rooms in SQLite. Every method is one transaction, so what it acknowledges survives a crash."""

import hashlib
import secrets
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from leaklab.classroom.activities import ACTIVITY
from leaklab.classroom.activities.lobby import Lobby
from leaklab.classroom.nicknames import distinct_nickname
from leaklab.classroom.room import Activity, AnyRound, ConflictError, Room, Round, Student, UnauthorizedError
from leaklab.engine.errors import BusyError, ForbiddenError, NotFoundError
from leaklab.engine.words import shorten
from leaklab.store.database import Database

T = TypeVar("T")

CODE_SYMBOLS = "BCDFGHJKMNPQRSTVWXZ23456789"
"""No vowels, so no words; and nothing that looks like something else from the back of a hall."""
CODE_LENGTH = 5
MOST_ROOMS = 1000
MOST_STUDENTS = 500
MOST_ROUNDS = 200
REMEMBERED_ENDINGS = 10_000
"""The codes of this many ended rooms are kept, to tell them from a typing mistake."""
TEACHER = 0
"""Stands where a student's number would."""


class RoomEndedError(NotFoundError):
    title = "This room has ended"


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Rooms:
    def __init__(self, database: Database, hours: float) -> None:
        self._database, self._hours = database, hours

    def create(self) -> tuple[str, str, float]:
        """The code, the teacher's token, and when the room expires."""
        self.sweep()
        token, expires = secrets.token_urlsafe(24), time.time() + 3600 * self._hours
        with self._database.transaction() as db:
            taken = {row["code"] for row in db.execute("SELECT code FROM rooms")}
            if len(taken) >= MOST_ROOMS:
                raise BusyError(
                    f"This lab has {MOST_ROOMS:,} rooms open, which is its limit. Delete one, or try later."
                )
            taken |= {row["code"] for row in db.execute("SELECT code FROM ended_rooms")}
            while (code := "".join(secrets.choice(CODE_SYMBOLS) for _ in range(CODE_LENGTH))) in taken:
                pass
            db.execute(
                "INSERT INTO rooms (code, teacher_hash, expires) VALUES (?, ?, ?)", [code, _digest(token), expires]
            )
            db.execute(
                "INSERT INTO rounds (room, number, activity) VALUES (?, 0, ?)", [code, Lobby().model_dump_json()]
            )
        return code, token, expires

    def sweep(self) -> None:
        with self._database.transaction(write=False) as db:
            expired = db.execute("SELECT code FROM rooms WHERE expires <= ?", [time.time()]).fetchall()
        if expired:
            self._end([row["code"] for row in expired], "expired")

    def is_locked(self, code: str) -> bool:
        """Raises if there is no such room."""
        with self._database.transaction(write=False) as db:
            return bool(self._room(db, code)["locked"])

    def identify(self, code: str, token: str | None) -> int:
        """The number of the student who holds this token, or TEACHER."""
        with self._database.transaction(write=False) as db:
            room = self._room(db, code)
            if token is None:
                raise UnauthorizedError("Send the token that you got for this room, as Authorization: Bearer TOKEN.")
            if secrets.compare_digest(room["teacher_hash"], _digest(token)):
                return TEACHER
            query = "SELECT number FROM students WHERE room = ? AND token_hash = ?"
            if student := db.execute(query, [code, _digest(token)]).fetchone():
                return int(student["number"])
        raise ForbiddenError("This token does not belong to this room. Join the room again to get one.")

    def join(self, code: str, nickname: str | None) -> tuple[Student, str]:
        token = secrets.token_urlsafe(24)
        with self._database.transaction() as db:
            if self._room(db, code)["locked"]:
                raise ForbiddenError("This room is locked. Ask your teacher to unlock it.")
            number = db.execute("SELECT count(*) + 1 FROM students WHERE room = ?", [code]).fetchone()[0]
            if number > MOST_STUDENTS:
                raise ConflictError(
                    f"This room is full: it takes {MOST_STUDENTS} students. Share a neighbour's screen."
                )
            if nickname:
                taken = db.execute("SELECT nickname FROM students WHERE room = ? AND nickname IS NOT NULL", [code])
                nickname = distinct_nickname(nickname, number, (row["nickname"] for row in taken))
            db.execute(
                "INSERT INTO students (room, number, token_hash, nickname) VALUES (?, ?, ?, ?)",
                [code, number, _digest(token), nickname],
            )
        return Student(number, nickname), token

    def remove_nickname(self, code: str, number: int) -> None:
        with self._database.transaction(erase=True) as db:
            if not db.execute(
                "UPDATE students SET nickname_removed = nickname_removed OR nickname IS NOT NULL, nickname = NULL "
                "WHERE room = ? AND number = ?",
                [code, number],
            ).rowcount:
                raise NotFoundError(f"This room has no student {number}. The room's view lists the numbers.")

    def lock(self, code: str, locked: bool) -> None:
        with self._database.transaction() as db:
            db.execute("UPDATE rooms SET locked = ? WHERE code = ?", [locked, code])

    def delete(self, code: str) -> None:
        self._end([code], "deleted")

    def start_round(self, code: str, activity: Activity) -> None:
        with self._database.transaction() as db:
            number = self._round(db, code).number + 1
            if number > MOST_ROUNDS:
                raise ConflictError(f"A room takes {MOST_ROUNDS} rounds. Download its answers and open a new one.")
            row = [code, number, activity.model_dump_json()]
            db.execute("INSERT INTO rounds (room, number, activity) VALUES (?, ?, ?)", row)

    def resume_contest(self, code: str) -> None:
        """The contest that was left becomes the latest round, with its entries."""
        with self._database.transaction() as db:
            current = self._round(db, code).number
            if (left := _left_contest(db, code, current)) is None:
                raise ConflictError("No contest was left with sealed entries. Start a new one.")
            db.execute("UPDATE rounds SET number = ? WHERE room = ? AND number = ?", [current + 1, code, left])
            db.execute("UPDATE answers SET round = ? WHERE room = ? AND round = ?", [current + 1, code, left])

    def change_round(self, code: str, change: Callable[[AnyRound], AnyRound], number: int | None = None) -> AnyRound:
        """`change` is given that round, or the current one, without its answers. It returns the round to keep."""
        with self._database.transaction() as db:
            before = self._round(db, code, number)
            if (after := change(before)) != before:
                activity, outcome = after.activity.model_dump_json(), after.outcome.model_dump_json()
                db.execute(
                    "UPDATE rounds SET activity = ?, stage = ?, outcome = ?, unfinished = ? "
                    "WHERE room = ? AND number = ?",
                    [activity, after.stage, outcome, after.unfinished, code, before.number],
                )
        return after

    def answer(self, code: str, student: int, decide: Callable[[AnyRound, Any], T]) -> T:
        """`decide` is given the current round and this student's answer so far, and returns the answer to keep."""
        with self._database.transaction() as db:
            current = self._round(db, code)
            key, answer_type = [code, current.number, student], current.activity.answer_type
            row = db.execute("SELECT value FROM answers WHERE room = ? AND round = ? AND student = ?", key).fetchone()
            value = decide(current, answer_type.validate_json(row["value"]) if row else None)
            db.execute(
                "INSERT INTO answers VALUES (?, ?, ?, ?) "
                "ON CONFLICT (room, round, student) DO UPDATE SET value = excluded.value",
                [*key, answer_type.dump_json(value).decode()],
            )
        return value

    def record_mended(self, code: str, student: int, challenge: str) -> None:
        with self._database.transaction() as db:
            self._room(db, code)
            db.execute("INSERT OR IGNORE INTO mended VALUES (?, ?, ?)", [code, student, challenge])

    def current_round(self, code: str) -> AnyRound:
        """Without its answers."""
        with self._database.transaction(write=False) as db:
            return self._round(db, code)

    def load_round(self, code: str, number: int | None = None) -> AnyRound:
        """That round, or the current one, with its answers."""
        with self._database.transaction(write=False) as db:
            return _with_answers(db, code, self._round(db, code, number))

    def unfinished_rounds(self) -> list[tuple[str, int]]:
        with self._database.transaction(write=False) as db:
            return [(row["room"], row["number"]) for row in db.execute("SELECT * FROM rounds WHERE unfinished")]

    def load(self, code: str, last_rounds: int = 2) -> Room:
        """Screens need the current round, and the one before it when a question is asked again."""
        with self._database.transaction(write=False) as db:
            room = self._room(db, code)
            query = "SELECT * FROM rounds WHERE room = ? ORDER BY number DESC LIMIT ?"
            latest = db.execute(query, [code, last_rounds]).fetchall()
            rounds = [_with_answers(db, code, _as_round(row)) for row in reversed(latest)]
            students = {
                row["number"]: Student(row["number"], row["nickname"], bool(row["nickname_removed"]))
                for row in db.execute("SELECT * FROM students WHERE room = ? ORDER BY number", [code])
            }
            mended: dict[str, set[int]] = defaultdict(set)
            for row in db.execute("SELECT * FROM mended WHERE room = ?", [code]):
                mended[row["challenge"]].add(row["student"])
            left = _left_contest(db, code, rounds[-1].number)
        return Room(code, bool(room["locked"]), room["expires"], students, rounds, dict(mended), left)

    def _end(self, codes: list[str], cause: str) -> None:
        with self._database.transaction(erase=True) as db:
            db.executemany("DELETE FROM rooms WHERE code = ?", [[code] for code in codes])
            db.executemany("INSERT OR IGNORE INTO ended_rooms VALUES (?, ?)", [[code, cause] for code in codes])
            db.execute(
                "DELETE FROM ended_rooms WHERE rowid <= (SELECT max(rowid) FROM ended_rooms) - ?", [REMEMBERED_ENDINGS]
            )

    def _room(self, db: sqlite3.Connection, code: str) -> sqlite3.Row:
        room: sqlite3.Row | None = db.execute("SELECT * FROM rooms WHERE code = ?", [code]).fetchone()
        if room and room["expires"] > time.time():
            return room
        ended = db.execute("SELECT cause FROM ended_rooms WHERE code = ?", [code]).fetchone()
        if room is None and ended is None:
            message = f"There is no room with the code “{shorten(code, 12)}”. Check it against the teacher's screen."
            raise NotFoundError(message, field="code", value=code)
        if ended and ended["cause"] == "deleted":
            what = f"The teacher has deleted room {code}."
        else:
            what = f"Room {code} has expired: a room expires after {self._hours:g} hours."
        raise RoomEndedError(
            f"{what} Its nicknames and answers are gone. To go on, the teacher opens a new room.",
            field="code",
            value=code,
        )

    def _round(self, db: sqlite3.Connection, code: str, number: int | None = None) -> AnyRound:
        self._room(db, code)
        query = "SELECT * FROM rounds WHERE room = ? AND number = coalesce(?, number) ORDER BY number DESC LIMIT 1"
        if (row := db.execute(query, [code, number]).fetchone()) is None:
            raise ConflictError("The room has moved on since that was asked. Try again.")
        return _as_round(row)


def _as_round(row: sqlite3.Row) -> AnyRound:
    activity = ACTIVITY.validate_json(row["activity"])
    outcome = activity.outcome_type.model_validate_json(row["outcome"])
    return Round(row["number"], activity, row["stage"], outcome, {}, bool(row["unfinished"]))


def _with_answers(db: sqlite3.Connection, code: str, played: AnyRound) -> AnyRound:
    for row in db.execute("SELECT * FROM answers WHERE room = ? AND round = ? ORDER BY rowid", [code, played.number]):
        played.answers[row["student"]] = played.activity.answer_type.validate_json(row["value"])
    return played


def _left_contest(db: sqlite3.Connection, code: str, current: int) -> int | None:
    number: int | None = db.execute(
        "SELECT max(number) FROM rounds WHERE room = ? AND number < ? AND stage != 'revealed' "
        "AND json_extract(activity, '$.kind') = 'contest' "
        "AND EXISTS (SELECT 1 FROM answers WHERE answers.room = rounds.room AND answers.round = rounds.number)",
        [code, current],
    ).fetchone()[0]
    return number
