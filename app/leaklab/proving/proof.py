"""A whole proof: run the code twice as it stands, pick the tests that it makes, and probe each."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from leaklab.errors import LabError
from leaklab.proving.held_out import HeldOut
from leaklab.proving.movement import RunContrast
from leaklab.proving.probes import MOST_RUNS, Prober
from leaklab.proving.program import Program
from leaklab.proving.recording import NO_ROWS, Recording, TableStage, WatchedTest
from leaklab.proving.report import CodeProof, Probe
from leaklab.proving.sandbox import OutOfTimeError, Sandbox
from leaklab.words import count

USUAL_SECONDS = 600
RunProgress = Callable[[str], None]
"""Told in a sentence what each run changes, as it starts."""


@dataclass
class ProofOutcome:
    proof: CodeProof
    held_out: HeldOut | None
    """The split that stands for the program's, if it made one."""


@contextmanager
def proved(
    path: Path,
    sandbox: Sandbox,
    arguments: Sequence[str] = (),
    seconds: float = USUAL_SECONDS,
    progress: RunProgress | None = None,
) -> Iterator[ProofOutcome]:
    """The outcome's rows can be read until the block ends. Then nothing is left of the runs."""
    if not seconds > 0:
        raise LabError(f"The time limit must be more than 0 seconds, not {seconds:g}.", field="seconds")
    with tempfile.TemporaryDirectory(prefix="leaklab-") as scratch:
        program = Program(path, arguments, sandbox, Path(scratch).resolve(), time.monotonic() + seconds)
        session = _Session(program, progress or (lambda _: None))
        try:
            session.run()
        except OutOfTimeError:
            message = f"The time limit of {seconds:g} s ended run {program.runs}. Give it longer with --seconds."
            session.prober.doubt(None, message)
        yield ProofOutcome(session.answer(), session.main)


