"""Builds the application."""

import mimetypes
from typing import Any

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from leaklab.assets import asset_folder
from leaklab.codecheck.document import MOST_BYTES as MOST_CODE_BYTES
from leaklab.datasets.reading import MAX_BYTES
from leaklab.engine.assembly import versions
from leaklab.lab.course.files.packing import MOST_BYTES as MOST_COURSE_BYTES
from leaklab.lab.services import Services
from leaklab.lab.settings import MB, Settings
from leaklab.lab.web.api import health
from leaklab.lab.web.api.router import router as api_router
from leaklab.lab.web.errors import Problem, handle_errors, refuse
from leaklab.lab.web.middleware.access_log import AccessLog
from leaklab.lab.web.middleware.guard import Guard
from leaklab.lab.web.middleware.responses import PreparedResponses
from leaklab.lab.web.pages import (
    audit,
    builder,
    cases,
    check,
    class_marks,
    courses,
    datasets,
    home,
    homework,
    labs,
    lessons,
    lti,
    progress,
    room_case,
    room_screen,
    rooms,
    student_record,
    tasks,
    teach,
)
from leaklab.lab.web.rendering import make_environment

PAGES = (
    home,
    rooms,
    builder,
    labs,
    lessons,
    progress,
    datasets,
    audit,
    check,
    cases,
    room_screen,
    room_case,
    courses,
    teach,
    homework,
    class_marks,
    student_record,
    tasks,
    lti,
)
FILE_ROUTES = {"/datasets": MAX_BYTES, "/api/v1/datasets": MAX_BYTES, "/check/measure": MAX_BYTES}
FILE_ROUTES |= {"/check": MOST_CODE_BYTES, "/api/v1/checks": MOST_CODE_BYTES, "/check/download": 2 * MOST_CODE_BYTES}
FILE_ROUTES |= {"/courses": MOST_COURSE_BYTES, "/api/v1/courses": MOST_COURSE_BYTES}
MEDIA_TYPES = {".woff2": "font/woff2", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
DESCRIPTION = """Run a scikit-learn pipeline in any order, right or wrong, and get its score beside its honest twin's.

Errors are `application/problem+json` (RFC 9457). An unknown field or query parameter is an error."""


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    services = Services(settings)
    app = FastAPIOffline(
        title="Leak Lab",
        version=versions()["leaklab"],
        description=DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        static_url="/swagger",
        lifespan=lambda _: services.running(),
        separate_input_output_schemas=False,
        servers=[{"url": settings.root_path}] if settings.root_path else None,
    )
    app.state.services, app.state.templates = services, make_environment(settings)
    app.include_router(api_router)
    app.include_router(health.router)
    for page in PAGES:
        app.include_router(page.router, include_in_schema=False)
    # Slim images have no table of types, and Windows' table is often wrong about them.
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=asset_folder("static")))
    _complete_openapi(app)

    # Each one added wraps those before it.
    handle_errors(app)
    app.add_middleware(PreparedResponses, most_bytes=settings.cache_memory_mb * MB // 3)
    app.add_middleware(
        Guard, settings=settings, refuse=refuse, larger_bodies=FILE_ROUTES, platforms=lambda: services.lti.origins
    )
    if settings.access_log:
        app.add_middleware(AccessLog)
    return app


def _complete_openapi(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        schema = generate()
        # FastAPI would list a response model under application/json only.
        problem = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
        schema["components"]["schemas"] |= {**problem.pop("$defs"), "Problem": problem}
        # It also describes an event stream with `itemSchema`, which came after the OpenAPI 3.1 that it declares.
        for operation in (operation for path in schema["paths"].values() for operation in path.values()):
            stream = operation["responses"].get("200", {}).get("content", {}).get("text/event-stream", {})
            if "itemSchema" in stream:
                stream["x-itemSchema"] = stream.pop("itemSchema")
        return schema

    app.openapi = openapi  # type: ignore[method-assign]
