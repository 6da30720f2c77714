"""The model, score, sample and splits that a whole audit uses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leaklab.auditing.report import AuditRequest
from leaklab.auditing.screening import Screen
from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import Split, SplitMethod
from leaklab.engine.blocks.kinds import Model
from leaklab.engine.blocks.scalers import SCALERS, ScalerName
from leaklab.engine.cost import estimate_seconds
from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.metrics import MetricName
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import MOST_ONE_HOT_VALUES, resolve, resolve_roles
from leaklab.engine.rows import Array
from leaklab.errors import RecipeError
from leaklab.leaks import thresholds as t
from leaklab.words import shorten

TEST_SIZE = 0.3
USUAL_ROWS, MOST_ROWS, LEAST_SAMPLE = 1_500, 8_000, 200
RARE_ROWS = 150
"""A sample grows until it holds this many rows of the rarer of two classes."""
MOST_CELLS = {"classification": 400_000, "regression": 60_000}
"""A regression tree tries every column at each question, and a classification tree only a few."""
STEADY_ROWS = 1_000
"""With more rows than this, scores swing little enough for five splits and ten trees."""
UNEVEN = 0.7
"""Classes are uneven when the smallest has less than this much of an equal share."""
RUN_SECONDS = 2.0


@dataclass(frozen=True)
class Plan:
    roles: AuditRequest
    """Resolved."""
    model: Block
    metric: MetricName
    why_metric: str
    sample: int | None
    splits: int
    shuffle: SplitMethod

    def recipe(self, info: DatasetInfo, features: Sequence[str], method: SplitMethod, /, **fields: Any) -> Recipe:
        steps = pipeline(info, features, method, self.roles.scaler, self.model)
        splits = self.splits if Split(method=method).shuffles else 1
        own = {"dataset": info.id, "features": features, "steps": steps, "sample": self.sample, "splits": splits}
        same = self.roles.model_dump(include={"target", "group", "task", "seed"})
        return Recipe.model_validate(same | own | {"metric": self.metric} | fields)

    def without_ranking(self) -> "Plan":
        why = "Some test sets have only one class, so the score is balanced accuracy."
        return replace(self, metric="balanced_accuracy", why_metric=why)


def block(name: str, **parameters: Any) -> Block:
    return BLOCKS[name].model_validate(parameters)


def pipeline(
    info: DatasetInfo, features: Sequence[str], method: SplitMethod, scaling: ScalerName, model: Block
) -> list[Block]:
    columns, scaler = [info.by_name[name] for name in features], SCALERS[scaling].model_validate({})
    steps = [Split(method=method, test_size=TEST_SIZE), scaler]
    # Filling gaps would hide a column that leaks by being filled at all.
    if any(column.missing for column in columns) and not (isinstance(model, Model) and model.takes_gaps):
        steps.append(block("impute"))
    most_words = max((column.distinct for column in columns if column.type == "text"), default=0)
    if most_words > MOST_ONE_HOT_VALUES:
        # Average labels are in the target's units, so they need scaling too.
        return [*steps, block("target_encode"), scaler, model]
    return [*steps, block("one_hot"), model] if most_words else [*steps, model]


def check_request(request: AuditRequest, info: DatasetInfo) -> AuditRequest:
    """The request with its roles filled in. No row is read for this."""
    if len(info.columns) < 2:
        raise RecipeError(
            "This table has only one column. It needs a target to predict, and a feature to predict it from.",
            field="dataset",
        )
    model = block(request.model or "forest")
    roles = resolve_roles(request, info, model)
    if isinstance(model, Model) and roles.task not in model.tasks:
        raise RecipeError(
            f"{model.title} is for {model.tasks[0]}, and this is {roles.task}. Pick another model.",
            field="model",
            value=roles.model,
        )
    for field in ("known_before", "known_after"):
        for name in getattr(roles, field):
            if name not in info.by_name or name == roles.target:
                problem = "is the target" if name == roles.target else "is no column of this table"
                raise RecipeError(f"“{shorten(name)}” {problem}. Name a feature.", field=field, value=name)
    if both := sorted(set(roles.known_before) & set(roles.known_after)):
        raise RecipeError(
            f"“{shorten(both[0])}” cannot be known both before and only afterwards. Choose one.", field="known_after"
        )
    return roles


def make_plan(
    request: AuditRequest, roles: AuditRequest, screen: Screen, features: Sequence[str], *, remembers: bool
) -> Plan:
    """`remembers` asks for a model that knows single rows again, as it must to show copies and subjects."""
    info, sizes = screen.info, np.bincount(screen.y) if screen.has_classes else np.array([len(screen)])
    is_uneven = sizes.min() < UNEVEN * sizes.mean()
    metric, why = (request.metric, "") if request.metric else _choose_metric(screen, sizes, is_uneven)
    columns = [info.by_name[name] for name in features]
    width = sum(min(column.distinct, MOST_ONE_HOT_VALUES) if column.type == "text" else 1 for column in columns)
    wanted = min(RARE_ROWS * len(screen) // sizes.min(), MOST_ROWS) if len(sizes) == 2 else 0
    rows = min(max(USUAL_ROWS, wanted), max(MOST_CELLS[roles.task or "regression"] // max(width, 1), LEAST_SAMPLE))
    is_small = len(screen) <= STEADY_ROWS and width <= 100
    if roles.model is None:
        # Leaves of one row remember best, but follow noise, and rank a rare class coarsely.
        is_rare = len(sizes) == 2 and sizes.min() < t.SOME * len(screen)
        leaf = 1 if len(screen) < 100 or metric == "balanced_accuracy" or (remembers and not is_rare) else 3
        model = block("forest", n_estimators=20 if is_small else 10, min_samples_leaf=leaf)
    else:
        model = block("knn", n_neighbors=1) if roles.model == "knn" and info.rows < t.LEAST_ROWS else block(roles.model)
    shuffle: SplitMethod = "stratified" if is_uneven and len(sizes) == 2 and sizes.min() >= t.ODD_ROWS else "random"
    plan = Plan(roles, model, metric, why, None, roles.splits or (10 if is_small else 5), shuffle)
    while True:
        # Without a sample, the engine would draw a smaller one of its own for a large forest.
        plan = replace(plan, sample=rows if info.rows > rows or info.rows > (model.most_rows or rows) else None)
        if roles.model is None or min(rows, info.rows) <= LEAST_SAMPLE:
            return plan
        if estimate_seconds(resolve(plan.recipe(info, features, shuffle), info), info) <= RUN_SECONDS:
            return plan
        rows = max(min(rows, info.rows) // 2, LEAST_SAMPLE)


def _choose_metric(screen: Screen, sizes: Array, is_uneven: bool) -> tuple[MetricName, str]:
    if not screen.has_classes:
        return "r2", "The target is a number, so the score is R²."
    if not is_uneven:
        return "accuracy", "The classes are about equally common, so the score is accuracy."
    rarest = shorten(screen.label(int(np.argmax(screen.y == sizes.argmin()))), 30)
    only = f"Only {100 * sizes.min() / len(screen):.2g}% are “{rarest}”, so the score is"
    if len(sizes) == 2 and sizes.min() >= t.ODD_ROWS:
        return "roc_auc", f"{only} ROC AUC."
    return "balanced_accuracy", f"{only} balanced accuracy."
