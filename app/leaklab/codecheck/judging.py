"""Finds the mistakes in a record. Each needs a path from a line that learns to rows that a model is tested on."""

import ast
from dataclasses import dataclass, field

from leaklab.codecheck import rows as sets
from leaklab.codecheck.doubts import doubts
from leaklab.codecheck.evaluation import Evaluation
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.row_order import is_tested_on_the_start, may_read_later_rows
from leaklab.codecheck.rows import TEST, Cut, Overlap, Rows, Site
from leaklab.codecheck.trace import LEARNING, RESAMPLING, Event, Kind, Prediction, Trace
from leaklab.codecheck.values import Sureness
from leaklab.leaks.catalogue import CheckCode


@dataclass
class FoundLeak:
    code: CheckCode
    event: Event
    evaluation: Evaluation
    labels: bool = False
    site: Site = field(init=False)

    def __post_init__(self) -> None:
        event, self.site = self.event, self.event.site
        if self.code == "time_shuffled" and self.evaluation.boundary:
            self.site = self.evaluation.boundary.site
        elif event.kind == Kind.STATISTIC and len(event.applied) == 1 and event.use != Kind.REDUCE:
            # A statistic is harmless until a line puts it into the rows.
            [applied] = event.applied
            applied = event.stored if event.stored and isinstance(applied.statement, ast.Return) else applied
            self.site = self.site if applied.statement is self.site.statement else applied

    @property
    def makes_target(self) -> bool:
        """The later rows that it reads are also what the target is made of."""
        shapes = self.evaluation.labels and self.evaluation.labels.total & self.event.bit
        return bool(shapes) and self.event.call.name not in functions.GAP_FILLERS


