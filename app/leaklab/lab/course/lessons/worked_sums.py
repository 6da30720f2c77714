"""Sums printed with as many digits as it takes to check them by hand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import product
from typing import NamedTuple

from leaklab.engine.one_column import Ruler
from leaklab.words import in_full, written

ANSWER_DIGITS = 4
MOST_DIGITS = 17
"""A float holds no more."""
AS_AT_SCHOOL = Context(prec=100, rounding=ROUND_HALF_UP)
NOISE = 1e-9
"""An answer below this is the machine's rounding, where a person gets 0."""


def _to_places(value: float | Decimal, places: int) -> Decimal:
    return Decimal(str(value)).quantize(Decimal(1).scaleb(-places), context=AS_AT_SCHOOL)


def _places(value: float | Decimal, digits: int) -> int:
    """The decimal places that show so many digits of a value."""
    return max(digits - 1 - (math.floor(math.log10(math.fabs(value))) if value else 0), 0)


def _answer(value: float | Decimal, digits: int) -> Decimal:
    return Decimal(0) if math.fabs(value) < NOISE else _to_places(value, _places(value, digits))


def _term(number: Decimal) -> str:
    """A number that follows a plus or a minus sign."""
    return f"({written(number)})" if number < 0 else written(number)


@dataclass(frozen=True)
class ScalerSum:
    """(x − subtracts) ÷ divides_by + adds, with a scaler's numbers rounded to `places`."""

    ruler: Ruler
    places: int
    digits: int

    def show(self, value: float) -> str:
        """A number in the column's own units."""
        return written(self._rounded(value))

    def of(self, x: str) -> str:
        subtracts, adds = self._rounded(self.ruler.subtracts), self.ruler.adds
        end = f" {'−' if adds < 0 else '+'} {written(abs(adds))}" if adds else ""
        return f"({x} − {_term(subtracts)}) ÷ {self.show(self.ruler.divides_by)}{end}"

    def answer(self, x: float) -> str:
        return written(_answer(self._by_hand(x), self.digits))

    def agrees(self, x: float, scaled: float) -> bool:
        return _answer(self._by_hand(x), self.digits) == _answer(in_full(scaled), self.digits)

    def _by_hand(self, x: float) -> Decimal:
        subtracts, divides_by = self._rounded(self.ruler.subtracts), self._rounded(self.ruler.divides_by)
        return (in_full(x) - subtracts) / divides_by + in_full(self.ruler.adds)

    def _rounded(self, value: float) -> Decimal:
        return _to_places(value, self.places)


def scaler_sum(
    ruler: Ruler, values: Sequence[float] = (), scaled: Sequence[float] = (), digits: int = ANSWER_DIGITS
) -> ScalerSum:
    """The shortest sum that turns each value into what the scaler made of it, to so many digits."""
    least = _places(ruler.divides_by, ANSWER_DIGITS)
    sums = [ScalerSum(ruler, least + more, digits) for more in range(MOST_DIGITS - ANSWER_DIGITS)]
    pairs = list(zip(values, scaled, strict=True))
    # With almost no spread, the scaler's own rounding shows, and no sum agrees with it. The longest still checks.
    return next((one for one in sums if all(one.agrees(x, y) for x, y in pairs)), sums[-1])


class ThereAndBack(NamedTuple):
    there: str
    scaled: str
    and_back: str
    back: str


def there_and_back(x: float, a: float, b: float, scaled: float, back: float) -> ThereAndBack:
    """y = a × (x − b), and then x = y ÷ a + b from the y that was printed."""
    start = in_full(x)
    places = min(max(-int(start.as_tuple().exponent), 2), 7)
    end = _to_places(back, places)
    for digits, more in product(range(ANSWER_DIGITS, MOST_DIGITS), range(10)):
        y = _answer(scaled, digits)
        factor, offset = (_to_places(number, _places(number, digits + more)) for number in (a, b))
        if _answer(factor * (start - offset), digits) == y and _to_places(y / factor + offset, places) == end:
            break
    there = f"{written(factor)} × ({written(start)} − {_term(offset)})"
    return ThereAndBack(there, written(y), f"{written(y)} ÷ {written(factor)} + {_term(offset)}", written(end))
