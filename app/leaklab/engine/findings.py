"""Names a recipe's mistakes from the rows that each step was given."""

from collections.abc import Iterator

from leaklab.engine.blocks.base import Acts, Block
from leaklab.engine.result import Finding, RowsSeen
from leaklab.engine.splitting import batch_numbers
from leaklab.engine.trial import Trial, Visit
from leaklab.engine.twin import (
    fair_methods,
    looking_ahead,
    looking_back,
    moved_below,
    regrouped,
    with_split,
    with_steps,
)
from leaklab.leaks.catalogue import LEAKS, WHY_CROSS_FIT, WHY_WITH_LABELS, RunCode
from leaklab.leaks.overlap import early_rows, shared_rows
from leaklab.words import count

AND_CROSS_FIT = ", and cross-fit"
CODE_ABOVE_A_BOUNDARY: dict[Acts, RunCode] = {
    "on_rows": "resampled_before_split",
    "predicts": "scored_on_training_rows",
}


def rows_seen(trial: Trial) -> list[RowsSeen]:
    fold = trial.search.first_fold if trial.search else None
    in_fold = {visit.index: visit for visit in fold.visits} if fold else {}
    records = []
    for visit in trial.visits:
        record = RowsSeen(step=visit.index, block=visit.step.block, train=0, test=0)
        records.append(record)
        if not visit.step.learns or visit.fitted.is_idle:
            continue
        record.test = visit.before.sharing_with(trial.test)
        record.train = len(visit.before) - record.test
        if fold and visit.index in in_fold:
            record.validation = in_fold[visit.index].before.sharing_with(fold.test)
        if _treatment(visit) == "refit":
            record.test = len(trial.test)
            record.refits = int(batch_numbers(trial.recipe.arrival, trial.test).max()) + 1
    return records


def step_findings(trial: Trial, records: list[RowsSeen]) -> list[Finding]:
    recipe, steps = trial.recipe, list[Block](trial.recipe.steps)
    found = [
        _finding(
            "look_ahead",
            index,
            f"{steps[index].title} lets {held} into each row.",
            "Use only earlier rows",
            looking_back(recipe, index),
        )
        for index, held in looking_ahead(recipe).items()
    ]
    if recipe.sections.first_boundary is None:
        unsplit = _finding(
            "scored_on_training_rows",
            trial.model.index,
            f"The model is scored on the same {count(len(trial.test), 'row')} it learned from.",
            "Add a split at the top",
            regrouped(with_steps(recipe, with_split(steps)), fair_methods(recipe, trial.table)),
        )
        return [*found, unsplit]
    for visit, record in zip(trial.visits, records, strict=True):
        found += _position_findings(trial, visit, record, steps)
        found += _treatment_findings(visit, record, steps)
    # A grid may drop a scaler from the winner, after its wrong treatment of the folds has swayed the search.
    in_winner = {visit.index for visit in trial.visits if not visit.fitted.is_idle}
    for visit in trial.search.first_visits if trial.search else ():
        if visit.index not in in_winner:
            refits = int(_treatment(visit) == "refit" and visit.step.learns)
            record = RowsSeen(step=visit.index, block=visit.step.block, train=0, test=0, refits=refits)
            found += _treatment_findings(visit, record, steps)
    return found


def _position_findings(trial: Trial, visit: Visit, record: RowsSeen, steps: list[Block]) -> Iterator[Finding]:
    sections, step = trial.recipe.sections, visit.step
    above = visit.test_before is None and record.test > 0
    between = visit.index in dict(sections.between) and record.validation > 0
    if not above and not between:
        return
    code: RunCode = "fit_before_split" if above and sections.split else "fit_outside_folds"
    held = count(record.test, "test row") if above else f"{count(record.validation, 'row')} that a fold holds back"
    if above and record.test != len(trial.test) and any(one.acts == "on_rows" for _, one in sections.above):
        held = f"{count(record.test, 'row')} that the test rows are made from"
    message = f"{step.title} learned from {held}{', labels included' if step.reads_labels else ''}."
    if step.acts == "on_rows":
        message = f"{step.title} {step.what_it_did} before {'any were' if above else 'each fold was'} held back."
    code = CODE_ABOVE_A_BOUNDARY.get(step.acts, code) if above else code
    why = LEAKS[CODE_ABOVE_A_BOUNDARY.get(step.acts, code)].why
    if step.reads_labels and step.acts not in CODE_ABOVE_A_BOUNDARY:
        why = WHY_WITH_LABELS
    fix = "Move it below Cross-validate" if sections.cross_validate else "Move it below the split"
    if step.keeps_own_label:
        fix, why = fix + AND_CROSS_FIT, f"{why} {WHY_CROSS_FIT}"
    yield _finding(code, visit.index, message, fix, moved_below(steps, visit.index), why)


def _treatment_findings(visit: Visit, record: RowsSeen, steps: list[Block]) -> Iterator[Finding]:
    mended = [step.mended() if i == visit.index else step for i, step in enumerate(steps)]
    fix = "Use the training numbers" + (AND_CROSS_FIT if visit.step.keeps_own_label else "")
    if record.refits:
        batches = "the test rows" if record.refits == 1 else f"each of {record.refits:,} test batches"
        yield _finding(
            "refit_on_test",
            visit.index,
            f"{visit.step.title} was fitted again on {batches}.",
            fix,
            mended,
        )
    elif _treatment(visit) == "skip" and not visit.fitted.is_idle:
        yield _finding(
            "test_not_transformed",
            visit.index,
            f"The test rows skipped {visit.step.title}.",
            fix,
            mended,
        )


def boundary_finding(trial: Trial) -> Finding | None:
    """A subject on both sides, or training rows that are not earlier than every test row."""
    recipe, sections = trial.recipe, trial.recipe.sections
    if sections.first_boundary is None or not (methods := fair_methods(recipe, trial.table)):
        return None
    cuts = [(sections.first_boundary, recipe.first_method, trial)]
    if trial.search and sections.cross_validate and sections.split:
        cuts.append((recipe.steps.index(sections.cross_validate), recipe.fold_method, trial.search.first_fold))
    found = (
        _mixing(index, cut, methods, in_fold=cut is not trial) for index, method, cut in cuts if method not in methods
    )
    return next(filter(None, found), None)


def _mixing(index: int, trial: Trial, methods: list[str], *, in_fold: bool) -> Finding | None:
    train, test = trial.train, trial.test
    held = f"the {count(len(test), 'row')} that a fold holds back" if in_fold else count(len(test), "test row")
    fix = "Split by subject" if methods[0] == "by_subject" else "Split by time"
    if "by_subject" in methods and (shared := shared_rows(train.subjects, test.subjects)):
        return _finding(
            "subject_overlap",
            index,
            f"{shared:,} of {held} are about a subject that is also in the training rows.",
            fix,
            regrouped(trial.recipe, methods),
        )
    if "by_time" in methods and (early := early_rows(train.times, test.times)):
        return _finding(
            "time_shuffled",
            index,
            f"{early:,} of {held} are no later than some training rows.",
            fix,
            regrouped(trial.recipe, methods),
        )
    return None


def _treatment(visit: Visit) -> str:
    return "transform" if visit.test_before is None else visit.step.treatment


def _finding(code: RunCode, step: int, message: str, fix: str, mended: list[Block], why: str = "") -> Finding:
    """`fix` labels the button that mends it."""
    return Finding.model_validate(
        {
            "code": code,
            "step": step,
            "message": message,
            "why": why or LEAKS[code].why,
            "fix": fix,
            "mended_steps": mended,
        }
    )
