"""The code check."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from leaklab.codecheck.report import CodeCheck
from leaklab.errors import LabError
from leaklab.lab.jobs.checking import RunCodeCheck, SentCode
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.forms.code import code_in_form

router = APIRouter(tags=["Your code"])


class CodeBody(BaseModel):
    model_config = ConfigDict(extra="forbid")

    source: str = Field(
        description="A Python script, or a notebook's JSON.",
        examples=["X = StandardScaler().fit_transform(X)\nprint(cross_val_score(SVC(), X, y))"],
    )


_FILE = {"type": "object", "required": ["file"], "properties": {"file": {"type": "string", "format": "binary"}}}
_BODY = {"application/json": {"schema": CodeBody.model_json_schema()}, "multipart/form-data": {"schema": _FILE}}


@router.post(
    "/checks",
    response_model=CodeCheck,
    summary="Find where code leaks",
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def check(request: Request, compute: Compute) -> Response:
    """The code is read, never run, and not kept. For a project, send a zip, or `file` once for each of its files."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        code = await code_in_form(request)
    else:
        try:
            code = SentCode(source=CodeBody.model_validate_json(await request.body()).source)
        except ValidationError:
            raise LabError(
                'Send the code as JSON, {"source": "..."} and nothing else, or as a file: curl -F file=@model.ipynb.',
                field="source",
            ) from None
    response = await compute.json(RunCodeCheck(code=code))
    response.headers["Cache-Control"] = "no-store"
    return response
