"""Tells whether a rewritten script mends another: no leak is left, and the steps that leaked still do their work."""

import ast
import builtins
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from leaklab.codecheck import rows as sets
from leaklab.codecheck import wording
from leaklab.codecheck.document import from_text
from leaklab.codecheck.evaluation import Evaluation
from leaklab.codecheck.interpreter.walker import follow
from leaklab.codecheck.judging import FoundLeak, Judge
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.knowledge.libraries import METHODS, Effect
from leaklab.codecheck.project import Project
from leaklab.codecheck.rows import Site
from leaklab.codecheck.trace import LEARNING, RESAMPLING, Event, Kind, Trace
from leaklab.codecheck.values import constant
from leaklab.errors import LabError

ALWAYS_KNOWN = {"pd", "np", *dir(builtins)}
BY_ORDER = (Kind.AHEAD, Kind.WINDOW, Kind.PAST)
FROM_OTHER_ROWS = {*functions.WINDOWS, "shift", "groupby", "fit", "fit_transform"}
FROM_OTHER_ROWS |= {name for name, effect in METHODS.items() if effect == Effect.STATISTIC}


class Shortfall(NamedTuple):
    """Why a rewrite is no mend."""

    code: Literal[
        "syntax", "too_early", "unknown_name", "other_answers", "unsure", "leaks", "untested", "other_data", "step_gone"
    ]
    line: int = 0
    detail: str = ""

    @property
    def is_unreadable(self) -> bool:
        return self.code in ("syntax", "too_early", "unknown_name", "other_answers", "unsure")


@dataclass
class Script:
    """It heeds no `leaklab: ignore`."""

    source: str

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.source)

    @cached_property
    def judge(self) -> Judge:
        return Judge(follow(Project({"": from_text(self.source)}), ""))

    @property
    def faults(self) -> list[FoundLeak]:
        return sorted(self.judge.faults.values(), key=lambda fault: fault.site.place)

    @cached_property
    def tests(self) -> list[Evaluation]:
        return [evaluation for evaluation in self.judge.tests if evaluation.scored and not evaluation.prediction.quiet]

    def unreadable(self) -> Shortfall | None:
        try:
            if not self.tree.body:
                return None
            doubts = sorted(self.judge.doubts.items())
        except SyntaxError as error:
            return Shortfall("syntax", error.lineno or 1)
        except (ValueError, RecursionError, MemoryError, LabError):
            return Shortfall("syntax", 1)
        for (_, line), (why, name) in doubts:
            # An exercise may be given its rows, and `shortfall` looks at unknown names itself.
            if why != "unseen":
                return Shortfall("unsure", line, wording.doubt(why, name))
        return None

    @property
    def moves_its_answers(self) -> bool:
        earlier = self.judge.trace.of_kind(Kind.PAST)
        return any(evaluation.labels and evaluation.labels.total & earlier for evaluation in self.judge.evaluations)

    def slips(self) -> Iterator[Shortfall]:
        """What spoils a score although no line learns from the wrong rows."""
        for evaluation in self.tests:
            features = evaluation.prediction.fits[-1].features
            for node in ast.walk(self.tree):
                match node:
                    case ast.Assign(targets=[ast.Subscript(slice=ast.Constant(value=str(column)))], value=value):
                        is_feature = (
                            column in features.names if features.names else column not in features.columns.dropped
                        )
                        if is_feature and column not in evaluation.target and _reads_own(value, evaluation.target):
                            detail = f"It seems to put each row's own answer into the feature {column[:60]}."
                            yield Shortfall("unsure", node.lineno, detail)
        for evaluation in self.judge.evaluations:
            truth = evaluation.prediction.truth
            if (
                truth
                and not evaluation.prediction.quiet
                and sets.overlap(truth.rows, evaluation.test) == sets.Overlap.NONE
            ):
                yield Shortfall("other_answers", evaluation.site.place[1])

    def faulty_lines(self) -> list[set[int]]:
        """For each leaking statement, the lines that may stand for it: its own, and those where it learned."""
        by_statement: dict[ast.stmt, set[int]] = {}
        for fault in self.faults:
            learned = fault.site if fault.code == "time_shuffled" else fault.event.site
            by_statement.setdefault(fault.site.statement, set()).update(_lines(fault.site), _lines(learned))
        return list(by_statement.values())

    def unmade_names(self) -> Iterator[ast.Name]:
        """Those that a line uses before any has made them. What is called may come from an import that is not shown."""
        made = set(ALWAYS_KNOWN)
        for statement in self.tree.body:
            reading = statement.value if isinstance(statement, ast.Assign | ast.AugAssign) else statement
            called = {node.func for node in ast.walk(statement) if isinstance(node, ast.Call)}
            known = made | _made_in(reading)
            for node in () if isinstance(statement, ast.FunctionDef | ast.ClassDef) else ast.walk(statement):
                match node:
                    case ast.Name(id=name, ctx=ast.Load()) if name not in known and node not in called:
                        yield node
            made |= _made_in(statement)