class Judge:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.faults: dict[tuple[int, bool], FoundLeak] = {}
        self.notes: dict[int, FoundLeak] = {}
        """What is worth mending, and leaves the last test fair."""
        self.doubts: dict[tuple[int, int], tuple[str, str]] = dict(trace.skipped)
        made = [each for each in trace.predictions if not (each.training or each.earlier_script) and each.features.rows]
        every = [Evaluation(each) for each in made if each.fits]
        self.evaluations = [
            evaluation for evaluation in every if evaluation.scored or _is_test(evaluation) or _is_mistaken(evaluation)
        ]
        self.tests = [evaluation for evaluation in self.evaluations if evaluation.held_out]
        self._reported = [evaluation for evaluation in self.tests if not evaluation.prediction.quiet]
        self._tested_models = {fit.event for evaluation in self.tests for fit in evaluation.prediction.fits}
        self._scored_by: dict[object, list[Prediction]] = {}
        for each in (evaluation.prediction for evaluation in self.evaluations):
            self._scored_by.setdefault(
                (each.fits[-1], each.features.rows, each.metric and each.metric.name), []
            ).append(each)
        self._settled = 0
        self._done: dict[tuple[Rows, Rows, bool], int] = {}
        for evaluation in self.evaluations:
            is_training_score = any(fit.features.rows == evaluation.test for fit in evaluation.prediction.fits)
            if evaluation.held_out or (evaluation.boundary and not is_training_score):
                self._judge_shaping(evaluation)
            if evaluation.boundary and (ungrouped := trace.ungrouped.get(evaluation.boundary)):
                self._found("subject_overlap", ungrouped, evaluation)
            if not evaluation.held_out:
                self._judge_overlap(evaluation)
            elif evaluation.scored and (evaluation.prediction.remembers or self._slices_cross(evaluation)):
                self._found("scored_on_training_rows", evaluation.prediction.fits[-1].event, evaluation)
        for event in trace.each(trace.of_kind(Kind.CHOICE)):
            self._judge_choice(event)
        for place, why, name in doubts(trace, made, self.evaluations):
            self.doubts.setdefault(place, (why, name))

    @property
    def evaluated(self) -> bool:
        return any(
            (evaluation.scored or evaluation.boundary)
            and (evaluation.held_out or (_supervised(evaluation) and evaluation.prediction.counted))
            for evaluation in self.evaluations
            if not evaluation.prediction.only_written
        )

    def _found(self, code: CheckCode, event: Event, evaluation: Evaluation, *, note: bool = False) -> None:
        if note:
            self.notes.setdefault(event.number, FoundLeak(code, event, evaluation))
            return
        if event.may_learn:
            self.doubts.setdefault(
                event.site.place, ("may_learn", event.estimator.call.name if event.estimator else "")
            )
            return
        key = event.number, code == "test_not_transformed"
        self._settled |= 0 if code in ("fit_outside_folds", "test_not_transformed") else event.bit
        if key not in self.faults or (self.faults[key].code, code) == ("fit_outside_folds", "fit_before_split"):
            self.faults[key] = FoundLeak(code, event, evaluation, reads_labels(event, evaluation))

    def _judge_shaping(self, evaluation: Evaluation) -> None:
        trace, prediction = self.trace, evaluation.prediction
        filters = 0
        for cut, _ in set(sets.sides_of(evaluation.train)) & set(sets.sides_of(evaluation.test)):
            filters |= cut.shaped if cut.kind == "mask" else 0
        features = prediction.model_shaped | prediction.features.total | filters
        # Folds whose score is never shown only steer a search. So do validation rows, if a fair test follows.
        is_followed = any(each.prediction.time >= prediction.time for each in self._reported[-1:])
        steers = prediction.quiet and (is_followed or prediction.search is not None)
        key = evaluation.train, evaluation.test, steers
        fresh = features & ~self._done.get(key, 0) & ~self._settled
        self._done[key] = features | self._done.get(key, 0)
        for event in trace.each(fresh & trace.of_kind(*LEARNING)):
            if not steers or event.kind in RESAMPLING or reads_labels(event, evaluation):
                self._judge_learner(event, evaluation, evaluation.train, evaluation.test)
            elif sets.overlap(event.rows, evaluation.test, filters=True) == Overlap.SOME and not event.may_learn:
                self._found(
                    "fit_outside_folds" if evaluation.in_folds else "fit_before_split", event, evaluation, note=True
                )
        if evaluation.labels and not steers:
            answers = prediction.truth.rows if prediction.truth else evaluation.test
            for event in trace.each(evaluation.labels.total & ~features & trace.of_kind(*LEARNING)):
                if event.use in (Kind.SCALE, Kind.FILL) and sets.overlap(event.rows, evaluation.labels.rows):
                    self._judge_learner(event, evaluation, evaluation.labels.rows, answers)
            for event in trace.each(evaluation.labels.total & ~features & trace.of_kind(Kind.IN_WINDOW)):
                if any(each.site.node is event.site.node for each in trace.each(features & trace.of_kind(Kind.PAST))):
                    self._found("look_ahead", event, evaluation)
        # In rows that are only written, it is not known yet which column is the target.
        for event in trace.each(
            0 if prediction.only_written else fresh & trace.of_kind(Kind.AHEAD, Kind.WINDOW, Kind.PAST)
        ):
            self._judge_order(event, evaluation, steers)
        if evaluation.scored and evaluation.held_out:
            self._judge_treatment(evaluation)

    def _judge_learner(self, event: Event, evaluation: Evaluation, train: Rows, test: Rows) -> None:
        if evaluation.held_out and sets.within(event.rows, train):
            return
        seen = sets.overlap(event.rows, test, filters=True)
        if seen == Overlap.UNKNOWN and not set(sets.sides_of(event.rows)) >= set(sets.beyond(train, test)):
            self.doubts.setdefault(event.site.place, ("rows", ""))
        if self._may_be_the_same_rows(event, evaluation):
            self.doubts.setdefault(event.site.place, ("second_table", ""))
        if seen != Overlap.SOME:
            return
        if not sets.overlap(event.rows, train, filters=True) or sets.within(event.rows, test):
            if event.estimator or event.kind not in RESAMPLING:
                self._found("refit_on_test", event, evaluation)
        elif event.kind in RESAMPLING:
            self._found("resampled_before_split", event, evaluation)
        else:
            above = [cut for cut, _ in sets.beyond(test, event.rows) if cut.kind == "split" and _holds_back(cut)]
            self._found(
                "fit_outside_folds" if evaluation.in_folds and not above else "fit_before_split", event, evaluation
            )

    def _may_be_the_same_rows(self, event: Event, evaluation: Evaluation) -> bool:
        """Another table may tell of the test rows. Each group's own history, without the target, is fair."""
        theirs = {part.source for part in event.rows}
        if not theirs or theirs & {part.source for part in evaluation.train + evaluation.test}:
            return False
        merged = any((source, part.source) in self.trace.merges for source in theirs for part in evaluation.test)
        return (merged and not event.by) or (reads_labels(event, evaluation) and (merged or event.estimator is None))

    def _slices_cross(self, evaluation: Evaluation) -> bool:
        """As `[:800]` and `[200:]` do. Where windows are made, the tail may start early to give the first its past."""
        ends = [
            cut for rows in (evaluation.train, evaluation.test) for cut, side in sets.sides_of(rows)[-1:] if not side
        ]
        if len(ends) < 2 or evaluation.shaped & self.trace.of_kind(Kind.PAST, Kind.UNFOLLOWED):
            return False
        alike = (
            len(sets.beyond(evaluation.train, evaluation.test))
            == len(sets.beyond(evaluation.test, evaluation.train))
            == 1
        )
        return alike and evaluation.train[0].source is evaluation.test[0].source and sets.cross(*ends)

    def _judge_order(self, event: Event, evaluation: Evaluation, steers: bool) -> None:
        features, labels = evaluation.prediction.fits[-1].features, evaluation.labels
        makes_target = bool(labels and labels.total & event.bit)
        if event.kind == Kind.PAST and may_read_later_rows(event, evaluation, self.trace):
            self.doubts.setdefault(event.site.place, ("newest_first", ""))
        if event.kind == Kind.PAST and evaluation.boundary and is_tested_on_the_start(evaluation):
            self.doubts.setdefault(evaluation.boundary.site.place, ("swapped", ""))
        if event.kind == Kind.AHEAD:
            if not (makes_target and features.columns.vague) or event.call.name in functions.GAP_FILLERS:
                self._found("look_ahead", event, evaluation)
            elif labels and labels.columns.vague and not event.into:
                self.doubts.setdefault(event.site.place, ("columns", ""))
        elif event.kind == Kind.WINDOW:
            aligned = labels and labels.rows == features.rows and not labels.total & self.trace.of_kind(Kind.AHEAD)
            if aligned and not makes_target and evaluation.target & set(event.reads or ()):
                self._found("look_ahead", event, evaluation)
        elif (cut := evaluation.boundary) and not steers and cut.kind in ("split", "folds"):
            spans_both = sets.overlap(event.rows, evaluation.test) and sets.overlap(event.rows, evaluation.train)
            if spans_both and cut.order in ("shuffled", "kept"):
                self._found("time_shuffled", event, evaluation)

    def _judge_treatment(self, evaluation: Evaluation) -> None:
        """A transformer that the training rows went through, and the test rows did not."""
        trace, given = self.trace, evaluation.prediction.features.total
        taught = evaluation.prediction.fits[-1].features.total
        if given & ~taught & trace.of_kind(Kind.UNFOLLOWED, Kind.UNSEEN) or evaluation.prediction.fits[-1].event.picks:
            return
        used = (
            {event.estimator for event in trace.each(taught & trace.of_kind(*LEARNING))} - {None}
            if taught & ~given
            else set()
        )
        instead = list(trace.each(given & ~taught & trace.of_kind(*LEARNING, Kind.FIXED, Kind.CATEGORIES)))
        for event in trace.each(taught & ~given & trace.of_kind(*LEARNING)):
            if (
                event.estimator is None
                or event.use == Kind.TIDY
                or event.kind in (*RESAMPLING, Kind.MODEL)
                or not sets.within(event.rows, evaluation.train)
            ):
                continue
            same = [each for each in instead if each.estimator is event.estimator]
            same = same or [
                each for each in instead if event.kind in (each.kind, each.use) and each.estimator not in used
            ]
            if not same:
                self._found("test_not_transformed", event, evaluation)

    def _judge_overlap(self, evaluation: Evaluation) -> None:
        """A training score is no mistake beside a fair one. It is, where it passes for a test."""
        if not _supervised(evaluation) or evaluation.shaped & self.trace.of_kind(Kind.UNFOLLOWED):
            return
        if not (evaluation.prediction.counted or evaluation.boundary or _is_mistaken(evaluation)):
            return
        fits = [
            fit
            for fit in evaluation.prediction.fits
            if sets.overlap(evaluation.test, fit.features.rows) == Overlap.SOME
        ]
        fit = fits[-1]
        extra = sets.beyond(evaluation.test, fit.features.rows)
        split_off = any(side == TEST and cut.kind in ("split", "folds") for cut, side in extra)
        last = sets.sides_of(evaluation.test)[-1:]
        looks_held = any((side == TEST and cut.kind == "split") or _is_tail(cut) for cut, side in last)
        looks_held = looks_held and (bool(extra) or last[0][0].kind == "split")
        looks_held = looks_held or self._passes_for_a_test(evaluation)
        fairly_scored = any(each.scored for each in self.tests)
        if split_off or not fairly_scored or (looks_held and fit.event not in self._tested_models):
            only_folds = evaluation.in_folds and fit.event in self._tested_models
            self._found("fit_outside_folds" if only_folds else "scored_on_training_rows", fit.event, evaluation)

    def _passes_for_a_test(self, evaluation: Evaluation) -> bool:
        """The code takes these for other rows than they are: it calls them a test, or scores them under two names."""
        mine = evaluation.prediction
        same = self._scored_by.get((mine.fits[-1], evaluation.test, mine.metric and mine.metric.name), [])
        names = {_given_as(each) for each in same} - {""}
        return bool(functions.CALLED_TEST.search(_given_as(mine))) or (len(names) > 1 and mine is same[-1])

    def _judge_choice(self, event: Event) -> None:
        later = [
            evaluation
            for evaluation in self._reported
            if evaluation.prediction.time > event.number or evaluation.prediction.shaped & event.bit
        ]
        if any(not evaluation.in_folds and not sets.overlap(evaluation.test, event.rows) for evaluation in later):
            return
        by_folds = any(cut.kind == "folds" for part in event.rows for cut, _ in part.sides)
        searched = event.estimator is not None and event.estimator.folds is not None
        tried = (event.estimator and event.estimator.folds) or (event.reported and by_folds and event.predictions[-1])
        if tried and tried.fits and not tried.quiet and not later:
            self._found("test_reused", event, Evaluation(tried), note=True)
        if by_folds and not event.estimator:
            return
        for evaluation in later:
            follows = (evaluation.shaped | evaluation.prediction.shaped) & event.bit
            same_rows = sets.overlap(event.rows, evaluation.test) == Overlap.SOME
            if evaluation.scored and follows and same_rows and not (searched and evaluation.in_folds):
                self._found("test_reused", event, evaluation)
                return
        shown = [Evaluation(each) for each in event.predictions[-1:] if each.fits]
        # Beside the mean of many splits, their best score only shows the spread.
        is_spread = not (event.picks or event.varied) and any(each.averaged for each in event.predictions)
        if not shown or not shown[0].held_out or is_spread:
            return
        says_test = event.call.name == "beats" and functions.CALLED_TEST.search(ast.unparse(event.site.node))
        if event.reported or (event.call.name == "beats" and (says_test or _is_called_test(shown[0], self.trace))):
            self._found("test_reused", event, shown[0])
        elif event.call.name == "beats":
            self._found("test_reused", event, shown[0], note=True)


