"""A verdict claims no more than its splits can show."""

import pytest

from leaklab.engine.metrics import METRICS
from leaklab.engine.verdict import SplitScores, against_twin

TEST_ROWS = 103


def verdict_on(*rows_lost, honest=False):
    sizes = [(239, TEST_ROWS)] * len(rows_lost)
    built = SplitScores([1 - lost / TEST_ROWS for lost in rows_lost], sizes, splits_differ=True)
    twin = built._replace(values=[1] * len(rows_lost))
    return against_twin({"accuracy": (built, twin)}, [abs(lost) for lost in rows_lost], 3, honest=honest)


@pytest.mark.parametrize(
    ("rows_lost", "kind"),
    [
        *[([lost] * splits, "too_few_splits") for lost in (1, -1, 3) for splits in (1, 2, 3, 4)],
        ([55, 55], "too_few_splits"),
        ([55, 55, 55], "worse"),
        ([1] * 5, "no_measurable_difference"),
        ([-3] * 20, "looks_better"),
        ([0, 0], "identical"),
    ],
)
def test_few_splits_prove_only_a_large_gap(rows_lost, kind):
    assert verdict_on(*rows_lost).kind == kind


@pytest.mark.parametrize("splits", [2, 5, 50])
@pytest.mark.parametrize("lost", [0, 1, 40])
def test_equal_differences_leave_doubt_of_a_row_or_more(splits, lost):
    low, high = verdict_on(*[lost] * splits).interval
    assert high - low > 1 / TEST_ROWS


def test_an_honest_recipe_differs_from_itself_by_nothing():
    assert verdict_on(0, 0, 0, honest=True).interval == (0, 0)


@pytest.mark.parametrize(
    ("metric", "score", "shown"), [("r2", -4.07e-05, "0.000"), ("r2", -0.25, "−0.250"), ("mae", 0.000407, "0.000407")]
)
def test_a_score_near_zero_is_a_plain_number(metric, score, shown):
    assert METRICS[metric].show(score) == shown
