"""Finds columns that may hold the answer in disguise.

Strength alone is no evidence: a diamond's weight all but gives its price. A suspect follows the target in a way
that measurements seldom do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from scipy import special

from leaklab.auditing import names
from leaklab.auditing.formulas import find_formula
from leaklab.auditing.screening import Link, Screen, codes_of, correlation, like_the_next, ranks
from leaklab.engine.rows import Array

Sign = Literal[
    "exact",
    "filled",
    "empty",
    "sum",
    "weighted_sum",
    "product",
    "threshold",
    "nearly_exact",
    "set",
    "rare_flag",
    "stand_in",
    "duration",
    "aftermath",
    "namesake",
    "answered",
    "not_in_test",
]

EXACT = 0.995
NEARLY_EXACT = {"two classes": 0.9, "more classes": 0.95, "numbers": 0.98}
PURE, PURE_FLAG = 0.94, 0.97
"""Of the way from an outcome's usual share to all of the rows."""
MOST_CHANCE = 1e-4
MOST_FORMULAS, MOST_FLAGGED, MOST_STAND_INS = 3, 200, 30
SOME_DROP, LARGE_DROP = 0.1, 0.2


@dataclass(frozen=True)
class Suspect:
    column: str
    sign: Sign
    least_drop: float = 0.0
    """It counts only if the score falls by this share of its room without it. Otherwise it is merely strong."""
    values: dict[str, Any] = field(default_factory=dict)


def find_suspects(screen: Screen, links: dict[str, Link], others: Sequence[str]) -> list[Suspect]:
    """`links` are the features', strongest first. `others` are no features, but can leak by being filled."""
    found: dict[str, Suspect] = {}
    for suspect in (*_gaps(screen, [*links, *others]), *_exact(screen, links), *_flags(screen, links)):
        if suspect.column not in found or suspect.least_drop < found[suspect.column].least_drop:
            found[suspect.column] = suspect
    for _ in range(MOST_FORMULAS):
        rest = [name for name in links if screen.info.by_name[name].type != "text"]
        rest = [name for name in rest if name not in found or found[name].least_drop]
        if (formula := find_formula(screen, rest)) is None:
            break
        least = SOME_DROP if formula.kind == "threshold" else 0
        found |= {name: Suspect(name, formula.kind, least, formula._asdict()) for name in formula.columns}
        if least:
            break
    found |= {one.column: one for one in _stand_ins(screen, links, found)}
    hinted = _hinted(screen, {name: link for name, link in links.items() if name not in found})
    return [*found.values(), *hinted]


def _gaps(screen: Screen, columns: Sequence[str]) -> Iterator[Suspect]:
    gappy = [name for name in columns if screen.info.by_name[name].missing]
    outcome_of = _outcomes(screen)
    for name in gappy:
        empty = np.isnan(screen.values(name))
        if filled := _leaning(screen, outcome_of, ~empty, len(gappy), PURE):
            yield Suspect(name, "filled", 0, filled)
        elif (lacking := _leaning(screen, outcome_of, empty, len(gappy), PURE)) and lacking["covered"] >= 0.2:
            yield Suspect(name, "empty", 0, lacking)


def _outcomes(screen: Screen) -> Array:
    """A regression has an outcome too where many rows share a value, such as a claim of 0. The rest make another."""
    if screen.has_classes:
        return screen.y
    codes = codes_of(screen.y)
    sizes = np.bincount(codes)
    return (codes != sizes.argmax()).astype(int) if sizes.max() >= 0.1 * len(codes) else np.zeros(len(codes), int)


def _leaning(screen: Screen, outcome_of: Array, marked: Array, tried: int, pure: float) -> dict[str, Any] | None:
    """The outcome that the marked rows have far more often than chance allows, if there is one."""
    sizes, rows = np.bincount(outcome_of), int(marked.sum())
    hits = np.bincount(outcome_of[marked], minlength=len(sizes))
    outcome = int(hits.argmax())
    usual = sizes[outcome] / len(marked)
    if not rows or usual == 1 or (hits[outcome] / rows - usual) / (1 - usual) < pure:
        return None
    if special.bdtrc(hits[outcome] - 1, rows, usual) * tried > MOST_CHANCE:
        return None
    is_rest = not screen.has_classes and outcome == 1
    return {
        "rows": rows,
        "hits": int(hits[outcome]),
        "outcome": screen.label(int(np.argmax(outcome_of == (0 if is_rest else outcome)))),
        "is_rest": is_rest,
        "usual": float(usual),
        "covered": float(hits[outcome] / sizes[outcome]),
    }


def _exact(screen: Screen, links: dict[str, Link]) -> Iterator[Suspect]:
    classes = screen.y.max() + 1 if screen.has_classes else 0
    nearly = NEARLY_EXACT["numbers" if not classes else "two classes" if classes == 2 else "more classes"]
    for name, link in links.items():
        if link.share >= nearly and link.is_real(len(links)) and not _only_drift_together(screen, name):
            yield Suspect(name, "exact") if link.share >= EXACT else Suspect(name, "nearly_exact", LARGE_DROP)


def _only_drift_together(screen: Screen, name: str) -> bool:
    """Any two series that rise over time look alike. A copy of the target also follows its every step."""
    if screen.has_classes or screen.info.by_name[name].type == "text" or like_the_next(screen.targets) < 0.9:
        return False
    steps = np.diff(screen.y), np.diff(screen.values(name))
    is_sorted = (steps[0] >= 0).all() or (steps[0] <= 0).all()
    return not is_sorted and correlation(*map(np.nan_to_num, steps)) ** 2 < 0.5


def _flags(screen: Screen, links: dict[str, Link]) -> Iterator[Suspect]:
    """Columns that rest at one value, such as 0, until something happens."""
    outcome_of = _outcomes(screen)
    if outcome_of.max() != 1:
        return
    for name in list(links)[:MOST_FLAGGED]:
        column, values = screen.info.by_name[name], screen.values(name)
        codes = codes_of(values)
        sizes = np.bincount(codes)
        if links[name].share < 0.02 or sizes.max() < 0.1 * len(codes):
            continue
        marked = codes != sizes.argmax()
        # Of a yes and a no, neither is the resting one, unless the other is rare.
        rests = column.distinct > 2 or marked.mean() <= 0.25
        resting = {"resting": screen.written(name, int(marked.argmin()))}
        pure = _leaning(screen, outcome_of, marked, len(links), PURE_FLAG)
        if pure and rests and (pure["covered"] >= 0.5 or (pure["usual"] <= 0.15 and pure["covered"] >= 0.1)):
            yield Suspect(name, "set", SOME_DROP, pure | resting)
        elif (rare := _leaning(screen, outcome_of, marked, len(links), 0.4)) and _marks_a_rare_outcome(rare):
            yield Suspect(name, "rare_flag", SOME_DROP / 2, rare | resting)


def _marks_a_rare_outcome(leaning: dict[str, Any]) -> bool:
    return bool(leaning["hits"] / leaning["rows"] >= 8 * leaning["usual"] and leaning["covered"] >= 1 / 3)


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
