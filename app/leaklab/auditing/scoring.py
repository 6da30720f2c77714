"""Writes the recipes of one staircase, and has the engine score each of them once."""

import gc
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from leaklab.auditing.plan import Plan
from leaklab.auditing.report import Suggestion
from leaklab.datasets.derived import free_name, with_fields
from leaklab.engine.blocks.boundaries import SplitMethod
from leaklab.engine.dataset import ColumnInfo, Dataset, DatasetInfo
from leaklab.engine.metrics import METRICS, Metric
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.row_choice import choose_rows
from leaklab.engine.rows import Array
from leaklab.engine.run import Progress, record_runs
from leaklab.engine.verdict import SplitScores, weigh
from leaklab.errors import RecipeError

LARGE_DROP = 0.1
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
    recipe: Recipe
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
    compared: tuple[str, ...] = ()
    subject: Suggestion | None = None
    time: str | None = None
    part: str | None = None
    refusals: list[str] = field(default_factory=list)
    _known: dict[Hashable, Scored] = field(default_factory=dict)

    def with_roles(
        self,
        plan: Plan,
        dataset: Dataset,
        features: tuple[str, ...],
        compared: Sequence[str],
        subject: Suggestion | None,
        time: str | None,
        part: str | None,
    ) -> "Scorer":
        """It keeps the scores that are known, for where the sample turns out the same."""
        return Scorer(plan, dataset, features, self.progress, tuple(compared), subject, time, part, [], self._known)

    @property
    def metric(self) -> Metric:
        return METRICS[self.plan.metric]

    def recipe(self, setup: Setup, info: DatasetInfo | None = None) -> Recipe:
        info, subject = info or self.dataset.info, self.subject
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
            if key not in self._known:
                self._known[key] = score(recipe, self.sample, self._part_of_progress())
                if self.sample.frame.size > MANY_CELLS:
                    gc.collect()  # A run's rows refer to each other, so they would pile up from step to step.
            return self._known[key]._replace(recipe=recipe)
        except RecipeError as error:
            self.refusals.append(error.message)
            return None

    def score_with(self, setup: Setup, places: Array, *, alone: bool) -> Scored | None:
        """With one more column, which no recipe on the table itself can have: a row's place in some order."""
        info, name = self.dataset.info, free_name("place", self.dataset.info.by_name)
        column = ColumnInfo(name=name, type="number", missing=int(np.isnan(places).sum()), distinct=info.rows)
        wider = with_fields(info, columns=(*info.columns, column))
        setup = replace(setup, features=(name,) if alone else (*setup.features, name))
        try:
            frame = self.sample.frame.assign(**{name: places[self.drawn[0]]})
            return score(self.recipe(setup, wider), Dataset(wider, frame))
        except RecipeError:
            return None

    def drop(self, before: Setup, after: Setup) -> float:
        """How far the score falls, as a share of the room between a guess and a perfect score."""
        high, low = self.score(before), self.score(after)
        return self.gain(high, low.mean) if high and low else 0.0

    def gain(self, high: Scored, over: float) -> float:
        room = min(abs(1 - high.baseline), 1) if self.metric.sign > 0 else high.baseline
        return self.metric.sign * (high.mean - over) / max(room, 1e-12)

    def falls(self, before: Setup, after: Setup, least: float) -> bool:
        """By at least this much, and by more than luck. Two single splits cannot show luck, so they need twice it."""
        high, low = self.score(before), self.score(after)
        if high is None or low is None:
            return False
        gap, drop = weigh(high.scores, low.scores, self.metric), self.drop(before, after)
        if gap.interval is None:
            return drop >= 2 * least
        # Rare classes and few subjects make scores swing. A suspect has passed a test already, so a large fall will do.
        is_steady = gap.leaning == gap.splits and high.scores.splits_differ and low.scores.splits_differ
        is_large = drop >= max(least, LARGE_DROP) * (1.5 if is_steady else 3)
        return is_large or (gap.kind == "looks_better" and drop >= least)

    def _part_of_progress(self) -> Progress:
        """How many runs there will be is not known, so each takes a fifth of what is left."""
        left = 0.8 ** len(self._known)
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
