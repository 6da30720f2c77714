"""The pages on which a person brings a table, sees how it was read, and deletes it."""

import io
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData, ImmutableMultiDict, UploadFile

from leaklab.datasets.reading import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, ReadOptions
from leaklab.datasets.uploaded import About
from leaklab.engine.errors import LabError
from leaklab.engine.words import shorten
from leaklab.store.database import StorageError
from leaklab.store.uploads import Upload
from leaklab.web.computing import Compute, JobClient
from leaklab.web.forms import Form, read_form
from leaklab.web.rendering import is_partial, render
from leaklab.web.services import AppServices, services_of
from leaklab.web.statuses import status_of
from leaklab.web.upload_manager import KeptUnread, UploadManager

router = APIRouter()

EXAMPLES = {
    "patients": "Each patient comes six times. Can the model cheat?",
    "drift": "A machine, measured day after day. May the days be shuffled?",
    "penguins_full": "Real measurements, with gaps and text. Does the order of the rows matter?",
}
SHOWN_COLUMNS = 40
TYPE_FIELD = "type:"
LAYOUT_OPTIONS = ("sheet", "encoding", "separator", "skip_rows", "header")
"""Changing one of these can rename the columns."""

FirstColumn = Annotated[int, Query(alias="from", ge=1, le=MAX_COLUMNS)]


def _go_to(request: Request, path: str) -> Response:
    address = services_of(request).settings.root_path + path
    return Response(headers={"HX-Redirect": address}) if is_partial(request) else RedirectResponse(address, 303)


def _start_page(request: Request, error: LabError | None = None, pasted: str = "") -> Response:
    catalog = services_of(request).catalog
    context = {
        "error": error,
        "pasted": pasted,
        "deleted": "deleted" in request.query_params,
        "examples": [(catalog.info(name), question) for name, question in EXAMPLES.items()],
        "limits": {"bytes": MAX_BYTES, "rows": MAX_ROWS, "columns": MAX_COLUMNS},
    }
    return render(request, "datasets/start.html", context, status_of(error) if error else 200)


@router.get("/datasets")
async def start(request: Request) -> Response:
    return _start_page(request)


@router.post("/datasets")
async def upload(request: Request, compute: Compute, services: AppServices) -> Response:
    manager, pasted = UploadManager(services), ""
    try:
        manager.check_open()
        async with request.form(max_files=1, max_part_size=MAX_BYTES) as form:
            file, text = form.get("file"), form.get("pasted")
            pasted = text if isinstance(text, str) else ""
            if isinstance(file, UploadFile) and file.filename:
                upload_id = await manager.add(file.file, file.filename, ReadOptions(), compute)
            elif pasted.strip():
                content = io.BytesIO(pasted.encode(errors="replace"))
                upload_id = await manager.add(content, "Pasted table", ReadOptions(), compute)
            else:
                raise LabError("There is no table yet. Choose a file, or paste some rows.")
    except KeptUnread as error:
        upload_id = error.upload_id
    except LabError as error:
        return _start_page(request, error, pasted)
    except OSError:
        # A large file waits in a temporary one while it arrives.
        return _start_page(request, StorageError("The server has no room for this file just now. Try a smaller one."))
    return _go_to(request, f"/datasets/{upload_id}")


def _stored_options(upload: Upload | None) -> ReadOptions:
    return ReadOptions.model_validate_json(upload.options) if upload else ReadOptions()


async def _table_page(
    request: Request, name: str, first: int, compute: JobClient, form: Form[ReadOptions] | None = None
) -> Response:
    manager = UploadManager(services_of(request))
    upload, about, status = manager.find(name), None, form.status if form else 200
    form = form or Form(ReadOptions, dict(_stored_options(upload)))
    try:
        about = await manager.about(name, compute)
    except LabError as error:
        if upload is None or status_of(error) != 422:
            raise
        if status == 200:
            form.problems.append(error.message)
    width = len(about.info.columns) if about else 0
    start = first - 1 if first <= width else 0
    context = {
        "name": name,
        "upload": upload,
        "expires": _moment(upload.expires) if upload else "",
        "about": about,
        "form": form,
        "options": _option_controls(form, about),
        "shown": range(start, min(start + SHOWN_COLUMNS, width)),
        "page_size": SHOWN_COLUMNS,
        "cell_text": _cell_text,
    }
    return render(request, "datasets/table.html", context, status)


