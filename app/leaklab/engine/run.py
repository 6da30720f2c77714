"""`run(recipe, dataset)`: the one way that anything in the lab gets a score."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from leaklab.engine.dataset import Dataset
from leaklab.engine.errors import RecipeError
from leaklab.engine.findings import boundary_finding, rows_seen, step_findings
from leaklab.engine.guard import quiet
from leaklab.engine.metrics import METRICS
from leaklab.engine.notes import recipe_notes, step_notes
from leaklab.engine.recipe import Recipe, Roles
from leaklab.engine.resolve import resolve
from leaklab.engine.result import Finding, GridScore, Note, Result, RowsSeen, SplitResult
from leaklab.engine.rows import Array, Rows
from leaklab.engine.table import Table, make_table
from leaklab.engine.trial import Trial, Trials, predict_together
from leaklab.engine.twin import honest_twin
from leaklab.engine.verdict import SINGLE_SPLIT_OVERLAP, judge

Progress = Callable[[float], None]
"""Called with the share of the work that is done, from 0 to 1."""


def run(recipe: Recipe, dataset: Dataset, progress: Progress | None = None) -> Result:
    return run_many([recipe], dataset, progress)[0]


def run_many(recipes: Sequence[Recipe], dataset: Dataset, progress: Progress | None = None) -> list[Result]:
    """The results of separate runs, but sharing every split, fit and prediction that the recipes have in common."""
    with quiet():
        batch = _Batch(dataset, progress)
        pairs = [batch.add_with_twin(resolve(recipe, dataset.info)) for recipe in recipes]
        batch.run()
        return [_result(*pair) for pair in pairs]


def open_split(recipe: Recipe, dataset: Dataset, entry: int = 0) -> tuple[Trial, Trial]:
    """One entry of a run, as built and honest, with every fitted step and the rows before and after it."""
    with quiet():
        recipe = resolve(recipe, dataset.info)
        if not 0 <= entry < recipe.entries:
            raise RecipeError(f"There are {recipe.entries} splits. Pick one of those.", field="split", value=entry + 1)
        _, built, twin = _Batch(dataset, None).add_with_twin(recipe)
        trials = {log: log.trials.make(entry) for log in dict.fromkeys((built, twin))}
        predict_together(trials.values())
        return trials[built], trials[twin]


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("leaklab", "scikit-learn", "numpy", "scipy", "pandas")}


class _Entry(NamedTuple):
    seed: int
    n_train: int
    test_ids: Array
    predicted: Array
    score: float
    baseline: float
    cv_score: float | None
    best_params: dict[str, object] | None


@dataclass(eq=False)
class _Log:
    """What is kept of a recipe's trials. The trials themselves are too large to keep."""

    trials: Trials
    entries: list[_Entry] = field(default_factory=list)
    rows_seen: list[RowsSeen] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    mixing: Finding | None = None
    notes: dict[tuple[str, int | None], Note] = field(default_factory=dict)
    grid_scores: list[GridScore] = field(default_factory=list)
    baseline_label: str = ""

    def record(self, trial: Trial) -> None:
        labels = trial.table.y[trial.train.ids]
        guess = np.bincount(labels).argmax() if trial.table.classes else labels.mean()
        search, notes = trial.search, list(step_notes(trial))
        if not self.entries:
            self.rows_seen = rows_seen(trial)
            self.findings = step_findings(trial, self.rows_seen)
            self.baseline_label = trial.table.classes[int(guess)] if trial.table.classes else "the mean"
            notes = [*recipe_notes(trial), *notes]
            for candidate, score in zip(search.candidates, search.scores, strict=True) if search else ():
                self.grid_scores += [GridScore(params=candidate.params, cv_score=score)] if candidate.params else []
        self.mixing = self.mixing or boundary_finding(trial)
        for note in notes:
            self.notes.setdefault((note.code, note.step), note)
        self.entries.append(
            _Entry(
                trial.seed,
                len(trial.train),
                trial.test.ids,
                trial.predicted,
                trial.score(),
                trial.score(np.full(len(trial.test), guess)),
                search.scores[search.best] if search else None,
                (search.candidates[search.best].params or None) if search else None,
            )
        )

    def cv_score(self, entry: int) -> float | None:
        if self.trials.recipe.folds_are_splits and not self.trials.searches:
            return float(np.mean([done.score for done in self.entries]))
        return self.entries[entry].cv_score

    @property
    def varied(self) -> bool:
        return any(not np.array_equal(entry.test_ids, self.entries[0].test_ids) for entry in self.entries[1:])


