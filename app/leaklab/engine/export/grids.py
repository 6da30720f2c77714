"""Writes a cross-validation's grid, so that its candidates come in the engine's order."""

from typing import Any, NamedTuple

from leaklab.engine.blocks.base import Part
from leaklab.engine.export.plan import ExportPlan, Stage
from leaklab.engine.grid import SCALER_CHOICES, SCALER_KEY, grid_keys
from leaklab.engine.twin import looking_ahead
from leaklab.engine.writing.constructors import construct, literal
from leaklab.engine.writing.source import Expression, SourceWriter, dict_of, joined, list_of, quoted


class GridLine(NamedTuple):
    """One line of a grid."""

    key: str
    stage: Stage
    part: Part
    parameter: str | None
    """None where the whole estimator is swapped."""
    values: list[Any]


def grid_axes(plan: ExportPlan) -> list[GridLine]:
    """In the order that ParameterGrid sorts them. A line that can change nothing is left out."""
    owners, axes = grid_keys(plan.recipe.sections.below), []
    for key, values in sorted(plan.recipe.grid.items()):
        stage = plan.stages.get(owners[key])
        if stage is None or (part := stage.block.tuned_part) not in stage.estimators:
            continue
        if key == SCALER_KEY:
            axes.append(GridLine(key, stage, part, None, [_scaler(plan, stage, name) for name in values]))
            continue
        parameter = key.partition(".")[2]
        blocks = [stage.block.changed(**{parameter: value}) for value in values]
        if stage.block.swapped_in_grid:
            axes.append(GridLine(key, stage, part, None, [block.estimators(stage.shape)[part] for block in blocks]))
        elif hasattr(stage.estimators[part], parameter):
            axes.append(GridLine(key, stage, part, parameter, [block.parameters[parameter] for block in blocks]))
    return axes


def write_grid(source: SourceWriter, plan: ExportPlan, axes: list[GridLine], keys: list[str]) -> str:
    """`keys` names each axis as the code knows it."""
    choices = [list_of(_choice(source, plan, axis, value) for value in axis.values) for axis in axes]
    ahead = looking_ahead(plan.recipe)
    for position in dict.fromkeys(axis.stage.position for axis in axes if axis.stage.position in ahead):
        source.mark(f"a window that is tried here holds {ahead[position]}.")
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


def _scaler(plan: ExportPlan, stage: Stage, name: str) -> Any:
    if name == stage.block.block:
        return stage.estimators["numbers"]
    scaler = SCALER_CHOICES[name]
    return scaler.model_validate({}).for_numbers(plan.recipe.task, 0) if scaler else None


def _choice(source: SourceWriter, plan: ExportPlan, axis: GridLine, value: Any) -> Expression:
    if axis.parameter is not None:
        return literal(source, value, plan.seed)
    if value is not None:
        return construct(source, value, plan.seed)
    if plan.folds_by_hand:
        return f"{source.use('sklearn.preprocessing', 'FunctionTransformer')}()"
    return quoted("passthrough")
