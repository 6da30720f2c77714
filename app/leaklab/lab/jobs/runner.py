"""Answers a job from the cache, from a computation already under way, or from a worker."""

import asyncio
import copy
import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cachetools import TTLCache
from pydantic import BaseModel, Field

from leaklab.datasets.builtin import BUILT_IN
from leaklab.errors import BusyError, LabError, RecipeError, ServerFaultError
from leaklab.lab.jobs.cache import ResultCache, code_version
from leaklab.lab.jobs.disk_cache import CachedResult
from leaklab.lab.jobs.job import Job, T
from leaklab.lab.jobs.lane import ANONYMOUS, Priority, Turn
from leaklab.lab.jobs.pool import QUICK_SECONDS, WorkerPool
from leaklab.lab.jobs.runs import SplitJob
from leaklab.lab.jobs.split_run import SplitRun
from leaklab.lab.settings import MB, Settings
from leaklab.lab.tables.catalog import Catalog

REFUSAL_SECONDS = 30

OnSplits = Callable[[SplitRun], None]


class Load(BaseModel):
    workers: int
    running: int
    waiting: int
    computed: int


@dataclass(eq=False)
class Flight:
    """One computation under way, and everyone who waits for it."""

    owner: str
    turn: Turn
    task: "asyncio.Task[bytes]" = field(init=False)
    run: SplitRun | None = None
    waiters: list[OnSplits] = field(default_factory=list)

    @property
    def turns(self) -> list[Turn]:
        return self.run.turns if self.run else [self.turn]

    @property
    def share_done(self) -> float | None:
        """None until it has had a worker."""
        if self.run and (self.run.splits_in or self.turn.worker):
            return self.run.share_done
        return self.turn.worker.progress if self.turn.worker else None

    def tell(self) -> None:
        if self.run and self.run.splits_in:
            for waiter in self.waiters:
                waiter(self.run)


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
            settings.data_dir / "cache.sqlite3", settings.cache_memory_mb * MB * 2 // 3, settings.cache_disk_mb * MB
        )
        self._pool = WorkerPool(settings)
        self._flights: dict[str, Flight] = {}
        self._watched: dict[str, list[Flight]] = {}
        self._refusals: TTLCache[str, LabError] = TTLCache(500, REFUSAL_SECONDS)
        self._computed = 0
        self._closed = False

    async def start(self) -> None:
        await self._pool.start()

    def close_in(self, seconds: float) -> None:
        """Give running jobs this long to finish. Whoever still waits then is told to try again."""
        asyncio.get_running_loop().call_later(seconds, self._cancel_all)

    def _cancel_all(self) -> None:
        self._closed = True
        for flight in list(self._flights.values()):
            flight.task.cancel()

    async def stop(self) -> None:
        self._cancel_all()
        await self._pool.stop()
        self.cache.close()

    def load(self) -> Load:
        return Load(
            workers=len(self._pool.quick.workers + self._pool.slow.workers),
            running=sum(lane.running for lane in self._pool.lanes),
            waiting=sum(lane.waiting for lane in self._pool.lanes),
            computed=self._computed,
        )

    def would_be_slow(self, job: Job[Any]) -> bool:
        """Its tables must have been looked up."""
        at_hand = self.cache.in_memory(key_of(job, self.catalog)) is not None
        return not at_hand and job.seconds(self.catalog) > QUICK_SECONDS

    async def result(self, job: Job[T], client: str = ANONYMOUS, ticket: str = "") -> T:
        return job.parse(await self.answer(job, client, ticket))

    async def answer(
        self,
        job: Job[Any],
        client: str = ANONYMOUS,
        ticket: str = "",
        *,
        priority: Priority = Priority.OPENED,
        on_splits: OnSplits = lambda run: None,
    ) -> bytes:
        """The result as JSON. While this waits, `standing(ticket)` follows it, and `on_splits` hears of a run's."""
        await self.catalog.look_up(*job.datasets())
        key = key_of(job, self.catalog)
        if (body := self.cache.in_memory(key)) is not None:
            return body
        if (refusal := self._refusals.get(key)) is not None:
            raise copy.copy(refusal)
        flight = self._flights.get(key) or self._launch(key, job, client, priority)
        flight.waiters.append(on_splits)
        flight.tell()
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
            flight.waiters.remove(on_splits)
            if not flight.waiters and not flight.task.done() and (flight.run or self._pool.can_stop(flight.turn)):
                self._drop(key, flight)

    def standing(self, ticket: str) -> WorkProgress:
        flights = self._watched.get(ticket, [])
        if shares := [share for flight in flights if (share := flight.share_done) is not None]:
            return WorkProgress(done=sum(shares) / len(flights))
        places = (turn.lane.place(turn) for flight in flights for turn in flight.turns)
        return WorkProgress(done=None, place=min(filter(None, places), default=None))

    async def forget(self, upload_id: str) -> None:
        """Delete everything computed from an upload. What is still being computed will not be kept."""
        for key in [key for key, flight in self._flights.items() if upload_id in flight.owner]:
            del self._flights[key]
        self.catalog.uploaded.forget_all()
        for worker in self._pool.workers:
            worker.forget_tables()
        await self.cache.forget(upload_id)

    def _launch(self, key: str, job: Job[Any], client: str, priority: Priority) -> Flight:
        owner, seconds = next((name for name in job.datasets() if name not in BUILT_IN), ""), job.seconds(self.catalog)
        turn = Turn(client, seconds, self._pool.lane_for(job, seconds), priority)
        flight = self._flights[key] = Flight(owner, turn)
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
            if not isinstance(error, ServerFaultError):
                self._refusals[key] = copy.copy(error)
            raise
        finally:
            if self._flights.get(key) is flight:
                del self._flights[key]

    async def _compute(self, job: Job[Any], flight: Flight) -> bytes:
        if not isinstance(job, SplitJob):
            return await self._pool.run(job, flight.turn, lambda: bool(flight.waiters))
        deletions = self.cache.deletions

        def keep(key: str, body: bytes) -> None:
            # A split can end after its run was dropped, and its table deleted.
            if not flight.owner or deletions == self.cache.deletions:
                self.cache.remember(key, CachedResult(body, flight.owner))

        info = self.catalog.info(job.recipes()[0].dataset)
        flight.run = SplitRun(job, info, self._pool, flight.turn, self.cache.in_memory, keep, flight.tell)
        return await flight.run.complete()
