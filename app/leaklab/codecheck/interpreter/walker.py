"""Reads cells from top to bottom, and hands each step to the module that knows it."""

import ast
from collections.abc import Callable
from functools import partial

from leaklab.codecheck.interpreter import builtin, containers, estimators, library, objects, scoring, tables
from leaklab.codecheck.interpreter.expressions import EXPRESSIONS
from leaklab.codecheck.interpreter.flow import as_rows, has_rows, join, unfollowed
from leaklab.codecheck.interpreter.machine import Machine, TooMuchError, identity
from leaklab.codecheck.interpreter.statements import STATEMENTS
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.parsing import Cell
from leaklab.codecheck.trace import Trace
from leaklab.codecheck.values import (
    BoundMethod,
    Call,
    Class,
    Data,
    Either,
    Entries,
    Estimator,
    Function,
    Imported,
    Instance,
    Items,
    Plain,
    Value,
)

STEPS_AT_LEAST, STEPS_FOR_A_LINE = 150_000, 50
"""Ordinary code takes about ten steps a line. The limit keeps the time in proportion to the length."""


def follow(cells: list[Cell]) -> Trace:
    m = Interpreter(STEPS_AT_LEAST + STEPS_FOR_A_LINE * sum(len(cell.lines) for cell in cells))
    for number, cell in enumerate(cells):
        m.cell = number
        m.trace.skipped |= {(m.cell, line): (why, "") for line, why in cell.skipped}
        for statement in cell.body:
            if not m.attempt(statement, partial(m.run, [statement])):
                return m.trace
    if not m.trace.predictions:
        for number, statement, thing in reversed(m.defined):
            m.cell = number
            if not m.attempt(statement, partial(objects.try_unused, m, thing)):
                break
    return m.trace


class Interpreter(Machine):
    def attempt(self, statement: ast.stmt, work: Callable[[], object]) -> bool:
        """One statement at the top level. False when there are no steps left for another."""
        self.statement = statement
        try:
            work()
            return True
        except TooMuchError:
            why = "long"
        except RecursionError:
            why = "deep"
        except Exception:
            # Code has more shapes than any test. One that trips the reader costs its own line, and is listed.
            why = "failed"
        self.statement = statement
        self.skip(statement, why)
        return why != "long"

    def evaluate(self, node: ast.expr) -> Value:
        self.steps -= 1
        handler = EXPRESSIONS.get(type(node))
        return handler(self, node) if handler else self.unknown()

    def run(self, body: list[ast.stmt]) -> str | None:
        for statement in body:
            self.spend()
            self.statement = statement
            if (handler := STATEMENTS.get(type(statement))) and (ending := handler(self, statement)):
                return ending
        return None

    def call(self, target: Value, call: Call) -> Value:
        self.spend(2)
        match target:
            case Imported(path):
                call = Call(target.name, call.node, call.args, call.keywords, path, call.cell)
                is_builtin = path.startswith("builtins.")
                return builtin.call_builtin(self, call) if is_builtin else library.call_imported(self, call)
            case Function():
                return objects.invoke(self, target, call)
            case Class():
                return objects.instantiate(self, target, call)
            case Instance():
                return objects.call_instance(self, target, call)
            case Estimator():
                return objects.call_estimator(self, target, call)
            case BoundMethod(inner, name, given):
                given = given or call.to("")
                call = call.to(name or call.name, *given.args, *call.args, **given.keywords | call.keywords)
                return self.method(inner, call) if name else self.call(inner, call)
            case Either(options):
                return join(self, [self.call(option, call) for option in options])
            case Data(estimator=Estimator() as estimator):
                return objects.call_estimator(self, estimator, call)
        return unfollowed(self, call) if has_rows(self, *call.values) else self.unknown()

    def method(self, receiver: Value, call: Call) -> Value:
        self.spend(2)
        if (fed := call.get(None, "feed_dict")) and has_rows(self, fed):
            # TensorFlow 1 hides its model in a graph.
            return scoring.unseen_model(self, as_rows(self, fed), call) or unfollowed(self, call)
        if call.name in functions.OPTIMISERS and isinstance(receiver, Estimator) and call.args:
            if isinstance(call.args[0], Function | BoundMethod):
                receiver.shaped |= getattr(scoring.optimise(self, call), "shaped", 0)
            return receiver
        match receiver:
            case Data():
                return tables.method(self, receiver, call)
            case Imported(path) if call.name not in estimators.VERBS or path.partition(".")[0] in functions.LIBRARIES:
                return self.call(Imported(f"{path}.{call.name}"), call)
            case Estimator():
                return estimators.method(self, receiver, call)
            case Instance():
                return objects.method(self, receiver, call)
            case Class():
                return objects.class_method(self, receiver, call)
            case Items():
                return containers.list_method(self, receiver, call)
            case Entries():
                return containers.dict_method(self, receiver, call)
            case Either(options):
                return join(self, [self.method(option, call) for option in options])
            case Plain() if call.name not in estimators.VERBS or receiver.known:
                if call.name == "run_cell_magic":
                    self.skip(call.node, "hidden", call.name)
                return containers.plain_method(self, receiver, call)
        # Whatever is fitted is an estimator.
        estimator = self.files.setdefault(("estimator", identity(receiver)), Estimator(call.to("estimator")))
        return self.method(estimator, call)

    def attribute(self, owner: Value, name: str, node: ast.AST) -> Value:
        match owner:
            case Imported(path):
                return Plain(None) if name == "newaxis" else Imported(f"{path[-200:]}.{name}")
            case Data():
                return tables.attribute(self, owner, name, node)
            case Estimator():
                return estimators.attribute(self, owner, name, node)
            case Instance() | Class():
                return objects.attribute(self, owner, name, node)
            case Either(options):
                return join(self, [self.attribute(option, name, node) for option in options])
            case Entries():
                return BoundMethod(owner, name)
            case Items():
                return (
                    owner if name in ("values", "T") else self.attribute(containers.as_table(self, owner), name, node)
                )
            case Plain():
                return self.unknown(identity(owner), name, shaped=owner.shaped, all_but=owner.all_but)
        return self.unknown()
