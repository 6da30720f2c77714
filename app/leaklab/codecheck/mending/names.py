"""Who else reads or sets a name. An edit is safe only if it can answer for all of them."""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from leaklab.codecheck.mending.text import CannotWriteError, require
from leaklab.codecheck.project import SourceFile
from leaklab.codecheck.rows import Site

At = tuple[int, int, int]
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_NOTED = {ast.arg, ast.FunctionDef, ast.ClassDef, ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom}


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
        self._variables: dict[tuple[str, ast.AST | None], tuple[list[NameUse], list[NameUse]]] = {}
        self.aliased: set[str] = set()
        """The names that are given to another name, or put into a list or a dict."""
        for number, cell in enumerate(file.cells, file.first):
            waiting: list[tuple[ast.AST, ast.stmt, ast.AST | None]] = [(each, each, None) for each in cell.body]
            while waiting:
                node, statement, function = waiting.pop()
                if type(node) is ast.Name:
                    self._note_use(NameUse((number, node.lineno, node.col_offset), node, statement, function))
                    continue
                if type(node) in _NOTED:
                    self._note(node, number, function)
                function = node if type(node) in _SCOPES else function
                for field in node._fields:
                    value = getattr(node, field)
                    for child in value if type(value) is list else (value,):
                        if isinstance(child, ast.AST) and child._fields and type(child) is not ast.Constant:
                            self.parents[child] = node
                            waiting.append((child, child if isinstance(child, ast.stmt) else statement, function))

    @cached_property
    def text(self) -> str:
        return "\n".join(self.file.document.cells)

    def _note_use(self, use: NameUse) -> None:
        self._uses[name := use.node.id].append(use)
        if use.sets:
            self._locals[use.function].add(name)
        is_bare = isinstance(use.statement, ast.Assign) and isinstance(use.statement.value, ast.Name)
        if is_bare or isinstance(self.parents[use.node], ast.List | ast.Dict):
            self.aliased.add(name)

    def _note(self, node: ast.AST, cell: int, function: ast.AST | None) -> None:
        if isinstance(node, ast.arg):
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

    def _variable(self, name: str, site: Site) -> tuple[list[NameUse], list[NameUse]]:
        """The uses that may mean what this line means by the name: those of its own function, in order, and others."""
        require(name not in self._shared)
        if (name, home := self.function_of(site)) not in self._variables:
            uses = self._uses[name]
            own = sorted((use for use in uses if use.function is home), key=_at)
            others = [use for use in uses if use.function is not home]
            if home and name in self._locals[home]:
                others = [use for use in others if use.function and home in self.around(use.function)]
            else:
                others = [use for use in others if not use.function or name not in self._locals[use.function]]
            self._variables[name, home] = own, others
        return self._variables[name, home]

    def uses(self, name: str, site: Site) -> list[NameUse]:
        own, others = self._variable(name, site)
        return own + others

    def within(self, name: str, site: Site, low: At, high: At) -> list[NameUse]:
        own = self._variable(name, site)[0]
        return own[bisect_left(own, low, key=_at) : bisect_left(own, high, key=_at)]

    def between(self, name: str, first: Site, last: Site, but: Collection[ast.stmt] = ()) -> list[NameUse]:
        """Another function may be called at any time."""
        uses = self.within(name, last, end(first), start(last)) + self._variable(name, last)[1]
        return [use for use in uses if use.statement not in but]

    def after(self, name: str, site: Site) -> list[NameUse]:
        """Until a line of the same block gives the name another value."""
        own, others = self._variable(name, site)
        later: list[NameUse] = []
        last: ast.stmt | None = None
        for use in islice(own, bisect_left(own, end(site), key=_at), None):
            if last and use.statement is not last:
                break
            if use.sets and isinstance(use.statement, ast.Assign) and self.same_block(use.statement, site.statement):
                last = use.statement
            else:
                later.append(use)
        return later + others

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


def _at(use: NameUse) -> At:
    return use.at
