"""What is kept of a recipe's trials, which are too large to keep themselves."""

from dataclasses import dataclass, field

import numpy as np

from leaklab.engine.findings import boundary_finding, rows_seen, step_findings
from leaklab.engine.fitting import Fitter
from leaklab.engine.known_splits import SplitRecord, digest
from leaklab.engine.metrics import METRICS, MetricName
from leaklab.engine.notes import recipe_notes, split_notes
from leaklab.engine.result import Finding, GridScore, Note, RowsSeen
from leaklab.engine.trial import Trial
from leaklab.engine.verdict import SplitScores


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
    known: dict[int, SplitRecord] = field(default_factory=dict)
    """Splits that an earlier run has left, by entry."""

    def needs_a_trial(self, entry: int) -> bool:
        """The first split always does, because the findings come from it. So does the first that mixes rows."""
        known = self.known.get(entry)
        return known is None or entry == 0 or (known.mixes_rows and self.mixing is None)

    def add_trial(self, trial: Trial) -> None:
        guess, classes = trial.plain_guess, trial.table.classes
        search, mixing = trial.search, boundary_finding(trial)
        if not self.splits:
            self.rows_seen = rows_seen(trial)
            self.step_findings = step_findings(trial, self.rows_seen)
            self.baseline_label = classes[int(guess)] if classes else "the mean"
            self.notes = {(note.code, note.step): note for note in recipe_notes(trial)}
            for candidate, score in zip(search.candidates, search.scores, strict=True) if search else ():
                self.grid_scores += [GridScore(params=candidate.params, cv_score=score)] if candidate.params else []
        self.mixing = self.mixing or mixing
        metric = METRICS[trial.recipe.metric]
        shape = (len(trial.test), len(classes)) if metric.ranks and len(classes) > 2 else len(trial.test)
        self.add(
            SplitRecord(
                predicted=trial.predicted,
                seed=trial.seed,
                n_train=len(trial.train),
                test_rows=digest(trial.test.ids.tobytes()),
                scores={name: trial.score(name) for name in self.metrics},
                baseline=trial.score_of(np.full(shape, guess), metric),
                cv_score=search.scores[search.best] if search else None,
                best_params=(search.candidates[search.best].params or None) if search else None,
                notes=[(note.code, note.step, note.message) for note in split_notes(trial)],
                tested_classes=np.flatnonzero(np.bincount(trial.truth)).tolist() if classes else [],
                mixes_rows=mixing is not None,
            )
        )

    def add(self, split: SplitRecord) -> None:
        self.splits.append(split)
        for code, step, message in split.notes:
            if (code, step) not in self.notes:
                self.notes[code, step] = Note(code=code, step=step, message=message)

    @property
    def tested_classes(self) -> set[int]:
        return {label for split in self.splits for label in split.tested_classes}

    @property
    def findings(self) -> list[Finding]:
        return sorted([*self.step_findings, *filter(None, [self.mixing])], key=lambda finding: finding.step)

    @property
    def splits_differ(self) -> bool:
        return len({split.test_rows for split in self.splits}) > 1

    def scores(self, metric: MetricName) -> SplitScores:
        sizes = [(split.n_train, len(split.predicted)) for split in self.splits]
        return SplitScores([split.scores[metric] for split in self.splits], sizes, self.splits_differ)

    def cv_score(self, entry: int) -> float | None:
        recipe = self.fitter.recipe
        if recipe.folds_are_splits and not self.fitter.searches:
            return float(np.mean(self.scores(recipe.metric).values))
        return self.splits[entry].cv_score


def changed_predictions(these: SplitRecord, those: SplitRecord) -> int | None:
    if these.test_rows != those.test_rows:
        return None
    if these.predicted.dtype.kind != "f":
        return int(np.count_nonzero(these.predicted != those.predicted))
    # Two routes to the same number differ in the last bits.
    noise = 1e-9 * float(np.abs(those.predicted).max())
    return int(np.count_nonzero(np.abs(these.predicted - those.predicted) > noise))
