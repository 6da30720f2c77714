"""The contest's table and scores: a small shared test set, and sealed rows that do not exist until they are opened.

The test set is small and the signal weak, so tuning finds luck sooner than skill.
"""

from functools import cache
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BaseModel, Field, field_validator

from leaklab.datasets.describe import describe
from leaklab.engine.dataset import Dataset, Frozen
from leaklab.engine.recipe import Recipe
from leaklab.engine.run import record_runs
from leaklab.lab.course.machines import SENSORS, machines
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.tables.catalog import Catalog

TRAINING_ROWS = 120
TEST_ROWS = 40
SEALED_ROWS = 1800
SHARED_SEED = 14
"""Its test rows are neither easy nor hard for an untuned pipeline, so any fall comes from choosing by them."""

KNOBS: dict[str, tuple[str, list[Any]]] = {
    "knn": ("n_neighbors", [41, 31, 21, 15, 11, 7, 5, 3, 2, 1]),
    "tree": ("max_depth", [1, 2, 3, 4, 5, 6, 7, 8, 10, 20]),
    "svm": ("C", [0.2, 0.3, 0.5, 1, 2, 5, 10, 30, 100, 1000]),
    "logistic": ("C", [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 3, 10, 100]),
}


class ContestEntry(Frozen):
    """A pipeline to try on the shared test set."""

    sensors: tuple[Annotated[int, Field(ge=1, le=SENSORS)], ...] = Field(
        tuple(range(1, SENSORS + 1)),
        min_length=1,
        max_length=SENSORS,
        fail_fast=True,
        description="The columns to use.",
    )
    model: Literal["knn", "tree", "svm", "logistic"] = "knn"
    flexibility: int = Field(5, ge=1, le=10, description="How closely the model may follow its training rows.")

    @field_validator("sensors")
    @classmethod
    def _in_order(cls, sensors: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(sensors)))

    @property
    def words(self) -> str:
        name, values = KNOBS[self.model]
        return f"{self.model}, {name} = {values[self.flexibility - 1]}, sensors {' '.join(map(str, self.sensors))}"

    def recipe(self, test_rows: int) -> Recipe:
        """Splitting by the row number holds back exactly the rows that follow the training rows."""
        name, values = KNOBS[self.model]
        steps = [
            {"block": "split", "method": "by_time", "test_size": test_rows / (TRAINING_ROWS + test_rows)},
            {"block": "standard_scaler"},
            {"block": self.model, name: values[self.flexibility - 1]},
        ]
        features = [f"sensor_{number}" for number in self.sensors]
        return Recipe.model_validate({"dataset": "contest", "features": features, "steps": steps, "splits": 1})


def _after_training(held_back: pd.DataFrame) -> Dataset:
    frame = pd.concat([machines(TRAINING_ROWS, SHARED_SEED), held_back], ignore_index=True)
    return describe(frame.assign(row=frame.index), id="contest", target="faulty", time="row")


@cache
def _shared() -> Dataset:
    return _after_training(machines(TEST_ROWS, SHARED_SEED + 1))


def score_entries(entries: list[ContestEntry], sealed_seed: int | None = None) -> list[float]:
    """On the shared test rows, or on sealed rows drawn from this seed. The training rows are always the same."""
    dataset = _shared() if sealed_seed is None else _after_training(machines(SEALED_ROWS, sealed_seed))
    test_rows = dataset.info.rows - TRAINING_ROWS
    records = record_runs([entry.recipe(test_rows) for entry in entries], dataset)
    return [record.splits[0].scores["accuracy"] for record in records]


class EntryScores(BaseModel):
    scores: list[float]


class ScoreEntries(Job[EntryScores]):
    entries: tuple[ContestEntry, ...]
    sealed_seed: int | None = None

    def seconds(self, catalog: Catalog) -> float:
        return 0.03 * len(self.entries)

    def compute(self, context: Context) -> EntryScores:
        return EntryScores(scores=score_entries(list(self.entries), self.sealed_seed))
