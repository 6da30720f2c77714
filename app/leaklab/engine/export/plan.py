"""What the code for a recipe has to do, worked out before a line is written."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from leaklab.engine.blocks.base import Block, OnTest, Transform
from leaklab.engine.blocks.models import Model
from leaklab.engine.blocks.prepare import Oversample
from leaklab.engine.blocks.scalers import SCALERS, Scaler, ScaleTarget
from leaklab.engine.dataset import DatasetInfo, Task
from leaklab.engine.grid import SCALER_KEY
from leaklab.engine.recipe import Placed, Recipe
from leaklab.engine.splitting import fold_method


class Stage(NamedTuple):
    """A block with something to do, and its estimators for the columns that reach it."""

    position: int
    block: Block
    name: str
    for_numbers: Any
    for_text: Any
    mixed: bool
    """Both numbers and text reach it."""
    columns_may_be_gone: bool
    """An earlier step may have removed a text column, or every number column, for being empty in training."""

    @property
    def on_test(self) -> OnTest:
        if not isinstance(self.block, Transform) or (self.block.on_test == "refit" and not self.block.learns):
            return "transform"
        return self.block.on_test


@dataclass(eq=False)
class Plan:
    """`recipe` must be resolved."""

    recipe: Recipe
    info: DatasetInfo

    def __post_init__(self) -> None:
        recipe, layout, columns = self.recipe, self.recipe.layout, self.info.by_name
        assert recipe.task is not None and recipe.target is not None and recipe.features is not None
        self.task: Task = recipe.task
        self.target = columns[recipe.target]
        features = [columns[name] for name in recipe.features]
        self.numbers = [column for column in features if column.type != "text"]
        self.texts = [column for column in features if column.type == "text"]
        self.split, self.folds = layout.split, layout.cross_validate
        self.fold_method = fold_method(self.folds, self.split) if self.folds else None
        self.first_method = self.split.method if self.split else self.fold_method

        self.stages = self._stages([*layout.above, *layout.between, *layout.below])
        self.above, self.between, self.below = (
            [self.stages[position] for position, _ in placed if position in self.stages]
            for placed in (layout.above, layout.between, layout.below)
        )
        shuffles = self.split is not None and self.split.method != "by_time"
        varies = shuffles or any(stage.block.seeded for stage in self.stages.values())
        self.repeats = varies and recipe.splits > 1 and not recipe.folds_are_splits
        self.seed = "seed" if self.repeats else str(recipe.seed)

    @property
    def with_gaps(self) -> list[str]:
        """Rows with a gap in these columns are left out."""
        roles = dict.fromkeys((self.recipe.target, self.recipe.subject, self.recipe.time))
        return [name for name in roles if name and self.info.by_name[name].missing]

    @property
    def samples(self) -> bool:
        return self.recipe.sample is not None and self.info.rows > self.recipe.sample

    @property
    def sorts_table(self) -> bool:
        """The whole table can be put in time order, since no step sees its rows before they are cut by time."""
        return self.first_method == "by_time" and not self.above

    @property
    def training_in_time_order(self) -> bool:
        return self.first_method == "by_time" and not any(isinstance(s.block, Oversample) for s in self.between)

    @property
    def folds_by_hand(self) -> bool:
        """A Pipeline always transforms held-out rows, so folds that treat them otherwise need a loop."""
        return self.folds is not None and any(stage.on_test != "transform" for stage in self.below)

    def arrival_roles(self, stages: list[Stage]) -> list[str]:
        """What these stages need to know about held-out rows, besides X and y."""
        refits = any(stage.on_test == "refit" for stage in stages)
        return ["groups"] if refits and self.recipe.arrival.mode == "by_group" else []

    def fold_roles(self, *, in_time_order: bool) -> list[str]:
        """What the folds need to know about the rows they cut, besides X and y."""
        roles = self.arrival_roles(self.below) if self.folds else []
        roles += ["subjects"] * (self.fold_method == "by_subject")
        return roles + ["times"] * (self.fold_method == "by_time" and not in_time_order)

    @property
    def roles(self) -> list[str]:
        """Every array that has an entry for each row."""
        roles = ["X", "y", *self.arrival_roles(self.between + self.below)]
        roles += ["subjects"] * (self.first_method == "by_subject")
        roles += ["times"] * (self.first_method == "by_time" and not self.sorts_table)
        return list(dict.fromkeys(roles + self.fold_roles(in_time_order=self.training_in_time_order)))

    def _stages(self, placed: Placed) -> dict[int, Stage]:
        stages: dict[int, Stage] = {}
        taken: Counter[str] = Counter()
        has_numbers, has_text, may_drop = bool(self.numbers), bool(self.texts), False
        half = self.info.rows / 2
        mostly_empty = any(column.missing > half for column in self.texts) or all(
            column.missing > half for column in self.numbers
        )
        for position, block in placed:
            for_numbers, for_text = estimators(block, self.task)
            if isinstance(block, Transform):
                for_numbers, for_text = (for_numbers if has_numbers else None), (for_text if has_text else None)
                if for_numbers is None and for_text is None:
                    continue
            name = SCALER_KEY if isinstance(block, Scaler) else block.block
            taken[name] += 1
            name += f"_{taken[name]}" if taken[name] > 1 else ""
            stages[position] = Stage(position, block, name, for_numbers, for_text, has_numbers and has_text, may_drop)
            may_drop = may_drop or (mostly_empty and for_text is not None and for_numbers is not None)
            if isinstance(block, Transform) and block.encodes_text:
                has_numbers, has_text = True, False
        return stages


def estimators(block: Block, task: Task) -> tuple[Any, Any]:
    """A block's estimators for numbers and for text. Any seed will do, as the code names its own."""
    if isinstance(block, Transform):
        return block.for_numbers(task, 0), block.for_text(task, 0)
    if isinstance(block, Model):
        return block.make(task, 0), None
    if isinstance(block, ScaleTarget):
        return SCALERS[block.scaler].estimator_class(), None
    return None, None
