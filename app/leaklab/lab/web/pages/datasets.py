"""The pages on which a person brings a table, sees how it was read, and deletes it."""

import hashlib
import io
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.datastructures import FormData, ImmutableMultiDict, UploadFile

from leaklab.datasets.derived import MARK
from leaklab.datasets.reading import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, ReadOptions
from leaklab.datasets.reading.decoding import NEEDS_TWO_COLUMNS
from leaklab.errors import LabError, NotFoundError
from leaklab.lab.store.database import StorageError
from leaklab.lab.store.uploads import Upload
from leaklab.lab.tables.uploaded import About
from leaklab.lab.uploads.manager import KeptUnread, UploadManager
from leaklab.lab.web.computing import Compute, JobClient
from leaklab.lab.web.cookies import upload_owner
from leaklab.lab.web.dependencies import AppServices, services_of
from leaklab.lab.web.errors import allow_repeat, status_of
from leaklab.lab.web.forms.controls import Form, read_form
from leaklab.lab.web.pages.audit import back_to_parts
from leaklab.lab.web.rendering import go_to, is_partial, make_url, render
from leaklab.reports.audit_html import moment
from leaklab.words import column_labels, shorten

router = APIRouter()

EXAMPLES = {
    "patients": "Each patient comes six times. Can the model cheat?",
    "drift": "A machine, measured day after day. May the days be shuffled?",
    "penguins_full": "Real measurements, with gaps and text. Does the order of the rows matter?",
}
SHOWN_COLUMNS = 40
NO_ROOM = "The server has no room for this file just now. Try a smaller one."
TYPE_FIELD = "type:"
PARTNERS = ("test", "unused", "train")
"""Other uploads that a page leads to: its test file, one that was set aside, or the table whose test file it is."""
KEPT_FIELDS = ("target", *PARTNERS)
"""These stay in the address while the table is read again."""

FirstColumn = Annotated[int, Query(alias="from", ge=1, le=MAX_COLUMNS)]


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
    manager, pasted = services.uploads, ""
    try:
        manager.check_open()
        async with request.form(max_files=1, max_part_size=MAX_BYTES) as form:
            file, text = form.get("file"), form.get("pasted")
            pasted = text if isinstance(text, str) else ""
            if isinstance(file, UploadFile) and file.filename:
                upload_id = await manager.add(
                    file.file, file.filename, ReadOptions(), compute, upload_owner(compute.request)
                )
            elif pasted.strip():
                content = io.BytesIO(pasted.encode(errors="replace"))
                upload_id = await manager.add(
                    content, "Pasted table", ReadOptions(), compute, upload_owner(compute.request)
                )
            else:
                raise LabError("There is no table yet. Choose a file, or paste some rows.")
    except KeptUnread as error:
        upload_id = error.upload_id
    except LabError as error:
        return allow_repeat(_start_page(request, error, pasted), error)
    except OSError:
        # A large file waits in a temporary one while it arrives.
        return _start_page(request, StorageError(NO_ROOM))
    return go_to(request, f"/datasets/{upload_id}")


def _stored_options(upload: Upload | None) -> ReadOptions:
    return ReadOptions.model_validate_json(upload.options) if upload else ReadOptions()


async def _table_page(
    request: Request,
    name: str,
    first: int,
    compute: JobClient,
    kept: dict[str, str],
    form: Form[ReadOptions] | None = None,
    test_error: LabError | None = None,
) -> Response:
    manager = services_of(request).uploads
    upload, about, status = await manager.find(name), None, form.status if form else 200
    # A course's table is shown as a built-in one is: nothing about it can be changed.
    upload = None if upload and upload.of_course else upload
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
    names = list(about.info.by_name) if about else []
    partners: dict[str, Upload | None] = dict.fromkeys(PARTNERS)
    for role in kept.keys() & partners.keys():
        with suppress(NotFoundError):
            partners[role] = await manager.find(kept[role])
    context = {
        "kept": {"target": kept.get("target")} | {role: one and one.id for role, one in partners.items()},
        **partners,
        "test_error": test_error,
        "deleted": "deleted" in request.query_params,
        "labels": column_labels(names, 32),
        "option_labels": column_labels(names, 60),
        "key_of": lambda name: hashlib.sha256(name.encode()).hexdigest()[:12],
        "needs_two_columns": NEEDS_TWO_COLUMNS,
        "most_bytes": MAX_BYTES,
        "name": name,
        "upload": upload,
        "expires": moment(upload.expires) if upload else "",
        "about": about,
        "form": form,
        "options": _option_controls(form, about),
        "shown": range(start, min(start + SHOWN_COLUMNS, width)),
        "page_size": SHOWN_COLUMNS,
        "cell_text": _cell_text,
    }
    return render(request, "datasets/table.html", context, 422 if test_error else status)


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
        if name == "column_types" or (about and used is None and name not in (*form.errors, "gap_numbers")):
            continue
        values = [True, False] if schema["type"] == "boolean" else schema.get("enum", [])
        choices = {value: _words(value) for value in values}
        if name == "sheet" and about:
            choices = {sheet: sheet for sheet in about.sheets}
        guess = f"Guess: {choices.get(used, used)}" if about and form.values[name] is None else "Let the lab guess"
        guess = "None" if name == "gap_numbers" else guess
        controls.append(
            {"name": name, "label": field.title, "help": field.description, "guess": guess, "choices": choices}
        )
    return controls


