"""Results in an SQLite file that only saves time. Whatever goes wrong with it, the lab goes on without."""

import logging
import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

T = TypeVar("T")
log = logging.getLogger("leaklab")

RETRY_SECONDS = 60
ENTRY_OVERHEAD = 400
SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS results (
    key TEXT PRIMARY KEY, owner TEXT NOT NULL, used REAL NOT NULL, size INTEGER NOT NULL, body BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS results_by_use ON results (used, size);
CREATE INDEX IF NOT EXISTS results_by_owner ON results (owner);
"""


class CachedResult(NamedTuple):
    body: bytes
    owner: str
    """The upload this was computed from, or empty. The name of two joined uploads holds both their ids."""


class DiskCache:
    """Used from one thread. Bodies are compressed, and zlib's checksum shows when one is damaged."""

    def __init__(self, path: Path, most_bytes: int) -> None:
        self.path, self.most_bytes = path, most_bytes
        self._connection: sqlite3.Connection | None = None
        self._retry_at = 0.0
        self._size = 0

    def close(self) -> None:
        if self._connection is not None:
            with suppress(sqlite3.Error):
                self._connection.close()
        self._connection = None

    def owners(self) -> set[str]:
        query = "SELECT DISTINCT owner FROM results WHERE owner > ''"
        return self._attempt(lambda database: {row[0] for row in database.execute(query)}) or set()

    def get(self, key: str) -> bytes | None:
        def read(database: sqlite3.Connection) -> bytes | None:
            row = database.execute("SELECT body FROM results WHERE key = ?", [key]).fetchone()
            if row is None:
                return None
            with suppress(sqlite3.OperationalError):
                database.execute("UPDATE results SET used = ? WHERE key = ?", [time.time(), key])
            return zlib.decompress(row[0])

        return self._attempt(read)

    def put(self, key: str, entry: CachedResult) -> None:
        def write(database: sqlite3.Connection) -> None:
            body = zlib.compress(entry.body, 1)
            size = len(body) + ENTRY_OVERHEAD
            row = [key, entry.owner, time.time(), size, body]
            database.execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?)", row)
            self._size += size
            if self._size > self.most_bytes:
                self._evict(database)

        self._attempt(write)

    def forget(self, owner: str) -> None:
        def delete(database: sqlite3.Connection) -> None:
            database.execute("DELETE FROM results WHERE instr(owner, ?)", [owner])
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

        self._retry_at = 0.0
        self._attempt(delete)

    def _evict(self, database: sqlite3.Connection) -> None:
        """Keep the most recently used, down to 80% of the bound so that this is rare."""
        database.execute(
            "DELETE FROM results WHERE rowid IN (SELECT id FROM "
            "(SELECT rowid AS id, sum(size) OVER (ORDER BY used DESC) AS total FROM results) WHERE total > ?)",
            [0.8 * self.most_bytes],
        )
        self._measure(database)

    def _measure(self, database: sqlite3.Connection) -> None:
        self._size = database.execute("SELECT coalesce(sum(size), 0) FROM results").fetchone()[0]

    def _attempt(self, action: Callable[[sqlite3.Connection], T]) -> T | None:
        if not self.most_bytes or time.monotonic() < self._retry_at:
            return None
        try:
            if self._connection is None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._connection = sqlite3.connect(self.path, timeout=1, isolation_level=None)
                self._connection.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {SCHEMA}")
                self._measure(self._connection)
            return action(self._connection)
        except (sqlite3.OperationalError, OSError) as error:
            self.close()
            # Another process was writing, which passes.
            if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY:
                log.warning("The disk cache cannot be used just now (%s). Results stay in memory.", error)
                self._retry_at = time.monotonic() + RETRY_SECONDS
        except (sqlite3.DatabaseError, zlib.error, TypeError) as error:
            log.warning("The disk cache is damaged (%s). Starting a new one.", error)
            self.close()
            for suffix in ("", "-wal", "-shm"):
                with suppress(OSError):
                    Path(f"{self.path}{suffix}").unlink()
        return None
