"""A recipe on one split: what every step was given, what it learned, and the score."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from leaklab.engine.blocks.base import Block, Fitted
from leaklab.engine.grid import Candidate
from leaklab.engine.guard import blaming, placing, quiet
from leaklab.engine.metrics import METRICS, Metric, MetricName
from leaklab.engine.recipe import ResolvedRecipe
from leaklab.engine.rows import Array, Rows, Table
from leaklab.engine.splitting import batch_numbers
from leaklab.errors import RecipeError
from leaklab.words import listing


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


def carry(recipe: ResolvedRecipe, visits: list[Visit], test: Rows, seed: int) -> Rows:
    """Take held-out rows through the steps that were fitted without them."""
    arriving = test
    for visit in visits:
        visit.test_before = test
        with blaming(visit.index, visit.step, test):
            test = visit.step.treat(visit.fitted, test, lambda: batch_numbers(recipe.arrival, arriving), seed)
        visit.test_after = test
    return test


@dataclass(eq=False)
class Trial:
    """`train` and `test` are the rows as the boundary cut them. `model_input` is the test rows at the model."""

    recipe: ResolvedRecipe
    seed: int
    train: Rows
    test: Rows
    visits: list[Visit]
    model_input: Rows
    search: Search | None = None
    _raw: Array | None = field(default=None, repr=False)

    @property
    def table(self) -> Table:
        return self.train.table

    @property
    def model(self) -> Visit:
        return self.visits[-1]

    @property
    def truth(self) -> Array:
        truth: Array = self.test.table.y[self.test.ids]
        return truth

    @property
    def plain_guess(self) -> float:
        """The commonest class of the training rows, or their mean."""
        labels = self.table.y[self.train.ids]
        return int(np.bincount(labels).argmax()) if self.table.classes else float(labels.mean())

    @cached_property
    def predicted(self) -> Array:
        """Class positions, or numbers in the target's own units."""
        predicted = predict_together([self])[0] if self._raw is None else self._raw
        for visit in reversed(self.visits):
            predicted = visit.step.restore(visit.fitted, predicted)
        return predicted

    def receive(self, rows: Rows) -> "Trial":
        """The same fitted steps, given other rows in place of the test rows."""
        visits = [replace(visit) for visit in self.visits]
        with quiet():
            model_input = carry(self.recipe, visits, rows, self.seed)
        return Trial(self.recipe, self.seed, self.train, rows, visits, model_input, self.search)

    def refits(self, visit: Visit) -> list[Fitted]:
        """What a step learned from each batch of test rows, where it was fitted on them afresh.

        A run scales thousands of batches in one call, so these are made only for a split that is opened.
        """
        test = visit.test_before
        if test is None or visit.step.treatment != "refit":
            return []
        batch_of = batch_numbers(self.recipe.arrival, test)
        with quiet(), blaming(visit.index, visit.step, test):
            batches = (test.take(np.flatnonzero(batch_of == batch)) for batch in range(batch_of.max() + 1))
            return [visit.step.fit(batch, self.seed) for batch in batches]

    def score(self, metric_name: MetricName | None = None) -> float:
        metric = METRICS[metric_name or self.recipe.metric]
        return self.score_of(self._confidence(metric) if metric.ranks else self.predicted, metric)

    def score_of(self, answers: Array, metric: Metric) -> float:
        score = metric.function(self.truth, answers, len(self.table.classes)) if np.isfinite(answers).all() else np.nan
        if abs(score) < 1e100:
            return score
        if len(self.test) < 2:
            raise RecipeError(
                f"{metric.title} needs two or more test rows. Hold more back, or score by mean absolute error.",
                field="metric",
            )
        raise RecipeError(
            "The predictions grew too large to score. Scale the columns and the target, or pick another model.",
            step=self.model.index,
        )

    def _confidence(self, metric: Metric) -> Array:
        """How strongly the model leans to each class, or with two classes to the second."""
        model, classes = self.model.fitted.estimator, self.table.classes
        for side, present in (("test", self.truth), ("training", model.classes_)):
            if lacking := [name for label, name in enumerate(classes) if label not in present]:
                self._refuse_ranking(metric, side, lacking)
        with blaming(self.model.index, self.model.step, self.model_input):
            confidence: Array = getattr(model, metric.asks(model, len(classes)))(self.model_input.X)
        return confidence[:, 1] if confidence.ndim == 2 and len(classes) == 2 else confidence

    def _refuse_ranking(self, metric: Metric, side: str, lacking: list[str]) -> None:
        sections, steps = self.recipe.sections, self.recipe.steps
        is_fold = sections.cross_validate is not None and (sections.split is None or self.search is None)
        boundary = sections.cross_validate if is_fold else sections.split
        can_stratify = not is_fold and self.recipe.first_method == "random"
        way_out = "Use fewer folds" if is_fold else "Use the stratified method" if can_stratify else "Use more rows"
        with placing(steps.index(boundary) if boundary else self.model.index):
            raise RecipeError(
                f"{metric.title} ranks each class against the others, but the {side} rows of one "
                f"{'fold of Cross-validate' if is_fold else 'Split'} have no {listing(lacking, joiner='or')}. "
                f"{way_out}, or pick another score."
            )


def predict_together(trials: Iterable[Trial]) -> list[Array]:
    """One `predict` for all the trials that share a fitted classifier. Each trial keeps its part.

    A regressor's last bits would depend on which other rows it is given.
    """
    by_model: dict[Fitted | Trial, list[Trial]] = {}
    for trial in trials:
        by_model.setdefault(trial.model.fitted if trial.table.classes else trial, []).append(trial)
    parts = []
    for sharing in by_model.values():
        fitted, inputs = sharing[0].model.fitted, [trial.model_input for trial in sharing]
        stacked = inputs[0].with_values(np.vstack([rows.X for rows in inputs])) if len(inputs) > 1 else inputs[0]
        with blaming(sharing[0].model.index, fitted.block, stacked):
            predicted = fitted.estimator.predict(stacked.X)
        start = 0
        for trial, rows in zip(sharing, inputs, strict=True):
            trial._raw = predicted[start : start + len(rows)]
            parts.append(trial._raw)
            start += len(rows)
    return parts
