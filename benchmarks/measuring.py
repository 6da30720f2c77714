"""What the benchmarks share: a real server, clocks, and an HTTP client light enough not to be the bottleneck."""

import asyncio
import json
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import numpy as np
import psutil

from leaklab.lab.web.cookies import BROWSER_COOKIE
from tests.support.server import Server

T = TypeVar("T")


@contextmanager
def lab(workers: int = 2, **settings: Any) -> Iterator[Server]:
    """By default with two workers a lane, as on two cores."""
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=workers, **settings) as server:
        yield server


def timed(action: Callable[..., T], *arguments: Any, **options: Any) -> tuple[float, T]:
    started = time.perf_counter()
    value = action(*arguments, **options)
    return time.perf_counter() - started, value


def p95(values: Sequence[float]) -> float:
    return float(np.percentile(values, 95))


def family(server: Server) -> list[psutil.Process]:
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(server: Server) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in family(server))


def splits_shown(page: bytes) -> int | None:
    """None when the page is whole."""
    pending = re.search(rb'data-pending="(\d+)"', page)
    return int(pending[1]) if pending else None


def follow(get: Callable[[dict[str, str]], bytes]) -> Iterator[float]:
    """Ask as the page's script does. Gives the seconds until there are dots, and then until they are all there."""
    started = time.perf_counter()
    shown: int | None = None
    while True:
        more = {} if shown is None else {"X-Leaklab-Shown": str(shown)}
        if not (page := get({"HX-Request-Type": "partial", "Accept-Encoding": "gzip"} | more)) and shown:
            continue  # No new dots yet.
        had_dots, shown = shown, splits_shown(page)
        if shown != 0 and not had_dots:
            yield time.perf_counter() - started
        if shown is None:
            yield time.perf_counter() - started
            return


def pss_mb(server: Server) -> float:
    """Proportional set size counts a page that several processes share only once. Linux only."""
    total = 0
    for process in family(server):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 2**20


async def send(
    server: Server, method: str, path: str, body: Any = None, token: str = ""
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """The token also names the browser."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.settings["port"], limit=2**22)
    content = b"" if body is None else json.dumps(body).encode()
    headers = f"Host: 127.0.0.1\r\nConnection: close\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json"
    headers += f"\r\nCookie: {BROWSER_COOKIE}={token}" if token else ""
    writer.write(f"{method} {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {len(content)}\r\n\r\n".encode() + content)
    return reader, writer


async def ask(server: Server, method: str, path: str, body: Any = None, token: str = "") -> tuple[int, bytes]:
    reader, writer = await send(server, method, path, body, token)
    head, _, content = (await asyncio.wait_for(reader.read(), 120)).partition(b"\r\n\r\n")
    writer.close()
    return int(head.split()[1]), content
