"""Class rooms. The class pages use these same routes."""

import asyncio
import unicodedata
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Body, Depends, Header, Path, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, Field, field_validator

from leaklab.engine.dataset import Frozen
from leaklab.engine.recipe import Recipe
from leaklab.errors import ForbiddenError, LabError
from leaklab.lab.cases.answers import Answer
from leaklab.lab.jobs.cases import OpenCase, OpenedCase
from leaklab.lab.rooms.activities import AnyActivity, contest, lobby, poll, shared_case, splits
from leaklab.lab.rooms.classroom import Classroom
from leaklab.lab.rooms.contest_scoring import ContestEntry
from leaklab.lab.rooms.nicknames import NICKNAME_LENGTH
from leaklab.lab.rooms.room import Room
from leaklab.lab.rooms.rooms import MOST_ROUNDS, MOST_STUDENTS, TEACHER
from leaklab.lab.rooms.spreadsheet import answers_csv
from leaklab.lab.rooms.views import RoomView, view_of
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.web.api.exports import download
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.keys import check_key

router = APIRouter(prefix="/rooms", tags=["Class"])
bearer = HTTPBearer(auto_error=False, description="A room's teacher token, or a student's token.")


class Opening(Frozen):
    key: str = Field("", max_length=200, description="Needed when the server sets LEAKLAB_ROOM_KEY.")
    course: str | None = Field(None, max_length=100, description="A course's id. The room keeps its own copy.")


class Opened(BaseModel):
    code: str = Field(examples=["KB7TQ"])
    teacher_token: str
    expires_at: datetime


class Joining(Frozen):
    nickname: str | None = Field(None, max_length=NICKNAME_LENGTH)

    @field_validator("nickname")
    @classmethod
    def _one_line(cls, nickname: str | None) -> str | None:
        words = " ".join((nickname or "").split())
        if any(unicodedata.category(letter) == "Cc" for letter in words):
            raise ValueError("leave out control characters")
        return words or None


class Joined(BaseModel):
    token: str
    seed: int
    number: int
    nickname: str | None = Field(description="One that was taken has the student's number added.")


class Locking(Frozen):
    locked: bool = Field(description="A locked room takes no new students.")


class Ballot(Frozen):
    option: int = Field(ge=0, le=20, description="From 0.")
    round: int | None = Field(None, description="Give it, and a late vote cannot count for the next question.")


class OwnScore(BaseModel):
    seed: int
    score: float
    honest_score: float


class Tried(BaseModel):
    score: float
    best: float
    tries: int


class Solution(Frozen):
    challenge: str = Field(max_length=100, examples=["scaler-first"])
    recipe: Recipe


@dataclass
class Member:
    classroom: Classroom
    code: str
    number: int

    async def view(self) -> RoomView:
        return view_of(await asyncio.to_thread(self.classroom.rooms.load, self.code), self.number)


async def _member(
    code: str, services: AppServices, credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
) -> Member:
    code, token = tidy_code(code), credentials.credentials if credentials else None
    return Member(services.classroom, code, await asyncio.to_thread(services.classroom.rooms.identify, code, token))


Anyone = Annotated[Member, Depends(_member)]


async def _teacher(member: Anyone) -> Member:
    if member.number != TEACHER:
        raise ForbiddenError("Only this room's teacher can do that. Use the teacher token.")
    return member


async def _student(member: Anyone) -> Member:
    if member.number == TEACHER:
        raise ForbiddenError("Only a student can do that. Join the room, and use the token you get.")
    return member


Teacher = Annotated[Member, Depends(_teacher)]
Pupil = Annotated[Member, Depends(_student)]


async def room_events(
    member: Member, events_for: Callable[[Room], Iterable[ServerSentEvent]]
) -> AsyncIterator[ServerSentEvent]:
    try:
        async for room in member.classroom.broadcast.follow(member.code, member.number):
            for event in events_for(room):
                yield event
    except LabError as error:
        yield ServerSentEvent(event="gone", data={"detail": error.message})


@router.post("", status_code=201, summary="Open a room")
async def open_room(services: AppServices, opening: Opening | None = None) -> Opened:
    """Keep `teacher_token`: it is shown only once, and only it controls the room."""
    opening = opening or Opening()
    check_key(services.settings, opening.key, "Opening a room")
    code, token, expires = await services.classroom.open(opening.course)
    return Opened(code=code, teacher_token=token, expires_at=datetime.fromtimestamp(expires, UTC))


@router.post("/{code}/students", status_code=201, summary="Join a room")
async def join(code: str, services: AppServices, joining: Joining | None = None) -> Joined:
    code, classroom = tidy_code(code), services.classroom
    student, token = await classroom.write(code, classroom.rooms.join, code, joining.nickname if joining else None)
    return Joined(token=token, seed=student.seed, number=student.number, nickname=student.nickname)


