"""One worker process, seen from the server."""

import asyncio
import os
import signal
import sys
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from pebble import ProcessExpired, ProcessPool

from leaklab.lab.jobs import process
from leaklab.lab.jobs.forking import process_context
from leaklab.lab.jobs.job import Job
from leaklab.lab.settings import Settings

WATCH_SECONDS = 0.25
CLOCK_FACTOR = 1 if sys.platform == "win32" else 4
"""A job's limit is CPU time, and on a busy server it may take this many times as long by the clock."""
NOT_BEGUN = -1.0


class WorkerLostError(Exception):
    """The process died before it answered."""


class CpuLimitError(TimeoutError):
    """The job itself took too long. A plain TimeoutError may only mean a busy server."""


class Worker:
    """A pool of one. Pebble's processes share a channel, so a death in a larger pool would break its neighbours."""

    def __init__(self, settings: Settings, *, slow: bool) -> None:
        self._context = process_context()
        self._progress = self._context.RawValue("d", 0.0)
        self._deletions = self._context.RawValue("q", 0)
        self._arguments = (settings, slow, self._progress, self._deletions)
        self._pool: ProcessPool | None = None

    @property
    def progress(self) -> float:
        return max(float(self._progress.value), 0.0)

    def forget_tables(self) -> None:
        self._deletions.value += 1

    async def start(self) -> ProcessPool:
        """The pool, rebuilt if it broke. A worker killed while idle breaks its pool for good."""
        if self._pool is None or not self._pool.active:
            await asyncio.to_thread(self._rebuild)
        assert self._pool is not None
        return self._pool

    async def run(self, job: Job[Any], seconds: float) -> bytes:
        """Cancelling this kills the process, and Pebble starts another."""
        try:
            return await self._try(job, seconds)
        except WorkerLostError:
            if self._progress.value != NOT_BEGUN:
                raise
        # The process had died while idle, which is not this job's doing.
        return await self._try(job, seconds)

    async def _try(self, job: Job[Any], seconds: float) -> bytes:
        self._progress.value = NOT_BEGUN
        try:
            pool = await self.start()
            answer = asyncio.wrap_future(
                pool.schedule(process.perform, args=[job, seconds], timeout=CLOCK_FACTOR * seconds)
            )
            try:
                while not (await asyncio.wait([answer], timeout=WATCH_SECONDS))[0]:
                    if not pool.active:
                        raise WorkerLostError
            finally:
                answer.cancel()
            return answer.result()
        except TimeoutError as error:
            # Where CPU time is not counted, the clock is the limit.
            raise CpuLimitError if CLOCK_FACTOR == 1 else error from None
        except (ProcessExpired, BrokenProcessPool, WorkerLostError) as error:
            await asyncio.to_thread(self.stop)
            if sys.platform != "win32" and isinstance(error, ProcessExpired) and error.exitcode == -signal.SIGPROF:
                raise CpuLimitError from error
            raise WorkerLostError from error

    def stop(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.stop()  # type: ignore[no-untyped-call]
            pool.join()

    def _rebuild(self) -> None:
        self.stop()
        pool = ProcessPool(1, initializer=process.prepare, initargs=self._arguments, context=self._context)
        self._pool = pool
        pool.schedule(os.getpid).result(timeout=120)
