"""Sets assignments and takes answers. An answer is stored first and marked afterwards, so a queue makes nobody late."""

import asyncio
import logging
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from pydantic import BaseModel

from leaklab.errors import BusyError, LabError
from leaklab.lab.course.built_in import BUILT_IN_COURSE
from leaklab.lab.course.course import Course
from leaklab.lab.course.courses import Courses
from leaklab.lab.homework.marking import ANSWER_TYPES, Subject, case_seed, mark
from leaklab.lab.homework.model import Assignment, EnrolledStudent, HandIn, Marking
from leaklab.lab.homework.plan import Item, SetItem, Task, lay_out, shelf
from leaklab.lab.homework.storage import HomeworkStorage
from leaklab.lab.homework.work import StudentWork
from leaklab.lab.jobs.job import Job, T
from leaklab.lab.jobs.runner import Runner

log = logging.getLogger("leaklab")

PATIENCE_SECONDS = 5
"""A reply waits this long for marks, and then says that they are still to come."""
SWEEP_SECONDS = 20


class HomeworkService:
    def __init__(self, storage: HomeworkStorage, runner: Runner, courses: Courses) -> None:
        self.storage, self.courses, self._runner = storage, courses, runner
        # A class that hands in at once waits here, and leaves the runner's queue to those who are still working.
        self._turns = asyncio.Semaphore(runner.settings.workers + 1)
        self._marking: dict[HandIn, asyncio.Task[None]] = {}

    async def create(
        self, title: str, due: float, items: Sequence[Item], tries: int, roster: Sequence[str], course: str | None
    ) -> tuple[Assignment, str]:
        laid_out = lay_out(items, tries, await self.courses.get(course) if course else None)
        return await self._create(title, due, laid_out, roster, course)

    async def copy(self, original: Assignment, title: str, due: float) -> tuple[Assignment, str]:
        """Without its students or roster."""
        return await self._create(title, due, original.items, (), original.course)

    async def _create(
        self, title: str, due: float, items: list[SetItem], roster: Sequence[str], course: str | None
    ) -> tuple[Assignment, str]:
        is_used = any(task.is_teachers for item in items for task in item.tasks)
        async with self.courses.own_copy(course if is_used else None, self.storage.expiry(due)) as copy:
            assignment, token = await asyncio.to_thread(self.storage.create, title, due, items, roster, copy)
        await self.courses.keep_until(copy, assignment.expires)
        return assignment, token

    async def change(self, code: str, title: str | None, due: float | None, roster: Sequence[str] | None) -> None:
        assignment = await asyncio.to_thread(self.storage.change, code, title, due, roster)
        await self.courses.keep_until(assignment.course, assignment.expires)

    async def extend(self, code: str, key: str, due: float | None) -> None:
        assignment = await asyncio.to_thread(self.storage.extend, code, key, due)
        await self.courses.keep_until(assignment.course, assignment.expires)

    async def delete(self, assignment: Assignment) -> None:
        # In this order, a crash between the two leaves something that the teacher can delete again.
        if assignment.course:
            await self.courses.delete(assignment.course)
        await asyncio.to_thread(self.storage.delete, assignment.code)

    async def course_of(self, assignment: Assignment, task: Task) -> Course:
        return await self.courses.get(assignment.course) if task.is_teachers and assignment.course else BUILT_IN_COURSE

    async def subject(self, assignment: Assignment, student: EnrolledStudent, task: Task) -> Subject:
        if task.kind == "case":
            return case_seed(student, task)
        return shelf(await self.course_of(assignment, task), task.kind)[task.id]

    async def hand_in(
        self, code: str, student: EnrolledStudent, task: Task, answer: BaseModel, received: float
    ) -> StudentWork:
        """Raises for an answer that is refused while the student still waits."""
        given = answer.model_dump_json()
        kept = await asyncio.to_thread(self.storage.hand_in, code, student.key, task, given, received)
        await self._wait_for([kept])
        work = await asyncio.to_thread(self.storage.work, code, student.key)
        for one in work.of(task).hand_ins:
            if one.received == kept.received and one.marking and one.marking.refused:
                raise LabError(f"{one.marking.message} This cost you no try.")
        return work

    async def class_work(self, code: str) -> list[StudentWork]:
        """The whole class, after a moment's wait for answers that are being marked."""
        await self._wait_for([one for one in self._marking if one.assignment == code])
        return await asyncio.to_thread(self.storage.class_work, code)

    async def keep_sweeping(self) -> None:
        """Deletes what has expired, and marks what a restart or a lost replica left unmarked."""
        before = time.time()
        try:
            while True:
                with suppress(BusyError):
                    await asyncio.to_thread(self.storage.sweep)
                    self._start(await asyncio.to_thread(self.storage.unmarked, before))
                before = time.time()
                await asyncio.sleep(SWEEP_SECONDS)
        finally:
            for marking in self._marking.values():
                marking.cancel()

    async def _wait_for(self, hand_ins: Iterable[HandIn]) -> None:
        if under_way := self._start(hand_ins):
            await asyncio.wait(under_way, timeout=PATIENCE_SECONDS)

    def _start(self, hand_ins: Iterable[HandIn]) -> list[asyncio.Task[None]]:
        unmarked = [one for one in hand_ins if one.marking is None]
        for one in unmarked:
            if one not in self._marking:
                self._marking[one] = asyncio.create_task(self._mark(one))
        return [self._marking[one] for one in unmarked]

    async def _mark(self, hand_in: HandIn) -> None:
        try:
            # What a full queue or a lost database stops is left to the next sweep.
            with suppress(BusyError):
                await asyncio.to_thread(self.storage.record_marking, hand_in, await self._marking_of(hand_in))
        except Exception as error:
            log.error("Unexpected %s while marking. The answer is kept, and will be tried again.", type(error).__name__)
        finally:
            del self._marking[hand_in]

    async def _marking_of(self, hand_in: HandIn) -> Marking:
        try:
            work = await asyncio.to_thread(self.storage.work, hand_in.assignment, hand_in.student)
            task = work.assignment.task(hand_in.task)
            answer = ANSWER_TYPES[task.kind].model_validate_json(hand_in.given)
            subject = await self.subject(work.assignment, work.student, task)
            return await mark(subject, answer, lambda job: self._run(job, hand_in.student))
        except BusyError:
            raise
        except LabError as error:
            return Marking(refused=True, message=error.message)

    async def _run(self, job: Job[T], client: str) -> T:
        async with self._turns:
            return await self._runner.result(job, client)
