"""Says whether a recipe's score differs from its twin's by more than splits differ by chance."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from leaklab.engine.metrics import Metric
from leaklab.engine.result import SplitResult, Verdict
from leaklab.engine.words import count

ROUNDING = 1e-9
VISIBLE_GAP = 0.01
ENOUGH_SPLITS = 5
"""Fewer splits than this agree too often by chance for their own spread to be trusted."""
SINGLE_SPLIT_OVERLAP = 1.0
"""Against one fixed split, such as a split by time. It is as noisy as any other, and its noise does not average out."""


def _least_variance(differences: Sequence[float], step: float) -> float:
    """Scores that count rows move in whole steps, so splits can agree exactly and still be noisy."""
    hidden_by_rounding = (step / 2) ** 2
    if len(differences) >= ENOUGH_SPLITS:
        return hidden_by_rounding
    # A gap of k rows is a count, and a count varies by about the root of k.
    return max(hidden_by_rounding, abs(float(np.mean(differences))) * step)


def corrected_interval(
    differences: Sequence[float], test_per_train: float, step: float = 0
) -> tuple[float, float] | None:
    """The 95% interval of Nadeau and Bengio (2003).

    Splits of one table overlap, so a plain t interval over them is too narrow. Their correction adds
    n_test / n_train to the usual 1 / n. `step` is what one test row adds to a score, where scores count rows.
    """
    n = len(differences)
    if n < 2:
        return None
    variance = max(float(np.var(differences, ddof=1)), _least_variance(differences, step))
    spread = math.sqrt(variance * (1 / n + test_per_train))
    mean, reach = float(np.mean(differences)), float(special.stdtrit(n - 1, 0.975)) * spread
    return mean - reach, mean + reach


def _unsure(differences: list[float], metric: Metric, gap: str, honest_score: float) -> str:
    """A gap that one can see in the picture must not be called no difference, only an unproven one."""
    mean = float(np.mean(differences))
    if abs(mean) < VISIBLE_GAP * (abs(honest_score) if metric.sign < 0 else 1):
        return "No measurable difference: the gap is tiny, and within the luck of the split. It is still a mistake."
    alike = sum(difference * mean > 0 for difference in differences)
    return (
        f"It scores {gap} on average, and leans that way in {alike} of {len(differences)} splits. "
        "Splits vary too much to be sure of that gap. It is still a mistake."
    )


def judge(splits: list[SplitResult], metric: Metric, *, honest: bool, varied: bool, test_per_train: float) -> Verdict:
    """`varied` is false when every entry holds back the same rows, so that their spread says nothing."""
    differences = [split.score - split.honest_score for split in splits]
    difference = float(np.mean(differences))
    # An honest recipe is its own twin, so its gap is exactly zero.
    counts_rows = metric.task == "classification" and not honest
    step = 1 / min(split.n_test for split in splits) if counts_rows else 0
    interval = corrected_interval(differences, test_per_train, step) if varied else None
    counts = [split.changed for split in splits if split.changed is not None]
    changed = sum(counts) if len(counts) == len(splits) else None
    predictions = sum(split.n_test for split in splits)
    better = difference * metric.sign > 0
    gap = f"{metric.show_gap(difference)}{metric.gap_unit} {'better' if better else 'worse'}"

    def verdict(kind: str, message: str) -> Verdict:
        numbers = {"difference": difference, "interval": interval, "changed": changed, "predictions": predictions}
        return Verdict.model_validate({"kind": kind, "message": message, **numbers})

    if honest:
        return verdict("honest", "This pipeline is honest: nothing learned from the rows it was tested on.")
    if changed == 0:
        return verdict("identical", f"Not one of {count(predictions, 'prediction')} changed. It is still a mistake.")
    if abs(difference) < ROUNDING:
        return verdict("no_measurable_difference", "The two scores are the same on average. It is still a mistake.")
    if interval is None:
        return verdict("too_few_splits", f"It scores {gap}, but one split cannot tell a real difference from luck.")
    if interval[0] <= 0 <= interval[1]:
        if len(splits) < ENOUGH_SPLITS:
            few = f"{len(splits)} splits are too few to tell that from luck"
            return verdict("too_few_splits", f"It scores {gap} on average, but {few}. It is still a mistake.")
        return verdict("no_measurable_difference", _unsure(differences, metric, gap, splits[0].honest_score))
    if better:
        return verdict("looks_better", f"It looks {gap} than the honest pipeline. Do not count on that for new rows.")
    return verdict("worse", f"It scores {gap} than the honest pipeline.")
