"""Checks a course file as a server would, with no server and no store."""

from pathlib import Path

from leaklab.datasets.reading import ReadOptions, read_table
from leaklab.engine.dataset import Dataset, DatasetInfo
from leaklab.errors import LabError
from leaklab.lab.course.course import Course
from leaklab.lab.course.files.checks import Review
from leaklab.lab.course.files.faults import CourseError, Remark
from leaklab.lab.course.files.packing import MOST_BYTES, in_folder, pack, unpack
from leaklab.lab.course.files.reading import read_course
from leaklab.lab.jobs.job import Context
from leaklab.lab.settings import Settings
from leaklab.lab.tables.catalog import Catalog


class _OfflineCatalog(Catalog):
    def __init__(self, tables: dict[str, Dataset]) -> None:
        super().__init__(Settings(database_url=""))
        self._tables = tables

    def _load_own(self, name: str) -> Dataset:
        return self._tables.get(name) or super()._load_own(name)


def check_path(path: Path) -> tuple[Course, list[Remark]]:
    if path.is_dir():
        return check_file(pack(in_folder(path)), path.resolve().name)
    with path.open("rb") as file:
        return check_file(file.read(MOST_BYTES + 1), path.name)


def check_file(content: bytes, name: str) -> tuple[Course, list[Remark]]:
    """The course and its warnings. Raises CourseError."""
    manuscript, tables, faults = read_course(unpack(content, name)), dict[str, Dataset](), []
    ids = {path: f"table {number}" for number, path in enumerate(manuscript.tables)}
    for path, table in manuscript.tables.items():
        try:
            read = read_table(table, ReadOptions(), path)
        except LabError as error:
            faults.append(Remark(file=path, message=error.message))
            continue
        shape = {"rows": len(read.frame), "columns": read.columns, "features": read.features}
        info = DatasetInfo(id=ids[path], title=path, origin="uploaded", fingerprint=path, **shape)
        tables[info.id] = Dataset(info, read.frame)
    if faults:
        raise CourseError(faults)
    catalog = _OfflineCatalog(tables)
    review = Review(manuscript, manuscript.course.on_tables(ids), catalog)
    for section, job in review.due:
        review.note(section, job.item, *job.compute(Context(catalog, lambda share: None)).all)
    return manuscript.course, review.conclude()
