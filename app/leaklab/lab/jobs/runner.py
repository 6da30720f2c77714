"""Answers a job from the cache, from a computation already under way, or from a worker."""

import asyncio
import copy
import hashlib
import logging
import secrets
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from cachetools import TTLCache
from pydantic import BaseModel, Field

from leaklab.datasets.builtin import BUILT_IN
from leaklab.engine.cost import UNPREDICTABLE_SECONDS
from leaklab.errors import BusyError, LabError, RecipeError
from leaklab.lab.jobs.cache import CachedResult, ResultCache, code_version
from leaklab.lab.jobs.job import Job, T
from leaklab.lab.jobs.lane import ANONYMOUS, Lane, Turn
from leaklab.lab.jobs.worker import Worker, WorkerLostError
from leaklab.lab.settings import MB, Settings
from leaklab.lab.tables.catalog import Catalog

log = logging.getLogger("leaklab")

QUICK_SECONDS = 1.0
"""A job estimated to take longer than this goes to the slow lane."""
QUICK_LIMIT_SECONDS = 4.0
"""A quick job that takes longer than this is stopped, and starts again in the slow lane."""
PRESSURE_SECONDS = 1.5
REFUSAL_SECONDS = 30


class Load(BaseModel):
    workers: int
    running: int
    waiting: int
    computed: int


@dataclass(eq=False)
class Flight:
    """One computation under way, and everyone who waits for it."""

    owner: str
    lane: Lane
    turn: Turn
    task: "asyncio.Task[bytes]" = field(init=False)
    waiters: int = 0


class WorkProgress(BaseModel):
    """How far the work behind a request has come."""

    done: float | None = Field(description="The share done. Null while none of it has a worker.")
    place: int | None = Field(None, description="Its place in the queue, from 1, while it waits.")


def key_of(job: Job[Any], catalog: Catalog) -> str:
    data = [catalog.info(name).fingerprint for name in sorted(job.datasets())]
    name = f"{type(job).__module__}.{type(job).__qualname__}"
    fields = job.model_dump_json() if job.cached else secrets.token_hex()
    return hashlib.sha256(f"{code_version()} {name} {data} {fields}".encode()).hexdigest()


