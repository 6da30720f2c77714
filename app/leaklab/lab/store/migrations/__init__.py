"""The store's format, kept by Alembic. A revision's id is its format's number. A released one never changes."""

import re
from pathlib import Path

import sqlalchemy as sa

from leaklab.lab.store.tables import metadata

FORMAT = 5


class ForeignStoreError(Exception):
    """The database holds another program's tables or migrations."""


def stored_format(connection: sa.Connection) -> int:
    """0 for an empty store. Format 2 is older than Alembic here, and is known by SQLite's own counter."""
    counter = connection.exec_driver_sql("PRAGMA user_version").scalar_one() if _is_sqlite(connection) else 0
    return max(int(counter), _revision(connection))


def upgrade(connection: sa.Connection, found: int, to: int = FORMAT) -> None:
    """Within the connection's transaction, so that a crash leaves the store as it was."""
    # Imported here because it is slow to load, and only the first start after an upgrade needs it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    if found and not _revision(connection):
        command.stamp(config, str(found))
    command.upgrade(config, str(to))
    if _is_sqlite(connection):
        # By this an older Leak Lab knows to leave the folder alone.
        connection.exec_driver_sql(f"PRAGMA user_version = {to}")


def _revision(connection: sa.Connection) -> int:
    present = sa.inspect(connection).get_table_names()
    if "alembic_version" not in present:
        # Format 2 was only ever in SQLite.
        if not _is_sqlite(connection) and set(present) & set(metadata.tables):
            raise ForeignStoreError
        return 0
    found = " ".join(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalars())
    if not re.fullmatch(r"[1-9]\d{0,2}", found) or "rooms" not in present:
        raise ForeignStoreError
    return int(found)


def _is_sqlite(connection: sa.Connection) -> bool:
    return connection.dialect.name == "sqlite"
