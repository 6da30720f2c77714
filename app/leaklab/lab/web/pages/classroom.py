"""The class pages. Each is a shell, which an event stream fills with the room as its viewer may see it."""

import asyncio
import re
from collections.abc import AsyncIterable, Iterator
from functools import lru_cache
from typing import Any

import segno
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.sse import EventSourceResponse, ServerSentEvent
from jinja2 import Environment
from markupsafe import Markup
from pydantic import Field, field_validator

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.dataset import Frozen
from leaklab.engine.metrics import METRICS
from leaklab.errors import NotFoundError
from leaklab.lab.cases.wording import CHOICE_WORDS
from leaklab.lab.course.built_in import QUESTIONS
from leaklab.lab.course.labs import LABS, LabQuery, ScalerUse
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.rooms import contest_scoring
from leaklab.lab.rooms.activities.splits import Cloud
from leaklab.lab.rooms.nicknames import NICKNAME_LENGTH
from leaklab.lab.rooms.room import Room
from leaklab.lab.rooms.rooms import MOST_STUDENTS, TEACHER, RoomEndedError
from leaklab.lab.rooms.views import Shared, shared_view, view_of
from leaklab.lab.settings import whole_address
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.web.addresses import is_local, network_addresses
from leaklab.lab.web.api.rooms import Anyone, room_events
from leaklab.lab.web.charts.cases import Promises, room_promises
from leaklab.lab.web.dependencies import AppServices, public_address, services_of
from leaklab.lab.web.forms.controls import read_form
from leaklab.lab.web.pages.labs import arrival_words
from leaklab.lab.web.rendering import render
from leaklab.reports.charts.dots import Dots, Strip

router = APIRouter(prefix="/class")

WAYS = {
    "train": ("The training rows", "honest"),
    "all": ("All rows", "leak"),
    "test": ("The test rows", "shift"),
    "none": ("No scaler", "plain"),
}
KNOWN = {"labs": LABS, "ways": WAYS, "contest": contest_scoring, "blocks": BLOCKS, "faults": CHOICE_WORDS}
"""What an activity's template can look up."""
PLACE_OF_COMMON = Markup("<!--common-->")
MOST_DOTS_ON_A_PHONE = 40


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
        locked = await asyncio.to_thread(services_of(request).classroom.rooms.is_locked, code)
    except NotFoundError as error:
        return _entrance(request, code, error)
    return render(request, template, {"code": code, "locked": locked, **context}, status)


@router.get("")
async def entrance(request: Request, services: AppServices, code: str = "") -> Response:
    if code := tidy_code(code):
        try:
            await asyncio.to_thread(services.classroom.rooms.is_locked, code)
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


def _way_strips(cloud: Cloud) -> list[Strip]:
    way = cloud.way
    label, tone = WAYS[way.fit_on]
    arrival = arrival_words(LABS[way.lab], ScalerUse(way.fit_on, way.arrival), LabQuery().batch_size)
    chosen = Strip(label, cloud.scores, tone, arrival)
    differs = way.fit_on != "train"
    return [chosen, Strip("The training rows", cloud.honest_scores, "honest", "the honest pipeline")][: 1 + differs]


def _chart(room: Room, shared: Shared, for_teacher: bool) -> Dots | Promises | None:
    if shared.case and shared.case.reveal:
        return room_promises(shared.case.reveal, METRICS[shared.case.metric])
    if shared.cloud and shared.cloud.scores:
        strips, names = _way_strips(shared.cloud), [room.students[seed].name for seed in shared.cloud.seeds]
        most = None if for_teacher else MOST_DOTS_ON_A_PHONE
        return Dots("cloud", METRICS["accuracy"], strips, whole_axis=False, unit="student", names=names, most_dots=most)
    if shared.vote and shared.vote.metric:
        strips = [Strip(row.label, row.scores, row.tone) for row in shared.vote.evidence]
        return Dots("evidence", METRICS[shared.vote.metric], strips)
    return None


@lru_cache(maxsize=16)
def _common_part(templates: Environment, room: Room, for_teacher: bool) -> str:
    """The picture that everyone sees is drawn once, not once a phone."""
    shared = shared_view(room, for_teacher)
    activity: Any = templates.get_template(f"class/activities/{shared.kind}.html").module
    drawn = activity.common(shared, _chart(room, shared, for_teacher), KNOWN)
    # Each line of an event costs a field of its own. Code keeps its lines.
    return str(drawn) if "<pre" in drawn else re.sub(r"\s*\n\s*", " ", str(drawn))


@router.get("/{code}/screen", response_class=EventSourceResponse)
async def screen(member: Anyone, request: Request) -> AsyncIterable[ServerSentEvent]:
    for_teacher = member.number == TEACHER
    templates = request.app.state.templates
    template = templates.get_template("class/projector.html" if for_teacher else "class/phone.html")

    shown: dict[str, str | None] = {"common": None, "room": None}

    def changes(room: Room) -> Iterator[ServerSentEvent]:
        """The shared picture and this screen's own part, each only when it has changed. An empty `room` redraws."""
        common = _common_part(templates, room, for_teacher)
        known = KNOWN | {"challenges": room.challenges, "course": room.course}
        own = template.render(view=view_of(room, member.number), common=PLACE_OF_COMMON, known=known)
        if common != shown["common"]:
            yield ServerSentEvent(event="common", raw_data=common)
        if (common, own) != (shown["common"], shown["room"]):
            yield ServerSentEvent(event="room", raw_data="" if own == shown["room"] else own)
        shown.update(common=common, room=own)

    async for event in room_events(member, changes):
        yield event
