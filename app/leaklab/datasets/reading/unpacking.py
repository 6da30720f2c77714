"""Check a workbook before calamine opens it.

calamine trusts the file: it unpacks without a bound, copies a shared string into every cell that uses it, and
allocates the whole rectangle between the outermost cells. Running out of memory there ends the process.
"""

import io
import re
import zipfile
import zlib
from dataclasses import dataclass
from typing import NoReturn
from xml.parsers import expat

from leaklab.datasets.reading.decoding import SAVE_AGAIN
from leaklab.datasets.reading.limits import MAX_BYTES, MAX_COLUMNS, check_bytes, check_unpacked, sheet_limits
from leaklab.errors import LabError, TooLargeError

_MAX_PARTS = 5_000
_ROOM_FOR_TITLES = 100
_REFERENCE = re.compile(r"([A-Za-z]{1,3})([0-9]{1,8})")
_FROM_1904 = re.compile(rb"""date1904\s*=\s*["'](?:1|true)["']""")
# A formula whose result is empty text is marked as text.
_NO_RESULT = re.compile(rb'<c(?![^<>]*t="str")[^<>]*><f[^<>]*(?:/>|>[^<>]*</f>)(?:<v ?/>|<v></v>)?</c>')
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    expat.ExpatError,
    ValueError,
    LookupError,
    EOFError,
    RuntimeError,
    OverflowError,
)


def damaged() -> LabError:
    return LabError(f"This workbook is damaged or has a password. {SAVE_AGAIN}", field="file")


@dataclass(frozen=True)
class Unpacked:
    content: bytes
    """A new archive of only the parts that passed, so calamine sees nothing that was not measured."""
    refusal: TooLargeError | None
    """Why a sheet was left out of it."""
    from_1904: bool
    formulas_without_result: int


def unpack(content: bytes) -> Unpacked:
    try:
        parts = _read_parts(content)
        if "xl/workbook.xml" not in parts:
            raise LabError(f"This is a zip archive or a document, but not an xlsx workbook. {SAVE_AGAIN}", field="file")
        lengths: list[int] = []
        for name in [name for name in parts if name.lower().endswith("sharedstrings.xml")]:
            lengths = _string_lengths(parts[name]) if not lengths else _raise_damaged()
            # calamine reserves room for as many strings as this attribute claims.
            parts[name] = re.sub(rb"""\suniqueCount\s*=\s*["'][^"']*["']""", b"", parts[name])
        refusal = None
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, part in parts.items():
                try:
                    if b"sheetData" in part:
                        _scan(part, _SheetMeter(lengths))
                    archive.writestr(name, part)
                except TooLargeError as error:
                    refusal = error
    except _DAMAGE as error:
        raise damaged() from error
    formulas = sum(len(_NO_RESULT.findall(part)) for part in parts.values() if b"sheetData" in part)
    return Unpacked(packed.getvalue(), refusal, bool(_FROM_1904.search(parts["xl/workbook.xml"])), formulas)


def _raise_damaged(*_: object) -> NoReturn:
    raise damaged()


def _read_parts(content: bytes) -> dict[str, bytes]:
    if content.count(b"PK\x01\x02") > _MAX_PARTS:
        raise TooLargeError(f"The workbook has more than the limit of {_MAX_PARTS:,} parts. Save one sheet as CSV.")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = [member for member in archive.infolist() if member.filename.lower().endswith((".xml", ".rels"))]
        check_unpacked(sum(member.file_size for member in members), len(content), "Once unpacked, the workbook")
        parts = {}
        for member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise damaged()
            with archive.open(member) as stream:
                # With a size, zipfile stops unpacking there even if the archive lied about it.
                parts[member.filename.replace("\\", "/")] = stream.read(member.file_size)
        return parts


class _StringMeter:
    def __init__(self) -> None:
        self.lengths: list[int] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag.rpartition(":")[2] == "si":
            self.lengths.append(0)

    def text(self, data: str) -> None:
        if self.lengths:
            self.lengths[-1] += len(data)


def _string_lengths(part: bytes) -> list[int]:
    meter = _StringMeter()
    _scan(part, meter)
    return meter.lengths


class _SheetMeter:
    """Follows the cells of a sheet, and raises as soon as those with a value span too much."""

    def __init__(self, string_lengths: list[int]) -> None:
        self._string_lengths = string_lengths
        self._row = self._column = self._characters = 0
        self._box: tuple[int, int, int, int] | None = None
        self._is_shared = False
        self._columns: dict[str, int] = {}

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self._is_shared = attributes.get("t") == "s"
            self._move_to(attributes.get("r"))
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag in ("v", "is"):
            self._include_cell()

    def text(self, data: str) -> None:
        if self._is_shared and data.strip().isdecimal():
            self._characters += self._string_lengths[int(data)]
            if self._characters > MAX_BYTES:
                check_bytes(self._characters, "Once unpacked, the sheet")

    def _move_to(self, reference: str | None) -> None:
        if reference is None:
            self._column += 1
            return
        match = _REFERENCE.fullmatch(reference) or _raise_damaged()
        letters = match[1]
        if letters not in self._columns:
            self._columns[letters] = sum((ord(letter) - 64) * 26**at for at, letter in enumerate(letters.upper()[::-1]))
        self._row, self._column = int(match[2]), self._columns[letters]

    def _include_cell(self) -> None:
        row, column = self._row, self._column
        top, bottom, left, right = self._box or (row, row, column, column)
        if self._box and top <= row <= bottom and left <= column <= right:
            return
        top, bottom, left, right = self._box = min(top, row), max(bottom, row), min(left, column), max(right, column)
        rows, columns = bottom - top + 1, right - left + 1
        most_rows, most_cells = sheet_limits()
        if rows > most_rows + _ROOM_FOR_TITLES or columns > MAX_COLUMNS or rows * columns > most_cells:
            raise TooLargeError(
                f"A sheet reaches to row {bottom:,} and column {right:,}. The limits are {most_rows:,} rows, "
                f"{MAX_COLUMNS:,} columns and {most_cells:,} cells. "
                "Delete any stray cell far from the table, or keep fewer rows."
            )


def _scan(part: bytes, meter: _StringMeter | _SheetMeter) -> None:
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = meter.start
    parser.CharacterDataHandler = meter.text
    # Workbooks have no document type, and entities declared in one could grow without bound.
    parser.StartDoctypeDeclHandler = _raise_damaged
    parser.Parse(part, True)
