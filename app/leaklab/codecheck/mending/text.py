"""Pieces of the person's code, as they wrote it, with parts swapped."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from leaklab.codecheck.parsing import Cell
from leaklab.codecheck.report import Edit
from leaklab.codecheck.rows import Site

LONGEST = 2000
Swaps = Mapping[ast.AST, str]


class CannotWriteError(Exception):
    """The code has a shape for which no mend can be written out. The advice in words still stands."""


@dataclass
class Change:
    cell: int
    line: int
    removed: int
    added: list[str]

    def numbered(self, cells: list[list[str]], place: Callable[[tuple[int, int]], dict[str, Any]]) -> Edit:
        remove = cells[self.cell][self.line - 1 : self.line - 1 + self.removed]
        return Edit(**place((self.cell, self.line)), remove=remove, add=self.added)


@dataclass
class Text:
    cells: list[Cell]

    def of(self, cell: int, node: Any, swaps: Swaps | None = None) -> str:
        """Columns count bytes. Of swaps inside each other, the outer one wins."""
        lines = [line.encode() for line in self.cells[cell].lines[node.lineno - 1 : node.end_lineno]]
        whole = b"\n".join(lines)
        if len(whole) > LONGEST:
            raise CannotWriteError

        def span(part: Any) -> tuple[int, int]:
            start, end = (
                sum(len(line) + 1 for line in lines[: at - node.lineno]) for at in (part.lineno, part.end_lineno)
            )
            return start + part.col_offset, end + part.end_col_offset

        (at, end), pieces = span(node), []
        inside = [(span(part), (swaps or {})[part]) for part in ast.walk(node) if part in (swaps or {})]
        for (start, stop), text in sorted(inside, key=lambda swap: (swap[0][0], -swap[0][1])):
            if start >= at:
                pieces += [whole[at:start], text.encode()]
                at = stop
        return b"".join([*pieces, whole[at:end]]).decode(errors="replace")

    def between(self, first: Site, last: Site | None) -> str:
        """The lines below one statement and above another, or to the end."""
        end = (last.cell, last.statement.lineno - 1) if last else (len(self.cells) - 1, None)
        lines: list[str] = []
        for cell in range(first.cell, end[0] + 1):
            start = first.statement.end_lineno if cell == first.cell else 0
            lines += self.cells[cell].lines[start : end[1] if cell == end[0] else None]
        return "\n".join(lines)

    def _indented(self, site: Site, lines: list[str]) -> list[str]:
        statement, source = site.statement, self.cells[site.cell].lines
        indent = source[statement.lineno - 1][: statement.col_offset]
        rest = source[(statement.end_lineno or 1) - 1].encode()[statement.end_col_offset :].strip()
        if indent.strip() or rest.startswith(b";") or hasattr(statement, "body"):
            raise CannotWriteError
        first = (self.cells[site.cell].written or source)[statement.lineno - 1]
        indent = first[: len(first) - len(first.lstrip())]
        # The later lines of a statement bring their own indent.
        return [each for line in lines for each in (indent + line).split("\n")]

    def replace(self, site: Site, *lines: str) -> Change:
        first, last = site.statement.lineno, site.statement.end_lineno or 0
        kept = list(lines) or (["pass"] if site.statement.col_offset else [])
        return Change(site.cell, first, last - first + 1, self._indented(site, kept))

    def swap(self, site: Site, swaps: Swaps) -> Change:
        return self.replace(site, self.of(site.cell, site.statement, swaps))

    def above(self, site: Site, *lines: str) -> Change:
        earlier = self.cells[site.cell].lines[: site.statement.lineno]
        new = [line for line in lines if not (line.startswith("from ") and line in earlier)]
        return Change(site.cell, site.statement.lineno, 0, self._indented(site, new))

    def below(self, site: Site, *lines: str) -> Change:
        return Change(site.cell, (site.statement.end_lineno or 0) + 1, 0, self._indented(site, list(lines)))


def root(node: ast.AST | None) -> ast.Name:
    """The name that an expression such as `df["a"].values` starts from."""
    while not isinstance(node, ast.Name):
        if isinstance(node, ast.Call):
            from_library = isinstance(node.func, ast.Name) or root(node.func).id in ("np", "pd", "numpy", "pandas")
            node = node.args[0] if from_library and node.args else node.func
        elif isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        else:
            raise CannotWriteError
    return node


def renaming(node: ast.AST, old: set[str], new: str) -> dict[ast.AST, str]:
    return {each: new for each in ast.walk(node) if isinstance(each, ast.Name) and each.id in old}


def method_call(node: ast.AST) -> tuple[ast.Call, ast.Attribute]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node, node.func
    raise CannotWriteError


def argument(node: ast.AST, position: int) -> ast.expr:
    if isinstance(node, ast.Call) and position < len(node.args):
        return node.args[position]
    raise CannotWriteError
