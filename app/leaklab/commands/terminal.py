"""Where commands write for people."""

import re

from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def console(*, errors: bool = False) -> Console:
    """Plain when piped or with NO_COLOR. Markup is off, because people's names and code are full of brackets."""
    return Console(stderr=errors, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: str) -> str:
    """People's text, less the characters that would command a terminal or cannot be written."""
    return _CONTROL.sub("?", text).encode(errors="replace").decode()
