"""The audit's fixed sentences, and those that say why a column is suspected."""

from collections.abc import Sequence

from leaklab.auditing.formulas import Formula
from leaklab.auditing.marks import Marked
from leaklab.auditing.report import Suggestion
from leaklab.auditing.suspects import Ground
from leaklab.words import column_labels, count, listing

LONGEST_NAME = 40
WHY_FOREST = (
    "The model is a small random forest. It is quick, takes gaps, and remembers rows well enough to show a leak."
)
SMALL_MODEL = "These are a small forest's scores. A full-sized model may score higher at every step."
SHUFFLE_FIRST = "Shuffle before you split, and pass shuffle=True to KFold."
NEAR_COPIES_FIX = (
    "Keep each group on one side: pass the audit's groups to GroupKFold. "
    "If the rows were made by adding noise, split first and add it to the training rows only."
)
OUT_OF_SIGHT = (
    "When each column is filled in. A column that is known only afterwards can look like any other strong one.",
    "What was done to the table before it came here, such as scaling it, filling gaps or picking columns.",
    "Near copies, if only a few rows have one, or if the table has neither long texts nor several measurements.",
    "Whether these rows are like the ones that the model will meet in real use.",
)


def quoted(name: str) -> str:
    """Long names often differ only at the end, so the middle goes."""
    half = LONGEST_NAME // 2
    return f"“{name}”" if len(name) <= LONGEST_NAME else f"“{name[:half]}…{name[1 - half :]}”"


def named(columns: Sequence[str], *, most: int = 8) -> str:
    """A list in which no two names are cut to the same text."""
    labels = list(map(quoted, columns))
    if len(set(labels)) < len(labels):
        labels = [f"“{label}”" for label in column_labels(columns, LONGEST_NAME).values()]
    labels = [*labels[:most], f"{len(labels) - most:,} more"] if len(labels) > most else labels
    return " and ".join(filter(None, (", ".join(labels[:-1]), *labels[-1:])))


def source_of(subject: Suggestion) -> str:
    name = quoted(subject.column)
    return f"the part of {name} before the last “{subject.separator}”" if subject.separator else name


def reason(ground: Marked | Formula | Ground, target: str) -> str:
    """Why a column is suspected, without its own name."""
    target = quoted(target)
    if isinstance(ground, Marked):
        return _of_mark(ground, target)
    if isinstance(ground, Formula):
        return _of_formula(ground, target)
    return {
        "exact": f"Gives {target} all by itself.",
        "nearly_exact": f"All but gives {target} by itself, and the other columns come nowhere near.",
        "aftermath": "Among the strongest columns, and named like something that is known only once it is over.",
        "namesake": f"Among the strongest columns, and named like {target} itself.",
        "stand_in": "Tied to a suspected column, and able to stand in for it.",
        "answered": "You said that it is known only afterwards.",
        "not_in_test": "The test file has no values for it.",
    }[ground]


def _of_mark(seen: Marked, target: str) -> str:
    detail, rows = quoted(seen.mark.detail), int(seen.mark.rows.sum())
    states = {"filled": "Filled in", "empty": "Empty", "equal": f"Equal to {detail}", "word": f"Holds {detail}"}
    state = states.get(seen.mark.kind, f"Is {detail}" if seen.mark.kind in ("value", "resting") else f"Not {detail}")
    start = f"{state} for {count(rows, 'row')}" + (" of those looked at" if seen.is_of_sample else "")
    if not seen.outcomes:
        return f"{start}, and {target} decides which."
    those = "all of them" if seen.hits == rows else f"{seen.hits:,} of them"
    outcome = f"{'is not' if seen.is_negated else 'is'} {listing(map(quoted, seen.outcomes), joiner='or')}"
    return f"{start}, and for {those} {target} {outcome}. Of all rows, that holds for {100 * seen.usual:.2g}%."


def _of_formula(formula: Formula, target: str) -> str:
    names = [quoted(name) for name in formula.columns]
    terms = "".join(f" {'+' if sign > 0 else '−'} {name}" for sign, name in zip(formula.signs, names, strict=False))
    terms = terms.removeprefix(" +").strip()
    return {
        "spelled": f"Together, {named(formula.columns)} spell {target}.",
        "sum": f"{target} follows from {terms}, with next to nothing left over.",
        "weighted_sum": f"{target} is a weighted sum of {named(formula.columns)}.",
        "product": f"{target} comes from multiplying or dividing {named(formula.columns)}. "
        "It is enough to take away the one that was worked out from it.",
        "cut_sum": f"The size of {terms} gives {target} in every row.",
        "cut_ratio": f"The size of {' ÷ '.join(names)} gives {target} in every row.",
        "bands": f"Each of its values stands for one range of {target}.",
    }[formula.kind]
