"""Proves a leak, or its absence: changes one held-out row and sees which learned numbers move."""

import math
from typing import Literal

import numpy as np
from pydantic import BaseModel

from leaklab.engine.blocks.base import Learned
from leaklab.engine.dataset import Dataset
from leaklab.engine.fitting import Fitter
from leaklab.engine.guard import quiet
from leaklab.engine.inspection import as_text, cell_text
from leaklab.engine.recipe import Recipe
from leaklab.engine.rows import Table
from leaklab.engine.run import open_split
from leaklab.engine.trial import Trial, Visit
from leaklab.errors import RecipeError
from leaklab.words import figure, shorten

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

    trial = looked_at(open_split(recipe, dataset))
    if position >= len(trial.test):
        raise RecipeError(f"There are {len(trial.test)} held-back rows. Pick one of those.", field="row")
    table, row = trial.table, int(trial.test.ids[position])
    with quiet():
        changed, name, before, after = (
            _change_label(table, row) if change == "label" else _change_value(table, row, column, value)
        )
        again = looked_at(Fitter(trial.recipe, changed.rows()).trial(0))
        later = {visit.index: _numbers(again, visit, row) for visit in again.visits}
        moves = [
            _compare(visit.index, _numbers(trial, visit, row), later.get(visit.index, {})) for visit in trial.visits
        ]
    return Proof(row=int(table.source_rows[row]) + 1, column=name, before=before, after=after, steps=moves)


def _change_label(table: Table, row: int) -> tuple[Table, str, str, str]:
    before = table.y[row]
    if table.classes:
        after = (before + 1) % len(table.classes)
        return table.with_label(row, after), "label", table.classes[before], table.classes[after]
    after = table.y.max() + 3 * np.ptp(table.y)
    return table.with_label(row, after), "label", figure(before), figure(after)


def _change_value(table: Table, row: int, name: str | None, value: float | None) -> tuple[Table, str, str, str]:
    names, numbers = table.columns.names, len(table.columns.numbers)
    if name is not None and name not in names:
        raise RecipeError(f"There is no feature “{shorten(name)}”. Pick one from the list.", field="column", value=name)
    column = names.index(name) if name else 0
    values = table.X[:, column]
    if column >= numbers:
        if value is not None:
            raise RecipeError(f"{shorten(names[column])} holds text. Leave the new value empty.", field="value")
        value = (np.nan_to_num(values[row]) + 1) % max(len(table.columns.texts[column - numbers].values or ()), 1)
    elif value is None:
        # Far from every other value and on the other side of the median, so that any scaler would notice.
        reach = 3 * (np.nanmax(values) - np.nanmin(values)) or 1.0
        far = np.nanmin(values) - reach if values[row] > np.nanmedian(values) else np.nanmax(values) + reach
        value = float(f"{far:.3g}")
    changed = table.with_value(row, column, value)
    return changed, names[column], cell_text(table.rows(), row, column), cell_text(changed.rows(), row, column)


def _numbers(trial: Trial, visit: Visit, row: int) -> dict[str, float | str]:
    """Everything a step learned. A refitted step also learned from the batch that holds the changed row."""
    numbers = _flat(visit.step.must_not_move(visit.fitted, row), "")
    for refit in trial.refits(visit):
        if row in refit.given.ids:
            numbers |= _flat(visit.step.learned(refit), ", on the test batch")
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
