"""Runs a recipe on one split, and keeps what every step was given."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from leaklab.engine.arrival import batch_numbers
from leaklab.engine.blocks.base import Block, Fitted, Transform
from leaklab.engine.blocks.models import Model
from leaklab.engine.blocks.prepare import Oversample
from leaklab.engine.blocks.scalers import ScaleTarget
from leaklab.engine.errors import RecipeError
from leaklab.engine.grid import Candidate, candidates
from leaklab.engine.guard import blaming
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import Placed, Recipe
from leaklab.engine.rows import Array, Rows
from leaklab.engine.splitting import Cut, fold_positions, split_positions
from leaklab.engine.table import Table


@dataclass(eq=False)
class Visit:
    """One step's part in a trial. Above the boundary no rows are held out yet, so `test_before` is None."""

    index: int
    step: Block
    fitted: Fitted
    before: Rows
    test_before: Rows | None = None
    test_after: Rows | None = None


@dataclass(eq=False)
class Search:
    """A cross-validation: each candidate's mean score, and the trial of the first fold."""

    candidates: list[Candidate]
    scores: list[float]
    best: int
    first_fold: "Trial"
    first_visits: list[Visit]
    """One visit of each step that any candidate has, from the first fold."""


@dataclass(eq=False)
class Trial:
    """`train` and `test` are the rows as the boundary cut them. `model_input` is the test rows at the model."""

    recipe: Recipe
    table: Table
    seed: int
    train: Rows
    test: Rows
    visits: list[Visit]
    model_input: Rows
    search: Search | None = None
    _raw: Array | None = field(default=None, repr=False)

    @property
    def model(self) -> Visit:
        return self.visits[-1]

    @property
    def truth(self) -> Array:
        truth: Array = self.table.y[self.test.ids]
        return truth

    @cached_property
    def predicted(self) -> Array:
        """Class positions, or numbers in the target's own units."""
        if self._raw is None:
            predict_together([self])
        assert self._raw is not None
        predicted = self._raw
        for visit in self.visits:
            if isinstance(visit.step, ScaleTarget):
                predicted = visit.fitted.estimator.inverse_transform(predicted[:, None])[:, 0]
        return predicted

    def score(self, predicted: Array | None = None) -> float:
        assert self.recipe.metric is not None
        metric = METRICS[self.recipe.metric]
        predicted = self.predicted if predicted is None else predicted
        score = (
            metric.function(self.truth, predicted, len(self.table.classes)) if np.isfinite(predicted).all() else np.nan
        )
        if abs(score) < 1e100:
            return score
        if len(self.test) < 2:
            raise RecipeError(
                f"{metric.title} needs two or more test rows. Hold more back, or use mae.", field="metric"
            )
        raise RecipeError(
            "The predictions grew too large to score. Scale the columns and the target, or pick another model.",
            step=self.model.index,
        )


def predict_together(trials: Iterable[Trial]) -> None:
    """One `predict` for all the trials that share a fitted model."""
    by_model: dict[Fitted, list[Trial]] = {}
    for trial in trials:
        by_model.setdefault(trial.model.fitted, []).append(trial)
    for fitted, sharing in by_model.items():
        inputs = [trial.model_input for trial in sharing]
        stacked = inputs[0]
        if len(inputs) > 1:
            stacked = Rows(np.vstack([rows.X for rows in inputs]), stacked.y, stacked.ids, stacked.columns)
        with blaming(sharing[0].model.index, fitted.block, stacked):
            assert isinstance(fitted.block, Model)
            predicted = fitted.block.predict(fitted, stacked.X)
        start = 0
        for trial, rows in zip(sharing, inputs, strict=True):
            trial._raw = predicted[start : start + len(rows)]
            start += len(rows)


