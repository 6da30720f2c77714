"""What is kept of a recipe's trials, which are too large to keep themselves.

A record is plain data, and depends on no other split. So splits can be fitted in any order and in any process.
"""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from leaklab.engine.blocks import Step
from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.findings import boundary_finding, rows_seen, step_findings
from leaklab.engine.metrics import METRICS, MetricName
from leaklab.engine.notes import recipe_notes, run_notes, split_notes
from leaklab.engine.recipe import ResolvedRecipe
from leaklab.engine.result import Finding, GridScore, Note, RowsSeen
from leaklab.engine.trial import Trial
from leaklab.engine.verdict import SplitScores


class SplitRecord(NamedTuple):
    seed: int
    n_train: int
    n_test: int
    test_rows: str
    """Equal for two splits that hold back the same rows in the same order."""
    scores: dict[MetricName, float]
    baseline: float
    cv_score: float | None
    best_params: dict[str, Any] | None
    notes: list[Note]
    tested_classes: list[int]
    mixing: Finding | None
    """A subject on both sides, or shuffled time. Any split may be the first to show it."""


class RunOutline(NamedTuple):
    """What the first split shows about the whole run."""

    recipe: ResolvedRecipe
    honest_steps: tuple[Step, ...]
    classes: tuple[str, ...]
    baseline_label: str
    rows_seen: list[RowsSeen]
    findings: list[Finding]
    notes: list[Note]
    grid_scores: list[GridScore]


class RunRecord(NamedTuple):
    outline: RunOutline
    splits: Sequence[SplitRecord]

    @property
    def findings(self) -> list[Finding]:
        mixing = [split.mixing for split in self.splits if split.mixing][:1]
        return sorted([*self.outline.findings, *mixing], key=lambda finding: finding.step)

    @property
    def baseline(self) -> float:
        return float(np.mean([split.baseline for split in self.splits]))

    @property
    def scores(self) -> SplitScores:
        return scores_of(self.splits, self.outline.recipe.metric)

    def notes(self, info: DatasetInfo) -> list[Note]:
        notes = {(note.code, note.step): note for note in self.outline.notes}
        for note in (note for split in self.splits for note in split.notes):
            notes.setdefault((note.code, note.step), note)
        tested = {label for split in self.splits for label in split.tested_classes}
        return [*notes.values(), *run_notes(self.outline.recipe, info, self.outline.classes, tested)]


def outline_of(recipe: ResolvedRecipe, trial: Trial, twin: Trial) -> RunOutline:
    seen, classes, search = rows_seen(trial), trial.table.classes, trial.search
    tried = zip(search.candidates, search.scores, strict=True) if search else ()
    return RunOutline(
        recipe=recipe,
        honest_steps=twin.recipe.steps,
        classes=classes,
        baseline_label=classes[int(trial.plain_guess)] if classes else "the mean",
        rows_seen=seen,
        findings=step_findings(trial, seen),
        notes=list(recipe_notes(trial)),
        grid_scores=[GridScore(params=one.params, cv_score=score) for one, score in tried if one.params],
    )


def record_of(trial: Trial, metrics: Iterable[MetricName]) -> SplitRecord:
    classes, search, metric = trial.table.classes, trial.search, METRICS[trial.recipe.metric]
    shape = (len(trial.test), len(classes)) if metric.ranks and len(classes) > 2 else len(trial.test)
    return SplitRecord(
        seed=trial.seed,
        n_train=len(trial.train),
        n_test=len(trial.test),
        test_rows=hashlib.blake2b(trial.test.ids.tobytes(), digest_size=8).hexdigest(),
        scores={name: trial.score(name) for name in metrics},
        baseline=trial.score_of(np.full(shape, trial.plain_guess), metric),
        cv_score=search.scores[search.best] if search else None,
        best_params=(search.candidates[search.best].params or None) if search else None,
        notes=list(split_notes(trial)),
        tested_classes=np.flatnonzero(np.bincount(trial.truth)).tolist() if classes else [],
        mixing=boundary_finding(trial),
    )


def scores_of(splits: Sequence[SplitRecord], metric: MetricName) -> SplitScores:
    sizes = [(split.n_train, split.n_test) for split in splits]
    differ = len({split.test_rows for split in splits}) > 1
    return SplitScores([split.scores[metric] for split in splits], sizes, differ)


def changed_predictions(these: Trial, those: Trial) -> int | None:
    """None where the two hold back different rows."""
    same_table = np.array_equal(these.table.source_rows, those.table.source_rows)
    if not same_table or not np.array_equal(these.test.ids, those.test.ids):
        return None
    if these.predicted.dtype.kind != "f":
        return int(np.count_nonzero(these.predicted != those.predicted))
    # Two routes to the same number differ in the last bits.
    noise = 1e-9 * float(np.abs(those.predicted).max())
    return int(np.count_nonzero(np.abs(these.predicted - those.predicted) > noise))
