"""Uploads on disk: a row in the store for each, and a folder of files.

A row is made before its folder and removed after it. Files are written and flushed first, and count only once the row
names them. So a crash can leave only stray files in a known folder, which `sweep` removes. A folder with no row means
that the store was lost, and is never touched.
"""

import os
import re
import secrets
import shutil
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from leaklab.engine.errors import NotFoundError
from leaklab.settings import MB, Settings
from leaklab.store.database import Database, StorageError

UPLOAD_ID = re.compile(r"[0-9a-f]{32}")
ORIGINAL = "original"
SPARE_BYTES = 32 * MB
"""Disk that uploads leave free, so that the store itself can still be written."""
ABANDONED_SECONDS = 3600
DAY_SECONDS = 86_400


@dataclass(frozen=True)
class Upload:
    id: str
    name: str
    created: float
    expires: float
    file_bytes: int
    table_bytes: int
    options: str
    """The reading options that the person set, as JSON."""
    revision: str | None
    """Names the files of the table as last read. None until a reading has worked."""
    refusal: str | None
    """Why the file could not be read, while there is no revision."""


class Swept(NamedTuple):
    due: list[str]
    """Uploads to delete: expired, unfinished or without files."""
    unlisted: int
    """Folders that the store has no row for."""


class Uploads:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.folder = settings.data_dir / "uploads"

    def path(self, upload_id: str, name: str = "") -> Path:
        if not UPLOAD_ID.fullmatch(upload_id):
            raise self.not_found()
        return self.folder / upload_id / name

    def not_found(self) -> NotFoundError:
        return NotFoundError(
            "There is no table at this address. It was deleted, it has expired, or the link is incomplete. "
            "Upload it again.",
            field="dataset",
        )

    def find(self, upload_id: str) -> Upload:
        # Asked first, so that a wrong id is a plain 404 even where the store cannot be opened.
        if not os.path.isdir(self.path(upload_id)):  # noqa: PTH112  (Path.is_dir raises in a closed folder)
            raise self.not_found()
        with self.database.transaction(write=False) as store:
            row = store.execute("SELECT * FROM uploads WHERE id = ? AND expires > ?", [upload_id, time.time()])
            found = row.fetchone()
        if found is None:
            raise self.not_found()
        return Upload(**found)

    def add(self, file: BinaryIO, name: str) -> Upload:
        """Keep a file's bytes. Until `record_table` or `record_refusal`, the upload counts as unfinished."""
        upload_id, now, size = secrets.token_hex(16), time.time(), file.seek(0, os.SEEK_END)
        with self.database.transaction() as store:
            self._check_quota(store, size)
            store.execute(
                "INSERT INTO uploads (id, name, created, expires, file_bytes) VALUES (?, ?, ?, ?, ?)",
                [upload_id, name, now, now + self.settings.upload_days * DAY_SECONDS, size],
            )
        try:
            with _writing():
                self.folder.mkdir(mode=0o700, exist_ok=True)
                self.path(upload_id).mkdir()
                _flush_folder(self.folder)
            with self.new_file(upload_id, ORIGINAL, size) as kept:
                file.seek(0)
                shutil.copyfileobj(file, kept)
        except StorageError:
            self.discard(upload_id)
            raise
        return self.find(upload_id)

    @contextmanager
    def new_file(self, upload_id: str, name: str, size: int) -> Iterator[BinaryIO]:
        """A file of about `size` bytes that is on disk when the block ends."""
        path = self.path(upload_id, name)
        with _writing():
            if shutil.disk_usage(self.folder).free < size + SPARE_BYTES:
                raise _full("The server's disk is full")
            with path.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            _flush_folder(path.parent)

    def record_table(self, upload_id: str, revision: str, size: int, options: str) -> None:
        """Switch to a revision whose files are complete, and remove the one before."""
        with self.database.transaction() as store:
            old = store.execute("SELECT revision, table_bytes FROM uploads WHERE id = ?", [upload_id]).fetchone()
            if old is None:
                raise self.not_found()
            self._check_quota(store, size - old["table_bytes"])
            store.execute(
                "UPDATE uploads SET revision = ?, table_bytes = ?, options = ?, refusal = NULL WHERE id = ?",
                [revision, size, options, upload_id],
            )
        if old["revision"]:
            self.remove_revision(upload_id, old["revision"])

    def record_refusal(self, upload_id: str, message: str, options: str) -> None:
        with self.database.transaction() as store:
            store.execute(
                "UPDATE uploads SET refusal = ?, options = ? WHERE id = ? AND revision IS NULL",
                [message, options, upload_id],
            )

    def remove_revision(self, upload_id: str, revision: str) -> None:
        with suppress(OSError):
            for path in self.path(upload_id).glob(f"{revision}.*"):
                path.unlink()

    def delete(self, upload_id: str) -> None:
        # Files first: on a full disk, that makes the room that the store needs to forget the row.
        with _writing(), suppress(FileNotFoundError):
            shutil.rmtree(self.path(upload_id))
        with self.database.transaction(erase=True) as store:
            store.execute("DELETE FROM uploads WHERE id = ?", [upload_id])

    def discard(self, upload_id: str) -> None:
        """Delete what can be deleted now. The sweep takes the rest."""
        with suppress(StorageError):
            self.delete(upload_id)

    def sweep(self, *, starting: bool) -> Swept:
        """Remove stray files, and say what else was found.

        While the server runs, an unfinished upload or a stray file may still be on its way, so it gets some time.
        """
        if not any(map(os.path.exists, (self.database.path, self.folder))):
            return Swept([], 0)
        if starting or self.database.damaged:
            self.database.verify()
        now = time.time()
        abandoned = now if starting else now - ABANDONED_SECONDS
        with _writing():
            folders = {path.name for path in self.folder.glob("*") if UPLOAD_ID.fullmatch(path.name)}
            with self.database.transaction(write=False) as store:
                uploads = [Upload(**row) for row in store.execute("SELECT * FROM uploads")]
            # Looked for again, because an upload may have been deleted since the folders were listed.
            unlisted = sum(self.path(name).exists() for name in folders - {upload.id for upload in uploads})
            due = []
            for upload in uploads:
                finished = upload.id in folders and (upload.revision or upload.refusal)
                if upload.expires <= now or (not finished and upload.created <= abandoned):
                    due.append(upload.id)
                    continue
                for path in self.path(upload.id).glob("*"):
                    with suppress(FileNotFoundError):
                        if path.stem not in (ORIGINAL, upload.revision) and path.stat().st_mtime <= abandoned:
                            path.unlink()
        return Swept(due, unlisted)

    def _check_quota(self, store: sqlite3.Connection, more: int) -> None:
        used = store.execute("SELECT total(file_bytes + table_bytes) FROM uploads").fetchone()[0]
        if more > 0 and used + more > self.settings.upload_quota_mb * MB:
            raise _full(f"This table does not fit in the {self.settings.upload_quota_mb:,} MB kept for all uploads")


def _full(cause: str) -> StorageError:
    return StorageError(
        f"{cause}. Nothing already stored is harmed. Delete a table that you no longer need, send a smaller one, "
        "or ask whoever runs the lab for more room.",
        field="file",
    )


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # Only the system's own words: the error's full text holds a path, and so an id.
        raise _full(f"The server could not write to its data folder ({error.strerror})") from None


def _flush_folder(folder: Path) -> None:
    """A new file's name is safe from a power cut only once its folder is flushed too."""
    if sys.platform != "win32":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
