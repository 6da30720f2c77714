"""Min-max, standard and robust: what each learns, and what one wild value does to it."""

from typing import Literal, get_args

import numpy as np
from pydantic import BaseModel, Field

from leaklab.engine.blocks.boundaries import Split
from leaklab.engine.blocks.models import Knn
from leaklab.engine.blocks.scalers import ScalerName
from leaklab.engine.one_column import fit_column
from leaklab.engine.recipe import Recipe
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.columns import SCALER_CHOICES, ScaledColumn, ScalerChoice, before_and_after
from leaklab.lab.course.lessons.lesson import Controls, Jobs, Lesson
from leaklab.lab.jobs.job import Context, Job

Column = Literal["total_bill", "tip", "bell"]
LARGEST_OUTLIER = 500
SHOWN_BILLS = 25


class ScaleColumn(Job[ScaledColumn]):
    column: Column
    scaler: ScalerChoice

    def datasets(self) -> set[str]:
        return {"tips"}

    def compute(self, context: Context) -> ScaledColumn:
        if self.column == "bell":
            values = np.random.RandomState(0).normal(170, 10, 1000)
        else:
            values = context.dataset("tips").frame[self.column].to_numpy()
        return before_and_after(fit_column(SCALER_CHOICES[self.scaler], values, self.column), values)


class Squeeze(BaseModel):
    scaler: ScalerName
    without: list[float] = Field(description="The bills, scaled without the extra one.")
    scaled: list[float]
    outlier: float = Field(description="The extra bill, scaled.")
    kept: float = Field(description="The distance between two bills, as a share of what it is without the extra one.")


class OutlierEffect(BaseModel):
    bills: list[float] = Field(description="Evenly spaced percentiles of the real bills.")
    outlier: float
    scalers: list[Squeeze]


class AddOutlier(Job[OutlierEffect]):
    outlier: float

    def datasets(self) -> set[str]:
        return {"tips"}

    def compute(self, context: Context) -> OutlierEffect:
        bills = context.dataset("tips").frame["total_bill"].to_numpy()
        shown = np.percentile(bills, np.linspace(0, 100, SHOWN_BILLS), method="nearest")

        def squeeze(name: ScalerName) -> Squeeze:
            without = fit_column(SCALER_CHOICES[name], bills, "total_bill").scale(shown)
            scaler = fit_column(SCALER_CHOICES[name], np.append(bills, self.outlier), "total_bill")
            scaled = scaler.scale(shown)
            return Squeeze(
                scaler=name,
                without=without.tolist(),
                scaled=scaled.tolist(),
                outlier=scaler.scale(self.outlier)[0],
                kept=np.ptp(scaled) / np.ptp(without),
            )

        return OutlierEffect(
            bills=shown.tolist(), outlier=self.outlier, scalers=[squeeze(name) for name in get_args(ScalerName)]
        )


class ThreeScalers(Controls):
    column: Column = Field("total_bill", description="A column of the tips data, or a generated bell curve.")
    scaler: ScalerChoice = Field("standard", description="`minmax_centred` has the range -1 to 1.")
    outlier: float = Field(40, ge=0, le=LARGEST_OUTLIER, description="One extra bill, in dollars.")

    def recipe(self) -> Recipe:
        return presets.recipe("tips", Split(), SCALER_CHOICES[self.scaler], Knn(), features=("total_bill", "size"))

    def jobs(self) -> Jobs:
        return {
            "column": ScaleColumn(column=self.column, scaler=self.scaler),
            "outlier": AddOutlier(outlier=self.outlier),
        }


LESSON = Lesson(
    slug="three-scalers",
    title="Three scalers",
    summary="Min-max, standard and robust. Drag one wild value and see which gives way.",
    minutes=10,
    controls=ThreeScalers,
    code="""\
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

bills = [[10], [15], [20], [25], [30], [500]]

for scaler in (
    MinMaxScaler(),
    MinMaxScaler(feature_range=(-1, 1)),
    StandardScaler(),
    RobustScaler(),
):
    print(scaler, scaler.fit_transform(bills).ravel().round(2))
""",
)
