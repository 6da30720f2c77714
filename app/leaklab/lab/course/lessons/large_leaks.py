"""A step that reads the labels can make a model out of noise."""

from typing import Literal, get_args

from pydantic import BaseModel, Field

from leaklab.engine.blocks.models import Logistic
from leaklab.engine.blocks.prepare import SelectKBest
from leaklab.engine.blocks.scalers import StandardScaler
from leaklab.engine.recipe import Recipe
from leaklab.engine.result import Result
from leaklab.engine.run import run_many
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.lesson import CaseLink, Controls, Jobs, Lesson
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.jobs.runs import Run
from leaklab.lab.tables.catalog import Catalog

Rows = Literal["25", "50", "100", "200"]
Columns = Literal["20", "100", "500", "2500"]
MAP_KEEPS = 10
MAP_SPLITS = 10
MAP_SECONDS = 5.0


class Gap(BaseModel):
    """A step fitted before the split, beside the same step fitted after it."""

    scores: list[float]
    honest_scores: list[float]
    gap: float


class MapCell(BaseModel):
    rows: int
    columns: int
    scaler: Gap
    selection: Gap


class GapMap(BaseModel):
    keeps: int = Field(description="How many columns the selection keeps.")
    splits: int
    cells: list[MapCell]

    def cell(self, rows: int, columns: int) -> MapCell:
        return next(cell for cell in self.cells if (cell.rows, cell.columns) == (rows, columns))


class MapGaps(Job[GapMap]):
    """Its recipes name thousands of columns, so they are built in the worker and not for every request."""

    def datasets(self) -> set[str]:
        return {"noise"}

    def seconds(self, catalog: Catalog) -> float:
        return MAP_SECONDS

    def compute(self, context: Context) -> GapMap:
        shapes = [(int(rows), int(columns)) for rows in get_args(Rows) for columns in get_args(Columns)]
        leaks = (
            (StandardScaler(), presets.STRATIFIED, Logistic()),
            (SelectKBest(k=MAP_KEEPS), presets.STRATIFIED, StandardScaler(), Logistic()),
        )
        cells = []
        for index, (rows, columns) in enumerate(shapes):
            table = {"sample": rows, "features": presets.noise_columns(columns), "splits": MAP_SPLITS}
            recipes = [presets.recipe("noise", *steps, **table) for steps in leaks]
            scaler, selection = map(_gap, run_many(recipes, context.dataset("noise"), context.part(index, len(shapes))))
            cells.append(MapCell(rows=rows, columns=columns, scaler=scaler, selection=selection))
        return GapMap(keeps=MAP_KEEPS, splits=MAP_SPLITS, cells=cells)


def _gap(result: Result) -> Gap:
    return Gap(
        scores=[split.score for split in result.splits],
        honest_scores=[split.honest_score for split in result.splits],
        gap=result.verdict.difference,
    )


class LargeLeaks(Controls):
    select: Literal["after", "before"] = Field("after", description="Select columns after the split, or before it.")
    keep: Literal["5", "25", "100"] = Field("25", description="How many columns to keep.")
    rows: Rows = Field("50", description="With `columns`, the cell of the map that is opened.")
    columns: Columns = "500"

    def recipe(self) -> Recipe:
        return presets.noise(select_first=self.select == "before", keep=int(self.keep))

    def jobs(self) -> Jobs:
        # The leaking run holds its honest twin too, so one run serves both sides of the switch.
        return {"noise": Run(recipe=presets.noise(select_first=True, keep=int(self.keep))), "map": MapGaps()}


LESSON = Lesson(
    slug="large-leaks",
    title="When a leak is large",
    summary="Build a model that seems to predict coin flips, and map when that happens.",
    minutes=10,
    controls=LargeLeaks,
    case=CaseLink(level=1, theme="steps"),
    code="""\
import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

rng = np.random.RandomState(42)
X, y = rng.standard_normal((200, 10000)), rng.choice(2, 200)

# WRONG: the selection reads every label
picked = SelectKBest(k=25).fit_transform(X, y)
print("leaky ", cross_val_score(LogisticRegression(), picked, y).mean())

pipe = make_pipeline(SelectKBest(k=25), LogisticRegression())
print("honest", cross_val_score(pipe, X, y).mean())
""",
)
