"""Rooms in SQLite. Every method is one transaction, so what it acknowledges survives a crash."""

import hashlib
import json
import secrets
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from leaklab.classroom.room import (
    ACTIVITY,
    Activity,
    ConflictError,
    Lobby,
    Room,
    Round,
    Stage,
    Student,
    UnauthorizedError,
)
from leaklab.engine.errors import BusyError, ForbiddenError, NotFoundError
from leaklab.engine.words import shorten
from leaklab.store.database import Database

CODE_SYMBOLS = "BCDFGHJKMNPQRSTVWXZ23456789"
"""No vowels, so no words; and nothing that looks like something else from the back of a hall."""
CODE_LENGTH = 5
MOST_ROOMS = 1000
MOST_STUDENTS = 500
MOST_ROUNDS = 200
TEACHER = 0
"""Stands where a student's number would."""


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
        with self._database.transaction() as db:
            db.execute("DELETE FROM rooms WHERE expires <= ?", [time.time()])

    def check(self, code: str) -> None:
        with self._database.transaction(write=False) as db:
            self._room(db, code)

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
            db.execute("INSERT INTO students VALUES (?, ?, ?, ?)", [code, number, _digest(token), nickname])
        return Student(number, nickname), token

    def remove_nickname(self, code: str, number: int) -> None:
        with self._database.transaction() as db:
            if not db.execute(
                "UPDATE students SET nickname = NULL WHERE room = ? AND number = ?", [code, number]
            ).rowcount:
                raise NotFoundError(f"This room has no student {number}. The room's view lists the numbers.")

    def lock(self, code: str, locked: bool) -> None:
        with self._database.transaction() as db:
            db.execute("UPDATE rooms SET locked = ? WHERE code = ?", [locked, code])

    def delete(self, code: str) -> None:
        with self._database.transaction() as db:
            db.execute("DELETE FROM rooms WHERE code = ?", [code])

    def start_round(self, code: str, activity: Activity) -> None:
        with self._database.transaction() as db:
            number = self._round(db, code).number + 1
            if number > MOST_ROUNDS:
                raise ConflictError(f"A room takes {MOST_ROUNDS} rounds. Download its answers and open a new one.")
            row = [code, number, activity.model_dump_json()]
            db.execute("INSERT INTO rounds (room, number, activity) VALUES (?, ?, ?)", row)

    def change_round(self, code: str, change: Callable[[Round], tuple[Activity, Stage, dict[str, Any]] | None]) -> None:
        """`change` is given the current round, without its answers, and returns None to leave it as it is."""
        with self._database.transaction() as db:
            current = self._round(db, code)
            if changed := change(current):
                db.execute(
                    "UPDATE rounds SET activity = ?, stage = ?, outcome = ? WHERE room = ? AND number = ?",
                    [changed[0].model_dump_json(), changed[1], json.dumps(changed[2]), code, current.number],
                )

    def answer(self, code: str, student: int, decide: Callable[[Round, Any], Any]) -> Any:
        """`decide` is given the current round and this student's answer so far, and returns the answer to keep."""
        with self._database.transaction() as db:
            current = self._round(db, code)
            key = [code, current.number, student]
            row = db.execute("SELECT value FROM answers WHERE room = ? AND round = ? AND student = ?", key).fetchone()
            value = decide(current, json.loads(row["value"]) if row else None)
            db.execute(
                "INSERT INTO answers VALUES (?, ?, ?, ?) "
                "ON CONFLICT (room, round, student) DO UPDATE SET value = excluded.value",
                [*key, json.dumps(value)],
            )
        return value

    def record_mended(self, code: str, student: int, challenge: str) -> None:
        with self._database.transaction() as db:
            self._room(db, code)
            db.execute("INSERT OR IGNORE INTO mended VALUES (?, ?, ?)", [code, student, challenge])

    def current_round(self, code: str) -> Round:
        """Without its answers."""
        with self._database.transaction(write=False) as db:
            return self._round(db, code)

    def load(self, code: str, last_rounds: int = 2) -> Room:
        """Screens need the current round, and the one before it when a question is asked again."""
        with self._database.transaction(write=False) as db:
            room = self._room(db, code)
            query = "SELECT * FROM rounds WHERE room = ? ORDER BY number DESC LIMIT ?"
            rounds = {row["number"]: _as_round(row) for row in db.execute(query, [code, last_rounds]).fetchall()[::-1]}
            for row in db.execute(
                "SELECT * FROM answers WHERE room = ? AND round >= ? ORDER BY rowid", [code, min(rounds)]
            ):
                rounds[row["round"]].answers[row["student"]] = json.loads(row["value"])
            students = {
                row["number"]: Student(row["number"], row["nickname"])
                for row in db.execute("SELECT number, nickname FROM students WHERE room = ? ORDER BY number", [code])
            }
            mended: dict[str, set[int]] = defaultdict(set)
            for row in db.execute("SELECT * FROM mended WHERE room = ?", [code]):
                mended[row["challenge"]].add(row["student"])
        return Room(code, bool(room["locked"]), room["expires"], students, list(rounds.values()), dict(mended))

    def _room(self, db: sqlite3.Connection, code: str) -> sqlite3.Row:
        room: sqlite3.Row | None = db.execute(
            "SELECT * FROM rooms WHERE code = ? AND expires > ?", [code, time.time()]
        ).fetchone()
        if room is None:
            raise NotFoundError(
                f"There is no room with the code “{shorten(code, 12)}”. Check it against the teacher's screen. "
                f"A room expires after {self._hours:g} hours, or when its teacher deletes it.",
                field="code",
                value=code,
            )
        return room

    def _round(self, db: sqlite3.Connection, code: str) -> Round:
        self._room(db, code)
        return _as_round(
            db.execute("SELECT * FROM rounds WHERE room = ? ORDER BY number DESC LIMIT 1", [code]).fetchone()
        )


def _as_round(row: sqlite3.Row) -> Round:
    return Round(row["number"], ACTIVITY.validate_json(row["activity"]), row["stage"], json.loads(row["outcome"]), {})