@router.get("/{code}", summary="See a room")
async def see(member: Anyone) -> RoomView:
    """What comes back depends on whose token is sent."""
    return await member.view()


@router.get("/{code}/events", response_class=EventSourceResponse, summary="Follow a room")
async def follow(member: Anyone) -> AsyncIterable[ServerSentEvent]:
    """Each `room` event holds the whole view, so a client that reconnects misses nothing. `gone` ends the stream."""
    shown = None

    def whole_view(room: Room) -> Iterator[ServerSentEvent]:
        nonlocal shown
        if shown != (shown := view_of(room, member.number).model_dump_json()):
            yield ServerSentEvent(event="room", raw_data=shown)

    async for event in room_events(member, whole_view):
        yield event


@router.put("/{code}/activity", summary="Start an activity")
async def start(teacher: Teacher, activity: Annotated[AnyActivity, Body()], background: BackgroundTasks) -> RoomView:
    await activity.start(teacher.classroom, teacher.code)
    room = await asyncio.to_thread(teacher.classroom.rooms.load, teacher.code)
    background.add_task(room.round.activity.prepare, teacher.classroom)
    return view_of(room, TEACHER)


@router.post("/{code}/resume", summary="Go back to a contest that was left sealed")
async def resume(teacher: Teacher) -> RoomView:
    await teacher.classroom.write(teacher.code, teacher.classroom.rooms.resume_contest, teacher.code)
    return await teacher.view()


@router.post("/{code}/close", summary="Close the vote or the contest")
async def close(teacher: Teacher) -> RoomView:
    await teacher.classroom.close(teacher.code)
    return await teacher.view()


@router.post("/{code}/reveal", summary="Reveal the answer, or unseal the rows")
async def reveal(teacher: Teacher) -> RoomView:
    await teacher.classroom.reveal(teacher.code)
    return await teacher.view()


@router.patch("/{code}", summary="Lock or unlock a room")
async def lock(teacher: Teacher, locking: Locking) -> RoomView:
    await teacher.classroom.write(teacher.code, teacher.classroom.rooms.lock, teacher.code, locking.locked)
    return await teacher.view()


@router.delete("/{code}", status_code=204, summary="Delete a room and its answers")
async def delete(teacher: Teacher) -> None:
    await teacher.classroom.delete(teacher.code)


@router.delete("/{code}/students/{number}/nickname", status_code=204, summary="Remove a nickname")
async def remove_nickname(teacher: Teacher, number: Annotated[int, Path(ge=1, le=MOST_STUDENTS)]) -> None:
    await teacher.classroom.write(teacher.code, teacher.classroom.rooms.remove_nickname, teacher.code, number)


@router.get(
    "/{code}/export.csv",
    summary="Download a room's answers",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
async def export(teacher: Teacher) -> Response:
    text = await asyncio.to_thread(lambda: answers_csv(teacher.classroom.rooms.load(teacher.code, MOST_ROUNDS)))
    return download(text, "text/csv", f"room-{teacher.code}.csv")


@router.post("/{code}/votes", status_code=204, summary="Vote")
async def vote(student: Pupil, ballot: Ballot) -> None:
    """One vote a round. Sending the same one again is harmless."""
    await poll.vote(student.classroom, student.code, student.number, ballot.round, ballot.option)


@router.post("/{code}/runs", summary="Run the room's experiment on your own seed")
async def run_own_split(student: Pupil) -> OwnScore:
    score, honest = await splits.run_own_split(student.classroom, student.code, student.number)
    return OwnScore(seed=student.number, score=score, honest_score=honest)


@router.post("/{code}/entries", summary="Try a pipeline on the shared test set")
async def enter(
    student: Pupil, entry: ContestEntry, idempotency_key: Annotated[str | None, Header(max_length=100)] = None
) -> Tried:
    """Give each try an `Idempotency-Key` of its own, and sending it again after a lost reply is harmless."""
    score, best = await contest.enter(student.classroom, student.code, student.number, entry, idempotency_key)
    return Tried(score=score, best=best.score, tries=best.tries)


@router.post("/{code}/challenges", status_code=204, summary="Hand in a mended challenge")
async def hand_in(student: Pupil, solution: Solution) -> None:
    await lobby.hand_in(student.classroom, student.code, student.number, solution.challenge, solution.recipe)


@router.get("/{code}/case", summary="Open the room's case")
async def open_case(member: Anyone) -> OpenedCase:
    seed = shared_case.seed_of(await asyncio.to_thread(member.classroom.rooms.current_round, member.code))
    return await member.classroom.runner.result(OpenCase(seed=seed), member.code)


@router.post("/{code}/answers", status_code=204, summary="Answer the room's case")
async def answer_case(student: Pupil, answer: Answer) -> None:
    """A later answer replaces an earlier one. The mark comes with the reveal."""
    await shared_case.hand_in(student.classroom, student.code, student.number, answer)
