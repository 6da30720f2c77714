"""The health check."""

from typing import Literal

from fastapi import APIRouter, Response

from leaklab.engine.assembly import versions
from leaklab.lab.jobs.runner import Load
from leaklab.lab.store.database import DISK_FULL, OUT_OF_REACH
from leaklab.lab.uploads.manager import StoreHealth
from leaklab.lab.web.dependencies import AppServices

router = APIRouter(tags=["Server"])


class Health(Load):
    status: Literal["ok"] = "ok"
    version: str
    store: StoreHealth


@router.get("/healthz", summary="Is the lab ready?")
async def health(services: AppServices, response: Response) -> Health:
    """The server listens only once its workers are warm. `computed` counts the jobs run since it started.

    A fault of the `store` stops only uploads and rooms, and a restart would not mend it, so the answer stays 200.
    """
    response.headers["Cache-Control"] = "no-store"
    store = services.uploads.store_health
    if services.database.damage:
        store = StoreHealth(state="damaged", detail=services.database.damage)
    elif services.database.outage:
        store = StoreHealth(state="unusable", detail=OUT_OF_REACH)
    elif services.database.is_full():
        store = StoreHealth(state="unusable", detail=DISK_FULL)
    return Health(**dict(services.runner.load()), version=versions()["leaklab"], store=store)
