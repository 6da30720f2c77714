"""`audit(request, train, test)`: the survey, the staircase and the costs, as one report."""

import numpy as np

from leaklab.auditing.checks import Checks
from leaklab.auditing.costs import price_mistakes
from leaklab.auditing.files import check_files, count_shared
from leaklab.auditing.report import Audit, AuditCheck, AuditRequest, FirstLook, Suggestion
from leaklab.auditing.ruled_out import with_scores
from leaklab.auditing.staircase import Staircase, build, subjects_cross
from leaklab.auditing.steps import left_out_of, questions_of, steps_of
from leaklab.auditing.survey import Survey
from leaklab.auditing.wording import OUT_OF_SIGHT, WHY_FOREST, quoted, reason, source_of
from leaklab.engine.assembly import versions
from leaklab.engine.dataset import Dataset
from leaklab.engine.guard import quiet
from leaklab.engine.metrics import METRICS
from leaklab.engine.run import Progress
from leaklab.words import count, listing

FEW_ROWS = 50
LEAST_ROWS, LEAST_UNUSUAL = 20, 4
"""With fewer rows, or fewer outside the largest class, finding nothing means nothing."""
MOST_SIGHTINGS = 6


def audit(
    request: AuditRequest, train: Dataset, test: Dataset | None = None, progress: Progress = lambda share: None
) -> Audit:
    survey, climbing = Survey(request, train, test), 0.5 if request.costs else 1.0
    with quiet():
        staircase = build(survey, lambda share: progress(climbing * share))
        worded, files = Checks(staircase), None
        checks = [with_scores(check, worded) if request.costs else check for check in worded.all()]
        if survey.both and test:
            files = count_shared(survey, survey.both, test)
            checks = check_files(staircase, files, survey.both, checks)
        questions = questions_of(staircase)
    scorer, last, rows = staircase.scorer, staircase.last, len(survey.screen)
    plan, costs, unpriced = scorer.plan, [], []
    if request.costs and last:
        priced = price_mistakes(request, last.recipe, scorer.sample, lambda share: progress(0.5 + share / 2))
        costs, unpriced = priced.costs, priced.not_checked
    progress(1)
    checks = [_finished(check, staircase) for check in checks]
    checks.sort(key=_seriousness)
    skipped = [f"{check.title}. {check.message}" for check in checks if check.status == "not_applicable"]
    return Audit(
        summary=_summary(checks, staircase),
        not_judged=_why_not_judged(staircase),
        steps=steps_of(staircase),
        questions=[question for question in questions if question.answer is None],
        answered=[question for question in questions if question.answer],
        left_out=left_out_of(staircase),
        files=files,
        checks=checks,
        costs=costs,
        not_checked=[*skipped, *unpriced, *OUT_OF_SIGHT],
        notes=_notes(staircase),
        target=survey.target,
        task="classification" if survey.screen.has_classes else "regression",
        metric=plan.metric,
        why_metric=plan.why_metric,
        why_model="" if request.model else WHY_FOREST,
        features=len(scorer.features),
        rows=rows,
        sample=plan.sample if plan.sample and plan.sample < rows else None,
        splits=plan.splits,
        recipe=last.recipe if last else scorer.recipe(staircase.setup),
        mean=last.mean if last else None,
        baseline=last.baseline if last else None,
        baseline_label=last.baseline_label if last else "",
        likely_subjects=[one.suggestion for one in survey.likely_subjects],
        likely_times=[Suggestion(column=name, sure=False) for name in survey.likely_times],
        versions=versions(),
    )


