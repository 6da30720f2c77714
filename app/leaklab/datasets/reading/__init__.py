"""Read a person's file into a table, and say what was guessed on the way."""

from leaklab.datasets.reading.frames import Reading
from leaklab.datasets.reading.limits import MAX_BYTES, MAX_COLUMNS, MAX_ROWS
from leaklab.datasets.reading.options import ReadOptions
from leaklab.datasets.reading.table import read_table

__all__ = ["MAX_BYTES", "MAX_COLUMNS", "MAX_ROWS", "ReadOptions", "Reading", "read_table"]
