"""Your code: paste a script or drop a notebook, see what each line learned from, and measure the cost."""

import json
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import UploadFile

from leaklab.codecheck.checking import named
from leaklab.codecheck.document import MOST_BYTES, MOST_LINES
from leaklab.datasets.reading import ReadOptions
from leaklab.engine.blocks import BLOCKS
from leaklab.errors import BusyError, LabError
from leaklab.lab.course.code_examples import EXAMPLES, on_built_in
from leaklab.lab.jobs.checking import ShowCode, Shown
from leaklab.lab.web.computing import Compute, JobClient
from leaklab.lab.web.cookies import upload_owner
from leaklab.lab.web.dependencies import AppServices, services_of
from leaklab.lab.web.errors import status_of
from leaklab.lab.web.forms.code import code_in_form
from leaklab.lab.web.links import link_text
from leaklab.lab.web.rendering import make_url, render

router = APIRouter()

LONGEST_ECHO = 1_000_000


def _page(request: Request, shown: Shown | None = None, source: str = "", error: LabError | None = None) -> Response:
    context = {
        "check": shown and shown.check,
        "source": shown.text if shown else source[:LONGEST_ECHO],
        "error": error,
        "examples": EXAMPLES,
        "limits": {"bytes": MOST_BYTES, "lines": MOST_LINES},
        "named": named,
    }
    context |= _listing(shown) | _measuring(request, shown.check.recipe) if shown else {}
    return render(
        request, "check/check.html", context, status_of(error) if error else 200, {"Cache-Control": "no-store"}
    )


def _listing(shown: Shown) -> dict[str, Any]:
    check = shown.check
    tones = {(each.cell, each.line): "doubt" for each in check.not_followed}
    tones |= {(each.cell, each.line): each.tone for each in reversed(check.findings)}
    notes = {(each.cell, each.line): each for each in check.lines}
    return {"rows": [(*place, tones.get(place, ""), notes.get(place)) for place in shown.places]}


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


async def _checked(request: Request, compute: JobClient, content: bytes | str, name: str = "") -> Response:
    try:
        return _page(request, await compute(ShowCode(content=content, name=name)))
    except BusyError:
        raise
    except LabError as error:
        return _page(request, source=content if isinstance(content, str) else "", error=error)


@router.get("/check")
async def start(request: Request, compute: Compute, example: str = "") -> Response:
    return await _checked(request, compute, EXAMPLES[example].code) if example in EXAMPLES else _page(request)


@router.post("/check")
async def check(request: Request, compute: Compute) -> Response:
    return await _checked(request, compute, *await code_in_form(request))


@router.post("/check/measure")
async def measure(request: Request, compute: Compute, services: AppServices) -> Response:
    """Takes the table that the code reads, and opens the code's recipe on it."""
    manager = services.uploads
    manager.check_open()
    async with request.form(max_files=1) as form:
        file, text = form.get("table"), form.get("recipe")
        try:
            recipe = dict(json.loads(text if isinstance(text, str) else ""))
        except (ValueError, TypeError, RecursionError):
            raise LabError("No recipe came with the table. Check your code again, and add the table there.") from None
        if not isinstance(file, UploadFile) or not file.filename:
            raise LabError("There is no table yet. Choose the file that your code reads.")
        recipe["dataset"] = await manager.add(
            file.file, file.filename, ReadOptions(), compute, upload_owner(compute.request)
        )
    return RedirectResponse(make_url(services.settings.root_path, "/builder", recipe=link_text(recipe)), 303)
