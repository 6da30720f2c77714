"""Whether a script mends an exercise: it would run, nothing leaks, and it still does what the teacher's does."""

import ast
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from leaklab.engine.dataset import ColumnInfo
from leaklab.lab.mends import terms
from leaklab.lab.mends.comparing import differences, final_tests, leaks, own_columns, uneven
from leaklab.lab.mends.reader import parse_script, read_script
from leaklab.lab.mends.terms import ModelTest, StuckError
from leaklab.lab.mends.values import ScriptState
from leaklab.leaks.catalogue import FIX_WITH_LABELS, LEAKS

STEP_WORDS = {
    "impute": "fills the gaps",
    "one_hot": "encodes the text",
    "target_encode": "takes group means",
    "select_k_best": "selects columns",
    "pca": "squeezes the columns",
    "polynomial": "multiplies the columns",
    "oversample": "adds rows to the rare class",
    "smote": "adds rows to the rare class",
}
MENDED = "Mended. No line learns from the rows that the model is tested on."
CROSS_FIT = (
    "But each training row's group mean holds its own answer, which misleads the model. "
    "TargetEncoder's fit_transform avoids that."
)
CHOOSES = "chooses between several models"


class MendVerdict(NamedTuple):
    """One that is `unvouched` was not judged, and costs no try."""

    kind: Literal["mended", "unvouched", "leaks", "wrong"]
    line: int
    message: str


class Purpose(NamedTuple):
    does: str
    column: str = ""


class DroppedStepError(StuckError):
    """The teacher's solution leaves out the step that leaked."""


class MendJudge:
    """Raises StuckError if it cannot follow the teacher's own code and solution."""

    def __init__(self, code: str, solution: str, leaking: Collection[int], known: Iterable[ColumnInfo] = ()) -> None:
        self.columns = _columns_named_in(code, solution) | {column.name: column for column in known}
        before, after = read_script(code, self.columns), read_script(solution, self.columns)
        self.trusted = {*before.risks, *after.risks}
        self.original, self.solved = final_tests(before)[-1], final_tests(after)[-1]
        was, kept = _purposes(self.original), _purposes(self.solved)
        statements = [range(one.lineno, (one.end_lineno or 0) + 1) for one in parse_script(code).body]
        faulty = {line for lines in statements if set(lines) & set(leaking) for line in lines}
        for purpose in (one for one, line in was.items() if line in faulty and one not in kept):
            raise DroppedStepError(_lacking(purpose, was[purpose]).message)
        self.wanted = {one: was[one] for one in kept if one in was and (was[one] in faulty or not was[one])}
        self.wanted |= dict.fromkeys(_care_of_rows(self.solved), 0)
        if (own := self.verdict(solution)).kind != "mended":
            raise StuckError(own.message, own.line)
        if self.verdict(code).kind == "mended":
            raise StuckError("The lab cannot see what this mends.", 1)

    def verdict(self, source: str) -> MendVerdict:
        try:
            state = read_script(source, self.columns)
            if not state.tests:
                return MendVerdict("wrong", 0, "Keep the model, and score it on rows that are held back.")
            tests = final_tests(state)
            for fault in filter(None, (self._fault_of(test, state) for test in tests)):
                return fault
        except StuckError as error:
            return MendVerdict("unvouched", error.line, error.message)
        is_plain = any(_holds_own_answer(one, tests[-1].fit) for one in own_columns(*tests[-1].fit.inputs))
        return MendVerdict("mended", 0, f"{MENDED} {CROSS_FIT}" if is_plain else MENDED)

    def _fault_of(self, test: ModelTest, state: ScriptState) -> MendVerdict | None:
        fit, solved = test.fit, self.solved.fit
        if (test.rows.chain[0], fit.target, fit.task) != (self.solved.rows.chain[0], solved.target, solved.task):
            return MendVerdict(
                "wrong", fit.when.line, "Keep the table and the target as they were, and the kind of model."
            )
        for code, line in leaks(test):
            advice = [FIX_WITH_LABELS] if any(one.does == STEP_WORDS["target_encode"] for one in self.wanted) else []
            return MendVerdict("leaks", line, " ".join([f"{LEAKS[code].name}.", LEAKS[code].fix, *advice]))
        for risk in (error for what, error in state.risks.items() if what not in self.trusted):
            raise risk
        check_task(state, solved)
        for term in terms.lineage(test, *state.tests):
            if isinstance(term, terms.FileRows) and term != test.rows.chain[0]:
                return MendVerdict("wrong", term.when.line, "Keep to the one table.")
            if (
                isinstance(term, terms.Cutting)
                and term.method in ("place", "below", "up to")
                and term not in terms.lineage(self.solved, self.original)
            ):
                raise StuckError(
                    "The lab cannot tell whether both sides get rows. Use train_test_split.", test.when.line
                )
        for difference in differences(test):
            error = uneven(difference)
            return MendVerdict("wrong", error.line, error.message)
        for choice in (one for one in terms.lineage(fit) if isinstance(one, terms.Choosing)):
            if any(not one.rows.is_apart_from(one.fit.rows) for one in choice.tests):
                message = "This chooses by the score on the training rows, which favours learning by heart."
                return MendVerdict(
                    "wrong", choice.when.line, f"{message} Choose on rows that the models have not seen."
                )
        have = {*_purposes(test), *_care_of_rows(test)}
        return next((_lacking(one, line) for one, line in self.wanted.items() if one not in have), None)


