"""Blocks that add rows to the rarer classes."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from pydantic import Field
from sklearn import utils
from sklearn.neighbors import NearestNeighbors

from leaklab.engine.blocks.base import Fitted, Learned, Part
from leaklab.engine.blocks.kinds import Resampler, needs_numbers
from leaklab.engine.rows import Array, Rows
from leaklab.engine.shape import Shape
from leaklab.engine.writing.helpers import helper
from leaklab.engine.writing.source import Expression, SourceWriter, call, dict_of, one_line
from leaklab.engine.writing.step import StepCode
from leaklab.errors import RecipeError
from leaklab.words import count, shorten


def _short_classes(y: Array) -> list[tuple[Array, int]]:
    """For each class that is smaller than the largest: its rows' positions, and how many it lacks."""
    labels, sizes = np.unique(y, return_counts=True)
    lacking = zip(labels, sizes.max() - sizes, strict=True)
    return [(np.flatnonzero(y == label), int(missing)) for label, missing in lacking if missing]


class Oversample(Resampler):
    title = "Oversample"
    summary = "Copies rows of the rarer classes until every class is as large as the largest."
    what_it_did = "copied rows"
    added_rows = "copies added"

    block: Literal["oversample"] = "oversample"

    def resample(self, rows: Rows, seed: int) -> Rows:
        short = _short_classes(rows.y)
        copies = [utils.resample(members, n_samples=lacking, random_state=seed) for members, lacking in short]
        return rows.take(np.concatenate([np.arange(len(rows)), *copies]))

    def estimators(self, shape: Shape) -> dict[Part, Any]:
        return {"numbers": RandomOverSampler(random_state=0)}

    def code(self, source: SourceWriter, shape: Shape, part: Part, seed: str, varied: Mapping[str, str]) -> Expression:
        if shape.classes == 2:
            return super().code(source, shape, part, seed, varied)
        # The lab starts each class from the seed, and RandomOverSampler does so only for the first.
        sampler = source.use("imblearn", "FunctionSampler")
        return call(sampler, func=helper(source, "copy_rows"), kw_args=dict_of([("seed", seed)]), validate="False")

    def write_sources(self, code: StepCode) -> str:
        return one_line(call(helper(code.source, "rows_to_copy"), code.train["y"], code.seed))


class _KeptNeighbours(NearestNeighbors):  # type: ignore[misc]
    """Keeps what it told SMOTE: for each class in turn, each row itself and then its nearest."""

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        nearest = super().kneighbors(X, n_neighbors, return_distance)
        self.answers_ = [*getattr(self, "answers_", []), nearest]
        return nearest


class Smote(Resampler):
    title = "SMOTE"
    summary = "Makes up rows of the rarer classes, each on the line between two real ones, until the classes are even."
    takes_gaps = False
    what_it_did = "made up rows from real ones"
    added_rows = "rows made up"

    block: Literal["smote"] = "smote"
    k_neighbors: int = Field(5, ge=1, le=100, title="Neighbours", description="How many near rows a row may pair with.")

    def check(self, shape: Shape, *, has_test_rows: bool) -> None:
        super().check(shape, has_test_rows=has_test_rows)
        needs_numbers(self, shape)

    def resample(self, rows: Rows, seed: int) -> Rows:
        short = _short_classes(rows.y)
        if short and len(smallest := min((members for members, _ in short), key=len)) <= self.k_neighbors:
            fewer = f"Set “Neighbours” to {len(smallest) - 1} or fewer, or use" if len(smallest) > 1 else "Use"
            raise RecipeError(
                f"SMOTE pairs a row with one of {self.k_neighbors} others of its class, but it gets only "
                f"{count(len(smallest), 'row')} of {shorten(rows.table.classes[rows.y[smallest[0]]])}. "
                f"{fewer} Oversample instead."
            )
        sampler = SMOTE(k_neighbors=_KeptNeighbours(n_neighbors=self.k_neighbors + 1), random_state=seed)
        X, _ = sampler.fit_resample(rows.X, rows.y)
        starts = ends = np.arange(len(rows))
        for (members, lacking), nearest in zip(short, sampler.nn_k_.answers_ if short else [], strict=True):
            # SMOTE does not say which pairs it drew, so they are drawn again from the seed, as the export does.
            draws = np.random.RandomState(seed).randint(len(members) * self.k_neighbors, size=lacking)
            start, neighbour = np.divmod(draws, self.k_neighbors)
            starts = np.append(starts, members[start])
            ends = np.append(ends, members[nearest[start, neighbour + 1]])
        made = rows.take(starts).with_values(X)
        made.mixed_from = np.hstack([rows.parents[starts], rows.parents[ends]])
        return made

    def learned(self, fitted: Fitted) -> list[Learned]:
        made = fitted.rows.X[len(fitted.given) :]
        centre = [Learned("mean of the made-up rows", fitted.columns_in.numbers, made.mean(axis=0).tolist())]
        return super().learned(fitted) + (centre if len(made) else [])

    def seconds(self, shape: Shape) -> float:
        return 0.003 + 3e-8 * shape.cells + (shape.rows / 3) ** 2 * (1e-9 + 5e-11 * shape.numbers)

    def estimators(self, shape: Shape) -> dict[Part, Any]:
        return {"numbers": SMOTE(k_neighbors=self.k_neighbors, random_state=0)}

    def write_sources(self, code: StepCode) -> str:
        return one_line(call(helper(code.source, "smote_starts"), code.train["y"], code.seed, str(self.k_neighbors)))
