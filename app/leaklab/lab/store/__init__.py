"""What people store: in SQLite in the data folder, or in PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager

from leaklab.lab.settings import Settings
from leaklab.lab.store.database import Database, StorageError
from leaklab.lab.store.sqlite import SqliteDatabase


def database_for(settings: Settings) -> Database:
    if not settings.database_url:
        return SqliteDatabase(settings.data_dir)
    try:
        from leaklab.lab.store.postgres import PostgresDatabase
    except ImportError:
        raise StorageError(
            "A database address is set, but PostgreSQL's driver is missing. "
            "Install Leak Lab with its extra, leaklab[postgres]: in its folder, pip install '.[postgres]'."
        ) from None
    return PostgresDatabase(settings.database_url)


@contextmanager
def saying_why(database: Database) -> Iterator[None]:
    """For whoever runs the lab, who needs the cause that a visitor is spared."""
    try:
        yield
    except StorageError:
        if database.outage is None:
            raise
        raise StorageError(
            f"Cannot use the database ({database.outage}). Check --database-url, and that PostgreSQL is running."
        ) from None
