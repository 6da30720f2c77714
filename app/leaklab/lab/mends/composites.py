"""Estimators that hold others: pipelines, column transformers and searches."""

from copy import copy
from typing import Any, Literal, Self

from leaklab.lab.mends import terms
from leaklab.lab.mends.estimators import Choices, Predicted, ScriptEstimator, SingleStep, values_in
from leaklab.lab.mends.terms import Searching, StuckError
from leaklab.lab.mends.values import (
    FrameValue,
    MatrixValue,
    RowData,
    ScriptState,
    VectorValue,
    same_rows,
)
from leaklab.words import listing


class StepChain(ScriptEstimator):
    name = "Pipeline"

    def __init__(self, steps: dict[str, ScriptEstimator], *, takes_samplers: bool) -> None:
        self.steps = steps
        if not steps or len(set(map(id, steps.values()))) < len(steps):
            raise StuckError("Give a pipeline at least one step, and each only once.")
        if not takes_samplers and any(map(_resamples, steps.values())):
            raise StuckError("scikit-learn's pipeline takes no step that adds rows. Import it from imblearn.pipeline.")

    def clone(self) -> Self:
        other = copy(self)
        other.steps = {name: step.clone() for name, step in self.steps.items()}
        return other

    def picked(self, choices: Choices) -> Self:
        other, (name, last) = copy(self), [*self.steps.items()][-1]
        other.steps = self.steps | {name: last.picked(choices)}
        return other

    @property
    def last(self) -> ScriptEstimator:
        return [*self.steps.values()][-1].last

    def named(self, key: str) -> tuple[SingleStep, str]:
        if (name := key.partition("__")[0]) not in self.steps or name == key:
            raise StuckError(f"This pipeline has no setting “{key}”. Its steps are {listing(self.steps)}.")
        return self.steps[name].named(key.partition("__")[2])

    def _up_to_the_last(
        self, state: ScriptState, X: RowData, y: VectorValue | None, search: Searching | None
    ) -> tuple[ScriptEstimator, RowData, VectorValue | None]:
        *first, last = self.steps.values()
        for step in first:
            state.now = state.now._replace(turn=state.now.turn + 1)
            if isinstance(step, SingleStep) and _resamples(step):
                X, y = step.resample(state, X, y, search)
            else:
                X = step.fit_transform(state, X, y, search)
        state.now = state.now._replace(turn=state.now.turn + 1)
        return last, X, y

    def fit(self, state: ScriptState, X: RowData, y: VectorValue | None, search: Searching | None = None) -> None:
        last, X, y = self._up_to_the_last(state, X, y, search)
        last.fit(state, X, y, search)

    def fit_transform(
        self, state: ScriptState, X: RowData, y: VectorValue | None, search: Searching | None = None
    ) -> RowData:
        last, X, y = self._up_to_the_last(state, X, y, search)
        return last.fit_transform(state, X, y, search)

    def _through(self, state: ScriptState, X: RowData) -> RowData:
        for step in [*self.steps.values()][:-1]:
            X = X if _resamples(step) else step.transform(state, X)
        return X

    def transform(self, state: ScriptState, X: RowData, *, cross_fitted: bool = False) -> RowData:
        return [*self.steps.values()][-1].transform(state, self._through(state, X))

    def predict(self, state: ScriptState, X: RowData) -> Predicted:
        return [*self.steps.values()][-1].predict(state, self._through(state, X))


def _resamples(step: ScriptEstimator) -> bool:
    return isinstance(step, SingleStep) and step.block.acts == "on_rows"