def reads_labels(event: Event, evaluation: Evaluation) -> bool:
    return event.labels or bool(evaluation.target & {*(event.reads or ()), *event.by} and event.estimator is None)


def _is_called_test(evaluation: Evaluation, trace: Trace) -> bool:
    """Only their name tells the last test from rows that were held back for choosing."""
    sources = [part.source.call for part in evaluation.test if part.source.call]
    is_named = any(sets.within(evaluation.test, rows) for rows in trace.called_test)
    return is_named or any(call.constant(None, "train") is False for call in sources)


def _given_as(prediction: Prediction) -> str:
    given = getattr(prediction.site.node, "args", None)
    return given[0].id if isinstance(given, list) and given and isinstance(given[0], ast.Name) else ""


def _supervised(evaluation: Evaluation) -> bool:
    return any(fit.event.labels for fit in evaluation.prediction.fits)


def _is_tail(cut: Cut) -> bool:
    """The last rows. A slice that only skips the first few is no test."""
    return cut.kind == "span" and cut.stop is None and cut.start is not None and cut.start.value not in range(1, 31)


def _holds_back(cut: Cut) -> bool:
    return cut.call is None or cut.call.name not in ("sample", "choice", "resample")


def _is_test(evaluation: Evaluation) -> bool:
    """Predictions that this code does not score are still a test if they are for held-back rows, or another file."""
    features = evaluation.prediction.features
    return evaluation.held_out and features.sureness == Sureness.TABLE and _supervised(evaluation)


def _is_mistaken(evaluation: Evaluation) -> bool:
    """The training rows are predicted under the name of a test."""
    is_training = evaluation.prediction.fits[-1].features.rows == evaluation.test
    return (
        is_training and _supervised(evaluation) and bool(functions.CALLED_TEST.search(_given_as(evaluation.prediction)))
    )
