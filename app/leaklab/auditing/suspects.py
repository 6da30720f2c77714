"""Finds columns that may hold the answer in disguise.

Strength alone is no evidence: a diamond's weight all but gives its price. A suspect follows the target in a way
that measurements seldom do.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from leaklab.auditing import names, outcome_markers
from leaklab.auditing.formulas import find_formula
from leaklab.auditing.screening import (
    ROWS_IN_A_BIN,
    Link,
    Screen,
    codes_of,
    correlation,
    explained,
    like_the_next,
    ranks,
    spread_out,
)
from leaklab.auditing.signs import LARGE_DROP, SOME_DROP, Suspect
from leaklab.engine.rows import Array

EXACT = 0.995
NEARLY_EXACT = {"two classes": 0.9, "more classes": 0.95, "numbers": 0.98}
COPIED = 0.75
MOST_FORMULAS, MOST_STAND_INS, MOST_DATES = 3, 30, 8


def find_suspects(screen: Screen, links: dict[str, Link], others: Sequence[str]) -> list[Suspect]:
    """`links` are the features', strongest first. `others` are no features, but can leak by being filled."""
    found: dict[str, Suspect] = {}
    columns = [*links, *others]
    for suspect in (
        *outcome_markers.by_gaps(screen, columns),
        *_exact(screen, links),
        *outcome_markers.by_flags(screen, links),
        *outcome_markers.by_levels(screen, links),
        *outcome_markers.by_words(screen, columns),
        *outcome_markers.by_bands(screen, links),
        *_intervals(screen, columns),
    ):
        if suspect.column not in found or suspect.least_drop < found[suspect.column].least_drop:
            found[suspect.column] = suspect
    for _ in range(MOST_FORMULAS):
        rest = [name for name in links if screen.info.by_name[name].type != "text"]
        rest = [name for name in rest if name not in found or found[name].least_drop]
        if (formula := find_formula(screen, rest)) is None:
            break
        least = SOME_DROP if formula.kind in ("threshold", "ratio") else 0
        found |= {name: Suspect(name, formula.kind, least, formula._asdict()) for name in formula.columns}
        if least:
            break
    found |= {one.column: one for one in _stand_ins(screen, links, found)}
    found |= {one.column: one for one in _coarser(screen, links, found)}
    hinted = _hinted(screen, {name: link for name, link in links.items() if name not in found})
    return [*found.values(), *hinted]


def _exact(screen: Screen, links: dict[str, Link]) -> Iterator[Suspect]:
    classes = screen.y.max() + 1 if screen.has_classes else 0
    nearly = NEARLY_EXACT["numbers" if not classes else "two classes" if classes == 2 else "more classes"]
    for name, link in links.items():
        if link.share >= nearly and link.is_real(len(links)) and not _only_drift_together(screen, name):
            yield Suspect(name, "exact") if link.share >= EXACT else Suspect(name, "nearly_exact", LARGE_DROP)
        elif classes and link.share >= COPIED and link.is_real(len(links)) and _has_a_value_for_each(screen, name):
            yield Suspect(name, "nearly_exact", 2 * LARGE_DROP)


def _has_a_value_for_each(screen: Screen, name: str) -> bool:
    """As the target has, written down a second time with a few slips."""
    return screen.info.by_name[name].distinct == screen.info.by_name[screen.target].distinct


def _only_drift_together(screen: Screen, name: str) -> bool:
    """Any two series that rise over time look alike. A copy of the target also follows its every step."""
    if screen.has_classes or screen.info.by_name[name].type == "text" or like_the_next(screen.targets) < 0.9:
        return False
    steps = np.diff(screen.y), np.diff(screen.values(name))
    is_sorted = (steps[0] >= 0).all() or (steps[0] <= 0).all()
    return not is_sorted and correlation(*map(np.nan_to_num, steps)) ** 2 < 0.5


def _intervals(screen: Screen, columns: Sequence[str]) -> Iterator[Suspect]:
    """A date whose distance from an earlier one gives the target, as a discharge does the length of a stay."""
    dates = [name for name in columns if screen.info.by_name[name].type == "date"][:MOST_DATES]
    for later, earlier in permutations(dates, 2):
        between = screen.values(later) - screen.values(earlier)
        if np.mean(between >= 0) < 0.8 or np.nanstd(between) >= np.nanstd(screen.values(later)):
            continue
        if screen.sharply(between) >= NEARLY_EXACT["numbers"] and len(screen) >= 2 * ROWS_IN_A_BIN:
            yield Suspect(later, "interval", 0, {"other": earlier})


def _stand_ins(screen: Screen, links: dict[str, Link], found: dict[str, Suspect]) -> Iterator[Suspect]:
    """Columns made from a suspect, such as its share of another column. They would cover for it."""
    numbers = [name for name, link in links.items() if screen.info.by_name[name].type == "number" and link.share >= 0.3]
    ranked = {name: np.nan_to_num(ranks(screen.values(name))) for name in numbers[:MOST_STAND_INS]}
    alone = [name for name in ranked if name in found and "columns" not in found[name].values]
    for name in (name for name in ranked if name not in found):
        for other in alone:
            if links[name].share >= 0.75 * links[other].share and _go_together(ranked[name], ranked[other]):
                yield Suspect(name, "stand_in", max(found[other].least_drop, SOME_DROP), {"other": other})
                break


def _coarser(screen: Screen, links: dict[str, Link], found: dict[str, Suspect]) -> Iterator[Suspect]:
    """Text that follows from a suspect's text, as a grade does from a sub-grade, and keeps most of its strength."""
    texts = [name for name, link in links.items() if screen.info.by_name[name].type == "text" and link.share >= 0.75]
    for name, other in permutations(texts[:MOST_STAND_INS], 2):
        if other in found and name not in found and links[other].share >= links[name].share:
            kinds = spread_out(screen.values(name), are_kinds=True)
            if explained(codes_of(screen.values(other)), kinds).share >= EXACT:
                yield Suspect(name, "stand_in", max(found[other].least_drop, SOME_DROP), {"other": other})


def _go_together(ranked: Array, suspect: Array) -> bool:
    """In order, or else in which rows stand out: one column's zeros may be a scatter of tiny values in the other."""
    codes = codes_of(suspect)
    marked = codes != np.bincount(codes).argmax()
    outermost = (ranked > 1 - marked.mean(), ranked <= marked.mean()) if marked.mean() < 0.9 else ()
    return abs(correlation(ranked, suspect)) >= 0.9 or any(correlation(rows, marked) >= 0.9 for rows in outermost)


def _hinted(screen: Screen, links: dict[str, Link]) -> Iterator[Suspect]:
    """Those of the strongest columns whose names too suggest that they come late."""
    namesakes = {name for name in links if names.names_the_target(name, screen.target)}
    least = 0.05
    for name, link in links.items():
        column = screen.info.by_name[name]
        if link.share < least or not link.is_real(len(links)):
            return
        is_clock = column.distinct > 0.9 * screen.info.rows and screen.dataset.frame[name].is_monotonic_increasing
        if names.names_an_aftermath(name):
            yield Suspect(name, "aftermath", SOME_DROP)
        elif screen.has_classes and column.type == "number" and names.names_a_duration(name) and not is_clock:
            yield Suspect(name, "duration", SOME_DROP)
        elif name in namesakes and link.share >= 0.4 and 3 * len(namesakes) <= len(links):
            yield Suspect(name, "namesake", LARGE_DROP)
        else:
            least = max(least, link.share / 2)
