"""Leaks that live in the table, the split or the report, where a pipeline cannot reach them."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from leaklab.datasets.describe import describe
from leaklab.engine.blocks.boundaries import Split
from leaklab.engine.blocks.models import Knn, Logistic
from leaklab.engine.blocks.scalers import StandardScaler
from leaklab.engine.recipe import Recipe
from leaklab.engine.run import open_split, run, run_many
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.lesson import CaseLink, Controls, Jobs, Lesson
from leaklab.lab.course.lessons.predictions import PredictSplit
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.jobs.runs import Results, Run
from leaklab.leaks.overlap import shared_rows

MOST_TRIES = 100


class CopiedRows(BaseModel):
    rows: int
    copies: int
    n_test: int
    twins: int = Field(description="Test rows of the first split that have an exact copy among the training rows.")
    scores: list[float]


class CopyRows(Job[CopiedRows]):
    """Noise in which some rows stand twice, and a model that answers like the nearest row."""

    percent: int

    def datasets(self) -> set[str]:
        return {"noise"}

    def compute(self, context: Context) -> CopiedRows:
        frame = context.dataset("noise").frame[[*presets.noise_columns(10), "label"]]
        copies = frame.head(len(frame) * self.percent // 100)
        dataset = describe(pd.concat([frame, copies], ignore_index=True), target="label", task="classification")
        recipe = presets.recipe(dataset.info.id, Split(), StandardScaler(), Knn(n_neighbors=1))
        trial = open_split(recipe, dataset)
        content = trial.table.content_of
        return CopiedRows(
            rows=len(frame),
            copies=len(copies),
            n_test=len(trial.test),
            twins=shared_rows(content[trial.train.ids], content[trial.test.ids]),
            scores=[split.score for split in run(recipe, dataset, context.progress).splits],
        )


class AddHindsight(Job[Results]):
    """The patients without and then with `pills`, a column that is filled in after the diagnosis."""

    def datasets(self) -> set[str]:
        return {"patients"}

    def compute(self, context: Context) -> Results:
        patients = context.dataset("patients")
        frame, tests = patients.frame, patients.info.features
        pills = np.random.RandomState(0).randint(20, 31, len(frame)) * (frame["diagnosis"] == "ill")
        dataset = describe(frame.assign(pills=pills), target="diagnosis", subject="patient")
        steps = Split(method="by_subject"), StandardScaler(), Logistic()
        recipes = [presets.recipe(dataset.info.id, *steps, features=names) for names in (tests, (*tests, "pills"))]
        return Results(rows=run_many(recipes, dataset, context.progress))


class BeyondPipelines(Controls):
    copied: int = Field(50, ge=0, le=100, description="The percentage of rows that stand in the table twice.")
    patients: Literal["random", "by_subject"] = Field("random", description="How the patients' rows are split.")
    days: Literal["random", "by_time"] = Field("random", description="How the machine's days are split.")
    pills: Literal["used", "left_out"] = Field("used", description="A column known only after the diagnosis.")
    tries: int = Field(20, ge=1, le=MOST_TRIES, description="How many seeds the best is picked from.")

    def recipe(self) -> Recipe:
        return presets.neighbours_on("patients", self.patients)

    def jobs(self) -> Jobs:
        # A run that splits at random holds its honest twin too, so it serves both sides of its switch.
        return {
            "no_copies": CopyRows(percent=0),
            "copies": CopyRows(percent=self.copied),
            "patients": Run(recipe=presets.neighbours_on("patients", "random")),
            "patient_rows": PredictSplit(recipe=self.recipe()),
            "days": Run(recipe=presets.neighbours_on("drift", "random")),
            "day_rows": PredictSplit(recipe=presets.neighbours_on("drift", self.days)),
            "pills": AddHindsight(),
            "seeds": Run(recipe=presets.neighbours_on("patients", "by_subject", splits=MOST_TRIES)),
        }


LESSON = Lesson(
    slug="beyond-pipelines",
    title="What a pipeline cannot stop",
    summary="Five leaks that get past perfect code: copies, people, time, hindsight and luck.",
    minutes=10,
    controls=BeyondPipelines,
    case=CaseLink(level=1, theme="table"),
    code="""\
import numpy as np
from sklearn.model_selection import GroupKFold, TimeSeriesSplit

X = np.arange(12).reshape(-1, 1)
patient = np.repeat(["A", "B", "C", "D"], 3)

# Each patient stays on one side.
for train, test in GroupKFold(4).split(X, groups=patient):
    print("held back:", patient[test])

# With the rows in time order, training always comes before the test.
for train, test in TimeSeriesSplit(3).split(X):
    print(train, "then", test)
""",
)
