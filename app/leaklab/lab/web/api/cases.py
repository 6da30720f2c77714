"""Public cases."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from leaklab.lab.cases.answers import Answer
from leaklab.lab.cases.marking import Outcome
from leaklab.lab.cases.seeds import PUBLIC_SEEDS
from leaklab.lab.jobs.cases import MarkAnswer, OpenCase, OpenedCase, check_answer
from leaklab.lab.web.computing import Compute

router = APIRouter(tags=["Cases"])

Seed = Annotated[int, Path(ge=0, le=PUBLIC_SEEDS - 1, description="The level is the seed's remainder by 3, plus 1.")]


@router.get("/cases/{seed}", response_model=OpenedCase, summary="Open a case")
async def open_case(seed: Seed, compute: Compute) -> Response:
    """A story, a table and a team's pipeline, with none to three faults. The table is the recipe's `dataset`."""
    return await compute.json(OpenCase(seed=seed))


@router.post("/cases/{seed}/answers", response_model=Outcome, summary="Answer a case")
async def answer_case(seed: Seed, answer: Answer, compute: Compute) -> Response:
    """Puts your pipeline, the team's and the mended one to use on new rows, and marks the answer. Nothing is kept."""
    return await compute.json(MarkAnswer(seed=seed, answer=await check_answer(compute, seed, answer)))
