"""Everything that an audit can say before it fits a model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from leaklab.auditing import names, orders
from leaklab.auditing.copies import Copies, find_copies, jittered_share
from leaklab.auditing.plan import Plan, check_request, make_plan
from leaklab.auditing.report import AuditRequest, Suggestion
from leaklab.auditing.screening import Link, Screen
from leaklab.auditing.signs import Suspect
from leaklab.auditing.subjects import LikelySubject, likely_subjects, prefix_separator, subject_codes
from leaklab.auditing.suspects import find_suspects
from leaklab.datasets.derived import added_column, joined, shared_columns
from leaklab.engine.dataset import Dataset
from leaklab.errors import RecipeError
from leaklab.words import listing, shorten

MOST_IDS = 3
LEAST_FILLED = 3
HUGE = 1e150


@dataclass(eq=False)
class Survey:
    """Each part is worked out when it is first asked for."""

    request: AuditRequest
    train: Dataset
    test: Dataset | None = None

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
    def screen(self) -> Screen:
        return Screen.of(self.dataset, self.target, has_classes=self.roles.task == "classification")

    @cached_property
    def unusable(self) -> dict[str, str]:
        """Features that no model could use, with the reason."""
        info, found = self.dataset.info, {}
        for name in self.roles.features or ():
            column = info.by_name[name]
            if info.rows - column.missing < min(LEAST_FILLED, info.rows):
                found[name] = "almost empty"
            elif column.type == "number" and (np.abs(self.dataset.frame[name].to_numpy()) > HUGE).any():
                found[name] = "its numbers are too large"
        return found if len(found) < len(self.roles.features or ()) else {}

    @cached_property
    def features(self) -> list[str]:
        return [name for name in self.roles.features or () if name not in self.unusable]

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
        remembers = self.copies.kind in ("real", "doubtful") or bool(self.subjects)
        return make_plan(self.request, self.roles, self.screen, self.features, remembers=remembers)

    @cached_property
    def compared(self) -> list[str]:
        """Rows that agree in these and in the target are copies."""
        return [name for name in self.features if name not in self.not_in_test] or self.features

    @cached_property
    def copies(self) -> Copies:
        labels = [*self.spare[:20], *filter(None, (self.roles.subject, self.roles.time))]
        return find_copies(self.screen, self.compared, labels, however_few=self.part is not None)

    @cached_property
    def jittered(self) -> float:
        return jittered_share(self.screen.take(self.copies.firsts), self.compared)

    @cached_property
    def different(self) -> Screen:
        """Without copies, which would make any column look as if it knew the target."""
        return self.screen.take(self.copies.firsts) if self.copies.kind in ("real", "few") else self.screen

    @cached_property
    def likely_subjects(self) -> list[LikelySubject]:
        return [one for one in likely_subjects(self.different, self.features) if one.suggestion.column != self.part]

    @cached_property
    def subjects(self) -> list[LikelySubject]:
        """Those to try, in turn."""
        roles, may_guess = self.roles, "subject" in self.roles.guess
        if roles.subject is None:
            taken = {roles.time, *roles.known_after}
            likely = self.likely_subjects if may_guess else []
            return [one for one in likely if one.behaves and one.suggestion.column not in taken][:2]
        column, separator = self.dataset.frame[roles.subject], roles.subject_separator
        if separator is None and may_guess and column.dropna().is_unique:
            separator = prefix_separator(column)
        return [LikelySubject(Suggestion(column=roles.subject, separator=separator, sure=True), behaves=True)]

    @cached_property
    def likely_times(self) -> list[str]:
        return orders.likely_times(self.screen)

    @cached_property
    def ids(self) -> list[str]:
        taken = {self.roles.subject, self.roles.time, self.part}
        return [name for name in orders.likely_ids(self.screen) if name not in taken]

    @cached_property
    def links(self) -> dict[str, Link]:
        """Of every column that could hold the answer, strongest first."""
        by_name = self.dataset.info.by_name
        kinds = [name for name in self.spare if by_name[name].type != "date" and by_name[name].distinct < 20]
        some, ids = self.different.thinned(len(self.features)), set(self.ids)
        links = {name: some.link(name) for name in (*self.features, *kinds) if name not in ids}
        return dict(sorted(links.items(), key=lambda item: -item[1].share))

    @cached_property
    def suspects(self) -> list[Suspect]:
        """Whatever the person answered."""
        others = [name for name in (*self.spare, *self.ids) if name not in self.links]
        screen = self.different
        if self.dataset is self.both:
            # What the test file leaves empty says nothing about the target.
            screen = screen.take(np.flatnonzero(screen.rows < self.train.info.rows))
        found = find_suspects(screen.thinned(len(self.links) // 10), self.links, list(dict.fromkeys(others)))
        clocks = {name for name in self.likely_times if self.dataset.frame[name].is_monotonic_increasing}
        return [one for one in found if one.column not in clocks or one.sign not in ("exact", "nearly_exact")]

    def once_each(self, subject: Suggestion | None) -> Screen:
        """One row of each subject, since a subject's rows would show through any order that keeps them together."""
        if subject is None:
            return self.different
        repeats = pd.Series(subject_codes(self.different, subject)).duplicated().to_numpy()
        return self.different.take(np.flatnonzero(~repeats))

    def id_orders(self, subject: Suggestion | None) -> list[orders.Order]:
        ids = [name for name in self.ids if subject is None or name != subject.column]
        ids.sort(key=lambda name: (name not in self.features, not names.names_a_label(name)))
        return [orders.id_order(self.once_each(subject), name) for name in ids[:MOST_IDS]]
