"""120 students each upload a table of their own, of 1 to 2 MB, within a minute, and audit it as the page does."""

import asyncio
import time
from typing import NamedTuple

import httpx
import numpy as np
import pandas as pd

from benchmarks.measuring import lab, p95, pss_mb
from leaklab.lab.web.cookies import BROWSER_COOKIE
from tests.support.server import Server

STUDENTS = 120
ARRIVAL_SECONDS = 60


class Visit(NamedTuple):
    upload_seconds: float
    audited_at: float
    refused: bool


def table(seed: int) -> bytes:
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rng.integers(7_500, 14_000), 19)).round(4)).add_prefix("x")
    frame["y"] = (frame.x0 + frame.x1 + frame.x2 + rng.normal(size=len(frame)) > 0).astype(int)
    return frame.to_csv(index=False).encode()


async def student(http: httpx.AsyncClient, number: int, content: bytes) -> Visit:
    await asyncio.sleep(ARRIVAL_SECONDS * number / STUDENTS)
    browser, started = {"Cookie": f"{BROWSER_COOKIE}={number}"}, time.perf_counter()
    answer = await http.post("/api/v1/datasets", files={"file": content}, headers=browser)
    seconds = time.perf_counter() - started
    if answer.is_success:
        answer = await http.get(f"/datasets/{answer.json()['id']}/audit?target=y&wait=1", headers=browser)
    return Visit(seconds, time.perf_counter(), not answer.is_success)


async def play(server: Server, tables: list[bytes]) -> None:
    limits = httpx.Limits(max_connections=None)
    async with httpx.AsyncClient(base_url=server.url, timeout=400, trust_env=False, limits=limits) as http:
        started = time.perf_counter()
        visits = await asyncio.gather(*(student(http, number, content) for number, content in enumerate(tables)))
    print(f"{sum(visit.refused for visit in visits)} of {STUDENTS} refused")
    print(f"uploads p95 {p95([visit.upload_seconds for visit in visits]):.2f} s")
    print(f"the last audit ended after {max(visit.audited_at for visit in visits) - started:.0f} s")
    print(f"PSS at the end {pss_mb(server):.0f} MB")


def main() -> None:
    tables = [table(seed) for seed in range(STUDENTS)]
    print(f"tables of {min(map(len, tables)) / 2**20:.1f} to {max(map(len, tables)) / 2**20:.1f} MB")
    with lab() as server:
        asyncio.run(play(server, tables))


if __name__ == "__main__":
    main()
