"""No two students in a room go by one name."""

import re
import unicodedata
from collections.abc import Iterable

NICKNAME_LENGTH = 40


def distinct_nickname(wanted: str, number: int, taken: Iterable[str]) -> str:
    """A nickname that is in use, or could pass for a student who has none, gets the student's number after it."""
    others = {_as_seen(name) for name in taken}
    nickname, repeats = wanted, 0
    while _as_seen(nickname) in others or re.fullmatch(r"student \d+", _as_seen(nickname)):
        repeats += 1
        ending = f" ({number})" if repeats == 1 else f" ({number}.{repeats})"
        nickname = wanted[: NICKNAME_LENGTH - len(ending)] + ending
    return nickname


def _as_seen(name: str) -> str:
    """Capitals and invisible characters do not tell two names apart."""
    letters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")
