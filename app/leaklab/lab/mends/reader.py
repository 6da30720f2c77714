"""Goes through a script's statements in order, with terms in place of data."""

import ast
import operator
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pydantic import ValidationError

from leaklab.engine.dataset import ColumnInfo
from leaklab.lab.mends import library, operators, tables
from leaklab.lab.mends.composites import GridSearching
from leaklab.lab.mends.estimators import ScriptEstimator
from leaklab.lab.mends.terms import Choosing, ModelTest, StuckError, When
from leaklab.lab.mends.values import (
    FrameValue,
    KnownCall,
    Picked,
    RowData,
    Score,
    ScriptState,
    SeriesValue,
    Shown,
    guess,
)
from leaklab.words import shorten

MOST_TURNS = 20_000
LONGEST_LIST = 500
PLAIN = (str, int, float, bool, type(None))
SIGNS: dict[type, tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
    ast.In: ("in", lambda item, items: item in items),
    ast.NotIn: ("not in", lambda item, items: item not in items),
}
CANNOT_FOLLOW = "The lab cannot follow this. Write it in a plainer way."
Scope = ChainMap[str, Any]


class KnownModule(NamedTuple):
    name: str


class UnknownImport(NamedTuple):
    name: str


@dataclass
class OwnFunction:
    node: ast.FunctionDef | ast.Lambda
    scope: Scope


