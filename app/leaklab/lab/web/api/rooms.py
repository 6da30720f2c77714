"""Rooms. The scripts of a room's pages use these same routes."""

import asyncio
import unicodedata
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Body, Depends, Header, Path, Query, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, Field, field_validator

from leaklab.engine.dataset import Frozen
from leaklab.engine.recipe import Recipe
from leaklab.errors import LabError
from leaklab.lab.cases.answers import Answer
from leaklab.lab.jobs.cases import OpenCase, OpenedCase
from leaklab.lab.rooms.activities import AnyActivity, contest, lobby, poll, shared_case, splits
from leaklab.lab.rooms.callers import RoomCaller, RoomStudent, RoomTeacher
from leaklab.lab.rooms.contest_scoring import ContestEntry
from leaklab.lab.rooms.model import NICKNAME_LENGTH, TEACHER, Room
from leaklab.lab.rooms.storage import LAST_SEAT, MOST_ROUNDS
from leaklab.lab.rooms.views import RoomView, answers_csv, view_of
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.web.auth import bearer
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.rendering import download
from leaklab.lab.web.teachers_key import check_key

router = APIRouter(prefix="/rooms", tags=["Class"])

Anyone = Annotated[RoomCaller, Depends(bearer(RoomCaller))]
Teacher = Annotated[RoomTeacher, Depends(bearer(RoomTeacher))]
Student = Annotated[RoomStudent, Depends(bearer(RoomStudent))]
SeatNumber = Annotated[int, Path(ge=1, le=LAST_SEAT)]
ShownRound = Annotated[int | None, Query(alias="round", description="Give it, and no later round can be hit instead.")]


class Opening(Frozen):
    key: str = Field("", max_length=200, description="The teachers' key, where the lab asks for one.")
    course: str | None = Field(None, max_length=100, description="A course's id. The room keeps its own copy.")


class OpenedRoom(BaseModel):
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


async def room_events(
    caller: RoomCaller,
    events_for: Callable[[Room], Iterable[ServerSentEvent]],
    heartbeat: ServerSentEvent | None = None,
) -> AsyncIterator[ServerSentEvent]:
    try:
        async for room in caller.rooms.broadcast.follow(caller.code, caller.number):
            if room:
                for event in events_for(room):
                    yield event
            elif heartbeat:
                yield heartbeat
    except LabError as error:
        yield ServerSentEvent(event="gone", data={"detail": error.message})


@router.post("", status_code=201, summary="Open a room")
async def open_room(request: Request, services: AppServices, opening: Opening | None = None) -> OpenedRoom:
    """Keep `teacher_token`: it is shown only once, and only it controls the room."""
    opening = opening or Opening()
    await check_key(request, opening.key, "Opening a room")
    code, token, expires = await services.rooms.open(opening.course)
    return OpenedRoom(code=code, teacher_token=token, expires_at=datetime.fromtimestamp(expires, UTC))


@router.post("/{code}/students", status_code=201, summary="Join a room")
async def join(code: str, services: AppServices, joining: Joining | None = None) -> Joined:
    code, rooms = tidy_code(code), services.rooms
    student, token = await rooms.write(code, rooms.storage.join, code, joining.nickname if joining else None)
    return Joined(token=token, seed=student.seed, number=student.number, nickname=student.nickname)


@router.get("/{code}", summary="See a room")
async def see(caller: Anyone) -> RoomView:
    """What comes back depends on whose token is sent."""
    return await caller.view()


@router.get("/{code}/events", response_class=EventSourceResponse, summary="Follow a room")
async def follow(caller: Anyone) -> AsyncIterable[ServerSentEvent]:
    """Each `room` event holds the whole view, so a client that reconnects misses nothing. `gone` ends the stream."""
    shown = None

    def whole_view(room: Room) -> Iterator[ServerSentEvent]:
        nonlocal shown
        if (view := view_of(room, caller.number).model_dump_json()) != shown:
            shown = view
            yield ServerSentEvent(event="room", raw_data=shown)

    async for event in room_events(caller, whole_view):
        yield event


