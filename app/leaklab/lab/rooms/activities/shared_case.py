"""“Solve a case”: the whole room gets one secret case, and nobody sees a mark before the reveal."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from functools import partial
from statistics import mean
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from leaklab.engine.metrics import MetricName
from leaklab.errors import ConflictError, NotFoundError
from leaklab.lab.cases.answers import Answer
from leaklab.lab.cases.faults import CaseCode
from leaklab.lab.cases.levels import any_case
from leaklab.lab.cases.marking import Outcome, PlantedFault, PromiseAndDelivery
from leaklab.lab.cases.seeds import LEVELS, NOTEBOOK_LEVEL, secret_seed
from leaklab.lab.jobs.cases import OpenCase, outcome_of, solving
from leaklab.lab.rooms.model import TEACHER, Activity, AnyRound, Column, Room, Round

if TYPE_CHECKING:
    from leaklab.lab.rooms.service import RoomService


class HandedIn(BaseModel):
    answer: str
    """As JSON. Every change in a room loads all its answers, and only the student's own page needs this."""
    named: list[CaseCode]
    mended: list[CaseCode]
    mark: float
    scores: PromiseAndDelivery


class CaseSecrets(BaseModel):
    seed: str = ""
    """Text, because many readers of JSON would round a number this large."""
    promised: float = 0
    solution: Outcome | None = None
    """From the reveal on: the team's own pipeline, marked."""


CaseRound = Round[CaseSecrets, HandedIn]


class FaultTally(BaseModel):
    code: CaseCode
    explanation: str
    cost: float
    costs_nothing: bool
    named: int = Field(description="By how many students.")
    mended: int


class CaseReveal(BaseModel):
    faults: list[FaultTally]
    false_accusations: dict[CaseCode, int] = Field(description="The commonest first.")
    baseline: float
    theirs: PromiseAndDelivery
    mended: PromiseAndDelivery
    room: PromiseAndDelivery | None = Field(description="The mean of the students' pipelines.")
    mean_mark: float | None


class CaseView(BaseModel):
    title: str
    story: str
    moment: str = Field(description="The words of the story that say when the prediction is made.")
    level: int
    metric: MetricName
    promised: float
    page: str | None = Field(None, description="For the teacher: the path of the case's page.")
    reveal: CaseReveal | None = None


class OwnCase(BaseModel):
    page: str = Field(description="The path of the page on which this student answers. It needs their token.")
    answered: bool
    mark: float | None = Field(description="From the reveal on.")


class SharedCase(Activity):
    """Everyone works on one new case. An answer may be changed until the round is closed."""

    kind: Literal["case"] = "case"
    level: int = Field(1, ge=LEVELS[0], le=LEVELS[-1])

    outcome_type = CaseSecrets
    answer_type = TypeAdapter(HandedIn)
    has_reveal = True

    async def start(self, rooms: "RoomService", code: str) -> None:
        seed = secret_seed(self.level)
        opened = await rooms.runner.result(OpenCase(seed=seed), code)
        secrets = CaseSecrets(seed=str(seed), promised=opened.promised)
        await rooms.write(code, rooms.storage.start_round, code, self, secrets)

    async def reveal(self, rooms: "RoomService", code: str, closed: CaseRound) -> CaseSecrets:
        solution = await rooms.runner.result(solving(seed_of(closed)), code)
        return closed.outcome.model_copy(update={"solution": solution})

    def shared_fields(self, room: Room, for_teacher: bool) -> dict[str, Any]:
        now: CaseRound = room.round
        case, solution = any_case(seed_of(now)), now.outcome.solution
        view = CaseView(
            title=case.story.title,
            story=case.story.text,
            moment=case.story.moment,
            level=self.level,
            metric=case.metric,
            promised=now.outcome.promised,
            page=page_path(room.code, now, TEACHER) if for_teacher else None,
            reveal=_tally(solution, list(now.answers.values()), self.level) if solution else None,
        )
        return {"case": view}

    def own_fields(self, room: Room, student: int) -> dict[str, Any]:
        now: CaseRound = room.round
        own = now.answers.get(student)
        mark = own.mark if own and now.stage == "revealed" else None
        return {"case": OwnCase(page=page_path(room.code, now, student), answered=own is not None, mark=mark)}

    def columns(self, played: CaseRound) -> Iterator[Column]:
        yield "case mark", {number: one.mark for number, one in played.answers.items()}
        yield "faults named", {number: " ".join(one.named) for number, one in played.answers.items()}
        yield "faults mended", {number: " ".join(one.mended) for number, one in played.answers.items()}


def seed_of(played: AnyRound) -> int:
    if not isinstance(played.activity, SharedCase):
        raise ConflictError("The room is not on a case just now. Look at the teacher's screen for what is next.")
    return int(played.outcome.seed)


def page_path(code: str, played: CaseRound, student: int) -> str:
    if student == TEACHER:
        return f"/class/{code}/teach/cases/{played.number}"
    return f"/class/{code}/cases/{played.number}/{student}"


def no_case_page() -> NotFoundError:
    return NotFoundError("This link opens no case. Go back to the room, and open the case from there.")


async def own_case(rooms: "RoomService", code: str, number: int, student: int) -> CaseRound:
    """That round, with only this student's answer."""
    played = await asyncio.to_thread(rooms.storage.own_round, code, number, student)
    if not isinstance(played.activity, SharedCase):
        raise no_case_page()
    return played


async def hand_in(rooms: "RoomService", code: str, student: int, answer: Answer, number: int | None = None) -> None:
    """With the round's `number`, a late answer cannot count for the next case."""
    asked = await asyncio.to_thread(rooms.storage.current_round, code)
    number = asked.number if number is None else number
    _check_open(asked, number)
    seed, compute = seed_of(asked), partial(rooms.runner.result, client=f"{code} {student}")
    outcome = await outcome_of(compute, seed, answer)

    def keep(current: AnyRound, _: object) -> HandedIn:
        _check_open(current, number)
        return HandedIn(
            answer=answer.model_dump_json(),
            named=sorted({*(fault.code for fault in outcome.faults if fault.named), *outcome.false_accusations}),
            mended=[fault.code for fault in outcome.faults if fault.mended],
            mark=outcome.mark,
            scores=outcome.yours,
        )

    await rooms.write(code, rooms.storage.answer, code, student, keep)


def _check_open(current: AnyRound, number: int) -> None:
    if current.number != number or current.stage != "open":
        raise ConflictError("This case takes no more answers. Look at the teacher's screen for what is next.")


def _tally(solution: Outcome, answers: list[HandedIn], level: int) -> CaseReveal:
    named = Counter(code for one in answers for code in one.named)

    def tally(fault: PlantedFault) -> FaultTally:
        mended = sum(fault.code in one.mended for one in answers)
        return FaultTally(
            code=fault.code,
            explanation=fault.explanation,
            cost=fault.cost,
            costs_nothing=fault.costs_nothing,
            named=named[fault.code],
            mended=mended,
        )

    room = None
    if level != NOTEBOOK_LEVEL and (scores := [one.scores for one in answers]):
        room = PromiseAndDelivery(
            promised=mean(one.promised for one in scores), delivered=mean(one.delivered for one in scores)
        )
    return CaseReveal(
        faults=[tally(fault) for fault in solution.faults],
        false_accusations={code: times for code, times in named.most_common() if code not in solution.planted},
        baseline=solution.baseline,
        theirs=solution.theirs,
        mended=PromiseAndDelivery(promised=solution.mended.promised, delivered=solution.mended.delivered),
        room=room,
        mean_mark=mean(one.mark for one in answers) if answers else None,
    )
