"""Draws a notebook's table, and the rows that real use brings. Only the numbers say which column is the key."""

import numpy as np
import pandas as pd

from leaklab.engine.rows import Array
from leaklab.lab.cases.drawing import FAMILY_LIKENESS, FAMILY_LUCK, NEWCOMERS, in_units, labels, random_state
from leaklab.lab.cases.notebooks.case import NotebookCase

ROWS = 720
ROWS_TO_A_CODE = 5
EXPLAINED = 0.35


def notebook_rows(case: NotebookCase) -> pd.DataFrame:
    return _draw(case, random_state(case.dice("table")), ROWS)


def notebook_newcomers(case: NotebookCase) -> pd.DataFrame:
    """A late column is still empty then, so it gets the table's usual value."""
    usual = notebook_rows(case)[case.late_columns].mean()
    return _draw(case, random_state(case.dice("newcomers")), NEWCOMERS).assign(
        **{name: usual[name] for name in case.late_columns}
    )


def _draw(case: NotebookCase, state: np.random.RandomState, rows: int) -> pd.DataFrame:
    story, rule = case.story, random_state(case.dice("rule"))
    sizes = np.repeat(np.arange(rows), state.randint(3, 7, rows))[:rows]
    family = sizes if case.key else np.arange(rows)

    def trait(shared: float = FAMILY_LIKENESS) -> Array:
        drawn: Array = np.sqrt(shared) * state.randn(rows)[family] + np.sqrt(1 - shared) * state.randn(rows)
        return drawn

    weights, traits = rule.uniform(0.4, 1, len(story.measures)), np.array([trait() for _ in story.measures])
    outcome = np.sqrt(EXPLAINED) * weights @ traits / np.linalg.norm(weights) + np.sqrt(1 - EXPLAINED) * trait(
        FAMILY_LUCK
    )
    values = {one.name: in_units(own, one.numbers) for one, own in zip(story.measures, traits, strict=True)}
    for one in case.timed:
        # The ranges overlap, so a column's strength does not settle whether it is late.
        blur = rule.uniform(0.4, 1.2) if one.name in case.late_columns else rule.uniform(0.8, 3)
        values[one.name] = in_units((outcome + blur * trait()) / np.hypot(1, blur), one.numbers)
    for measure, when in story.dated:
        first, last = (
            (case.now + 1, case.now + 6) if measure.name in case.late_columns else (max(case.now - 6, 1), case.now - 1)
        )
        values[when.name] = state.randint(first, last + 1, rows)
    for key in story.keys:
        numbers = 1000 + (np.arange(rows) if story.key_role == "time" else sizes)
        numbers = numbers if key.name == case.key else state.permutation(numbers)
        values[key.name] = numbers if story.key_role == "time" else labels(key.name, numbers)
    values[story.codes.name] = labels(story.codes.name, 100 + state.randint(ROWS // ROWS_TO_A_CODE, size=rows))
    values[story.target.name] = 1 * (outcome > 0)
    frame = pd.DataFrame({column.name: values[column.name] for column in case.columns})
    return frame.iloc[state.permutation(rows)].reset_index(drop=True)
