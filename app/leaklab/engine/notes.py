"""Advice and warnings about a run. None of these is a mistake."""

from collections.abc import Iterator

import numpy as np

from leaklab.engine.blocks.base import Transform
from leaklab.engine.blocks.prepare import Encoder
from leaklab.engine.result import Note
from leaklab.engine.splitting import fold_method
from leaklab.engine.trial import Trial
from leaklab.engine.words import count


def step_notes(trial: Trial) -> Iterator[Note]:
    """What the steps of any split may report."""
    for visit in trial.visits:
        notes = visit.fitted.notes
        if isinstance(visit.step, Encoder) and visit.test_before is not None:
            notes = notes | visit.step.unseen_note(visit.fitted, visit.test_before)
        for code, message in notes.items():
            yield Note(code=code, step=visit.index, message=message)


def recipe_notes(trial: Trial) -> Iterator[Note]:
    """What the first split shows about the recipe as a whole."""
    recipe, table, layout = trial.recipe, trial.table, trial.recipe.layout
    for code, message in table.notes.items():
        yield Note(code=code, message=message)
    for index, step in layout.above:
        if isinstance(step, Transform) and step.on_test != "transform":
            message = f"“On test rows” has no effect on {step.title} here, because no rows are held back above it."
            yield Note(code="on_test_unused", step=index, message=message)
    if layout.first_boundary is None:
        return
    copies = int(np.isin(table.content_of[trial.test.ids], table.content_of[trial.train.ids]).sum())
    if copies and not np.isin(trial.test.ids, trial.train.ids).any():
        yield Note(
            code="duplicate_rows",
            message=f"In the first split, {copies:,} of {count(len(trial.test), 'test row')} had an exact copy among "
            "the training rows. If those are repeats of one record, remove them before splitting.",
        )
    method = layout.split.method if layout.split else layout.cross_validate and fold_method(layout.cross_validate, None)
    if layout.split and method == "by_time" and recipe.splits > 1:
        message = "There is only one way to split by time, so every split holds back the same rows."
        yield Note(code="one_time_split", step=layout.first_boundary, message=message)
    if recipe.subject and recipe.time and method in ("by_subject", "by_time"):
        other = "times are still mixed" if method == "by_subject" else "a subject can still be on both sides"
        message = f"This table has subjects and a time. One split can respect only one of them: {other}."
        yield Note(code="subject_and_time", step=layout.first_boundary, message=message)
    if recipe.folds_are_splits and trial.search:
        message = "With no split, each fold runs its own search inside its training rows (nested cross-validation)."
        yield Note(code="nested_search", step=layout.first_boundary, message=message)
