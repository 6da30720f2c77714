"""What the code for a recipe has to do, worked out before a line is written."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from leaklab.engine.blocks.base import Block, OnTest, Part
from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.grid import SCALER_CHOICES, SCALER_KEY
from leaklab.engine.recipe import ResolvedRecipe
from leaklab.engine.shape import Shape
from leaklab.engine.twin import called_for


class Stage(NamedTuple):
    """A block with something to do, and the columns that reach it."""

    position: int
    block: Block
    name: str
    shape: Shape
    estimators: dict[Part, Any]
    columns_may_be_gone: bool
    """An earlier step may have removed a text column, or every number column, for being empty in training."""

    @property
    def by_column(self) -> bool:
        """It needs a ColumnTransformer: it was given columns by name, or both numbers and text reach it."""
        takes_parts = self.block.acts == "on_columns" and not self.block.reads_table
        mixed = bool(self.shape.numbers and self.shape.texts)
        return takes_parts and (mixed or self.block.named_columns(self.shape) is not None)

    @property
    def on_test(self) -> OnTest:
        return "transform" if self.block.treatment == "refit" and not self.block.learns else self.block.treatment


@dataclass(eq=False)
class ExportPlan:
    recipe: ResolvedRecipe
    info: DatasetInfo

    def __post_init__(self) -> None:
        recipe, sections, columns = self.recipe, self.recipe.sections, self.info.by_name
        self.target = columns[recipe.target]
        self.numbers = [columns[name] for name in recipe.features if columns[name].type != "text"]
        self.texts = [columns[name] for name in recipe.features if columns[name].type == "text"]
        self.split, self.folds = sections.split, sections.cross_validate

        self.all_stages = self._stages()
        self.in_table: list[Stage] = []
        """The first steps, where they only add a column of the table's. That column is then one more feature."""
        for stage in self.all_stages:
            if not stage.block.reads_table or stage.shape.is_searched(stage.block):
                break
            self.in_table.append(stage)
        self.stages = {stage.position: stage for stage in self.all_stages[len(self.in_table) :]}
        self.above, self.between, self.below = (
            [self.stages[position] for position, _ in placed if position in self.stages]
            for placed in (sections.above, sections.between, sections.below)
        )
        self.frames = any(
            stage.block.needs_frames(stage.shape, sees_all_rows=stage in self.above) for stage in self.stages.values()
        )
        """X is a DataFrame, because some step goes by column names. Otherwise it is an array."""
        varies = (self.split and self.split.shuffles) or any(stage.block.seeded for stage in self.stages.values())
        self.repeats = varies and recipe.splits > 1 and not recipe.folds_are_splits
        self.seed = "seed" if self.repeats else str(recipe.seed)

    @property
    def with_gaps(self) -> list[str]:
        """Rows with a gap in these columns are left out."""
        return [name for name in self.recipe.needed_columns if self.info.by_name[name].missing]

    @property
    def samples(self) -> bool:
        return self.recipe.sample is not None and self.info.rows > self.recipe.sample

    @property
    def may_lose_a_class(self) -> bool:
        """A class may have gone with the rows that were left out."""
        return self.samples or bool(set(self.with_gaps) - {self.target.name})

    @property
    def moments_repeat(self) -> bool:
        time = self.info.by_name[self.recipe.time or self.target.name]
        return time.distinct < self.info.rows - time.missing or _resamples(self.above)

    @property
    def sorts_table(self) -> bool:
        """The whole table can be put in time order, and cut anywhere: no step sees its rows before that."""
        return self.recipe.first_method == "by_time" and not self.above and not self.moments_repeat

    @property
    def fold_groups(self) -> str | None:
        """The role that the folds are cut by, if they need one."""
        if self.recipe.fold_method == "by_time" and (not self.sorts_table or _resamples(self.between)):
            return "times"
        return "subjects" if self.recipe.fold_method == "by_subject" else None

    @property
    def folds_by_hand(self) -> bool:
        """A Pipeline always transforms held-out rows, so folds that treat them otherwise need a loop."""
        return self.folds is not None and any(stage.on_test != "transform" for stage in self.below)

    def arrival_roles(self, stages: list[Stage]) -> list[str]:
        """What these stages need to know about held-out rows, besides X and y."""
        refits = any(stage.on_test == "refit" for stage in stages)
        return ["groups"] if refits and self.recipe.arrival.mode == "by_group" else []

    @property
    def fold_roles(self) -> list[str]:
        """What the folds need to know about the rows they cut, besides X and y."""
        return [*self.arrival_roles(self.below), *filter(None, [self.fold_groups])] if self.folds else []

    @property
    def roles(self) -> list[str]:
        """Every array that has an entry for each row."""
        cut_by = {"by_subject": ["subjects"], "by_time": [] if self.sorts_table else ["times"], "given": ["held_back"]}
        roles = [
            "X",
            "y",
            *self.arrival_roles(self.between + self.below),
            *cut_by.get(self.recipe.first_method or "", []),
        ]
        return list(dict.fromkeys(roles + self.fold_roles))

    def _stages(self) -> list[Stage]:
        stages: list[Stage] = []
        taken: Counter[str] = Counter()
        shape, may_drop, half = Shape.at_start(self.recipe, self.info), False, self.info.rows / 2
        mostly_empty = any(column.missing > half for column in self.texts) or all(
            column.missing > half for column in self.numbers
        )
        for position, block in self.recipe.sections.all:
            if estimators := block.estimators(shape):
                name = SCALER_KEY if block.block in SCALER_CHOICES else block.block
                taken[name] += 1
                name += f"_{taken[name]}" if taken[name] > 1 else ""
                stages.append(Stage(position, block, name, shape, estimators, may_drop))
                may_drop = may_drop or (mostly_empty and len(estimators) == 2)
            shape = block.reshape(shape)
        return stages


def _resamples(stages: list[Stage]) -> bool:
    return any(stage.block.acts == "on_rows" for stage in stages)


SCORED_ON_TRAINING_ROWS = "the model is scored on the same rows that it learned from."


def too_early(plan: ExportPlan, stage: Stage) -> str | None:
    """What is wrong with a stage that stands above a boundary."""
    first_boundary, block = plan.recipe.sections.first_boundary, stage.block
    if first_boundary is None or not block.learns or block.is_switched_off or stage in plan.below:
        return None
    before_split = plan.split is not None and stage.position < first_boundary
    held = "the test rows" if before_split else "the rows that each fold holds back"
    if block.acts == "on_rows":
        return f"rows are added before the {'split' if before_split else 'folds'}, so a row can land on both sides."
    if block.acts == "predicts":
        return f"the model learns the answers of {held}."
    return f"this sees the answers of {held}." if block.reads_labels else f"this also learns from {held}."


def mixes_rows(plan: ExportPlan, boundary: Split | CrossValidate) -> str | None:
    """What is wrong with the way a boundary cuts the rows. Only a run can tell that of a given split."""
    recipe = plan.recipe
    follows_split = boundary is plan.folds and plan.split is not None and boundary.method == "auto"
    subject = plan.info.by_name.get(recipe.subject or "")
    repeats = subject and (recipe.subject_separator or subject.distinct < plan.info.rows - subject.missing)
    methods = [method for method in called_for(recipe) if repeats or method != "by_subject"]
    if follows_split or not methods or boundary.method in (*methods, "given"):
        return None
    if repeats:
        return "rows about the same subject can land on both sides."
    return "this ignores time, so the model learns from the future."
