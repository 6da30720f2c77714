"""A lab is a preset: one data set and split, and the ways a scaler can be fitted on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from pydantic import BaseModel, Field

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import Split
from leaklab.engine.blocks.models import ModelName
from leaklab.engine.blocks.scalers import SCALERS, ScalerName
from leaklab.engine.dataset import Frozen
from leaklab.engine.recipe import Arrival, ArrivalMode, BatchSize, Recipe, Seed, Splits
from leaklab.engine.result import Result
from leaklab.engine.run import JointRun
from leaklab.errors import NotFoundError, RecipeError
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.jobs.runs import RunMany
from leaklab.lab.tables.catalog import Catalog
from leaklab.words import listing, shorten

FitOn = Literal["train", "all", "test", "none"]
FEW_SPLITS = 1
"""When no more than this are missing, asking twice would cost more than computing them."""


class ScalerUse(NamedTuple):
    fit_on: FitOn
    arrival: ArrivalMode


class ComparisonQuery(Frozen):
    """A value left out is the lab's own."""

    scaler: ScalerName | None = Field(None, description="Default: standard for penguins, minmax for cancer.")
    model: ModelName | None = Field(None, description="Default: knn for penguins, svm for cancer.")
    seed: Seed | None = Field(None, description="Split i uses seed + i. Default: 1 for penguins, 0 for cancer.")
    splits: Splits = 20


class LabQuery(ComparisonQuery):
    fit_on: FitOn = Field("train", description="The rows the scaler learns from. `none` leaves the scaler out.")
    arrival: ArrivalMode = Field("all_at_once", description="How the test rows arrive.")
    batch_size: BatchSize = 10

    @property
    def way(self) -> ScalerUse:
        return ScalerUse(self.fit_on, self.arrival)


class LabResult(Result):
    fit_on: FitOn
    arrival: ArrivalMode


class Comparison(BaseModel):
    rows: list[LabResult]


class Compare(Job[Comparison]):
    """The same pipeline with its scaler fitted in several ways."""

    ways: tuple[ScalerUse, ...]
    runs: RunMany

    def recipes(self) -> Sequence[Recipe]:
        return self.runs.recipes()

    def seconds(self, catalog: Catalog) -> float:
        return self.runs.seconds(catalog)

    def compute(self, context: Context) -> Comparison:
        results = self.runs.compute(context).rows
        return Comparison(
            rows=[LabResult(**dict(result), **way._asdict()) for result, way in zip(results, self.ways, strict=True)]
        )


class RunWay(Job[LabResult]):
    way: ScalerUse
    recipe: Recipe

    def recipes(self) -> Sequence[Recipe]:
        return [self.recipe]

    def compute(self, context: Context) -> LabResult:
        return Compare(ways=(self.way,), runs=RunMany(all=(self.recipe,))).compute(context).rows[0]


class CompareSoFar(Job[Comparison]):
    """A comparison on the first splits only: those that are at hand, and at least up to the one that is open."""

    cached: ClassVar[bool] = False
    """It has more to show each time."""

    whole: Compare
    at_least: int

    def recipes(self) -> Sequence[Recipe]:
        return [recipe.changed(splits=self.at_least) for recipe in self.whole.recipes()]

    def seconds(self, catalog: Catalog) -> float:
        return RunMany(all=tuple(self.recipes())).seconds(catalog)

    def compute(self, context: Context) -> Comparison:
        recipes = self.whole.recipes()
        joint = JointRun(context.dataset(recipes[0].dataset))
        for recipe in recipes:
            joint.add_with_twin(recipe)
        splits = max(joint.splits_at_hand(), self.at_least)
        splits = recipes[0].splits if splits + FEW_SPLITS >= recipes[0].splits else splits
        runs = RunMany(all=tuple(recipe.changed(splits=splits) for recipe in recipes))
        return Compare(ways=self.whole.ways, runs=runs).compute(context)


