"""Homework. The teacher's and the students' pages do the same things."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request, Response
from pydantic import ValidationError

from leaklab.engine.validation import explain
from leaklab.errors import LabError
from leaklab.lab.access import check_key
from leaklab.lab.homework.callers import HomeworkCaller, HomeworkStudent, HomeworkTeacher
from leaklab.lab.homework.gradebook import gradebook_csv
from leaklab.lab.homework.marking import ANSWER_TYPES
from leaklab.lab.homework.roster import read_roster, tidy_id
from leaklab.lab.homework.views import Asked, ClassView, TaskView, WorkView, asked, task_view, work_view
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.web.api.assignment_bodies import (
    AssignmentChange,
    AssignmentCopy,
    AssignmentSet,
    Enrolled,
    Enrolling,
    Extension,
    NewAssignment,
    SigningIn,
    assignment_set,
    enrolled,
)
from leaklab.lab.web.auth import bearer
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.dependencies import AppServices, services_of
from leaklab.lab.web.rendering import download

router = APIRouter(prefix="/assignments", tags=["Homework"])

Anyone = Annotated[HomeworkCaller, Depends(bearer(HomeworkCaller))]
Teacher = Annotated[HomeworkTeacher, Depends(bearer(HomeworkTeacher))]
Student = Annotated[HomeworkStudent, Depends(bearer(HomeworkStudent))]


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
async def see(caller: Anyone) -> ClassView | WorkView:
    """The teacher gets the class, and a student gets their own work."""
    return await caller.view()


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
    return download(gradebook_csv(await teacher.view()), "text/csv", f"gradebook-{teacher.code}.csv")


@router.post("/{code}/students", status_code=201, summary="Join an assignment")
async def join(code: str, joining: Enrolling, request: Request, services: AppServices) -> Enrolled:
    code = tidy_code(code)
    joined = await asyncio.to_thread(services.homework.storage.join, code, tidy_id(joining.student_id))
    return enrolled(request, code, *joined)


@router.post("/{code}/tokens", status_code=201, summary="Carry on from another device")
async def sign_in(code: str, given: SigningIn, request: Request, services: AppServices) -> Enrolled:
    code, storage = tidy_code(code), services.homework.storage
    found = await asyncio.to_thread(storage.sign_in, code, tidy_id(given.student_id), given.short_code)
    return enrolled(request, code, *found)


@router.get("/{code}/students/{key}", summary="See one student's answers")
async def see_student(teacher: Teacher, key: str) -> WorkView:
    return work_view(await teacher.work(key), for_teacher=True)


@router.post("/{code}/students/{key}/link", status_code=201, summary="Reissue a student's link")
async def reissue(teacher: Teacher, key: str, request: Request) -> Enrolled:
    """Their earlier links and short code stop working. Their work stays."""
    return enrolled(
        request, teacher.code, *await asyncio.to_thread(teacher.homework.storage.reissue, teacher.code, key)
    )


@router.put("/{code}/students/{key}/extension", status_code=204, summary="Give a student a later deadline")
async def extend(teacher: Teacher, key: str, extension: Extension) -> None:
    due = extension.due.timestamp() if extension.due else None
    if due is not None and due <= teacher.assignment.due:
        raise LabError("An extension must end after the class's deadline. Pick a later time.", field="due")
    await teacher.homework.extend(teacher.code, key, due)


@router.delete("/{code}/students/{key}", status_code=204, summary="Delete a student and their answers")
async def remove(teacher: Teacher, key: str) -> None:
    await asyncio.to_thread(teacher.homework.storage.remove, teacher.code, key)


@router.get("/{code}/tasks/{number}", summary="See what a task asks")
async def see_task(student: Student, number: int, compute: Compute) -> Asked:
    task = student.assignment.task(number)
    return await asked(await student.homework.subject(student.assignment, student.enrolled, task), compute)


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
