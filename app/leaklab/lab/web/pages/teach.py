"""The teacher's pages: setting homework, and reading what the class has done."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from leaklab.errors import ConflictError, LabError, NotFoundError
from leaklab.lab.cases.wording import CHOICE_WORDS
from leaklab.lab.homework import plan
from leaklab.lab.homework.answer_wording import shown_answers
from leaklab.lab.homework.callers import HomeworkTeacher
from leaklab.lab.homework.roster import MOST_STUDENTS
from leaklab.lab.homework.views import work_view
from leaklab.lab.web.api import assignments as api
from leaklab.lab.web.api.assignment_bodies import (
    TITLE_LENGTH,
    AssignmentChange,
    AssignmentCopy,
    Enrolled,
    Extension,
    assignment_set,
)
from leaklab.lab.web.auth import PrivatePages, private_page
from leaklab.lab.web.computing import JobClient
from leaklab.lab.web.dependencies import services_of
from leaklab.lab.web.errors import status_of
from leaklab.lab.web.forms.assignment import AssignmentForm, Posted, Typed, validated

router = APIRouter(prefix="/teach")
PAGES = PrivatePages(
    HomeworkTeacher,
    "/teach/{code}",
    not_signed_in="This page is the teacher's. Open the private link that you got when you set this assignment. "
    "Students open the link that the teacher gave them.",
)
LIMITS = {"tries": plan.MOST_TRIES, "cases": plan.MOST_CASES, "students": MOST_STUDENTS, "title": TITLE_LENGTH}

Teacher = Annotated[HomeworkTeacher, Depends(PAGES.caller)]


def _page(request: Request, template: str, context: dict[str, Any], refusal: LabError | None) -> Response:
    common = {"refusal": refusal, "limits": LIMITS}
    return private_page(request, template, common | context, status_of(refusal) if refusal else 200)


async def _form(request: Request, course_id: str, typed: Typed) -> tuple[AssignmentForm, LabError | None]:
    try:
        course = await services_of(request).courses.get(course_id) if course_id else None
    except NotFoundError as error:
        return AssignmentForm(None, None, typed), error
    return AssignmentForm(course_id or None, course, typed), None


@router.get("")
async def start(request: Request, course: str = "") -> Response:
    form, refusal = await _form(request, course, Typed())
    return _page(request, "homework/teach.html", {"form": form}, refusal)


@router.post("")
async def set_homework(request: Request, typed: Posted) -> Response:
    form, refusal = await _form(request, typed.text("course"), typed)
    try:
        if refusal is None:
            made = await api.set_homework(request, form.assignment())
            return PAGES.sign_in(request, made.code, made.teacher_token)
    except LabError as error:
        refusal = error
    return _page(request, "homework/teach.html", {"form": form}, refusal)


@router.get("/{code}/open/{token}")
async def open_private_link(code: str, token: str, request: Request) -> Response:
    return await PAGES.open_link(request, code, token)


async def _class_page(request: Request, teacher: HomeworkTeacher, typed: Typed, refusal: LabError | None) -> Response:
    links = assignment_set(request, teacher.assignment, PAGES.token(request))
    context = {"view": await teacher.view(), "links": links, "typed": typed, "choices": CHOICE_WORDS}
    return _page(request, "homework/class.html", context, refusal)


@router.get("/{code}")
async def class_page(request: Request, teacher: Teacher) -> Response:
    return await _class_page(request, teacher, Typed(), None)


@router.post("/{code}")
async def change_assignment(request: Request, teacher: Teacher, typed: Posted) -> Response:
    try:
        match typed.text("do"):
            case "change":
                fields = {"title": typed.text("title"), "due": typed.moment("due")}
                await api.change(teacher, validated(AssignmentChange, fields))
            case "roster":
                await api.change(teacher, validated(AssignmentChange, {"roster": typed.text("roster")}))
                return PAGES.go_to(request, teacher.code, "#students")
            case "copy":
                fields = {"due": typed.coming_moment("copy-due"), "key": typed.text("key")}
                made = await api.copy(teacher, validated(AssignmentCopy, fields), request)
                return PAGES.sign_in(request, made.code, made.teacher_token)
            case "delete":
                await api.delete(teacher)
                return _page(request, "homework/deleted.html", {"assignment": teacher.assignment}, None)
            case "sign-out":
                return PAGES.sign_out(request, teacher.code)
    except LabError as error:
        return await _class_page(request, teacher, typed, error)
    return PAGES.go_to(request, teacher.code)


@router.get("/{code}/gradebook.csv")
async def gradebook(teacher: Teacher) -> Response:
    return await api.gradebook(teacher)


async def _student_page(
    request: Request, teacher: HomeworkTeacher, key: str, link: Enrolled | None = None, refusal: LabError | None = None
) -> Response:
    work = await teacher.work(key)
    context = {"work": work_view(work, for_teacher=True), "key": key, "link": link}
    context |= {"extended": work.student.extension, "answers": await shown_answers(work, JobClient(request))}
    return _page(request, "homework/student.html", context, refusal)


@router.get("/{code}/students/{key}")
async def student_page(request: Request, teacher: Teacher, key: str) -> Response:
    return await _student_page(request, teacher, key)


@router.post("/{code}/students/{key}")
async def change_student(request: Request, teacher: Teacher, key: str, typed: Posted) -> Response:
    try:
        match typed.text("do"):
            case "reissue":
                # A reload sends the form again, which would end the link that the teacher has just passed on.
                if (current := (await teacher.work(key)).student.short_code) not in (None, typed.text("replaces")):
                    raise ConflictError(
                        f"This student has just got a new link, and it still works. Its short code is {current}. "
                        "To end that link too, reissue it again."
                    )
                return await _student_page(request, teacher, key, link=await api.reissue(teacher, key, request))
            case "extend":
                await api.extend(teacher, key, validated(Extension, {"due": typed.moment("due")}))
            case "end-extension":
                await api.extend(teacher, key, Extension(due=None))
            case "delete":
                await api.remove(teacher, key)
                return PAGES.go_to(request, teacher.code, "#students")
    except LabError as error:
        return await _student_page(request, teacher, key, refusal=error)
    return PAGES.go_to(request, teacher.code, f"/students/{key}")
