"""A room as it stands at one moment."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from leaklab.course.labs import FitOn
from leaklab.engine.dataset import Frozen
from leaklab.engine.errors import LabError
from leaklab.engine.recipe import ArrivalMode

Stage = Literal["open", "closed", "revealed"]


class UnauthorizedError(LabError):
    status = 401
    title = "A token is needed"


class ConflictError(LabError):
    status = 409
    title = "Not just now"


class Lobby(Frozen):
    """The join code, and how many have mended each challenge."""

    kind: Literal["lobby"] = "lobby"


class Predict(Frozen):
    """A vote on a lesson's question. Starting the same question again asks it again."""

    kind: Literal["predict"] = "predict"
    question: str = Field(max_length=100, description="A question's id, from the lessons.")


class OwnSplits(Frozen):
    """Each student runs a lab on their own seed. Changing the way moves the dots that have landed."""

    kind: Literal["splits"] = "splits"
    lab: Literal["penguins", "cancer"] = "penguins"
    fit_on: FitOn = "train"
    arrival: ArrivalMode = "all_at_once"


class Contest(Frozen):
    """Students tune a pipeline against one shared test set."""

    kind: Literal["contest"] = "contest"


Activity = Annotated[Lobby | Predict | OwnSplits | Contest, Field(discriminator="kind")]
ACTIVITY: TypeAdapter[Activity] = TypeAdapter(Activity)


@dataclass(frozen=True)
class Student:
    number: int
    nickname: str | None

    @property
    def seed(self) -> int:
        return self.number

    @property
    def name(self) -> str:
        return self.nickname or f"Student {self.number}"


@dataclass(frozen=True)
class Round:
    number: int
    activity: Activity
    stage: Stage
    outcome: dict[str, Any]
    """What the server computed for it: scores by seed, a question's evidence, or the sealed scores."""
    answers: dict[int, Any]
    """By student number, oldest first."""


@dataclass(frozen=True, eq=False)
class Room:
    code: str
    locked: bool
    expires: float
    students: dict[int, Student]
    rounds: list[Round]
    mended: dict[str, set[int]]

    @property
    def round(self) -> Round:
        return self.rounds[-1]
