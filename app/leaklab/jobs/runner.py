"""Answers a job from the cache, from a computation already under way, or from a worker."""

import asyncio
import copy
import hashlib
import logging
import secrets
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from cachetools import TTLCache
from pydantic import BaseModel

from leaklab.assets import PACKAGE
from leaklab.datasets.builtin import BUILT_IN
from leaklab.datasets.catalog import Catalog
from leaklab.engine.errors import BusyError, LabError, RecipeError
from leaklab.engine.run import versions
from leaklab.jobs.cache import CachedResult, ResultCache
from leaklab.jobs.job import Job, T
from leaklab.jobs.lane import ANONYMOUS, Lane
from leaklab.jobs.worker import Worker, WorkerLostError
from leaklab.settings import MB, Settings

log = logging.getLogger("leaklab")

QUICK_SECONDS = 1.0
"""A job estimated to take longer than this goes to the slow lane."""
QUICK_LIMIT_SECONDS = 4.0
"""A quick job that takes longer than this is stopped, and starts again in the slow lane."""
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
    task: "asyncio.Task[bytes]" = field(init=False)
    waiters: int = 0
    worker: Worker | None = None
    slow: bool = False


@cache
def code_version() -> str:
    """Covers the libraries and the lab's own source, so that no change of either can meet a stale result."""
    digest = hashlib.sha256(repr(versions()).encode())
    for path in sorted(PACKAGE.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


class Runner:
    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        self.settings, self.catalog = settings, catalog
        self.cache = ResultCache(
            settings.data_dir / "cache.sqlite3", settings.cache_memory_mb * MB // 2, settings.cache_disk_mb * MB
        )
        quick, slow = ([Worker(settings, slow=slow) for _ in range(settings.workers)] for slow in (False, True))
        self._quick = Lane(quick, settings.queue_size, per_browser=12)
        self._slow = Lane(slow, max(settings.queue_size // 10, 1), per_browser=4)
        self._workers = quick + slow
        self._flights: dict[str, Flight] = {}
        self._watched: dict[str, list[Flight]] = {}
        self._refusals: TTLCache[str, LabError] = TTLCache(500, REFUSAL_SECONDS)
        self._computed = 0
        self._closed = False

    async def start(self) -> None:
        for worker in self._workers:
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
            workers=len(self._workers),
            running=self._quick.running + self._slow.running,
            waiting=self._quick.waiting + self._slow.waiting,
            computed=self._computed,
        )

    def key(self, job: Job[Any]) -> str:
        data = [self.catalog.info(name).fingerprint for name in sorted(job.datasets())]
        name = f"{type(job).__module__}.{type(job).__qualname__}"
        fields = job.model_dump_json() if job.cached else secrets.token_hex()
        return hashlib.sha256(f"{code_version()} {name} {data} {fields}".encode()).hexdigest()

    def would_be_slow(self, job: Job[Any]) -> bool:
        return self.cache.in_memory(self.key(job)) is None and job.seconds(self.catalog) > QUICK_SECONDS

    async def result(self, job: Job[T], client: str = ANONYMOUS, ticket: str = "") -> T:
        return job.parse(await self.answer(job, client, ticket))

    async def answer(self, job: Job[Any], client: str = ANONYMOUS, ticket: str = "") -> bytes:
        """The result as JSON. While this waits, `progress(ticket)` follows it."""
        key = self.key(job)
        if (body := self.cache.in_memory(key)) is not None:
            return body
        if (refusal := self._refusals.get(key)) is not None:
            raise copy.copy(refusal)
        flight = self._flights.get(key) or self._launch(key, job, client)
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
            if not flight.waiters and not flight.task.done() and (flight.slow or flight.worker is None):
                self._drop(key, flight)

    def progress(self, ticket: str) -> float | None:
        """The share done of what a ticket waits for, or None while none of it has a worker."""
        flights = self._watched.get(ticket, [])
        shares = [flight.worker.progress for flight in flights if flight.worker]
        return sum(shares) / len(flights) if shares else None

    async def forget(self, upload_id: str) -> None:
        """Delete everything computed from an upload. What is still being computed will not be kept."""
        for key in [key for key, flight in self._flights.items() if upload_id in flight.owner]:
            del self._flights[key]
        await self.cache.forget(upload_id)

    def _launch(self, key: str, job: Job[Any], client: str) -> Flight:
        owner = next((name for name in job.datasets() if name not in BUILT_IN), "")
        flight = self._flights[key] = Flight(owner, slow=job.seconds(self.catalog) > QUICK_SECONDS)
        flight.task = asyncio.create_task(self._fly(key, job, client, flight))
        flight.task.add_done_callback(lambda task: task.cancelled() or task.exception())
        return flight

    def _drop(self, key: str, flight: Flight) -> None:
        flight.task.cancel()
        if self._flights.get(key) is flight:
            del self._flights[key]

    async def _fly(self, key: str, job: Job[Any], client: str, flight: Flight) -> bytes:
        try:
            if job.cached and (body := await self.cache.on_disk(key, flight.owner)) is not None:
                return body
            body = await self._compute(job, client, flight)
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

    async def _compute(self, job: Job[Any], client: str, flight: Flight) -> bytes:
        limit, deaths = self.settings.job_seconds, 0
        while True:
            on_trial = not flight.slow and limit > QUICK_LIMIT_SECONDS
            try:
                async with (self._slow if flight.slow else self._quick).turn(client) as flight.worker:
                    return await flight.worker.run(job, QUICK_LIMIT_SECONDS if on_trial else limit)
            except TimeoutError:
                if not on_trial:
                    raise _overrun(f"ran past the limit of {limit:g} seconds", job) from None
                if not flight.waiters:
                    raise asyncio.CancelledError from None
                flight.slow = True
            except MemoryError:
                raise _overrun(f"needed more than the limit of {self.settings.job_memory_mb:,} MB", job) from None
            except WorkerLostError as error:
                log.warning("A worker was lost during %s (%r).", type(job).__name__, error.__cause__)
                deaths += 1
                if deaths > 1:
                    raise _overrun(
                        "crashed its worker twice, which the server has logged. It may have run out of memory,", job
                    ) from None
            finally:
                flight.worker = None


def _overrun(what: str, job: Job[Any]) -> RecipeError:
    return RecipeError(f"This {what} and was stopped. {job.advice()}")
