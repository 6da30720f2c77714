"""Gives freed memory back to the system."""

import ctypes
import gc
import sys

import psutil

SLACK_BYTES = 16 * 2**20

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_memory() -> None:
    """glibc keeps what large arrays have freed, so one wide table would swell a process for good."""
    gc.collect()
    if _trim:
        _trim(0)


class MemoryWatch:
    """A full collection takes longer than many a job, so it waits until the process has grown."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._settled = self._process.memory_info().rss

    def release_if_grown(self) -> None:
        if self._process.memory_info().rss > self._settled + SLACK_BYTES:
            release_memory()
            self._settled = self._process.memory_info().rss
