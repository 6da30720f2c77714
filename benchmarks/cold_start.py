"""300 students open a lesson within ten seconds of a start: as in the image, which ships warm, and with nothing."""

import asyncio
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import ask, lab, p95
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.course.warm_up import write_first_results
from tests.support.server import Server

STUDENTS = 300
ARRIVAL_SECONDS = 10


async def student(server: Server, number: int) -> float:
    await asyncio.sleep(ARRIVAL_SECONDS * number / STUDENTS)
    started = time.perf_counter()
    status, _ = await ask(server, "GET", f"/lessons/{list(LESSONS)[number % len(LESSONS)]}", token=str(number))
    assert status == 200
    return time.perf_counter() - started


async def arrive(server: Server, label: str) -> None:
    waits = await asyncio.gather(*(student(server, number) for number in range(STUDENTS)))
    print(f"{label}: a lesson's first page p95 {p95(waits):.2f} s, worst {max(waits):.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_first_results(shipped := Path(folder) / "first-results.zip")
        with lab(warm_up=True, first_results=shipped) as server:
            asyncio.run(arrive(server, "with first results"))
    with lab(warm_up=True) as server:
        asyncio.run(arrive(server, "without"))


if __name__ == "__main__":
    main()
