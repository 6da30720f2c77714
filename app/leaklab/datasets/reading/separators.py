"""Guess what stands between the cells."""

import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from leaklab.datasets.reading.options import CHARACTERS, Separator
from leaklab.datasets.reading.records import is_blank, is_value, records, starts_like_comment
from leaklab.errors import LabError

# In a tie the rarer character wins: commas also turn up in numbers and in sentences.
_CANDIDATES: tuple[Separator, ...] = ("tab", "semicolon", "pipe", "comma")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]')
_LEFTOVER = re.compile(r'[\t;|,"]')
_DECIMAL_COMMA = re.compile(r"-?\d+(,\d+)?")
_SAMPLE_ROWS = 120
_SAMPLE_CHARACTERS = 100_000


def guess_separator(text: str) -> Separator:
    if hint := _EXCEL_HINT.match(text):
        for name in _CANDIDATES:
            if CHARACTERS[name] == hint[1]:
                return name
    text = text.lstrip("\r\n")
    opening = text[:_SAMPLE_CHARACTERS]
    samples = {name: _sample(text, name) for name in _CANDIDATES if CHARACTERS[name] in opening}
    if list(samples) == ["comma"] and _is_one_column_of_decimals(samples["comma"]):
        return "semicolon"
    if len(samples) == 1 and all(_usual_width(rows)[0] > 1 for rows in samples.values()):
        return next(iter(samples))
    scores = {name: _score(rows) for name, rows in samples.items()}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    for name, rows in samples.items():
        if not rows or len(rows[0]) > 1:
            return name
    if " " in opening and _is_aligned_with_spaces(_sample(text, "space")):
        return "space"
    # One column: any separator that cuts none of its cells will do.
    return next((name for name in reversed(_CANDIDATES) if name not in samples), "comma")


def _sample(text: str, separator: Separator) -> list[list[str]]:
    rows: list[list[str]] = []
    # Broken quoting only ends the sample. If this separator wins, the full reading reports it.
    with suppress(LabError):
        for record in islice(records(text, CHARACTERS[separator]), 10 * _SAMPLE_ROWS):
            if not is_blank(record.cells) and not starts_like_comment(record.cells):
                rows.append(record.cells)
            if len(rows) >= _SAMPLE_ROWS or (record.end > _SAMPLE_CHARACTERS and len(rows) > 4):
                break
    return rows


def _usual_width(rows: list[list[str]]) -> tuple[int, float]:
    """The most common number of cells, and the share of rows that have it."""
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return width, widths[width] / max(len(rows), 1)


def _score(rows: list[list[str]]) -> float:
    """The right separator gives rows of one width, and leaves no other separator inside the cells."""
    width, share = _usual_width(rows)
    if width < 2:
        return 0
    cells = [cell.strip() for row in rows for cell in row[:20]]
    return share + 0.5 * sum(not _LEFTOVER.search(cell) or is_value(cell) for cell in cells) / len(cells)


def _is_one_column_of_decimals(rows: list[list[str]]) -> bool:
    return len(rows) > 1 and len(rows[0]) == 1 and all(_DECIMAL_COMMA.fullmatch(",".join(row)) for row in rows[1:])


def _is_aligned_with_spaces(rows: list[list[str]]) -> bool:
    """One column of names, dates or 1 000 kg has spaces too, so a table must have numbers of its own."""
    width, share = _usual_width(rows)
    if width < 2 or share < 0.9 or all(is_value(" ".join(row)) for row in rows[1:]):
        return False
    return len(rows[0]) > 1 and any(map(is_value, rows[-1][:20]))
