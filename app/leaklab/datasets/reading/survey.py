"""A quick look at every byte, to tell whether pandas can be given the rows as they stand.

pandas pads short rows, skips blank ones and drops leading zeros, all in silence. Looking for these row by row in
Python would cost more than the parsing itself.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leaklab.datasets.reading.limits import check_shape

_QUOTE, _SPACE, _LF, _CR, _ZERO, _NINE = b'" \n\r09'


@dataclass(frozen=True)
class Survey:
    has_line_breaks_in_cells: bool
    zero_led_columns: frozenset[int]
    """Columns with a cell that starts like 007."""


def survey(data: bytes, separator: str, width: int) -> Survey | None:
    """None unless every row has `width` cells, some content and exact quoting. `data` ends with a line feed."""
    codes = np.frombuffer(data, dtype=np.uint8)
    is_line_end = codes == _LF
    is_separator = codes == ord(separator)
    lines = np.count_nonzero(is_line_end)
    outside: NDArray[np.bool_] | bool = True
    if b'"' in data:
        is_quote = codes == _QUOTE
        outside = ~np.logical_xor.accumulate(is_quote)
        if not _quotes_are_exact(is_quote, outside, is_line_end | is_separator | (codes == _CR)):
            return None
        is_line_end &= outside
        is_separator &= outside
    if b"\r" in data and (((codes == _CR) & outside)[:-1] & ~is_line_end[1:]).any():
        return None

    rows = int(np.count_nonzero(is_line_end))
    if np.count_nonzero(is_separator) != rows * (width - 1):
        return None
    ends_cell = is_separator | is_line_end
    cell_ends = np.flatnonzero(ends_cell)
    row_ends = cell_ends[width - 1 :: width]
    if not is_line_end[row_ends].all():
        return None
    is_content = ~ends_cell & (codes > _SPACE) & (codes != _QUOTE)
    if not np.logical_or.reduceat(is_content, np.append(0, row_ends[:-1] + 1)).all():
        return None
    check_shape(rows, width)

    leads_with_zero = (codes[:-1] == _ZERO) & (codes[1:] >= _ZERO) & (codes[1:] <= _NINE)
    leads_with_zero[1:] &= ~is_content[:-2]
    columns = np.searchsorted(cell_ends, np.flatnonzero(leads_with_zero)) % width
    return Survey(bool(lines > rows), frozenset(np.unique(columns).tolist()))


def _quotes_are_exact(is_quote: NDArray[np.bool_], outside: NDArray[np.bool_], is_edge: NDArray[np.bool_]) -> bool:
    """Each quote opens a cell, closes one or is doubled. Only then does counting them tell inside from outside."""
    may_touch = is_edge | is_quote
    opens_midway = (is_quote & ~outside)[1:] & ~may_touch[:-1]
    closes_midway = (is_quote & outside)[:-1] & ~may_touch[1:]
    return bool(outside[-1]) and not opens_midway.any() and not closes_midway.any()
