"""The pipeline that an audit uses, and how many rows and splits it can afford. No row is read for this."""

from dataclasses import dataclass, replace
from typing import Any

from leaklab.audit.report import AuditRequest
from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import Split, SplitMethod
from leaklab.engine.blocks.kinds import Model
from leaklab.engine.blocks.models import Knn
from leaklab.engine.blocks.scalers import SCALERS
from leaklab.engine.cost import estimate_seconds
from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.errors import RecipeError
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve, resolve_roles
from leaklab.engine.starting import MOST_ONE_HOT_VALUES

TEST_SIZE = 0.3
MOST_ROWS = 4_000
LEAST_SAMPLE = 200
MOST_CELLS = 1_000_000
TINY_ROWS = 20
"""Below this, five neighbours would be most of the training rows."""
RUNS = 14
"""An audit costs about as much as this many runs of its pipeline."""
BUDGET_SECONDS = 12.0
STEADY_ROWS = 1_000
"""With more rows than this, scores swing little enough for ten splits."""


@dataclass(frozen=True)
class AuditPlan:
    """`roles` is resolved. `info` has no subject and no time of its own, so that each check can bring in one."""

    roles: AuditRequest
    info: DatasetInfo
    model: Block
    sample: int | None
    splits: int

    @property
    def target(self) -> str:
        return self.roles.target or ""

    @property
    def features(self) -> tuple[str, ...]:
        return self.roles.features or ()

    @property
    def scaler(self) -> Block:
        return SCALERS[self.roles.scaler].model_validate({})

    def preparation(self, features: tuple[str, ...]) -> list[Block]:
        """What these columns need between the scaler and the model."""
        columns = [self.info.by_name[name] for name in features]
        most_words = max((column.distinct for column in columns if column.type == "text"), default=0)
        steps = [block("impute")] if any(column.missing for column in columns) else []
        if most_words > MOST_ONE_HOT_VALUES:
            # Average labels are in the target's units, so they need scaling too.
            return [*steps, block("target_encode"), self.scaler]
        return [*steps, block("one_hot")] if most_words else steps

    def recipe(
        self, features: tuple[str, ...], method: SplitMethod = "random", model: Block | None = None, **fields: Any
    ) -> Recipe:
        steps = [Split(method=method, test_size=TEST_SIZE), self.scaler, *self.preparation(features)]
        own = {"features": features, "steps": [*steps, model or self.model], "sample": self.sample}
        same = self.roles.model_dump(include={"dataset", "target", "group", "task", "metric", "seed"})
        return Recipe.model_validate(same | own | {"splits": self.splits} | fields)

    @property
    def seconds(self) -> float:
        return RUNS * estimate_seconds(resolve(self.recipe(self.features), self.info), self.info)


def block(name: str, **parameters: Any) -> Block:
    return BLOCKS[name].model_validate(parameters)


def make_plan(request: AuditRequest, info: DatasetInfo) -> AuditPlan:
    roles = resolve_roles(request, info)
    model = block(roles.model)
    assert isinstance(model, Model) and roles.target is not None
    if roles.task not in model.tasks:
        raise RecipeError(
            f"{model.title} is for {model.tasks[0]}, and this is {roles.task}. Pick another model.",
            field="model",
            value=roles.model,
        )
    columns = [info.by_name[name] for name in roles.features or ()]
    width = sum(min(column.distinct, MOST_ONE_HOT_VALUES) if column.type == "text" else 1 for column in columns)
    rows = min(MOST_ROWS, model.most_rows or MOST_ROWS, max(MOST_CELLS // max(width, 1), LEAST_SAMPLE))
    if isinstance(model, Knn) and info.rows < TINY_ROWS:
        model = Knn(n_neighbors=1)
    plan = AuditPlan(roles, info.model_copy(update={"subject": None, "time": None}), model, None, 0)
    split_choices = (20, 10, 5) if info.rows <= STEADY_ROWS else (10, 5)
    # Fewer splits first, then fewer rows.
    while True:
        for splits in (roles.splits,) if roles.splits else split_choices:
            plan = replace(plan, sample=rows if rows < info.rows else None, splits=splits)
            if plan.seconds <= BUDGET_SECONDS:
                return plan
        if min(rows, info.rows) <= LEAST_SAMPLE:
            return plan
        rows = max(min(rows, info.rows) // 2, LEAST_SAMPLE)
