"""Running a recipe."""

import asyncio
import secrets
from collections.abc import AsyncIterable
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent

from leaklab.engine.recipe import Recipe
from leaklab.engine.result import Result
from leaklab.errors import LabError
from leaklab.lab.jobs.runs import Run
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.cookies import client_name
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.errors import problem_of
from leaklab.lab.web.pages.progress import PROGRESS_SECONDS

router = APIRouter(tags=["Recipes"])


@router.post("/runs", response_model=Result, summary="Run a recipe")
async def run(recipe: Recipe, compute: Compute) -> Response:
    """Runs the blocks in the order given, beside their honest twin. A wrong order runs too, and is named."""
    return await compute.json(Run(recipe=recipe))


async def _checked(recipe: Recipe, services: AppServices) -> Run:
    """A dependency, so that a refusal comes before the stream starts and has its own status."""
    job = Run(recipe=recipe)
    await services.catalog.look_up(recipe.dataset)
    job.seconds(services.catalog)
    return job


@router.post("/runs/stream", response_class=EventSourceResponse, summary="Run a recipe, with progress")
async def run_with_progress(
    job: Annotated[Run, Depends(_checked)], request: Request, services: AppServices
) -> AsyncIterable[ServerSentEvent]:
    """Sends `progress` events, then one `result` or `error` event. Close the connection to cancel the run."""
    ticket = secrets.token_hex()
    answer = asyncio.create_task(services.runner.answer(job, client_name(request), ticket))
    try:
        while not (await asyncio.wait([answer], timeout=PROGRESS_SECONDS))[0]:
            yield ServerSentEvent(event="progress", data=services.runner.standing(ticket))
        yield ServerSentEvent(event="result", raw_data=answer.result().decode())
    except LabError as error:
        yield ServerSentEvent(event="error", raw_data=problem_of(error).model_dump_json(exclude_none=True))
    finally:
        answer.cancel()
