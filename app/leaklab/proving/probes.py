"""The experiments: which rows to change in each run, and what it means if others move."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from leaklab.leaks.catalogue import FIX_WITH_LABELS, LEAKS, WHY_WITH_LABELS, LeakCode
from leaklab.proving.changes import RowChange, Strength
from leaklab.proving.held_out import HeldOut
from leaklab.proving.inside.arrays import INVENTED, Array
from leaklab.proving.movement import RunContrast
from leaklab.proving.program import Program
from leaklab.proving.recording import Line, ModelCall, Recording, TableStage, WatchedTest
from leaklab.proving.report import NotProbed, Probe, ProvenLeak, RowCounts
from leaklab.proving.reuse import choice_by_test
from leaklab.proving.skipped_step import skipped_step
from leaklab.words import count

MOST_RUNS = 12
MESSAGES: dict[LeakCode, str] = {
    "fit_before_split": "From this line on, what the model is trained on depends on the test rows.",
    "fit_outside_folds": "From this line on, what a fold is trained on depends on the rows that it holds back.",
    "resampled_before_split": "This line adds or drops rows before the test rows are held back.",
    "scored_on_training_rows": "The model that is fitted here is scored on rows that it learned from.",
    "refit_on_test": "From this line on, what a test row becomes depends on the other test rows.",
    "test_not_transformed": "The training rows go through the step that is fitted here, and the test rows do not.",
    "look_ahead": "This line puts later rows, or a row's own label, into that row's features.",
    "time_shuffled": "Rows draw on earlier rows, and this split puts test rows before training rows.",
    "test_reused": "The test rows are used here to choose, so they no longer test what was chosen.",
}


class Prober:
    def __init__(self, program: Program, announce: Callable[[str], None]) -> None:
        self.program, self._announce = program, announce
        self.findings: list[ProvenLeak] = []
        self.notes: list[ProvenLeak] = []
        self.probes: list[Probe] = []
        self.doubts: list[NotProbed] = []
        self.answers_repeat = True
        self._blamed: set[Line] = set()

    def doubt(self, line: Line | None, message: str) -> None:
        doubt = NotProbed(**dict(self.program.place(line)), message=message)
        self.doubts += [doubt] if doubt not in self.doubts else []

    def both_sides(self, held: HeldOut) -> None:
        """Rows that seem to be among both the training rows and the test rows."""
        fit, call = held.fits[-1], held.predictions[-1]
        shared = np.intersect1d(held.train, held.test)
        contrast = self._run(
            held,
            held.change(shared, held.features or held.labels),
            f"the features of {count(len(shared), 'row')}",
            [fit, call],
            call,
        )
        if not contrast:
            return
        train = max(contrast.moved_among(one, shared, "outer") for one in held.fits)
        test = contrast.moved_among(call, shared, "outer")
        self._saw(contrast, f"{count(train, 'training row')} and {count(test, 'test row')} among those same rows")
        if not (train and test):
            self.doubt(call.line, "Some rows seem to be on both sides of this test, but a change to them did not show.")
        elif copied := next(filter(_repeats_rows, call.outer.history()), None):
            self._found(held, "resampled_before_split", copied.line)
        else:
            self._found(held, "scored_on_training_rows", fit.line)

    def skipping(self, held: HeldOut) -> None:
        if line := next(filter(None, map(skipped_step, held.predictions)), None):
            moved = f"all of them, but the {held.named(len(held.test))} reach the model as they were"
            self._found(
                held, "test_not_transformed", line, Probe(changed="the training rows with this step", moved=moved)
            )

    def features(self, held: HeldOut) -> None:
        change, what = held.change(held.test, held.features), f"the features of the {held.named(len(held.test))}"
        if held.has_labels and next(change.cells(), None) is None:
            # A series that is predicted from its own past has nothing but its labels.
            return
        if contrast := self._run(held, change, what, held.fits[:1], held.fits[-1]):
            self._training_moved(held, change, contrast)

    def labels(self, held: HeldOut, other_tests: list[WatchedTest] | None) -> None:
        """With `other_tests`, the program is run to its end, to see what it chooses."""
        if not held.labels:
            self.doubt(held.fits[-1].line, "These labels are not a column that was read, so they could not be changed.")
        if not held.has_labels:
            return
        change, what = held.change(held.test, held.labels), f"the labels of the {held.named(len(held.test))}"
        contrast = self._run(held, change, what, held.fits[:1], held.predictions[-1] if other_tests is None else None)
        if not contrast:
            return
        choice = None if other_tests is None else choice_by_test(contrast, held.predictions[-1], self.answers_repeat)
        if choice and any(test.predictions[0].number > choice.made_before for test in other_tests or []):
            self._saw(contrast, f"{choice.what}, which other rows then test")
        elif choice:
            self._saw(contrast, choice.what)
            self._found(held, "test_reused", choice.line)
        elif not self._training_moved(held, change, contrast):
            self._own_label(held, change, contrast)
            if contrast.second.error and not held.run.error:
                self._doubt_failure(what, contrast.second)

    def neighbours(self, held: HeldOut) -> None:
        """Changes the later held-out rows, since earlier ones may fairly reach the rows after them."""
        earlier, later = held.halves()
        if self.findings or not len(earlier) or not len(later):
            return
        calls, what = held.predictions, f"the last {held.named(len(later))}"
        contrast = self._run(
            held, held.change(later, held.features + held.labels), what, [held.fits[0], calls[0]], calls[-1], earlier
        )
        if not contrast:
            return
        # A later model may differ because of a choice that these rows had a part in.
        same = [
            call for call in calls if call is calls[0] or not any(contrast.has_moved(fit.given) for fit in call.fits)
        ]
        call = max(same, key=lambda call: bool(contrast.moved_among(call, earlier)))
        moved = contrast.moved_among(call, earlier)
        self._saw_rows(contrast, moved, len(earlier), f"the {len(earlier):,} before them", len(later))
        if moved:
            origin = contrast.origin(call.given)
            code: LeakCode = _too_early(held) if origin.holds(held.train) else "refit_on_test"
            if not contrast.was_fitted(origin) and _is_near(contrast.moved_at(origin, earlier)):
                code = "look_ahead"
            self._found(held, code, contrast.line_of(origin))
        elif len(later) > 3 and not contrast.moved_among(call, later):
            self.doubt(call.line, f"Changing {what} did not move even those rows, so the model may not be seeing them.")

    def _training_moved(self, held: HeldOut, change: RowChange, contrast: RunContrast) -> bool:
        for fit in held.fits:
            scored = [call.lines for call in held.predictions if call.number < fit.number]
            outer = contrast.of_call(fit, "outer")
            # After a loop of scores on these rows, a model may differ by a choice. The labels are the judge of that.
            if outer is None or (len(scored) > len(set(scored)) and _has_other_columns(contrast, fit)):
                break
            if not outer.same_rows:
                origin = contrast.other_rows_kept(fit.outer, by_label=change.is_of_labels)
                # To make a class rare on purpose is to make a new table, and no way to help a model.
                if origin and not (change.is_of_labels and held.is_made_uneven):
                    self._saw(contrast, "which other rows are kept")
                    code = "resampled_before_split" if change.is_of_labels else _too_early(held)
                    self._found(held, code, contrast.line_of(origin))
                    return True
                self.doubt(fit.line, f"Changing {contrast.what} changed the rows of this fit, so it was not compared.")
                break
            # A label that is no column of its own may be tomorrow's value, which the last training row fairly has.
            for part, noun in [("given", "training row"), ("labels", "training label")][: 2 if held.labels else 1]:
                if (found := contrast.of_call(fit, part)) and found.moved.any():
                    size = len(found.moved)
                    probe = self._saw_rows(contrast, int(found.moved.sum()), size, count(size, noun), len(held.test))
                    code, line = self._cause(held, change, contrast, getattr(fit, part))
                    self._found(held, code, line, probe, by_label=change.is_of_labels)
                    return True
        size = held.fits[0].given.size
        self._saw_rows(contrast, 0, size, count(size, "training row"), len(held.test))
        return False

    def _cause(
        self, held: HeldOut, change: RowChange, contrast: RunContrast, stage: TableStage
    ) -> tuple[LeakCode, Line]:
        """What spread the change: a step that makes rows, one that reads a row's neighbours, or one that learns."""
        origin = contrast.origin(stage)
        line, rows = contrast.line_of(origin), origin.rows
        if rows is None or not origin.holds(change.rows):
            return _too_early(held), line
        if (rows == INVENTED).any() and all(origin.size > parent.size for parent in origin.parents):
            return "resampled_before_split", origin.line
        if contrast.was_fitted(origin) or line in self._blamed or self.program.runs >= MOST_RUNS:
            return _too_early(held), line
        earlier, later = held.cut(rows[rows >= 0], np.flatnonzero(rows >= 0))
        what = f"the last {count(len(later), 'row')} of the table at that line"
        self._announce(what)
        second = RunContrast(
            held.run, self.program.run(replace(change, rows=np.sort(later)), held.fits[-1].key), later, what
        )
        if not second.movement(origin):
            return _too_early(held), line
        moved = second.moved_at(origin, earlier)
        self._saw_rows(second, int(moved.sum()), len(earlier), f"the {len(earlier):,} before them", len(later))
        if moved.any():
            return "look_ahead" if _is_near(moved) else _too_early(held), line
        if contrast.moved_at(origin, rows[: np.isin(rows, change.rows).argmax()]).any():
            # Rows above the first changed one moved before, so it does not only draw on the past.
            return _too_early(held), line
        self._blamed.add(line)
        below = (one for one in stage.history() if one.number > origin.number and one.is_followed)
        return "time_shuffled", next((one for one in below if not one.holds(change.rows)), stage).line

    def _own_label(self, held: HeldOut, change: RowChange, contrast: RunContrast) -> None:
        """A test row that moved with the labels may have moved with its own, or fairly with an earlier row's."""
        changed = np.concatenate([rows + column.first_row for column, rows, _, _ in change.cells()])
        calls, what = held.predictions, f"the label of {held.named(1)}"
        moved = [found.rows[found.moved] for found in map(contrast.of_call, calls) if found]
        # The earliest is the least likely to have moved with another row's label.
        if not moved or not len(row := np.intersect1d(np.concatenate(moved), changed)[:1]):
            return
        one = replace(change, rows=row, is_of_one_row=True)
        if second := self._run(held, one, what, [held.fits[0], calls[0]], calls[-1]):
            call = next((call for call in calls if second.moved_among(call, row)), None)
            self._saw(second, "that row's own features" if call else "none of that row's own features")
            if call and self.program.runs >= MOST_RUNS:
                self._found(held, "look_ahead", call.line)
            elif call:
                self._announce("nothing, to follow that row alone")
                plain = self.program.run(replace(one, columns=[]), call.key)
                alone = RunContrast(plain, second.second, row, what)
                self._found(held, "look_ahead", alone.where_label_enters(plain.call[call.key].given).line)

    def _run(
        self,
        held: HeldOut,
        change: RowChange,
        what: str,
        needed: list[ModelCall],
        stop: ModelCall | None,
        watched: Array | None = None,
    ) -> RunContrast | None:
        """A changed run in which the `needed` calls were given the same rows as before."""
        line = needed[0].line
        for strength in list(Strength)[: 2 if change.is_of_labels else 3]:
            change.strength = strength
            if self.program.runs >= MOST_RUNS:
                self.doubt(line, f"No run was left to change {what}. A proof makes at most {MOST_RUNS}.")
                return None
            if next(change.cells(), None) is None:
                self.doubt(line, f"There was no way to change {what}. Dates, ids and each category's first row stay.")
                return None
            self._announce(what + strength.value)
            second = self.program.run(change, stop.key if stop else None)
            contrast = RunContrast(held.run, second, change.rows, what + strength.value, watched)
            found = [contrast.of_call(call, "outer") for call in needed]
            if all(one and one.same_rows for one in found):
                # New numbers in a column of codes make new categories, and a list of those is no leak.
                is_wider = any(second.call[call.key].given.width > call.given.width for call in needed)
                if not is_wider or strength is not Strength.FAR or change.is_of_labels:
                    return contrast
            elif (
                len(needed) == 1
                and found[0]
                and contrast.other_rows_kept(needed[0].outer, by_label=change.is_of_labels)
            ):
                return contrast
            if self.findings:
                return None
        if second.error and not all(found):
            self._doubt_failure(what, second)
        else:
            self.doubt(line, f"Changing {what} changed the split itself, so the runs cannot be compared.")
        return None

    def _doubt_failure(self, what: str, run: Recording) -> None:
        assert run.error
        self.doubt(run.error["line"], f"After changing {what}, the code failed: {self.program.cause(run.error)}")

    def _saw(self, contrast: RunContrast, moved: str, rows: RowCounts | None = None) -> Probe:
        self.probes.append(Probe(changed=contrast.what, moved=moved, rows=rows))
        return self.probes[-1]

    def _saw_rows(self, contrast: RunContrast, moved: int, watched: int, named: str, changed: int) -> Probe:
        rows = RowCounts(changed=changed, watched=watched, moved=moved)
        return self._saw(contrast, f"{moved:,} of {named}" if moved else f"none of {named}", rows)

    def _found(
        self, held: HeldOut, code: LeakCode, line: Line, probe: Probe | None = None, *, by_label: bool = False
    ) -> None:
        """Its evidence is the latest probe, unless another is given."""
        if line in self._blamed:
            return
        self._blamed.add(line)
        probe, leak, by_label = probe or self.probes[-1], LEAKS[code], by_label and code == _too_early(held)
        found = ProvenLeak(
            **dict(self.program.place(line)),
            code=code,
            message=MESSAGES[code],
            evidence=probe.sentence,
            why=WHY_WITH_LABELS if by_label else leak.why,
            fix=f"{leak.fix} {FIX_WITH_LABELS}" if by_label else leak.fix,
            source=self.program.text(line),
            rows=probe.rows,
        )
        (self.notes if held.only_chooses and code == _too_early(held) else self.findings).append(found)


def _too_early(held: HeldOut) -> LeakCode:
    return "fit_outside_folds" if held.in_folds else "fit_before_split"


def _has_other_columns(contrast: RunContrast, fit: ModelCall) -> bool:
    return fit.outer.layout != contrast.second.call[fit.key].outer.layout


def _repeats_rows(stage: TableStage) -> bool:
    rows = stage.rows
    return rows is not None and stage.is_followed and len(stage.known_rows) < (rows >= 0).sum()


def _is_near(moved: Array) -> bool:
    """Whether only rows close to the change moved, as they do under a window, a shift or a fill."""
    return bool(moved.any() and not moved[: len(moved) // 2].any())
