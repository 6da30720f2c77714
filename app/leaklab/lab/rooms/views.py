"""What each person may see of a room. Pages and the API both start from here, so nothing can slip past."""

import csv
import io
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel, Field

from leaklab.engine.export import spreadsheet_text
from leaklab.errors import ForbiddenError
from leaklab.lab.rooms.activities.contest import Board, Leader
from leaklab.lab.rooms.activities.poll import PollView, own_questions
from leaklab.lab.rooms.activities.shared_case import CaseView, OwnCase
from leaklab.lab.rooms.activities.splits import Cloud
from leaklab.lab.rooms.model import TEACHER, Column, Room, Stage


class Shared(BaseModel):
    """The current round. One of `vote`, `cloud`, `board` and `case` is set, except in the lobby."""

    number: int
    kind: Literal["lobby", "predict", "splits", "contest", "case"]
    stage: Stage
    answered: int
    vote: PollView | None = None
    cloud: Cloud | None = None
    board: Board | None = None
    case: CaseView | None = None


class You(BaseModel):
    number: int
    name: str
    seed: int
    nickname_removed: bool
    option: int | None = None
    best: Leader | None = None
    rank: int | None = None
    case: OwnCase | None = None
    mended: list[str]


class Seat(BaseModel):
    number: int
    nickname: str | None
    mended: list[str]
    left: bool = Field(description="Its student has given it up.")


class RoomView(BaseModel):
    code: str
    locked: bool
    expires_at: datetime
    students: int
    round: Shared
    you: You | None = Field(None, description="For a student.")
    roster: list[Seat] | None = Field(None, description="For the teacher.")
    mended: dict[str, int] | None = Field(None, description="For the teacher: how many have mended each challenge.")
    questions: dict[str, str] | None = Field(
        None, description="For the teacher: the text of each question of the room's course, by what asks it."
    )
    can_resume: bool | None = Field(None, description="For the teacher: a contest was left with its entries sealed.")


def view_of(room: Room, who: int) -> RoomView:
    view = RoomView(
        code=room.code,
        locked=room.locked,
        expires_at=datetime.fromtimestamp(room.expires, UTC),
        students=len(room.seats),
        round=shared_view(room, who == TEACHER),
    )
    if who == TEACHER:
        view.roster = [
            Seat(
                number=one.number, nickname=one.nickname, mended=_mended_by(room, one.number), left=one.state == "left"
            )
            for one in room.seats
        ]
        view.mended = {slug: len(room.mended.get(slug, ())) for slug in room.challenges}
        view.questions = {key: question.text for key, question in own_questions(room.course).items()}
        view.can_resume = room.left_contest is not None
        return view
    if (student := room.students[who]).state != "seated":
        raise ForbiddenError("This seat has been given up. Join the room again.")
    view.you = You(
        number=who,
        name=student.name,
        seed=student.seed,
        nickname_removed=student.nickname_removed,
        mended=_mended_by(room, who),
        **room.round.activity.own_fields(room, who),
    )
    return view


@lru_cache(maxsize=32)
def shared_view(room: Room, for_teacher: bool) -> Shared:
    """Made once for all the screens that follow a room."""
    now = room.round
    common = {"number": now.number, "kind": now.activity.kind, "stage": now.stage, "answered": len(now.answers)}
    return Shared.model_validate(common | now.activity.shared_fields(room, for_teacher))


def _mended_by(room: Room, student: int) -> list[str]:
    return [slug for slug in room.challenges if student in room.mended.get(slug, ())]


def answers_csv(room: Room) -> str:
    """For the teacher: a row for each student."""
    students = room.seats
    columns: list[Column] = [
        ("student", {one.number: one.number for one in students}),
        ("nickname", {one.number: one.nickname or "" for one in students}),
        ("seed", {one.number: one.seed for one in students}),
        *((f"round {one.number}: {name}", cells) for one in room.rounds for name, cells in one.activity.columns(one)),
    ]
    for key, challenge in room.challenges.items():
        name = key if key == challenge.id else f"own {challenge.id}"
        columns.append((f"mended {name}", {n: int(n in room.mended.get(key, ())) for n in room.students}))
    text = io.StringIO()
    # Quoting all text keeps a nickname with a semicolon in one cell, whatever separator a spreadsheet expects.
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(name for name, _ in columns)
    for number in (one.number for one in students):
        row = (cells.get(number, "") for _, cells in columns)
        table.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue()
