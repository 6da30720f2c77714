"""Writes a cross-validation's grid, so that its candidates come in the engine's order."""

from typing import Any, NamedTuple

from leaklab.engine.blocks.scalers import ScaleTarget
from leaklab.engine.export.constructors import construct, literal
from leaklab.engine.export.plan import Plan, Stage, estimators
from leaklab.engine.export.source import Expression, Source, dict_of, joined, list_of, quoted
from leaklab.engine.grid import SCALER_CHOICES, SCALER_KEY, grid_keys


class Axis(NamedTuple):
    """One line of a grid."""

    key: str
    stage: Stage
    on_text: bool
    """It varies the stage's estimator for text, not the one for numbers."""
    parameter: str | None
    """None where the whole estimator is swapped."""
    values: list[Any]


def grid_axes(plan: Plan) -> list[Axis]:
    """In the order that ParameterGrid sorts them. A line that can change nothing is left out."""
    if plan.folds is None or not plan.folds.grid:
        return []
    owners, axes = grid_keys(plan.recipe.layout.below), []
    for key, values in sorted(plan.folds.grid.items()):
        if (stage := plan.stages.get(owners[key])) is None:
            continue
        on_text = estimators(stage.block, plan.task)[0] is None
        if (stage.for_text if on_text else stage.for_numbers) is None:
            continue
        if key == SCALER_KEY:
            axes.append(Axis(key, stage, on_text, None, [_scaler(plan, stage, name) for name in values]))
            continue
        parameter = key.partition(".")[2]
        blocks = [stage.block.changed(**{parameter: value}) for value in values]
        if isinstance(stage.block, ScaleTarget):
            axes.append(Axis(key, stage, on_text, None, [estimators(block, plan.task)[0] for block in blocks]))
        else:
            axes.append(Axis(key, stage, on_text, parameter, [block.parameters[parameter] for block in blocks]))
    return axes


def write_grid(source: Source, plan: Plan, axes: list[Axis], keys: list[str]) -> str:
    """`keys` names each axis as the code knows it."""
    choices = [list_of(_choice(source, plan, axis, value) for value in axis.values) for axis in axes]
    if keys == sorted(keys):
        return source.assign("grid", dict_of(zip(keys, choices, strict=True)))
    # GridSearchCV sorts a grid's keys, and these sort in another order than the recipe's.
    names = [axis.key.replace(".", "_") if axis.parameter else f"{axis.stage.name}_choice" for axis in axes]
    source.comment("The order matters: of two equal scores, the earlier one wins.")
    source.line("grid = [")
    with source.indented():
        source.line(dict_of((key, f"[{name}]") for key, name in zip(keys, names, strict=True)))
        for name, values in zip(names, choices, strict=True):
            source.line(joined(f"for {name} in ", values))
    source.line("]")
    return "grid"


def _scaler(plan: Plan, stage: Stage, name: str) -> Any:
    if name == stage.block.block:
        return stage.for_numbers
    scaler = SCALER_CHOICES[name]
    return scaler.model_validate({}).for_numbers(plan.task, 0) if scaler else None


def _choice(source: Source, plan: Plan, axis: Axis, value: Any) -> Expression:
    if axis.parameter is not None:
        return literal(source, value, plan.seed)
    if value is not None:
        return construct(source, value, plan.seed)
    if plan.folds_by_hand:
        return f"{source.use('sklearn.preprocessing', 'FunctionTransformer')}()"
    return quoted("passthrough")