def _holds_own_answer(column: terms.ColumnTerm, model: terms.StepFit) -> bool:
    match column:
        case terms.Mapped(statistic=statistic):
            return statistic.column == model.target
        case terms.Output(applied=terms.Applied(fit=fit, cross_fitted=False)):
            return fit.block.block == "target_encode" and not fit.rows.is_apart_from(model.rows)
    return False


def check_task(state: ScriptState, model: terms.StepFit) -> None:
    """Steps and splits that suit only classes, or only numbers, would fail or mislead on the other."""
    for term in terms.lineage(*state.tests):
        if (
            isinstance(term, terms.StepFit)
            and term.target
            and (term.target != model.target or term.task not in (None, model.task))
        ):
            raise StuckError(
                f"This step is set for other answers than the model's, which does {model.task}.", term.when.line
            )
        if (
            isinstance(term, terms.Cutting)
            and term.method == "stratified"
            and (term.by, model.task) != (model.target, "classification")
        ):
            raise StuckError("Only a target of classes can stratify a split.", term.when.line)


def _lacking(purpose: Purpose, line: int) -> MendVerdict:
    if purpose.does == "uses":
        return MendVerdict("wrong", 0, f"The model no longer gets “{purpose.column}”. Keep the columns that it had.")
    does = purpose.does + (f" for “{purpose.column}”" if purpose.column not in ("", "…") else "")
    if not line:
        return MendVerdict("wrong", 0, f"Nothing in your code {does}. The test needs that.")
    return MendVerdict(
        "wrong",
        0,
        f"The first code {does}. In yours, nothing that does so reaches the model. Keep that step, and make it honest.",
    )


def _purposes(test: ModelTest) -> dict[Purpose, int]:
    """What is done on the way to the model, and on which line."""
    found: dict[Purpose, int] = {}
    for column in test.fit.inputs:
        for one in own_columns(column):
            names = [part.name for part in own_columns(one) if isinstance(part, terms.Raw) and part != test.fit.target]
            match one:
                case terms.Raw() if names:
                    found[Purpose("uses", one.name)] = 0
                case terms.Windowed(column=terms.Raw(name=name)):
                    found[Purpose("looks back over earlier rows", name)] = one.when.line
                case _ if does := _does(one):
                    found |= {Purpose(does, name): one.when.line for name in names}
    for term in terms.lineage(test.fit):
        if isinstance(term, terms.Resampled) and term in test.fit.rows.chain:
            found[Purpose(STEP_WORDS["smote"])] = term.when.line
        elif (isinstance(term, terms.Choosing) and len({one.fit for one in term.tests}) > 1) or isinstance(
            term, terms.Searching
        ):
            found[Purpose(CHOOSES)] = term.when.line
    return found


def _does(column: terms.ColumnTerm) -> str | None:
    match column:
        case terms.Output(applied=terms.Applied(fit=fit)):
            return STEP_WORDS.get(fit.block.block, "scales the numbers")
        case terms.Computed(operands=operands) if any(isinstance(one, terms.Statistic) for one in operands):
            return "scales the numbers"
    by_hand = {terms.Filled: "impute", terms.Mapped: "target_encode", terms.Dummies: "one_hot"}
    return STEP_WORDS.get(by_hand.get(type(column), ""))


def _care_of_rows(test: ModelTest) -> set[Purpose]:
    care = set()
    for rows in test.rows.chain:
        match rows:
            case terms.DistinctRows():
                care.add(Purpose("drops the copies"))
            case terms.SortedRows(by=terms.Raw(name=name), ascending=True):
                care.add(Purpose("puts the rows in order", name))
            case terms.SortedRows():
                care = {one for one in care if one.does != "puts the rows in order"}
            case terms.CutSide(cut=terms.Cutting(by=terms.Raw(name=name)) as cut) if cut.method in (
                "groups",
                "values",
                "folds",
            ):
                care.add(Purpose("keeps the same value on one side", name))
            case terms.CutSide(cut=cut, is_second=True) if cut.folds == "by_time" or cut.method not in (
                "random",
                "stratified",
                "folds",
            ):
                care.add(Purpose("tests on the latest rows"))
    for window in (one for one in terms.lineage(*test.fit.inputs) if isinstance(one, terms.Windowed)):
        if not any(isinstance(rows, terms.SortedRows) and rows.ascending for rows in window.rows.chain):
            care = {one for one in care if one.does != "puts the rows in order"}
    return care


def _columns_named_in(*scripts: str) -> dict[str, ColumnInfo]:
    """With no table at hand, any text in the teacher's code may be a column, unless the code itself makes it."""
    read, made = dict.fromkeys(["…", "target"]), set()
    for script in scripts:
        for statement in parse_script(script).body:
            stored = {
                id(part)
                for node in ast.walk(statement)
                if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
                for part in ast.walk(node.slice)
            }
            texts = [
                node for node in ast.walk(statement) if isinstance(node, ast.Constant) and isinstance(node.value, str)
            ]
            read |= dict.fromkeys(
                str(node.value) for node in texts if id(node) not in stored and node.value not in made
            )
            made |= {node.value for node in texts if id(node) in stored}
    return {name: ColumnInfo(name=name, type="number", missing=0, distinct=2) for name in read}
