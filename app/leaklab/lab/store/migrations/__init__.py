"""The store's format, kept by Alembic. A revision's id is its format's number. A released one never changes."""

from pathlib import Path

import sqlalchemy as sa

FORMAT = 4


def stored_format(connection: sa.Connection) -> int:
    """0 for an empty store. Format 2 is older than Alembic here, and is known by SQLite's own counter."""
    counter = connection.exec_driver_sql("PRAGMA user_version").scalar_one() if _is_sqlite(connection) else 0
    return max(int(counter), _revision(connection))


def upgrade(connection: sa.Connection, found: int) -> None:
    """Within the connection's transaction, so that a crash leaves the store as it was."""
    # Imported here because it is slow to load, and only the first start after an upgrade needs it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    if found and not _revision(connection):
        command.stamp(config, str(found))
    command.upgrade(config, "head")
    if _is_sqlite(connection):
        # By this an older Leak Lab knows to leave the folder alone.
        connection.exec_driver_sql(f"PRAGMA user_version = {FORMAT}")


def _revision(connection: sa.Connection) -> int:
    if not sa.inspect(connection).has_table("alembic_version"):
        return 0
    return int(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() or 0)


def _is_sqlite(connection: sa.Connection) -> bool:
    return connection.dialect.name == "sqlite"
