"""Estimates what a recipe costs before it runs, to pick its queue and to refuse the hopeless at once."""

from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.grid import candidates
from leaklab.engine.recipe import Placed, Recipe, ResolvedRecipe
from leaklab.engine.shape import Shape
from leaklab.engine.twin import honest_twin
from leaklab.errors import RecipeError
from leaklab.words import listing

MOST_CELLS = 30_000_000
"""240 MB of numbers. A run holds several copies, and a worker has 2 GB."""
UNPREDICTABLE_SECONDS = 5.0


def estimate_seconds(recipe: ResolvedRecipe, info: DatasetInfo) -> float:
    """A rough time on one core for a recipe and its twin."""
    twin = honest_twin(recipe)
    seconds = _seconds(recipe, info) + (_seconds(twin, info) if twin.steps != recipe.steps else 0)
    return max(seconds, UNPREDICTABLE_SECONDS) if _may_crawl(recipe) else seconds


def check_cost(recipe: ResolvedRecipe, info: DatasetInfo, limit_seconds: float) -> float:
    seconds = estimate_seconds(recipe, info)
    if seconds > limit_seconds:
        raise RecipeError(
            f"This would take about {seconds:,.0f} seconds, and the limit is {limit_seconds:g}. "
            f"{what_to_reduce(recipe)}",
            field="splits",
            value=recipe.splits,
        )
    return seconds


def what_to_reduce(recipe: Recipe) -> str:
    folds = recipe.sections.cross_validate
    options = [f"fewer splits (now {recipe.splits})"] if recipe.splits > 1 and not recipe.folds_are_splits else []
    if folds and folds.grid:
        options.append(f"a smaller grid (now {len(candidates(recipe))} combinations)")
    if folds and folds.folds > 2:
        options.append(f"fewer folds (now {folds.folds})")
    if _may_crawl(recipe):
        options.append("a scaler above the model, a smaller C")
    return f"Try {listing([*options, 'fewer columns', 'a simpler model'], joiner='or')}."


def _may_crawl(recipe: Recipe) -> bool:
    scaled = any(step.kind == "scale" and step.acts == "on_columns" for step in recipe.steps)
    return any(step.may_crawl(scaled=scaled) for option in candidates(recipe) for _, step in option.steps)


def _seconds(recipe: ResolvedRecipe, info: DatasetInfo) -> float:
    sections = recipe.sections
    above, shape = _walk(sections.above, Shape.at_start(recipe, info))
    if not any(step.seeded for _, step in sections.above):
        above /= recipe.entries
    cutting = 0.001 + 3e-9 * shape.cells + 2e-7 * shape.rows
    if sections.split:
        shape = shape.changed(rows=round(shape.rows * (1 - sections.split.test_size)))
    between, shape = _walk(sections.between, shape)
    options = candidates(recipe)
    below = max(_walk(option.steps, shape)[0] for option in options)
    folds = sections.cross_validate
    if folds and (sections.split or folds.grid):
        fold = shape.changed(rows=round(shape.rows * (1 - 1 / folds.folds)))
        below += folds.folds * sum(_walk(option.steps, fold)[0] for option in options)
    return recipe.entries * (above + cutting + between + below)


def _walk(steps: Placed, shape: Shape) -> tuple[float, Shape]:
    seconds, arrival = 0.0, shape.recipe.arrival
    for index, step in steps:
        after = step.reshape(shape)
        if after.cells > MOST_CELLS:
            width = f"{after.width:,}" if after.width < 10**12 else "over a trillion"
            raise RecipeError(
                f"{step.title} would make {width} columns for {after.rows:,} rows. "
                f"The limit is {MOST_CELLS:,} numbers. {step.way_to_narrow(shape)}",
                step=index,
            )
        seconds += step.seconds(shape)
        if step.treatment == "refit":
            batch = {"one_at_a_time": 1, "batches": arrival.batch_size}.get(arrival.mode, shape.rows)
            seconds += step.refit_seconds(shape.rows // max(batch, 1))
        shape = after
    return seconds, shape
