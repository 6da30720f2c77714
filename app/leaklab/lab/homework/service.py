"""Sets assignments, takes answers and sums up a class. It joins the store, the courses and the workers."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from pydantic import BaseModel

from leaklab.errors import BusyError, ConflictError, LabError, NotFoundError
from leaklab.lab.course.built_in import BUILT_IN_COURSE
from leaklab.lab.course.course import Course
from leaklab.lab.course.courses import Courses
from leaklab.lab.course.markdown import plain_text
from leaklab.lab.homework import summaries
from leaklab.lab.homework.class_storage import ClassStorage
from leaklab.lab.homework.marker import AnswerMarker
from leaklab.lab.homework.marking import Subject, case_seed
from leaklab.lab.homework.model import Assignment, Member, TermClass
from leaklab.lab.homework.plan import Item, Task, lay_out, shelf
from leaklab.lab.homework.sign_in import Identity, SignIns
from leaklab.lab.homework.storage import HomeworkStorage, PlannedAssignment
from leaklab.lab.homework.summaries import AssignmentLine, ClassView, StaffLine, StudentSummary, TermView
from leaklab.lab.homework.views import moment
from leaklab.lab.homework.work import StudentWork
from leaklab.lab.jobs.runner import Runner
from leaklab.lab.store.database import Database

SWEEP_SECONDS = 20
SUMMARIES_AT_ONCE = 2
"""More would take no less time together, and more memory."""


class PastDeadlineError(ConflictError):
    def __init__(self, *, shows_answers: bool = True) -> None:
        what = (
            "Students would see the answers to your own questions at once, and those that they have answered would "
            "close for good."
            if shows_answers
            else "All that is handed in from now on would be late."
        )
        super().__init__(f"That deadline has passed. {what} Check it, or confirm it.", field="confirm_past")


class HomeworkService:
    def __init__(self, database: Database, runner: Runner, courses: Courses) -> None:
        days = runner.settings.assignment_days
        self.storage, self.classes = HomeworkStorage(database, days), ClassStorage(database, days)
        self.sign_ins, self.courses = SignIns(database, days), courses
        self._marker = AnswerMarker(self.storage, runner, self.subject)
        self._summing = asyncio.Semaphore(SUMMARIES_AT_ONCE)

    async def plan(
        self, title: str, due: float, items: Sequence[Item], tries: int, course: str | None
    ) -> PlannedAssignment:
        laid_out = lay_out(items, tries, await self.courses.get(course) if course else None)
        is_used = any(task.is_teachers for item in laid_out for task in item.tasks)
        return PlannedAssignment(title, due, laid_out, course if is_used else None)

    async def create_alone(self, plan: PlannedAssignment, roster: Sequence[str]) -> Identity:
        async with self.courses.own_copy(plan.course, self.storage.expiry(plan.due)) as copy:
            teacher = await asyncio.to_thread(self.storage.create_alone, plan._replace(course=copy), roster)
        await self.keep_courses(teacher.term_class.code)
        return teacher

    async def create(self, by: Member, plan: PlannedAssignment) -> Assignment:
        async with self.courses.own_copy(plan.course, self.storage.expiry(plan.due)) as copy:
            assignment = await asyncio.to_thread(self.storage.create, by, plan._replace(course=copy))
        await self.keep_courses(by.class_code)
        return assignment

    async def copy_class(self, code: str, title: str, roster: Sequence[str], first_due: datetime) -> Identity:
        """Without its people. The deadlines keep their distances from the first, by the clocks of its zone."""
        originals = (await asyncio.to_thread(self.classes.find, code))[1]
        teacher = await asyncio.to_thread(self.classes.create, title, roster)
        try:
            for one in originals:
                first, own = (datetime.fromtimestamp(each.due, first_due.tzinfo) for each in (originals[0], one))
                due = (first_due + (own - first)).timestamp()
                await self.create(teacher.member, PlannedAssignment(one.title, due, one.items, one.course))
        except LabError:
            await self.delete_class(teacher.term_class.code)
            raise
        return teacher

    async def keep_courses(self, class_code: str) -> None:
        """After any deadline has moved: a class's copies of courses last as long as it does."""
        term_class, assignments = await asyncio.to_thread(self.classes.find, class_code)
        for assignment in assignments:
            await self.courses.keep_until(assignment.course, term_class.expires)

    async def delete(self, by: Member, assignment: Assignment) -> None:
        # In this order, a crash between the two leaves something that the teacher can delete again.
        if assignment.course:
            await self.courses.delete(assignment.course)
        await asyncio.to_thread(self.storage.delete, by, assignment.code)
        await asyncio.to_thread(self.classes.sweep)

    async def delete_class(self, code: str) -> None:
        for assignment in (await asyncio.to_thread(self.classes.find, code))[1]:
            if assignment.course:
                await self.courses.delete(assignment.course)
        await asyncio.to_thread(self.classes.delete, code)

    async def course_of(self, assignment: Assignment, task: Task) -> Course:
        return await self.courses.get(assignment.course) if task.is_teachers and assignment.course else BUILT_IN_COURSE

    async def subject(self, assignment: Assignment, student: Member, task: Task) -> Subject:
        if task.kind == "case":
            return case_seed(assignment, student, task)
        return shelf(await self.course_of(assignment, task), task.kind)[task.id]

    async def hand_in(self, student: Member, code: str, task: Task, answer: BaseModel, received: float) -> StudentWork:
        """Raises for an answer that is refused while the student still waits."""
        kept = await asyncio.to_thread(self.storage.hand_in, student, code, task, answer.model_dump_json(), received)
        await self._marker.wait_for([kept])
        work = await asyncio.to_thread(self.storage.work, code, student.key)
        for one in work.of(task).hand_ins:
            if one.received == kept.received and one.marking and one.marking.refused:
                raise LabError(f"{one.marking.message} This cost you no try.")
        return work

    async def class_view(self, term_class: TermClass, assignment: Assignment) -> ClassView:
        """After a moment's wait for answers that are being marked."""
        await self._marker.wait_for_assignments(assignment.code)
        about = assignment, term_class.expires, term_class.has_roster, await self._right_options(assignment)
        async with self._summing:
            view = await asyncio.to_thread(self.storage.sum_up, assignment, partial(summaries.class_view, *about))
        unsent = await asyncio.to_thread(self.storage.unsent, assignment.code)
        for student in view.students:
            student.unsent = unsent.get(student.key)
        return view

    async def _right_options(self, assignment: Assignment) -> dict[int, str]:
        own = BUILT_IN_COURSE
        with suppress(NotFoundError):  # The marks can be read without it.
            own = await self.courses.get(assignment.course) if assignment.course else own
        asked = ((task, own if task.is_teachers else BUILT_IN_COURSE) for task in assignment.tasks)
        questions = {task.number: course.questions.get(task.id) for task, course in asked if task.kind == "question"}
        return {number: plain_text(one.options[one.answer].text) for number, one in questions.items() if one}

    async def term_view(self, term_class: TermClass) -> TermView:
        await self._marker.wait_for_assignments(*term_class.assignments)
        async with self._summing:
            return await asyncio.to_thread(self._term_view, term_class.code)

    def _term_view(self, code: str) -> TermView:
        def totals(_: list[Member], class_work: Iterator[StudentWork]) -> dict[str, StudentSummary]:
            return {work.student.key: summaries.student_summary(work, []) for work in class_work}

        term_class, assignments = self.classes.find(code)
        marks = [self.storage.sum_up(assignment, totals) for assignment in assignments]
        return TermView(
            code=code,
            title=term_class.title,
            expires_at=moment(term_class.expires),
            has_roster=term_class.has_roster,
            assignments=[
                AssignmentLine(
                    code=one.code,
                    title=one.title,
                    due=moment(one.due),
                    points=one.points,
                    answered=sum(bool(student.answered) for student in own.values()),
                    unsent=len(self.storage.unsent(one.code)),
                )
                for one, own in zip(assignments, marks, strict=True)
            ],
            students=[
                summaries.term_student(one, [own.get(one.key) for own in marks]) for one in self.classes.students(code)
            ],
            staff=[StaffLine(key=one.key, name=one.label, role=one.role) for one in self.classes.staff(code)],
        )

    async def keep_sweeping(self) -> None:
        """Deletes what has expired, and marks what a restart, a fault or a lost replica left unmarked."""
        before = time.time()
        try:
            while True:
                with suppress(BusyError):
                    await asyncio.to_thread(self.classes.sweep)
                    self._marker.start(await asyncio.to_thread(self.storage.unmarked, before))
                before = time.time()
                await asyncio.sleep(SWEEP_SECONDS)
        finally:
            self._marker.stop()
