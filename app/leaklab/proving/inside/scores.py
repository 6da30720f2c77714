"""Tells predictions that are scored from those that are only kept, as for a file of results."""

from collections.abc import Sequence

from .lineage import Snapshot


def scored_calls(kind: str, made: Sequence[Snapshot], operands: Sequence[Sequence[Snapshot]]) -> set[int]:
    """The predictions that an expression compares with another column, or sums up together with one."""
    # A call that gives a table of the same length has only put the columns side by side.
    sizes = {len(table) for table in made} if kind == "Call" else set()
    return {
        call
        for tables in operands
        for table in tables
        if table.answers and kind != "Subscript" and len(table) not in sizes
        if sum(any(len(other) == len(table) for other in others) for others in operands) > 1
        for call in table.answers
    }
