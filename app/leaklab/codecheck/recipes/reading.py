"""The recipe for one of the code's tests. It is a plain dict, so that nothing here needs scikit-learn."""

from dataclasses import replace
from typing import Any

from leaklab.codecheck import rows as sets
from leaklab.codecheck.evaluation import Evaluation
from leaklab.codecheck.judging import Judge
from leaklab.codecheck.knowledge import blocks, functions
from leaklab.codecheck.parsing import Cell
from leaklab.codecheck.recipes.boundaries import (
    folds_block,
    grid_of,
    looped_grid,
    name_subject,
    seeds,
    split_block,
)
from leaklab.codecheck.recipes.notes import RecipeDraft
from leaklab.codecheck.recipes.row_choice import name_rows
from leaklab.codecheck.recipes.steps import RecipeStep, from_class, name_of, steps_of
from leaklab.codecheck.row_order import is_out_of_order, time_column
from leaklab.codecheck.rows import Cut
from leaklab.codecheck.trace import LEARNING, RESAMPLING, Event, Kind, Trace
from leaklab.codecheck.values import Call, Data, Entries, Estimator, Value, constant
from leaklab.words import listing

MOST_STEPS, MOST_EVENTS = 16, 400


def read_recipe(judge: Judge, cells: list[Cell], script: str) -> RecipeDraft:
    reading, trace = RecipeDraft(cells, script), judge.trace
    if (main := _main_trial(judge)) is None:
        reading.note("no_model")
        return reading
    outer, inner = _both_trials(judge, main)
    evaluation = inner or main
    fit = evaluation.prediction.fits[-1]
    if (model := from_class(evaluation.prediction.model.call, fit.event, reading)) is None or model[
        "block"
    ] not in blocks.MODELS:
        reading.note("other_model", fit.event.site, name_of(fit.event))
        return reading
    if fit.features.total.bit_count() > MOST_EVENTS:
        reading.note("too_long", None, MOST_STEPS)
        return reading
    for fault in judge.faults.values():
        if fault.code == "scored_on_training_rows" and fault.evaluation.held_out:
            reading.note("met_before", fault.site)
    name = name_of(fit.event)
    if len({name_of(each.prediction.fits[-1].event) for each in judge.evaluations}) > 1:
        reading.note("one_of_many", fit.event.site, name)
    classifies = name.endswith("Classifier") or name in blocks.CLASSIFIERS
    roles: dict[str, Any] = {"task": "classification" if classifies else "regression"}
    steps = steps_of(trace, fit.features.total, fit.features.names, evaluation.target | _labels(evaluation), reading)
    steps = sorted(
        [*steps, *_target_steps(trace, evaluation, reading)], key=lambda step: max(step.order, step.event.number)
    )
    for step in steps:
        _treat_test_rows(step, [each for each in (inner, outer) if each], trace, roles, reading)
    if model["block"] in blocks.MIND_ORDER and any("columns" in step.block and not step.event.branch for step in steps):
        reading.note("order")
    steps.append(RecipeStep(fit.event, model))
    _name_columns(evaluation, steps, trace, roles, reading)
    _name_metric(outer or evaluation, roles, reading)
    for step in steps:
        if step.order >= 0:
            step.event = replace(step.event, rows=trace.events[step.order].rows)
    placed = [step.block for step in steps if not step.floats]
    fixed = [step for step in steps if not step.floats]
    last = 0
    grid = looped_grid(steps, inner.boundary if inner else None, trace, reading)
    if inner and inner.boundary:
        folds = folds_block(inner.boundary, inner, classifies, trace, roles, reading)
        search = next(
            (
                each.prediction.search
                for each in judge.evaluations
                if each.prediction.search and each.prediction.model.call is evaluation.prediction.model.call
            ),
            None,
        )
        grid |= grid_of(search, steps, evaluation, reading) if search else {}
        folds |= {"grid": grid} if grid else {}
        placed.insert(last := _first_below(fixed, inner.boundary), folds)
        last += 1
    if outer and (outer.boundary or outer.held_out):
        at = _first_below(fixed, outer.boundary) if outer.boundary else _first_within(fixed, outer)
        at = min(at, last - 1) if last else at
        placed.insert(at, split_block(outer.boundary, outer, trace, roles, reading))
        last = max(last + bool(inner), at + 1)
    # Text is encoded after its gaps are filled.
    last = max([last, *(at + 1 for at, block in enumerate(placed) if block["block"] == "impute")])
    last = min(last, next(at for at, block in enumerate(placed) if block is model))
    placed[last:last] = [step.block for step in steps if step.floats]
    name_rows(outer or evaluation, trace, roles, reading)
    if "seed" not in roles:
        calls = [step.event.estimator.call for step in steps if step.event.estimator]
        calls += [value.call for call in calls for value in call.values if isinstance(value, Estimator)]
        given = (seeds(call.get(None, "random_state") or _sampler_seed(call)) for call in calls)
        roles |= next(filter(None, given), {})
    if len(placed) > MOST_STEPS:
        reading.note("too_long", None, MOST_STEPS)
    else:
        reading.recipe = roles | {"steps": placed}
    return reading


