"""Fills in a recipe's defaults and refuses what cannot run, without reading a row."""

from collections import Counter
from typing import Any, TypeVar

from leaklab.engine.blocks.base import Transform
from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.blocks.models import Model, text_error
from leaklab.engine.blocks.scalers import ScaleTarget
from leaklab.engine.dataset import ColumnInfo, DatasetInfo, Task
from leaklab.engine.errors import RecipeError
from leaklab.engine.grid import candidates
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import SEEDS, Recipe, Roles
from leaklab.engine.words import listing, shorten

MOST_CLASSES = 50
MOST_CODED_CLASSES = 10
"""A target of whole numbers with more different values than this is taken to be a quantity."""

R = TypeVar("R", bound=Roles)


def resolve(recipe: Recipe, info: DatasetInfo) -> Recipe:
    """The recipe with every default filled in. Resolving it again changes nothing."""
    recipe = resolve_roles(recipe, info)
    if recipe.seed + recipe.splits > SEEDS:
        raise RecipeError(
            f"seed is {recipe.seed}. With {recipe.splits} splits it can be 0 to {SEEDS - recipe.splits}.",
            field="seed",
            value=recipe.seed,
        )
    model = recipe.steps[recipe.layout.model]
    assert isinstance(model, Model)
    _check_arrival(recipe, info)
    _check_blocks(recipe)
    _check_columns(recipe, info)
    candidates(recipe)
    if recipe.sample is None and model.most_rows and info.rows > model.most_rows:
        return recipe.changed(sample=model.most_rows)
    return recipe


def resolve_roles(roles: R, info: DatasetInfo) -> R:
    filled: dict[str, Any] = {name: getattr(roles, name) for name in type(roles).model_fields}
    for role in ("target", "group", "subject", "time"):
        filled[role] = getattr(info, role) if filled[role] is None else filled[role]
        if filled[role] is not None:
            _column(info, filled[role], role)
    if filled["target"] is None:
        raise RecipeError(
            f"Name the target: the column to predict. This table has {listing(info.by_name)}.", field="target"
        )
    for role in ("subject", "time"):
        if filled[role] == filled["target"]:
            raise RecipeError(
                f"The target cannot be the {role} too. Pick another column.", field=role, value=filled[role]
            )
    if roles.subject_separator and filled["subject"] is None:
        raise RecipeError("subject_separator needs a subject column to cut. Name one.", field="subject_separator")
    if filled["time"] is not None and info.by_name[filled["time"]].type == "text":
        raise RecipeError(
            f"{shorten(filled['time'])} holds text, so it gives no order in time. Pick a column of numbers or dates.",
            field="time",
            value=filled["time"],
        )
    filled["task"] = _task(roles.task, info.by_name[filled["target"]], info)
    filled["features"] = _features(filled, info)
    filled["metric"] = roles.metric or ("accuracy" if filled["task"] == "classification" else "r2")
    if METRICS[filled["metric"]].task != filled["task"]:
        fitting = listing((name for name, metric in METRICS.items() if metric.task == filled["task"]), joiner="or")
        raise RecipeError(
            f"The metric {roles.metric} does not suit {filled['task']}. Use {fitting}.",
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


def _task(asked: Task | None, target: ColumnInfo, info: DatasetInfo) -> Task:
    name = shorten(target.name)
    if target.type == "date" or target.distinct < 2:
        reason = "holds dates" if target.type == "date" else "has fewer than two different values"
        raise RecipeError(
            f"{name} {reason}, so it cannot be predicted. Pick another target.", field="target", value=name
        )
    coded = target.distinct == 2 or (target.whole and target.distinct <= MOST_CODED_CLASSES)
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
        taken = {roles["target"], roles["subject"], roles["time"]}
        if features := tuple(name for name in info.features if name not in taken):
            return features
        raise RecipeError("No column is left to predict from. Choose the features yourself.", field="features")
    for name, times in Counter(asked).items():
        _column(info, name, "features")
        if times > 1 or name == roles["target"]:
            reason = "is listed twice" if times > 1 else "is the target, so it cannot be a feature too"
            raise RecipeError(f"{shorten(name)} {reason}. Take it out of the features.", field="features", value=name)
    return asked


def _check_arrival(recipe: Recipe, info: DatasetInfo) -> None:
    mode = recipe.arrival.mode
    if mode == "by_group" and recipe.group is None:
        reason = f"“{info.title}” has no group column"
    elif mode == "by_class" and recipe.task == "regression":
        reason = "a regression has no classes"
    else:
        return
    others = ["all_at_once", *["by_class"] * (recipe.task == "classification"), "batches", "one_at_a_time"]
    raise RecipeError(
        f"Rows cannot arrive {mode}: {reason}. Use {listing(others, joiner='or')}.", field="arrival.mode", value=mode
    )


def _check_blocks(recipe: Recipe) -> None:
    for index, step in enumerate(recipe.steps):
        if recipe.task not in step.tasks:
            way_out = "Use Ridge instead." if step.kind == "model" else "Remove it."
            raise RecipeError(f"{step.title} is for {step.tasks[0]}, and this is {recipe.task}. {way_out}", step=index)
        if isinstance(step, ScaleTarget) and any(isinstance(other, ScaleTarget) for other in recipe.steps[:index]):
            raise RecipeError("The target is already scaled further up. Remove this block.", step=index)
        if not isinstance(step, Split | CrossValidate):
            continue
        lacking = {
            "stratified": recipe.task == "regression" and "classes, and a regression has none",
            "by_subject": recipe.subject is None and "a subject column, and none is named",
            "by_time": recipe.time is None and "a time column, and none is named",
        }.get(step.method)
        if lacking:
            fallback = "random" if isinstance(step, Split) else "auto"
            raise RecipeError(
                f"The method {step.method} needs {lacking}. Use {fallback}.",
                step=index,
                field=f"steps.{index}.method",
                value=step.method,
            )


def _check_columns(recipe: Recipe, info: DatasetInfo) -> None:
    texts = [name for name in recipe.features or () if info.by_name[name].type == "text"]
    first_boundary = recipe.layout.first_boundary
    for index, step in enumerate(recipe.steps):
        if isinstance(step, Model) and texts:
            raise text_error(step, texts, index)
        if not isinstance(step, Transform):
            continue
        has_test_rows = first_boundary is not None and index > first_boundary
        reshapes = bool(texts) if step.encodes_text else not step.keeps_columns
        if has_test_rows and step.on_test == "skip" and reshapes:
            raise RecipeError(
                f"{step.title} changes the columns. If test rows skip it, they no longer have the columns that the "
                "model learned from. Set “On test rows” to transform.",
                step=index,
                field=f"steps.{index}.on_test",
                value="skip",
            )
        if step.encodes_text:
            texts = []
