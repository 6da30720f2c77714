"""Turns a cross-validation's grid into the pipelines it stands for."""

import math
from typing import Any, NamedTuple

from pydantic import ValidationError
from sklearn.model_selection import ParameterGrid

from leaklab.engine.blocks.scalers import SCALERS, NoScaler, Scaler
from leaklab.engine.recipe import Placed, Recipe
from leaklab.errors import RecipeError
from leaklab.words import listing, shorten

MOST_CANDIDATES = 200
SCALER_KEY = "scaler"
SCALER_CHOICES: dict[str, type[Scaler] | None] = {f"{name}_scaler": cls for name, cls in SCALERS.items()} | {
    "none": None
}


class Candidate(NamedTuple):
    params: dict[str, Any]
    steps: Placed


def candidates(recipe: Recipe) -> list[Candidate]:
    """Every setting of the grid, in GridSearchCV's order, which breaks ties. Without a grid there is one."""
    folds, below = recipe.sections.cross_validate, recipe.sections.below
    if folds is None or not folds.grid:
        return [Candidate({}, below)]
    at = recipe.steps.index(folds)
    size = math.prod(len(values) for values in folds.grid.values())
    if size == 0:
        raise _error(at, "Each line of the grid needs at least one value to try.")
    if size > MOST_CANDIDATES:
        amount = f"{size:,}" if size <= 10**9 else "over a billion"
        raise _error(at, f"The grid has {amount} combinations, and the limit is {MOST_CANDIDATES}. Try fewer values.")
    owners = {key: _owner(key, recipe, at) for key in folds.grid}
    if SCALER_KEY in owners and list(owners.values()).count(owners[SCALER_KEY]) > 1:
        raise _error(at, "The grid swaps the scaler and also varies that scaler's settings. Keep one of the two.")
    return [Candidate(params, _apply(params, owners, below, at)) for params in ParameterGrid(folds.grid)]


def grid_keys(steps: Placed) -> dict[str, int]:
    """What a grid may vary among these steps, and the step each key belongs to. The first of a kind wins."""
    keys: dict[str, int] = {}
    for index, step in steps:
        if isinstance(step, Scaler):
            keys.setdefault(SCALER_KEY, index)
        for name in step.parameters:
            keys.setdefault(f"{step.block}.{name}", index)
    return keys


def _owner(key: str, recipe: Recipe, at: int) -> int:
    allowed = grid_keys(recipe.sections.below)
    if key in allowed:
        return allowed[key]
    if key in grid_keys(recipe.sections.above + recipe.sections.between):
        raise _error(at, f"The grid varies {key}, but that block stands above Cross-validate. Move it below.", key)
    choices = f"It can vary {listing(allowed, joiner='or', most=12)}." if allowed else "Put a model below it."
    raise _error(at, f"The grid varies “{shorten(key)}”, which no block below Cross-validate has. {choices}", key)


def _apply(params: dict[str, Any], owners: dict[str, int], below: Placed, at: int) -> Placed:
    steps, dropped = dict(below), None
    for key, value in params.items():
        step = steps[owners[key]]
        if key == SCALER_KEY and isinstance(step, Scaler):
            swapped = _swap_scaler(step, value, at)
            steps[owners[key]], dropped = swapped or step, None if swapped else owners[key]
            continue
        try:
            steps[owners[key]] = step.changed(**{key.partition(".")[2]: value})
        except ValidationError as error:
            reasons = listing(
                (problem["msg"].removeprefix("Input should be ") for problem in error.errors()), joiner="or"
            )
            raise _error(at, f"The grid tries {key} = {shorten(repr(value))}. Allowed: {reasons}.", value) from error
    return [(index, step) for index, step in steps.items() if index != dropped]


def _swap_scaler(step: Scaler, name: Any, at: int) -> Scaler | None:
    if not isinstance(name, str) or name not in SCALER_CHOICES:
        choices = listing(SCALER_CHOICES, joiner="or")
        raise _error(at, f"The grid tries the scaler {shorten(repr(name))}. Use {choices}.", name)
    if name == step.block:
        return step
    scaler = SCALER_CHOICES[name]
    kept = {"on_test": step.on_test, "columns": step.columns}
    return (scaler or NoScaler).model_validate(kept) if scaler or step.columns else None


def _error(step: int, message: str, value: Any = None) -> RecipeError:
    return RecipeError(message, step=step, field=f"steps.{step}.grid", value=value)
