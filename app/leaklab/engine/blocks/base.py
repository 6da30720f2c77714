"""What every block has. A block is its parameters, and knows how to fit itself on rows and how to write itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

from leaklab.engine.dataset import StrictInput, Task
from leaklab.engine.rows import Array, Columns, Rows
from leaklab.engine.shape import Shape
from leaklab.engine.writing.constructors import construct
from leaklab.engine.writing.source import Expression, SourceWriter
from leaklab.engine.writing.step import StepCode
from leaklab.errors import RecipeError

Kind = Literal["boundary", "scale", "prepare", "model"]
Acts = Literal["cuts", "on_columns", "on_rows", "on_target", "predicts"]
OnTest = Literal["transform", "refit", "skip"]
Part = Literal["numbers", "text"]
Batches = Callable[[], Array]
"""Gives each held-out row's batch, numbered from 0."""


class Learned(NamedTuple):
    """One kind of number that a step learned, such as each column's mean."""

    label: str
    names: tuple[str, ...]
    values: list[float | str]


@dataclass(eq=False)
class Fitted:
    """A block after fitting. `given` are the rows that it was fitted on; `rows` is what it hands on."""

    block: "Block"
    given: Rows
    rows: Rows
    columns_in: Columns
    """Those that the block took for itself."""
    columns_out: Columns
    estimator: Any = None
    text_estimator: Any = None
    notes: dict[str, str] = field(default_factory=dict)

    @property
    def is_idle(self) -> bool:
        return "nothing_to_do" in self.notes


class Block(StrictInput):
    block: str

    title: ClassVar[str]
    summary: ClassVar[str]
    kind: ClassVar[Kind]
    """Its shelf in the palette."""
    acts: ClassVar[Acts]
    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")
    learns: ClassVar[bool] = True
    reads_labels: ClassVar[bool] = False
    seeded: ClassVar[bool] = False
    """The fit can depend on the split's seed."""
    takes_gaps: ClassVar[bool] = True
    most_rows: ClassVar[int | None] = None
    """For a model: a larger table is sampled down to this many rows."""
    reads_table: ClassVar[bool] = False
    """It adds a column that it works out from the table, not from the rows that reach it."""
    what_it_did: ClassVar[str] = "learned"
    tuned_part: ClassVar[Part] = "numbers"
    swapped_in_grid: ClassVar[bool] = False
    """Its settings choose an estimator, so an exported grid swaps the whole estimator."""

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """What a grid may vary, by scikit-learn's names."""
        fixed = ("block", "on_test", "column", "columns")
        return {name: getattr(self, name) for name in type(self).model_fields if name not in fixed}

    @cached_property
    def fit_key(self) -> str:
        """Equal for two blocks that learn the same from the same rows."""
        return repr([(name, getattr(self, name)) for name in type(self).model_fields if name != "on_test"])

    @property
    def treatment(self) -> OnTest:
        return "transform"

    @property
    def is_switched_off(self) -> bool:
        return False

    def changed(self, **parameters: Any) -> Self:
        return self.model_validate({**self.model_dump(), **parameters})

    @property
    def fills_gaps(self) -> bool:
        return False

    @property
    def keeps_own_label(self) -> bool:
        """It writes each training row's own label into that row. The score stays honest, and the model is misled."""
        return False

    def mended(self) -> Self:
        """With the settings that the lab recommends for a block that it moves or corrects."""
        return self if self.treatment == "transform" else self.changed(on_test="transform")

    def looks_ahead(self, target: str) -> str | None:
        """What it lets into a row that is not known at that row's moment, if anything."""
        return None

    def looking_back(self) -> Self:
        return self

    # Before it runs

    def check(self, shape: Shape, *, has_test_rows: bool) -> None:
        """Refuse what cannot run."""
        if shape.recipe.task not in self.tasks:
            way_out = "Use Ridge instead." if self.kind == "model" else "Remove it."
            raise RecipeError(f"{self.title} is for {self.tasks[0]}, and this is {shape.recipe.task}. {way_out}")

    def columns_on_offer(self, shape: Shape) -> tuple[str, ...]:
        """The names that it could be given."""
        return ()

    def reshape(self, shape: Shape) -> Shape:
        return shape

    def seconds(self, shape: Shape) -> float:
        """A rough time for one fit on one core. It picks the queue and refuses the hopeless."""
        return 0.0007 + 3e-8 * shape.cells

    def refit_seconds(self, batches: int) -> float:
        return 0.0002 * batches

    def may_crawl(self, *, scaled: bool) -> bool:
        """Whether it can take far longer than the table's size suggests."""
        return False

    def way_to_narrow(self, shape: Shape) -> str:
        return "Use fewer columns or rows, or lower its settings."

    # Running

    def check_training_size(self, rows: int) -> None:
        """Refuse a training set that is too small for it."""

    def own(self, rows: Rows) -> Rows:
        """The rows with only the columns that it takes."""
        return rows

    def varies_by_seed(self, rows: int) -> bool:
        """When it is fitted on this many rows."""
        return self.seeded

    def fit(self, rows: Rows, seed: int) -> Fitted:
        raise NotImplementedError

    def treat(self, fitted: Fitted, test: Rows, batches: Batches, seed: int) -> Rows:
        """What it does to held-out rows."""
        return test

    def restore(self, fitted: Fitted, predicted: Array) -> Array:
        """Undo what it did to the target."""
        return predicted

    def notes_on_test(self, fitted: Fitted, test: Rows) -> dict[str, str]:
        return {}

    def learned(self, fitted: Fitted) -> list[Learned]:
        return []

    def must_not_move(self, fitted: Fitted, row: int) -> list[Learned]:
        """The numbers that stay as they are, in an honest pipeline, when this held-out row changes."""
        return self.learned(fitted)

    # Export

    def estimators(self, shape: Shape) -> dict[Part, Any]:
        """One for each part of the columns that it works on. None at all where it has nothing to do."""
        raise NotImplementedError

    def code(self, source: SourceWriter, shape: Shape, part: Part, seed: str, varied: Mapping[str, str]) -> Expression:
        """The call that makes one of its estimators. `seed` and the values of `varied` are code."""
        return construct(source, self.estimators(shape)[part], seed, varied)

    def named_columns(self, shape: Shape) -> dict[Part, tuple[str, ...]] | None:
        """The columns that each estimator takes, where the block was given some by name."""
        return None

    def needs_frames(self, shape: Shape, *, sees_all_rows: bool) -> bool:
        """Whether its code needs X to be a DataFrame."""
        return self.named_columns(shape) is not None

    def write_in_table(self, source: SourceWriter, shape: Shape) -> None:
        """Lines that come before X and y are taken from `data`."""

    def write_by_hand(self, code: StepCode) -> None:
        """Fit it and treat the held-out rows one call at a time, which is how mistakes get made."""
        raise NotImplementedError


def per_column(fitted: Fitted, **attributes: str) -> list[Learned]:
    """Read one number for each number column from the fitted estimator: `mean="mean_"`."""
    found = {label: getattr(fitted.estimator, name, None) for label, name in attributes.items()}
    return [
        Learned(label.replace("_", " "), fitted.columns_in.numbers, values.tolist())
        for label, values in found.items()
        if values is not None
    ]
