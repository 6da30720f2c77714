"""The recipe for one of the code's tests. It is a plain dict, so that nothing here needs scikit-learn."""

from dataclasses import replace
from typing import Any

from leaklab.codecheck import rows as sets
from leaklab.codecheck.judging import Judge
from leaklab.codecheck.knowledge import blocks, functions
from leaklab.codecheck.recipes.boundaries import (
    folds_block,
    grid_of,
    looped_grid,
    name_subject,
    seeds,
    split_block,
)
from leaklab.codecheck.recipes.notes import Reading
from leaklab.codecheck.recipes.row_choice import name_rows
from leaklab.codecheck.recipes.steps import Step, from_class, name_of, steps_of
from leaklab.codecheck.record import LEARNING, RESAMPLING, Event, Kind, Record
from leaklab.codecheck.row_order import is_out_of_order, time_column
from leaklab.codecheck.rows import Cut
from leaklab.codecheck.trial import Trial
from leaklab.codecheck.values import Call, Data, Entries, Estimator, Value, constant
from leaklab.words import listing

MOST_STEPS, MOST_EVENTS = 16, 400


def read_recipe(judge: Judge, *, notebook: bool) -> Reading:
    reading, record = Reading(notebook), judge.record
    if (main := _main_trial(judge)) is None:
        reading.note("no_model")
        return reading
    outer, inner = _both_trials(judge, main)
    trial = inner or main
    fit = trial.prediction.fits[-1]
    if (model := from_class(trial.prediction.model.call, fit.event, reading)) is None or model[
        "block"
    ] not in blocks.MODELS:
        reading.note("other_model", fit.event.site, name_of(fit.event))
        return reading
    if fit.features.total.bit_count() > MOST_EVENTS:
        reading.note("too_long", None, MOST_STEPS)
        return reading
    for fault in judge.faults.values():
        if fault.code == "scored_on_training_rows" and fault.trial.held_out:
            reading.note("met_before", fault.site)
    name = name_of(fit.event)
    if len({name_of(each.prediction.fits[-1].event) for each in judge.trials}) > 1:
        reading.note("one_of_many", fit.event.site, name)
    classifies = name.endswith("Classifier") or name in blocks.CLASSIFIERS
    roles: dict[str, Any] = {"task": "classification" if classifies else "regression"}
    steps = steps_of(record, fit.features.total, fit.features.names, trial.target | _labels(trial), reading)
    steps = sorted(
        [*steps, *_target_steps(record, trial, reading)], key=lambda step: max(step.order, step.event.number)
    )
    for step in steps:
        _treat_test_rows(step, [each for each in (inner, outer) if each], record, roles, reading)
    if model["block"] in blocks.MIND_ORDER and any("columns" in step.block and not step.event.branch for step in steps):
        reading.note("order")
    steps.append(Step(fit.event, model))
    _name_columns(trial, steps, record, roles, reading)
    _name_metric(outer or trial, roles, reading)
    for step in steps:
        if step.order >= 0:
            step.event = replace(step.event, rows=record.events[step.order].rows)
    placed = [step.block for step in steps if not step.floats]
    fixed = [step for step in steps if not step.floats]
    last = 0
    grid = looped_grid(steps, inner.boundary if inner else None, record, reading)
    if inner and inner.boundary:
        folds = folds_block(inner.boundary, inner, classifies, record, roles, reading)
        search = next(
            (
                each.prediction.search
                for each in judge.trials
                if each.prediction.search and each.prediction.model.call is trial.prediction.model.call
            ),
            None,
        )
        grid |= grid_of(search, steps, trial, reading) if search else {}
        folds |= {"grid": grid} if grid else {}
        placed.insert(last := _first_below(fixed, inner.boundary), folds)
        last += 1
    if outer and (outer.boundary or outer.held_out):
        at = _first_below(fixed, outer.boundary) if outer.boundary else _first_within(fixed, outer)
        at = min(at, last - 1) if last else at
        placed.insert(at, split_block(outer.boundary, outer, record, roles, reading))
        last = max(last + bool(inner), at + 1)
    # Text is encoded after its gaps are filled.
    last = max([last, *(at + 1 for at, block in enumerate(placed) if block["block"] == "impute")])
    last = min(last, next(at for at, block in enumerate(placed) if block is model))
    placed[last:last] = [step.block for step in steps if step.floats]
    name_rows(outer or trial, record, roles, reading)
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


def _main_trial(judge: Judge) -> Trial | None:
    """The last test of a model that the builder has, and one with a mistake if there is any."""
    spoiled = sum({fault.event.bit for fault in judge.faults.values()})

    def merit(trial: Trial) -> tuple[bool, ...]:
        name, fit = trial.prediction.model.call.name, trial.prediction.fits[-1]
        at_fault = bool((trial.shaped | fit.event.bit) & spoiled)
        known = name in blocks.SAME or name in blocks.ALIKE
        return (
            known,
            trial.scored,
            not trial.prediction.quiet,
            at_fault,
            trial.held_out or bool(trial.boundary),
            name in blocks.SAME,
        )

    return max(reversed(judge.trials), key=merit, default=None)


def _both_trials(judge: Judge, main: Trial) -> tuple[Trial | None, Trial | None]:
    """The same model's test on a split, and in folds."""
    same = [each for each in judge.trials if each.prediction.model.call.node is main.prediction.model.call.node]
    if main.in_folds:
        outer = (each for each in reversed(same) if not each.in_folds and each.scored and each.boundary)
        return next(outer, None), main
    inner = (each for each in reversed(same) if each.in_folds and sets.within(each.test, main.train))
    return main, next(inner, None)


