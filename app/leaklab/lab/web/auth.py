"""Who is asking. The API reads a token from the Authorization header, and a page reads it from a cookie.

A route names the role that it needs, with `Depends(bearer(ROLE))` or `Depends(PAGES.caller)`.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param

from leaklab.errors import ForbiddenError, UnauthorizedError
from leaklab.lab.access import C
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.web.cookies import is_framed, set_cookie
from leaklab.lab.web.dependencies import AppServices, services_of
from leaklab.lab.web.rendering import render

PRIVATE = {"Cache-Control": "private, no-store"}

_scheme = HTTPBearer(auto_error=False, description="The teacher's or a student's token for this room or assignment.")
Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(_scheme)]


def bearer(role: type[C]) -> Callable[..., Awaitable[C]]:
    async def caller(code: str, services: AppServices, credentials: Credentials) -> C:
        return await services.identify(role, code, credentials.credentials if credentials else None)

    return caller


def bearer_token(request: Request) -> str:
    scheme, token = get_authorization_scheme_param(request.headers.get("authorization"))
    return token if scheme.lower() == "bearer" else ""


@dataclass(frozen=True)
class PrivatePages(Generic[C]):
    """One role's pages. Its cookie is sent only below `path`, so a browser can be in many rooms and assignments."""

    role: type[C]
    path: str
    """With `{code}` in it."""
    not_signed_in: str
    cookie: str = "leaklab_token"

    def token(self, request: Request) -> str:
        """A program may open a page with its bearer token."""
        return request.cookies.get(self.cookie) or bearer_token(request)

    async def caller(self, code: str, request: Request) -> C:
        try:
            return await services_of(request).identify(self.role, code, self.token(request))
        except UnauthorizedError:
            raise ForbiddenError(self.not_signed_in) from None

    def address(self, request: Request, code: str) -> str:
        return services_of(request).settings.root_path + self.path.format(code=tidy_code(code))

    def go_to(self, request: Request, code: str, rest: str = "") -> Response:
        return RedirectResponse(self.address(request, code) + rest, 303, PRIVATE)

    def keep_token(self, request: Request, response: Response, code: str, token: str, seconds: int) -> None:
        path, framed = self.address(request, code), is_framed(request)
        # A tab and a frame on the lab's own site are sent each other's cookie too, which may be someone else's.
        set_cookie(response, self.cookie, "", path, framed=not framed, seconds=0)
        set_cookie(response, self.cookie, token, path, framed=framed, seconds=seconds)


def private_page(request: Request, template: str, context: dict[str, Any], status: int = 200) -> Response:
    return render(request, template, context, status, PRIVATE)