def _sampler_seed(call: Call) -> Value | None:
    settings = call.get(None, "kw_args")
    return settings.entries.get("seed") if isinstance(settings, Entries) else None


def _main_trial(judge: Judge) -> Evaluation | None:
    """The last test of a model that the builder has, and one with a mistake if there is any."""
    spoiled = sum({fault.event.bit for fault in judge.faults.values()})

    def merit(evaluation: Evaluation) -> tuple[bool, ...]:
        name, fit = evaluation.prediction.model.call.name, evaluation.prediction.fits[-1]
        at_fault = bool((evaluation.shaped | fit.event.bit) & spoiled)
        known = name in blocks.SAME or name in blocks.ALIKE
        return (
            known,
            evaluation.scored,
            not evaluation.prediction.quiet,
            at_fault,
            evaluation.held_out or bool(evaluation.boundary),
            name in blocks.SAME,
        )

    return max(reversed(judge.evaluations), key=merit, default=None)


def _both_trials(judge: Judge, main: Evaluation) -> tuple[Evaluation | None, Evaluation | None]:
    """The same model's test on a split, and in folds."""
    same = [each for each in judge.evaluations if each.prediction.model.call.node is main.prediction.model.call.node]
    if main.in_folds:
        outer = (each for each in reversed(same) if not each.in_folds and each.scored and each.boundary)
        return next(outer, None), main
    inner = (each for each in reversed(same) if each.in_folds and sets.within(each.test, main.train))
    return main, next(inner, None)


def _first_below(steps: list[RecipeStep], cut: Cut) -> int:
    def is_below(event: Event) -> bool:
        sides = [each for each, _ in sets.sides_of(event.rows)]
        return cut in sides or (
            cut.kind == "span" and any(each.kind == "span" and each.stop == cut.start for each in sides)
        )

    return next((at for at, step in enumerate(steps) if is_below(step.event)), len(steps))


def _first_within(steps: list[RecipeStep], evaluation: Evaluation) -> int:
    return next((at for at, step in enumerate(steps) if sets.within(step.event.rows, evaluation.train)), len(steps))


def _labels(evaluation: Evaluation) -> set[str]:
    return {"label"} if evaluation.target else set()


def _target_steps(trace: Trace, evaluation: Evaluation, reading: RecipeDraft) -> list[RecipeStep]:
    steps = []
    own = evaluation.labels.total & ~evaluation.prediction.fits[-1].features.total if evaluation.labels else 0
    for event in trace.each(own):
        if scaler := blocks.TARGET_SCALERS.get(blocks.SAME.get(name_of(event), "")):
            steps.append(RecipeStep(event, {"block": "scale_target", "scaler": scaler}))
        elif event.kind not in (Kind.CATEGORIES, Kind.TIDY, Kind.LOOP, Kind.UNSEEN, *RESAMPLING):
            reading.note("by_hand", event.site)
    return steps


