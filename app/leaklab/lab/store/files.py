"""Where an upload's files are: in a folder beside SQLite, or in PostgreSQL itself. A missing one is an OSError."""

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

import sqlalchemy as sa

from leaklab.lab.settings import MB
from leaklab.lab.store.database import Database, StorageError
from leaklab.lab.store.tables import upload_files

UPLOAD_ID = re.compile(r"[0-9a-f]{32}")
SPARE_BYTES = 32 * MB
"""Disk that uploads leave free, so that the store itself can still be written."""
PIECE_BYTES = MB


def no_room(cause: str) -> StorageError:
    return StorageError(
        f"{cause}. Nothing already stored is harmed. Delete a table that you no longer need, send a smaller one, "
        "or ask whoever runs the lab for more room.",
        field="file",
    )


class FolderFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def may_have(self, upload_id: str) -> bool:
        """False makes a wrong id a plain 404, even where the store cannot be opened."""
        return os.path.isdir(self.folder / upload_id)  # noqa: PTH112  (Path.is_dir raises in a closed folder)

    def uploads(self) -> set[str]:
        with _writing():
            return {path.name for path in self.folder.glob("*") if UPLOAD_ID.fullmatch(path.name)}

    def written(self, upload_id: str) -> dict[str, float]:
        """When each of its files was written."""
        times = {}
        for path in (self.folder / upload_id).glob("*"):
            with suppress(FileNotFoundError):
                times[path.name] = path.stat().st_mtime
        return times

    def begin(self, upload_id: str) -> None:
        with _writing():
            self.folder.mkdir(mode=0o700, exist_ok=True)
            (self.folder / upload_id).mkdir(exist_ok=True)
            _flush_folder(self.folder)

    def write(self, upload_id: str, name: str, content: IO[bytes], size: int, _: sa.Connection | None = None) -> None:
        with _writing():
            if shutil.disk_usage(self.folder).free < size + SPARE_BYTES:
                raise no_room("The server's disk is full")
            with (self.folder / upload_id / name).open("wb") as file:
                shutil.copyfileobj(content, file)
                file.flush()
                os.fsync(file.fileno())
            _flush_folder(self.folder / upload_id)

    def read(self, upload_id: str, name: str, _: sa.Connection | None = None) -> bytes:
        return (self.folder / upload_id / name).read_bytes()

    def remove(self, upload_id: str, name: str) -> None:
        with suppress(OSError):
            (self.folder / upload_id / name).unlink()

    def remove_all(self, upload_id: str) -> None:
        with _writing(), suppress(FileNotFoundError):
            shutil.rmtree(self.folder / upload_id)


class DatabaseFiles:
    """In pieces, so that no statement carries a whole table. They go when their upload's row goes."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def may_have(self, upload_id: str) -> bool:
        return True

    def uploads(self) -> set[str]:
        with self.database.reading() as store:
            return set(store.scalars(sa.select(upload_files.c.upload).distinct()))

    def written(self, upload_id: str) -> dict[str, float]:
        firsts = sa.select(upload_files.c.name, upload_files.c.written).filter_by(upload=upload_id, piece=0)
        with self.database.reading() as store:
            return {row.name: row.written for row in store.execute(firsts)}

    def begin(self, upload_id: str) -> None:
        pass

    def write(
        self, upload_id: str, name: str, content: IO[bytes], size: int, store: sa.Connection | None = None
    ) -> None:
        with nullcontext(store) if store else self.database.writing(upload_id) as connection:
            connection.execute(upload_files.delete().filter_by(upload=upload_id, name=name))
            for piece in range(size // PIECE_BYTES + 1):
                row = {"upload": upload_id, "name": name, "piece": piece, "written": time.time()}
                connection.execute(upload_files.insert(), row | {"content": content.read(PIECE_BYTES)})

    def read(self, upload_id: str, name: str, store: sa.Connection | None = None) -> bytes:
        query = sa.select(upload_files.c.content).filter_by(upload=upload_id, name=name).order_by(upload_files.c.piece)
        with nullcontext(store) if store else self.database.reading() as connection:
            pieces = connection.scalars(query).all()
        if not pieces:
            raise FileNotFoundError
        return b"".join(pieces)

    def remove(self, upload_id: str, name: str) -> None:
        with self.database.writing(upload_id) as store:
            store.execute(upload_files.delete().filter_by(upload=upload_id, name=name))

    def remove_all(self, upload_id: str) -> None:
        pass


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # Only the system's own words: the error's full text holds a path, and so an id.
        raise no_room(f"The server could not write to its data folder ({error.strerror})") from None


def _flush_folder(folder: Path) -> None:
    """A new file's name is safe from a power cut only once its folder is flushed too."""
    if sys.platform != "win32":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
