"""Proves a leak, or its absence: changes one held-out row and sees which learned numbers move."""

import math
from typing import Literal

import numpy as np
from pydantic import BaseModel

from leaklab.engine.arrival import batch_numbers
from leaklab.engine.blocks.base import Learned
from leaklab.engine.dataset import Dataset
from leaklab.engine.errors import RecipeError
from leaklab.engine.guard import blaming, quiet
from leaklab.engine.inspection import as_text, cell_text, first_trial, learned_by
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.rows import Rows
from leaklab.engine.table import Table
from leaklab.engine.trial import Trial, Trials, Visit
from leaklab.engine.words import figure, shorten

SHOWN_MOVES = 4

Change = Literal["value", "label"]


class Move(BaseModel):
    name: str
    before: str
    after: str


class StepMoves(BaseModel):
    step: int
    numbers: int
    moved: int
    examples: list[Move]


class Proof(BaseModel):
    """What moved when one held-out row was changed."""

    row: int
    column: str
    before: str
    after: str
    steps: list[StepMoves]


def prove(
    recipe: Recipe,
    dataset: Dataset,
    change: Change,
    position: int,
    column: str | None,
    value: float | None,
    *,
    in_fold: bool = False,
) -> Proof:
    """Change one held-out row, run the same split again, and compare every number that every step learned.

    With `in_fold` the row is one that the first fold holds back, and the steps are as that fold was scored.
    """

    def looked_at(whole: Trial) -> Trial:
        return whole.search.first_fold if in_fold and whole.search else whole

    with quiet():
        trial = looked_at(first_trial(resolve(recipe, dataset.info), dataset))
        table = trial.table
        if position >= len(trial.test):
            raise RecipeError(f"There are {len(trial.test)} held-back rows. Pick one of those.", field="row")
        row = int(trial.test.ids[position])
        # The table keeps its labels, so a stratified split still holds back the same rows.
        rows = Rows(table.X.copy(), table.y.copy(), np.arange(len(table.y)), table.columns)
        name, before, after = (
            _change_label(rows, row, table) if change == "label" else _change_value(rows, row, column, value)
        )
        again = looked_at(Trials(trial.recipe, table, rows).make(0))
        later = {visit.index: _numbers(again, visit, row) for visit in again.visits}
        moves = [
            _compare(visit.index, _numbers(trial, visit, row), later.get(visit.index, {})) for visit in trial.visits
        ]
        return Proof(row=int(table.source_rows[row]) + 1, column=name, before=before, after=after, steps=moves)


def _change_label(rows: Rows, row: int, table: Table) -> tuple[str, str, str]:
    before = rows.y[row]
    if table.classes:
        rows.y[row] = (before + 1) % len(table.classes)
        return "label", table.classes[before], table.classes[rows.y[row]]
    rows.y[row] = rows.y.max() + 3 * np.ptp(rows.y)
    return "label", figure(before), figure(rows.y[row])


def _change_value(rows: Rows, row: int, name: str | None, value: float | None) -> tuple[str, str, str]:
    names, numbers = rows.columns.names, len(rows.columns.numbers)
    if name is not None and name not in names:
        raise RecipeError(f"There is no feature “{shorten(name)}”. Pick one from the list.", field="column", value=name)
    column = names.index(name) if name else 0
    before, values = cell_text(rows, row, column), rows.X[:, column]
    if column >= numbers:
        if value is not None:
            raise RecipeError(f"{shorten(names[column])} holds text. Leave the new value empty.", field="value")
        rows.X[row, column] = (np.nan_to_num(values[row]) + 1) % max(
            len(rows.columns.texts[column - numbers].values), 1
        )
    else:
        # Far from every other value and on the other side of the median, so that any scaler would notice.
        reach = 3 * (np.nanmax(values) - np.nanmin(values)) or 1.0
        far = np.nanmin(values) - reach if values[row] > np.nanmedian(values) else np.nanmax(values) + reach
        rows.X[row, column] = float(f"{far:.3g}") if value is None else value
    return names[column], before, cell_text(rows, row, column)


def _numbers(trial: Trial, visit: Visit, row: int) -> dict[str, float | str]:
    """Everything a step learned. A refitted step also learned from the batch that holds the changed row."""
    numbers = _flat(learned_by(visit, trial.table), "")
    test = visit.test_before
    if test is not None and getattr(visit.step, "on_test", None) == "refit" and row in test.ids:
        batch_of = batch_numbers(trial.recipe.arrival, test.ids, trial.table)
        batch = test.take(np.flatnonzero(batch_of == batch_of[test.ids == row][0]))
        with blaming(visit.index, visit.step, batch):
            numbers |= _flat(
                visit.step.learned(visit.step.fit(batch, trial.table.task, trial.seed)), ", on the test batch"
            )
    return numbers


def _flat(learned: list[Learned], suffix: str) -> dict[str, float | str]:
    return {
        f"{name}: {kind.label}{suffix}": value
        for kind in learned
        for name, value in zip(kind.names, kind.values, strict=True)
    }


def _differ(before: float | str, after: float | str) -> bool:
    if isinstance(before, str) or isinstance(after, str):
        return before != after
    return repr(before) != repr(after) and not math.isclose(before, after, rel_tol=1e-12, abs_tol=1e-12)


def _compare(step: int, before: dict[str, float | str], after: dict[str, float | str]) -> StepMoves:
    pairs = {name: (before.get(name, "not kept"), after.get(name, "not kept")) for name in before | after}
    moved = {name: pair for name, pair in pairs.items() if _differ(*pair)}
    examples = []
    for name, (old, new) in list(moved.items())[:SHOWN_MOVES]:
        digits = next((digits for digits in range(4, 12) if as_text(old, digits) != as_text(new, digits)), 12)
        examples.append(Move(name=shorten(name, 80), before=as_text(old, digits), after=as_text(new, digits)))
    return StepMoves(step=step, numbers=len(pairs), moved=len(moved), examples=examples)
