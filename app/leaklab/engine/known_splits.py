"""What is kept of one split of a run, in a form that can be stored and used by another run."""

import base64
import hashlib
import json
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.metrics import MetricName
from leaklab.engine.recipe import ResolvedRecipe
from leaklab.engine.rows import Array


class SplitRecord(NamedTuple):
    predicted: Array
    seed: int
    n_train: int
    test_rows: str
    """Equal for two splits that hold back the same rows in the same order."""
    scores: dict[MetricName, float]
    baseline: float
    cv_score: float | None
    best_params: dict[str, Any] | None
    notes: list[tuple[str, int | None, str]]
    tested_classes: list[int]
    mixes_rows: bool

    def stored(self) -> bytes:
        kind = "<f8" if self.predicted.dtype.kind == "f" else "u1"
        return json.dumps([kind, base64.b64encode(self.predicted.astype(kind).tobytes()).decode(), *self[1:]]).encode()

    @classmethod
    def from_stored(cls, body: bytes) -> "SplitRecord":
        kind, predicted, *rest = json.loads(body)
        return cls(np.frombuffer(base64.b64decode(predicted), kind), *rest)


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()


def split_keys(recipe: ResolvedRecipe, info: DatasetInfo, metrics: Collection[MetricName]) -> list[str]:
    """A split depends on its own seed, and not on where the run starts or how long it is."""
    unused = {"seed", "splits"} if recipe.refits else {"seed", "splits", "arrival"}
    start = digest(f"{info.fingerprint} {sorted(metrics)} {recipe.model_dump_json(exclude=unused)}".encode())
    if recipe.folds_are_splits:
        return [f"{start} {recipe.seed} {fold}" for fold in range(recipe.entries)]
    return [f"{start} {recipe.seed + entry}" for entry in range(recipe.entries)]
