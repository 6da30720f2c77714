"""What a story is made of."""

from dataclasses import dataclass
from math import inf
from typing import Literal, NamedTuple

from leaklab.engine.dataset import Task


class Column(NamedTuple):
    name: str
    meaning: str


class Numbers(NamedTuple):
    """How a number column is drawn. `pull` is 1 if it rises with the target, and -1 if it falls."""

    mean: float
    spread: float
    decimals: int = 0
    pull: int = 1
    most: float = inf


class Measure(NamedTuple):
    """A column that is plainly known in time."""

    name: str
    meaning: str
    numbers: Numbers


class Timed(NamedTuple):
    """A column of which only the wording tells whether it is known in time."""

    name: str
    numbers: Numbers
    in_time: tuple[str, ...]
    too_late: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Brief:
    """It reads: `{who} wants to know, {moment}, {question}. {use}`"""

    title: str
    who: str
    moment: str = ""
    question: str
    use: str
    row: str
    """What one row is."""
    newcomers: str
    """What the rows of real use are."""
    target: Column
    amount: Numbers | None = None
    """For a target that is a number. Otherwise it is 0 or 1."""

    @property
    def task(self) -> Task:
        return "regression" if self.amount else "classification"

    @property
    def text(self) -> str:
        return f"{self.who} wants to know, {self.moment}, {self.question}. {self.use}"


@dataclass(frozen=True, kw_only=True)
class Story(Brief):
    measures: tuple[Measure, ...]
    timed: tuple[Timed, Timed, Timed]
    words: Column
    """A text column with a few values, which are `word_values`."""
    word_values: tuple[str, ...]
    codes: Column
    """A text column with hundreds of values."""
    key: Column | None = None
    key_role: Literal["subject", "time"] | None = None

    def named(self, role: Literal["subject", "time"]) -> str | None:
        return self.key.name if self.key and self.key_role == role else None
