"""Who holds a token for an assignment, and what they can do with it."""

import asyncio
import time
from dataclasses import dataclass

from pydantic import BaseModel

from leaklab.lab.access import Caller
from leaklab.lab.homework.model import Assignment, EnrolledStudent
from leaklab.lab.homework.service import HomeworkService
from leaklab.lab.homework.views import ClassView, WorkView, class_view, work_view
from leaklab.lab.homework.work import StudentWork


@dataclass
class HomeworkCaller(Caller):
    homework: HomeworkService
    assignment: Assignment

    async def view(self) -> ClassView | WorkView:
        raise NotImplementedError


class HomeworkTeacher(HomeworkCaller):
    wrong_role = "Only this assignment's teacher can do that. Use the teacher's private link or token."

    async def view(self) -> ClassView:
        return await asyncio.to_thread(class_view, self.assignment, await self.homework.class_work(self.code))

    async def work(self, key: str) -> StudentWork:
        return await asyncio.to_thread(self.homework.storage.work, self.code, key)


@dataclass
class HomeworkStudent(HomeworkCaller):
    enrolled: EnrolledStudent
    arrived: float
    """When the request came, which is before any wait for the store."""

    wrong_role = "Only a student can do that. Join the assignment, and use the link or token you get."

    async def view(self) -> WorkView:
        return work_view(await self.work())

    async def work(self) -> StudentWork:
        return await asyncio.to_thread(self.homework.storage.work, self.code, self.enrolled.key)

    async def hand_in(self, number: int, answer: BaseModel) -> StudentWork:
        return await self.homework.hand_in(self.code, self.enrolled, self.assignment.task(number), answer, self.arrived)


async def homework_caller(homework: HomeworkService, code: str, token: str | None) -> HomeworkCaller:
    arrived = time.time()
    assignment, student = await asyncio.to_thread(homework.storage.identify, code, token)
    if student is None:
        return HomeworkTeacher(code, homework, assignment)
    return HomeworkStudent(code, homework, assignment, student, arrived)
