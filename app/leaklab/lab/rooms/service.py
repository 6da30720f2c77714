"""Takes a room's round from open to closed to revealed, whatever its activity, and tells the screens."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import ParamSpec, TypeVar

from leaklab.errors import BusyError, ConflictError, LabError
from leaklab.lab.course.courses import Courses
from leaklab.lab.jobs.runner import Runner
from leaklab.lab.rooms.broadcast import Broadcast
from leaklab.lab.rooms.model import AnyRound
from leaklab.lab.rooms.storage import RoomStorage

P = ParamSpec("P")
T = TypeVar("T")

SWEEP_SECONDS = 60


class RoomService:
    def __init__(self, storage: RoomStorage, runner: Runner, courses: Courses) -> None:
        self.storage, self.runner, self.courses = storage, runner, courses
        self.broadcast = Broadcast(storage)

    async def open(self, course_id: str | None = None) -> tuple[str, str, float]:
        """As `RoomStorage.create`. The room gets a copy of the course, which ends with it."""
        async with self.courses.own_copy(course_id, self.storage.next_expiry()) as copy:
            code, token, expires = await asyncio.to_thread(self.storage.create, copy)
        await self.courses.keep_until(copy, expires)
        return code, token, expires

    async def delete(self, code: str) -> None:
        course_id = await asyncio.to_thread(self.storage.course_id, code)
        await self.write(code, self.storage.delete, code)
        if course_id:
            await self.courses.delete(course_id)

    async def write(self, code: str, action: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Change the room off the event loop, then tell its screens."""
        try:
            return await asyncio.to_thread(action, *args, **kwargs)
        finally:
            self.broadcast.changed(code)

    async def keep_sweeping(self) -> None:
        """Deletes what expired rooms held, and completes the reveals that a restart or a full queue cut short."""
        while True:
            with suppress(BusyError):
                await asyncio.to_thread(self.storage.sweep)
                for code, number in await asyncio.to_thread(self.storage.unfinished_rounds):
                    await self._finish(code, number)
            await asyncio.sleep(SWEEP_SECONDS)

    async def close(self, code: str, number: int | None = None) -> AnyRound:
        """With the round's `number`, a screen that lags cannot close another round than it shows."""

        def close(current: AnyRound) -> AnyRound:
            if number not in (None, current.number):
                raise ConflictError("The room has moved on to another activity, so nothing was stopped or revealed.")
            if not current.activity.has_reveal:
                raise ConflictError("There is no vote, contest or case under way. Start one first.")
            return replace(current, stage="closed") if current.stage == "open" else current

        return await self.write(code, self.storage.change_round, code, close)

    async def reveal(self, code: str, number: int | None = None) -> None:
        """Closes first, so that nothing can be sent in once the result is being computed."""
        number = (await self.close(code, number)).number
        closed = await asyncio.to_thread(self.storage.load_round, code, number)
        if closed.stage == "closed":
            outcome = await closed.activity.reveal(self, code, closed)

            def reveal(now: AnyRound) -> AnyRound:
                return (
                    replace(now, stage="revealed", outcome=outcome, unfinished=True) if now.stage == "closed" else now
                )

            await self.write(code, self.storage.change_round, code, reveal, number)
        await self._finish(code, number)

    async def _finish(self, code: str, number: int) -> None:
        # If this is refused, the round stays marked and the next sweep tries again.
        with suppress(LabError):
            revealed = await asyncio.to_thread(self.storage.load_round, code, number)
            if revealed.unfinished:
                await revealed.activity.finish(self, code, revealed)
                await self.write(
                    code, self.storage.change_round, code, lambda now: replace(now, unfinished=False), number
                )