class Runner:
    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        self.settings, self.catalog = settings, catalog
        self.cache = ResultCache(
            settings.data_dir / "cache.sqlite3",
            settings.cache_memory_mb * MB // 2,
            settings.cache_disk_mb * MB * 3 // 4,
        )
        quick, slow, files = (
            [Worker(settings, slow=slow) for _ in range(settings.workers)] for slow in (False, True, False)
        )
        self._quick = Lane(quick, settings.queue_size, per_browser=12, whole_seconds=QUICK_SECONDS / 4)
        self._slow = Lane(slow, max(settings.queue_size // 10, 1), per_browser=4, whole_seconds=UNPREDICTABLE_SECONDS)
        self._files = Lane(files, settings.queue_size, per_browser=4)
        self._lanes = self._quick, self._slow, self._files
        self._workers = quick + slow + files
        self._flights: dict[str, Flight] = {}
        self._watched: dict[str, list[Flight]] = {}
        self._refusals: TTLCache[str, LabError] = TTLCache(500, REFUSAL_SECONDS)
        self._computed = 0
        self._closed = False

    async def start(self) -> None:
        """The workers for files start when first needed: a hall that uploads nothing is spared their memory."""
        for worker in self._quick.workers + self._slow.workers:
            await worker.start()

    def close_in(self, seconds: float) -> None:
        """Give running jobs this long to finish. Whoever still waits then is told to try again."""
        asyncio.get_running_loop().call_later(seconds, self._cancel_all)

    def _cancel_all(self) -> None:
        self._closed = True
        for flight in list(self._flights.values()):
            flight.task.cancel()

    async def stop(self) -> None:
        self._cancel_all()
        await asyncio.gather(*(asyncio.to_thread(worker.stop) for worker in self._workers))
        self.cache.close()

    def load(self) -> Load:
        return Load(
            workers=len(self._quick.workers + self._slow.workers),
            running=sum(lane.running for lane in self._lanes),
            waiting=sum(lane.waiting for lane in self._lanes),
            computed=self._computed,
        )

    def would_be_slow(self, job: Job[Any]) -> bool:
        """Its tables must have been looked up."""
        return not self._is_at_hand(job) and job.seconds(self.catalog) > QUICK_SECONDS

    def would_wait(self, job: Job[Any]) -> bool:
        """Whether it is slow, or would stand in a long queue."""
        return self.would_be_slow(job) or (self._quick.longest_wait > PRESSURE_SECONDS and not self._is_at_hand(job))

    def _is_at_hand(self, job: Job[Any]) -> bool:
        return self.cache.in_memory(key_of(job, self.catalog)) is not None

    async def result(self, job: Job[T], client: str = ANONYMOUS, ticket: str = "") -> T:
        return job.parse(await self.answer(job, client, ticket))

    async def answer(self, job: Job[Any], client: str = ANONYMOUS, ticket: str = "", *, first: bool = False) -> bytes:
        """The result as JSON. While this waits, `standing(ticket)` follows it. With `first` it goes ahead of all."""
        await self.catalog.look_up(*job.datasets())
        key = key_of(job, self.catalog)
        if (body := self.cache.in_memory(key)) is not None:
            return body
        if (refusal := self._refusals.get(key)) is not None:
            raise copy.copy(refusal)
        flight = self._flights.get(key) or self._launch(key, job, client, first)
        flight.waiters += 1
        self._watched.setdefault(ticket, []).append(flight)
        try:
            return await asyncio.shield(flight.task)
        except asyncio.CancelledError:
            if self._closed and flight.task.cancelled():
                raise BusyError("The lab is restarting. Try again in a few seconds.") from None
            raise
        finally:
            self._watched[ticket].remove(flight)
            if not self._watched[ticket]:
                del self._watched[ticket]
            flight.waiters -= 1
            # A quick job that has started ends sooner than its worker could be replaced.
            can_stop = flight.lane is self._slow or flight.turn.worker is None
            if not flight.waiters and not flight.task.done() and can_stop:
                self._drop(key, flight)

    def standing(self, ticket: str) -> WorkProgress:
        flights = self._watched.get(ticket, [])
        if shares := [flight.turn.worker.progress for flight in flights if flight.turn.worker]:
            return WorkProgress(done=sum(shares) / len(flights))
        return WorkProgress(
            done=None, place=min(filter(None, (one.lane.place(one.turn) for one in flights)), default=None)
        )

    async def forget(self, upload_id: str) -> None:
        """Delete everything computed from an upload. What is still being computed will not be kept."""
        for key in [key for key, flight in self._flights.items() if upload_id in flight.owner]:
            del self._flights[key]
        self.catalog.uploaded.forget_all()
        for worker in self._workers:
            worker.forget_tables()
        await self.cache.forget(upload_id)

    def _launch(self, key: str, job: Job[Any], client: str, first: bool) -> Flight:
        owner, seconds = next((name for name in job.datasets() if name not in BUILT_IN), ""), job.seconds(self.catalog)
        lane = self._files if job.handles_a_file else self._slow if seconds > QUICK_SECONDS else self._quick
        flight = self._flights[key] = Flight(owner, lane, Turn(client, seconds, first))
        flight.task = asyncio.create_task(self._fly(key, job, flight))
        flight.task.add_done_callback(lambda task: task.cancelled() or task.exception())
        return flight

    def _drop(self, key: str, flight: Flight) -> None:
        flight.task.cancel()
        if self._flights.get(key) is flight:
            del self._flights[key]

    async def _fly(self, key: str, job: Job[Any], flight: Flight) -> bytes:
        try:
            if job.cached and (body := await self.cache.on_disk(key, flight.owner)) is not None:
                return body
            body = await self._compute(job, flight)
            self._computed += 1
            if job.cached and self._flights.get(key) is flight:
                self.cache.put(key, CachedResult(body, flight.owner))
            return body
        except RecipeError as error:
            # Briefly, so that a reload does not spend another minute on the same refusal.
            self._refusals[key] = copy.copy(error)
            raise
        finally:
            if self._flights.get(key) is flight:
                del self._flights[key]

    async def _compute(self, job: Job[Any], flight: Flight) -> bytes:
        limit, deaths = self.settings.job_seconds, 0
        while True:
            on_trial = flight.lane is self._quick and limit > QUICK_LIMIT_SECONDS
            seconds = QUICK_LIMIT_SECONDS if on_trial else limit
            try:
                return await flight.lane.run(flight.turn, partial(Worker.run, job=job, seconds=seconds))
            except TimeoutError:
                if not on_trial:
                    raise _overrun(f"ran past the limit of {limit:g} seconds", job) from None
                if not flight.waiters:
                    raise asyncio.CancelledError from None
                flight.lane, flight.turn.seconds, flight.turn.is_first = self._slow, 2 * seconds, False
            except MemoryError:
                raise _overrun(f"needed more than the limit of {self.settings.job_memory_mb:,} MB", job) from None
            except WorkerLostError as error:
                log.warning("A worker was lost during %s (%r).", type(job).__name__, error.__cause__)
                deaths += 1
                if deaths > 1:
                    raise _overrun(
                        "crashed its worker twice, which the server has logged. It may have run out of memory,", job
                    ) from None


def _overrun(what: str, job: Job[Any]) -> RecipeError:
    return RecipeError(f"This {what} and was stopped. {job.advice()}")
