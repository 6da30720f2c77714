"""One task of a student's homework: the page that asks it, and the form that hands it in."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.metrics import METRICS
from leaklab.errors import BusyError, ConflictError, LabError
from leaklab.lab.cases.answers import Answer as CaseAnswer
from leaklab.lab.course.challenges import Challenge
from leaklab.lab.course.questions import Question
from leaklab.lab.homework.callers import HomeworkStudent
from leaklab.lab.homework.marking import (
    ANSWER_TYPES,
    ChallengeAnswer,
    ExerciseAnswer,
    QuestionAnswer,
    Subject,
    case_seed,
)
from leaklab.lab.homework.plan import Task, shelf
from leaklab.lab.homework.views import task_view
from leaklab.lab.homework.work import TaskWork
from leaklab.lab.jobs.cases import outcome_of_stored
from leaklab.lab.jobs.runs import Run
from leaklab.lab.web.auth import private_page
from leaklab.lab.web.class_pages import STUDENT_PAGES, at_either_address, below_class
from leaklab.lab.web.computing import Compute, JobClient
from leaklab.lab.web.dependencies import services_of
from leaklab.lab.web.errors import status_of
from leaklab.lab.web.forms.assignment import Posted, Typed, validated
from leaklab.lab.web.forms.case_attempt import read_case_attempt
from leaklab.lab.web.forms.draft import PALETTE, Draft, read_draft
from leaklab.lab.web.forms.exercise import read_attempt
from leaklab.lab.web.links import draft_of, link_text, recipe_link
from leaklab.lab.web.pages.case_page import CasePlace, case_page
from leaklab.lab.web.rendering import go_to, is_partial
from leaklab.words import count

router = APIRouter(prefix="/homework")

HIDDEN_TABLE = "homework"
"""Stands in the page's address for a teacher's table, with which the builder would show the mistake."""


async def _student(code: str, request: Request, typed: Posted) -> HomeworkStudent:
    """A page knows whom it was opened for, because somebody else may have signed in to this browser since."""
    student = await STUDENT_PAGES.caller(code, request)
    if {request.query_params.get("for", ""), typed.text("for")} - {"", student.member.key}:
        raise ConflictError(
            f"This page was opened for another student, and this browser is now signed in as {student.member.label}. "
            "Nothing was handed in. Open your own link in another tab, and then come back and try again."
        )
    return student


Student = Annotated[HomeworkStudent, Depends(_student)]


def _draft(text: str, challenge: Challenge) -> Draft:
    draft = read_draft(text) if text else Draft(draft_of(challenge.recipe))
    if draft.fields["dataset"] == HIDDEN_TABLE:
        draft.fields["dataset"] = challenge.recipe.dataset
    return draft


def _read(subject: Subject, typed: Typed) -> BaseModel:
    if isinstance(subject, Question):
        return validated(QuestionAnswer, {"option": typed.text("option")}, {"option": "Your answer"})
    if not isinstance(subject, Challenge):
        answer = validated(ExerciseAnswer, read_attempt(typed.data)._asdict(), {"source": "Your code"})
        if not answer.lines:
            raise LabError("No line is ticked. Tick each line that leaks, and hand it in again. This cost you no try.")
        return answer
    draft = _draft(typed.text("recipe"), subject)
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
        context = {"work": self.student.view_of(work), "task": task_view(own), "own": own, "refusal": refusal}
        context |= {"student": self.student, "here": self.assignment_path}
        latest = own.hand_ins[-1].given if own.hand_ins else None
        if self.task.kind == "case":
            return await self._case(own, latest, context, refusal)
        context |= await self._material(own, latest, typed)
        template = "homework/challenge.html" if "draft" in context else "homework/task.html"
        return private_page(self.compute.request, template, context, status_of(refusal) if refusal else 200)

    @property
    def assignment_path(self) -> str:
        return STUDENT_PAGES.home(self.student) + below_class(self.student.term_class, self.student.assignment.code)

    async def _unmarked_pipeline(self, challenge: Challenge, text: str) -> dict[str, Any]:
        """A teacher's own challenge is shown as a case is: with its score, but no finding and no twin."""
        draft, score = _draft(text, challenge), None
        info = await services_of(self.compute.request).catalog.describe(challenge.recipe.dataset)
        try:
            recipe = draft.recipe()
            draft.find_shapes(info)
            if recipe and recipe.dataset == info.id:
                result = await self.compute(Run(recipe=recipe))
                score = METRICS[result.metric].show(result.mean)
        except BusyError:
            raise
        except LabError as error:
            draft.refuse(error)
        link = link_text(draft.fields | {"dataset": HIDDEN_TABLE})
        return {"draft": draft, "score": score, "link": link, "info": info, "blocks": BLOCKS, "palette": PALETTE}

    async def _material(self, own: TaskWork, latest: str | None, typed: Typed | None) -> dict[str, Any]:
        course = await self.student.homework.course_of(self.student.assignment, self.task)
        material = shelf(course, self.task.kind)[self.task.id]
        answer = ANSWER_TYPES[self.task.kind].model_validate_json(latest) if latest else None
        context: dict[str, Any] = {"material": material, "latest": answer}
        if isinstance(material, Challenge):
            so_far = recipe_link(answer.recipe) if isinstance(answer, ChallengeAnswer) else None
            recipe = typed.text("recipe") if typed else so_far
            if self.task.is_teachers and not own.shows_solution:
                asked = self.compute.request.query_params.get("recipe", recipe or "")
                return context | await self._unmarked_pipeline(material, asked)
            return context | {"builder": {"challenge": course.challenge_key(self.task.id), "recipe": recipe or None}}
        if typed and self.task.kind == "exercise":
            context["latest"] = read_attempt(typed.data)
        evidence = material.evidence_job if own.shows_solution else None
        return context | {"results": evidence and await self.compute(evidence)}

    async def _case(
        self, own: TaskWork, latest: str | None, context: dict[str, Any], refusal: LabError | None
    ) -> Response:
        request, seed = self.compute.request, case_seed(self.student.assignment, self.student.member, self.task)
        attempt = await read_case_attempt(request, seed, CaseAnswer.model_validate_json(latest) if latest else None)
        outcome = None
        if own.tried and not own.is_being_marked and not is_partial(request):
            outcome = await outcome_of_stored(self.compute, seed, CaseAnswer.model_validate_json(own.tried[-1].given))
        place = CasePlace(
            f"{self.assignment_path}/tasks/{self.task.number}",
            self.task.title,
            notice=f"You have {count(own.tries_left, 'try', 'tries')} left.",
            takes_answers=own.tries_left > 0,
            shows_solution=own.shows_solution,
            owner=self.student.member.key,
            template="homework/case.html",
            context=context,
        )
        return await case_page(request, self.compute, place, attempt, outcome, refusal)

    async def hand_in(self, typed: Typed) -> Response:
        request, student, task = self.compute.request, self.student, self.task
        try:
            subject = await student.homework.subject(student.assignment, student.member, task)
            answer = (
                (await read_case_attempt(request, subject)).answer()
                if isinstance(subject, int)
                else _read(subject, typed)
            )
            await student.hand_in(task.number, answer)
        except LabError as error:
            return await self.show(typed, error)
        return go_to(request, f"{self.assignment_path}/tasks/{task.number}")


@at_either_address(router, "GET", "/tasks/{number}")
async def task_page(student: Student, number: int, compute: Compute) -> Response:
    return await TaskPage(student, student.assignment.task(number), compute).show()


@at_either_address(router, "POST", "/tasks/{number}")
async def hand_in(typed: Posted, student: Student, number: int, compute: Compute) -> Response:
    return await TaskPage(student, student.assignment.task(number), compute).hand_in(typed)
