"""A student's script as a recipe that gives the same score, on the table as the script has prepared it."""

from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Any

import pandas as pd

from leaklab.datasets.describe import describe
from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.blocks.rolling import Rolling
from leaklab.engine.dataset import Dataset
from leaklab.engine.export import file_name
from leaklab.engine.recipe import MOST_STEPS, Recipe
from leaklab.engine.table import TEST_PART
from leaklab.lab.cases.case import Case, case_of
from leaklab.lab.cases.faults import FaultCode
from leaklab.lab.cases.rows import case_dataset
from leaklab.lab.cases.script_steps import ColumnOrder, ScriptStep, steps_of, table_columns
from leaklab.lab.cases.script_table import ScriptTable, source_of
from leaklab.lab.mends import terms
from leaklab.lab.mends.comparing import final_tests, own_columns
from leaklab.lab.mends.judging import check_task
from leaklab.lab.mends.reader import read_script
from leaklab.lab.mends.terms import ColumnTerm, RowSet, StuckError

PART = "part of the split"
SPLIT_METHODS = {"random": "random", "stratified": "stratified", "groups": "by_subject", "last": "by_time"}


class ScriptPlan:
    """Raises StuckError for a script that would fail, or whose score the lab could not give."""

    def __init__(self, case: Case, code: str) -> None:
        self.case, self.original = case, case_dataset(case.seed)
        self.state = read_script(code, self.original.info.by_name)
        self.test = final_tests(self.state)[-1]
        self.table = ScriptTable(self.original.frame, case.theirs.time, case.theirs.seed)
        self._check()
        self.steps, self.columns = steps_of(self.test), table_columns(self.test.fit.inputs)
        self.whole = [
            *takewhile(lambda rows: not isinstance(rows, terms.CutSide | terms.Resampled), self.test.rows.chain)
        ][-1]
        self.seed, self.is_seeded = self._seed()
        self.boundary = self._boundary()
        for column in self.columns:
            self.table.values(column)
        self.recipe = self._recipe()

    def _check(self) -> None:
        test, fit, theirs = self.test, self.test.fit, self.case.theirs
        for risk in self.state.risks.values():
            raise risk
        for rows in terms.lineage(*self.state.tests):
            if isinstance(rows, terms.FileRows) and rows.name != (wanted := file_name(self.original.info)):
                raise StuckError(
                    f'This reads other rows than the case\'s. Use pd.read_csv("{wanted}").', rows.when.line
                )
        if fit.target != terms.Raw(str(theirs.target)) or fit.task != theirs.task:
            raise StuckError(f"This case predicts “{theirs.target}”, by {theirs.task}. Keep to that.", fit.when.line)
        if any(
            metric != theirs.metric
            for metric in (test.metric, *([fit.search.metric or test.metric] if fit.search else []))
        ):
            raise StuckError(f"This case is scored by {theirs.metric}. Keep the team's score.", test.when.line)
        if fit.search and not fit.search.metric and theirs.metric == "balanced_accuracy":
            raise StuckError('Give the search scoring="balanced_accuracy".', fit.search.when.line)
        check_task(self.state, fit)
        if not fit.rows.is_apart_from(test.rows) and not self._is_split_after_resampling:
            raise StuckError(
                "The model is tested on rows that it may have learned from. Keep the two sides apart.", test.when.line
            )
        for term in terms.lineage(fit, *self.state.choices):
            if isinstance(term, terms.Choosing | terms.Searching) and term is not fit.search:
                raise StuckError(
                    "The lab follows a choice only if GridSearchCV makes it, and then predicts.", term.when.line
                )
            is_encoder = isinstance(term, terms.StepFit) and term.block.block == "target_encode"
            if (
                is_encoder
                and getattr(term, "task", None) != fit.task == "regression"
                and self.original.info.by_name[str(theirs.target)].whole
            ):
                raise StuckError(
                    'It would take these whole numbers for classes. Give it target_type="continuous".', term.when.line
                )

    @property
    def _is_split_after_resampling(self) -> bool:
        held = self.test.rows
        return (
            isinstance(held, terms.CutSide)
            and held.is_second
            and terms.CutSide(held.parent, held.cut, False) in self.test.fit.rows.chain
        )

    def _seed(self) -> tuple[int, bool]:
        """The engine has one seed for a run."""
        fits = [
            one
            for one in terms.lineage(self.test.fit)
            if isinstance(one, terms.StepFit) and one.block.seeded and one.block.block != "pca"
        ]
        cuts = [
            rows.cut
            for rows in self.test.rows.chain + self.test.fit.rows.chain
            if isinstance(rows, terms.CutSide) and rows.cut.seed is not None and not rows.cut.folds
        ]
        seeded = [fit for fit in fits if fit.seed is not None]
        for other in (fit for fit in seeded if fit.seed != seeded[0].seed):
            raise StuckError(
                f"Give this the same random_state as line {seeded[0].when.line}: {seeded[0].seed}.", other.when.line
            )
        seeds = [*(fit.seed for fit in fits), *(cut.seed for cut in cuts)]
        return next((seed for seed in seeds if type(seed) is int), self.case.theirs.seed), all(
            type(seed) is int for seed in seeds
        )

    def _boundary(self) -> Block | None:
        """None where no block holds back the same rows, so that they have to be listed."""
        held, added = (
            self.test.rows,
            [
                rows
                for rows in self.test.fit.rows.chain[len(self.whole.chain) :]
                if not isinstance(rows, terms.Resampled)
            ],
        )
        if not isinstance(held, terms.CutSide) or not self._is_split_after_resampling or len(added) > 1:
            return None
        cut = held.cut
        if cut.method == "folds":
            return self._folds(cut, held)
        is_in_order = held.parent == self.whole and self.table.is_in_time_order(self.table.rows(self.whole))
        if (
            cut.method not in SPLIT_METHODS
            or (cut.method == "last" and not is_in_order)
            or (type(cut.seed) is int and cut.seed != self.seed)
        ):
            return None
        return (
            None
            if cut.by and not isinstance(cut.by, terms.Raw)
            else Split.model_validate({"method": SPLIT_METHODS[cut.method], "test_size": cut.amount})
        )

    def _folds(self, cut: terms.Cutting, rows: RowSet, grid: dict[str, list[Any]] | None = None) -> Block:
        if cut.folds == "shuffled" or (cut.by and not isinstance(cut.by, terms.Raw)):
            raise StuckError(
                "The lab has no such folds. Leave out shuffle, and group by a column of the table.", cut.when.line
            )
        if cut.folds == "by_time":
            cut_rows = rows if grid else rows.parent
            if cut_rows is None or not self.table.is_in_time_order(self.table.rows(cut_rows)):
                raise StuckError(
                    "These folds may not test on later rows. Sort by the date, earliest first.", cut.when.line
                )
        return CrossValidate.model_validate({"folds": cut.amount, "method": cut.folds, "grid": grid})

    @cached_property
    def _stages(self) -> list[RowSet]:
        """The rows that a step may learn from, from the top of the recipe to its model."""
        chain = self.test.fit.rows.chain[len(self.whole.chain) - 1 :]
        if self.boundary:
            return chain
        train = [*takewhile(lambda rows: not isinstance(rows, terms.Resampled), chain)]
        sides = self.table.rows(train[-1]).append(self.table.rows(self.test.rows))
        if train == [self.whole] or not all(isinstance(rows, terms.Resampled) for rows in chain[len(train) :]):
            raise StuckError(
                "The lab cannot follow these rows. Add rows last, to the training side.", chain[-1].when.line
            )
        return [*([self.whole] if len(sides) == len(self.table.rows(self.whole)) else []), *chain[len(train) - 1 :]]

    def _blocks(self, names: dict[ColumnTerm, str]) -> list[Block]:
        fit, stages, order = self.test.fit, self._stages, ColumnOrder(self.state, names, self.test.fit)
        first_below = next(
            at
            for at, rows in enumerate(stages)
            if rows.is_apart_from(self.test.rows) or isinstance(rows, terms.CutSide)
        )
        added = [
            ScriptStep(rows.fit.block, rows.fit.rows, rows.fit.inputs, (), rows.fit.when, rows.fit)
            for rows in stages
            if isinstance(rows, terms.Resampled)
        ]

        def place(step: ScriptStep) -> tuple[int, bool, terms.When]:
            if step.rows not in stages and step.block.learns:
                message = "This learns from other rows than the model does, or than the whole table. Drop rows first."
                raise StuckError(message, step.when.line)
            return stages.index(step.rows) if step.rows in stages else 0, step.block.acts != "on_columns", step.when

        blocks, boundaries = list[Block](), [self.boundary or Split(method="given")]
        if fit.search:
            if isinstance(self.boundary, CrossValidate) or (fit.search.cut.folds == "auto" and self._split_keeps_apart):
                raise StuckError(
                    "A search needs a split above it, and folds of that split's kind.", fit.search.when.line
                )
            grid = {f"{block}.{setting}": values for (block, setting), values in fit.search.grid.items()}
            boundaries.append(self._folds(fit.search.cut, fit.search.rows, grid))
        is_cut = is_searched = False
        for step in sorted(
            [*self.steps, *added, ScriptStep(fit.block, fit.rows, fit.inputs, (), fit.when, fit)], key=place
        ):
            if not is_cut and place(step)[0] >= first_below:
                is_cut, blocks = True, [*blocks, boundaries[0]]
            if not is_searched and fit.search and step.fit and step.fit.search is fit.search:
                is_searched, blocks = True, [*blocks, boundaries[1]]
            if step.block.treatment == "refit" and not is_cut:
                raise StuckError("This is fitted on all rows, and again on the test rows. Fit it once.", step.when.line)
            blocks += order.blocks_for(step)
        return blocks

    @property
    def _split_keeps_apart(self) -> bool:
        return getattr(self.boundary, "method", "given") not in ("random", "stratified")

    @cached_property
    def _subject(self) -> str | None:
        cuts = [
            one
            for one in terms.lineage(self.test)
            if isinstance(one, terms.Cutting) and one.method in ("groups", "folds")
        ]
        if len(named := {cut.by.name for cut in cuts if isinstance(cut.by, terms.Raw)}) > 1:
            raise StuckError("Keep the rows apart by one column, in the split and in the folds.", cuts[-1].when.line)
        return min(named, default=self.case.theirs.subject)

    @cached_property
    def _plain(self) -> dict[str, Any] | None:
        """The recipe's fields for the case's own table, if a recipe can do to that what the script does."""
        frame, features = self.original.frame, [one.name for one in self.columns if isinstance(one, terms.Raw)]
        windows = [_rolling(one) for one in self.columns if not isinstance(one, terms.Raw)]
        drops_copies = any(isinstance(rows, terms.DistinctRows) for rows in self.whole.chain)
        kept = (
            frame.index[~frame.duplicated([*features, str(self.case.theirs.target)])] if drops_copies else frame.index
        )
        spans = [self.table.rows(one.rows) for one in self.columns if isinstance(one, terms.Windowed)]
        if (
            not self.boundary
            or None in windows
            or (windows and self._subject)
            or not all(map(kept.equals, [self.table.rows(self.whole), *spans]))
        ):
            return None
        return {"features": features, "drop_copies": drops_copies, "steps": windows}

    @property
    def changes_the_table(self) -> bool:
        return self._plain is None

    def _recipe(self) -> Recipe:
        theirs, fields = self.case.theirs, self._plain or {"features": list(self._names.values()), "steps": []}
        if theirs.target in self._names.values():
            raise StuckError(
                f"The model is given “{theirs.target}”, which it is to predict. Leave that out.",
                self.test.fit.when.line,
            )
        names = self._names
        if self._plain:
            names = {one: name for one, name in names.items() if isinstance(one, terms.Raw)}
            for column, window in zip([one for one in self.columns if one not in names], fields["steps"], strict=True):
                names[column] = window.added_name(theirs.target, names.values())
        steps = [*fields["steps"], *self._blocks(names)]
        if len(steps) > MOST_STEPS:
            raise StuckError(f"This has more than {MOST_STEPS} steps. Take some out.", self.test.when.line)
        own = {"steps": steps, "seed": self.seed, "subject": self._subject, "part": None if self.boundary else PART}
        return theirs.changed(**{"drop_copies": False} | fields | own)

    @cached_property
    def _names(self) -> dict[ColumnTerm, str]:
        return {
            one: one.name if isinstance(one, terms.Raw) else f"{source_of(one)} ({at})"
            for at, one in enumerate(self.columns)
        }

    def _with_columns(self, table: ScriptTable, unknown: list[str] | None = None) -> pd.DataFrame:
        return table.frame.assign(
            **{name: table.values(one, unknown) for one, name in self._names.items() if not isinstance(one, terms.Raw)}
        )

    @cached_property
    def dataset(self) -> Dataset:
        if not self.changes_the_table:
            return self.original
        frame, info = self._with_columns(self.table), self.original.info
        if self.boundary:
            frame = frame.loc[self.table.rows(self.whole)]
        else:
            train = self.table.rows(next(rows for rows in self._stages if rows != self.whole))
            frame = pd.concat(
                [
                    frame.loc[train].assign(**{PART: "train"}),
                    frame.loc[self.table.rows(self.test.rows)].assign(**{PART: TEST_PART}),
                ]
            )
        return describe(frame.reset_index(drop=True), id=info.id, title=info.title)

    def in_real_use(self, newcomers: pd.DataFrame) -> pd.DataFrame:
        """A script that drops rows with gaps gives those no answer."""
        if not self.changes_the_table:
            return newcomers
        table = ScriptTable(newcomers, self.table.time, self.seed)
        needed = [
            one
            for rows in self.test.rows.chain
            if isinstance(rows, terms.CompleteRows)
            for one in rows.columns
            if one in self.columns
        ]
        complete = table.rows(terms.CompleteRows(self.whole.chain[0], tuple(needed))) if needed else newcomers.index
        return self._with_columns(table, [str(self.case.theirs.target), *self.case.late_columns]).loc[complete]

    @property
    def used_columns(self) -> list[str]:
        """Those that a row's own features are made from."""
        return [one.name for column in self.columns for one in own_columns(column) if isinstance(one, terms.Raw)]

    @property
    def faults_in_the_table(self) -> list[FaultCode]:
        looks_ahead = self.case.theirs.target in self.used_columns or any(
            isinstance(one, terms.Windowed) and one.reach > 0 for column in self.columns for one in own_columns(column)
        )
        return ["look_ahead"] if looks_ahead else []


def _rolling(column: ColumnTerm) -> Rolling | None:
    if not isinstance(column, terms.Windowed) or not isinstance(column.column, terms.Raw):
        return None
    reach = {(1, False): "past", (0, False): "present", (0, True): "centred"}.get((column.shift, column.centred))
    is_a_block = reach and (column.least, column.kind) == (1, "mean")
    return (
        Rolling.model_validate({"column": column.column.name, "window": column.length, "reach": reach})
        if is_a_block
        else None
    )


@lru_cache(maxsize=2)
def script_plan(seed: int, code: str) -> ScriptPlan:
    return ScriptPlan(case_of(seed), code)