def _moment(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%d %B %Y, %H:%M} UTC".lstrip("0")


def _cell_text(value: float | str) -> str:
    """A number as a spreadsheet would show it, so that the preview can be compared with the file."""
    if not isinstance(value, float):
        return shorten(str(value), 40)
    return format(Decimal(f"{value:.12g}"), "f") if 1e-9 <= abs(value) < 1e15 else f"{value:.12g}"


def _option_controls(form: Form[ReadOptions], about: About | None) -> list[dict[str, Any]]:
    """The options that this kind of file has. One with no `choices` is typed in."""
    controls = []
    for name, field in ReadOptions.model_fields.items():
        used, schema = getattr(about.used, name) if about else None, form.limits(name)
        if name == "column_types" or (about and used is None and name not in form.errors):
            continue
        values = [True, False] if schema["type"] == "boolean" else schema.get("enum", [])
        choices = {value: _words(value) for value in values}
        if name == "sheet" and about:
            choices = {sheet: sheet for sheet in about.sheets}
        guess = f"Guess: {choices.get(used, used)}" if about and form.values[name] is None else "Let the lab guess"
        controls.append(
            {"name": name, "label": field.title, "help": field.description, "guess": guess, "choices": choices}
        )
    return controls


def _words(value: str | bool) -> str:
    return value.replace("_", " ") if isinstance(value, str) else "yes" if value else "no"


@router.get("/datasets/{id}")
async def table(id: str, request: Request, compute: Compute, first: FirstColumn = 1) -> Response:
    return await _table_page(request, id, first, compute)


def _chosen_types(given: FormData, used: ReadOptions, stored: ReadOptions) -> dict[str, Any]:
    """Only the types that the person changed, now or before. The other columns stay free to be guessed."""
    types, chosen = list((used.column_types or {}).items()), dict[str, Any](stored.column_types or {})
    for position, (name, kind) in enumerate(types):
        if (wanted := given.get(f"{TYPE_FIELD}{position}", kind)) != kind:
            chosen[name] = wanted
    return chosen


@router.post("/datasets/{id}")
async def read_again(
    id: str, request: Request, compute: Compute, services: AppServices, first: FirstColumn = 1
) -> Response:
    manager = UploadManager(services)
    upload, given = manager.find_upload(id), await request.form(max_files=0)
    stored, used = _stored_options(upload), ReadOptions()
    try:
        used = (await manager.about(id, compute)).used
    except LabError as error:
        if status_of(error) != 422:
            raise
    entered = [(name, value) for name, value in given.items() if not name.startswith(TYPE_FIELD)]
    form = read_form(ReadOptions, ImmutableMultiDict([] if "reset" in given else entered))
    if form.data and "reset" not in given and all(getattr(form.data, n) == getattr(stored, n) for n in LAYOUT_OPTIONS):
        types = _chosen_types(given, used, stored)
        form = read_form(ReadOptions, ImmutableMultiDict(entered), {"column_types": types or None})
    try:
        if form.data:
            await manager.read(upload, form.data, compute)
    except LabError as error:
        if status_of(error) == 404:
            raise
        form.refuse(error.field, error.message)
    if form.status == 200 and not is_partial(request):
        return _go_to(request, f"/datasets/{id}?from={first}")
    return await _table_page(request, id, first, compute, form)


@router.post("/datasets/{id}/delete")
async def delete(id: str, request: Request, services: AppServices) -> Response:
    manager = UploadManager(services)
    await manager.delete(manager.find_upload(id).id)
    return _go_to(request, "/datasets?deleted")
