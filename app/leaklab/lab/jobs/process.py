"""What runs inside a worker process."""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import threading
from typing import Any

import psutil
import threadpoolctl

from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.settings import MB, Settings
from leaklab.lab.tables.catalog import Catalog

QUICK_NICENESS, SLOW_NICENESS = 2, 10
"""The server comes first: it has the cached pages, which everybody waits for."""

_context: Context
_memory: "MemoryWatch"


def prepare(settings: Settings, slow: bool, progress: Any, deletions: Any) -> None:
    """`progress` and `deletions` are numbers in shared memory, which need no lock and so survive a killed worker."""
    global _context, _memory
    # Pebble's own handler cannot interrupt compiled code, so stopping a job would take 3 s.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threadpoolctl.threadpool_limits(1)
    if sys.platform != "win32":
        os.nice(SLOW_NICENESS if slow else QUICK_NICENESS)
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        limit = settings.job_memory_mb * MB
        resource.setrlimit(resource.RLIMIT_AS, (limit if hard < 0 else min(limit, hard), hard))
    _context = Context(Catalog(settings), lambda share: setattr(progress, "value", share))
    _memory = MemoryWatch()
    threading.Thread(target=_watch_the_server, args=[deletions], daemon=True).start()


def perform(job: Job[Any], cpu_seconds: float) -> bytes:
    _context.progress(0)
    if job.series not in _context.kept:
        _let_go()
    _die_after(cpu_seconds)
    try:
        body: str = job.compute(_context).model_dump_json()
        return body.encode()
    finally:
        _die_after(0)
        if not _context.kept:
            _memory.release_if_grown()


def _let_go() -> None:
    if _context.kept:
        _context.kept.clear()
        _memory.release_if_grown()


def _die_after(cpu_seconds: float) -> None:
    """SIGPROF ends the process even inside compiled code. Counting CPU time spares a job that only had to wait."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


def _watch_the_server(deletions: Any) -> None:
    """Drop what a run has left, drop the tables in memory whenever one is deleted, and exit when the server does."""
    parent, seen = multiprocessing.parent_process(), deletions.value
    while parent is not None:
        parent.join(1)
        if not parent.is_alive():
            os._exit(1)
        _let_go()
        if seen != (seen := deletions.value):
            _context.catalog.uploaded.forget_all()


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
