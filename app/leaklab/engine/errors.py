"""Errors that a person can act on. Each message names the cause and the way out."""

from typing import Any, ClassVar


class LabError(Exception):
    """Base of every refusal. `field` names the control or JSON field that the message belongs beside."""

    status: ClassVar[int] = 422
    title: ClassVar[str] = "This cannot be run"

    def __init__(self, message: str, *, field: str | None = None, value: Any = None) -> None:
        super().__init__(message)
        self.message = message
        self.field = field
        self.value = value


class RecipeError(LabError):
    """A recipe that cannot run. `step` is the block at fault; `offer` is a block that would mend it."""

    def __init__(
        self,
        message: str,
        *,
        field: str | None = None,
        value: Any = None,
        step: int | None = None,
        offer: str | None = None,
    ) -> None:
        super().__init__(message, field=field or ("steps" if step is None else f"steps.{step}"), value=value)
        self.step = step
        self.offer = offer


class NotFoundError(LabError):
    status = 404
    title = "Not found"


class ForbiddenError(LabError):
    status = 403
    title = "Not allowed"


class TooLargeError(LabError):
    status = 413
    title = "Too large"


class BusyError(LabError):
    """No room just now. The same request may work later."""

    status = 503
    title = "The lab is full"
