"""One student as the staff see them: their answers, and what can be done for them."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request, Response

from leaklab.errors import LabError
from leaklab.lab.access import require
from leaklab.lab.homework.answer_wording import shown_answers
from leaklab.lab.homework.callers import HomeworkStaff, HomeworkTeacher
from leaklab.lab.homework.views import work_view
from leaklab.lab.web.api import assignments, classes
from leaklab.lab.web.api.assignment_bodies import CorrectedMark, Enrolled, Extension, StandingExtension, enrolled
from leaklab.lab.web.class_pages import STAFF_PAGES, at_either_address, is_about_the_term
from leaklab.lab.web.computing import JobClient
from leaklab.lab.web.forms.assignment import Posted, Typed, validated
from leaklab.lab.web.pages.teach import Staff, staff_page
from leaklab.lab.web.rendering import download

router = APIRouter(prefix="/teach")


async def _page(
    request: Request,
    staff: HomeworkStaff,
    key: str,
    typed: Typed,
    refusal: LabError | None = None,
    link: Enrolled | None = None,
) -> Response:
    student = await asyncio.to_thread(staff.homework.classes.student, staff.term_class.code, key)
    context: dict[str, Any] = {"staff": staff, "student": student, "typed": typed, "link": link, "work": None}
    context |= {"home": STAFF_PAGES.home(staff), "here": STAFF_PAGES.here(request, staff)}
    if is_about_the_term(request, staff):
        context["term"] = await staff.term_work(key)
    else:
        work = await staff.work(key)
        context |= {"work": work_view(work, staff.term_class.expires, for_staff=True), "extended": work.extension}
        context["answers"] = await shown_answers(work, JobClient(request))
    return staff_page(request, "homework/student.html", context, refusal)


@at_either_address(router, "GET", "/students/{key}")
async def student_page(request: Request, staff: Staff, key: str) -> Response:
    return await _page(request, staff, key, Typed())


@router.get("/{code}/students/{key}/record.json")
async def record(staff: Staff, key: str) -> Response:
    text = (await classes.export_student(staff, key)).model_dump_json(indent=1)
    return download(text, "application/json", f"student-{staff.term_class.code}.json")


@at_either_address(router, "POST", "/students/{key}")
async def change_student(request: Request, staff: Staff, key: str, typed: Posted) -> Response:
    code, back = staff.term_class.code, STAFF_PAGES.here(request, staff).removeprefix(STAFF_PAGES.home(staff))
    task, anchor = typed.number("task") or 0, ""
    fields: dict[str, Any]
    try:
        match typed.text("do"):
            case "reissue":
                # A reload sends the form again, which would end the link that the teacher has just passed on.
                own, sign_ins = (staff.member, key), staff.homework.sign_ins
                new = await asyncio.to_thread(sign_ins.reissue, *own, replaces=typed.number("links"))
                return await _page(request, staff, key, Typed(), link=enrolled(request, new))
            case "extend" | "end-extension" as doing:
                due = typed.moment("due") if doing == "extend" else None
                fields = {"due": due, "confirm_past": typed.confirms("due" if due else "do")}
                await assignments.extend(staff, key, validated(Extension, fields))
            case "extend-always":
                fields = {"days": typed.decimal("days"), "confirm_past": typed.confirms("days")}
                await classes.extend_always(staff, key, validated(StandingExtension, fields, {"days": "Extra days"}))
            case "correct":
                fields, anchor = {"points": typed.decimal("points"), "comment": typed.text("comment")}, f"#task-{task}"
                await assignments.correct(staff, key, task, validated(CorrectedMark, fields, {"points": "The mark"}))
            case "uncorrect":
                await assignments.uncorrect(staff, key, task)
            case "delete":
                await classes.erase_student(require(staff, HomeworkTeacher), key)
                return STAFF_PAGES.go_to(request, code, f"{back}#students")
    except LabError as error:
        return await _page(request, staff, key, typed, error)
    return STAFF_PAGES.go_to(request, code, f"{back}/students/{key}{anchor}")
