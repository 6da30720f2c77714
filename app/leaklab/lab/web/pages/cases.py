"""Public cases. Nothing is stored: the address holds the work, and whether it has been put to use."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from leaklab.errors import BusyError, LabError, NotFoundError
from leaklab.lab.cases.case import fresh_seed
from leaklab.lab.cases.faults import Theme
from leaklab.lab.cases.seeds import LEVELS, PUBLIC_SEEDS
from leaklab.lab.jobs.cases import MarkAnswer, check_answer
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.forms.case_attempt import CaseAttempt
from leaklab.lab.web.pages.case_page import CasePlace, case_page
from leaklab.lab.web.rendering import make_url

router = APIRouter()


def _public_seed(number: str) -> int:
    if not (number.isascii() and number.isdigit() and len(number) < 12 and int(number) < PUBLIC_SEEDS):
        raise NotFoundError(f"There is no such case. A case's number runs from 0 to {PUBLIC_SEEDS - 1}.")
    return int(number)


@router.get("/cases")
@router.get("/cases/new")
async def new_case(
    services: AppServices, level: Annotated[int, Query(ge=LEVELS[0], le=LEVELS[-1])] = 1, theme: Theme | None = None
) -> Response:
    path, view = f"/cases/{fresh_seed(level, theme)}", "code" if theme == "pandas" else None
    return RedirectResponse(make_url(services.settings.root_path, path, view=view), 303, {"Cache-Control": "no-store"})


@router.get("/cases/{number}")
async def show_case(number: str, request: Request, compute: Compute) -> Response:
    seed = _public_seed(number)
    attempt, outcome, refusal = await CaseAttempt.read(request, seed), None, None
    if "marked" in request.query_params:
        try:
            outcome = await compute(MarkAnswer(seed=seed, answer=await check_answer(compute, seed, attempt.answer())))
        except BusyError:
            raise
        except LabError as error:
            refusal = error
    return await case_page(request, compute, CasePlace(f"/cases/{seed}", f"Case {seed}"), attempt, outcome, refusal)


@router.post("/cases/{number}")
async def put_to_use(number: str, request: Request, services: AppServices) -> Response:
    seed = _public_seed(number)
    attempt = await CaseAttempt.read(request, seed)
    return RedirectResponse(make_url(services.settings.root_path, f"/cases/{seed}", **attempt.query, marked=1), 303)
