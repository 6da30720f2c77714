"""Turn one sheet of a workbook into CSV text, so that both kinds of file are read by the same rules."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import time, timedelta

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum, WorksheetNotFound

from leaklab.datasets.reading.limits import check_lines
from leaklab.datasets.reading.notes import Notes, listing, quote
from leaklab.datasets.reading.options import CHARACTERS, DecimalMark
from leaklab.datasets.reading.records import writer_for
from leaklab.datasets.reading.unpacking import Unpacked, damaged, unpack
from leaklab.errors import LabError, TooLargeError
from leaklab.words import count

SHEET_SEPARATOR = ","
_COMPARED_SHEETS = 20
_SAMPLE_ROWS = 100
_SAMPLE_COLUMNS = 200


@dataclass(frozen=True)
class Sheet:
    name: str
    all_names: tuple[str, ...]
    rows: Sequence[Sequence[object]]
    empty_rows_above: int
    from_1904: bool
    formulas_without_result: int

    def text_columns(self) -> list[list[str]]:
        """A sample of the cells typed as text. True number cells say nothing about the decimal mark."""
        columns = zip(*(row[:_SAMPLE_COLUMNS] for row in self.rows[:_SAMPLE_ROWS]), strict=True)
        return [[cell.strip() for cell in column if isinstance(cell, str)] for column in columns]

    def to_csv(self, decimal: DecimalMark) -> str:
        buffer = io.StringIO()
        # With these, line numbers in messages are the row numbers of the sheet.
        buffer.write("\n" * self.empty_rows_above)
        mark = CHARACTERS[decimal]
        writer_for(buffer, SHEET_SEPARATOR).writerows([_spell(cell, mark) for cell in row] for row in self.rows)
        return buffer.getvalue().replace("\x00", "")


def _spell(cell: object, decimal: str) -> str:
    if isinstance(cell, time):
        cell = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second, microseconds=cell.microsecond)
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)


@contextmanager
def _calamine_errors() -> Iterator[None]:
    try:
        yield
    except (LabError, KeyboardInterrupt, SystemExit):
        raise
    # A Rust panic arrives as a BaseException that cannot be imported.
    except BaseException as error:
        raise damaged() from error


def read_sheet(content: bytes, wanted: str | None, notes: Notes) -> Sheet:
    unpacked = unpack(content)
    with _calamine_errors(), CalamineWorkbook.from_filelike(io.BytesIO(unpacked.content)) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ != SheetTypeEnum.ChartSheet]
        names = tuple(sheet.name for sheet in sheets)
        if wanted is None:
            visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            sheet = _largest(book, visible or names, unpacked, notes)
            if len(names) > 1:
                others = listing([name for name in names if name != sheet.name])
                notes.add(f"The sheet {quote(sheet.name)} was read. You can choose another sheet: {others}.")
        elif wanted in names:
            sheet = _load(book, wanted, unpacked)
        else:
            raise LabError(
                f"There is no sheet {quote(wanted)}. Choose from {listing(names)}.", field="sheet", value=wanted
            )
        if sheet.start is None and unpacked.formulas_without_result:
            raise LabError(no_results(unpacked.formulas_without_result), field="file")
        if sheet.start is None:
            raise LabError(f"The sheet {quote(sheet.name)} is empty. Choose another sheet or file.", field="sheet")
        check_lines(sheet.start[0])
        rows = sheet.to_python()
    if any(isinstance(cell, time | timedelta) for row in rows[:_SAMPLE_ROWS] for cell in row):
        notes.add("Durations were read as seconds, and times of day as seconds since midnight.")
    if unpacked.formulas_without_result:
        notes.add(no_results(unpacked.formulas_without_result))
    return Sheet(sheet.name, names, rows, sheet.start[0], unpacked.from_1904, unpacked.formulas_without_result)


def no_results(formulas: int) -> str:
    return (
        f"The workbook has {count(formulas, 'formula')} with no stored result, and the lab does not work formulas out. "
        "Open it in a spreadsheet program and save it once, then bring it again."
    )


def _load(book: CalamineWorkbook, name: str, unpacked: Unpacked) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name)
    except WorksheetNotFound as error:
        raise unpacked.refusal or damaged() from error


def _largest(book: CalamineWorkbook, names: Sequence[str], unpacked: Unpacked, notes: Notes) -> CalamineSheet:
    """A sheet of remarks often comes first, and is smaller than the data."""
    largest: CalamineSheet | None = None
    too_large = []
    for name in names[:_COMPARED_SHEETS]:
        try:
            sheet = _load(book, name, unpacked)
        except TooLargeError:
            too_large.append(name)
            continue
        if largest is None or sheet.height * sheet.width > largest.height * largest.width:
            largest = sheet
    if largest is None or (too_large and largest.start is None):
        raise unpacked.refusal or damaged()
    if too_large and unpacked.refusal:
        notes.add(f"{listing(too_large)} could not be read. {unpacked.refusal.message}")
    return largest
