"""`run(recipe, dataset)`: the one way that anything in the lab gets a score."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from importlib.metadata import version

import numpy as np

from leaklab.engine.dataset import Dataset
from leaklab.engine.fitting import Fitter
from leaklab.engine.guard import quiet
from leaklab.engine.known_splits import SplitRecord, split_keys
from leaklab.engine.metrics import METRICS, MetricName
from leaklab.engine.notes import run_notes
from leaklab.engine.recipe import Recipe, ResolvedRecipe
from leaklab.engine.record import RunRecord, changed_predictions
from leaklab.engine.resolve import resolve
from leaklab.engine.result import Result, SplitResult
from leaklab.engine.rows import Rows
from leaklab.engine.table import make_table
from leaklab.engine.trial import Trial, predict_together
from leaklab.engine.twin import fair_methods, honest_twin
from leaklab.engine.verdict import against_twin, in_context
from leaklab.errors import RecipeError

Progress = Callable[[float], None]
"""Called with the share of the work that is done, from 0 to 1."""
TABLE_FIELDS = [name for name in Recipe.model_fields if name not in ("steps", "arrival", "seed", "splits")]


def run(recipe: Recipe, dataset: Dataset, progress: Progress | None = None) -> Result:
    return run_many([recipe], dataset, progress)[0]


def run_many(recipes: Sequence[Recipe], dataset: Dataset, progress: Progress | None = None) -> list[Result]:
    """The results of separate runs, but sharing every split, fit and prediction that the recipes have in common."""
    batch = JointRun(dataset, progress)
    pairs = [batch.add_with_twin(recipe) for recipe in recipes]
    batch.run()
    return [batch.result(*pair) for pair in pairs]


def open_split(recipe: Recipe, dataset: Dataset, entry: int = 0) -> Trial:
    """One entry of a run, with every fitted step and the rows before and after it."""
    with quiet():
        resolved = resolve(recipe, dataset.info)
        if not 0 <= entry < resolved.entries:
            message = f"There are {resolved.entries} splits. Pick one of those."
            raise RecipeError(message, field="split", value=entry + 1)
        trial = Fitter(resolved, make_table(dataset, resolved).rows()).trial(entry)
        predict_together([trial])
        return trial


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("leaklab", "scikit-learn", "numpy", "scipy", "pandas", "imbalanced-learn")}


class JointRun:
    """Recipes that run side by side, one split at a time. Recipes that would do the same work run once."""

    def __init__(self, dataset: Dataset, progress: Progress | None = None) -> None:
        self.dataset, self.progress = dataset, progress
        self.starts: dict[Hashable, Rows] = {}
        self.records: dict[Hashable, RunRecord] = {}
        self.fits_done = self.fits_due = 0

    def add(self, recipe: Recipe) -> RunRecord:
        """Without its twin, for a caller that wants only scores."""
        resolved = resolve(recipe, self.dataset.info)
        return self._record(resolved, self._start(resolved))

    def add_with_twin(self, recipe: Recipe) -> tuple[ResolvedRecipe, RunRecord, RunRecord]:
        resolved = resolve(recipe, self.dataset.info)
        rows = self._start(resolved)
        built = self._record(resolved, rows)
        twin = self._record(honest_twin(resolved, fair_methods(resolved, rows.table)), rows)
        for record in (built, twin):
            record.metrics.add(_comparable_metric(resolved))
        return resolved, built, twin

    def _start(self, recipe: ResolvedRecipe) -> Rows:
        key = tuple(getattr(recipe, name) for name in TABLE_FIELDS)
        if key not in self.starts:
            with quiet():
                self.starts[key] = make_table(self.dataset, recipe).rows()
        return self.starts[key]

    def _record(self, recipe: ResolvedRecipe, rows: Rows) -> RunRecord:
        key = (rows, repr(recipe.steps), recipe.arrival if recipe.refits else None, recipe.seed, recipe.splits)
        if key not in self.records:
            self.records[key] = RunRecord(Fitter(recipe, rows, self._count_fit), {recipe.metric})
        return self.records[key]

    def _count_fit(self) -> None:
        self.fits_done += 1
        if self.progress:
            self.progress(min(self.fits_done / self.fits_due, 1))

    def splits_at_hand(self) -> int:
        """How many of the first splits would cost next to nothing."""
        self._recall()
        entries = range(1, min(record.fitter.recipe.entries for record in self.records.values()))
        lacking = (entry for entry in entries if any(entry not in one.known for one in self.records.values()))
        return next(lacking, len(entries) + 1)

    def run(self) -> None:
        records, keys = self.records.values(), self._recall()
        for one in records:
            self.fits_due += sum(map(one.needs_a_trial, range(one.fitter.recipe.entries))) * one.fitter.fits_per_entry
        with quiet():
            for entry in range(max(record.fitter.recipe.entries for record in records)):
                due = [one for one in records if entry < one.fitter.recipe.entries]
                trials = {one: one.fitter.trial(entry) for one in due if one.needs_a_trial(entry)}
                predict_together(trials.values())
                for record in due:
                    if record in trials:
                        record.add_trial(trials[record])
                    else:
                        record.add(record.known[entry])
        if self.dataset.known_splits:
            new = (
                (one, entry, key) for one in records for entry, key in enumerate(keys[one]) if entry not in one.known
            )
            self.dataset.known_splits.put({key: one.splits[entry].stored() for one, entry, key in new})

    def _recall(self) -> dict[RunRecord, list[str]]:
        """Give each record the splits that are known already. Returns the keys of all its splits."""
        if self.dataset.known_splits is None:
            return {}
        keys = {one: split_keys(one.fitter.recipe, self.dataset.info, one.metrics) for one in self.records.values()}
        found = self.dataset.known_splits.get([key for own in keys.values() for key in own])
        for record, own in keys.items():
            record.known = {entry: SplitRecord.from_stored(found[key]) for entry, key in enumerate(own) if key in found}
        return keys

    def result(self, recipe: ResolvedRecipe, built: RunRecord, twin: RunRecord) -> Result:
        splits = [
            SplitResult(
                seed=split.seed,
                fold=i if recipe.folds_are_splits else None,
                n_train=split.n_train,
                n_test=len(split.predicted),
                score=split.scores[recipe.metric],
                honest_score=honest.scores[recipe.metric],
                baseline=split.baseline,
                changed=changed_predictions(split, honest),
                cv_score=built.cv_score(i),
                honest_cv_score=twin.cv_score(i),
                best_params=split.best_params,
            )
            for i, (split, honest) in enumerate(zip(built.splits, twin.splits, strict=True))
        ]
        metrics = dict.fromkeys((recipe.metric, _comparable_metric(recipe)))
        pairs = {metric: (built.scores(metric), twin.scores(metric)) for metric in metrics}
        table = built.fitter.rows.table
        notes = run_notes(recipe, self.dataset.info, table, built.tested_classes)
        result = Result(
            recipe=recipe,
            honest_steps=twin.fitter.recipe.steps,
            metric=recipe.metric,
            mean=float(np.mean([split.score for split in splits])),
            honest_mean=float(np.mean([split.honest_score for split in splits])),
            baseline=float(np.mean([split.baseline for split in splits])),
            baseline_label=built.baseline_label,
            cv_mean=_mean([split.cv_score for split in splits]),
            honest_cv_mean=_mean([split.honest_cv_score for split in splits]),
            splits=splits,
            splits_differ=built.splits_differ,
            verdict=against_twin(
                pairs, [split.changed for split in splits], len(table.classes), honest=not built.findings
            ),
            findings=built.findings,
            notes=[*built.notes.values(), *notes],
            rows_seen=built.rows_seen,
            grid_scores=built.grid_scores,
            versions=versions(),
        )
        result.verdict.message = in_context(result)
        return result


def _comparable_metric(recipe: ResolvedRecipe) -> MetricName:
    """Resampling all rows changes the mix of classes in the test, and most scores move with that mix."""
    changes_mix = any(step.acts == "on_rows" for _, step in recipe.sections.above)
    return (changes_mix and METRICS[recipe.metric].with_any_mix) or recipe.metric


def _mean(values: Sequence[float | None]) -> float | None:
    return None if None in values else float(np.mean(np.array(values, dtype=float)))