@dataclass(eq=False)
class Trials:
    """Makes the trials of one resolved recipe. Recipes that are given the same `rows` share their work."""

    recipe: Recipe
    table: Table
    rows: Rows
    on_fit: Callable[[], None] = lambda: None

    @cached_property
    def candidates(self) -> list[Candidate]:
        return candidates(self.recipe)

    @property
    def searches(self) -> bool:
        """With no split and no grid, the folds are the splits and there is nothing to search."""
        folds = self.recipe.layout.cross_validate
        return folds is not None and (self.recipe.layout.split is not None or bool(folds.grid))

    @property
    def fits_per_entry(self) -> int:
        folds = self.recipe.layout.cross_validate
        return 1 + (folds.folds * len(self.candidates) if folds and self.searches else 0)

    def make(self, entry: int) -> Trial:
        layout = self.recipe.layout
        seed = self.recipe.seed + (0 if self.recipe.folds_are_splits else entry)
        above, rows = self._fit(layout.above, self.rows, seed)
        train, test = self._hold_out(rows, entry, seed)
        between, inner = self._fit(layout.between, train, seed)
        search = self._search(above + between, inner, seed) if self.searches else None
        below, _ = self._fit(search.candidates[search.best].steps if search else layout.below, inner, seed)
        model_input = self._carry(between + below, test, seed)
        self.on_fit()
        return Trial(self.recipe, self.table, seed, train, test, above + between + below, model_input, search)

    def _fit(self, steps: Placed, rows: Rows, seed: int, *, keep_model: bool = True) -> tuple[list[Visit], Rows]:
        visits = []
        for index, step in steps:

            def fit(index: int = index, step: Block = step, rows: Rows = rows) -> Fitted:
                with blaming(index, step, rows):
                    return _fit_noting_convergence(step, rows, self.table, seed)

            shared = keep_model or not isinstance(step, Model)
            fitted = rows.once(step.fit_key, seed if step.seeded else None, fit) if shared else fit()
            visits.append(Visit(index, step, fitted, rows))
            rows = fitted.rows
        return visits, rows

    def _hold_out(self, rows: Rows, entry: int, seed: int) -> tuple[Rows, Rows]:
        split, at = self.recipe.layout.split, self.recipe.layout.first_boundary
        if at is None:
            return rows, rows
        if split is None:
            train, test = self._folds(rows)[entry]
            return rows.take(train), rows.take(test)

        varies_by = None if split.method == "by_time" else seed

        def positions() -> Cut:
            return split_positions(split, rows.ids, self.table, seed)

        def cut() -> tuple[Rows, Rows]:
            with blaming(at, split, rows):
                # Only oversampling changes which rows reach the split; otherwise all recipes get the same cut.
                owner = self.rows if rows.ids is self.rows.ids else rows
                train, test = owner.once((split.fit_key, "positions"), varies_by, positions)
            return rows.take(train), rows.take(test)

        return rows.once(split.fit_key, varies_by, cut)

    def _folds(self, rows: Rows) -> list[Cut]:
        layout = self.recipe.layout
        assert layout.cross_validate is not None
        with blaming(self.recipe.steps.index(layout.cross_validate), layout.cross_validate, rows):
            cuts = fold_positions(layout.cross_validate, layout.split, rows.ids, self.table)
        smallest = min(len(train) for train, _ in cuts)
        if not any(isinstance(step, Oversample) for _, step in layout.below):
            for index, step in (placed for candidate in self.candidates for placed in candidate.steps):
                if isinstance(step, Model):
                    with blaming(index, step, rows):
                        step.check_training_size(smallest)
        return cuts

    def _search(self, outside: list[Visit], rows: Rows, seed: int) -> Search:
        scores: list[list[float]] = [[] for _ in self.candidates]
        first_fold, first_visits = None, dict[int, Visit]()
        for train_positions, test_positions in self._folds(rows):
            train, test = rows.take(train_positions), rows.take(test_positions)
            for candidate, found in zip(self.candidates, scores, strict=True):
                inside, _ = self._fit(candidate.steps, train, seed, keep_model=False)
                trial = Trial(
                    self.recipe, self.table, seed, train, test, outside + inside, self._carry(inside, test, seed)
                )
                found.append(trial.score())
                first_fold = first_fold or trial
                first_visits = {visit.index: visit for visit in inside} | first_visits
                self.on_fit()
        assert first_fold is not None and self.recipe.metric is not None
        means = np.mean(scores, axis=1)
        best = int(np.argmax(means * METRICS[self.recipe.metric].sign))
        return Search(self.candidates, means.tolist(), best, first_fold, list(first_visits.values()))

    def _carry(self, visits: list[Visit], test: Rows, seed: int) -> Rows:
        """Take held-out rows through the steps that were fitted without them."""
        for visit in visits:
            visit.test_before = test
            with blaming(visit.index, visit.step, test):
                test = visit.test_after = self._treat(visit, test, seed)
        return test

    def _treat(self, visit: Visit, test: Rows, seed: int) -> Rows:
        step, fitted = visit.step, visit.fitted
        if isinstance(step, ScaleTarget):
            return Rows(test.X, fitted.estimator.transform(test.y[:, None])[:, 0], test.ids, test.columns)
        if not isinstance(step, Transform):
            return test
        if step.on_test == "transform":
            return test.once(fitted, seed, lambda: step.transform(fitted, test))
        if step.on_test == "refit":
            batch_of = batch_numbers(self.recipe.arrival, test.ids, self.table)
            return step.refit(fitted, test, batch_of, self.table.task, seed)
        if test.columns != fitted.rows.columns:
            raise RecipeError(
                f"{step.title} changed the training columns, so test rows cannot skip it. "
                "Set “On test rows” to transform."
            )
        return test


def _fit_noting_convergence(step: Block, rows: Rows, table: Table, seed: int) -> Fitted:
    rounds: Any = getattr(step, "max_iter", None)
    if rounds is None:
        return step.fit(rows, table.task, seed)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        fitted = step.fit(rows, table.task, seed)
    if any(issubclass(warning.category, ConvergenceWarning) for warning in caught):
        fitted.notes["not_converged"] = (
            f"{step.title} did not converge: training stopped before it had settled (max_iter is {rounds}). "
            "Scale the columns, or allow more rounds."
        )
    return fitted
