"""A case is its seed. A small one is public. A secret one is too large to guess, and no student is shown it."""

import hashlib
import re
import secrets

from leaklab.errors import NotFoundError

PUBLIC_SEEDS = 2**32
SECRET_BITS = 128
LEVELS = (1, 2, 3, 4)
NOTEBOOK_LEVEL = 4
NOTEBOOK_SEEDS = range(4 * 10**10, 5 * 10**10)
"""Levels 1 to 3 share all other seeds, in turn."""
_SECRET_NOTEBOOKS = 2 ** (SECRET_BITS + 1)
NEUTRAL_NAME = "case"
_NAME = re.compile(r"case-(0|[1-9][0-9]{0,39})")


def level_of(seed: int) -> int:
    return NOTEBOOK_LEVEL if seed in NOTEBOOK_SEEDS or seed >= _SECRET_NOTEBOOKS else 1 + seed % 3


def at_level(number: int, level: int) -> int:
    """A seed that follows from this number, and whose case has that level."""
    if level == NOTEBOOK_LEVEL:
        return number + (NOTEBOOK_SEEDS.start if number < PUBLIC_SEEDS else _SECRET_NOTEBOOKS)
    return number - number % 3 + level - 1


def secret_seed(level: int, secret: bytes = b"") -> int:
    """A new one, or the one that follows from a secret."""
    drawn = int.from_bytes(hashlib.sha256(secret or secrets.token_bytes()).digest()) % 2**SECRET_BITS
    return at_level(2**SECRET_BITS + drawn, level)


def is_public(seed: int) -> bool:
    return seed < PUBLIC_SEEDS or seed in NOTEBOOK_SEEDS


def public_seed(number: str) -> int:
    if not (number.isascii() and number.isdigit() and len(number) < 12 and is_public(int(number))):
        spans = f"from 0 to {PUBLIC_SEEDS - 1}, and at level 4 from {NOTEBOOK_SEEDS[0]} to {NOTEBOOK_SEEDS[-1]}"
        raise NotFoundError(f"There is no such case. A case's number runs {spans}.")
    return int(number)


def dataset_name(seed: int) -> str:
    """By this the catalog finds the case's table. It holds the seed."""
    return f"{NEUTRAL_NAME}-{seed}"


def shown_name(seed: int) -> str:
    """The data set's name as a student sees it."""
    return dataset_name(seed) if is_public(seed) else NEUTRAL_NAME


def seed_in(name: str) -> int | None:
    return int(found[1]) if (found := _NAME.fullmatch(name)) else None
