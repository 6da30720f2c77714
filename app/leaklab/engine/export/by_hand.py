"""Writes stages one call at a time. That is how every mistake that a Pipeline prevents gets made."""

from functools import partial

from leaklab.engine.export.pipelines import PipelineWriter
from leaklab.engine.export.plan import Stage, too_early
from leaklab.engine.writing.source import call
from leaklab.engine.writing.step import StepCode, Variables


def write_stages(writer: PipelineWriter, stages: list[Stage], train: Variables, test: Variables | None = None) -> None:
    """Fit each stage on `train`, and treat `test` as the stage says. A model is left in `model`."""
    source, plan = writer.source, writer.plan
    for stage in stages:
        source.paragraph()
        stage.block.write_by_hand(
            StepCode(
                source=source,
                shape=stage.shape,
                name=stage.name,
                seed=plan.seed,
                frames=plan.frames,
                train=train,
                test=test,
                estimator=partial(writer.step, stage),
                reads_labels=stage.block.reads_labels,
                # Only a scaler is sure to give back as many columns as it takes.
                keeps_width=stage.block.kind == "scale",
                mistake=too_early(plan, stage),
            )
        )


def write_fit(writer: PipelineWriter, stages: list[Stage], train: Variables, test: Variables) -> str:
    """Fit the stages down to the model. Those after the last mistake go in a Pipeline. Returns its name."""
    cut = max((at + 1 for at, stage in enumerate(stages) if stage.on_test != "transform"), default=0)
    write_stages(writer, stages[:cut], train, test)
    writer.source.paragraph()
    if not cut and len(stages) > 1:
        writer.source.comment("Every step learns from the training rows only.")
    model, _ = writer.model(stages[cut:])
    writer.source.line(call(f"{model}.fit", train["X"], train["y"]))
    return model


def scales_target_by_hand(stages: list[Stage]) -> bool:
    """Whether `write_fit` leaves these stages' target scaled."""
    scaled = False
    for stage in stages:
        scaled = scaled or stage.block.acts == "on_target"
        if scaled and stage.on_test != "transform":
            return True
    return False
