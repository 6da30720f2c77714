"""What holds for every request: the path prefix, security headers, the origin check and the body limit."""

from collections.abc import Callable
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leaklab.errors import ForbiddenError, LabError, TooLargeError
from leaklab.lab.settings import MB, Settings
from leaklab.lab.store.files import UPLOAD_ID
from leaklab.lab.web.cookies import cookies_to_send
from leaklab.lab.web.middleware.responses import VARY, Headers

BODY_BYTES = 1 * MB
NO_STORE = (b"cache-control", b"private, no-store")
POLICY = b"content-security-policy"
FROM_PLATFORMS = ("/lti/login", "/lti/launch", "/lti/register")
"""Other sites send browsers here. Each has a guard of its own, and an error there must show in their frame."""
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


def content_policy(settings: Settings, *extra: str, framers: str | None = "", posts_to: str = "") -> str:
    """`framers` may frame it besides the sites of the settings. With None, any site may."""
    framing = [] if framers is None else [f"frame-ancestors 'self' {settings.frame_ancestors} {framers}"]
    rules = ["default-src 'self'", "object-src 'none'", "base-uri 'none'", f"form-action 'self' {posts_to}"]
    return "; ".join(" ".join(rule.split()) for rule in (*rules, *framing, *extra))


def is_embedded(scope: Scope) -> bool:
    """A lab or the builder, asked to show only its controls and its result."""
    path = scope["path"].removeprefix(scope.get("root_path", ""))
    return (path == "/builder" or path.startswith("/labs/")) and b"embed=1" in scope["query_string"].split(b"&")


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        refuse: Callable[[Request, LabError], Response],
        larger_bodies: dict[str, int],
        platforms: Callable[[], str],
    ) -> None:
        """`larger_bodies` gives the paths that take files, and the largest file that each takes.

        `platforms` gives the origins of the LTI platforms.
        """
        self.app, self.settings, self.refuse, self.larger_bodies = app, settings, refuse, larger_bodies
        self.platforms = platforms
        self.policy = lru_cache(maxsize=4)(lambda framers: content_policy(settings, framers=framers).encode())
        self.headers = [(b"x-content-type-options", b"nosniff"), (b"referrer-policy", b"same-origin")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        prefix, headers = self.settings.root_path, dict(scope["headers"])
        # A proxy may pass the prefix on or strip it. Routing wants it present.
        if prefix and not f"{scope['path']}/".startswith(f"{prefix}/"):
            scope["path"] = prefix + scope["path"]
        scope["root_path"] = prefix

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": self._with_headers(message["headers"], scope)}
            await send(message)

        if scope["method"] not in SAFE_METHODS:
            file_bytes = self.larger_bodies.get(scope["path"].removeprefix(prefix), 0)
            too_large = TooLargeError(
                f"The request is larger than the limit of {(file_bytes or BODY_BYTES) // MB} MB. Send a smaller one."
            )
            declared = headers.get(b"content-length", b"0")
            foreign = None if scope["path"].removeprefix(prefix) in FROM_PLATFORMS else self._foreign_origin(headers)
            refusal = too_large if int(declared) > file_bytes + BODY_BYTES else foreign
            if refusal:
                await self.refuse(Request(scope), refusal)(scope, receive, send_guarded)
                return
            receive = _limited(receive, file_bytes + BODY_BYTES, too_large.message)
        await self.app(scope, receive, send_guarded)

    def _with_headers(self, own: Headers, scope: Scope) -> Headers:
        headers, present = [*own, *self.headers], dict(own)
        if POLICY not in present:
            # An embedded experiment can change nothing, so any page may frame it, a slide opened from a file too.
            for_all = is_embedded(scope) or scope["path"].removeprefix(self.settings.root_path) in FROM_PLATFORMS
            headers.append((POLICY, self.policy(None if for_all else self.platforms())))
        is_page = present.get(b"content-type", b"").startswith(b"text/html")
        if is_page and VARY[0] not in present:
            headers.append(VARY)
        headers += cookies_to_send(Request(scope), self.settings.root_path, is_page=is_page)
        if UPLOAD_ID.search(scope["path"]) or UPLOAD_ID.search(scope["query_string"].decode("latin-1")):
            # Back shows a stored page without asking, even after its table is deleted.
            headers = [header for header in headers if header[0] != NO_STORE[0]] + [NO_STORE]
        return headers

    def _foreign_origin(self, headers: dict[bytes, bytes]) -> LabError | None:
        """Browsers send Sec-Fetch-Site only to https and localhost, so a classroom on plain http relies on Origin."""
        site, origin = headers.get(b"sec-fetch-site"), headers.get(b"origin")
        if site is not None:
            allowed = site in (b"same-origin", b"none")
        else:
            own = (
                headers.get(b"host"),
                headers.get(b"x-forwarded-host"),
                urlsplit(self.settings.public_url).netloc.encode(),
            )
            allowed = origin is None or (origin.partition(b"://")[2] or b"null") in own
        if allowed:
            return None
        return ForbiddenError(
            "This request came from a page on another site, so it was refused. Open the lab itself and try again. "
            "Behind a proxy, pass the Host header on or set LEAKLAB_PUBLIC_URL."
        )


def _limited(receive: Receive, most_bytes: int, message_if_over: str) -> Receive:
    """For bodies that declare no length."""
    received = 0

    async def receive_counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most_bytes:
            raise HTTPException(413, message_if_over)
        return message

    return receive_counting
