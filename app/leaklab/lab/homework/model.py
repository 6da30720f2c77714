"""An assignment, its students and their answers, as they stand at one moment."""

from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel

from leaklab.errors import NotFoundError
from leaklab.lab.cases.faults import FaultCode
from leaklab.lab.homework.plan import SetItem, Task


@dataclass(frozen=True)
class Assignment:
    code: str
    title: str
    due: float
    expires: float
    items: list[SetItem]
    has_roster: bool
    course: str | None
    """Its own copy of the teacher's course. Students never see this id."""

    @cached_property
    def tasks(self) -> list[Task]:
        return [task for item in self.items for task in item.tasks]

    @property
    def points(self) -> float:
        return sum(item.points for item in self.items)

    def task(self, number: int) -> Task:
        if not 1 <= number <= len(self.tasks):
            raise NotFoundError(f"This assignment has tasks 1 to {len(self.tasks)}. Pick one of those.", field="task")
        return self.tasks[number - 1]


@dataclass(frozen=True)
class EnrolledStudent:
    key: str
    """Stands for the student in addresses, where their id does not belong."""
    student_id: str
    secret: str
    """Their cases come from it."""
    short_code: str | None
    """None for someone on the roster who has not joined."""
    extension: float | None


class Marking(BaseModel):
    share: float = 0
    """Of the task's points."""
    message: str = ""
    refused: bool = False
    """It could not be run or read, and so costs no try."""
    picked: str | None = None
    """A question's chosen option."""
    answer_shown: bool = False
    """The student could read the answer before their deadline was moved, so the question stays closed."""
    planted: list[FaultCode] = []
    missed: list[FaultCode] = []
    """A case's faults that the student did not name."""


@dataclass(frozen=True)
class HandIn:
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
