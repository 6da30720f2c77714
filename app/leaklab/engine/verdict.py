"""Says whether two sets of scores differ by more than splits differ by chance."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from leaklab.engine.metrics import METRICS, Metric, MetricName
from leaklab.engine.result import LikeForLike, Result, Verdict, VerdictKind
from leaklab.words import count

ROUNDING = 1e-9
VISIBLE_GAP = 0.01
ENOUGH_SPLITS = 5
"""Fewer splits than this agree too often by chance for their own spread to be trusted."""
SINGLE_SPLIT_OVERLAP = 1.0
"""Against one fixed split, such as a split by time. It is as noisy as any other, and its noise does not average out."""
HONEST_ORDER = "The order of the steps is honest: none of them learned from the test rows."
IN_DOUBT = " But the table may still leak: read the warning."
STILL_A_MISTAKE = " It is still a mistake."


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


class SplitScores(NamedTuple):
    values: Sequence[float]
    sizes: Sequence[tuple[int, int]]
    """Each split's training rows and test rows."""
    splits_differ: bool
    """False when every entry holds back the same rows, so that their spread says nothing."""

    @classmethod
    def of(cls, result: Result) -> "SplitScores":
        sizes = [(split.n_train, split.n_test) for split in result.splits]
        return cls([split.score for split in result.splits], sizes, result.splits_differ)


class ScoreGap(NamedTuple):
    """How far some scores lie above others, and what that proves."""

    kind: VerdictKind
    difference: float
    interval: tuple[float, float] | None
    splits: int
    leaning: int
    """Splits that differ the same way as the mean."""
    is_tiny: bool


def weigh(these: SplitScores, those: SplitScores, metric: Metric, *, same_run: bool = False) -> ScoreGap:
    """Split by split. A single score, such as that of a split by time, stands against each of the others."""
    differences = (np.array(these.values) - np.array(those.values)).tolist()
    difference = float(np.mean(differences))
    overlap = float(np.mean([n_test / n_train for n_train, n_test in those.sizes]))
    if these.splits_differ != those.splits_differ:
        overlap = max(overlap, SINGLE_SPLIT_OVERLAP)
    counts_rows = metric.task == "classification" and not same_run
    step = 1 / min(n_test for _, n_test in these.sizes) if counts_rows else 0
    interval = corrected_interval(differences, overlap, step) if these.splits_differ or those.splits_differ else None
    kind: VerdictKind
    if abs(difference) < ROUNDING:
        kind = "no_measurable_difference"
    elif interval is None or interval[0] <= 0 <= interval[1]:
        kind = "no_measurable_difference" if interval and len(differences) >= ENOUGH_SPLITS else "too_few_splits"
    else:
        kind = "looks_better" if difference * metric.sign > 0 else "worse"
    is_tiny = abs(difference) < _visible_gap(float(np.mean(those.values)), metric)
    return ScoreGap(
        kind, difference, interval, len(differences), sum(one * difference > 0 for one in differences), is_tiny
    )


def _in_words(gap: ScoreGap, metric: Metric, other: str) -> str:
    direction = "better" if gap.difference * metric.sign > 0 else "worse"
    size = f"{metric.show_gap(gap.difference)}{metric.gap_unit} {direction}"
    if abs(gap.difference) < ROUNDING:
        return "The two scores are the same on average."
    if gap.interval is None:
        return f"It scores {size}. There is only one test set, so luck may be part of that."
    if gap.kind == "too_few_splits":
        return f"It scores {size} on average, but {gap.splits} splits are too few to tell that from luck."
    if gap.kind != "no_measurable_difference":
        return f"It {'looks' if gap.kind == 'looks_better' else 'scores'} {size} than {other}."
    if gap.is_tiny:
        return "No measurable difference: the gap is tiny, and within the luck of the split."
    # A gap that one can see in the picture must not be called no difference, only an unproven one.
    return (
        f"It scores {size} on average, and leans that way in {gap.leaning} of {gap.splits} splits. "
        "Splits vary too much to be sure of that gap."
    )


def between(
    these: SplitScores,
    those: SplitScores,
    metric: Metric,
    changed: Sequence[int | None],
    other: str = "the other pipeline",
    *,
    same_run: bool = False,
) -> Verdict:
    """`changed` counts the differing predictions of each split, with None where that is not known."""
    gap, predictions = weigh(these, those, metric, same_run=same_run), sum(n_test for _, n_test in these.sizes)
    total = None if None in changed else sum(filter(None, changed))
    # A ranking can move while every answer stays.
    identical = total == 0 and (not metric.ranks or abs(gap.difference) < ROUNDING)
    return Verdict(
        kind="identical" if identical else gap.kind,
        difference=gap.difference,
        interval=gap.interval,
        changed=total,
        predictions=predictions,
        message=f"Not one of {count(predictions, 'prediction')} changed."
        if identical
        else _in_words(gap, metric, other),
    )


def against_twin(
    scores: Mapping[MetricName, tuple[SplitScores, SplitScores]],
    changed: Sequence[int | None],
    classes: int,
    *,
    honest: bool,
) -> Verdict:
    """A second metric is one to judge by, because the first cannot compare these two sets of test rows."""
    verdicts = {
        name: between(*pair, METRICS[name], changed, "the honest pipeline", same_run=honest)
        for name, pair in scores.items()
    }
    (asked, verdict), (fair, judged) = next(iter(verdicts.items())), next(reversed(verdicts.items()))
    if honest:
        return verdict.model_copy(update={"kind": "honest", "message": HONEST_ORDER})
    advice = {"looks_better": " Do not count on that for new rows.", "worse": ""}.get(judged.kind, STILL_A_MISTAKE)
    verdict.kind, verdict.message = judged.kind, judged.message + advice
    if fair != asked:
        built, twin = (list(side.values) for side in scores[fair])
        verdict.like_for_like = LikeForLike(
            metric=fair,
            mean=float(np.mean(built)),
            honest_mean=float(np.mean(twin)),
            baseline=0.5 if METRICS[fair].ranks else 1 / classes,
            scores=built,
            honest_scores=twin,
            interval=judged.interval,
        )
        verdict.message = (
            f"The added rows changed the mix of classes in the test, so the two are compared by "
            f"{METRICS[fair].in_a_sentence}. {verdict.message}"
        )
    return verdict


def in_context(result: Result) -> str:
    """The verdict's message, with what the rest of the result adds to it."""
    verdict, metric = result.verdict, METRICS[result.metric]
    if not result.findings:
        return verdict.message + (IN_DOUBT if result.doubts else "")
    # A leak into the folds flatters their score, and may leave the test's alone.
    only_folds = not verdict.like_for_like and all(one.code == "fit_outside_folds" for one in result.findings)
    built, honest = result.cv_mean, result.honest_cv_mean
    if (
        not only_folds
        or built is None
        or honest is None
        or (built - honest) * metric.sign < _visible_gap(honest, metric)
    ):
        return verdict.message
    return (
        f"The folds promise {metric.show(built)}, but done honestly they give {metric.show(honest)}. "
        f"On the test rows, {verdict.message[0].lower()}{verdict.message[1:]}"
    )


def _visible_gap(score: float, metric: Metric) -> float:
    return VISIBLE_GAP * (abs(score) if metric.sign < 0 else 1)
