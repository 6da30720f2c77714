"""How a cookie is set, and the one by which the job queue and the quota tell browsers apart."""

import secrets

from starlette.requests import Request
from starlette.responses import Response

from leaklab.lab.jobs.lane import ANONYMOUS
from leaklab.lab.store.quotas import PROGRAMS
from leaklab.lab.store.tokens import digest
from leaklab.lab.web.middleware.responses import Headers

BROWSER_COOKIE = "leaklab_browser"
"""A random name. It opens nothing. An upload keeps its hash, for the quota."""
LONGEST_COOKIE_SECONDS = 400 * 86_400
_TO_SEND = "leaklab.cookies"
TICKET_HEADER = "x-leaklab-ticket"
FRAMED_HEADER = "x-leaklab-framed"
"""A browser says so only when it loads a page into a frame, so a script in that page has to say it itself."""


def is_framed(request: Request) -> bool:
    """Only on https or localhost. Elsewhere neither header is sent, and a `Secure` cookie would be refused."""
    return request.headers.get("sec-fetch-dest") == "iframe" or FRAMED_HEADER in request.headers


def set_cookie(
    response: Response, name: str, value: str, path: str, *, framed: bool, seconds: int | None = None
) -> None:
    response.set_cookie(
        name, value, max_age=seconds, path=path, httponly=True, secure=framed, samesite="none" if framed else "lax"
    )
    if framed:
        # Another site's frame keeps only a partitioned cookie, which Starlette cannot write before Python 3.14.
        header, cookie = response.raw_headers.pop()
        response.raw_headers.append((header, cookie + b"; Partitioned"))


def send_cookie(request: Request, name: str, value: str, seconds: int | None) -> None:
    """For the whole lab, with whatever response this request gets."""
    request.scope.setdefault(_TO_SEND, {})[name] = value, seconds


def cookies_to_send(request: Request, root_path: str, *, is_page: bool) -> Headers:
    """A page also names a browser that has no name."""
    if is_page and BROWSER_COOKIE not in request.cookies:
        send_cookie(request, BROWSER_COOKIE, secrets.token_hex(8), None)
    headers = []
    for name, (value, seconds) in request.scope.get(_TO_SEND, {}).items():
        set_cookie(carrier := Response(), name, value, root_path or "/", framed=is_framed(request), seconds=seconds)
        headers.append(carrier.raw_headers[-1])
    return headers


def client_name(request: Request) -> str:
    """A browser that refuses the cookie is known by its connection, or a whole class would share one turn."""
    if name := request.cookies.get(BROWSER_COOKIE):
        return name[:64]
    is_browser = TICKET_HEADER in request.headers or "text/html" in request.headers.get("accept", "")
    if not is_browser or request.client is None:
        return ANONYMOUS
    # A proxy passes on the address but not the port, and a class may share an address.
    return f"{request.client.host}:{request.client.port or secrets.token_hex(4)}"


def upload_owner(request: Request) -> str:
    return digest(name) if (name := request.cookies.get(BROWSER_COOKIE)) else PROGRAMS
