"""Uploads: a row in the store for each, and a row for each of its files, which names the key of the bytes.

A file's row is made before its bytes and removed after them, and a reading counts only once the upload's row names it.
So a crash can leave only rows that nothing needs, which `sweep` removes. Bytes with no row mean that the store was
lost, and are never touched.
"""

import hashlib
import os
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, NamedTuple

import sqlalchemy as sa

from leaklab.errors import NotFoundError
from leaklab.lab.settings import Settings
from leaklab.lab.store.database import QUOTA_LOCK, Database, StorageError
from leaklab.lab.store.files import PIECE_BYTES, UPLOAD_ID, DatabaseFiles, FolderFiles
from leaklab.lab.store.quotas import check_quota, check_share
from leaklab.lab.store.tables import upload_files, uploads

ORIGINAL = "original"
ABANDONED_SECONDS = 3600
DAY_SECONDS = 86_400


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
    options: str
    """The reading options that the person set, as JSON."""
    revision: str | None
    """Names the files of the table as last read. None until a reading has worked."""
    refusal: str | None
    """Why the file could not be read, while there is no revision."""
    of_course: bool = False
    """It lasts as long as its course, counts towards the courses' quota, and cannot be changed by its id."""
    owner: str | None = None
    """Whose share of the quota it takes."""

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
    """Files that the store has no row for."""


