"""Builds Python source: expressions that wrap themselves, indented lines, and the imports they need."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

WIDTH = 88
INDENT = "    "
WRONG = "# WRONG:"
ALIASES = {"numpy": "np", "pandas": "pd"}


class Brackets(NamedTuple):
    """Items between brackets. They go on lines of their own when they do not fit on one."""

    opening: str
    items: tuple["Expression", ...]
    closing: str


Expression = str | Brackets


def call(function: str, *arguments: Expression, **keywords: Expression | None) -> Brackets:
    """A keyword that is None is left out."""
    named = (joined(f"{name}=", value) for name, value in keywords.items() if value is not None)
    return Brackets(f"{function}(", (*arguments, *named), ")")


def list_of(items: Iterable[Expression], before: str = "", after: str = "") -> Brackets:
    return Brackets(f"{before}[", tuple(items), f"]{after}")


def dict_of(items: Iterable[tuple[str, Expression]]) -> Brackets:
    return Brackets("{", tuple(joined(f"{quoted(key)}: ", value) for key, value in items), "}")


def joined(before: str, expression: Expression, after: str = "") -> Expression:
    if isinstance(expression, str):
        return before + expression + after
    return Brackets(before + expression.opening, expression.items, expression.closing + after)


def quoted(text: str) -> str:
    """A string literal. It is the only way that a person's own words get into the code."""
    literal = repr(text)
    return literal if '"' in text else f'"{literal[1:-1]}"'


def one_line(expression: Expression) -> str:
    if isinstance(expression, str):
        return expression
    return expression.opening + ", ".join(map(one_line, expression.items)) + expression.closing


def _wrapped(expression: Expression, indent: str) -> list[str]:
    whole = indent + one_line(expression)
    if isinstance(expression, str) or len(whole) <= WIDTH or not expression.items:
        return [whole]
    inner = indent + INDENT
    lines = [inner + ", ".join(map(one_line, expression.items))]
    is_list = expression.opening.endswith(("[", "{"))
    if is_list and all(isinstance(item, str) for item in expression.items):
        lines = _filled(map(one_line, expression.items), inner)
    elif is_list or len(lines[0]) > WIDTH:
        lines = [line for item in expression.items for line in _wrapped(joined("", item, ","), inner)]
    return [indent + expression.opening, *lines, indent + expression.closing]


def _filled(items: Iterable[str], indent: str) -> list[str]:
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 2 <= WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{indent}{item},")
    return lines


class SourceWriter:
    """Code being written. It collects imports and function definitions, to be shown above it."""

    def __init__(self) -> None:
        self._definitions: dict[str, str] = {}
        self._modules: set[str] = set()
        self._names: defaultdict[str, set[str]] = defaultdict(set)
        self._lines: list[str] = []
        self._indent = ""

    def module(self, name: str) -> str:
        """Import numpy or pandas, and return its usual short name."""
        self._modules.add(f"import {name} as {ALIASES[name]}")
        return ALIASES[name]

    def use(self, module: str, name: str) -> str:
        self._names[module].add(name)
        return name

    def paste(self, code: str) -> None:
        """Add finished code. Its imports join the others."""
        for line in code.splitlines():
            if line.startswith("import "):
                self._modules.add(line)
            elif line.startswith("from "):
                module, _, names = line.removeprefix("from ").partition(" import ")
                self._names[module].update(names.split(", "))
            else:
                self._lines.append(self._indent + line if line else "")

    def line(self, expression: Expression) -> None:
        self._lines += _wrapped(expression, self._indent)

    def assign(self, target: str, value: Expression) -> str:
        self.line(joined(f"{target} = ", value))
        return target

    def comment(self, text: str) -> None:
        start = f"{self._indent}# "
        fits = len(start) + len(text) <= WIDTH
        self._lines += (
            [start + text] if fits else textwrap.wrap(text, WIDTH, initial_indent=start, subsequent_indent=start)
        )

    def mark(self, why: str | None) -> None:
        """Say what is wrong with the next line. The comment stays on one line, so that a page can highlight it."""
        if why:
            self.line(f"{WRONG} {why}")

    def paragraph(self) -> None:
        """Leave a blank line, unless this is the start of a block."""
        if self._lines and self._lines[-1] and not self._lines[-1].endswith((":", '"""')):
            self._lines.append("")

    @contextmanager
    def indented(self) -> Iterator[None]:
        self._indent += INDENT
        yield
        self._indent = self._indent.removesuffix(INDENT)

    def block(self, header: Expression) -> AbstractContextManager[None]:
        self.line(joined("", header, ":"))
        return self.indented()

    @contextmanager
    def definition(self, name: str) -> Iterator[None]:
        """What is written inside goes with the definitions, wherever the main code has got to."""
        main = self._lines, self._indent
        self._lines, self._indent = [], ""
        yield
        self._definitions[name] = self.take()
        self._lines, self._indent = main

    def take_definitions(self) -> str:
        definitions, self._definitions = self._definitions, {}
        return "\n\n\n".join(definitions.values())

    def take(self) -> str:
        """The lines written since the last take."""
        lines, self._lines = self._lines, []
        return "\n".join(lines).strip("\n")

    def packages(self) -> set[str]:
        """The top-level name of everything imported."""
        modules = [*(line.split()[1] for line in self._modules), *self._names]
        return {module.partition(".")[0] for module in modules}

    def imports(self) -> str:
        lines = sorted(self._modules)
        for module, names in sorted(self._names.items()):
            line = f"from {module} import {', '.join(sorted(names))}"
            fits = len(line) <= WIDTH
            lines += [line] if fits else [f"from {module} import (", *_filled(sorted(names), INDENT), ")"]
        return "\n".join(lines)