def shortfall(original: Script, rewrite: Script) -> Shortfall | None:
    """None if the rewrite is a mend."""
    unreadable = rewrite.unreadable()
    if unreadable and unreadable.code == "syntax":
        return unreadable
    if not rewrite.tree.body:
        return Shortfall("untested")
    # The check takes a name that it does not know for another table, and would find nothing wrong.
    given = {name.id for name in original.unmade_names()}
    for name in rewrite.unmade_names():
        if name.id not in given:
            return Shortfall("too_early" if name.id in _made_in(rewrite.tree) else "unknown_name", name.lineno, name.id)
    for fault in rewrite.faults:
        words = wording.words(fault, f"line {fault.evaluation.site.place[1]}", f"line {fault.event.site.place[1]}")
        return Shortfall("leaks", fault.site.place[1], f"{words.title}. {words.message} {words.fix}")
    if unreadable:
        return unreadable
    if not rewrite.tests:
        return Shortfall("untested")
    if not all(_task(evaluation) in map(_task, original.judge.evaluations) for evaluation in rewrite.tests):
        return Shortfall("other_data")
    # Shifting the whole table moves each answer along with the feature that holds it.
    if rewrite.moves_its_answers and not original.moves_its_answers:
        return Shortfall("other_data")
    if slip := next(rewrite.slips(), None):
        return slip
    return None if all(_is_kept(fault, rewrite) for fault in original.faults) else Shortfall("step_gone")


def _lines(site: Site) -> range:
    whole = site.node if hasattr(site.statement, "body") else site.statement
    first = getattr(whole, "lineno", site.place[1])
    return range(first, getattr(whole, "end_lineno", first) + 1)


def _made_in(tree: ast.AST) -> set[str]:
    made = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                made.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                made.add(name)
            case ast.alias(name=name, asname=other):
                made.add(other or name.partition(".")[0])
    return made


def _reads_own(node: ast.AST, columns: set[str]) -> bool:
    """Whether a row gets its own value of these columns. What comes from other rows is the judge's affair."""
    match node:
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if name in FROM_OTHER_ROWS:
            return False
        case ast.Subscript(value=table, slice=ast.Constant(value=name)) if name in columns:
            return isinstance(table, ast.Name)
    return any(_reads_own(part, columns) for part in ast.iter_child_nodes(node))


def _task(evaluation: Evaluation) -> tuple[set[str], set[str]]:
    """Where its rows come from, and what it predicts."""
    calls = (part.source.call for part in evaluation.test)
    return {f"{call.name} {constant(call.get(0))}" for call in calls if call}, evaluation.target


def _is_kept(fault: FoundLeak, rewrite: Script) -> bool:
    trace = rewrite.judge.trace
    if fault.code == "scored_on_training_rows":
        return True
    if fault.code == "test_reused":
        choices = list(trace.each(trace.of_kind(Kind.CHOICE)))
        return any(
            not sets.overlap(evaluation.test, choice.rows) and choice.number < evaluation.prediction.time
            for evaluation in rewrite.tests
            for choice in choices
        )
    changed_test_rows = (
        fault.evaluation.prediction.features.total & fault.event.bit and fault.event.kind not in RESAMPLING
    )
    return any(
        _does_the_work(fault, trace, evaluation, evaluation.shaped)
        and (not changed_test_rows or _does_the_work(fault, trace, evaluation, evaluation.prediction.features.total))
        for evaluation in rewrite.tests
    )


def _does_the_work(fault: FoundLeak, trace: Trace, evaluation: Evaluation, shaped: int) -> bool:
    """Whether some of these steps do to the same table's same columns what the faulty step did."""
    sources = {part.source for part in evaluation.train}
    taken = [
        _columns(event, fault.evaluation.target)
        for event in trace.each(shaped & trace.of_kind(*LEARNING, *BY_ORDER))
        if _purpose(event) == _purpose(fault.event) and sources & {part.source for part in event.rows}
    ]
    wanted = _columns(fault.event, fault.evaluation.target) or set()
    return bool(taken) and (None in taken or wanted <= set().union(*filter(None, taken)))


def _purpose(event: Event) -> Kind:
    return Kind.PAST if event.kind in BY_ORDER else event.use or event.kind


def _columns(event: Event, target: set[str]) -> set[str] | None:
    """Those that it works on, where they are known."""
    if event.reads is None:
        return None
    return set(event.reads) if event.kind in BY_ORDER else (set(event.reads) - target) or set(event.by)
