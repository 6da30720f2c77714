"""The blocks that do what a script's steps do, column for column."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.encoders import Encoder, OneHot, TargetEncode
from leaklab.engine.blocks.prepare import Impute
from leaklab.engine.blocks.scalers import StandardScaler
from leaklab.lab.cases.script_table import is_in_the_table
from leaklab.lab.mends import terms
from leaklab.lab.mends.comparing import differences, made_from, own_columns, uneven
from leaklab.lab.mends.estimators import FEW_VALUES, values_in
from leaklab.lab.mends.terms import Columns, ColumnTerm, ModelTest, RowSet, StuckError, When
from leaklab.lab.mends.values import ScriptState

MIND_ORDER = ("tree", "forest", "boosting", "mlp")
"""With one seed, these give other answers if their columns change places."""


class ScriptStep(NamedTuple):
    block: Block
    rows: RowSet
    """Those that it learns from."""
    inputs: Columns
    outputs: Columns
    when: When
    fit: terms.StepFit | None = None


def table_columns(columns: Sequence[ColumnTerm]) -> list[ColumnTerm]:
    """What the model's columns are made from, before anything learns."""
    found = ([one] if is_in_the_table(one) else table_columns(made_from(one)) for one in columns)
    return list(dict.fromkeys(column for part in found for column in part))


def steps_of(test: ModelTest) -> list[ScriptStep]:
    """One call is one step, however many columns it takes."""
    refitted = set()
    for difference in differences(test):
        if not difference.is_refit:
            raise uneven(difference)
        refitted.add(difference.trained.when)
    for means in (one for one in own_columns(*test.inputs) if isinstance(one, terms.Mapped)):
        if not means.fills_unseen and means.statistic.rows not in test.rows.chain:
            way_out = "Give it the mean of all training rows: .fillna(y_train.mean())."
            raise StuckError(f"A group that no training row has gets no value here. {way_out}", means.when.line)
    calls: dict[object, dict[ColumnTerm, ScriptStep]] = {}
    for column in own_columns(*test.fit.inputs):
        if step := _step(column, test.fit.target):
            step = step._replace(block=step.block.changed(on_test="refit")) if column.when in refitted else step
            calls.setdefault(step.fit or (step.when, step.block.block, step.rows), {})[column] = step
    return [_together(list(steps.values())) for steps in calls.values()]


def _together(steps: list[ScriptStep]) -> ScriptStep:
    if steps[0].fit:
        return steps[0]
    if any(step.block != steps[0].block for step in steps):
        raise StuckError("Fill all of these columns in one way.", steps[0].when.line)
    return steps[0]._replace(
        inputs=tuple(one.inputs[0] for one in steps), outputs=tuple(one.outputs[0] for one in steps)
    )


def _step(column: ColumnTerm, target: ColumnTerm | None) -> ScriptStep | None:
    match column:
        case _ if is_in_the_table(column) or isinstance(column, terms.Dummies):
            return None
        case terms.Filled(by=terms.Statistic(kind="mean" | "median" as kind) as by) if by.column == column.column:
            return ScriptStep(Impute.model_validate({"strategy": kind}), by.rows, (by.column,), (column,), column.when)
        case terms.Mapped(statistic=terms.Statistic(kind="mean", by=ColumnTerm() as key) as means) if (
            means.column == target
        ):
            return ScriptStep(TargetEncode(cross_fit=False), means.rows, (key,), (column,), column.when)
        case terms.Output(applied=applied, place=place):
            fit = applied.fit
            if isinstance(fit.block, TargetEncode) and not applied.cross_fitted:
                message = "TargetEncoder cross-fits only in fit_transform(). Use that on the training rows."
                raise StuckError(message, column.when.line)
            outputs = [column] if place is None else [terms.Output(applied, at) for at in range(len(applied.inputs))]
            return ScriptStep(fit.block, fit.rows, applied.inputs, tuple(outputs), fit.when, fit)
    way_out = "Use the table's columns, windows, group means of the target, and scikit-learn's steps."
    raise StuckError(f"The lab has no block that makes this column. {way_out}", column.when.line)


