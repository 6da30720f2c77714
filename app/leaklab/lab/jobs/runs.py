"""The jobs that run a recipe, or look inside one of its splits."""

import time
from collections.abc import Sequence

from pydantic import BaseModel

from leaklab.engine.assembly import SplitPair
from leaklab.engine.cost import check_cost
from leaklab.engine.dataset import Dataset
from leaklab.engine.inspection import Inspection, inspect_split
from leaklab.engine.proof import Change, Proof, prove
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.result import Result
from leaklab.engine.run import JointRun, run_many
from leaklab.errors import ConflictError
from leaklab.lab.jobs.job import Context, Job, T, result_type
from leaklab.lab.tables.catalog import Catalog


class SplitJob(Job[T]):
    """A job that needs only the results of its recipes, on one data set. The runner spreads its splits."""

    def finish(self, results: list[Result]) -> T:
        """Runs in the server, also on a run's first splits alone. The annotated return type is the job's."""
        raise NotImplementedError

    def compute(self, context: Context) -> T:
        recipes = self.recipes()
        return self.finish(run_many(recipes, context.dataset(recipes[0].dataset), context.progress))

    @classmethod
    def answer_type(cls) -> type[BaseModel]:
        return result_type(cls.finish)

    def seconds(self, catalog: Catalog) -> float:
        # What recipes share is fitted once, which usually spares more than half.
        return super().seconds(catalog) / min(len(self.recipes()), 3)


class Run(SplitJob[Result]):
    recipe: Recipe

    def recipes(self) -> Sequence[Recipe]:
        return [self.recipe]

    def finish(self, results: list[Result]) -> Result:
        return results[0]


class Results(BaseModel):
    rows: list[Result]


class RunMany(SplitJob[Results]):
    all: tuple[Recipe, ...]

    def recipes(self) -> Sequence[Recipe]:
        return self.all

    def finish(self, results: list[Result]) -> Results:
        return Results(rows=results)


class FittedSplits(BaseModel):
    pairs: list[list[SplitPair]]
    """For each recipe, each entry."""
    seconds: float


class FitSplits(Job[FittedSplits]):
    """Some splits of a `SplitJob`."""

    all: tuple[Recipe, ...]
    entries: tuple[int, ...]
    fingerprint: str

    @property
    def series(self) -> str:
        return self.model_dump_json(exclude={"entries"})

    def recipes(self) -> Sequence[Recipe]:
        return self.all

    def compute(self, context: Context) -> FittedSplits:
        started = time.process_time()
        # The table, and whatever is fitted alike in every split, are made once in each worker.
        joint = context.kept.pop(self.series, None) or JointRun(self.all, self._dataset(context))
        pairs = joint.fit(self.entries, context.progress)
        context.kept[self.series] = joint
        return FittedSplits(pairs=pairs, seconds=time.process_time() - started)

    def _dataset(self, context: Context) -> Dataset:
        dataset = context.dataset(self.all[0].dataset)
        if dataset.info.fingerprint != self.fingerprint:
            raise ConflictError("The table was read in another way while this was running. Run it again.")
        return dataset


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
