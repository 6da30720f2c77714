"""The audit's fixed sentences, and those that word a code and its values."""

from leaklab.auditing.report import Suggestion
from leaklab.auditing.signs import Suspect
from leaklab.words import count, listing, shorten

WHY_FOREST = (
    "The model is a small random forest. It is quick, takes gaps, and remembers rows well enough to show a leak."
)
MERELY_SORTED = (
    "The rows are listed in an order that follows the target, but the row number would add little to the features. "
    "Shuffle before you split, and pass shuffle=True to KFold."
)
NEAR_COPIES_FIX = (
    "If they were made by adding noise, split first and add it to the training rows only. "
    "If they are repeated measurements, add a column that says what was measured, and name it as the subject."
)
OUT_OF_SIGHT = (
    "When each column is filled in. A column that is known only afterwards can look like any other strong one.",
    "What was done to the table before it came here, such as scaling it, filling gaps or picking columns.",
    "Rows that are nearly the same, unless they differ only by tiny amounts in four or more measurements.",
    "Whether these rows are like the ones that the model will meet in real use.",
)


def quoted(name: str) -> str:
    return f"“{shorten(name, 40)}”"


def source_of(subject: Suggestion) -> str:
    name = quoted(subject.column)
    return f"the part of {name} before the last “{subject.separator}”" if subject.separator else name


def reason(suspect: Suspect, target: str) -> str:
    """Why a column is suspected, without its own name."""
    values, target = suspect.values, quoted(target)
    if "hits" in values:
        state = {
            "filled": "Filled in",
            "empty": "Empty",
            "level": f"Is {listing(map(quoted, values.get('levels', ())), joiner='or')}",
            "word": f"Holds {quoted(values.get('word', ''))}",
        }.get(suspect.sign, f"Not {quoted(values.get('resting', ''))}")
        state = f"Above {values['above']:g}" if "above" in values else state
        those = "all of them" if values["hits"] == values["rows"] else f"{values['hits']:,} of them"
        outcome = f"{'is not' if values['is_rest'] else 'is'} {quoted(values['outcome'])}"
        usual = f"Of all rows, that holds for {100 * values['usual']:.2g}%."
        return f"{state} for {count(values['rows'], 'row')}, and for {those} {target} {outcome}. {usual}"
    if "columns" in values:
        names = [quoted(name) for name in values["columns"]]
        terms = "".join(
            f" {'+' if sign > 0 else '−'} {name}" for sign, name in zip(values["signs"], names, strict=False)
        )
        return {
            "sum": f"{target} follows from {terms.removeprefix(' +').strip()}.",
            "threshold": f"The size of {terms.removeprefix(' +').strip()} gives {target} in every row.",
            "ratio": f"The size of {' ÷ '.join(names)} gives {target} in every row.",
            "tally": f"The total of {listing(names)} gives {target} in every row.",
            "weighted_sum": f"{target} is a weighted sum of {listing(names)}.",
            "product": f"{target} comes from multiplying or dividing {listing(names)}.",
        }[suspect.sign]
    return {
        "exact": f"It gives {target} all by itself.",
        "nearly_exact": f"It all but gives {target} by itself, and the other columns come nowhere near.",
        "banded": f"Each of its values stands for one range of {target}.",
        "filled_by_target": f"Whether it is filled in follows from {target}.",
        "interval": f"The time from {quoted(values.get('other', ''))} to it gives {target}.",
        "duration": "Among the strongest columns, and named like a length of time. That is known only once it is over.",
        "aftermath": "Among the strongest columns, and named like something that comes afterwards.",
        "namesake": f"Among the strongest columns, and named like {target} itself.",
        "stand_in": f"It rises and falls with {quoted(values.get('other', ''))}, and so can stand in for it.",
        "answered": "You said that it is known only afterwards.",
        "not_in_test": "The test file has no values for it.",
    }[suspect.sign]
