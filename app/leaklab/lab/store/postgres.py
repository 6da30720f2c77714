"""The store in PostgreSQL, which any number of replicas can share."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict

from leaklab.lab.store.database import OUT_OF_REACH, Database, News, StorageError

log = logging.getLogger("leaklab")

CHANNEL = "leaklab"
CONNECTIONS = 8
RECONNECT_SECONDS = 0.5
PATIENCE = {"connect_timeout": 3, "keepalives_idle": 10, "keepalives_interval": 2, "tcp_user_timeout": 10_000}
"""So that a database that has vanished is noticed in seconds. The address can override each."""


class PostgresDatabase(Database):
    def __init__(self, url: str) -> None:
        super().__init__()
        try:
            self._address: dict[str, Any] = PATIENCE | conninfo_to_dict(url)
        except psycopg.ProgrammingError:
            # Its message would quote the address, and so the password.
            raise StorageError(
                "The database address cannot be read. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
                "with any @, / or % in the password percent-encoded."
            ) from None
        self._closed = threading.Event()

    def listen(self, hear: Callable[[News | None], None]) -> None:
        threading.Thread(target=self._keep_listening, args=[hear], name="listener", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        super().close()

    def _keep_listening(self, hear: Callable[[News | None], None]) -> None:
        while not self._closed.is_set():
            try:
                with psycopg.connect(autocommit=True, **self._address) as connection:
                    connection.execute(f"LISTEN {CHANNEL}")
                    self.outage = None
                    hear(None)
                    while not self._closed.is_set():
                        for notice in connection.notifies(timeout=1):
                            kind, _, name = notice.payload.partition(" ")
                            hear((kind, name))
            except psycopg.Error as error:
                self._explain(error)
                self._closed.wait(RECONNECT_SECONDS)

    def _make_engine(self) -> sa.Engine:
        return sa.create_engine(
            "postgresql+psycopg://",
            creator=lambda: psycopg.connect(**self._address),
            pool_size=CONNECTIONS,
            max_overflow=0,
            pool_timeout=10,
            pool_pre_ping=True,
            pool_use_lifo=True,
        )

    @contextmanager
    def _transaction(self, engine: sa.Engine, lock: str | None) -> Iterator[sa.Connection]:
        with engine.begin() as connection:
            if lock is None:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            else:
                # Each later statement must see what the last holder of the lock wrote.
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtextextended(ascii(lock), 0))))
            yield connection

    def _announce(self, connection: sa.Connection, news: News) -> None:
        connection.execute(sa.select(sa.func.pg_notify(CHANNEL, " ".join(news))))

    def _explain(self, error: BaseException) -> StorageError | None:
        if isinstance(error, psycopg.IntegrityError | psycopg.DataError | OSError):
            return None
        cause = " ".join(str(error).split()[:40])
        # A password with a bare @ in it spills into the host's name.
        for secret in (self._address.get("password"), str(self._address.get("host", "")).rpartition("@")[0]):
            cause = cause.replace(str(secret), "…") if secret else cause
        if self.outage is None:
            log.warning("The database cannot be used: %s", cause)
        self.outage = cause
        return StorageError(OUT_OF_REACH)
