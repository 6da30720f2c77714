"""A data set turned into arrays, by the roles that a recipe gives its columns."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from leaklab.engine.dataset import Dataset, Task
from leaklab.engine.recipe import ResolvedRecipe
from leaklab.engine.row_choice import choose_rows, subjects
from leaklab.engine.rows import Array, Columns, Rows, TextColumn

TEST_PART = "test"


def _not_named() -> Array:
    return np.empty(0)


@dataclass(eq=False)
class Table:
    """For classification `y` holds positions in `classes`. `source_rows` are positions in the data set.

    An array ending in `_of` has an entry for each row, and is empty where that role is not named.
    """

    X: Array
    y: Array
    columns: Columns
    task: Task
    classes: tuple[str, ...]
    source_rows: Array
    frame: pd.DataFrame
    target: str
    strata: Array
    """The labels that a stratified cut goes by. A proof changes a label, and must get the same cut."""
    groups: tuple[str, ...] = ()
    group_of: Array = field(default_factory=_not_named)
    subject_of: Array = field(default_factory=_not_named)
    time_of: Array = field(default_factory=_not_named)
    test_part_of: Array = field(default_factory=_not_named)
    notes: dict[str, str] = field(default_factory=dict)
    not_yet_known: frozenset[str] = frozenset()
    """For rows in real use: the columns that are filled in only after a row is predicted. The target is one."""

    def rows(self) -> Rows:
        return Rows(self.X, self.y, np.arange(len(self.y)), self.columns, self)

    @property
    def subjects_repeat(self) -> bool:
        return len(self.subject_of) > 0 and self.subject_of.max() + 1 < len(self.subject_of)

    @cached_property
    def shared_moments(self) -> int:
        """How many rows have the time, and the subject if there is one, of an earlier row."""
        moments = pd.DataFrame({"time": self.time_of, "subject": self.subject_of if len(self.subject_of) else 0})
        return int(moments.duplicated().sum())

    @cached_property
    def window_means(self) -> dict[str, Array]:
        """By window. Every split has the same."""
        return {}

    def numbers_in(self, name: str) -> Array:
        """A column as it stands before any step. A target of two words counts as 0 and 1."""
        if name in self.columns.numbers and name not in self.not_yet_known:
            return self.X[:, self.columns.numbers.index(name)]
        if name != self.target:
            return as_numbers(self.frame[name])
        is_coded = self.classes and self.frame[name].dtype.kind in "iuf"
        numbers: Array = np.unique(self.frame[name])[self.y] if is_coded else self.y
        return numbers.astype(float)

    def with_value(self, row: int, column: int, value: float) -> "Table":
        changed = replace(self, X=self.X.copy())
        changed.X[row, column] = value
        return changed

    def with_label(self, row: int, label: float) -> "Table":
        changed = replace(self, y=self.y.copy())
        changed.y[row] = label
        return changed

    @cached_property
    def content_of(self) -> Array:
        """Equal for rows that agree in every feature and in the target."""
        hashes = pd.util.hash_array(np.column_stack([self.X, self.y]).ravel() + 0.0, categorize=False)
        mixers = np.random.RandomState(0).randint(1, 2**62, self.X.shape[1] + 1, dtype=np.uint64) * 2 + 1
        mixed: Array = (hashes.reshape(len(self.y), -1) * mixers).sum(axis=1)
        return mixed


def make_table(dataset: Dataset, recipe: ResolvedRecipe) -> Table:
    frame, info = dataset.frame, dataset.info
    kept, notes = choose_rows(dataset, recipe)
    if len(kept) < len(frame):
        frame = frame.iloc[kept]
    numbers = [name for name in recipe.features if info.by_name[name].type != "text"]
    texts = {name: _codes(frame[name]) for name in recipe.features if info.by_name[name].type == "text"}
    dates = {name: as_numbers(frame[name]) for name in numbers if info.by_name[name].type == "date"}
    X = np.column_stack(
        [
            frame[numbers].assign(**dates).to_numpy(dtype=float),
            *(np.where(codes < 0, np.nan, codes) for codes, _ in texts.values()),
        ]
    )
    columns = Columns(tuple(numbers), tuple(TextColumn(name, values) for name, (_, values) in texts.items()))
    target = frame[recipe.target]
    y, classes = _codes(target) if recipe.task == "classification" else (as_numbers(target), ())
    if classes and recipe.target == info.target and len(info.class_names) == len(classes):
        classes = info.class_names
    table = Table(np.ascontiguousarray(X), y, columns, recipe.task, classes, kept, frame, recipe.target, y, notes=notes)
    if recipe.group is not None:
        codes, values = _codes(frame[recipe.group])
        table.group_of, table.groups = np.where(codes < 0, len(values), codes), (*values, "no group")
    if recipe.subject is not None:
        table.subject_of = _codes(subjects(frame[recipe.subject], recipe.subject_separator))[0]
    if recipe.time is not None:
        table.time_of = as_numbers(frame[recipe.time])
    if recipe.part is not None:
        table.test_part_of = (frame[recipe.part] == TEST_PART).to_numpy()
    return table


def loose_rows(X: Array, names: tuple[str, ...]) -> Rows:
    """Numbers that come from no data set, and have no target."""
    y = np.zeros(len(X))
    return Table(X, y, Columns(names), "regression", (), np.arange(len(X)), pd.DataFrame(), "", y).rows()


def as_numbers(column: "pd.Series[Any]") -> Array:
    """Dates count days since 1970."""
    if column.dtype.kind == "M":
        column = (column - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(days=1)
    return column.to_numpy(dtype=float)


def _codes(column: "pd.Series[Any]") -> tuple[Array, tuple[str, ...]]:
    codes, values = pd.factorize(column, sort=True)
    whole = values.dtype.kind == "f" and bool(np.all(np.asarray(values) % 1 == 0))
    return codes, tuple(f"{value:.0f}" if whole else str(value) for value in values)
