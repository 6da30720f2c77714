"""A postcode's share of late payers: the leak, the mend that misleads the model, and cross-fitting."""

from typing import Literal

from pydantic import BaseModel, Field

from leaklab.datasets.describe import describe
from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import Split
from leaklab.engine.blocks.encoders import TargetEncode
from leaklab.engine.blocks.models import Logistic
from leaklab.engine.blocks.scalers import StandardScaler
from leaklab.engine.recipe import Recipe
from leaklab.engine.result import Result
from leaklab.engine.rows import Rows
from leaklab.engine.run import open_split, run_many
from leaklab.lab.course.lessons import presets
from leaklab.lab.jobs.job import Context, Job

Means = Literal["all", "plain", "cross_fit"]
"""From all the rows, or from the training rows: plainly, or cross-fitted."""


def group_means(means: Means, dataset: str = "loans") -> Recipe:
    encoder = TargetEncode(cross_fit=means == "cross_fit")
    start: list[Block] = [encoder, Split()] if means == "all" else [Split(), encoder]
    return presets.recipe(dataset, *start, StandardScaler(), Logistic())


class Side(BaseModel):
    """What some rows of the first split got as their postcode's share of late payers."""

    late: list[float]
    on_time: list[float]


def _side(rows: Rows) -> Side:
    # The encoder gives the share of the second class, which is "on time".
    shares = 1 - rows.X[:, rows.columns.numbers.index("postcode")]
    late = rows.y == rows.table.classes.index("late")
    return Side(late=shares[late].tolist(), on_time=shares[~late].tolist())


class Postcodes(BaseModel):
    run: Result = Field(description="With the shares worked out before the split.")
    plain: Result = Field(description="With the training rows' plain shares on both sides.")
    before: Side = Field(description="The test rows of `run`.")
    after: Side = Field(description="The test rows of `plain`.")


class ShareOutPostcodes(Job[Postcodes]):
    """The loans, with this many borrowers in each postcode."""

    size: int

    def datasets(self) -> set[str]:
        return {"loans"}

    def compute(self, context: Context) -> Postcodes:
        frame = context.dataset("loans").frame
        dataset = describe(frame.assign(postcode=[f"P{row // self.size}" for row in range(len(frame))]), target="paid")
        recipes = [group_means("all", dataset.info.id), group_means("plain", dataset.info.id)]
        trials = (open_split(recipe, dataset) for recipe in recipes)
        before, after = (_side(trial.visits[0].test_after or trial.test) for trial in trials)
        leaky, plain = run_many(recipes, dataset, context.progress)
        return Postcodes(run=leaky, plain=plain, before=before, after=after)


class MeansMend(BaseModel):
    run: Result
    training_rows: Side


class MeansMends(BaseModel):
    plain: MeansMend
    cross_fit: MeansMend
    no_postcode: Result


class CompareMends(Job[MeansMends]):
    def datasets(self) -> set[str]:
        return {"loans"}

    def compute(self, context: Context) -> MeansMends:
        loans = context.dataset("loans")
        recipes = [group_means("plain"), group_means("cross_fit")]
        left_out = presets.recipe("loans", Split(), StandardScaler(), Logistic(), features=("income", "debt"))
        *runs, no_postcode = run_many([*recipes, left_out], loans, context.progress)
        plain, cross_fit = (
            MeansMend(run=result, training_rows=_side(open_split(recipe, loans).visits[0].fitted.rows))
            for recipe, result in zip(recipes, runs, strict=True)
        )
        return MeansMends(plain=plain, cross_fit=cross_fit, no_postcode=no_postcode)
