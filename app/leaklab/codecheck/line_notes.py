"""What stands beside each line on the page. Where a line does several things, the worst is shown."""

from typing import Any

from leaklab.codecheck import rows as sets
from leaklab.codecheck import wording
from leaklab.codecheck.evaluation import Evaluation
from leaklab.codecheck.judging import Judge, reads_labels
from leaklab.codecheck.trace import LEARNING, Event, Kind


def line_notes(judge: Judge) -> dict[tuple[int, int], dict[str, Any]]:
    notes: dict[tuple[int, int], dict[str, Any]] = {}
    trace, shown = judge.trace, 0
    for evaluation in sorted(judge.evaluations, key=lambda each: (each.prediction.quiet, not each.held_out)):
        where = "the folds" if evaluation.in_folds else "the test rows" if evaluation.held_out else "its training rows"
        text = f"scored on {where}" if evaluation.scored else "predicts the test rows"
        text = "writes the test rows" if evaluation.prediction.only_written else text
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
            text = "its own answer" if fault.event.kind != Kind.AHEAD else "later rows"
            notes[fault.site.place] = {"role": "learns", "rows": "all", "text": text}
        elif fault.code == "test_reused":
            notes[fault.site.place] = {"role": "learns", "rows": "all", "text": "the test score"}
        elif fault.code == "scored_on_training_rows" and fault.evaluation.held_out:
            notes[fault.site.place] = {"role": "learns", "rows": "all", "text": "test rows too, with labels"}
        elif fault.code not in ("time_shuffled", "subject_overlap"):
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
