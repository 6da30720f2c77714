"""Words what the survey saw and the staircase scored, as one check for each kind of leak."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from leaklab.auditing import orders, pictures
from leaklab.auditing.plan import TEST_SIZE
from leaklab.auditing.report import AuditCheck, Scores, Status, Suggestion
from leaklab.auditing.scoring import Scored
from leaklab.auditing.staircase import Stair, Staircase, given_test_rows, guessed_time
from leaklab.auditing.subjects import subject_codes
from leaklab.auditing.wording import MERELY_SORTED, NEAR_COPIES_FIX, quoted, reason, source_of
from leaklab.engine.blocks.boundaries import Split
from leaklab.engine.metrics import Metric
from leaklab.engine.row_choice import subjects
from leaklab.engine.rows import Array
from leaklab.engine.splitting import split_positions
from leaklab.engine.table import loose_rows
from leaklab.engine.verdict import weigh
from leaklab.leaks.catalogue import (
    LEAKS,
    SUBJECT,
    AuditCode,
)
from leaklab.leaks.overlap import early_rows, shared_rows
from leaklab.words import count, listing

MOST_EXPLAINED = 4


def outcome(code: AuditCode, status: Status, message: str, **fields: Any) -> AuditCheck:
    leak = LEAKS[code]
    advice = {"why": leak.why, "fix": leak.fix} if status == "found" else {}
    return AuditCheck(code=code, status=status, title=leak.name, message=message, **advice, **fields)


def strip(label: str, tone: Any, scored: Scored) -> Scores:
    return Scores(label=label, tone=tone, mean=scored.mean, scores=list(scored.scores.values))


def compared(before: Scored | None, after: Scored | None, faulty: str, mended: str, metric: Metric) -> dict[str, Any]:
    if before is None or after is None:
        return {}
    gap = weigh(before.scores, after.scores, metric)
    if gap.kind == "looks_better":
        verdict = "That gap is more than luck explains."
    elif metric.sign * gap.difference <= 0:
        verdict = "So it does not flatter this model, or another leak hides its effect."
    else:
        verdict = "These splits are too few, or vary too much, to be sure of that gap."
    both = f"{faulty}, the model scores {metric.show(before.mean)}. {mended}, it scores {metric.show(after.mean)}."
    return {
        "scores": [strip(faulty, "leak", before), strip(mended, "honest", after)],
        "score_with": before.mean,
        "score_without": after.mean,
        "baseline": after.baseline,
        "effect": f"{both} {verdict}",
    }


def by_order_alone(alone: Scored, metric: Metric) -> str:
    """A short cycle is seen in the whole table, but is lost on a sample, or on a model that draws a line."""
    scores = f"From that alone the model scores {metric.show(alone.mean)}, and a guess {metric.show(alone.baseline)}."
    if metric.sign * (alone.mean - alone.baseline) > 0:
        return scores
    return f"Rows that are close in that order are alike, though this model could not use it. {scores}"


@dataclass(eq=False)
class Checks:
    staircase: Staircase

    def __post_init__(self) -> None:
        self.survey, self.scorer = self.staircase.survey, self.staircase.scorer
        self.screen = self.survey.screen
        self.split = "In your split" if self.survey.part else "In one random split"

    def all(self) -> list[AuditCheck]:
        return [self.copies(), self.subjects(), self.time(), self.proxies(), self.ids(), self.row_order()]

    @cached_property
    def test(self) -> Array:
        """Whether each row is a test row in the person's own split, or else in one random split of all rows."""
        if self.survey.part:
            return given_test_rows(self.survey)
        rows = loose_rows(np.zeros((len(self.screen), 0)), ())
        return np.isin(rows.ids, split_positions(Split(test_size=TEST_SIZE), rows, self.survey.roles.seed)[1])

    def _of_stair(self, stair: Stair | None, faulty: str, mended: str) -> dict[str, Any]:
        return compared(stair.before, stair.after, faulty, mended, self.scorer.metric) if stair else {}

    def copies(self) -> AuditCheck:
        copies, rows, test = self.survey.copies, len(self.screen), self.test
        twins = shared_rows(copies.content_of[~test], copies.content_of[test])
        evidence = {"rows": rows, "copies": copies.count, "test_rows": int(test.sum()), "test_rows_with_twin": twins}
        if self.staircase.has_near_copies and not self.staircase.copies_found:
            message = (
                f"About {self.survey.jittered:.0%} of the rows have a near copy: a row with the same target, and "
                "measurements that differ by only a tiny amount."
            )
            check = outcome("duplicate_rows", "found", message, evidence=evidence)
            return check.model_copy(update={"fix": NEAR_COPIES_FIX})
        if copies.kind == "none":
            return outcome(
                "duplicate_rows", "clear", f"None of the {rows:,} rows is a copy of another.", evidence=evidence
            )
        seen = (
            f"{copies.count:,} of {count(rows, 'row')} {'repeats' if copies.count == 1 else 'repeat'} an earlier row. "
            f"{self.split}, {twins:,} of {count(int(test.sum()), 'test row')} had a twin in the training rows."
        )
        evidence["copies_by_chance"] = copies.by_chance
        if not self.staircase.copies_found:
            why_not = {
                "few": "That is too few to move the score much.",
                "chance": "But the columns have few values, so rows agree by chance about as often.",
            }.get(copies.kind, "But many other rows nearly agree too, and these do not clearly raise the score.")
            why_not = why_not if twins else "So none of them flatters this split."
            return outcome("duplicate_rows", "clear", f"{seen} {why_not}", evidence=evidence)
        caption = "The first rows that repeat. Each line is one row and its copies."
        picture = pictures.families(
            copies.content_of, test, lambda row: f"row {self.screen.rows[row] + 1:,}", caption, "copy"
        )
        scores = self._of_stair(self.staircase.stair("copies"), "With the copies", "With one of each")
        return outcome("duplicate_rows", "found", seen, evidence=evidence, picture=picture, **scores)

    def subjects(self) -> AuditCheck:
        roles, subject = self.survey.roles, self.staircase.subject
        if subject is None:
            return self._no_subject()
        guessed = (subject.column, subject.separator) != (roles.subject, roles.subject_separator)
        codes = subject_codes(self.screen, subject)
        known = np.flatnonzero(codes >= 0)
        codes, test = codes[known], self.test[known]
        evidence = self.subject_counts(subject)
        people, shared = evidence["subjects"], evidence["test_rows_shared"]
        about: dict[str, Any] = {"columns": [subject.column], "guessed": guessed, "evidence": evidence}
        start = "The audit guessed that the" if guessed else "The"
        opening = f"{start} subject is {source_of(subject)}.{self._only(len(known))}"
        if not self.staircase.subject_found:
            apart = (
                "No subject is on both sides." if people < len(test) else f"Each of the {people:,} has only one row."
            )
            return outcome("subject_overlap", "clear", f"{opening} {apart}", **about)
        column = self.survey.dataset.frame[subject.column].iloc[self.screen.rows[known]]
        return outcome(
            "subject_overlap",
            "found",
            f"{opening} There are {count(people, 'subject')} in {count(len(test), 'row')}. {self.split}, {shared:,} of "
            f"{count(int(test.sum()), 'test row')} had their subject in the training rows too.",
            picture=pictures.families(
                codes,
                test,
                lambda row: str(subjects(column.iloc[[row]], subject.separator).iloc[0]),
                "The first subjects. Each line is one subject and its first rows.",
                "row of this subject",
            ),
            **self._of_stair(self.staircase.stair("subject"), "With subjects mixed", "Split by subject"),
            **about,
        )

    def subject_counts(self, subject: Suggestion) -> dict[str, Any]:
        codes = subject_codes(self.screen, subject)
        codes, test = codes[codes >= 0], self.test[codes >= 0]
        people, shared = len(np.unique(codes)), shared_rows(codes[~test], codes[test])
        counts = {"subjects": people, "rows": len(test), "test_rows": int(test.sum()), "test_rows_shared": shared}
        return counts | ({"separator": subject.separator} if subject.separator else {})

    def _no_subject(self) -> AuditCheck:
        may_guess = "subject" in self.survey.roles.guess
        if not may_guess or not self.survey.likely_subjects:
            why = "No column behaves like one." if may_guess else "None was named."
            message = f"{SUBJECT} {why} If one has several rows, name its column."
            return outcome("subject_overlap", "not_applicable", message)
        likely = self.survey.likely_subjects[0]
        name = likely.suggestion.column
        seen = (
            "keeping them apart makes no clear difference"
            if likely.behaves
            else "its rows are no more alike than others"
        )
        message = f"The values of {quoted(name)} repeat, but {seen}. If it is the subject, name it to split by it."
        return outcome("subject_overlap", "clear", message, columns=[name], guessed=True)

    def _only(self, used: int) -> str:
        if used == len(self.screen):
            return ""
        return f" Only {used:,} of the {len(self.screen):,} rows have one, and only those were used."

    def time(self) -> AuditCheck:
        roles, may_guess = self.survey.roles, "time" in self.survey.roles.guess
        name = self.scorer.time or (guessed_time(self.survey, self.staircase.subject) if may_guess else None)
        if name is None:
            why = "No column that most rows fill looks like a clock." if may_guess else "No time column was named."
            return outcome(
                "time_shuffled", "not_applicable", f"{why} If the rows happened in an order, name its column."
            )
        column = self.screen.info.by_name.get(name)
        times = self.screen.values(name) if column else self.screen.rows + 1.0
        known = ~np.isnan(times)
        test = self.test & known
        early = early_rows(times[~self.test], times[test])
        guess = f"The audit guessed that {quoted(name) if column else 'the order of the rows'} gives the time."
        opening = (f"{quoted(name)} gives the time." if roles.time else guess) + self._only(int(known.sum()))
        evidence = {"test_rows": int(test.sum()), "test_rows_before_training_ends": early}
        about: dict[str, Any] = {"columns": [name] if column else [], "guessed": not roles.time, "evidence": evidence}
        if not self.staircase.time_found:
            advice = "Shuffling gives no clear advantage. If the model will predict the future, split by time anyway."
            message = f"{opening} {advice if early else 'Every test row is later than all training rows.'}"
            return outcome("time_shuffled", "clear", message, **about)
        dates = column is not None and column.type == "date"
        return outcome(
            "time_shuffled",
            "found",
            f"{opening} {self.split}, {early:,} of {count(int(test.sum()), 'test row')} came no later than "
            "the last training row.",
            picture=pictures.against_target(times, quoted(name), self.screen, self.test, dates=dates),
            **self._of_stair(self.staircase.stair("time"), "With times mixed", "Tested on the latest rows"),
            **about,
        )

    def proxies(self) -> AuditCheck:
        links, target = self.survey.links, self.survey.target
        suspects = [one for one in self.staircase.suspects if one.sign != "not_in_test"]
        evidence: dict[str, Any] = {"columns_screened": len(links)}
        if not suspects:
            strongest = [name for name in links if name not in self.survey.roles.known_before][:1]
            if len(self.survey.features) == 1 or not links:
                return outcome(
                    "target_proxy", "not_applicable", "There are no two features to compare with each other."
                )
            message = "No column follows the target in the way that a leak does."
            if strongest:
                message += f" The strongest is {quoted(strongest[0])}: only you know when it is filled in."
            return outcome("target_proxy", "clear", message, columns=strongest, evidence=evidence)
        by_reason: dict[str, list[str]] = {}
        for one in suspects:
            by_reason.setdefault(reason(one, target), []).append(one.column)
        seen = [f"{listing(map(quoted, names))}: {why[0].lower()}{why[1:]}" for why, names in by_reason.items()]
        more = f" And {len(seen) - MOST_EXPLAINED} more like these." if len(seen) > MOST_EXPLAINED else ""
        columns, first = [one.column for one in suspects], suspects[0]
        stairs = [stair for stair in self.staircase.stairs if stair.kind == "columns"]
        without = f"Without {'it' if len(columns) == 1 else 'them'}"
        scores = (
            compared(stairs[0].before, stairs[-1].after, "With all columns", without, self.scorer.metric)
            if stairs
            else {}
        )
        start = self.staircase.stairs[0].setup if stairs else None
        if start and (alone := self.scorer.score(start.without(set(start.features) - set(columns)))):
            scores["scores"].append(strip("Alone", "plain", alone))
            evidence |= {"alone": alone.mean, "others": scores["score_without"]}
        is_open = any(name not in self.survey.roles.known_after for name in columns)
        ask = f" {'Is it' if len(columns) == 1 else 'Are they'} known at prediction time?" if is_open else ""
        return outcome(
            "target_proxy",
            "found",
            " ".join(seen[:MOST_EXPLAINED]) + more + ask,
            columns=columns,
            evidence=evidence,
            picture=pictures.of_column(self.screen, first.column, self.test, by_gaps=first.sign in ("filled", "empty")),
            **scores,
        )

    def ids(self) -> AuditCheck:
        tried = self.staircase.ids
        if not tried:
            besides = " but the subject's" if self.staircase.subject else ""
            return outcome("id_column", "not_applicable", f"No column{besides} looks like an id.")
        telling = [one for one in tried if one.predicts and one.column not in self.survey.roles.known_before]
        check = self._order("id_column", (telling or tried)[0], found=bool(telling))
        return check.model_copy(update={"columns": [one.column for one in telling or tried]})

    def row_order(self) -> AuditCheck:
        screen = self.survey.once_each(self.staircase.subject)
        if self.survey.test:
            screen = screen.take(np.flatnonzero(screen.rows < self.survey.train.info.rows))
        order = orders.row_order(screen)
        order = order._replace(places=np.arange(self.screen.info.rows) + 1.0)
        return self._order("row_order", order, found=order.predicts)

    def _order(self, code: AuditCode, order: orders.Order, *, found: bool) -> AuditCheck:
        name = quoted(order.column) if order.column else "the row number"
        if not found:
            if order.predicts:
                return outcome(code, "clear", f"The target follows {name}, which you said is known before.")
            how = "only weakly" if order.link.is_real(4) else "no more than luck explains"
            return outcome(code, "clear", f"The target follows {name} {how}.")
        fields: dict[str, Any] = {}
        message = f"The target follows {name}."
        if stair := self.staircase.last_in_any_order:
            own = self.staircase.stair("id")
            if own and order.column in own.columns:
                fields = self._of_stair(own, f"With {name}", "Without it")
            else:
                beside = self.scorer.score_with(stair.setup, order.places, alone=False)
                if (
                    beside
                    and not order.column
                    and not order.in_runs
                    and self.staircase.order_adds_little(beside, stair)
                ):
                    return outcome(code, "clear", MERELY_SORTED)
                fields = compared(beside, stair.after, f"With {name} added", "Without it", self.scorer.metric)
            if fields and (alone := self.scorer.score_with(stair.setup, order.places, alone=True)):
                fields["scores"].append(strip(f"{name[0].upper()}{name[1:]} alone", "plain", alone))
                fields["evidence"] = {"alone": alone.mean, "baseline": alone.baseline}
                message += f" {by_order_alone(alone, self.scorer.metric)}"
        message += f" It is {'one' if order.column in self.scorer.features else 'not one'} of the features."
        picture = pictures.against_target(order.places[self.screen.rows], name, self.screen, self.test)
        return outcome(code, "found", message, picture=picture, **fields)
