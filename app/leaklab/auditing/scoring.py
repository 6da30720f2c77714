"""Writes the recipes of one staircase, and has the engine score each of them once."""

import gc
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from leaklab.auditing.plan import TEST_SIZE, Plan
from leaklab.auditing.report import Suggestion
from leaklab.datasets.derived import added_column, numbered
from leaklab.engine.blocks.boundaries import Split, SplitMethod
from leaklab.engine.dataset import Dataset, DatasetInfo
from leaklab.engine.metrics import METRICS, Metric
from leaklab.engine.recipe import SEEDS, Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.row_choice import choose_rows
from leaklab.engine.rows import Array
from leaklab.engine.run import Progress, record_runs
from leaklab.engine.splitting import split_positions
from leaklab.engine.table import make_table
from leaklab.engine.verdict import SplitScores, weigh
from leaklab.errors import RecipeError
from leaklab.leaks import thresholds as t

MOST_SEEDS_TRIED = 2_000
MOST_LISTED = 200
MANY_CELLS = 1_000_000
SHOWN_NOTES = ("not_converged", "class_not_tested", "tiny_values")


@dataclass(frozen=True)
class Setup:
    """What differs from one step to the next."""

    features: tuple[str, ...]
    method: SplitMethod
    drop_copies: bool = False

    def without(self, columns: Collection[str]) -> "Setup":
        gone = set(columns)
        return replace(self, features=tuple(name for name in self.features if name not in gone))


class Scored(NamedTuple):
    recipe: Recipe | None
    scores: SplitScores
    baseline: float
    baseline_label: str
    notes: dict[str, str]

    @property
    def mean(self) -> float:
        return float(np.mean(self.scores.values))


def score(recipe: Recipe, dataset: Dataset, progress: Progress | None = None) -> Scored:
    (record,) = record_runs([recipe], dataset, progress)
    shown = {note.code: note.message for note in record.notes(dataset.info) if note.code in SHOWN_NOTES}
    return Scored(recipe, record.scores, record.baseline, record.outline.baseline_label, shown)


