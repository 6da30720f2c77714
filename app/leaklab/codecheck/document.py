"""Turns a file or pasted text into cells of Python, or says why it cannot."""

import io
import json
import re
import tokenize
from dataclasses import dataclass
from typing import Any

from leaklab.errors import LabError, TooLargeError
from leaklab.words import shorten

MOST_BYTES = 50 * 1024 * 1024
MOST_LINES = 50_000
MOST_CHARACTERS = 3_000_000
CELL_MARK = "# %% Cell"
_MARKED = re.compile(rf"^{CELL_MARK} \d+ *(?:\n|\Z)", re.MULTILINE)


class NotPythonError(LabError):
    title = "This cannot be checked"


@dataclass(frozen=True)
class Document:
    cells: tuple[str, ...]
    notebook: bool

    def as_text(self) -> str:
        """One text to edit, which `from_editor` reads back."""
        if not self.notebook:
            return self.cells[0]
        return "\n".join(f"{CELL_MARK} {number}\n{cell}" for number, cell in enumerate(self.cells, 1))


def from_bytes(content: bytes, name: str = "") -> Document:
    if len(content) > MOST_BYTES:
        raise TooLargeError(f"The file is over the limit of {MOST_BYTES >> 20} MB. Clear the notebook's outputs.")
    return from_text(_decoded(content), name)


def from_text(text: str, name: str = "") -> Document:
    text = text.removeprefix("\ufeff")
    if not text.strip():
        raise NotPythonError("There is no code here: it is empty. Give a Python script or a notebook.")
    if name.lower().endswith(".ipynb") or re.match(r'\s*\{\s*"', text):
        return _checked(_notebook_cells(text), notebook=True)
    return _checked([text], notebook=False)


def from_editor(text: str) -> Document:
    before, *cells = _MARKED.split(_plain_lines(text))
    if not cells:
        return from_text(text)
    cells = [cell.removesuffix("\n") for cell in cells[:-1]] + cells[-1:]
    return _checked([before.rstrip("\n"), *cells] if before.strip() else cells, notebook=True)


def _decoded(content: bytes) -> str:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return content.decode("utf-16", errors="replace")
    if b"\0" in content[:4096] or content.startswith((b"PK\x03\x04", b"%PDF")):
        raise NotPythonError("This file is not text. Give a Python script (.py) or a notebook (.ipynb).")
    try:
        return content.decode(tokenize.detect_encoding(io.BytesIO(content).readline)[0])
    except (SyntaxError, ValueError, LookupError):
        return content.decode("cp1252", errors="replace")


def _notebook_cells(text: str) -> list[str]:
    # Read as plain JSON: nbformat is slow to import, and refuses notebooks for faults in parts that are not needed.
    try:
        notebook = json.loads(text)
    except (ValueError, RecursionError):
        raise NotPythonError(
            "This starts as a notebook, but is damaged or cut short. Save it again, or paste its code."
        ) from None
    cells = _inside(notebook, "cells")
    if isinstance(sheets := _inside(notebook, "worksheets"), list) and sheets:
        cells = _inside(sheets[0], "cells")
    if not isinstance(cells, list):
        raise NotPythonError("This is JSON, but not a notebook: it has no cells. Give a Python script or a notebook.")
    language = _inside(notebook, "metadata", "kernelspec", "language")
    language = language or _inside(notebook, "metadata", "language_info", "name")
    if isinstance(language, str) and "python" not in language.lower():
        raise NotPythonError(f"This notebook is in {shorten(_plain_lines(language), 20)}. Only Python can be checked.")
    sources = [cell.get("source", cell.get("input")) for cell in cells if _inside(cell, "cell_type") == "code"]
    return [_joined(source) for source in sources]


def _inside(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _joined(source: Any) -> str:
    return "".join(line for line in (source if isinstance(source, list) else [source]) if isinstance(line, str))


def _plain_lines(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")


def _checked(sources: list[str], *, notebook: bool) -> Document:
    cells = tuple(_plain_lines(source) for source in sources)
    if not any(cell.strip() for cell in cells):
        raise NotPythonError("This notebook has no code: its cells are empty or hold only text.")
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
