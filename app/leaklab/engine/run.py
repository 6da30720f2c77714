"""`run(recipe, dataset)`: the one way that anything in the lab gets a score."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from itertools import count

from leaklab.engine.assembly import SplitPair, as_built, assemble
from leaklab.engine.dataset import Dataset
from leaklab.engine.fitting import Fitter
from leaklab.engine.guard import quiet
from leaklab.engine.metrics import METRICS, MetricName
from leaklab.engine.recipe import Recipe, ResolvedRecipe
from leaklab.engine.record import RunRecord, changed_predictions, outline_of, record_of
from leaklab.engine.resolve import resolve
from leaklab.engine.result import Result
from leaklab.engine.rows import Rows
from leaklab.engine.table import make_table
from leaklab.engine.trial import Trial, predict_together
from leaklab.engine.twin import fair_methods, honest_twin
from leaklab.errors import RecipeError

Progress = Callable[[float], None]
"""Called with the share of the work that is done, from 0 to 1."""
TABLE_FIELDS = [name for name in Recipe.model_fields if name not in ("steps", "arrival", "seed", "splits")]


def run(recipe: Recipe, dataset: Dataset, progress: Progress | None = None) -> Result:
    return run_many([recipe], dataset, progress)[0]


def run_many(recipes: Sequence[Recipe], dataset: Dataset, progress: Progress | None = None) -> list[Result]:
    """The results of separate runs, but sharing every split, fit and prediction that the recipes have in common."""
    return [assemble(pairs, dataset.info) for pairs in JointRun(recipes, dataset).fit(progress=progress)]


def record_runs(recipes: Sequence[Recipe], dataset: Dataset, progress: Progress | None = None) -> list[RunRecord]:
    """Without twins, for a caller that wants no verdict."""
    return [as_built(pairs) for pairs in JointRun(recipes, dataset, twins=False).fit(progress=progress)]


def open_split(recipe: Recipe, dataset: Dataset, entry: int = 0) -> Trial:
    """One entry of a run, with every fitted step and the rows before and after it."""
    with quiet():
        resolved = resolve(recipe, dataset.info)
        if not 0 <= entry < resolved.entries:
            message = f"There are {resolved.entries} splits. Pick one of those."
            raise RecipeError(message, field="split", value=entry + 1)
        trial = Fitter(resolved, make_table(dataset, resolved).rows()).trial(entry)
        predict_together([trial])
        return trial


class JointRun:
    """Recipes that run side by side, one split at a time. Recipes that would do the same work run once."""

    def __init__(self, recipes: Sequence[Recipe], dataset: Dataset, *, twins: bool = True) -> None:
        self._dataset = dataset
        self._starts: dict[Hashable, Rows] = {}
        self._fitters: dict[Hashable, Fitter] = {}
        self.recipes = [resolve(recipe, dataset.info) for recipe in recipes]
        self._built = [self._fitter(recipe) for recipe in self.recipes]
        self._twins = [self._twin(fitter) if twins else fitter for fitter in self._built]
        self._metrics = [
            tuple(dict.fromkeys([recipe.metric, *([_comparable_metric(recipe)] if twins else [])]))
            for recipe in self.recipes
        ]

    def fit(
        self,
        entries: Sequence[int] | None = None,
        progress: Progress | None = None,
        on_split: Callable[[list[Trial]], None] = lambda built: None,
    ) -> list[list[SplitPair]]:
        """For each recipe, those of these entries that it has. By default, all."""
        entries = range(max((one.entries for one in self.recipes), default=0)) if entries is None else entries
        due = {entry: [one for one in self._fitters.values() if entry < one.recipe.entries] for entry in entries}
        fits, done = sum(one.fits_per_entry for fitters in due.values() for one in fitters), count(1)
        for fitter in self._fitters.values():
            fitter.on_fit = (lambda: progress(min(next(done) / fits, 1))) if progress else lambda: None
        found: list[list[SplitPair]] = [[] for _ in self.recipes]
        with quiet():
            for entry, fitters in due.items():
                trials = {fitter: fitter.trial(entry) for fitter in fitters}
                predict_together(trials.values())
                for place, pair in self._pairs(entry, trials):
                    found[place].append(pair)
                on_split([trials[fitter] for fitter in self._built if fitter in trials])
        return found

    def _pairs(self, entry: int, trials: dict[Fitter, Trial]) -> Iterator[tuple[int, SplitPair]]:
        record = cache(record_of)
        for place, recipe in enumerate(self.recipes):
            if entry < recipe.entries:
                built, twin, metrics = trials[self._built[place]], trials[self._twins[place]], self._metrics[place]
                sides = record(built, metrics), record(twin, metrics)
                outline = outline_of(recipe, built, twin) if entry == 0 else None
                yield place, SplitPair(*sides, changed_predictions(built, twin), outline)

    def _fitter(self, recipe: ResolvedRecipe) -> Fitter:
        table = tuple(getattr(recipe, name) for name in TABLE_FIELDS)
        if table not in self._starts:
            with quiet():
                self._starts[table] = make_table(self._dataset, recipe).rows()
        key = (table, repr(recipe.steps), recipe.arrival if recipe.refits else None, recipe.seed, recipe.splits)
        return self._fitters.setdefault(key, Fitter(recipe, self._starts[table]))

    def _twin(self, built: Fitter) -> Fitter:
        return self._fitter(honest_twin(built.recipe, fair_methods(built.recipe, built.rows.table)))


def _comparable_metric(recipe: ResolvedRecipe) -> MetricName:
    """Resampling all rows changes the mix of classes in the test, and most scores move with that mix."""
    changes_mix = any(step.acts == "on_rows" for _, step in recipe.sections.above)
    return (changes_mix and METRICS[recipe.metric].with_any_mix) or recipe.metric
