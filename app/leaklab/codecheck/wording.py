"""Every sentence of a check."""

import sys
from typing import NamedTuple

from leaklab.codecheck.judging import FoundLeak
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.trace import Event, Kind
from leaklab.leaks.catalogue import (
    LEAKS,
    WHY_WITH_LABELS,
)
from leaklab.words import shorten

NOT_FOLLOWED = {
    "syntax": "This does not read as Python, so it was left out.",
    "newer": "This seems to be written for a newer Python than the {}.{} that runs the check, so it was left out. "
    "Run Leak Lab on the Python that you write for.".format(*sys.version_info),
    "other_cell": "This cell is not run as Python, so it was left out.",
    "shell": "This runs another program. It may write the file that is read later, and what it does is not known.",
    "missing": "{name} was not found. Its file does not define it, or the imports go round in a circle.",
    "unreadable": "This imports a file that could not be read. {name}",
    "unseen": "This takes rows or values from {name}, which could not be followed. They may already hold a leak.",
    "unlisted": "The check does not know what {name} does. It may let one row bear on another.",
    "mixing": "Through {name}, a row's features may depend on other rows. That is a leak if those are test rows.",
    "may_learn": "{name} is fitted on the test rows too. That is a leak if it learns anything from them.",
    "training": "A model is trained or tested here, but its rows could not be followed.",
    "hidden_labels": "This model is meant to see rows without their labels. Check that it gets no test labels.",
    "reordered": "This puts one column in another order than the rest, so a row may get the value of another.",
    "carried": "This fills each gap from the row above. After a random split, that row may be a test row.",
    "rest": "Too much here does not read as Python. The rest of this cell or script was left out.",
    "deep": "This is nested too deeply to follow.",
    "long": "This makes too many calls to follow. Nothing from here on was read.",
    "failed": "The check could not make sense of this line.",
    "elsewhere": "This runs code from another file, or in another language, which was not read.",
    "hidden": "{name} runs or finds code by name, which cannot be seen by reading.",
    "unknown": "Rows go through {name}, whose code is not here or calls itself. It may learn from them.",
    "untrained": "This model was not trained in this code, so the rows that it learned from are not known.",
    "no_model": "Something is scored here, but the model behind it was not found.",
    "rows": "These rows are picked in another way than the test rows, so the two may overlap.",
    "apart": "The test rows are picked here, and the training rows in another way, so the two may share rows.",
    "uneven": "This scales the test rows with other numbers than the training rows got. Work them out once, for both.",
    "target": "The target, {name}, seems to be among the features too. If it is, drop it from them.",
    "from_target": "This seems to make a feature from the row's own answer, {name}. A new row will not have that.",
    "second_table": "This learns from another table. That is a leak if the table also tells of the test rows.",
    "overwritten": "What this learns in one fold is written into {name}, where the next fold may find it. Use a copy.",
    "newest_first": "This reads the rows above each row. They are sorted from high to low, so those may be later ones.",
    "swapped": "The model learns from the last rows here, and is tested on the first. It may learn from the future.",
    "columns": "This reads later rows. That is right for a target, but it is not clear which columns are features.",
}
SUMMARIES = {
    "clear": "No line learns from the rows that the model is tested on.",
    "unsure": "No leak was found, but some of the code could not be followed.",
    "no_evaluation": "No model is tested in this code, so there is no score to spoil.",
}
NOT_CHECKED = "The table itself was not checked, nor whether one subject is on both sides."
CROSS_FIT = (
    "Split first. Then use scikit-learn's TargetEncoder: fit_transform on the training rows, and transform on the test "
    "rows. It gives each training row a mean of other rows' answers, which is called cross-fitting. A plain mean of "
    "the training rows would hold the row's own answer, and make the model worse."
)
CROSS_FIT_IN_FOLDS = "Put scikit-learn's TargetEncoder in a pipeline with the model, so that it learns in each fold."
ONLY_SCORE_FIX = "Hold some more rows back before you choose, and score the winner on them once."
ROWS = {"train": "training rows", "all": "all rows", "test": "test rows alone"}
LESSONS = {
    "fit-transform": (
        "Fit learns, transform applies",
        "A step such as a scaler has two jobs. Fit learns a few numbers from some rows. Transform uses those numbers "
        "to rewrite values. Fit once, on the training rows. Then transform both sides, so that they share their units.",
    ),
    "whose-numbers": (
        "Whose numbers?",
        "Test rows stand in for rows that do not exist yet. So every mean, range and model must come from the "
        "training rows. Ask of each line: which rows did this learn from?",
    ),
    "part-of-the-model": (
        "The scaler is part of the model",
        "Cross-validation cuts the rows into parts, called folds, and tests on each in turn. Whatever learns must "
        "start afresh for each fold. A pipeline ties the steps to the model, so that they do.",
    ),
    "large-leaks": (
        "When a leak is large",
        "A scaler that sees the test rows barely moves a score. A step that sees their answers, or copies rows to "
        "both sides, can make pure noise look like a pattern.",
    ),
    "beyond-pipelines": (
        "What a pipeline cannot stop",
        "A pipeline guards only the steps inside it. The split must be like real use too: new subjects if the model "
        "will meet new subjects, and later days if it will predict the future.",
    ),
    "everyday-pandas": (
        "Leaks in everyday pandas",
        "A line can learn without calling fit. A mean, a groupby, a shift or a window lets one row bear on another. "
        "Ask whether that value would be known at the moment of the prediction.",
    ),
    "choosing-without-peeking": (
        "Choosing without peeking",
        "Rows that help you choose a setting are no longer a test, because the best of many tries is partly luck. "
        "Choose on rows split from the training rows. Use the test rows once, at the end.",
    ),
}
"""Each lesson's title and its point, for a page that is read away from the lab."""
_DOES = {
    Kind.SCALE: "learns a scale",
    Kind.FILL: "fills gaps",
    Kind.SELECT: "picks features",
    Kind.REDUCE: "learns new axes",
    Kind.WORDS: "learns its words",
    Kind.BIN: "learns where to cut",
    Kind.ENCODE: "learns a number for each group",
    Kind.MODEL: "trains a helper model",
    Kind.TIDY: "decides which rows to drop",
}
THINGS = {Kind.SCALE: "scaler", Kind.FILL: "imputer", Kind.WORDS: "vectoriser", Kind.SELECT: "selector"}


