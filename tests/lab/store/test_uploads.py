"""Uploads and the catalog on both databases, without a server."""

import errno
import io
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from leaklab.datasets.reading import ReadOptions, read_table
from leaklab.errors import LabError, NotFoundError
from leaklab.lab.store.database import StorageError
from tests.lab.store.contents import LARGE, TABLE
from tests.support.server import wait_until

KILLED_WRITER = """
import io, os, sys
from leaklab.lab.settings import Settings
from leaklab.lab.store import database_for
from leaklab.lab.store.uploads import Uploads

settings = Settings(data_dir=sys.argv[1], database_url=sys.argv[2])
uploads = Uploads(settings, database_for(settings))
uploads.add(io.BytesIO(b"never,read"), "unfinished")
uploads.write(sys.argv[3], "next.npz", io.BytesIO(b"half"))
os._exit(9)
"""


@pytest.fixture
def open_folder(new_store):
    return new_store("sqlite")


def die_in_mid_write(lab, upload_id):
    place = lab.settings.data_dir, lab.settings.database_url
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, *place, upload_id]).returncode == 9


@pytest.mark.parametrize("content", [TABLE, b"a\nx\n", b"a,b\n1,2\n"])
def test_a_stored_table_is_the_table_that_was_read(lab, content):
    pd.testing.assert_frame_equal(lab.catalog.load(lab.add(content)).frame, read_table(content, ReadOptions()).frame)


def test_another_process_s_cache_notices_a_new_reading_expiry_and_deletion(lab, open_store, monkeypatch):
    upload_id, other = lab.add(), open_store().catalog
    before = other.load(upload_id)
    lab.read(upload_id, "second", header=False)
    assert len(other.load(upload_id).frame) == other.info(upload_id).rows == 4
    assert other.info(upload_id).fingerprint != before.info.fingerprint
    assert len(lab.files) == 3
    with monkeypatch.context() as later, pytest.raises(NotFoundError):
        later.setattr(time, "time", lambda now=time.time(): now + 7 * 86_400)  # noqa: B008
        other.info(upload_id)
    lab.uploads.delete(upload_id)
    with pytest.raises(NotFoundError):
        other.load(upload_id)


def test_a_death_in_mid_write_loses_nothing_and_leaves_no_junk(lab, monkeypatch):
    upload_id = lab.add()
    before = lab.files
    die_in_mid_write(lab, upload_id)
    lab.sweep(starting=False)
    assert len(lab.files) == len(before) + 2, "a running server leaves fresh files alone"
    monkeypatch.setattr(time, "time", lambda now=time.time(): now + 3601)  # noqa: B008
    lab.sweep(starting=False)
    assert lab.files == before and lab.catalog.info(upload_id).rows == 3


def test_a_second_server_leaves_an_upload_in_flight_alone(lab, open_store):
    lab.sweep(starting=True)
    in_flight = lab.uploads.add(io.BytesIO(TABLE), "table.csv").id
    open_store().sweep(starting=True)
    lab.read(in_flight, "first")
    assert lab.catalog.info(in_flight).rows == 3


def test_the_quota_refuses_what_does_not_fit_until_room_is_made(open_store):
    lab = open_store(upload_quota_mb=1)
    first = lab.add(LARGE)
    before = lab.files
    with pytest.raises(StorageError, match="1 MB"):
        lab.add(LARGE)
    assert lab.files == before
    lab.uploads.delete(first)
    assert lab.catalog.info(lab.add(LARGE)).rows == 35_000


