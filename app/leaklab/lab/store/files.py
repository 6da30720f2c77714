"""Stored bytes, by key: in a folder beside SQLite, or in PostgreSQL itself. A missing file is an OSError.

A key is the SHA-256 of the bytes, so equal files are kept once. Those from before format 5 have `UPLOAD/NAME`.
"""

import errno
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import sqlalchemy as sa

from leaklab.lab.settings import MB
from leaklab.lab.store.database import QUOTA_LOCK, SPARE_BYTES, Database, StorageError
from leaklab.lab.store.tables import file_pieces, upload_files

UPLOAD_ID = re.compile(r"[0-9a-f]{32}")
KEY = re.compile(r"[0-9a-f]{64}|[0-9a-f]{32}/(original|\w+\.(npz|json))", re.ASCII)
PIECE_BYTES = MB


def no_room(cause: str) -> StorageError:
    return StorageError(
        f"{cause}. Nothing already stored is harmed. Delete a table that you no longer need, send a smaller one, "
        "or ask whoever runs the lab for more room.",
        field="file",
    )


class FolderFiles:
    def __init__(self, database: Database, folder: Path) -> None:
        self.database, self.folder = database, folder

    def may_have_any(self) -> bool:
        """False makes a wrong id a plain 404, even where the store cannot be opened."""
        return os.path.isdir(self.folder)  # noqa: PTH112  (Path.is_dir raises in a closed folder)

    def keys(self) -> set[str]:
        with _writing():
            paths = (*self.folder.glob("*"), *self.folder.glob("*/*"))
            return set(filter(KEY.fullmatch, (path.relative_to(self.folder).as_posix() for path in paths)))

    def write(self, key: str, content: IO[bytes], size: int) -> None:
        """It appears whole or not at all. Bytes that are there already take as long, so the time gives nothing away."""
        path, part = self.folder / key, self.folder / f"{secrets.token_hex(8)}.part"
        try:
            with _writing():
                self.folder.mkdir(mode=0o700, exist_ok=True)
                if shutil.disk_usage(self.folder).free < size + SPARE_BYTES:
                    raise OSError(errno.ENOSPC, "the disk is full")
                with part.open("wb") as file:
                    shutil.copyfileobj(content, file)
                    file.flush()
                    os.fsync(file.fileno())
            with self.database.writing(QUOTA_LOCK) as store:
                if is_wanted := store.execute(upload_files.select().filter_by(key=key).limit(1)).first():
                    path.parent.mkdir(exist_ok=True)
                    part.replace(path)
            if not is_wanted:
                raise FileNotFoundError
            with _writing():
                for folder in {path.parent, self.folder}:
                    _flush_folder(folder)
        finally:
            with suppress(OSError):
                part.unlink()

    def read(self, key: str, _: sa.Connection | None = None) -> bytes:
        return (self.folder / key).read_bytes()

    def remove(self, key: str, _: sa.Connection) -> None:
        with _writing(), suppress(FileNotFoundError):
            if key.endswith("/original"):
                shutil.rmtree((self.folder / key).parent)
            else:
                (self.folder / key).unlink()

    def remove_unfinished(self, before: float) -> None:
        for part in self.folder.glob("*.part"):
            with suppress(OSError):
                if part.stat().st_mtime <= before:
                    part.unlink()


class DatabaseFiles:
    """In pieces, so that no statement carries a whole table."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def may_have_any(self) -> bool:
        return True

    def keys(self) -> set[str]:
        with self.database.reading() as store:
            return set(store.scalars(sa.select(file_pieces.c.key).filter_by(piece=0)))

    def write(self, key: str, content: IO[bytes], size: int) -> None:
        with self.database.writing(key) as store:
            # If its upload was not deleted while it was on its way, a deletion now has to wait.
            if not store.execute(upload_files.select().filter_by(key=key).with_for_update(read=True)).first():
                raise FileNotFoundError
            store.execute(file_pieces.delete().filter_by(key=key))
            for piece in range(size // PIECE_BYTES + 1):
                store.execute(file_pieces.insert(), {"key": key, "piece": piece, "content": content.read(PIECE_BYTES)})

    def read(self, key: str, store: sa.Connection | None = None) -> bytes:
        if store is None:
            with self.database.reading() as connection:
                return self.read(key, connection)
        if not (pieces := store.scalars(sa.select(file_pieces.c.content).filter_by(key=key).order_by("piece")).all()):
            raise FileNotFoundError
        return b"".join(pieces)

    def remove(self, key: str, store: sa.Connection) -> None:
        store.execute(file_pieces.delete().filter_by(key=key))

    def remove_unfinished(self, before: float) -> None:
        pass


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # Only the system's own words: the error's full text holds a path.
        raise no_room(f"The server could not write to its data folder ({error.strerror})") from None


def _flush_folder(folder: Path) -> None:
    """A new file's name is safe from a power cut only once its folder is flushed too."""
    if sys.platform != "win32":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
