"""Slips that Python would stop at, or that undo a mend unseen. The code check reads past them, to look for leaks."""

import ast
import builtins
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import TypeVar

from leaklab.words import shorten

Node = TypeVar("Node", bound=ast.AST)
Slip = tuple[int, str]
MAKE_A_TABLE = ("drop", "drop_duplicates", "fillna", "sort_values", "transform")
"""They leave the table as it was, and return another."""
METHODS = (*MAKE_A_TABLE, "fit_transform", "fit_resample", "groupby", "rolling", "shift", "predict")
LOOK_ALIKES = ("dropna", "predict_proba", "fit_predict", "ffill", "duplicated", "sort_index", "resample", "groups")
KNOWN_NAMES = {*dir(builtins), "pd", "np"}


def first_slip(code: str, columns: Collection[str]) -> str | None:
    """Code that is no Python is left to the check, which says so."""
    try:
        script = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    slips = [*_unmade_names(script), *_methods(script), *_results(script), *_arguments(script, columns)]
    return "Line {}: {}".format(*min(slips)) if slips else None


def _nodes(tree: ast.AST, kind: type[Node]) -> list[Node]:
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def _called(node: ast.AST) -> str:
    return getattr(node.func, "attr", getattr(node.func, "id", "")) if isinstance(node, ast.Call) else ""


def _given(call: ast.Call) -> dict[str | None, ast.expr]:
    return {keyword.arg: keyword.value for keyword in call.keywords}


def _is(value: ast.expr | None, wanted: object) -> bool:
    return isinstance(value, ast.Constant) and value.value is wanted


def _texts(tree: ast.AST) -> list[str]:
    return [node.value for node in _nodes(tree, ast.Constant) if isinstance(node.value, str)]


def _guess(word: str, known: Collection[str]) -> str:
    return "".join(f" Did you mean “{near}”?" for near in get_close_matches(word[:100], known, 1))


def _unmade_names(script: ast.Module) -> Iterator[Slip]:
    """A forgotten import is forgiven, so the names that are called are left to the check."""
    made, called = set[str](), {call.func for call in _nodes(script, ast.Call)}
    for statement in script.body:
        names = _nodes(statement, ast.Name)
        stored = {name.id for name in names if not isinstance(name.ctx, ast.Load)}
        made |= {(alias.asname or alias.name).partition(".")[0] for alias in _nodes(statement, ast.alias)}
        made |= {argument.arg for argument in _nodes(statement, ast.arg)}
        made |= {handler.name or "" for handler in _nodes(statement, ast.ExceptHandler)}
        made |= stored - {name.id for to in getattr(statement, "targets", ()) for name in _nodes(to, ast.Name)}
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            made.add(statement.name)
            continue
        for name in names:
            if isinstance(name.ctx, ast.Load) and name not in called and name.id not in made | KNOWN_NAMES:
                guess = _guess(name.id, made | {"True", "False"}) or " Check its spelling and the order of the lines."
                yield name.lineno, f"No line above this one makes “{shorten(name.id)}”.{guess}"
        made |= stored


def _methods(script: ast.Module) -> Iterator[Slip]:
    called = {call.func for call in _nodes(script, ast.Call)}
    known = {*METHODS, *LOOK_ALIKES, *(function.name for function in _nodes(script, ast.FunctionDef))}
    for node in _nodes(script, ast.Attribute):
        if node not in called and node.attr in METHODS:
            yield node.lineno, f"“{node.attr}” needs brackets after it: {node.attr}()."
        elif node in called and node.attr not in known and (near := get_close_matches(node.attr, METHODS, 1, 0.8)):
            yield node.lineno, f"The lab knows no “{shorten(node.attr)}”. Did you mean “{near[0]}”?"


def _results(script: ast.Module) -> Iterator[Slip]:
    for line in (node for node in ast.walk(script) if isinstance(node, ast.Expr | ast.Assign)):
        if isinstance(line.value, ast.Call) and (name := _called(line.value)) in MAKE_A_TABLE:
            in_place = _is(_given(line.value).get("inplace"), True)
            if isinstance(line, ast.Expr) and not in_place:
                yield line.lineno, f"“{name}” gives a new table, and nothing keeps it. Put a name and = before it."
            elif isinstance(line, ast.Assign) and in_place:
                yield line.lineno, f"With inplace=True, “{name}” gives nothing back. Take inplace=True out."


def _arguments(script: ast.Module, columns: Collection[str]) -> Iterator[Slip]:
    calls = _nodes(script, ast.Call)
    stored = (node.slice for node in _nodes(script, ast.Subscript) if isinstance(node.ctx, ast.Store))
    own = {*(text for key in stored for text in _texts(key)), *(key for call in calls for key in _given(call))}
    for call in calls:
        name, given = _called(call), _given(call)
        if name == "train_test_split" and "groups" in given:
            yield call.lineno, "train_test_split takes no groups. The examples under the script show what does."
        elif name == "train_test_split" and _is(given.get("shuffle"), False) and "stratify" in given:
            yield call.lineno, "With shuffle=False, train_test_split cannot stratify. Take one of the two out."
        elif name == "drop":
            picked = [*call.args[:1], *(given[key] for key in ("columns", "labels") if key in given)]
            for text in (text for each in picked if isinstance(each, ast.Constant | ast.List) for text in _texts(each)):
                if not {"columns", "axis"} & set(given):
                    yield call.lineno, "This looks for a row of that name. For a column, write drop(columns=[…])."
                elif text not in own and not any(f"{text}_".startswith(f"{column}_") for column in columns):
                    yield call.lineno, f"There is no column “{shorten(text)}”.{_guess(text, columns)}"
        elif name == "reset_index" and "drop" not in given and _drops_copies_after(call, calls):
            yield call.lineno, "reset_index() adds a column of row numbers, so no row is a copy. Give it drop=True."


def _drops_copies_after(first: ast.Call, calls: list[ast.Call]) -> bool:
    ends = ((call.end_lineno, call.end_col_offset) for call in calls if _called(call) == "drop_duplicates")
    return any(end > (first.end_lineno, first.end_col_offset) for end in ends)
