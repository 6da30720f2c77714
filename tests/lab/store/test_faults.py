"""A store that is full, stalled or somebody else's."""
# ruff: noqa: S608

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
import sqlalchemy as sa

from leaklab.lab.store import migrations
from leaklab.lab.store import postgres as driver
from leaklab.lab.store.database import StorageError
from leaklab.lab.store.tables import lab_secrets
from tests.support.server import wait_until


def test_a_full_disk_shows_until_there_is_room(new_store, monkeypatch):
    database = new_store("sqlite")().database
    with pytest.raises(StorageError), database.writing("secrets") as store:
        store.exec_driver_sql("PRAGMA max_page_count = 1")
        store.execute(lab_secrets.insert().values(name="large", value="x" * 100_000))
    with database.reading():
        assert database.is_full()
    with database.writing("secrets"):
        pass
    assert not database.is_full()
    monkeypatch.setattr(shutil, "disk_usage", lambda path, real=shutil.disk_usage: real(path)._replace(free=4096))
    assert database.is_full()


def test_a_new_file_is_waited_for_while_another_server_sets_it_up(new_store):
    database = new_store("sqlite")().database
    with closing(sqlite3.connect(database.path, isolation_level=None, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        (letting_go := threading.Timer(0.5, other.rollback)).start()
        try:
            database.open()
        finally:
            letting_go.join()
    with database.reading() as store:
        assert store.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_a_stalled_writer_holds_up_only_its_own_lock_and_not_for_long(new_store, monkeypatch):
    monkeypatch.setattr(driver, "STALL_SECONDS", 3)
    open_store = new_store("postgres")
    stalled, other, waiting = open_store(), open_store(), threading.Semaphore(0)
    code = other.rooms.create()[0]

    def join():
        waiting.release()
        return other.rooms.join(code, None)

    with pytest.raises(StorageError), ThreadPoolExecutor(12) as threads, stalled.database.writing(f"room {code}") as db:
        joins = [threads.submit(join) for _ in range(12)]
        assert all(waiting.acquire() for _ in joins)
        assert not other.rooms.is_locked(other.rooms.create()[0]) and not any(one.done() for one in joins)
        wait_until(lambda: all(one.done() for one in joins))
        db.exec_driver_sql("SELECT 1")
    assert sorted(one.result()[0].number for one in joins) == list(range(1, 13))


@pytest.mark.parametrize(
    "theirs",
    [
        "CREATE TABLE alembic_version AS SELECT '1975ea83b712' AS version_num",
        "CREATE TABLE alembic_version AS SELECT '3' AS version_num",
        "CREATE TABLE students (name text)",
    ],
)
def test_another_programs_database_is_left_alone(postgres, theirs):
    with psycopg.connect(url := postgres.new_database(), autocommit=True) as connection:
        connection.execute(theirs)
        with closing(driver.PostgresDatabase(url)) as database, pytest.raises(StorageError, match="another program"):
            database.open()
        assert connection.execute("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").fetchone() == (1,)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_utf8_is_named(postgres, encoding):
    with psycopg.connect(postgres.address(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {encoding}_store ENCODING '{encoding}' TEMPLATE template0")
    database = driver.PostgresDatabase(postgres.address(f"{encoding.lower()}_store"))
    with closing(database), pytest.raises(StorageError, match=f"{encoding}.*createdb"):
        database.open()


def test_postgres_keeps_the_files_of_format_4(new_store):
    lab, upload_id = new_store("postgres")(), "a" * 32
    engine = sa.create_engine(lab.settings.database_url.replace("://", "+psycopg://"), poolclass=sa.NullPool)
    with engine.begin() as old:
        migrations.upgrade(old, 0, to=4)
        columns = "id, name, created, expires, file_bytes, table_bytes, options, refusal"
        old.exec_driver_sql(f"INSERT INTO uploads ({columns}) VALUES ('{upload_id}', 't', 1, 9e9, 4, 0, '{{}}', 'no')")
        for piece in ("1, 1, 'cd'", "0, 1, 'ab'"):
            old.exec_driver_sql(f"INSERT INTO upload_files VALUES ('{upload_id}', 'original', {piece})")
    lab.sweep(starting=True)
    assert lab.uploads.read(upload_id, "original") == b"abcd"
    lab.uploads.delete(upload_id)
    assert lab.files == []
