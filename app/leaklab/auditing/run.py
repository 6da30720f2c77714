"""`audit(request, train, test)`: the survey, the staircase and the costs, as one report."""

from collections.abc import Sequence

import numpy as np

from leaklab.auditing.checks import checks_of
from leaklab.auditing.costs import price_mistakes
from leaklab.auditing.evidence import AuditEvidence
from leaklab.auditing.files import check_files, count_shared
from leaklab.auditing.report import Audit, AuditCheck, AuditRequest, AuditStatus, FirstLook, Suggestion
from leaklab.auditing.staircase import build
from leaklab.auditing.steps import left_out_of, questions_of, steps_of, what_it_rests_on
from leaklab.auditing.subjects import subject_codes
from leaklab.auditing.survey import Survey
from leaklab.auditing.wording import OUT_OF_SIGHT, SHUFFLE_FIRST, WHY_FOREST, named, quoted, reason, source_of
from leaklab.engine.assembly import versions
from leaklab.engine.dataset import Dataset
from leaklab.engine.guard import quiet
from leaklab.engine.metrics import METRICS
from leaklab.engine.run import Progress
from leaklab.leaks import thresholds as t
from leaklab.leaks.overlap import shared_rows
from leaklab.words import count, listing

FEW_ROWS = 50
MOST_SIGHTINGS = 6


def audit(
    request: AuditRequest, train: Dataset, test: Dataset | None = None, progress: Progress = lambda share: None
) -> Audit:
    survey, climbing = Survey(request, train, test), 0.5 if request.costs else 1.0
    with quiet():
        staircase = build(survey, lambda share: progress(climbing * share))
        evidence, scorer = staircase.evidence, staircase.scorer
        checks, files = checks_of(evidence), None
        if survey.both and test:
            files = count_shared(survey, survey.both, test)
            checks = check_files(staircase, files, survey.both, checks)
        if evidence.last:
            drawn = scorer.drawn[1]
            evidence.notes += [drawn["rows_left_out"]] if "rows_left_out" in drawn else []
            if "sampled" in drawn:
                evidence.notes.append(f"{drawn['sampled']} Every step uses that sample. Counts cover every row.")
        plan = scorer.plan
        report = assemble(
            evidence, [check.model_copy(update={"metric": check.metric or plan.metric}) for check in checks]
        )
    report.files, report.metric, report.why_metric, report.splits = files, plan.metric, plan.why_metric, plan.splits
    report.why_model = "" if request.model else WHY_FOREST
    report.sample = plan.sample if plan.sample and plan.sample < report.rows else None
    report.recipe = report.recipe or scorer.recipe(evidence.setup)
    if request.costs and evidence.last:
        priced = price_mistakes(request, report.recipe, scorer.sample, lambda share: progress(0.5 + share / 2))
        report.costs, report.not_checked = priced.costs, [*priced.not_checked, *report.not_checked]
    progress(1)
    return report


def assemble(evidence: AuditEvidence, checks: Sequence[AuditCheck]) -> Audit:
    """What does not depend on whose model was scored."""
    survey, last, questions = evidence.survey, evidence.last, questions_of(evidence)
    checks = sorted((_judged(check, survey) for check in checks), key=lambda check: _seriousness(check, evidence))
    skipped = [f"{check.title}. {check.message}" for check in checks if check.status == "not_applicable"]
    status, summary = _verdict(checks, evidence)
    report = Audit(
        status=status,
        summary=summary,
        steps=steps_of(evidence),
        questions=[question for question in questions if question.answer is None],
        answered=[question for question in questions if question.answer],
        left_out=left_out_of(evidence),
        files=None,
        checks=checks,
        costs=[],
        not_checked=[*skipped, *OUT_OF_SIGHT],
        notes=_notes(evidence),
        target=survey.target,
        task="classification" if survey.screen.has_classes else "regression",
        metric=None,
        why_metric="",
        why_model="",
        features=len(evidence.features),
        rows=len(survey.screen),
        sample=None,
        splits=len(evidence.cuts),
        recipe=last.recipe if last else None,
        mean=last.mean if last and not evidence.still_leaks else None,
        baseline=last.baseline if last and np.isfinite(last.baseline) else None,
        baseline_label=last.baseline_label if last else "",
        likely_subjects=[one.suggestion for one in survey.likely_subjects],
        likely_times=[Suggestion(column=name, sure=False) for name in survey.likely_times],
        versions=versions(),
    )
    report._groups = evidence.groups()
    return report


