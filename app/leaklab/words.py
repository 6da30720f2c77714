"""Small helpers for sentences that are built from results."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from itertools import takewhile


def count(number: int, noun: str, plural: str | None = None) -> str:
    plural = plural or noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def listing(items: Iterable[object], *, joiner: str = "and", most: int = 6) -> str:
    """`a, b and c`, cut short when there are many."""
    names = [shorten(str(item)) for item in items]
    if len(names) > most:
        return f"{', '.join(names[:most])} {joiner} {len(names) - most:,} more"
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}"


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def column_labels(names: Iterable[str], most: int) -> dict[str, str]:
    """Names cut to this length, in such a way that they can still be told apart."""
    labels = {name: shorten(name, most) for name in names}
    for alike in _clashes(labels):
        head = most // 3
        same = len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*alike, strict=False))))
        for name in alike:
            # From the start of the word in which they first differ, or as much of the end as fits.
            start = min(max(name.rfind(" ", 0, same) + 1, same - head), len(name) - (most - head - 1))
            labels[name] = name if len(name) <= most else f"{name[:head]}…{shorten(name[start:], most - head - 1)}"
    return labels | {name: name for alike in _clashes(labels) for name in alike}


def _clashes(labels: dict[str, str]) -> list[list[str]]:
    by_label = defaultdict(list)
    for name, label in labels.items():
        by_label[label].append(name)
    return [alike for alike in by_label.values() if len(alike) > 1]


def figure(value: float, digits: int = 4) -> str:
    """A number to a few significant digits, with an exponent only at the extremes."""
    if value != value:
        return "gap"
    if abs(value) < 1e-12:
        return "0"
    text = f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"
    return "−" + text[1:] if text.startswith("-") else text


def in_full(value: float) -> Decimal:
    """A number as it was typed, without the noise in a float's last digits."""
    return Decimal(f"{value:.12g}")


def written(value: float | Decimal) -> str:
    """Every digit that the value has, with an exponent only at the extremes."""
    number = (value if isinstance(value, Decimal) else in_full(value)).normalize()
    text = "0" if not number else f"{number:,f}" if -7 < number.adjusted() < 15 else f"{number:e}"
    return text.replace("-", "−")
