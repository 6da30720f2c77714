"""What an audit saw, before any of it is put into words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from leaklab.auditing.orders import IdOrder, RowOrder
from leaklab.auditing.report import Suggestion
from leaklab.auditing.scoring import Scored, Setup
from leaklab.auditing.subjects import subject_codes
from leaklab.auditing.survey import Survey
from leaklab.auditing.suspects import Suspect
from leaklab.datasets.relatives import linked
from leaklab.engine.metrics import Metric
from leaklab.engine.rows import Array
from leaklab.engine.splitting import Cut
from leaklab.leaks.overlap import early_rows, shared_rows

StepKind = Literal["start", "columns", "id", "copies", "near_copies", "subject", "time"]


class Stair(NamedTuple):
    kind: StepKind
    before: Scored | None
    after: Scored
    columns: Sequence[str] = ()


class Resting(NamedTuple):
    """The few columns that the last step rests on most, with the small model's scores."""

    columns: list[str]
    with_them: Scored
    without: Scored | None
    is_pressing: bool
    metric: Metric


@dataclass(eq=False)
class AuditEvidence:
    survey: Survey
    metric: Metric
    cuts: list[Cut]
    """The splits in which overlaps are counted, as positions in the survey's screen."""
    split: str
    """What to call them."""
    features: tuple[str, ...]
    """The first step's."""
    setup: Setup
    """The last step's."""
    subject: Suggestion | None = None
    time: str | None = None
    """A column, or a name that is none where the order of the rows is the time."""
    found: set[StepKind] = field(default_factory=set)
    stairs: list[Stair] = field(default_factory=list)
    still_leaks: bool = False
    """Something was found that no step could take away."""
    suspects: list[Suspect] = field(default_factory=list)
    """Those that count, less any that are known before."""
    resting: Resting | None = None
    ids: list[IdOrder] = field(default_factory=list)
    order: RowOrder = "mixed"
    with_row_number: Scored | None = None
    """Set where a row number would flatter the last step, and nothing else explains that."""
    ruled_out: dict[StepKind, tuple[Scored | None, Scored | None]] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def last(self) -> Scored | None:
        return self.stairs[-1].after if self.stairs else None

    def stair(self, kind: StepKind) -> Stair | None:
        return next((stair for stair in self.stairs if stair.kind == kind), None)

    def step(self, kind: StepKind, setup: Setup, scored: Scored | None, columns: Sequence[str] = ()) -> None:
        """Take a leak away. `scored` is None where that could not be run."""
        self.found.add(kind)
        if scored and (self.stairs or kind == "start"):
            self.stairs.append(Stair(kind, self.last, scored, columns))
            self.setup = setup
        else:
            self.still_leaks = True

    @property
    def test_rows(self) -> int:
        return sum(len(test) for _, test in self.cuts)

    def shared(self, keys: Array) -> int:
        """How many test rows have the key of a training row. A key below 0 is a gap."""
        return sum(shared_rows(keys[train], keys[test][keys[test] >= 0]) for train, test in self.cuts)

    def early(self, time: str) -> int:
        times = self.times(time)
        return sum(early_rows(times[train], times[test]) for train, test in self.cuts)

    def times(self, time: str) -> Array:
        screen = self.survey.screen
        return screen.values(time) if time in screen.info.by_name else screen.rows + 1.0

    @property
    def are_variants(self) -> bool:
        """Many rows agree in all but a column or two, and nothing that was found accounts for that."""
        near = self.survey.near_copies
        return bool(near and 0 < len(near.differ_in) <= 2) and not self.found & {"near_copies", "subject", "time"}

    def subject_of(self, subject: Suggestion) -> Array:
        return subject_codes(self.survey.dataset, subject, self.survey.screen.rows)

    def groups(self) -> Array | None:
        """For each row of the table: one number for a subject's rows, for copies and for near copies."""
        survey, keys = self.survey, list[Array]()
        rows, size = survey.screen.rows, survey.dataset.info.rows
        if self.subject and (self.subject.sure or "subject" in self.found):
            keys.append(self.subject_of(self.subject))
        elif survey.near_copies and ("near_copies" in self.found or self.are_variants):
            keys.append(survey.near_copies.group_of[rows])
        if survey.copies.kind == "real" or "copies" in self.found:
            keys.append(survey.copies.first_of)
        pairs = []
        for key in keys:
            _, first, place = np.unique(key, return_index=True, return_inverse=True)
            pairs.append((rows[key >= 0], rows[first][place][key >= 0]))
        return linked(size, pairs) if pairs else None
