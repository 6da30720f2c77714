"""Two recipes side by side, judged as a recipe is against its twin."""

from pydantic import BaseModel, Field

from leaklab.engine.assembly import assemble
from leaklab.engine.dataset import Dataset
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import Recipe, ResolvedRecipe
from leaklab.engine.record import changed_predictions
from leaklab.engine.result import Result, Verdict
from leaklab.engine.run import JointRun, Progress
from leaklab.engine.trial import Trial
from leaklab.engine.verdict import SplitScores, between
from leaklab.errors import RecipeError


class Contrast(BaseModel):
    a: Result
    b: Result
    verdict: Verdict = Field(description="`a` against `b`.")


def compare(a: Recipe, b: Recipe, dataset: Dataset, progress: Progress | None = None) -> Contrast:
    joint, changed = JointRun([a, b], dataset), []
    _check_comparable(*joint.recipes)

    def count_changes(built: list[Trial]) -> None:
        if len(built) == 2:
            changed.append(changed_predictions(*built))

    results = [assemble(pairs, dataset.info) for pairs in joint.fit(progress=progress, on_split=count_changes)]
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
