"""What the lab cannot follow in a script, told to a student who has never met the builder."""

from leaklab.codecheck.report import Omission

WAY_OUT = "Write that part as the examples under the script do, or switch to blocks."
_LATEST = "sort by the date, earliest first, and test on the last rows"
_WORDS = {
    "no_model": "No model is fitted and then scored. Keep the script's last three lines.",
    "other_model": "The lab does not have {0}. Keep the team's model.",
    "too_long": "It has more than {0} steps. Take some out.",
    "left_out": f"The lab cannot use “{{0}}” here. {WAY_OUT}",
    "met_before": "The model learns from some of the rows that it is tested on. Keep the two sides apart.",
    "features": "It is not clear which columns the model gets. List them by name.",
    "new_columns": "It makes its own {0}. Only the table's columns and rolling means can be used.",
    "dropped": "It drops {0}, and a later line still asks for it. Take it out of that list too.",
    "target": "The target was not found. Check that the model is fitted on the training rows and their answers.",
    "filter": "Some rows are neither trained on nor tested. Check each X_train and X_test, and leave no rows out.",
    "late_copies": "This drops copies on one side only. Drop them from the whole table, or not at all.",
    "copies_in_target": "This drops copies from X, but y keeps them. Drop them from the whole table.",
    "split": f"It is not clear which rows this holds back. Split at random or by subject, or {_LATEST}.",
    "not_latest": f"These folds may not test on later rows. For folds by time, {_LATEST}.",
    "window_order": "The rows are not in time order here. Sort by the date, earliest first, above this line.",
    "metric": "This case is not scored by {0}. Keep the team's score.",
}
_OTHERWISE = f"It is not clear what this does to the columns. {WAY_OUT}"


def told(omission: Omission) -> str:
    words = _WORDS.get(omission.code, _OTHERWISE).format(omission.name)
    return f"Line {omission.line}: {words}" if omission.line else words
