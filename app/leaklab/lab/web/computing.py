"""How a route gets a job's result: on behalf of one browser, and only for as long as it waits."""

import asyncio
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from starlette.requests import ClientDisconnect

from leaklab.datasets.builtin import BUILT_IN
from leaklab.lab.jobs.job import Job, T
from leaklab.lab.web.cookies import TICKET_HEADER, client_name
from leaklab.lab.web.dependencies import services_of
from leaklab.lab.web.middleware.responses import SHARED
from leaklab.lab.web.rendering import is_partial

PATIENCE_SECONDS = 2.5
"""A browser that opens a page waits this long before it is shown progress instead."""
HANDOVER_SECONDS = 6
"""The job then lives this long, for the progress page to take it over."""


class StillWorking(Exception):
    """The page is not ready, and the browser should be told so."""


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
        return [job.parse(body) for job, body in zip(jobs, await self._answers(list(jobs)), strict=True)]

    async def json(self, job: Job[Any]) -> Response:
        """The result as the worker wrote it, with no second parse."""
        response = Response((await self._answers([job]))[0], media_type="application/json")
        self.share()
        return response

    def would_be_slow(self, job: Job[Any]) -> bool:
        """Raises what running the job would refuse at once."""
        return self._runner.would_be_slow(job)

    def would_wait(self, job: Job[Any]) -> bool:
        return self._runner.would_wait(job)

    @property
    def can_ask_again(self) -> bool:
        """A page can be shown unfinished: its script then asks for the rest."""
        return is_partial(self.request) or is_navigation(self.request)

    def share(self) -> None:
        """Say that the response depends on the request alone, so that everyone may be served a kept copy.

        Nothing that was computed from an upload is ever shared.
        """
        self.request.scope[SHARED] = not self._private

    async def _answers(self, jobs: list[Job[Any]]) -> list[bytes]:
        self._private = self._private or any(not job.cached or job.datasets() - BUILT_IN.keys() for job in jobs)
        ticket = self.request.headers.get(TICKET_HEADER, "")[:64]
        tasks = [asyncio.create_task(self._runner.answer(job, self.client, ticket)) for job in jobs]
        work = asyncio.gather(*tasks)
        work.add_done_callback(lambda done: done.cancelled() or done.exception())
        gone = asyncio.create_task(self._until_disconnect())
        opening_page = is_navigation(self.request) and "/api/" not in self.request.scope["path"]
        linger = 0
        try:
            either: list[asyncio.Future[Any]] = [work, gone]
            await asyncio.wait(
                either, timeout=PATIENCE_SECONDS if opening_page else None, return_when="FIRST_COMPLETED"
            )
            if work.done():
                return work.result()
            if gone.done():
                raise ClientDisconnect
            linger = HANDOVER_SECONDS
            raise StillWorking
        finally:
            gone.cancel()
            for task in tasks:
                if not task.done():
                    asyncio.get_running_loop().call_later(linger, task.cancel)

    async def _until_disconnect(self) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass


async def _computer(request: Request) -> JobClient:
    return JobClient(request)


Compute = Annotated[JobClient, Depends(_computer)]
