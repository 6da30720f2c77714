"""Whatever score a choice was made by is too high. So choose on one set of rows, and report on another."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from leaklab.datasets.describe import describe
from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.blocks.models import Knn, Logistic
from leaklab.engine.blocks.prepare import SelectKBest
from leaklab.engine.real_use import score_in_parts
from leaklab.engine.recipe import Recipe
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.lesson import CaseLink, Controls, Jobs, Lesson
from leaklab.lab.course.machines import SENSORS, machines
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.jobs.runs import Run
from leaklab.lab.tables.catalog import Catalog

MOST_TRIES = 100
TEAMS = 20
TRAINING_ROWS, USUAL_ROWS, NEW_ROWS = 120, 50, 2000
SECONDS = 2.0
GRIDS: dict[str, tuple[list[int], list[int]]] = {
    "1": ([4], [5]),
    "4": ([4], [1, 3, 5, 9]),
    "16": ([1, 2, 4, 8], [1, 3, 5, 9]),
}
"""By their number of settings: how many columns to keep, and how many neighbours vote."""

ChosenOn = Literal["test", "validation"]


class Team(BaseModel):
    """Each try's accuracy, in the order in which this team made them."""

    validation: list[float]
    test: list[float]
    new: list[float]

    def best(self, tries: int, on: ChosenOn) -> int:
        scores: list[float] = getattr(self, on)[:tries]
        return scores.index(max(scores))


class Winners(NamedTuple):
    """For each team, the scores of the try that it chose."""

    validation: list[float]
    test: list[float]
    new: list[float]


class Tries(BaseModel):
    training_rows: int
    rows: int = Field(description="In each team's test set, and in its validation set.")
    new_rows: int
    teams: list[Team]

    def winners(self, tries: int, on: ChosenOn) -> Winners:
        chosen = [(team, team.best(tries, on)) for team in self.teams]
        return Winners(*([getattr(team, part)[best] for team, best in chosen] for part in Winners._fields))


class TrySensors(Job[Tries]):
    """Each try is a random choice of sensors. Teams share the training rows, and each has held-back rows of its own."""

    rows: int

    def seconds(self, catalog: Catalog) -> float:
        return SECONDS

    def compute(self, context: Context) -> Tries:
        sizes = [NEW_ROWS, *[self.rows] * 2 * TEAMS]
        frame = machines(TRAINING_ROWS, seed=0)
        frame = pd.concat([frame.assign(part="train"), machines(sum(sizes), seed=1).assign(part="test")])
        dataset, rng = describe(frame.reset_index(drop=True), target="faulty"), np.random.RandomState(0)
        scores = np.empty((MOST_TRIES, len(sizes)))
        for number, choice in enumerate(rng.choice(np.arange(1, 2**SENSORS), MOST_TRIES, replace=False)):
            sensors = [f"sensor_{bit + 1}" for bit in range(SENSORS) if choice >> bit & 1]
            recipe = presets.recipe(dataset.info.id, Split(method="given"), Logistic(), features=sensors, part="part")
            scores[number] = score_in_parts(recipe, dataset, sizes)
            context.progress((number + 1) / MOST_TRIES)
        teams = []
        for team in range(TEAMS):
            new, validation, test = rng.permutation(scores)[:, [0, 1 + 2 * team, 2 + 2 * team]].T.tolist()
            teams.append(Team(validation=validation, test=test, new=new))
        return Tries(training_rows=TRAINING_ROWS, rows=self.rows, new_rows=NEW_ROWS, teams=teams)


class ChoosingWithoutPeeking(Controls):
    tries: int = Field(20, ge=1, le=MOST_TRIES, description="How many pipelines each team tries.")
    rows: Literal["25", "50", "200"] = Field("50", description="The rows in each team's test set.")
    choose_on: ChosenOn = Field("test", description="The rows by which the best of 100 tries is chosen.")
    settings: Literal["1", "4", "16"] = Field("16", description="How many settings the search tries.")

    def recipe(self) -> Recipe:
        """With a grid and no split, each fold holds a whole search: this is nested cross-validation."""
        keep, voters = GRIDS[self.settings]
        folds = CrossValidate(grid={"select_k_best.k": keep, "knn.n_neighbors": voters})
        return presets.recipe("noise", folds, SelectKBest(), Knn(), sample=80, features=presets.noise_columns(40))

    def jobs(self) -> Jobs:
        return {
            "peeking": TrySensors(rows=int(self.rows)),
            "three_sets": TrySensors(rows=USUAL_ROWS),
            "nested": Run(recipe=self.recipe()),
        }


LESSON = Lesson(
    slug="choosing-without-peeking",
    title="Choosing without peeking",
    summary="The best of many tries is partly luck. Keep that luck out of the score you report.",
    minutes=15,
    controls=ChoosingWithoutPeeking,
    case=CaseLink(level=3),
    code="""\
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier

X, y = load_breast_cancer(return_X_y=True)
choices = [1, 3, 5, 9, 15]

# Three sets: learn, choose, report.
X_rest, X_test, y_rest, y_test = train_test_split(X, y, random_state=0)
X_train, X_val, y_train, y_val = train_test_split(X_rest, y_rest, random_state=0)
models = [KNeighborsClassifier(k).fit(X_train, y_train) for k in choices]
best = max(models, key=lambda model: model.score(X_val, y_val))
print("three sets", best.score(X_test, y_test))

# Nested: each outer fold gets a whole search of its own.
search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": choices})
print("nested    ", cross_val_score(search, X, y).mean())
""",
)
