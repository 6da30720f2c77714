"""The health check."""

from typing import Literal

from fastapi import APIRouter, Response

from leaklab.engine.run import versions
from leaklab.jobs.runner import Load
from leaklab.web.services import AppServices

router = APIRouter(tags=["Server"])


class Health(Load):
    status: Literal["ok"] = "ok"
    version: str


@router.get("/healthz", summary="Is the lab ready?")
async def health(services: AppServices, response: Response) -> Health:
    """The server listens only once its workers are warm. `computed` counts the jobs run since it started."""
    response.headers["Cache-Control"] = "no-store"
    return Health(**dict(services.runner.load()), version=versions()["leaklab"])
