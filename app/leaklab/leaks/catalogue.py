"""Every kind of leak, once. The code check loads this, so it imports nothing slow."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import GetPydanticSchema
from pydantic_core.core_schema import literal_schema

LeakCode = Literal[
    "fit_before_split",
    "fit_outside_folds",
    "resampled_before_split",
    "refit_on_test",
    "test_not_transformed",
    "scored_on_training_rows",
    "test_reused",
    "target_proxy",
    "subject_overlap",
    "duplicate_rows",
    "time_shuffled",
    "look_ahead",
    "id_column",
    "row_order",
    "test_columns",
    "files_differ",
]
Finder = Literal["run", "audit", "check"]
Tone = Literal["honest", "leak", "shift"]
"""The colour language: honest is blue, a leak saw held-out rows (amber), a shift treats them differently (red)."""


@dataclass(frozen=True)
class Leak:
    name: str
    """In everyday words."""
    term: str
    """What other books call it."""
    why: str
    fix: str
    found_by: tuple[Finder, ...]
    tone: Tone = "leak"
    kind_of: LeakCode | None = None
    """The broader leak that it counts as, where a student picks from a short list."""


SUBJECT = "A subject is the person or thing that a row is about."
WHY_WITH_LABELS = "It was shaped by answers that were meant to stay hidden, so the score can promise too much."
"""The reason for a step that learned too early, where it also read the target."""
WHY_CROSS_FIT = (
    "Even from the training rows alone, a plain group mean holds each row's own answer, so the model trusts it too "
    "much. Cross-fitting gives each training row a mean of other rows' answers."
)
FIX_WITH_LABELS = "If it is a group mean of the target, cross-fit it with TargetEncoder."
_WHY_TOO_EARLY = "Held-back rows stand in for the future, and nothing can learn from the future."

LEAKS: dict[LeakCode, Leak] = {
    "fit_before_split": Leak(
        name="A step learned before the split",
        term="train-test contamination",
        why=_WHY_TOO_EARLY,
        fix="Split first. Learn from the training rows, and apply that to both sides.",
        found_by=("run", "check"),
    ),
    "fit_outside_folds": Leak(
        name="A step learned outside the folds",
        term="leakage in cross-validation",
        why=_WHY_TOO_EARLY,
        fix="Put it in a pipeline with the model, so that it learns afresh in each fold.",
        found_by=("run", "check"),
        kind_of="fit_before_split",
    ),
    "resampled_before_split": Leak(
        name="Rows added before the split",
        term="oversampling leakage",
        why="A row and what was made from it can land on both sides. "
        "The model is then tested on rows that it has as good as met.",
        fix="Resample the training rows only. With folds, do it inside imbalanced-learn's pipeline.",
        found_by=("run", "check"),
    ),
    "refit_on_test": Leak(
        name="A step refitted on new rows",
        term="inconsistent preprocessing",
        why="The model learned one set of units and is handed another. "
        "A row's answer now depends on who arrives with it.",
        fix="Use the training rows' numbers on the test rows.",
        found_by=("run", "check"),
        tone="shift",
    ),
    "test_not_transformed": Leak(
        name="A step that new rows skip",
        term="inconsistent preprocessing",
        why="The model learned from changed numbers and is now handed raw ones.",
        fix="Transform the test rows too.",
        found_by=("run", "check"),
        tone="shift",
        kind_of="refit_on_test",
    ),
    "scored_on_training_rows": Leak(
        name="A score from the training rows",
        term="resubstitution error",
        why="That rewards remembering. It says little about rows the model has never met.",
        fix="Hold some rows back, fit on the rest, and score on the held-back ones.",
        found_by=("run", "check"),
        kind_of="fit_before_split",
    ),
    "test_reused": Leak(
        name="A choice made by the test score",
        term="overfitting the test set",
        why="The best of many tries is partly luck, and that luck is counted as skill.",
        fix="Choose on rows split from the training rows, or by cross-validation. Score on the test rows once.",
        found_by=("check",),
        kind_of="fit_before_split",
    ),
    "target_proxy": Leak(
        name="A column that may give the answer away",
        term="target leakage",
        why="A column that is filled in afterwards can hold the answer in disguise, as a refund does for a cancelled "
        "order. When you need the prediction, it will not be there yet.",
        fix="Only you can tell. If it is known only afterwards, leave it out. "
        "If it is truly known beforehand, say so: it is just a strong feature.",
        found_by=("audit",),
    ),
    "subject_overlap": Leak(
        name="One subject on both sides",
        term="group leakage",
        why=f"{SUBJECT} The model can recognise the subject instead of the pattern. A new one will not be recognised.",
        fix="If the model will meet new subjects, keep all rows of a subject on one side. "
        "In scikit-learn, use GroupShuffleSplit or GroupKFold.",
        found_by=("run", "audit", "check"),
    ),
    "duplicate_rows": Leak(
        name="Copies of a row on both sides",
        term="duplicate leakage",
        why="A test row with a twin in training is not new. "
        "The model can remember its answer instead of working it out.",
        fix="Find out why rows repeat. If they were copied by accident, keep one of each before you split: "
        "drop_duplicates in pandas, on every column but the ids.",
        found_by=("audit",),
    ),
    "time_shuffled": Leak(
        name="Time shuffled",
        term="temporal leakage",
        why="The model fills in between moments that it has seen. In real use it has only the past to go on.",
        fix="Train on the earlier rows and test on the later ones. In scikit-learn, use TimeSeriesSplit, "
        "or sort the rows and pass shuffle=False.",
        found_by=("run", "audit", "check"),
    ),
    "look_ahead": Leak(
        name="A feature that looks ahead",
        term="look-ahead bias",
        why="When you predict for real, that is not known yet. No split can catch this: the test rows have it too.",
        fix="Use earlier rows only.",
        found_by=("run", "check"),
    ),
    "id_column": Leak(
        name="An id that predicts the target",
        term="identifier leakage",
        why="An id is only a label. If it predicts the target, it shows how the table was put together. "
        "New rows will not be numbered that way.",
        fix="Keep it out of the features. Then ask how the ids were given out: other columns may share that history.",
        found_by=("audit",),
    ),
    "row_order": Leak(
        name="A row order that predicts the target",
        term="ordering artefact",
        why="The file is sorted or collected in a way that follows the target. A row number would leak the answer, "
        "and the top of the file is unlike the bottom.",
        fix="Never use the row number as a feature. If the order is time, split by time. "
        "If it is not, shuffle before you split, and pass shuffle=True to KFold.",
        found_by=("audit",),
    ),
    "test_columns": Leak(
        name="A column that the test file lacks",
        term="training-serving skew",
        why="A column that is there in training and not in the test is often one that is filled in afterwards.",
        fix="Leave it out of the training rows too. If it is only named or written differently, make the files alike.",
        found_by=("audit",),
    ),
    "files_differ": Leak(
        name="Files that a model can tell apart",
        term="dataset shift",
        why="A score on rows like the training rows says little about rows that are unlike them.",
        fix="Check that both files were prepared in the same way. If the test rows are meant to differ, such as by "
        "being later, make your validation rows differ in that way too.",
        found_by=("audit",),
    ),
}


def codes_found_by(finder: Finder) -> tuple[LeakCode, ...]:
    return tuple(code for code, leak in LEAKS.items() if finder in leak.found_by)


def broadly(code: LeakCode) -> LeakCode:
    return LEAKS[code].kind_of or code


def one_of(codes: Iterable[LeakCode]) -> GetPydanticSchema:
    """Narrows a `LeakCode` field, in validation and in the API's schema."""
    allowed = list(codes)
    return GetPydanticSchema(lambda *_: literal_schema(allowed))


RunCode = Annotated[LeakCode, one_of(codes_found_by("run"))]
AuditCode = Annotated[LeakCode, one_of(codes_found_by("audit"))]
CheckCode = Annotated[LeakCode, one_of(codes_found_by("check"))]
