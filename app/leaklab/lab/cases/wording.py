"""The words for faults: as choices before the answer, and as they were in one case after it."""

from typing import NamedTuple

from leaklab.engine.blocks.rolling import Rolling
from leaklab.lab.cases.case import Case
from leaklab.lab.cases.faults import CASE_CODES, Fault, FaultCode
from leaklab.lab.cases.judging import FEWEST_TEST_ROWS, Wrecked
from leaklab.leaks.catalogue import (
    LEAKS,
)


class Choice(NamedTuple):
    title: str
    hint: str


HINTS: dict[FaultCode, str] = {
    "fit_before_split": "Such as a scaler, or group means.",
    "resampled_before_split": "By oversampling or SMOTE.",
    "refit_on_test": "It drops what it learned in training.",
    "target_proxy": "A table column, not known in time.",
    "subject_overlap": "Such as one person, or one farm.",
    "duplicate_rows": "The table's own copies were kept.",
    "time_shuffled": "It trains on days after its test days.",
    "look_ahead": "A window holds later rows, or the answer.",
}
CHOICE_WORDS = {code: Choice(LEAKS[code].name, HINTS.get(code, "")) for code in CASE_CODES}
WRECK_WORDS: dict[Wrecked, str] = {
    "no_test": "Your pipeline is scored on rows that it learned from, so no mend counts.",
    "small_test": f"Your pipeline is tested on fewer than {FEWEST_TEST_ROWS} rows, so no mend counts.",
    "no_steps": "You removed every step that prepares the rows. That is no mend, so none counts.",
    "few_columns": "You left out most of the sound columns. That is no mend, so none counts.",
    "no_skill": "Your pipeline has lost most of its lead over a plain guess, so no mend counts.",
}
MOVE_DOWN = "Move it below the split."


def explanation(case: Case, fault: Fault) -> tuple[str, str]:
    """What happened, and what to do."""
    setting, story = case.setting, case.story
    key = story.key.name if story.key else ""
    match fault:
        case "early_step":
            step = setting.early_block.title
            return f"“{step}” stood above the split, so it took its numbers from the test rows too.", MOVE_DOWN
        case "group_means":
            return (
                f"The mean of “{story.target.name}” for each “{story.codes.name}” was taken above the split. "
                "So each test row's own answer went into one of its columns.",
                "Move it below the split, and cross-fit it: each training row gets its mean from other training rows.",
            )
        case "resampling":
            assert setting.resampler is not None
            return (
                f"“{setting.resampler.title}” {setting.resampler.what_it_did} above the split. "
                "The model was tested on rows that it had as good as met.",
                MOVE_DOWN,
            )
        case "refit":
            return (
                f"“{setting.scaler.title}” was fitted again on the rows that arrive. A large test hides that. "
                f"In use each {story.row} comes alone, and a row that is scaled by itself is all zeros.",
                "Transform new rows with the numbers from training.",
            )
        case "late_column":
            name, meaning = next(column for column in case.columns if column.name == setting.strong.name)
            return f"“{name}” ({meaning}) is still empty {story.moment}.", "Leave the column out."
        case "subjects":
            return (
                f"One {key} has several rows, and the split put them on both sides. "
                f"A model can know a {key} again, but real use brings new ones.",
                f"Split by subject, so that each {key} stays on one side.",
            )
        case "copies":
            return (
                "Many rows were in the table twice, so the model had already met some of its test rows.",
                "Keep one of each copy, before the split.",
            )
        case "time":
            return (
                "The split mixed the days, so the model had met the days on either side of a test day. "
                "In use it has only the past.",
                "Split by time.",
            )
        case "window":
            window = next(step for step in case.theirs.steps if isinstance(step, Rolling))
            return (
                f"The rolling mean of “{window.column}” held {window.looks_ahead(story.target.name)}. "
                f"Nobody can know that {story.moment}.",
                "Let the window reach only into the past.",
            )


def decoys(case: Case) -> list[str]:
    """What may have looked wrong, and was not."""
    setting, story, faults = case.setting, case.story, case.faults
    sound = []
    if "late_column" not in faults:
        sound.append(f"“{setting.strong.name}” may look too good, but it is known {story.moment}.")
    if setting.unused:
        sound.append(f"“{setting.unused.name}” does come too late, but the team had left it out.")
    if setting.products:
        sound.append("“Polynomial features” may stand above the split, because it learns nothing from the rows.")
    if setting.text == "words":
        sound.append(
            f"In the script, get_dummies may stand above the split: “{story.words.name}” has a few set values."
        )
    if setting.text == "codes" and "group_means" not in faults:
        sound.append(
            "The group means come from the training rows, so the score is honest. "
            "Cross-fitting would also keep each row's own answer out of its mean."
        )
    if setting.window and "window" not in faults:
        sound.append("The rolling mean may stand above the split: it learns nothing, and holds only what is known.")
    if story.key and not setting.related:
        sound.append(f"Each {story.key.name} has only one row, so a random split is fair.")
    if setting.has_copies and "copies" not in faults:
        sound.append("The table holds copies, but the team had dropped them.")
    return sound
