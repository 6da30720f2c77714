"""Takes one leak away at a time. Every score comes from the engine, on one sample."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leaklab.auditing import orders
from leaklab.auditing.evidence import AuditEvidence, Resting, StepKind
from leaklab.auditing.formulas import Formula
from leaklab.auditing.peeling import Peeled, peel, stands_in
from leaklab.auditing.plan import TEST_SIZE, Plan
from leaklab.auditing.report import Suggestion
from leaklab.auditing.scoring import Scored, Scorer, Setup
from leaklab.auditing.screening import codes_of
from leaklab.auditing.subjects import subject_codes
from leaklab.auditing.survey import Survey
from leaklab.auditing.suspects import Suspect
from leaklab.datasets.derived import added_column, grouped, numbered
from leaklab.engine.blocks.boundaries import Split
from leaklab.engine.dataset import Dataset
from leaklab.engine.run import Progress
from leaklab.engine.splitting import Cut, split_positions
from leaklab.engine.table import loose_rows
from leaklab.leaks import thresholds as t


def build(survey: Survey, progress: Progress) -> "Staircase":
    """A subject or time shapes the sample. So where a guess at one fails, the climb starts again without it."""
    plan, subjects, known = survey.plan, list(survey.subjects), dict[Hashable, Scored]()
    may_guess_time, near, cuts = "time" in survey.roles.guess, survey.near_copies, _first_split(survey)
    may_group = bool(near and near.share_a_target)
    while True:
        dataset, subject, time = survey.dataset, subjects[0] if subjects else None, survey.roles.time
        if time is None and may_guess_time:
            dataset, time = _guess_time(survey, subject)
        if near and may_group and subject is None and (time is None or survey.roles.time):
            dataset = grouped(dataset, list(dataset.info.by_name).index(survey.target), near.group_of)
            # The small model cannot read, so its score says nothing about texts.
            subject = Suggestion(column=added_column(dataset.info), sure=survey.screen.is_text(near.columns[0]))
        staircase = Staircase.start(survey, plan, dataset, subject, time, cuts, progress, known)
        staircase.climb()
        found = staircase.evidence.found
        if staircase.scorer.refusals and plan.metric == "roc_auc" and survey.request.metric is None:
            plan = plan.without_ranking()
        elif subject and not subject.sure and not found & {"subject", "near_copies"}:
            may_group = may_group and bool(subjects)
            subjects = subjects[1:]
        elif time and not survey.roles.time and "time" not in found:
            may_guess_time = False
        else:
            staircase.finish()
            return staircase


def _first_split(survey: Survey) -> list[Cut]:
    """The person's own, or else one random split of all rows."""
    if (is_test := survey.given_test_rows) is not None:
        return [(np.flatnonzero(~is_test), np.flatnonzero(is_test))]
    rows = loose_rows(np.zeros((len(survey.screen), 0)), ())
    return [split_positions(Split(test_size=TEST_SIZE), rows, survey.roles.seed)]


def _guess_time(survey: Survey, subject: Suggestion | None) -> tuple[Dataset, str | None]:
    if (time := survey.guessed_time(subject)) and orders.drifts(survey.different, time, survey.shortlist):
        return survey.dataset, time
    has_relatives = subject or (survey.near_copies and survey.near_copies.share_a_target and survey.screen.has_classes)
    if not has_relatives and survey.part is None and orders.row_order(survey.different) == "runs":
        dataset = numbered(survey.dataset)
        return dataset, added_column(dataset.info)
    return survey.dataset, None


