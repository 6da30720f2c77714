"""The page of a room's case. Each student has their own path to it, and the teacher one that takes no answer."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from fastapi.responses import RedirectResponse

from leaklab.errors import BusyError, ForbiddenError, LabError
from leaklab.lab.cases.answers import Answer
from leaklab.lab.jobs.cases import MarkAnswer, check_answer
from leaklab.lab.rooms.activities import shared_case
from leaklab.lab.rooms.activities.shared_case import CaseRound
from leaklab.lab.rooms.rooms import MOST_ROUNDS, MOST_STUDENTS, TEACHER
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.forms.case_attempt import Attempt
from leaklab.lab.web.pages.case_page import CasePlace, case_page

router = APIRouter()

PAGE = "/class/{code}/cases/{number}/{student}/{ticket}"
RoundNumber = Annotated[int, Path(ge=0, le=MOST_ROUNDS + 1)]
StudentNumber = Annotated[int, Path(ge=0, le=MOST_STUDENTS)]


def _place(code: str, played: CaseRound, student: int) -> CasePlace:
    if student == TEACHER:
        notice = "This is the teacher's view, which takes no answer."
    elif played.stage != "open":
        notice = "This case takes no more answers."
    elif played.answers:
        notice = "Your answer is in. You can change it until your teacher stops the case."
    else:
        notice = "You will see what happened when your teacher reveals it."
    return CasePlace(
        path=shared_case.page_path(code, played, student),
        heading="The room's case",
        notice=notice,
        takes_answers=student != TEACHER and played.stage == "open",
        back=("Back to the room", f"/class/{code}/teach" if student == TEACHER else f"/class/{code}"),
    )


@router.get(PAGE)
async def show(
    code: str,
    number: RoundNumber,
    student: StudentNumber,
    ticket: str,
    request: Request,
    compute: Compute,
    services: AppServices,
) -> Response:
    played = await shared_case.find_page(services.classroom, code, number, student, ticket)
    seed, own, outcome = shared_case.seed_of(played), played.answers.get(student), None
    answer = Answer.model_validate_json(own.answer) if own else None
    attempt = await Attempt.read(request, seed, answer)
    if answer and played.stage == "revealed":
        outcome = await compute(MarkAnswer(seed=seed, answer=await check_answer(compute, seed, answer)))
    return await case_page(request, compute, _place(code, played, student), attempt, outcome)


@router.post(PAGE)
async def hand_in(
    code: str,
    number: RoundNumber,
    student: StudentNumber,
    ticket: str,
    request: Request,
    compute: Compute,
    services: AppServices,
) -> Response:
    played = await shared_case.find_page(services.classroom, code, number, student, ticket)
    if student == TEACHER:
        raise ForbiddenError("Only a student can answer. Join the room, and open the case from there.")
    attempt = await Attempt.read(request, shared_case.seed_of(played))
    try:
        await shared_case.hand_in(services.classroom, code, student, attempt.answer(), number)
    except BusyError:
        raise
    except LabError as error:
        return await case_page(request, compute, _place(code, played, student), attempt, refusal=error)
    return RedirectResponse(f"{services.settings.root_path}/class/{code}", 303)
