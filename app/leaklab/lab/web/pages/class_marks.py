"""The staff's pages for a class and for each of its assignments: the marks, and all that can be changed."""

import asyncio
import math
import time
from functools import partial
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from fastapi import APIRouter, Request, Response

from leaklab.errors import ConflictError, LabError
from leaklab.lab.access import require
from leaklab.lab.cases.wording import CHOICE_WORDS
from leaklab.lab.homework.callers import HomeworkStaff, HomeworkTeacher
from leaklab.lab.homework.roster import id_key
from leaklab.lab.homework.service import PastDeadlineError
from leaklab.lab.homework.summaries import ClassView, TermView
from leaklab.lab.store.tokens import digest
from leaklab.lab.web.addresses import is_local
from leaklab.lab.web.api import assignments, classes
from leaklab.lab.web.api.assignment_bodies import (
    AssignmentChange,
    AssignmentCopy,
    ClassChange,
    ClassCopy,
    NewAssistant,
    StaffLink,
    class_set,
    staff_link,
)
from leaklab.lab.web.api.classes import Format
from leaklab.lab.web.class_pages import STAFF_PAGES, at_either_address, is_about_the_term
from leaklab.lab.web.dependencies import public_address
from leaklab.lab.web.forms.assignment import Posted, Typed, validated
from leaklab.lab.web.pages.teach import Staff, staff_page
from leaklab.words import listing

router = APIRouter(prefix="/teach")

STUDENTS_ON_A_PAGE = 100
ACTIONS_ON_THE_PAGE = 100


async def _marks_page(
    request: Request, staff: HomeworkStaff, typed: Typed, refusal: LabError | None = None, link: StaffLink | None = None
) -> Response:
    homework, term_class, is_term = staff.homework, staff.term_class, is_about_the_term(request, staff)
    view: TermView | ClassView
    view = await (homework.term_view(term_class) if is_term else homework.class_view(term_class, staff.assignment))
    context: dict[str, Any] = {
        "view": view,
        "staff": staff,
        "home": STAFF_PAGES.home(staff),
        "here": STAFF_PAGES.here(request, staff),
        "links": class_set(request, staff.identity),
        "links_are_local": is_local(urlsplit(public_address(request)).hostname or ""),
        "typed": typed,
        "choices": CHOICE_WORDS,
        "new_link": link,
        "has_new_link": "new-link" in request.query_params,
        "roster_state": _roster_state([one.student_id for one in view.students]),
        **_some_students(request, view),
    }
    if is_term or term_class.stands_alone:
        context["colleagues"] = await asyncio.to_thread(homework.classes.staff, term_class.code)
        context["link_givers"] = await asyncio.to_thread(homework.classes.link_givers, term_class.code)
        context["actions"] = (await classes.actions(staff))[:ACTIONS_ON_THE_PAGE]
    template = "homework/term.html" if is_term else "homework/class.html"
    return await asyncio.to_thread(staff_page, request, template, context, refusal)


def _some_students(request: Request, view: TermView | ClassView) -> dict[str, Any]:
    find, asked = request.query_params.get("find", "").strip()[:100], request.query_params.get("page", "")
    found = [one for one in view.students if find.casefold() in f"{one.student_id} {one.name or ''}".casefold()]
    pages = max(math.ceil(len(found) / STUDENTS_ON_A_PAGE), 1)
    page = next((number for number in range(1, pages + 1) if str(number) == asked), 1)
    shown = found[(page - 1) * STUDENTS_ON_A_PAGE : page * STUDENTS_ON_A_PAGE]
    return {"shown": shown, "find": find, "page": page, "pages": pages, "is_long": len(view.students) > 20}


def _roster_state(ids: list[str]) -> str:
    return digest("\n".join(sorted(ids)))[:16]


@at_either_address(router, "GET")
async def marks_page(request: Request, staff: Staff) -> Response:
    return await _marks_page(request, staff, Typed())


@at_either_address(router, "POST")
async def change(request: Request, staff: Staff, typed: Posted) -> Response:
    """Each form sends one thing, so a page that is out of date cannot put back what it merely shows."""
    is_term, doing = is_about_the_term(request, staff), typed.text("do")
    back = STAFF_PAGES.here(request, staff).removeprefix(STAFF_PAGES.home(staff))
    try:
        if doing == "sign-out":
            return await STAFF_PAGES.leave(request, staff)
        if doing in ("title", "deadline") and not is_term:
            await _change_assignment(staff, typed)
        elif answer := await _as_the_teacher(request, require(staff, HomeworkTeacher), typed, is_term):
            return answer
    except LabError as error:
        return await _marks_page(request, staff, typed, error)
    return STAFF_PAGES.go_to(request, staff.term_class.code, back + ("#students" if doing == "roster" else ""))


