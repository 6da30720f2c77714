"""One task of a student's homework: the page that asks it, and the form that hands it in."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel

from leaklab.errors import LabError
from leaklab.lab.cases.answers import Answer as CaseAnswer
from leaklab.lab.course.challenges import Challenge
from leaklab.lab.homework.callers import HomeworkStudent
from leaklab.lab.homework.marking import (
    ANSWER_TYPES,
    ChallengeAnswer,
    ExerciseAnswer,
    QuestionAnswer,
    case_outcome,
    case_seed,
)
from leaklab.lab.homework.plan import Task, shelf
from leaklab.lab.homework.views import task_view, work_view
from leaklab.lab.homework.work import TaskWork
from leaklab.lab.web.auth import private_page
from leaklab.lab.web.computing import Compute, JobClient
from leaklab.lab.web.errors import status_of
from leaklab.lab.web.forms.assignment import Posted, Typed, validated
from leaklab.lab.web.forms.case_attempt import CaseAttempt
from leaklab.lab.web.forms.draft import read_draft
from leaklab.lab.web.forms.exercise import read_attempt
from leaklab.lab.web.links import recipe_link
from leaklab.lab.web.pages.case_page import CasePlace, case_page
from leaklab.lab.web.pages.homework import PAGES
from leaklab.lab.web.rendering import is_partial
from leaklab.words import count

router = APIRouter(prefix=PAGES.path + "/tasks")
Student = Annotated[HomeworkStudent, Depends(PAGES.caller)]


def _read(task: Task, typed: Typed) -> BaseModel:
    if task.kind == "question":
        return validated(QuestionAnswer, {"option": typed.text("option")}, {"option": "Your answer"})
    if task.kind == "exercise":
        answer = validated(ExerciseAnswer, read_attempt(typed.data)._asdict(), {"source": "Your code"})
        if not answer.lines:
            raise LabError("No line is ticked. Tick each line that leaks, and hand it in again. This cost you no try.")
        return answer
    draft = read_draft(typed.text("recipe"))
    if (recipe := draft.recipe()) is None:
        raise LabError(" ".join(draft.errors.values()))
    return ChallengeAnswer(recipe=recipe)


@dataclass
class TaskPage:
    student: HomeworkStudent
    task: Task
    compute: JobClient

    async def show(self, typed: Typed | None = None, refusal: LabError | None = None) -> Response:
        """`typed` is an answer that was refused, and is shown again."""
        work = await self.student.work()
        own = work.of(self.task)
        context = {"work": work_view(work), "task": task_view(own), "own": own, "refusal": refusal}
        latest = own.hand_ins[-1].given if own.hand_ins else None
        if self.task.kind == "case":
            return await self._case(own, latest, context, refusal)
        context |= await self._material(own, latest, typed)
        return private_page(self.compute.request, "homework/task.html", context, status_of(refusal) if refusal else 200)

    async def _material(self, own: TaskWork, latest: str | None, typed: Typed | None) -> dict[str, Any]:
        course = await self.student.homework.course_of(self.student.assignment, self.task)
        material = shelf(course, self.task.kind)[self.task.id]
        answer = ANSWER_TYPES[self.task.kind].model_validate_json(latest) if latest else None
        context: dict[str, Any] = {"material": material, "latest": answer}
        if isinstance(material, Challenge):
            so_far = recipe_link(answer.recipe) if isinstance(answer, ChallengeAnswer) else None
            recipe = typed.text("recipe") if typed else so_far
            return context | {"builder": {"challenge": course.challenge_key(self.task.id), "recipe": recipe or None}}
        if typed and self.task.kind == "exercise":
            context["latest"] = read_attempt(typed.data)
        evidence = material.evidence_job if own.shows_solution else None
        return context | {"results": evidence and await self.compute(evidence)}

    async def _case(
        self, own: TaskWork, latest: str | None, context: dict[str, Any], refusal: LabError | None
    ) -> Response:
        request, seed = self.compute.request, case_seed(self.student.enrolled, self.task)
        attempt = await CaseAttempt.read(request, seed, CaseAnswer.model_validate_json(latest) if latest else None)
        outcome = None
        if own.tried and not own.is_being_marked and not is_partial(request):
            outcome = await case_outcome(seed, CaseAnswer.model_validate_json(own.tried[-1].given), self.compute)
        place = CasePlace(
            f"{PAGES.path.format(code=self.student.code)}/tasks/{self.task.number}",
            self.task.title,
            notice=f"You have {count(own.tries_left, 'try', 'tries')} left.",
            takes_answers=own.tries_left > 0,
            shows_solution=own.shows_solution,
            template="homework/case.html",
            context=context,
        )
        return await case_page(request, self.compute, place, attempt, outcome, refusal)

    async def hand_in(self, typed: Typed) -> Response:
        request, student, task = self.compute.request, self.student, self.task
        try:
            if task.kind == "case":
                answer: BaseModel = (await CaseAttempt.read(request, case_seed(student.enrolled, task))).answer()
            else:
                answer = _read(task, typed)
            await student.hand_in(task.number, answer)
        except LabError as error:
            return await self.show(typed, error)
        return PAGES.go_to(request, student.code, f"/tasks/{task.number}")


@router.get("/{number}")
async def task_page(student: Student, number: int, compute: Compute) -> Response:
    return await TaskPage(student, student.assignment.task(number), compute).show()


@router.post("/{number}")
async def hand_in(typed: Posted, student: Student, number: int, compute: Compute) -> Response:
    return await TaskPage(student, student.assignment.task(number), compute).hand_in(typed)
