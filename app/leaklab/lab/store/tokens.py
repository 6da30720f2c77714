"""Codes that people type, and tokens that are stored only as a hash."""

import hashlib
import secrets
from collections.abc import Container

from leaklab.errors import UnauthorizedError

CODE_SYMBOLS = "BCDFGHJKMNPQRSTVWXZ23456789"
"""No vowels, so no words; and nothing that looks like something else from the back of a hall."""


def new_code(length: int, taken: Container[str] = ()) -> str:
    while (code := "".join(secrets.choice(CODE_SYMBOLS) for _ in range(length))) in taken:
        pass
    return code


def tidy_code(code: str) -> str:
    return "".join(code.replace("-", " ").split()).upper()


def new_token() -> str:
    return secrets.token_urlsafe(24)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def digest_of_sent(token: str | None) -> str:
    if not token:
        raise UnauthorizedError("Send the token that you got for this code, as Authorization: Bearer TOKEN.")
    return digest(token)
