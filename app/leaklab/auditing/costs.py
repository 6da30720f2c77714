"""What each preprocessing mistake would do to the last step. The first four are the labs' wrong ways to scale."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from leaklab.auditing.plan import block, pipeline
from leaklab.auditing.report import AuditRequest, Cost, Costs
from leaklab.engine.blocks.base import Block
from leaklab.engine.dataset import Dataset
from leaklab.engine.recipe import Arrival, ArrivalMode, Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.result import Result
from leaklab.engine.run import Progress, run_many
from leaklab.errors import RecipeError
from leaklab.leaks.thresholds import LEAST_ROWS
from leaklab.words import count, shorten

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


def price_mistakes(request: AuditRequest, last: Recipe, dataset: Dataset, progress: Progress) -> Costs:
    """With the request's model, or else kNN: trees do not care how a column is scaled."""
    info, resolved = dataset.info, resolve(last, dataset.info)
    neighbours = block("knn", n_neighbors=1 if info.rows < LEAST_ROWS else 5)
    model = last.steps[-1] if request.model else neighbours
    method = resolved.sections.split.method if resolved.sections.split else "random"
    steps = pipeline(info, resolved.features, method, request.scaler, model)
    honest = last.changed(steps=steps)
    mistakes = [*_scaling(honest), *_others(honest, dataset)]
    with suppress(RecipeError):
        results = run_many([mistake.recipe for mistake in mistakes], dataset, progress)
        return Costs(costs=list(map(_cost, mistakes, results)), not_checked=[])
    # One of them cannot run on this table, so they go one by one.
    priced = Costs(costs=[], not_checked=[])
    for mistake in mistakes:
        try:
            priced.costs.append(_cost(mistake, run_many([mistake.recipe], dataset)[0]))
        except RecipeError as error:
            priced.not_checked.append(f"The cost of “{mistake.label}, {mistake.detail}”. {error.message}")
    return priced


def _scaling(honest: Recipe) -> Iterator[Mistake]:
    split, scaler, *rest = honest.steps
    yield Mistake(
        SCALING_CODES[0], "Scale on all rows", "before the split", honest.changed(steps=[scaler, split, *rest])
    )
    arrivals: dict[ArrivalMode, str] = {"all_at_once": "all at once"}
    if honest.group:
        arrivals["by_group"] = f"one {shorten(honest.group, 24)} at a time"
    elif honest.task == "classification":
        arrivals["by_class"] = "class by class"
    else:
        arrivals["batches"] = f"in batches of {Arrival().batch_size}"
    arrivals["one_at_a_time"] = "one at a time"
    refitting = honest.changed(steps=[split, scaler.changed(on_test="refit"), *rest])
    for code, (mode, detail) in zip(SCALING_CODES[1:], arrivals.items(), strict=True):
        yield Mistake(code, "Scale on the test rows", detail, refitting.changed(arrival=Arrival(mode=mode)))


def _others(honest: Recipe, dataset: Dataset) -> Iterator[Mistake]:
    split, scaler, *preparation, model = honest.steps
    resolved = resolve(honest, dataset.info)
    numbers = sum(dataset.info.by_name[name].type != "text" for name in resolved.features)
    filling = [step for step in preparation if step.block == "impute"]
    encoding = [step for step in preparation if step.block != "impute"]

    def mistake(code: str, label: str, detail: str, *steps: Block) -> Mistake:
        return Mistake(code, label, detail, honest.changed(steps=[*steps, model]))

    skipping = scaler.changed(on_test="skip")
    yield mistake("test_not_scaled", "Forget to scale", "the test rows", split, skipping, *preparation)
    if filling:
        yield mistake("impute_before_split", "Fill gaps", "before the split", *filling, split, scaler, *encoding)
    if numbers < len(resolved.features):
        steps = [block("target_encode"), split, scaler, *filling]
        yield mistake("encode_before_split", "Target encode", "before the split", *steps)
    if numbers > 1:
        kept = min(numbers // 2, MOST_SELECTED)
        steps = [*filling, block("select_k_best", k=kept), split, scaler, *encoding]
        yield mistake("select_before_split", f"Select {count(kept, 'feature')}", "before the split", *steps)
    if resolved.task == "classification":
        sizes = dataset.frame[resolved.target].value_counts()
        if sizes.max() >= UNEVEN * sizes.min() and sizes.max() * len(sizes) <= MOST_GROWTH * sizes.sum():
            steps = [block("oversample"), split, scaler, *preparation]
            yield mistake("oversample_before_split", "Oversample", "before the split", *steps)


def _cost(mistake: Mistake, result: Result) -> Cost:
    return Cost(
        **mistake._asdict(),
        tone=result.tone,
        mean=result.mean,
        honest_mean=result.honest_mean,
        baseline=result.baseline,
        scores=[split.score for split in result.splits],
        honest_scores=[split.honest_score for split in result.splits],
        verdict=result.verdict,
    )
