"""A live class of 300: all join, follow the room as a phone does, and vote. Then the teacher reveals."""

import asyncio
import json
import time

from benchmarks.measuring import ask, lab, p95, send
from tests.support.server import Server

STUDENTS = 300
QUESTION = {"kind": "predict", "question": "island-by-island"}


async def student(server: Server, code: str, number: int, voted: asyncio.Barrier) -> float:
    """When the reveal reached this student's screen."""
    room = f"/api/v1/rooms/{code}"
    token = json.loads((await ask(server, "POST", f"{room}/students", {"nickname": f"phone {number}"}))[1])["token"]
    screen, connection = await send(server, "GET", f"/class/{code}/screen", token=token)
    await screen.readuntil(b'class="ballot"')
    status, _ = await ask(server, "POST", f"{room}/votes", {"option": number % 3}, token)
    assert status == 204
    await voted.wait()
    await screen.readuntil(b"The live result")
    await screen.readuntil(b"\n\n")
    connection.close()
    return time.perf_counter()


async def play(server: Server) -> None:
    opened = server.http.post("/api/v1/rooms").json()
    room, token = f"/api/v1/rooms/{opened['code']}", opened["teacher_token"]
    await ask(server, "PUT", f"{room}/activity", QUESTION, token)
    _, projector = await send(server, "GET", f"/class/{opened['code']}/screen", token=token)
    voted, started = asyncio.Barrier(STUDENTS + 1), time.perf_counter()
    phones = asyncio.gather(*(student(server, opened["code"], number, voted) for number in range(STUDENTS)))
    await voted.wait()
    revealed = time.perf_counter()
    view = json.loads((await ask(server, "POST", f"{room}/reveal", token=token))[1])
    delays = [arrived - revealed for arrived in await phones]
    projector.close()
    print(
        f"{STUDENTS} joined and voted in {revealed - started:.1f} s; {sum(view['round']['vote']['tally'])} votes "
        "counted"
    )
    print(f"the reveal reached 95% in {p95(delays):.2f} s, and all in {max(delays):.2f} s")


def main() -> None:
    with lab() as server:
        asyncio.run(asyncio.wait_for(play(server), 120))


if __name__ == "__main__":
    main()
