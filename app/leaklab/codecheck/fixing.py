"""Applies edits, and writes changed code back into the form in which it was saved."""

import json
import re
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from typing import Any

from leaklab.codecheck.checking import Checker
from leaklab.codecheck.document import Document, encoding_of, from_bytes
from leaklab.codecheck.ignoring import IgnoreRules
from leaklab.codecheck.parsing import parse
from leaklab.codecheck.project import Project
from leaklab.codecheck.report import Edit
from leaklab.errors import LabError

MOST_ROUNDS = 100


def edited(document: Document, edits: Iterable[Edit]) -> Document:
    cells = [cell.split("\n") for cell in document.cells]
    for edit in reversed(list(edits)):
        cells[(edit.cell or 1) - 1][edit.line - 1 : edit.line - 1 + len(edit.remove)] = edit.add
    return Document(tuple(map("\n".join, cells)), document.notebook)


def fix(
    project: Project, scripts: Iterable[str], rules: Callable[[], IgnoreRules], shown: Callable[[str], str] = str
) -> dict[str, Document]:
    """The files that edits changed. Each is checked again after one mend, which can make way for the next."""
    changed: dict[str, Document] = {}
    waiting, broken = list(scripts), set()
    for _ in range(MOST_ROUNDS):
        checks, waiting, touched = Checker(project, rules(), shown).check_all(waiting), [], set()
        names = {shown(cell.file): cell.file for cell in project.cells}
        for script, check in checks.items():
            offers = [] if isinstance(check, LabError) else [each.edits for each in check.findings if each.edits]
            for edits in offers:
                name = names[edits[0].file] if edits[0].file else script
                if name in broken or name in touched:
                    continue
                touched.add(name)
                if _parses(document := edited(project.open(name).document, edits)):
                    project.put(name, document)
                    changed[name] = document
                else:
                    broken.add(name)
            waiting += [script] if offers else []
        if not touched:
            break
    return {name: document for name, document in changed.items() if name not in broken}


def _parses(document: Document) -> bool:
    try:
        return not any(cell.skipped for cell in parse(document))
    except LabError:
        return False


def saved(original: bytes, name: str, document: Document) -> bytes:
    """The file with this code in it. Its encoding and line ends stay, and so do a notebook's text and outputs."""
    before, encoding = from_bytes(original, name), encoding_of(original)
    if before == document:
        return original
    try:
        text = original.decode(encoding)
        if text.encode(encoding) != original:
            raise UnicodeError
        ending = "".join(re.findall(r"\r\n|\r|\n", text)[:1]) or "\n"
        if before.notebook:
            return _notebook(text, before, document).replace("\n", ending).encode(encoding)
        return _script(text, document.cells[0], ending).encode(encoding)
    except UnicodeError:
        raise LabError(f"It cannot be written back in its encoding, {encoding}. Save it as UTF-8 first.") from None


def _script(text: str, code: str, ending: str) -> str:
    """Lines that stay keep their own ends, which may be mixed."""
    old, new = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text), re.findall(r".*\n|.+", code)
    plain = [re.sub(r"\r\n?", "\n", line) for line in old]
    lines: list[str] = []
    for kind, first, last, start, stop in SequenceMatcher(None, plain, new).get_opcodes():
        lines += old[first:last] if kind == "equal" else [line.replace("\n", ending) for line in new[start:stop]]
    return "".join(lines)


def _notebook(text: str, before: Document, after: Document) -> str:
    notebook = json.loads(text)
    if "cells" not in notebook:
        raise LabError("This notebook is in an old format. Open it in Jupyter and save it first.")
    code = [cell for cell in notebook["cells"] if cell.get("cell_type") == "code"]
    # What stands in the place of each code cell: itself, nothing, or itself and new ones.
    places: dict[int, list[dict[str, Any]]] = {id(cell): [] for cell in code}
    for _, first, last, start, stop in SequenceMatcher(None, before.cells, after.cells).get_opcodes():
        for at, source in enumerate(after.cells[start:stop], first):
            cell = code[at] if at < last else _new_cell(notebook, start + at - first)
            if at >= last or source != before.cells[at]:
                cell["source"] = source if isinstance(cell.get("source"), str) else re.findall(r".*\n|.+", source)
            places[id(code[max(min(at, last - 1), 0)])].append(cell)
    notebook["cells"] = [each for cell in notebook["cells"] for each in places.get(id(cell), [cell])]
    indent = re.match(r"\s*\{\r?\n([ \t]*)", text)
    written = json.dumps(notebook, indent=indent and indent[1], ensure_ascii=text.isascii() and "\\u" in text)
    return written + "\n" if text.endswith("\n") else written


def _new_cell(notebook: dict[str, Any], number: int) -> dict[str, Any]:
    cell: dict[str, Any] = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": []}
    has_ids = any("id" in each for each in notebook["cells"])
    return cell | {"id": f"added-{len(notebook['cells'])}-{number}"} if has_ids else cell