class ColumnOrder:
    """The columns as the engine has them between two blocks: numbers first, and then text."""

    def __init__(self, state: ScriptState, names: dict[ColumnTerm, str], model: terms.StepFit) -> None:
        self.state, self.names, self.model = state, dict(names), model
        self.texts = [column for column in names if state.text_in(column)]
        self.numbers = [column for column in names if column not in self.texts]

    def blocks_for(self, step: ScriptStep) -> Iterator[Block]:
        block, inputs = step.block, list(step.inputs)
        if block.block == "oversample":
            yield block
            return
        yield from self._encode_dummies(inputs, step)
        suiting = self.texts if isinstance(block, Encoder) else self.numbers
        is_whole = block.kind == "model" or block.acts == "on_rows"
        if (
            len(set(inputs)) < len(inputs)
            or not set(inputs) <= {*self.numbers, *self.texts}
            or (is_whole and (self.texts or set(inputs) != set(suiting)))
        ):
            message = "The lab cannot line this up with the steps before it. Pick the columns first, and use each once."
            raise StuckError(message, step.when.line)
        minds_order = self.model.block.block in MIND_ORDER
        if block.kind == "model" and minds_order and inputs != self.numbers:
            yield self._arrange(inputs, step)
        if is_whole:
            yield block
            return
        one_each = step.outputs[0].place is not None if isinstance(step.outputs[0], terms.Output) else True
        made = dict(zip(inputs, step.outputs, strict=True)) if one_each else {}
        self.names |= {new: self.names[old] for old, new in made.items() if old in self.names}
        keeps_order = one_each or not minds_order or (inputs == suiting and not isinstance(block, Encoder))
        if set(inputs) == set(suiting) and keeps_order:
            outputs = [made[column] for column in suiting] if made else list(step.outputs)
            self.numbers, self.texts = (
                (self.numbers + outputs, []) if isinstance(block, Encoder) else (outputs, self.texts)
            )
            yield block
            return
        if not set(inputs) <= set(self.names):
            raise StuckError("Some of these columns have no names by now. Give this step all of them.", step.when.line)
        yield block.changed(columns=tuple(self.names[column] for column in inputs))
        now = [*step.outputs, *(column for column in self.numbers + self.texts if column not in inputs)]
        self.texts = [column for column in now if self.state.text_in(column)]
        self.numbers = [column for column in now if column not in self.texts]

    def _encode_dummies(self, inputs: list[ColumnTerm], step: ScriptStep) -> Iterator[Block]:
        """`get_dummies` may stand above the split, so its block waits until a step needs the numbers."""
        waiting = [one for one in inputs if isinstance(one, terms.Dummies) and one.column in self.texts]
        if not waiting:
            return
        if (
            [one.column for one in waiting] != self.texts
            or step.block.acts == "on_rows"
            or any(values_in(self.state, one.column) > FEW_VALUES for one in waiting)
        ):
            raise StuckError("The lab cannot follow get_dummies here. Use OneHotEncoder.", waiting[0].when.line)
        self.numbers, self.texts = [*self.numbers, *waiting], []
        yield OneHot()

    def _arrange(self, wanted: list[ColumnTerm], step: ScriptStep) -> Block:
        """A block that changes no number, and moves the columns that it names to the front."""
        named = wanted[: next((at for at, column in enumerate(wanted) if column not in self.names), None)]
        if not named or [*named, *(column for column in self.numbers if column not in named)] != wanted:
            raise StuckError(
                "The lab cannot put the columns in this order. Keep encoded text first or last.", step.when.line
            )
        return StandardScaler(with_mean=False, with_std=False, columns=tuple(self.names[one] for one in named))