def first_look(request: AuditRequest, train: Dataset, test: Dataset | None = None) -> FirstLook:
    """Only what needs no score to count as a finding."""
    survey = Survey(request, train, test)
    with quiet():
        spared = {*survey.roles.known_before, *(one.column for one in survey.subjects)}
        sure = [one for one in survey.suspects if not one.least_fall and one.column not in spared][:MOST_SIGHTINGS]
        seen = [f"{quoted(one.column)} may give the answer away. {reason(one.ground, survey.target)}" for one in sure]
        if survey.copies.kind == "real":
            seen.append(f"{count(survey.copies.count, 'row repeats', 'rows repeat')} an earlier row.")
        for subject in (one for one in survey.subjects[:1] if one.sure):
            codes, is_test = subject_codes(survey.dataset, subject, survey.screen.rows), survey.given_test_rows
            if (
                np.bincount(codes + 1)[1:].max(initial=0) > 1
                if is_test is None
                else shared_rows(codes[~is_test], codes[is_test])
            ):
                seen.append(f"Several rows are about the same subject: {source_of(subject)}.")
        if survey.both and test:
            seen += count_shared(survey, survey.both, test).facts
        why = survey.plan.why_metric
    return FirstLook(rows=len(survey.screen), features=len(survey.features), why_metric=why, sightings=seen)


def _judged(check: AuditCheck, survey: Survey) -> AuditCheck:
    if check.status == "clear" and survey.is_too_small and check.code not in ("duplicate_rows", "test_columns"):
        return check.model_copy(
            update={"status": "not_applicable", "message": "The table has too few rows to judge this."}
        )
    return check


def _seriousness(check: AuditCheck, evidence: AuditEvidence) -> tuple[int, bool, float]:
    """Ids and the row order come after the other findings, since they harm only whoever uses them."""
    gap = 0.0
    if check.score_with is not None and check.score_without is not None:
        gap = (METRICS[check.metric] if check.metric else evidence.metric).sign * (
            check.score_with - check.score_without
        )
    return ("found", "clear", "not_applicable").index(check.status), check.code in ("id_column", "row_order"), -gap


def _verdict(checks: Sequence[AuditCheck], evidence: AuditEvidence) -> tuple[AuditStatus, str]:
    survey, resting = evidence.survey, evidence.resting
    found = [check.title.lower() for check in checks if check.status == "found"]
    ran, question = count(sum(check.status != "not_applicable" for check in checks), "check"), ""
    if resting and resting.is_pressing:
        are_they = "Is it" if len(resting.columns) == 1 else "Are they"
        question = f"{what_it_rests_on(evidence, resting, by_name=True)} {are_they} known when you predict?"
    if found:
        return "found", f"{len(found)} of the {ran} that ran found something: {listing(found)}. {question}".strip()
    if len(survey.screen) < t.LEAST_ROWS:
        rows = count(len(survey.screen), "row")
        advice = f"Bring at least {t.LEAST_ROWS}, and better a few hundred."
        return "too_small", f"With {rows}, this table is too small to judge. {advice}"
    if survey.is_too_small:
        rows = count(survey.unusual_rows, "row")
        return "too_small", f"With only {rows} outside its largest class, this table cannot be judged. Bring more."
    if evidence.last is None:
        return "too_small", f"No model could be scored on this table, so it was not judged. {evidence.refusals[0]}"
    if question:
        return "questions", question
    return "nothing_seen", f"The {ran} that ran found nothing. That does not prove the table safe."


def _notes(evidence: AuditEvidence) -> list[str]:
    survey, screen, near = evidence.survey, evidence.survey.screen, evidence.survey.near_copies
    notes = [f"A step could not be scored. {message}" for message in dict.fromkeys(evidence.refusals)]
    if evidence.still_leaks and evidence.stairs:
        notes.append(
            "No step is free of every leak at once, so even the last step is too good. There is no fair score."
        )
    if near and (stair := evidence.stair("near_copies")) and stair.after.recipe and screen.is_text(near.columns[0]):
        notes.append("This model cannot read, so it gains little from similar texts. One that reads gains much more.")
    for row in survey.lone_rows[: t.SEVERAL]:
        notes.append(
            f"Row {screen.rows[row] + 1:,} is the only one whose {quoted(survey.target)} is "
            f"{quoted(screen.label(row))}. No finding rests on it. If it is a slip or a description, delete it."
        )
    if near and evidence.are_variants:
        sizes = np.bincount(near.group_of[screen.rows])
        notes.append(
            f"{sizes[sizes > 1].sum():,} rows agree with another in all but {named(near.differ_in)}. If such rows are "
            "one thing, and the model will meet new things, keep each group on one side with the audit's groups."
        )
    if evidence.order == "sorted":
        notes.append(f"The rows are listed in the order of {quoted(survey.target)}. {SHUFFLE_FIRST}")
    if len(screen) < FEW_ROWS:
        notes.append(f"With only {count(len(screen), 'row')}, scores swing widely, and a leak can hide in that.")
    of_runs = {code: text for stair in evidence.stairs for code, text in stair.after.notes.items()}
    return [*notes, *evidence.notes, *of_runs.values()]
