"""What a test is worth: whether its rows were prepared as the training rows were, and what has learned from them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from leaklab.lab.mends import terms
from leaklab.lab.mends.terms import ColumnTerm, ModelTest, RowSet, StuckError, Term
from leaklab.lab.mends.values import ScriptState
from leaklab.leaks.catalogue import LeakCode


class Difference(NamedTuple):
    trained: ColumnTerm
    tested: ColumnTerm
    is_refit: bool = False
    """The same step, fitted again on the test rows."""


class ScriptLeak(NamedTuple):
    code: LeakCode
    line: int


def final_tests(state: ScriptState) -> list[ModelTest]:
    """Those that the script reports. A test that only served to choose is not one."""
    if not state.tests:
        raise StuckError("No model is fitted and then scored. Keep the last lines.", state.now.line)
    shown = state.printed or state.tests[-1:]
    choosing = [one for one in terms.lineage(shown[-1].fit) if isinstance(one, terms.Choosing)]
    return [test for test in shown[:-1] if not any(test in choice.tests for choice in choosing)] + shown[-1:]


def differences(test: ModelTest) -> list[Difference]:
    """Between how a step's or the model's columns were made when it was fitted, and when it was used."""
    found, compared = list[Difference](), set[tuple[terms.Applied, terms.Applied]]()

    def is_refit(own: object, theirs: object, column: ColumnTerm) -> bool:
        return isinstance(own, terms.Statistic) and theirs == replace(own, rows=test.rows, column=column)

    def compare(trained: ColumnTerm, tested: ColumnTerm) -> None:
        match trained, tested:
            case _ if trained == tested:
                pass
            case terms.Output(applied=own), terms.Output(applied=theirs) if (
                trained.place == tested.place
                and own.fit.block == theirs.fit.block
                and len(own.inputs) == len(theirs.inputs)
            ):
                if (own, theirs) not in compared:
                    compared.add((own, theirs))
                    if own.fit is not theirs.fit and own.fit.block.learns:
                        found.append(Difference(trained, tested, theirs.fit.rows == test.rows))
                    for pair in zip(own.inputs, theirs.inputs, strict=True):
                        compare(*pair)
            case terms.Filled(by=own_value), terms.Filled(by=value):
                if own_value != value:
                    found.append(Difference(trained, tested, is_refit(own_value, value, tested.column)))
                compare(trained.column, tested.column)
            case terms.Mapped(statistic=means), terms.Mapped(statistic=other_means):
                if means != other_means:
                    found.append(Difference(trained, tested))
            case terms.Mapped(), terms.Filled(column=terms.Mapped() as inner):
                compare(trained, inner)
            case terms.Windowed(), terms.Windowed() if replace(trained, rows=tested.rows) == tested:
                pass
            case _:
                found.append(Difference(trained, tested))

    for pair in zip(test.fit.inputs, test.inputs, strict=True):
        compare(*pair)
    for applied in (one for one in terms.lineage(*test.fit.inputs) if isinstance(one, terms.Applied)):
        for pair in zip(applied.fit.inputs, applied.inputs, strict=True):
            compare(*pair)
    return found


def uneven(difference: Difference) -> StuckError:
    trained, tested, _ = difference
    if trained.when > tested.when:
        return StuckError("This changes the training rows, and the test rows do not get the same.", trained.when.line)
    line = tested.when.line
    return StuckError("This changes the test rows in a way that the training rows do not get.", line)


def own_columns(*columns: ColumnTerm) -> list[ColumnTerm]:
    """These, and the columns of the same row that they are made from."""
    found, waiting = dict[int, ColumnTerm](), list(reversed(columns))
    while waiting:
        if id(column := waiting.pop()) not in found:
            found[id(column)] = column
            waiting += reversed(made_from(column))
    return list(found.values())


def made_from(column: ColumnTerm) -> Sequence[ColumnTerm]:
    match column:
        case terms.Output(applied=applied, place=place):
            return applied.inputs if place is None else [applied.inputs[place]]
        case terms.Mapped(statistic=terms.Statistic(by=ColumnTerm() as key)):
            return [key]
        case terms.Windowed() if column.reach < 0:
            return []
    return [part for part in column.parts() if isinstance(part, ColumnTerm)]


def leaks(test: ModelTest) -> Iterator[ScriptLeak]:
    """Everything that shaped the model or its test must have kept clear of the test's rows."""
    fit, held = test.fit, test.rows
    for rows in held.chain:
        if isinstance(rows, terms.Resampled):
            yield ScriptLeak("resampled_before_split", rows.when.line)
    in_folds = isinstance(held, terms.CutSide) and held.cut.method == "folds"
    shaping = terms.lineage(fit, *test.inputs)
    for choice in shaping:
        seen = (
            [one.rows for one in choice.tests]
            if isinstance(choice, terms.Choosing)
            else [choice.rows]
            if isinstance(choice, terms.Searching)
            else []
        )
        if not all(rows.is_apart_from(held) for rows in seen):
            yield ScriptLeak("test_reused", choice.when.line)
    for term in shaping:
        if (learned := _learned_from(term)) and not learned.is_apart_from(held):
            code: LeakCode = (
                "refit_on_test" if learned.is_within(held) else "fit_outside_folds" if in_folds else "fit_before_split"
            )
            is_model = isinstance(term, terms.StepFit) and term.block.kind == "model"
            yield ScriptLeak("scored_on_training_rows" if is_model else code, term.when.line)
    for column in (*fit.inputs, *test.inputs):
        parts = own_columns(column)
        if fit.target in parts or any(isinstance(one, terms.Windowed) and one.reach > 0 for one in parts):
            yield ScriptLeak(
                "look_ahead", min((one.when.line for one in parts if one.when.line), default=fit.when.line)
            )


def _learned_from(term: Term) -> RowSet | None:
    is_learner = isinstance(term, terms.Statistic) or (isinstance(term, terms.StepFit) and term.block.learns)
    return getattr(term, "rows", None) if is_learner else None