class ByColumns(ScriptEstimator):
    name = "ColumnTransformer"
    DENSE_FROM = 0.3

    def __init__(
        self, parts: list[tuple[ScriptEstimator | None, list[str]]], remainder: Literal["drop", "passthrough"]
    ) -> None:
        self.parts, self.remainder = parts, remainder
        self.fitted: list[tuple[ScriptEstimator | None, list[str]]] = []

    def clone(self) -> Self:
        return type(self)(self.parts, self.remainder)

    def fit(self, state: ScriptState, X: RowData, y: VectorValue | None, search: Searching | None = None) -> None:
        self.fit_transform(state, X, y, search)

    def fit_transform(
        self, state: ScriptState, X: RowData, y: VectorValue | None, search: Searching | None = None
    ) -> RowData:
        table, taken = self._table(X), {name for _, names in self.parts for name in names}
        rest = [name for name in table.columns if name not in taken and self.remainder == "passthrough"]
        self.fitted = [(step and step.clone(), names) for step, names in [*self.parts, (None, rest)] if names]
        made = [
            step.fit_transform(state, table.take(names), y, search) if step else table.take(names)
            for step, names in self.fitted
        ]
        return self._joined(state, made)

    def transform(self, state: ScriptState, X: RowData, *, cross_fitted: bool = False) -> RowData:
        if not self.fitted:
            raise StuckError("This ColumnTransformer has not been fitted yet. Fit it first.")
        table = self._table(X)
        return self._joined(
            state,
            [step.transform(state, table.take(names)) if step else table.take(names) for step, names in self.fitted],
        )

    def _table(self, X: RowData) -> FrameValue:
        if not isinstance(X, FrameValue):
            raise StuckError("A ColumnTransformer picks columns by name, and these have none. Move it further up.")
        return X

    def _joined(self, state: ScriptState, parts: list[RowData]) -> RowData:
        made = MatrixValue.of(parts[0].rows, tuple(column for part in parts for column in part.terms))
        sparse = [part for part in parts if getattr(part, "is_sparse", False)]
        hot = [
            one
            for part in sparse
            for column in part.terms
            if isinstance(column, terms.Output)
            for one in column.applied.inputs
        ]
        dense = sum(len(part.terms) for part in parts if part not in sparse)
        made.is_sparse = dense + len(hot) <= self.DENSE_FROM * (dense + sum(values_in(state, one) for one in hot))
        return made


class GridSearching(ScriptEstimator):
    name = "GridSearchCV"

    def __init__(self, model: ScriptEstimator, grid: dict[str, list[Any]], folds: Any, metric: str | None) -> None:
        self.model, self.grid, self.folds, self.metric = model, grid, folds, metric
        self.best: ScriptEstimator | None = None
        self.search: Searching | None = None

    def clone(self) -> Self:
        return type(self)(self.model, self.grid, self.folds, self.metric)

    @property
    def last(self) -> ScriptEstimator:
        return self.model.last

    def fit(
        self,
        state: ScriptState,
        X: RowData,
        y: VectorValue | None,
        search: Searching | None = None,
        groups: VectorValue | None = None,
    ) -> None:
        best, grid = self.model.clone(), {}
        for key, values in self.grid.items():
            step, setting = best.named(key)
            for value in reversed(values):
                step.change(state, {setting: value})
            grid[step.block.block, setting] = values
        cut = self.folds(state, self, X, groups)
        self.search = Searching(X.rows, cut, grid, self.metric, when=state.now)
        try_on_folds(state, best, X, y, cut)
        best = best.picked((self.search,))
        best.fit(state, X, y, self.search)
        self.best = best

    def fitted(self) -> tuple[ScriptEstimator, Searching]:
        if self.best is None or self.search is None:
            raise StuckError("The search has not been fitted yet, so it has no best. Fit it first.")
        return self.best, self.search

    def predict(self, state: ScriptState, X: RowData) -> Predicted:
        return self.fitted()[0].predict(state, X)


def try_on_folds(
    state: ScriptState, model: ScriptEstimator, X: RowData, y: VectorValue | None, cut: terms.Cutting
) -> Predicted:
    if y is None:
        raise StuckError("This needs the answers too. Give it y.")
    same_rows(X, y)
    train, test = (terms.CutSide(X.rows, cut, is_second, when=state.now) for is_second in (False, True))
    fresh = model.clone()
    fresh.fit(state, X.on_rows(train), y.on_rows(train))
    return fresh.predict(state, X.on_rows(test))
