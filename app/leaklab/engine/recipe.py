"""The recipe: the URL state, the API body, the cache key and the input of the code export."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import ConfigDict, Field, field_validator

from leaklab.engine.blocks import Step
from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import CrossValidate, FoldMethod, Split
from leaklab.engine.blocks.kinds import Model
from leaklab.engine.dataset import ColumnNames, StrictInput, Task
from leaklab.engine.metrics import MetricName
from leaklab.errors import RecipeError

MOST_STEPS = 16
MOST_SPLITS = 200
SEEDS = 2**32

ArrivalMode = Literal["all_at_once", "by_group", "by_class", "batches", "one_at_a_time"]
Seed = Annotated[int, Field(ge=0, le=SEEDS - 1, description="Split i uses random_state = seed + i.")]
Splits = Annotated[int, Field(ge=1, le=MOST_SPLITS, description="How many different splits to run.")]
BatchSize = Annotated[int, Field(ge=1, description="Rows in each batch, when they arrive in batches.")]
Placed = list[tuple[int, Block]]


class Arrival(StrictInput):
    """How test rows reach the pipeline. It matters only to a block that is refitted on them."""

    mode: ArrivalMode = "all_at_once"
    batch_size: BatchSize = 10


class Roles(StrictInput):
    """What the columns mean. A built-in set brings its own; an upload needs at least `target`."""

    dataset: str = Field(min_length=1, max_length=100, description="A built-in set's name, or an upload's id.")
    target: str | None = Field(None, description="The column to predict.")
    features: ColumnNames | None = Field(None, description="The columns to predict it from.")
    group: str | None = Field(None, description="The column by which test rows arrive.")
    subject: str | None = Field(None, description="The column that says which person or thing a row is about.")
    subject_separator: str | None = Field(
        None, min_length=1, max_length=3, description="The subject is what stands before the last one of these."
    )
    time: str | None = Field(None, description="The column that puts the rows in time order.")
    part: str | None = Field(None, description="For a given split: rows that hold `test` here are held back.")
    task: Task | None = None
    metric: MetricName | None = Field(None, description="Defaults to accuracy, or r2 for regression.")


class Sections(NamedTuple):
    """A recipe's steps, cut at its boundaries. Each step keeps its position."""

    above: Placed
    """Steps above every boundary: they learn from all rows."""
    split: Split | None
    between: Placed
    """Steps below the split and above the cross-validation."""
    cross_validate: CrossValidate | None
    below: Placed
    """Steps below the last boundary."""
    first_boundary: int | None
    model: int

    @property
    def all(self) -> Placed:
        return [*self.above, *self.between, *self.below]


