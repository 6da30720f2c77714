"""What reading the code leaves behind: who learned from which rows, and what was scored on which."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from leaklab.codecheck.rows import Cut, Rows, RowSource, Site, joined
from leaklab.codecheck.values import Call, Data, Estimator, Items, Value

TOTALS = ("sum", "nansum", "cumsum")


class Kind(StrEnum):
    # These learn.
    SCALE = auto()
    FILL = auto()
    SELECT = auto()
    REDUCE = auto()
    WORDS = auto()
    BIN = auto()
    ENCODE = auto()
    TRANSFORM = auto()
    STATISTIC = auto()
    MODEL = auto()
    OVERSAMPLE = auto()
    UNDERSAMPLE = auto()
    # These change rows, and learn nothing that matters.
    CATEGORIES = auto()
    FIXED = auto()
    TIDY = auto()
    # These read other rows by their order.
    AHEAD = auto()
    WINDOW = auto()
    PAST = auto()
    IN_WINDOW = auto()
    """A row that is also the last of a window."""
    # These trace how settings are chosen.
    LOOP = auto()
    PREDICTION = auto()
    SCORE = auto()
    CHOICE = auto()
    UNGROUPED = auto()
    """A splitter is given groups, and ignores them."""
    # Code that rows go through, and code that they come from, which could not be read.
    UNFOLLOWED = auto()
    UNSEEN = auto()
    MIXING = auto()
    """Each value may depend on other rows, in a way that is not followed."""


RESAMPLING = (Kind.OVERSAMPLE, Kind.UNDERSAMPLE)
LEARNING = (
    *(Kind.SCALE, Kind.FILL, Kind.SELECT, Kind.REDUCE, Kind.WORDS, Kind.BIN, Kind.ENCODE, Kind.TRANSFORM),
    *(Kind.STATISTIC, Kind.MODEL, *RESAMPLING),
)


@dataclass(eq=False)
class Event:
    number: int
    kind: Kind
    site: Site
    call: Call
    rows: Rows = ()
    reads: tuple[str, ...] | None = None
    """The columns that it learned from, where they are known."""
    absent: frozenset[str] = frozenset()
    """The columns that had been dropped."""
    by: tuple[str, ...] = ()
    """The columns that it grouped by."""
    labels: bool = False
    estimator: Estimator | None = None
    applied: list[Site] = field(default_factory=list)
    use: Kind | None = None
    """What a statistic was first used for."""
    stored: Site | None = None
    into: tuple[str, ...] = ()
    """The columns that it was first stored in."""
    brings: int = 0
    """For a step that runs a function: what that adds to the rows."""
    branch: tuple[int, int] | None = None
    """In a column transformer: a number for this use of it, and which of its parts this is."""
    predictions: tuple[Prediction, ...] = ()
    """For a prediction, a score, or a choice made by scores."""
    picks: bool = False
    """A choice of settings, where `max` alone may only describe the scores."""
    may_learn: bool = False
    """A step from an unknown library, whose `fit` may only note the columns."""
    varied: bool = False
    reported: bool = False

    @property
    def bit(self) -> int:
        return 1 << self.number


@dataclass(eq=False)
class Fit:
    event: Event
    features: Data
    labels: Data | None
    shaped: int = 0
    """What its settings and its stopping point came from."""
    adds: bool = False
    """It goes on from what the model had learned before."""


@dataclass(eq=False)
class Prediction:
    site: Site
    time: int
    """How many events came before it."""
    model: Estimator
    fits: tuple[Fit, ...]
    features: Data
    shaped: int = 0
    truth: Data | None = None
    scored: Site | None = None
    metric: Call | None = None
    quiet: bool = False
    """Scored only inside a library, to steer or to watch the training."""
    counted: bool = False
    """It was given a number, and not only compared row by row, as for a plot."""
    averaged: bool = False
    """Its score went into a mean."""
    training: bool = False
    search: Estimator | None = None
    remembers: bool = False
    """The model has kept what it learned in a loop's earlier passes, which held back other rows."""
    only_written: bool = False
    """There is no model: the rows are written to files for one."""
    earlier_script: bool = False
    """It belongs to a script that was read only for the files that it writes."""

    @property
    def trained_on(self) -> Rows:
        return joined(fit.features.rows for fit in self.fits)

    @property
    def model_shaped(self) -> int:
        shaped = 0
        for fit in self.fits:
            shaped |= fit.features.total | fit.shaped
        return shaped


class Sample(NamedTuple):
    """A call of the sampler that the lab's exports define."""

    call: Call
    body: list[ast.stmt]
    time: int


class FileName(NamedTuple):
    parts: tuple[str, ...]
    """Its folders and its name, as far back as they are known."""
    key: Hashable = None
    """What it was computed from, unless all of it is known."""

    def may_be(self, other: FileName) -> bool:
        if self.key is other.key is None:
            return self.parts == other.parts
        length = min(len(self.parts), len(other.parts))
        return length > 0 and self.parts[-length:] == other.parts[-length:]


class WrittenFile(NamedTuple):
    value: Value
    site: Site
    script: str


@dataclass
class Trace:
    events: list[Event] = field(default_factory=list)
    predictions: list[Prediction] = field(default_factory=list)
    skipped: dict[tuple[int, int], tuple[str, str]] = field(default_factory=dict)
    """Lines that were not followed: why, and the name at fault."""
    new_columns: set[str] = field(default_factory=set)
    """Columns that the code makes, and so are not in its file."""
    read_columns: set[str] = field(default_factory=set)
    missing_columns: set[str] = field(default_factory=set)
    """Columns that were asked of a table from which they had been dropped."""
    merges: set[tuple[RowSource, RowSource]] = field(default_factory=set)
    """Each table that was merged in, and the one that it was merged into."""
    sample: Sample | None = None
    grids: list[Items] = field(default_factory=list)
    """The choices of each line of a grid that the code loops over."""
    splits: list[Call] = field(default_factory=list)
    mixed_at: list[int] = field(default_factory=list)
    """How many events there were each time that a whole table was shuffled or turned round."""
    written: dict[FileName, WrittenFile] = field(default_factory=dict)
    commands: dict[tuple[int, int], int] = field(default_factory=dict)
    """The lines that run a program which may write a table, and when."""
    lost_training: list[Site] = field(default_factory=list)
    """Lines that train or test a model on rows that could not be followed."""
    ungrouped: dict[Cut, Event] = field(default_factory=dict)
    holds_rows: dict[ast.Name, bool] = field(default_factory=dict)
    """True for each use of a name that stood for rows, and False for one that stood for a statistic of them."""
    called_test: set[Rows] = field(default_factory=set)
    """The rows that were given a name such as `test_loader`."""
    at_node: dict[ast.AST, list[Event]] = field(default_factory=dict)
    totals: int = 0
    """The events that add rows up."""
    reached: set[ast.AST] = field(default_factory=set)
    """The functions and classes that were used."""
    _kinds: defaultdict[Kind, int] = field(default_factory=lambda: defaultdict(int))

    def add(self, event: Event) -> Event:
        self.events.append(event)
        self.at_node.setdefault(event.site.node, []).append(event)
        self._kinds[event.kind] |= event.bit
        if event.call.name in TOTALS:
            self.totals |= event.bit
        return event

    def of_kind(self, *kinds: Kind) -> int:
        found = 0
        for kind in kinds:
            found |= self._kinds[kind]
        return found

    def each(self, shaped: int) -> Iterator[Event]:
        """The events of a set, oldest first."""
        while shaped:
            lowest = shaped & -shaped
            yield self.events[lowest.bit_length() - 1]
            shaped ^= lowest
