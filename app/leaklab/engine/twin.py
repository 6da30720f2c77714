"""The honest twin of a recipe, and the single moves that lead to it."""

from collections.abc import Sequence

from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.blocks.prepare import Impute
from leaklab.engine.grid import candidates
from leaklab.engine.recipe import MOST_STEPS, Recipe, ResolvedRecipe
from leaklab.engine.rows import Table
from leaklab.errors import RecipeError
from leaklab.leaks.overlap import early_rows, shared_rows

Steps = list[Block]


def honest_twin(recipe: ResolvedRecipe, methods: Sequence[str] | None = None) -> ResolvedRecipe:
    """The same blocks in the same order, all below the last boundary, transforming the test rows and looking back.

    Group means that it moves or corrects are cross-fitted. It holds rows back by one of `methods`, which default
    to those that the recipe's roles call for.
    """
    steps = moved_below(list(recipe.steps), 0)
    if recipe.sections.first_boundary is None:
        steps = with_split(steps)
    twin = with_steps(recipe, [step if step.treatment == "transform" else step.mended() for step in steps])
    # From the bottom up, because a mend can add a block below itself.
    for index in sorted(looking_ahead(twin), reverse=True):
        twin = with_steps(twin, looking_back(twin, index))
    return with_steps(twin, regrouped(twin, called_for(recipe) if methods is None else methods))


def with_steps(recipe: ResolvedRecipe, steps: Steps) -> ResolvedRecipe:
    if len(steps) > MOST_STEPS:
        raise RecipeError(f"Done honestly this pipeline needs more than the limit of {MOST_STEPS} blocks. Remove one.")
    return recipe if tuple(steps) == recipe.steps else recipe.changed(steps=steps)


def moved_below(steps: Steps, index: int) -> Steps:
    """Move the step below the last boundary. Later steps go along, since they may depend on it.

    Whatever passes a boundary transforms the rows held back there: a refit or a skip might not run on those.
    """
    last = max((i for i, step in enumerate(steps) if step.kind == "boundary"), default=0)
    later = [step.mended() if i < last else step for i, step in enumerate(steps) if i >= index]
    return steps[:index] + sorted(later, key=lambda step: step.kind != "boundary")


def with_split(steps: Steps) -> Steps:
    return [Split(), *(step.mended() for step in steps)]


def looking_ahead(recipe: ResolvedRecipe) -> dict[int, str]:
    """The steps that look ahead, in any setting of the grid, and what they let in."""
    tried = (placed for candidate in candidates(recipe) for placed in candidate.steps)
    placed = [*recipe.sections.above, *recipe.sections.between, *tried]
    return {index: held for index, step in placed if (held := step.looks_ahead(recipe.target))}


def looking_back(recipe: Recipe, index: int) -> Steps:
    """Turn one window to the past. Its first row is then a gap, which has to be filled where nothing takes gaps."""
    steps, window = list[Block](recipe.steps), recipe.steps[index]
    steps[index] = window.looking_back()
    if folds := recipe.sections.cross_validate:
        grid = {key: values for key, values in recipe.grid.items() if key != f"{window.block}.reach"}
        steps[steps.index(folds)] = folds.changed(grid=grid or None)
    for at, step in enumerate(steps[index + 1 :], index + 1):
        if step.fills_gaps:
            break
        if not step.takes_gaps:
            return moved_below([*steps[:at], Impute(), *steps[at:]], at)
    return steps


def called_for(recipe: Recipe) -> list[str]:
    """The ways of holding rows back that these roles call for. With a subject and a time, either will do."""
    return [method for method, role in (("by_subject", recipe.subject), ("by_time", recipe.time)) if role is not None]


def fair_methods(recipe: Recipe, table: Table) -> list[str]:
    """As `called_for`, but by the rows. Where no subject has two, a split by subject is only another random one."""
    methods = [method for method in called_for(recipe) if method != "by_subject" or table.subjects_repeat]
    if recipe.first_method != "given" or not methods:
        return methods
    test = table.test_part_of
    new_subjects = "by_subject" in methods and not shared_rows(table.subject_of[~test], table.subject_of[test])
    later = "by_time" in methods and not early_rows(table.time_of[~test], table.time_of[test])
    return [*methods, "given"] if new_subjects or later else methods


def regrouped(recipe: Recipe, methods: Sequence[str]) -> Steps:
    """The steps, with each boundary holding rows back by one of these methods."""
    steps = list[Block](recipe.steps)
    split, folds = recipe.sections.split, recipe.sections.cross_validate
    if methods and split and split.method not in methods:
        steps[steps.index(split)] = split.changed(method=methods[0])
    if methods and folds and folds.method not in methods:
        at = next(i for i, step in enumerate(steps) if isinstance(step, CrossValidate))
        steps[at] = folds.changed(method="auto")
        if recipe.changed(steps=steps).fold_method not in methods:
            steps[at] = folds.changed(method=methods[0])
    return steps
