"""People's own tables, and their audits."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, Form, Path, Response, UploadFile
from pydantic import BaseModel, Field, model_validator

from leaklab.auditing.report import Audit, AuditRequest
from leaklab.datasets.reading import ReadOptions
from leaklab.engine.dataset import ColumnInfo
from leaklab.errors import LabError
from leaklab.lab.tables.uploaded import Cell
from leaklab.lab.uploads.audit_jobs import RunAudit
from leaklab.lab.uploads.manager import KeptUnread, UploadManager
from leaklab.lab.web.computing import Compute, JobClient
from leaklab.lab.web.cookies import upload_owner
from leaklab.lab.web.dependencies import AppServices

router = APIRouter(tags=["Your data"])

DatasetId = Annotated[str, Path(description="An upload's id, or a built-in set's name.", examples=["penguins"])]


class NewTable(ReadOptions):
    file: UploadFile = Field(description="CSV, TSV, xlsx, Parquet or JSON lines, also as gzip or zip. Up to 50 MB.")

    @model_validator(mode="before")
    @classmethod
    def _needs_file(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and isinstance(fields.get("file"), str | None):
            raise LabError(
                "No file came with the request. Send it as multipart/form-data, as in curl -F file=@table.csv.",
                field="file",
            )
        return fields


class TableDescription(BaseModel):
    id: str = Field(description="A recipe's `dataset`. Whoever has an upload's id can read and delete it.")
    title: str = Field(examples=["visits.csv"])
    origin: str = Field(examples=["uploaded"])
    rows: int = Field(examples=[2])
    columns: tuple[ColumnInfo, ...]
    features: tuple[str, ...] = Field(description="The default features.", examples=[["len", "kind"]])
    preview: list[dict[str, Cell]] = Field(
        description="The first rows. A gap is null, and long text is cut short.",
        examples=[[{"len": 3.5, "kind": "a"}, {"len": None, "kind": "b"}]],
    )
    notes: tuple[str, ...] = Field(description="What was guessed, left out or retyped.")
    reading: ReadOptions = Field(description="How the file was read, with every guess filled in.")
    sheets: tuple[str, ...]
    expires: datetime | None = Field(description="Null for a built-in set.")


async def _describe(manager: UploadManager, name: str, compute: JobClient) -> Response:
    upload, about = await manager.find(name), await manager.about(name, compute)
    description = TableDescription(
        **{field: getattr(about.info, field) for field in ("id", "title", "origin", "rows", "columns", "features")},
        preview=[dict(zip(about.info.by_name, row, strict=True)) for row in about.preview],
        notes=about.notes,
        reading=about.used,
        sheets=about.sheets,
        expires=datetime.fromtimestamp(upload.expires, UTC) if upload else None,
    )
    return Response(description.model_dump_json(), media_type="application/json")


@router.post("/datasets", status_code=201, response_model=TableDescription, summary="Upload a table")
async def upload(
    table: Annotated[NewTable, Form(media_type="multipart/form-data")], compute: Compute, services: AppServices
) -> Response:
    """Whatever option is left out is guessed. A file that another option could mend is kept, and the 422 says where."""
    manager, address = services.uploads, f"{services.settings.root_path}/api/v1/datasets"
    options = ReadOptions(**{name: getattr(table, name) for name in ReadOptions.model_fields})
    try:
        upload_id = await manager.add(
            table.file.file, table.file.filename or "", options, compute, upload_owner(compute.request)
        )
    except KeptUnread as error:
        kept = f"The file is kept: PUT other options to {address}/{error.upload_id}/reading."
        raise LabError(f"{error.message} {kept}", field=error.field, value=error.value) from None
    response = await _describe(manager, upload_id, compute)
    response.status_code, response.headers["Location"] = 201, f"{address}/{upload_id}"
    return response


@router.get("/datasets/{id}", response_model=TableDescription, summary="Describe a table")
async def describe(id: DatasetId, compute: Compute, services: AppServices) -> Response:
    return await _describe(services.uploads, id, compute)


@router.put("/datasets/{id}/reading", response_model=TableDescription, summary="Read an upload again")
async def read_again(
    id: DatasetId,
    options: Annotated[ReadOptions, Body(examples=[{"separator": "semicolon", "decimal": "comma"}])],
    compute: Compute,
    services: AppServices,
) -> Response:
    """These options replace the earlier ones. After a refusal the table stays as it was."""
    manager = services.uploads
    await manager.read(await manager.find_upload(id), options, compute)
    return await _describe(manager, id, compute)


@router.delete("/datasets/{id}", status_code=204, summary="Delete an upload")
async def delete(id: DatasetId, services: AppServices) -> None:
    """Its file, its table and every result computed from it."""
    manager = services.uploads
    await manager.delete((await manager.find_upload(id)).id)


@router.post("/audits", response_model=Audit, summary="Find where a table leaks")
async def audit(request: AuditRequest, compute: Compute) -> Response:
    """Takes one leak away at each step, then prices each preprocessing mistake. What is not named is guessed."""
    return await compute.json(RunAudit(request=request))
