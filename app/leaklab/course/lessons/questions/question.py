"""What a question is, and a short way to write one."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pydantic import Field

from leaklab.engine.dataset import Frozen
from leaklab.engine.recipe import Recipe
from leaklab.jobs.job import RunMany

Kind = Literal["prediction", "quiz", "code"]


class Option(Frozen):
    text: str
    explanation: str


class Evidence(Frozen):
    """Runs that show the answer, with one label for each recipe."""

    labels: tuple[str, ...]
    job: RunMany


class Question(Frozen):
    """It needs no lesson around it, so that a teacher can put it on a projector."""

    id: str
    lesson: str
    kind: Kind = Field(description="A prediction opens its lesson. The options of a code question are lines of code.")
    text: str
    options: tuple[Option, ...]
    answer: int = Field(description="The position of the right option, from 0.")
    evidence: Evidence | None


class Choice(NamedTuple):
    text: str
    explanation: str
    is_right: bool


def right(text: str, explanation: str) -> Choice:
    return Choice(text, explanation, True)


def wrong(text: str, explanation: str) -> Choice:
    return Choice(text, explanation, False)


def ask(
    lesson: str, name: str, text: str, *choices: Choice, kind: Kind = "quiz", runs: Mapping[str, Recipe] | None = None
) -> Question:
    (answer,) = (i for i, choice in enumerate(choices) if choice.is_right)
    return Question(
        id=name,
        lesson=lesson,
        kind=kind,
        text=text,
        options=tuple(Option(text=choice.text, explanation=choice.explanation) for choice in choices),
        answer=answer,
        evidence=Evidence(labels=tuple(runs), job=RunMany(all=tuple(runs.values()))) if runs else None,
    )
