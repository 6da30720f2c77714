"""How long an audit takes, how much memory it needs, and whether reading a large file holds up other pages."""

import statistics
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import leaklab
from leaklab.datasets.reading import ReadOptions, read_table
from tests.support.server import Server

COLUMNS = 20
PAGE_PAUSE_SECONDS = 0.02
MB = 1024 * 1024


def numbers(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, COLUMNS - 1)).round(4)).add_prefix("x")
    frame["y"] = (frame.x0 + frame.x1 + frame.x2 + rng.normal(size=rows) > 0).astype(int)
    return frame


def table(rows: int, *, faulty: bool = False) -> bytes:
    """A faulty table has subjects, copied rows, a date and an id, so that every check has work to do."""
    frame = numbers(rows)
    if faulty:
        frame.iloc[1::20] = frame.iloc[::20].to_numpy()
        frame = frame.drop(columns=["x16", "x17", "x18"]).assign(
            id=np.arange(rows),
            patient=np.arange(rows) // 5,
            seen=pd.date_range("2020-01-01", periods=rows, freq="h"),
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


def seconds_of(frame: pd.DataFrame) -> float:
    """CPU time in one thread, without costs. The better of two runs, since the first warms the libraries."""
    with threadpool_limits(1):
        work = partial(leaklab.audit, frame, "y", costs=False)
        return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=2))


def measure_speed() -> None:
    for faulty in (False, True):
        for rows in (10_000, 100_000):
            seconds = seconds_of(read_table(table(rows, faulty=faulty), ReadOptions()).frame)
            print(f"{rows:>9,} x {COLUMNS}, {'faulty' if faulty else 'clean':6} {seconds:5.2f} s")
    rng = np.random.default_rng(0)
    for kind, cells in (
        ("numbers", rng.normal(size=(100, 19_999))),
        ("text", rng.choice(list("ACGTKLMN"), (600, 500))),
    ):
        frame = pd.DataFrame(cells).add_prefix("x").assign(y=rng.integers(0, 2, len(cells)))
        print(f"{len(frame):>9,} x {frame.shape[1]:,}, {kind} {seconds_of(frame):5.2f} s")
    for rows in (200_000, 2_000_000):
        frame = numbers(rows)
        seconds = seconds_of(frame)
        tracemalloc.start()
        leaklab.audit(frame, "y", costs=False)
        more = tracemalloc.get_traced_memory()[1] / frame.memory_usage().sum()
        tracemalloc.stop()
        print(f"{rows:>9,} x {COLUMNS}, clean  {seconds:5.2f} s, and {more:.1f} times the frame's memory besides")


def at_the_limit() -> dict[str, bytes]:
    """About 50 MB each. Cells of one digit make the largest table in memory."""
    rng, tables = np.random.default_rng(0), {"200,000 x 20, faulty": table(200_000, faulty=True)}
    for rows, columns in ((200_000, 125), (1_250, 19_999)):
        frame = pd.DataFrame(rng.integers(0, 10, (rows, columns), dtype=np.int8)).add_prefix("x")
        tables[f"{rows:,} x {columns + 1:,}"] = (
            frame.assign(y=frame.x0 // 5 ^ frame.x1 // 8).to_csv(index=False).encode()
        )
    return tables


def measure_audit(server: Server, name: str, content: bytes) -> None:
    request = {"dataset": upload(server.http, content), "target": "y", "costs": False}
    page, workers = f"/datasets/{request['dataset']}/audit?target=y", server.workers
    first = server.http.get(page, headers={"Accept": "text/html"}).elapsed.total_seconds()
    seconds, sizes = meanwhile(
        lambda: server.http.post("/api/v1/audits", json=request, timeout=120).raise_for_status(),
        lambda: max(worker.memory_info().rss for worker in workers),
    )
    print(f"{name:22} first page {first:4.1f} s, audit {seconds:5.1f} s, largest worker {max(sizes) / MB:4.0f} MB")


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
    measure_speed()
    usual = {f"{rows:,} x {COLUMNS}, faulty": table(rows, faulty=True) for rows in (10_000, 100_000)}
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        for name, content in (usual | at_the_limit()).items():
            measure_audit(server, name, content)
        measure_pages(server)


if __name__ == "__main__":
    main()
