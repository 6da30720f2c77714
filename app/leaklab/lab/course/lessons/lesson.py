"""A lesson is its words, its controls, and the jobs that follow from those controls."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from leaklab.engine.dataset import Frozen
from leaklab.engine.recipe import Recipe
from leaklab.lab.course.built_in import EXERCISES, QUESTIONS
from leaklab.lab.course.exercises import Exercise
from leaklab.lab.course.questions import Question
from leaklab.lab.jobs.job import Job

Jobs = dict[str, Job[Any]]


class Controls(Frozen):
    """A lesson's state: the fields of its form, and the query of its results in the API. Each has a default."""

    def jobs(self) -> Jobs:
        """Always the same names. A job is given only the controls it needs, so that the others stay cached."""
        raise NotImplementedError

    def recipe(self) -> Recipe:
        """The pipeline that the reader can download, or open in the builder."""
        raise NotImplementedError


class CaseLink(NamedTuple):
    """The query of `/cases/new`."""

    level: int
    theme: str | None = None


class LessonStep(NamedTuple):
    """A part of a long lesson, which is shown by itself."""

    title: str
    shows: tuple[str, ...]
    """The ids of its benches and exercises, and of the parts of lesson.html that it holds."""


@dataclass(frozen=True)
class Lesson:
    slug: str
    title: str
    summary: str
    minutes: int
    controls: type[Controls]
    code: str
    """A short program that runs as it stands."""
    case: CaseLink | None = None
    """The kind of case that it ends in."""
    steps: tuple[LessonStep, ...] = ()

    def steps_showing(self, *parts: str) -> list[int]:
        """Numbered from 1."""
        return [number for number, step in enumerate(self.steps, 1) if set(parts) & set(step.shows)]

    @property
    def questions(self) -> list[Question]:
        return [question for question in QUESTIONS.values() if question.lesson == self.slug]

    @property
    def exercises(self) -> list[Exercise]:
        return [exercise for exercise in EXERCISES.values() if exercise.lesson == self.slug]