class _Session:
    def __init__(self, program: Program, progress: RunProgress) -> None:
        self.program, self._progress = program, progress
        self.prober = Prober(program, self._announce)
        self._error: dict[str, Any] | None = None
        self.main: HeldOut | None = None
        self._tests_nothing = False

    def _announce(self, what: str) -> None:
        self._progress(f"Run {self.program.runs + 1} of at most {MOST_RUNS}: changing {what}.")

    def run(self) -> None:
        self._announce("nothing")
        first = self.program.run()
        if made := _made_table(first):
            message = (
                "This table is made in the code, not read. It was changed from here on, so a leak above is missed."
            )
            self.prober.doubt(made.line, message)
            self._announce("nothing")
            first = self.program.start_from(made.key)
        prober, self._error = self.prober, first.error
        for line in self.program.skipped:
            prober.doubt(line, "This line takes code or values from outside the notebook, and was not run.")
        if first.error:
            prober.doubt(first.error["line"], f"The code failed: {self.program.cause(first.error)}")
        evaluations = self._followed(first)
        if not evaluations:
            return
        plan = self._plan(first, evaluations)
        if self._repeats(first):
            for probe in plan:
                probe()

    def _followed(self, first: Recording) -> list[WatchedTest]:
        evaluations, doubt = first.evaluations(), self.prober.doubt
        if not evaluations and not first.error:
            self._tests_nothing = True
            message = (
                "This model was fitted, and then never asked to predict new rows, nor seen to be scored."
                if first.calls
                else "No model's fit was called with labels. A training loop of your own cannot be watched."
            )
            doubt(first.calls[0].line if first.calls else None, message)
        elif evaluations and not first.reads:
            doubt(
                evaluations[0].fits[0].line,
                "These rows were not read by pandas, polars, NumPy or a scikit-learn loader, so they cannot be "
                "changed. Save them to a file, and read that.",
            )
            return []
        followed, sizes = [], {stage.size for stage in first.stages if stage.rows is not None}
        for evaluation in evaluations:
            calls = [*evaluation.fits, *evaluation.predictions]
            lost = next((call for call in calls if not call.outer.is_followed), None)
            if lost is None and len(evaluation.test):
                followed.append(evaluation)
            # Made-up rows, such as the grid of a plot, test nothing.
            elif lost and (not lost.fits or lost.outer.size in sizes):
                doubt(
                    lost.line, "The rows that the model is given here could not be traced to the rows that were read."
                )
        if evaluations and not followed and not self.prober.doubts:
            doubt(
                evaluations[0].predictions[0].line,
                "The rows that are predicted here are not among those that were read.",
            )
        return followed

    def _plan(self, run: Recording, evaluations: list[WatchedTest]) -> list[Callable[[], None]]:
        prober = self.prober
        fair = [evaluation for evaluation in evaluations if not evaluation.shared]
        plan: list[Callable[[], None]] = []
        unfair = {one.fits[-1].line: one for one in evaluations if one.shared and not _is_beside_a_test(one, fair)}
        plan += [partial(prober.both_sides, HeldOut(run, [evaluation])) for evaluation in unfair.values()]
        # Of the splits that one line makes, as in folds, the first stands for all.
        firsts = {one.site: one for one in reversed(fair)}
        ids = dict.fromkeys(one.test_id for one in fair if one is firsts[one.site])
        sets = [HeldOut(run, [one for one in fair if one.test_id == test_id]) for test_id in ids]
        if not sets:
            return plan
        tests = [held for held in sets if not held.in_folds and not held.evaluations[0].in_search]
        scored = [held for held in tests if held.has_labels]
        main = self.main = (scored or [held for held in sets if held.has_labels] or tests or sets)[-1]
        for held in sets:
            first, is_last = held.evaluations[0], held is main
            is_shown = any(self.program.mentions(name, first.fits[0].line) for name in ("best_score_", "cv_results_"))
            is_validation = held in tests and not np.isin(held.test, main.test).any()
            held.only_chooses = not is_last and bool(is_validation or (first.in_search and not is_shown))
        others = [
            one
            for held in tests
            if held is not main
            for one in held.evaluations
            if not np.isin(held.test, main.test).any()
        ]
        plan += [partial(prober.features, main), partial(prober.labels, main, others if main in tests else None)]
        plan += [partial(prober.neighbours, main), partial(prober.skipping, main)]
        for held in [held for held in reversed(sets) if held is not main]:
            plan += [partial(prober.features, held)]
            plan += [partial(prober.labels, held, None) if held.has_labels else partial(prober.neighbours, held)]
        return plan

    def _repeats(self, first: Recording) -> bool:
        self._announce("nothing, to see that it repeats")
        second = self.program.run(stop=first.calls[-1].key)
        contrast = RunContrast(first, second, NO_ROWS, "nothing")
        for call in first.calls:
            other, found = second.call.get(call.key), contrast.of_call(call)
            if not (other and found and found.same_rows and not found.moved.any() and other.settings == call.settings):
                start = next((stage for stage in call.given.history() if contrast.has_moved(stage)), call)
                self.prober.doubt(
                    start.line,
                    "Two runs of the same code differ from here on, so a change could not be told from chance. "
                    "Give whatever is random a seed.",
                )
                return False
            if first.answer(call) != second.answer(other) and self.prober.answers_repeat:
                self.prober.answers_repeat = False
                self.prober.doubt(
                    call.fits[-1].line, "This model predicts differently each time it is fitted. Give it a seed."
                )
        self.prober.probes.append(Probe(changed="nothing", moved="nothing, so the code repeats"))
        return True

    def answer(self) -> CodeProof:
        prober, error = self.prober, self._error
        status: Literal["found", "clear", "unsure", "no_evaluation"]
        if prober.findings:
            status, summary = "found", f"{count(len(prober.findings), 'leak')} proved by running the code."
        elif self._tests_nothing:
            status, summary = "no_evaluation", "No model was seen to be fitted and then tested."
        elif prober.doubts:
            status, summary = "unsure", "Not sure: not every probe could run."
        else:
            status, summary = "clear", "Nothing moved that the test depends on." if prober.notes else "Nothing moved."
        return CodeProof(
            path=str(self.program.path),
            status=status,
            summary=summary,
            runs=self.program.runs,
            findings=prober.findings,
            notes=prober.notes,
            probes=prober.probes,
            not_followed=prober.doubts,
            stopped=self.program.stopped,
            traceback=self.program.in_own_paths(error["traceback"]) if error and error["traceback"] else None,
        )


def _made_table(run: Recording) -> TableStage | None:
    """Where no row of a model was read: the first frame to hold the column that its labels were taken from."""
    fit = next((call.fits[-1] for call in run.calls if call.fits), None)
    if fit is None or fit.labels is None or any(stage.rows is not None for stage in fit.outer.history()):
        return None
    labels = fit.labels.hashes
    single = (stage for stage in run.stages[fit.labels.number :: -1] if stage.width == 1 and stage.columns)
    for column in sorted(single, key=lambda stage: not np.isin(labels, stage.hashes).all()):
        for stage in column.history():
            if stage.width > 1 and stage.rows is None and column.columns.keys() & stage.columns.keys():
                return stage
    return None


def _is_beside_a_test(evaluation: WatchedTest, fair: list[WatchedTest]) -> bool:
    """A training score, or a look at a few rows, is fine where rows that the model has not met are scored too."""
    if any(one.fits[-1] is evaluation.fits[-1] for one in fair):
        return True
    train = evaluation.train
    is_last_fit = any(np.isin(train, one.train).any() for one in fair)
    return is_last_fit and (evaluation.shared == len(train) or len(evaluation.test) <= min(10, len(train) / 20))
