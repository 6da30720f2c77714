"""The faults that a case can have, and the codes by which a student names them."""

from typing import Literal, get_args

FaultCode = Literal[
    "fit_before_split",
    "resampled_before_split",
    "refit_on_test",
    "target_proxy",
    "subject_overlap",
    "duplicate_rows",
    "time_shuffled",
    "look_ahead",
]
Fault = Literal[
    "early_step", "group_means", "resampling", "refit", "late_column", "subjects", "copies", "time", "window"
]
Theme = Literal["steps", "table", "pandas"]

CHOICES: tuple[FaultCode, ...] = get_args(FaultCode)
CODE_OF: dict[Fault, FaultCode] = {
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
NEAREST_CHOICE: dict[str, FaultCode] = {code: code for code in CHOICES} | {
    "fit_outside_folds": "fit_before_split",
    "test_reused": "fit_before_split",
    "scored_on_training_rows": "fit_before_split",
    "test_not_transformed": "refit_on_test",
}
"""For every code that the engine or the code check can find."""
THEMES: dict[Theme, tuple[Fault, ...]] = {
    "steps": ("early_step", "group_means", "resampling", "refit"),
    "table": ("late_column", "subjects", "copies", "time"),
    "pandas": ("early_step", "group_means", "window", "copies"),
}
