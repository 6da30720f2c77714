"""What holds across the life of a server: a kill, expiry, the quota, a bad data folder, and uploads turned off."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import psutil
import pytest

from leaklab.lab.settings import Settings
from leaklab.lab.web.app import create_app
from tests.auditing.tables import as_csv, clean
from tests.lab.uploads.sending import run, send, upload
from tests.support.loops import awaited
from tests.support.server import Server, wait_until


def query(path, statement, *values):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement, values).fetchall()


def cached_results(server, upload_id):
    return query(server.data_dir / "cache.sqlite3", "SELECT count(*) FROM results WHERE owner = ?", upload_id)[0][0]


def files(server):
    return {path.name for path in (server.data_dir / "uploads").iterdir() if path.suffix != ".part"}


def files_of(server, upload_id):
    rows = query(server.data_dir / "leaklab.sqlite3", "SELECT key FROM upload_files WHERE upload = ?", upload_id)
    return {key for (key,) in rows}


def test_deleting_takes_the_files_and_the_cached_results(server, http):
    upload_id = upload(http, clean(43))
    assert len(own := files_of(server, upload_id) & files(server)) == 3
    assert run(http, upload_id).status_code == 200
    wait_until(lambda: cached_results(server, upload_id))
    assert http.delete(f"/api/v1/datasets/{upload_id}").status_code == 204
    assert not own & files(server) and not cached_results(server, upload_id)
    assert run(http, upload_id).status_code == http.delete(f"/api/v1/datasets/{upload_id}").status_code == 404


@pytest.mark.slow
def test_a_kill_then_expiry_then_the_quota(tmp_path):
    with Server(tmp_path) as server:
        kept, old = upload(server.http, clean(40)), upload(server.http, clean(50))
        score = run(server.http, kept).json()["mean"]
        run(server.http, old)
        wait_until(lambda: cached_results(server, old))

        # Stopped workers hold the third upload between its file being written and being read.
        workers = server.workers
        for worker in workers:
            worker.suspend()
        with ThreadPoolExecutor() as pool, httpx.Client(base_url=server.url, trust_env=False) as other:
            unanswered = pool.submit(send, other, clean(60))
            wait_until(lambda: len(files(server)) == 7)
            server.stop(kill=True)
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
            assert isinstance(unanswered.exception(), httpx.TransportError)

        query(server.data_dir / "leaklab.sqlite3", "UPDATE uploads SET expires = 1 WHERE id = ?", old)
        server.settings |= {"upload_days": 1.5 / 86_400, "upload_quota_mb": 1}
        server.start()
        assert files(server) == files_of(server, kept) and not cached_results(server, old)
        assert run(server.http, kept).json()["mean"] == score

        refused = send(server.http, as_csv(clean(30_000)))
        assert refused.status_code == 503 and "1 MB" in refused.json()["detail"] and "retry-after" in refused.headers
        brief = upload(server.http, clean(40))
        wait_until(lambda: files(server) == files_of(server, kept))
        assert run(server.http, brief).status_code == 404
        assert "Unexpected" not in server.log and old not in server.log


@pytest.mark.slow
def test_a_data_folder_that_cannot_be_written_stops_only_uploads(tmp_path):
    (tmp_path / "file").touch()
    with Server(tmp_path, data_dir=tmp_path / "file" / "data") as server:
        refused = send(server.http, clean(40))
        assert refused.status_code == 503 and "data folder" in refused.json()["detail"]
        page = server.http.post("/datasets", data={"pasted": "a,b\n1,2"})
        assert "data folder" in page.text and "a,b\n1,2" in page.text
        assert server.http.get(f"/api/v1/datasets/{'0' * 32}").status_code == 404
        assert server.http.post("/api/v1/audits", json={"dataset": "wine", "splits": 2}).status_code == 200


@pytest.mark.parametrize(
    ("content", "words"), [(b"", "no record of 1 file"), (b"x" * 9000, "is damaged")], ids=["lost", "damaged"]
)
def test_a_lost_or_damaged_store_shows_in_the_log_and_the_health_check(tmp_path, caplog, content, words):
    original = tmp_path / "uploads" / ("a" * 32) / "original"
    original.parent.mkdir(parents=True)
    original.touch()
    (tmp_path / "leaklab.sqlite3").write_bytes(content)

    async def start():
        app = create_app(Settings(data_dir=tmp_path, workers=1))
        await app.state.services.uploads.sweep(starting=True)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1") as http:
            return (await http.get("/healthz")).raise_for_status().json()["store"]

    store = awaited(start())
    assert store["state"] == "damaged" and words in store["detail"] and words in caplog.text and original.exists()


def test_a_sound_store_is_reported_as_sound(server):
    assert server.health()["store"] == {"state": "ok", "detail": None}


def test_uploads_can_be_turned_off(tmp_path):
    async def ask():
        transport = httpx.ASGITransport(create_app(Settings(data_dir=tmp_path, uploads=False)))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as http:
            pasted = await http.post("/datasets", data={"pasted": "a\n1"})
            return await send(http, clean(40)), pasted, (await http.get("/datasets")).text

    sent, pasted, page = awaited(ask())
    assert sent.status_code == pasted.status_code == 403 and "turned off" in sent.json()["detail"]
    assert "turned off" in page and 'type="file"' not in page and "/datasets/patients/audit" in page
    assert list(tmp_path.iterdir()) == []
