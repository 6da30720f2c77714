"""The whole store as one zip file, which either database can write and either can read."""

import json
import os
import secrets
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

import sqlalchemy as sa

from leaklab.errors import LabError
from leaklab.lab.store import tables
from leaklab.lab.store.database import Database
from leaklab.lab.store.migrations import FORMAT
from leaklab.lab.store.sqlite import SqliteDatabase
from leaklab.lab.store.uploads import Upload, Uploads

MANIFEST = "leaklab-backup.json"
SAVED = [table for table in tables.metadata.sorted_tables if table is not tables.file_pieces]
TRIES = 3


def back_up(uploads: Uploads, path: Path) -> Counter[str]:
    """From one moment, while the lab runs. Returns the rows by table."""
    if path.exists() and path.stat().st_size and not _is_backup(path):
        raise LabError(f"{path} exists and is not a backup, so it was left alone. Name another file.")
    for tries_left in reversed(range(TRIES)):
        try:
            with _appearing_whole(path) as file:
                counts = _write(uploads, file, skip_missing=not tries_left)
            break
        except FileNotFoundError:
            # A folder has no snapshot: someone deleted a table, or read it again, in the meantime.
            if not tries_left:
                raise
    return counts


@contextmanager
def _appearing_whole(path: Path) -> Iterator[IO[bytes]]:
    """Where the system allows, the file has no name until it is whole, so that not even a kill leaves a part of it."""
    part, nameless = path.with_name(f"{path.name}.{secrets.token_hex(4)}"), _nameless_file(path.parent)
    try:
        with open(nameless or part, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless:
                # With a descriptor, Python calls linkat, which alone follows this link.
                os.link(f"/proc/self/fd/{nameless}", part, src_dir_fd=nameless)
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def _nameless_file(folder: Path) -> int | None:
    try:
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600) if sys.platform == "linux" else None
    except OSError:
        return None


def _is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except zipfile.BadZipFile:
        return False


@contextmanager
def _snapshot(database: Database) -> Iterator[sa.Connection]:
    """Of SQLite a copy is read. An older lab may still be serving the store, and a long reader delays erasing."""
    if isinstance(database, SqliteDatabase):
        with closing(database.nameless_copy()) as copy, copy.reading() as store:
            yield store
    elif (found := database.stored_format()) < FORMAT:
        raise LabError(f"The store has format {found}, from an older Leak Lab. Make the backup with that one.")
    else:
        with database.reading() as store:
            yield store


def _write(uploads: Uploads, file: IO[bytes], *, skip_missing: bool) -> Counter[str]:
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        _snapshot(uploads.database) as store,
    ):
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT}))
        saved = {table: [dict(row) for row in store.execute(table.select()).mappings()] for table in SAVED}
        names = {row["id"]: one.file_names for row in saved[tables.uploads] if (one := Upload(**row)).is_finished}
        files = [row for row in saved[tables.upload_files] if row["name"] in names.get(row["upload"], ())]
        gone = set()
        for key in {row["key"] for row in files}:
            try:
                archive.writestr(f"uploads/{key}", uploads.files.read(key, store))
            except FileNotFoundError:
                if not skip_missing:
                    raise
                gone.add(key)
        missing = {row["upload"] for row in files if row["key"] in gone}
        saved[tables.uploads] = [
            row for row in saved[tables.uploads] if row["id"] in names and row["id"] not in missing
        ]
        saved[tables.upload_files] = [row for row in files if row["upload"] not in missing]
        for table, rows in saved.items():
            archive.writestr(f"tables/{table.name}.json", json.dumps(rows))
    return Counter({table.name: len(rows) for table, rows in saved.items()} | {"missing": len(missing)})
