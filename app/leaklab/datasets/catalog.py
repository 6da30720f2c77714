"""Finds a data set by its name, or an upload by its id."""

from leaklab.datasets.builtin import BUILT_IN, load_built_in
from leaklab.datasets.derived import derived, derived_info
from leaklab.datasets.uploaded import UploadedTables
from leaklab.engine.dataset import Dataset, DatasetInfo
from leaklab.engine.errors import NotFoundError
from leaklab.engine.words import listing, shorten
from leaklab.settings import Settings
from leaklab.store.database import Database
from leaklab.store.uploads import UPLOAD_ID, Uploads


class Catalog:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # A connection of its own that only reads, so that a look-up never waits for someone's write.
        self.uploaded = UploadedTables(Uploads(settings, Database(settings.data_dir)))

    def info(self, name: str) -> DatasetInfo:
        """Cheap enough for the event loop."""
        return derived_info(name, self._own_info)

    def load(self, name: str) -> Dataset:
        return derived(name, self._load_own)

    def _own_info(self, name: str) -> DatasetInfo:
        return self.uploaded.about(name).info if UPLOAD_ID.fullmatch(name) else self._load_own(name).info

    def _load_own(self, name: str) -> Dataset:
        if UPLOAD_ID.fullmatch(name):
            return self.uploaded.load(name)
        if name not in BUILT_IN:
            raise NotFoundError(
                f"There is no data set “{shorten(name)}”. Use {listing(BUILT_IN, joiner='or', most=20)}.",
                field="dataset",
                value=name,
            )
        return load_built_in(name)

    def close(self) -> None:
        self.uploaded.uploads.database.close()
