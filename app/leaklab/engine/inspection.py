"""Looks inside one split of a recipe: what each step learned, a few rows before and after it, and its answers."""

import numpy as np
from pydantic import BaseModel, Field

from leaklab.engine.dataset import Dataset
from leaklab.engine.guard import quiet
from leaklab.engine.recipe import Recipe
from leaklab.engine.rows import Rows
from leaklab.engine.run import open_split
from leaklab.engine.trial import Trial, Visit
from leaklab.words import figure, shorten

SHOWN_ROWS = 3
SHOWN_COLUMNS = 8
SHOWN_NUMBERS = 30


class Corner(BaseModel):
    """A corner of a table, as text."""

    header: list[str]
    rows: list[list[str]]
    more: int = 0


class StepInspection(BaseModel):
    step: int
    learned: Corner | None
    before: Corner
    after: Corner | None


class Confusion(BaseModel):
    classes: list[str]
    counts: list[list[int]] = Field(description="A row for each true class, and a column for each answer.")


class Inspection(BaseModel):
    steps: list[StepInspection]
    features: list[str]
    confusion: Confusion | None


def inspect_split(recipe: Recipe, dataset: Dataset, entry: int = 0) -> Inspection:
    trial = open_split(recipe, dataset, entry)
    with quiet():
        return Inspection(
            steps=[_inspect_step(trial, visit) for visit in trial.visits],
            features=list(trial.table.columns.names[:SHOWN_NUMBERS]),
            confusion=_confusion(trial) if trial.table.classes else None,
        )


def _confusion(trial: Trial) -> Confusion:
    size = len(trial.table.classes)
    counts = np.bincount(trial.truth * size + trial.predicted, minlength=size * size).reshape(size, size)
    return Confusion(classes=list(trial.table.classes), counts=counts.tolist())


def as_text(value: float | str, digits: int = 4) -> str:
    return shorten(value, 30) if isinstance(value, str) else figure(value, digits)


def _inspect_step(trial: Trial, visit: Visit) -> StepInspection:
    learned = [kind for kind in visit.step.learned(visit.fitted) if kind.names]
    names = learned[0].names if learned else ()
    learned = [kind for kind in learned if kind.names == names][:4]
    numbers = Corner(
        header=["", *(kind.label for kind in learned)],
        rows=[[name, *(as_text(kind.values[i]) for kind in learned)] for i, name in enumerate(names[:SHOWN_NUMBERS])],
        more=max(len(names) - SHOWN_NUMBERS, 0),
    )
    with_target = visit.step.acts == "on_target"
    before = _corner(trial, visit.before, visit.test_before, with_target)
    changes_rows = visit.step.acts in ("on_columns", "on_target")
    after = _corner(trial, visit.fitted.rows, visit.test_after, with_target) if changes_rows else None
    if after and (gappy := _gappy(visit.before)) is not None:
        before.rows.insert(0, _line("with a gap", visit.before, gappy, with_target))
        after.rows.insert(0, _line("with a gap", visit.fitted.rows, gappy, with_target))
    return StepInspection(step=visit.index, learned=numbers if learned else None, before=before, after=after)


def _gappy(rows: Rows) -> int | None:
    found = np.flatnonzero(np.isnan(rows.X[:, :SHOWN_COLUMNS]).any(axis=1))
    return int(found[0]) if len(found) else None


def _corner(trial: Trial, train: Rows, test: Rows | None, with_target: bool) -> Corner:
    sides = [("training", train), ("test", test)] if test is not None else [("any", train)]
    names = ["target"] if with_target else train.columns.names
    return Corner(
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
