"""A scaler learns its numbers once, and then only applies them."""

from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from leaklab.engine.blocks.models import Svm
from leaklab.engine.blocks.scalers import MinMaxScaler, ScalerName
from leaklab.engine.one_column import Ruler, fit_column
from leaklab.engine.recipe import Recipe
from leaklab.engine.run import open_split
from leaklab.lab.course.lab_split import middle_width
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.columns import SCALER_CHOICES
from leaklab.lab.course.lessons.lesson import Controls, Jobs, Lesson
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.jobs.runs import OneSplitJob

Value = Annotated[float, Field(ge=-10_000, le=10_000)]
FitOn = Literal["train", "all", "test"]
ROUNDING = 1e-9
"""A scaled training maximum can be 1.0000000000000002."""


class ScaledValues(BaseModel):
    values: tuple[float, ...]
    scaled: list[float]
    ruler: Ruler


class ScaledNumbers(BaseModel):
    train: ScaledValues
    test: ScaledValues


class ScaleNumbers(Job[ScaledNumbers]):
    train: tuple[float, ...]
    test: tuple[float, ...]
    scaler: ScalerName
    fit_on: FitOn

    def compute(self, context: Context) -> ScaledNumbers:
        shared = self.train + self.test if self.fit_on == "all" else self.train
        rows = "row" if self.fit_on == "all" else "training row"
        test = (self.test, "test row") if self.fit_on == "test" else (shared, rows)
        return ScaledNumbers(train=self._side(self.train, shared, rows), test=self._side(self.test, *test))

    def _side(self, values: tuple[float, ...], learns_from: tuple[float, ...], rows: str) -> ScaledValues:
        scaler = fit_column(SCALER_CHOICES[self.scaler], learns_from, "This column")
        ruler = scaler.ruler
        # A scaler's notes call whatever it was fitted on its training rows.
        ruler.notes = [note.replace("training row", rows) for note in ruler.notes]
        if self.scaler == "robust" and np.ptp(learns_from) and not middle_width(np.array(learns_from)):
            ruler.notes.append("The middle half of the values are equal. Their width is 0, so the scaler uses 1.")
        return ScaledValues(values=values, scaled=scaler.scale(values).tolist(), ruler=ruler)


class ScaledRange(BaseModel):
    """Where a feature's test values lie after scaling."""

    name: str
    low: float
    high: float

    @property
    def outside(self) -> bool:
        return self.low < -ROUNDING or self.high > 1 + ROUNDING


class ScaledRanges(BaseModel):
    n_train: int
    n_test: int
    features: list[ScaledRange]


class MeasureRanges(OneSplitJob[ScaledRanges]):
    def compute(self, context: Context) -> ScaledRanges:
        trial = open_split(self.recipe, context.dataset(self.recipe.dataset), self.entry)
        test = trial.model_input
        return ScaledRanges(
            n_train=len(trial.train),
            n_test=len(test),
            features=[
                ScaledRange(name=name, low=values.min(), high=values.max())
                for name, values in zip(test.columns.numbers, test.X.T, strict=True)
            ],
        )


class FitTransform(Controls):
    train_1: Value = 2
    train_2: Value = 4
    train_3: Value = 6
    test_1: Value = 1
    test_2: Value = 8
    scaler: ScalerName = "minmax"
    fit_on: FitOn = Field("train", description="`test` fits a second scaler on the test values.")
    seed: int = Field(1, ge=0, le=9999, description="The seed that splits the cancer data.")

    def recipe(self) -> Recipe:
        return presets.cancer(MinMaxScaler(), Svm(), seed=self.seed, splits=1)

    def jobs(self) -> Jobs:
        train, test = (self.train_1, self.train_2, self.train_3), (self.test_1, self.test_2)
        return {
            "numbers": ScaleNumbers(train=train, test=test, scaler=self.scaler, fit_on=self.fit_on),
            "ranges": MeasureRanges(recipe=self.recipe()),
        }


LESSON = Lesson(
    slug="fit-transform",
    title="Fit learns, transform applies",
    summary="Drag five numbers, and see which of them the scaler learns from.",
    minutes=10,
    controls=FitTransform,
    code="""\
from sklearn.preprocessing import MinMaxScaler

train = [[2], [4], [6]]
test = [[1], [8]]

scaler = MinMaxScaler()
scaler.fit(train)  # learns the smallest and the largest

print(scaler.transform(train))
print(scaler.transform(test))  # the same sum, with nothing new learned
""",
)
