"""Reads cells from top to bottom, and hands each step to the module that knows it."""

import ast
from collections.abc import Callable, Collection
from functools import partial
from weakref import WeakKeyDictionary

from leaklab.codecheck.interpreter import (
    builtin,
    containers,
    estimators,
    files,
    library,
    modules,
    objects,
    scoring,
    tables,
)
from leaklab.codecheck.interpreter.expressions import EXPRESSIONS
from leaklab.codecheck.interpreter.flow import as_data, as_rows, has_rows, join, unfollowed
from leaklab.codecheck.interpreter.machine import Machine, TooMuchError, identity
from leaklab.codecheck.interpreter.statements import STATEMENTS
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.knowledge.libraries import METHODS, Effect
from leaklab.codecheck.project import Project, SourceFile
from leaklab.codecheck.trace import FileName, Kind, Trace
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
    OwnModule,
    Plain,
    Scope,
    Value,
)
from leaklab.errors import LabError

STEPS_AT_LEAST, STEPS_FOR_A_LINE = 150_000, 50
"""Ordinary code takes about ten steps a line. The limit keeps the time in proportion to the length."""


_AT_THE_TOP: dict[str, object] = {
    **{"frames": [], "journal": None, "branch": (), "passes": ()},
    **{"control": 0, "loops": 0, "repeats": False, "unrolled": 1},
}
_outputs: WeakKeyDictionary[SourceFile, list[FileName]] = WeakKeyDictionary()


def follow(project: Project, script: str) -> Trace:
    return finish(start(project, script))


def start(project: Project, script: str) -> "Interpreter":
    m = Interpreter(project, script, STEPS_AT_LEAST)
    m.run_script(project.open(script))
    return m


def finish(m: "Interpreter", reached: Collection[ast.AST] = ()) -> Trace:
    """`reached` are the functions and classes that other scripts use, and so have been read with real rows."""
    for number, statement, thing in reversed(m.defined) if m.has_more else ():
        m.cell = number
        if statement not in reached and not m.attempt(statement, partial(objects.try_unused, m, thing)):
            break
    if not any(each.scored and not each.earlier_script for each in m.trace.predictions):
        m.attempt(m.statement, partial(files.hand_over, m))
    return m.trace


def _outputs_of(project: Project, script: str) -> list[FileName]:
    try:
        file = project.open(script)
    except LabError:
        return []
    if file not in _outputs:
        m = Interpreter(project, script, STEPS_AT_LEAST)
        m.follows_files = False
        m.run_script(file)
        _outputs[file] = list(m.trace.written)
    return _outputs[file]


class Interpreter(Machine):
    def __init__(self, project: Project, script: str, steps: int) -> None:
        super().__init__(project, script, steps)
        self.follows_files = True
        self._scripts = {script}
        self._ended = False

    @property
    def has_more(self) -> bool:
        """It predicts nothing as it stands, so its model may be in a function that nothing calls."""
        return bool(self.defined) and all(each.earlier_script for each in self.trace.predictions)

    def run_script(self, file: SourceFile) -> None:
        self.main = modules.top_scope(self, "__main__")
        self.run_file(file, self.main)

    def run_file(self, file: SourceFile, scope: Scope) -> None:
        self.steps += STEPS_FOR_A_LINE * sum(len(cell.lines) for cell in file.cells)
        with self.setting(scope=scope, cell=self.cell, statement=self.statement, **_AT_THE_TOP):
            for self.cell, cell in enumerate(file.cells, file.first):
                self.trace.skipped |= {(self.cell, line): (why, "") for line, why in cell.skipped}
                commands = cell.commands[::-1]
                for statement in [*cell.body, None]:
                    while commands and (statement is None or commands[-1] <= (statement.end_lineno or 0)):
                        self.trace.commands[self.cell, commands.pop()] = self.number()
                    if statement and not self.attempt(statement, partial(self.run, [statement])):
                        return

    def run_writer(self, name: FileName) -> None:
        for script in self.project.may_write(name.parts[-1], self.script) if self.follows_files else ():
            if any(map(name.may_be, _outputs_of(self.project, script))):
                if script not in self._scripts:
                    self._scripts.add(script)
                    before, first = len(self.trace.predictions), len(self.trace.events)
                    with self.setting(script=script, main=self.main, defined=[], modules={}, more_path=[]):
                        self.run_script(self.project.open(script))
                    for prediction in self.trace.predictions[before:]:
                        prediction.earlier_script = True
                    # What it could not follow matters here only if it reaches this script's model.
                    for event in self.trace.each(self.trace.of_kind(Kind.UNFOLLOWED) >> first << first):
                        event.picks = False
                return

    def attempt(self, statement: ast.stmt, work: Callable[[], object]) -> bool:
        """One statement at the top level. False when there are no steps left for another."""
        self.statement, cell = statement, self.cell
        if self._ended:
            return False
        try:
            work()
            return True
        except TooMuchError:
            why, self._ended = "long", True
        except RecursionError:
            why = "deep"
        except Exception:
            # Code has more shapes than any test. One that trips the reader costs its own line, and is listed.
            why = "failed"
        self.trace.skipped.setdefault((cell, statement.lineno), (why, ""))
        return not self._ended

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
            case Plain() if network := self.files.get(("estimator", identity(target))):
                # It was told to `train`, and is now called.
                return self.call(network, call)
            case Plain() if scoring.is_given_answers(self, call):
                return scoring.metric(self, call)
        return unfollowed(self, call) if has_rows(self, *call.values) else self.unknown()

    def method(self, receiver: Value, call: Call) -> Value:
        self.spend(2)
        if (fed := call.get(None, "feed_dict")) and as_data(self, fed):
            # TensorFlow 1 hides its model in a graph.
            return scoring.unseen_model(self, as_rows(self, fed), call) or unfollowed(self, call)
        if call.name in functions.OPTIMISERS and isinstance(receiver, Estimator) and call.args:
            if isinstance(call.args[0], Function | BoundMethod):
                receiver.shaped |= getattr(scoring.optimise(self, call), "shaped", 0)
            return receiver
        if call.name == "forward" and isinstance(receiver, Estimator | Instance):
            return self.call(receiver, call)
        match receiver:
            case Data():
                return tables.method(self, receiver, call)
            case Imported(path) if call.name not in estimators.VERBS or path.partition(".")[0] in functions.LIBRARIES:
                return self.call(Imported(f"{path}.{call.name}"), call)
            case OwnModule():
                return self.call(modules.member(self, receiver, call.name), call)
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
            case Plain(distinct=Data() as column) if METHODS.get(call.name) == Effect.STATISTIC:
                return tables.method(self, column, call)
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
            case OwnModule():
                return modules.member(self, owner, name)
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
