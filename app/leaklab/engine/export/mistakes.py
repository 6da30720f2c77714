"""The comments that mark a wrong line. Each fits on one line, so that a page can highlight it."""

from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.blocks.models import Model
from leaklab.engine.blocks.prepare import Oversample
from leaklab.engine.export.plan import Plan, Stage
from leaklab.engine.export.source import Source
from leaklab.engine.twin import honest_methods

WRONG = "# WRONG:"
SCORED_ON_TRAINING_ROWS = "the model is scored on the same rows that it learned from."
SKIPPED = "the test rows skip this step, so the model gets them unchanged."
REFITTED = {
    "all_at_once": "this learns again from the test rows, so their units differ.",
    "by_group": "this learns again from each group, so each has its own units.",
    "by_class": "this learns again from each class, so each has its own units.",
    "batches": "this learns again from each batch, so each has its own units.",
    "one_at_a_time": "this learns again from each single row, with nothing to compare.",
}


def mark(source: Source, why: str | None) -> None:
    if why:
        source.line(f"{WRONG} {why}")


def too_early(plan: Plan, stage: Stage) -> str | None:
    """What is wrong with a stage that stands above a boundary."""
    layout = plan.recipe.layout
    if layout.first_boundary is None or not stage.block.learns or stage in plan.below:
        return None
    before_split = plan.split is not None and stage.position < layout.first_boundary
    held = "the test rows" if before_split else "the rows that each fold holds back"
    if isinstance(stage.block, Oversample):
        return f"rows are copied before the {'split' if before_split else 'folds'}, so a row can land on both sides."
    if isinstance(stage.block, Model):
        return f"the model learns the answers of {held}."
    if stage.block.reads_labels:
        return f"this sees the answers of {held}."
    return f"this also learns from {held}."


def mixes_rows(plan: Plan, boundary: Split | CrossValidate) -> str | None:
    """What is wrong with the way a boundary cuts the rows."""
    recipe = plan.recipe
    follows_split = isinstance(boundary, CrossValidate) and plan.split is not None and boundary.method == "auto"
    if follows_split or boundary.method in honest_methods(recipe):
        return None
    if recipe.subject is not None:
        subject = plan.info.by_name[recipe.subject]
        if recipe.subject_separator or subject.distinct < plan.info.rows - subject.missing:
            return "rows about the same subject can land on both sides."
    if recipe.time is not None:
        return "this ignores time, so the model learns from the future."
    return None
