"""The page of a room's case: one for each student, and one for the teacher that takes no answer."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Request, Response

from leaklab.errors import BusyError, ForbiddenError, LabError
from leaklab.lab.cases.answers import Answer
from leaklab.lab.jobs.cases import outcome_of_stored
from leaklab.lab.rooms.activities import shared_case
from leaklab.lab.rooms.activities.shared_case import CaseRound
from leaklab.lab.rooms.callers import RoomCaller, RoomStudent, RoomTeacher
from leaklab.lab.rooms.model import TEACHER
from leaklab.lab.rooms.storage import MOST_ROUNDS
from leaklab.lab.web.computing import Compute, JobClient
from leaklab.lab.web.forms.case_attempt import AnyAttempt, read_case_attempt
from leaklab.lab.web.pages.case_page import CasePlace, case_page
from leaklab.lab.web.pages.rooms import STUDENT_PAGES, TEACHER_PAGES

router = APIRouter()

RoundNumber = Annotated[int, Path(ge=0, le=MOST_ROUNDS + 1)]
TEACHERS_CASE = TEACHER_PAGES.path + "/cases/{number}"
STUDENTS_CASE = STUDENT_PAGES.path + "/cases/{number}/{seat}"


async def _owner(seat: int, student: Annotated[RoomStudent, Depends(STUDENT_PAGES.caller)]) -> RoomStudent:
    """The path says whose page it is, so that on a shared browser nobody hands in the last student's work."""
    if seat != student.number:
        raise shared_case.no_case_page()
    return student


Student = Annotated[RoomStudent, Depends(_owner)]
Teacher = Annotated[RoomTeacher, Depends(TEACHER_PAGES.caller)]


def _place(caller: RoomCaller, played: CaseRound, attempt: AnyAttempt) -> CasePlace:
    for_teacher = caller.number == TEACHER
    if for_teacher:
        notice = "This is the teacher's view, which takes no answer."
    elif played.stage != "open":
        notice = "This case takes no more answers."
    elif played.answers and attempt.is_unsent:
        notice = "These changes are not handed in. Until you press the button, your earlier answer counts."
    elif played.answers:
        notice = "Your answer is in. You can change it until your teacher stops the case."
    else:
        notice = "You will see what happened when your teacher reveals it."
    room_pages = TEACHER_PAGES if for_teacher else STUDENT_PAGES
    return CasePlace(
        path=shared_case.page_path(caller.code, played, caller.number),
        heading="The room's case",
        notice=notice,
        takes_answers=not for_teacher and played.stage == "open",
        back=("Back to the room", room_pages.path.format(code=caller.code)),
        is_over=played.stage == "revealed",
        owner=str(caller.number),
    )


async def _show(caller: RoomCaller, number: int, compute: JobClient) -> Response:
    played = await shared_case.own_case(caller.rooms, caller.code, number, caller.number)
    seed, own, outcome = shared_case.seed_of(played), played.answers.get(caller.number), None
    answer = Answer.model_validate_json(own.answer) if own else None
    attempt = await read_case_attempt(compute.request, seed, answer)
    if answer and played.stage == "revealed":
        outcome = await outcome_of_stored(compute, seed, answer)
    place = replace(_place(caller, played, attempt), is_own_outcome=outcome is not None)
    return await case_page(compute.request, compute, place, attempt, outcome or played.outcome.solution)


@router.api_route(TEACHERS_CASE, methods=["GET", "POST"])
async def teachers_case(teacher: Teacher, number: RoundNumber, request: Request, compute: Compute) -> Response:
    if request.method == "POST":
        raise ForbiddenError("Only a student can answer. Join the room, and open the case from there.")
    return await _show(teacher, number, compute)


@router.get(STUDENTS_CASE)
async def students_case(student: Student, number: RoundNumber, compute: Compute) -> Response:
    return await _show(student, number, compute)


@router.post(STUDENTS_CASE)
async def hand_in(student: Student, number: RoundNumber, request: Request, compute: Compute) -> Response:
    played = await shared_case.own_case(student.rooms, student.code, number, student.number)
    attempt = await read_case_attempt(request, shared_case.seed_of(played))
    try:
        await shared_case.hand_in(student.rooms, student.code, student.number, attempt.answer(), number)
    except BusyError:
        raise
    except LabError as error:
        return await case_page(request, compute, _place(student, played, attempt), attempt, refusal=error)
    return STUDENT_PAGES.go_to(request, student.code)
