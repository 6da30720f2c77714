"""Numbers as people write them: 1.234,5 or (12.50) or $3 or 12 kg."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

from leaklab.datasets.reading.notes import Notes, quote
from leaklab.datasets.reading.options import CHARACTERS, DecimalMark, ReadOptions, Separator, ThousandsMark

_CURRENCY = r"(?:US|R)?\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF"
# A closed list, so that labels such as 1st or 4b stay text.
UNIT = rf"{_CURRENCY}|%|‰|°[CF]?|[kmµ]?g|[kcmµn]?m[²³]?|m[lLs]|lbs?|oz|ft|km/h|m/s|mph|kWh?|Hz|kcal|sec|min|years|days"
_LOOKALIKES = str.maketrans("０１２３４５６７８９．，－＋％−–\u00a0\u202f\u2009’", "0123456789.,-+%--   '")
_LONGEST = 400


@dataclass(frozen=True)
class Marks:
    decimal: DecimalMark
    thousands: ThousandsMark

    def swapped(self) -> "Marks":
        other = COMMA if self.decimal == "point" else POINT
        return Marks(other.decimal, "none") if self.thousands == "none" else other


POINT = Marks("point", "comma")
COMMA = Marks("comma", "point")


class Numeral(NamedTuple):
    plain: str
    """The same number as pandas reads it."""
    unit: str


@cache
def _grammar(marks: Marks) -> re.Pattern[str]:
    decimal = re.escape(CHARACTERS[marks.decimal])
    whole = "[0-9]+"
    if marks.thousands != "none":
        # A space or an apostrophe between groups can mean nothing else. Groups of two are Indian: 12,34,567.
        mark = f"[{CHARACTERS[marks.thousands]} ']"
        whole += rf"|[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+"
        if marks.thousands == "comma":
            whole += r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    return re.compile(
        rf"(?P<bracket>\()?(?P<sign>[-+])?(?:(?P<currency>{_CURRENCY}) ?(?P<late_sign>-)?)?"
        rf"(?P<whole>{whole}|(?={decimal}[0-9]))(?P<fraction>{decimal}[0-9]*)?(?P<exponent>[eE][-+]?[0-9]{{1,4}})?"
        rf"(?P<last_sign>-)?(?: ?(?P<unit>{UNIT}))?(?(bracket)\))"
    )


def read_numeral(cell: str, marks: Marks) -> Numeral | None:
    if len(cell) > _LONGEST:
        return None
    match = _grammar(marks).fullmatch(cell if cell.isascii() else cell.translate(_LOOKALIKES))
    if match is None:
        return None
    bracket, sign, currency, late_sign, whole, fraction, exponent, last_sign, unit = match.groups("")
    minus = "-" if bracket or late_sign or last_sign or sign == "-" else ""
    digits = whole if whole.isdigit() else "".join(filter(str.isdigit, whole))
    return Numeral(f"{minus}{digits}{fraction.replace(',', '.')}{exponent}", currency or unit)


def is_numeral(cell: str) -> bool:
    return bool(read_numeral(cell, POINT) or read_numeral(cell, COMMA))


def choose_marks(
    columns: Sequence[Sequence[str]], options: ReadOptions, separator: Separator | None, notes: Notes
) -> Marks:
    """The marks of the whole file, judged from a sample of its columns."""
    decimal = options.decimal
    if decimal is None and options.thousands in ("comma", "point"):
        decimal = "point" if options.thousands == "comma" else "comma"
    decimal = decimal or _guess_decimal(columns, separator, notes)
    usual = POINT if decimal == "point" else COMMA
    if options.thousands == decimal:
        notes.add(f"The {decimal} is the decimal mark, so the thousands mark was changed to the {usual.thousands}.")
        return usual
    return Marks(decimal, options.thousands or usual.thousands)


def _numerals_of(column: Sequence[str]) -> list[str]:
    """A stray number among words says nothing about the file."""
    filled = [cell for cell in column if cell]
    numerals = [cell for cell in filled if is_numeral(cell)]
    return numerals if 2 * len(numerals) >= len(filled) else []


def _guess_decimal(columns: Sequence[Sequence[str]], separator: Separator | None, notes: Notes) -> DecimalMark:
    if separator == "comma" and not any(_numerals_of(column) for column in columns if "," in "".join(column)):
        return "point"
    votes: Counter[DecimalMark] = Counter()
    doubtful = ""
    for cell in chain.from_iterable(map(_numerals_of, columns)):
        as_point, as_comma = read_numeral(cell, POINT), read_numeral(cell, COMMA)
        if as_point == as_comma:
            continue
        if as_point is None:
            votes["comma"] += 1
        elif as_comma is None or (separator == "comma" and "." in cell):
            votes["point"] += 1
        else:
            doubtful = doubtful or cell
    if votes:
        return "comma" if votes["comma"] > votes["point"] else "point"
    # Programs separate with semicolons where the comma is taken by the decimals.
    marks = COMMA if separator == "semicolon" and "," in doubtful else POINT
    if (chosen := read_numeral(doubtful, marks)) and (other := read_numeral(doubtful, marks.swapped())):
        notes.add(
            f"{quote(doubtful)} can be read in two ways. It was read as {chosen.plain}. "
            f"If it means {other.plain}, set the decimal mark to {marks.swapped().decimal}."
        )
    return marks.decimal
