"""Ordinary lines of pandas that learn from other rows, though few of them say `fit`."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from leaklab.datasets.describe import describe
from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.blocks.encoders import OneHot
from leaklab.engine.blocks.models import Knn, Logistic
from leaklab.engine.blocks.prepare import Impute
from leaklab.engine.blocks.resamplers import Smote
from leaklab.engine.blocks.rolling import Rolling
from leaklab.engine.blocks.scalers import StandardScaler
from leaklab.engine.recipe import Recipe
from leaklab.engine.result import Result
from leaklab.engine.run import open_split, run
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.group_means import CompareMends, ShareOutPostcodes, group_means
from leaklab.lab.course.lessons.lesson import CaseLink, Controls, Jobs, Lesson, LessonStep
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.jobs.runs import Run

GAP_SHARE = 0.3
WINDOW, TODAY = 5, 9
"""On this day the three windows have three different means."""
DAYS_SHOWN = range(TODAY - 6, TODAY + 4)

Habit = Literal["groupby", "rolling", "smote", "fillna", "columns"]
Reach = Literal["past", "present", "centred"]


def recent_form(reach: Reach) -> Recipe:
    window, folds = Rolling(window=WINDOW, reach=reach), CrossValidate(method="by_time")
    return presets.recipe("shares", window, folds, Impute(), StandardScaler(), Logistic())


class FillManyGaps(Job[Result]):
    """The penguins have few gaps, so this rubs out many of their measurements, and fills them before the split."""

    def datasets(self) -> set[str]:
        return {"penguins"}

    def compute(self, context: Context) -> Result:
        penguins = context.dataset("penguins")
        numbers = penguins.frame[list(penguins.info.features)]
        numbers = numbers.mask(np.random.RandomState(0).uniform(size=numbers.shape) < GAP_SHARE)
        dataset = describe(numbers.assign(species=penguins.frame["species"]), target="species")
        return run(presets.recipe(dataset.info.id, Impute(), Split(), StandardScaler(), Knn()), dataset)


class Day(BaseModel):
    ahead: int = Field(description="Days after the one that is predicted.")
    rose: int
    in_window: bool


class Window(BaseModel):
    days: list[Day]
    mean: float


class OpenWindow(Job[Window]):
    reach: Reach

    def datasets(self) -> set[str]:
        return {"shares"}

    def compute(self, context: Context) -> Window:
        shares = context.dataset("shares")
        last = TODAY + {"past": -1, "present": 0, "centred": WINDOW // 2}[self.reach]
        rose = shares.frame["rose"].tolist()
        days = [Day(ahead=day - TODAY, rose=rose[day], in_window=last - WINDOW < day <= last) for day in DAYS_SHOWN]
        return Window(days=days, mean=open_split(recent_form(self.reach), shares).visits[0].fitted.rows.X[TODAY, -1])


class EverydayPandas(Controls):
    habit: Habit = Field("groupby", description="The line whose splits are shown.")
    borrowers: Literal["2", "5", "20", "100"] = Field("2", description="How many borrowers share a postcode.")
    shares_from: Literal["all", "train"] = Field("all", description="The rows that the group means come from.")
    mend: Literal["plain", "cross_fit"] = Field("plain", description="The means that the training rows get.")
    reach: Reach = Field("present", description="The days in the window.")

    def recipe(self) -> Recipe:
        return group_means("all" if (self.shares_from, self.mend) == ("all", "plain") else "cross_fit")

    def jobs(self) -> Jobs:
        tidying = Impute(), StandardScaler(), OneHot()
        evening = Smote(), Split(method="stratified"), StandardScaler()
        # Each leaking run holds its honest twin too.
        return {
            "fillna": FillManyGaps(),
            "columns": Run(recipe=presets.recipe("penguins_full", *tidying, Split(), Knn())),
            "groupby": Run(recipe=group_means("all")),
            "rolling": Run(recipe=recent_form("present")),
            "smote": Run(recipe=presets.recipe("rare", *evening, Knn(), metric="balanced_accuracy")),
            "postcodes": ShareOutPostcodes(size=int(self.borrowers)),
            "mends": CompareMends(),
            "window": OpenWindow(reach=self.reach),
            "form": Run(recipe=recent_form(self.reach)),
        }


LESSON = Lesson(
    slug="everyday-pandas",
    title="Leaks in everyday pandas",
    summary="Five ordinary lines that leak. See what each costs, then find and mend it in a script.",
    minutes=25,
    controls=EverydayPandas,
    case=CaseLink(level=2, theme="pandas"),
    steps=(
        LessonStep("Five lines", ("predict", "experiments", "habits")),
        LessonStep("Group means", ("experiments", "groups")),
        LessonStep("Cross-fitting", ("experiments", "mends", "risky-postcodes")),
        LessonStep("Windows", ("experiments", "window", "recent-form")),
        LessonStep("More scripts", ("fill-the-gaps", "column-transformer", "even-the-classes")),
        LessonStep("What you saw", ("seen", "quiz")),
        LessonStep("Go further", ("code", "further")),
    ),
    code="""\
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

rng = np.random.RandomState(0)
df = pd.DataFrame({"postcode": rng.choice(200, 400), "debt": rng.uniform(size=400)})
df.loc[::3, "debt"] = None  # gaps
df["late"] = rng.choice(2, 400)  # coin flips

# WRONG: each row's feature holds its own answer
risk = df.groupby("postcode")[["late"]].transform("mean")
print("leaky ", cross_val_score(LogisticRegression(), risk, df["late"]).mean())

# Every step learns inside the folds, and TargetEncoder cross-fits its means.
prepare = make_column_transformer((TargetEncoder(), ["postcode"]), (SimpleImputer(), ["debt"]))
pipe = make_pipeline(prepare, LogisticRegression())
print("honest", cross_val_score(pipe, df[["postcode", "debt"]], df["late"]).mean())
""",
)
