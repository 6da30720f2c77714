"""How worker processes come to be. It imports nothing slow, so that they can load while the server does."""

import multiprocessing
import os
import sys
from typing import Any

PRELOADED = (
    "leaklab.lab.jobs.before_preload",
    "leaklab.lab.course.lessons",
    "leaklab.lab.jobs.runs",
    "leaklab.lab.course.lab_split",
    "leaklab.lab.uploads.table_jobs",
    "leaklab.lab.jobs.preload",
)
"""Shared by all workers. Any other job's module is imported by each on first use."""


def process_context() -> Any:
    # pandas loads pyarrow if it is installed, whose own allocator would reserve 1 GB of a worker's address space.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # On macOS the system's libraries start threads, so a process that has used them is not safe to fork.
    if sys.platform in ("darwin", "win32"):
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(list(PRELOADED))
    return context


def begin_preloading() -> None:
    if process_context().get_start_method() == "forkserver":
        from multiprocessing.forkserver import ensure_running

        ensure_running()
