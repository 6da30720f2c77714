"""Who holds a token for an assignment, and what they can do with it."""

import asyncio
import time
from dataclasses import dataclass

from fastapi import Request, Response
from pydantic import BaseModel

from leaklab.errors import ForbiddenError
from leaklab.lab.homework.assignment import Assignment, Learner
from leaklab.lab.homework.gradebook import gradebook_csv
from leaklab.lab.homework.homework import Homework
from leaklab.lab.homework.standing import Standing
from leaklab.lab.homework.views import ClassView, class_view
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.web.api.exports import download
from leaklab.lab.web.dependencies import services_of


@dataclass
class Holder:
    """Whoever holds a token, and the assignment that it opens."""

    homework: Homework
    assignment: Assignment
    arrived: float
    """When the request came, which is before any wait for the store."""

    @property
    def code(self) -> str:
        return self.assignment.code


@dataclass
class TeacherOf(Holder):
    async def view(self) -> ClassView:
        return await asyncio.to_thread(class_view, self.assignment, await self.homework.standings(self.code))

    async def standing(self, key: str) -> Standing:
        return await asyncio.to_thread(self.homework.records.standing, self.code, key)

    async def gradebook(self) -> Response:
        return download(gradebook_csv(await self.view()), "text/csv", f"gradebook-{self.code}.csv")


@dataclass
class StudentOf(Holder):
    learner: Learner

    async def standing(self) -> Standing:
        return await asyncio.to_thread(self.homework.records.standing, self.code, self.learner.key)

    async def hand_in(self, number: int, answer: BaseModel) -> Standing:
        return await self.homework.hand_in(self.code, self.learner, self.assignment.task(number), answer, self.arrived)


async def holder_of(request: Request, code: str, token: str | None) -> TeacherOf | StudentOf:
    homework, arrived = services_of(request).homework, time.time()
    assignment, learner = await asyncio.to_thread(homework.records.identify, tidy_code(code), token)
    return StudentOf(homework, assignment, arrived, learner) if learner else TeacherOf(homework, assignment, arrived)


def as_teacher(holder: Holder) -> TeacherOf:
    if not isinstance(holder, TeacherOf):
        raise ForbiddenError("Only this assignment's teacher can do that. Use the teacher's private link or token.")
    return holder


def as_student(holder: Holder) -> StudentOf:
    if not isinstance(holder, StudentOf):
        raise ForbiddenError("Only a student can do that. Join the assignment, and use the link or token you get.")
    return holder
