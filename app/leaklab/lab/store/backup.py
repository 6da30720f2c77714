"""The whole store as one zip file, which either database can write and either can read."""

import io
import json
import os
import re
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from leaklab.errors import LabError
from leaklab.lab.store import tables
from leaklab.lab.store.database import Database
from leaklab.lab.store.files import UPLOAD_ID
from leaklab.lab.store.migrations import FORMAT
from leaklab.lab.store.sqlite import SqliteDatabase
from leaklab.lab.store.uploads import Upload, Uploads

MANIFEST = "leaklab-backup.json"
SAVED = [table for table in tables.metadata.sorted_tables if table is not tables.upload_files]
TRIES = 3
NOT_WHOLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, sa.exc.StatementError)

Row = dict[str, Any]


def back_up(uploads: Uploads, path: Path) -> Counter[str]:
    """From one moment, while the lab runs. The file appears only when it is whole. Returns the rows by table."""
    if path.exists() and path.stat().st_size and not _is_backup(path):
        raise LabError(f"{path} exists and is not a backup, so it was left alone. Name another file.")
    for tries_left in reversed(range(TRIES)):
        handle, unfinished = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.")
        try:
            with os.fdopen(handle, "wb") as file:
                counts = _write(uploads, file, skip_missing=not tries_left)
                file.flush()
                os.fsync(file.fileno())
            Path(unfinished).replace(path)
            break
        except FileNotFoundError:
            # A folder has no snapshot: someone deleted a table, or read it again, in the meantime.
            if not tries_left:
                raise
        finally:
            Path(unfinished).unlink(missing_ok=True)
    return counts


def _is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except zipfile.BadZipFile:
        return False


@contextmanager
def _reading_as_it_is(database: Database) -> Iterator[sa.Connection]:
    """An older lab may still be serving this store, so only a copy of it is migrated."""
    if (found := database.stored_format()) >= FORMAT:
        with database.reading() as store:
            yield store
    elif isinstance(database, SqliteDatabase):
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(database.copy_into(Path(folder))) as copy,
            copy.reading() as store,
        ):
            yield store
    else:
        raise LabError(f"The store has format {found}, from an older Leak Lab. Make the backup with that one.")


def _write(uploads: Uploads, file: Any, *, skip_missing: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        _reading_as_it_is(uploads.database) as store,
    ):
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT}))
        for table in SAVED:
            rows = [dict(row) for row in store.execute(table.select()).mappings()]
            if table is tables.uploads:
                finished = [row for row in rows if Upload(**row).is_finished]
                rows = [row for row in finished if _add_files(archive, uploads, store, Upload(**row), skip_missing)]
                counts["missing"] = len(finished) - len(rows)
            archive.writestr(f"tables/{table.name}.json", json.dumps(rows))
            counts[table.name] = len(rows)
    return counts


def _add_files(archive: zipfile.ZipFile, uploads: Uploads, store: sa.Connection, upload: Upload, skip: bool) -> bool:
    try:
        for name in upload.file_names:
            archive.writestr(f"uploads/{upload.id}/{name}", uploads.files.read(upload.id, name, store))
    except FileNotFoundError:
        if not skip:
            raise
        return False
    return True


def restore(uploads: Uploads, path: Path, *, replace: bool = False) -> Counter[str]:
    """All or nothing. What the store already has stays as it is, and counts as `kept`, unless `replace` is set."""
    try:
        with zipfile.ZipFile(path) as archive:
            if (found := json.loads(archive.read(MANIFEST))["format"]) > FORMAT:
                raise LabError(f"This backup has format {found}, from a newer Leak Lab. Upgrade Leak Lab to read it.")
            if archive.testzip() is not None:
                raise zipfile.BadZipFile
            saved = {table: _saved_rows(archive, table, is_older=found < FORMAT) for table in SAVED}
            _check_files(archive, saved[tables.uploads])
            with uploads.database.writing("uploads", news=("all", "")) as store:
                return _insert(archive, uploads, store, saved, replace)
    except NOT_WHOLE:
        raise LabError(f"{path} is not a whole backup made by `leaklab backup`. Nothing was changed.") from None


def _saved_rows(archive: zipfile.ZipFile, table: sa.Table, *, is_older: bool) -> list[Row]:
    """An older backup lacks the tables that came after it."""
    name = f"tables/{table.name}.json"
    return [] if is_older and name not in archive.namelist() else list(json.loads(archive.read(name)))


def _check_files(archive: zipfile.ZipFile, rows: list[Row]) -> None:
    """Ids and revisions become paths, so they must be such as the lab makes."""
    for upload in (Upload(**row) for row in rows):
        if not UPLOAD_ID.fullmatch(upload.id) or not re.fullmatch(r"\w*", upload.revision or "", re.ASCII):
            raise ValueError
        for name in upload.file_names:
            archive.getinfo(f"uploads/{upload.id}/{name}")


def _insert(
    archive: zipfile.ZipFile, uploads: Uploads, store: sa.Connection, saved: dict[sa.Table, list[Row]], replace: bool
) -> Counter[str]:
    counts: Counter[str] = Counter()
    kept: dict[sa.Table, set[str]] = {}
    for table, rows in saved.items():
        if owner := next(iter(table.foreign_keys), None):
            rows = [row for row in rows if row[owner.parent.name] not in kept[owner.column.table]]
        else:
            (key,) = table.primary_key
            present = set(store.scalars(sa.select(key))) & {row[key.name] for row in rows}
            for name in present if replace else ():
                store.execute(table.delete().where(key == name))
            kept[table] = set() if replace else present
            rows = [row for row in rows if row[key.name] not in kept[table]]
            if table is not tables.ended_rooms:
                counts["kept"] += len(kept[table])
        if rows:
            store.execute(table.insert(), rows)
        counts[table.name] = len(rows)
    for upload in (Upload(**row) for row in saved[tables.uploads] if row["id"] not in kept[tables.uploads]):
        uploads.files.begin(upload.id)
        for name in upload.file_names:
            content = archive.read(f"uploads/{upload.id}/{name}")
            uploads.files.write(upload.id, name, io.BytesIO(content), len(content), store)
    return counts
