"""Every sentence of a check."""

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
    "rest": "Too much here does not read as Python. The rest of this cell or script was left out.",
    "deep": "This is nested too deeply to follow.",
    "long": "This makes too many calls to follow. Nothing from here on was read.",
    "failed": "The check could not make sense of this line.",
    "elsewhere": "This runs code from another file, which was not given.",
    "hidden": "{name} runs or finds code by name, which cannot be seen by reading.",
    "unknown": "Rows go through {name}, whose code is not here or calls itself. It may learn from them.",
    "untrained": "This model was not trained in this code, so the rows that it learned from are not known.",
    "no_model": "Something is scored here, but the model behind it was not found.",
    "rows": "These rows are picked in another way than the test rows, so the two may overlap.",
    "target": "The target, {name}, seems to be among the features too. If it is, drop it from them.",
    "from_target": "This seems to make a feature from the row's own answer, {name}. A new row will not have that.",
    "second_table": "This learns from another table. That is a leak if the table also tells of the test rows.",
    "overwritten": "What this learns in one fold is written into {name}, where the next fold may find it. Use a copy.",
    "newest_first": "This reads the rows above each row. They are sorted from high to low, so those may be later ones.",
    "swapped": "The model learns from the last rows here, and is tested on the first. It may learn from the future.",
    "columns": "This reads later rows. That is right for a target, but it is not clear which columns are features.",
}
SUMMARIES = {
    "clear": "No line that was read learns from the rows that the model is tested on.",
    "unsure": "No leak was found, but some of the code could not be followed.",
    "no_evaluation": "No model is tested in this code, so there is no score to spoil.",
}
ROWS = {"train": "training rows", "all": "all rows", "test": "test rows alone"}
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
_THING = {Kind.SCALE: "scaler", Kind.FILL: "imputer", Kind.WORDS: "vectoriser", Kind.SELECT: "selector"}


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
    tested = f"that {scored} {'is scored on' if fault.evaluation.scored else 'predicts'}"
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
                f"{who} resamples the rows {tested}.",
                "large-leaks",
                why=""
                if copies
                else "The test rows are then chosen by their answers, and are not the mix that real use brings.",
            )
        case "look_ahead":
            own, fills = event.kind == Kind.WINDOW, event.call.name in functions.GAP_FILLERS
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
            thing = event.estimator and _THING.get(event.kind)
            return FindingText(
                f"fits the {thing} again" if thing else "learns from the test rows alone",
                f"{who} learns from the rows {tested}, in place of the training rows.",
                "fit-transform",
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
    )


def found(lines: int) -> str:
    number = ("One", "Two", "Three", "Four", "Five", "Six")[lines - 1] if lines <= 6 else f"{lines:,}"
    return f"{number} line spoils the test." if lines == 1 else f"{number} lines spoil the test."
