"""An assignment and its tasks as a student may see them, and as the teacher does."""

import math
from collections import Counter
from datetime import UTC, datetime
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel, Field
from pydantic_core import from_json

from leaklab.engine.recipe import Recipe
from leaklab.lab.course.challenges import Challenge
from leaklab.lab.course.exercises import Exercise
from leaklab.lab.course.questions import Question
from leaklab.lab.homework.marking import Subject
from leaklab.lab.homework.model import Assignment, HandIn
from leaklab.lab.homework.plan import SetItem, Task, TaskKind
from leaklab.lab.homework.work import StudentWork, TaskWork, share_of
from leaklab.lab.jobs.cases import OpenCase, OpenedCase
from leaklab.lab.jobs.job import Computing

State = Literal["open", "being_marked", "sealed", "marked"]


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def minutes(seconds: float) -> int:
    return math.ceil(seconds / 60)


class TryView(BaseModel):
    received_at: datetime
    late: bool
    refused: bool = Field(description="It could not be run or read, and cost no try.")
    mark: float | None = Field(description="In points. Null while it is being marked, or sealed.")
    message: str
    answer: dict[str, Any] | None


class TaskView(BaseModel):
    number: int
    kind: TaskKind
    title: str
    points: float
    state: State = Field(description="A teacher's own question is `sealed` from its answer until the deadline.")
    mark: float | None
    late: bool
    tries_left: int
    tries: list[TryView]


class ItemView(BaseModel):
    kind: str
    title: str
    slug: str | None
    points: float
    mark: float
    tasks: list[TaskView]


class Heading(BaseModel):
    code: str
    title: str
    due: datetime = Field(description="For a student with an extension, their own.")
    expires_at: datetime
    points: float


class WorkView(Heading):
    student_id: str
    short_code: str | None
    total: float = Field(description="Sealed marks are left out.")
    answered: int
    left: int
    items: list[ItemView]


class TaskSummary(BaseModel):
    number: int
    title: str
    points: float
    answered: int
    mean_share: float | None = Field(description="Of the points, among those who have been marked.")
    picked: dict[str, int] = Field(description="A question's options, by how many chose them.")


class ItemSummary(BaseModel):
    kind: str
    title: str
    points: float
    tasks: list[TaskSummary]


class FaultSummary(BaseModel):
    code: str
    planted: int
    missed: int = Field(description="At the first try.")


class StudentSummary(BaseModel):
    key: str = Field(description="Stands for this student in the teacher's routes.")
    student_id: str
    joined: bool
    answered: int
    unmarked: int
    marks: list[float] = Field(description="One for each item.")
    total: float
    total_on_time: float
    minutes_late: int
    extension: datetime | None
    last_answer: datetime | None


class ClassView(Heading):
    has_roster: bool
    items: list[ItemSummary]
    faults: list[FaultSummary] = Field(description="The most missed first.")
    students: list[StudentSummary]


def _heading(assignment: Assignment, due: float) -> dict[str, Any]:
    times = {"due": moment(due), "expires_at": moment(assignment.expires)}
    return {"code": assignment.code, "title": assignment.title, "points": assignment.points, **times}


def task_view(own: TaskWork, *, for_teacher: bool = False) -> TaskView:
    task, sealed = own.task, own.is_sealed and not for_teacher

    def one_try(hand_in: HandIn) -> TryView:
        marking = None if sealed and hand_in.counts else hand_in.marking
        return TryView(
            received_at=moment(hand_in.received),
            late=hand_in.received > own.due,
            refused=not hand_in.counts,
            mark=round(task.points * marking.share, 2) if marking and hand_in.counts else None,
            message=marking.message if marking else "",
            answer=from_json(hand_in.given) if hand_in.given else None,
        )

    state: State
    if not own.tried:
        state = "open"
    elif own.is_being_marked:
        state = "being_marked"
    else:
        state = "sealed" if sealed else "marked"
    return TaskView(
        **task.model_dump(include={"number", "kind", "title", "points"}),
        state=state,
        mark=round(own.earned(), 2) if own.counted() and not sealed else None,
        late=own.seconds_late > 0,
        tries_left=own.tries_left,
        tries=[one_try(hand_in) for hand_in in own.hand_ins],
    )


