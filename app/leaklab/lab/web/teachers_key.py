"""Once other machines can reach the lab, teaching needs a key. A teacher's browser keeps it in a cookie."""

import asyncio
import secrets

from fastapi import Request

from leaklab.errors import ForbiddenError
from leaklab.lab.store.lab_secrets import teachers_key
from leaklab.lab.store.tokens import digest, tidy_code
from leaklab.lab.web.addresses import is_local, is_open_to_others
from leaklab.lab.web.cookies import LONGEST_COOKIE_SECONDS, send_cookie
from leaklab.lab.web.dependencies import services_of

COOKIE = "leaklab_teaching"
PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")


def needs_key(request: Request) -> bool:
    settings = services_of(request).settings
    # Left to its defaults, nginx adds no header, but speaks HTTP/1.0.
    by_proxy = any(name in request.headers for name in PROXY_HEADERS) or request.scope["http_version"] == "1.0"
    return (
        bool(settings.room_key) or is_open_to_others(settings) or by_proxy or not is_local(request.url.hostname or "")
    )


def asks_for_key(request: Request) -> bool:
    return not request.cookies.get(COOKIE) and needs_key(request)


async def check_key(request: Request, given: str, doing: str) -> None:
    """`doing` starts the refusal, as in "Opening a room"."""
    if not needs_key(request):
        return
    proof, kept = await _proof(request), request.cookies.get(COOKIE, "")
    # A key that the lab made is read out and typed like a room's code.
    typed = given.strip() if services_of(request).settings.room_key else tidy_code(given)
    if secrets.compare_digest(_proof_of(typed), proof):
        await remember_key(request)
        return
    if secrets.compare_digest(digest(kept), digest(proof)):
        return
    if kept:
        send_cookie(request, COOKIE, "", 0)
        del request.cookies[COOKIE]
    raise ForbiddenError(
        f"{doing} here needs the right key. Ask whoever runs this lab for it: “leaklab store key” prints it."
        + (" It has changed since you typed it, so reload this page." if kept else ""),
        field="key",
    )


async def remember_key(request: Request, seconds: int = LONGEST_COOKIE_SECONDS) -> None:
    send_cookie(request, COOKIE, await _proof(request), seconds)


async def _proof(request: Request) -> str:
    services = services_of(request)
    return _proof_of(services.settings.room_key or await asyncio.to_thread(teachers_key, services.database))


def _proof_of(key: str) -> str:
    return digest(f"teaching {key}")
