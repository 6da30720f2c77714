"""Opens the store, brings it up to today's format, and runs transactions on it."""

import logging
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from leaklab.engine.errors import BusyError
from leaklab.store.migrations import MIGRATIONS

log = logging.getLogger("leaklab")

FILE_NAME = "leaklab.sqlite3"
DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
DAMAGED = (
    f"The store, {FILE_NAME}, is damaged. No file has been deleted. "
    "Whoever runs the lab can stop it and restore the store from a backup."
)


class StorageError(BusyError):
    title = "The lab cannot store this"


class Database:
    """Opened on first use, so that everything that needs no storage works without it. Safe across threads."""

    def __init__(self, folder: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        self.path = folder / FILE_NAME
        self.damaged = False
        self._migrations = migrations
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    @contextmanager
    def transaction(self, *, write: bool = True, erase: bool = False) -> Iterator[sqlite3.Connection]:
        """When this block ends without an error, its changes are on disk.

        With `erase`, what it removed is gone from the files too: the write-ahead log would otherwise keep a copy.
        """
        with self._lock:
            try:
                connection = self._connection = self._connection or self._open()
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                with connection:
                    yield connection
                if erase:
                    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            except sqlite3.IntegrityError:
                raise
            except (sqlite3.DatabaseError, OSError) as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGE_CODES:
                    raise self._note_damage() from error
                raise StorageError(
                    f"The server could not use its data folder ({getattr(error, 'strerror', None) or error}). "
                    "Nothing already stored is harmed. Ask whoever runs the lab to check the folder and its free space."
                ) from error

    def verify(self) -> None:
        """Read every page, and raise if one is damaged."""
        with self.transaction(write=False) as store:
            if store.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise self._note_damage()

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _note_damage(self) -> StorageError:
        if not self.damaged:
            log.error(DAMAGED)
        self.damaged = True
        return StorageError(DAMAGED)

    def _open(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self.path, timeout=10, isolation_level=None, check_same_thread=False)
        try:
            connection.row_factory = sqlite3.Row
            for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
                connection.execute(f"PRAGMA {pragma}")
            self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        found = connection.execute("PRAGMA user_version").fetchone()[0]
        if found > len(self._migrations):
            raise StorageError(
                f"The data folder has format {found}, from a newer Leak Lab. This one reads up to "
                f"{len(self._migrations)}. Upgrade Leak Lab, or give it another data folder."
            )
        for number, script in enumerate(self._migrations[found:], start=found + 1):
            connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT;")
