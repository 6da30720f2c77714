"""A lab is a preset: one data set and split, and the ways a scaler can be fitted on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import Split
from leaklab.engine.blocks.models import ModelName
from leaklab.engine.blocks.scalers import SCALERS, ScalerName
from leaklab.engine.dataset import Frozen
from leaklab.engine.recipe import Arrival, ArrivalMode, BatchSize, Recipe, Seed, Splits
from leaklab.engine.result import Result
from leaklab.errors import NotFoundError, RecipeError
from leaklab.lab.jobs.runs import SplitJob
from leaklab.words import listing, shorten

FitOn = Literal["train", "all", "test", "none"]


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


class Compare(SplitJob[Comparison]):
    """The same pipeline with its scaler fitted in several ways."""

    ways: tuple[ScalerUse, ...]
    all: tuple[Recipe, ...]

    def recipes(self) -> Sequence[Recipe]:
        return self.all

    def finish(self, results: list[Result]) -> Comparison:
        return Comparison(rows=list(map(_with_its_way, results, self.ways)))


class RunWay(SplitJob[LabResult]):
    way: ScalerUse
    recipe: Recipe

    def recipes(self) -> Sequence[Recipe]:
        return [self.recipe]

    def finish(self, results: list[Result]) -> LabResult:
        return _with_its_way(results[0], self.way)


def _with_its_way(result: Result, way: ScalerUse) -> LabResult:
    return LabResult(**dict(result), **way._asdict())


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
        return Compare(ways=self.ways, all=tuple(self.recipe(query, way) for way in self.ways))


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
