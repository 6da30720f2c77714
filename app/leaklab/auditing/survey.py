"""Everything that an audit can say before it fits a model."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from leaklab.auditing import orders
from leaklab.auditing.copies import Copies, NearCopies, find_copies, find_near_copies
from leaklab.auditing.marks import Marked
from leaklab.auditing.peeling import Peeled
from leaklab.auditing.plan import Plan, check_request, make_plan
from leaklab.auditing.report import AuditRequest, Suggestion
from leaklab.auditing.screening import Screen
from leaklab.auditing.subjects import LikelySubject, likely_subjects, prefix_separator, subject_codes
from leaklab.auditing.suspects import Suspect, find_suspects
from leaklab.datasets import names
from leaklab.datasets.derived import added_column, joined, shared_columns
from leaklab.engine.dataset import Dataset
from leaklab.engine.rows import Array
from leaklab.engine.table import TEST_PART
from leaklab.errors import RecipeError
from leaklab.leaks import thresholds as t
from leaklab.words import listing, shorten

HUGE = 1e150


@dataclass(eq=False)
class Survey:
    """Each part is worked out when it is first asked for."""

    request: AuditRequest
    train: Dataset
    test: Dataset | None = None
    peeled: dict[tuple[object, ...], Peeled] = field(default_factory=dict)

    @cached_property
    def roles(self) -> AuditRequest:
        return check_request(self.request, self.train.info)

    @property
    def target(self) -> str:
        return self.roles.target or ""

    @cached_property
    def both(self) -> Dataset | None:
        return joined(self.train, self.test) if self.test else None

    @cached_property
    def dataset(self) -> Dataset:
        """What the staircase runs on: both files, if both have the target."""
        if self.both is None or self.test is None:
            return self.train
        shared = shared_columns(self.train.info, self.test.info)
        if not set(shared).intersection(self.roles.features or ()):
            raise RecipeError(
                f"The two files have no feature in common. The training file has {listing(self.train.info.by_name)}, "
                f"and the test file has {listing(self.test.info.by_name)}. "
                "Give their columns the same names and types.",
                field="test",
            )
        if self.target in shared:
            return self.both
        if (theirs := self.test.info.by_name.get(self.target)) and theirs.distinct:
            raise RecipeError(
                f"“{shorten(self.target)}” holds {theirs.type} values in the test file, but not in the training file. "
                "Write it the same way in both.",
                field="test",
            )
        return self.train

    @property
    def part(self) -> str | None:
        """The column that gives the person's own split."""
        return added_column(self.dataset.info) if self.dataset is self.both else self.roles.part

    @cached_property
    def given_test_rows(self) -> Array | None:
        return (self.dataset.frame[self.part] == TEST_PART).to_numpy()[self.screen.rows] if self.part else None

    @cached_property
    def screen(self) -> Screen:
        return Screen.of(self.dataset, self.target, has_classes=self.roles.task == "classification")

    @cached_property
    def unusual_rows(self) -> int:
        """Those outside the largest class."""
        screen = self.screen
        return len(screen) - int(np.bincount(screen.y).max()) if screen.has_classes else len(screen)

    @property
    def is_too_small(self) -> bool:
        return len(self.screen) < t.LEAST_ROWS or self.unusual_rows < t.ODD_ROWS

    @cached_property
    def lone_rows(self) -> Array:
        """Rows whose class no other row has. Often they are a slip, such as a line of descriptions."""
        if not self.screen.has_classes or self.is_too_small:
            return np.empty(0, int)
        sizes = np.bincount(self.screen.y)
        return np.flatnonzero((sizes[self.screen.y] == 1) & (np.count_nonzero(sizes > 1) > 1))

    @cached_property
    def unusable(self) -> dict[str, str]:
        """Features that no model could use, with the reason."""
        info, features = self.dataset.info, self.roles.features or ()
        filled = {name: info.rows - info.by_name[name].missing for name in features}
        found = {name: "almost empty" for name in features if filled[name] < min(t.SEVERAL, info.rows)}
        frame = self.dataset.frame
        largest = pd.concat([frame.max(numeric_only=True), frame.min(numeric_only=True)]).astype(float).abs()
        found |= {str(name): "its numbers are too large" for name in largest.index[largest > HUGE] if name in filled}
        return found if len(found) < len(features) else {}

    @cached_property
    def features(self) -> list[str]:
        return [name for name in self.roles.features or () if name not in self.unusable]

    @cached_property
    def shortlist(self) -> list[str]:
        """The features that are looked at one by one."""
        return self.different.shortlist(self.features)

    @cached_property
    def spare(self) -> list[str]:
        """Columns that the reader kept out of the features, such as dates and ids."""
        roles = self.roles
        taken = {*self.train.info.features, *(roles.features or ()), self.target, roles.subject, roles.time, self.part}
        return [name for name in self.train.info.by_name if name not in taken]

    @cached_property
    def not_in_test(self) -> list[str]:
        shared = set(shared_columns(self.train.info, self.test.info)) if self.test else set(self.features)
        return [name for name in self.features if name not in shared]

    @cached_property
    def plan(self) -> Plan:
        remembers = self.copies.kind in ("real", "doubtful") or bool(self.subjects or self.near_copies)
        return make_plan(self.request, self.roles, self.screen, self.features, remembers=remembers)

    @cached_property
    def shared_features(self) -> list[str]:
        lacking = set(self.not_in_test)
        return [name for name in self.features if name not in lacking] or self.features

    @cached_property
    def copies(self) -> Copies:
        """Rows of different dates that merely coincide, as a shop's shut days do, are no copies."""
        however_few = self.part is not None
        copies = find_copies(self.screen, self.shared_features, however_few=however_few)
        dates = [name for name in self.spare if self.dataset.info.by_name[name].type == "date"]
        dates += [self.roles.time] if self.roles.time and self.roles.time not in self.shared_features else []
        if dates and copies.kind in ("chance", "doubtful"):
            return find_copies(self.screen, [*self.shared_features, *dates], however_few=however_few)
        return copies

    @cached_property
    def near_copies(self) -> NearCopies | None:
        return find_near_copies(self.screen, self.shortlist)

    @cached_property
    def different(self) -> Screen:
        """Without copies, which would make any column look as if it knew the target, and without lone rows."""
        kept = np.ones(len(self.screen), bool)
        if self.copies.kind in ("real", "few"):
            kept = self.copies.first_of == np.arange(len(kept))
        kept[self.lone_rows] = False
        return self.screen if kept.all() else self.screen.take(np.flatnonzero(kept))

    @cached_property
    def likely_subjects(self) -> list[LikelySubject]:
        found = likely_subjects(self.different, self.shortlist, self.likely_times)
        return [one for one in found if one.suggestion.column != self.part]

    @cached_property
    def subjects(self) -> list[Suggestion]:
        """Those to try, in turn."""
        roles, may_guess = self.roles, "subject" in self.roles.guess
        if roles.subject is None:
            taken = {roles.time, *roles.known_after, *(one.column for one in self.suspects if not one.least_fall)}
            likely = [one.suggestion for one in self.likely_subjects if one.likeness] if may_guess else []
            return [one for one in likely if one.column not in taken or (one.sure and one.column in self.links)][:2]
        column, separator = self.dataset.frame[roles.subject], roles.subject_separator
        if separator is None and may_guess and column.dropna().is_unique:
            separator = prefix_separator(column)
        return [Suggestion(column=roles.subject, separator=separator, sure=True)]

    @cached_property
    def likely_times(self) -> list[str]:
        return orders.likely_times(self.screen)

    def guessed_time(self, subject: Suggestion | None) -> str | None:
        late = {one.column for one in self.suspects} - set(self.roles.known_before)
        taken = {*late, *self.roles.known_after, *self.not_in_test, subject.column if subject else None}
        for name in self.likely_times if "time" in self.roles.guess else ():
            column, values = self.dataset.info.by_name[name], self.dataset.frame[name].dropna()
            # A year that jumps about is a trait of each row, as a car's is, unless it counts a subject's visits.
            is_clock = column.type == "date" or subject or column.distinct > t.MANY_SUBJECTS
            if name not in taken and (is_clock or values.is_monotonic_increasing or values.is_monotonic_decreasing):
                return name
        return None

    @cached_property
    def ids(self) -> list[str]:
        taken = {self.roles.subject, self.roles.time, self.part}
        return [name for name in orders.likely_ids(self.screen) if name not in taken]

    @cached_property
    def training(self) -> Screen:
        """Few enough rows to screen. What a test file leaves empty says nothing about the target."""
        screen = self.different
        if self.dataset is self.both:
            screen = screen.take(np.flatnonzero(screen.rows < self.train.info.rows))
        return screen.thinned(t.SCREENED_ROWS)

    @cached_property
    def links(self) -> dict[str, float]:
        """How much of the target each column explains, strongest first. 0 where that may be luck."""
        by_name, ids = self.dataset.info.by_name, set(self.ids)
        kinds = [name for name in self.spare if by_name[name].type != "date" and by_name[name].distinct < t.LEAST_ROWS]
        links = {name: self.training.link(name) for name in (*self.shortlist, *kinds) if name not in ids}
        ranked = sorted(links, key=lambda name: -links[name].share)[: t.SCREENED_COLUMNS]
        return {name: links[name].beyond_luck(len(self.features)) for name in ranked}

    @cached_property
    def _screened(self) -> tuple[list[Suspect], list[Marked]]:
        others = [name for name in dict.fromkeys([*self.spare, *self.ids]) if name not in self.links]
        return find_suspects(self.training, self.links, others[: t.SCREENED_COLUMNS])

    @cached_property
    def suspects(self) -> list[Suspect]:
        """Whatever the person answered. A clock follows any target that keeps rising."""
        clocks = {name for name in self.likely_times if self.dataset.frame[name].is_monotonic_increasing}
        found = self._screened[0]
        return [one for one in found if one.column not in clocks or one.ground not in ("exact", "nearly_exact")]

    @property
    def small_marks(self) -> list[Marked]:
        return self._screened[1]

    def once_each(self, subject: Suggestion | None) -> Screen:
        """One row of each subject, since a subject's rows would show through any order that keeps them together."""
        screen = self.different
        if subject and subject.column in self.dataset.info.by_name:
            repeats = pd.Series(subject_codes(self.dataset, subject, screen.rows)).duplicated().to_numpy()
            screen = screen.take(np.flatnonzero(~repeats))
        return screen.take(np.flatnonzero(screen.rows < self.train.info.rows)) if self.test else screen

    def id_orders(self, subject: Suggestion | None) -> list[orders.IdOrder]:
        """A row number that the reader kept out of the features is only the order of the file."""
        used, frame = set(self.features), self.dataset.frame
        ids = [name for name in self.ids if subject is None or name != subject.column]
        ids = [
            name for name in ids if name in used or names.names_a_label(name) or not frame[name].is_monotonic_increasing
        ]
        # Names and sentences were not given out in any order.
        ids = [
            name
            for name in ids
            if not self.screen.is_text(name) or not frame[name].head(t.PROBES).str.contains(" ").any()
        ]
        ids.sort(key=lambda name: (name not in used, not names.names_a_label(name)))
        return [orders.id_order(self.once_each(subject), name) for name in ids[: t.SEVERAL]]
