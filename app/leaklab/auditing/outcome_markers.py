"""Columns that mark the rows of one outcome: by a gap, a value, a word or a range."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from leaklab.auditing import names
from leaklab.auditing.screening import (
    FEW_VALUES,
    MOST_CELLS,
    ROWS_IN_A_BIN,
    Link,
    Screen,
    bins_of,
    codes_of,
    explained,
    like_the_next,
    spread_out,
)
from leaklab.auditing.signs import LARGE_DROP, SOME_DROP, Suspect
from leaklab.engine.rows import Array

PURE, PURE_FLAG = 0.94, 0.97
"""Of the way from an outcome's usual share to all of the rows."""
MOST_CHANCE = 1e-4
MOST_FLAGGED, MOST_TEXTS, MOST_READ, LONGEST_READ = 200, 10, 1_000, 2_000
WORD = re.compile(r"[^\W\d_]+")


def by_gaps(screen: Screen, columns: Sequence[str]) -> Iterator[Suspect]:
    gappy = [name for name in columns if screen.info.by_name[name].missing]
    outcome_of = _outcomes(screen)
    for name in gappy:
        empty = np.isnan(screen.values(name))
        if filled := _leaning(screen, outcome_of, ~empty, len(gappy), PURE):
            yield Suspect(name, "filled", 0, filled)
        elif (lacking := _leaning(screen, outcome_of, empty, len(gappy), PURE)) and lacking["covered"] >= 0.2:
            yield Suspect(name, "empty", 0, lacking)
        elif _target_decides(screen, empty, len(gappy)) and not _comes_in_runs(empty):
            yield Suspect(name, "filled_by_target", SOME_DROP / 2)


def _target_decides(screen: Screen, marked: Array, tried: int) -> bool:
    """As when only some of many classes have a value, or only the rows above some amount."""
    link = explained(screen.y if screen.has_classes else bins_of(screen.y, 50), spread_out(marked, are_kinds=True))
    return link.share >= PURE and link.is_real(tried)


def _comes_in_runs(marked: Array) -> bool:
    """A column that was first recorded in some year only seems to follow a target that rises over the years."""
    return like_the_next(spread_out(marked, are_kinds=True)) > 0.9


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


def by_flags(screen: Screen, links: dict[str, Link]) -> Iterator[Suspect]:
    """Columns that rest at one value, such as 0, until something happens."""
    outcome_of = _outcomes(screen)
    is_either_or = outcome_of.max() == 1
    for name in list(links)[:MOST_FLAGGED]:
        column, values = screen.info.by_name[name], screen.values(name)
        # Among many classes, a trait may well belong to one, as feathers do to birds. An amount seldom does.
        if not is_either_or and column.distinct <= FEW_VALUES:
            continue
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
        elif is_either_or and (rare := _rare_outcome(screen, outcome_of, marked, len(links))):
            yield Suspect(name, "rare_flag", SOME_DROP / 2, rare | resting)
        elif is_either_or and column.type == "number" and marked.mean() < 0.5:
            # A count may stir for other reasons too, and only climb for the outcome.
            above = float(np.sort(np.nan_to_num(values))[-np.bincount(outcome_of).min() - 1])
            if rare := _rare_outcome(screen, outcome_of, values > above, len(links)):
                yield Suspect(name, "rare_flag", LARGE_DROP, rare | {"above": above})


def _rare_outcome(screen: Screen, outcome_of: Array, marked: Array, tried: int) -> dict[str, Any] | None:
    found = _leaning(screen, outcome_of, marked, tried, 0.4)
    return (
        found if found and found["hits"] / found["rows"] >= 8 * found["usual"] and found["covered"] >= 1 / 3 else None
    )


def by_levels(screen: Screen, links: dict[str, Link]) -> Iterator[Suspect]:
    """Values, such as a status of "closed", that most rows of the rarer of two classes have, and no others."""
    if not screen.has_classes or screen.y.max() != 1:
        return
    rarer = screen.y == np.bincount(screen.y).argmin()
    for name in list(links)[:MOST_FLAGGED]:
        column = screen.info.by_name[name]
        if column.type != "text" or not 2 < column.distinct <= FEW_VALUES:
            continue
        codes = codes_of(screen.values(name))
        sizes = np.bincount(codes)
        marked = ((np.bincount(codes, rarer) >= PURE_FLAG * sizes) & (sizes >= ROWS_IN_A_BIN))[codes]
        if (pure := _leaning(screen, screen.y, marked, len(links), PURE_FLAG)) and pure["covered"] >= 0.5:
            written = [screen.written(name, int(np.argmax(codes == code))) for code in np.unique(codes[marked])]
            yield Suspect(name, "level", LARGE_DROP, pure | {"levels": written})


def by_words(screen: Screen, columns: Sequence[str]) -> Iterator[Suspect]:
    """A word in a free text or an id that nearly all rows of one class have, and no others."""
    by_name, some = screen.info.by_name, screen.thinned(MOST_CELLS // MOST_READ)
    texts = [name for name in columns if by_name[name].type == "text" and by_name[name].distinct > FEW_VALUES]
    for name in texts[:MOST_TEXTS] if screen.has_classes and screen.y.max() == 1 else ():
        cells = screen.dataset.frame[name].iloc[some.rows].fillna("")
        words = [dict.fromkeys(WORD.findall(cell[:LONGEST_READ].lower())) for cell in cells]
        common = Counter(word for own in words for word in own).most_common(MOST_FLAGGED)
        for word, _ in common:
            pure = _leaning(some, some.y, np.array([word in own for own in words]), len(common), PURE_FLAG)
            if pure and pure["covered"] >= 0.9:
                yield Suspect(name, "word", 0, pure | {"word": word})
                break


def by_bands(screen: Screen, links: dict[str, Link]) -> Iterator[Suspect]:
    """Columns that cut a number target into ranges, as a grade does a mark."""
    for name in () if screen.has_classes else list(links)[:MOST_FLAGGED]:
        if links[name].share < 0.1 or screen.info.by_name[name].distinct > min(FEW_VALUES, len(screen) // 20):
            continue
        values = screen.values(name)
        ranges = pd.Series(screen.y).groupby(values).agg(["min", "max"]).sort_values("min").to_numpy()
        gaps = ranges[1:, 0] - ranges[:-1, 1]
        # Cuts leave no room between the ranges. Kinds that are merely very unlike, as mice and whales are, do.
        narrow = max(0.05 * screen.y.std(), 2 * np.median(np.diff(np.unique(screen.y))))
        if len(gaps) and 0 < gaps.min() <= narrow and not names.words(name) & names.TIME:
            yield Suspect(name, "banded")
