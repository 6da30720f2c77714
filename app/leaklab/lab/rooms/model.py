"""A room as it stands at one moment, and what every activity in it has to provide."""

import re
import unicodedata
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
    from leaklab.lab.rooms.service import RoomService

TEACHER = 0
"""Stands where a student's number would."""
NICKNAME_LENGTH = 40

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

    async def start(self, rooms: "RoomService", code: str) -> None:
        await rooms.write(code, rooms.storage.start_round, code, self)

    async def prepare(self, rooms: "RoomService") -> None:
        """Work that can be done while the room plays, so that the reveal need not wait."""

    async def reveal(self, rooms: "RoomService", code: str, closed: "AnyRound") -> BaseModel:
        """The outcome of a closed round."""
        return closed.activity.outcome_type()

    async def finish(self, rooms: "RoomService", code: str, revealed: "AnyRound") -> None:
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
class SeatedStudent:
    number: int
    nickname: str | None
    nickname_removed: bool = False
    state: Literal["seated", "left", "freed"] = "seated"
    """Once it is left or freed, its token opens nothing. Its number is never given again."""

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
    students: dict[int, SeatedStudent]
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
    def seats(self) -> list[SeatedStudent]:
        return [one for one in self.students.values() if one.state != "freed"]

    @cached_property
    def challenges(self) -> dict[str, Challenge]:
        return challenges_with(self.course)


def challenges_with(course: Course | None) -> dict[str, Challenge]:
    """The teacher's own and then the lab's, by the key that opens each in the builder."""
    own = {course.challenge_key(name): one for name, one in course.challenges.items()} if course else {}
    return own | CHALLENGES


def distinct_nickname(wanted: str, number: int, taken: Iterable[str]) -> str:
    """A nickname that is in use, or could pass for a student who has none, gets the student's number after it."""
    others = {_as_seen(name) for name in taken}
    nickname, repeats = wanted, 0
    while _as_seen(nickname) in others or re.fullmatch(r"student \d+", _as_seen(nickname)):
        repeats += 1
        ending = f" ({number})" if repeats == 1 else f" ({number}.{repeats})"
        nickname = wanted[: NICKNAME_LENGTH - len(ending)] + ending
    return nickname


def _as_seen(name: str) -> str:
    """Capitals and invisible characters do not tell two names apart."""
    letters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")