@dataclass(eq=False)
class Scorer:
    """Every recipe names the same subject, time and copy columns, and so draws the same sample."""

    plan: Plan
    dataset: Dataset
    features: tuple[str, ...]
    progress: Progress
    compared: tuple[str, ...]
    subject: Suggestion | None = None
    time: str | None = None
    part: str | None = None
    known: dict[Hashable, Scored] = field(default_factory=dict)
    """Shared with other scorers of the audit, for where the sample turns out the same."""
    refusals: list[str] = field(default_factory=list)

    @property
    def metric(self) -> Metric:
        return METRICS[self.plan.metric]

    def recipe(self, setup: Setup) -> Recipe:
        info, subject = self.dataset.info, self.subject
        fields: dict[str, Any] = {"time": self.time, "part": self.part, "drop_copies": setup.drop_copies}
        if subject:
            fields |= {"subject": subject.column, "subject_separator": subject.separator}
        samples_copies = self.plan.sample and not subject and not self.time
        if setup.features != self.compared and (setup.drop_copies or samples_copies):
            fields["copy_columns"] = self.compared
        return brief(self.plan.recipe(info, setup.features, setup.method, **fields), info)

    @cached_property
    def drawn(self) -> tuple[Array, dict[str, str]]:
        """The sample's rows, and the engine's notes on them."""
        return choose_rows(self.dataset, resolve(self.recipe(Setup(self.features, "random")), self.dataset.info))

    @cached_property
    def sample(self) -> Dataset:
        """Drawn once. A recipe finds nothing more to leave out of it, and so scores as it does on the whole table."""
        rows = self.drawn[0]
        return Dataset(self.dataset.info, self.dataset.frame.iloc[rows].reset_index(drop=True))

    def score(self, setup: Setup) -> Scored | None:
        """None where it cannot be run. The reason joins `refusals`."""
        if not setup.features:
            return None
        try:
            role = {"by_subject": repr(self.subject), "by_time": self.time}.get(setup.method)
            key, recipe = (setup, role, self.plan.metric, self.drawn[0].tobytes()), self.recipe(setup)
            if setup.method == "by_subject" and self.metric.ranks:
                recipe = self._keeping_every_class(recipe)
            if key not in self.known:
                self.known[key] = score(recipe, self.sample, self._part_of_progress())
                if self.sample.frame.size > MANY_CELLS:
                    gc.collect()  # A run's rows refer to each other, so they would pile up from step to step.
            return self.known[key]._replace(recipe=recipe)
        except RecipeError as error:
            self.refusals.append(error.message)
            return None

    def try_score(self, setup: Setup) -> Scored | None:
        """For what is no step, and so needs no note if it cannot be run."""
        noted, scored = len(self.refusals), self.score(setup)
        del self.refusals[noted:]
        return scored

    def _keeping_every_class(self, recipe: Recipe) -> Recipe:
        """A few subjects may all be of one class, and cannot be ranked. So start at a seed whose splits avoid that."""
        rows, run = make_table(self.sample, resolve(recipe, self.sample.info)).rows(), 0
        for seed in range(recipe.seed, min(recipe.seed + MOST_SEEDS_TRIED, SEEDS - 1)):
            sides = split_positions(Split(method="by_subject", test_size=TEST_SIZE), rows, seed)
            run = run + 1 if all(len(np.unique(rows.y[side])) == len(rows.table.classes) for side in sides) else 0
            if run == recipe.splits:
                return recipe.changed(seed=seed + 1 - run)
        return recipe

    def score_with_row_number(self, setup: Setup) -> Scored | None:
        wider = numbered(self.dataset)
        setup = replace(setup, features=(*setup.features, added_column(wider.info)))
        return replace(self, dataset=wider, refusals=[]).score(setup)

    def gain(self, high: Scored, over: float) -> float:
        """How far a score lies above another, as a share of the room between a guess and a perfect score."""
        room = min(abs(1 - high.baseline), 1) if self.metric.sign > 0 else high.baseline
        return self.metric.sign * (high.mean - over) / room if room else 0.0

    def falls(self, high: Scored | None, low: Scored | None, least: float) -> bool:
        """By at least this much, and by more than luck. Two single splits cannot show luck, so they need twice it."""
        if high is None or low is None:
            return False
        gap, fall = weigh(high.scores, low.scores, self.metric), self.gain(high, low.mean)
        if gap.interval is None:
            return fall >= 2 * least
        # Rare classes and few subjects make scores swing. A suspect has passed a test already, so a large fall will do.
        is_steady = gap.leaning >= t.MOST * gap.splits and high.scores.splits_differ and low.scores.splits_differ
        return fall >= least and (gap.kind == "looks_better" or fall >= (t.STEADY_FALL if is_steady else t.LARGE_FALL))

    def spoils(self, high: Scored | None, low: Scored | None) -> bool:
        """Next to a perfect score, a small fall is many times the error."""
        if high is None or low is None or self.gain(high, low.mean) < t.SMALL_FALL:
            return False
        perfect = 1 if self.metric.sign > 0 else 0
        return abs(perfect - high.mean) <= t.SOME * abs(perfect - low.mean)

    def _part_of_progress(self) -> Progress:
        """How many runs there will be is not known, so each takes a fifth of what is left."""
        left = 0.8 ** len(self.known)
        return lambda share: self.progress(1 - left + 0.2 * left * share)


def brief(recipe: Recipe, info: DatasetInfo) -> Recipe:
    """Without a list of features that is the default one, or that would not fit in a link."""
    taken, used = (recipe.target, recipe.subject, recipe.time, recipe.part), set(recipe.features or ())
    default = [name for name in info.features if name not in taken]
    if recipe.features != tuple(name for name in default if name in used):
        return recipe
    if len(used) == len(default):
        return recipe.changed(features=None)
    gone = [name for name in default if name not in used]
    return recipe.changed(features=None, without=gone) if len(used) > max(MOST_LISTED, len(gone)) else recipe
