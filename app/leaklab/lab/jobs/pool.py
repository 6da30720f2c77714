"""The workers, in three lanes: for quick jobs, for slow ones at a lower priority, and for files."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from leaklab.engine.cost import UNPREDICTABLE_SECONDS
from leaklab.errors import RecipeError, ServerFaultError
from leaklab.lab.jobs.job import Job
from leaklab.lab.jobs.lane import Lane, Priority, Turn
from leaklab.lab.jobs.worker import CpuLimitError, Worker, WorkerLostError
from leaklab.lab.settings import Settings

log = logging.getLogger("leaklab")

QUICK_SECONDS = 1.0
"""A job estimated to take longer than this goes to the slow lane."""
QUICK_LIMIT_SECONDS = 4.0
"""A quick job that takes longer than this is stopped, and starts again in the slow lane."""
WAITING_FOR_A_BROWSER = {"quick": 12, "slow": 4, "files": 4}


class WorkerPool:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        quick, slow, files = (
            [Worker(settings, slow=slow) for _ in range(settings.workers)] for slow in (False, True, False)
        )
        most = WAITING_FOR_A_BROWSER
        self.quick = Lane(quick, settings.queue_size, most["quick"], whole_seconds=QUICK_SECONDS / 4)
        self.slow = Lane(slow, max(settings.queue_size // 10, 1), most["slow"], whole_seconds=UNPREDICTABLE_SECONDS)
        self.files = Lane(files, settings.queue_size, most["files"])
        self.lanes = self.quick, self.slow, self.files
        self.workers = quick + slow + files

    async def start(self) -> None:
        """The workers for files start when first needed: a hall that uploads nothing is spared their memory."""
        for worker in self.quick.workers + self.slow.workers:
            await worker.start()

    async def stop(self) -> None:
        await asyncio.gather(*(asyncio.to_thread(worker.stop) for worker in self.workers))

    def lane_for(self, job: Job[Any], seconds: float) -> Lane:
        return self.files if job.handles_a_file else self.slow if seconds > QUICK_SECONDS else self.quick

    def can_stop(self, turn: Turn) -> bool:
        """A quick job that has started ends sooner than its worker could be replaced."""
        return turn.lane is self.slow or turn.worker is None

    async def run(self, job: Job[Any], turn: Turn, is_wanted: Callable[[], bool], spent: float = 0) -> bytes:
        """`spent` is how much of the time limit the job's earlier parts have used."""
        limit, deaths = self.settings.job_seconds, 0
        while spent < limit:
            on_trial = turn.lane is self.quick and limit - spent > QUICK_LIMIT_SECONDS
            seconds = QUICK_LIMIT_SECONDS if on_trial else limit - spent
            try:
                return await turn.lane.run(turn, partial(Worker.run, job=job, seconds=seconds))
            except TimeoutError as error:
                if not on_trial and not isinstance(error, CpuLimitError):
                    raise _overrun(
                        f"had too little of a busy server for its limit of {limit:g} seconds,", job, ServerFaultError
                    ) from None
                if not on_trial:
                    break
                if not is_wanted():
                    raise asyncio.CancelledError from None
                turn.lane, turn.seconds, turn.priority = self.slow, 2 * seconds, max(turn.priority, Priority.OPENED)
            except MemoryError:
                raise _overrun(f"needed more than the limit of {self.settings.job_memory_mb:,} MB", job) from None
            except WorkerLostError as error:
                log.warning("A worker was lost during %s (%r).", type(job).__name__, error.__cause__)
                deaths += 1
                if deaths > 1:
                    what = "crashed its worker twice, which the server has logged. It may have run out of memory,"
                    raise _overrun(what, job, ServerFaultError) from None
        raise _overrun(f"ran past the limit of {limit:g} seconds", job)


def _overrun(what: str, job: Job[Any], kind: type[RecipeError] = RecipeError) -> RecipeError:
    return kind(f"This {what} and was stopped. {job.advice()}")
