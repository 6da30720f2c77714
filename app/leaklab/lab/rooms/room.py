"""A room as it stands at one moment, and what every activity in it has to provide."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

from pydantic import BaseModel, TypeAdapter

from leaklab.engine.dataset import Frozen
from leaklab.lab.course.built_in import CHALLENGES
from leaklab.lab.course.challenges import Challenge
from leaklab.lab.course.course import Course

if TYPE_CHECKING:
    from leaklab.lab.rooms.classroom import Classroom

Stage = Literal["open", "closed", "revealed"]
Column = tuple[str, Mapping[int, object]]
"""A heading in the spreadsheet, and its cells by student number."""

OutcomeT = TypeVar("OutcomeT", bound=BaseModel)
AnswerT = TypeVar("AnswerT")


class NoOutcome(Frozen):
    pass


class Activity(Frozen):
    """Its fields are what the teacher chose. Every score is computed by the server, never sent in."""

    kind: str
    outcome_type: ClassVar[type[BaseModel]] = NoOutcome
    answer_type: ClassVar[TypeAdapter[Any]] = TypeAdapter(None)
    has_reveal: ClassVar[bool] = False
    shows_crowd: ClassVar[bool] = False
    """Phones show what the others have done."""

    async def start(self, classroom: "Classroom", code: str) -> None:
        await classroom.write(code, classroom.rooms.start_round, code, self)

    async def prepare(self, classroom: "Classroom") -> None:
        """Work that can be done while the room plays, so that the reveal need not wait."""

    async def reveal(self, classroom: "Classroom", code: str, closed: "AnyRound") -> BaseModel:
        """The outcome of a closed round."""
        return closed.activity.outcome_type()

    async def finish(self, classroom: "Classroom", code: str, revealed: "AnyRound") -> None:
        """Work that follows the reveal. After an interruption it is called again, and does what is left."""

    def shared_fields(self, room: "Room", for_teacher: bool) -> dict[str, Any]:
        """This activity's part of the round's view."""
        return {}

    def own_fields(self, room: "Room", student: int) -> dict[str, Any]:
        """This activity's part of a student's view of themselves."""
        return {}

    def columns(self, played: "AnyRound") -> Iterable[Column]:
        return ()


@dataclass(frozen=True)
class Student:
    number: int
    nickname: str | None
    nickname_removed: bool = False

    @property
    def seed(self) -> int:
        return self.number

    @property
    def name(self) -> str:
        return self.nickname or f"Student {self.number}"


@dataclass(frozen=True)
class Round(Generic[OutcomeT, AnswerT]):
    number: int
    activity: Activity
    stage: Stage
    outcome: OutcomeT
    """What the server computed for it."""
    answers: dict[int, AnswerT]
    """By student number, oldest first."""
    unfinished: bool = False
    """Revealed, with the activity's `finish` still to be completed."""


AnyRound = Round[Any, Any]


@dataclass(frozen=True, eq=False)
class Room:
    code: str
    locked: bool
    expires: float
    students: dict[int, Student]
    rounds: list[AnyRound]
    mended: dict[str, set[int]]
    left_contest: int | None
    """The round of a contest that the teacher left with entries still sealed."""
    course: Course | None = None
    """The room's own copy of its teacher's course."""

    @property
    def round(self) -> AnyRound:
        return self.rounds[-1]

    @cached_property
    def challenges(self) -> dict[str, Challenge]:
        return challenges_with(self.course)


def challenges_with(course: Course | None) -> dict[str, Challenge]:
    """The teacher's own and then the lab's, by the key that opens each in the builder."""
    own = {course.challenge_key(name): one for name, one in course.challenges.items()} if course else {}
    return own | CHALLENGES
