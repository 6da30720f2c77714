"""One line a request. It shows the route and never the query, so no token, upload id or user's text is logged."""

import logging
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leaklab.lab.web.middleware.responses import SHARED

log = logging.getLogger("leaklab.access")


class AccessLog:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status = time.perf_counter(), 499

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, send_noting_status)
        finally:
            log.info("%s %s %d %.1f ms", scope["method"], _route(scope), status, 1000 * (time.perf_counter() - started))


def _route(scope: Scope) -> str:
    """A shared response is public, and so is its path. Any other path has its variable parts masked."""
    path: str = scope["path"]
    if scope.get(SHARED):
        return path
    if "route" not in scope:
        return "(no route)"
    for name, value in scope.get("path_params", {}).items():
        path = f"{{{name}}}".join(path.rsplit(str(value), 1))
    return path if path.isprintable() else "(no route)"
