"""A quick look at every byte, to tell whether pandas can be given the rows as they stand.

pandas pads short rows, skips blank ones and drops leading zeros, all in silence. Looking for these row by row in
Python would cost more than the parsing itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leaklab.datasets.reading.limits import check_shape

_QUOTE, _SPACE, _LF, _CR, _ZERO = b'" \n\r0'
# Small enough for the masks of one block to stay in the processor's cache.
_BLOCK_BYTES = 1 << 17


@dataclass(frozen=True)
class RowScan:
    data: bytes
    row_starts: NDArray[np.intp]
    has_line_breaks_in_cells: bool
    zero_led_columns: frozenset[int]
    """Columns with a cell that starts like 007."""

    def has_row_starting(self, prefixes: Sequence[bytes]) -> bool:
        codes = np.frombuffer(self.data, dtype=np.uint8)
        first_codes = codes[self.row_starts]
        for prefix in prefixes:
            starts = self.row_starts[first_codes == prefix[0]]
            starts = starts[starts + len(prefix) <= len(codes)]
            for offset, code in enumerate(prefix):
                starts = starts[codes[starts + offset] == code]
            if len(starts):
                return True
        return False


def count_lines(data: bytes) -> int:
    codes = np.frombuffer(data, dtype=np.uint8)
    blocks = [codes[start : start + _BLOCK_BYTES] for start in range(0, len(codes), _BLOCK_BYTES)]
    ends = [end for end in (_LF, _CR) if end in data]
    return max((sum(int(np.count_nonzero(block == end)) for block in blocks) for end in ends), default=0)


def survey(data: bytes, separator: str, width: int) -> RowScan | None:
    """None unless every row has `width` cells, some content and exact quoting. `data` ends with a line feed."""
    row_starts: list[NDArray[np.intp]] = []
    zero_led: set[int] = set()
    rows, has_line_breaks = 0, False
    for offset, block in _blocks(data):
        found = _survey_block(block, ord(separator), width)
        if found is None:
            return None
        rows += len(found.row_starts)
        check_shape(rows, width)
        row_starts.append(found.row_starts + offset)
        zero_led |= found.zero_led_columns
        has_line_breaks |= found.has_line_breaks_in_cells
    return RowScan(data, np.concatenate(row_starts), has_line_breaks, frozenset(zero_led))


def _blocks(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each block ends at a line feed outside quotes, or at the end of the data."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)
        quotes = data.count(b'"', start, end) if data.find(b'"', start, end) >= 0 else 0
        while quotes % 2 and end < len(data):
            line_start, end = end, data.index(b"\n", end) + 1
            quotes += data.count(b'"', line_start, end)
        yield start, data[start:end]
        start = end


def _survey_block(block: bytes, separator: int, width: int) -> RowScan | None:
    codes = np.frombuffer(block, dtype=np.uint8)
    is_line_end = codes == _LF
    lines = np.count_nonzero(is_line_end)
    ends_cell = is_line_end | (codes == separator)
    is_return = codes == _CR
    is_content = (codes > _SPACE) & (codes != _QUOTE)
    if b'"' in block:
        outside = _outside_quotes(codes, ends_cell | is_return)
        if outside is None:
            return None
        is_line_end &= outside
        ends_cell &= outside
        is_return &= outside
    is_content &= ~ends_cell
    if (is_return[:-1] & ~is_line_end[1:]).any():
        return None

    rows = np.count_nonzero(is_line_end)
    if np.count_nonzero(ends_cell) != rows * width:
        return None
    cell_ends = np.flatnonzero(ends_cell)
    row_ends = cell_ends[width - 1 :: width]
    row_starts = np.append(0, row_ends[:-1] + 1)
    if not is_line_end[row_ends].all() or not np.logical_or.reduceat(is_content, row_starts).all():
        return None

    # Bytes wrap around below zero, so one comparison finds the digits.
    leads_with_zero = (codes[:-1] == _ZERO) & (codes[1:] - _ZERO < 10)
    leads_with_zero[1:] &= ~is_content[:-2]
    columns = np.searchsorted(cell_ends, np.flatnonzero(leads_with_zero)) % width
    return RowScan(block, row_starts, bool(lines > rows), frozenset(columns.tolist()))


def _outside_quotes(codes: NDArray[np.uint8], is_edge: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    """None unless each quote opens a cell, closes one or is doubled: only then does counting them work."""
    is_quote = codes == _QUOTE
    quotes = np.flatnonzero(is_quote)
    may_touch = is_edge | is_quote
    # Before the first byte, index -1 finds the last one, which is a line feed as well.
    if len(quotes) % 2 or not may_touch[quotes[::2] - 1].all() or not may_touch[quotes[1::2] + 1].all():
        return None
    stretches = np.diff(quotes, prepend=0, append=len(codes))
    return np.repeat(np.arange(len(stretches)) & 1 == 0, stretches)
