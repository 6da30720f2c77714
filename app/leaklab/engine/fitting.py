"""Fits a recipe's steps, split by split. Recipes that start from the same rows share their work."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leaklab.engine.blocks.base import Block, Fitted
from leaklab.engine.grid import Candidate, candidates
from leaklab.engine.guard import blaming, placing
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import Placed, ResolvedRecipe
from leaklab.engine.rows import Rows
from leaklab.engine.splitting import Cut, fold_positions, split_positions
from leaklab.engine.trial import Search, Trial, Visit, carry


@dataclass(eq=False)
class Fitter:
    recipe: ResolvedRecipe
    rows: Rows
    on_fit: Callable[[], None] = lambda: None

    @cached_property
    def candidates(self) -> list[Candidate]:
        return candidates(self.recipe)

    @property
    def searches(self) -> bool:
        """With no split and no grid, the folds are the splits and there is nothing to search."""
        sections = self.recipe.sections
        return sections.cross_validate is not None and (sections.split is not None or bool(self.recipe.grid))

    @property
    def fits_per_entry(self) -> int:
        folds = self.recipe.sections.cross_validate
        return 1 + (folds.folds * len(self.candidates) if folds and self.searches else 0)

    def trial(self, entry: int) -> Trial:
        sections = self.recipe.sections
        seed = self.recipe.seed + (0 if self.recipe.folds_are_splits else entry)
        above, rows = self._fit(sections.above, self.rows, seed)
        train, test = self._hold_out(rows, entry, seed)
        between, inner = self._fit(sections.between, train, seed)
        search = self._search(above + between, inner, seed) if self.searches else None
        below, _ = self._fit(search.candidates[search.best].steps if search else sections.below, inner, seed)
        model_input = carry(self.recipe, between + below, test, seed)
        self.on_fit()
        return Trial(self.recipe, seed, train, test, above + between + below, model_input, search)

    def _fit(self, steps: Placed, rows: Rows, seed: int, *, keep_model: bool = True) -> tuple[list[Visit], Rows]:
        visits = []
        for index, step in steps:

            def fit(index: int = index, step: Block = step, rows: Rows = rows) -> Fitted:
                with blaming(index, step, rows):
                    return step.fit(rows, seed)

            shared = keep_model or step.kind != "model"
            fitted = rows.once(step.fit_key, seed if step.varies_by_seed(len(rows)) else None, fit) if shared else fit()
            visits.append(Visit(index, step, fitted, rows))
            rows = fitted.rows
        return visits, rows

    def _hold_out(self, rows: Rows, entry: int, seed: int) -> tuple[Rows, Rows]:
        split, at = self.recipe.sections.split, self.recipe.sections.first_boundary
        if at is None:
            return rows, rows
        if split is None:
            train, test = self._folds(rows)[entry]
            return rows.take(train), rows.take(test)

        varies_by = seed if split.shuffles else None

        def cut() -> tuple[Rows, Rows]:
            with placing(at):
                # Only resampling changes which rows reach the split; otherwise all recipes get the same cut.
                owner = self.rows if rows.ids is self.rows.ids else rows
                key = split.fit_key, "positions"
                train, test = owner.once(key, varies_by, lambda: split_positions(split, rows, seed))
            return rows.take(train), rows.take(test)

        return rows.once(split.fit_key, varies_by, cut)

    def _folds(self, rows: Rows) -> list[Cut]:
        sections = self.recipe.sections
        if (folds := sections.cross_validate) is None:
            return []
        with placing(self.recipe.steps.index(folds)):
            cuts = fold_positions(folds.folds, self.recipe.fold_method, rows)
        smallest = min(len(train) for train, _ in cuts)
        if not any(step.acts == "on_rows" for _, step in sections.below):
            for index, step in (placed for candidate in self.candidates for placed in candidate.steps):
                with placing(index):
                    step.check_training_size(smallest)
        return cuts

    def _search(self, outside: list[Visit], rows: Rows, seed: int) -> Search:
        scores: list[list[float]] = [[] for _ in self.candidates]
        first_folds, first_visits = list[Trial](), dict[int, Visit]()
        for train_positions, test_positions in self._folds(rows):
            train, test = rows.take(train_positions), rows.take(test_positions)
            for candidate, found in zip(self.candidates, scores, strict=True):
                inside, _ = self._fit(candidate.steps, train, seed, keep_model=False)
                trial = Trial(self.recipe, seed, train, test, outside + inside, carry(self.recipe, inside, test, seed))
                found.append(trial.score())
                first_folds = first_folds or [trial]
                first_visits = {visit.index: visit for visit in inside if not visit.fitted.is_idle} | first_visits
                self.on_fit()
        means = np.mean(scores, axis=1)
        best = int(np.argmax(means * METRICS[self.recipe.metric].sign))
        return Search(self.candidates, means.tolist(), best, first_folds[0], list(first_visits.values()))
