"""An assignment and its tasks as one student may see them, and as the staff see that student's."""

import math
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field
from pydantic_core import from_json

from leaklab.engine.recipe import Recipe
from leaklab.lab.course.challenges import Challenge
from leaklab.lab.course.exercises import Exercise
from leaklab.lab.course.questions import Question
from leaklab.lab.homework.marking import Subject
from leaklab.lab.homework.model import Assignment, HandIn, Member, TermClass
from leaklab.lab.homework.plan import SetItem, Task, TaskKind
from leaklab.lab.homework.work import StudentWork, TaskWork, share_of
from leaklab.lab.jobs.cases import OpenCase, OpenedCase
from leaklab.lab.jobs.job import Computing
from leaklab.lab.store.uploads import DAY_SECONDS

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
    machine_mark: float | None = Field(description="It differs from `mark` where the staff have corrected that.")
    corrected: bool
    comment: str = Field(description="What the staff said with their correction.")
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
    class_code: str
    title: str
    due: datetime = Field(description="For a student with an extension, their own.")
    expires_at: datetime
    points: float


class WorkView(Heading):
    student_id: str
    short_code: str | None = Field(description="It goes with the token that asks, so the staff get none.")
    total: float = Field(description="Sealed marks are left out.")
    answered: int
    left: int
    items: list[ItemView]


class TermWork(BaseModel):
    code: str
    title: str
    student_id: str
    name: str | None
    email: str | None
    extra_days: float = Field(description="A standing extension, for every deadline.")
    points: float
    total: float
    assignments: list[WorkView] = Field(description="By deadline.")


def heading(assignment: Assignment, due: float, expires: float) -> dict[str, Any]:
    own = {name: getattr(assignment, name) for name in ("code", "class_code", "title", "points")}
    return own | {"due": moment(due), "expires_at": moment(expires)}


def task_view(own: TaskWork, *, for_staff: bool = False) -> TaskView:
    task, sealed = own.task, own.is_sealed and not for_staff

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
    if own.override:
        state = "marked"
    elif not own.tried:
        state = "open"
    elif own.is_being_marked:
        state = "being_marked"
    else:
        state = "sealed" if sealed else "marked"
    return TaskView(
        **task.model_dump(include={"number", "kind", "title", "points"}),
        state=state,
        mark=round(own.earned, 2) if own.override or (own.counted and not sealed) else None,
        machine_mark=round(task.points * share_of(own.counted), 2) if own.counted and not sealed else None,
        corrected=own.override is not None,
        comment=own.override.comment if own.override else "",
        late=own.seconds_late > 0,
        tries_left=own.tries_left,
        tries=[one_try(hand_in) for hand_in in own.hand_ins],
    )


def work_view(work: StudentWork, expires: float, short_code: str | None = None, *, for_staff: bool = False) -> WorkView:
    def known(tasks: list[Task]) -> float:
        return round(sum(own.earned for own in map(work.of, tasks) if for_staff or not own.is_sealed), 2)

    def item_view(item: SetItem) -> ItemView:
        tasks = [task_view(work.of(task), for_staff=for_staff) for task in item.tasks]
        return ItemView(**item.model_dump(exclude={"tasks"}), mark=known(item.tasks), tasks=tasks)

    assignment = work.assignment
    return WorkView(
        **heading(assignment, work.due, expires),
        student_id=work.student.shown_id,
        short_code=short_code,
        total=known(assignment.tasks),
        answered=work.answered,
        left=len(assignment.tasks) - work.answered,
        items=[item_view(item) for item in assignment.items],
    )


def term_work(term_class: TermClass, student: Member, work: list[StudentWork], *, for_staff: bool) -> TermWork:
    views = [work_view(one, term_class.expires, for_staff=for_staff) for one in work]
    return TermWork(
        code=term_class.code,
        title=term_class.title,
        student_id=student.shown_id,
        name=student.name,
        email=student.email,
        extra_days=student.extra_seconds / DAY_SECONDS,
        points=sum(view.points for view in views),
        total=round(sum(view.total for view in views), 2),
        assignments=views,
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
