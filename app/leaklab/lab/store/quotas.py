"""What counts towards the two quotas. Bytes that several uploads share count once."""

import sqlalchemy as sa

from leaklab.lab.settings import MB, Settings
from leaklab.lab.store.database import StorageError
from leaklab.lab.store.files import no_room
from leaklab.lab.store.tables import courses, upload_files, uploads

PROGRAMS = "programs"
"""The owner of all uploads that come without a browser's cookie."""
BROWSER_SHARE, PROGRAMS_SHARE = 0.25, 0.5


def bytes_of(store: sa.Connection, *which: sa.ColumnElement[bool]) -> int:
    files = sa.select(upload_files.c.key, upload_files.c.size).join(uploads).where(*which).distinct().subquery()
    return int(store.scalar(sa.select(sa.func.sum(files.c.size))) or 0)


def used(store: sa.Connection, *, of_course: bool) -> int:
    texts = store.scalar(sa.select(sa.func.sum(courses.c.size))) if of_course else 0
    return bytes_of(store, uploads.c.of_course == of_course) + int(texts or 0)


def check_quota(store: sa.Connection, settings: Settings, more: int, *, of_course: bool) -> None:
    """`more` must fit even if those bytes are here already, or a full lab would tell who else has a file.

    Courses have a quota of their own, so that a class's uploads cannot keep its teacher from setting work.
    """
    quota = settings.course_quota_mb if of_course else settings.upload_quota_mb
    if more <= 0 or used(store, of_course=of_course) + more <= quota * MB:
        return
    if of_course:
        raise StorageError(
            f"This course does not fit in the {quota:,} MB kept for all courses. "
            "Delete one that you no longer need, use smaller tables, or ask whoever runs the lab for more room."
        )
    raise no_room(f"This table does not fit in the {quota:,} MB kept for all uploads")


def check_share(store: sa.Connection, settings: Settings, owner: str, more: int) -> None:
    """Anybody's first table may be as large as the quota allows."""
    share = settings.upload_quota_mb * (PROGRAMS_SHARE if owner == PROGRAMS else BROWSER_SHARE)
    if (held := bytes_of(store, uploads.c.owner == owner)) and held + more > share * MB:
        who = "programs without a cookie" if owner == PROGRAMS else "one browser"
        raise no_room(f"This table does not fit in the {share:,g} MB that {who} may keep")
