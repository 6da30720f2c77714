"""Nobody's heavy work holds up somebody else's."""

import asyncio
import json
from contextlib import ExitStack

import httpx
from playwright.sync_api import expect

from leaklab.lab.jobs.lane import Lane, Priority, Turn
from tests.auditing.tables import as_csv, clean
from tests.lab.uploads.sending import upload
from tests.support.browsing import settled, visit
from tests.support.building import block, body, slow_body
from tests.support.loops import awaited
from tests.support.server import wait_until


def hold(server, stack, browser, seed):
    """Starts a run that takes minutes, and returns its lines."""
    before, headers = (
        sum(server.health()[state] for state in ("running", "waiting")),
        {"Cookie": f"leaklab_browser={browser}"},
    )
    stream = stack.enter_context(
        server.http.stream("POST", "/api/v1/runs/stream", json=slow_body(seed), headers=headers)
    )
    wait_until(lambda: sum(server.health()[state] for state in ("running", "waiting")) > before)
    return (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))


def test_one_browser_gives_up_a_worker_and_a_table_is_read_meanwhile(server):
    wait_until(lambda: server.health()["running"] == 0)
    with ExitStack() as stack, httpx.Client(base_url=server.url, timeout=25, trust_env=False) as other:
        kept = [hold(server, stack, "greedy", seed) for seed in (1, 2)]
        assert upload(other, as_csv(clean(30_000)))
        slow_but_brief = body("wine", "split", block("svm", kernel="linear"), splits=1, seed=321)
        assert other.post("/api/v1/runs", json=slow_but_brief).status_code == 200
        wait_until(lambda: server.health()["running"] == 2)
        kept += [hold(server, stack, browser, seed) for seed, browser in ((3, "second"), (4, "third"))]
        assert next(standing for standing in kept[-1] if standing["place"] == 1)["done"] is None
    wait_until(lambda: server.health()["running"] == 0)


def served(*asked):
    """The order in which a lane of one worker serves these, when all wait at once."""

    async def play():
        lane, order = Lane(["worker"], capacity=50, per_browser=12), []

        async def work(turn):
            await asyncio.sleep(0.001)
            order.append(turn.client)

        turns = [Turn(client, seconds, lane, *priority) for client, seconds, *priority in [("busy", 1), *asked]]
        await asyncio.gather(*(lane.run(turn, lambda _, turn=turn: work(turn)) for turn in turns))
        return "".join(order[1:])

    return awaited(play())


def test_a_pages_jobs_keep_their_place_and_a_flood_takes_turns():
    assert served(*((client, 0.1) for client in "aaab")) == "aaab"
    assert served(*((client, 0.1) for client in "aaaaaabc")) == "abcaaaaa"
    assert served(("a", 0.9), ("b", 0.01), ("w", 9, Priority.WARM_UP)) == "wba"


def test_everybodys_opened_split_goes_before_anybodys_later_ones():
    assert served(("a", 0.01, Priority.LATER), ("b", 0.9), ("c", 0.5, Priority.LATER), ("d", 0.9)) == "bdac"


def test_an_upload_that_meets_a_full_queue_is_sent_again(page, tmp_path):
    (tmp_path / "mine.csv").write_bytes(as_csv(clean(40)))
    visit(page, "/datasets")
    full = {"status": 503, "headers": {"Retry-After": "1", "X-Leaklab-Repeatable": "true"}}
    page.route("**/datasets", lambda route: route.fulfill(**full), times=1)
    page.locator("#file").set_input_files(tmp_path / "mine.csv")
    expect(settled(page).locator("h1")).to_contain_text("mine.csv")
