"""The long-lived parts of one running lab, and the work that they do in the background."""

import asyncio
import gc
import threading
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

from leaklab.datasets.builtin import BUILT_IN
from leaklab.lab.access import C, require
from leaklab.lab.course.courses import Courses
from leaklab.lab.course.warm_up import read_first_results, warm_up
from leaklab.lab.homework.callers import homework_caller
from leaklab.lab.homework.service import HomeworkService
from leaklab.lab.jobs.process import release_memory
from leaklab.lab.jobs.runner import Runner
from leaklab.lab.lti.sender import MarkSender
from leaklab.lab.lti.tool import LtiTool
from leaklab.lab.rooms.callers import RoomCaller, room_caller
from leaklab.lab.rooms.service import RoomService
from leaklab.lab.rooms.storage import RoomStorage
from leaklab.lab.settings import Settings
from leaklab.lab.store import database_for
from leaklab.lab.store.database import News, StorageError
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.tables.catalog import Catalog
from leaklab.lab.uploads.manager import UploadManager

THREADS = 40
"""Python's default of six on two cores would all be taken by one room's writers while they wait for its lock."""


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = database_for(settings)
        self.catalog = Catalog(settings, self.database)
        self.runner = Runner(settings, self.catalog)
        self.uploads = UploadManager(self.runner)
        self.courses = Courses(self.runner)
        room_storage = RoomStorage(self.database, settings.room_hours, self.courses.get_in_thread)
        self.rooms = RoomService(room_storage, self.runner, self.courses)
        self.homework = HomeworkService(self.database, self.runner, self.courses)
        self.lti = LtiTool(self.homework.classes)
        self.closing = asyncio.Event()
        """Set when the server is told to stop. Event streams end then, or they would hold it up."""

    async def identify(self, role: type[C], code: str, token: str | None) -> C:
        """Who holds this token. Raises for an unknown code, a missing or foreign token, and another role's."""
        if issubclass(role, RoomCaller):
            return require(await room_caller(self.rooms, tidy_code(code), token), role)
        return require(await homework_caller(self.homework, tidy_code(code), token), role)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        for name in BUILT_IN:
            self.catalog.info(name)
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
        self.database.loop_thread = threading.get_ident()
        if self.settings.first_results:
            self.runner.cache.first_results = read_first_results(self.settings.first_results)
        await self.runner.start()
        release_memory()
        # Keeps full collections short: they would otherwise walk all of pandas and scikit-learn, and stall requests.
        gc.freeze()
        background = [asyncio.create_task(warm_up(self.runner))] if self.settings.warm_up else []
        await self.uploads.sweep(starting=True)
        with suppress(StorageError):
            await self.lti.look_for_platforms()
        sweepers = self.uploads, self.rooms, self.courses, self.homework
        background += [asyncio.create_task(sweeper.keep_sweeping()) for sweeper in sweepers]
        background.append(asyncio.create_task(MarkSender(self.lti, self.homework.storage).keep_sending()))
        background.append(asyncio.create_task(self._follow_other_replicas()))
        try:
            yield
        finally:
            for task in background:
                task.cancel()
            await self.runner.stop()
            self.database.close()

    async def _follow_other_replicas(self) -> None:
        loop, heard = asyncio.get_running_loop(), asyncio.Queue[str | None]()

        def act(news: News | None) -> None:
            kind, name = news or ("all", "")
            if kind == "room":
                self.rooms.broadcast.changed(name)
            elif kind == "upload":
                heard.put_nowait(name)
            else:
                self.rooms.broadcast.all_changed()
                heard.put_nowait(None)

        def hear(news: News | None) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(act, news)

        self.database.listen(hear)
        while True:
            upload_id = await heard.get()
            with suppress(StorageError):
                await (self.runner.forget(upload_id) if upload_id else self.uploads.sweep())
