"""Uploads: a row in the store for each, and some files.

A row is made before its files and removed after them. Files are written and flushed first, and count only once the row
names them. So a crash can leave only stray files of a known upload, which `sweep` removes. A folder with no row means
that the store was lost, and is never touched.
"""

import os
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, NamedTuple

import sqlalchemy as sa

from leaklab.errors import NotFoundError
from leaklab.lab.settings import MB, Settings
from leaklab.lab.store.database import Database, StorageError
from leaklab.lab.store.files import UPLOAD_ID, DatabaseFiles, FolderFiles, no_room
from leaklab.lab.store.tables import courses, uploads

ORIGINAL = "original"
ABANDONED_SECONDS = 3600
DAY_SECONDS = 86_400
QUOTA_LOCK = "uploads"


def revision_files(revision: str) -> tuple[str, str]:
    """The names of a reading's table, and of its description."""
    return f"{revision}.npz", f"{revision}.json"


@dataclass(frozen=True)
class Upload:
    id: str
    name: str
    created: float
    expires: float
    file_bytes: int
    table_bytes: int
    options: str
    """The reading options that the person set, as JSON."""
    revision: str | None
    """Names the files of the table as last read. None until a reading has worked."""
    refusal: str | None
    """Why the file could not be read, while there is no revision."""
    of_course: bool = False
    """It lasts as long as its course, counts towards the courses' quota, and cannot be changed by its id."""

    @property
    def is_finished(self) -> bool:
        return bool(self.revision or self.refusal)

    @property
    def file_names(self) -> tuple[str, ...]:
        return (ORIGINAL, *revision_files(self.revision)) if self.revision else (ORIGINAL,)


class Swept(NamedTuple):
    due: list[str]
    """Uploads to delete: expired, unfinished or without files."""
    unlisted: int
    """Folders that the store has no row for."""


class Uploads:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.files = DatabaseFiles(database) if settings.database_url else FolderFiles(settings.data_dir / "uploads")

    def not_found(self) -> NotFoundError:
        return NotFoundError(
            "There is no table at this address. It was deleted, it has expired, or the link is incomplete. "
            "Upload it again.",
            field="dataset",
        )

    def find(self, upload_id: str) -> Upload:
        if not UPLOAD_ID.fullmatch(upload_id) or not self.files.may_have(upload_id):
            raise self.not_found()
        with self.database.reading() as store:
            found = store.execute(uploads.select().filter_by(id=upload_id)).mappings().first()
        if found is None or found["expires"] <= time.time():
            raise self.not_found()
        return Upload(**found)

    def add(self, file: IO[bytes], name: str, *, of_course: bool = False) -> Upload:
        """Keep a file's bytes. Until `record_table` or `record_refusal`, the upload counts as unfinished."""
        upload_id, now, size = secrets.token_hex(16), time.time(), file.seek(0, os.SEEK_END)
        # A course's table gets its real expiry when the course is stored.
        expires = now + (ABANDONED_SECONDS if of_course else self.settings.upload_days * DAY_SECONDS)
        row = {"id": upload_id, "name": name, "created": now, "expires": expires, "of_course": of_course}
        with self.database.writing(QUOTA_LOCK) as store:
            self.check_quota(store, size, of_course=of_course)
            store.execute(uploads.insert().values(file_bytes=size, **row))
        try:
            self.files.begin(upload_id)
            self.write(upload_id, ORIGINAL, file)
        except StorageError:
            self.discard(upload_id)
            raise
        return self.find(upload_id)

    def write(self, upload_id: str, name: str, content: IO[bytes]) -> int:
        """The file is safe when this returns its size."""
        size = content.seek(0, os.SEEK_END)
        content.seek(0)
        try:
            self.files.write(upload_id, name, content, size)
        except sa.exc.IntegrityError:
            raise self.not_found() from None
        return size

    def record_table(self, upload_id: str, revision: str, size: int, options: str) -> None:
        """Switch to a revision whose files are complete, and remove the one before."""
        with self.database.writing(QUOTA_LOCK) as store:
            old = store.execute(uploads.select().filter_by(id=upload_id)).first()
            if old is None:
                raise self.not_found()
            self.check_quota(store, size - old.table_bytes, of_course=old.of_course)
            new = {"revision": revision, "table_bytes": size, "options": options, "refusal": None}
            store.execute(uploads.update().filter_by(id=upload_id).values(new))
        if old.revision:
            self.remove_revision(upload_id, old.revision)

    def record_refusal(self, upload_id: str, message: str, options: str) -> None:
        with self.database.writing(QUOTA_LOCK) as store:
            store.execute(
                uploads.update().filter_by(id=upload_id, revision=None).values(refusal=message, options=options)
            )

    def remove_revision(self, upload_id: str, revision: str) -> None:
        """Unless it is the current one: a commit can take effect although its answer is lost."""
        with suppress(StorageError, NotFoundError):
            for name in revision_files(revision) if self.find(upload_id).revision != revision else ():
                self.files.remove(upload_id, name)

    def delete(self, upload_id: str) -> None:
        if not UPLOAD_ID.fullmatch(upload_id):
            raise self.not_found()
        # Files first: on a full disk, that makes the room that the store needs to forget the row.
        self.files.remove_all(upload_id)
        with self.database.writing(QUOTA_LOCK, news=("upload", upload_id), erase=True) as store:
            store.execute(uploads.delete().filter_by(id=upload_id))

    def discard(self, upload_id: str) -> None:
        """Delete what can be deleted now. The sweep takes the rest."""
        with suppress(StorageError):
            self.delete(upload_id)

    def all(self) -> list[Upload]:
        with self.database.reading() as store:
            return [Upload(**row) for row in store.execute(uploads.select()).mappings()]

    def sweep(self, *, starting: bool) -> Swept:
        """Remove stray files, and say what else was found.

        An unfinished upload or a stray file may still be on its way, here or in another server, so it gets some time.
        """
        now = time.time()
        abandoned = now if starting and self.database.is_alone() else now - ABANDONED_SECONDS
        if starting or self.database.damage:
            self.database.verify()
        with_files, listed = self.files.uploads(), self.all()
        # Looked for again, because an upload may have been deleted since its files were listed.
        unlisted = len((with_files - {upload.id for upload in listed}) & self.files.uploads())
        due = []
        for upload in listed:
            finished = upload.id in with_files and upload.is_finished
            if upload.expires <= now or (not finished and upload.created <= abandoned):
                due.append(upload.id)
                continue
            for name, written in self.files.written(upload.id).items():
                if name not in upload.file_names and written <= abandoned:
                    self.files.remove(upload.id, name)
        return Swept(due, unlisted)

    def check_quota(self, store: sa.Connection, more: int, *, of_course: bool) -> None:
        """Courses have a quota of their own, so that a class's uploads cannot keep its teacher from setting work."""
        sizes = sa.select(sa.func.sum(uploads.c.file_bytes + uploads.c.table_bytes))
        used = store.scalar(sizes.where(uploads.c.of_course == of_course)) or 0
        if of_course:
            used += store.scalar(sa.select(sa.func.sum(courses.c.size))) or 0
            if used + more > self.settings.course_quota_mb * MB:
                raise StorageError(
                    f"This course does not fit in the {self.settings.course_quota_mb:,} MB kept for all courses. "
                    "Delete one that you no longer need, use smaller tables, or ask whoever runs the lab for more room."
                )
        elif more > 0 and used + more > self.settings.upload_quota_mb * MB:
            raise no_room(f"This table does not fit in the {self.settings.upload_quota_mb:,} MB kept for all uploads")
