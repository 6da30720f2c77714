"""Homework. The teacher's and the students' pages do the same things."""

import asyncio
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, ValidationError

from leaklab.engine.dataset import Frozen
from leaklab.engine.errors import ForbiddenError, LabError
from leaklab.engine.validation import explain
from leaklab.homework.asking import Asked, asked
from leaklab.homework.assignment import Assignment, Learner
from leaklab.homework.gradebook import gradebook_csv
from leaklab.homework.homework import Homework
from leaklab.homework.marking import ANSWER_TYPES
from leaklab.homework.plan import MOST_ITEMS, Item, Tries
from leaklab.homework.roster import read_roster, tidy_id
from leaklab.homework.standing import Standing
from leaklab.homework.views import ClassView, TaskView, WorkView, class_view, moment, task_view, work_view
from leaklab.store.tokens import tidy_code
from leaklab.web.api.exports import download
from leaklab.web.computing import Compute
from leaklab.web.keys import check_key
from leaklab.web.services import AppServices, public_address, services_of

router = APIRouter(prefix="/assignments", tags=["Homework"])
bearer = HTTPBearer(auto_error=False, description="An assignment's teacher token, or a student's token.")
TITLE_LENGTH = 120


def _one_line(title: str) -> str:
    if not (words := " ".join(title.split())).isprintable() or not words:
        raise ValueError("give it a name of one line")
    return words


def _within_reach(due: datetime) -> datetime:
    if not 2000 <= due.year < 3000:
        raise ValueError("use a year from 2000 to 2999")
    return due


Title = Annotated[str, Field(max_length=TITLE_LENGTH), AfterValidator(_one_line)]
Due = Annotated[AwareDatetime, Field(description="ISO 8601, with an offset."), AfterValidator(_within_reach)]
Roster = Annotated[str | list[str], Field(description="Only these ids can join: a list, or text as it was pasted.")]
Key = Annotated[str, Field(max_length=200, description="Needed when the server sets LEAKLAB_ROOM_KEY.")]


class NewAssignment(Frozen):
    title: Title
    due: Due
    items: list[Item] = Field(min_length=1, max_length=MOST_ITEMS)
    tries: Tries = 1
    roster: Roster = ""
    course: str | None = Field(None, max_length=100, description="A loaded course, whose ids the items may name.")
    key: Key = ""


class AssignmentCopy(Frozen):
    due: Due
    title: Title | None = None
    key: Key = ""


class AssignmentChange(Frozen):
    title: Title | None = None
    due: Due | None = None
    roster: Roster | None = None


class Extension(Frozen):
    due: Due | None = Field(description="Null takes the extension back.")


class AssignmentSet(BaseModel):
    code: str = Field(examples=["KB7TQ4M"])
    teacher_token: str
    student_link: str
    teacher_link: str
    expires_at: datetime


class Enrolling(Frozen):
    student_id: str = Field(max_length=1000, description="Capitals and spaces do not tell two ids apart.")


class SigningIn(Enrolling):
    short_code: str = Field(max_length=100)


class Enrolled(BaseModel):
    student_id: str
    token: str
    short_code: str | None = Field(description="With the id, it gets a token on another device.")
    link: str


def assignment_set(request: Request, assignment: Assignment, token: str) -> AssignmentSet:
    base, code = public_address(request), assignment.code
    links = {"student_link": f"{base}/homework/{code}", "teacher_link": f"{base}/teach/{code}/open/{token}"}
    return AssignmentSet(code=code, teacher_token=token, expires_at=moment(assignment.expires), **links)


def enrolled(request: Request, code: str, learner: Learner, token: str) -> Enrolled:
    link = f"{public_address(request)}/homework/{code}/open/{token}"
    return Enrolled(student_id=learner.student_id, token=token, short_code=learner.short_code, link=link)


@dataclass
class Holder:
    """Whoever holds a token, and the assignment that it opens."""

    homework: Homework
    assignment: Assignment
    arrived: float
    """When the request came, which is before any wait for the store."""

    @property
    def code(self) -> str:
        return self.assignment.code


@dataclass
class TeacherOf(Holder):
    async def view(self) -> ClassView:
        return await asyncio.to_thread(class_view, self.assignment, await self.homework.standings(self.code))

    async def standing(self, key: str) -> Standing:
        return await asyncio.to_thread(self.homework.records.standing, self.code, key)

    async def gradebook(self) -> Response:
        return download(gradebook_csv(await self.view()), "text/csv", f"gradebook-{self.code}.csv")


@dataclass
class StudentOf(Holder):
    learner: Learner

    async def standing(self) -> Standing:
        return await asyncio.to_thread(self.homework.records.standing, self.code, self.learner.key)

    async def hand_in(self, number: int, answer: BaseModel) -> Standing:
        return await self.homework.hand_in(self.code, self.learner, self.assignment.task(number), answer, self.arrived)


async def holder_of(request: Request, code: str, token: str | None) -> TeacherOf | StudentOf:
    homework, arrived = services_of(request).homework, time.time()
    assignment, learner = await asyncio.to_thread(homework.records.identify, tidy_code(code), token)
    return StudentOf(homework, assignment, arrived, learner) if learner else TeacherOf(homework, assignment, arrived)


async def _holder(
    code: str, request: Request, credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
) -> TeacherOf | StudentOf:
    return await holder_of(request, code, credentials.credentials if credentials else None)


Anyone = Annotated[TeacherOf | StudentOf, Depends(_holder)]


def as_teacher(holder: Holder) -> TeacherOf:
    if not isinstance(holder, TeacherOf):
        raise ForbiddenError("Only this assignment's teacher can do that. Use the teacher's private link or token.")
    return holder


