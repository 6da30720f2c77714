"""Runs a coroutine from a test."""

import asyncio
from concurrent.futures import ThreadPoolExecutor


def awaited(coroutine):
    """In a thread, because the browser's driver keeps an event loop running in this one."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, coroutine).result()