def _treat_test_rows(
    step: RecipeStep, evaluations: list[Evaluation], trace: Trace, roles: dict[str, Any], reading: RecipeDraft
) -> None:
    event = step.event
    if step.block["block"] in ("rolling", "oversample", "smote", "scale_target") or step.floats:
        return
    for evaluation in evaluations:
        given, taught = evaluation.prediction.features.total, evaluation.prediction.model_shaped
        if not taught & event.bit or not evaluation.held_out:
            continue
        only_on_test = trace.each(given & ~taught & trace.of_kind(*LEARNING, Kind.CATEGORIES, Kind.FIXED))
        # A mean of the training rows, such as the one that an unseen group gets, is no refit.
        own = [each for each in only_on_test if each.estimator or not sets.within(each.rows, evaluation.train)]
        again = [each for each in own if name_of(each) == name_of(event) and each.reads == event.reads]
        others = {each.estimator for each in trace.each(taught)} - {event.estimator, None}
        again = [each for each in again if each.estimator not in others]
        again = [each for each in again if each.estimator is event.estimator] or (
            again if not given & event.bit else []
        )
        if again:
            step.block["on_test"] = "refit"
            _name_arrival(again[0], evaluation, roles, reading)
        elif not given & event.bit:
            step.block["on_test"] = "skip"


def _name_arrival(refit: Event, evaluation: Evaluation, roles: dict[str, Any], reading: RecipeDraft) -> None:
    for cut in [cut for cut, _ in sets.beyond(refit.rows, evaluation.train) if cut is not evaluation.boundary][:1]:
        name, size = next(iter(cut.columns), None), constant(cut.loop.step) if cut.loop else None
        if cut.loop and cut.start == cut.stop:
            roles["arrival"] = {"mode": "one_at_a_time"}
        elif isinstance(size, int) and size > 0:
            roles["arrival"] = {"mode": "batches", "batch_size": size}
        elif name in evaluation.target:
            roles["arrival"] = {"mode": "by_class"}
        elif isinstance(name, str):
            roles |= {"arrival": {"mode": "by_group"}, "group": name}
        else:
            reading.note("batches", refit.site)


def _dropped_by_hand(table: Data) -> frozenset[str]:
    from_file = any(part.source.call and part.source.call.name.startswith("read_") for part in table.rows)
    return table.columns.dropped if from_file else table.columns.dropped - {functions.BUNDLED_TARGET}


def _name_columns(
    evaluation: Evaluation, steps: list[RecipeStep], trace: Trace, roles: dict[str, Any], reading: RecipeDraft
) -> None:
    table = evaluation.prediction.fits[-1].features
    if len(evaluation.target) == 1:
        roles["target"] = next(iter(evaluation.target))
    else:
        reading.note("target")
    made = trace.new_columns - {name for step in steps for name in step.event.by}
    needed = [name for step in steps for name in step.block.get("columns", ()) if name not in made]
    blocks_own = {name for step in steps for name in step.event.into}
    if lost := sorted(
        (made if table.names is None else made & set(table.names)) - blocks_own - table.columns.dropped - {"label"}
    ):
        reading.note("new_columns", None, listing(lost))
    if gone := sorted(trace.missing_columns.intersection(table.names or ())):
        reading.note("dropped", None, listing(gone))
    if table.names is not None:
        names = [
            name
            for name in dict.fromkeys([*table.names, *needed])
            if name not in made and name not in evaluation.target
        ]
        roles |= {"features": names} if names else {}
    elif without := sorted(_dropped_by_hand(table) - made - evaluation.target - set(needed)):
        roles["without"] = without
    if table.names is None and table.columns.vague and not table.columns.dropped:
        reading.note("features")
    for step in steps:
        if step.block["block"] == "rolling":
            roles |= {"time": time} if (time := time_column(trace)) else {}
            if is_out_of_order(trace, step.event):
                reading.note("window_order", step.event.site)
            if step.event.by:
                name_subject(step.event.by[0], trace, roles)
        elif "columns" in step.block:
            if not (kept := [name for name in step.block.pop("columns") if name not in made or name in blocks_own]):
                reading.note("columns", step.event.site)
            step.block |= {"columns": kept} if kept else {}


def _name_metric(evaluation: Evaluation, roles: dict[str, Any], reading: RecipeDraft) -> None:
    if (call := evaluation.prediction.metric) is None:
        return
    name = constant(call.get(None, "scoring")) if "scoring" in call.keywords else call.name
    name = str(name).removeprefix("neg_").removesuffix("_score")
    if name in blocks.METRICS:
        roles["metric"] = blocks.METRICS[name]
    elif name not in ("score", "cross_val", "cross_validate", "fit", "None") and not name.endswith(
        ("_matrix", "_report")
    ):
        reading.note("metric", evaluation.site, name)
