import io

import pytest

from leaklab.datasets.reading import ReadOptions
from leaklab.lab.rooms.storage import RoomStorage
from leaklab.lab.settings import Settings
from leaklab.lab.store import database_for
from leaklab.lab.tables.catalog import Catalog
from tests.lab.store.contents import TABLE


class Lab:
    """One process's view of a store, without a server."""

    def __init__(self, **settings):
        self.settings = Settings(**settings)
        self.database = database_for(self.settings)
        self.catalog, self.rooms = Catalog(self.settings, self.database), RoomStorage(self.database, hours=1)
        self.uploads = self.catalog.uploaded.uploads

    def add(self, content=TABLE, owner=None):
        upload_id = self.uploads.add(io.BytesIO(content), "table.csv", owner=owner).id
        self.read(upload_id, "first")
        return upload_id

    def read(self, upload_id, revision, **options):
        self.catalog.uploaded.read(upload_id, ReadOptions(**options), revision)
        self.uploads.record_table(upload_id, revision, "{}")

    def sweep(self, starting):
        for upload_id in self.uploads.sweep(starting=starting).due:
            self.uploads.delete(upload_id)

    @property
    def files(self):
        return sorted(self.uploads.files.keys())


@pytest.fixture
def new_store(request, tmp_path_factory):
    """Makes an empty store. Calling what it returns opens that store once more, as another process would."""
    opened = []

    def make(kind):
        url = request.getfixturevalue("postgres").new_database() if kind == "postgres" else ""
        place = {"data_dir": tmp_path_factory.mktemp(kind), "database_url": url}

        def open_again(**settings):
            opened.append(Lab(**place | settings))
            return opened[-1]

        return open_again

    yield make
    for lab in opened:
        lab.database.close()


@pytest.fixture(params=["sqlite", "postgres"])
def open_store(request, new_store):
    return new_store(request.param)


@pytest.fixture
def lab(open_store):
    return open_store()
