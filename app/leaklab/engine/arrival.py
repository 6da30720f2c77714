"""Sorts held-out rows into the batches they arrive in."""

import numpy as np

from leaklab.engine.recipe import Arrival
from leaklab.engine.rows import Array
from leaklab.engine.table import Table


def batch_numbers(arrival: Arrival, ids: Array, table: Table) -> Array:
    """Each row's batch, numbered from 0 without gaps."""
    if arrival.mode in ("by_group", "by_class"):
        numbers: Array = np.unique(_labels(arrival, ids, table)[0], return_inverse=True)[1]
        return numbers
    size = {"all_at_once": len(ids), "one_at_a_time": 1}.get(arrival.mode, min(arrival.batch_size, len(ids)))
    return np.arange(len(ids)) // size


def batch_names(arrival: Arrival, ids: Array, table: Table) -> list[str]:
    if arrival.mode in ("by_group", "by_class"):
        labels, names = _labels(arrival, ids, table)
        return [names[label] for label in np.unique(labels)]
    if arrival.mode == "all_at_once":
        return ["Test rows"]
    noun = "Batch" if arrival.mode == "batches" else "Test row"
    return [f"{noun} {i + 1}" for i in range(batch_numbers(arrival, ids, table).max() + 1)]


def _labels(arrival: Arrival, ids: Array, table: Table) -> tuple[Array, tuple[str, ...]]:
    if arrival.mode == "by_class":
        return table.y[ids], table.classes
    assert table.group_of is not None
    return table.group_of[ids], table.groups
