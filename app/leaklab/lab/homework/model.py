"""A class, its people, its assignments and their answers, as they stand at one moment.

Homework that stands alone is a class with one assignment, and both have the same code.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from leaklab.errors import NotFoundError
from leaklab.lab.cases.faults import CaseCode
from leaklab.lab.homework.plan import SetItem, Task

Role = Literal["teacher", "assistant", "student"]


@dataclass(frozen=True)
class TermClass:
    code: str
    title: str
    expires: float
    has_roster: bool
    platform: str | None
    """The Moodle or Canvas whose course this is. Its people sign in there, and nowhere else."""
    assignments: tuple[str, ...]
    """Their codes, by deadline."""

    @property
    def stands_alone(self) -> bool:
        return self.assignments == (self.code,)


@dataclass(frozen=True)
class Member:
    class_code: str
    key: str
    """Stands for the person in addresses, where their id does not belong."""
    role: Role
    shown_id: str
    """A student's id, or what one of the staff is called."""
    secret: str
    """A student's cases come from it."""
    joined: bool
    extra_seconds: float
    """A standing extension, for every deadline."""
    links: int
    """How often their link was replaced."""
    sign_outs: int
    platform_user: str | None
    name: str | None
    email: str | None

    @property
    def label(self) -> str:
        return self.name or self.shown_id


@dataclass(frozen=True)
class Assignment:
    code: str
    class_code: str
    title: str
    due: float
    items: list[SetItem]
    course: str | None
    """Its own copy of the teacher's course. Students never see this id."""
    case_salt: str
    """So that a student's cases differ from one assignment to the next."""
    line_item: str | None
    """Its column in a platform's gradebook."""

    @cached_property
    def tasks(self) -> list[Task]:
        return [task for item in self.items for task in item.tasks]

    @property
    def points(self) -> float:
        return sum(item.points for item in self.items)

    @property
    def has_hidden_answers(self) -> bool:
        return any(task.is_teachers for task in self.tasks)

    def task(self, number: int) -> Task:
        if not 1 <= number <= len(self.tasks):
            raise NotFoundError(f"This assignment has tasks 1 to {len(self.tasks)}. Pick one of those.", field="task")
        return self.tasks[number - 1]


class OwnDeadline(NamedTuple):
    extension: float | None = None
    shown_until: float = 0
    """The student could read the answers to all that they had handed in by then, so those questions stay closed."""

    def due(self, assignment: Assignment, student: Member) -> float:
        return max(assignment.due + student.extra_seconds, self.extension or 0)


class Override(NamedTuple):
    points: float
    comment: str


class Marking(BaseModel):
    model_config = ConfigDict(frozen=True)

    share: float = 0
    """Of the task's points."""
    message: str = ""
    refused: bool = False
    """It could not be run or read, and so costs no try."""
    picked: str | None = None
    """A question's chosen option."""
    planted: tuple[CaseCode, ...] = ()
    missed: tuple[CaseCode, ...] = ()
    """A case's faults that the student did not name."""


class HandIn(NamedTuple):
    assignment: str
    student: str
    task: int
    received: float
    marking: Marking | None
    """None until it is marked."""
    given: str = ""
    """The answer as JSON. It is left out when a whole class is read."""

    @property
    def counts(self) -> bool:
        return self.marking is None or not self.marking.refused


class StaffAction(NamedTuple):
    at: float
    who: str
    what: str
    student: str | None
    """The key of the student whom it is about. It goes when they are erased."""
