"""Gives responses an ETag, compresses them, and keeps those that are the same for everyone."""

import gzip
import hashlib
import re
from contextlib import suppress
from typing import NamedTuple

from cachetools import LRUCache
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leaklab.lab.settings import MB

SHARED = "leaklab.shared"
"""Set in the scope by a route whose response depends on the request alone."""
MOST_BUFFERED_BYTES = 2 * MB
MOST_KEYED_BODY_BYTES = 8192
LEAST_COMPRESSED_BYTES = 600
VARY = (b"vary", b"Accept-Encoding, HX-Request-Type")
"""One address gives a whole page or a fragment. Without this, Back may show a kept fragment as the page."""

Headers = list[tuple[bytes, bytes]]


class Prepared(NamedTuple):
    headers: Headers
    etag: bytes
    plain: bytes
    zipped: bytes | None


class PreparedResponses:
    def __init__(self, app: ASGIApp, most_bytes: int) -> None:
        self.app = app
        self.kept: LRUCache[bytes, Prepared] = LRUCache(
            most_bytes, lambda p: 1000 + len(p.plain) + len(p.zipped or b"")
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        headers = dict(scope["headers"])
        key, receive = await _request_key(scope, headers, receive)
        if key is not None and (kept := self.kept.get(key)) is not None:
            scope[SHARED] = True
            await _send(kept, scope, headers, send)
            return
        # The server still sees HEAD in its own scope, and leaves the body out.
        inner = {**scope, "method": "GET"} if scope["method"] == "HEAD" else scope
        start: Message | None = None
        chunks: list[bytes] = []

        async def collect(message: Message) -> None:
            nonlocal start
            if message["type"] == "http.response.start" and _worth_preparing(message):
                start = message
            elif start is None:
                await send(message)
            else:
                chunks.append(message.get("body", b""))
                if not message.get("more_body"):
                    static = inner.get("root_path", "").endswith(("/static", "/swagger"))
                    scope[SHARED] = shared = static or inner.get(SHARED, False)
                    versioned = static and scope["query_string"].startswith(b"v=")
                    prepared = _prepare(start["headers"], b"".join(chunks), shared=shared, versioned=versioned)
                    if shared and key is not None:
                        with suppress(ValueError):  # Larger than the whole cache.
                            self.kept[key] = prepared
                    await _send(prepared, scope, headers, send)

        await self.app(inner, receive, collect)


async def _request_key(scope: Scope, headers: dict[bytes, bytes], receive: Receive) -> tuple[bytes | None, Receive]:
    body = b""
    if scope["method"] == "POST" and headers.get(b"content-type") == b"application/json":
        if not 0 < int(headers.get(b"content-length", 0)) <= MOST_KEYED_BODY_BYTES:
            return None, receive
        body, receive = await _peek(receive)
    elif scope["method"] != "GET" or b"range" in headers:
        return None, receive
    partial = headers.get(b"hx-request-type") == b"partial"
    parts = (
        scope["method"],
        scope["scheme"],
        headers.get(b"host"),
        scope["path"],
        scope["query_string"],
        partial,
        body,
    )
    return hashlib.blake2b(repr(parts).encode(), digest_size=20).digest(), receive


async def _peek(receive: Receive) -> tuple[bytes, Receive]:
    messages = [await receive()]
    while messages[-1].get("more_body"):
        messages.append(await receive())

    async def replay() -> Message:
        return messages.pop(0) if messages else await receive()

    return b"".join(message.get("body", b"") for message in messages), replay


def _worth_preparing(start: Message) -> bool:
    length = dict(start["headers"]).get(b"content-length")
    return start["status"] == 200 and length is not None and int(length) <= MOST_BUFFERED_BYTES


def _prepare(own: Headers, body: bytes, *, shared: bool, versioned: bool) -> Prepared:
    present = dict(own)
    etag = b'W/"%s"' % hashlib.blake2b(body, digest_size=12).hexdigest().encode()
    headers = [header for header in own if header[0] not in (b"content-length", b"etag", b"last-modified")]
    headers += [(b"etag", etag), VARY]
    if b"cache-control" not in present:
        policy = b"max-age=31536000, immutable" if versioned else b"no-cache" if shared else b"private, no-cache"
        headers.append((b"cache-control", policy))
    compressible = len(body) >= LEAST_COMPRESSED_BYTES and not present.get(b"content-type", b"").startswith(b"font/")
    return Prepared(headers, etag, body, gzip.compress(body, 5, mtime=0) if compressible else None)


def _takes_gzip(accept_encoding: bytes) -> bool:
    """A weight of 0 refuses a coding, and `*` stands for those that are not named."""
    offers = (offer.partition(b";") for offer in accept_encoding.lower().split(b","))
    accepted = {name.strip(): not re.fullmatch(rb"\s*q=0(\.0*)?\s*", weight) for name, _, weight in offers}
    return accepted.get(b"gzip", accepted.get(b"*", False))


async def _send(prepared: Prepared, scope: Scope, request: dict[bytes, bytes], send: Send) -> None:
    status, headers, body = 200, list(prepared.headers), prepared.plain
    if scope["method"] != "POST" and prepared.etag[2:] in request.get(b"if-none-match", b""):
        status, body = 304, b""
    else:
        if prepared.zipped and _takes_gzip(request.get(b"accept-encoding", b"")):
            body = prepared.zipped
            headers.append((b"content-encoding", b"gzip"))
        headers.append((b"content-length", b"%d" % len(body)))
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
