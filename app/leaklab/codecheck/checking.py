"""A whole check: parse, follow, judge, and put it into words."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from leaklab.codecheck import document as documents
from leaklab.codecheck import rows as sets
from leaklab.codecheck import wording
from leaklab.codecheck.document import MOST_BYTES, Document
from leaklab.codecheck.evaluation import Evaluation
from leaklab.codecheck.ignoring import is_ignored
from leaklab.codecheck.interpreter.walker import follow
from leaklab.codecheck.judging import FoundLeak, Judge, reads_labels
from leaklab.codecheck.mending.edits import mend
from leaklab.codecheck.parsing import parse
from leaklab.codecheck.recipes.reading import read_recipe
from leaklab.codecheck.report import CodeCheck, CodeFinding, LineNote, NotFollowed, Place
from leaklab.codecheck.trace import LEARNING, Event, Kind
from leaklab.errors import LabError
from leaklab.leaks.catalogue import (
    LeakCode,
)
from leaklab.words import shorten

WORST_FIRST: tuple[LeakCode, ...] = (
    "scored_on_training_rows",
    "resampled_before_split",
    "look_ahead",
    "test_not_transformed",
    "test_reused",
    "time_shuffled",
    "refit_on_test",
    "fit_before_split",
    "fit_outside_folds",
)
MOST_FINDINGS, LONGEST_PATH = 200, 200
At = tuple[int, int]


def check(path_or_source: str | os.PathLike[str]) -> CodeCheck:
    """Find the leaks in a script or notebook, given as a path or as its text. The code is read, never run."""
    given = path_or_source
    if isinstance(given, str) and ("\n" in given or not (given.endswith((".py", ".ipynb")) or os.path.isfile(given))):  # noqa: PTH113
        return check_document(documents.from_text(given))
    return check_file(Path(given))


def check_file(path: Path, ignore: frozenset[str] = frozenset()) -> CodeCheck:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise LabError(f"{shorten(str(path), 200)} cannot be read: {error.strerror}.") from None
    return check_document(documents.from_bytes(content, path.name), ignore)


@contextmanager
def _no_collections() -> Iterator[None]:
    """Nearly all that a check makes lives to its end. Searching it for garbage would double a long one's time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_no_collections()
def check_document(document: Document, ignore: frozenset[str] = frozenset()) -> CodeCheck:
    cells = parse(document)
    judge = Judge(follow(cells))
    lines = [cell.split("\n") for cell in document.cells]

    def place(at: At) -> dict[str, Any]:
        return {"cell": at[0] + 1 if document.notebook else None, "line": at[1]}

    faults = [fault for fault in _one_for_a_line(judge) if fault.code not in ignore and not is_ignored(fault, lines)]
    findings = []
    for fault in faults[:MOST_FINDINGS]:
        scored = Place(**place(fault.evaluation.site.place))
        edits = [edit.numbered(lines, place) for edit in mend(fault, cells, judge.trace)]
        path = [Place(**place(at)) for at in _path(fault)]
        words = wording.words(fault, named(scored), named(Place(**place(fault.event.site.place))))._asdict()
        findings.append(
            CodeFinding(**place(fault.site.place), code=fault.code, edits=edits, path=path, scored=scored, **words)
        )
    findings.sort(key=lambda each: (not each.large, WORST_FIRST.index(each.code), each.cell or 0, each.line))
    doubts = [
        NotFollowed(**place(at), message=wording.NOT_FOLLOWED[why].format(name=shorten(name) or "a function"))
        for at, (why, name) in sorted(judge.doubts.items())[:MOST_FINDINGS]
    ]
    status: Any = "found" if findings else "unsure" if doubts else "clear" if judge.evaluated else "no_evaluation"
    reading = read_recipe(judge, notebook=document.notebook)
    return CodeCheck(
        status=status,
        summary=wording.SUMMARIES.get(status) or wording.found(len({fault.site.place for fault in faults})),
        findings=findings,
        not_followed=doubts,
        lines=[LineNote(**place(at), **note) for at, note in sorted(_notes(judge).items())],
        recipe=reading.recipe,
        recipe_notes=reading.notes,
        recipe_omissions=reading.omissions,
        data_file=reading.file,
    )


