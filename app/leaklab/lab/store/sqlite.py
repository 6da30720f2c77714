"""The store as a file in the data folder."""

import logging
import shutil
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

import sqlalchemy as sa

from leaklab.lab.store.database import SPARE_BYTES, Database, StorageError

log = logging.getLogger("leaklab")

FILE_NAME = "leaklab.sqlite3"
WAIT_SECONDS = 10
ERASE_AGAIN_SECONDS = 0.5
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
        self._eraser: threading.Thread | None = None

    def verify(self) -> None:
        with self.reading() as store:
            if store.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise self._note_damage()
        # What a lab that was stopped could not yet erase.
        self._erase(self._ready())

    def is_full(self) -> bool:
        with suppress(OSError):
            return self._was_full or shutil.disk_usage(self.path.parent).free < SPARE_BYTES // 4
        return self._was_full

    def stored_format(self) -> int:
        return super().stored_format() if self.path.exists() else 0

    def nameless_copy(self) -> "SqliteDatabase":
        """From one moment. SQLite keeps it in a file with no name, so nothing of it outlasts this process."""
        with self._explaining(), closing(self._connect()) as source:
            source.backup(target := sqlite3.connect("", isolation_level=None))
        return _NamelessCopy(target)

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
        connection = sqlite3.connect(self.path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            _use_write_ahead_log(connection)
            for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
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
        """The write-ahead log would otherwise keep a copy. While a long reader needs the log, this waits aside."""
        with self._writer:
            if not self._empty_log() and self._eraser is None:
                self._eraser = threading.Thread(target=self._keep_erasing, name="eraser", daemon=True)
                self._eraser.start()

    def _keep_erasing(self) -> None:
        while True:
            time.sleep(ERASE_AGAIN_SECONDS)
            with self._writer:
                if self._engine is None or self._empty_log():
                    self._eraser = None
                    return

    def _empty_log(self) -> bool:
        # It holds up every writer for as long as it waits.
        with suppress(sqlite3.Error), closing(self._connect()) as connection:
            connection.execute("PRAGMA busy_timeout = 50")
            return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        return False

    def _explain(self, error: BaseException) -> StorageError | None:
        if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
            return None
        if (code := getattr(error, "sqlite_errorcode", 0) & 0xFF) in DAMAGE_CODES:
            return self._note_damage()
        self._was_full |= code == sqlite3.SQLITE_FULL
        return StorageError(
            f"The server could not use its data folder ({getattr(error, 'strerror', None) or error}). "
            "Nothing already stored is harmed. Ask whoever runs the lab to check the folder and its free space."
        )

    def _note_damage(self) -> StorageError:
        if not self.damage:
            log.error(DAMAGED)
        self.damage = DAMAGED
        return StorageError(DAMAGED)


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite's own wait does not cover this switch, which servers that start together all make on a new file."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return


class _NamelessCopy(SqliteDatabase):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(Path())
        self._connection = connection

    def _make_engine(self) -> sa.Engine:
        return sa.create_engine("sqlite://", creator=lambda: self._connection, poolclass=sa.StaticPool)
