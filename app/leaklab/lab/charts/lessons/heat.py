"""Tables of numbers whose cells are shaded by size. The `heat` macro draws them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from leaklab.engine.metrics import METRICS
from leaklab.engine.result import Result
from leaklab.lab.course.lessons.large_leaks import GapMap
from leaklab.lab.course.lessons.why_scale import SCALINGS, ModelGrid
from leaklab.words import figure

SHADES = 6
"""lessons.css has the classes shade-0 to shade-6."""
SCALER_NAMES = {"none": "None", "standard": "Standard", "minmax": "Min-max", "robust": "Robust", "maxabs": "Max-abs"}


class HeatCell(NamedTuple):
    text: str
    shade: int
    marked: bool = False


@dataclass
class Heat:
    caption: str
    tone: str
    across: str
    down: str
    columns: Sequence[str]
    rows: dict[str, list[HeatCell]]


def _shade(share: float) -> int:
    return round(SHADES * min(max(share, 0), 1))


def _score(score: float, *, marked: bool = False) -> HeatCell:
    # Most scores lie above 90%, so the shades are closer together there.
    return HeatCell(f"{100 * score:.1f}", _shade(max(score - 0.6, 0) ** 3 / 0.4**3), marked)


def setting_name(value: Any) -> str:
    return SCALER_NAMES[value.removesuffix("_scaler")] if isinstance(value, str) else figure(value)


def model_grid(grid: ModelGrid) -> Heat:
    rows = {model.title: [_score(model.means[name]) for name in SCALINGS] for model in grid.models}
    caption = f"Accuracy in %, as the mean of {grid.splits} splits. A stronger colour is a higher score."
    return Heat(caption, "honest", "Scaler", "Model", [SCALER_NAMES[name] for name in SCALINGS], rows)


def search_grid(result: Result, down: str, across: str) -> Heat:
    """`down` and `across` are the two keys of the search's grid."""
    rows: dict[str, list[HeatCell]] = {}
    for tried in result.grid_scores:
        cell = _score(tried.cv_score, marked=tried.params == result.splits[0].best_params)
        rows.setdefault(setting_name(tried.params[down]), []).append(cell)
    columns = list(dict.fromkeys(setting_name(tried.params[across]) for tried in result.grid_scores))
    caption = "Accuracy in %, as the mean over the folds. A stronger colour is higher; the winner is outlined."
    return Heat(caption, result.tone, across.removeprefix("svm."), down.removeprefix("svm."), columns, rows)


def gap_map(gaps: GapMap, step: Literal["scaler", "selection"], chosen: tuple[int, int]) -> Heat:
    rows: dict[str, list[HeatCell]] = {}
    for cell in gaps.cells:
        gap = getattr(cell, step).gap
        text = METRICS["accuracy"].show_gap(round(gap, 3), signed=True)
        rows.setdefault(str(cell.rows), []).append(
            HeatCell(text, _shade(gap / 0.5), (cell.rows, cell.columns) == chosen)
        )
    columns = list(dict.fromkeys(f"{cell.columns:,}" for cell in gaps.cells))
    caption = f"Points of accuracy that the {step} gains by leaking, as the mean of {gaps.splits} splits."
    return Heat(caption, "leak", "Columns", "Rows", columns, rows)
