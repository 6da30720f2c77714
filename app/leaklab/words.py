"""Small helpers for sentences that are built from results."""

from collections.abc import Iterable
from decimal import Decimal


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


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
