"""Acts on what other replicas have changed in the store."""

import asyncio
from contextlib import suppress

from leaklab.store.database import News, StorageError
from leaklab.web.services import Services
from leaklab.web.upload_manager import UploadManager


async def follow_news(services: Services) -> None:
    loop, heard = asyncio.get_running_loop(), asyncio.Queue[str | None]()

    def act(news: News | None) -> None:
        kind, name = news or ("all", "")
        if kind == "room":
            services.classroom.broadcast.changed(name)
        elif kind == "upload":
            heard.put_nowait(name)
        else:
            services.classroom.broadcast.all_changed()
            heard.put_nowait(None)

    def hear(news: News | None) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(act, news)

    services.database.listen(hear)
    while True:
        upload_id = await heard.get()
        with suppress(StorageError):
            await (services.runner.forget(upload_id) if upload_id else UploadManager(services).sweep())
