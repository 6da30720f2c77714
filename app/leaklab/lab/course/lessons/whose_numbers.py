"""The penguin story: the rows that a scaler may learn from."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from leaklab.engine.recipe import Recipe
from leaklab.engine.result import Result
from leaklab.lab.course.lab_split import OpenLabSplit
from leaklab.lab.course.labs import LABS, ComparisonQuery
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.lesson import Controls, Jobs, Lesson
from leaklab.lab.course.lessons.neighbours import AskNeighbours
from leaklab.lab.jobs.runs import SplitJob

LAB = LABS["penguins"]
BATCH_SIZES = (1, 2, 3, 4, 6, 8, 13, 21, 35, 52, 103)
"""The larger ones cut the 103 test penguins nearly evenly, and so leave no tiny last batch."""


class BatchScore(BaseModel):
    size: int
    mean: float
    lowest: float
    highest: float


class BatchCurve(BaseModel):
    splits: int
    honest_mean: float
    points: list[BatchScore]


class VaryBatches(SplitJob[BatchCurve]):
    sizes: tuple[int, ...]

    def recipes(self) -> Sequence[Recipe]:
        return [presets.penguins("test", "batches", size) for size in self.sizes]

    def finish(self, results: list[Result]) -> BatchCurve:
        scores = [[split.score for split in result.splits] for result in results]
        return BatchCurve(
            splits=len(scores[0]),
            honest_mean=results[0].honest_mean,
            points=[
                BatchScore(size=size, mean=result.mean, lowest=min(found), highest=max(found))
                for size, result, found in zip(self.sizes, results, scores, strict=True)
            ],
        )


class WhoseNumbers(Controls):
    way: int = Field(1, ge=1, le=len(LAB.ways), description="A row of the penguin lab's comparison, from 1.")
    batch_size: int = Field(35, ge=1, le=BATCH_SIZES[-1])
    bill_length: float = Field(49, ge=20, le=80, description="Of a new penguin, in mm.")
    bill_depth: float = Field(15, ge=10, le=30, description="In mm.")
    flipper_length: float = Field(220, ge=150, le=260, description="In mm.")
    body_mass: float = Field(5200, ge=2000, le=8000, description="In g.")
    fit_on: Literal["train", "itself"] = Field("train", description="What the new penguin's scaler learns from.")

    def recipe(self) -> Recipe:
        return presets.penguins(*LAB.ways[self.way - 1])

    def jobs(self) -> Jobs:
        honest, penguin = presets.penguins(), (self.bill_length, self.bill_depth, self.flipper_length, self.body_mass)
        return {
            "ways": LAB.comparison(ComparisonQuery()),
            "opened": OpenLabSplit(recipe=self.recipe(), honest=honest, features=LAB.plotted),
            "curve": VaryBatches(sizes=BATCH_SIZES),
            "batch": VaryBatches(sizes=(self.batch_size,)),
            "vote": AskNeighbours(recipe=honest, row=penguin, fit_on=self.fit_on),
        }


LESSON = Lesson(
    slug="whose-numbers",
    title="Whose numbers?",
    summary="Fit the scaler on the wrong penguins, and follow what happens to each one.",
    minutes=15,
    controls=WhoseNumbers,
    code="""\
from sklearn.preprocessing import StandardScaler

train = [[40, 3000], [50, 5000]]  # bill length, body mass
new_penguin = [[47, 5200]]

scaler = StandardScaler().fit(train)
print(scaler.transform(new_penguin))

# WRONG: the penguin is measured against itself
print(StandardScaler().fit_transform(new_penguin))
""",
)
