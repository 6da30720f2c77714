"""How large a table may be, and the refusals that say so. A server is shared; a person's own computer is not."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import psutil

from leaklab.errors import TooLargeError

MAX_BYTES = 50 * 1024 * 1024
MAX_ROWS = 200_000
MAX_COLUMNS = 20_000
# Empty lines are not rows, but each still takes time. A spreadsheet can save about a million.
MAX_LINES = 2_000_000
_MEMORY_PER_BYTE = 4
"""Reading holds a file's bytes, its text, its columns and its table at once."""
_MOST_SHRINKING = 200
"""No real table packs better than this."""


class Limits(NamedTuple):
    size: int = MAX_BYTES
    rows: int = MAX_ROWS
    lines: int = MAX_LINES


_limits = ContextVar("limits", default=Limits())  # noqa: B039


@contextmanager
def limited_by_memory() -> Iterator[None]:
    size = max(psutil.virtual_memory().available // _MEMORY_PER_BYTE, MAX_BYTES)
    token = _limits.set(Limits(size, sys.maxsize, sys.maxsize))
    try:
        yield
    finally:
        _limits.reset(token)


def check_bytes(size: int, subject: str = "The file") -> None:
    _check_size(size, _limits.get().size, subject)


def most_unpacked(packed: int) -> int:
    return min(_limits.get().size, max(MAX_BYTES, _MOST_SHRINKING * packed))


def check_unpacked(size: int, packed: int, subject: str = "Once unpacked, the file") -> None:
    _check_size(size, most_unpacked(packed), subject)


def _check_size(size: int, most: int, subject: str) -> None:
    if size > most:
        raise TooLargeError(f"{subject} is larger than the limit of {most >> 20:,} MB. Keep fewer rows or columns.")


def check_lines(lines: int) -> None:
    if lines > _limits.get().lines:
        raise TooLargeError(f"The file has {lines:,} lines. The limit is {MAX_ROWS:,} rows. Keep fewer rows.")


def check_shape(rows: int, columns: int) -> None:
    # A filled cell takes two bytes or more, so only a table that is mostly gaps can have more cells than this.
    most_rows, most_cells = _limits.get().rows, _limits.get().size // 2
    if columns > MAX_COLUMNS:
        raise TooLargeError(f"The table has more than the limit of {MAX_COLUMNS:,} columns. Keep fewer columns.")
    if rows > most_rows:
        raise TooLargeError(f"The table has more than the limit of {most_rows:,} rows. Keep fewer rows.")
    if rows * columns > most_cells:
        raise TooLargeError(
            f"The table has more than the limit of {most_cells:,} cells, gaps included. Keep fewer rows or columns."
        )


def sheet_limits() -> tuple[int, int]:
    """The rows of a sheet, and its cells. XML takes ten bytes or more for each, so only far-away cells pass that."""
    return min(_limits.get().rows, MAX_LINES), 5_000_000 * (_limits.get().size // MAX_BYTES)
