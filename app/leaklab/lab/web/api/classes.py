"""A class: one roster, its staff, its homework and one gradebook. An assignment that stands alone is one too."""

import asyncio
from datetime import UTC
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from leaklab.lab.homework.callers import HomeworkCaller, HomeworkStaff, HomeworkStudent, HomeworkTeacher
from leaklab.lab.homework.gradebook import GradebookFormat, links_csv, term_csv
from leaklab.lab.homework.roster import tidy_id
from leaklab.lab.homework.sign_in import Identity
from leaklab.lab.homework.summaries import ActionLine, TermView, action_lines
from leaklab.lab.homework.views import TermWork
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.web.api.assignment_bodies import (
    AssignmentSet,
    ClassChange,
    ClassCopy,
    Enrolled,
    Enrolling,
    NewAssistant,
    NewClass,
    SigningIn,
    StaffLink,
    StandingExtension,
    StudentRecord,
    class_set,
    enrolled,
    staff_link,
    student_link,
)
from leaklab.lab.web.auth import bearer
from leaklab.lab.web.dependencies import AppServices, services_of
from leaklab.lab.web.rendering import download
from leaklab.lab.web.teachers_key import check_key

router = APIRouter(prefix="/classes", tags=["Classes"])

Anyone = Annotated[HomeworkCaller, Depends(bearer(HomeworkCaller))]
Staff = Annotated[HomeworkStaff, Depends(bearer(HomeworkStaff))]
Teacher = Annotated[HomeworkTeacher, Depends(bearer(HomeworkTeacher))]
Format = Annotated[GradebookFormat, Query(alias="format", description="The import that the file is to fit.")]
CSV: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"text/csv": {}}}}}


async def start_class(request: Request, new: NewClass) -> Identity:
    await check_key(request, new.key, "Starting a class")
    return await asyncio.to_thread(services_of(request).homework.classes.create, new.title, await new.ids() or [])


async def copy_class(request: Request, teacher: HomeworkTeacher, new: ClassCopy) -> Identity:
    await check_key(request, new.key, "Starting a class")
    roster, first_due = await new.ids() or [], new.due.astimezone(new.zone or UTC)
    return await teacher.homework.copy_class(teacher.term_class.code, new.title, roster, first_due)


@router.post("", status_code=201, summary="Start a class")
async def create(new: NewClass, request: Request) -> AssignmentSet:
    """Keep `teacher_token`: it is shown only once. Set homework by sending `class` to `POST /assignments`."""
    return class_set(request, await start_class(request, new))


@router.get("/{code}", summary="See the term")
async def see(caller: Anyone) -> TermView | TermWork:
    """The staff get the whole class, and a student gets all that is due and all their marks."""
    if isinstance(caller, HomeworkStudent):
        return await caller.term_work()
    return await caller.homework.term_view(caller.term_class)


@router.patch("/{code}", status_code=204, summary="Change the title or the roster")
async def change(teacher: Teacher, new: ClassChange) -> None:
    """Whoever has joined stays. An empty roster lets any id join."""
    await asyncio.to_thread(teacher.homework.classes.change, teacher.member, new.title, await new.ids())


@router.post("/{code}/copies", status_code=201, summary="Copy the class's homework for another term")
async def copy(teacher: Teacher, new: ClassCopy, request: Request) -> AssignmentSet:
    return class_set(request, await copy_class(request, teacher, new))


@router.delete("/{code}", status_code=204, summary="Delete the class, with all its homework and answers")
async def delete(teacher: Teacher) -> None:
    await teacher.homework.delete_class(teacher.term_class.code)


@router.get("/{code}/gradebook.csv", summary="Download the term's marks", **CSV)
async def gradebook(staff: Staff, form: Format = "moodle") -> Response:
    text = await asyncio.to_thread(term_csv, await staff.homework.term_view(staff.term_class), form)
    return download(text, "text/csv", f"gradebook-{staff.term_class.code}-{form}.csv")


