"""The key that keeps strangers from opening rooms and storing courses."""

import secrets

from leaklab.errors import ForbiddenError
from leaklab.lab.settings import Settings


def check_key(settings: Settings, given: str, doing: str) -> None:
    """`doing` starts the refusal, as in "Opening a room"."""
    if settings.room_key and not secrets.compare_digest(given.encode(errors="replace"), settings.room_key.encode()):
        raise ForbiddenError(f"{doing} here needs the right key. Ask whoever runs this lab for it.", field="key")
