"""A first pipeline for any table."""

from typing import Any

from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.recipe import Roles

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
