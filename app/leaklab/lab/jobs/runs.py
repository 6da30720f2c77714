"""The jobs that run a recipe, or look inside one of its splits."""

from collections.abc import Sequence

from pydantic import BaseModel

from leaklab.engine.cost import check_cost
from leaklab.engine.inspection import Inspection, inspect_split
from leaklab.engine.proof import Change, Proof, prove
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.result import Result
from leaklab.engine.run import run, run_many
from leaklab.lab.jobs.job import Context, Job, T
from leaklab.lab.tables.catalog import Catalog


class Run(Job[Result]):
    recipe: Recipe

    def recipes(self) -> Sequence[Recipe]:
        return [self.recipe]

    def compute(self, context: Context) -> Result:
        return run(self.recipe, context.dataset(self.recipe.dataset), context.progress)


class Results(BaseModel):
    rows: list[Result]


class RunMany(Job[Results]):
    """Several recipes on one data set, sharing their splits and fits."""

    all: tuple[Recipe, ...]

    def recipes(self) -> Sequence[Recipe]:
        return self.all

    def seconds(self, catalog: Catalog) -> float:
        # What recipes share is fitted once, which usually spares more than half.
        return super().seconds(catalog) / min(len(self.all), 3)

    def compute(self, context: Context) -> Results:
        return Results(rows=run_many(self.all, context.dataset(self.all[0].dataset), context.progress))


class OneSplitJob(Job[T]):
    """A job that looks inside one entry of a recipe's run."""

    recipe: Recipe
    entry: int = 0

    def recipes(self) -> Sequence[Recipe]:
        return [self.recipe]

    def seconds(self, catalog: Catalog) -> float:
        info = catalog.info(self.recipe.dataset)
        recipe = resolve(self.recipe, info)
        one = recipe if recipe.folds_are_splits else recipe.changed(splits=1)
        return check_cost(one, info, catalog.settings.job_seconds) / one.entries


class InspectSplit(OneSplitJob[Inspection]):
    def compute(self, context: Context) -> Inspection:
        return inspect_split(self.recipe, context.dataset(self.recipe.dataset), self.entry)


class Prove(OneSplitJob[Proof]):
    change: Change
    position: int = 0
    column: str | None = None
    value: float | None = None
    in_fold: bool = False

    def compute(self, context: Context) -> Proof:
        dataset = context.dataset(self.recipe.dataset)
        return prove(self.recipe, dataset, self.change, self.position, self.column, self.value, in_fold=self.in_fold)
