"""A backup, put into a store that may be in use. All is checked first. Each thing then comes whole or not at all."""

import io
import json
import time
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from leaklab.errors import LabError
from leaklab.lab.store import migrations, tables
from leaklab.lab.store.backup import MANIFEST, SAVED
from leaklab.lab.store.database import QUOTA_LOCK
from leaklab.lab.store.files import KEY, UPLOAD_ID
from leaklab.lab.store.uploads import Uploads, list_files

NOT_WHOLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, sa.exc.StatementError)
UNCOUNTED = (tables.ended_rooms, tables.lab_secrets, tables.one_time_values)
LOCK_NAMES = {tables.rooms: "room {}", tables.classes: "class {}"}
ROWS_AT_ONCE = 2000

Rows = dict[sa.Table, list[dict[str, Any]]]


class SavedThing(NamedTuple):
    """A row of a table that belongs to no other, such as a room, with all the rows that belong to it."""

    table: sa.Table
    key: str
    rows: Rows

    @property
    def row(self) -> sa.ColumnElement[bool]:
        return self.table.primary_key.columns[0] == self.key


def restore(uploads: Uploads, path: Path, *, replace: bool = False) -> Counter[str]:
    """What the store already has stays as it is, and counts as `kept`, unless `replace` is set."""
    counts: Counter[str] = Counter()
    with _checked(path) as (archive, saved):
        things = _things(saved)
        with uploads.database.reading() as store:
            present = {table: set(store.scalars(sa.select(table.primary_key.columns[0]))) for table in SAVED}
        wanted = [thing for thing in things if replace or thing.key not in present[thing.table]]
        if not replace:
            kept = (one for one in things if one.table is tables.classes and one.key in present[one.table])
            wanted += [one for each in kept for one in _homework_of(each) if one.key not in present[one.table]]
        with _bytes_in_place(archive, uploads, wanted) as holder:
            for thing in wanted:
                started = time.monotonic()
                if _put(uploads, thing, holder, replace):
                    counts.update({table.name: len(rows) for table, rows in thing.rows.items()})
                # A lock that is taken again at once would never go to the lab.
                time.sleep(time.monotonic() - started)
    counted = Counter(thing.table.name for thing in things if thing.table not in UNCOUNTED)
    counts["kept"] = (counted - counts).total()
    return counts


@contextmanager
def _checked(path: Path) -> Iterator[tuple[zipfile.ZipFile, Rows]]:
    try:
        archive = zipfile.ZipFile(path)
        if (found := json.loads(archive.read(MANIFEST))["format"]) > migrations.FORMAT:
            raise LabError(f"This backup has format {found}, from a newer Leak Lab. Upgrade Leak Lab to read it.")
        saved = _migrated_rows(archive, found)
        # Ids and keys become paths, so they must be such as the lab makes.
        for file in saved[tables.upload_files]:
            if not UPLOAD_ID.fullmatch(file["upload"]) or not KEY.fullmatch(file["key"]):
                raise ValueError
            archive.getinfo(f"uploads/{file['key']}")
        if archive.testzip() is not None:
            raise zipfile.BadZipFile
    except NOT_WHOLE:
        raise LabError(f"{path} is not a whole backup made by `leaklab backup`. Nothing was changed.") from None
    with archive:
        yield archive, saved


def _migrated_rows(archive: zipfile.ZipFile, found: int) -> Rows:
    """In a database in memory, which checks the rows and takes an older backup through the store's own migrations."""
    engine, then = sa.create_engine("sqlite://"), sa.MetaData()
    try:
        with engine.begin() as store:
            migrations.upgrade(store, 0, to=found)
            then.reflect(store)
            for table in then.sorted_tables:
                # The bytes are files of the archive, in whichever table a format keeps them.
                is_saved = table.name != "alembic_version" and "piece" not in table.c
                if is_saved and (rows := json.loads(archive.read(f"tables/{table.name}.json"))):
                    store.execute(table.insert(), rows)
            migrations.upgrade(store, found)
            if store.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise ValueError
            return {table: [dict(row) for row in store.execute(table.select()).mappings()] for table in SAVED}
    finally:
        engine.dispose()


def _things(saved: Rows) -> list[SavedThing]:
    """Tables and courses come before the rooms and classes that use them."""
    things: list[SavedThing] = []
    owners: dict[sa.Table, dict[str, SavedThing]] = defaultdict(dict)
    for table, rows in saved.items():
        owner, key = next(iter(table.foreign_keys), None), table.primary_key.columns[0].name
        for row in rows:
            if owner:
                thing = owners[owner.column.table][row[owner.parent.name]]
            else:
                things.append(thing := SavedThing(table, row[key], defaultdict(list)))
            thing.rows[table].append(row)
            owners[table][row[key]] = thing
    return sorted(things, key=lambda thing: (thing.table is not tables.uploads, thing.table is not tables.courses))


def _homework_of(term_class: SavedThing) -> Iterator[SavedThing]:
    """Each can come back by itself, into a class that the store still has."""
    parts: dict[str, Rows] = defaultdict(lambda: defaultdict(list))
    for table, rows in term_class.rows.items():
        owner = "code" if table is tables.assignments else "assignment"
        for row in rows if owner in table.c and table is not tables.classes else ():
            parts[row[owner]][table].append(row)
    for code, own in parts.items():
        if not own[tables.assignments][0]["is_deleted"]:
            yield SavedThing(tables.assignments, code, own)


@contextmanager
def _bytes_in_place(archive: zipfile.ZipFile, uploads: Uploads, things: list[SavedThing]) -> Iterator[str]:
    """An unfinished upload holds them meanwhile, so that after a kill the sweep removes those that nothing needs."""
    sizes = {file["key"]: file["size"] for thing in things for file in thing.rows.get(tables.upload_files, ())}
    with uploads.database.writing(QUOTA_LOCK) as store:
        holder = uploads.begin(store, "A restore under way", 0, of_course=False)
        list_files(store, holder, [(key, key, size) for key, size in sizes.items()])
    try:
        for key in sizes:
            content = archive.read(f"uploads/{key}")
            uploads.files.write(key, io.BytesIO(content), len(content))
        yield holder
    finally:
        uploads.discard(holder)


def _put(uploads: Uploads, thing: SavedThing, holder: str, replace: bool) -> bool:
    class_code = thing.rows[thing.table][0].get("class_code")
    lock = LOCK_NAMES.get(tables.classes if class_code else thing.table, QUOTA_LOCK).format(class_code or thing.key)
    news = {tables.rooms: ("room", thing.key), tables.uploads: ("upload", thing.key)}.get(thing.table)
    with uploads.database.writing(lock, news=news) as store:
        if not replace and store.execute(thing.table.select().where(thing.row)).first():
            return False
        if class_code:
            # Whoever was erased from the class since then stays erased.
            people = set(store.scalars(sa.select(tables.members.c.key).filter_by(class_code=class_code)))
            for rows in thing.rows.values():
                rows[:] = [row for row in rows if "student" not in row or row["student"] in people]
        if thing.table is tables.uploads:
            replaced = tables.upload_files.update().filter_by(upload=thing.key)
            store.execute(replaced.values(upload=holder, name=f"{thing.key} " + tables.upload_files.c.name))
        store.execute(thing.table.delete().where(thing.row))
        for table, rows in thing.rows.items():
            # In parts, because PostgreSQL ends a writer that is silent for long.
            for start in range(0, len(rows), ROWS_AT_ONCE):
                store.execute(table.insert(), rows[start : start + ROWS_AT_ONCE])
    return True
