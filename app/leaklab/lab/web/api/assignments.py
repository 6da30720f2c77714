"""Homework. The teacher's and the students' pages do the same things."""

import asyncio
import time
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request, Response
from pydantic import ValidationError

from leaklab.engine.validation import explain
from leaklab.errors import ConflictError, LabError
from leaklab.lab.access import require
from leaklab.lab.homework.callers import HomeworkStaff, HomeworkStudent, HomeworkTeacher
from leaklab.lab.homework.gradebook import assignment_csv
from leaklab.lab.homework.marking import ANSWER_TYPES
from leaklab.lab.homework.model import Assignment, Override
from leaklab.lab.homework.service import HomeworkService, PastDeadlineError
from leaklab.lab.homework.sign_in import Identity
from leaklab.lab.homework.storage import PlannedAssignment
from leaklab.lab.homework.summaries import ClassView
from leaklab.lab.homework.views import Asked, TaskView, WorkView, asked, task_view, work_view
from leaklab.lab.web.api import classes
from leaklab.lab.web.api.assignment_bodies import (
    AssignmentChange,
    AssignmentCopy,
    AssignmentSet,
    ClassChange,
    CorrectedMark,
    Extension,
    NewAssignment,
    class_set,
)
from leaklab.lab.web.api.classes import CSV, Anyone, Format, Staff, Teacher
from leaklab.lab.web.auth import bearer, bearer_token
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.dependencies import AppServices, services_of
from leaklab.lab.web.rendering import download
from leaklab.lab.web.teachers_key import check_key

router = APIRouter(prefix="/assignments", tags=["Homework"])

Student = Annotated[HomeworkStudent, Depends(bearer(HomeworkStudent))]


def _checked(plan: PlannedAssignment, confirm_past: bool) -> PlannedAssignment:
    if plan.course and plan.due < time.time() and not confirm_past:
        raise PastDeadlineError
    return plan


async def _plan(homework: HomeworkService, new: NewAssignment) -> PlannedAssignment:
    plan = await homework.plan(new.title, new.due.timestamp(), new.items, new.tries, new.course)
    return _checked(plan, new.confirm_past)


async def set_alone(request: Request, new: NewAssignment) -> Identity:
    await check_key(request, new.key, "Setting homework")
    homework, roster = services_of(request).homework, await new.ids() or []
    return await homework.create_alone(await _plan(homework, new), roster)


async def set_in_class(staff: HomeworkStaff, new: NewAssignment) -> Assignment:
    if new.roster:
        raise LabError("A class has one roster for all its homework. Change it on the class.", field="roster")
    return await staff.homework.create(staff.member, await _plan(staff.homework, new))


async def copy_alone(request: Request, teacher: HomeworkTeacher, new: AssignmentCopy) -> Identity:
    await check_key(request, new.key, "Setting homework")
    old = teacher.assignment
    plan = PlannedAssignment(new.title or old.title, new.due.timestamp(), old.items, old.course)
    return await teacher.homework.create_alone(_checked(plan, new.confirm_past), await new.ids() or [])


@router.post("", status_code=201, summary="Set an assignment")
async def create(new: NewAssignment, request: Request, services: AppServices) -> AssignmentSet:
    """Without `class` it gets a class of its own. Keep `teacher_token` then: it is shown only once."""
    if new.class_code is None:
        return class_set(request, await set_alone(request, new))
    staff = await services.identify(HomeworkStaff, new.class_code, bearer_token(request))
    code = (await set_in_class(staff, new)).code
    staff = await services.identify(HomeworkStaff, code, staff.identity.token)
    return class_set(request, staff.identity).model_copy(update={"code": code})


@router.get("/{code}", summary="See an assignment")
async def see(caller: Anyone) -> ClassView | WorkView:
    """The staff get the class, and a student gets their own work."""
    if isinstance(caller, HomeworkStudent):
        return caller.view_of(await caller.work())
    return await caller.homework.class_view(caller.term_class, caller.assignment)


@router.patch("/{code}", status_code=204, summary="Change the title, deadline or roster")
async def change(staff: Staff, new: AssignmentChange) -> None:
    """The roster is its class's, and only the teacher changes that. An empty one lets any id join."""
    teacher, roster = None if new.roster is None else require(staff, HomeworkTeacher), await new.ids()
    await staff.change(new.title, new.due.timestamp() if new.due else None, confirm_past=new.confirm_past)
    if teacher:
        await classes.change(teacher, ClassChange(roster=roster))


@router.post("/{code}/copies", status_code=201, summary="Copy an assignment, without its students")
async def copy(teacher: Teacher, new: AssignmentCopy, request: Request) -> AssignmentSet:
    return class_set(request, await copy_alone(request, teacher, new))


@router.delete("/{code}", status_code=204, summary="Delete an assignment, its answers and its tables")
async def delete(teacher: Teacher) -> None:
    """One that stands alone takes its class along."""
    if teacher.term_class.stands_alone:
        await classes.delete(teacher)
    else:
        await teacher.homework.delete(teacher.member, teacher.assignment)


@router.get("/{code}/gradebook.csv", summary="Download the marks", **CSV)
async def gradebook(staff: Staff, form: Format = "moodle") -> Response:
    view = await staff.homework.class_view(staff.term_class, staff.assignment)
    text = await asyncio.to_thread(assignment_csv, view, form)
    return download(text, "text/csv", f"gradebook-{view.code}-{form}.csv")


# A person belongs to the class, whichever of its codes is given.
router.get("/{code}/links.csv", summary="Download each student's own link", **CSV)(classes.links)
router.post("/{code}/students", status_code=201, summary="Join an assignment that has no roster")(classes.join)
router.post("/{code}/tokens", status_code=201, summary="Carry on from another device")(classes.sign_in)
router.post("/{code}/students/{key}/link", status_code=201, summary="Reissue a student's link")(classes.reissue)


@router.get("/{code}/students/{key}", summary="See one student's answers")
async def see_student(staff: Staff, key: str) -> WorkView:
    return work_view(await staff.work(key), staff.term_class.expires, for_staff=True)


@router.put("/{code}/students/{key}/extension", status_code=204, summary="Give a student a later deadline")
async def extend(staff: Staff, key: str, extension: Extension) -> None:
    await staff.extend(key, extension.due.timestamp() if extension.due else None, confirm_past=extension.confirm_past)


@router.put("/{code}/students/{key}/tasks/{number}/mark", status_code=204, summary="Correct a mark")
async def correct(staff: Staff, key: str, number: int, mark: CorrectedMark) -> None:
    """It counts in place of every try, also a later one. The machine's mark is kept."""
    new = Override(mark.points, mark.comment.strip())
    await asyncio.to_thread(staff.homework.storage.override, staff.member, staff.assignment.code, key, number, new)


@router.delete("/{code}/students/{key}/tasks/{number}/mark", status_code=204, summary="Take a correction back")
async def uncorrect(staff: Staff, key: str, number: int) -> None:
    await asyncio.to_thread(staff.homework.storage.override, staff.member, staff.assignment.code, key, number, None)


@router.delete("/{code}/students/{key}", status_code=204, summary="Delete a student and their answers")
async def remove(teacher: Teacher, key: str) -> None:
    if teacher.term_class.assignments != (teacher.assignment.code,):
        raise ConflictError("This would take their other homework too. Erase them through the class's own route.")
    await classes.erase_student(teacher, key)


@router.get("/{code}/tasks/{number}", summary="See what a task asks")
async def see_task(student: Student, number: int, compute: Compute) -> Asked:
    task = student.assignment.task(number)
    return await asked(await student.homework.subject(student.assignment, student.member, task), compute)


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
