"""What a run has seen is said beside its score, even where it is no mistake in the order of the steps."""

import numpy as np
import pandas as pd
import pytest

from leaklab.datasets.describe import describe
from tests.support.building import block, codes, run_on

RNG = np.random.default_rng(0)
DAYS = np.repeat(np.arange(30), 4)
SHOPS = pd.DataFrame({"shop": np.tile(list("abcd"), 30), "day": DAYS, "x": RNG.normal(size=120), "y": np.sin(DAYS * 7)})
BY_TIME = block("split", method="by_time")


@pytest.mark.parametrize(
    ("frame", "steps", "roles", "doubts"),
    [
        (SHOPS, [block("split", method="by_subject")], {"subject": "shop", "time": "day"}, ["subject_and_time"]),
        (SHOPS, [BY_TIME, "rolling", "impute"], {"time": "day"}, ["shared_moments"]),
        (pd.concat([SHOPS] * 3, ignore_index=True), ["split"], {}, ["duplicate_rows"]),
        (SHOPS, [BY_TIME], {"time": "day"}, []),
    ],
)
def test_an_honest_order_over_a_doubtful_table_is_no_comfort(frame, steps, roles, doubts):
    result = run_on(describe(frame), *steps, "ridge", target="y", features=["x"], splits=2, **roles)
    assert (result.verdict.kind, codes(result.doubts)) == ("honest", doubts)
    assert ("may still leak" in result.verdict.message) == bool(doubts)


def test_a_leak_into_the_folds_leads_with_their_scores():
    result = run_on("rare", "split", "smote", "cross_validate", "knn", metric="roc_auc", splits=2)
    assert result.verdict.kind == "identical"
    assert result.verdict.message.startswith(
        f"The folds promise {result.cv_mean:.3f}, but done honestly they give {result.honest_cv_mean:.3f}."
    )


def test_a_large_gap_on_one_test_set_is_not_put_down_to_luck():
    result = run_on("shares", BY_TIME, block("rolling", reach="present", window=1), "logistic", splits=1)
    assert result.mean == 1
    assert "only one test set, so luck may be part of that" in result.verdict.message


def test_rows_are_called_test_rows_only_when_they_are():
    made_up = run_on("rare", "standard_scaler", "smote", "split", "knn", splits=1)
    assert "rows that the test rows are made from" in made_up.findings[0].message
    folds = block("cross_validate", method="in_order")
    in_a_fold = run_on("patients", block("split", method="by_subject"), folds, "knn", splits=1)
    assert "rows that a fold holds back" in in_a_fold.findings[0].message
