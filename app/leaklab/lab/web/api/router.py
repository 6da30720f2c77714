"""Gathers the API's routes under one prefix, with one rule for unknown query parameters."""

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel

from leaklab.errors import LabError
from leaklab.lab.web.api import (
    assignments,
    cases,
    catalog,
    checks,
    classes,
    courses,
    datasets,
    exports,
    labs,
    lessons,
    rooms,
    runs,
)
from leaklab.lab.web.errors import PROBLEM_RESPONSES
from leaklab.words import listing, shorten


async def refuse_unknown_query(request: Request) -> None:
    known: list[str] = []
    for field in request.scope["route"].dependant.query_params:
        model = field.field_info.annotation
        known += model.model_fields if isinstance(model, type) and issubclass(model, BaseModel) else [field.alias]
    for name, value in request.query_params.items():
        if name not in known:
            way_out = (
                f"Leave it out, or use {listing(known, joiner='or', most=20)}." if known else "This route takes none."
            )
            raise LabError(
                f"The query parameter “{shorten(name)}” is not known. {way_out}", field=shorten(name), value=value
            )


router = APIRouter(prefix="/api/v1", dependencies=[Depends(refuse_unknown_query)], responses=PROBLEM_RESPONSES)
for part in (labs, runs, catalog, exports, datasets, checks, cases, rooms, lessons, courses, classes, assignments):
    router.include_router(part.router)
