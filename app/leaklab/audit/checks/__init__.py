"""The checks. Each says how it looks, why the fault matters and what to do about it."""

from typing import Any

from leaklab.audit.report import Check, CheckCode, Scores, Status
from leaklab.engine.words import shorten

TITLES: dict[CheckCode, str] = {
    "duplicate_rows": "Copies of a row on both sides",
    "subject_overlap": "One subject on both sides",
    "time_shuffled": "Time shuffled",
    "target_proxy": "A column that may give the answer away",
    "id_column": "An id that predicts the target",
    "row_order": "A row order that predicts the target",
}


def outcome(code: CheckCode, status: Status, message: str, scores: list[Scores] | None = None, **fields: Any) -> Check:
    """`scores` start with the score with the fault and the score without it."""
    if scores:
        fields |= {"scores": scores, "score_with": scores[0].mean, "score_without": scores[1].mean}
    return Check(code=code, status=status, title=TITLES[code], message=message, **fields)


def quoted(name: str) -> str:
    return f"“{shorten(name, 40)}”"
