"""The recipes that the lessons and their questions share."""

from typing import Any

from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import CrossValidate, Split, SplitMethod
from leaklab.engine.blocks.models import Knn, Logistic, Mlp, Svm
from leaklab.engine.blocks.prepare import SelectKBest
from leaklab.engine.blocks.scalers import SCALERS, MinMaxScaler, ScaleTarget, StandardScaler
from leaklab.engine.recipe import ArrivalMode, Recipe
from leaklab.lab.course.labs import LABS, ComparisonQuery, FitOn, ScalerUse

STRATIFIED = Split(method="stratified", test_size=0.3)
DECADES = [0.001, 0.01, 0.1, 1, 10, 100]
NETWORKS = 8
"""How many seeds the heater's network is trained with."""
FIRST_NETWORK_SEED = 14
"""With some seeds, a processor's rounding decides whether the unscaled network learns. With these it does not."""


def recipe(dataset: str, *steps: Block, **fields: Any) -> Recipe:
    return Recipe.model_validate({"dataset": dataset, "steps": steps, **fields})


def scaling(name: str) -> list[Block]:
    """The named scaler as a list of steps, which is empty for `none`."""
    return [] if name == "none" else [SCALERS[name].model_validate({})]


def penguins(fit_on: FitOn = "train", arrival: ArrivalMode = "all_at_once", batch_size: int = 10) -> Recipe:
    return LABS["penguins"].recipe(ComparisonQuery(), ScalerUse(fit_on, arrival), batch_size)


def penguins_with(scaler: str, model: Block | None = None) -> Recipe:
    return recipe("penguins", STRATIFIED, *scaling(scaler), model or Knn(), seed=1)


def cancer(*steps: Block, **fields: Any) -> Recipe:
    return recipe("cancer", Split(), *steps, **fields)


def search(*, inside: bool, grid: dict[str, list[Any]] | None = None, splits: int = 1, seed: int = 0) -> Recipe:
    """Min-max and an SVM, tuned by cross-validation, with the scaler inside or outside the folds."""
    folds = CrossValidate(grid=grid or {"svm.C": DECADES, "svm.gamma": DECADES})
    return cancer(*([folds, MinMaxScaler()] if inside else [MinMaxScaler(), folds]), Svm(), splits=splits, seed=seed)


def heater(*, inputs: bool, target: bool) -> Recipe:
    scalers = [*([StandardScaler()] if inputs else []), *([ScaleTarget()] if target else [])]
    network = Mlp(hidden_layer_sizes=(3, 3), activation="tanh", solver="lbfgs", max_iter=5000)
    return recipe("tclab", Split(test_size=0.2), *scalers, network, splits=NETWORKS, seed=FIRST_NETWORK_SEED)


def noise(*, select_first: bool, keep: int = 25) -> Recipe:
    start = [SelectKBest(k=keep), Split()] if select_first else [Split(), SelectKBest(k=keep)]
    return recipe("noise", *start, StandardScaler(), Logistic())


def noise_columns(columns: int) -> tuple[str, ...]:
    return tuple(f"x{i}" for i in range(columns))


def neighbours_on(dataset: str, method: SplitMethod, **fields: Any) -> Recipe:
    """A sound pipeline, in which only the way of splitting can be wrong."""
    return recipe(dataset, Split(method=method), StandardScaler(), Knn(), **fields)
