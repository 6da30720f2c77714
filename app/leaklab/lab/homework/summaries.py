"""What the staff see of a whole class: one assignment item by item, and the term."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from leaklab.lab.homework.model import Assignment, Member, Role, StaffAction
from leaklab.lab.homework.plan import Task
from leaklab.lab.homework.views import Heading, heading, minutes, moment
from leaklab.lab.homework.work import StudentWork, TaskWork
from leaklab.lab.store.uploads import DAY_SECONDS


class TaskSummary(BaseModel):
    number: int
    title: str
    points: float
    answered: int
    mean_share: float | None = Field(description="Of the points, by the try that counts, among those who are marked.")
    first_share: float | None = Field(description="The same, by first tries.")
    picked: dict[str, int] = Field(description="A question's options, by how many chose them at their first try.")
    right_option: str | None


class ItemSummary(BaseModel):
    kind: str
    title: str
    points: float
    tasks: list[TaskSummary]


class FaultSummary(BaseModel):
    code: str
    planted: int
    missed: int = Field(description="At the first try.")


class StudentLine(BaseModel):
    key: str = Field(description="Stands for this student in the staff's routes.")
    student_id: str
    name: str | None = Field(description="Only where a platform has sent it, as with `email`.")
    email: str | None
    joined: bool
    marks: list[float] = Field(description="One for each item or, in a term, for each assignment.")
    total: float
    total_on_time: float
    unmarked: int

    @property
    def label(self) -> str:
        return self.name or self.student_id


class StudentSummary(StudentLine):
    answered: int
    minutes_late: int
    extension: datetime | None
    last_answer: datetime | None
    unsent: str | None = Field(None, description="Why their mark has not reached the platform's gradebook.")


class ClassView(Heading):
    has_roster: bool
    items: list[ItemSummary]
    faults: list[FaultSummary] = Field(description="The most missed first.")
    students: list[StudentSummary]


class TermStudent(StudentLine):
    extra_days: float = Field(description="Their standing extension.")


class AssignmentLine(BaseModel):
    code: str
    title: str
    due: datetime
    points: float
    answered: int = Field(description="Students who have answered any of it.")
    unsent: int = Field(description="Marks that have not reached the platform's gradebook.")


class StaffLine(BaseModel):
    key: str
    name: str
    role: Role


class ActionLine(BaseModel):
    at: datetime
    who: str
    what: str
    student_id: str | None


class TermView(BaseModel):
    code: str
    title: str
    expires_at: datetime
    has_roster: bool
    assignments: list[AssignmentLine] = Field(description="By deadline.")
    students: list[TermStudent]
    staff: list[StaffLine]


@dataclass
class _TaskTally:
    answered: int = 0
    marked: int = 0
    counted_shares: float = 0
    first_shares: float = 0
    picked: Counter[str] = field(default_factory=Counter)
    planted: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    def add(self, own: TaskWork) -> None:
        self.answered += 1
        if own.counted is None or own.counted.marking is None or (marking := own.tried[0].marking) is None:
            return
        self.marked += 1
        self.counted_shares += own.counted.marking.share
        self.first_shares += marking.share
        if marking.picked:
            self.picked[marking.picked] += 1
        self.planted += marking.planted
        self.missed += marking.missed

    def summary(self, task: Task, right_option: str | None) -> TaskSummary:
        return TaskSummary(
            **task.model_dump(include={"number", "title", "points"}),
            answered=self.answered,
            mean_share=self.counted_shares / self.marked if self.marked else None,
            first_share=self.first_shares / self.marked if self.marked else None,
            picked=dict(sorted(self.picked.items(), key=lambda pair: (-pair[1], pair[0]))),
            right_option=right_option,
        )


def class_view(
    assignment: Assignment,
    expires: float,
    has_roster: bool,
    right_options: Mapping[int, str],
    students: list[Member],
    class_work: Iterator[StudentWork],
) -> ClassView:
    tallies, lines = [_TaskTally() for _ in assignment.tasks], {}
    for work in class_work:
        lines[work.student.key] = student_summary(work, [round(work.earned(item), 2) for item in assignment.items])
        for tally, own in zip(tallies, work.tasks, strict=True):
            if own.tried:
                tally.add(own)
    tasks = [
        tally.summary(task, right_options.get(task.number))
        for tally, task in zip(tallies, assignment.tasks, strict=True)
    ]
    planted, missed = (
        Counter(code for one in tallies for code in getattr(one, name)) for name in ("planted", "missed")
    )
    faults = [FaultSummary(code=code, planted=times, missed=missed[code]) for code, times in planted.items()]
    return ClassView(
        **heading(assignment, assignment.due, expires),
        has_roster=has_roster,
        items=[
            ItemSummary(**item.model_dump(exclude={"tasks"}), tasks=[tasks[task.number - 1] for task in item.tasks])
            for item in assignment.items
        ],
        faults=sorted(faults, key=lambda fault: (-fault.missed, fault.planted, fault.code)),
        students=[lines[student.key] for student in students],
    )


def student_summary(work: StudentWork, marks: list[float]) -> StudentSummary:
    last = work.last_answer
    return StudentSummary(
        **_who(work.student),
        answered=work.answered,
        unmarked=sum(own.is_being_marked for own in work.tasks),
        marks=marks,
        total=round(work.total, 2),
        total_on_time=round(work.total_on_time, 2),
        minutes_late=minutes(work.seconds_late),
        extension=moment(work.extension) if work.extension else None,
        last_answer=moment(last) if last else None,
    )


def term_student(student: Member, by_assignment: list[StudentSummary | None]) -> TermStudent:
    """None stands for an assignment that was read before this student came."""
    own = [one for one in by_assignment if one]
    return TermStudent(
        **_who(student),
        marks=[one.total if one else 0 for one in by_assignment],
        total=round(sum(one.total for one in own), 2),
        total_on_time=round(sum(one.total_on_time for one in own), 2),
        unmarked=sum(one.unmarked for one in own),
        extra_days=student.extra_seconds / DAY_SECONDS,
    )


def action_lines(actions: list[StaffAction], students: list[Member]) -> list[ActionLine]:
    ids = {student.key: student.label for student in students}
    return [
        ActionLine(at=moment(one.at), who=one.who, what=one.what, student_id=ids.get(one.student or ""))
        for one in actions
    ]


def _who(student: Member) -> dict[str, Any]:
    own = {name: getattr(student, name) for name in ("key", "name", "email", "joined")}
    return own | {"student_id": student.shown_id}
