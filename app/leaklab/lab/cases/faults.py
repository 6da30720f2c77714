"""The faults that a case can have, and the codes by which a student names them."""

from typing import Annotated, Literal

from leaklab.leaks.catalogue import (
    LEAKS,
    LeakCode,
    one_of,
)

Fault = Literal[
    "early_step", "group_means", "resampling", "refit", "late_column", "subjects", "copies", "time", "window"
]
Theme = Literal["steps", "table", "pandas"]

CODE_OF: dict[Fault, LeakCode] = {
    "early_step": "fit_before_split",
    "group_means": "fit_before_split",
    "resampling": "resampled_before_split",
    "refit": "refit_on_test",
    "late_column": "target_proxy",
    "subjects": "subject_overlap",
    "copies": "duplicate_rows",
    "time": "time_shuffled",
    "window": "look_ahead",
}
CHOICES = tuple(code for code in LEAKS if code in CODE_OF.values())
FaultCode = Annotated[LeakCode, one_of(CHOICES)]
CASE_CODES = (*CHOICES, "fit_outside_folds", "test_reused")
CaseCode = Annotated[LeakCode, one_of(CASE_CODES)]
"""Level 4 has two more than a student can name."""
THEMES: dict[Theme, tuple[Fault, ...]] = {
    "steps": ("early_step", "group_means", "resampling", "refit"),
    "table": ("late_column", "subjects", "copies", "time"),
    "pandas": ("early_step", "group_means", "window", "copies"),
}
