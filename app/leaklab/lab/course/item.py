"""What questions, challenges and code exercises have in common."""

from collections.abc import Callable, Sequence
from typing import Annotated, Self

from pydantic import Field, StringConstraints, field_validator

from leaklab.engine.dataset import Frozen
from leaklab.engine.recipe import Recipe
from leaklab.lab.jobs.runs import RunMany

MOST_RUNS = 6
MOST_CODE_LINES = 60

Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]
Markdown = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)]
CodeText = Annotated[str, StringConstraints(max_length=6000)]
RecipeChange = Callable[[Recipe], Recipe]


class Item(Frozen):
    id: str = Field(description="Small letters, digits and dashes. Answers are stored under it.", max_length=60)
    lesson: str | None = Field(None, max_length=60, description="The built-in lesson that explains it.")

    @field_validator("id")
    @classmethod
    def _plain(cls, name: str) -> str:
        if not name or name.strip("abcdefghijklmnopqrstuvwxyz0123456789-"):
            raise ValueError("use small letters, digits and dashes, such as week-5")
        return name

    def recipes(self) -> dict[str, Recipe]:
        """By their dotted paths within the item."""
        raise NotImplementedError

    def with_recipes(self, change: RecipeChange) -> Self:
        raise NotImplementedError


class LabelledRecipe(Frozen):
    label: Line
    recipe: Recipe


class ItemWithEvidence(Item):
    evidence: tuple[LabelledRecipe, ...] = Field(
        (), max_length=MOST_RUNS, description="Recipes that are run, and drawn beside the answer."
    )

    @field_validator("evidence")
    @classmethod
    def _comparable(cls, runs: Sequence[LabelledRecipe]) -> Sequence[LabelledRecipe]:
        if len({run.label for run in runs}) < len(runs):
            raise ValueError("two of these recipes have the same label. Give each its own")
        if len({run.recipe.dataset for run in runs}) > 1:
            raise ValueError("these recipes are drawn side by side, so give them all the same dataset")
        return runs

    @property
    def evidence_job(self) -> RunMany | None:
        return RunMany(all=tuple(run.recipe for run in self.evidence)) if self.evidence else None

    def recipes(self) -> dict[str, Recipe]:
        return {f"evidence.{position}.recipe": run.recipe for position, run in enumerate(self.evidence)}

    def with_recipes(self, change: RecipeChange) -> Self:
        runs = tuple(LabelledRecipe(label=run.label, recipe=change(run.recipe)) for run in self.evidence)
        return self.model_copy(update={"evidence": runs})
