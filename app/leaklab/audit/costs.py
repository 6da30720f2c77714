"""What each preprocessing mistake would do to this table. The first four are the labs' wrong ways to scale."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from leaklab.audit.bench import AuditRun, scores_of
from leaklab.audit.plan import block
from leaklab.audit.report import Cost
from leaklab.course.labs import five_ways, steps_for
from leaklab.engine.blocks.base import Block
from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.errors import RecipeError
from leaklab.engine.recipe import Arrival, ArrivalMode, Recipe
from leaklab.engine.result import Result
from leaklab.engine.words import count, shorten

SCALING_CODES = ("scale_before_split", "refit_all_at_once", "refit_in_groups", "refit_one_at_a_time")
MOST_SELECTED = 25
UNEVEN = 1.5
"""Nobody would oversample unless the largest class were this many times the smallest."""
MOST_GROWTH = 3


class Mistake(NamedTuple):
    code: str
    label: str
    detail: str
    recipe: Recipe


def price_mistakes(bench: AuditRun) -> tuple[list[Cost], list[str]]:
    """The costs, and a sentence for each mistake that could not be run."""
    mistakes = [*_scaling(bench), *_others(bench)]
    with suppress(RecipeError):
        results = bench.run(*(mistake.recipe for mistake in mistakes))
        return [_cost(bench, *pair) for pair in zip(mistakes, results, strict=True)], []
    # One of them cannot run on this table, so they go one by one.
    costs, failures = [], []
    for mistake in mistakes:
        try:
            costs.append(_cost(bench, mistake, bench.run(mistake.recipe)[0]))
        except RecipeError as error:
            failures.append(f"The cost of “{mistake.label}, {mistake.detail}”. {error.message}")
    return costs, failures


def brief(recipe: Recipe, info: DatasetInfo) -> Recipe:
    """Without its list of features where that is the default one, so that it fits in a link."""
    taken = (recipe.target, recipe.subject, recipe.time)
    return (
        recipe.changed(features=None)
        if recipe.features == tuple(n for n in info.features if n not in taken)
        else recipe
    )


def _scaling(bench: AuditRun) -> Iterator[Mistake]:
    honest, roles = bench.recipe(), bench.plan.roles
    split, scaler, *preparation, model = honest.steps
    grouped: ArrivalMode = "by_group" if roles.group else "by_class" if roles.task == "classification" else "batches"
    words = {
        "all_at_once": "all at once",
        "by_group": f"one {shorten(roles.group or '', 24)} at a time",
        "by_class": "class by class",
        "batches": f"in batches of {Arrival().batch_size}",
        "one_at_a_time": "one at a time",
    }
    for code, way in zip(SCALING_CODES, five_ways(grouped)[1:], strict=True):
        steps = [*steps_for(way.fit_on, split, scaler, model)[:-1], *preparation, model]
        recipe = honest.changed(steps=steps, arrival=Arrival(mode=way.arrival))
        if way.fit_on == "all":
            yield Mistake(code, "Scale on all rows", "before the split", recipe)
        else:
            yield Mistake(code, "Scale on the test rows", words[way.arrival], recipe)


def _others(bench: AuditRun) -> Iterator[Mistake]:
    honest = bench.recipe()
    split, scaler, *preparation, model = honest.steps
    columns = [bench.plan.info.by_name[name] for name in bench.features]
    numbers = sum(column.type != "text" for column in columns)
    filling = [step for step in preparation if step.block == "impute"]
    encoding = [step for step in preparation if step.block != "impute"]

    def mistake(code: str, label: str, detail: str, *steps: Block) -> Mistake:
        return Mistake(code, label, detail, honest.changed(steps=[*steps, model]))

    skipping = scaler.changed(on_test="skip")
    yield mistake("test_not_scaled", "Forget to scale", "the test rows", split, skipping, *preparation)
    if filling:
        yield mistake("impute_before_split", "Fill gaps", "before the split", *filling, split, scaler, *encoding)
    if numbers < len(columns):
        steps = [block("target_encode"), split, scaler, *filling]
        yield mistake("encode_before_split", "Target encode", "before the split", *steps)
    if numbers > 1:
        kept = min(numbers // 2, MOST_SELECTED)
        steps = [*filling, block("select_k_best", k=kept), split, scaler, *encoding]
        yield mistake("select_before_split", f"Select {count(kept, 'feature')}", "before the split", *steps)
    if bench.table.classes:
        sizes = np.bincount(bench.table.y)
        if sizes.max() >= UNEVEN * sizes.min() and sizes.max() * len(sizes) <= MOST_GROWTH * sizes.sum():
            steps = [block("oversample"), split, scaler, *preparation]
            yield mistake("oversample_before_split", "Oversample", "before the split", *steps)


def _cost(bench: AuditRun, mistake: Mistake, result: Result) -> Cost:
    return Cost(
        code=mistake.code,
        label=mistake.label,
        detail=mistake.detail,
        tone=result.tone,
        mean=result.mean,
        honest_mean=result.honest_mean,
        baseline=result.baseline,
        scores=scores_of(result),
        honest_scores=[split.honest_score for split in result.splits],
        verdict=result.verdict,
        recipe=brief(mistake.recipe, bench.plan.info),
    )
