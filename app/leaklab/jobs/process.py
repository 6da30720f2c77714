"""What runs inside a worker process."""

import multiprocessing
import os
import signal
import sys
import threading
from typing import Any

import threadpoolctl

from leaklab.datasets.catalog import Catalog
from leaklab.jobs.job import Context, Job
from leaklab.jobs.memory import release_memory
from leaklab.settings import MB, Settings

SLOW_JOB_NICENESS = 10

_context: Context


def prepare(settings: Settings, slow: bool, progress: Any) -> None:
    """`progress` is a number in shared memory, which needs no lock and so survives a killed worker."""
    global _context
    # Pebble's own handler cannot interrupt compiled code, so stopping a job would take 3 s.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threadpoolctl.threadpool_limits(1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if slow and sys.platform != "win32":
        os.nice(SLOW_JOB_NICENESS)
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        limit = settings.job_memory_mb * MB
        resource.setrlimit(resource.RLIMIT_AS, (limit if hard < 0 else min(limit, hard), hard))
    _context = Context(Catalog(settings), lambda share: setattr(progress, "value", share))


def perform(job: Job[Any], cpu_seconds: float) -> bytes:
    _die_after(cpu_seconds)
    try:
        body: str = job.compute(_context).model_dump_json()
        return body.encode()
    finally:
        _die_after(0)
        release_memory()


def _die_after(cpu_seconds: float) -> None:
    """SIGPROF ends the process even inside compiled code. Counting CPU time spares a job that only had to wait."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)
