"""Estimates what a recipe costs before it runs, to pick its queue and to refuse the hopeless at once."""

from leaklab.engine.blocks.base import Shape, Transform
from leaklab.engine.blocks.models import Svm
from leaklab.engine.blocks.prepare import OneHot
from leaklab.engine.blocks.scalers import Scaler
from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.errors import RecipeError
from leaklab.engine.grid import candidates
from leaklab.engine.recipe import Placed, Recipe
from leaklab.engine.twin import honest_twin
from leaklab.engine.words import listing, shorten

MOST_CELLS = 30_000_000
"""240 MB of numbers. A run holds several copies, and a worker has 2 GB."""
UNPREDICTABLE_SECONDS = 5.0


def estimate_seconds(recipe: Recipe, info: DatasetInfo) -> float:
    """A rough time on one core for a resolved recipe and its twin."""
    twin = honest_twin(recipe)
    seconds = _seconds(recipe, info) + (_seconds(twin, info) if twin.steps != recipe.steps else 0)
    return max(seconds, UNPREDICTABLE_SECONDS) if _may_crawl(recipe) else seconds


def check_cost(recipe: Recipe, info: DatasetInfo, limit_seconds: float) -> float:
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
    folds = recipe.layout.cross_validate
    options = [f"fewer splits (now {recipe.splits})"] if recipe.splits > 1 and not recipe.folds_are_splits else []
    if folds and folds.grid:
        options.append(f"a smaller grid (now {len(candidates(recipe))} combinations)")
    if folds and folds.folds > 2:
        options.append(f"fewer folds (now {folds.folds})")
    if _may_crawl(recipe):
        options.append("a scaler above the model, a smaller C")
    return f"Try {listing([*options, 'fewer columns', 'a simpler model'], joiner='or')}."


def _may_crawl(recipe: Recipe) -> bool:
    """A linear or polynomial SVM can need millions of rounds on unscaled columns, whatever the table's size."""
    scaled = any(isinstance(step, Scaler) for step in recipe.steps)
    models = [step for option in candidates(recipe) for _, step in option.steps if isinstance(step, Svm)]
    return any(model.kernel in ("linear", "poly") and (not scaled or model.C > 10) for model in models)


def _seconds(recipe: Recipe, info: DatasetInfo) -> float:
    layout = recipe.layout
    columns = [info.by_name[name] for name in recipe.features or ()]
    shape = Shape(
        rows=min(info.rows, recipe.sample or info.rows),
        numbers=sum(column.type != "text" for column in columns),
        text_values=tuple(column.distinct for column in columns if column.type == "text"),
        classes=info.by_name[recipe.target or ""].distinct if recipe.task == "classification" else 0,
    )
    above, shape = _walk(layout.above, shape, recipe, info)
    if not any(step.seeded for _, step in layout.above):
        above /= recipe.entries
    cutting = 0.001 + 3e-9 * shape.cells + 2e-7 * shape.rows
    if layout.split:
        shape = shape._replace(rows=round(shape.rows * (1 - layout.split.test_size)))
    between, shape = _walk(layout.between, shape, recipe, info)
    options = candidates(recipe)
    below = max(_walk(option.steps, shape, recipe, info)[0] for option in options)
    folds = layout.cross_validate
    if folds and (layout.split or folds.grid):
        fold = shape._replace(rows=round(shape.rows * (1 - 1 / folds.folds)))
        below += folds.folds * sum(_walk(option.steps, fold, recipe, info)[0] for option in options)
    return recipe.entries * (above + cutting + between + below)


def _walk(steps: Placed, shape: Shape, recipe: Recipe, info: DatasetInfo) -> tuple[float, Shape]:
    seconds = 0.0
    for index, step in steps:
        after = step.reshape(shape)
        if after.cells > MOST_CELLS:
            raise _too_wide(index, after, recipe, info)
        seconds += step.seconds(shape)
        if isinstance(step, Transform) and step.on_test == "refit" and not isinstance(step, Scaler):
            batch = {"one_at_a_time": 1, "batches": recipe.arrival.batch_size}.get(recipe.arrival.mode, shape.rows)
            seconds += 0.0002 * (shape.rows // max(batch, 1))
        shape = after
    return seconds, shape


def _too_wide(index: int, shape: Shape, recipe: Recipe, info: DatasetInfo) -> RecipeError:
    step = recipe.steps[index]
    way_out = "Use fewer columns or rows, or lower its settings."
    texts = [info.by_name[name] for name in recipe.features or () if info.by_name[name].type == "text"]
    if isinstance(step, OneHot) and texts:
        widest = max(texts, key=lambda column: column.distinct)
        way_out = f"Leave out {shorten(widest.name)}, which has {widest.distinct:,} values, or use Target encode."
    width = f"{shape.width:,}" if shape.width < 10**12 else "over a trillion"
    return RecipeError(
        f"{step.title} would make {width} columns for {shape.rows:,} rows. The limit is {MOST_CELLS:,} numbers. "
        f"{way_out}",
        step=index,
    )
