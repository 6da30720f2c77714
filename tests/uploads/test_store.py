"""The store and the catalog, without a server."""

import errno
import io
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pandas as pd
import pytest

from leaklab.datasets.catalog import Catalog
from leaklab.datasets.reading import ReadOptions, read_table
from leaklab.engine.errors import LabError, NotFoundError
from leaklab.settings import Settings
from leaklab.store.database import Database, StorageError
from leaklab.store.uploads import Uploads

TABLE = """n,x,word,seen,blank
9007199254740993,0.1,"é, ""a"" b",2024-01-31 10:00,
2,,,,
3,1e-300,=1+1,1999-12-01,
""".encode()
KILLED_WRITER = """
import io, os, sys
from leaklab.settings import Settings
from leaklab.store.database import Database
from leaklab.store.uploads import Uploads

settings = Settings(data_dir=sys.argv[1])
uploads = Uploads(settings, Database(settings.data_dir))
uploads.add(io.BytesIO(b"never,read"), "unfinished")
with uploads.new_file(sys.argv[2], "next.npz", 4) as file:
    file.write(b"half")
    file.flush()
    os._exit(9)
"""


class Lab:
    def __init__(self, folder, **settings):
        settings = Settings(data_dir=folder, **settings)
        self.uploads, self.catalog = Uploads(settings, Database(folder)), Catalog(settings)

    def add(self, content=TABLE):
        upload_id = self.uploads.add(io.BytesIO(content), "table.csv").id
        self.read(upload_id, "first")
        return upload_id

    def read(self, upload_id, revision, **options):
        size = self.catalog.uploaded.read(upload_id, ReadOptions(**options), revision)
        self.uploads.record_table(upload_id, revision, size, "{}")

    def sweep(self, starting):
        for upload_id in self.uploads.sweep(starting=starting).due:
            self.uploads.delete(upload_id)

    @property
    def files(self):
        return sorted(self.uploads.folder.rglob("*"))


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.mark.parametrize("content", [TABLE, b"a\nx\n", b"a,b\n1,2\n"])
def test_a_stored_table_is_the_table_that_was_read(lab, content):
    pd.testing.assert_frame_equal(lab.catalog.load(lab.add(content)).frame, read_table(content, ReadOptions()).frame)


def test_another_process_s_cache_notices_a_new_reading_expiry_and_deletion(lab, tmp_path, monkeypatch):
    upload_id, other = lab.add(), Lab(tmp_path).catalog
    before = other.load(upload_id)
    lab.read(upload_id, "second", header=False)
    assert len(other.load(upload_id).frame) == other.info(upload_id).rows == 4
    assert other.info(upload_id).fingerprint != before.info.fingerprint
    assert [path.name for path in lab.files[1:]] == ["original", "second.json", "second.npz"]
    with monkeypatch.context() as later, pytest.raises(NotFoundError):
        later.setattr(time, "time", lambda now=time.time(): now + 7 * 86_400)  # noqa: B008
        other.info(upload_id)
    lab.uploads.delete(upload_id)
    with pytest.raises(NotFoundError):
        other.load(upload_id)


def test_a_death_in_mid_write_loses_nothing_and_leaves_no_junk(lab, tmp_path):
    upload_id = lab.add()
    before = lab.files
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path, upload_id]).returncode == 9
    lab.sweep(starting=False)
    assert len(lab.files) == len(before) + 3, "a running server leaves fresh files alone"
    lab.sweep(starting=True)
    assert lab.files == before and Lab(tmp_path).catalog.info(upload_id).rows == 3


def test_the_quota_refuses_what_does_not_fit_until_room_is_made(tmp_path):
    lab, large = Lab(tmp_path, upload_quota_mb=1), b"a\n" + b"1.2345678901\n" * 35_000
    first = lab.add(large)
    before = lab.files
    with pytest.raises(StorageError, match="1 MB"):
        lab.add(large)
    assert lab.files == before
    lab.uploads.delete(first)
    assert lab.catalog.info(lab.add(large)).rows == 35_000


def test_a_full_disk_refuses_and_harms_nothing(lab, monkeypatch):
    upload_id = lab.add()
    before = lab.files

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device", upload_id)

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StorageError, match="No space left") as refusal:
        lab.add()
    assert lab.files == before and upload_id not in refusal.value.message
    with pytest.raises(StorageError):
        lab.read(upload_id, "second", header=False)
    assert len(lab.catalog.load(upload_id).frame) == 3


def test_a_damaged_table_says_so_and_can_be_read_again(lab):
    upload_id = lab.add()
    lab.uploads.path(upload_id, "first.npz").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(LabError, match="damaged"):
        lab.catalog.load(upload_id)
    lab.read(upload_id, "second")
    assert len(lab.catalog.load(upload_id).frame) == 3


@pytest.mark.parametrize("loss", ["missing", "empty", "overwritten", "one bad page"])
def test_no_file_is_deleted_because_the_store_is_lost(lab, tmp_path, loss):
    lab.add()
    before, store = lab.files, lab.uploads.database.path
    lab.uploads.database.close()
    lab.catalog.close()
    whole = store.read_bytes()
    store.unlink()
    if loss != "missing":
        store.write_bytes({"empty": b"", "overwritten": b"x" * 9000}.get(loss, whole[:-4096] + b"x" * 4096))
    restarted = Lab(tmp_path)
    for starting in (True, False):
        if loss in ("missing", "empty"):
            assert restarted.uploads.sweep(starting=starting) == ([], 1)
        else:
            with pytest.raises(StorageError, match="is damaged"):
                restarted.sweep(starting)
    assert lab.files == before
    restarted.uploads.database.close()
    store.write_bytes(whole)
    assert Lab(tmp_path).catalog.info(before[0].name).rows == 3


def test_a_deleted_tables_name_is_in_none_of_the_stores_files(lab, tmp_path):
    def stored():
        return b"".join(path.read_bytes() for path in tmp_path.glob("leaklab.sqlite3*"))

    upload_id = lab.add()
    assert b"table.csv" in stored()
    lab.uploads.delete(upload_id)
    assert b"table.csv" not in stored()


def test_a_newer_format_is_refused_and_left_as_it_is(lab, tmp_path):
    upload_id = lab.add()
    with closing(sqlite3.connect(lab.uploads.database.path)) as store:
        store.execute("PRAGMA user_version = 999")
    older, before = Lab(tmp_path), lab.files
    for attempt in (older.add, lambda: older.catalog.info(upload_id), lambda: older.sweep(starting=True)):
        with pytest.raises(StorageError, match="newer Leak Lab"):
            attempt()
    assert lab.files == before


@pytest.mark.parametrize("name", ["..", "../leaklab.sqlite3", "0" * 32, "A" * 32, ""])
def test_only_a_real_id_reaches_anything(lab, name):
    lab.add()
    with pytest.raises(NotFoundError):
        lab.uploads.find(name)
