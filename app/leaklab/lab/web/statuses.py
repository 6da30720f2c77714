"""The HTTP status of each kind of refusal."""

from leaklab.errors import (
    BusyError,
    ConflictError,
    ForbiddenError,
    LabError,
    NotFoundError,
    TooLargeError,
    UnauthorizedError,
)

STATUSES: dict[type[LabError], int] = {
    UnauthorizedError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    BusyError: 503,
}


def status_of(error: LabError) -> int:
    return next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 422)
