"""The home page's two experiments: a leak that lifts a score out of noise, and the penguins' scaler."""

from typing import Literal

from pydantic import BaseModel

from leaklab.engine.dataset import Frozen
from leaklab.engine.run import open_split
from leaklab.lab.course.labs import LABS, ComparisonQuery
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.lesson import Jobs
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.jobs.runs import Run

KEEP = 25


class Coin(BaseModel):
    """A test row of the first split, and the chance of heads that each model gave it."""

    heads: bool
    leaky: float
    honest: float


class Coins(BaseModel):
    columns: int
    coins: list[Coin]


class CallCoins(Job[Coins]):
    def datasets(self) -> set[str]:
        return {"noise"}

    def compute(self, context: Context) -> Coins:
        noise = context.dataset("noise")
        trials = [open_split(presets.noise(select_first=first, keep=KEEP), noise) for first in (True, False)]
        chances = (trial.model.fitted.estimator.predict_proba(trial.model_input.X)[:, 1] for trial in trials)
        coins = [
            Coin(heads=bool(label), leaky=leaky, honest=honest)
            for label, leaky, honest in zip(trials[0].truth, *chances, strict=True)
        ]
        return Coins(columns=len(noise.info.features), coins=coins)


class HomeControls(Frozen):
    select: Literal["before", "after"] = "before"


def home_jobs() -> Jobs:
    """They serve both sides of the switch, so that it never waits for a run."""
    return {
        "noise": Run(recipe=presets.noise(select_first=True, keep=KEEP)),
        "coins": CallCoins(),
        "penguins": LABS["penguins"].comparison(ComparisonQuery()),
    }
