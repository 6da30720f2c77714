"""Turns a file or pasted text into cells of Python, or says why it cannot."""

import re
from dataclasses import dataclass
from importlib.util import decode_source
from io import BytesIO
from tokenize import detect_encoding
from typing import Any

from leaklab.errors import LabError, TooLargeError
from leaklab.words import shorten

MOST_BYTES = 50 * 1024 * 1024
MOST_LINES = 50_000
MOST_CHARACTERS = 3_000_000


class NotPythonError(LabError):
    title = "This cannot be checked"


class NoCodeError(NotPythonError):
    """A file that is whole, and holds no Python. Projects have many."""


@dataclass(frozen=True)
class Document:
    cells: tuple[str, ...]
    notebook: bool


def from_bytes(content: bytes, name: str = "") -> Document:
    if len(content) > MOST_BYTES:
        raise TooLargeError(f"The file is over the limit of {MOST_BYTES >> 20} MB. Clear the notebook's outputs.")
    return from_text(_decoded(content), name)


def from_text(text: str, name: str = "") -> Document:
    text = text.removeprefix("\ufeff")
    if not text.strip():
        raise NoCodeError("There is no code here: it is empty. Give a Python script or a notebook.")
    if name.lower().endswith(".ipynb") or re.match(r'\s*\{\s*"', text):
        return from_cells(_notebook_cells(text), notebook=True)
    return from_cells([text], notebook=False)


def encoding_of(content: bytes) -> str:
    try:
        decode_source(content)
        return detect_encoding(BytesIO(content).readline)[0]
    except (SyntaxError, ValueError, LookupError):
        # Python would not run a file saved this way, as some Windows programs do, but its leaks can still be read.
        import chardet

        return chardet.detect(content, include_encodings=("utf-16", "cp1252"))["encoding"] or "cp1252"


def _decoded(content: bytes) -> str:
    text = content.decode(encoding_of(content), errors="replace")
    if "\0" in text[:4096] or content.startswith((b"PK\x03\x04", b"%PDF")):
        raise NotPythonError("This file is not text. Give a Python script (.py) or a notebook (.ipynb).")
    return text


def _notebook_cells(text: str) -> list[str]:
    # Slow to import, and of no use for a script.
    import nbformat

    try:
        # Not `nbformat.reads`, which also validates, and prints faults in parts that the check never reads.
        notebook = nbformat.convert(nbformat.reader.reads(text, object_hook=_with_defaults), 4)
        about = notebook.metadata
        language = about.get("kernelspec", {}).get("language") or about.get("language_info", {}).get("name")
        sources = [cell.get("source") or "" for cell in notebook.cells if cell.get("cell_type") == "code"]
    except (nbformat.reader.NotJSONError, RecursionError):
        raise NotPythonError(
            "This starts as a notebook, but is damaged or cut short. Save it again, or paste its code."
        ) from None
    except (nbformat.ValidationError, ValueError, TypeError, AttributeError, LookupError):
        raise NotPythonError(
            "This is JSON, but not a notebook that Jupyter could open. Give a Python script or a notebook."
        ) from None
    if isinstance(language, str) and "python" not in language.lower():
        raise NoCodeError(f"This notebook is in {shorten(plain_lines(language), 20)}. Only Python can be checked.")
    return [source if isinstance(source, str) else "" for source in sources]


def _with_defaults(part: dict[str, Any]) -> dict[str, Any]:
    """Some programs write only a notebook's cells. Outputs are dropped, so that a fault in one costs nothing."""
    # In format 3 the cells stand in a worksheet, which takes no version.
    if "worksheets" in part:
        part["worksheets"] = [{"cells": sheet["cells"]} for sheet in part["worksheets"]]
        return {"nbformat": 3, "metadata": {}, **part}
    if "cells" in part:
        return {"nbformat": 4, **part, "metadata": part.get("metadata") or {}}
    if part.get("cell_type") == "code":
        return {**part, "metadata": {}, "outputs": []}
    if "cell_type" in part:
        return {**part, "metadata": {}}
    return part


def plain_lines(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")


def from_cells(sources: list[str], *, notebook: bool) -> Document:
    cells = tuple(plain_lines(source) for source in sources)
    if not any(cell.strip() for cell in cells):
        raise NoCodeError("This notebook has no code: its cells are empty or hold only text.")
    if sum(cell.count("\n") + 1 for cell in cells) > MOST_LINES or sum(map(len, cells)) > MOST_CHARACTERS:
        refuse_other_text(cells[0][:20_000])
        raise TooLargeError(
            f"The code is over the limit of {MOST_LINES:,} lines or {MOST_CHARACTERS:,} characters. "
            "Check the part that prepares the data and scores the model."
        )
    return Document(cells, notebook)


_PYTHON = re.compile(r"^[ \t]*(import [\w.]+(,| as |[ \t]*$)|from [\w.]+ import |def \w+\(.*:)", re.MULTILINE)
_LANGUAGES = {
    "R": r"^[ \t]*(library\([\w\"']+\)|[\w.$]+ <- )",
    "SQL": r"(?i:^[ \t]*(select .{0,200}\s+from |create table |insert into ))",
    "HTML": r"(?i:^[ \t]*<(!doctype|html|div|script)\b)",
    "C or Java": r"^[ \t]*(#include ?[<\"]|public (static |class )|import [\w.]+;)",
    "JavaScript": r"^[ \t]*((const|let|var) \w+ = |function \w+\(.*\{)",
    "Julia": r"^using [A-Z]\w+",
    "MATLAB": r"^[ \t]*(clc;|clear all|\w+ = readtable\()",
}


def refuse_other_text(text: str) -> None:
    """Raises if the text is plainly a table, or in another language."""
    if _PYTHON.search(text):
        return
    for language, sign in _LANGUAGES.items():
        if re.search(sign, text, re.MULTILINE):
            raise NotPythonError(f"This looks like {language}. Only Python can be checked.")
    lines = [re.sub(r'"[^"]*"', "", line) for line in text.split("\n", 20)[:20] if line.strip()]
    if len(lines) < 2 or any("=" in line or line.endswith((")", ":")) or line.startswith("#") for line in lines[1:]):
        return
    if any(lines[0].count(mark) and len({line.count(mark) for line in lines}) == 1 for mark in ",;\t|"):
        raise NotPythonError(
            "This looks like a table, not code. Audit a table under Your data, or give the script that reads it."
        )
