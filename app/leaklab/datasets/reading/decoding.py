"""From bytes to text: what kind of file this is, and how it stores letters."""

import re

import chardet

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
    b"\x1f\x8b": "packed twice",
    b"\xfd7zXZ": "a packed file (xz)",
    b"7z\xbc\xaf": "a packed file (7z)",
    b"SQLite format 3\x00": "a database",
    b"{\\rtf": "a formatted document (RTF)",
}
# What chardet may answer, and the option that each stands for. With more to choose from, it takes some short Western
# tables for Chinese or Polish.
_GUESSABLE: dict[str, Encoding] = {
    "utf-8": "utf-8",
    "utf-8-sig": "utf-8",
    "utf-16": "utf-16",
    "utf-16-le": "utf-16-le",
    "utf-16-be": "utf-16-be",
    "utf-32": "utf-32",
    "utf-32-le": "utf-32-le",
    "utf-32-be": "utf-32-be",
    "cp1252": "windows-1252",
    "iso8859-1": "latin-1",
}
# Windows writes these supersets under the familiar names.
_CODECS = {"shift-jis": "cp932", "euc-kr": "cp949"}
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_ARFF = re.compile(r"^[ \t]*@(relation|attribute)\s", re.IGNORECASE | re.MULTILINE)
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


def is_json(text: str) -> bool:
    return bool(_JSON.match(text[:_SAMPLE]))


def decode(content: bytes, encoding: Encoding | None, notes: Notes) -> tuple[str, Encoding]:
    for signature, kind in _SIGNATURES.items():
        if content.startswith(signature):
            raise LabError(f"This file is {kind}. {SAVE_AGAIN}", field="file")
    used = encoding or _guess_encoding(content)
    _refuse_other_text(_without_marks(content[: 4 * _SAMPLE].decode(used, errors="replace"))[:_SAMPLE])
    text = _without_marks(_decode_as(content, used))
    # Its comments can run to many pages.
    if text.lstrip()[:1] in "%@" and _ARFF.search(text):
        raise LabError("This file is Weka's ARFF. Have Weka save the table as CSV, and try again.", field="file")
    if encoding is None and not used.startswith("utf") and (letter := _NOT_ASCII.search(text)):
        example = quote(text[max(0, letter.start() - 10) : letter.start() + 10])
        notes.add(f"The file is not UTF-8, so it was read as {used}. If {example} looks wrong, change the encoding.")
    if "\x00" in text:
        notes.add(f"Removed {count(text.count(chr(0)), 'invisible NUL character')}.")
        text = text.replace("\x00", "")
    return text, used


def _guess_encoding(content: bytes) -> Encoding:
    guess = chardet.detect(
        # An accent in the very last byte would pass for UTF-8 that was cut short, so some text has to follow.
        content + content[:4],
        # The only accent may be in the last row.
        max_bytes=_SAMPLE if content.isascii() else len(content) + 4,
        include_encodings=_GUESSABLE,
        prefer_superset=True,
        compat_names=False,
    )
    # chardet names none where it sees control characters. Whether those are too many is judged from the text.
    return _GUESSABLE[guess["encoding"] or "cp1252"]


def _without_marks(text: str) -> str:
    """A byte order mark opens many files, and Ctrl-Z is how DOS programs end one."""
    return text.lstrip("\ufeff").removeprefix("ï»¿").rstrip("\x1a")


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


def _refuse_other_text(sample: str) -> None:
    if len(_CONTROL.findall(sample)) > max(2, len(sample) / 50):
        raise LabError(f"This file does not hold text. {SAVE_AGAIN}", field="file")
    if _NOTEBOOK.match(sample):
        raise is_code()
    if _SVG.match(sample):
        raise LabError(f"This file is a picture (SVG). {NEEDS_TWO_COLUMNS}", field="file")
    if _MARKUP.match(sample):
        raise LabError(f"This file is a web page or XML, not a table. {SAVE_AGAIN}", field="file")