@router.put("/{code}/activity", summary="Start an activity")
async def start(
    teacher: Teacher, activity: Annotated[AnyActivity, Body(discriminator="kind")], background: BackgroundTasks
) -> RoomView:
    await activity.start(teacher.rooms, teacher.code)
    room = await asyncio.to_thread(teacher.rooms.storage.load, teacher.code)
    background.add_task(room.round.activity.prepare, teacher.rooms)
    return view_of(room, TEACHER)


@router.post("/{code}/resume", summary="Go back to a contest that was left sealed")
async def resume(teacher: Teacher) -> RoomView:
    await teacher.rooms.write(teacher.code, teacher.rooms.storage.resume_contest, teacher.code)
    return await teacher.view()


@router.post("/{code}/close", summary="Close the vote or the contest")
async def close(teacher: Teacher, number: ShownRound = None) -> RoomView:
    await teacher.rooms.close(teacher.code, number)
    return await teacher.view()


@router.post("/{code}/reveal", summary="Reveal the answer, or unseal the rows")
async def reveal(teacher: Teacher, number: ShownRound = None) -> RoomView:
    await teacher.rooms.reveal(teacher.code, number)
    return await teacher.view()


@router.patch("/{code}", summary="Lock or unlock a room")
async def lock(teacher: Teacher, locking: Locking) -> RoomView:
    await teacher.rooms.write(teacher.code, teacher.rooms.storage.lock, teacher.code, locking.locked)
    return await teacher.view()


@router.delete("/{code}", status_code=204, summary="Delete a room and its answers")
async def delete(teacher: Teacher) -> None:
    await teacher.rooms.delete(teacher.code)


@router.delete("/{code}/students/{number}/nickname", status_code=204, summary="Remove a nickname")
async def remove_nickname(teacher: Teacher, number: SeatNumber) -> None:
    await teacher.rooms.write(teacher.code, teacher.rooms.storage.remove_nickname, teacher.code, number)


@router.delete("/{code}/students/{number}", status_code=204, summary="Free a seat")
async def free_seat(teacher: Teacher, number: SeatNumber) -> None:
    """Its token, its nickname and its answers to open rounds go, and somebody else can join."""
    await teacher.rooms.write(teacher.code, teacher.rooms.storage.free_seat, teacher.code, number)


@router.get(
    "/{code}/export.csv",
    summary="Download a room's answers",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
async def export(teacher: Teacher) -> Response:
    text = await asyncio.to_thread(lambda: answers_csv(teacher.rooms.storage.load(teacher.code, MOST_ROUNDS)))
    return download(text, "text/csv", f"room-{teacher.code}.csv")


@router.post("/{code}/votes", status_code=204, summary="Vote")
async def vote(student: Student, ballot: Ballot) -> None:
    """One vote a round. Sending the same one again is harmless."""
    await poll.vote(student.rooms, student.code, student.number, ballot.round, ballot.option)


@router.post("/{code}/runs", summary="Run the room's experiment on your own seed")
async def run_own_split(student: Student) -> OwnScore:
    score, honest = await splits.run_own_split(student.rooms, student.code, student.number)
    return OwnScore(seed=student.number, score=score, honest_score=honest)


@router.post("/{code}/entries", summary="Try a pipeline on the shared test set")
async def enter(
    student: Student, entry: ContestEntry, idempotency_key: Annotated[str | None, Header(max_length=100)] = None
) -> Tried:
    """Give each try an `Idempotency-Key` of its own, and sending it again after a lost reply is harmless."""
    score, best = await contest.enter(student.rooms, student.code, student.number, entry, idempotency_key)
    return Tried(score=score, best=best.score, tries=best.tries)


@router.post("/{code}/challenges", status_code=204, summary="Hand in a mended challenge")
async def hand_in(student: Student, solution: Solution) -> None:
    await lobby.hand_in(student.rooms, student.code, student.number, solution.challenge, solution.recipe)


@router.get("/{code}/case", summary="Open the room's case")
async def open_case(caller: Anyone) -> OpenedCase:
    seed = shared_case.seed_of(await asyncio.to_thread(caller.rooms.storage.current_round, caller.code))
    return await caller.rooms.runner.result(OpenCase(seed=seed), caller.code)


@router.post("/{code}/answers", status_code=204, summary="Answer the room's case")
async def answer_case(student: Student, answer: Answer) -> None:
    """A later answer replaces an earlier one. The mark comes with the reveal."""
    await shared_case.hand_in(student.rooms, student.code, student.number, answer)
