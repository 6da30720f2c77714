"""Lays the exported code out as a script or as a notebook."""

import json
from typing import Any, NamedTuple

from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.export.experiment import write_experiment
from leaklab.engine.export.loading import write_arrays, write_table
from leaklab.engine.export.needs import install_cell, requirements, script_header
from leaklab.engine.export.plan import ExportPlan
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.writing.source import WRONG, SourceWriter

NOTEBOOK_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


class _Parts(NamedTuple):
    needs: list[str]
    imports: str
    data: str
    definitions: str
    experiment: str


def script(recipe: Recipe, info: DatasetInfo, download_url: str = "") -> str:
    """Plain scikit-learn. The last number that it prints is the recipe's mean score."""
    parts = _parts(recipe, info, download_url)
    middle = f"\n\n\n{parts.definitions}\n\n\n" if parts.definitions else "\n\n"
    return f"{script_header(parts.needs)}\n{parts.imports}\n\n{parts.data}{middle}{parts.experiment}\n"


def notebook(recipe: Recipe, info: DatasetInfo, download_url: str = "") -> str:
    """The script as a Jupyter notebook. Its text holds no words from anyone's table."""
    parts = _parts(recipe, info, download_url)
    advice = "Run the cells from top to bottom."
    if any(line.lstrip().startswith(WRONG) for line in f"{parts.definitions}\n{parts.experiment}".splitlines()):
        advice += f" This pipeline has a mistake. Look for `{WRONG}` in the code, and do not copy that part."
    credit = "" if info.origin == "uploaded" or not info.credit else f"\n\nSource: {info.credit}."
    sections = [
        ("imports", f"# A pipeline from Leak Lab\n\n{advice}", parts.imports),
        (
            "data",
            f"## The data\n\n`X` holds what the model is told. `y` holds what it must predict.{credit}",
            parts.data,
        ),
        ("functions", "## Functions\n\nThe last cell uses these.", parts.definitions),
        ("experiment", "## Learn and score\n\nThe last number is the score that the lab shows.", parts.experiment),
    ]
    cells = [_code_cell("install", install_cell(parts.needs))]
    for name, text, code in sections:
        if code:
            cells.append(_cell("markdown", f"{name}-text", text))
            cells.append(_code_cell(name, code))
    return (
        json.dumps({"cells": cells, "metadata": NOTEBOOK_METADATA, "nbformat": 4, "nbformat_minor": 5}, indent=1) + "\n"
    )


def _parts(recipe: Recipe, info: DatasetInfo, download_url: str) -> _Parts:
    source, plan = SourceWriter(), ExportPlan(resolve(recipe, info), info)
    write_table(source, info, download_url)
    if info.origin in ("generated", "uploaded"):
        source.paragraph()
    write_arrays(source, plan)
    data, for_data = source.take(), source.take_definitions()
    write_experiment(source, plan)
    data, definitions = f"{for_data}\n\n\n{data}".lstrip("\n"), source.take_definitions()
    return _Parts(requirements(source.packages()), source.imports(), data, definitions, source.take())


def _code_cell(name: str, code: str) -> dict[str, Any]:
    return _cell("code", name, code) | {"execution_count": None, "outputs": []}


def _cell(kind: str, name: str, text: str) -> dict[str, Any]:
    return {"cell_type": kind, "id": name, "metadata": {}, "source": text.splitlines(keepends=True)}
