"""A queue in which browsers take turns."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from leaklab.engine.errors import BusyError
from leaklab.jobs.worker import Worker

ANONYMOUS = ""
ANONYMOUS_SHARE = 0.8
"""Programs send no cookie and count as one client. They may fill this much, which leaves room for browsers."""


class Lane:
    def __init__(self, workers: list[Worker], capacity: int, per_browser: int) -> None:
        self.workers = workers
        self._idle = deque(workers)
        self._capacity, self._per_browser = capacity, min(per_browser, max(capacity // 2, 1))
        self._waiting: dict[str, deque[asyncio.Future[Worker]]] = {}
        self._running: Counter[str] = Counter()

    @property
    def waiting(self) -> int:
        return sum(len(turns) for turns in self._waiting.values())

    @property
    def running(self) -> int:
        return len(self.workers) - len(self._idle)

    @asynccontextmanager
    async def turn(self, client: str) -> AsyncIterator[Worker]:
        """Wait for a worker, or raise BusyError. Cancelling gives up the place."""
        self._admit(client)
        place: asyncio.Future[Worker] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(client, deque()).append(place)
        self._hand_out()
        try:
            yield await asyncio.shield(place)
        finally:
            if place.done():
                self._running -= Counter([client])
                self._idle.append(place.result())
                self._hand_out()
            else:
                self._waiting[client].remove(place)
                if not self._waiting[client]:
                    del self._waiting[client]

    def _admit(self, client: str) -> None:
        if self._idle:
            return
        own = len(self._waiting.get(client, ()))
        if client != ANONYMOUS and own >= self._per_browser:
            raise BusyError("This browser already has several runs waiting. Try again when they finish.")
        if self.waiting >= self._capacity or (client == ANONYMOUS and own >= ANONYMOUS_SHARE * self._capacity):
            raise BusyError("Too many runs are waiting just now. Try again in a few seconds.")

    def _hand_out(self) -> None:
        while self._idle and self._waiting:
            # Whoever has least running goes next, and then to the back of the line.
            client = min(self._waiting, key=self._running.__getitem__)
            turns = self._waiting.pop(client)
            turns.popleft().set_result(self._idle.popleft())
            self._running[client] += 1
            if turns:
                self._waiting[client] = turns
