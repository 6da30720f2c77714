"""What is wrong with a line of the exported code, in a few words."""

from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.export.plan import ExportPlan, Stage
from leaklab.engine.twin import called_for

SCORED_ON_TRAINING_ROWS = "the model is scored on the same rows that it learned from."


def too_early(plan: ExportPlan, stage: Stage) -> str | None:
    """What is wrong with a stage that stands above a boundary."""
    first_boundary, block = plan.recipe.sections.first_boundary, stage.block
    if first_boundary is None or not block.learns or block.is_switched_off or stage in plan.below:
        return None
    before_split = plan.split is not None and stage.position < first_boundary
    held = "the test rows" if before_split else "the rows that each fold holds back"
    if block.acts == "on_rows":
        return f"rows are added before the {'split' if before_split else 'folds'}, so a row can land on both sides."
    if block.acts == "predicts":
        return f"the model learns the answers of {held}."
    return f"this sees the answers of {held}." if block.reads_labels else f"this also learns from {held}."


def mixes_rows(plan: ExportPlan, boundary: Split | CrossValidate) -> str | None:
    """What is wrong with the way a boundary cuts the rows. Only a run can tell that of a given split."""
    recipe = plan.recipe
    follows_split = boundary is plan.folds and plan.split is not None and boundary.method == "auto"
    subject = plan.info.by_name.get(recipe.subject or "")
    repeats = subject and (recipe.subject_separator or subject.distinct < plan.info.rows - subject.missing)
    methods = [method for method in called_for(recipe) if repeats or method != "by_subject"]
    if follows_split or not methods or boundary.method in (*methods, "given"):
        return None
    if repeats:
        return "rows about the same subject can land on both sides."
    return "this ignores time, so the model learns from the future."
