"""Two replicas on one PostgreSQL, behind nginx with the settings that the second compose file uses."""

import os
import re
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import pytest
from playwright.sync_api import expect

from tests.auditing.tables import clean
from tests.lab.rooms.people import Person, open_room
from tests.lab.uploads.sending import run, send, upload
from tests.support.nginx import nginx
from tests.support.postgres import PASSWORD, free_port
from tests.support.project import ROOT
from tests.support.server import Server, wait_until

pytestmark = pytest.mark.slow

SETTINGS = (ROOT / "deploy" / "nginx.conf").read_text()
ASK = {"kind": "predict", "question": "island-by-island"}


@pytest.fixture(scope="module")
def replicas(postgres, tmp_path_factory):
    url = postgres.new_database()
    pair = [Server(tmp_path_factory.mktemp("replica"), database_url=url) for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(Server.start, pair))
    yield pair
    for replica in pair:
        replica.stop()
        assert "Unexpected" not in replica.log and PASSWORD not in replica.log, replica.log[-3000:]
        assert not {"leaklab.sqlite3", "uploads"} & {path.name for path in replica.data_dir.glob("*")}


@pytest.fixture(scope="module")
def front(replicas, tmp_path_factory):
    port, settings = free_port(), re.search(r"\nhttp \{(.*)\}", SETTINGS, re.DOTALL)[1]
    for name, replica in zip(("lab1", "lab2"), replicas, strict=True):
        settings = settings.replace(f"{name}:8000", f"127.0.0.1:{replica.settings['port']}")
    settings += "add_header X-Replica $upstream_addr;"
    with nginx(tmp_path_factory.mktemp("nginx"), settings.replace("listen 8000", f"listen 127.0.0.1:{port}")):
        yield f"http://127.0.0.1:{port}"


def cached_results(replica, upload_id):
    with closing(sqlite3.connect(replica.data_dir / "cache.sqlite3")) as cache:
        return cache.execute("SELECT count(*) FROM results WHERE owner = ?", [upload_id]).fetchone()[0]


def cookie_for(replica, front):
    """A browser's name that nginx sends to this replica."""
    for number in range(200):
        name = f"browser{number}"
        reply = httpx.get(f"{front}/healthz", cookies={"leaklab_browser": name}, trust_env=False)
        if replica.url.endswith(reply.headers["X-Replica"]):
            return {"name": "leaklab_browser", "value": name, "url": front}
    raise AssertionError("nginx sends nobody to this replica")


def test_an_upload_is_shared_and_its_deletion_reaches_every_cache(replicas):
    one, other = replicas
    upload_id = upload(one.http, clean(40))
    assert run(other.http, upload_id).json() == run(one.http, upload_id).json()
    wait_until(lambda: cached_results(other, upload_id))
    assert one.http.delete(f"/api/v1/datasets/{upload_id}").status_code == 204
    assert run(other.http, upload_id).status_code == 404
    wait_until(lambda: not cached_results(other, upload_id))


def test_while_the_database_is_down_the_labs_work_and_then_all_recovers(replicas, postgres):
    one, other = replicas
    teacher, upload_id = open_room(one.http), upload(one.http, clean(40))
    with other.http.stream("GET", f"/api/v1/rooms/{teacher.code}/events", headers=teacher.headers) as stream:
        views = (line for line in stream.iter_lines() if line.startswith("data:"))
        assert '"locked":false' in next(views)
        postgres.stop()
        try:
            for path in ("/labs/penguins?seed=77&splits=2", "/lessons/fit-transform", "/builder"):
                assert one.http.get(path).status_code == 200
            for refused in (
                teacher("GET"),
                run(other.http, upload_id),
                send(one.http, clean(30)),
                one.http.get("/class/BCDFG"),
            ):
                assert (refused.status_code, "cannot be reached" in refused.text) == (503, True)
            assert one.health()["store"]["state"] == "unusable"
        finally:
            postgres.start()
        assert teacher("PATCH", "", {"locked": True}).status_code == run(other.http, upload_id).status_code == 200
        assert '"locked":true' in next(views)
    wait_until(lambda: [replica.health()["store"]["state"] for replica in replicas] == ["ok", "ok"])


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://lab:{password}@127.0.0.1:{closed}/lab", "Connection refused"),
        ("postgresql://lab:wrong-{password}@127.0.0.1:{open}/postgres", "password authentication failed"),
        ("postgresql://lab:%zz{password}@127.0.0.1:{open}/lab", "cannot be read"),
        ("mysql://lab:{password}@127.0.0.1/lab", "use postgresql://"),
        ("postgresql://lab:{password}@127.0.0.1:{open}/no-driver", "leaklab[postgres]"),
    ],
)
def test_a_wrong_address_or_a_missing_driver_stops_the_start(postgres, tmp_path, url, cause):
    if "no-driver" in url:
        (tmp_path / "psycopg.py").write_text("raise ImportError")
    address = url.format(password=PASSWORD, closed=free_port(), open=postgres.port)
    command = [sys.executable, "-m", "leaklab", "--port", "0", "--data-dir", tmp_path, "--database-url", address]
    ended = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True, timeout=60
    )
    said = ended.stdout + ended.stderr
    assert (ended.returncode > 0, cause in said, PASSWORD in said, "Traceback" in said) == (True, True, False, False), (
        said
    )


def test_a_room_is_played_across_replicas_and_survives_the_loss_of_one(replicas, front, new_page):
    """It ends with a replica that has been restarted, so it comes last."""
    staying, dying = replicas
    teacher = open_room(staying.http)
    teacher("PUT", "/activity", ASK)
    projector, phone = new_page(base_url=front), new_page(360, 740, base_url=front)
    for page, replica in ((projector, staying), (phone, dying)):
        page.context.add_cookies([cookie_for(replica, front)])
    projector.goto(f"/class/{teacher.code}/teach#{teacher.token}")
    phone.goto(f"/class/{teacher.code}")
    phone.get_by_role("button", name="Join").click()
    phone.locator(".ballot button").first.click()
    expect(projector.locator("#screen")).to_contain_text("1 of 1")
    wait_until(lambda: "/votes" in dying.log)
    assert "/votes" not in staying.log

    voters, acknowledged, uploaded = [teacher.admit() for _ in range(60)], [], []

    def keep_sending(action):
        with httpx.Client(base_url=dying.url, trust_env=False) as http, suppress(httpx.TransportError):
            action(http)

    def vote(http):
        for voter in voters:
            Person(http, voter.code, voter.token)("POST", "/votes", {"option": 1}).raise_for_status()
            acknowledged.append(voter)
        # Sent again and again, so that one is under way at the kill.
        while Person(http, voter.code, voter.token)("POST", "/votes", {"option": 1}):
            pass

    def keep_uploading(http):
        while True:
            uploaded.append(upload(http, clean(2000)))

    with ThreadPoolExecutor() as pool:
        sending = [pool.submit(keep_sending, action) for action in (vote, keep_uploading)]
        wait_until(lambda: len(acknowledged) > 10 and uploaded)
        dying.stop(kill=True)
        [future.result() for future in sending]
    assert all(voter.view()["you"]["option"] == 1 for voter in acknowledged)
    assert {run(staying.http, upload_id).status_code for upload_id in uploaded[-2:]} == {200}

    teacher("POST", "/reveal")
    for page in (projector, phone):
        expect(page.locator("#screen")).to_contain_text("The live result")
    dying.start()
