"""Your code: paste a script or drop a project, see what each line learned from, mend it, and measure the cost."""

import json
from io import BytesIO
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import TypeAdapter
from starlette.datastructures import UploadFile

from leaklab.codecheck.checking import named
from leaklab.codecheck.document import MOST_BYTES, MOST_LINES
from leaklab.codecheck.report import GapFilter, Place
from leaklab.datasets.reading import ReadOptions
from leaklab.engine.blocks import BLOCKS
from leaklab.errors import BusyError, LabError
from leaklab.lab.course.code_examples import EXAMPLES, on_built_in
from leaklab.lab.jobs.checking import DropGaps, SaveCode, SentCode, ShowCode, ShownCode
from leaklab.lab.web.computing import Compute, JobClient
from leaklab.lab.web.cookies import upload_owner
from leaklab.lab.web.dependencies import AppServices, services_of
from leaklab.lab.web.errors import status_of
from leaklab.lab.web.forms.code import code_in_form
from leaklab.lab.web.links import link_text
from leaklab.lab.web.rendering import make_url, render

router = APIRouter()

LONGEST_ECHO = 1_000_000
_GAPS = TypeAdapter(tuple[GapFilter, ...])


def _page(
    request: Request, shown: ShownCode | None = None, source: str = "", error: LabError | None = None
) -> Response:
    context = {
        "check": shown and shown.check,
        "source": "\n".join(text for _, text in shown.lines) if shown else source[:LONGEST_ECHO],
        "error": error,
        "examples": EXAMPLES,
        "limits": {"bytes": MOST_BYTES, "lines": MOST_LINES},
        "named": named,
    }
    context |= _listing(shown) | _measuring(request, shown.check.recipe) if shown else {}
    return render(
        request, "check/check.html", context, status_of(error) if error else 200, {"Cache-Control": "no-store"}
    )


def _listing(shown: ShownCode) -> dict[str, Any]:
    check = shown.check
    places = [place for place, _ in shown.lines]
    tones = {_at(each): "doubt" for each in check.not_followed}
    tones |= {_at(each): each.tone for each in reversed(check.findings)}
    notes, rows = {_at(each): each for each in check.lines}, {place: row for row, place in enumerate(places)}
    files = {file: number for number, file in enumerate(dict.fromkeys(place[0] for place in places))}

    def anchor(file: str | None, cell: int | None, line: int) -> str:
        return f"at-{cell or 0}-{line}" + (f"-{files.get(file)}" if file else "")

    # An edit may add lines below a cell's last one, so it is placed from the cell's first.
    mends = [
        json.dumps([[rows[edit.file, edit.cell, 1] + edit.line - 1, len(edit.remove), edit.add] for edit in each.edits])
        for each in check.findings
    ]
    return {
        "rows": [(anchor(*place), *place[1:], tones.get(place, ""), notes.get(place)) for place in places],
        "anchor": anchor,
        "mends": mends,
        "gaps": json.dumps([each.model_dump() for each in check.recipe_gaps]),
    }


def _at(place: Place) -> tuple[str | None, int | None, int]:
    return place.file, place.cell, place.line


def _measuring(request: Request, recipe: dict[str, Any] | None) -> dict[str, Any]:
    if recipe is None:
        return {}
    # One split cannot tell a leak from luck, so the builder runs its usual number.
    recipe = {name: value for name, value in recipe.items() if name != "splits"}
    built_in = on_built_in(recipe, services_of(request).catalog)
    return {
        "titles": [BLOCKS[step["block"]].title for step in recipe["steps"]],
        "own_recipe": link_text(recipe),
        "built_in": built_in and link_text(built_in),
    }


async def _checked(request: Request, compute: JobClient, code: SentCode) -> Response:
    try:
        return _page(request, await compute(ShowCode(code=code)))
    except BusyError:
        raise
    except LabError as error:
        return _page(request, source=code.source, error=error)


@router.get("/check")
async def start(request: Request, compute: Compute, example: str = "") -> Response:
    return (
        await _checked(request, compute, SentCode(source=EXAMPLES[example].code))
        if example in EXAMPLES
        else _page(request)
    )


@router.post("/check")
async def check(request: Request, compute: Compute) -> Response:
    return await _checked(request, compute, await code_in_form(request))


@router.post("/check/download")
async def download(request: Request, compute: Compute) -> Response:
    """The browser sends the files again beside the edited text, because the lab kept neither."""
    mended = await compute(SaveCode(code=await code_in_form(request)))
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(mended.name, safe='')}",
        "Cache-Control": "no-store",
    }
    return Response(mended.content, media_type="application/octet-stream", headers=headers)


@router.post("/check/measure")
async def measure(request: Request, compute: Compute, services: AppServices) -> Response:
    """Takes the table that the code reads, and opens the code's recipe on it."""
    manager = services.uploads
    manager.check_open()
    async with request.form(max_files=1) as form:
        file, text = form.get("table"), form.get("recipe")
        try:
            recipe = dict(json.loads(text if isinstance(text, str) else ""))
            gaps = _GAPS.validate_json(str(form.get("gaps") or "[]"))
        except (ValueError, TypeError, RecursionError):
            raise LabError("No recipe came with the table. Check your code again, and add the table there.") from None
        if not isinstance(file, UploadFile) or not file.filename:
            raise LabError("There is no table yet. Choose the file that your code reads.")
        table, name = file.file, file.filename
        if gaps:
            left = await compute(DropGaps(name=name, content=await file.read(), filters=gaps))
            table, name = BytesIO(left.content), left.name
        recipe["dataset"] = await manager.add(table, name, ReadOptions(), compute, upload_owner(compute.request))
    return RedirectResponse(make_url(services.settings.root_path, "/builder", recipe=link_text(recipe)), 303)
