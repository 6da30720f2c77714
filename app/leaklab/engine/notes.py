"""Advice and warnings about a run. None of these is a mistake."""

from collections.abc import Iterator

from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.recipe import ResolvedRecipe
from leaklab.engine.result import Note
from leaklab.engine.trial import Trial
from leaklab.leaks.catalogue import WHY_CROSS_FIT
from leaklab.leaks.overlap import early_rows, shared_rows
from leaklab.words import count, listing


def split_notes(trial: Trial) -> Iterator[Note]:
    """What the steps of any split may report."""
    for visit in trial.visits:
        notes = visit.fitted.notes
        if visit.test_before is not None:
            notes = notes | visit.step.notes_on_test(visit.fitted, visit.test_before)
        for code, message in notes.items():
            yield Note(code=code, step=visit.index, message=message)


def recipe_notes(trial: Trial) -> Iterator[Note]:
    """What the first split shows about the recipe as a whole."""
    recipe, table, sections = trial.recipe, trial.table, trial.recipe.sections
    for code, message in table.notes.items():
        yield Note(code=code, message=message)
    for index, step in sections.above:
        if step.treatment != "transform":
            message = f"“On test rows” has no effect on {step.title} here, because no rows are held back above it."
            yield Note(code="on_test_unused", step=index, message=message)
    if sections.first_boundary is None:
        return
    for visit in trial.visits:
        if visit.step.keeps_own_label and visit.test_before is not None and not visit.fitted.is_idle:
            message = f"{WHY_CROSS_FIT} Tick “Cross-fit” in {visit.step.title}."
            yield Note(code="own_label", step=visit.index, message=message)
    copies = shared_rows(table.content_of[trial.train.ids], table.content_of[trial.test.ids])
    if copies and not any(step.acts == "on_rows" for _, step in sections.above):
        yield Note(
            code="duplicate_rows",
            message=f"In the first split, {copies:,} of {count(len(trial.test), 'test row')} had an exact copy among "
            "the training rows. If those are repeats of one record, drop the copies.",
        )
    method = recipe.first_method
    if sections.split and method == "by_time" and recipe.splits > 1:
        message = "There is only one way to split by time, so every split holds back the same rows."
        yield Note(code="one_time_split", step=sections.first_boundary, message=message)
    if method == "given" and recipe.splits > 1:
        message = "The split is given, so every split holds back the same rows."
        yield Note(code="one_given_split", step=sections.first_boundary, message=message)
    if table.subjects_repeat and recipe.time and method in ("by_subject", "by_time", "given"):
        shares_subjects = shared_rows(trial.train.subjects, trial.test.subjects) > 0
        if shares_subjects != (early_rows(trial.train.times, trial.test.times) > 0):
            other = "a subject is still on both sides" if shares_subjects else "times are still mixed"
            message = f"This table has subjects and a time. This split respects only one of them: {other}."
            yield Note(code="subject_and_time", step=sections.first_boundary, message=message)
    if recipe.folds_are_splits and trial.search:
        message = "With no split, each fold runs its own search inside its training rows (nested cross-validation)."
        yield Note(code="nested_search", step=sections.first_boundary, message=message)


def run_notes(recipe: ResolvedRecipe, info: DatasetInfo, classes: tuple[str, ...], tested: set[int]) -> Iterator[Note]:
    """What only all the splits together show, and what none of them can."""
    if untested := [name for label, name in enumerate(classes) if label not in tested]:
        yield Note(
            code="class_not_tested",
            step=recipe.sections.first_boundary,
            message=f"No test set has a row of {listing(untested, joiner='or')}, so the score says nothing about "
            f"{'that class' if len(untested) == 1 else 'those classes'}. Hold more rows back, or add rows.",
        )
    if info.origin == "uploaded":
        unnamed = {"shared subjects": recipe.subject, "shuffled time": recipe.time}
        unchecked = ["a column that gives the answer away", *(leak for leak, role in unnamed.items() if role is None)]
        message = (
            f"Only the steps were checked, not the table. It may still leak through {listing(unchecked, joiner='or')}."
        )
        yield Note(code="table_not_checked", message=message)
