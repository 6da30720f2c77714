"""Marks answers after they are stored, so that a queue makes nobody late and no fault of the server costs a mark."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable

from cachetools import LRUCache

from leaklab.errors import BusyError, LabError, NotFoundError, ServerFaultError
from leaklab.lab.homework.marking import ANSWER_TYPES, Subject, mark
from leaklab.lab.homework.model import Assignment, HandIn, Marking, Member
from leaklab.lab.homework.plan import Task
from leaklab.lab.homework.storage import HomeworkStorage
from leaklab.lab.jobs.job import Job, T
from leaklab.lab.jobs.runner import Runner

log = logging.getLogger("leaklab")

PATIENCE_SECONDS = 5
"""A reply waits this long for marks, and then says that they are still to come."""
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 10, 900
"""An answer that ends its worker is tried less and less often."""


class AnswerMarker:
    def __init__(
        self,
        storage: HomeworkStorage,
        runner: Runner,
        subject: Callable[[Assignment, Member, Task], Awaitable[Subject]],
    ) -> None:
        self._storage, self._runner, self._subject = storage, runner, subject
        # A class that hands in at once waits here, and leaves the runner's queue to those who are still working.
        self._turns = asyncio.Semaphore(runner.settings.workers + 1)
        self._marking: dict[HandIn, asyncio.Task[None]] = {}
        self._pauses: LRUCache[HandIn, tuple[float, float]] = LRUCache(1000)
        """After a fault: how long the pause is, and when it ends."""

    def start(self, hand_ins: Iterable[HandIn]) -> list[asyncio.Task[None]]:
        now = time.monotonic()
        due = [one for one in hand_ins if one.marking is None and self._pauses.get(one, (0, 0))[1] <= now]
        for one in due:
            if one not in self._marking:
                self._marking[one] = asyncio.create_task(self._mark(one))
        return [self._marking[one] for one in due]

    async def wait_for(self, hand_ins: Iterable[HandIn]) -> None:
        if under_way := self.start(hand_ins):
            await asyncio.wait(under_way, timeout=PATIENCE_SECONDS)

    async def wait_for_assignments(self, *codes: str) -> None:
        await self.wait_for([one for one in self._marking if one.assignment in codes])

    def stop(self) -> None:
        for marking in self._marking.values():
            marking.cancel()

    async def _mark(self, hand_in: HandIn) -> None:
        try:
            work = await asyncio.to_thread(self._storage.work, hand_in.assignment, hand_in.student)
            marking = await self._marking_of(hand_in, work.assignment, work.student)
            await asyncio.to_thread(self._storage.record_marking, work.student, hand_in, marking)
        except BusyError:
            pass  # A full queue or a lost database. The next sweep takes it up.
        except Exception as error:
            kind = "A fault" if isinstance(error, LabError) else f"Unexpected {type(error).__name__}"
            log.error("%s while marking. The answer is kept, and will be tried again.", kind)
            pause = min(2 * self._pauses.get(hand_in, (FIRST_PAUSE_SECONDS / 2, 0))[0], LONGEST_PAUSE_SECONDS)
            self._pauses[hand_in] = pause, time.monotonic() + pause
        finally:
            del self._marking[hand_in]

    async def _marking_of(self, hand_in: HandIn, assignment: Assignment, student: Member) -> Marking:
        task = assignment.task(hand_in.task)
        answer = ANSWER_TYPES[task.kind].model_validate_json(hand_in.given)
        subject = await self._subject(assignment, student, task)
        try:
            return await mark(subject, answer, lambda job: self._run(job, hand_in.student))
        except (BusyError, NotFoundError, ServerFaultError):
            raise
        except LabError as error:
            return Marking(refused=True, message=error.message)

    async def _run(self, job: Job[T], client: str) -> T:
        async with self._turns:
            return await self._runner.result(job, client)
