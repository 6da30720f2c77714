"""A recipe as plain scikit-learn, and the table that such code reads."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from leaklab.engine import export
from leaklab.engine.recipe import Recipe
from leaklab.lab.jobs.lane import QueueFullError
from leaklab.lab.uploads.table_jobs import WriteRows
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.dependencies import AppServices, services_of
from leaklab.lab.web.links import download_address
from leaklab.lab.web.rendering import download

CELLS_AT_A_TIME = 100_000
router = APIRouter(tags=["Exports"])

ExportKind = Literal["script", "notebook"]
SCRIPT_TYPE, NOTEBOOK_TYPE = "text/x-python", "application/x-ipynb+json"


async def export_response(request: Request, recipe: Recipe, kind: ExportKind) -> Response:
    info = await services_of(request).catalog.describe(recipe.dataset)
    if kind == "script":
        return download(export.script(recipe, info, download_address(request, info)), SCRIPT_TYPE, "pipeline.py")
    return download(export.notebook(recipe, info, download_address(request, info)), NOTEBOOK_TYPE, "pipeline.ipynb")


@router.post(
    "/exports/script",
    summary="Export a recipe as a script",
    response_class=Response,
    responses={200: {"content": {SCRIPT_TYPE: {}}}},
)
async def script(recipe: Recipe, request: Request) -> Response:
    """Plain scikit-learn that prints the recipe's mean score to four decimals."""
    return await export_response(request, recipe, "script")


@router.post(
    "/exports/notebook",
    summary="Export a recipe as a notebook",
    response_class=Response,
    responses={200: {"content": {NOTEBOOK_TYPE: {}}}},
)
async def notebook(recipe: Recipe, request: Request) -> Response:
    return await export_response(request, recipe, "notebook")


@router.get(
    "/datasets/{id}/table.csv",
    summary="Download a table as exports read it",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
async def table(id: str, compute: Compute, services: AppServices) -> Response:
    info, client = await services.catalog.describe(id), compute.client
    rows = max(CELLS_AT_A_TIME // len(info.columns), 1)
    first, *rest = (
        WriteRows(dataset=id, fingerprint=info.fingerprint, start=start, stop=start + rows)
        for start in range(0, max(info.rows, 1), rows)
    )
    # Written before the answer starts, so that a refusal still has its own status.
    start = download((await compute(first)).csv, "text/csv", export.file_name(info))
    if not rest:
        return start

    async def pieces(piece: bytes) -> AsyncIterator[bytes]:
        """Each is made only when the reader has taken the last, so a stalled download holds little."""
        yield piece
        for job in rest:
            while True:
                with suppress(QueueFullError):
                    yield (await services.runner.result(job, client)).csv.encode()
                    break
                await asyncio.sleep(1)

    headers = {name: value for name, value in start.headers.items() if name != "content-length"}
    return StreamingResponse(pieces(bytes(start.body)), headers=headers)
