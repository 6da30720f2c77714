"""Which faults a pipeline has. It goes by the rows and columns that were used, so any valid mend counts."""

from typing import Literal

import numpy as np
import pandas as pd

from leaklab.engine.blocks.rolling import Rolling
from leaklab.engine.real_use import Promise
from leaklab.engine.rows import as_numbers
from leaklab.lab.cases.case import Case
from leaklab.lab.cases.faults import FaultCode
from leaklab.leaks.catalogue import (
    broadly,
)
from leaklab.leaks.overlap import early_rows, shared_rows

Wrecked = Literal["no_test", "small_test", "no_steps", "few_columns", "no_skill"]
JUDGED_BY_KEY = ("subject_overlap", "time_shuffled")
"""The engine goes by the column that a recipe names, and a student may have named another."""
FEWEST_TEST_ROWS = 30
"""Fewer may miss every copy by luck."""
LEAST_SKILL = 0.4
"""The share of the mended pipeline's lead over a plain guess that an answer has to keep."""


def columns_used(run: Promise) -> set[str]:
    """Yesterday's value of a column is not a use of today's."""
    recipe = run.trial.recipe
    windows = (step for step in recipe.steps if isinstance(step, Rolling))
    read = {step.averaged(recipe.target) for step in windows if step.reach != "past" or "rolling.reach" in recipe.grid}
    return read | set(recipe.features)


def faults_in(case: Case, run: Promise, table: pd.DataFrame, used: set[str]) -> set[FaultCode]:
    found = {broadly(finding.code) for finding in run.findings if finding.code not in JUDGED_BY_KEY}
    subject, time = case.story.named("subject"), case.story.named("time")
    if used & set(case.late_columns):
        found.add("target_proxy")
    content = pd.util.hash_pandas_object(table[[column.name for column in case.columns]], index=False).to_numpy()
    subjects = pd.factorize(table[subject])[0] if subject else np.empty(0)
    times = as_numbers(table[time]) if time else np.empty(0)
    for all_train, test in run.cuts:
        # A row that resampling has put on both sides is that fault, and no other.
        train = np.setdiff1d(all_train, test)
        if shared_rows(content[train], content[test]):
            found.add("duplicate_rows")
        if subject and shared_rows(subjects[train], subjects[test]):
            found.add("subject_overlap")
        if time and early_rows(times[train], times[test]):
            found.add("time_shuffled")
    return found


def wrecked(run: Promise, mended: Promise, used: set[str]) -> Wrecked | None:
    """Why a pipeline mends nothing, though the faults may be gone from it."""
    recipe, fair = run.trial.recipe, set(mended.trial.recipe.features)
    if any(finding.code == "scored_on_training_rows" for finding in run.findings):
        return "no_test"
    if sum(len(test) for _, test in run.cuts) < FEWEST_TEST_ROWS:
        return "small_test"
    if all(step.kind in ("boundary", "model") for step in recipe.steps):
        return "no_steps"
    if 2 * len(fair & used) < len(fair):
        return "few_columns"
    lead, fair_lead = run.score - run.baseline, mended.score - mended.baseline
    return "no_skill" if lead < min(LEAST_SKILL * fair_lead, fair_lead - 0.1) else None
