"""Short rules that mark the rows of one outcome: a gap, a value, a word, an amount at rest, or two equal amounts.

Nature is seldom exact, but record-keeping is. So a rule about how a row was recorded is a finding by itself. A plain
value, which nature may well give to one kind only, counts for the rarer of two outcomes, and if the score falls.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy import special

from leaklab.auditing.screening import Screen, at_rest, codes_of, explained, like_the_next, spread_out
from leaklab.datasets.names import names_a_label, names_a_subject
from leaklab.engine.rows import Array
from leaklab.leaks import thresholds as t

WORD = re.compile(r"[^\W\d_]+")
Verdict = Literal["settles", "hints", "mention"]
VERDICTS = get_args(Verdict)
MarkKind = Literal["filled", "empty", "moved", "resting", "equal", "word", "value", "other_value"]


class Mark(NamedTuple):
    """The rows in which a column is in some state. `detail` is the value, word or other column of that state."""

    column: str
    kind: MarkKind
    detail: str
    rows: Array


class Marked(NamedTuple):
    """What a mark says about the target."""

    mark: Mark
    outcome: int
    """-1 where there are several."""
    outcomes: list[str]
    """Empty where the marked rows are a range of a number target."""
    is_negated: bool
    """The marked rows have any target but that one."""
    hits: int
    usual: float
    """The share of all rows that have the outcome."""
    verdict: Verdict
    is_of_sample: bool = False


def find_marks(screen: Screen, columns: Sequence[str]) -> list[Marked]:
    """`columns` come strongest first. Each has at most one mark in the answer."""
    marks = [mark for name in columns for mark in _marks_of(screen, name)]
    marks += [*_equal_amounts(screen, columns), *_words(screen, columns)]
    marks = [mark for mark in marks if t.ODD_ROWS <= mark.rows.sum() <= len(screen) - t.ODD_ROWS]
    outcome_of = screen.y if screen.has_classes else (~at_rest(screen.y)).astype(int)
    sizes = np.bincount(outcome_of)
    rarer = int(sizes.argmin()) if len(sizes) == 2 and (screen.has_classes or sizes[1] < sizes[0]) else None
    found = [one for mark in marks if (one := _weigh(screen, mark, outcome_of, rarer, len(marks)))]
    # Marks that each settle a part of the rarer outcome count together.
    parts = [one for one in found if one.outcome == rarer and one.verdict != "hints"]
    covered = np.any([one.mark.rows for one in parts], axis=0).sum() / sizes.min()
    flags = [one.mark.rows for one in parts if screen.info.by_name[one.mark.column].distinct <= 2]
    are_the_target = len(flags) > 1 and np.any(flags, axis=0).sum() >= t.NEARLY_ALL * sizes.min()
    best: dict[str, Marked] = {}
    for one in sorted(found, key=lambda one: (VERDICTS.index(one.verdict), one.hits * np.log(one.usual))):
        if one.verdict == "mention" and one.outcome == rarer and covered >= t.MUCH:
            one = one._replace(verdict="settles" if are_the_target else "hints")
        best.setdefault(one.mark.column, one._replace(is_of_sample=len(screen) < screen.info.rows))
    return list(best.values())


def _weigh(screen: Screen, mark: Mark, outcome_of: Array, rarer: int | None, tried: int) -> Marked | None:
    sizes = np.bincount(outcome_of)
    hits = np.bincount(outcome_of[mark.rows], minlength=len(sizes))
    leans_rare = rarer is not None and hits[rarer] * len(screen) > sizes[rarer] * hits.sum()
    outcome = rarer if rarer is not None and leans_rare else int(hits.argmax())
    usual, rate, covered = sizes[outcome] / len(screen), hits[outcome] / hits.sum(), hits[outcome] / sizes[outcome]
    # A number target has two outcomes where many rows share a value, such as a claim of 0.
    is_real = screen.has_classes or sizes[0] >= t.SOME * len(screen)
    is_real = is_real and special.bdtrc(hits[outcome] - 1, hits.sum(), usual) * tried < t.CHANCE
    is_pure, is_plain = is_real and rate - usual >= t.PURE * (1 - usual), mark.kind in ("value", "other_value")
    verdict: Verdict
    if is_pure and not is_plain and covered >= _least_covered(mark, leans_rare):
        verdict = "settles" if screen.has_classes or _follows_the_amount(screen, mark, outcome_of) else "hints"
    elif not is_plain and (decided := _decided_by_target(screen, mark, tried)):
        return decided
    elif is_pure:
        verdict = "mention"
    elif is_real and leans_rare and rate >= max(t.RARE_LIFT * usual, t.PART) and covered >= t.MUCH:
        verdict = "hints"
    else:
        return None
    is_negated = not screen.has_classes and outcome == 1
    label = screen.label(int(np.argmax(outcome_of == (0 if is_negated else outcome))))
    return Marked(mark, outcome, [label], is_negated, int(hits[outcome]), float(usual), verdict)


def _follows_the_amount(screen: Screen, mark: Mark, outcome_of: Array) -> bool:
    """On a day when a shop is shut, everything is 0 or empty. Only what also follows the takings is made from them."""
    return screen.take(np.flatnonzero(outcome_of)).link(mark.column).beyond_luck() >= t.MUCH


def _least_covered(mark: Mark, is_rarer: bool) -> float:
    """That something was recorded for one outcome only says more than that nothing was."""
    if mark.kind == "word":
        return t.NEARLY_ALL
    return t.SOME if mark.kind == "filled" or (is_rarer and mark.kind in ("moved", "empty")) else t.MUCH


def _decided_by_target(screen: Screen, mark: Mark, tried: int) -> Marked | None:
    """As when only some of many classes have a value, or only the rows above some amount."""
    marked = spread_out(mark.rows, are_kinds=True)
    if explained(screen.levels, marked).beyond_luck(tried) < t.PURE:
        return None
    if not screen.has_classes:
        # A column that was first recorded in some year only seems to follow a target that rises over the years.
        return None if like_the_next(marked) > t.NEARLY_ALL else Marked(mark, -1, [], False, 0, 1, "hints")
    classes = np.flatnonzero(np.bincount(screen.y, mark.rows) > t.MUCH * np.bincount(screen.y))
    has_one, labels = np.isin(screen.y, classes), [screen.label(int(np.argmax(screen.y == one))) for one in classes]
    return Marked(mark, -1, labels, False, int((has_one & mark.rows).sum()), float(has_one.mean()), "settles")


def _marks_of(screen: Screen, name: str) -> Iterator[Mark]:
    column = screen.info.by_name[name]
    has_values = column.type == "number" or (column.type == "text" and column.distinct <= t.MANY_VALUES)
    if not column.missing and not has_values:
        return
    values = screen.values(name)
    empty = np.isnan(values)
    if column.missing:
        yield from (Mark(name, "filled", "", ~empty), Mark(name, "empty", "", empty))
    if not has_values or empty.all() or names_a_subject(name):
        return
    resting = np.zeros(len(values), bool)
    resting[~empty] = at_rest(values[~empty])
    rest = screen.written(name, int(resting.argmax()))
    if screen.is_amount(name) and rest == "0":
        yield from (Mark(name, "resting", rest, resting), Mark(name, "moved", rest, ~resting & ~empty))
    elif column.distinct <= t.MANY_VALUES:
        codes = codes_of(values)
        # One value of a grade or a count is a bound, and the far end of a scale is often of one kind.
        if column.type == "text" or column.distinct == 2 or names_a_label(name):
            for first in np.unique(codes, return_index=True)[1]:
                if not empty[first]:
                    yield Mark(name, "value", screen.written(name, first), codes == codes[first])
        elif rest == "0":
            yield Mark(name, "other_value", rest, ~resting & ~empty)


def _equal_amounts(screen: Screen, columns: Sequence[str]) -> Iterator[Mark]:
    """The mark is the stronger column's: the other is what it is measured against."""
    measured = set(screen.info.features)
    amounts = [name for name in columns if screen.is_amount(name)]
    amounts = [name for name in amounts if name in measured or screen.info.by_name[name].type == "date"]
    some = screen.thinned(t.SEARCHED_ROWS // t.FEW_VALUES)
    X = np.array([some.values(name) for name in amounts])
    for place, name in enumerate(amounts):
        slack = t.ROUNDING * np.nanmedian(np.abs(X[place] - np.nanmedian(X[place])))
        equal = np.abs(X[place + 1 :] - X[place]) <= slack
        for other in np.flatnonzero(equal.mean(axis=1) >= t.TRACE):
            # Two columns that both rest at 0 are not equal in any telling way.
            if not equal[other].all() and len(np.unique(X[place][equal[other]])) > t.MUCH * t.FEW_VALUES:
                partner = amounts[place + 1 + other]
                yield Mark(name, "equal", partner, np.abs(screen.values(name) - screen.values(partner)) <= slack)


def _words(screen: Screen, columns: Sequence[str]) -> Iterator[Mark]:
    """In free text, the words that are common enough to mark a whole class."""
    if not screen.has_classes or screen.y.max() != 1:
        return
    texts = [name for name in columns if screen.is_text(name) and screen.info.by_name[name].distinct > t.MANY_VALUES]
    for name in texts[: t.FEW_COLUMNS]:
        cells = screen.dataset.frame[name].take(screen.rows).fillna("").str.slice(0, t.LONGEST_TEXT).str.lower()
        held = [[set(WORD.findall(cell)) for cell in cells[screen.y == label][: t.PROBES]] for label in (0, 1)]
        counts = [Counter(word for own in rows for word in own) for rows in held]
        for label in (0, 1):
            for word, rows in sorted(counts[label].items()):
                if rows >= t.MOST * len(held[label]) and counts[1 - label][word] <= t.SOME * len(held[1 - label]):
                    yield Mark(name, "word", word, np.array([word in WORD.findall(cell) for cell in cells]))
