"""Who may do what. There are no accounts: a token stands for a teacher or a student."""

from dataclasses import dataclass
from typing import ClassVar, TypeVar

from leaklab.errors import ForbiddenError


@dataclass
class Caller:
    """Whoever sent a valid token. Rooms and homework each have a subclass for the teacher and one for a student."""

    code: str
    """Of the room or the assignment that the token opens."""
    wrong_role: ClassVar[str]
    """What any other caller is told, where one of this class is needed."""


C = TypeVar("C", bound=Caller)


def require(caller: Caller, role: type[C]) -> C:
    if not isinstance(caller, role):
        raise ForbiddenError(role.wrong_role)
    return caller
