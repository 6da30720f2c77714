"""Runs exported code the way a student would: in a folder, beside its table."""

import contextlib
import io
import re
import runpy
import tempfile
import warnings
from pathlib import Path

import sklearn

from leaklab.engine.export import file_name, table_csv


def save(folder, code, dataset):
    if not dataset.info.loader:
        (folder / file_name(dataset.info)).write_bytes(table_csv(dataset).encode())
    path = folder / "pipeline.py"
    path.write_text(code, encoding="utf-8")
    return path


def execute(code, dataset):
    """What the code printed, and the variables that it left."""
    printed = io.StringIO()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", FutureWarning)
        warnings.simplefilter("error", DeprecationWarning)
        with contextlib.redirect_stdout(printed), sklearn.config_context():
            variables = runpy.run_path(str(save(Path(folder), code, dataset)))
    return printed.getvalue(), variables


def numbers_in(printed):
    return [float(number) for number in re.findall(r"-?\d+\.\d{4}$", printed, re.MULTILINE)]
