"""What every block has. A block is its parameters, and knows how to fit itself on rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from leaklab.engine.dataset import Exact, Task
from leaklab.engine.errors import RecipeError
from leaklab.engine.rows import Array, Columns, Rows
from leaklab.engine.words import listing

Kind = Literal["boundary", "scale", "prepare", "model"]
OnTest = Literal["transform", "refit", "skip"]


class Shape(NamedTuple):
    """The size of a table, for costing a recipe before it runs."""

    rows: int
    numbers: int
    text_values: tuple[int, ...] = ()
    """The count of different values in each text column."""
    classes: int = 0

    @property
    def width(self) -> int:
        return self.numbers + len(self.text_values)

    @property
    def cells(self) -> int:
        return self.rows * self.width


class Learned(NamedTuple):
    """One kind of number that a step learned, such as each column's mean."""

    label: str
    names: tuple[str, ...]
    values: list[float | str]


@dataclass(eq=False)
class Fitted:
    """A block after fitting. `seen` records the rows it was given; `rows` is what it hands on."""

    block: "Block"
    seen: Array
    columns_in: Columns
    rows: Rows
    estimator: Any = None
    text_estimator: Any = None
    notes: dict[str, str] = field(default_factory=dict)


class Block(Exact):
    block: str

    title: ClassVar[str]
    kind: ClassVar[Kind]
    summary: ClassVar[str]
    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")
    learns: ClassVar[bool] = True
    reads_labels: ClassVar[bool] = False
    seeded: ClassVar[bool] = False
    """The fit depends on the split's seed."""

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """Parameters as scikit-learn takes them."""
        return {name: getattr(self, name) for name in type(self).model_fields if name not in ("block", "on_test")}

    @cached_property
    def fit_key(self) -> str:
        """Equal for two blocks that learn the same from the same rows."""
        return f"{self.block}{self.parameters}"

    def changed(self, **parameters: Any) -> "Block":
        return self.model_validate({**self.model_dump(), **parameters})

    def fit(self, rows: Rows, task: Task, seed: int) -> Fitted:
        raise NotImplementedError

    def learned(self, fitted: Fitted) -> list[Learned]:
        return []

    def reshape(self, shape: Shape) -> Shape:
        return shape

    def seconds(self, shape: Shape) -> float:
        """A rough time for one fit on one core. It picks the queue and refuses the hopeless."""
        return 0.0007 + 3e-8 * shape.cells


class Transform(Block):
    """A block that changes columns. It has an estimator for the numbers, for the text, or one for each."""

    on_test: OnTest = Field(
        "transform",
        title="On test rows",
        description="transform: use what it learned in training. refit: learn again from each batch. skip: do nothing.",
    )

    keeps_columns: ClassVar[bool] = True
    encodes_text: ClassVar[bool] = False

    def for_numbers(self, task: Task, seed: int) -> Any:
        return None

    def for_text(self, task: Task, seed: int) -> Any:
        return None

    def columns_after(self, fitted: Fitted) -> Columns:
        return fitted.columns_in

    def notes_on(self, fitted: Fitted, rows: Rows) -> dict[str, str]:
        return {}

    def fit(self, rows: Rows, task: Task, seed: int) -> Fitted:
        fitted = Fitted(self, rows.ids, rows.columns, rows)
        fitted.estimator = self.for_numbers(task, seed) if rows.columns.numbers else None
        fitted.text_estimator = self.for_text(task, seed) if rows.columns.texts else None
        X = _by_part(fitted, rows.X, "fit_transform", rows.y)
        fitted.rows = Rows(X, rows.y, rows.ids, self.columns_after(fitted))
        if fitted.estimator is None and fitted.text_estimator is None:
            needed = "text" if self.encodes_text else "number"
            fitted.notes["nothing_to_do"] = f"{self.title} does nothing here: no {needed} column reaches it."
        else:
            fitted.notes.update(self.notes_on(fitted, rows))
        return fitted

    def transform(self, fitted: Fitted, rows: Rows) -> Rows:
        return Rows(_by_part(fitted, rows.X, "transform"), rows.y, rows.ids, fitted.rows.columns)

    def refit(self, fitted: Fitted, rows: Rows, batch_of: Array, task: Task, seed: int) -> Rows:
        """Fit a fresh copy on each batch. `batch_of` numbers each row's batch, from 0."""
        X = np.empty((len(rows), fitted.rows.X.shape[1]))
        for batch in range(batch_of.max() + 1):
            positions = np.flatnonzero(batch_of == batch)
            again = self.fit(rows.take(positions), task, seed).rows
            if again.columns != fitted.rows.columns:
                differing = sorted(set(again.columns.names) ^ set(fitted.rows.columns.names))
                raise RecipeError(
                    f"Refitted on a test batch, {self.title} makes other columns than the model learned from "
                    f"({listing(differing)}). Set “On test rows” to transform."
                )
            X[positions] = again.X
        return Rows(X, rows.y, rows.ids, fitted.rows.columns)


def _by_part(fitted: Fitted, X: Array, method: str, *labels: Array) -> Array:
    numbers = len(fitted.columns_in.numbers)
    parts = [
        part if estimator is None else getattr(estimator, method)(part, *labels)
        for estimator, part in ((fitted.estimator, X[:, :numbers]), (fitted.text_estimator, X[:, numbers:]))
        if part.shape[1]
    ]
    return parts[0] if len(parts) == 1 else np.hstack(parts)


def with_numbers(columns: Columns, names: Any) -> Columns:
    return replace(columns, numbers=tuple(str(name) for name in names))


def per_column(fitted: Fitted, **attributes: str) -> list[Learned]:
    """Read one number for each number column from the fitted estimator: `mean="mean_"`."""
    found = {label: getattr(fitted.estimator, name, None) for label, name in attributes.items()}
    return [
        Learned(label.replace("_", " "), fitted.columns_in.numbers, values.tolist())
        for label, values in found.items()
        if values is not None
    ]
