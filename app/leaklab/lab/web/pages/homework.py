"""A student's homework: joining it, and seeing what is done and what is left."""

import asyncio

from fastapi import APIRouter, Request, Response

from leaklab.errors import ForbiddenError, LabError, NotFoundError
from leaklab.lab.homework.callers import HomeworkStudent
from leaklab.lab.homework.roster import ID_LENGTH
from leaklab.lab.homework.views import moment, work_view
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.web.api import assignments as api
from leaklab.lab.web.api.assignment_bodies import Enrolling, SigningIn, enrolled
from leaklab.lab.web.auth import PrivatePages, private_page
from leaklab.lab.web.dependencies import AppServices, services_of
from leaklab.lab.web.errors import status_of
from leaklab.lab.web.forms.assignment import Posted, Typed, validated

router = APIRouter(prefix="/homework")
PAGES = PrivatePages(
    HomeworkStudent,
    "/homework/{code}",
    not_signed_in="This browser is not signed in to this homework. Open your private link, or your teacher's link, "
    "and then come back to this page.",
)


def _entrance(request: Request, code: str = "", refusal: LabError | None = None) -> Response:
    context = {"code": code[:40], "refusal": refusal}
    return private_page(request, "homework/entrance.html", context, 404 if refusal else 200)


async def _join_page(request: Request, code: str, typed: Typed, refusal: LabError | None) -> Response:
    try:
        assignment = await asyncio.to_thread(services_of(request).homework.storage.find, tidy_code(code))
    except NotFoundError as error:
        return _entrance(request, tidy_code(code), error)
    context = {"assignment": assignment, "due": moment(assignment.due), "typed": typed, "refusal": refusal}
    return private_page(
        request, "homework/join.html", context | {"id_length": ID_LENGTH}, status_of(refusal) if refusal else 200
    )


@router.get("")
async def entrance(request: Request, services: AppServices, code: str = "") -> Response:
    if not (code := tidy_code(code)):
        return _entrance(request)
    try:
        return PAGES.go_to(request, (await asyncio.to_thread(services.homework.storage.find, code)).code)
    except NotFoundError as error:
        return _entrance(request, code, error)


@router.get("/{code}")
async def work_page(code: str, request: Request) -> Response:
    if not PAGES.token(request):
        # A cookie's path is case-sensitive, so a code typed in small letters would not find it.
        return await _join_page(request, code, Typed(), None) if code == tidy_code(code) else PAGES.go_to(request, code)
    try:
        student = await PAGES.caller(code, request)
    except (ForbiddenError, NotFoundError) as error:
        return await _join_page(request, code, Typed(), error)
    work = await student.work()
    link = enrolled(request, student.code, student.enrolled, PAGES.token(request)).link
    context = {"work": work_view(work), "link": link, "overdue": work.is_overdue}
    return private_page(request, "homework/work.html", context | {"extended": work.due > student.assignment.due})


@router.post("/{code}")
async def join(code: str, request: Request, typed: Posted, services: AppServices) -> Response:
    if typed.text("do") == "sign-out":
        assignment = await asyncio.to_thread(services.homework.storage.find, tidy_code(code))
        return PAGES.sign_out(request, assignment.code)
    fields = {"student_id": typed.text("student_id")}
    try:
        if typed.text("do") == "sign-in":
            returning = validated(SigningIn, fields | {"short_code": typed.text("short_code")})
            admitted = await api.sign_in(code, returning, request, services)
        else:
            admitted = await api.join(code, validated(Enrolling, fields), request, services)
    except LabError as error:
        return await _join_page(request, code, typed, error)
    return PAGES.sign_in(request, code, admitted.token)


@router.get("/{code}/open/{token}")
async def open_private_link(code: str, token: str, request: Request) -> Response:
    try:
        return await PAGES.open_link(request, code, token)
    except (ForbiddenError, NotFoundError) as error:
        return await _join_page(request, code, Typed(), error)
