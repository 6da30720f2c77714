"""“Predict, then reveal”: the room votes on a question, and then sees a live run."""

import asyncio
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter
from pydantic.json_schema import SkipJsonSchema

from leaklab.engine.dataset import Frozen
from leaklab.engine.metrics import MetricName
from leaklab.errors import ConflictError, LabError, NotFoundError
from leaklab.lab.course.built_in import QUESTIONS
from leaklab.lab.course.course import Course
from leaklab.lab.course.item import Markdown
from leaklab.lab.course.questions import MOST_OPTIONS, Option, OptionText, Question
from leaklab.lab.rooms.model import Activity, AnyRound, Column, Room, Round
from leaklab.words import listing, shorten

if TYPE_CHECKING:
    from leaklab.lab.rooms.service import RoomService

TYPED = "typed"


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
    text: str = Field(description="Markdown, as are the options and explanations.")
    listing: str | None = Field(None, description="Python that is shown under the text.")
    options: list[str]
    code: bool = Field(False, description="The options are lines of code.")
    tally: list[int] | None = Field(None, description="For the teacher once closed, and for students once revealed.")
    earlier_tally: list[int] | None = Field(None, description="The round before, when the question was asked again.")
    answer: int | None = Field(None, description="Once revealed, if the question has a right answer.")
    explanations: list[str] | None = None
    metric: MetricName | None = None
    evidence: list[EvidenceRow] = []


class TypedQuestion(Frozen):
    """One that the teacher makes up on the spot."""

    text: Markdown = Field(min_length=1, title="The question")
    options: tuple[OptionText, ...] = Field(min_length=2, max_length=MOST_OPTIONS, fail_fast=True)
    answer: int | None = Field(None, ge=0, description="From 0. Leave it out if no option is right.")

    def as_question(self) -> Question:
        if len(set(self.options)) < len(self.options):
            raise LabError("Two options are the same. Change one.", field="typed.options")
        if (self.answer or 0) >= len(self.options):
            raise LabError(f"The right answer must be one of the {len(self.options)} options.", field="typed.answer")
        options = (Option(text=text, right=at == (self.answer or 0)) for at, text in enumerate(self.options))
        return Question(id=TYPED, text=self.text, options=tuple(options))


def own_questions(course: Course | None) -> dict[str, Question]:
    """By keys that no built-in question can have. A short code exercise becomes a vote on its lines."""
    if course is None:
        return {}
    votes = {f"exercise:{name}": vote for name, one in course.exercises.items() if (vote := one.as_question())}
    return {f"own:{name}": question for name, question in course.questions.items()} | votes


class Poll(Activity):
    """A vote on a question. Starting the same question again asks it again."""

    kind: Literal["predict"] = "predict"
    question: str = Field(
        TYPED,
        max_length=100,
        description=f"A lesson question's id, or a key of the room's `questions`. `{TYPED}` asks a typed one again.",
    )
    typed: TypedQuestion | None = None
    own: SkipJsonSchema[Question | None] = None
    """Set by `start`, for a question that is not built in."""

    outcome_type = PollOutcome
    answer_type = TypeAdapter(int)
    has_reveal = True

    @property
    def asked(self) -> Question:
        return self.own or QUESTIONS[self.question]

    @property
    def answer(self) -> int | None:
        return self.typed.answer if self.typed else self.asked.answer

    async def start(self, rooms: "RoomService", code: str) -> None:
        poll = await asyncio.to_thread(self._completed, rooms, code)
        await rooms.write(code, rooms.storage.start_round, code, poll)

    def _completed(self, rooms: "RoomService", code: str) -> "Poll":
        if self.typed:
            return Poll(typed=self.typed, own=self.typed.as_question())
        if self.question in QUESTIONS:
            return Poll(question=self.question)
        current = rooms.storage.current_round(code).activity
        if isinstance(current, Poll) and current.question == self.question:
            return current
        if self.question not in (own := own_questions(rooms.storage.course(code))):
            message = f"There is no question “{shorten(self.question)}”. Use {listing(own | QUESTIONS, joiner='or')}."
            raise NotFoundError(message, field="question", value=self.question)
        return Poll(question=self.question, own=own[self.question])

    async def prepare(self, rooms: "RoomService") -> None:
        if job := self.asked.evidence_job:
            await asyncio.gather(rooms.runner.answer(job), return_exceptions=True)

    async def reveal(self, rooms: "RoomService", code: str, closed: PollRound) -> PollOutcome:
        if (job := self.asked.evidence_job) is None:
            return PollOutcome()
        results = (await rooms.runner.result(job, code)).rows
        rows = [
            EvidenceRow(label=run.label, tone=result.tone, scores=[split.score for split in result.splits])
            for run, result in zip(self.asked.evidence, results, strict=True)
        ]
        return PollOutcome(metric=results[0].metric, rows=rows)

    def shared_fields(self, room: Room, for_teacher: bool) -> dict[str, Any]:
        now: PollRound = room.round
        question = self.asked
        view = PollView(
            question=self.question if for_teacher else None,
            text=question.text,
            listing=question.code or None,
            options=[option.text for option in question.options],
            code=question.kind == "code",
        )
        if now.stage == "revealed" or (for_teacher and now.stage == "closed"):
            view.tally = self._tally(now)
            view.earlier_tally = self._tally(room.rounds[-2]) if room.rounds[-2].activity == self else None
        if now.stage == "revealed":
            view.answer, view.explanations = self.answer, [option.explanation for option in question.options]
            view.metric, view.evidence = now.outcome.metric, now.outcome.rows
        return {"vote": view}

    def own_fields(self, room: Room, student: int) -> dict[str, Any]:
        return {"option": room.round.answers.get(student)}

    def columns(self, played: PollRound) -> Iterator[Column]:
        heading = shorten(self.typed.text) if self.typed else self.asked.id
        yield heading, {number: self.asked.options[option].text for number, option in played.answers.items()}
        if self.answer is not None:
            yield "right", {number: int(option == self.answer) for number, option in played.answers.items()}

    def _tally(self, voted: PollRound) -> list[int]:
        votes = list(voted.answers.values())
        return [votes.count(option) for option in range(len(self.asked.options))]


async def vote(rooms: "RoomService", code: str, student: int, round_number: int | None, option: int) -> None:
    def decide(current: AnyRound, earlier: int | None) -> int:
        if not isinstance(current.activity, Poll) or round_number not in (None, current.number):
            raise ConflictError("That vote is over. Look at the teacher's screen for what is next.")
        # The same vote again is a retry after a lost reply.
        if earlier is not None and earlier != option:
            raise ConflictError("You have already voted in this round, and a vote cannot be changed.")
        if earlier is None and current.stage != "open":
            raise ConflictError("The vote is closed. Wait for the next round.")
        if option >= (options := len(current.activity.asked.options)):
            raise LabError(f"option cannot be {option}. Use 0 to {options - 1}.", field="option", value=option)
        return option

    await rooms.write(code, rooms.storage.answer, code, student, decide)
