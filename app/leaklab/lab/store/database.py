"""Transactions on the store, whichever database holds it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import sqlalchemy as sa

from leaklab.errors import BusyError
from leaklab.lab.store import migrations

OUT_OF_REACH = (
    "The lab's database cannot be reached just now. Nothing stored is lost, and the labs and lessons still work. "
    "Try again in a moment."
)
DISK_FULL = (
    "The store's disk is full. Nothing stored is lost. Free some space: `leaklab store usage` shows what takes it."
)
FOREIGN = (
    "The database holds another program's tables or migrations, and was left alone. "
    "Give Leak Lab an empty database of its own."
)
QUOTA_LOCK, MIGRATION_LOCK = "uploads", "format"
SPARE_BYTES = 32 * 2**20
"""Disk that uploads leave free, so that the store itself can still be written."""
News = tuple[str, str]
"""What changed, `room` or `upload`, and its code or id."""


class StorageError(BusyError):
    title = "The lab cannot store this"


class Database:
    """Opened on first use, so that everything that needs no storage works without it. Safe across threads."""

    def __init__(self) -> None:
        self.damage: str | None = None
        self.outage: str | None = None
        """Why the latest try to reach it failed."""
        self._was_full = False
        self.loop_thread: int | None = None
        """The thread of a server's event loop. A query there would stall every request."""
        self._engine: sa.Engine | None = None
        self._opening = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Everything read in this block is from one moment."""
        with self._explaining(), self._transaction(self._ready(), None) as connection:
            yield connection

    @contextmanager
    def writing(self, lock: str, *, news: News | None = None, erase: bool = False) -> Iterator[sa.Connection]:
        """When this block ends without an error, its changes are on disk. Writers with one `lock` take turns.

        Other replicas hear the `news`. With `erase`, what was removed is also wiped from SQLite's files.
        """
        with self._explaining():
            with self._transaction(self._ready(), lock) as connection:
                yield connection
                if news:
                    self._announce(connection, news)
            self._was_full = False
            if erase:
                self._erase(self._ready())

    def open(self) -> None:
        """Raises what would stop it from being used."""
        with self._explaining():
            self._ready()

    def stored_format(self) -> int:
        """0 for an empty store. Unlike every other use, this does not migrate it."""
        with self._explaining():
            engine = self._make_engine()
            try:
                with self._transaction(engine, None) as connection:
                    return migrations.stored_format(connection)
            finally:
                engine.dispose()

    def verify(self) -> None:
        """Raise if it is damaged."""

    def is_full(self) -> bool:
        """Cheap enough for the event loop."""
        return self._was_full

    def is_alone(self) -> bool:
        """Whether it is certain that no other server uses this store."""
        return False

    def listen(self, hear: Callable[[News | None], None]) -> None:
        """Call `hear`, from another thread, with every replica's news. None means that some may have been missed."""

    def close(self) -> None:
        with self._opening:
            if self._engine:
                self._engine.dispose()
            self._engine = None

    def _ready(self) -> sa.Engine:
        if threading.get_ident() == self.loop_thread:
            raise RuntimeError("A query was about to run on the event loop.")
        with self._opening:
            if self._engine is None:
                engine = self._make_engine()
                try:
                    self._migrate(engine)
                except BaseException:
                    engine.dispose()
                    raise
                self._engine = engine
            return self._engine

    def _migrate(self, engine: sa.Engine) -> None:
        with self._transaction(engine, None) as connection:
            if migrations.stored_format(connection) == migrations.FORMAT:
                return
        # Looked at again under the lock, so that of servers that start together only one migrates.
        with self._transaction(engine, MIGRATION_LOCK) as connection:
            if (found := migrations.stored_format(connection)) > migrations.FORMAT:
                raise StorageError(
                    f"The store has format {found}, from a newer Leak Lab. This one reads up to {migrations.FORMAT}. "
                    "Upgrade Leak Lab, or give it another store."
                )
            if found < migrations.FORMAT:
                migrations.upgrade(connection, found)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except migrations.ForeignStoreError:
            raise StorageError(FOREIGN) from None
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, OSError) as error:
            if (refusal := self._explain(getattr(error, "orig", None) or error)) is None:
                raise
            raise refusal from None
        self.outage = None

    def _make_engine(self) -> sa.Engine:
        raise NotImplementedError

    def _transaction(self, engine: sa.Engine, lock: str | None) -> AbstractContextManager[sa.Connection]:
        """Without a lock it only reads."""
        raise NotImplementedError

    def _explain(self, error: BaseException) -> StorageError | None:
        """None for an error that is not the database's fault."""
        raise NotImplementedError

    def _announce(self, connection: sa.Connection, news: News) -> None:
        pass

    def _erase(self, engine: sa.Engine) -> None:
        pass
