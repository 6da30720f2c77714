"""Public cases."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from leaklab.lab.cases.answers import Answer
from leaklab.lab.cases.marking import Outcome
from leaklab.lab.cases.seeds import NOTEBOOK_SEEDS, PUBLIC_SEEDS, public_seed
from leaklab.lab.jobs.cases import OpenCase, OpenedCase, outcome_of
from leaklab.lab.web.computing import Compute

router = APIRouter(tags=["Cases"])

Seed = Annotated[
    int,
    Path(
        ge=0,
        le=NOTEBOOK_SEEDS[-1],
        description=f"Below {PUBLIC_SEEDS}, the level is its remainder by 3, plus 1. "
        f"Level 4 starts at {NOTEBOOK_SEEDS[0]}.",
    ),
]


@router.get("/cases/{seed}", response_model=OpenedCase, summary="Open a case")
async def open_case(seed: Seed, compute: Compute) -> Response:
    """A story, a table and a team's pipeline, with none to three faults. The table is its `dataset`."""
    return await compute.json(OpenCase(seed=public_seed(str(seed))))


@router.post("/cases/{seed}/answers", summary="Answer a case")
async def answer_case(seed: Seed, answer: Answer, compute: Compute) -> Outcome:
    """Puts your pipeline, the team's and the mended one to use on new rows, and marks the answer. Nothing is kept."""
    return await outcome_of(compute, public_seed(str(seed)), answer)
