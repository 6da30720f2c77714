"""A recipe as plain scikit-learn, and the table that such code reads."""

from typing import ClassVar, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from leaklab.datasets.catalog import Catalog
from leaklab.engine import export
from leaklab.engine.recipe import Recipe
from leaklab.jobs.job import Context, Job
from leaklab.web.computing import Compute
from leaklab.web.links import download_address
from leaklab.web.services import AppServices, services_of

router = APIRouter(tags=["Exports"])

ExportKind = Literal["script", "notebook"]
SCRIPT_TYPE, NOTEBOOK_TYPE = "text/x-python", "application/x-ipynb+json"


def download(content: str, media_type: str, file_name: str) -> Response:
    """`file_name` is always the lab's own, never a person's text."""
    return Response(
        content, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{file_name}"'}
    )


def export_response(request: Request, recipe: Recipe, kind: ExportKind) -> Response:
    info = services_of(request).catalog.info(recipe.dataset)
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
    return export_response(request, recipe, "script")


@router.post(
    "/exports/notebook",
    summary="Export a recipe as a notebook",
    response_class=Response,
    responses={200: {"content": {NOTEBOOK_TYPE: {}}}},
)
async def notebook(recipe: Recipe, request: Request) -> Response:
    return export_response(request, recipe, "notebook")


class TableText(BaseModel):
    csv: str


class WriteTable(Job[TableText]):
    cached: ClassVar[bool] = False

    dataset: str

    def datasets(self) -> set[str]:
        return {self.dataset}

    def seconds(self, catalog: Catalog) -> float:
        info = catalog.info(self.dataset)
        return 1e-6 * info.rows * len(info.columns)

    def compute(self, context: Context) -> TableText:
        return TableText(csv=export.table_csv(context.dataset(self.dataset)))


@router.get(
    "/datasets/{id}/table.csv",
    summary="Download a table as exports read it",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
async def table(id: str, compute: Compute, services: AppServices) -> Response:
    file_name = export.file_name(services.catalog.info(id))
    return download((await compute(WriteTable(dataset=id))).csv, "text/csv", file_name)
