"""How the job queue tells browsers apart."""

import secrets

from starlette.requests import Request

from leaklab.lab.jobs.lane import ANONYMOUS
from leaklab.lab.web.middleware.responses import Headers

COOKIE = "leaklab_browser"
"""A random name. It opens nothing and is never stored."""
TICKET_HEADER = "x-leaklab-ticket"


def naming_cookie(request: dict[bytes, bytes], root_path: str) -> Headers:
    """The header that names a browser, unless it has a name."""
    if COOKIE.encode() in request.get(b"cookie", b""):
        return []
    return [cookie_header(request, f"{COOKIE}={secrets.token_hex(8)}", root_path or "/")]


def cookie_header(request: dict[bytes, bytes], cookie: str, path: str) -> tuple[bytes, bytes]:
    # Another site's frame keeps only a partitioned cookie. That needs https or localhost, as Sec-Fetch-Dest does.
    framed = request.get(b"sec-fetch-dest") == b"iframe"
    reach = "SameSite=None; Secure; Partitioned" if framed else "SameSite=Lax"
    return b"set-cookie", f"{cookie}; Path={path}; HttpOnly; {reach}".encode()


def client_name(request: Request) -> str:
    """A browser that refuses the cookie is known by its connection, or a whole class would share one turn."""
    if name := request.cookies.get(COOKIE):
        return name[:64]
    is_browser = TICKET_HEADER in request.headers or "text/html" in request.headers.get("accept", "")
    if not is_browser or request.client is None:
        return ANONYMOUS
    # A proxy passes on the address but not the port, and a class may share an address.
    return f"{request.client.host}:{request.client.port or secrets.token_hex(4)}"
