"""A regression target may be scaled, as long as the predictions are scaled back."""

from typing import Literal

from pydantic import BaseModel, Field

from leaklab.engine.one_column import fit_column
from leaklab.engine.recipe import Recipe
from leaklab.engine.run import open_split
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.columns import SCALER_CHOICES, ScaledColumn, before_and_after
from leaklab.lab.course.lessons.lesson import Controls, Jobs, Lesson
from leaklab.lab.course.lessons.predictions import PredictSplit
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.jobs.runs import RunMany
from leaklab.lab.tables.catalog import Catalog

Column = Literal["Q1", "T1", "T2"]
TargetScaler = Literal["standard", "minmax"]
RAW = presets.heater(inputs=False, target=False)
INPUTS = presets.heater(inputs=True, target=False)
BOTH = presets.heater(inputs=True, target=True)
TRAINING_SECONDS = 4.0


class Series(BaseModel):
    seconds: list[float]
    columns: dict[Column, list[float]]


class ReadSeries(Job[Series]):
    def datasets(self) -> set[str]:
        return {RAW.dataset}

    def compute(self, context: Context) -> Series:
        columns = context.dataset(RAW.dataset).frame.to_dict("list")
        return Series.model_validate({"seconds": columns.pop("seconds"), "columns": columns})


class RoundTrip(ScaledColumn):
    """A column's training rows, scaled by y = a(x − b), and one value taken there and back."""

    a: float
    b: float
    scaled: float
    back: float


class GoAndReturn(Job[RoundTrip]):
    column: Column
    scaler: TargetScaler
    value: float

    def datasets(self) -> set[str]:
        return {RAW.dataset}

    def compute(self, context: Context) -> RoundTrip:
        dataset = context.dataset(RAW.dataset)
        # Only the split's rows are wanted, and any model gets the same ones. This one costs nothing.
        split = open_split(RAW.changed(steps=[RAW.steps[0], {"block": "ridge"}]), dataset)
        values = dataset.frame[self.column].to_numpy(dtype=float)[split.train.ids]
        scaler = fit_column(SCALER_CHOICES[self.scaler], values, self.column)
        column, scaled = before_and_after(scaler, values), scaler.scale(self.value)
        return RoundTrip(
            **dict(column),
            a=1 / column.ruler.divides_by,
            b=column.ruler.subtracts,
            scaled=scaled[0],
            back=scaler.scale_back(scaled)[0],
        )


class TrainNetworks(RunMany):
    def seconds(self, catalog: Catalog) -> float:
        # The general estimate expects a network to settle early. These run for thousands of rounds.
        return max(super().seconds(catalog), TRAINING_SECONDS)


class ScalingTheTarget(Controls):
    column: Column = "T2"
    scaler: TargetScaler = "standard"
    value: float = Field(28, ge=0, le=100, description="A value to scale, and to scale back.")
    scaled: Literal["inputs", "both", "not_back"] = Field(
        "both", description="What is scaled for the network. `not_back` leaves its predictions scaled."
    )
    network: int = Field(1, ge=1, le=presets.NETWORKS, description="The training run that is opened, from 1.")

    def recipe(self) -> Recipe:
        return INPUTS if self.scaled == "inputs" else BOTH

    def jobs(self) -> Jobs:
        return {
            "series": ReadSeries(),
            "trip": GoAndReturn(column=self.column, scaler=self.scaler, value=self.value),
            "raw": PredictSplit(recipe=RAW, entry=self.network - 1),
            "scaled": PredictSplit(recipe=self.recipe(), entry=self.network - 1, scaled_back=self.scaled != "not_back"),
            "seeds": TrainNetworks(all=(RAW, INPUTS, BOTH)),
        }


LESSON = Lesson(
    slug="scaling-the-target",
    title="Scaling a target, and going back",
    summary="Rescue a small neural network, and turn its answers back into degrees.",
    minutes=10,
    controls=ScalingTheTarget,
    code="""\
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

X, y = load_diabetes(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

model = TransformedTargetRegressor(
    regressor=make_pipeline(StandardScaler(), SVR()),
    transformer=StandardScaler(),  # the target's own scaler
)
model.fit(X_train, y_train)
print(model.predict(X_test[:3]))  # already scaled back
""",
)
