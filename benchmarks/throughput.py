"""Cached responses a second beside a bare FastAPI route, and what a burst of uncached requests costs."""

import asyncio
import multiprocessing
import re
import shutil
import socket
import subprocess
import time

import uvicorn
from fastapi import FastAPI, Response

from benchmarks.measuring import ask, family, lab
from tests.support.server import Server

SECONDS = 5
CACHED = {"result": "/api/v1/experiments/penguins", "fragment": "/labs/penguins?fit_on=test&arrival=by_group"}
PARTIAL = {"HX-Request-Type": "partial"}
COMPARISON = "/api/v1/experiments/penguins/comparison"


def serve_bare(listener: socket.socket, body: bytes) -> None:
    app = FastAPI()

    @app.get("/")
    async def same_bytes() -> Response:
        return Response(body)

    uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="error")).run([listener])


def per_second(url: str) -> float:
    command = ["wrk", "-t1", "-c32", f"-d{SECONDS}s", "-H", "HX-Request-Type: partial", url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report, report
    return float(re.findall(r"Requests/sec:\s*([\d.]+)", report)[0])


def compare_with_bare(server: Server) -> None:
    for name, path in CACHED.items():
        body = server.http.get(path, headers=PARTIAL).content
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            bare = multiprocessing.Process(target=serve_bare, args=(listener, body))
            bare.start()
            try:
                own = per_second(server.url + path)
                plain = per_second(f"http://127.0.0.1:{listener.getsockname()[1]}/")
            finally:
                bare.terminate()
        print(
            f"cached {name} ({len(body) // 1000} KB): {own:,.0f} a second, bare {plain:,.0f}, {own / plain:.2f} of it"
        )


async def burst(server: Server, seeds: list[int]) -> str:
    def cpu_seconds() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in family(server))

    computed, cpu, started = server.health()["computed"], cpu_seconds(), time.perf_counter()
    answers = await asyncio.gather(*(ask(server, "GET", f"{COMPARISON}?seed={seed}") for seed in seeds))
    seconds = time.perf_counter() - started
    return (
        f"{sum(status == 200 for status, _ in answers)} answered in {seconds:.1f} s, "
        f"{server.health()['computed'] - computed} computed, {(cpu_seconds() - cpu) / seconds:.2f} cores busy"
    )


def main() -> None:
    with lab() as server:
        if shutil.which("wrk"):
            compare_with_bare(server)
        else:
            print("Install wrk to measure cached responses a second.")
        print("300 requests for one uncached result:", asyncio.run(burst(server, [5000] * 300)))
        print("60 uncached comparisons at once:", asyncio.run(burst(server, list(range(6000, 12_000, 100)))))


if __name__ == "__main__":
    main()
