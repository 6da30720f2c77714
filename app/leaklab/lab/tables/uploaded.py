"""An upload as a data set: read from its original bytes once, and from then on loaded from that reading's files."""

import hashlib
import io
import threading
import zipfile
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from cachetools import LRUCache
from pydantic import BaseModel

from leaklab.datasets.derived import with_fields
from leaklab.datasets.reading import ReadOptions, read_table
from leaklab.engine.dataset import Dataset, DatasetInfo
from leaklab.errors import LabError, ServerFaultError
from leaklab.lab.store.uploads import ORIGINAL, Upload, Uploads, revision_files
from leaklab.lab.tables.columnar import load_frame, to_arrays
from leaklab.words import shorten

T = TypeVar("T")
Revision = tuple[str, str]
"""An upload's id, and a revision of its table."""
Cell = int | float | str | None

PREVIEW_ROWS = 10
LONGEST_CELL = 200
KEPT_COLUMNS = 50_000
"""Descriptions stay in memory until together they describe this many columns."""
KEPT_CELLS = 8_000_000


class About(BaseModel):
    """Everything that is said about a table without loading it."""

    info: DatasetInfo
    preview: list[list[Cell]]
    notes: tuple[str, ...] = ()
    used: ReadOptions = ReadOptions()
    sheets: tuple[str, ...] = ()


def first_rows(frame: pd.DataFrame) -> list[list[Cell]]:
    return [[_cell(value) for value in row] for row in frame.head(PREVIEW_ROWS).astype(object).to_numpy()]


def _cell(value: Any) -> Cell:
    if pd.isna(value):
        return None
    if isinstance(value, int | float):
        return value
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else shorten(value, LONGEST_CELL)


class UploadedTables:
    """Every call asks the store first, so a new reading, a deletion and expiry show at once in every process."""

    def __init__(self, uploads: Uploads) -> None:
        self.uploads = uploads
        self._abouts: LRUCache[Revision, About] = LRUCache(KEPT_COLUMNS, lambda about: 100 + len(about.info.columns))
        self._frames: LRUCache[Revision, pd.DataFrame] = LRUCache(KEPT_CELLS, lambda frame: 100_000 + frame.size)
        self._lock = threading.Lock()

    def about(self, upload_id: str) -> About:
        return self._current(upload_id, self._about)

    def load(self, upload_id: str) -> Dataset:
        def dataset(revision: Revision) -> Dataset:
            frame = self._kept(self._frames, revision, revision_files(revision[1])[0], load_frame)
            return Dataset(self._about(revision).info, frame)

        return self._current(upload_id, dataset)

    def forget_all(self) -> None:
        with self._lock:
            self._abouts.clear()
            self._frames.clear()

    def read(self, upload_id: str, options: ReadOptions, revision: str) -> None:
        """Write the files of a new revision."""
        upload = self.uploads.find(upload_id)
        try:
            content = self.uploads.read(upload_id, ORIGINAL)
        except OSError:
            raise self.uploads.not_found() from None
        reading = read_table(content, options, upload.name)
        digest = hashlib.sha256(content)
        digest.update(reading.used.model_dump_json().encode())
        info = DatasetInfo(
            id=upload_id,
            title=upload.name,
            origin="uploaded",
            rows=len(reading.frame),
            columns=reading.columns,
            features=reading.features,
            fingerprint=digest.hexdigest(),
        )
        about = About(
            info=info, preview=first_rows(reading.frame), notes=reading.notes, used=reading.used, sheets=reading.sheets
        )
        table, (table_name, about_name) = io.BytesIO(), revision_files(revision)
        np.savez(table, allow_pickle=False, **to_arrays(reading.frame))
        self.uploads.write(upload_id, table_name, table)
        self.uploads.write(upload_id, about_name, io.BytesIO(about.model_dump_json().encode()))

    def copy_for_course(self, upload_id: str) -> str:
        """A new upload with the same table, which is not read again."""
        source, about = self.uploads.find(upload_id), self.about(upload_id)
        table_name, about_name = revision_files(revision := str(source.revision))
        new = self.uploads.copy_for_course(source, (ORIGINAL, table_name))
        about = about.model_copy(update={"info": with_fields(about.info, id=new)})
        self.uploads.write(new, about_name, io.BytesIO(about.model_dump_json().encode()))
        self.uploads.record_table(new, revision, source.options)
        return new

    def _about(self, revision: Revision) -> About:
        return self._kept(self._abouts, revision, revision_files(revision[1])[1], About.model_validate_json)

    def _kept(self, cache: LRUCache[Revision, T], revision: Revision, name: str, parse: Callable[[bytes], T]) -> T:
        with self._lock:
            value = cache.get(revision)
        if value is None:
            value = parse(self.uploads.read(revision[0], name))
            with self._lock, suppress(ValueError):  # Larger than the whole cache.
                cache[revision] = value
        return value

    def _current(self, upload_id: str, load: Callable[[Revision], T]) -> T:
        # Twice, because a new reading may remove the files between the look-up and the load.
        for _ in range(2):
            upload = self.uploads.find(upload_id)
            if upload.revision is None:
                raise _unread(upload)
            with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile):
                return load((upload_id, upload.revision))
        raise ServerFaultError("The stored table is damaged. Read the file again, or upload it again.", field="dataset")


def _unread(upload: Upload) -> LabError:
    return LabError(f"This file has not been read yet. {upload.refusal or 'Try again in a moment.'}", field="dataset")