def first_look(request: AuditRequest, train: Dataset, test: Dataset | None = None) -> FirstLook:
    """Only what needs no score to count as a finding."""
    survey, seen = Survey(request, train, test), []
    with quiet():
        spared = {*survey.roles.known_before, *(one.suggestion.column for one in survey.subjects)}
        for one in survey.suspects:
            if not one.least_drop and one.column not in spared:
                seen.append(f"{quoted(one.column)} may give the answer away. {reason(one, survey.target)}")
        seen = seen[:MOST_SIGHTINGS]
        if survey.copies.kind == "real":
            seen.append(f"{count(survey.copies.count, 'row repeats', 'rows repeat')} an earlier row.")
        for subject in (one.suggestion for one in survey.subjects[:1]):
            if subject.sure and subjects_cross(survey, subject):
                seen.append(f"Several rows are about the same subject: {source_of(subject)}.")
        if survey.both and test:
            seen += count_shared(survey, survey.both, test).facts
        why = survey.plan.why_metric
    return FirstLook(rows=len(survey.screen), features=len(survey.features), why_metric=why, sightings=seen)


def _too_small(staircase: Staircase) -> bool:
    return len(staircase.survey.screen) < LEAST_ROWS or _outside_largest_class(staircase) < LEAST_UNUSUAL


def _outside_largest_class(staircase: Staircase) -> int:
    screen = staircase.survey.screen
    return len(screen) - int(np.bincount(screen.y).max()) if screen.has_classes else len(screen)


def _finished(check: AuditCheck, staircase: Staircase) -> AuditCheck:
    changes: dict[str, object] = {"metric": check.metric or staircase.scorer.plan.metric}
    if check.status == "clear" and _too_small(staircase) and check.code not in ("duplicate_rows", "test_columns"):
        changes |= {"status": "not_applicable", "message": "The table has too few rows to judge this."}
    return check.model_copy(update=changes)


def _seriousness(check: AuditCheck) -> tuple[int, bool, float]:
    """Ids and the row order come after the other findings, since they harm only whoever uses them."""
    gap = 0.0
    if check.metric and check.score_with is not None and check.score_without is not None:
        gap = METRICS[check.metric].sign * (check.score_with - check.score_without)
    return ("found", "clear", "not_applicable").index(check.status), check.code in ("id_column", "row_order"), -gap


def _summary(checks: list[AuditCheck], staircase: Staircase) -> str:
    found = [check.title.lower() for check in checks if check.status == "found"]
    ran = count(sum(check.status != "not_applicable" for check in checks), "check")
    if found:
        return f"{len(found)} of the {ran} that ran found something: {listing(found)}."
    nothing = f"The {ran} that ran found nothing. That does not prove the table safe: see what was not checked."
    return _why_not_judged(staircase) or nothing


def _why_not_judged(staircase: Staircase) -> str:
    if len(staircase.survey.screen) < LEAST_ROWS:
        rows = count(len(staircase.survey.screen), "row")
        return f"With {rows}, this table is too small to judge. Bring at least {LEAST_ROWS}, and better a few hundred."
    if _too_small(staircase):
        rows = count(_outside_largest_class(staircase), "row")
        return f"With only {rows} outside its largest class, this table cannot be judged. Bring more such rows."
    if staircase.last is None:
        return f"No model could be scored on this table, so it was not judged. {staircase.scorer.refusals[0]}"
    return ""


def _notes(staircase: Staircase) -> list[str]:
    scorer, rows = staircase.scorer, len(staircase.survey.screen)
    notes = [f"A step could not be scored. {message}" for message in dict.fromkeys(scorer.refusals)]
    if kept := [one.column for one in staircase.suspects if one.column in staircase.setup.features]:
        notes.append(f"No score could be had without {listing(map(quoted, kept))}, so the last step still leaks.")
    if staircase.has_near_copies:
        notes.append("No step can take near copies away, so even the last step may be too good.")
    if staircase.stair("subject") and staircase.stair("time"):
        notes.append("No split here keeps both subjects and times apart, so even the last step may be too good.")
    if staircase.last:
        drawn = scorer.drawn[1]
        notes += [drawn["rows_left_out"]] if "rows_left_out" in drawn else []
        notes += (
            [f"{drawn['sampled']} Every step uses that sample. Counts cover every row."] if "sampled" in drawn else []
        )
    if rows < FEW_ROWS:
        notes.append(f"With only {count(rows, 'row')}, scores swing widely, and a leak can hide in that.")
    return notes + list({code: text for stair in staircase.stairs for code, text in stair.after.notes.items()}.values())
