"""Single splits, shared by all workers, so that the next seed or a few more splits reuse what is there."""

import json
import sqlite3
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from leaklab.lab.jobs.cache_file import CacheFile

KEPT_SHARE = 0.9


class SplitFile(CacheFile):
    """The oldest go first. Only built-in sets are kept here, so there is never anyone's data to delete."""

    schema = "CREATE TABLE IF NOT EXISTS splits (key TEXT PRIMARY KEY, body BLOB NOT NULL)"

    def __init__(self, path: Path, most_bytes: int, version: str) -> None:
        super().__init__(path, most_bytes)
        self._prefix = version[:16]

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        def read(database: sqlite3.Connection) -> dict[str, bytes]:
            wanted = json.dumps([self._prefix + key for key in keys])
            rows = database.execute(
                "SELECT key, body FROM splits WHERE key IN (SELECT value FROM json_each(?))", [wanted]
            )
            return {key.removeprefix(self._prefix): zlib.decompress(body) for key, body in rows}

        return self._attempt(read) or {}

    def put(self, bodies: Mapping[str, bytes]) -> None:
        rows = [(self._prefix + key, zlib.compress(body, 1)) for key, body in bodies.items()]

        def write(database: sqlite3.Connection) -> None:
            database.execute("BEGIN IMMEDIATE")
            with database:
                database.executemany("INSERT OR IGNORE INTO splits VALUES (?, ?)", rows)
                while _used_bytes(database) > self.most_bytes and _drop_oldest(database):
                    pass

        self._attempt(write)


def _used_bytes(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def _drop_oldest(database: sqlite3.Connection) -> int:
    first, last = (database.execute(query).fetchone()[0] or 0 for query in _ENDS)
    return database.execute("DELETE FROM splits WHERE rowid <= ?", [last - KEPT_SHARE * (last - first)]).rowcount


_ENDS = ("SELECT min(rowid) FROM splits", "SELECT max(rowid) FROM splits")
