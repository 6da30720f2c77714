"""Starting a class, setting homework, and placing it in a platform's course."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from leaklab.errors import LabError, NotFoundError
from leaklab.lab.course.labs import LABS
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.homework import plan
from leaklab.lab.homework.callers import HomeworkStaff
from leaklab.lab.homework.model import Assignment
from leaklab.lab.homework.roster import MOST_STUDENTS
from leaklab.lab.homework.views import moment
from leaklab.lab.web.api import assignments, classes
from leaklab.lab.web.api.assignment_bodies import TITLE_LENGTH, NewClass
from leaklab.lab.web.auth import private_page
from leaklab.lab.web.class_pages import STAFF_PAGES
from leaklab.lab.web.dependencies import public_address, services_of
from leaklab.lab.web.errors import status_of
from leaklab.lab.web.forms.assignment import AssignmentForm, Posted, Typed, validated
from leaklab.lab.web.middleware.guard import content_policy

router = APIRouter(prefix="/teach")
LIMITS = {"tries": plan.MOST_TRIES, "cases": plan.MOST_CASES, "students": MOST_STUDENTS, "title": TITLE_LENGTH}
PLACEABLE = {
    "Labs": {f"/labs/{name}": f"The {lab.title.lower()} lab" for name, lab in LABS.items()}
    | {"/builder": "The builder"},
    "Lessons": {f"/lessons/{slug}": lesson.title for slug, lesson in LESSONS.items()},
}
"""The public pages that a teacher can put in a platform's course, by path."""
PLACEABLE_TITLES = {path: title for pages in PLACEABLE.values() for path, title in pages.items()}

Staff = Annotated[HomeworkStaff, Depends(STAFF_PAGES.caller)]


def staff_page(request: Request, template: str, context: dict[str, Any], refusal: LabError | None) -> Response:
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
    return staff_page(request, "homework/teach.html", {"form": form}, refusal)


@router.post("")
async def start_class_or_homework(request: Request, typed: Posted) -> Response:
    form, refusal = await _form(request, typed.text("course"), typed)
    try:
        if typed.text("do") == "class":
            fields = {"title": typed.text("title"), "key": typed.text("key")} | typed.roster()
            return STAFF_PAGES.admit(request, await classes.start_class(request, validated(NewClass, fields)))
        if refusal is None:
            return STAFF_PAGES.admit(request, await assignments.set_alone(request, form.assignment()))
    except LabError as error:
        refusal = error
    return staff_page(request, "homework/teach.html", {"form": form}, refusal)


@router.get("/{code}/open/{token}")
async def open_private_link(code: str, token: str, request: Request) -> Response:
    return await STAFF_PAGES.open_private_link(request, code, token)


@router.get("/{code}/set")
async def class_homework_form(request: Request, staff: Staff, course: str = "", ticket: str = "") -> Response:
    form, refusal = await _form(request, course, Typed())
    return staff_page(request, "homework/set.html", {"form": form, "staff": staff, "ticket": ticket}, refusal)


@router.post("/{code}/set")
async def set_class_homework(request: Request, staff: Staff, typed: Posted, ticket: str = "") -> Response:
    form, refusal = await _form(request, typed.text("course"), typed)
    try:
        if ticket:
            await services_of(request).lti.read_placing_ticket(ticket, staff.term_class.code)
        if refusal is None:
            made = await assignments.set_in_class(staff, form.assignment())
            if ticket:
                return await _back_to_the_platform(request, staff, ticket, _homework_item(made))
            return STAFF_PAGES.go_to(request, staff.term_class.code, f"/in/{made.code}")
    except LabError as error:
        refusal = error
    return staff_page(request, "homework/set.html", {"form": form, "staff": staff, "ticket": ticket}, refusal)


@router.get("/{code}/place")
async def choose_content(request: Request, staff: Staff, ticket: str) -> Response:
    services = services_of(request)
    await services.lti.read_placing_ticket(ticket, staff.term_class.code)
    homework = (await asyncio.to_thread(services.homework.classes.find, staff.term_class.code))[1]
    context = {"staff": staff, "ticket": ticket, "homework": homework, "pages": PLACEABLE, "moment": moment}
    return staff_page(request, "homework/place.html", context, None)


@router.post("/{code}/place")
async def place_content(request: Request, staff: Staff, typed: Posted, ticket: str) -> Response:
    if (page := typed.text("page")) in PLACEABLE_TITLES:
        return await _back_to_the_platform(
            request, staff, ticket, {"title": PLACEABLE_TITLES[page], "custom": {"page": page}}
        )
    item = _homework_item((await staff.at(typed.text("assignment"))).assignment)
    return await _back_to_the_platform(request, staff, ticket, item)


def _homework_item(assignment: Assignment) -> dict[str, Any]:
    column = {"label": assignment.title, "scoreMaximum": round(assignment.points, 2), "resourceId": assignment.code}
    return {"title": assignment.title, "custom": {"assignment": assignment.code}, "lineItem": column}


async def _back_to_the_platform(request: Request, staff: HomeworkStaff, ticket: str, item: dict[str, Any]) -> Response:
    services = services_of(request)
    placing = await services.lti.read_placing_ticket(ticket, staff.term_class.code)
    message = await services.lti.placed(placing, item | {"url": f"{public_address(request)}/lti/launch"})
    response = private_page(request, "lti/placed.html", {"back": placing["back"], "message": message, "item": item})
    # A platform may pass the form on to another of its addresses.
    origins = services.lti.origins
    response.headers["Content-Security-Policy"] = content_policy(services.settings, framers=origins, posts_to=origins)
    return response
