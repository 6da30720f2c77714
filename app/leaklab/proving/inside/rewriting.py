"""Compiles the person's files so that each value they compute is shown to the recorder. Lines keep their numbers."""

import ast
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

SEEN, AFTER = "_leaklab_seen_", "_leaklab_after_"
"""Built-in names, for the length of a run."""
_WATCHED = (ast.Call, ast.Subscript, ast.BinOp, ast.Compare, ast.Attribute, ast.Name)
_COMPILED_ELSEWHERE = ("jit", "njit", "vectorize", "guvectorize", "script", "function")
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib"))


@dataclass
class WatchedLine:
    """An expression, or a statement that may change a table in place."""

    file: str
    line: int
    kind: str
    operands: list[int]
    is_operand: bool = False
    visits: int = 0


SITES: list[WatchedLine] = []
OWN_FILES: set[str] = set()


def compiled(source: str | bytes, file: str) -> CodeType:
    OWN_FILES.add(file)
    tree = _Rewriter(file).visit(ast.parse(source, file))
    return compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)


def is_own(file: str) -> bool:
    installed = file.startswith(_INSTALLED) or {"site-packages", "dist-packages"} & set(Path(file).parts)
    return file.endswith(".py") and not installed


class OwnModules:
    """For `sys.meta_path`: finds what the others would, and rewrites it unless it is an installed library."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and is_own(spec.origin):
            spec.loader = _Loader(name, spec.origin)
        return spec


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return compiled(self.get_data(self.path), self.path)


def libraries(source: str | bytes, path: list[str], met: set[str], package: str = "") -> list[str]:
    """The installed modules that the code imports, also through the person's own, without running any of it."""
    found = []
    for statement in ast.parse(source).body:
        if "environ" in ast.dump(statement):
            # It may be setting up the libraries below.
            break
        wanted = [alias.name for alias in statement.names] if isinstance(statement, ast.Import | ast.ImportFrom) else []
        if isinstance(statement, ast.ImportFrom):
            above = package.split(".")[: len(package.split(".")) + 1 - statement.level] if statement.level else []
            module = ".".join(filter(None, [*above, statement.module]))
            wanted = [module, *(f"{module}.{name}" for name in wanted)]
        for name in [name for name in wanted if name and name not in met]:
            met.add(name)
            top = PathFinder.find_spec(name.partition(".")[0], path)
            if top and top.origin and not is_own(top.origin):
                found.append(name)
            for folder in path if top and (not top.origin or is_own(top.origin)) else []:
                if (file := Path(folder, *name.split(".")).with_suffix(".py")).is_file():
                    found += libraries(file.read_bytes(), path, met, name.rpartition(".")[0])
    return found


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str) -> None:
        self.file = file
        self.operands: list[int] = []

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Lambda | ast.pattern | ast.arguments) or _is_compiled_elsewhere(node):
            return node
        if isinstance(node, ast.stmt):
            return self._statement(node)
        if not isinstance(node, _WATCHED) or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return self.generic_visit(node)
        outer, self.operands = self.operands, []
        line = node.lineno
        if isinstance(node, ast.Call):
            # The function is left as it is: `super()` and its like look at how they are called.
            if isinstance(node.func, ast.Attribute):
                line = node.func.end_lineno or line
                self.generic_visit(node.func)
            elif not isinstance(node.func, ast.Name):
                node.func = self.visit(node.func)
            node.args = [self.visit(argument) for argument in node.args]
            node.keywords = [self.visit(keyword) for keyword in node.keywords]
        else:
            self.generic_visit(node)
        site = self._site(line, type(node).__name__)
        self.operands = [*outer, site]
        return ast.copy_location(ast.Call(ast.Name(SEEN, ast.Load()), [ast.Constant(site), node], []), node)

    def _site(self, line: int, kind: str) -> int:
        for operand in self.operands:
            SITES[operand].is_operand = True
        SITES.append(WatchedLine(self.file, line, kind, self.operands))
        return len(SITES) - 1

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        changed = [ast.Name(node.name, ast.Load())] if isinstance(node, ast.ClassDef) else _changed_in_place(node)
        outer, self.operands = self.operands, []
        # Libraries read annotations, as text too.
        annotations: dict[str, Any] = {
            name: vars(node).pop(name) for name in ("annotation", "returns") if name in vars(node)
        }
        self.generic_visit(node)
        vars(node).update(annotations)
        statements = [node]
        defines = isinstance(node, ast.Import | ast.ImportFrom | ast.ClassDef)
        if changed or (defines and getattr(node, "module", "") != "__future__"):
            site = ast.Constant(self._site(node.lineno, "defines" if defines else "changes"))
            after = ast.Expr(ast.Call(ast.Name(AFTER, ast.Load()), [site, *changed], []))
            statements.append(ast.copy_location(after, node))
        self.operands = outer
        return statements


def _is_compiled_elsewhere(node: ast.AST) -> bool:
    marks = (ast.unparse(mark).partition("(")[0].rpartition(".")[2] for mark in getattr(node, "decorator_list", ()))
    return any(mark in _COMPILED_ELSEWHERE for mark in marks)


def _changed_in_place(node: ast.stmt) -> list[ast.expr]:
    """The variables whose tables the statement may have changed, as `df["a"] = ...` and `shuffle(X)` do."""
    targets: list[ast.expr] = []
    if isinstance(node, ast.Assign | ast.Delete):
        parts = [part for target in node.targets for part in getattr(target, "elts", [target])]
        targets = [part.value for part in parts if isinstance(part, ast.Subscript | ast.Attribute)]
    elif isinstance(node, ast.AugAssign):
        targets = [node.target]
    if isinstance(node, ast.Expr | ast.Assign) and isinstance(call := node.value, ast.Call):
        if isinstance(node, ast.Expr):
            targets += [argument for argument in call.args if isinstance(argument, ast.Name)]
        if isinstance(call.func, ast.Attribute) and (isinstance(node, ast.Expr) or call.func.attr == "pop"):
            targets.append(call.func.value)
    found: dict[str, ast.expr] = {}
    for target in targets:
        attribute = None
        while isinstance(target, ast.Subscript | ast.Attribute):
            attribute, target = getattr(target, "attr", None), target.value
        if isinstance(target, ast.Name):
            found[target.id] = ast.Name(target.id, ast.Load())
            if target.id == "self" and attribute and not attribute.startswith("__"):
                arguments = [found.pop("self"), ast.Constant(attribute), ast.Constant(None)]
                found[attribute] = ast.Call(ast.Name("getattr", ast.Load()), arguments, [])
    return list(found.values())
