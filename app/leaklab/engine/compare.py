"""Two recipes side by side, judged as a recipe is against its twin."""

from pydantic import BaseModel, Field

from leaklab.engine.dataset import Dataset
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import Recipe, ResolvedRecipe
from leaklab.engine.record import changed_predictions
from leaklab.engine.result import Result, Verdict
from leaklab.engine.run import JointRun, Progress
from leaklab.engine.verdict import SplitScores, between
from leaklab.errors import RecipeError


class Contrast(BaseModel):
    a: Result
    b: Result
    verdict: Verdict = Field(description="`a` against `b`.")


def compare(a: Recipe, b: Recipe, dataset: Dataset, progress: Progress | None = None) -> Contrast:
    batch = JointRun(dataset, progress)
    first, second = batch.add_with_twin(a), batch.add_with_twin(b)
    _check_comparable(first[0], second[0])
    batch.run()
    results = batch.result(*first), batch.result(*second)
    records = first[1], second[1]
    same_rows = len({record.fitter.rows.table.source_rows.tobytes() for record in records}) == 1
    pairs = zip(records[0].splits, records[1].splits, strict=False)
    changed = [changed_predictions(*pair) for pair in pairs] if same_rows else [None]
    these, those = map(SplitScores.of, results)
    return Contrast(a=results[0], b=results[1], verdict=between(these, those, METRICS[results[0].metric], changed))


def compare_results(a: Result, b: Result) -> Verdict:
    """For results that are already there. Their predictions are gone, so `changed` is null."""
    _check_comparable(a.recipe, b.recipe)
    return between(SplitScores.of(a), SplitScores.of(b), METRICS[a.metric], [None])


def _check_comparable(a: ResolvedRecipe, b: ResolvedRecipe) -> None:
    for field, one, other in (("target", a.target, b.target), ("metric", a.metric, b.metric)):
        if one != other:
            raise RecipeError(
                f"One recipe's {field} is {one} and the other's is {other}. Make them equal.", field=field
            )
    if a.entries != b.entries and min(a.entries, b.entries) > 1:
        raise RecipeError(
            f"Scores are compared split by split, but one recipe has {a.entries} and the other {b.entries}. "
            "Give both the same number.",
            field="splits",
        )
