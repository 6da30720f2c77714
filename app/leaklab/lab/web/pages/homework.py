"""A student's homework: joining it, and seeing what is done and what is left."""

import asyncio

from fastapi import APIRouter, Request, Response

from leaklab.errors import ForbiddenError, LabError, NotFoundError, UnauthorizedError
from leaklab.lab.homework.roster import ID_LENGTH
from leaklab.lab.homework.views import moment, work_view
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.web.api import assignments as api
from leaklab.lab.web.api.assignment_bodies import Enrolling, SigningIn, enrolled
from leaklab.lab.web.dependencies import AppServices, services_of
from leaklab.lab.web.forms.assignment import Posted, Typed, validated
from leaklab.lab.web.holders import StudentOf, as_student, holder_of
from leaklab.lab.web.sign_in import Door, private_page
from leaklab.lab.web.statuses import status_of

DOOR = Door("/homework")
router = APIRouter(prefix=DOOR.path)


def _entrance(request: Request, code: str = "", refusal: LabError | None = None) -> Response:
    context = {"code": code[:40], "refusal": refusal}
    return private_page(request, "homework/entrance.html", context, 404 if refusal else 200)


async def _join_page(request: Request, code: str, typed: Typed, refusal: LabError | None) -> Response:
    try:
        assignment = await asyncio.to_thread(services_of(request).homework.records.find, tidy_code(code))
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
        return DOOR.go_to(request, (await asyncio.to_thread(services.homework.records.find, code)).code)
    except NotFoundError as error:
        return _entrance(request, code, error)


@router.get("/{code}")
async def work_page(code: str, request: Request) -> Response:
    try:
        student = as_student(await DOOR.holder(request, code))
    except UnauthorizedError:
        # A cookie's path is case-sensitive, so a code typed in small letters would not find it.
        return await _join_page(request, code, Typed(), None) if code == tidy_code(code) else DOOR.go_to(request, code)
    except (ForbiddenError, NotFoundError) as error:
        return await _join_page(request, code, Typed(), error)
    standing = await student.standing()
    link = enrolled(request, student.code, student.learner, DOOR.token(request)).link
    context = {"work": work_view(standing), "link": link, "overdue": standing.is_overdue}
    return private_page(request, "homework/work.html", context | {"extended": standing.due > student.assignment.due})


@router.post("/{code}")
async def join(code: str, request: Request, typed: Posted, services: AppServices) -> Response:
    if typed.text("do") == "sign-out":
        return DOOR.let_in(request, (await asyncio.to_thread(services.homework.records.find, tidy_code(code))).code, "")
    fields = {"student_id": typed.text("student_id")}
    try:
        if typed.text("do") == "sign-in":
            returning = validated(SigningIn, fields | {"short_code": typed.text("short_code")})
            admitted = await api.sign_in(code, returning, request, services)
        else:
            admitted = await api.join(code, validated(Enrolling, fields), request, services)
    except LabError as error:
        return await _join_page(request, code, typed, error)
    return DOOR.let_in(request, code, admitted.token)


@router.get("/{code}/open/{token}")
async def open_private_link(code: str, token: str, request: Request) -> Response:
    try:
        return DOOR.let_in(request, as_student(await holder_of(request, code, token)).code, token)
    except (ForbiddenError, NotFoundError) as error:
        return await _join_page(request, code, Typed(), error)


async def signed_in(code: str, request: Request) -> StudentOf:
    try:
        return as_student(await DOOR.holder(request, code))
    except UnauthorizedError:
        raise ForbiddenError(
            "This browser is not signed in to this homework. Open your private link, or your teacher's link, and then "
            "come back to this page."
        ) from None
