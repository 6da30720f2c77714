"""Follows one penguin through the scaler to the neighbours that vote on it."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from leaklab.engine.one_column import Ruler
from leaklab.engine.run import open_split
from leaklab.errors import RecipeError
from leaklab.lab.jobs.job import Context
from leaklab.lab.jobs.runs import OneSplitJob


class Placed(BaseModel):
    measured: list[float]
    scaled: list[float] = Field(description="The numbers that reach the model.")
    label: int | None = Field(description="A position in `classes`. Null where the class is not known.")


class NeighbourVote(BaseModel):
    features: tuple[str, ...]
    classes: tuple[str, ...]
    train: list[Placed]
    row: Placed
    learned: dict[str, list[float]] = Field(description="The numbers that the row was scaled by.")
    nearest: list[int] = Field(description="Positions in `train`, nearest first.")
    answer: int
    shares: list[float] = Field(description="Each feature's share of the squared distances to all training rows.")
    accuracy: float = Field(description="Over all the test rows of this split.")

    @property
    def votes(self) -> dict[str, int]:
        labels = [self.train[i].label for i in self.nearest]
        return {name: labels.count(label) for label, name in enumerate(self.classes) if label in labels}

    @property
    def tied(self) -> list[str]:
        """The classes that share the most votes, if several do."""
        leaders = [name for name, votes in self.votes.items() if votes == max(self.votes.values())]
        return leaders if len(leaders) > 1 else []

    @property
    def rulers(self) -> list[Ruler]:
        """A standard scaler's sum for each feature."""
        return [
            Ruler(learned={"mean": mean, "spread": spread}, subtracts=mean, divides_by=spread, adds=0, notes=[])
            for mean, spread in zip(self.learned["mean"], self.learned["spread"], strict=True)
        ]


class AskNeighbours(OneSplitJob[NeighbourVote]):
    row: int | tuple[float, ...]
    """A test row's number, from 1, or the measurements of a new one."""
    fit_on: Literal["train", "itself"] = "train"

    def compute(self, context: Context) -> NeighbourVote:
        dataset = context.dataset(self.recipe.dataset)
        trial = open_split(self.recipe, dataset, self.entry)
        if isinstance(self.row, tuple):
            measured, label = trial.test.take(np.array([0])).with_values(np.array([self.row])), None
        elif self.row <= len(trial.test):
            measured, label = trial.test.take(np.array([self.row - 1])), int(trial.truth[self.row - 1])
        else:
            raise RecipeError(f"There are {len(trial.test)} test rows. Pick one of those.", value=self.row)
        refitting = [step.changed(on_test="refit") if step.kind == "scale" else step for step in self.recipe.steps]
        steps = self.recipe.steps if self.fit_on == "train" else refitting
        alone = open_split(self.recipe.changed(steps=steps), dataset, self.entry).receive(measured)
        scaled, learned = alone.model_input, {}
        for visit in alone.visits[:-1]:
            (fitted,) = alone.refits(visit) or [visit.fitted]
            learned = {kind.label: [float(value) for value in kind.values] for kind in visit.step.learned(fitted)}
        model, kept = trial.model.fitted.estimator, trial.model.before
        squares = ((kept.X - scaled.X) ** 2).sum(axis=0)
        return NeighbourVote(
            features=measured.columns.numbers,
            classes=trial.table.classes,
            train=[
                Placed(measured=raw, scaled=seen, label=y)
                for raw, seen, y in zip(trial.train.X.tolist(), kept.X.round(4).tolist(), kept.y.tolist(), strict=True)
            ],
            row=Placed(measured=measured.X[0].tolist(), scaled=scaled.X[0].tolist(), label=label),
            learned=learned,
            nearest=model.kneighbors(scaled.X, return_distance=False)[0].tolist(),
            answer=model.predict(scaled.X)[0],
            shares=(squares / squares.sum()).tolist(),
            accuracy=trial.score(),
        )
