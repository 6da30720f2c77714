"""The life of an upload: taken in, read, read again, and deleted on request or when its time is up."""

import asyncio
import logging
import os
import re
import secrets
from typing import BinaryIO, Literal

from pydantic import BaseModel, Field

from leaklab.datasets.builtin import BUILT_IN
from leaklab.datasets.derived import MARK, parts
from leaklab.datasets.reading import ReadOptions
from leaklab.datasets.reading.limits import check_bytes
from leaklab.errors import ForbiddenError, LabError
from leaklab.lab.jobs.job import Computing, Context, Job
from leaklab.lab.jobs.runner import Runner
from leaklab.lab.store.database import StorageError
from leaklab.lab.store.files import UPLOAD_ID
from leaklab.lab.store.sqlite import FILE_NAME
from leaklab.lab.store.uploads import DAY_SECONDS, Upload
from leaklab.lab.tables.uploaded import About, first_rows
from leaklab.lab.uploads.table_jobs import ReadUpload
from leaklab.words import count, shorten


class StoreHealth(BaseModel):
    state: Literal["ok", "damaged", "unusable"] = "ok"
    detail: str | None = Field(None, description="The cause and the way out.")


log = logging.getLogger("leaklab")

SWEEP_SECONDS = 300


class DescribeTable(Job[About]):
    """For a table with no stored description: a built-in or a derived one."""

    dataset: str

    def datasets(self) -> set[str]:
        return {self.dataset}

    def compute(self, context: Context) -> About:
        dataset = context.dataset(self.dataset)
        return About(info=dataset.info, preview=first_rows(dataset.frame))


class KeptUnread(LabError):
    """The file was refused for a reason that a reading option can mend, so it is kept."""

    def __init__(self, upload_id: str, cause: LabError) -> None:
        super().__init__(cause.message, field=cause.field, value=cause.value)
        self.upload_id = upload_id


class UploadManager:
    def __init__(self, runner: Runner) -> None:
        self.runner, self.settings = runner, runner.settings
        self.uploads = runner.catalog.uploaded.uploads
        self.store_health = StoreHealth()
        """As the last sweep found it."""

    def check_open(self) -> None:
        if not self.settings.uploads:
            raise ForbiddenError(
                "Uploads are turned off on this server. Use a built-in data set, or run Leak Lab on your own computer."
            )

    async def find(self, name: str) -> Upload | None:
        """None for a built-in set. Of two joined uploads, the one that expires first."""
        uploads = [await asyncio.to_thread(self.uploads.find, part) for part in parts(name) if part not in BUILT_IN]
        return min(uploads, key=lambda upload: upload.expires, default=None)

    async def find_upload(self, name: str) -> Upload:
        if MARK in name:
            raise ForbiddenError("This table is made from others. Change or delete those, each by its own id.")
        if (upload := await self.find(name)) is None:
            raise ForbiddenError(f"“{name}” is built in, so it cannot be changed or deleted. Give an upload's id.")
        if upload.of_course:
            raise ForbiddenError("This table belongs to a course, so it cannot be changed or deleted by itself.")
        return upload

    async def about(self, name: str, compute: Computing) -> About:
        if name in BUILT_IN or MARK in name:
            return await compute(DescribeTable(dataset=name))
        return await asyncio.to_thread(self.runner.catalog.uploaded.about, name)

    async def add(self, file: BinaryIO, file_name: str, options: ReadOptions, compute: Computing, owner: str) -> str:
        self.check_open()
        check_bytes(file.seek(0, os.SEEK_END))
        upload = await asyncio.to_thread(self.uploads.add, file, _title(file_name), owner=owner)
        try:
            await self.read(upload, options, compute)
        except BaseException as error:
            if isinstance(error, LabError) and error.field in ReadOptions.model_fields:
                await asyncio.to_thread(self.uploads.record_refusal, upload.id, error.message, _json(options))
                raise KeptUnread(upload.id, error) from None
            await asyncio.to_thread(self.uploads.discard, upload.id)
            raise
        return upload.id

    async def read(self, upload: Upload, options: ReadOptions, compute: Computing) -> None:
        """If this fails, the table stays as it was last read."""
        revision = secrets.token_hex(8)
        job = ReadUpload(upload=upload.id, options=options, revision=revision, file_bytes=upload.file_bytes)
        try:
            await compute(job)
            await asyncio.to_thread(self.uploads.record_table, upload.id, revision, _json(options))
        except Exception:
            await asyncio.to_thread(self.uploads.remove_revision, upload.id, revision)
            raise
        if upload.revision:
            await self.runner.forget(upload.id)

    async def delete(self, upload_id: str) -> None:
        # Results go first, so that a crash cannot orphan them, and again after, for any that came in between.
        await self.runner.forget(upload_id)
        await asyncio.to_thread(self.uploads.delete, upload_id)
        await self.runner.forget(upload_id)

    async def sweep(self, *, starting: bool = False) -> None:
        """Delete what is due, and note how the store is."""
        health = StoreHealth()
        try:
            swept = await asyncio.to_thread(self.uploads.sweep, starting=starting)
            for upload_id in swept.due:
                await self.delete(upload_id)
            await self._forget_what_is_gone()
            if swept.unlisted:
                health = StoreHealth(state="damaged", detail=_unlisted_words(swept.unlisted))
        except StorageError as error:
            health = StoreHealth(state="unusable", detail=error.message)
        if health.detail and health != self.store_health:
            log.warning("Old uploads could not all be cleared away. %s", health.detail)
        self.store_health = health

    async def _forget_what_is_gone(self) -> None:
        """A replica that was down, or cut off, has not heard of every deletion."""
        cached = {found for owner in await self.runner.cache.owners() for found in UPLOAD_ID.findall(owner)}
        for upload_id in cached - {upload.id for upload in await asyncio.to_thread(self.uploads.all)}:
            await self.runner.forget(upload_id)

    async def keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(max(1, min(SWEEP_SECONDS, self.settings.upload_days * DAY_SECONDS)))
            await self.sweep()


def _unlisted_words(files: int) -> str:
    return (
        f"The store, {FILE_NAME}, has no record of {count(files, 'file')} in uploads, so it was lost or replaced. "
        "They are kept. Stop the lab, then restore the store from a backup or empty that folder."
    )


def _title(file_name: str) -> str:
    own = re.split(r"[/\\]", file_name)[-1]
    own = "".join(filter(str.isprintable, own)).strip()
    return (own if len(own) <= 80 else shorten(own, 70) + own[-10:]) or "Your table"


def _json(options: ReadOptions) -> str:
    return options.model_dump_json(exclude_none=True)
