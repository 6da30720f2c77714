"""A student's homework: coming in, and seeing what is done and what is left."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, Request, Response

from leaklab.errors import ForbiddenError, LabError, NotFoundError
from leaklab.lab.homework.roster import ID_LENGTH, tidy_id
from leaklab.lab.homework.views import moment
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.web.api.assignment_bodies import Enrolling, SigningIn, enrolled
from leaklab.lab.web.auth import private_page
from leaklab.lab.web.class_pages import STUDENT_PAGES, at_either_address, below_class, is_about_the_term
from leaklab.lab.web.cookies import BROWSER_COOKIE
from leaklab.lab.web.dependencies import AppServices, services_of
from leaklab.lab.web.errors import status_of
from leaklab.lab.web.forms.assignment import Posted, Typed, validated

router = APIRouter(prefix="/homework")


def _entrance(request: Request, code: str = "", refusal: LabError | None = None) -> Response:
    context = {"code": code[:40], "refusal": refusal}
    return private_page(request, "homework/entrance.html", context, 404 if refusal else 200)


async def _join_page(request: Request, code: str, typed: Typed, refusal: LabError | None = None) -> Response:
    """Or the way to the class's own address, which is the only one that its cookie is sent to."""
    try:
        term_class, homework = await asyncio.to_thread(services_of(request).homework.classes.find, tidy_code(code))
    except NotFoundError as error:
        return _entrance(request, tidy_code(code), error)
    if code != term_class.code and refusal is None:
        is_class = tidy_code(code) == term_class.code
        return STUDENT_PAGES.go_to(
            request, term_class.code, "" if is_class else below_class(term_class, tidy_code(code))
        )
    context = {"term_class": term_class, "homework": homework, "moment": moment, "typed": typed, "refusal": refusal}
    context |= {"id_length": ID_LENGTH}
    return private_page(request, "homework/join.html", context, status_of(refusal) if refusal else 200)


@router.get("")
async def entrance(request: Request, code: str = "") -> Response:
    # With a space it is no class's code yet, and so leads to the class's address.
    return await _join_page(request, f" {code}", Typed()) if tidy_code(code) else _entrance(request)


@at_either_address(router, "GET")
async def work_page(code: str, request: Request) -> Response:
    if not STUDENT_PAGES.token(request):
        return await _join_page(request, code, Typed())
    try:
        student = await STUDENT_PAGES.caller(code, request)
    except ForbiddenError as error:
        return await _join_page(request, code, Typed(), error)
    except NotFoundError as error:
        return _entrance(request, tidy_code(request.path_params.get("assignment", code)), error)
    context = {"student": student, "own": enrolled(request, student.identity), "home": STUDENT_PAGES.home(student)}
    if is_about_the_term(request, student):
        return private_page(request, "homework/own_term.html", context | {"term": await student.term_work()})
    work = await student.work()
    context |= {"work": student.view_of(work), "here": STUDENT_PAGES.here(request, student)}
    context |= {"overdue": work.is_overdue, "extended": work.due > student.assignment.due}
    return private_page(request, "homework/work.html", context)


@router.post("/{code}")
async def come_or_go(code: str, request: Request, typed: Posted, services: AppServices) -> Response:
    sign_ins, fields = services.homework.sign_ins, {"student_id": typed.text("student_id")}
    try:
        if typed.text("do") == "sign-out":
            with suppress(ForbiddenError):
                return await STUDENT_PAGES.leave(request, await STUDENT_PAGES.caller(code, request))
            return await _join_page(request, code, Typed())
        # The form's page has set this cookie. Without it, the id would be taken and the student shut out.
        if typed.text("cookies") and BROWSER_COOKIE not in request.cookies:
            raise LabError("This browser keeps no cookie here, so you could not stay signed in.", field="cookies")
        if typed.text("do") == "sign-in":
            given = validated(SigningIn, fields | {"short_code": typed.text("short_code")})
            who = await asyncio.to_thread(
                sign_ins.sign_in, tidy_code(code), tidy_id(given.student_id), given.short_code
            )
        else:
            who = await asyncio.to_thread(
                sign_ins.join, tidy_code(code), tidy_id(validated(Enrolling, fields).student_id)
            )
    except LabError as error:
        return await _join_page(request, code, typed, error)
    return STUDENT_PAGES.admit(request, who)


@router.get("/{code}/open/{token}")
async def open_private_link(code: str, token: str, request: Request) -> Response:
    try:
        return await STUDENT_PAGES.open_private_link(request, code, token)
    except (ForbiddenError, NotFoundError) as error:
        return await _join_page(request, code, Typed(), error)
