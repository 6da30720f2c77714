"""Scores for the checks that found nothing. They change no verdict, so an audit without costs skips them."""

from dataclasses import replace
from typing import Any

from leaklab.auditing import orders
from leaklab.auditing.checks import Checks, compared
from leaklab.auditing.report import AuditCheck, Suggestion
from leaklab.auditing.scoring import Scorer
from leaklab.auditing.staircase import Staircase


def with_scores(check: AuditCheck, checks: Checks) -> AuditCheck:
    staircase = checks.staircase
    if check.status != "clear" or not staircase.stairs:
        return check
    fields: dict[str, Any] = {}
    if check.code == "target_proxy":
        fields = _strongest(staircase, check.columns)
    elif check.code in ("id_column", "row_order"):
        fields = _order(staircase, check.columns)
    elif check.code == "subject_overlap" and staircase.subject is None:
        subject = staircase.survey.likely_subjects[0].suggestion
        fields = _apart(staircase, subject) | {"evidence": checks.subject_counts(subject)}
    elif check.code == "time_shuffled" and check.columns and check.evidence["test_rows_before_training_ends"]:
        fields = _later(staircase, check.columns[0])
    return check.model_copy(update=fields | {"evidence": fields.get("evidence", {}) | check.evidence})


def _strongest(staircase: Staircase, columns: list[str]) -> dict[str, Any]:
    setup, score = staircase.setup, staircase.scorer.score
    tried = {"alone": score(replace(setup, features=tuple(columns))), "others": score(setup.without(columns))}
    return {"evidence": {key: scored.mean for key, scored in tried.items() if scored}}


def _order(staircase: Staircase, columns: list[str]) -> dict[str, Any]:
    screen = staircase.survey.screen
    order = orders.id_order(screen, columns[0]) if columns else orders.row_order(screen)
    stair = staircase.last_in_any_order
    alone = staircase.scorer.score_with(stair.setup, order.places, alone=True) if stair else None
    return {"evidence": {"alone": alone.mean, "baseline": alone.baseline}} if alone else {}


def _apart(staircase: Staircase, subject: Suggestion) -> dict[str, Any]:
    scorer = _with(staircase.scorer, subject=subject)
    mixed = replace(staircase.setup.without([subject.column]), method=staircase.stairs[0].setup.method)
    scores = scorer.score(mixed), scorer.score(replace(mixed, method="by_subject"))
    return compared(*scores, "With subjects mixed", "Split by subject", scorer.metric)


def _later(staircase: Staircase, time: str) -> dict[str, Any]:
    scorer = _with(staircase.scorer, time=time)
    mixed = replace(staircase.setup, method=staircase.stairs[0].setup.method)
    scores = scorer.score(mixed), scorer.score(replace(mixed, method="by_time"))
    return compared(*scores, "With times mixed", "Tested on the latest rows", scorer.metric)


def _with(scorer: Scorer, **role: Any) -> Scorer:
    """What it cannot run is no step, and so needs no note."""
    return replace(scorer, refusals=[], **role)