def five_ways(grouped_by: ArrivalMode) -> tuple[ScalerUse, ...]:
    refits = (ScalerUse("test", arrival) for arrival in ("all_at_once", grouped_by, "one_at_a_time"))
    return (ScalerUse("train", "all_at_once"), ScalerUse("all", "all_at_once"), *refits)


def steps_for(fit_on: FitOn, split: Block, scaler: Block, model: Block) -> list[Block]:
    return {
        "train": [split, scaler, model],
        "all": [scaler, split, model],
        "test": [split, scaler.changed(on_test="refit"), model],
        "none": [split, model],
    }[fit_on]


@dataclass(frozen=True)
class Lab:
    dataset: str
    title: str
    question: str
    lead: str
    noun: str
    """What one row is."""
    class_noun: str
    group_noun: str | None
    split: Split
    scaler: ScalerName
    model: ModelName
    seed: int
    plotted: tuple[str, str]
    must_catch: str | None = None
    """A class whose misses are counted, because a miss costs more than a false alarm."""

    @property
    def ways(self) -> tuple[ScalerUse, ...]:
        return five_ways("by_group" if self.group_noun else "by_class")

    @property
    def arrivals(self) -> dict[ArrivalMode, str]:
        grouped: dict[ArrivalMode, str] = (
            {"by_group": f"{self.group_noun} by {self.group_noun}"} if self.group_noun else {}
        )
        return {
            "all_at_once": "all at once",
            **grouped,
            "by_class": f"{self.class_noun} by {self.class_noun}",
            "batches": "in batches",
            "one_at_a_time": "one at a time",
        }

    def recipe(self, query: ComparisonQuery, way: ScalerUse, batch_size: int = 10) -> Recipe:
        if way.arrival not in self.arrivals:
            raise RecipeError(
                f"arrival is {way.arrival}, but the {self.dataset} data has no group to arrive by. "
                f"Use {listing(self.arrivals, joiner='or')}.",
                field="arrival",
                value=way.arrival,
            )
        scaler = SCALERS[query.scaler or self.scaler].model_validate({})
        model = BLOCKS[query.model or self.model].model_validate({})
        return Recipe.model_validate(
            {
                "dataset": self.dataset,
                "steps": steps_for(way.fit_on, self.split, scaler, model),
                "arrival": Arrival(mode=way.arrival, batch_size=batch_size),
                "seed": self.seed if query.seed is None else query.seed,
                "splits": query.splits,
            }
        )

    def run(self, query: LabQuery) -> RunWay:
        return RunWay(way=query.way, recipe=self.recipe(query, query.way, query.batch_size))

    def comparison(self, query: ComparisonQuery) -> Compare:
        return Compare(ways=self.ways, runs=RunMany(all=tuple(self.recipe(query, way) for way in self.ways)))


LABS = {
    "penguins": Lab(
        dataset="penguins",
        title="Penguins",
        question="Which rows should the scaler learn from?",
        lead="Name a penguin's species from four measurements. Only the scaler changes.",
        noun="penguin",
        class_noun="species",
        group_noun="island",
        split=Split(method="stratified", test_size=0.3),
        scaler="standard",
        model="knn",
        seed=1,
        plotted=("flipper_length_mm", "bill_length_mm"),
    ),
    "cancer": Lab(
        dataset="cancer",
        title="Cancer",
        question="What does a wrong scaler cost a diagnosis?",
        lead=(
            "Tell malignant (cancerous) tumours from benign (harmless) ones by 30 measurements. "
            "Only the scaler changes."
        ),
        noun="tumour",
        class_noun="diagnosis",
        group_noun=None,
        split=Split(method="random", test_size=0.25),
        scaler="minmax",
        model="svm",
        seed=0,
        plotted=("mean radius", "mean concave points"),
        must_catch="malignant",
    ),
}


def find_lab(name: str) -> Lab:
    if name not in LABS:
        raise NotFoundError(
            f"There is no lab “{shorten(name)}”. Use {listing(LABS, joiner='or')}.", field="name", value=name
        )
    return LABS[name]