def parse_script(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = getattr(error, "lineno", None) or 1
        raise StuckError("This does not read as Python. Check its brackets, quotes and indent.", line) from None


def read_script(source: str, columns: Mapping[str, ColumnInfo]) -> ScriptState:
    """Raises StuckError, with its line. A forgotten import is forgiven."""
    reader, tree = ScriptReader(columns), parse_script(source)
    reader.made_anywhere = {
        node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    reader.block(tree.body, ChainMap({}))
    return reader.state


class ScriptReader:
    def __init__(self, columns: Mapping[str, ColumnInfo]) -> None:
        self.state, self.made_anywhere = ScriptState(columns), set[str]()
        python: dict[str, Callable[..., Any]] = {"print": self._print, "max": self._max, "float": _round}
        python |= {one.__name__[1:]: one for one in (_len, _int, _round, _next, _list, _range)}
        self.given: dict[str, Any] = {
            name: one
            for module, own in library.MODULES.items()
            if module not in ("numpy", "pandas")
            for name, one in own.items()
        }
        self.given |= {name: KnownCall(name, one) for name, one in python.items()}
        self.given |= {"pd": KnownModule("pandas"), "np": KnownModule("numpy"), "__name__": "__main__"}

    def block(self, statements: list[ast.stmt], scope: Scope) -> None:
        for node in statements:
            try:
                self.state.now = When(self.state.now.turn + 1, node.lineno)
                self.statement(node, scope)
            except StuckError as error:
                error.line = error.line or node.lineno
                raise
            except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError, RecursionError):
                # Python itself would stop at most of these.
                raise StuckError(CANNOT_FOLLOW, node.lineno) from None

    def statement(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Import(names=names):
                for one in names:
                    is_known = one.name in library.MODULES and (one.asname or "." not in one.name)
                    scope[one.asname or one.name] = KnownModule(one.name) if is_known else self._unknown(one.name)
            case ast.ImportFrom(module=str(module), names=names, level=0):
                for one in names:
                    scope[one.asname or one.name] = library.MODULES.get(module, {}).get(one.name) or self._unknown(
                        f"{module}.{one.name}"
                    )
            case ast.Assign(targets=targets, value=value):
                made = self.value(value, scope)
                if isinstance(made, KnownCall):
                    raise StuckError(f"“{made.name}” needs brackets after it: {made.name}().")
                if made is None and isinstance(value, ast.Call):
                    raise StuckError("This call gives nothing back. If it has inplace=True, take that out.")
                for target in targets:
                    self.bind(target, made, scope)
            case ast.Expr(value=value):
                made, name = self.value(value, scope), getattr(getattr(value, "func", None), "attr", "")
                if isinstance(made, FrameValue | SeriesValue) and name:
                    raise StuckError(f"“{name}” gives a new table, and nothing keeps it. Put a name and = before it.")
            case ast.For(target=target, iter=items, body=body, orelse=[]):
                for item in _list(self.state, self.value(items, scope)):
                    self.bind(target, item, scope)
                    self.block(body, scope)
            case ast.If(test=test, body=body, orelse=otherwise):
                self._branch(self.value(test, scope), body, otherwise, scope)
            case ast.FunctionDef(name=name, decorator_list=[]):
                scope[name] = OwnFunction(node, scope)
            case _:
                raise StuckError(CANNOT_FOLLOW)

    def _unknown(self, name: str) -> UnknownImport:
        self.state.risk(name, f"The lab does not know “{shorten(name, 60)}”. Check its spelling, or do without it.")
        return UnknownImport(name)

    def _branch(self, test: Any, body: list[ast.stmt], otherwise: list[ast.stmt], scope: Scope) -> None:
        if isinstance(test, bool):
            return self.block(body if test else otherwise, scope)
        # `if score > best:` keeps the best so far. Its body may do nothing but that.
        is_keeping = all(
            isinstance(line, ast.Assign)
            and not any(isinstance(one, ast.Call | ast.Subscript) for one in ast.walk(line))
            for line in body
        )
        if not isinstance(test, Choosing) or otherwise or not is_keeping:
            raise StuckError(CANNOT_FOLLOW)
        self.block(body, inner := scope.new_child())
        scope.update({name: _picked(value, test) for name, value in inner.maps[0].items()})
        return None

    def bind(self, target: ast.expr, value: Any, scope: Scope) -> None:
        match target:
            case ast.Name(id=name):
                scope[name] = value
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                if not isinstance(value, list | tuple) or len(value) != len(parts) or type(value) not in (list, tuple):
                    raise StuckError(f"The right side of = does not give {len(parts)} things.")
                for part, item in zip(parts, list(value), strict=True):
                    self.bind(part, item, scope)
            case ast.Subscript(value=holder, slice=key):
                table, name = self.value(holder, scope), self.value(key, scope)
                if type(table) is dict and isinstance(name, PLAIN):
                    table[name] = value
                elif isinstance(table, FrameValue):
                    operators.assign(table, name, value)
                else:
                    raise StuckError('To store a column, write table["name"] = …, on a table with named columns.')
            case _:
                raise StuckError(CANNOT_FOLLOW)

    def value(self, node: ast.expr | None, scope: Scope) -> Any:
        self.state.now = self.state.now._replace(turn=self.state.now.turn + 1)
        if self.state.now.turn > MOST_TURNS:
            raise StuckError("This is too long to follow. Make its loops shorter.")
        match node:
            case None:
                return None
            case ast.Constant(value=value) if isinstance(value, PLAIN):
                return value
            case ast.Name(id=name):
                return self._named(name, scope)
            case ast.List(elts=parts) | ast.Tuple(elts=parts):
                items = self._items(parts, scope)
                return items if isinstance(node, ast.List) else tuple(items)
            case ast.Dict(keys=keys, values=values) if None not in keys:
                return {self.value(key, scope): self.value(one, scope) for key, one in zip(keys, values, strict=True)}
            case ast.ListComp(generators=[loop]) | ast.DictComp(generators=[loop]) if not loop.is_async:
                return self._comprehension(node, loop, scope.new_child())
            case ast.Lambda():
                return OwnFunction(node, scope)
            case ast.JoinedStr(values=parts):
                return Shown(tuple(test for part in parts for test in self._formatted(part, scope)))
            case ast.Slice(lower=lower, upper=upper, step=step):
                return slice(self.value(lower, scope), self.value(upper, scope), self.value(step, scope))
            case ast.Attribute(value=holder, attr=name):
                return self._attribute(self.value(holder, scope), name)
            case ast.Subscript(value=holder, slice=key):
                return self._subscript(self.value(holder, scope), self.value(key, scope))
            case ast.UnaryOp(op=ast.Invert(), operand=operand):
                mask = self.value(operand, scope)
                return replace(mask, kept=mask.others, others=mask.kept)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._operate(ast.Sub, 0, self.value(operand, scope))
            case ast.BinOp(left=left, op=sign, right=right):
                return self._operate(type(sign), self.value(left, scope), self.value(right, scope))
            case ast.Compare(left=left, ops=[comparing], comparators=[right]):
                return self._operate(type(comparing), self.value(left, scope), self.value(right, scope))
            case ast.Call(func=function, args=arguments, keywords=keywords):
                called, values, named = self.value(function, scope), self._items(arguments, scope), dict[str, Any]()
                for one in keywords:
                    more = {one.arg: self.value(one.value, scope)} if one.arg else dict(**self.value(one.value, scope))
                    named = dict(**named, **more)
                return self.call(called, values, named)
        raise StuckError(CANNOT_FOLLOW)

    def _named(self, name: str, scope: Scope) -> Any:
        if name in scope or name in self.given:
            if isinstance(value := scope.get(name, self.given.get(name)), UnknownImport):
                raise StuckError(f"The lab cannot follow “{shorten(value.name, 60)}”. Write this without it.")
            return value
        if name in self.made_anywhere:
            raise StuckError(f"This uses “{shorten(name)}” before any line has made it. Check the order of the lines.")
        near = guess(name, [*scope, *self.given, "True", "False"]) or " Check its spelling, or do without it."
        raise StuckError(f"No line makes “{shorten(name)}”, and the lab does not know it.{near}")

    def _items(self, parts: list[ast.expr], scope: Scope) -> list[Any]:
        items: list[Any] = []
        for part in parts:
            items += (
                _list(self.state, self.value(part.value, scope))
                if isinstance(part, ast.Starred)
                else [self.value(part, scope)]
            )
        return _list(self.state, items)

    def _comprehension(self, node: ast.ListComp | ast.DictComp, loop: ast.comprehension, scope: Scope) -> Any:
        made = []
        for item in _list(self.state, self.value(loop.iter, scope)):
            self.bind(loop.target, item, scope)
            tests = [self.value(test, scope) for test in loop.ifs]
            if not all(isinstance(test, bool) for test in tests):
                raise StuckError(CANNOT_FOLLOW)
            if all(tests):
                made.append(
                    self.value(node.elt, scope)
                    if isinstance(node, ast.ListComp)
                    else (self.value(node.key, scope), self.value(node.value, scope))
                )
        return made if isinstance(node, ast.ListComp) else dict(made)

    def _formatted(self, part: ast.expr, scope: Scope) -> tuple[ModelTest, ...]:
        if not isinstance(part, ast.FormattedValue):
            return ()
        value = self.value(part.value, scope)
        match part.format_spec:
            case ast.JoinedStr(values=[ast.Constant(value=str(spec))]) if len(spec) < 6 and part.conversion == -1:
                format(0.5 if isinstance(value, Score) and not value.is_many else value, spec)
            case ast.JoinedStr():
                raise StuckError(CANNOT_FOLLOW)
        return getattr(value, "tests", ())

    def _attribute(self, holder: Any, name: str) -> Any:
        methods = library.MODULES[holder.name] if isinstance(holder, KnownModule) else _METHODS.get(type(holder), {})
        if name in methods:
            found = methods[name]
            return found if isinstance(found, KnownCall) else KnownCall(name, found, (holder,))
        match holder, name:
            case FrameValue() | SeriesValue(), "iloc" | "loc":
                return operators.ByPosition(holder, by_label=name == "loc")
            case FrameValue() | SeriesValue(), "values":
                return tables.to_numpy(self.state, holder)
            case FrameValue() | SeriesValue(), "index":
                return operators.RowLabels(holder.rows, holder.index)
            case RowData(), "shape":
                return Shown()
            case FrameValue(), "columns" if not any(one.endswith("…") for one in holder.columns):
                return tuple(holder.columns)
            case FrameValue(), _ if name in holder.columns and not tables.is_pandas_own(name):
                return operators.subscript(self.state, holder, name)
            case GridSearching(), "best_params_" | "best_estimator_":
                return library.search_result(holder, name)
        raise StuckError(f"The lab cannot follow “{shorten(name)}” here.{guess(name, methods)}")

    def _subscript(self, holder: Any, key: Any) -> Any:
        if isinstance(holder, RowData | operators.ByPosition | tables.Grouped):
            return operators.subscript(self.state, holder, key)
        if type(holder) not in (list, tuple, dict, tables.Statistics):
            raise StuckError(CANNOT_FOLLOW)
        return _picked(holder[key.value], *key.choices) if isinstance(key, Picked) else holder[key]

    def _operate(self, kind: type, left: Any, right: Any) -> Any:
        (sign, act), both = SIGNS[kind], (left, right)
        is_order, is_number = sign[0] in "<>", [isinstance(one, int | float) for one in both]
        scores = [one for one in both if isinstance(one, Score) and not one.is_many]
        if scores and len(scores) + sum(is_number) == 2 and (is_order or sign == "*"):
            tests = tuple(test for score in scores for test in score.tests)
            return self.state.choose(tests) if is_order else Score(tests)
        if isinstance(left, SeriesValue) and is_order and isinstance(right, str | int | float):
            return operators.compared(self.state, left, sign, right)
        if any(isinstance(one, FrameValue | SeriesValue) for one in both) and issubclass(kind, ast.operator):
            return operators.computed(self.state, sign, left, right)
        if sign == "*" and sum(is_number) == 1 and getattr(count := both[is_number[0]], "share", 0) == 1:
            return operators.RowCount(count.rows, both[is_number[1]], is_whole=False)
        if all(is_number) and max(abs(left), abs(right)) < 1e12:
            return act(left, right)
        if sign == "+" and type(left) is type(right) is list:
            return _list(self.state, left + right)
        if isinstance(left, str) and issubclass(kind, ast.cmpop) and type(right) in (str, list, tuple):
            return act(left, right)
        raise StuckError(CANNOT_FOLLOW)

    def call(self, called: Any, values: list[Any], named: dict[str, Any]) -> Any:
        if isinstance(called, OwnFunction):
            return self._call_own(called, values, named)
        if not isinstance(called, KnownCall):
            raise StuckError("This is no function, so it cannot be called.")
        try:
            return called.function(self.state, *called.bound, *values, **named)
        except ValidationError as error:
            problem = error.errors()[0]
            name = next((part for part in problem["loc"][:1] if isinstance(part, str)), None)
            what = f"“{shorten(name)}”" if name else "one of its arguments"
            if problem["type"].startswith("missing"):
                raise StuckError(f"{called.name}() needs {what}.") from None
            raise StuckError(f"The lab cannot follow {called.name}() with {what} as it is given here.") from None

    def _call_own(self, function: OwnFunction, values: list[Any], named: dict[str, Any]) -> Any:
        node, scope = function.node, function.scope.new_child()
        names = [one.arg for one in node.args.args]
        given = dict(**dict(zip(names[: len(values)], values, strict=True)), **named)
        if sorted(given) != sorted(names) or ast.unparse(node.args) != ", ".join(names) or len(scope.maps) > 8:
            raise StuckError("The lab follows your own function only if it is given each of its plain arguments.")
        if isinstance(node, ast.Lambda):
            scope.update(given)
            return self.value(node.body, scope)
        # As in Python, a name that the function sets is its own from the start.
        own = {one.id for one in ast.walk(node) if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)}
        scope.update({name: UnknownImport(name) for name in own} | given)
        line, last = self.state.now.line, node.body[-1]
        self.block(node.body[:-1] if isinstance(last, ast.Return) else node.body, scope)
        self.state.now = self.state.now._replace(line=last.lineno)
        returned = self.value(last.value, scope) if isinstance(last, ast.Return) else None
        self.state.now = self.state.now._replace(line=line)
        return returned

    def _print(self, state: ScriptState, *values: Any) -> None:
        state.printed += [test for value in values if isinstance(value, Score | Shown) for test in value.tests]

    def _max(self, state: ScriptState, items: Any, /, *, key: Any = None) -> Any:
        candidates = _list(state, items)
        scores = [self.call(key, [one], {}) for one in candidates] if key else candidates
        if not all(isinstance(score, Score) and not score.is_many for score in scores):
            raise StuckError("The lab follows max() only over the scores of models.")
        return _picked(candidates[-1], state.choose(tuple(test for one in scores for test in one.tests)))


def _picked(value: Any, *choices: Any) -> Any:
    if isinstance(value, ScriptEstimator):
        return value.picked(choices)
    if isinstance(value, Score):
        return Score(tuple(test for choice in choices for test in choice.tests))
    if isinstance(value, PLAIN):
        return Picked(value, choices)
    raise StuckError("The lab follows the choice of a model or of a setting, and this is neither.")


def _list(state: ScriptState, items: Any, /) -> list[Any]:
    if type(items) not in (list, tuple, dict) or len(items) > LONGEST_LIST:
        raise StuckError(CANNOT_FOLLOW)
    return list(items)


def _range(state: ScriptState, *ends: int) -> list[int]:
    return _list(state, list(range(*ends)[: LONGEST_LIST + 1]))


def _len(state: ScriptState, items: Any, /) -> Any:
    return operators.RowCount(items.rows) if isinstance(items, RowData) else len(_list(state, items))


def _int(state: ScriptState, number: Any, /) -> Any:
    return replace(number, is_whole=True) if isinstance(number, operators.RowCount) else int(number + 0)


def _round(state: ScriptState, score: Any, digits: Any = 0, /) -> Any:
    if not isinstance(score, Score) or score.is_many or type(digits) is not int:
        raise StuckError(CANNOT_FOLLOW)
    return score


def _next(state: ScriptState, split: Any, /) -> tuple[Any, Any]:
    if not isinstance(split, library.OneSplit):
        raise StuckError(CANNOT_FOLLOW)
    return split.train, split.test


_METHODS: dict[type, Mapping[str, Any]] = {
    **tables.METHODS,
    **library.METHODS,
    list: {name: lambda state, items, item, name=name: getattr(items, name)(item) for name in ("append", "remove")},
    dict: {"get": lambda state, items, key: items[key], "values": lambda state, items: list(items.values())},
}
