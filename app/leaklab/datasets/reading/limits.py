"""How large a table may be, and the refusals that say so."""

from leaklab.errors import TooLargeError

MAX_BYTES = 50 * 1024 * 1024
MAX_ROWS = 200_000
MAX_COLUMNS = 20_000
# A filled cell takes two bytes or more, so only a table that is mostly gaps can pass this.
MAX_CELLS = MAX_BYTES // 2
# Empty lines are not rows, but each still takes time. A spreadsheet can save about a million.
MAX_LINES = 2_000_000


def check_bytes(size: int, subject: str = "The file") -> None:
    if size > MAX_BYTES:
        raise TooLargeError(f"{subject} is larger than the limit of {MAX_BYTES >> 20} MB. Keep fewer rows or columns.")


def check_lines(lines: int) -> None:
    if lines > MAX_LINES:
        raise TooLargeError(f"The file has {lines:,} lines. The limit is {MAX_ROWS:,} rows. Keep fewer rows.")


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TooLargeError(f"The table has more than the limit of {MAX_COLUMNS:,} columns. Keep fewer columns.")
    if rows > MAX_ROWS:
        raise TooLargeError(f"The table has more than the limit of {MAX_ROWS:,} rows. Keep fewer rows.")
    if rows * columns > MAX_CELLS:
        raise TooLargeError(
            f"The table has more than the limit of {MAX_CELLS:,} cells, gaps included. Keep fewer rows or columns."
        )
