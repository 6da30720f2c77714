"""Who else reads or sets a name. An edit is safe only if it can answer for all of them."""

import ast
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from leaklab.codecheck.mending.text import CannotWriteError, require
from leaklab.codecheck.project import SourceFile
from leaklab.codecheck.rows import Site

At = tuple[int, int, int]
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class NameUse(NamedTuple):
    at: At
    node: ast.Name
    statement: ast.stmt
    function: ast.AST | None

    @property
    def sets(self) -> bool:
        return not isinstance(self.node.ctx, ast.Load)


def start(site: Site) -> At:
    return site.cell, site.statement.lineno, site.statement.col_offset


def end(site: Site) -> At:
    return site.cell, site.statement.end_lineno or 0, site.statement.end_col_offset or 0


class NameIndex:
    """Of one file."""

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.parents: dict[ast.AST, ast.AST] = {}
        self.imports: dict[str, list[tuple[At, ast.Import | ast.ImportFrom]]] = defaultdict(list)
        self._uses: dict[str, list[NameUse]] = defaultdict(list)
        self._locals: dict[ast.AST | None, set[str]] = defaultdict(set)
        self._shared: set[str] = set()
        for number, cell in enumerate(file.cells, file.first):
            waiting: list[tuple[ast.AST, ast.stmt, ast.AST | None]] = [(each, each, None) for each in cell.body]
            while waiting:
                node, statement, function = waiting.pop()
                self._note(node, number, statement, function)
                for child in ast.iter_child_nodes(node):
                    self.parents[child] = node
                    inside = node if isinstance(node, _SCOPES) else function
                    waiting.append((child, child if isinstance(child, ast.stmt) else statement, inside))
        for uses in self._uses.values():
            uses.sort(key=lambda use: use.at)

    def _note(self, node: ast.AST, cell: int, statement: ast.stmt, function: ast.AST | None) -> None:
        if isinstance(node, ast.Name):
            self._uses[node.id].append(use := NameUse((cell, node.lineno, node.col_offset), node, statement, function))
            if use.sets:
                self._locals[function].add(node.id)
        elif isinstance(node, ast.arg):
            self._locals[function].add(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            self._locals[function].add(node.name)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            self._shared.update(node.names)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                self.imports[alias.asname or alias.name.partition(".")[0]].append(((cell, node.lineno, 0), node))

    def around(self, node: ast.AST) -> list[ast.AST]:
        """From the inside out."""
        found = []
        while parent := self.parents.get(node):
            found.append(node := parent)
        return found

    def function_of(self, site: Site) -> ast.AST | None:
        return next((each for each in self.around(site.statement) if isinstance(each, _SCOPES)), None)

    def is_local(self, name: str, site: Site) -> bool:
        return name in self._locals[self.function_of(site)] and name not in self._shared

    def uses(self, name: str, site: Site) -> list[NameUse]:
        """Those that may mean the variable that this line means by the name."""
        require(name not in self._shared)
        home = self.function_of(site)
        if home and name in self._locals[home]:
            return [use for use in self._uses[name] if use.function is home or home in self.around(use.node)]
        return [use for use in self._uses[name] if use.function is None or name not in self._locals[use.function]]

    def between(self, name: str, first: Site, last: Site, but: Collection[ast.stmt] = ()) -> list[NameUse]:
        """Another function may be called at any time."""
        home, low, high = self.function_of(last), end(first), start(last)
        uses = (use for use in self.uses(name, last) if use.statement not in but)
        return [use for use in uses if low <= use.at < high or _is_elsewhere(use, home)]

    def after(self, name: str, site: Site) -> list[NameUse]:
        """Until a line of the same block gives the name another value."""
        home, low = self.function_of(site), end(site)
        later = [use for use in self.uses(name, site) if use.at >= low or _is_elsewhere(use, home)]
        anew = (use for use in later if use.sets and isinstance(use.statement, ast.Assign))
        stop = next((use for use in anew if self.same_block(use.statement, site.statement)), None)
        if stop is None:
            return later
        return [
            use
            for use in later
            if (use.at < stop.at or _is_elsewhere(use, home) or (use.statement is stop.statement and not use.sets))
        ]

    def same_block(self, a: ast.stmt, b: ast.stmt) -> bool:
        if (block := self.parents.get(a)) is not self.parents.get(b):
            return False
        return block is None or (a in getattr(block, "body", ())) == (b in getattr(block, "body", ()))

    def is_in_a_loop(self, site: Site) -> bool:
        for each in self.around(site.statement):
            if isinstance(each, (*_SCOPES, ast.For, ast.While)):
                return not isinstance(each, _SCOPES)
        return False

    def may_change(self, name: str, first: Site, last: Site) -> bool:
        """Whether a line between the two sets it, stores into it, or calls a method of it for its effect."""
        for use in () if name in self.imports else self.between(name, first, last):
            outer = self.around(use.node)
            is_stored_into = any(isinstance(getattr(each, "ctx", None), ast.Store | ast.Del) for each in outer)
            is_acted_on = isinstance(use.statement, ast.Expr) and isinstance(outer[0], ast.Attribute)
            if use.sets or is_stored_into or (is_acted_on and len(outer) > 2 and outer[2] is use.statement):
                return True
        return False

    def fresh(self, *names: str) -> str:
        for name in names:
            if not (self._uses[name] or name in self.imports or self._is_defined(name)):
                return name
        raise CannotWriteError

    def _is_defined(self, name: str) -> bool:
        return any(name in names for names in self._locals.values())

    def importing(self, module: str, name: str, site: Site) -> list[str]:
        """The line that makes this name known here, unless it is."""
        found = self.imports.get(name, [])
        require(not self._is_defined(name) and all(getattr(node, "module", "") == module for _, node in found))
        if any(at < start(site) and self.parents.get(node) in (None, self.function_of(site)) for at, node in found):
            return []
        # An import makes the name its function's own, also for the lines above it.
        require(not (self.function_of(site) and any(use.at < start(site) for use in self._uses[name])))
        return [f"from {module} import {name}"]


def _is_elsewhere(use: NameUse, home: ast.AST | None) -> bool:
    return use.function is not home and use.function is not None