def _words(value: str | bool) -> str:
    return value.replace("_", " ") if isinstance(value, str) else "yes" if value else "no"


@router.get("/datasets/{id}")
async def table(id: str, request: Request, compute: Compute, first: FirstColumn = 1) -> Response:
    if MARK in id:
        return await back_to_parts(request, id)
    return await _table_page(request, id, first, compute, _kept(request.query_params))


def _kept(*sources: Mapping[str, Any]) -> dict[str, str]:
    given = {name: source[name] for source in sources for name in KEPT_FIELDS if name in source}
    return {name: value for name, value in given.items() if value and isinstance(value, str)}


@router.post("/datasets/{id}/test")
async def add_test_file(id: str, request: Request, compute: Compute, services: AppServices) -> Response:
    manager, kept = services.uploads, _kept(request.query_params)
    await manager.find_upload(id)
    try:
        manager.check_open()
        async with request.form(max_files=1, max_part_size=MAX_BYTES) as form:
            file, kept = form.get("file"), _kept(kept, form)
            if not isinstance(file, UploadFile) or not file.filename:
                raise LabError("There is no test file yet. Choose one.")
            test_id = await manager.add(file.file, file.filename, ReadOptions(), compute, upload_owner(compute.request))
    except KeptUnread as error:
        test_id = error.upload_id
    except LabError as error:
        return allow_repeat(await _table_page(request, id, 1, compute, kept, test_error=error), error)
    except OSError:
        return await _table_page(request, id, 1, compute, kept, test_error=StorageError(NO_ROOM))
    return go_to(request, make_url("", f"/datasets/{id}", **kept | {"test": test_id}))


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
    manager = services.uploads
    upload, given = await manager.find_upload(id), await request.form(max_files=0)
    stored, used = _stored_options(upload), ReadOptions()
    try:
        used = (await manager.about(id, compute)).used
    except LabError as error:
        if status_of(error) != 422:
            raise
    kept = _kept(request.query_params, given)
    entered = [(name, value) for name, value in given.items() if not name.startswith(TYPE_FIELD)]
    entered = [(name, value) for name, value in entered if name not in KEPT_FIELDS and "reset" not in given]
    types = {} if "reset" in given else _chosen_types(given, used, stored)
    form = read_form(ReadOptions, ImmutableMultiDict(entered), {"column_types": types or None})
    try:
        if form.data:
            await manager.read(upload, form.data, compute)
            if form.data.encoding != stored.encoding:
                kept = await _follow_renaming(manager, id, form.data, list(used.column_types or ()), kept, compute)
    except LabError as error:
        if status_of(error) in (404, 503):
            raise
        form.refuse(error.field, error.message)
    if form.status == 200 and not is_partial(request):
        return go_to(request, make_url("", f"/datasets/{id}", **{"from": first}, **kept))
    return await _table_page(request, id, first, compute, kept, form)


async def _follow_renaming(
    manager: UploadManager, name: str, options: ReadOptions, old: list[str], kept: dict[str, str], compute: JobClient
) -> dict[str, str]:
    """Another encoding spells the same columns differently. Their types and the target go with them."""
    new = list((await manager.about(name, compute)).info.by_name)
    renamed = dict(zip(old, new, strict=True)) if len(old) == len(new) else {}
    types = {renamed.get(column, column): kind for column, kind in (options.column_types or {}).items()}
    if types != (options.column_types or {}):
        upload = await manager.find_upload(name)
        await manager.read(upload, options.model_copy(update={"column_types": types}), compute)
    return kept | ({"target": renamed[kept["target"]]} if kept.get("target") in renamed else {})


@router.post("/datasets/{id}/delete")
async def delete(id: str, request: Request, services: AppServices) -> Response:
    manager = services.uploads
    await manager.delete((await manager.find_upload(id)).id)
    with suppress(NotFoundError):
        if (test := request.query_params.get("test")) and (upload := await manager.find(test)) and not upload.of_course:
            await manager.delete(upload.id)
    with suppress(NotFoundError):
        if (kept := _kept(request.query_params)).get("train") and (train := await manager.find(kept["train"])):
            return go_to(request, make_url("", f"/datasets/{train.id}", target=kept.get("target"), deleted=1))
    return go_to(request, "/datasets?deleted")
