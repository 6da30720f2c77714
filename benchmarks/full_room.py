"""A room of 500 with every screen open: the teacher switches the way, and then everyone enters the contest."""

import asyncio
import json
import random
import time

from benchmarks.measuring import ask, lab, p95, send
from leaklab.lab.course.machines import SENSORS
from tests.support.server import Server

STUDENTS = 500
ENTRY_SECONDS = 20
QUIET_SECONDS = 3


class Screens:
    """Counts the bytes that all screens receive."""

    def __init__(self) -> None:
        self.received, self.last = 0, time.perf_counter()

    async def follow(self, server: Server, code: str, token: str) -> None:
        reader, writer = await send(server, "GET", f"/class/{code}/screen", token=token)
        try:
            while chunk := await reader.read(2**20):
                self.received += len(chunk)
                # A ping is no news.
                self.last = time.perf_counter() if b"data:" in chunk else self.last
        finally:
            writer.close()

    async def settled(self) -> int:
        """The bytes since the last call, once nothing more comes."""
        self.last = time.perf_counter()
        while (left := self.last + QUIET_SECONDS - time.perf_counter()) > 0:  # noqa: ASYNC110  (the end moves)
            await asyncio.sleep(left)
        received, self.received = self.received, 0
        return received


async def enter(server: Server, room: str, token: str, rng: random.Random) -> float:
    model, sensors = rng.choice(["knn", "tree", "svm", "logistic"]), rng.sample(range(1, SENSORS + 1), 8)
    entry = {"model": model, "sensors": sensors, "flexibility": rng.randint(1, 10)}
    await asyncio.sleep(rng.uniform(0, ENTRY_SECONDS))
    started = time.perf_counter()
    status, body = await ask(server, "POST", f"{room}/entries", entry, token)
    assert status == 200, body
    return time.perf_counter() - started


async def play(server: Server) -> None:
    opened, screens = server.http.post("/api/v1/rooms").json(), Screens()
    room, teacher = f"/api/v1/rooms/{opened['code']}", opened["teacher_token"]
    tokens = [json.loads((await ask(server, "POST", f"{room}/students", {}))[1])["token"] for _ in range(STUDENTS)]
    following = [asyncio.create_task(screens.follow(server, opened["code"], token)) for token in (teacher, *tokens)]
    await ask(server, "PUT", f"{room}/activity", {"kind": "splits"}, teacher)
    runs = await asyncio.gather(*(ask(server, "POST", f"{room}/runs", token=token) for token in tokens))
    print(f"{sum(status == 200 for status, _ in runs)} of {STUDENTS} ran their split at once")
    await screens.settled()

    started = time.perf_counter()
    await ask(server, "PUT", f"{room}/activity", {"kind": "splits", "fit_on": "test", "arrival": "by_group"}, teacher)
    sent = await screens.settled()
    print(f"switching the way sent {sent / 1e6:.1f} MB, and ended after {screens.last - started:.1f} s")

    await ask(server, "PUT", f"{room}/activity", {"kind": "contest"}, teacher)
    await screens.settled()
    rng = random.Random(0)
    waits = await asyncio.gather(*(enter(server, room, token, rng) for token in tokens))
    sent = await screens.settled()
    print(f"{STUDENTS} entries in {ENTRY_SECONDS} s: p95 {p95(waits):.2f} s, {sent / 1e6:.1f} MB sent")
    for task in following:
        task.cancel()


def main() -> None:
    with lab() as server:
        asyncio.run(asyncio.wait_for(play(server), 300))


if __name__ == "__main__":
    main()
