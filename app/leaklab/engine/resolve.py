"""Fills in a recipe's defaults and refuses what cannot run, without reading a row."""

from collections import Counter
from typing import Any, TypeVar

from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.kinds import Model
from leaklab.engine.dataset import ColumnInfo, DatasetInfo, Task
from leaklab.engine.grid import candidates
from leaklab.engine.guard import placing
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import SEEDS, Placed, Recipe, ResolvedRecipe, Roles
from leaklab.engine.shape import Shape
from leaklab.errors import RecipeError
from leaklab.words import listing, shorten

MOST_CLASSES = 50
MOST_CODED_CLASSES = 10
"""A target of whole numbers with more different values than this is taken to be a quantity."""

R = TypeVar("R", bound=Roles)


def resolve(recipe: Recipe, info: DatasetInfo) -> ResolvedRecipe:
    """The recipe with every default filled in. Resolving it again changes nothing."""
    if recipe.dataset != info.id:
        raise RecipeError(
            f"This recipe is for the data set “{shorten(recipe.dataset)}”, and was given “{shorten(info.id)}”.",
            field="dataset",
            value=recipe.dataset,
        )
    filled = dict(resolve_roles(recipe, info, recipe.steps[recipe.sections.model]))
    if recipe.seed + recipe.splits > SEEDS:
        raise RecipeError(
            f"seed is {recipe.seed}. With {recipe.splits} splits it can be 0 to {SEEDS - recipe.splits}.",
            field="seed",
            value=recipe.seed,
        )
    for field in ("without", "copy_columns"):
        for name in filled[field] or ():
            _column(info, name, field)
    if recipe.without:
        filled |= {"features": _less(filled["features"], set(recipe.without)), "without": None}
    most_rows = recipe.steps[recipe.sections.model].most_rows
    if recipe.sample is None and most_rows and info.rows > most_rows:
        filled["sample"] = most_rows
    resolved = ResolvedRecipe(**filled)
    _check_arrival(resolved, info)
    _check_boundaries(resolved)
    outside = _check_steps(resolved.sections.above + resolved.sections.between, Shape.at_start(resolved, info))
    _check_steps(resolved.sections.below, outside)
    for candidate in candidates(resolved) if resolved.grid else ():
        _check_steps(candidate.steps, outside)
    return resolved


def resolve_roles(roles: R, info: DatasetInfo, model: Block | None = None) -> R:
    filled: dict[str, Any] = {name: getattr(roles, name) for name in type(roles).model_fields}
    for role in ("target", "group", "subject", "time", "part"):
        filled[role] = getattr(info, role, None) if filled[role] is None else filled[role]
        if filled[role] is not None:
            _column(info, filled[role], role)
    if filled["target"] is None:
        raise RecipeError(
            f"Name the target: the column to predict. This table has {listing(info.by_name)}.", field="target"
        )
    for role in ("subject", "time", "part"):
        if filled[role] == filled["target"]:
            raise RecipeError(
                f"The target cannot be the {role} too. Pick another column.", field=role, value=filled[role]
            )
    if roles.subject_separator and filled["subject"] is None:
        raise RecipeError("There is no subject column to cut at a separator. Name one.", field="subject_separator")
    if filled["time"] is not None and info.by_name[filled["time"]].type == "text":
        raise RecipeError(
            f"{shorten(filled['time'])} holds text, so it gives no order in time. Pick a column of numbers or dates.",
            field="time",
            value=filled["time"],
        )
    needs_classes = isinstance(model, Model) and "regression" not in model.tasks
    needs_classes |= roles.metric is not None and METRICS[roles.metric].task == "classification"
    filled["task"] = _task(roles.task, info.by_name[filled["target"]], info, needs_classes=needs_classes)
    filled["features"] = _features(filled, info)
    filled["metric"] = roles.metric or ("accuracy" if filled["task"] == "classification" else "r2")
    if METRICS[filled["metric"]].task != filled["task"]:
        fitting = listing((m.in_a_sentence for m in METRICS.values() if m.task == filled["task"]), joiner="or")
        raise RecipeError(
            f"{METRICS[filled['metric']].title} does not suit {filled['task']}. Score it by {fitting}.",
            field="metric",
            value=roles.metric,
        )
    return type(roles)(**filled)


def _column(info: DatasetInfo, name: str, field: str) -> ColumnInfo:
    if name not in info.by_name:
        raise RecipeError(
            f"There is no column “{shorten(name)}”. This table has {listing(info.by_name, most=12)}.",
            field=field,
            value=name,
        )
    return info.by_name[name]


