"""Errors that a person can act on. Each message names the cause and the way out."""

from typing import Any, ClassVar


class LabError(Exception):
    """Base of every refusal. `field` names the control or JSON field that the message belongs beside."""

    title: ClassVar[str] = "This cannot be run"

    def __init__(self, message: str, *, field: str | None = None, value: Any = None) -> None:
        super().__init__(message)
        self.message = message
        self.field = field
        self.value = value


class RecipeError(LabError):
    """A recipe that cannot run. `step` is the block at fault; `offer` is a block that would mend it.

    A block does not know its own position. It names its `setting`, and `guard.blaming` adds the rest.
    """

    def __init__(
        self,
        message: str,
        *,
        field: str | None = None,
        value: Any = None,
        step: int | None = None,
        setting: str | None = None,
        offer: str | None = None,
    ) -> None:
        path = ".".join(str(part) for part in ("steps", step, setting) if part is not None)
        super().__init__(message, field=field or path, value=value)
        self.step = step
        self.setting = setting
        self.offer = offer


class UnexplainedError(RecipeError):
    """A library refused for a reason that the lab does not know. People get its words; a test that meets one fails."""


class ServerFaultError(RecipeError):
    """The server could not finish the work, which says nothing about what was asked. It must never cost a mark."""


class NotFoundError(LabError):
    title = "Not found"


class UnauthorizedError(LabError):
    title = "A token is needed"


class ConflictError(LabError):
    title = "Not just now"


class ForbiddenError(LabError):
    title = "Not allowed"


class TooLargeError(LabError):
    title = "Too large"


class BusyError(LabError):
    """No room just now. The same request may work later."""

    title = "The lab is full"
