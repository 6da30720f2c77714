"""One fitted pipeline, scored on several separate sets of held-back rows."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from leaklab.engine.dataset import Dataset
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import Recipe
from leaklab.engine.run import open_split


def score_in_parts(recipe: Recipe, dataset: Dataset, sizes: Sequence[int]) -> list[float]:
    """The first split's test rows are cut, in their order, into parts of these sizes. The metric must score labels."""
    trial = open_split(recipe, dataset)
    score, classes = METRICS[trial.recipe.metric].function, len(trial.table.classes)
    truth, ends = trial.truth, pairwise(accumulate(sizes, initial=0))
    return [score(truth[start:stop], trial.predicted[start:stop], classes) for start, stop in ends]
