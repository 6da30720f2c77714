"""The ways in which a column can be suspect."""

from dataclasses import dataclass, field
from typing import Any, Literal

Sign = Literal[
    "exact",
    "filled",
    "empty",
    "sum",
    "weighted_sum",
    "product",
    "threshold",
    "ratio",
    "tally",
    "nearly_exact",
    "set",
    "rare_flag",
    "level",
    "word",
    "banded",
    "filled_by_target",
    "interval",
    "stand_in",
    "duration",
    "aftermath",
    "namesake",
    "answered",
    "not_in_test",
]

SOME_DROP, LARGE_DROP = 0.1, 0.2


@dataclass(frozen=True)
class Suspect:
    column: str
    sign: Sign
    least_drop: float = 0.0
    """It counts only if the score falls by this share of its room without it. Otherwise it is merely strong."""
    values: dict[str, Any] = field(default_factory=dict)
