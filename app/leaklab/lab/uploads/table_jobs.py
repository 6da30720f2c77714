"""Jobs that read or write a table. They have workers of their own, so they never wait behind a model."""

from dataclasses import replace
from typing import ClassVar

from pydantic import BaseModel

from leaklab.datasets.reading import ReadOptions
from leaklab.engine import export
from leaklab.errors import LabError
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.settings import MB
from leaklab.lab.tables.catalog import Catalog

READ_SECONDS_PER_MB = 0.03


class Written(BaseModel):
    """The revision's files are in the store."""


class ReadUpload(Job[Written]):
    cached: ClassVar[bool] = False
    handles_a_file: ClassVar[bool] = True

    upload: str
    options: ReadOptions
    revision: str
    file_bytes: int

    def seconds(self, catalog: Catalog) -> float:
        return READ_SECONDS_PER_MB * self.file_bytes / MB

    def advice(self) -> str:
        return "Keep fewer rows or columns, or save the table as CSV."

    def compute(self, context: Context) -> Written:
        context.progress(0)
        context.catalog.uploaded.read(self.upload, self.options, self.revision)
        return Written()


class TableText(BaseModel):
    csv: str


class WriteRows(Job[TableText]):
    """Some rows of table.csv. The first rows come with the header."""

    cached: ClassVar[bool] = False
    handles_a_file: ClassVar[bool] = True

    dataset: str
    fingerprint: str
    start: int
    stop: int

    def datasets(self) -> set[str]:
        return {self.dataset}

    def seconds(self, catalog: Catalog) -> float:
        return 1e-6 * (self.stop - self.start) * len(catalog.info(self.dataset).columns)

    def compute(self, context: Context) -> TableText:
        dataset = context.dataset(self.dataset)
        if dataset.info.fingerprint != self.fingerprint:
            raise LabError("The table was read again during the download. Download it again.", field="dataset")
        rows = replace(dataset, frame=dataset.frame.iloc[self.start : self.stop])
        return TableText(csv=export.table_csv(rows, with_header=self.start == 0))
