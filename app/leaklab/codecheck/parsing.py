"""Parses cells as people leave them. What cannot be parsed costs as little as possible, and is listed."""

import ast
import re
import sys
import textwrap
import warnings
from dataclasses import dataclass, field

from leaklab.codecheck.document import Document, NotPythonError, refuse_other_text

MOST_REPAIRS = 20
_PYTHON_CELL_MAGICS = {"time", "timeit", "capture", "prun", "px", "memit"}
_SHOWING_CELL_MAGICS = {"html", "HTML", "markdown", "latex", "svg", "javascript", "js"}
_SHELL_CELL_MAGICS = {"bash", "sh", "shell", "cmd"}
_SHELL_LINE = re.compile(r"^[ \t]*(?:\w+ *= *)?(?:!(?!=)|%(?:sx|system) )(.*)", re.MULTILINE)
_FETCHES_OR_SHOWS = re.compile(
    r"""\s*(sudo\s+)?(\S*python\S*\s+(-m\s+(pip|spacy|nltk)|-V|--version)|pip3?|uv|conda|mamba|apt|apt-get|git|wget|curl
    |gdown|kaggle|unzip|gunzip|unrar|7z|tar|ls|dir|tree|cd|pwd|mkdir|cp|mv|rm|chmod|head|tail|cat|wc|du|df|free|echo
    |grep|date|which|nvidia-smi|jupyter|\#|$)(?![\w-])""",
    re.VERBOSE,
)
_NEWER = [
    (version, re.compile(pattern))
    for version, pattern in (
        ((3, 12), r"^\s*(type \w+(\[.*\])? *=|(async )?(def|class) \w+\[)"),
        ((3, 12), r"""\b[fF][rR]?(["'])(?:(?!\1).)*\{[^}]*(\1.*\}|\\.*\}|$)"""),
        ((3, 13), r"^\s*(type|def|class) \w+\[[^\]]*="),
        ((3, 14), r"""(?<![\w"'\\])[tT][rR]?["']|^\s*except\*? [\w.]+(, *[\w.]+)+:"""),
        ((3, 15), r"^lazy (import|from) "),
    )
    if version > sys.version_info
]
# Each keeps the line's number, and the columns of any code on it.
_REPAIRS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"^([ \t]*)%(?:time|timeit|prun|memit)(?: +-\w ?\d*)* +(?=\S)", r"\1"),
        (r"^([ \t]*[\w, ]{1,80}= *)%time +", r"\1"),
        (r"^([ \t]*)(?:%{1,2}[A-Za-z]|!(?!=)|\?|(?:pip3?|conda) +(?:un)?install |(?:cd|ls) +[\w/.~-])(?:.*\\\n)*.*",
         lambda found: f"{found[1]}pass" + "\n" * found[0].count("\n")),
        (r"^([ \t]*\w+ *= *)[!%].*", r"\1get_ipython().magic()"),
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
_RUNS_ELSEWHERE = re.compile(r"^[ \t]*(?:\w+ *= *)?%(?:run|load|store +-r|R|sql)\b(?!_)", re.MULTILINE)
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
    commands: list[int] = field(default_factory=list)
    """The lines that hand the shell a command which may write a table."""
    file: str = ""
    number: int | None = None
    """Counts a notebook's code cells from 1."""

    def named(self, line: int, script: str) -> str:
        """A line of this cell, as someone who looks at `script` would call it."""
        place = f"line {line}" if self.number is None else f"cell {self.number}, line {line}"
        return place if self.file == script else f"{place} of {self.file}"


def may_write(command: str) -> bool:
    """Whether a shell command does more than fetch, move or show files."""
    if re.search(r"(?<![2&])>(?!=|\s*/dev/null)", command) and not command.lstrip().startswith("pip"):
        return True
    return not all(map(_FETCHES_OR_SHOWS.match, re.split(r"&&|[;|]", re.sub(r"""(["']).*?\1""", "", command))))


def parse(document: Document) -> list[Cell]:
    with warnings.catch_warnings():
        # A warning about an escape would print the person's code.
        warnings.simplefilter("ignore")
        cells = [_parse_cell(source) for source in document.cells]
    statements = [statement for cell in cells for statement in cell.body]
    problems = {why for cell in cells for _, why in cell.skipped}
    acts = any(not isinstance(each, ast.Expr) or isinstance(each.value, ast.Call) for each in statements)
    if problems or not any(isinstance(each, ast.Assign | ast.Import | ast.ImportFrom) for each in statements):
        refuse_other_text("\n".join(text for text in document.cells if not text.lstrip().startswith("%%")))
    if not acts and "syntax" in problems:
        number, line = next((number, cell.skipped[0][0]) for number, cell in enumerate(cells, 1) if cell.skipped)
        place = f"cell {number}, line {line}" if document.notebook else f"line {line}"
        raise NotPythonError(f"None of this reads as Python, from {place} on. Give a Python script or a notebook.")
    return cells


def _parse_cell(source: str) -> Cell:
    if (magic := re.match(r"\s*%%(\w+)", source)) and magic[1] not in _PYTHON_CELL_MAGICS:
        lines, line = source.split("\n"), source.count("\n", 0, magic.end()) + 1
        if magic[1] in _SHELL_CELL_MAGICS:
            return Cell(lines, commands=[line] if any(map(may_write, lines[line:])) else [])
        return Cell(lines, skipped=[] if magic[1] in _SHOWING_CELL_MAGICS else [(line, "other_cell")])
    try:
        return Cell(source.split("\n"), ast.parse(source).body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    elsewhere = [(source.count("\n", 0, found.start()) + 1, "elsewhere") for found in _RUNS_ELSEWHERE.finditer(source)]
    written = source.split("\n")
    commands = [at for at, line in enumerate(written, 1) if (found := _SHELL_LINE.match(line)) and may_write(found[1])]
    for pattern, replacement in _REPAIRS:
        source = pattern.sub(replacement, source)
    source = textwrap.dedent(source.expandtabs())
    cell = Cell(source.split("\n"), skipped=elsewhere, written=written, commands=commands)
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
            why = "newer" if any(pattern.search(lines[at][:500]) for _, pattern in _NEWER) else why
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
