"""A transform that runs scikit-learn estimators over columns: all that suit it, or those that it is given."""

from collections import Counter
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from leaklab.engine.blocks.base import Batches, Fitted, OnTest, Part
from leaklab.engine.blocks.kinds import Transform
from leaklab.engine.dataset import ColumnNames, Task
from leaklab.engine.rows import Array, Columns, Rows, TextColumn
from leaklab.engine.shape import Shape
from leaklab.errors import RecipeError
from leaklab.words import listing, shorten


class ColumnTransform(Transform):
    """It has an estimator for the numbers, for the text, or one for each."""

    on_test: OnTest = Field(
        "transform",
        title="On test rows",
        description="transform: use what it learned in training. refit: learn again from each batch. skip: do nothing.",
    )
    columns: ColumnNames | None = Field(
        None,
        title="Columns",
        description="It takes only these, and the rest pass through. With none named, it takes all that suit it.",
    )

    keeps_columns: ClassVar[bool] = True
    encodes_text: ClassVar[bool] = False
    """It also takes a number column that it is given by name, and reads its numbers as codes."""

    @property
    def treatment(self) -> OnTest:
        return self.on_test

    def for_numbers(self, task: Task, seed: int) -> Any:
        return None

    def to_fit_on_numbers(self, task: Task, seed: int) -> Any:
        """What a run uses. An export always names scikit-learn's own."""
        return self.for_numbers(task, seed)

    def for_text(self, task: Task, seed: int) -> Any:
        return None

    def columns_after(self, fitted: Fitted) -> Columns:
        return fitted.columns_in

    def notes_on(self, fitted: Fitted, own: Rows) -> dict[str, str]:
        return {}

    def reshape_own(self, own: Shape) -> Shape:
        return own

    def seconds_for(self, own: Shape) -> float:
        return super().seconds(own)

    # Before it runs

    def own_shape(self, shape: Shape) -> Shape:
        if self.columns is None:
            return shape
        texts = self.columns if self.encodes_text else tuple(name for name in self.columns if name in shape.texts)
        numbers = tuple(name for name in self.columns if name not in texts)
        return shape.changed(numbers=len(numbers), number_names=numbers, texts=texts)

    def columns_on_offer(self, shape: Shape) -> tuple[str, ...]:
        return shape.number_names if self.for_text(shape.recipe.task, 0) is None else shape.names

    def check(self, shape: Shape, *, has_test_rows: bool) -> None:
        super().check(shape, has_test_rows=has_test_rows)
        if self.columns is not None:
            self._check_columns(self.columns, shape)
        reshapes = bool(self.own_shape(shape).texts) if self.encodes_text else not self.keeps_columns
        if has_test_rows and self.on_test == "skip" and reshapes:
            raise RecipeError(
                f"{self.title} changes the columns. If test rows skip it, they no longer have the columns that the "
                "model learned from. Set “On test rows” to transform.",
                setting="on_test",
                value="skip",
            )

    def _check_columns(self, columns: tuple[str, ...], shape: Shape) -> None:
        reaching, on_offer = set(shape.names), set(self.columns_on_offer(shape))
        for name, times in Counter(columns).items():
            if name not in reaching:
                problem = why_missing(name, shape)
            elif times > 1:
                problem = "it is listed twice. List it once"
            elif name not in on_offer:
                problem = "it holds text. Take it out of “Columns”, or encode it further up"
            else:
                continue
            raise RecipeError(f"{self.title} cannot take “{shorten(name)}”: {problem}.", setting="columns", value=name)

    def reshape(self, shape: Shape) -> Shape:
        made = self.reshape_own(self.own_shape(shape))
        if self.columns is None:
            return made
        taken = set(self.columns)
        numbers = tuple(name for name in shape.number_names if name not in taken)
        return made.changed(
            numbers=made.numbers + max(shape.numbers - len(shape.number_names) + len(numbers), 0),
            number_names=made.number_names + numbers,
            texts=made.texts + tuple(name for name in shape.texts if name not in taken),
        )

    def seconds(self, shape: Shape) -> float:
        passing_on = 0 if self.columns is None else 0.0002 + 1e-8 * shape.cells
        return self.seconds_for(self.own_shape(shape)) + passing_on

    # Running

    def own(self, rows: Rows) -> Rows:
        if self.columns is None:
            return rows
        texts = {text.name: text for text in rows.columns.texts}
        present = {*rows.columns.numbers, *texts}
        if dropped := [name for name in self.columns if name not in present]:
            raise RecipeError(
                f"{self.title} cannot take {listing(dropped)}: a block above has dropped it from these rows. "
                f"Move {self.title} above that block, or take it out of “Columns”.",
                setting="columns",
                value=dropped[0],
            )
        if self.encodes_text:
            return rows.select(Columns((), tuple(texts.get(name, TextColumn(name)) for name in self.columns)))
        numbers = tuple(name for name in self.columns if name not in texts)
        return rows.select(Columns(numbers, tuple(texts[name] for name in self.columns if name in texts)))

    def rejoined(self, made: Rows, rows: Rows) -> Rows:
        """What it made, followed by the columns that pass through."""
        return made if self.columns is None else made.beside(rows.select(rows.columns.without(set(self.columns))))

    def fit(self, rows: Rows, seed: int) -> Fitted:
        own, task = self.own(rows), rows.table.task
        fitted = Fitted(self, rows, rows, own.columns, own.columns)
        fitted.estimator = self.to_fit_on_numbers(task, seed) if own.columns.numbers else None
        fitted.text_estimator = self.for_text(task, seed) if own.columns.texts else None
        X = _by_part(fitted, own.X, "fit_transform", own.y)
        fitted.columns_out = self.columns_after(fitted)
        fitted.rows = self.rejoined(own.with_values(X, fitted.columns_out), rows)
        if fitted.estimator is None and fitted.text_estimator is None:
            needed = "text" if self.encodes_text else "number"
            fitted.notes["nothing_to_do"] = f"{self.title} does nothing here: no {needed} column reaches it."
        elif self.is_switched_off:
            fitted.notes["nothing_to_do"] = f"{self.title} does nothing here: both of its boxes are unticked."
        else:
            fitted.notes.update(self.notes_on(fitted, own))
        return fitted

    def transform(self, fitted: Fitted, rows: Rows) -> Rows:
        own = self.own(rows)
        return self.rejoined(own.with_values(_by_part(fitted, own.X, "transform"), fitted.columns_out), rows)

    def treat(self, fitted: Fitted, test: Rows, batches: Batches, seed: int) -> Rows:
        if self.on_test == "refit" and self.learns:
            return self.refit(fitted, test, batches(), seed)
        if self.on_test != "skip":
            return super().treat(fitted, test, batches, seed)
        skipped = self.rejoined(self.own(test), test)
        if skipped.columns != fitted.rows.columns:
            raise RecipeError(
                f"{self.title} changed the training columns, so test rows cannot skip it. "
                "Set “On test rows” to transform."
            )
        return skipped

    def refit(self, fitted: Fitted, rows: Rows, batch_of: Array, seed: int) -> Rows:
        """Fit a fresh copy on each batch."""
        X = np.empty((len(rows), fitted.rows.X.shape[1]))
        for batch in range(batch_of.max() + 1):
            positions = np.flatnonzero(batch_of == batch)
            again = self.fit(rows.take(positions), seed).rows
            if again.columns != fitted.rows.columns:
                differing = sorted(set(again.columns.names) ^ set(fitted.rows.columns.names))
                raise RecipeError(
                    f"Refitted on a test batch, {self.title} makes other columns than the model learned from "
                    f"({listing(differing)}). Set “On test rows” to transform."
                )
            X[positions] = again.X
        return rows.with_values(X, fitted.rows.columns)

    # Export

    def estimators(self, shape: Shape) -> dict[Part, Any]:
        own, task = self.own_shape(shape), shape.recipe.task
        found: dict[Part, Any] = {
            "numbers": self.for_numbers(task, 0) if own.numbers else None,
            "text": self.for_text(task, 0) if own.texts else None,
        }
        return {part: estimator for part, estimator in found.items() if estimator is not None}

    def named_columns(self, shape: Shape) -> dict[Part, tuple[str, ...]] | None:
        own = self.own_shape(shape)
        return None if self.columns is None else {"numbers": own.number_names, "text": own.texts}


def why_missing(name: str, shape: Shape) -> str:
    """Why no column of this name reaches a block, and the way out."""
    if name in shape.recipe.features:
        return "a block above has already replaced it. Move this block above that one, or pick another column"
    if name in shape.info.by_name:
        return "it is not one of the features. Add it to them, or pick another column"
    return f"there is no such column here. Pick from {listing(shape.names, joiner='or') or 'those further up'}"


def _by_part(fitted: Fitted, X: Array, method: str, *labels: Array) -> Array:
    numbers = len(fitted.columns_in.numbers)
    parts = [
        part if estimator is None else getattr(estimator, method)(part, *labels)
        for estimator, part in ((fitted.estimator, X[:, :numbers]), (fitted.text_estimator, X[:, numbers:]))
        if part.shape[1]
    ]
    return parts[0] if len(parts) == 1 else np.hstack(parts or [X])
