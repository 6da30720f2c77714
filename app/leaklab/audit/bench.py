"""What the checks share: the table, the pipeline, and one way to run and compare."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from leaklab.audit.plan import TEST_SIZE, AuditPlan
from leaklab.audit.report import Scores, Suggestion
from leaklab.datasets.describe import describe
from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import Split
from leaklab.engine.dataset import Dataset
from leaklab.engine.metrics import METRICS, Metric
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.result import Result
from leaklab.engine.row_choice import SUBJECT_ROWS_TOGETHER
from leaklab.engine.rows import Array
from leaklab.engine.run import Progress, run_many
from leaklab.engine.sampling import sample_together
from leaklab.engine.splitting import split_positions
from leaklab.engine.table import Table, make_table
from leaklab.engine.verdict import SINGLE_SPLIT_OVERLAP, corrected_interval

LEAST_GAP = 0.01
"""A gap under one point, or under 1% of an error, is not worth a warning however steady it is."""


@dataclass
class AuditRun:
    plan: AuditPlan
    dataset: Dataset
    progress: Progress = lambda share: None
    subject: Suggestion | None = None
    """Set once subjects are known to leak. Later checks then split by subject, so as not to report that leak again."""
    time: str | None = None
    """Set once shuffled time is known to leak."""
    notes: dict[str, str] = field(default_factory=dict)

    @property
    def metric(self) -> Metric:
        return METRICS[self.plan.roles.metric or "accuracy"]

    @property
    def features(self) -> tuple[str, ...]:
        return without(self.plan.features, self.subject.column) if self.subject else self.plan.features

    @cached_property
    def table(self) -> Table:
        """Every row that has a target."""
        return self.table_of(self.plan.recipe(self.plan.features))

    def table_of(self, recipe: Recipe, sample: int | None = None) -> Table:
        return make_table(self.dataset, resolve(recipe, self.dataset.info).changed(sample=sample))

    def recipe(self, features: tuple[str, ...] | None = None, model: Block | None = None, **fields: Any) -> Recipe:
        if self.subject:
            fields |= {"method": "by_subject", "subject": self.subject.column}
            fields |= {"subject_separator": self.subject.separator}
        return self.plan.recipe(features or self.features, model=model, **fields)

    def run(self, *recipes: Recipe, on: Dataset | None = None) -> list[Result]:
        results = run_many(recipes, on or self.dataset, self.progress)
        for note in results[0].notes:
            if note.code == "not_converged":
                self.notes.setdefault(note.code, note.message)
        return results

    def changed(self, frame: pd.DataFrame) -> Dataset:
        """The same data set with other rows, or with a column more."""
        info = self.dataset.info
        return describe(frame.reset_index(drop=True), id=info.id, target=info.target, class_names=info.class_names)

    def held_out(self, table: Table) -> Array:
        """Whether each row is a test row in the first random split."""
        rows = np.arange(len(table.y))
        return np.isin(rows, split_positions(Split(test_size=TEST_SIZE), table.rows(), self.plan.roles.seed)[1])

    def sample_together(self, family_of: Array) -> Array:
        """Positions of a sample that keeps related rows together. A plain one would part them, and hide their leak."""
        size, total = self.plan.sample, len(family_of)
        if size is None or total <= size:
            return np.arange(total)
        return np.asarray(sample_together(pd.Series(family_of), SUBJECT_ROWS_TOGETHER, size))


def without(features: tuple[str, ...], *names: str) -> tuple[str, ...]:
    """The other features, or all of them if none would be left."""
    return tuple(name for name in features if name not in names) or features


def scores_of(result: Result) -> list[float]:
    return [split.score for split in result.splits]


def strip(label: str, detail: str, tone: str, scores: Sequence[float]) -> Scores:
    return Scores.model_validate(
        {"label": label, "detail": detail, "tone": tone, "mean": np.mean(scores), "scores": scores}
    )


def beats(these: Sequence[float], those: Sequence[float], metric: Metric) -> bool:
    """Whether the first scores are better, by more than splits differ by chance."""
    overlap = SINGLE_SPLIT_OVERLAP if len(those) == 1 else TEST_SIZE / (1 - TEST_SIZE)
    gaps = metric.sign * (np.array(these) - np.array(those))
    interval = corrected_interval(gaps.tolist(), overlap)
    least = LEAST_GAP * (abs(float(np.mean(those))) if metric.sign < 0 else 1)
    return interval is not None and interval[0] > 0 and bool(gaps.mean() >= least)


def effect(faulty: Scores, mended: Scores, metric: Metric, before: str, after: str) -> str:
    """Both scores in a sentence, and whether they differ."""
    both = f"{before}, the model scores {metric.show(faulty.mean)}. {after}, it scores {metric.show(mended.mean)}."
    if beats(faulty.scores, mended.scores, metric):
        return f"{both} That gap is more than luck explains."
    if metric.sign * (faulty.mean - mended.mean) > 0:
        return f"{both} Splits of this table can differ by that much through luck."
    return f"{both} So it does not flatter this model."
