"""What is kept of a recipe's trials, which are too large to keep themselves."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from leaklab.engine.findings import boundary_finding, rows_seen, step_findings
from leaklab.engine.fitting import Fitter
from leaklab.engine.metrics import METRICS, MetricName
from leaklab.engine.notes import recipe_notes, split_notes
from leaklab.engine.result import Finding, GridScore, Note, RowsSeen
from leaklab.engine.rows import Array
from leaklab.engine.trial import Trial
from leaklab.engine.verdict import SplitScores


class SplitRecord(NamedTuple):
    seed: int
    n_train: int
    test_ids: Array
    predicted: Array
    scores: dict[MetricName, float]
    baseline: float
    cv_score: float | None
    best_params: dict[str, object] | None


@dataclass(eq=False)
class RunRecord:
    fitter: Fitter
    metrics: set[MetricName]
    splits: list[SplitRecord] = field(default_factory=list)
    rows_seen: list[RowsSeen] = field(default_factory=list)
    step_findings: list[Finding] = field(default_factory=list)
    mixing: Finding | None = None
    notes: dict[tuple[str, int | None], Note] = field(default_factory=dict)
    grid_scores: list[GridScore] = field(default_factory=list)
    baseline_label: str = ""
    tested_classes: set[int] = field(default_factory=set)

    def add(self, trial: Trial) -> None:
        labels, classes = trial.table.y[trial.train.ids], trial.table.classes
        guess = np.bincount(labels).argmax() if classes else labels.mean()
        search, notes = trial.search, list(split_notes(trial))
        if not self.splits:
            self.rows_seen = rows_seen(trial)
            self.step_findings = step_findings(trial, self.rows_seen)
            self.baseline_label = classes[int(guess)] if classes else "the mean"
            notes = [*recipe_notes(trial), *notes]
            for candidate, score in zip(search.candidates, search.scores, strict=True) if search else ():
                self.grid_scores += [GridScore(params=candidate.params, cv_score=score)] if candidate.params else []
        self.mixing = self.mixing or boundary_finding(trial)
        for note in notes:
            self.notes.setdefault((note.code, note.step), note)
        if len(self.tested_classes) < len(classes):
            self.tested_classes.update(trial.truth.tolist())
        metric = METRICS[trial.recipe.metric]
        shape = (len(trial.test), len(classes)) if metric.ranks and len(classes) > 2 else len(trial.test)
        self.splits.append(
            SplitRecord(
                trial.seed,
                len(trial.train),
                trial.test.ids,
                trial.predicted,
                {name: trial.score(name) for name in self.metrics},
                trial.score_of(np.full(shape, guess), metric),
                search.scores[search.best] if search else None,
                (search.candidates[search.best].params or None) if search else None,
            )
        )

    @property
    def findings(self) -> list[Finding]:
        return sorted([*self.step_findings, *filter(None, [self.mixing])], key=lambda finding: finding.step)

    @property
    def splits_differ(self) -> bool:
        return any(not np.array_equal(split.test_ids, self.splits[0].test_ids) for split in self.splits[1:])

    def scores(self, metric: MetricName) -> SplitScores:
        sizes = [(split.n_train, len(split.test_ids)) for split in self.splits]
        return SplitScores([split.scores[metric] for split in self.splits], sizes, self.splits_differ)

    def cv_score(self, entry: int) -> float | None:
        recipe = self.fitter.recipe
        if recipe.folds_are_splits and not self.fitter.searches:
            return float(np.mean(self.scores(recipe.metric).values))
        return self.splits[entry].cv_score


def changed_predictions(these: SplitRecord, those: SplitRecord) -> int | None:
    if not np.array_equal(these.test_ids, those.test_ids):
        return None
    if these.predicted.dtype.kind != "f":
        return int(np.count_nonzero(these.predicted != those.predicted))
    # Two routes to the same number differ in the last bits.
    noise = 1e-9 * float(np.abs(those.predicted).max())
    return int(np.count_nonzero(np.abs(these.predicted - those.predicted) > noise))
