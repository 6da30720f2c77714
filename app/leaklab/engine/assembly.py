"""Puts a result together from the records of its splits. It fits nothing."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.record import RunOutline, RunRecord, SplitRecord, scores_of
from leaklab.engine.result import Result, SplitResult
from leaklab.engine.verdict import against_twin, in_context


class SplitPair(NamedTuple):
    """One split of a recipe, and of its honest twin."""

    built: SplitRecord
    twin: SplitRecord
    changed: int | None
    outline: RunOutline | None = None
    """Only with a run's first split."""


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("leaklab", "scikit-learn", "numpy", "scipy", "pandas", "imbalanced-learn")}


def as_built(pairs: Sequence[SplitPair]) -> RunRecord:
    assert pairs[0].outline is not None
    return RunRecord(pairs[0].outline, [pair.built for pair in pairs])


def assemble(pairs: Sequence[SplitPair], info: DatasetInfo) -> Result:
    """From all of a run's splits, or from its first few."""
    record, twin = as_built(pairs), [pair.twin for pair in pairs]
    outline, built, recipe = record.outline, record.splits, record.outline.recipe
    scores = {metric: (scores_of(built, metric), scores_of(twin, metric)) for metric in built[0].scores}
    mean, honest_mean = (float(np.mean(side.values)) for side in scores[recipe.metric])

    def cv_score(split: SplitRecord, of_all_folds: float) -> float | None:
        return of_all_folds if split.cv_score is None and recipe.folds_are_splits else split.cv_score

    splits = [
        SplitResult(
            seed=pair.built.seed,
            fold=entry if recipe.folds_are_splits else None,
            n_train=pair.built.n_train,
            n_test=pair.built.n_test,
            score=pair.built.scores[recipe.metric],
            honest_score=pair.twin.scores[recipe.metric],
            baseline=pair.built.baseline,
            changed=pair.changed,
            cv_score=cv_score(pair.built, mean),
            honest_cv_score=cv_score(pair.twin, honest_mean),
            best_params=pair.built.best_params,
        )
        for entry, pair in enumerate(pairs)
    ]
    result = Result(
        recipe=recipe,
        honest_steps=outline.honest_steps,
        metric=recipe.metric,
        mean=mean,
        honest_mean=honest_mean,
        baseline=record.baseline,
        baseline_label=outline.baseline_label,
        cv_mean=_mean([split.cv_score for split in splits]),
        honest_cv_mean=_mean([split.honest_cv_score for split in splits]),
        splits=splits,
        splits_differ=scores[recipe.metric][0].splits_differ,
        verdict=against_twin(
            scores, [pair.changed for pair in pairs], len(outline.classes), honest=not record.findings
        ),
        findings=record.findings,
        notes=record.notes(info),
        rows_seen=outline.rows_seen,
        grid_scores=outline.grid_scores,
        versions=versions(),
    )
    result.verdict.message = in_context(result)
    return result


def _mean(values: Sequence[float | None]) -> float | None:
    return None if None in values else float(np.mean(np.array(values, dtype=float)))
