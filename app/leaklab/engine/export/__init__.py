"""Writes a recipe as plain scikit-learn that gets the same score."""

from leaklab.engine.export.documents import notebook, script
from leaklab.engine.export.loading import file_name, spreadsheet_text, table_csv
from leaklab.engine.writing.source import WRONG

__all__ = ["WRONG", "file_name", "notebook", "script", "spreadsheet_text", "table_csv"]
