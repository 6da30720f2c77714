"""What the builder starts from on each data set, and the jobs that it runs."""

from typing import Any

from leaklab.engine.dataset import DatasetInfo, Task
from leaklab.engine.inspection import Inside, look_inside
from leaklab.engine.proof import Change, Proof, prove
from leaklab.engine.recipe import Roles
from leaklab.jobs.job import Context, OneSplitJob

MOST_ONE_HOT_VALUES = 30


class LookInside(OneSplitJob[Inside]):
    def compute(self, context: Context) -> Inside:
        return look_inside(self.recipe, context.dataset(self.recipe.dataset))


class Prove(OneSplitJob[Proof]):
    change: Change
    position: int = 0
    column: str | None = None
    value: float | None = None
    in_fold: bool = False

    def compute(self, context: Context) -> Proof:
        dataset = context.dataset(self.recipe.dataset)
        return prove(self.recipe, dataset, self.change, self.position, self.column, self.value, in_fold=self.in_fold)


def starting_steps(roles: Roles, info: DatasetInfo) -> list[dict[str, Any]]:
    """An honest pipeline that runs on this table. `roles` must be resolved."""
    columns = [info.by_name[name] for name in roles.features or ()]
    texts = [column.distinct for column in columns if column.type == "text"]
    method = "by_subject" if roles.subject else "by_time" if roles.time else "random"
    blocks = [
        *["impute"] * any(column.missing for column in columns),
        *["one_hot" if max(texts, default=0) <= MOST_ONE_HOT_VALUES else "target_encode"] * bool(texts),
        "standard_scaler",
        _MODELS[roles.task or "classification"],
    ]
    return [{"block": "split", "method": method}, *({"block": block} for block in blocks)]


_MODELS: dict[Task, str] = {"classification": "knn", "regression": "ridge"}
