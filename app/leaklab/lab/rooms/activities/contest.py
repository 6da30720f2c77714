"""“Beat the test set”: everyone tunes against one small test set, and then faces rows that nobody could use."""

import asyncio
import secrets
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from leaklab.errors import ConflictError
from leaklab.lab.rooms.contest_scoring import ContestEntry, ScoreEntries
from leaklab.lab.rooms.model import Activity, AnyRound, Column, Room, Round

if TYPE_CHECKING:
    from leaklab.lab.rooms.service import RoomService

LEADERS = 8
ENTRIES_PER_JOB = 25
REMEMBERED_KEYS = 8
"""A phone sends its tries one at a time, so a retry is of one of the latest."""


class BestTry(BaseModel):
    entry: ContestEntry
    score: float
    at: float
    tries: int
    keys: list[str] = []
    """The idempotency keys of the latest tries."""


class ContestOutcome(BaseModel):
    """Empty until the rows are unsealed."""

    untuned: tuple[float, float] | None = None
    sealed: dict[int, float] = {}
    """By student number."""
    sealed_seed: int | None = None


ContestRound = Round[ContestOutcome, BestTry]


class Leader(BaseModel):
    number: int
    name: str
    pipeline: str
    tries: int
    score: float
    sealed_score: float | None = None


class Board(BaseModel):
    leaders: list[Leader]
    tries: int
    untuned: tuple[float, float] | None = Field(None, description="The starting pipeline's shared and sealed scores.")


class Contest(Activity):
    """Students tune a pipeline against one shared test set."""

    kind: Literal["contest"] = "contest"

    outcome_type = ContestOutcome
    answer_type = TypeAdapter(BestTry)
    has_reveal = True
    shows_crowd = True

    async def reveal(self, rooms: "RoomService", code: str, closed: ContestRound) -> ContestOutcome:
        """Only the leaders are scored now, so that the projector does not wait for a whole hall."""
        seed, untuned = _fresh_seed(), (ContestEntry(),)
        shared = await rooms.runner.result(ScoreEntries(entries=untuned), code)
        sealed = await rooms.runner.result(ScoreEntries(entries=untuned, sealed_seed=seed), code)
        leaders = await _sealed_scores(rooms, code, closed, _ranking(closed)[:LEADERS], seed)
        return ContestOutcome(untuned=(shared.scores[0], sealed.scores[0]), sealed=leaders, sealed_seed=seed)

    async def finish(self, rooms: "RoomService", code: str, revealed: ContestRound) -> None:
        # Format 2 kept no seed. Any fresh rows from the same source are as fair a test.
        seed = revealed.outcome.sealed_seed or _fresh_seed()
        others = [number for number in _ranking(revealed) if number not in revealed.outcome.sealed]
        for start in range(0, len(others), ENTRIES_PER_JOB):
            scores = await _sealed_scores(rooms, code, revealed, others[start : start + ENTRIES_PER_JOB], seed)
            add = partial(_with_sealed, scores, seed)
            await rooms.write(code, rooms.storage.change_round, code, add, revealed.number)

    def shared_fields(self, room: Room, for_teacher: bool) -> dict[str, Any]:
        now: ContestRound = room.round
        leaders = [_leader(room, number) for number in list(_ranks(room))[:LEADERS]]
        tries = sum(best.tries for best in now.answers.values())
        return {"board": Board(leaders=leaders, tries=tries, untuned=now.outcome.untuned)}

    def own_fields(self, room: Room, student: int) -> dict[str, Any]:
        if student not in room.round.answers:
            return {}
        return {"best": _leader(room, student), "rank": _ranks(room)[student]}

    def columns(self, played: ContestRound) -> Iterator[Column]:
        yield "tries", {number: best.tries for number, best in played.answers.items()}
        yield "best test score", {number: best.score for number, best in played.answers.items()}
        yield "sealed score", played.outcome.sealed


async def enter(
    rooms: "RoomService", code: str, student: int, entry: ContestEntry, key: str | None
) -> tuple[float, BestTry]:
    """This try's score, and the student's best so far. A try that is sent again with its key counts once."""
    if key is None:
        _check_open(await asyncio.to_thread(rooms.storage.current_round, code))
    score = (await rooms.runner.result(ScoreEntries(entries=(entry,)), f"{code} {student}")).scores[0]
    # With the entry in it, a key that is used again for another pipeline cannot buy an uncounted score.
    keys = [f"{key} {entry.words}"] if key else []

    def keep_best(current: AnyRound, best: BestTry | None) -> BestTry:
        if isinstance(best, BestTry) and keys and keys[0] in best.keys:
            return best
        _check_open(current)
        this = BestTry(entry=entry, score=score, at=time.time(), tries=1, keys=keys)
        if best is None:
            return this
        kept = this if score > best.score else best
        return kept.model_copy(update={"tries": best.tries + 1, "keys": (best.keys + keys)[-REMEMBERED_KEYS:]})

    return score, await rooms.write(code, rooms.storage.answer, code, student, keep_best)


def _check_open(current: AnyRound) -> None:
    if not isinstance(current.activity, Contest) or current.stage != "open":
        raise ConflictError("The contest is not open. Look at the teacher's screen for what is next.")


def _fresh_seed() -> int:
    return 2**20 + secrets.randbits(31)


def _ranking(contest: ContestRound) -> list[int]:
    """Student numbers, best first. Of equal scores, the first to reach it leads."""
    return sorted(contest.answers, key=lambda number: (-contest.answers[number].score, contest.answers[number].at))


@lru_cache(maxsize=16)
def _ranks(room: Room) -> dict[int, int]:
    return {number: rank for rank, number in enumerate(_ranking(room.round), start=1)}


def _leader(room: Room, number: int) -> Leader:
    now: ContestRound = room.round
    best = now.answers[number]
    return Leader(
        number=number,
        name=room.students[number].name,
        pipeline=best.entry.words,
        tries=best.tries,
        score=best.score,
        sealed_score=now.outcome.sealed.get(number),
    )


async def _sealed_scores(
    rooms: "RoomService", code: str, contest: ContestRound, students: list[int], seed: int
) -> dict[int, float]:
    if not students:
        return {}
    entries = tuple(contest.answers[number].entry for number in students)
    sealed = await rooms.runner.result(ScoreEntries(entries=entries, sealed_seed=seed), code)
    return dict(zip(students, sealed.scores, strict=True))


def _with_sealed(scores: dict[int, float], seed: int, now: ContestRound) -> ContestRound:
    outcome = ContestOutcome(untuned=now.outcome.untuned, sealed=scores | now.outcome.sealed, sealed_seed=seed)
    return replace(now, outcome=outcome)
