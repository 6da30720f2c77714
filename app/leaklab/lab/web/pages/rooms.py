"""A room's pages. Each is a shell, which `room_screen` fills with the room as its viewer may see it."""

import asyncio
import math
from typing import Any

import segno
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from markupsafe import Markup
from pydantic import Field, field_validator

from leaklab.engine.dataset import Frozen
from leaklab.errors import NotFoundError
from leaklab.lab.access import C
from leaklab.lab.course.built_in import QUESTIONS
from leaklab.lab.course.labs import LABS
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.rooms.callers import RoomStudent, RoomTeacher
from leaklab.lab.rooms.model import NICKNAME_LENGTH
from leaklab.lab.rooms.storage import MOST_STUDENTS, RoomEndedError
from leaklab.lab.settings import whole_address
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.web.addresses import is_local, network_addresses
from leaklab.lab.web.api import rooms as api
from leaklab.lab.web.auth import PrivatePages, bearer_token
from leaklab.lab.web.dependencies import AppServices, public_address, services_of
from leaklab.lab.web.forms.controls import read_form
from leaklab.lab.web.rendering import render

router = APIRouter(prefix="/class")

NOT_IN_ROOM = "This page needs the room's cookie. Allow cookies for this site, open the room, and go on from there."
STUDENT_PAGES = PrivatePages(RoomStudent, "/class/{code}", NOT_IN_ROOM)
# The teacher's pages lie below the students', so a browser that is both sends both cookies there.
TEACHER_PAGES = PrivatePages(RoomTeacher, "/class/{code}/teach", NOT_IN_ROOM, cookie="leaklab_teacher_token")


class Projector(Frozen):
    address: str = Field("", max_length=200, description="The address that phones should open.")

    @field_validator("address")
    @classmethod
    def _whole(cls, address: str) -> str:
        address = address.strip()
        return whole_address(address if "://" in address or not address else f"http://{address}")


def phone_addresses(request: Request) -> list[str]:
    """What other devices may open, the likeliest first. `localhost` would send each phone to itself."""
    settings = services_of(request).settings
    if settings.public_url or not is_local(request.url.hostname or "localhost"):
        return [public_address(request)]
    return network_addresses(settings, request.scope["server"][1])


def _entrance(request: Request, code: str = "", error: NotFoundError | None = None) -> Response:
    context = {"code": code, "error": error, "ended": isinstance(error, RoomEndedError), "most_students": MOST_STUDENTS}
    return render(request, "class/entrance.html", context, 404 if error else 200)


async def _room_page(
    request: Request, code: str, template: str, context: dict[str, Any], status: int = 200
) -> Response:
    try:
        locked = await asyncio.to_thread(services_of(request).rooms.storage.is_locked, code)
    except NotFoundError as error:
        return _entrance(request, code, error)
    return render(request, template, {"code": code, "locked": locked, **context}, status)


@router.get("")
async def entrance(request: Request, services: AppServices, code: str = "") -> Response:
    if code := tidy_code(code):
        try:
            await asyncio.to_thread(services.rooms.storage.is_locked, code)
        except NotFoundError as error:
            return _entrance(request, code, error)
        return RedirectResponse(f"{services.settings.root_path}/class/{code}", 303)
    return _entrance(request)


@router.get("/{code}")
async def student_page(code: str, request: Request) -> Response:
    return await _room_page(request, tidy_code(code), "class/student.html", {"nickname_length": NICKNAME_LENGTH})


@router.get("/{code}/teach")
async def teacher_page(code: str, request: Request) -> Response:
    code, form = tidy_code(code), read_form(Projector, request.query_params)
    found = await asyncio.to_thread(phone_addresses, request)
    reachable = (form.data and form.data.address) or next(iter(found), None)
    base = reachable or public_address(request)
    qr = segno.make_qr(f"{base}/class/{code[:12]}").svg_inline(
        omitsize=True, border=2, light="#fff", title="QR code to join"
    )
    context = {"form": form, "base": base, "reachable": bool(reachable), "qr": Markup(qr)}
    context |= {"others": [other for other in found if other != base]}
    context |= {"lessons": LESSONS, "questions": QUESTIONS, "labs": LABS}
    return await _room_page(request, code, "class/teacher.html", context, form.status)


def _start_session(pages: PrivatePages[C], caller: C, request: Request, response: Response) -> dict[str, bool]:
    """Leaves the script's bearer token in a cookie, for the event stream and the links, which can send no header.

    Asking twice tells the script whether this browser keeps the cookie.
    """
    token, seconds = bearer_token(request), math.ceil(3600 * services_of(request).settings.room_hours)
    pages.keep_token(request, response, caller.code, token, seconds)
    return {"had_cookie": request.cookies.get(pages.cookie) == token}


@router.post("/{code}/teach/session")
async def teacher_session(teacher: api.Teacher, request: Request, response: Response) -> dict[str, bool]:
    return _start_session(TEACHER_PAGES, teacher, request, response)


@router.post("/{code}/session")
async def student_session(student: api.Student, request: Request, response: Response) -> dict[str, bool]:
    return _start_session(STUDENT_PAGES, student, request, response)


@router.delete("/{code}/session", status_code=204)
async def end_session(student: api.Student, request: Request, response: Response) -> None:
    await student.rooms.write(student.code, student.rooms.storage.leave, student.code, student.number)
    STUDENT_PAGES.keep_token(request, response, student.code, "", 0)