def test_the_quota_holds_when_replicas_upload_at_once(open_store):
    replicas = [open_store(upload_quota_mb=1).uploads for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        tries = [pool.submit(uploads.add, io.BytesIO(LARGE + bytes([at])), "t") for at, uploads in enumerate(replicas)]
    assert sorted(type(one.exception()).__name__ for one in tries) == ["NoneType"] * 2 + ["StorageError"] * 4


def test_equal_bytes_are_kept_once_and_go_with_their_last_owner(open_store):
    lab = open_store(upload_quota_mb=2)
    first, *others = (lab.add(LARGE, owner=f"student {number}") for number in range(6))
    copy = lab.catalog.uploaded.copy_for_course(first)
    assert len(lab.files) == 2 + 7, "one original and one table, and a description each"
    for upload_id in (first, *others[1:]):
        lab.uploads.delete(upload_id)
    lab.read(others[0], "second", header=False)
    assert (len(lab.catalog.load(others[0]).frame), len(lab.catalog.load(copy).frame)) == (35_001, 35_000)
    lab.uploads.delete(others[0])
    assert len(lab.files) == 3
    lab.uploads.delete(copy)
    assert lab.files == []


def test_a_full_lab_does_not_tell_whether_it_has_a_file(open_store):
    lab, refusals = open_store(upload_quota_mb=1), set()
    lab.add(LARGE)
    for content in (LARGE, LARGE[::-1]):
        with pytest.raises(StorageError) as refusal:
            lab.uploads.add(io.BytesIO(content), "table.csv")
        refusals.add(refusal.value.message)
    assert len(refusals) == 1


def test_one_browser_leaves_room_for_the_rest(open_store):
    lab = open_store(upload_quota_mb=4)
    first = lab.add(LARGE, owner="greedy")
    with pytest.raises(StorageError, match="1 MB that one browser may keep"):
        lab.add(LARGE + b"1\n", owner="greedy")
    lab.add(LARGE + b"1\n", owner="another")
    lab.uploads.delete(first)
    lab.add(LARGE + b"3\n", owner="greedy")


def test_a_full_disk_refuses_and_harms_nothing(open_folder, monkeypatch):
    lab = open_folder()
    upload_id = lab.add()
    before = lab.files

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device", upload_id)

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StorageError, match="No space left") as refusal:
        lab.add(LARGE)
    assert lab.files == before and upload_id not in refusal.value.message
    with pytest.raises(StorageError):
        lab.read(upload_id, "second", header=False)
    assert len(lab.catalog.load(upload_id).frame) == 3


def test_a_damaged_table_says_so_and_can_be_read_again(lab):
    upload_id = lab.add()
    lab.uploads.write(upload_id, "first.npz", io.BytesIO(b"PK\x03\x04 cut short"))
    with pytest.raises(LabError, match="damaged"):
        lab.catalog.load(upload_id)
    lab.read(upload_id, "second")
    assert len(lab.catalog.load(upload_id).frame) == 3


@pytest.mark.parametrize("loss", ["missing", "empty", "overwritten", "one bad page"])
def test_no_file_is_deleted_because_the_store_is_lost(open_folder, loss):
    lab = open_folder()
    upload_id = lab.add()
    before, store = lab.files, lab.uploads.database.path
    lab.uploads.database.close()
    whole = store.read_bytes()
    store.unlink()
    if loss != "missing":
        store.write_bytes({"empty": b"", "overwritten": b"x" * 9000}.get(loss, whole[:-4096] + b"x" * 4096))
    restarted = open_folder()
    for starting in (True, False):
        if loss in ("missing", "empty"):
            assert restarted.uploads.sweep(starting=starting) == ([], 3)
        else:
            with pytest.raises(StorageError, match="is damaged"):
                restarted.sweep(starting)
    assert lab.files == before
    restarted.uploads.database.close()
    store.write_bytes(whole)
    assert open_folder().catalog.info(upload_id).rows == 3


def test_a_deleted_tables_name_is_in_none_of_sqlites_files(open_folder):
    def stored():
        return b"".join(path.read_bytes() for path in lab.settings.data_dir.glob("leaklab.sqlite3*"))

    lab = open_folder()
    upload_id = lab.add()
    assert b"table.csv" in stored()
    lab.uploads.delete(upload_id)
    assert b"table.csv" not in stored()

    upload_id = lab.add()
    with open_folder().database.reading() as long_reader:
        long_reader.exec_driver_sql("SELECT * FROM uploads").all()
        lab.uploads.delete(upload_id)
        lab.rooms.create()
        assert b"table.csv" in stored(), "the reader holds up the erasing, but no writer"
    wait_until(lambda: b"table.csv" not in stored())


def test_a_newer_format_is_refused_and_left_as_it_is(lab, open_store):
    upload_id = lab.add()
    with lab.database.writing("format") as store:
        store.exec_driver_sql("UPDATE alembic_version SET version_num = '999'")
    older, before = open_store(), lab.files
    for attempt in (older.add, lambda: older.catalog.info(upload_id), lambda: older.sweep(starting=True)):
        with pytest.raises(StorageError, match="newer Leak Lab"):
            attempt()
    assert lab.files == before


@pytest.mark.parametrize("name", ["..", "../leaklab.sqlite3", "0" * 32, "A" * 32, ""])
def test_only_a_real_id_reaches_anything(lab, name):
    lab.add()
    with pytest.raises(NotFoundError):
        lab.uploads.find(name)
