"""Teachers' courses: loaded, copied for a room or an assignment, and deleted. A course's id is its owner's secret."""

import asyncio
import io
import re
import secrets
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from cachetools import LRUCache

from leaklab.datasets.reading import ReadOptions
from leaklab.errors import BusyError, LabError, NotFoundError, RecipeError
from leaklab.lab.course.built_in import find_challenge
from leaklab.lab.course.challenges import Challenge
from leaklab.lab.course.course import KEY_MARK, Course
from leaklab.lab.course.files.checks import Objection, Review
from leaklab.lab.course.files.faults import CourseError, Remark
from leaklab.lab.course.files.packing import pack, unpack
from leaklab.lab.course.files.reading import Manuscript, read_course
from leaklab.lab.jobs.job import Computing
from leaklab.lab.jobs.runner import Runner
from leaklab.lab.store.courses import CourseRows, StoredCourse
from leaklab.lab.store.uploads import DAY_SECONDS, ORIGINAL
from leaklab.lab.uploads.table_jobs import ReadUpload

SWEEP_SECONDS = 300
KEPT_IN_MEMORY = 32


class CourseFile(NamedTuple):
    name: str
    """Only letters, digits and dashes, and so safe in a header."""
    media_type: str
    content: bytes


class Courses:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._settings, self._catalog = runner, runner.settings, runner.catalog
        self._uploads = runner.catalog.uploaded.uploads
        self._rows = CourseRows(self._uploads)
        self._parsed: LRUCache[str, Course] = LRUCache(KEPT_IN_MEMORY)
        self._lock = threading.Lock()

    async def load(self, content: bytes, name: str, compute: Computing) -> str:
        """Checks a file, and stores it as a new course. After a CourseError nothing is stored."""
        manuscript = await asyncio.to_thread(lambda: read_course(unpack(content, name)))
        async with self._new_tables() as tables:
            await self._read_tables(manuscript, tables, compute)
            await self._catalog.look_up(*tables.values())
            review = await asyncio.to_thread(
                lambda: Review(manuscript, manuscript.course.on_tables(tables), self._catalog)
            )
            for section, job in review.due:
                try:
                    review.note(section, job.item, *(await compute(job)).all)
                except RecipeError as error:
                    # It ran out of time or memory. The items after it might each take as long.
                    review.note(section, job.item, Objection(within="", message=error.message))
                    break
            warnings = [remark.model_dump() for remark in review.conclude()]
            expires = time.time() + self._settings.course_days * DAY_SECONDS
            as_json = manuscript.course.model_dump_json()
            return await asyncio.to_thread(self._rows.add, as_json, manuscript.texts, tables, warnings, expires)

    async def _read_tables(self, manuscript: Manuscript, tables: dict[str, str], compute: Computing) -> None:
        faults = []
        for path, content in manuscript.tables.items():
            if not self._settings.uploads:
                faults.append(Remark(file=path, message="This server takes no tables. Use a built-in data set."))
                continue
            upload = await asyncio.to_thread(self._uploads.add, io.BytesIO(content), path, of_course=True)
            tables[path], revision = upload.id, secrets.token_hex(8)
            job = ReadUpload(upload=upload.id, options=ReadOptions(), revision=revision, file_bytes=len(content))
            try:
                await compute(job)
                await asyncio.to_thread(self._uploads.record_table, upload.id, revision, "{}")
            except BusyError:
                raise
            except LabError as error:
                faults.append(Remark(file=path, message=error.message))
        if faults:
            raise CourseError(faults)

    @asynccontextmanager
    async def _new_tables(self) -> AsyncIterator[dict[str, str]]:
        """Tables for a course that is not stored yet. After a crash, they soon expire."""
        tables: dict[str, str] = {}
        try:
            yield tables
        except BaseException:
            for upload_id in tables.values():
                await asyncio.to_thread(self._uploads.discard, upload_id)
            raise

    async def get(self, course_id: str) -> Course:
        return await asyncio.to_thread(self.get_in_thread, course_id)

    def get_in_thread(self, course_id: str) -> Course:
        """It asks the store each time, so that a deletion shows at once in every replica."""
        self._rows.id_of(id=course_id)
        with self._lock:
            course = self._parsed.get(course_id)
        if course is None:
            stored = self._rows.find(course_id)
            course = Course.model_validate_json(stored.content).on_tables(stored.tables)
            course = course.model_copy(update={"handle": stored.handle})
            with self._lock:
                self._parsed[course_id] = course
        return course

    async def stored(self, course_id: str) -> StoredCourse:
        return await asyncio.to_thread(self._rows.find, course_id)

    async def challenge(self, key: str) -> Challenge:
        """A built-in challenge or a teacher's, by `Course.challenge_key`. What comes back has that key as its id."""
        handle, mark, name = key.partition(KEY_MARK)
        if not mark:
            return find_challenge(key)
        with suppress(NotFoundError, KeyError):
            course = await self.get(await asyncio.to_thread(self._rows.id_of, handle=handle))
            return course.challenges[name].model_copy(update={"id": key})
        raise NotFoundError(
            "There is no challenge at this address. Its room or homework has ended, or the link is incomplete.",
            field="challenge",
        )

    async def copy(self, course_id: str, expires: float) -> str:
        """The copy shares only its tables' bytes, so nothing that happens to the original reaches it."""
        stored = await self.stored(course_id)
        async with self._new_tables() as tables:
            for path, upload_id in stored.tables.items():
                tables[path] = await asyncio.to_thread(self._catalog.uploaded.copy_for_course, upload_id)
            return await asyncio.to_thread(
                self._rows.add, stored.content, stored.texts, tables, stored.warnings, expires
            )

    @asynccontextmanager
    async def own_copy(self, course_id: str | None, expires: float) -> AsyncIterator[str | None]:
        """A copy for the room or assignment that the block stores. If that is refused, the copy goes too."""
        copy = None if course_id is None else await self.copy(course_id, expires)
        try:
            yield copy
        except LabError:
            if copy:
                await self.delete(copy)
            raise

    async def keep_until(self, course_id: str | None, expires: float) -> None:
        """A room's or an assignment's copy, if it has one, lasts as long as it does."""
        if course_id:
            await asyncio.to_thread(self._rows.set_expiry, course_id, expires)

    async def delete(self, course_id: str) -> None:
        """With its tables and their results."""
        for upload_id in await asyncio.to_thread(self._rows.delete, course_id):
            await self._runner.forget(upload_id)
        with self._lock:
            self._parsed.pop(course_id, None)

    async def file(self, course_id: str) -> CourseFile:
        """Its files as the teacher wrote them, comments included."""
        stored, course = await self.stored(course_id), await self.get(course_id)
        name = "-".join(re.findall(r"[a-z0-9]+", course.title.lower()))[:60] or "course"
        files = {path: text.encode() for path, text in stored.texts.items()}
        if len(files) == 1 and not stored.tables:
            return CourseFile(f"{name}.yaml", "application/yaml", *files.values())
        for path, upload_id in stored.tables.items():
            try:
                files[path] = await asyncio.to_thread(self._uploads.read, upload_id, ORIGINAL)
            except OSError:
                raise self._uploads.not_found() from None
        return CourseFile(f"{name}.zip", "application/zip", await asyncio.to_thread(pack, files))

    async def keep_sweeping(self) -> None:
        """An expired course's tables go with the other expired uploads."""
        while True:
            with suppress(BusyError):
                await asyncio.to_thread(self._rows.delete_expired)
            await asyncio.sleep(SWEEP_SECONDS)