@dataclass(eq=False)
class Staircase:
    survey: Survey
    scorer: Scorer
    evidence: AuditEvidence

    @classmethod
    def start(
        cls,
        survey: Survey,
        plan: Plan,
        dataset: Dataset,
        subject: Suggestion | None,
        time: str | None,
        cuts: list[Cut],
        progress: Progress,
        known: dict[Hashable, Scored],
    ) -> "Staircase":
        # A date is no feature by default. But one that leaks is part of the table as it stands.
        used = {*survey.features, *(one.column for one in survey.suspects if not one.least_fall)}
        features = tuple(name for name in dataset.info.by_name if name in used)
        scorer = Scorer(
            plan, dataset, features, progress, tuple(survey.copies.compared), subject, time, survey.part, known
        )
        setup, split = Setup(features, "given" if survey.part else plan.shuffle), "your split"
        evidence = AuditEvidence(
            survey, scorer.metric, cuts, split if survey.part else "one random split", features, setup
        )
        evidence.subject = subject if subject and subject.column in survey.dataset.info.by_name else None
        evidence.time, evidence.refusals = time, scorer.refusals
        return cls(survey, scorer, evidence)

    @property
    def setup(self) -> Setup:
        return self.evidence.setup

    def climb(self) -> None:
        """Columns go first: with the answer among the features, no split could show any other leak."""
        self._go("start", self.setup)
        self._take_columns()
        self._take_ids()
        self._take_copies()
        self._split_fairly()

    def finish(self) -> None:
        """What changes no step, and so is needed only once."""
        self._ask()
        self._check_order()
        if self.survey.request.costs and self.evidence.last:
            self._rule_out()

    def _go(self, kind: StepKind, setup: Setup, columns: Sequence[str] = ()) -> None:
        self.evidence.step(kind, setup, self.scorer.score(setup), columns)

    def _falls(self, before: Setup, after: Setup, least: float) -> bool:
        return self.scorer.falls(self.scorer.score(before), self.scorer.score(after), least)

    def _is_high(self, scored: Scored | None, least: float) -> bool:
        """On later rows a guess can score far below 0, which makes no other score high."""
        return scored is not None and self.scorer.gain(scored, max(scored.baseline, 0)) >= least

    def _take_columns(self) -> None:
        survey, roles, subject = self.survey, self.survey.roles, self.scorer.subject
        spared = {*roles.known_before, subject.column if subject else None}
        # One factor of a product is enough to leave out.
        for one in survey.suspects:
            if one.column in roles.known_after and isinstance(one.ground, Formula) and one.ground.kind == "product":
                spared |= set(one.ground.columns) - set(roles.known_after)
        seen = {one.column: one for one in survey.suspects if one.column not in spared}
        sure = {name: one for name, one in seen.items() if not one.least_fall or name in roles.known_after}
        told = [Suspect(name, "answered") for name in roles.known_after if name in self.setup.features]
        for one in (*told, *(Suspect(name, "not_in_test") for name in survey.not_in_test)):
            sure.setdefault(one.column, one)
        self._leave_out(list(sure.values()))
        # Together, since they may cover for each other.
        hinted, proven = list[Suspect](), [one for name, one in seen.items() if name not in sure]
        while len(proven) != len(hinted):
            hinted, fair = proven, self._without_remembering()
            gone = [one.column for one in hinted]
            tests = dict.fromkeys((self.setup, fair))
            proven = [one for one in hinted if any(self._falls(a, a.without(gone), one.least_fall) for a in tests)]
        self._leave_out(proven)
        # A yes or no holds too little for anything to be made from it. What goes with it is more likely its cause.
        by_name = survey.dataset.info.by_name
        leaks = [
            one.column for one in self.evidence.suspects if one.column in seen and by_name[one.column].distinct > 2
        ]
        if leaks and survey.screen.has_classes and self._is_high(self.evidence.last, t.MOST):
            covering = [
                name for name in self._peel().costly if any(stands_in(survey.training, name, one) for one in leaks)
            ]
            if covering and self._falls(self.setup, self.setup.without(covering), t.SMALL_FALL):
                self._leave_out([Suspect(name, "stand_in") for name in covering])

    def _without_remembering(self) -> Setup:
        """A model that knows its test rows already does not miss a column, however much that gives away."""
        setup = replace(self.setup, drop_copies=self.survey.copies.kind == "real")
        return self._apart(setup, self.scorer.subject.column) if self.scorer.subject and self._cross() else setup

    def _apart(self, setup: Setup, subject: str) -> Setup:
        return replace(setup.without([subject]) if len(setup.features) > 1 else setup, method="by_subject")

    def _cross(self) -> bool:
        if (subject := self.scorer.subject) is None:
            return False
        codes = subject_codes(self.scorer.dataset, subject, self.survey.screen.rows)
        return bool(self.evidence.shared(codes) if self.survey.part else np.bincount(codes + 1)[1:].max(initial=0) > 1)

    def _leave_out(self, suspects: list[Suspect]) -> None:
        self.evidence.suspects += suspects
        if columns := [one.column for one in suspects if one.column in self.setup.features]:
            self._go("columns", self.setup.without(columns), columns)

    def _peel(self) -> Peeled:
        survey, subject, used = self.survey, self.scorer.subject, set(self.setup.features)
        columns = [name for name in survey.links if name in used and not (subject and name == subject.column)]
        key, rows = (subject and subject.column, *columns), self.scorer.drawn[0]
        if key not in survey.peeled and columns:
            family_of = survey.copies.first_of[np.searchsorted(survey.screen.rows, rows)]
            family_of = subject_codes(self.scorer.dataset, subject, rows) if subject else family_of
            sample, vouched_for = (
                replace(survey.screen, rows=rows),
                {*survey.roles.known_before, self.scorer.time or ""},
            )
            survey.peeled[key] = peel(sample, codes_of(family_of), columns[: t.SEARCHED_COLUMNS], vouched_for)
        return survey.peeled.get(key, Peeled([], []))

    def _take_ids(self) -> None:
        self.evidence.ids = ids = self.survey.id_orders(self.evidence.subject)
        allowed = set(self.setup.features) - set(self.survey.roles.known_before)
        if used := [one.column for one in ids if one.predicts and one.column in allowed]:
            self._go("id", self.setup.without(used), used)

    def _take_copies(self) -> None:
        copies, once = self.survey.copies, replace(self.setup, drop_copies=True)
        if self.survey.part and not self.evidence.shared(copies.first_of):
            return
        if copies.kind == "real" or (copies.kind == "doubtful" and self._falls(self.setup, once, t.SMALL_FALL)):
            self._go("copies", once)

    def _split_fairly(self) -> None:
        subject, time, start = self.scorer.subject, self.scorer.time, self.setup
        fairer: list[tuple[StepKind, Setup, str]] = []
        if subject and self._cross():
            apart = self._apart(start, subject.column)
            if subject.sure or self._falls(start, apart, t.SMALL_FALL):
                fairer.append(("subject" if self.evidence.subject else "near_copies", apart, subject.column))
                start = replace(apart, method=start.method)
        if time and self.evidence.early(time) and np.nanstd(self.evidence.times(time)) > 0:
            later = replace(start, method="by_time")
            pair = self.scorer.score(start), self.scorer.score(later)
            if self.survey.roles.time or self.scorer.falls(*pair, t.CLEAR_FALL) or self.scorer.spoils(*pair):
                fairer.append(("time", later, time))
        # No one split keeps both apart, so the harder test comes last.
        scores = {setup: self.scorer.score(setup) for _, setup, _ in fairer}
        order = {setup: -self.scorer.metric.sign * scored.mean if scored else 0 for setup, scored in scores.items()}
        for kind, setup, column in sorted(fairer, key=lambda one: order[one[1]]):
            self.evidence.step(kind, setup, scores[setup], [column])
        # A split by subject mixes the times, and one by time mixes the subjects, even if the first split did not.
        if self.setup.method == "by_subject" and time:
            self.evidence.still_leaks |= "time" in self.evidence.found or bool(self.survey.roles.time)
        elif self.setup.method == "by_time" and subject:
            is_known = subject.sure or bool(self.evidence.found & {"subject", "near_copies"})
            self.evidence.still_leaks |= is_known and self._outlives_the_cut(subject)

    def _outlives_the_cut(self, subject: Suggestion) -> bool:
        """Whether a subject is on both sides of the split by time."""
        times = self.evidence.times(self.scorer.time or "")
        codes = subject_codes(self.scorer.dataset, subject, self.survey.screen.rows)
        cut = np.nanquantile(times, 1 - TEST_SIZE)
        return bool(np.isin(codes[(times > cut) & (codes >= 0)], codes[times <= cut]).any())

    def _ask(self) -> None:
        """About the few columns that a high score rests on. Where one leak was found, also about the next strongest."""
        survey, last, kept = self.survey, self.evidence.last, set(self.setup.features)
        strongest = [name for name in survey.links if name in kept - {self.scorer.time, *survey.roles.known_before}]
        if last is None or not strongest:
            return
        is_high = self._is_high(last, t.MOST)
        peeled = self._peel().few if is_high or (self.evidence.suspects and self._is_high(last, t.MUCH)) else []
        without = self.scorer.try_score(self.setup.without(peeled)) if is_high and peeled else None
        is_pressing = self.scorer.falls(last, without, max(t.LARGE_FALL, t.SMALL_FALL * len(peeled)))
        if is_pressing or (self.evidence.suspects and self._is_high(last, t.MUCH)):
            self.evidence.resting = Resting(peeled or strongest[:1], last, without, is_pressing, self.scorer.metric)

    def _check_order(self) -> None:
        """Only an order that nothing else explains is a finding of its own."""
        survey, evidence = self.survey, self.evidence
        evidence.order = orders.row_order(survey.once_each(evidence.subject))
        if any(survey.dataset.frame[name].is_monotonic_increasing for name in survey.likely_times):
            evidence.order = "mixed" if evidence.order == "mixed" else "uneven"
        has_a_cause = evidence.found & {"time", "subject", "near_copies"} or any(one.predicts for one in evidence.ids)
        sorted_by = [*survey.likely_times, *(one.column for one in evidence.suspects), *list(survey.links)[: t.SEVERAL]]
        if evidence.order in ("mixed", "sorted") or has_a_cause or survey.part or evidence.last is None:
            return
        if not any(survey.dataset.frame[name].is_monotonic_increasing for name in sorted_by):
            numbered_too = self.scorer.score_with_row_number(self.setup)
            if self.scorer.falls(numbered_too, evidence.last, t.LARGE_FALL):
                evidence.with_row_number = numbered_too

    def _rule_out(self) -> None:
        """Scores for a guess that came to nothing. They change no verdict."""
        survey, evidence = self.survey, self.evidence
        mixed = replace(self.setup, method="given" if survey.part else self.scorer.plan.shuffle)
        if evidence.subject is None and survey.likely_subjects and "subject" in survey.roles.guess:
            subject = survey.likely_subjects[0].suggestion
            scorer, start = replace(self.scorer, subject=subject, refusals=[]), mixed.without([subject.column])
            evidence.ruled_out["subject"] = scorer.score(start), scorer.score(replace(start, method="by_subject"))
        if evidence.time is None and (time := survey.guessed_time(evidence.subject)) and evidence.early(time):
            scorer = replace(self.scorer, time=time, refusals=[])
            evidence.ruled_out["time"] = scorer.score(mixed), scorer.score(replace(mixed, method="by_time"))
