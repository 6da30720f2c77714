"""Writes the call that makes a scikit-learn object, by reading the object itself."""

import inspect
import re
from collections.abc import Mapping
from functools import cache
from itertools import takewhile
from typing import Any

from leaklab.engine.writing.source import Brackets, Expression, SourceWriter, call, list_of, quoted


def construct(source: SourceWriter, made: Any, seed: str, overrides: Mapping[str, str] | None = None) -> Expression:
    """Only what differs from the defaults is written. `seed` and `overrides` are code."""
    keywords: dict[str, Expression] = {}
    for name, default in _defaults(made.__class__).items():
        value = getattr(made, name, default)
        if overrides and name in overrides:
            keywords[name] = overrides[name]
        elif value is not default and value != default:
            keywords[name] = seed if name == "random_state" else literal(source, value, seed)
    return call(imported(source, made.__class__), **keywords)


def literal(source: SourceWriter, value: Any, seed: str) -> Expression:
    if isinstance(value, str):
        return quoted(value)
    if value is None or isinstance(value, int | float):
        return repr(value)
    if isinstance(value, list):
        return list_of(literal(source, item, seed) for item in value)
    if isinstance(value, tuple):
        return Brackets("(", tuple(literal(source, item, seed) for item in value), ",)" if len(value) == 1 else ")")
    if inspect.isroutine(value) or inspect.isclass(value):
        return imported(source, value)
    return construct(source, value, seed)


def imported(source: SourceWriter, named: Any) -> str:
    """Import a class or function from its public module. One of the lab's own is written out instead."""
    if named.__module__.startswith("leaklab."):
        return _written_out(source, named)
    public = takewhile(lambda part: not part.startswith("_"), named.__module__.split("."))
    return source.use(".".join(public), named.__name__)


def _written_out(source: SourceWriter, named: Any) -> str:
    for base in getattr(named, "__bases__", ()):
        imported(source, base)
    with source.definition(named.__name__):
        source.paste(_without_annotations(named))
    return str(named.__name__)


@cache
def _without_annotations(named: Any) -> str:
    """The lab's source has types, which a student's script can do without."""
    lines = inspect.getsource(named).replace("  # type: ignore[misc]", "").splitlines()
    bare = (
        re.sub(r': ("[^"]*"|[\w.]+)| -> [^:]+', "", line) if line.lstrip().startswith("def ") else line
        for line in lines
    )
    return "\n".join(bare)


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in inspect.signature(kind).parameters.items()}
