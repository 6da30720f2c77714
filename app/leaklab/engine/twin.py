"""The honest twin of a recipe, and the single moves that lead to it."""

from leaklab.engine.blocks.base import Block, Transform
from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.recipe import Recipe


def honest_twin(recipe: Recipe) -> Recipe:
    """The same blocks in the same order, all below the last boundary, transforming the test rows.

    It splits by subject or by time where the data has one.
    """
    steps = moved_below(list(recipe.steps), 0)
    if recipe.layout.first_boundary is None:
        steps = with_split(steps)
    steps = [transforming(step) for step in steps]
    return recipe.changed(steps=regrouped(steps, recipe))


def moved_below(steps: list[Block], index: int) -> list[Block]:
    """Move the step below the last boundary. Later steps go along, since they may depend on it."""
    later = steps[index:]
    return steps[:index] + sorted(later, key=lambda step: step.kind != "boundary")


def with_split(steps: list[Block]) -> list[Block]:
    return [Split(), *steps]


def transforming(step: Block) -> Block:
    return step.changed(on_test="transform") if isinstance(step, Transform) and step.on_test != "transform" else step


def honest_methods(recipe: Recipe) -> list[str]:
    """The ways of holding rows back that this data calls for. With a subject and a time, either will do."""
    return [method for method, role in (("by_subject", recipe.subject), ("by_time", recipe.time)) if role is not None]


def regrouped(steps: list[Block], recipe: Recipe) -> list[Block]:
    methods = honest_methods(recipe)
    if not methods:
        return steps
    has_split = any(isinstance(step, Split) for step in steps)

    def regroup(step: Block) -> Block:
        if not isinstance(step, Split | CrossValidate) or step.method in methods:
            return step
        return step.changed(method="auto" if has_split and isinstance(step, CrossValidate) else methods[0])

    return [regroup(step) for step in steps]
