"""300 students each hand in a case of their own within the last minute before the deadline."""

import asyncio
import json
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

from benchmarks.measuring import ask, lab, p95
from tests.support.server import Server

STUDENTS = 300
SECONDS = 60
SPARE_SECONDS = 0.5
"""The last student presses the button this long before the deadline."""


async def case_answer(server: Server, home: str, token: str, number: int) -> dict[str, Any]:
    """Half hand in code. Each changes the pipeline, so that no fit is at hand."""
    case = json.loads((await ask(server, "GET", f"{home}/tasks/1", token=token))[1])
    changed = case["recipe"] | {"seed": case["recipe"]["seed"] + 1}
    pipeline = {"code": case["code"]} if number % 2 else {"recipe": changed}
    return {"faults": ["target_proxy"], "forecast": 0.7} | pipeline


async def hand_in(server: Server, home: str, token: str, answer: dict[str, Any], wait: float) -> tuple[int, float]:
    await asyncio.sleep(wait)
    started = time.perf_counter()
    status, _ = await ask(server, "POST", f"{home}/tasks/1/answers", answer, token)
    return status, time.perf_counter() - started


async def rush(server: Server, home: str, teacher: str, ready: list[tuple[str, dict[str, Any]]], due: datetime) -> None:
    await ask(server, "PATCH", home, {"due": due.isoformat()}, teacher)
    # The rush thickens towards the end: half come in the last 15 seconds.
    waits = [SECONDS * ((number + 1) / STUDENTS) ** 0.415 for number in range(STUDENTS)]
    replies = await asyncio.gather(*(hand_in(server, home, *one, wait) for one, wait in zip(ready, waits, strict=True)))
    while True:
        students = json.loads((await ask(server, "GET", home, token=teacher))[1])["students"]
        if not any(one["unmarked"] for one in students):
            break
        await asyncio.sleep(0.5)
    print(f"replies: {dict(Counter(status for status, _ in replies))}; p95 {p95([took for _, took in replies]):.1f} s")
    stored, late = (sum(bool(one[name]) for one in students) for name in ("answered", "minutes_late"))
    after = (datetime.now(UTC) - due).total_seconds()
    print(f"{stored} of {STUDENTS} stored and marked, {late} late; the last mark came {after:.0f} s after the deadline")


async def play(server: Server) -> None:
    plan = {"title": "Rush", "due": "2999-01-01T00:00:00Z", "items": [{"kind": "case", "level": 3}]}
    made = server.http.post("/api/v1/assignments", json=plan).json()
    home, ready = f"/api/v1/assignments/{made['code']}", []
    for number in range(STUDENTS):
        token = json.loads((await ask(server, "POST", f"{home}/students", {"student_id": f"s{number}"}))[1])["token"]
        ready.append((token, await case_answer(server, home, token, number)))
    due = datetime.now(UTC) + timedelta(seconds=SECONDS + SPARE_SECONDS)
    await rush(server, home, made["teacher_token"], ready, due)


def main() -> None:
    with lab() as server:
        asyncio.run(asyncio.wait_for(play(server), 600))


if __name__ == "__main__":
    main()
