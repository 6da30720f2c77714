"""“Predict, then reveal”: the room votes on a lesson's question, and then sees a live run."""

import asyncio
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from leaklab.classroom.room import Activity, AnyRound, Column, ConflictError, Room, Round
from leaklab.course.lessons.questions import QUESTIONS
from leaklab.engine.errors import LabError, NotFoundError
from leaklab.engine.metrics import MetricName
from leaklab.engine.words import listing, shorten

if TYPE_CHECKING:
    from leaklab.classroom.classroom import Classroom


class EvidenceRow(BaseModel):
    label: str
    tone: str
    scores: list[float]


class PollOutcome(BaseModel):
    """Empty before the reveal, and for a question that has no run."""

    metric: MetricName | None = None
    rows: list[EvidenceRow] = []


PollRound = Round[PollOutcome, int]


class PollView(BaseModel):
    question: str | None = Field(None, description="The question's id. For the teacher only.")
    text: str
    options: list[str]
    code: bool = Field(False, description="The options are lines of code.")
    tally: list[int] | None = Field(None, description="For the teacher once closed, and for students once revealed.")
    earlier_tally: list[int] | None = Field(None, description="The round before, when the question was asked again.")
    answer: int | None = None
    explanations: list[str] | None = None
    metric: MetricName | None = None
    evidence: list[EvidenceRow] = []


class Poll(Activity):
    """A vote on a lesson's question. Starting the same question again asks it again."""

    kind: Literal["predict"] = "predict"
    question: str = Field(max_length=100, description="A question's id, from the lessons.")

    outcome_type = PollOutcome
    answer_type = TypeAdapter(int)
    has_reveal = True

    async def start(self, classroom: "Classroom", code: str) -> None:
        if self.question not in QUESTIONS:
            message = f"There is no question “{shorten(self.question)}”. Use {listing(QUESTIONS, joiner='or')}."
            raise NotFoundError(message, field="question", value=self.question)
        await super().start(classroom, code)

    async def prepare(self, classroom: "Classroom") -> None:
        if evidence := QUESTIONS[self.question].evidence:
            await asyncio.gather(classroom.runner.answer(evidence.job), return_exceptions=True)

    async def reveal(self, classroom: "Classroom", code: str, closed: PollRound) -> PollOutcome:
        evidence = QUESTIONS[self.question].evidence
        if evidence is None:
            return PollOutcome()
        results = (await classroom.runner.result(evidence.job, code)).rows
        rows = [
            EvidenceRow(label=label, tone=result.tone, scores=[split.score for split in result.splits])
            for label, result in zip(evidence.labels, results, strict=True)
        ]
        return PollOutcome(metric=results[0].metric, rows=rows)

    def shared_fields(self, room: Room, for_teacher: bool) -> dict[str, Any]:
        now: PollRound = room.round
        question = QUESTIONS[self.question]
        view = PollView(
            question=question.id if for_teacher else None,
            text=question.text,
            options=[option.text for option in question.options],
            code=question.kind == "code",
        )
        if now.stage == "revealed" or (for_teacher and now.stage == "closed"):
            view.tally = self._tally(now)
            view.earlier_tally = self._tally(room.rounds[-2]) if room.rounds[-2].activity == self else None
        if now.stage == "revealed":
            view.answer, view.explanations = question.answer, [option.explanation for option in question.options]
            view.metric, view.evidence = now.outcome.metric, now.outcome.rows
        return {"vote": view}

    def own_fields(self, room: Room, student: int) -> dict[str, Any]:
        return {"option": room.round.answers.get(student)}

    def columns(self, played: PollRound) -> Iterator[Column]:
        question = QUESTIONS[self.question]
        yield question.id, {number: question.options[option].text for number, option in played.answers.items()}
        yield "right", {number: int(option == question.answer) for number, option in played.answers.items()}

    def _tally(self, voted: PollRound) -> list[int]:
        votes = list(voted.answers.values())
        return [votes.count(option) for option in range(len(QUESTIONS[self.question].options))]


async def vote(classroom: "Classroom", code: str, student: int, round_number: int | None, option: int) -> None:
    def decide(current: AnyRound, earlier: int | None) -> int:
        if not isinstance(current.activity, Poll) or round_number not in (None, current.number):
            raise ConflictError("That vote is over. Look at the teacher's screen for what is next.")
        # The same vote again is a retry after a lost reply.
        if earlier is not None and earlier != option:
            raise ConflictError("You have already voted in this round, and a vote cannot be changed.")
        if earlier is None and current.stage != "open":
            raise ConflictError("The vote is closed. Wait for the next round.")
        if option >= (options := len(QUESTIONS[current.activity.question].options)):
            raise LabError(f"option cannot be {option}. Use 0 to {options - 1}.", field="option", value=option)
        return option

    await classroom.write(code, classroom.rooms.answer, code, student, decide)
