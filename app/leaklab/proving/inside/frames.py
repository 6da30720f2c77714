"""One view of the tables of pandas, polars, NumPy, SciPy and the tensor libraries."""

import sys
import zlib
from collections.abc import Iterator
from functools import cache, lru_cache
from numbers import Real
from typing import Any

import numpy as np

from .arrays import Array

BLOCK = 1 << 20
"""Cells worked on at once, so that a large table is never copied whole."""


@cache
def _library(cls: type) -> str | None:
    for base in cls.__mro__:
        package = base.__module__.partition(".")[0]
        if package in ("pandas", "polars") and base.__name__ in ("DataFrame", "Series", "LazyFrame"):
            return package
    if issubclass(cls, np.ndarray):
        return "numpy"
    if hasattr(cls, "tocsr"):
        return "sparse"
    return "tensor" if cls.__name__.endswith("Tensor") and hasattr(cls, "numpy") else None


def library(value: Any) -> str | None:
    """Which kind of table it is, if it is one. A list of texts counts, as vectorisers take those."""
    if type(value) is list:
        return "list" if len(value) > 30 and type(value[0]) is str else None
    cls: type = type(value)
    kind = _library(cls)
    if kind in ("numpy", "tensor") and (not value.shape or 0 in value.shape or getattr(value.dtype, "names", None)):
        return None
    return kind


def plain(value: Any) -> Any:
    """As a pandas frame, a polars frame, a sparse matrix or an array with two axes."""
    kind = library(value)
    if kind in ("pandas", "polars"):
        value = value.collect() if hasattr(type(value), "collect") else value
        return value.to_frame() if len(value.shape) == 1 else value
    if kind == "sparse":
        return value.tocsr()
    if hasattr(value, "detach"):
        value = value.detach().cpu()
    array = np.asarray(value, dtype=object if kind == "list" else None)
    return array.reshape(len(array), -1)


def names(table: Any) -> list[str] | None:
    return [str(name) for name in table.columns] if hasattr(table, "columns") else None


def columns(table: Any) -> Iterator[Any]:
    if library(table) == "pandas":
        return (column for _, column in table.items())
    return (column for column in (table.get_columns() if library(table) == "polars" else table.T))


def numbers(column: Any) -> Array | None:
    """A column of numbers or dates as an array, with NaN for its gaps."""
    if library(column) == "pandas":
        if column.dtype.kind == "M":
            return np.asarray(column.values)
        if column.dtype.kind in "biuf" and not isinstance(column.dtype, np.dtype):
            return np.asarray(column.to_numpy(float, na_value=np.nan))
        if column.dtype.kind == "O" and column.dtype != object and column.dtype.name != "category":
            return None
    array = np.asarray(column.to_numpy() if library(column) == "polars" else column)
    return array if array.dtype.kind in "biufM" else None


def codes(column: Any) -> tuple[Array, list[Any]]:
    """Each cell's place in the list of different values, or -1 for a gap."""
    if library(column) == "pandas":
        try:
            places, values = column.factorize()
            return places, list(values)
        except TypeError:
            pass
    seen: dict[Any, int] = {}
    cells = column.to_list() if library(column) == "polars" else column.tolist()
    gap = getattr(sys.modules.get("pandas"), "NA", None)
    cells = (cell if isinstance(cell, str | Real) or cell is None or cell is gap else str(cell) for cell in cells)
    places = [-1 if cell is None or cell is gap or cell != cell else seen.setdefault(cell, len(seen)) for cell in cells]
    return np.array(places, dtype=np.int64), list(seen)


def cell_hashes(table: Any) -> Array:
    """32 bits for each cell, equal for equal values whichever library holds them."""
    if library(table) == "sparse":
        ends = np.concatenate(
            [np.zeros(1, np.uint64), np.cumsum(_bits(table.data) * weights(table.shape[1])[table.indices])]
        )
        return np.array(np.diff(ends[table.indptr]) >> np.uint64(32), np.uint32)[:, None]
    if library(table) == "pandas" and table.size < BLOCK and all(dtype.kind in "biuf" for dtype in set(table.dtypes)):
        return _bits(table.to_numpy(float, na_value=np.nan))
    if library(table) == "numpy" and table.dtype.kind in "biuf":
        return _bits(table)
    hashes = np.empty(table.shape, np.uint32, order="F")
    for at, column in enumerate(columns(table)):
        if (values := numbers(column)) is None:
            places, different = codes(column)
            hashes[:, at] = np.array([*map(_hash, different), _hash(np.nan)], np.uint32)[places]
        elif values.dtype.kind == "M":
            hashes[:, at] = values.astype("datetime64[us]").view(np.int64) % (2**32 - 5)
        else:
            hashes[:, at] = _bits(values)
    return hashes


def _hash(value: Any) -> int:
    if isinstance(value, Real):
        return int(_bits(np.array([float(value)]))[0])
    return zlib.crc32(str(value).encode(errors="replace"))


def _bits(values: Array) -> Array:
    """Seven digits of each number, so that the order of a sum, or a trip through a text file, moves nothing."""
    with np.errstate(all="ignore"):
        short = np.array(values, dtype=np.float32)
        short += 0  # Minus zero becomes zero.
    short[short != short] = np.nan
    return short.view(np.uint32)


@lru_cache(maxsize=4)
def weights(count: int) -> Array:
    mixed = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    odd: Array = (mixed ^ (mixed >> np.uint64(27))) | np.uint64(1)
    return odd


def row_hashes(cells: Array) -> Array:
    factors, step = weights(cells.shape[1]), max(1, BLOCK // max(1, cells.shape[1]))
    parts = [cells[start : start + step].astype(np.uint64) @ factors for start in range(0, len(cells), step)]
    return np.concatenate(parts) if parts else np.zeros(0, np.uint64)


def with_changes(value: Any, changes: list[tuple[int, Array, Array, bool]], *, in_place: bool = False) -> Any:
    """A copy, with the same types. Each change is a column, its rows, and their new values or the rows to copy."""
    kind, table = library(value), plain(value)
    table = table if in_place else table.clone() if kind == "polars" else table.copy()
    old = list(columns(table))
    for at, rows, new, copied in changes:
        if kind == "polars":
            order = np.arange(len(table))
            order[rows] = new if copied else rows
            column = old[at].gather(order)
            table.replace_column(at, column if copied else column.scatter(rows, type(column)(new).cast(column.dtype)))
        elif kind == "pandas" and not copied and old[at].dtype == new.dtype:
            # Replacing the column would cut a table of thousands of them into as many pieces.
            table.iloc[rows, at] = new
        elif kind == "pandas":
            column = old[at].array.copy()
            column[rows] = old[at].array[new] if copied else type(old[at])(new).astype(old[at].dtype).array
            table.isetitem(at, column)
        else:
            table[rows, at] = table[new, at] if copied else new
    if kind in ("pandas", "polars") and len(value.shape) == 1:
        return next(columns(table)).rename(value.name)
    return table[:, 0].tolist() if kind == "list" else table.reshape(value.shape) if kind == "numpy" else table
