"""Finds columns that may hold the answer in disguise, before any model has run.

Strength alone is no evidence: a diamond's weight all but gives its price. A suspect follows the target exactly, as
measurements seldom do. Anything less is a hint, and counts only if the score falls without the column.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from leaklab.auditing.formulas import Formula, are_ranges, find_formula
from leaklab.auditing.marks import Marked, find_marks
from leaklab.auditing.screening import Screen, codes_of, correlation, explained, like_the_next
from leaklab.datasets import names
from leaklab.leaks import thresholds as t

Ground = Literal["exact", "nearly_exact", "aftermath", "namesake", "stand_in", "answered", "not_in_test"]


class Suspect(NamedTuple):
    column: str
    ground: Marked | Formula | Ground
    least_fall: float = 0.0
    """It counts only if the score falls by this much without it."""


def find_suspects(screen: Screen, links: dict[str, float], others: Sequence[str]) -> tuple[list[Suspect], list[Marked]]:
    """The suspects, and the marks that settle too few rows to be one.

    `links` are the features', strongest first. `others` are no features, but can leak by being filled.
    """
    marks = find_marks(screen, [*links, *others])
    falls = {"settles": 0, "hints": t.CLEAR_FALL}
    seen = [Suspect(one.mark.column, one, falls[one.verdict]) for one in marks if one.verdict in falls]
    found: dict[str, Suspect] = {}
    for one in sorted([*seen, *_by_one_column(screen, links)], key=lambda one: one.least_fall):
        found.setdefault(one.column, one)
    dates = [name for name in others if screen.info.by_name[name].type == "date"]
    for _ in range(t.SEVERAL):
        rest = [name for name in (*links, *dates) if name not in found or found[name].least_fall]
        if (formula := find_formula(screen, rest)) is None:
            break
        # Of the factors of a product, one that is named after the target was worked out from it.
        made = [name for name in formula.columns if names.names_the_target(name, screen.target)]
        accused = made if formula.kind == "product" and len(made) == 1 else formula.accused
        found |= {name: Suspect(name, formula) for name in accused}
    found |= {one.column: one for one in _shadows(screen, links, found) if one.column not in found}
    found |= {one.column: one for one in _by_name(screen, links, set(found))}
    return list(found.values()), [one for one in marks if one.mark.column not in found]


def _by_one_column(screen: Screen, links: dict[str, float]) -> Iterator[Suspect]:
    by_name, classes = screen.info.by_name, screen.y.max() + 1 if screen.has_classes else 0
    nearly = t.NEARLY_EXACT if not classes else t.NEARLY_ALL if classes == 2 else t.PURE
    for name, share in links.items():
        # As the target would be, written down a second time with a few slips.
        is_twin = classes and by_name[name].distinct == by_name[screen.target].distinct and share >= t.MOST
        if share >= t.EXACT and not _only_drift_together(screen, name):
            yield Suspect(name, "exact")
        elif not classes and share >= t.SOME and _cuts_the_target(screen, name):
            yield Suspect(name, Formula("bands", [name]))
        elif is_twin or (share >= nearly and not _only_drift_together(screen, name)):
            yield Suspect(name, "nearly_exact", t.LARGE_FALL)


def _shadows(screen: Screen, links: dict[str, float], found: dict[str, Suspect]) -> Iterator[Suspect]:
    """What follows from a nearly exact column, as a grade does from a sub-grade, would keep the score from falling."""
    for suspect in (one for one in found.values() if one.ground == "nearly_exact" and not screen.has_classes):
        for name in (name for name, share in links.items() if share >= t.MOST):
            if explained(screen.bins(suspect.column), screen.spread(name)).share >= t.PURE:
                yield suspect._replace(column=name, ground="stand_in")


def _cuts_the_target(screen: Screen, name: str) -> bool:
    """As a grade does a mark. A year cuts any target that keeps rising."""
    if screen.info.by_name[name].distinct > min(t.MANY_VALUES, len(screen) // t.LEAST_ROWS):
        return False
    values = screen.values(name)
    known = ~np.isnan(values)
    return not names.words(name) & names.TIME and are_ranges(screen.y[known], codes_of(values[known]))


def _only_drift_together(screen: Screen, name: str) -> bool:
    """Any two series that rise over time look alike. A copy of the target also follows its every step."""
    if screen.has_classes or screen.is_text(name) or like_the_next(screen.targets) < t.NEARLY_ALL:
        return False
    steps = np.diff(screen.y), np.diff(screen.values(name))
    is_sorted = (steps[0] >= 0).all() or (steps[0] <= 0).all()
    return not is_sorted and correlation(*map(np.nan_to_num, steps)) ** 2 < t.MUCH


def _by_name(screen: Screen, links: dict[str, float], known: set[str]) -> Iterator[Suspect]:
    """Those of the strongest columns whose names too suggest that they come late."""
    namesakes = {name for name in links if names.names_the_target(name, screen.target)}
    least = t.SMALL_FALL
    for name, share in links.items():
        column = screen.info.by_name[name]
        if share < least:
            return
        if name in known:
            continue
        is_clock = (
            column.distinct > t.NEARLY_ALL * screen.info.rows and screen.dataset.frame[name].is_monotonic_increasing
        )
        # Beside a number target, a length of time is usually an input, such as the age of what is measured.
        is_input = not screen.has_classes and names.names_a_duration(name)
        if names.names_an_aftermath(name) and not is_clock and not is_input:
            yield Suspect(name, "aftermath", t.CLEAR_FALL)
        elif name in namesakes and share >= 2 * t.PART and t.SEVERAL * len(namesakes - known) <= len(links):
            yield Suspect(name, "namesake", t.CLEAR_FALL)
        else:
            least = max(least, t.MUCH * share)