class _Batch:
    """Recipes that run side by side, one split at a time. Recipes that would do the same work run once."""

    def __init__(self, dataset: Dataset, progress: Progress | None) -> None:
        self.dataset, self.progress = dataset, progress
        self.tables: dict[Hashable, tuple[Table, Rows]] = {}
        self.logs: dict[Hashable, _Log] = {}
        self.fits_done = self.fits_due = 0

    def add_with_twin(self, recipe: Recipe) -> tuple[Recipe, _Log, _Log]:
        roles = (*(getattr(recipe, name) for name in Roles.model_fields), recipe.sample)
        if roles not in self.tables:
            table = make_table(self.dataset, recipe, recipe.sample)
            self.tables[roles] = table, table.rows()
        table, rows = self.tables[roles]
        # Where no subject has two rows, a split by subject would be another split and no more honest.
        repeats = table.subject_of is not None and table.subject_of.max() + 1 < len(table.subject_of)
        twin = honest_twin(recipe if repeats or recipe.subject is None else recipe.changed(subject=None))
        return recipe, self._add(recipe, table, rows), self._add(twin, table, rows)

    def _add(self, recipe: Recipe, table: Table, rows: Rows) -> _Log:
        key = (table, repr(recipe.steps), recipe.arrival if recipe.refits else None, recipe.seed, recipe.splits)
        if key not in self.logs:
            self.logs[key] = _Log(Trials(recipe, table, rows, self._count_fit))
            self.fits_due += recipe.entries * self.logs[key].trials.fits_per_entry
        return self.logs[key]

    def _count_fit(self) -> None:
        self.fits_done += 1
        if self.progress:
            self.progress(self.fits_done / self.fits_due)

    def run(self) -> None:
        for entry in range(max(log.trials.recipe.entries for log in self.logs.values())):
            due = {log: log.trials.make(entry) for log in self.logs.values() if entry < log.trials.recipe.entries}
            predict_together(due.values())
            for log, trial in due.items():
                log.record(trial)


def _changed(built: _Entry, honest: _Entry) -> int | None:
    if not np.array_equal(built.test_ids, honest.test_ids):
        return None
    if built.predicted.dtype.kind != "f":
        return int(np.count_nonzero(built.predicted != honest.predicted))
    # Two routes to the same number differ in the last bits.
    noise = 1e-9 * float(np.abs(honest.predicted).max())
    return int(np.count_nonzero(np.abs(built.predicted - honest.predicted) > noise))


def _mean(values: Sequence[float | None]) -> float | None:
    return None if None in values else float(np.mean(np.array(values, dtype=float)))


def _result(recipe: Recipe, built: _Log, twin: _Log) -> Result:
    assert recipe.metric is not None
    splits = [
        SplitResult(
            seed=entry.seed,
            fold=i if recipe.folds_are_splits else None,
            n_train=entry.n_train,
            n_test=len(entry.test_ids),
            score=entry.score,
            honest_score=honest.score,
            baseline=entry.baseline,
            changed=_changed(entry, honest),
            cv_score=built.cv_score(i),
            honest_cv_score=twin.cv_score(i),
            best_params=entry.best_params,
        )
        for i, (entry, honest) in enumerate(zip(built.entries, twin.entries, strict=True))
    ]
    findings = sorted([*built.findings, *filter(None, [built.mixing])], key=lambda finding: finding.step)
    overlap = float(np.mean([len(entry.test_ids) / entry.n_train for entry in twin.entries]))
    return Result(
        recipe=recipe,
        honest_steps=twin.trials.recipe.steps,
        metric=recipe.metric,
        mean=float(np.mean([split.score for split in splits])),
        honest_mean=float(np.mean([split.honest_score for split in splits])),
        baseline=float(np.mean([split.baseline for split in splits])),
        baseline_label=built.baseline_label,
        cv_mean=_mean([split.cv_score for split in splits]),
        honest_cv_mean=_mean([split.honest_cv_score for split in splits]),
        splits=splits,
        verdict=judge(
            splits,
            METRICS[recipe.metric],
            honest=not findings,
            varied=built.varied or twin.varied,
            test_per_train=overlap if built.varied == twin.varied else max(overlap, SINGLE_SPLIT_OVERLAP),
        ),
        findings=findings,
        notes=list(built.notes.values()),
        rows_seen=built.rows_seen,
        grid_scores=built.grid_scores,
        versions=versions(),
    )