def as_student(holder: Holder) -> StudentOf:
    if not isinstance(holder, StudentOf):
        raise ForbiddenError("Only a student can do that. Join the assignment, and use the link or token you get.")
    return holder


async def _teacher(holder: Anyone) -> TeacherOf:
    return as_teacher(holder)


async def _student(holder: Anyone) -> StudentOf:
    return as_student(holder)


Teacher = Annotated[TeacherOf, Depends(_teacher)]
Student = Annotated[StudentOf, Depends(_student)]


async def set_homework(request: Request, new: NewAssignment) -> AssignmentSet:
    services = services_of(request)
    check_key(services.settings, new.key, "Setting homework")
    roster = await asyncio.to_thread(read_roster, new.roster)
    made = await services.homework.create(new.title, new.due.timestamp(), new.items, new.tries, roster, new.course)
    return assignment_set(request, *made)


@router.post("", status_code=201, summary="Set an assignment")
async def create(new: NewAssignment, request: Request) -> AssignmentSet:
    """Keep `teacher_token`: it is shown only once, and only it opens the marks."""
    return await set_homework(request, new)


@router.get("/{code}", summary="See an assignment")
async def see(holder: Anyone) -> ClassView | WorkView:
    """The teacher gets the class, and a student gets their own work."""
    return await holder.view() if isinstance(holder, TeacherOf) else work_view(await holder.standing())


@router.patch("/{code}", status_code=204, summary="Change the title, deadline or roster")
async def change(teacher: Teacher, new: AssignmentChange) -> None:
    """An empty roster lets any id join."""
    roster = None if new.roster is None else await asyncio.to_thread(read_roster, new.roster)
    await teacher.homework.change(teacher.code, new.title, new.due.timestamp() if new.due else None, roster)


@router.post("/{code}/copies", status_code=201, summary="Copy an assignment, without its students")
async def copy(teacher: Teacher, new: AssignmentCopy, request: Request) -> AssignmentSet:
    check_key(services_of(request).settings, new.key, "Setting homework")
    title = new.title or teacher.assignment.title
    return assignment_set(request, *await teacher.homework.copy(teacher.assignment, title, new.due.timestamp()))


@router.delete("/{code}", status_code=204, summary="Delete an assignment, its answers and its tables")
async def delete(teacher: Teacher) -> None:
    await teacher.homework.delete(teacher.assignment)


@router.get(
    "/{code}/gradebook.csv",
    summary="Download the marks",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
async def gradebook(teacher: Teacher) -> Response:
    return await teacher.gradebook()


@router.post("/{code}/students", status_code=201, summary="Join an assignment")
async def join(code: str, joining: Enrolling, request: Request, services: AppServices) -> Enrolled:
    code = tidy_code(code)
    joined = await asyncio.to_thread(services.homework.records.join, code, tidy_id(joining.student_id))
    return enrolled(request, code, *joined)


@router.post("/{code}/tokens", status_code=201, summary="Carry on from another device")
async def sign_in(code: str, given: SigningIn, request: Request, services: AppServices) -> Enrolled:
    code, records = tidy_code(code), services.homework.records
    found = await asyncio.to_thread(records.sign_in, code, tidy_id(given.student_id), given.short_code)
    return enrolled(request, code, *found)


@router.get("/{code}/students/{key}", summary="See one student's answers")
async def see_student(teacher: Teacher, key: str) -> WorkView:
    return work_view(await teacher.standing(key), for_teacher=True)


@router.post("/{code}/students/{key}/link", status_code=201, summary="Reissue a student's link")
async def reissue(teacher: Teacher, key: str, request: Request) -> Enrolled:
    """Their earlier links and short code stop working. Their work stays."""
    return enrolled(
        request, teacher.code, *await asyncio.to_thread(teacher.homework.records.reissue, teacher.code, key)
    )


@router.put("/{code}/students/{key}/extension", status_code=204, summary="Give a student a later deadline")
async def extend(teacher: Teacher, key: str, extension: Extension) -> None:
    due = extension.due.timestamp() if extension.due else None
    if due is not None and due <= teacher.assignment.due:
        raise LabError("An extension must end after the class's deadline. Pick a later time.", field="due")
    await teacher.homework.extend(teacher.code, key, due)


@router.delete("/{code}/students/{key}", status_code=204, summary="Delete a student and their answers")
async def remove(teacher: Teacher, key: str) -> None:
    await asyncio.to_thread(teacher.homework.records.remove, teacher.code, key)


@router.get("/{code}/tasks/{number}", summary="See what a task asks")
async def see_task(student: Student, number: int, compute: Compute) -> Asked:
    task = student.assignment.task(number)
    return await asked(await student.homework.subject(student.assignment, student.learner, task), compute)


@router.post(
    "/{code}/tasks/{number}/answers",
    summary="Hand in an answer",
    responses={202: {"model": TaskView, "description": "It is stored, and its mark is still to come."}},
)
async def hand_in(
    student: Student, number: int, given: Annotated[dict[str, Any], Body()], response: Response
) -> TaskView:
    """A question takes `option`, a challenge `recipe`, an exercise `lines` and `source`, and a case its answer.

    Sending the latest answer again is harmless. One that cannot be run or read is a 422, and costs no try.
    """
    task = student.assignment.task(number)
    try:
        answer = ANSWER_TYPES[task.kind].model_validate(given)
    except ValidationError as error:
        first = explain(error.errors(), ANSWER_TYPES[task.kind])[0]
        raise LabError(first.message, field=first.field, value=first.value) from None
    view = task_view((await student.hand_in(number, answer)).of(task))
    response.status_code = 202 if view.state == "being_marked" else 200
    return view
