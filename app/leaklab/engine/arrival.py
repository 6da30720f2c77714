"""Sorts held-out rows into the batches they arrive in."""

import numpy as np

from leaklab.engine.recipe import Arrival
from leaklab.engine.rows import Array, Rows


def batch_numbers(arrival: Arrival, rows: Rows) -> Array:
    """Each row's batch, numbered from 0 without gaps."""
    if arrival.mode in ("by_group", "by_class"):
        numbers: Array = np.unique(_labels(arrival, rows)[0], return_inverse=True)[1]
        return numbers
    size = {"all_at_once": len(rows), "one_at_a_time": 1}.get(arrival.mode, min(arrival.batch_size, len(rows)))
    return np.arange(len(rows)) // size


def batch_names(arrival: Arrival, rows: Rows) -> list[str]:
    if arrival.mode in ("by_group", "by_class"):
        labels, names = _labels(arrival, rows)
        return [names[label] for label in np.unique(labels)]
    if arrival.mode == "all_at_once":
        return ["Test rows"]
    noun = "Batch" if arrival.mode == "batches" else "Test row"
    return [f"{noun} {i + 1}" for i in range(batch_numbers(arrival, rows).max() + 1)]


def _labels(arrival: Arrival, rows: Rows) -> tuple[Array, tuple[str, ...]]:
    table = rows.table
    if arrival.mode == "by_class":
        return table.strata[rows.ids], table.classes
    return table.group_of[rows.ids], table.groups
