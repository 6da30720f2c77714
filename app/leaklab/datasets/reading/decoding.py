"""From bytes to text: what kind of file this is, and how it stores letters."""

import codecs
import re

from leaklab.datasets.reading.notes import Notes, quote
from leaklab.datasets.reading.options import Encoding
from leaklab.errors import LabError
from leaklab.words import count

SAVE_AGAIN = "Save the table as CSV or xlsx and try again."
NEEDS_TWO_COLUMNS = "A table needs a target to predict, and at least one feature to predict it from."
CODE_SUFFIXES = (".py", ".ipynb")

_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (xls), or a workbook with a password",
    b"%PDF-": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x1f\x8b": "a packed file (gzip)",
    b"PAR1\x15": "a Parquet file",
    b"SQLite format 3\x00": "a database",
    b"{\\rtf": "a formatted document (RTF)",
}
# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_BYTE_ORDER_MARKS: dict[bytes, Encoding] = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Windows writes these supersets under the familiar names.
_CODECS = {"shift-jis": "cp932", "euc-kr": "cp949"}
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_MARKUP = re.compile(r"\s*<(!doctype\s|\?xml\s|(html|table)[^>]*>\s*<)", re.IGNORECASE)
_SVG = re.compile(r"\s*(<[?!][^>]*>\s*)*<svg[\s>]", re.IGNORECASE)
_NOTEBOOK = re.compile(r'\s*\{\s*"(cells|nbformat)"\s*:')
_SAMPLE = 4096


def is_code() -> LabError:
    return LabError(
        "This file is code, not a table. The code check looks for leaks in it: open /check, or run leaklab check. "
        f"{NEEDS_TWO_COLUMNS}",
        field="file",
        value="code",
    )


def is_zip(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def decode(content: bytes, encoding: Encoding | None, notes: Notes) -> tuple[str, Encoding]:
    for signature, kind in _SIGNATURES.items():
        if content.startswith(signature):
            raise LabError(f"This file is {kind}. {SAVE_AGAIN}", field="file")
    encoding = encoding or _announced_encoding(content)
    text, encoding = (_decode_as(content, encoding), encoding) if encoding else _decode_by_trial(content, notes)
    # Ctrl-Z is how DOS programs end a file.
    text = text.lstrip("\ufeff").removeprefix("ï»¿").rstrip("\x1a")
    _refuse_other_text(text[:_SAMPLE])
    if "\x00" in text:
        notes.add(f"Removed {count(text.count(chr(0)), 'invisible NUL character')}.")
        text = text.replace("\x00", "")
    return text, encoding


def _announced_encoding(content: bytes) -> Encoding | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return encoding
    # In UTF-16 without a mark, every digit and separator has a zero byte on the same side.
    sample = content[:_SAMPLE]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(len(sample) / 6, 8 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _decode_as(content: bytes, encoding: Encoding) -> str:
    try:
        return content.decode(_CODECS.get(encoding, encoding))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise LabError(
            f"Line {line:,} is not {encoding} text. Choose another encoding, or save the file as CSV UTF-8.",
            field="encoding",
            value=encoding,
        ) from error


def _decode_by_trial(content: bytes, notes: Notes) -> tuple[str, Encoding]:
    try:
        return content.decode("utf-8"), "utf-8"
    except UnicodeDecodeError as error:
        position = error.start
    encoding: Encoding
    try:
        text, encoding = content.decode("windows-1252"), "windows-1252"
    except UnicodeDecodeError:
        text, encoding = content.decode("latin-1"), "latin-1"
    example = quote(text[max(0, position - 10) : position + 10])
    notes.add(f"The file is not UTF-8, so it was read as {encoding}. If {example} looks wrong, change the encoding.")
    return text, encoding


def _refuse_other_text(sample: str) -> None:
    if len(_CONTROL.findall(sample)) > max(2, len(sample) / 50):
        raise LabError(f"This file does not hold text. {SAVE_AGAIN}", field="file")
    if _NOTEBOOK.match(sample):
        raise is_code()
    if _JSON.match(sample):
        raise LabError(f"This file is JSON, not a table. {SAVE_AGAIN}", field="file")
    if _SVG.match(sample):
        raise LabError(f"This file is a picture (SVG). {NEEDS_TWO_COLUMNS}", field="file")
    if _MARKUP.match(sample):
        raise LabError(f"This file is a web page or XML, not a table. {SAVE_AGAIN}", field="file")
