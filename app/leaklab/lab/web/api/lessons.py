"""The lessons as JSON: their questions, and the results behind their pictures."""

from typing import Annotated, Any, Self

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field, create_model

from leaklab.lab.course.exercises import Exercise
from leaklab.lab.course.lessons import LESSONS, Lesson, find_lesson
from leaklab.lab.course.lessons.lesson import Controls
from leaklab.lab.course.questions import Kind, Question
from leaklab.lab.jobs.runs import RunMany
from leaklab.lab.web.computing import Compute

router = APIRouter(tags=["Lessons"])


class LessonSummary(BaseModel):
    slug: str
    title: str
    summary: str
    minutes: int


class LessonList(BaseModel):
    lessons: list[LessonSummary]


class LessonOption(BaseModel):
    text: str
    explanation: str


class Evidence(BaseModel):
    """Runs that show the answer, with one label for each recipe."""

    labels: list[str]
    job: RunMany


class LessonQuestion(BaseModel):
    id: str
    lesson: str
    kind: Kind = Field(description="A prediction opens its lesson. The options of a code question are lines of code.")
    text: str = Field(description="Markdown.")
    code: str = Field(description="Python that is shown under the text. It may be empty.")
    options: list[LessonOption]
    answer: int = Field(description="The position of the right option, from 0.")
    evidence: Evidence | None

    @classmethod
    def of(cls, question: Question) -> Self:
        job = question.evidence_job
        evidence = job and Evidence(labels=[run.label for run in question.evidence], job=job)
        return cls(**question.model_dump(exclude={"evidence"}), answer=question.answer, evidence=evidence)


class LessonDetail(LessonSummary):
    code: str = Field(description="A short program that runs as it stands.")
    questions: list[LessonQuestion]
    exercises: list[Exercise]


@router.get("/lessons", summary="List the lessons")
async def course() -> LessonList:
    return LessonList(
        lessons=[LessonSummary.model_validate(lesson, from_attributes=True) for lesson in LESSONS.values()]
    )


@router.get("/lessons/{slug}", summary="A lesson's questions and answers")
async def lesson_detail(slug: Annotated[str, Path(json_schema_extra={"enum": list(LESSONS)})]) -> LessonDetail:
    """Each recipe in a question's evidence can be sent to `POST /runs`."""
    lesson = find_lesson(slug)
    summary = LessonSummary.model_validate(lesson, from_attributes=True).model_dump()
    questions = [LessonQuestion.of(question) for question in lesson.questions]
    return LessonDetail(**summary, code=lesson.code, questions=questions, exercises=lesson.exercises)


def _add_results_route(lesson: Lesson) -> None:
    """Each lesson has its own controls and results, and so its own entry in the schema."""
    types: dict[str, Any] = {name: (job.answer_type(), ...) for name, job in lesson.controls().jobs().items()}
    model = create_model(f"{lesson.controls.__name__}Results", **types)

    async def results(controls: Controls, compute: Compute) -> Response:
        jobs = controls.jobs()
        found = model(**dict(zip(jobs, await compute.all(*jobs.values()), strict=True)))
        compute.share()
        return Response(found.model_dump_json(), media_type="application/json")

    results.__annotations__["controls"] = Annotated[lesson.controls, Query()]
    router.add_api_route(
        f"/lessons/{lesson.slug}/results",
        results,
        response_model=model,
        summary=f"Results of “{lesson.title}”",
        description="Takes the same parameters as the lesson's page.",
    )


for _lesson in LESSONS.values():
    _add_results_route(_lesson)