class FindingText(NamedTuple):
    title: str
    """It follows "Line 3"."""
    message: str
    lesson: str
    large: bool = True
    why: str = ""
    fix: str = ""
    """Where this finding needs other words than the catalogue has for its code."""


def subject(event: Event) -> str:
    if event.estimator and event.estimator.call.name[:1].isupper():
        return shorten(event.estimator.call.name)
    if event.kind == Kind.IN_WINDOW:
        return "This window"
    if event.kind in (Kind.MODEL, Kind.TRANSFORM):
        return "The model" if event.kind == Kind.MODEL else "This step"
    of = f" of {shorten(event.reads[0], 30)}" if event.reads and len(event.reads) == 1 else ""
    return f"The {shorten(event.call.name)}{of}" if event.kind == Kind.STATISTIC else f"{shorten(event.call.name)}()"


def words(fault: FoundLeak, scored: str, learned: str) -> FindingText:
    """`scored` and `learned` are places, such as "line 13"."""
    own, leak = _own_words(fault, scored, learned), LEAKS[fault.code]
    return own._replace(why=own.why or leak.why, fix=own.fix or leak.fix)


def _own_words(fault: FoundLeak, scored: str, learned: str) -> FindingText:
    event, who = fault.event, subject(fault.event)
    who += f", from {learned}," if fault.site is not event.site else ""
    does_with = "writes out for a test" if fault.evaluation.prediction.only_written else "predicts"
    tested = f"that {scored} {'is scored on' if fault.evaluation.scored else does_with}"
    does = _DOES.get(event.use or event.kind) or _DOES.get(event.kind, "learns")
    match fault.code:
        case "scored_on_training_rows" if fault.evaluation.prediction.remembers:
            return FindingText(
                "goes on training the last pass's model",
                f"{who} is made once, above the loop. In earlier passes it has learned from the rows {tested}.",
                "part-of-the-model",
                why="This kind of fit adds to what the model knows. So later tests are on rows that it has met.",
                fix="Make a new model at the top of each pass, and a new optimiser if it has one.",
            )
        case "scored_on_training_rows":
            return FindingText(
                "trains on the rows it is scored on",
                f"{who} learns from the rows {tested}.",
                "whose-numbers",
            )
        case "resampled_before_split":
            copies = event.kind == Kind.OVERSAMPLE
            return FindingText(
                f"{'copies' if copies else 'drops'} rows before they are held back",
                f"{who} {'adds copies of' if event.call.name == 'append' else 'resamples'} the rows {tested}.",
                "large-leaks",
                why=""
                if copies
                else "The test rows are then chosen by their answers, and are not the mix that real use brings.",
            )
        case "subject_overlap":
            return FindingText(
                "gives groups to a splitter that ignores them",
                f"{shorten(event.call.name)} takes no notice of groups. "
                f"One group can be in the training rows and in the rows {tested}.",
                "beyond-pipelines",
                fix="Use GroupKFold, StratifiedGroupKFold or GroupShuffleSplit as the splitter.",
            )
        case "look_ahead":
            own, fills = event.kind != Kind.AHEAD, event.call.name in functions.GAP_FILLERS
            return FindingText(
                "puts a row's own answer into a feature"
                if own
                else f"{'fills gaps from' if fills else 'reads'} later rows",
                f"{who} gives each row {'its own target' if own else 'values from rows after it'}, "
                f"and the model of {scored} uses that as a feature.",
                "everyday-pandas",
                fix="The target is made from this. Drop it from the features." if fault.makes_target else "",
                large=not fills,
            )
        case "time_shuffled":
            return FindingText(
                "mixes past and future",
                f"Features are made from earlier rows, so the rows are in time order. Some of those {tested} "
                "are earlier than some training rows.",
                "beyond-pipelines",
            )
        case "test_not_transformed":
            return FindingText(
                "changes the training rows only",
                f"The rows {tested} skip {who}.",
                "fit-transform",
            )
        case "test_reused":
            stops = event.estimator is not None and event.estimator.folds is None
            return FindingText(
                f"{'stops training' if stops else 'chooses'} by the test score",
                f"{'The stopping point is' if stops else 'Settings are'} chosen on the rows {tested}.",
                "choosing-without-peeking",
                large=False,
            )
        case "refit_on_test":
            thing = event.estimator and THINGS.get(event.kind)
            return FindingText(
                f"fits the {thing} again" if thing else "learns from the test rows alone",
                f"{who} learns from the rows {tested}, in place of the training rows.",
                "fit-transform",
                fix=CROSS_FIT if is_group_mean(fault) else "",
                large=fault.labels,
            )
    folds = fault.code == "fit_outside_folds"
    held = f"the rows that each fold of {scored} holds back" if folds else f"the rows {tested}"
    learns = "learns from" if event.estimator else "is computed over"
    leaks_answers = fault.labels and event.kind != Kind.SELECT
    return FindingText(
        "puts test answers into a feature"
        if leaks_answers
        else f"{does} {'outside the folds' if folds else 'from all rows'}",
        f"{who} {learns} {held}{', labels included' if fault.labels else ''}.",
        "large-leaks" if fault.labels else "part-of-the-model" if folds else "whose-numbers",
        large=fault.labels,
        why=WHY_WITH_LABELS if fault.labels else "",
        fix=(CROSS_FIT_IN_FOLDS if folds else CROSS_FIT) if is_group_mean(fault) else "",
    )


