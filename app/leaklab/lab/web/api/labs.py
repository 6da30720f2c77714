"""The labs as JSON."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from leaklab.lab.course.labs import LABS, Comparison, ComparisonQuery, LabQuery, LabResult, find_lab
from leaklab.lab.web.computing import Compute

router = APIRouter(tags=["Labs"])

LabName = Annotated[str, Path(json_schema_extra={"enum": list(LABS)})]


@router.get("/experiments/{name}", response_model=LabResult, summary="Run a lab one way")
async def experiment(name: LabName, query: Annotated[LabQuery, Query()], compute: Compute) -> Response:
    """Try `fit_on=test` with `arrival=by_group` on the penguins."""
    return await compute.json(find_lab(name).run(query))


@router.get("/experiments/{name}/comparison", response_model=Comparison, summary="Compare the five ways")
async def comparison(name: LabName, query: Annotated[ComparisonQuery, Query()], compute: Compute) -> Response:
    """In order: train; all; test all at once; test by group (cancer: by class); test one at a time."""
    return await compute.json(find_lab(name).comparison(query))
