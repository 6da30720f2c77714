"""How a route gets a job's result: on behalf of one browser, and only for as long as it waits."""

import asyncio
import re
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from starlette.requests import ClientDisconnect

from leaklab.datasets.builtin import BUILT_IN
from leaklab.lab.jobs.job import Job, T
from leaklab.lab.jobs.split_run import SplitRun
from leaklab.lab.web.cookies import TICKET_HEADER, client_name
from leaklab.lab.web.dependencies import services_of
from leaklab.lab.web.middleware.responses import SHARED
from leaklab.lab.web.rendering import is_partial

PATIENCE_SECONDS = 2.5
"""A browser that opens a page waits this long before it is shown progress instead."""
HANDOVER_SECONDS = 6
"""The job then lives this long, for the progress page to take it over."""
PAUSE_SECONDS = 0.3
"""A page that can fill in waits this long for a whole run, and this long between one lot of dots and the next."""
NEXT_ASK_SECONDS = 1.5
"""Its run then lives this long, for the page's script to ask for more."""
NO_NEWS_SECONDS = 25
"""A page that has waited this long for more dots is told that there are none yet, before a proxy gives up on it."""
SHOWN_HEADER = "x-leaklab-shown"
"""How many splits the asking page shows already."""

Answers = list["asyncio.Task[bytes]"]


class StillWorking(Exception):
    """The page is not ready, and the browser should be told so."""


class NoNews(Exception):
    """The page that asks shows all that there is so far."""


def is_navigation(request: Request) -> bool:
    headers = request.headers
    return request.method == "GET" and "text/html" in headers.get("accept", "") and "hx-request-type" not in headers


class JobClient:
    """Read the request's body before using this: it listens on the same channel for a disconnect."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self._runner = services_of(request).runner
        self._private = False
        self.client = client_name(request)

    async def __call__(self, job: Job[T]) -> T:
        return job.parse((await self._answers([job]))[0])

    async def all(self, *jobs: Job[Any]) -> list[Any]:
        """Several jobs at once. Their results come back in the same order."""
        return [job.parse(body) for job, body in zip(jobs, await self._answers(jobs), strict=True)]

    async def so_far(self, *jobs: Job[Any], even_none: bool = False) -> list[Any]:
        """As `all`, but a run that takes long gives its first splits, if the page's script can ask for more.

        With `even_none`, a first answer does not wait even for those, and may be empty.
        """
        if not is_partial(self.request) and not is_navigation(self.request):
            return await self.all(*jobs)
        header = self.request.headers.get(SHOWN_HEADER, "")
        shown = int(header) if re.fullmatch("[0-9]{1,3}", header) else None
        runs: dict[int, SplitRun] = {}
        news = asyncio.Event()

        def hear(place: int, run: SplitRun) -> None:
            runs[place] = run
            news.set()

        def has_more() -> bool:
            further = {place for place, run in runs.items() if run.splits_in > (shown or 0)}
            return all(task.done() or place in further for place, task in enumerate(tasks))

        async def until_more() -> None:
            while not has_more():
                news.clear()
                await news.wait()

        async def enough() -> None:
            if shown:
                with suppress(TimeoutError):
                    await asyncio.wait_for(until_more(), NO_NEWS_SECONDS)
            # In a queue, a run's later splits come close together. Drawing the page once for them all costs less.
            await asyncio.sleep(PAUSE_SECONDS)
            if shown == 0 or (shown is None and not even_none):
                await until_more()

        tasks = self._start(jobs, hear)
        for task in tasks:
            task.add_done_callback(lambda _: news.set())
        if await self._wait(tasks, enough):
            return [job.parse(task.result()) for job, task in zip(jobs, tasks, strict=True)]
        self._private = True
        if not has_more():
            if shown:
                raise NoNews
            return []
        return [jobs[at].parse(task.result()) if task.done() else runs[at].so_far() for at, task in enumerate(tasks)]

    async def json(self, job: Job[Any]) -> Response:
        """The result as the worker wrote it, with no second parse."""
        response = Response((await self._answers([job]))[0], media_type="application/json")
        self.share()
        return response

    def would_be_slow(self, job: Job[Any]) -> bool:
        """Raises what running the job would refuse at once."""
        return self._runner.would_be_slow(job)

    def share(self) -> None:
        """Say that the response depends on the request alone, so that everyone may be served a kept copy.

        Nothing that was computed from an upload is ever shared, nor is a run that is not yet whole.
        """
        self.request.scope[SHARED] = not self._private

    async def _answers(self, jobs: Sequence[Job[Any]]) -> list[bytes]:
        tasks = self._start(jobs)
        await self._wait(tasks)
        return [task.result() for task in tasks]

    def _start(self, jobs: Sequence[Job[Any]], hear: Callable[[int, SplitRun], None] = lambda *_: None) -> Answers:
        self._private = self._private or any(not job.cached or job.datasets() - BUILT_IN.keys() for job in jobs)
        ticket = self.request.headers.get(TICKET_HEADER, "")[:64]
        return [
            asyncio.create_task(self._runner.answer(job, self.client, ticket, on_splits=partial(hear, place)))
            for place, job in enumerate(jobs)
        ]

    async def _wait(self, tasks: Answers, enough: Callable[[], Coroutine[Any, Any, None]] | None = None) -> bool:
        """True when all are done, and False when `enough` came first. What nobody will ask for again is dropped."""
        work = asyncio.gather(*tasks)
        work.add_done_callback(lambda done: done.cancelled() or done.exception())
        gone = asyncio.create_task(self._until_disconnect())
        early = [asyncio.create_task(enough())] if enough else []
        opening_page = is_navigation(self.request) and "/api/" not in self.request.scope["path"]
        linger = 0.0
        try:
            either: list[asyncio.Future[Any]] = [work, gone, *early]
            done, _ = await asyncio.wait(
                either, timeout=PATIENCE_SECONDS if opening_page else None, return_when="FIRST_COMPLETED"
            )
            if work.done():
                work.result()
                return True
            if gone.done():
                raise ClientDisconnect
            linger = HANDOVER_SECONDS if opening_page else NEXT_ASK_SECONDS
            if not done:
                raise StillWorking
            return False
        finally:
            for watcher in (gone, *early):
                watcher.cancel()
            for task in tasks:
                if not task.done():
                    asyncio.get_running_loop().call_later(linger, task.cancel)

    async def _until_disconnect(self) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass


async def _computer(request: Request) -> JobClient:
    return JobClient(request)


Compute = Annotated[JobClient, Depends(_computer)]