def named(place: Place) -> str:
    return f"line {place.line}" if place.cell is None else f"cell {place.cell}, line {place.line}"


def _one_for_a_line(judge: Judge) -> list[FoundLeak]:
    """A line may learn several things, and run many times."""
    faults: dict[tuple[At, str], FoundLeak] = {}
    for fault in sorted(judge.faults.values(), key=lambda each: (not each.labels, not each.event.picks, each.code)):
        faults.setdefault((fault.site.place, fault.code.replace("outside_folds", "before_split")), fault)
    picked = {fault.event.rows for fault in faults.values() if fault.code == "test_reused" and fault.event.picks}
    return [
        fault
        for fault in faults.values()
        if fault.code != "test_reused" or fault.event.picks or fault.event.estimator or fault.event.rows not in picked
    ]


def _path(fault: FoundLeak) -> list[At]:
    prediction, bit = fault.evaluation.prediction, fault.event.bit
    taught = prediction.fits[-1].features
    trails = (taught if taught.total & bit else prediction.features).trail
    path: list[At] = []
    for _ in range(LONGEST_PATH):
        if (trail := next((each for each in trails if each.shaped & bit), None)) is None:
            break
        path += [trail.place] if trail.own & bit else []
        trails = trail.earlier
    return [at for at in dict.fromkeys(reversed(path)) if at not in (fault.site.place, fault.event.site.place)]


def _notes(judge: Judge) -> dict[At, dict[str, Any]]:
    """What stands beside each line. Where a line does several things, the worst is shown."""
    notes: dict[At, dict[str, Any]] = {}
    trace, shown = judge.trace, 0
    for evaluation in sorted(judge.evaluations, key=lambda each: (each.prediction.quiet, not each.held_out)):
        where = "the folds" if evaluation.in_folds else "the test rows" if evaluation.held_out else "its training rows"
        text = f"scored on {where}" if evaluation.scored else "predicts the test rows"
        if not evaluation.prediction.quiet:
            notes.setdefault(evaluation.site.place, {"role": "scores", "text": text})
        if evaluation.boundary and evaluation.held_out:
            text = "folds held back here" if evaluation.in_folds else "rows held back here"
            notes[evaluation.boundary.site.place] = {"role": "holds_back", "text": text}
        learners = (evaluation.shaped & trace.of_kind(*LEARNING)) | sum(
            {fit.event.bit for fit in evaluation.prediction.fits}
        )
        for event in trace.each(learners & ~shown):
            if event.kind != Kind.STATISTIC or event.use:
                notes.setdefault(event.site.place, _learns(event, evaluation))
        shown |= learners
    for fault in sorted(judge.faults.values(), key=lambda each: each.labels):
        if fault.code == "look_ahead":
            text = "its own answer" if fault.event.kind == Kind.WINDOW else "later rows"
            notes[fault.site.place] = {"role": "learns", "rows": "all", "text": text}
        elif fault.code == "test_reused":
            notes[fault.site.place] = {"role": "learns", "rows": "all", "text": "the test score"}
        elif fault.code == "scored_on_training_rows" and fault.evaluation.held_out:
            notes[fault.site.place] = {"role": "learns", "rows": "all", "text": "test rows too, with labels"}
        elif fault.code != "time_shuffled":
            notes[fault.site.place] = _learns(fault.event, fault.evaluation)
    return notes


def _learns(event: Event, evaluation: Evaluation) -> dict[str, Any]:
    rows = "train"
    if sets.overlap(event.rows, evaluation.test, filters=True) == sets.Overlap.SOME:
        rows = "all" if sets.overlap(event.rows, evaluation.train, filters=True) else "test"
    text = (
        "held-back folds too"
        if rows == "all" and evaluation.in_folds and sets.sides_of(event.rows)
        else wording.ROWS[rows]
    )
    labels = rows != "train" and reads_labels(event, evaluation)
    return {"role": "learns", "rows": rows, "text": f"{text}, with labels" if labels else text}
