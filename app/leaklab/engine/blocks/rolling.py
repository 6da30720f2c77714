"""A window over time."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from leaklab.engine.blocks.base import Fitted, Learned, Part
from leaklab.engine.blocks.column_transform import why_missing
from leaklab.engine.blocks.kinds import Transform
from leaklab.engine.rows import Array, Columns, Rows, Table
from leaklab.engine.shape import Shape
from leaklab.engine.writing.source import Expression, SourceWriter, call, joined, quoted
from leaklab.engine.writing.step import subjects_in
from leaklab.errors import RecipeError
from leaklab.words import count, shorten

OWN_ANSWER, LATER_ROWS = "the row's own answer", "later rows"


class Rolling(Transform):
    title = "Rolling mean"
    kind = "prepare"
    summary = (
        "Adds a column: the mean of a few rows that are next to each other in time, within each subject. "
        "It reads the table as it stands, and learns nothing."
    )
    learns = False
    reads_table = True

    block: Literal["rolling"] = "rolling"
    column: str | None = Field(None, title="Column", description="What to average. It may be the target.")
    reach: Literal["past", "present", "centred"] = Field(
        "past",
        title="Reach",
        description="“past” ends on the row before. “present” ends on the row itself. "
        "“centred” has the row in its middle.",
    )
    window: int = Field(3, ge=1, le=10_000, title="Rows in the window")

    def averaged(self, target: str) -> str:
        return target if self.column is None else self.column

    def added_name(self, target: str, taken: Collection[str]) -> str:
        names = (f"{self.averaged(target)} (rolling mean{f' {nth}' if nth > 1 else ''})" for nth in range(1, 100))
        return next(name for name in names if name not in taken)

    def looks_ahead(self, target: str) -> str | None:
        # pandas gives an even window its extra row from the past, so a centred window of two has no later row.
        later = self.reach == "centred" and self.window > 2
        own_answer = self.reach != "past" and self.averaged(target) == target
        return " and ".join(words for words, held in ((OWN_ANSWER, own_answer), (LATER_ROWS, later)) if held) or None

    def looking_back(self) -> Self:
        return self.changed(reach="past")

    def columns_on_offer(self, shape: Shape) -> tuple[str, ...]:
        return tuple(column.name for column in shape.info.columns if column.type == "number")

    def check(self, shape: Shape, *, has_test_rows: bool) -> None:
        recipe = shape.recipe
        if recipe.time is None:
            raise RecipeError(
                "Rolling mean needs the rows in time order, and no time column is named. Name one, or remove it."
            )
        if shape.resampled:
            raise RecipeError(
                "Rolling mean stands below a block that adds rows, and those have no place in time. Move it up."
            )
        name = self.averaged(recipe.target)
        column = shape.info.by_name.get(name)
        if column is None or (name in recipe.features and name not in shape.names):
            problem = why_missing(name, shape)
        elif column.type != "number" and not (name == recipe.target and shape.classes == 2):
            problem = "it does not hold numbers. Pick another column"
        else:
            return
        raise RecipeError(f"Rolling mean cannot take “{shorten(name)}”: {problem}.", setting="column", value=name)

    def reshape(self, shape: Shape) -> Shape:
        added = self.added_name(shape.recipe.target, shape.windows)
        return shape.changed(
            numbers=shape.numbers + 1, number_names=(*shape.number_names, added), windows=(*shape.windows, added)
        )

    def seconds(self, shape: Shape) -> float:
        return 0.0002 + 1e-8 * shape.cells

    def _means(self, table: Table) -> Array:
        """For every row of the table. A test row's window holds the rows before it, whichever side they are on."""
        if self.fit_key not in table.window_means:
            known = self._known_part(table) if table.not_yet_known else self
            table.window_means[self.fit_key] = known._average(table) if known else np.full(len(table.y), np.nan)
        return table.window_means[self.fit_key]

    def _known_part(self, table: Table) -> Self | None:
        """What is left of the window in real use, where later rows have not happened yet."""
        if self.reach == "past":
            return self
        earlier = self.window // 2 if self.reach == "centred" else self.window - 1
        if self.averaged(table.target) not in table.not_yet_known:
            return self.changed(reach="present", window=earlier + 1)
        return self.changed(reach="past", window=earlier) if earlier else None

    def _average(self, table: Table) -> Array:
        order = np.argsort(table.time_of, kind="stable")
        values = pd.Series(table.numbers_in(self.averaged(table.target))[order], index=order)
        subjects = table.subject_of[order] if len(table.subject_of) else np.zeros(len(order))
        if self.reach == "past":
            values = values.groupby(subjects).shift()
        means = values.groupby(subjects).rolling(self.window, min_periods=1, center=self.reach == "centred").mean()
        return means.droplevel(0).sort_index().to_numpy()

    def fit(self, rows: Rows, seed: int) -> Fitted:
        table = rows.table
        added = Columns((self.added_name(table.target, rows.windows),))
        fitted = Fitted(self, rows, rows, Columns(()), added, self._means(table))
        fitted.rows = self.transform(fitted, rows)
        if self.reach == "past" and table.shared_moments:
            fitted.notes["shared_moments"] = (
                f"In {count(table.shared_moments, 'row')}, the window holds other rows from the same moment. If those "
                "are not known when you predict, it looks ahead. Naming a subject may part them."
            )
        return fitted

    def transform(self, fitted: Fitted, rows: Rows) -> Rows:
        longer = rows.beside(rows.with_values(self._means(rows.table)[rows.ids, None], fitted.columns_out))
        longer.windows = rows.windows + fitted.columns_out.numbers
        return longer

    def must_not_move(self, fitted: Fitted, row: int) -> list[Learned]:
        table = fitted.rows.table
        order = np.argsort(table.time_of, kind="stable")
        if len(table.subject_of):
            order = order[table.subject_of[order] == table.subject_of[row]]
        # A row's own values are known when it is predicted. Its answer is not.
        end = int(np.flatnonzero(order == row)[0]) + (self.averaged(table.target) == table.target)
        rows = order[max(end - self.window, 0) : end][::-1]
        names = tuple(f"row {number + 1}" for number in table.source_rows[rows])
        return [Learned("mean of its window", names, fitted.estimator[rows].tolist())]

    def estimators(self, shape: Shape) -> dict[Part, Any]:
        return {"numbers": self}

    def needs_frames(self, shape: Shape, *, sees_all_rows: bool) -> bool:
        return True

    def write_in_table(self, source: SourceWriter, shape: Shape) -> None:
        if shape.is_searched(self):
            return
        source.paragraph()
        shifted, centred = (
            ".shift()" if self.reach == "past" else "",
            ", center=True" if self.reach == "centred" else "",
        )
        means = self._write_means(source, shape, f"{shifted}.rolling({self.window}, min_periods=1{centred}).mean()")
        source.mark((ahead := self.looks_ahead(shape.recipe.target)) and f"this window holds {ahead}.")
        source.assign("means", means)
        source.assign(f"data[{quoted(self.reshape(shape).windows[-1])}]", "means")

    def _write_means(self, source: SourceWriter, shape: Shape, averaging: str) -> Expression:
        recipe, name = shape.recipe, self.averaged(shape.recipe.target)
        source.assign("in_order", call("data.sort_values", quoted(str(recipe.time)), kind='"stable"'))
        values = f"in_order[{quoted(name)}]"
        if shape.info.by_name[name].type == "text":
            values = source.assign("values", f"({values} == {values}.max()).astype(float)")
        if recipe.subject is None:
            return values + averaging
        source.assign("each_subject", call(f"{values}.groupby", subjects_in("in_order", recipe)))
        return call("each_subject.transform", f"lambda values: values{averaging}")

    def code(self, source: SourceWriter, shape: Shape, part: Part, seed: str, varied: Mapping[str, str]) -> Expression:
        added = quoted(self.reshape(shape).windows[-1])
        if not shape.is_searched(self):
            return call(source.use("sklearn.preprocessing", "FunctionTransformer"), f"lambda X: X.join(data[{added}])")
        name = f"Window{len(shape.windows) + 1 if shape.windows else ''}"
        bases = ", ".join(source.use("sklearn.base", base) for base in ("TransformerMixin", "BaseEstimator"))
        with source.definition(name), source.block(f"class {name}({bases})"):
            source.paste(WINDOW_CLASS_START)
            with source.block("def transform(self, X)"):
                source.assign("back, centred", 'int(self.reach == "past"), self.reach == "centred"')
                averaging = ".shift(back).rolling(self.window, 1, centred).mean()"
                source.assign("means", self._write_means(source, shape, averaging))
                source.line(joined("return ", call("X.join", f"means.rename({added})")))
        return call(name, **{"window": str(self.window), "reach": quoted(self.reach), **varied})


WINDOW_CLASS_START = '''\
"""Adds a rolling mean from the whole table, so that a search can try several."""

def __init__(self, window, reach):
    self.window = window
    self.reach = reach

def fit(self, X, y=None):
    return self

'''
