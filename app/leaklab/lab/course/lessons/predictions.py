"""One split, row by row: which side each row fell on, and what the model said about the test rows."""

from pydantic import BaseModel, Field

from leaklab.engine.blocks.scalers import ScaleTarget
from leaklab.engine.metrics import METRICS
from leaklab.engine.run import open_split
from leaklab.lab.jobs.job import Context
from leaklab.lab.jobs.runs import OneSplitJob


class Predictions(BaseModel):
    target: list[float] = Field(description="For every row of the table. A class is given by its position.")
    subjects: list[int] | None = Field(description="For every row, where the table has subjects.")
    test_rows: list[int] = Field(description="Positions in the table, from 0.")
    predicted: list[float]
    score: float
    mean_error: float = Field(description="The mean distance between a prediction and its target.")

    @property
    def shared_subjects(self) -> int:
        """How many subjects have rows on both sides."""
        held_back = set(self.test_rows)
        subjects = list(enumerate(self.subjects or ()))
        tested = {subject for row, subject in subjects if row in held_back}
        return len(tested & {subject for row, subject in subjects if row not in held_back})


class PredictSplit(OneSplitJob[Predictions]):
    scaled_back: bool = True
    """False leaves the predictions in the units of the scaled target, which is a mistake."""

    def compute(self, context: Context) -> Predictions:
        trial = open_split(self.recipe, context.dataset(self.recipe.dataset), self.entry)
        predicted, subjects = trial.predicted, trial.table.subject_of
        for visit in trial.visits:
            if isinstance(visit.step, ScaleTarget) and not self.scaled_back:
                predicted = visit.fitted.estimator.transform(predicted[:, None])[:, 0]
        return Predictions(
            target=trial.table.y.tolist(),
            subjects=subjects.tolist() or None,
            test_rows=trial.test.ids.tolist(),
            predicted=predicted.tolist(),
            score=trial.score_of(predicted, METRICS[trial.recipe.metric]),
            mean_error=abs(predicted - trial.truth).mean(),
        )
