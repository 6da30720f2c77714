"""An SQLite file that only saves time. Whatever goes wrong with it, the lab goes on without."""

import logging
import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, TypeVar

T = TypeVar("T")
log = logging.getLogger("leaklab")

RETRY_SECONDS = 60


class CacheFile:
    """Used from one thread. Bodies are compressed, and zlib's checksum shows when one is damaged."""

    schema: ClassVar[str]

    def __init__(self, path: Path, most_bytes: int) -> None:
        self.path, self.most_bytes = path, most_bytes
        self._connection: sqlite3.Connection | None = None
        self._retry_at = 0.0

    def close(self) -> None:
        if self._connection is not None:
            with suppress(sqlite3.Error):
                self._connection.close()
        self._connection = None

    def _opened(self, database: sqlite3.Connection) -> None:
        pass

    def _attempt(self, action: Callable[[sqlite3.Connection], T]) -> T | None:
        if not self.most_bytes or time.monotonic() < self._retry_at:
            return None
        try:
            if self._connection is None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._connection = sqlite3.connect(self.path, timeout=1, isolation_level=None)
                self._connection.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {self.schema}")
                self._opened(self._connection)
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