class Recipe(Roles):
    """A data set, blocks in order, a way for test rows to arrive, and seeds."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "dataset": "penguins",
                    "steps": [
                        {"block": "split", "method": "stratified", "test_size": 0.3},
                        {"block": "standard_scaler", "on_test": "refit"},
                        {"block": "knn", "n_neighbors": 5},
                    ],
                    "arrival": {"mode": "by_group"},
                    "seed": 1,
                    "splits": 20,
                }
            ]
        }
    )

    steps: tuple[Step, ...] = Field(max_length=MOST_STEPS)
    arrival: Arrival = Arrival()
    seed: Seed = 0
    splits: Splits = 20
    without: ColumnNames | None = Field(None, description="Columns to leave out of the features.")
    sample: int | None = Field(
        None,
        ge=10,
        description="Use at most this many rows, drawn with seed 0. Subjects, copies and runs of time stay together. "
        "Set for you when a model is slow.",
    )
    drop_copies: bool = Field(False, description="Keep only the first of rows that are copies of each other.")
    copy_columns: ColumnNames | None = Field(
        None, description="Rows are copies if they agree in these columns and the target. Defaults to the features."
    )

    @field_validator("steps", mode="before")
    @classmethod
    def _stop_past_the_limit(cls, steps: Any) -> Any:
        """One step too many is enough to refuse. Listing the faults of 500,000 would stall the server."""
        return steps[: MOST_STEPS + 1] if isinstance(steps, list) else steps

    def changed(self, **fields: Any) -> Self:
        """A validated copy with some fields replaced."""
        return type(self)(**{name: getattr(self, name) for name in Recipe.model_fields} | fields)

    @cached_property
    def sections(self) -> Sections:
        return _cut_into_sections(self.steps)

    @property
    def folds_are_splits(self) -> bool:
        return self.sections.split is None and self.sections.cross_validate is not None

    @property
    def entries(self) -> int:
        """How many entries the result's `splits` has."""
        folds = self.sections.cross_validate
        return folds.folds if folds and self.folds_are_splits else self.splits

    @cached_property
    def refits(self) -> bool:
        return any(step.treatment == "refit" for step in self.steps)

    @property
    def grid(self) -> dict[str, list[Any]]:
        folds = self.sections.cross_validate
        return folds.grid if folds and folds.grid else {}

    @property
    def fold_method(self) -> FoldMethod | None:
        """How the folds are cut. Left to itself, a cross-validation keeps apart what the split keeps apart."""
        folds, split = self.sections.cross_validate, self.sections.split
        if folds is None or folds.method != "auto" or split is None:
            return folds.method if folds else None
        if split.method == "by_subject" or (split.method == "given" and self.subject is not None):
            return "by_subject"
        return "by_time" if split.method == "by_time" or (split.method == "given" and self.time is not None) else "auto"

    @property
    def first_method(self) -> str | None:
        """How the first boundary holds rows back."""
        return self.sections.split.method if self.sections.split else self.fold_method


class ResolvedRecipe(Recipe):
    """A recipe that has been checked against its data set, with every default filled in."""

    target: str
    features: ColumnNames
    task: Task
    metric: MetricName

    @property
    def needed_columns(self) -> list[str]:
        """A row with a gap in one of these cannot be used."""
        return list(dict.fromkeys(name for name in (self.target, self.subject, self.time) if name is not None))

    @property
    def compared_columns(self) -> list[str]:
        """Rows that agree in these are copies."""
        return list(dict.fromkeys([*(self.copy_columns or self.features), self.target]))


def _cut_into_sections(steps: Sequence[Block]) -> Sections:
    split = _only(steps, Split, "split")
    folds = _only(steps, CrossValidate, "cross-validation")
    model = _only(steps, Model, "model")
    if model is None:
        raise RecipeError("The pipeline has no model yet. Add one at the end, to make the predictions.", offer="knn")
    if split is not None and folds is not None and folds < split:
        raise RecipeError(
            "Cross-validate stands above the split. It works inside the training rows, so move it below the split.",
            step=folds,
        )
    placed = [(i, step) for i, step in enumerate(steps) if step.kind != "boundary"]
    if placed[-1][0] != model:
        late, block = placed[-1]
        raise RecipeError(f"{block.title} stands below the model, where it has nothing to feed. Move it up.", step=late)
    boundaries = [i for i in (split, folds) if i is not None]
    first, last = (boundaries[0], boundaries[-1]) if boundaries else (len(steps), len(steps))
    return Sections(
        above=[item for item in placed if item[0] < first],
        split=next((step for step in steps if isinstance(step, Split)), None),
        between=[item for item in placed if first < item[0] < last],
        cross_validate=next((step for step in steps if isinstance(step, CrossValidate)), None),
        below=[item for item in placed if item[0] > last],
        first_boundary=first if boundaries else None,
        model=model,
    )


def _only(steps: Sequence[Block], kind: type[Block], name: str) -> int | None:
    found = [i for i, step in enumerate(steps) if isinstance(step, kind)]
    if len(found) > 1:
        raise RecipeError(f"A pipeline takes one {name}, and this one has {len(found)}. Remove one.", step=found[-1])
    return found[0] if found else None
