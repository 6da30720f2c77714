"""The store as a file in the data folder."""

import logging
import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import IO

import sqlalchemy as sa

from leaklab.lab.store.database import Database, StorageError

log = logging.getLogger("leaklab")

FILE_NAME = "leaklab.sqlite3"
DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
DAMAGED = (
    f"The store, {FILE_NAME}, is damaged. No file has been deleted. "
    "Whoever runs the lab can stop it, move that file away with its -wal and -shm, and restore a backup."
)


class SqliteDatabase(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.path = folder / FILE_NAME
        # SQLite's own wait for its one writer sleeps in steps, which is slow for a hall that votes at once.
        self._writer = threading.Lock()
        self._presence: IO[bytes] | None = None

    def verify(self) -> None:
        with self.reading() as store:
            if store.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise self._note_damage()

    def stored_format(self) -> int:
        return super().stored_format() if self.path.exists() else 0

    def copy_into(self, folder: Path) -> "SqliteDatabase":
        """From one moment, and in the format that it has."""
        copy = SqliteDatabase(folder)
        with closing(self._connect()) as source, closing(copy._connect()) as target:
            source.backup(target)
        return copy

    def is_alone(self) -> bool:
        """Every server holds a shared lock on a file from here on. The system lets go of it when the server dies."""
        if sys.platform == "win32":
            return False
        import fcntl

        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._presence = self._presence or self.path.with_name("servers.lock").open("ab")
            try:
                fcntl.flock(self._presence, fcntl.LOCK_EX | fcntl.LOCK_NB)
            finally:
                fcntl.flock(self._presence, fcntl.LOCK_SH)
        except OSError:
            return False
        return True

    def close(self) -> None:
        super().close()
        if self._presence:
            self._presence.close()
        self._presence = None

    def _make_engine(self) -> sa.Engine:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return sa.create_engine("sqlite://", creator=self._connect, poolclass=sa.QueuePool, max_overflow=40)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=10, isolation_level=None, check_same_thread=False)
        try:
            for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
                connection.execute(f"PRAGMA {pragma}")
        except BaseException:
            connection.close()
            raise
        return connection

    @contextmanager
    def _transaction(self, engine: sa.Engine, lock: str | None) -> Iterator[sa.Connection]:
        with nullcontext() if lock is None else self._writer, engine.begin() as connection:
            connection.exec_driver_sql("BEGIN" if lock is None else "BEGIN IMMEDIATE")
            yield connection

    def _erase(self, engine: sa.Engine) -> None:
        """The write-ahead log would otherwise keep a copy."""
        with self._writer, engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _explain(self, error: BaseException) -> StorageError | None:
        if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
            return None
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGE_CODES:
            return self._note_damage()
        return StorageError(
            f"The server could not use its data folder ({getattr(error, 'strerror', None) or error}). "
            "Nothing already stored is harmed. Ask whoever runs the lab to check the folder and its free space."
        )

    def _note_damage(self) -> StorageError:
        if not self.damage:
            log.error(DAMAGED)
        self.damage = DAMAGED
        return StorageError(DAMAGED)
