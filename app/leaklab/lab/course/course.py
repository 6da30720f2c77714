"""A course: questions, challenges and code exercises, each by its id."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self, get_args

from pydantic import ConfigDict, Field

from leaklab.engine.dataset import Frozen
from leaklab.engine.recipe import Recipe
from leaklab.lab.course.challenges import Challenge
from leaklab.lab.course.exercises import Exercise
from leaklab.lab.course.item import Item, Line, Markdown
from leaklab.lab.course.questions import Question

Section = Literal["questions", "challenges", "exercises"]
SECTIONS: tuple[Section, ...] = get_args(Section)
MOST_ITEMS: dict[Section, int] = {"questions": 200, "challenges": 30, "exercises": 30}
KEY_MARK = "."


class CourseText(Frozen):
    """One YAML file of a course. A recipe's `dataset` is a built-in set's name, or a CSV file in the same zip."""

    model_config = ConfigDict(title="Leak Lab course")

    title: Line | None = Field(None, description="Exactly one of a course's YAML files gives it.")
    description: Markdown = ""
    questions: tuple[Question, ...] = Field((), max_length=MOST_ITEMS["questions"])
    challenges: tuple[Challenge, ...] = Field((), max_length=MOST_ITEMS["challenges"])
    exercises: tuple[Exercise, ...] = Field((), max_length=MOST_ITEMS["exercises"])

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | cls.model_json_schema()


class Course(Frozen):
    """It holds every answer, so a student is sent only parts of it. It does not hold its own secret id."""

    title: str
    description: str = ""
    questions: dict[str, Question]
    challenges: dict[str, Challenge]
    exercises: dict[str, Exercise]
    handle: str = ""
    """A stored course's public name, which opens its challenges and nothing else."""

    def challenge_key(self, challenge_id: str) -> str:
        """What `/builder?challenge=` takes."""
        return f"{self.handle}{KEY_MARK}{challenge_id}" if self.handle else challenge_id

    def items(self) -> Iterator[tuple[Section, Item]]:
        for section in SECTIONS:
            yield from ((section, item) for item in getattr(self, section).values())

    def on_tables(self, tables: Mapping[str, str]) -> Self:
        """With each file name in its recipes replaced by that table's id."""

        def renamed(recipe: Recipe) -> Recipe:
            return recipe.changed(dataset=tables[recipe.dataset]) if recipe.dataset in tables else recipe

        changed: dict[str, Any] = {
            section: {name: item.with_recipes(renamed) for name, item in getattr(self, section).items()}
            for section in SECTIONS
        }
        return self.model_copy(update=changed)
