"""Writes stages one call at a time. That is how every mistake that a Pipeline prevents gets made."""

from leaklab.engine.blocks.models import Model
from leaklab.engine.blocks.prepare import Oversample
from leaklab.engine.blocks.scalers import Scaler, ScaleTarget
from leaklab.engine.export.helpers import helper
from leaklab.engine.export.mistakes import REFITTED, SKIPPED, mark, too_early
from leaklab.engine.export.pipelines import Builder
from leaklab.engine.export.plan import Stage
from leaklab.engine.export.scoring import TARGET_SCALER
from leaklab.engine.export.sides import Side
from leaklab.engine.export.source import call, one_line


def write_stages(builder: Builder, stages: list[Stage], train: Side, test: Side | None = None) -> None:
    """Fit each stage on `train`, and treat `test` as the stage says. A model is left in `model`."""
    for stage in stages:
        builder.source.paragraph()
        if isinstance(stage.block, Oversample):
            _write_oversampling(builder, stage, train)
        elif isinstance(stage.block, ScaleTarget):
            _write_target_scaling(builder, stage, train, test)
        elif isinstance(stage.block, Model):
            builder.source.assign("model", builder.step(stage))
            mark(builder.source, too_early(builder.plan, stage))
            builder.source.line(call("model.fit", train["X"], train["y"]))
        else:
            _write_transform(builder, stage, train, test)


def write_fit(builder: Builder, stages: list[Stage], train: Side, test: Side) -> str:
    """Fit the stages down to the model. Those after the last mistake go in a Pipeline. Returns its name."""
    cut = max((at + 1 for at, stage in enumerate(stages) if stage.on_test != "transform"), default=0)
    write_stages(builder, stages[:cut], train, test)
    builder.source.paragraph()
    if not cut and len(stages) > 1:
        builder.source.comment("Every step learns from the training rows only.")
    model, _ = builder.model(stages[cut:])
    builder.source.line(call(f"{model}.fit", train["X"], train["y"]))
    return model


def scales_target_by_hand(stages: list[Stage]) -> bool:
    """Whether `write_fit` leaves these stages' target scaled."""
    scaled = False
    for stage in stages:
        scaled = scaled or isinstance(stage.block, ScaleTarget)
        if scaled and stage.on_test != "transform":
            return True
    return False


def _write_oversampling(builder: Builder, stage: Stage, train: Side) -> None:
    source = builder.source
    mark(source, too_early(builder.plan, stage))
    source.assign("rows", call(helper(source, "oversample"), train["y"], builder.plan.seed))
    for role, name in list(train.names.items()):
        source.assign(train.rewrite(role), f"{name}[rows]")


def _write_target_scaling(builder: Builder, stage: Stage, train: Side, test: Side | None) -> None:
    source = builder.source
    source.assign(TARGET_SCALER, builder.step(stage))
    mark(source, too_early(builder.plan, stage))
    for side, method in ((train, "fit_transform"), (test, "transform")):
        if side:
            scaled = f"{TARGET_SCALER}.{method}({side['y']}.reshape(-1, 1)).ravel()"
            source.assign(side.rewrite("y"), scaled)


def _write_transform(builder: Builder, stage: Stage, train: Side, test: Side | None) -> None:
    source, step = builder.source, builder.step(stage)
    once = test is None and not stage.mixed and len(one_line(step)) < 40
    name = one_line(step) if once else source.assign(stage.name, step)
    mark(source, too_early(builder.plan, stage))
    mark(source, SKIPPED if test and stage.on_test == "skip" else None)
    fitting = _fit_transform(name, stage, train)
    source.assign(train.rewrite("X"), fitting)
    if test is None:
        return
    if stage.on_test == "transform":
        source.assign(test["X"], f"{name}.transform({test['X']})")
    elif stage.on_test == "refit":
        _write_refit(builder, stage, train, test)


def _write_refit(builder: Builder, stage: Stage, train: Side, test: Side) -> None:
    source, arrival, X = builder.source, builder.plan.recipe.arrival, test["X"]
    if arrival.mode == "all_at_once":
        mark(source, REFITTED[arrival.mode])
        source.assign(X, _fit_transform(stage.name, stage, test))
        return
    # Only a scaler is sure to give back as many columns as it takes.
    into = X if isinstance(stage.block, Scaler) else "refitted"
    if into != X:
        source.assign(
            into, f"{source.module('numpy')}.empty_like({train['X']}, shape=(len({X}), {train['X']}.shape[1]))"
        )
    header, batch = _batches(builder, test)
    with source.block(header):
        source.assign("batch", batch)
        mark(source, REFITTED[arrival.mode])
        source.assign(f"{into}[batch]", _fit_transform(stage.name, stage, test, "[batch]"))
    if into != X:
        source.assign(X, into)


def _batches(builder: Builder, test: Side) -> tuple[str, str]:
    """The head of a loop over the arriving batches, and the rows of one batch."""
    arrival = builder.plan.recipe.arrival
    if arrival.mode == "one_at_a_time":
        return f"for row in range(len({test['X']}))", "[row]"
    if arrival.mode == "batches":
        size = arrival.batch_size
        return f"for start in range(0, len({test['X']}), {size})", f"slice(start, start + {size})"
    name, labels = ("group", test["groups"]) if arrival.mode == "by_group" else ("label", test["y"])
    return f"for {name} in {builder.source.module('numpy')}.unique({labels})", f"{labels} == {name}"


def _fit_transform(name: str, stage: Stage, side: Side, rows: str = "") -> str:
    roles = ("X", "y") if stage.block.reads_labels else ("X",)
    return f"{name}.fit_transform({', '.join(side[role] + rows for role in roles)})"
