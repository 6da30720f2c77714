"""A script, a notebook or a whole project as one text to edit. A heading stands above each file and each cell."""

import re
from collections.abc import Mapping

from leaklab.codecheck import archives
from leaklab.codecheck.document import MOST_LINES, Document, NoCodeError, from_cells, from_text, plain_lines
from leaklab.errors import TooLargeError

CELL_MARK, FILE_MARK = "# %% Cell", "# %% File"
_CELL = re.compile(rf"^{CELL_MARK} \d+ *(?:\n|\Z)", re.MULTILINE)
_FILE = re.compile(rf"^{FILE_MARK} (.+\.(?:py|ipynb)) *(?:\n|\Z)", re.MULTILINE)
EditorLine = tuple[str | None, int | None, int]
"""Its file, its cell, and its number there. A heading has the number 0."""


def lines_of(documents: Mapping[str, Document]) -> list[tuple[EditorLine, str]]:
    """A lone file has no name, and no heading."""
    lines: list[tuple[EditorLine, str]] = []
    for name, document in documents.items():
        lines += [((name, None, 0), f"{FILE_MARK} {name}")] if name else []
        for number, cell in enumerate(document.cells, 1):
            at = name or None, number if document.notebook else None
            lines += [((*at, 0), f"{CELL_MARK} {number}")] if document.notebook else []
            lines += [((*at, line), text) for line, text in enumerate(cell.split("\n"), 1)]
    if len(lines) > 2 * MOST_LINES:
        raise TooLargeError(f"The page shows up to {2 * MOST_LINES:,} lines. Use the command for this: leaklab check.")
    return lines


def read(text: str) -> dict[str, Document]:
    before, *parts = _FILE.split(plain_lines(text))
    if before.strip() or not parts:
        return {"": _document(text)}
    documents = {}
    for name, code in zip(parts[::2], _less_line_ends(parts[1::2]), strict=True):
        try:
            documents[archives.member_name(name)] = _document(code) if name.endswith(".ipynb") else from_text(code)
        except NoCodeError:
            documents[archives.member_name(name)] = Document((code,), notebook=False)
    return documents


def _document(text: str) -> Document:
    before, *cells = _CELL.split(plain_lines(text))
    if not cells:
        return from_text(text)
    return from_cells(([before.rstrip("\n")] if before.strip() else []) + _less_line_ends(cells), notebook=True)


def _less_line_ends(pieces: list[str]) -> list[str]:
    """The line end above a heading belongs to neither side."""
    return [piece.removesuffix("\n") for piece in pieces[:-1]] + pieces[-1:]
