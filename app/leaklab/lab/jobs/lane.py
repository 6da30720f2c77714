"""A queue in which browsers take turns."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from leaklab.errors import BusyError
from leaklab.lab.jobs.worker import Worker

ANONYMOUS = ""
ANONYMOUS_SHARE = 0.8
"""Programs send no cookie and count as one client. They may fill this much, which leaves room for browsers."""
JOBS_IN_A_PAGE = 3
"""A client with more than this waiting goes to the back after each. One page's jobs keep their place."""
HOLD_SECONDS = 1.0
"""A job is not stopped to make room before it has run this long: most end sooner than a worker can be replaced."""
PASSED_FOR = 10
"""Shorter jobs may pass a waiting one, until it has waited this many times its own length."""


class Priority(IntEnum):
    WARM_UP = 0
    OPENED = 1
    """A run's first split, and any job that is not a run."""
    LATER = 2
    """A run's other splits. The run was let in, so these are never refused."""


class QueueFullError(BusyError):
    """Nothing was done, so any request may simply be sent again."""


@dataclass(eq=False)
class Turn:
    client: str
    seconds: float
    """The work that is left, which for a run is more than this turn's."""
    lane: "Lane"
    priority: Priority = Priority.OPENED
    since: float = field(default_factory=time.monotonic)
    started: float = 0
    worker: Worker | None = None
    granted: asyncio.Event = field(default_factory=asyncio.Event)
    work: "asyncio.Task[bytes] | None" = None


class Lane:
    """It takes `capacity` waiting jobs. One that is shorter than `whole_seconds` counts as only a part of one."""

    def __init__(self, workers: list[Worker], capacity: int, per_browser: int, whole_seconds: float = 0) -> None:
        self.workers = workers
        self._idle = deque(workers)
        self._capacity, self._whole_seconds = capacity, whole_seconds
        self._per_browser = min(per_browser, max(capacity // 2, 1))
        self._waiting: list[Turn] = []
        self._running: list[Turn] = []
        self._watch: asyncio.TimerHandle | None = None

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def running(self) -> int:
        return len(self._running)

    def place(self, turn: Turn) -> int | None:
        """From 1, while it waits here."""
        if turn not in self._waiting:
            return None
        rank = self._ranking()
        own = rank(turn)
        return 1 + sum(rank(other) < own for other in self._waiting)

    async def run(self, turn: Turn, work: Callable[[Worker], Coroutine[Any, Any, bytes]]) -> bytes:
        """Wait for a worker, or raise QueueFullError. Cancelling gives up the place."""
        self._admit(turn)
        while True:
            self._waiting.append(turn)
            self._hand_out()
            try:
                while turn.worker is None:
                    await turn.granted.wait()
                turn.work = asyncio.create_task(work(turn.worker))
                return await turn.work
            except asyncio.CancelledError:
                # If only its work was cancelled, that was to make room, and it waits for another turn.
                if (own := asyncio.current_task()) is None or own.cancelling():
                    raise
            finally:
                self._leave(turn)

    def _admit(self, turn: Turn) -> None:
        if self._idle or turn.priority is not Priority.OPENED:
            return
        own = [other for other in self._waiting if other.client == turn.client]
        if turn.client != ANONYMOUS and len(own) >= self._per_browser:
            raise QueueFullError("This browser already has several runs waiting. Try again when they finish.")
        if self._fills(self._waiting, 1) or (turn.client == ANONYMOUS and self._fills(own, ANONYMOUS_SHARE)):
            raise QueueFullError("Too many runs are waiting just now. Try again in a few seconds.")

    def _fills(self, turns: list[Turn], share: float) -> bool:
        return sum(map(self._places_taken, turns)) >= share * self._capacity

    def _places_taken(self, turn: Turn) -> float:
        part = turn.seconds / self._whole_seconds if 0 < turn.seconds < self._whole_seconds else 1
        # A newcomer does not wait for later splits, so they are little reason to turn one away.
        return part / 4 if turn.priority is Priority.LATER else part

    def _leave(self, turn: Turn) -> None:
        if turn.worker is None:
            self._waiting.remove(turn)
            return
        self._running.remove(turn)
        self._idle.append(turn.worker)
        turn.worker = turn.work = None
        turn.granted.clear()
        self._hand_out()

    def _ranking(self) -> Callable[[Turn], tuple[Priority, int, float]]:
        """Of equal priority, whoever has least running goes next."""
        running = Counter(turn.client for turn in self._running)
        return lambda turn: (turn.priority, running[turn.client], turn.since + PASSED_FOR * turn.seconds)

    def _hand_out(self) -> None:
        while self._idle and self._waiting:
            turn = min(self._waiting, key=self._ranking())
            self._waiting.remove(turn)
            self._running.append(turn)
            turn.worker, turn.started = self._idle.popleft(), time.monotonic()
            turn.granted.set()
            behind = [other for other in self._waiting if other.client == turn.client]
            for other in behind if len(behind) >= JOBS_IN_A_PAGE else ():
                other.since, other.priority = turn.started, Priority.LATER
        if self._watch is None and self._is_monopolised():
            self._watch = asyncio.get_running_loop().call_later(HOLD_SECONDS / 4, self._make_room)

    def _is_monopolised(self) -> bool:
        holders = {turn.client for turn in self._running}
        has_all = len(holders) == 1 and len(self._running) == len(self.workers) > 1
        return has_all and any(turn.client not in holders for turn in self._waiting)

    def _make_room(self) -> None:
        """One browser may use every worker, but only until somebody else needs one."""
        self._watch, latest = None, self._running[-1] if self._running else None
        if latest and latest.work and self._is_monopolised() and time.monotonic() - latest.started >= HOLD_SECONDS:
            latest.work.cancel()
        else:
            self._hand_out()
