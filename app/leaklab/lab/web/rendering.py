"""Responses for people: a page from its template, a redirect, or a file to save."""

import asyncio
import hashlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment

from leaklab.assets import asset_folder
from leaklab.lab.course.markdown import inline_markdown, markdown, plain_text
from leaklab.lab.settings import Settings
from leaklab.lab.web.dependencies import services_of
from leaklab.lab.web.links import recipe_link
from leaklab.lab.web.middleware.guard import is_embedded
from leaklab.lab.web.teachers_key import asks_for_key
from leaklab.reports.charts.dots import side_by_side
from leaklab.reports.templating import plain_environment

DRAWING = ThreadPoolExecutor(1, "drawing")


def make_url(prefix: str, path: str, **query: Any) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    encoded = urlencode(given, doseq=True, quote_via=quote, safe=":,", errors="replace")
    return f"{prefix}{path}{'?' if encoded else ''}{encoded}"


@cache
def _version(name: str) -> str:
    return hashlib.sha256((asset_folder("static") / name).read_bytes()).hexdigest()[:10]


def make_environment(settings: Settings) -> Environment:
    environment = plain_environment()
    environment.globals.update(
        url=lambda path, **query: make_url(settings.root_path, path, **query),
        static=lambda name: f"{settings.root_path}/static/{name}?v={_version(name)}",
        settings=settings,
        side_by_side=side_by_side,
    )
    environment.filters.update(
        markdown=markdown, inline_markdown=inline_markdown, plain_text=plain_text, recipe_link=recipe_link
    )
    return environment


def is_partial(request: Request) -> bool:
    return request.headers.get("hx-request-type") == "partial"


def go_to(request: Request, path: str) -> Response:
    address = services_of(request).settings.root_path + path
    return Response(headers={"HX-Redirect": address}) if is_partial(request) else RedirectResponse(address, 303)


def render(
    request: Request,
    template: str,
    context: Mapping[str, Any],
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> HTMLResponse:
    """The template starts with `{% extends layout %}` and fills the blocks `title` and `main`."""
    services = services_of(request)
    html = request.app.state.templates.get_template(template).render(
        context,
        layout="fragment.html" if is_partial(request) else "base.html",
        path=request.scope["path"].removeprefix(services.settings.root_path),
        embedded=is_embedded(request.scope),
        asks_for_key=partial(asks_for_key, request),
    )
    return HTMLResponse(html.encode(errors="replace"), status, headers)


async def render_result(request: Request, template: str, context: Mapping[str, Any], status: int) -> HTMLResponse:
    """For a page full of charts. It is drawn beside the event loop, so that kept pages do not queue behind it."""
    return await asyncio.get_running_loop().run_in_executor(DRAWING, render, request, template, context, status)


def download(content: str, media_type: str, file_name: str) -> Response:
    """`file_name` is always the lab's own, never a person's text."""
    return Response(
        content, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{file_name}"'}
    )