def work_view(work: StudentWork, *, for_teacher: bool = False) -> WorkView:
    def known(tasks: list[Task]) -> float:
        return round(sum(own.earned() for own in map(work.of, tasks) if for_teacher or not own.is_sealed), 2)

    def item_view(item: SetItem) -> ItemView:
        tasks = [task_view(work.of(task), for_teacher=for_teacher) for task in item.tasks]
        return ItemView(**item.model_dump(exclude={"tasks"}), mark=known(item.tasks), tasks=tasks)

    assignment = work.assignment
    return WorkView(
        **_heading(assignment, work.due),
        student_id=work.student.student_id,
        short_code=work.student.short_code,
        total=known(assignment.tasks),
        answered=work.answered,
        left=len(assignment.tasks) - work.answered,
        items=[item_view(item) for item in assignment.items],
    )


def class_view(assignment: Assignment, class_work: list[StudentWork]) -> ClassView:
    def task_summary(task: Task) -> TaskSummary:
        everyones = [work.of(task) for work in class_work]
        counted = [hand_in for own in everyones if (hand_in := own.counted())]
        return TaskSummary(
            **task.model_dump(include={"number", "title", "points"}),
            answered=sum(bool(own.tried) for own in everyones),
            mean_share=fmean(map(share_of, counted)) if counted else None,
            picked=dict(
                Counter(one.marking.picked for one in counted if one.marking and one.marking.picked).most_common()
            ),
        )

    items = [
        ItemSummary(kind=item.kind, title=item.title, points=item.points, tasks=list(map(task_summary, item.tasks)))
        for item in assignment.items
    ]
    return ClassView(
        **_heading(assignment, assignment.due),
        has_roster=assignment.has_roster,
        items=items,
        faults=_faults(class_work),
        students=list(map(_student_summary, class_work)),
    )


def _faults(class_work: list[StudentWork]) -> list[FaultSummary]:
    firsts = [marking for one in class_work for own in one.tasks if own.tried and (marking := own.tried[0].marking)]
    planted = Counter(code for marking in firsts for code in marking.planted)
    missed = Counter(code for marking in firsts for code in marking.missed)
    found = [FaultSummary(code=code, planted=times, missed=missed[code]) for code, times in planted.items()]
    return sorted(found, key=lambda fault: (-fault.missed, fault.planted, fault.code))


def _student_summary(work: StudentWork) -> StudentSummary:
    student, last = work.student, work.last_answer
    return StudentSummary(
        key=student.key,
        student_id=student.student_id,
        joined=student.short_code is not None,
        answered=work.answered,
        unmarked=sum(own.is_being_marked for own in work.tasks),
        marks=[round(work.earned(item), 2) for item in work.assignment.items],
        total=round(work.total(), 2),
        total_on_time=round(work.total(on_time=True), 2),
        minutes_late=minutes(work.seconds_late),
        extension=moment(student.extension) if student.extension else None,
        last_answer=moment(last) if last else None,
    )


class AskedQuestion(BaseModel):
    text: str
    code: str
    options: list[str]


class AskedExercise(BaseModel):
    title: str
    story: str
    code: str


class AskedChallenge(BaseModel):
    title: str
    story: str
    recipe: Recipe


Asked = AskedQuestion | AskedExercise | AskedChallenge | OpenedCase


async def asked(subject: Subject, compute: Computing) -> Asked:
    """What a task asks. Each model lists what a student may know, so nothing else can slip out."""
    match subject:
        case Question():
            return AskedQuestion(text=subject.text, code=subject.code, options=[one.text for one in subject.options])
        case Exercise():
            return AskedExercise(title=subject.title, story=subject.story, code=subject.code)
        case Challenge():
            return AskedChallenge(title=subject.title, story=subject.story, recipe=subject.recipe)
        case int():
            return await compute(OpenCase(seed=subject))
