"""One handler for every error: RFC 9457 for programs, and a page with the same words for people."""

import logging
import re
import traceback
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field, field_serializer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leaklab.engine.validation import FieldError, explain, safe_value
from leaklab.errors import (
    BusyError,
    ConflictError,
    ForbiddenError,
    LabError,
    NotFoundError,
    RecipeError,
    TooLargeError,
    UnauthorizedError,
)
from leaklab.lab.course.files.faults import CourseError, Remark
from leaklab.lab.homework.roster import RosterChoice, UnclearRosterError
from leaklab.lab.jobs.lane import QueueFullError
from leaklab.lab.web.computing import NoNews, StillWorking
from leaklab.lab.web.dependencies import services_of
from leaklab.lab.web.rendering import render

PROBLEM_JSON = "application/problem+json"
RETRY_AFTER_SECONDS = 2
REPEATABLE_HEADER = "X-Leaklab-Repeatable"
"""Nothing was done, so a page may send even an upload again by itself."""
MOST_EXPLAINED = 200
ABOVE = re.compile(r"/(class|homework|teach)/\w+(?=/.)", re.ASCII)
"""The room or the class that a page belongs to, which is the way back from its error."""
log = logging.getLogger("leaklab")


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the way out.")
    errors: list[FieldError] = []
    faults: list[Remark] | None = Field(None, description="For a course file: each error, with its file and line.")
    choices: list[RosterChoice] | None = Field(None, description="For a roster that is not plain: how to read it.")
    step: int | None = Field(None, description="The position of the block at fault.")
    offer: str | None = Field(None, description="A block that would mend it.")

    @field_serializer("title")
    def _status_phrase(self, _: str) -> str:
        """RFC 9457 asks for this with the type about:blank. A page shows the friendlier title."""
        return HTTPStatus(self.status).phrase


PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": text, "content": {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
    for status, text in (
        ("422", "It cannot be run. `detail` names the field, the value and what is allowed."),
        ("4XX", "404 for an unknown name, 413 for too large, 401 or 403 for not allowed."),
        ("503", "The lab is full. Try again after `Retry-After` seconds."),
    )
}


def respond(request: Request, problem: Problem, headers: dict[str, str] | None = None) -> Response:
    headers = dict(headers or {})
    if problem.status == HTTPStatus.SERVICE_UNAVAILABLE:
        headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
    path = request.scope["path"].removeprefix(services_of(request).settings.root_path)
    if path.startswith(("/api/", "/healthz")):
        return Response(problem.model_dump_json(exclude_none=True), problem.status, headers, PROBLEM_JSON)
    waits = problem.status == HTTPStatus.SERVICE_UNAVAILABLE and request.method == "GET"
    context = {"problem": problem, "above": ABOVE.match(path)}
    return render(request, "waiting.html" if waits else "error.html", context, problem.status, headers)


def problem_of(error: LabError) -> Problem:
    message = error.message.encode(errors="replace").decode()
    problem = Problem(title=error.title, status=status_of(error), detail=message)
    if error.field:
        problem.errors = [FieldError(field=error.field, value=safe_value(error.value), message=message)]
    if isinstance(error, RecipeError):
        problem.step, problem.offer = error.step, error.offer
    if isinstance(error, CourseError):
        problem.faults = error.faults
    if isinstance(error, UnclearRosterError):
        problem.choices = error.choices
    return problem


def refuse(request: Request, error: LabError) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status_of(error) == 401 else {}
    return allow_repeat(respond(request, problem_of(error), headers), error)


def allow_repeat(response: Response, error: LabError) -> Response:
    """Tells the page that nothing was done, so that it sends the request again by itself."""
    if isinstance(error, QueueFullError):
        response.headers[REPEATABLE_HEADER] = "true"
    return response


def _invalid(request: Request, error: RequestValidationError) -> Response:
    route = request.scope["route"]
    fields = {"body": [route.body_field], "query": route.dependant.query_params}
    errors: list[FieldError] = []
    faults = error.errors()[:MOST_EXPLAINED]
    for place in dict.fromkeys(problem["loc"][0] for problem in faults):
        models = [field.field_info.annotation for field in fields.get(place, ()) if field]
        model = next((model for model in models if isinstance(model, type) and issubclass(model, BaseModel)), None)
        errors += explain([{**p, "loc": p["loc"][1:]} for p in faults if p["loc"][0] == place], model)
    detail = " ".join(problem.message for problem in errors[:3])
    if isinstance(error.body, bytes):
        detail = "The body was not sent as JSON. Set the header Content-Type: application/json."
        errors = [FieldError(field="body", message=detail)]
    return respond(request, Problem(title=LabError.title, status=422, detail=detail, errors=errors))


def _http(request: Request, error: HTTPException) -> Response:
    title = HTTPStatus(error.status_code).phrase
    detail = {
        "Not Found": "There is nothing at this address. Check it, or start again from the home page.",
        "Method Not Allowed": f"This address does not take {request.method}. See /docs for what it takes.",
    }.get(error.detail, error.detail)
    headers = dict(error.headers or {})
    if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        headers["Allow"] = _allowed_methods(request)
    return respond(request, Problem(title=title, status=error.status_code, detail=detail), headers)


def _allowed_methods(request: Request) -> str:
    """The router names only those of the first route that has this path."""
    # Static files are mounted, and a mount matches every method.
    if isinstance(request.scope.get("endpoint"), StaticFiles):
        return "GET, HEAD"
    methods = {
        method
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE")
        if any(route.matches({**request.scope, "method": method})[0] is Match.FULL for route in request.app.routes)
    }
    return ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))


async def _handle(request: Request, error: Exception) -> Response:
    match error:
        case LabError():
            return refuse(request, error)
        case RequestValidationError():
            return _invalid(request, error)
        case HTTPException():
            return _http(request, error)
        case StillWorking():
            return render(request, "waiting.html", {"problem": None}, 202, {"Cache-Control": "no-store"})
        case NoNews():
            return Response(status_code=204, headers={"Cache-Control": "no-store"})
    return Response(status_code=499)  # Nobody is listening any more.


class LastResort:
    """Logs where an unexpected error arose, but not its text, which may quote a person's data."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def send_noting_start(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            await self.app(scope, receive, send_noting_start)
        except Exception as error:
            in_worker = [line for line in getattr(error, "traceback", "").splitlines(True) if line.startswith("  File")]
            frames = "".join([*traceback.format_tb(error.__traceback__)[-12:], *in_worker])
            log.error("Unexpected %s\n%s", type(error).__name__, frames)
            if scope["type"] == "http" and not started:
                detail = "The lab made a mistake, and has logged it. Try again, or change one setting."
                problem = Problem(title="Something went wrong", status=500, detail=detail)
                await respond(Request(scope), problem)(scope, receive, send)


def handle_errors(app: FastAPI) -> None:
    for kind in (LabError, RequestValidationError, HTTPException, StillWorking, NoNews, ClientDisconnect):
        app.add_exception_handler(kind, _handle)
    app.add_middleware(LastResort)


STATUSES: dict[type[LabError], int] = {
    UnauthorizedError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    BusyError: 503,
}


def status_of(error: LabError) -> int:
    return next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 422)
