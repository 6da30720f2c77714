"""300 students come in from a platform within a minute. All hand in before a deadline, and its gradebook is slow."""

import asyncio
import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from typing import Any

from benchmarks.deadline import SECONDS, SPARE_SECONDS, STUDENTS, case_answer, rush
from benchmarks.measuring import ask, lab, p95
from tests.lab.lti.launching import Visitor, lti_command
from tests.support.platform import STUDENT, Platform
from tests.support.server import Server

PLATFORM_SECONDS = 2


def token_of(visitor: Any) -> str:
    return str(visitor.bearer["Authorization"].removeprefix("Bearer "))


def launch_all(platform: Any, item: dict[str, Any]) -> list[str]:
    started = time.perf_counter()

    def launch(number: int) -> tuple[int, float, str]:
        time.sleep(max(0, started + SECONDS * number / STUDENTS - time.perf_counter()))
        with Visitor(platform) as student:
            began = time.perf_counter()
            status = student.launch(f"u-{number}", STUDENT, item=item).status_code
            return status, time.perf_counter() - began, token_of(student)

    with ThreadPoolExecutor(32) as threads:
        statuses, took, tokens = zip(*threads.map(launch, range(STUDENTS)), strict=True)
    whole = time.perf_counter() - started
    print(f"launches: {dict(Counter(statuses))} in {whole:.0f} s; p95 {p95(took):.2f} s, the platform's part included")
    return list(tokens)


async def hand_in_all(server: Server, platform: Any, home: str, teacher: str, tokens: list[str]) -> None:
    ready = [(token, await case_answer(server, home, token, number)) for number, token in enumerate(tokens)]
    due = datetime.now(UTC) + timedelta(seconds=SECONDS + SPARE_SECONDS)
    await rush(server, home, teacher, ready, due)
    while True:
        students = json.loads((await ask(server, "GET", home, token=teacher))[1])["students"]
        if not any(one["unsent"] for one in students):
            break
        await asyncio.sleep(1)
    arrived = {score["userId"]: score["scoreGiven"] for score in platform.scores}
    right = sum(arrived.get(one["student_id"]) == one["total"] for one in students)
    after = (datetime.now(UTC) - due).total_seconds()
    print(f"{right} of {STUDENTS} marks are in the platform's gradebook, the last {after:.0f} s after the deadline")


def main() -> None:
    with lab() as server, closing(Platform(server.url)) as platform, Visitor(platform) as teacher:
        lti_command(server, "add", *platform.flags)
        item = teacher.set_homework(**{"cases-3": "1", "cases-3-points": "5"})
        tokens = launch_all(platform, item)
        platform.delay = PLATFORM_SECONDS
        home = f"/api/v1/assignments/{item['custom']['assignment']}"
        asyncio.run(asyncio.wait_for(hand_in_all(server, platform, home, token_of(teacher), tokens), 600))


if __name__ == "__main__":
    main()
