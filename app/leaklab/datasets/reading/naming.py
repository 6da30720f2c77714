"""Give every column a name of its own."""

import re
import unicodedata
from collections import Counter

from leaklab.datasets.reading.notes import Notes, quote

_LONGEST = 200
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f\u200b\ufeff]")


def tidy_name(written: str) -> str:
    return " ".join(_INVISIBLE.sub(" ", unicodedata.normalize("NFC", written)).split())


def unique_names(written: list[str], notes: Notes) -> list[str]:
    """`written` holds tidy names, empty where the file gives none. A name that the file uses once never changes."""
    reserved = set(written)
    given: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for position, original in enumerate(written, 1):
        name = stem = original[:_LONGEST].rstrip() or f"column {position}"
        while name in given or (name != original and name in reserved):
            copies[stem] += 1
            name = f"{stem} ({copies[stem] + 1})"
        if len(original) > _LONGEST:
            notes.add_for_column("long name", f"The name {quote(original)} was cut to {_LONGEST} characters.")
        elif original and name != original:
            notes.add_for_column(
                "same name", f"The name {quote(original)} is used again. That column is {quote(name)}."
            )
        given[name] = None
    return list(given)