def is_group_mean(fault: FoundLeak) -> bool:
    return fault.labels and fault.event.estimator is None and fault.event.use == Kind.ENCODE


def note_words(note: FoundLeak, scored: str, learned: str) -> FindingText:
    text = words(note, scored, learned)
    if note.code == "test_reused":
        message = "The best try is chosen on these rows, and no other rows test it afterwards."
        return text._replace(title="shows the best of many tries", message=message, fix=ONLY_SCORE_FIX)
    return text._replace(
        why="These rows only help to choose, so the score is not spoiled. The choice may be a little off."
    )


def doubt(why: str, name: str) -> str:
    return NOT_FOLLOWED[why].format(name=shorten(name, 300 if why == "unreadable" else 60) or "somewhere else")


def summary(status: str, lines: int, ignored: int) -> str:
    """`lines` are those with a finding."""
    if status == "found":
        text = f"{_in_words(lines)} {'line spoils' if lines == 1 else 'lines spoil'} the test."
    else:
        text = SUMMARIES[status].replace("No line", "No other line" if ignored else "No line")
    if ignored:
        text += f" {_in_words(ignored)} {'finding was' if ignored == 1 else 'findings were'} ignored."
    return f"{text} {NOT_CHECKED}" if status == "clear" else text


def _in_words(number: int) -> str:
    return ("One", "Two", "Three", "Four", "Five", "Six")[number - 1] if number <= 6 else f"{number:,}"
