"""Looks inside the first split of a recipe: what each step learned, and a few rows before and after it."""

import numpy as np
from pydantic import BaseModel

from leaklab.engine.blocks.base import Learned
from leaklab.engine.blocks.prepare import Oversample
from leaklab.engine.blocks.scalers import ScaleTarget
from leaklab.engine.dataset import Dataset
from leaklab.engine.guard import quiet
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.rows import Rows
from leaklab.engine.table import Table, make_table
from leaklab.engine.trial import Trial, Trials, Visit
from leaklab.engine.words import figure, shorten

SHOWN_ROWS = 3
SHOWN_COLUMNS = 8
SHOWN_NUMBERS = 30


class Grid(BaseModel):
    """A corner of a table, as text."""

    header: list[str]
    rows: list[list[str]]
    more: int = 0


class StepInside(BaseModel):
    step: int
    learned: Grid | None
    before: Grid
    after: Grid | None


class Inside(BaseModel):
    steps: list[StepInside]
    features: list[str]


def look_inside(recipe: Recipe, dataset: Dataset) -> Inside:
    with quiet():
        trial = first_trial(resolve(recipe, dataset.info), dataset)
        return Inside(steps=[_step_inside(trial, visit) for visit in trial.visits], features=_features(trial.table))


def first_trial(recipe: Recipe, dataset: Dataset) -> Trial:
    table = make_table(dataset, recipe, recipe.sample)
    return Trials(recipe, table, table.rows()).make(0)


def _features(table: Table) -> list[str]:
    return list(table.columns.names[:SHOWN_NUMBERS])


def as_text(value: float | str, digits: int = 4) -> str:
    return shorten(value, 30) if isinstance(value, str) else figure(value, digits)


def learned_by(visit: Visit, table: Table) -> list[Learned]:
    def named(text: str) -> str:
        words, _, number = text.rstrip(")").rpartition("class ")
        known = number.isdigit() and int(number) <= len(table.classes)
        return words + table.classes[int(number) - 1] + ")" * text.endswith(")") if known else text

    by_class = isinstance(visit.step, Oversample)
    return [
        kind._replace(label=named(kind.label), names=tuple(map(named, kind.names)) if by_class else kind.names)
        for kind in visit.step.learned(visit.fitted)
    ]


def _step_inside(trial: Trial, visit: Visit) -> StepInside:
    learned = [kind for kind in learned_by(visit, trial.table) if kind.names][:4]
    names = learned[0].names if learned else ()
    numbers = Grid(
        header=["", *(kind.label for kind in learned)],
        rows=[[name, *(as_text(kind.values[i]) for kind in learned)] for i, name in enumerate(names[:SHOWN_NUMBERS])],
        more=max(len(names) - SHOWN_NUMBERS, 0),
    )
    with_target = isinstance(visit.step, ScaleTarget)
    before = _corner(trial, visit.before, visit.test_before, with_target)
    changes_rows = visit.step.kind != "model" and not isinstance(visit.step, Oversample)
    after = _corner(trial, visit.fitted.rows, visit.test_after, with_target) if changes_rows else None
    if after and (gappy := _gappy(visit.before)) is not None:
        before.rows.insert(0, _line("with a gap", visit.before, gappy, with_target))
        after.rows.insert(0, _line("with a gap", visit.fitted.rows, gappy, with_target))
    return StepInside(step=visit.index, learned=numbers if learned else None, before=before, after=after)


def _gappy(rows: Rows) -> int | None:
    found = np.flatnonzero(np.isnan(rows.X[:, :SHOWN_COLUMNS]).any(axis=1))
    return int(found[0]) if len(found) else None


def _corner(trial: Trial, train: Rows, test: Rows | None, with_target: bool) -> Grid:
    sides = [("training", train), ("test", test)] if test is not None else [("any", train)]
    names = ["target"] if with_target else train.columns.names
    return Grid(
        header=["Row", *(shorten(name, 30) for name in names[:SHOWN_COLUMNS])],
        rows=[
            _line(
                f"{trial.table.source_rows[rows.ids[i]] + 1}{'' if side == 'any' else f' ({side})'}",
                rows,
                i,
                with_target,
            )
            for side, rows in sides
            for i in range(min(SHOWN_ROWS if test is None else SHOWN_ROWS - 1, len(rows)))
        ],
        more=max(len(names) - SHOWN_COLUMNS, 0),
    )


def _line(name: str, rows: Rows, position: int, with_target: bool) -> list[str]:
    if with_target:
        return [name, figure(rows.y[position])]
    return [name, *(cell_text(rows, position, column) for column in range(min(rows.X.shape[1], SHOWN_COLUMNS)))]


def cell_text(rows: Rows, position: int, column: int) -> str:
    text = column - len(rows.columns.numbers)
    value = rows.X[position, column]
    return as_text(rows.columns.texts[text].word(value) if text >= 0 else value)