def _task(asked: Task | None, target: ColumnInfo, info: DatasetInfo, *, needs_classes: bool) -> Task:
    name = shorten(target.name)
    if target.type == "date" or target.distinct < 2:
        reason = "holds dates" if target.type == "date" else "has fewer than two different values"
        raise RecipeError(
            f"{name} {reason}, so it cannot be predicted. Pick another target.", field="target", value=name
        )
    # Classes repeat. Ten prices in ten rows are a quantity, unless the model or the metric says otherwise.
    repeats = needs_classes or 3 * target.distinct <= 2 * (info.rows - target.missing)
    coded = target.distinct == 2 or (target.whole and target.distinct <= MOST_CODED_CLASSES and repeats)
    guess: Task = "classification" if target.type == "text" or coded else "regression"
    task = asked or (info.task if target.name == info.target else None) or guess
    if task == "regression" and target.type == "text":
        raise RecipeError(
            f"Regression predicts numbers, and {name} holds text. Use classification.", field="task", value=task
        )
    if task == "classification" and target.distinct > MOST_CLASSES:
        way_out = "Pick another target." if target.type == "text" else "Use regression, or pick another target."
        raise RecipeError(
            f"{name} has {target.distinct:,} different values, and classification takes at most {MOST_CLASSES}. "
            f"{way_out}",
            field="target",
            value=name,
        )
    return task


def _features(roles: dict[str, Any], info: DatasetInfo) -> tuple[str, ...]:
    asked: tuple[str, ...] | None = roles["features"]
    if asked is None:
        return _less(info.features, {roles["target"], roles["subject"], roles["time"], roles["part"]})
    for name, times in Counter(asked).items():
        _column(info, name, "features")
        if times > 1 or name == roles["target"]:
            reason = "is listed twice" if times > 1 else "is the target, so it cannot be a feature too"
            raise RecipeError(f"{shorten(name)} {reason}. Take it out of the features.", field="features", value=name)
    return asked


def _less(features: tuple[str, ...], taken: set[str]) -> tuple[str, ...]:
    if left := tuple(name for name in features if name not in taken):
        return left
    raise RecipeError("No column is left to predict from. Choose at least one feature.", field="features")


def _check_arrival(recipe: Recipe, info: DatasetInfo) -> None:
    mode = recipe.arrival.mode
    if mode == "by_group" and recipe.group is None:
        reason = f"“{info.title}” has no group column"
    elif mode == "by_class" and recipe.task == "regression":
        reason = "a regression has no classes"
    else:
        return
    raise RecipeError(
        f"Rows cannot arrive {mode.replace('_', ' ')}: {reason}. "
        "Let them arrive all at once, in batches or one at a time.",
        field="arrival.mode",
        value=mode,
    )


def _check_boundaries(recipe: Recipe) -> None:
    for step, usual in ((recipe.sections.split, "random"), (recipe.sections.cross_validate, "auto")):
        if step is None:
            continue
        lacking = {
            "stratified": recipe.task == "regression" and "classes, and a regression has none.",
            "by_subject": recipe.subject is None and "a subject column, and none is named. Name one.",
            "by_time": recipe.time is None and "a time column, and none is named. Name one.",
            "given": recipe.part is None and "a part column, and none is named. Name one.",
        }.get(step.method)
        if lacking:
            # The way out must not be a mistake of its own.
            fitting = "by subject" if recipe.subject else "by time" if recipe.time else usual
            raise RecipeError(
                f"{step.title} with the method “{step.method.replace('_', ' ')}” needs {lacking} "
                f"{'Use' if step.method == 'stratified' else 'Or use'} “{fitting}”.",
                step=recipe.steps.index(step),
                setting="method",
                value=step.method,
            )


def _check_steps(steps: Placed, shape: Shape) -> Shape:
    first_boundary = shape.recipe.sections.first_boundary
    for index, step in steps:
        with placing(index):
            step.check(shape, has_test_rows=first_boundary is not None and index > first_boundary)
        shape = step.reshape(shape)
    return shape


MOST_ONE_HOT_VALUES = 30


def starting_steps(roles: Roles, info: DatasetInfo) -> list[dict[str, Any]]:
    """In an honest order, and able to run on these columns. `roles` must be resolved."""
    columns = [info.by_name[name] for name in roles.features or ()]
    texts = [column.distinct for column in columns if column.type == "text"]
    blocks = ["impute"] if any(column.missing for column in columns) else []
    if texts:
        blocks.append("one_hot" if max(texts) <= MOST_ONE_HOT_VALUES else "target_encode")
    blocks += ["standard_scaler", "ridge" if roles.task == "regression" else "knn"]
    method = "by_subject" if roles.subject else "by_time" if roles.time else "random"
    return [{"block": "split", "method": method}, *({"block": block} for block in blocks)]
