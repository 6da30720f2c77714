"""Streams how far the work behind a waiting request has come."""

import asyncio
from collections.abc import AsyncIterable

from fastapi import APIRouter
from fastapi.sse import EventSourceResponse, ServerSentEvent

from leaklab.lab.web.dependencies import AppServices

router = APIRouter()

PROGRESS_SECONDS = 0.25
MOST_SECONDS = 600


@router.get("/progress/{ticket}", response_class=EventSourceResponse)
async def progress(ticket: str, services: AppServices) -> AsyncIterable[ServerSentEvent]:
    """The page that made up the ticket closes this stream when its request is answered. It starts no work."""
    for _ in range(int(MOST_SECONDS / PROGRESS_SECONDS)):
        if services.closing.is_set():
            return
        yield ServerSentEvent(data=services.runner.standing(ticket))
        await asyncio.sleep(PROGRESS_SECONDS)
