"""Names a recipe's mistakes from the rows that each step was given."""

from collections.abc import Iterator

import numpy as np

from leaklab.engine.arrival import batch_numbers
from leaklab.engine.blocks.base import Block, Transform
from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.blocks.models import Model
from leaklab.engine.blocks.prepare import Oversample
from leaklab.engine.result import Finding, FindingCode, RowsSeen
from leaklab.engine.rows import Array
from leaklab.engine.trial import Trial, Visit
from leaklab.engine.twin import honest_methods, moved_below, regrouped, transforming, with_split
from leaklab.engine.words import count


def rows_seen(trial: Trial) -> list[RowsSeen]:
    fold = trial.search.first_fold if trial.search else None
    in_fold = {visit.index: visit for visit in fold.visits} if fold else {}
    records = []
    for visit in trial.visits:
        learns = visit.step.learns and not _idle(visit)
        seen = visit.fitted.seen if learns else visit.fitted.seen[:0]
        test = _overlap(seen, trial.test.ids)
        record = RowsSeen(step=visit.index, block=visit.step.block, train=len(seen) - test, test=test)
        if fold and learns and visit.index in in_fold:
            record.validation = _overlap(in_fold[visit.index].fitted.seen, fold.test.ids)
        if learns and _treatment(visit) == "refit":
            record.test = len(trial.test)
            record.refits = int(batch_numbers(trial.recipe.arrival, trial.test.ids, trial.table).max()) + 1
        records.append(record)
    return records


def step_findings(trial: Trial, records: list[RowsSeen]) -> list[Finding]:
    steps: list[Block] = list(trial.recipe.steps)
    if trial.recipe.layout.first_boundary is None:
        return [
            _finding(
                "scored_on_training_rows",
                trial.model.index,
                f"The model is scored on the same {count(len(trial.test), 'row')} it learned from.",
                "That rewards remembering. It says little about rows the model has never met.",
                "Add a split at the top",
                regrouped(with_split(steps), trial.recipe),
            )
        ]
    found: list[Finding] = []
    for visit, record in zip(trial.visits, records, strict=True):
        found += _position_findings(trial, visit, record, steps)
        found += _treatment_findings(visit, record, steps)
    if trial.search:
        # A grid may drop a scaler from the winner, after its wrong treatment of the folds has swayed the search.
        dropped = {visit.index: visit for visit in trial.search.first_visits}
        for visit in (dropped[index] for index in dropped.keys() - {record.step for record in records}):
            refits = int(_treatment(visit) == "refit")
            found += _treatment_findings(
                visit, RowsSeen(step=visit.index, block="", train=0, test=0, refits=refits), steps
            )
    return found


def _position_findings(trial: Trial, visit: Visit, record: RowsSeen, steps: list[Block]) -> Iterator[Finding]:
    layout, step = trial.recipe.layout, visit.step
    above = visit.test_before is None and record.test > 0
    between = visit.index in dict(layout.between) and record.validation > 0
    if not above and not between:
        return
    fix = "Move it below Cross-validate" if layout.cross_validate else "Move it below the split"
    held = count(record.test, "test row") if above else f"{count(record.validation, 'row')} that a fold holds back"
    code: FindingCode = "fit_before_split" if above and layout.split else "fit_outside_folds"
    message = f"{step.title} learned from {held}{', labels included' if step.reads_labels else ''}."
    if isinstance(step, Model):
        code = "scored_on_training_rows" if above else code
        why = "The model is then asked about rows whose answers it has already been given."
    elif isinstance(step, Oversample):
        code = "resampled_before_split" if above else code
        message = "Oversample copied rows before any were held back."
        why = "A row and its copy can land on both sides. The model is then tested on rows it has already met."
    elif step.reads_labels:
        why = "It was shaped by answers that were meant to stay hidden, so the score can promise too much."
    else:
        why = (
            "Held-back rows stand in for the future, and nothing can learn from the future. "
            "The test is no longer clean."
        )
    yield _finding(code, visit.index, message, why, fix, moved_below(steps, visit.index))


def _treatment_findings(visit: Visit, record: RowsSeen, steps: list[Block]) -> Iterator[Finding]:
    mended = [transforming(step) if i == visit.index else step for i, step in enumerate(steps)]
    fix = "Use the training numbers"
    if record.refits:
        batches = "the test rows" if record.refits == 1 else f"each of {record.refits:,} test batches"
        yield _finding(
            "refit_on_test",
            visit.index,
            f"{visit.step.title} was fitted again on {batches}.",
            "The model learned one set of units and is handed another. "
            "A row's answer now depends on who arrives with it.",
            fix,
            mended,
        )
    elif _treatment(visit) == "skip" and not _idle(visit):
        yield _finding(
            "test_not_transformed",
            visit.index,
            f"The test rows skipped {visit.step.title}.",
            "The model learned from changed numbers and is now handed raw ones.",
            fix,
            mended,
        )


def boundary_finding(trial: Trial) -> Finding | None:
    """A subject on both sides, or training rows from later than a test row."""
    recipe, methods = trial.recipe, honest_methods(trial.recipe)
    if recipe.layout.first_boundary is None or not methods:
        return None
    cuts = [(recipe.layout.first_boundary, trial)]
    folds = recipe.layout.cross_validate
    if trial.search and folds and recipe.layout.split and folds.method != "auto":
        cuts.append((recipe.steps.index(folds), trial.search.first_fold))
    for index, cut in cuts:
        step = recipe.steps[index]
        assert isinstance(step, Split | CrossValidate)
        if step.method not in methods and (finding := _mixing(index, cut)):
            return finding
    return None


def _mixing(index: int, trial: Trial) -> Finding | None:
    table, train, test = trial.table, trial.train.ids, trial.test.ids
    mended = regrouped(list(trial.recipe.steps), trial.recipe)
    if table.subject_of is not None and (shared := _overlap(table.subject_of[test], table.subject_of[train])):
        return _finding(
            "subject_overlap",
            index,
            f"{shared:,} of {count(len(test), 'test row')} are about a subject that is also in the training rows.",
            "The model can recognise the person instead of the pattern. A new person will not be recognised.",
            "Split by subject",
            mended,
        )
    if table.time_of is not None and (early := int((table.time_of[test] < table.time_of[train].max()).sum())):
        return _finding(
            "time_shuffled",
            index,
            f"{early:,} of {count(len(test), 'test row')} are earlier than some training rows.",
            "The model fills in between moments it has seen. In real use it has only the past to go on.",
            "Split by subject" if table.subject_of is not None else "Split by time",
            mended,
        )
    return None


def _idle(visit: Visit) -> bool:
    return "nothing_to_do" in visit.fitted.notes


def _treatment(visit: Visit) -> str:
    return visit.step.on_test if isinstance(visit.step, Transform) and visit.test_before is not None else "transform"


def _overlap(these: Array, those: Array) -> int:
    return int(np.isin(these, those).sum())


def _finding(code: FindingCode, step: int, message: str, why: str, fix: str, mended: list[Block]) -> Finding:
    return Finding.model_validate(
        {"code": code, "step": step, "message": message, "why": why, "fix": fix, "mended_steps": mended}
    )
