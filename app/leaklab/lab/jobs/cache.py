"""Results by key, in memory and in SQLite. Both are bounded by size, and losing either costs only speed."""

import asyncio
import hashlib
import sqlite3
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from leaklab.assets import PACKAGE
from leaklab.engine.run import versions
from leaklab.lab.jobs.cache_file import CacheFile

ENTRY_OVERHEAD = 400


class CachedResult(NamedTuple):
    body: bytes
    owner: str
    """The upload this was computed from, or empty. The name of two joined uploads holds both their ids."""


class DiskCache(CacheFile):
    schema = """
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS results (
        key TEXT PRIMARY KEY, owner TEXT NOT NULL, used REAL NOT NULL, size INTEGER NOT NULL, body BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS results_by_use ON results (used, size);
    CREATE INDEX IF NOT EXISTS results_by_owner ON results (owner);
    """
    _size = 0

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
        self._opened(database)

    def _opened(self, database: sqlite3.Connection) -> None:
        self._size = database.execute("SELECT coalesce(sum(size), 0) FROM results").fetchone()[0]


class ResultCache:
    def __init__(self, path: Path, memory_bytes: int, disk_bytes: int) -> None:
        self._memory: LRUCache[str, CachedResult] = LRUCache(
            memory_bytes, lambda entry: len(entry.body) + ENTRY_OVERHEAD
        )
        self._disk = DiskCache(path, disk_bytes)
        self._thread = ThreadPoolExecutor(1, "cache")
        self.first_results: dict[str, bytes] = {}
        """Shipped with the lab, and never pushed out."""

    def in_memory(self, key: str) -> bytes | None:
        entry = self._memory.get(key)
        return entry.body if entry else self.first_results.get(key)

    async def on_disk(self, key: str, owner: str) -> bytes | None:
        body = await asyncio.wrap_future(self._thread.submit(self._disk.get, key))
        if body is not None:
            self._remember(key, CachedResult(body, owner))
        return body

    def put(self, key: str, entry: CachedResult) -> None:
        self._remember(key, entry)
        self._thread.submit(self._disk.put, key, entry)

    async def owners(self) -> set[str]:
        on_disk = await asyncio.wrap_future(self._thread.submit(self._disk.owners))
        return on_disk | {entry.owner for entry in self._memory.values() if entry.owner}

    async def forget(self, owner: str) -> None:
        await asyncio.wrap_future(self._thread.submit(self._disk.forget, owner))
        for key in [key for key, entry in list(self._memory.items()) if owner in entry.owner]:
            del self._memory[key]

    def close(self) -> None:
        self._thread.submit(self._disk.close)
        self._thread.shutdown()

    def _remember(self, key: str, entry: CachedResult) -> None:
        with suppress(ValueError):  # Larger than the whole cache.
            self._memory[key] = entry


@cache
def code_version() -> str:
    """Covers the libraries and the lab's own source, so that no change of either can meet a stale result."""
    digest = hashlib.sha256(repr(versions()).encode())
    for path in sorted(PACKAGE.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
