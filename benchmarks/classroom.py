"""300 students click through a real server, driven by Locust, and every new seed is a far one.

`HALL_SECONDS=600` makes it the long memory run.
"""

import csv
import os
import re
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import follow, lab, pss_mb
from tests.support.server import Server, wait_until

SCENARIO = Path(__file__).with_name("students.py")
ARRIVAL_SECONDS = 10
SECONDS = int(os.environ.get("HALL_SECONDS", "60"))


def locust(server: Server, seconds: int, *arguments: str) -> tuple[dict[str, dict[str, str]], list[float]]:
    """Locust's figures by kind of request, and the memory of all the server's processes every five seconds."""
    report = server.folder / "locust"
    command = [sys.executable, "-m", "locust", "-f", str(SCENARIO), "--headless", "--host", server.url]
    command += ["--run-time", str(seconds), "--csv", str(report), "--only-summary", "--loglevel", "ERROR", *arguments]
    memory = []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            memory.append(pss_mb(server))
            time.sleep(5)
    with Path(f"{report}_failures.csv").open() as file:
        causes: Counter[str] = Counter()
        for row in csv.DictReader(file):
            causes[re.sub(r"'http\S+", "", row["Error"])] += int(row["Occurrences"])
    for cause, times in causes.items():
        print(f"failed {times} times: {cause}")
    with Path(f"{report}_stats.csv").open() as file:
        return {row["Name"]: row for row in csv.DictReader(file)}, memory


def idle_lab_page(server: Server, seeds: range) -> float:
    """The median seconds of a penguin page. The first seed is not timed."""
    paths = (f"/labs/penguins?seed={seed}" for seed in seeds)
    return median([max(follow(partial(page, server, path))) for path in paths][1:])


def page(server: Server, path: str, headers: dict[str, str]) -> bytes:
    return server.http.get(path, headers=headers).raise_for_status().content


def hall(students: int, next_seed_share: float) -> None:
    os.environ["NEXT_SEED_SHARE"] = str(next_seed_share)
    with lab(warm_up=True) as server:
        wait_until(lambda: "First results are ready" in server.log, 300)
        idle, _ = locust(server, 20, "--users", "1", "Reader")
        print(f"idle: cached pages p95 {idle['cached']['95%']} ms")
        far, near = idle_lab_page(server, range(10**8, 10**8 + 2000, 100)), idle_lab_page(server, range(500, 520))
        print(f"idle penguin page: far seed {far:.3f} s, next seed {near:.3f} s, {near / far:.2f} of it")
        users = ["--users", str(students + 2), "--spawn-rate", str((students + 2) / ARRIVAL_SECONDS)]
        kinds, memory = locust(server, SECONDS, *users, "Student", "Searcher")
    del kinds["Aggregated"]
    for name, row in kinds.items():
        print(
            f"{name}: {row['Request Count']} requests, {row['Failure Count']} failed, p50 {row['50%']} ms, "
            f"p95 {row['95%']} ms"
        )
    for name in ("uncached, first dots", "uncached, whole"):
        print(f"{name}: p95 is {float(kinds[name]['95%']) / 1000 / far:.1f} times the idle far seed")
    fifths = [max(memory[i * len(memory) // 5 : (i + 1) * len(memory) // 5] or [0]) for i in range(5)]
    print(f"PSS, highest in each fifth of {SECONDS} s: {', '.join(f'{mb:.0f}' for mb in fifths)} MB")


if __name__ == "__main__":
    hall(300, next_seed_share=0)
