"""Things that go wrong on a real server, which must go on answering."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import httpx
import psutil
import pytest
from starlette.requests import Request

from leaklab.lab.jobs.forking import process_context
from leaklab.lab.jobs.lane import ANONYMOUS
from leaklab.lab.web.cookies import client_name
from tests.support.building import block, body, slow_body
from tests.support.server import Server, gone, wait_until

pytestmark = pytest.mark.slow

SEEDS = count(1000, 1000)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """One quick worker, one slow one, and room for two slow jobs to wait."""
    with Server(tmp_path_factory.mktemp("small"), queue_size=20, job_seconds=8, job_memory_mb=1024) as server:
        yield server


def fresh(server, **options):
    return server.http.post("/api/v1/runs", json=body("wine", "split", "knn", seed=next(SEEDS), splits=2), **options)


def crawling(splits=20):
    return slow_body(next(SEEDS)) | {"splits": splits}


@contextmanager
def waiting_for(server, recipe, browser=""):
    """A client that has asked for a slow run, and leaves at the end of the block."""

    def taken():
        return sum(server.health()[state] for state in ("running", "waiting"))

    before, headers = taken(), {"Cookie": f"leaklab_browser={browser}"}
    with server.http.stream("POST", "/api/v1/runs/stream", json=recipe, headers=headers) as stream:
        wait_until(lambda: taken() > before)
        yield stream


def idle(server):
    return wait_until(lambda: server.health()["running"] == server.health()["waiting"] == 0)


def kill_workers(server):
    workers = server.workers
    for worker in workers:
        worker.kill()
    gone(workers)


def test_identical_requests_share_one_computation(small):
    recipe, before = body("wine", "split", "logistic", seed=next(SEEDS)), small.health()["computed"]
    with ThreadPoolExecutor(30) as pool:
        answers = set(
            pool.map(lambda _: small.http.post("/api/v1/runs", json=recipe).raise_for_status().text, range(30))
        )
    assert (len(answers), small.health()["computed"] - before) == (1, 1)


def test_quick_jobs_pass_slow_ones_and_abandoned_work_is_dropped(small):
    before = small.health()["computed"]
    with waiting_for(small, crawling()), waiting_for(small, crawling()):
        assert fresh(small).status_code == 200
        assert (small.health()["running"], small.health()["waiting"]) == (1, 1)
    idle(small)
    with pytest.raises(httpx.ReadTimeout):
        small.http.post("/api/v1/runs", json=crawling(), timeout=0.5)
    wait_until(lambda: small.health()["running"] == 0, seconds=6)
    assert small.health()["computed"] == before + 1


def test_one_browser_cannot_fill_the_queue_and_a_full_one_says_when_to_retry(small):
    def ask(browser):
        return small.http.post("/api/v1/runs", json=crawling(), headers={"Cookie": f"leaklab_browser={browser}"})

    with waiting_for(small, crawling(), "greedy"), waiting_for(small, crawling(), "greedy"):
        assert "This browser" in ask("greedy").json()["detail"]
        with waiting_for(small, crawling(), "second"):
            refused = ask("third")
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "2")
            page = small.http.get("/labs/penguins?model=forest")
            assert (page.status_code, "data-waiting" in page.text) == (503, True)
    idle(small)


def test_browsers_that_refuse_the_cookie_do_not_share_one_turn():
    def name(port, **headers):
        headers = [(key.replace("_", "-").encode(), value.encode()) for key, value in headers.items()]
        return client_name(Request({"type": "http", "client": ("127.0.0.1", port), "headers": headers}))

    names = [name(1, accept="text/html"), name(2, x_leaklab_ticket="a"), *(name(0, accept="text/html") for _ in "ab")]
    assert len({*names, ANONYMOUS}) == 5
    assert (name(1), name(1, accept="text/html", cookie="leaklab_browser=own")) == (ANONYMOUS, "own")


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_workers_are_spawned_where_forking_is_unsafe(monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    assert process_context().get_start_method() == "spawn"


def test_workers_keep_pyarrow_from_reserving_their_address_space(small):
    assert {worker.environ()["ARROW_DEFAULT_MEMORY_POOL"] for worker in small.workers} == {"system"}


def test_a_worker_killed_while_idle_is_replaced(small):
    kill_workers(small)
    assert fresh(small).status_code == 200


def test_a_worker_killed_while_busy_loses_no_answer(small):
    kill_workers(small)  # A death while idle must not count as the job's first crash.
    recipe = body("wine", "split", block("forest", n_estimators=60), seed=next(SEEDS), splits=16)
    with small.http.stream("POST", "/api/v1/runs/stream", json=recipe) as stream:
        lines = stream.iter_lines()
        next(line for line in lines if '"done": 0.' in line.replace('":0', '": 0') and not line.endswith("0.0}"))
        kill_workers(small)
        assert "event: result" in list(lines)


def test_a_job_past_its_time_limit_is_stopped_alone(small):
    with ThreadPoolExecutor(1) as pool:
        overrun = pool.submit(small.http.post, "/api/v1/runs", json=crawling())
        wait_until(lambda: small.health()["running"])
        assert fresh(small).status_code == 200
        refusal = overrun.result()
    assert refusal.status_code == 422
    assert "limit of 8 seconds" in refusal.json()["detail"]
    assert "a scaler above the model" in refusal.json()["detail"]


@pytest.mark.skipif(sys.platform != "linux", reason="the memory limit is Linux only")
def test_a_job_past_its_memory_limit_is_stopped(small):
    steps = block("select_k_best", k=450), "polynomial", "standard_scaler", "minmax_scaler", "split", "knn"
    refusal = small.http.post("/api/v1/runs", json=body("noise", *steps, splits=1))
    assert (refusal.status_code, "limit of 1,024 MB" in refusal.text) == (422, True), refusal.text[:300]
    assert fresh(small).status_code == 200


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM: terminating a process kills it")
def test_kill_restart_damage_and_sigterm(tmp_path):
    server = Server(tmp_path).start()
    try:
        first = server.http.get("/api/v1/experiments/penguins").text
        with waiting_for(server, crawling()):
            family = psutil.Process(server.process.pid).children(recursive=True)
            server.process.kill()
            gone(family)

        server.restart()
        assert (server.http.get("/api/v1/experiments/penguins").text, server.health()["computed"]) == (first, 0)
        with waiting_for(server, crawling()) as stream:
            family = psutil.Process(server.process.pid).children(recursive=True)
            server.process.terminate()
            assert "restarting" in stream.read().decode()
        assert server.process.wait(10) == 0
        gone(family)
        assert "Traceback" not in server.log

        (server.data_dir / "cache.sqlite3").write_bytes(os.urandom(20_000))
        server.restart()
        assert (server.http.get("/api/v1/experiments/penguins").text, server.health()["computed"]) == (first, 1)
    finally:
        server.stop()


def test_boosting_starts_no_threads_in_a_worker(small):
    assert small.http.post("/api/v1/runs", json=body("wine", "split", "ridge", splits=1)).status_code == 200
    before = max(worker.num_threads() for worker in small.workers)
    assert small.http.post("/api/v1/runs", json=body("wine", "split", "boosting", splits=1)).status_code == 200
    assert max(worker.num_threads() for worker in small.workers) == before
