"""Results by key, in memory and in SQLite. Both are bounded by size, and losing either costs only speed."""

import asyncio
import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

from cachetools import LRUCache

from leaklab.assets import PACKAGE
from leaklab.engine.assembly import versions
from leaklab.lab.jobs.disk_cache import ENTRY_OVERHEAD, CachedResult, DiskCache


class ResultCache:
    def __init__(self, path: Path, memory_bytes: int, disk_bytes: int) -> None:
        self._memory: LRUCache[str, CachedResult] = LRUCache(
            memory_bytes, lambda entry: len(entry.body) + ENTRY_OVERHEAD
        )
        self._disk = DiskCache(path, disk_bytes)
        self._thread = ThreadPoolExecutor(1, "cache")
        self.first_results: dict[str, bytes] = {}
        """Shipped with the lab, and never pushed out."""
        self.deletions = 0

    def in_memory(self, key: str) -> bytes | None:
        entry = self._memory.get(key)
        return entry.body if entry else self.first_results.get(key)

    async def on_disk(self, key: str, owner: str) -> bytes | None:
        body = await asyncio.wrap_future(self._thread.submit(self._disk.get, key))
        if body is not None:
            self.remember(key, CachedResult(body, owner))
        return body

    def put(self, key: str, entry: CachedResult) -> None:
        self.remember(key, entry)
        self._thread.submit(self._disk.put, key, entry)

    async def owners(self) -> set[str]:
        on_disk = await asyncio.wrap_future(self._thread.submit(self._disk.owners))
        return on_disk | {entry.owner for entry in self._memory.values() if entry.owner}

    async def forget(self, owner: str) -> None:
        self.deletions += 1
        await asyncio.wrap_future(self._thread.submit(self._disk.forget, owner))
        for key in [key for key, entry in list(self._memory.items()) if owner in entry.owner]:
            del self._memory[key]

    def close(self) -> None:
        self._thread.submit(self._disk.close)
        self._thread.shutdown()

    def remember(self, key: str, entry: CachedResult) -> None:
        """In memory only."""
        with suppress(ValueError):  # Larger than the whole cache.
            self._memory[key] = entry


@cache
def code_version() -> str:
    """Covers the libraries and the lab's own source, so that no change of either can meet a stale result."""
    digest = hashlib.sha256(repr(versions()).encode())
    for path in sorted(PACKAGE.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
