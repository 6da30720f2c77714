"""Renders a page: whole, or only its main part when htmx asks."""

from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from leaklab.lab.web.dependencies import services_of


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
    )
    return HTMLResponse(html.encode(errors="replace"), status, headers)
