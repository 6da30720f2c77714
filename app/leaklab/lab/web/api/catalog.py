"""What recipes are made of: the built-in data sets and the blocks."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from leaklab.datasets.builtin import BUILT_IN
from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.base import Kind
from leaklab.engine.dataset import Task
from leaklab.engine.validation import schema_of
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.dependencies import AppServices

router = APIRouter(tags=["Recipes"])

MOST_LISTED_FEATURES = 100


class DatasetSummary(BaseModel):
    id: str = Field(description="A recipe's `dataset`.", examples=["penguins"])
    title: str
    description: str
    origin: str = Field(description="real, simulated or generated.")
    credit: str
    rows: int
    n_features: int
    features: list[str] = Field(description=f"The default features; the first {MOST_LISTED_FEATURES} of a wide set.")
    task: Task | None
    target: str | None
    group: str | None
    subject: str | None
    time: str | None


class BlockSummary(BaseModel):
    block: str = Field(examples=["knn"])
    title: str
    kind: Kind
    summary: str
    tasks: tuple[Task, ...]
    learns: bool
    reads_labels: bool
    parameters: dict[str, Any] = Field(description="The JSON schema of each parameter, with its default and bounds.")


@router.get("/datasets", summary="List the built-in data sets")
async def datasets(services: AppServices, compute: Compute) -> list[DatasetSummary]:
    """Uploads are never listed."""
    compute.share()
    return [
        DatasetSummary.model_validate(
            dict(info) | {"features": info.features[:MOST_LISTED_FEATURES], "n_features": len(info.features)}
        )
        for info in map(services.catalog.info, BUILT_IN)
    ]


@router.get("/blocks", summary="Describe the blocks")
async def blocks(compute: Compute) -> list[BlockSummary]:
    compute.share()
    described = ("title", "kind", "summary", "tasks", "learns", "reads_labels")
    return [
        BlockSummary(
            block=name,
            parameters={key: schema for key, schema in schema_of(block)["properties"].items() if key != "block"},
            **{key: getattr(block, key) for key in described},
        )
        for name, block in BLOCKS.items()
    ]
