"""Pieces of the person's code, as they wrote it, with parts swapped."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from leaklab.codecheck.parsing import Cell
from leaklab.codecheck.rows import Site

LONGEST = 2000
Swaps = Mapping[ast.AST, str]


class CannotWriteError(Exception):
    """The code has a shape for which no edit is known to be safe. The advice in words still stands."""


def require(condition: object) -> None:
    if not condition:
        raise CannotWriteError


class LineChange(NamedTuple):
    cell: int
    line: int
    removed: int
    added: list[str]


@dataclass
class Text:
    cells: list[Cell]

    def of(self, cell: int, node: Any, swaps: Swaps | None = None) -> str:
        """Columns count bytes. Of swaps inside each other, the outer one wins."""
        lines = [line.encode() for line in self.cells[cell].lines[node.lineno - 1 : node.end_lineno]]
        whole = b"\n".join(lines)
        require(len(whole) <= LONGEST)

        def span(part: Any) -> tuple[int, int]:
            start, end = (
                sum(len(line) + 1 for line in lines[: at - node.lineno]) for at in (part.lineno, part.end_lineno)
            )
            return start + part.col_offset, end + part.end_col_offset

        (at, end), pieces = span(node), []
        inside = [(span(part), swaps[part]) for part in ast.walk(node) if part in swaps] if swaps else []
        for (start, stop), text in sorted(inside, key=lambda swap: (swap[0][0], -swap[0][1])):
            if start >= at:
                pieces += [whole[at:start], text.encode()]
                at = stop
        return b"".join([*pieces, whole[at:end]]).decode(errors="replace")

    def comment(self, site: Site) -> str:
        """What follows the statement on its last line."""
        last = self.cells[site.cell].lines[(site.statement.end_lineno or 1) - 1]
        return last.encode()[site.statement.end_col_offset :].decode(errors="replace").rstrip()

    def _indented(self, site: Site, lines: list[str]) -> list[str]:
        statement, cell = site.statement, self.cells[site.cell]
        first, written = cell.lines[statement.lineno - 1], (cell.written or cell.lines)[statement.lineno - 1]
        shares_its_line = first[: statement.col_offset].strip() or self.comment(site).lstrip().startswith(";")
        require(not shares_its_line and not hasattr(statement, "body") and first.split() == written.split())
        # The later lines of a statement bring their own indent.
        return [each for line in lines for each in (written.removesuffix(written.lstrip()) + line).split("\n")]

    def replace(self, site: Site, *lines: str) -> LineChange:
        first, last = site.statement.lineno, site.statement.end_lineno or 0
        return LineChange(site.cell, first, last - first + 1, self._indented(site, list(lines)))

    def swapped(self, site: Site, swaps: Swaps) -> str:
        return self.of(site.cell, site.statement, swaps) + self.comment(site)

    def swap(self, site: Site, swaps: Swaps, *above: str) -> LineChange:
        return self.replace(site, *above, self.swapped(site, swaps))

    def below(self, site: Site, *lines: str) -> LineChange:
        return LineChange(site.cell, (site.statement.end_lineno or 0) + 1, 0, self._indented(site, list(lines)))


def names_in(node: ast.AST) -> list[ast.Name]:
    return [each for each in ast.walk(node) if isinstance(each, ast.Name)]


def name_of(node: ast.AST | None) -> str:
    if not isinstance(node, ast.Name):
        raise CannotWriteError
    return node.id


def called(node: ast.AST | None) -> str:
    """The last name of what a call calls, or nothing."""
    function = node.func if isinstance(node, ast.Call) else None
    return str(getattr(function, "attr", "") or getattr(function, "id", ""))


def method_call(node: ast.AST) -> tuple[ast.Call, ast.Attribute]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node, node.func
    raise CannotWriteError
