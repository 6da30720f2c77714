"""Calls to a platform. Each has a limit of time and of size, and follows no redirect."""

import asyncio
import json
from typing import Any

import httpx

from leaklab.errors import LabError
from leaklab.lab.lti.platforms import origin_of
from leaklab.words import shorten

CALL_SECONDS = 10
LARGEST_ANSWER = 1_000_000


class PlatformError(LabError):
    """A platform did not answer, or not as it should."""


async def call(client: httpx.AsyncClient, what: str, method: str, address: str, **options: Any) -> dict[str, Any]:
    """The answer's JSON object, or an empty one if it has none. `what` names the address in an error."""
    where, body = f"{what} at {origin_of(address, what)}", b""
    try:
        async with asyncio.timeout(CALL_SECONDS), client.stream(method, address, **options) as response:
            async for piece in response.aiter_bytes():
                if len(body := body + piece) > LARGEST_ANSWER:
                    raise PlatformError(f"{where} sent too much.")
    except (TimeoutError, httpx.TimeoutException):
        raise PlatformError(f"{where} did not answer within {CALL_SECONDS} seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise PlatformError(f"{where} cannot be reached ({shorten(str(error) or type(error).__name__, 80)}).") from None
    if not response.is_success:
        words = shorten(" ".join(body[:500].decode(errors="replace").split()), 160)
        said = f" It said: {words}" if words and not words.startswith("<") else ""
        raise PlatformError(f"{where} answered with error {response.status_code}.{said}")
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
