"""The event stream that draws a room on the projector and on each phone."""

import re
from collections.abc import AsyncIterable, Iterator
from functools import lru_cache
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent
from jinja2 import Environment
from markupsafe import Markup

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.metrics import METRICS
from leaklab.lab.cases.wording import CHOICE_WORDS
from leaklab.lab.charts.cases import Promises, room_promises
from leaklab.lab.course.labs import LABS, LabQuery, ScalerUse
from leaklab.lab.rooms import contest_scoring
from leaklab.lab.rooms.activities.splits import Cloud
from leaklab.lab.rooms.callers import RoomCaller
from leaklab.lab.rooms.model import TEACHER, Room
from leaklab.lab.rooms.views import Shared, shared_view, view_of
from leaklab.lab.web.api import rooms as api
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.pages.labs import arrival_words
from leaklab.lab.web.pages.rooms import STUDENT_PAGES, TEACHER_PAGES
from leaklab.reports.charts.dots import Dots, Strip

router = APIRouter()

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
HEARTBEAT = ServerSentEvent(event="heartbeat", raw_data="")
"""EventSource hides the usual keep-alive comments from a script, which needs to notice a dead connection."""


def _way_strips(cloud: Cloud) -> list[Strip]:
    way = cloud.way
    label, tone = WAYS[way.fit_on]
    arrival = arrival_words(LABS[way.lab], ScalerUse(way.fit_on, way.arrival), LabQuery().batch_size)
    chosen = Strip(label, cloud.scores, tone, arrival)
    if way.fit_on == "train":
        return [chosen]
    return [chosen, Strip("The training rows", cloud.honest_scores, "honest", "the honest pipeline")]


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


async def _viewer(code: str, request: Request, services: AppServices, token: str = "") -> RoomCaller:
    """`token` is for a browser that refuses the cookie, as some do in another site's frame."""
    pages = TEACHER_PAGES if request.url.path.endswith("/teach/screen") else STUDENT_PAGES
    return await services.identify(RoomCaller, code, token or pages.token(request))


@router.get(STUDENT_PAGES.path + "/screen", response_class=EventSourceResponse)
@router.get(TEACHER_PAGES.path + "/screen", response_class=EventSourceResponse)
async def screen(viewer: Annotated[RoomCaller, Depends(_viewer)], request: Request) -> AsyncIterable[ServerSentEvent]:
    for_teacher = viewer.number == TEACHER
    templates = request.app.state.templates
    template = templates.get_template("class/projector.html" if for_teacher else "class/phone.html")

    shown: dict[str, str | None] = {"common": None, "room": None}

    def changes(room: Room) -> Iterator[ServerSentEvent]:
        """The shared picture and this screen's own part, each only when it has changed. An empty `room` redraws."""
        common = _common_part(templates, room, for_teacher)
        known = KNOWN | {"challenges": room.challenges, "course": room.course}
        own = template.render(view=view_of(room, viewer.number), common=PLACE_OF_COMMON, known=known)
        if common != shown["common"]:
            yield ServerSentEvent(event="common", raw_data=common)
        if (common, own) != (shown["common"], shown["room"]):
            yield ServerSentEvent(event="room", raw_data="" if own == shown["room"] else own)
        shown.update(common=common, room=own)

    async for event in api.room_events(viewer, changes, HEARTBEAT):
        yield event
