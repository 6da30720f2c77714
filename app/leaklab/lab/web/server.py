"""Serves the app with uvicorn, says where, and stops within seconds when told to."""

import gc
import logging
import signal
import socket
import sys
from contextlib import closing, suppress
from typing import TYPE_CHECKING

import uvicorn

from leaklab.lab.jobs.forking import begin_preloading
from leaklab.lab.settings import Settings
from leaklab.lab.store import database_for, saying_why
from leaklab.lab.store.database import StorageError
from leaklab.lab.web.addresses import welcome

if TYPE_CHECKING:
    from leaklab.lab.services import Services

GRACE_SECONDS = 4
KEEP_ALIVE_SECONDS = 30
"""Longer than a student's pause between clicks, so that connections are reused."""
OPEN_FILES = 16_384
THREAD_TURN_SECONDS = 0.0005
"""A query's thread waits this long for a busy event loop after every call, while it holds the store's lock."""


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, services: "Services") -> None:
        super().__init__(config)
        self.services = services

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            print(welcome(self.services.settings, self.servers[0].sockets[0].getsockname()[1]), flush=True)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.services.closing.set()
        self.services.rooms.broadcast.close()
        self.services.runner.close_in(GRACE_SECONDS - 1)
        await super().shutdown(sockets)


def _allow_many_connections() -> None:
    """A hall of browsers needs more than the usual 256 or 1,024 open files."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (max(soft, min(OPEN_FILES, hard if hard > 0 else OPEN_FILES)), hard)
            )


def _listen(settings: Settings) -> socket.socket:
    """Bound before the workers start, so that a taken port is reported at once."""
    listener = socket.socket(socket.AF_INET6 if ":" in settings.host else socket.AF_INET)
    try:
        if sys.platform != "win32":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        listener.bind((settings.host, settings.port))
    except OSError as error:
        sys.exit(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. Choose another --port or --host."
        )
    return listener


def _check_database(settings: Settings) -> None:
    """A folder that cannot be used stops only uploads and rooms. A wrong address is a mistake to hear of at once."""
    try:
        with closing(database_for(settings)) as database, saying_why(database):
            database.open()
    except StorageError as error:
        sys.exit(error.message)


def serve(settings: Settings) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", stream=sys.stdout)
    for library in ("alembic", "httpx"):
        logging.getLogger(library).setLevel(logging.WARNING)
    _allow_many_connections()
    sys.setswitchinterval(THREAD_TURN_SECONDS)
    listener = _listen(settings)
    if settings.database_url:
        _check_database(settings)
    begin_preloading()
    # The slow import comes last, beside the workers' own, and without pauses to look for garbage.
    gc.disable()
    from leaklab.lab.web.app import create_app

    app = create_app(settings)
    gc.enable()
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    # After stopping, uvicorn raises the signal again. That is a clean end, not a failure.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with suppress(KeyboardInterrupt):
        Server(config, app.state.services).run([listener])
