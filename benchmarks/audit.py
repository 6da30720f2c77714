"""How long an audit takes, how much memory it needs, and whether reading a large file holds up other pages."""

import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import numpy as np
import pandas as pd

from tests.server import Server

COLUMNS = 20
PAGE_PAUSE_SECONDS = 0.02
MB = 1024 * 1024


def table(rows: int, *, faulty: bool = False) -> bytes:
    """A faulty table has subjects, copied rows, a date and an id, so that every check has work to do."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, COLUMNS - 1)).round(4)).add_prefix("x")
    frame["y"] = (frame.x0 + frame.x1 + frame.x2 + rng.normal(size=rows) > 0).astype(int)
    if faulty:
        frame.iloc[1::20] = frame.iloc[::20].to_numpy()
        frame = frame.drop(columns=["x16", "x17", "x18"]).assign(
            id=np.arange(rows), patient=np.arange(rows) // 5, seen=pd.date_range("2020-01-01", periods=rows, freq="h")
        )
    return frame.to_csv(index=False).encode()


def upload(http: httpx.Client, content: bytes) -> str:
    return str(http.post("/api/v1/datasets", files={"file": content}).raise_for_status().json()["id"])


def meanwhile(work: Callable[[], object], probe: Callable[[], float]) -> tuple[float, list[float]]:
    """The seconds that the work takes, and what the probe measured during it."""
    start, measured = time.perf_counter(), []
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(work)
        while not job.done():
            measured.append(probe())
            time.sleep(PAGE_PAUSE_SECONDS)
        job.result()
    return time.perf_counter() - start, measured


def measure_audit(server: Server, rows: int, faulty: bool) -> None:
    request, workers = {"dataset": upload(server.http, table(rows, faulty=faulty)), "target": "y"}, server.workers
    seconds, sizes = meanwhile(
        lambda: server.http.post("/api/v1/audits", json=request).raise_for_status(),
        lambda: max(worker.memory_info().rss for worker in workers),
    )
    kind = "faulty" if faulty else "clean"
    print(f"audit of {rows:>7,} x {COLUMNS}, {kind:6}  {seconds:5.1f} s  largest worker {max(sizes) / MB:4.0f} MB")


def measure_pages(server: Server) -> None:
    content = table(200_000)
    with httpx.Client(base_url=server.url, trust_env=False) as visitor:

        def page_ms() -> float:
            return 1000 * visitor.get("/labs/penguins").raise_for_status().elapsed.total_seconds()

        page_ms()
        reading = f"reading {len(content) / MB:.0f} MB"
        for label, work in (("idle", partial(time.sleep, 1)), (reading, partial(upload, server.http, content))):
            seconds, waits = meanwhile(work, page_ms)
            print(
                f"page while {label} ({seconds:.1f} s): median {statistics.median(waits):.1f} ms, "
                f"worst {max(waits):.0f} ms"
            )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        for faulty in (False, True):
            for rows in (10_000, 100_000):
                measure_audit(server, rows, faulty)
        measure_pages(server)


if __name__ == "__main__":
    main()
