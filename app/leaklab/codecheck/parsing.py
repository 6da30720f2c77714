"""Parses cells as people leave them. What cannot be parsed costs as little as possible, and is listed."""

import ast
import re
import textwrap
import warnings
from dataclasses import dataclass, field

from leaklab.codecheck.document import Document, NotPythonError, refuse_other_text

MOST_REPAIRS = 20
_PYTHON_CELL_MAGICS = {"time", "timeit", "capture", "prun", "px", "memit"}
# Each keeps the line's number, and the columns of any code on it.
_REPAIRS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"^([ \t]*)%(?:time|timeit|prun|memit)(?: +-\w ?\d*)* +(?=\S)", r"\1"),
        (r"^([ \t]*[\w, ]{1,80}= *)%time +", r"\1"),
        (r"^([ \t]*)(?:%{1,2}[A-Za-z]|!(?!=)|\?|(?:pip3?|conda) +(?:un)?install |(?:cd|ls) +[\w/.~-])(?:.*\\\n)*.*",
         lambda found: f"{found[1]}pass" + "\n" * found[0].count("\n")),
        (r"^([ \t]*\w+ *= *)[!%].*", r"\1None"),
        (r"^([ \t]*)[\w.]+\?{1,2} *$", r"\1pass"),
        (r"(^[ \t]*|[:;] *)print(?: +>>| +(?=[^\s=(.])|(?=[\"']))",
         lambda found: found[1] + "_ =".ljust(len(found[0]) - len(found[1]))),
        (r"^([ \t]*except [\w.]+), *(\w+) *:", r"\1 as \2:"),
        (r"^([ \t]*raise \w+), .*[\"']$", r"\1"),
        (r"^```\w* *$", ""),
        (r" <> ", " != "),
        (r"\xa0", " "),
    )
]  # fmt: skip
_RUNS_ELSEWHERE = re.compile(r"^[ \t]*%(?:run|load|store +-r)\b(?!_)", re.MULTILINE)
_CONTINUES = re.compile(r"[\s)\]}#]|$|(else|elif|except|finally)\b")


@dataclass
class Cell:
    lines: list[str]
    """As parsed, so that a node's columns fit them."""
    body: list[ast.stmt] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)
    """The first line of each part that was left out, and why."""
    written: list[str] | None = None
    """The lines before any repair, whose indents a mend has to match."""


def parse(document: Document) -> list[Cell]:
    with warnings.catch_warnings():
        # A warning about an escape would print the person's code.
        warnings.simplefilter("ignore")
        cells = [_parse_cell(source) for source in document.cells]
    statements = [statement for cell in cells for statement in cell.body]
    problems = {why for cell in cells for _, why in cell.skipped}
    acts = any(not isinstance(each, ast.Expr) or isinstance(each.value, ast.Call) for each in statements)
    if problems or not any(isinstance(each, ast.Assign | ast.Import | ast.ImportFrom) for each in statements):
        refuse_other_text("\n".join(document.cells))
    if not acts and "syntax" in problems:
        number, line = next((number, cell.skipped[0][0]) for number, cell in enumerate(cells, 1) if cell.skipped)
        place = f"cell {number}, line {line}" if document.notebook else f"line {line}"
        raise NotPythonError(f"None of this reads as Python, from {place} on. Give a Python script or a notebook.")
    return cells


def _parse_cell(source: str) -> Cell:
    if (magic := re.match(r"\s*%%(\w+)", source)) and magic[1] not in _PYTHON_CELL_MAGICS:
        return Cell(source.split("\n"))
    try:
        return Cell(source.split("\n"), ast.parse(source).body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    elsewhere = [(source.count("\n", 0, found.start()) + 1, "elsewhere") for found in _RUNS_ELSEWHERE.finditer(source)]
    written = source.split("\n")
    for pattern, replacement in _REPAIRS:
        source = pattern.sub(replacement, source)
    source = textwrap.dedent(source.expandtabs())
    cell = Cell(source.split("\n"), skipped=elsewhere, written=written)
    _parse_around_faults(cell)
    return cell


def _parse_around_faults(cell: Cell) -> None:
    lines = list(cell.lines)
    for repairs_left in reversed(range(MOST_REPAIRS)):
        try:
            cell.body = ast.parse("\n".join(lines)).body
            return
        except SyntaxError as error:
            at = min(max((error.lineno or 1) - 1, 0), len(lines) - 1)
            why = "deep" if "too many" in error.msg else "syntax"
            if error.msg == "unexpected indent" and not any(line.strip() for line in lines[:at] if line[:1] != "#"):
                lines[at] = cell.lines[at] = lines[at].lstrip()
                continue
        except (ValueError, RecursionError, MemoryError):
            cell.skipped.append((1, "deep"))
            return
        first, last = at, at + 1
        while first and _CONTINUES.match(lines[first]):
            first -= 1
        while last < len(lines) and _CONTINUES.match(lines[last]):
            last += 1
        if repairs_left == 1:
            last, why = len(lines), "rest"
        lines[first:last] = [""] * (last - first)
        cell.skipped.append((first + 1, why))
    cell.skipped[:] = [(1, "syntax")]
