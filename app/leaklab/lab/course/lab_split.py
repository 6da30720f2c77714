"""One split of a lab, opened up: where each test row lands, and what each scaler learned."""

import numpy as np
from pydantic import BaseModel

from leaklab.engine.blocks.base import Fitted
from leaklab.engine.blocks.scalers import RobustScaler, Scaler
from leaklab.engine.recipe import Recipe
from leaklab.engine.rows import Array
from leaklab.engine.run import open_split
from leaklab.engine.splitting import batch_names, batch_numbers
from leaklab.engine.trial import Trial, Visit
from leaklab.errors import RecipeError
from leaklab.lab.jobs.job import Context
from leaklab.lab.jobs.runs import OneSplitJob
from leaklab.words import listing, shorten

Point = tuple[float, float]


class TestRow(BaseModel):
    row: int
    batch: int
    truth: int
    predicted: int
    honest_predicted: int
    at: Point
    honest_at: Point

    @property
    def has_changed(self) -> bool:
        return self.predicted != self.honest_predicted


class ScalerFit(BaseModel):
    """One fitted scaler's numbers for the two plotted features, by label."""

    rows: int
    numbers: dict[str, Point]
    flat: tuple[bool, bool]


class Batch(BaseModel):
    name: str
    rows: int
    right: int
    honest_right: int
    classes: list[str]
    scaler: ScalerFit | None


class FeatureRange(BaseModel):
    name: str
    train: Point
    test: Point


class OpenedSplit(BaseModel):
    seed: int
    classes: tuple[str, ...]
    train: list[tuple[float, float, int]]
    test: list[TestRow]
    honest_scaler: ScalerFit
    shared_scaler: ScalerFit | None
    """The scaler fitted on all rows, where there is one."""
    batches: list[Batch]
    ranges: list[FeatureRange]
    collapsed: bool
    """Every test row reaches the model as the same numbers."""


class OpenLabSplit(OneSplitJob[OpenedSplit]):
    honest: Recipe
    """The pipeline to compare with. A recipe with no scaler is its own twin, so the twin will not do."""
    features: tuple[str, str]

    def compute(self, context: Context) -> OpenedSplit:
        dataset = context.dataset(self.recipe.dataset)
        built, honest = (open_split(recipe, dataset, self.entry) for recipe in (self.recipe, self.honest))
        names = built.table.columns.numbers
        for field, name in zip("xy", self.features, strict=True):
            if name not in names:
                message = f"There is no feature “{shorten(name)}”. Use {listing(names, joiner='or')}."
                raise RecipeError(message, field=field, value=name)
        plotted = [names.index(name) for name in self.features]
        train, test = built.model.before, built.model_input
        batch_of = batch_numbers(built.recipe.arrival, test)
        scaler, honest_scaler = _scaler(built), _scaler(honest)
        assert honest_scaler is not None
        is_shared = scaler is not None and scaler.test_before is None
        return OpenedSplit(
            seed=built.seed,
            classes=built.table.classes,
            train=[(x, y, label) for (x, y), label in zip(_points(train.X, plotted), train.y.tolist(), strict=True)],
            test=[
                TestRow(
                    row=row + 1, batch=batch, truth=truth, predicted=said, honest_predicted=due, at=at, honest_at=home
                )
                for row, batch, truth, said, due, at, home in zip(
                    test.ids,
                    batch_of,
                    built.truth,
                    built.predicted,
                    honest.predicted,
                    _points(test.X, plotted),
                    _points(honest.model_input.X, plotted),
                    strict=True,
                )
            ],
            honest_scaler=_numbers(honest_scaler.fitted, plotted),
            shared_scaler=_numbers(scaler.fitted, plotted) if scaler and is_shared else None,
            batches=_batches(built, honest, batch_of, plotted),
            ranges=[
                FeatureRange(name=name, train=(fitted.min(), fitted.max()), test=(arrived.min(), arrived.max()))
                for name, fitted, arrived in zip(names, train.X.T, test.X.T, strict=True)
            ],
            collapsed=len(test) > 1 and bool(np.all(test.X[0] == test.X)),
        )


def _scaler(trial: Trial) -> Visit | None:
    return next((visit for visit in trial.visits if isinstance(visit.step, Scaler)), None)


def _points(X: Array, plotted: list[int]) -> list[Point]:
    return [(x, y) for x, y in X[:, plotted].round(5).tolist()]


def _numbers(fitted: Fitted, plotted: list[int]) -> ScalerFit:
    (x, y), X = plotted, fitted.given.X
    numbers = {kind.label: (kind.values[x], kind.values[y]) for kind in fitted.block.learned(fitted)}
    widths = middle_width(X[:, plotted]) if isinstance(fitted.block, RobustScaler) else np.ptp(X[:, plotted], axis=0)
    return ScalerFit.model_validate({"rows": len(X), "numbers": numbers, "flat": (widths == 0).tolist()})


def middle_width(X: Array) -> Array:
    """Of each column. Where it is 0, a robust scaler holds 1 in its place."""
    width: Array = np.ptp(np.percentile(X, (25, 75), axis=0), axis=0)
    return width


def _batches(built: Trial, honest: Trial, batch_of: Array, plotted: list[int]) -> list[Batch]:
    scaler, batches = _scaler(built), []
    refits = built.refits(scaler) if scaler else []
    for number, name in enumerate(batch_names(built.recipe.arrival, built.test)):
        members = batch_of == number
        truth = built.truth[members]
        batches.append(
            Batch(
                name=name,
                rows=len(truth),
                right=int((built.predicted[members] == truth).sum()),
                honest_right=int((honest.predicted[members] == truth).sum()),
                classes=[built.table.classes[label] for label in np.unique(truth)],
                scaler=_numbers(refits[number], plotted) if refits else None,
            )
        )
    return batches
