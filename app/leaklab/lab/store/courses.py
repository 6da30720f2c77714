"""Courses in the store. A row never changes, but for when it expires. Its tables are uploads that expire with it."""

import json
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from leaklab.errors import NotFoundError
from leaklab.lab.store.database import QUOTA_LOCK
from leaklab.lab.store.quotas import check_quota
from leaklab.lab.store.tables import courses, uploads
from leaklab.lab.store.uploads import Uploads

LEAST_BYTES = 20_000
"""What even the smallest course counts for, so that the quota also bounds their number."""


@dataclass(frozen=True)
class StoredCourse:
    id: str
    handle: str
    expires: float
    content: str
    """The course, as JSON. Its recipes name their tables by path."""
    texts: dict[str, str]
    """Its YAML files, as they were written."""
    tables: dict[str, str]
    """The upload behind each path."""
    warnings: list[dict[str, Any]]


def no_course() -> NotFoundError:
    return NotFoundError(
        "There is no course at this address. It was deleted, it has expired, or the link is incomplete. "
        "Load its file again.",
        field="course",
    )


class CourseRows:
    def __init__(self, tables: Uploads) -> None:
        self._uploads, self._database = tables, tables.database

    def add(
        self,
        content: str,
        texts: dict[str, str],
        tables: dict[str, str],
        warnings: list[dict[str, Any]],
        expires: float,
    ) -> str:
        parts = {"texts": texts, "tables": tables, "warnings": warnings}
        row = {"content": content} | {name: json.dumps(part) for name, part in parts.items()}
        size = max(sum(len(text.encode()) for text in row.values()), LEAST_BYTES)
        course_id, handle = secrets.token_hex(16), secrets.token_hex(16)
        with self._database.writing(QUOTA_LOCK) as store:
            check_quota(store, self._uploads.settings, size, of_course=True)
            store.execute(courses.insert().values(id=course_id, handle=handle, expires=expires, size=size, **row))
            store.execute(uploads.update().where(uploads.c.id.in_(tables.values())).values(expires=expires))
        return course_id

    def find(self, course_id: str) -> StoredCourse:
        with self._database.reading() as store:
            row = store.execute(courses.select().where(courses.c.id == course_id, _is_kept())).first()
        if row is None:
            raise no_course()
        return StoredCourse(
            row.id, row.handle, row.expires, row.content, *map(json.loads, (row.texts, row.tables, row.warnings))
        )

    def id_of(self, **known: str) -> str:
        """By its `id` or its `handle`. This raises if it is gone, without reading all of it."""
        with self._database.reading() as store:
            found: str | None = store.scalar(sa.select(courses.c.id).filter_by(**known).where(_is_kept()))
        if found is None:
            raise no_course()
        return found

    def set_expiry(self, course_id: str, expires: float) -> list[str]:
        """Returns the ids of its tables."""
        with self._database.writing(QUOTA_LOCK) as store:
            tables = store.scalar(sa.select(courses.c.tables).where(courses.c.id == course_id, _is_kept()))
            if tables is None:
                raise no_course()
            owned = list(json.loads(tables).values())
            store.execute(courses.update().filter_by(id=course_id).values(expires=expires))
            store.execute(uploads.update().where(uploads.c.id.in_(owned)).values(expires=expires))
        return owned

    def delete(self, course_id: str) -> list[str]:
        """Returns the ids of its tables. It expires first, so that a sweep takes what a crash leaves."""
        owned = []
        with suppress(NotFoundError):
            owned = self.set_expiry(course_id, 0)
        for upload_id in owned:
            self._uploads.delete(upload_id)
        self.delete_expired()
        return owned

    def delete_expired(self) -> None:
        with self._database.reading() as store:
            if store.scalar(sa.select(courses.c.id).where(~_is_kept()).limit(1)) is None:
                return
        with self._database.writing(QUOTA_LOCK, erase=True) as store:
            store.execute(courses.delete().where(~_is_kept()))


def _is_kept() -> sa.ColumnElement[bool]:
    return courses.c.expires > time.time()