async def _change_assignment(staff: HomeworkStaff, typed: Typed) -> None:
    if typed.text("do") == "title":
        return await assignments.change(staff, validated(AssignmentChange, {"title": typed.text("title")}))
    due, confirmed = typed.moment("due"), typed.confirms("due")
    if due and due.timestamp() < time.time() <= staff.assignment.due and not confirmed:
        raise PastDeadlineError(shows_answers=staff.assignment.has_hidden_answers)
    return await assignments.change(staff, validated(AssignmentChange, {"due": due, "confirm_past": confirmed}))


async def _change_roster(teacher: HomeworkTeacher, typed: Typed) -> None:
    students = await asyncio.to_thread(teacher.homework.classes.students, teacher.term_class.code)
    now = _roster_state([one.shown_id for one in students])
    if typed.text("roster_state", now) != now:
        raise ConflictError(
            "The class's students have changed since this page was opened. Check your list against those above, and "
            "save it again.",
            field="roster",
        )
    ids = await validated(ClassChange, typed.roster()).ids() or []
    listed = set(map(id_key, ids))
    dropped = [one.shown_id for one in students if not one.joined and id_key(one.shown_id) not in listed]
    if typed.text("confirm_roster") != _roster_state(ids) and (dropped or (teacher.term_class.has_roster and not ids)):
        loses = f"This takes {listing(dropped, most=10)} off the roster, and ends any link that they were sent. "
        opens = "With no roster, anybody can join by typing an id. "
        message = f"{loses if dropped else ''}{'' if ids else opens}Check the list, or confirm it."
        raise ConflictError(message, field="confirm_roster", value=_roster_state(ids))
    await classes.change(teacher, ClassChange(roster=ids))


async def _as_the_teacher(request: Request, teacher: HomeworkTeacher, typed: Typed, is_term: bool) -> Response | None:
    homework, code = teacher.homework, teacher.term_class.code
    match typed.text("do"):
        case "title":
            await classes.change(teacher, validated(ClassChange, {"title": typed.text("title")}))
        case "roster":
            await _change_roster(teacher, typed)
        case "copy":
            fields = typed.roster() | {name: typed.text(name) for name in ("title", "key")}
            fields["due"] = typed.coming_moment("copy-due")
            if is_term:
                fields["zone"] = typed.text("zone") if typed.text("zone") in available_timezones() else None
                return STAFF_PAGES.admit(
                    request, await classes.copy_class(request, teacher, validated(ClassCopy, fields))
                )
            return STAFF_PAGES.admit(
                request, await assignments.copy_alone(request, teacher, validated(AssignmentCopy, fields))
            )
        case "delete":
            await (classes.delete(teacher) if is_term else assignments.delete(teacher))
            if is_term or teacher.term_class.stands_alone:
                return staff_page(request, "homework/deleted.html", {"term_class": teacher.term_class}, None)
            return STAFF_PAGES.go_to(request, code)
        case "add-assistant":
            link = await classes.add_assistant(teacher, validated(NewAssistant, {"name": typed.text("name")}), request)
            return await _marks_page(request, teacher, Typed(), link=link)
        case "remove-assistant":
            await classes.remove_assistant(teacher, typed.text("who"))
        case "replace-link" | "replace-leaked-link" as doing:
            reissue = partial(homework.sign_ins.reissue, staff=True, leaked=doing == "replace-leaked-link")
            new = await asyncio.to_thread(reissue, teacher.member, typed.text("who"), replaces=typed.number("links"))
            if new.member.key == teacher.member.key:
                return STAFF_PAGES.admit(request, new, "?new-link")
            return await _marks_page(request, teacher, Typed(), link=staff_link(request, new))
    return None


@at_either_address(router, "GET", "/gradebook.csv")
async def gradebook(request: Request, staff: Staff, form: Format = "moodle") -> Response:
    return await (classes.gradebook if is_about_the_term(request, staff) else assignments.gradebook)(staff, form)


@router.get("/{code}/links.csv")
async def links(request: Request, staff: Staff) -> Response:
    return await classes.links(staff, request)
