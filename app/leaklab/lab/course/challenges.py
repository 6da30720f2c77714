"""Broken pipelines to mend. They are marked by the rows each step saw, so a lucky score does not pass."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, Field

from leaklab.engine.blocks.base import Block
from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.grid import SCALER_CHOICES, SCALER_KEY
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.result import Result
from leaklab.engine.run import run
from leaklab.engine.twin import honest_twin
from leaklab.lab.course.item import Item, Line, Markdown, RecipeChange
from leaklab.lab.jobs.job import Context, Job

OTHER_DATASET = "This challenge is about another data set. Start it again."
KEPT_ROLES = ("target", "task", "subject", "subject_separator", "time", "part")
NOT_MENDED, WHERE_TO_LOOK = "Not mended yet.", " Check the marked block: its place, and its settings."
HALF_MENDED = (
    "Half way: the score is honest now. But each training row's mean still holds its own answer, which misleads the "
    "model. Open Target encode, and tick “Cross-fit”."
)


class Challenge(Item):
    title: Line
    story: Markdown = Field(description="One paragraph of Markdown.")
    hint: Markdown = ""
    recipe: Recipe = Field(description="A pipeline with at least one mistake.")

    def recipes(self) -> dict[str, Recipe]:
        return {"recipe": self.recipe}

    def with_recipes(self, change: RecipeChange) -> Self:
        return self.model_copy(update={"recipe": change(self.recipe)})

    def unmet(self, result: Result, info: DatasetInfo) -> str | None:
        """Why this result does not pass, or None if it does. A block that is gone or switched off mends nothing.

        `info` describes the result's data set.
        """
        recipe = result.recipe
        if recipe.dataset != self.recipe.dataset:
            return OTHER_DATASET
        own = resolve(self.recipe, info)
        if any(getattr(recipe, role) != getattr(own, role) for role in KEPT_ROLES):
            return "Keep the target, the subject and the time as they were. The task is to mend the pipeline."
        if set(recipe.features) != set(own.features):
            return "Keep the features as they were. The task is to mend the pipeline."
        at_work = {_purpose(step, own.target) for step in _steps_at_work(result)}
        for step in own.steps:
            if step.kind != "model" and _purpose(step, own.target) not in at_work:
                return f"Keep the block “{step.title}”, and let it do its work. The task is to use it honestly."
        if own.grid and len({repr(tried.params) for tried in result.grid_scores}) < 2:
            return "Keep the grid, with two or more settings to try. The task is to search honestly."
        if result.findings:
            return NOT_MENDED + WHERE_TO_LOOK
        # Plain means that a teacher put in an honest place are no part of the task.
        if _keeps_own_label(_steps_at_work(result)) and not _keeps_own_label(honest_twin(own).steps):
            return HALF_MENDED
        return None


def _keeps_own_label(steps: Sequence[Block]) -> bool:
    return any(step.keeps_own_label for step in steps)


def _purpose(step: Block, target: str) -> tuple[str, str]:
    """Any scaler may stand in for another. A window must still average the same column."""
    return SCALER_KEY if step.block in SCALER_CHOICES else step.block, getattr(step, "column", None) or target


def _steps_at_work(result: Result) -> list[Block]:
    learned = {seen.step for seen in result.rows_seen if seen.train or seen.test}
    learned -= {note.step for note in result.notes if note.code == "keeps_all"}
    return [step for index, step in enumerate(result.recipe.steps) if index in learned or not step.learns]


class ChallengeMark(BaseModel):
    mended: bool
    message: str


class MarkChallenge(Job[ChallengeMark]):
    challenge: Challenge
    recipe: Recipe

    def recipes(self) -> Sequence[Recipe]:
        return [self.recipe] if self.recipe.dataset == self.challenge.recipe.dataset else []

    def compute(self, context: Context) -> ChallengeMark:
        if not self.recipes():
            return ChallengeMark(mended=False, message=OTHER_DATASET)
        dataset = context.dataset(self.recipe.dataset)
        unmet = self.challenge.unmet(run(self.recipe, dataset, context.progress), dataset.info)
        return ChallengeMark(mended=not unmet, message=unmet or "Mended. The steps are now in an honest order.")
