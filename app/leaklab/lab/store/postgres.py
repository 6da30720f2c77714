"""The store in PostgreSQL, which any number of replicas can share."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakValueDictionary

import psycopg
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict

from leaklab.lab.store.database import DISK_FULL, MIGRATION_LOCK, OUT_OF_REACH, Database, News, StorageError

log = logging.getLogger("leaklab")

CHANNEL = "leaklab"
CONNECTIONS = 8
RECONNECT_SECONDS = 0.5
STALL_SECONDS = 5
"""PostgreSQL ends a writer that says nothing for this long, and so frees its lock. Others wait twice as long."""
PATIENCE = {"connect_timeout": 3, "keepalives_idle": 10, "keepalives_interval": 2, "tcp_user_timeout": 10_000}
"""So that a database that has vanished is noticed in seconds. The address can override each."""


class PostgresDatabase(Database):
    def __init__(self, url: str) -> None:
        super().__init__()
        try:
            self._address: dict[str, Any] = PATIENCE | conninfo_to_dict(url) | {"client_encoding": "UTF8"}
        except psycopg.ProgrammingError:
            # Its message would quote the address, and so the password.
            raise StorageError(
                "The database address cannot be read. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
                "with any @, / or % in the password percent-encoded."
            ) from None
        self._closed = threading.Event()
        self._turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._making_a_turn = threading.Lock()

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
            creator=self._connect,
            pool_size=CONNECTIONS,
            max_overflow=0,
            pool_timeout=10,
            pool_pre_ping=True,
            pool_use_lifo=True,
        )

    def _connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(**self._address)
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise StorageError(
                f"The database's encoding is {encoding}, which cannot hold every name. "
                "Make one with `createdb --encoding UTF8 --template template0 NAME`."
            )
        return connection

    @contextmanager
    def _transaction(self, engine: sa.Engine, lock: str | None) -> Iterator[sa.Connection]:
        if lock is None:
            with engine.begin() as connection:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield connection
            return
        with self._turn(lock), engine.begin() as connection:
            # Each later statement must see what the last holder of the lock wrote.
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
            limits = {"idle_in_transaction_session_timeout": STALL_SECONDS, "lock_timeout": 2 * STALL_SECONDS}
            if lock != MIGRATION_LOCK:
                connection.execute(
                    sa.select(*(sa.func.set_config(name, f"{most}s", True) for name, most in limits.items()))
                )
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtextextended(ascii(lock), 0))))
            yield connection

    @contextmanager
    def _turn(self, lock: str) -> Iterator[None]:
        """Those who want one lock wait here, so that together they take only one connection."""
        with self._making_a_turn:
            turn = self._turns.setdefault(lock, threading.Lock())
        if not turn.acquire(timeout=2 * STALL_SECONDS):
            raise StorageError(OUT_OF_REACH)
        try:
            yield
        finally:
            turn.release()

    def _announce(self, connection: sa.Connection, news: News) -> None:
        connection.execute(sa.select(sa.func.pg_notify(CHANNEL, " ".join(news))))

    def _explain(self, error: BaseException) -> StorageError | None:
        if isinstance(error, psycopg.IntegrityError | psycopg.DataError | OSError):
            return None
        if isinstance(error, psycopg.errors.DiskFull):
            self._was_full = True
            return StorageError(DISK_FULL)
        cause = " ".join(str(error).split()[:40])
        # A password with a bare @ in it spills into the host's name.
        for secret in (self._address.get("password"), str(self._address.get("host", "")).rpartition("@")[0]):
            cause = cause.replace(str(secret), "…") if secret else cause
        if self.outage is None:
            log.warning("The database cannot be used: %s", cause)
        self.outage = cause
        return StorageError(OUT_OF_REACH)