@router.get("/{code}/links.csv", summary="Download each student's own link", **CSV)
async def links(staff: Staff, request: Request) -> Response:
    """Asking again with the same token gives the same links. It ends none."""
    tokens = await asyncio.to_thread(staff.homework.sign_ins.student_tokens, staff.member, staff.identity.token)
    rows = ((one.shown_id, student_link(request, one.class_code, token)) for one, token in tokens)
    return download(await asyncio.to_thread(links_csv, rows), "text/csv", f"links-{staff.term_class.code}.csv")


@router.get("/{code}/actions", summary="See what the staff have done")
async def actions(staff: Staff) -> list[ActionLine]:
    """The latest first."""
    classes, code = staff.homework.classes, staff.term_class.code
    return await asyncio.to_thread(lambda: action_lines(classes.actions(code), classes.students(code)))


@router.post("/{code}/students", status_code=201, summary="Join a class that has no roster")
async def join(code: str, joining: Enrolling, request: Request, services: AppServices) -> Enrolled:
    joined = await asyncio.to_thread(services.homework.sign_ins.join, tidy_code(code), tidy_id(joining.student_id))
    return enrolled(request, joined)


@router.post("/{code}/tokens", status_code=201, summary="Carry on from another device")
async def sign_in(code: str, given: SigningIn, request: Request, services: AppServices) -> Enrolled:
    known = tidy_code(code), tidy_id(given.student_id), given.short_code
    return enrolled(request, await asyncio.to_thread(services.homework.sign_ins.sign_in, *known))


@router.get("/{code}/students/{key}", summary="Export all that is held about a student")
async def export_student(staff: Staff, key: str) -> StudentRecord:
    work, classes, code = await staff.term_work(key), staff.homework.classes, staff.term_class.code
    about = await asyncio.to_thread(lambda: action_lines(classes.actions(code, student=key), classes.students(code)))
    return StudentRecord(**dict(work), actions=about)


@router.delete("/{code}/students/{key}", status_code=204, summary="Erase a student and all their answers")
async def erase_student(teacher: Teacher, key: str) -> None:
    await asyncio.to_thread(teacher.homework.classes.erase_student, teacher.member, key)


@router.post("/{code}/students/{key}/link", status_code=201, summary="Reissue a student's link")
async def reissue(staff: Staff, key: str, request: Request) -> Enrolled:
    """Their earlier links and short codes stop working. Their work stays."""
    return enrolled(request, await asyncio.to_thread(staff.homework.sign_ins.reissue, staff.member, key))


@router.put("/{code}/students/{key}/extension", status_code=204, summary="Give a student more time for everything")
async def extend_always(staff: Staff, key: str, extension: StandingExtension) -> None:
    await staff.extend_always(key, extension.days, confirm_past=extension.confirm_past)


@router.post("/{code}/staff", status_code=201, summary="Add an assistant")
async def add_assistant(teacher: Teacher, new: NewAssistant, request: Request) -> StaffLink:
    """They can see work, set homework, give extensions and correct marks. They cannot delete, or change the staff."""
    return staff_link(
        request, await asyncio.to_thread(teacher.homework.classes.add_assistant, teacher.member, new.name)
    )


@router.delete("/{code}/staff/{key}", status_code=204, summary="Remove an assistant")
async def remove_assistant(teacher: Teacher, key: str) -> None:
    """The students' links that they got end too."""
    await asyncio.to_thread(teacher.homework.classes.remove_assistant, teacher.member, key)


@router.post("/{code}/staff/{key}/link", status_code=201, summary="Replace a lost or leaked staff link")
async def replace_staff_link(teacher: Teacher, key: str, request: Request, leaked: bool = False) -> StaffLink:
    """The teacher's own too. With `leaked`, the students' links that were got with the old one end as well."""
    new = await asyncio.to_thread(teacher.homework.sign_ins.reissue, teacher.member, key, staff=True, leaked=leaked)
    return staff_link(request, new)
