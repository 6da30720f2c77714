"""A case is its seed. A small one is public. A secret one is too large to guess, and no student is shown it."""

import hashlib
import re
import secrets

PUBLIC_SEEDS = 2**32
SECRET_BITS = 128
LEVELS = (1, 2, 3)
NEUTRAL_NAME = "case"
_NAME = re.compile(r"case-(0|[1-9][0-9]{0,38})")


def level_of(seed: int) -> int:
    return LEVELS[seed % len(LEVELS)]


def at_level(seed: int, level: int) -> int:
    """A seed close to this one, whose case has that level."""
    return seed - seed % len(LEVELS) + LEVELS.index(level)


def secret_seed(level: int, secret: bytes = b"") -> int:
    """A new one, or the one that follows from a secret."""
    drawn = int.from_bytes(hashlib.sha256(secret or secrets.token_bytes()).digest()) % 2**SECRET_BITS
    return at_level(2**SECRET_BITS + drawn, level)


def is_public(seed: int) -> bool:
    return seed < PUBLIC_SEEDS


def dataset_name(seed: int) -> str:
    """By this the catalog finds the case's table. It holds the seed."""
    return f"{NEUTRAL_NAME}-{seed}"


def shown_name(seed: int) -> str:
    """The data set's name as a student sees it."""
    return dataset_name(seed) if is_public(seed) else NEUTRAL_NAME


def seed_in(name: str) -> int | None:
    return int(found[1]) if (found := _NAME.fullmatch(name)) else None