def _first_below(steps: list[Step], cut: Cut) -> int:
    def is_below(event: Event) -> bool:
        sides = [each for each, _ in sets.sides_of(event.rows)]
        return cut in sides or (
            cut.kind == "span" and any(each.kind == "span" and each.stop == cut.start for each in sides)
        )

    return next((at for at, step in enumerate(steps) if is_below(step.event)), len(steps))


def _first_within(steps: list[Step], trial: Trial) -> int:
    return next((at for at, step in enumerate(steps) if sets.within(step.event.rows, trial.train)), len(steps))


def _labels(trial: Trial) -> set[str]:
    return {"label"} if trial.target else set()


def _target_steps(record: Record, trial: Trial, reading: Reading) -> list[Step]:
    steps = []
    own = trial.labels.total & ~trial.prediction.fits[-1].features.total if trial.labels else 0
    for event in record.each(own):
        if scaler := blocks.TARGET_SCALERS.get(blocks.SAME.get(name_of(event), "")):
            steps.append(Step(event, {"block": "scale_target", "scaler": scaler}))
        elif event.kind not in (Kind.CATEGORIES, Kind.TIDY, Kind.LOOP, *RESAMPLING):
            reading.note("by_hand", event.site)
    return steps


def _treat_test_rows(step: Step, trials: list[Trial], record: Record, roles: dict[str, Any], reading: Reading) -> None:
    event = step.event
    if step.block["block"] in ("rolling", "oversample", "smote", "scale_target") or step.floats:
        return
    for trial in trials:
        given, taught = trial.prediction.features.total, trial.prediction.model_shaped
        if not taught & event.bit or not trial.held_out:
            continue
        only_on_test = record.each(given & ~taught & record.of_kind(*LEARNING, Kind.CATEGORIES, Kind.FIXED))
        # A mean of the training rows, such as the one that an unseen group gets, is no refit.
        own = [each for each in only_on_test if each.estimator or not sets.within(each.rows, trial.train)]
        again = [each for each in own if name_of(each) == name_of(event) and each.reads == event.reads]
        others = {each.estimator for each in record.each(taught)} - {event.estimator, None}
        again = [each for each in again if each.estimator not in others]
        again = [each for each in again if each.estimator is event.estimator] or (
            again if not given & event.bit else []
        )
        if again:
            step.block["on_test"] = "refit"
            _name_arrival(again[0], trial, roles, reading)
        elif not given & event.bit:
            step.block["on_test"] = "skip"


def _name_arrival(refit: Event, trial: Trial, roles: dict[str, Any], reading: Reading) -> None:
    for cut in [cut for cut, _ in sets.beyond(refit.rows, trial.train) if cut is not trial.boundary][:1]:
        name, size = next(iter(cut.columns), None), constant(cut.loop.step) if cut.loop else None
        if cut.loop and cut.start == cut.stop:
            roles["arrival"] = {"mode": "one_at_a_time"}
        elif isinstance(size, int) and size > 0:
            roles["arrival"] = {"mode": "batches", "batch_size": size}
        elif name in trial.target:
            roles["arrival"] = {"mode": "by_class"}
        elif isinstance(name, str):
            roles |= {"arrival": {"mode": "by_group"}, "group": name}
        else:
            reading.note("batches", refit.site)


def _dropped_by_hand(table: Data) -> frozenset[str]:
    from_file = any(part.source.call and part.source.call.name.startswith("read_") for part in table.rows)
    return table.dropped if from_file else table.dropped - {functions.BUNDLED_TARGET}


def _name_columns(trial: Trial, steps: list[Step], record: Record, roles: dict[str, Any], reading: Reading) -> None:
    table = trial.prediction.fits[-1].features
    if len(trial.target) == 1:
        roles["target"] = next(iter(trial.target))
    else:
        reading.note("target")
    made = record.new_columns - {name for step in steps for name in step.event.by}
    needed = [name for step in steps for name in step.block.get("columns", ()) if name not in made]
    blocks_own = {name for step in steps for name in step.event.into}
    if lost := sorted(
        (made if table.names is None else made & set(table.names)) - blocks_own - table.dropped - {"label"}
    ):
        reading.note("new_columns", None, listing(lost))
    if gone := sorted(record.missing_columns.intersection(table.names or ())):
        reading.note("dropped", None, listing(gone))
    if table.names is not None:
        names = [
            name for name in dict.fromkeys([*table.names, *needed]) if name not in made and name not in trial.target
        ]
        roles |= {"features": names} if names else {}
    elif without := sorted(_dropped_by_hand(table) - made - trial.target - set(needed)):
        roles["without"] = without
    if table.names is None and table.vague and not table.dropped:
        reading.note("features")
    for step in steps:
        if step.block["block"] == "rolling":
            roles |= {"time": time} if (time := time_column(record)) else {}
            if is_out_of_order(record, step.event):
                reading.note("window_order", step.event.site)
            if step.event.by:
                name_subject(step.event.by[0], record, roles)
        elif "columns" in step.block:
            if not (kept := [name for name in step.block.pop("columns") if name not in made or name in blocks_own]):
                reading.note("columns", step.event.site)
            step.block |= {"columns": kept} if kept else {}


def _name_metric(trial: Trial, roles: dict[str, Any], reading: Reading) -> None:
    if (call := trial.prediction.metric) is None:
        return
    name = constant(call.get(None, "scoring")) if "scoring" in call.keywords else call.name
    name = str(name).removeprefix("neg_").removesuffix("_score")
    if name in blocks.METRICS:
        roles["metric"] = blocks.METRICS[name]
    elif name not in ("score", "cross_val", "cross_validate", "fit", "None") and not name.endswith(
        ("_matrix", "_report")
    ):
        reading.note("metric", trial.site, name)
