"""Who holds a token for a class, and what each role can do with it."""

import asyncio
import time
from dataclasses import dataclass, replace
from typing import Self

from pydantic import BaseModel

from leaklab.errors import LabError, NotFoundError
from leaklab.lab.access import Caller
from leaklab.lab.homework.model import Assignment, Member, OwnDeadline, TermClass
from leaklab.lab.homework.queries import unknown_code
from leaklab.lab.homework.service import HomeworkService, PastDeadlineError
from leaklab.lab.homework.sign_in import Identity
from leaklab.lab.homework.views import TermWork, WorkView, term_work, work_view
from leaklab.lab.homework.work import StudentWork
from leaklab.lab.store.uploads import DAY_SECONDS


@dataclass
class HomeworkCaller(Caller):
    homework: HomeworkService
    identity: Identity
    arrived: float
    """When the request came, which is before any wait for the store."""

    @property
    def term_class(self) -> TermClass:
        return self.identity.term_class

    @property
    def member(self) -> Member:
        return self.identity.member

    @property
    def assignment(self) -> Assignment:
        if self.identity.assignment is None:
            raise NotFoundError("That is the code of a class. Use the code of one of its assignments.", field="code")
        return self.identity.assignment

    async def at(self, code: str) -> Self:
        """The same person, at one of their class's assignments."""
        if code not in self.term_class.assignments:
            raise unknown_code(code)
        assignment = await asyncio.to_thread(self.homework.storage.find, code)
        return replace(self, code=code, identity=self.identity._replace(assignment=assignment))

    async def _term_work(self, key: str, *, for_staff: bool) -> TermWork:
        student = await asyncio.to_thread(self.homework.classes.student, self.term_class.code, key)
        work = await asyncio.to_thread(self.homework.storage.term_work, self.term_class.code, key)
        return term_work(self.term_class, student, work, for_staff=for_staff)


class HomeworkStaff(HomeworkCaller):
    wrong_role = "Only this class's staff can do that. Use a teacher's or an assistant's private link or token."

    async def work(self, key: str) -> StudentWork:
        return await asyncio.to_thread(self.homework.storage.work, self.assignment.code, key)

    async def term_work(self, key: str) -> TermWork:
        return await self._term_work(key, for_staff=True)

    async def change(self, title: str | None, due: float | None, *, confirm_past: bool) -> None:
        if due is not None:
            _check_move(self.assignment, self.assignment.due, due, confirm_past)
        await asyncio.to_thread(self.homework.storage.change, self.member, self.assignment.code, title, due)
        await self.homework.keep_courses(self.term_class.code)

    async def extend(self, key: str, due: float | None, *, confirm_past: bool) -> None:
        work = await self.work(key)
        if due is not None and due <= self.assignment.due:
            raise LabError("An extension must end after the class's deadline. Pick a later time.", field="due")
        _check_move(self.assignment, work.due, OwnDeadline(due).due(self.assignment, work.student), confirm_past)
        await asyncio.to_thread(self.homework.storage.extend, self.member, self.assignment.code, key, due)
        await self.homework.keep_courses(self.term_class.code)

    async def extend_always(self, key: str, days: float, *, confirm_past: bool) -> None:
        for work in await asyncio.to_thread(self.homework.storage.term_work, self.term_class.code, key):
            due = OwnDeadline(work.extension).due(
                work.assignment, replace(work.student, extra_seconds=days * DAY_SECONDS)
            )
            _check_move(work.assignment, work.due, due, confirm_past)
        await asyncio.to_thread(self.homework.classes.extend_always, self.member, key, days)
        await self.homework.keep_courses(self.term_class.code)


class HomeworkTeacher(HomeworkStaff):
    wrong_role = "Only this class's teacher can do that. Use the teacher's private link or token."


class HomeworkStudent(HomeworkCaller):
    wrong_role = "Only a student can do that. Join the class, and use the link or token you get."

    async def work(self) -> StudentWork:
        return await asyncio.to_thread(self.homework.storage.work, self.assignment.code, self.member.key)

    def view_of(self, work: StudentWork) -> WorkView:
        return work_view(work, self.term_class.expires, self.identity.short_code)

    async def term_work(self) -> TermWork:
        return await self._term_work(self.member.key, for_staff=False)

    async def hand_in(self, number: int, answer: BaseModel) -> StudentWork:
        task = self.assignment.task(number)
        return await self.homework.hand_in(self.member, self.assignment.code, task, answer, self.arrived)


def _check_move(assignment: Assignment, before: float, after: float, confirmed: bool) -> None:
    if after < time.time() <= before and assignment.has_hidden_answers and not confirmed:
        raise PastDeadlineError


ROLES = {"teacher": HomeworkTeacher, "assistant": HomeworkStaff, "student": HomeworkStudent}


async def homework_caller(homework: HomeworkService, code: str, token: str | None) -> HomeworkCaller:
    arrived = time.time()
    identity = await asyncio.to_thread(homework.sign_ins.identify, code, token)
    return ROLES[identity.member.role](code, homework, identity, arrived)
