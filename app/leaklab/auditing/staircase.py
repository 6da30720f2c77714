"""Takes one leak away at a time. Every score comes from the engine, on one sample."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from leaklab.auditing import orders
from leaklab.auditing.plan import Plan
from leaklab.auditing.report import Suggestion
from leaklab.auditing.scoring import Scored, Scorer, Setup
from leaklab.auditing.signs import Suspect
from leaklab.auditing.subjects import LikelySubject, subject_codes
from leaklab.auditing.survey import Survey
from leaklab.datasets.derived import added_column, numbered
from leaklab.engine.rows import Array
from leaklab.engine.run import Progress
from leaklab.engine.table import TEST_PART
from leaklab.leaks.overlap import early_rows, shared_rows

LEAST_DROP = 0.05
"""Of the room between a guess and a perfect score. A guessed leak that costs less is no finding."""
PLAIN_DROP = 0.15
"""Scores swing with few subjects or a rare class. Where the rows show a leak plainly, this much needs no interval."""

StepKind = Literal["start", "columns", "id", "copies", "subject", "time"]


class Stair(NamedTuple):
    kind: StepKind
    before: Scored | None
    after: Scored
    setup: Setup
    columns: Sequence[str] = ()


@dataclass(eq=False)
class Staircase:
    survey: Survey
    scorer: Scorer
    likely: LikelySubject | None
    stairs: list[Stair] = field(default_factory=list)
    suspects: list[Suspect] = field(default_factory=list)
    """Those that count, less any that are known before."""
    copies_found: bool = False
    subject_found: bool = False
    time_found: bool = False
    ids: list[orders.Order] = field(default_factory=list)
    setup: Setup = field(init=False)

    @property
    def subject(self) -> Suggestion | None:
        return self.scorer.subject

    @property
    def last(self) -> Scored | None:
        return self.stairs[-1].after if self.stairs else None

    @property
    def last_in_any_order(self) -> Stair | None:
        """A split by time has no use for a place in an order: every test row lies past the last one seen."""
        return next((stair for stair in reversed(self.stairs) if stair.setup.method != "by_time"), None)

    @property
    def has_near_copies(self) -> bool:
        """No recipe takes these away. The rows of one subject or moment are alike too, and have their own checks."""
        return not (self.subject_found or self.time_found or self.survey.part) and self.survey.jittered > 0

    def stair(self, kind: StepKind) -> Stair | None:
        return next((stair for stair in self.stairs if stair.kind == kind), None)

    def order_adds_little(self, with_row_number: Scored, stair: Stair) -> bool:
        """Many tables are listed kind by kind. That hides nothing where the features tell the kinds apart anyway."""
        frame, gain = self.survey.dataset.frame, self.scorer.gain
        if self.time_found or any(frame[name].is_monotonic_increasing for name in self.survey.likely_times):
            return False  # A clock among the features is a row number already.
        return gain(stair.after, stair.after.baseline) >= 0.5 and gain(with_row_number, stair.after.mean) < PLAIN_DROP

    def climb(self) -> None:
        """Columns go first: with the answer among the features, no split could show any other leak."""
        self.setup = Setup(self.scorer.features, "given" if self.survey.part else self.scorer.plan.shuffle)
        if start := self.scorer.score(self.setup):
            self.stairs.append(Stair("start", None, start, self.setup))
        self._take_columns()
        self._take_copies()
        self._split_fairly()

    def _go(self, kind: StepKind, setup: Setup, columns: Sequence[str] = ()) -> None:
        if self.last and (after := self.scorer.score(setup)):
            self.stairs.append(Stair(kind, self.last, after, setup, columns))
            self.setup = setup

    def _falls(self, setup: Setup, least: float) -> bool:
        return self.scorer.falls(self.setup, setup, least)

    def _take_columns(self) -> None:
        survey, roles = self.survey, self.survey.roles
        spared = {*roles.known_before, self.subject.column if self.subject else None}
        seen = {one.column: one for one in survey.suspects if one.column not in spared}
        told = [Suspect(name, "answered") for name in roles.known_after if name in self.setup.features]
        told += [Suspect(name, "not_in_test") for name in survey.not_in_test if name not in roles.known_after]
        sure = {name: one for name, one in seen.items() if not one.least_drop or name in roles.known_after}
        sure |= {one.column: one for one in told if one.column not in sure}
        self._leave_out(list(sure.values()))
        doubtful = [one for name, one in seen.items() if name not in sure]
        # Together, since they may cover for each other.
        while doubtful:
            names = [one.column for one in doubtful]
            proven = [one for one in doubtful if self._is_missed(one, names)]
            if len(proven) == len(doubtful):
                self._leave_out(proven)
                break
            doubtful = proven
        self.ids = survey.id_orders(self.subject)
        used = [one.column for one in self.ids if one.predicts and one.column in self.setup.features]
        if used := [name for name in used if name and name not in roles.known_before]:
            self._go("id", self.setup.without(used), used)

    def _is_missed(self, suspect: Suspect, gone: list[str]) -> bool:
        for setup in (self.setup, self._without_remembering()):
            if self.scorer.falls(setup, setup.without(gone), suspect.least_drop):
                return True
            # That it marks one outcome is beyond luck already. The score only shows whether others cover for it.
            if (
                suspect.sign in ("set", "rare_flag", "level")
                and self.scorer.drop(setup, setup.without(gone)) >= PLAIN_DROP
            ):
                return True
        return False

    def _without_remembering(self) -> Setup:
        """A model that knows its test rows already does not miss a column, however much that gives away."""
        setup = replace(self.setup, drop_copies=self.survey.copies.kind == "real")
        if self.subject and subjects_cross(self.survey, self.subject):
            return replace(setup.without([self.subject.column]), method="by_subject")
        return setup

    def _leave_out(self, suspects: list[Suspect]) -> None:
        self.suspects += suspects
        if columns := [one.column for one in suspects if one.column in self.setup.features]:
            self._go("columns", self.setup.without(columns), columns)

    def _take_copies(self) -> None:
        kind, once = self.survey.copies.kind, replace(self.setup, drop_copies=True)
        if self.survey.part:
            content, is_test = self.survey.copies.content_of, given_test_rows(self.survey)
            if not shared_rows(content[~is_test], content[is_test]):
                return
        self.copies_found = kind == "real" or (kind == "doubtful" and self._falls(once, LEAST_DROP))
        if self.copies_found:
            self._go("copies", once)

    def _split_fairly(self) -> None:
        survey, subject, time, start = self.survey, self.subject, self.scorer.time, self.setup
        fairer: list[tuple[StepKind, Setup, str]] = []
        if subject and self.likely and subjects_cross(survey, subject):
            apart = replace(start.without([subject.column]) if len(start.features) > 1 else start, method="by_subject")
            belongs = self.likely.target_share >= 0.8 and self.scorer.drop(start, apart) >= PLAIN_DROP
            self.subject_found = subject.sure or belongs or self._falls(apart, LEAST_DROP)
            fairer += [("subject", apart, subject.column)] if self.subject_found else []
        if time and times_cross(survey, time):
            if self.subject_found:
                start = replace(fairer[0][1], method=start.method)
            later = replace(start, method="by_time")
            self.time_found = survey.roles.time is not None or self.scorer.falls(start, later, 2 * LEAST_DROP)
            fairer += [("time", later, time)] if self.time_found else []
        # No one split keeps both apart, so the harder test comes last.
        mixed = self.setup
        for kind, setup, column in sorted(fairer, key=lambda one: self.scorer.drop(mixed, one[1])):
            self._go(kind, setup, [column])


def subjects_cross(survey: Survey, subject: Suggestion) -> bool:
    codes = subject_codes(survey.screen, subject)
    if survey.part is None:
        return bool(np.bincount(codes + 1)[1:].max(initial=0) > 1)
    is_test = given_test_rows(survey)
    return shared_rows(codes[~is_test], codes[is_test & (codes >= 0)]) > 0


def times_cross(survey: Survey, time: str) -> bool:
    if time not in survey.dataset.info.by_name:
        return True
    times = survey.screen.values(time)
    if survey.part is None:
        return survey.dataset.info.by_name[time].distinct > 1
    is_test = given_test_rows(survey)
    return early_rows(times[~is_test], times[is_test]) > 0


def given_test_rows(survey: Survey) -> Array:
    return (survey.dataset.frame[survey.part or ""] == TEST_PART).to_numpy()[survey.screen.rows]


def build(survey: Survey, progress: Progress) -> Staircase:
    """A subject or time shapes the sample. So where a guess at one fails, the climb starts again without it."""
    plan, subjects, tried_times = survey.plan, list(survey.subjects), set[str]()
    scorer = Scorer(plan, survey.dataset, tuple(survey.features), progress)
    while True:
        likely = subjects[0] if subjects else None
        staircase = _climb(survey, plan, scorer, likely, tried_times)
        time = staircase.scorer.time
        if staircase.scorer.refusals and plan.metric == "roc_auc" and survey.request.metric is None:
            plan = plan.without_ranking()
        elif likely and not staircase.subject_found and not likely.suggestion.sure:
            subjects.pop(0)
        elif time and not survey.roles.time and not staircase.time_found:
            tried_times.add(time)
        else:
            return staircase


def _climb(survey: Survey, plan: Plan, scorer: Scorer, likely: LikelySubject | None, tried: set[str]) -> Staircase:
    roles, dataset, subject = survey.roles, survey.dataset, likely.suggestion if likely else None
    time = roles.time
    if time is None and "time" in roles.guess and not tried:
        time = guessed_time(survey, subject)
        if time and not orders.drifts(survey.different, time, survey.features):
            time = None
        if time is None and subject is None and survey.part is None and orders.row_order(survey.different).in_runs:
            dataset = numbered(dataset)
            time = added_column(dataset.info)
    # A date is no feature by default. But one that leaks is part of the table as it stands.
    used = {*survey.features, *(one.column for one in survey.suspects if not one.least_drop or one.sign == "set")}
    features = tuple(name for name in dataset.info.by_name if name in used)
    own = scorer.with_roles(plan, dataset, features, survey.compared, subject, time, survey.part)
    staircase = Staircase(survey, own, likely)
    staircase.climb()
    return staircase


def guessed_time(survey: Survey, subject: Suggestion | None) -> str | None:
    late = {one.column for one in survey.suspects} - set(survey.roles.known_before)
    taken = {*late, *survey.roles.known_after, *survey.not_in_test, subject.column if subject else None}
    return next((name for name in survey.likely_times if name not in taken), None)
