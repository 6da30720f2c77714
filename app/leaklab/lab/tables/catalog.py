"""Finds a data set by its name, or an upload by its id."""

import asyncio
import copy
from contextvars import ContextVar

from leaklab.datasets.builtin import BUILT_IN, load_built_in
from leaklab.datasets.derived import derived, derived_info
from leaklab.engine.dataset import Dataset, DatasetInfo
from leaklab.errors import LabError, NotFoundError
from leaklab.lab.cases.rows import named_case_dataset
from leaklab.lab.cases.seeds import seed_in
from leaklab.lab.settings import Settings
from leaklab.lab.store import database_for
from leaklab.lab.store.database import Database
from leaklab.lab.store.files import UPLOAD_ID
from leaklab.lab.store.uploads import Uploads
from leaklab.lab.tables.uploaded import UploadedTables
from leaklab.words import listing, shorten

_looked_up: ContextVar[dict[str, DatasetInfo | LabError]] = ContextVar("looked_up")


class Catalog:
    def __init__(self, settings: Settings, database: Database | None = None) -> None:
        self.settings = settings
        self.uploaded = UploadedTables(Uploads(settings, database or database_for(settings)))

    async def look_up(self, *names: str) -> None:
        """Ask the store in a thread, so that `info` can answer for these on the event loop, within this task."""
        found = dict(_looked_up.get({}))
        for upload_id in {upload_id for name in names for upload_id in UPLOAD_ID.findall(name[:200])}:
            try:
                found[upload_id] = (await asyncio.to_thread(self.uploaded.about, upload_id)).info
            except LabError as error:
                found[upload_id] = error
        _looked_up.set(found)

    async def describe(self, name: str) -> DatasetInfo:
        await self.look_up(name)
        return self.info(name)

    def info(self, name: str) -> DatasetInfo:
        """On the event loop, an upload must have been looked up first."""
        return derived_info(name, self._own_info)

    def load(self, name: str) -> Dataset:
        return derived(name, self._load_own)

    def _own_info(self, name: str) -> DatasetInfo:
        if not UPLOAD_ID.fullmatch(name):
            return self._load_own(name).info
        found = _looked_up.get({}).get(name) or self.uploaded.about(name).info
        if isinstance(found, LabError):
            raise copy.copy(found)
        return found

    def _load_own(self, name: str) -> Dataset:
        if UPLOAD_ID.fullmatch(name):
            return self.uploaded.load(name)
        if (seed := seed_in(name)) is not None:
            return named_case_dataset(seed)
        if name not in BUILT_IN:
            raise NotFoundError(
                f"There is no data set “{shorten(name)}”. Use {listing(BUILT_IN, joiner='or', most=20)}.",
                field="dataset",
                value=name,
            )
        return load_built_in(name)