class Uploads:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        folder = settings.data_dir / "uploads"
        self.files = DatabaseFiles(database) if settings.database_url else FolderFiles(database, folder)

    def not_found(self) -> NotFoundError:
        return NotFoundError(
            "There is no table at this address. It was deleted, it has expired, or the link is incomplete. "
            "Upload it again.",
            field="dataset",
        )

    def find(self, upload_id: str) -> Upload:
        if not UPLOAD_ID.fullmatch(upload_id) or not self.files.may_have_any():
            raise self.not_found()
        with self.database.reading() as store:
            found = store.execute(uploads.select().filter_by(id=upload_id)).mappings().first()
        if found is None or found["expires"] <= time.time():
            raise self.not_found()
        return Upload(**found)

    def add(self, file: IO[bytes], name: str, *, of_course: bool = False, owner: str | None = None) -> Upload:
        """Keep a file's bytes. Until `record_table` or `record_refusal`, the upload counts as unfinished."""
        key, size = _key_and_size(file)
        with self.database.writing(QUOTA_LOCK) as store:
            check_quota(store, self.settings, size, of_course=of_course)
            if owner:
                check_share(store, self.settings, owner, size)
            upload_id = self.begin(store, name, size, of_course=of_course, owner=owner)
            list_files(store, upload_id, [(ORIGINAL, key, size)])
        try:
            self.files.write(key, file, size)
        except StorageError:
            self.discard(upload_id)
            raise
        return self.find(upload_id)

    def begin(self, store: sa.Connection, name: str, size: int, *, of_course: bool, owner: str | None = None) -> str:
        """An unfinished upload. A course's table gets its real expiry when the course is stored."""
        upload_id, now = secrets.token_hex(16), time.time()
        expires = now + (ABANDONED_SECONDS if of_course else self.settings.upload_days * DAY_SECONDS)
        row = {"name": name, "created": now, "expires": expires, "of_course": of_course, "owner": owner}
        store.execute(uploads.insert().values(id=upload_id, file_bytes=size, **row))
        return upload_id

    def copy_for_course(self, source: Upload, names: Iterable[str]) -> str:
        """An unfinished upload that shares these files."""
        shared = sa.select(*upload_files.c["name", "key", "size"]).filter_by(upload=source.id)
        with self.database.writing(QUOTA_LOCK) as store:
            if not (files := store.execute(shared.where(upload_files.c.name.in_(names))).all()):
                raise self.not_found()
            upload_id = self.begin(store, source.name, source.file_bytes, of_course=True)
            list_files(store, upload_id, files)
        return upload_id

    def write(self, upload_id: str, name: str, content: IO[bytes]) -> None:
        """The file is safe when this returns."""
        key, size = _key_and_size(content)
        own = upload_files.c.upload == upload_id
        with self.database.writing(QUOTA_LOCK) as store:
            if (found := store.execute(uploads.select().filter_by(id=upload_id)).mappings().first()) is None:
                raise self.not_found()
            # A new reading takes the place of the last, so a table can be read again on a full lab.
            last = upload_files.c.name.in_((upload := Upload(**found)).file_names[1:])
            freed = store.scalar(sa.select(sa.func.sum(upload_files.c.size)).where(own, last)) or 0
            check_quota(store, self.settings, size - freed, of_course=upload.of_course)
            self._remove_files(store, own, upload_files.c.name == name)
            list_files(store, upload_id, [(name, key, size)])
        try:
            self.files.write(key, content, size)
        except FileNotFoundError:
            raise self.not_found() from None

    def read(self, upload_id: str, name: str) -> bytes:
        """Raises an OSError if it is gone."""
        with self.database.reading() as store:
            key = store.scalar(sa.select(upload_files.c.key).filter_by(upload=upload_id, name=name))
        if key is None:
            raise FileNotFoundError
        return self.files.read(key)

    def record_table(self, upload_id: str, revision: str, options: str) -> None:
        """Switch to a revision whose files are complete, and remove the one before."""
        with self.database.writing(QUOTA_LOCK) as store:
            old = store.execute(uploads.select().filter_by(id=upload_id)).first()
            if old is None:
                raise self.not_found()
            new = {"revision": revision, "options": options, "refusal": None}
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
        with suppress(StorageError), self.database.writing(QUOTA_LOCK) as store:
            if store.scalar(sa.select(uploads.c.revision).filter_by(id=upload_id)) != revision:
                names = upload_files.c.name.in_(revision_files(revision))
                self._remove_files(store, upload_files.c.upload == upload_id, names)

    def delete(self, upload_id: str) -> None:
        if not UPLOAD_ID.fullmatch(upload_id):
            raise self.not_found()
        with self.database.writing(QUOTA_LOCK, news=("upload", upload_id), erase=True) as store:
            self._remove_files(store, upload_files.c.upload == upload_id)
            store.execute(uploads.delete().filter_by(id=upload_id))

    def _remove_files(self, store: sa.Connection, *which: sa.ColumnElement[bool]) -> None:
        """With the bytes that no other row names. Those go before the commit, which on a full disk needs their room."""
        keys = set(store.scalars(upload_files.delete().where(*which).returning(upload_files.c.key)))
        for key in keys - set(store.scalars(sa.select(upload_files.c.key).where(upload_files.c.key.in_(keys)))):
            self.files.remove(key, store)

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
        before = self.files.keys()
        with self.database.reading() as store:
            listed = {row["id"]: Upload(**row) for row in store.execute(uploads.select()).mappings()}
            files = store.execute(upload_files.select()).all()
        # Listed twice, because an upload may come or go in between.
        after, known = self.files.keys(), {file.key.partition("/")[0] for file in files}
        unlisted = len({key.partition("/")[0] for key in before & after} - known)
        present = before | after
        whole = {
            one.upload for one in files if one.name == ORIGINAL and (one.key in present or one.written > abandoned)
        }
        due = [
            upload.id
            for upload in listed.values()
            if upload.expires <= now
            or (upload.created <= abandoned and not (upload.is_finished and upload.id in whole))
        ]
        for file in files:
            if (
                listed[file.upload].is_finished
                and file.name not in listed[file.upload].file_names
                and file.written <= abandoned
            ):
                self.remove_revision(file.upload, file.name.partition(".")[0])
        self.files.remove_unfinished(abandoned)
        return Swept(due, unlisted)


def list_files(store: sa.Connection, upload_id: str, files: Iterable[tuple[str, str, int]]) -> None:
    """Each is a name, a key and a size."""
    if rows := [{"name": name, "key": key, "size": size} for name, key, size in files]:
        store.execute(upload_files.insert().values(upload=upload_id, written=time.time()), rows)


def _key_and_size(content: IO[bytes]) -> tuple[str, int]:
    size, digest = content.seek(0, os.SEEK_END), hashlib.sha256()
    content.seek(0)
    while piece := content.read(PIECE_BYTES):
        digest.update(piece)
    content.seek(0)
    return digest.hexdigest(), size
