"""A private link leaves its token in a cookie, so that the address bar and the projector never show it."""

from dataclasses import dataclass
from typing import Any

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.web.dependencies import services_of
from leaklab.lab.web.holders import StudentOf, TeacherOf, holder_of
from leaklab.lab.web.middleware.browsers import cookie_header
from leaklab.lab.web.rendering import render

COOKIE = "leaklab_token"
LONGEST_COOKIE_SECONDS = 400 * 86_400
PRIVATE = {"Cache-Control": "private, no-store"}


@dataclass(frozen=True)
class Door:
    """The pages under one path. Each assignment's cookie is sent to its own pages only."""

    path: str

    def token(self, request: Request) -> str:
        return request.cookies.get(COOKIE, "")

    async def holder(self, request: Request, code: str) -> TeacherOf | StudentOf:
        return await holder_of(request, code, self.token(request))

    def go_to(self, request: Request, code: str, rest: str = "") -> Response:
        return RedirectResponse(self._address(request, code) + rest, 303, PRIVATE)

    def let_in(self, request: Request, code: str, token: str, rest: str = "") -> Response:
        """An empty token signs out."""
        response, seconds = self.go_to(request, code, rest), LONGEST_COOKIE_SECONDS if token else 0
        cookie = f"{COOKIE}={token}; Max-Age={seconds}"
        response.raw_headers.append(cookie_header(dict(request.headers.raw), cookie, self._address(request, code)))
        return response

    def _address(self, request: Request, code: str) -> str:
        return f"{services_of(request).settings.root_path}{self.path}/{tidy_code(code)}"


def private_page(request: Request, template: str, context: dict[str, Any], status: int = 200) -> Response:
    return render(request, template, context, status, PRIVATE)
