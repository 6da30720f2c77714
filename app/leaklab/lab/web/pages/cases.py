"""Public cases. Nothing is stored: the address holds the work, and whether it has been put to use."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from leaklab.errors import BusyError, LabError
from leaklab.lab.cases.faults import Theme
from leaklab.lab.cases.levels import fresh_seed
from leaklab.lab.cases.seeds import LEVELS, public_seed
from leaklab.lab.jobs.cases import outcome_of
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.forms.case_attempt import read_case_attempt
from leaklab.lab.web.pages.case_page import CasePlace, case_page
from leaklab.lab.web.rendering import make_url

router = APIRouter()


@router.get("/cases")
@router.get("/cases/new")
async def new_case(
    services: AppServices, level: Annotated[int, Query(ge=LEVELS[0], le=LEVELS[-1])] = 1, theme: Theme | None = None
) -> Response:
    path, view = f"/cases/{fresh_seed(level, theme)}", "code" if theme == "pandas" else None
    return RedirectResponse(make_url(services.settings.root_path, path, view=view), 303, {"Cache-Control": "no-store"})


@router.get("/cases/{number}")
async def show_case(number: str, request: Request, compute: Compute) -> Response:
    seed = public_seed(number)
    attempt, outcome, refusal = await read_case_attempt(request, seed), None, None
    if "marked" in request.query_params:
        try:
            outcome = await outcome_of(compute, seed, attempt.answer())
        except BusyError:
            raise
        except LabError as error:
            refusal = error
    return await case_page(request, compute, CasePlace(f"/cases/{seed}", f"Case {seed}"), attempt, outcome, refusal)


@router.post("/cases/{number}")
async def put_to_use(number: str, request: Request, services: AppServices) -> Response:
    seed = public_seed(number)
    attempt = await read_case_attempt(request, seed)
    return RedirectResponse(make_url(services.settings.root_path, f"/cases/{seed}", **attempt.query, marked=1), 303)
