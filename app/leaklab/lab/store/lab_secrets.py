"""The lab's own secrets. Each is made on first use and kept in the store, so that replicas and backups have it."""

from collections.abc import Callable

import sqlalchemy as sa

from leaklab.lab.store.database import Database
from leaklab.lab.store.tables import lab_secrets
from leaklab.lab.store.tokens import new_code

TEACHERS_KEY_LENGTH = 16


def lab_secret(database: Database, name: str, make: Callable[[], str]) -> str:
    stored = sa.select(lab_secrets.c.value).filter_by(name=name)
    with database.reading() as store:
        if found := store.scalar(stored):
            return str(found)
    made = make()
    with database.writing("secrets") as store:
        if not store.scalar(stored):
            store.execute(lab_secrets.insert().values(name=name, value=made))
        return str(store.scalar(stored))


def teachers_key(database: Database) -> str:
    return lab_secret(database, "teachers' key", lambda: new_code(TEACHERS_KEY_LENGTH))
