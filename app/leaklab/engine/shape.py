"""What reaches a block, as far as that is known without reading a row. Checks, costs and exports all go by it."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from leaklab.engine.dataset import DatasetInfo

if TYPE_CHECKING:
    from leaklab.engine.blocks.base import Block
    from leaklab.engine.recipe import ResolvedRecipe


@dataclass(frozen=True, eq=False)
class Shape:
    recipe: "ResolvedRecipe"
    info: DatasetInfo
    rows: int
    numbers: int
    """How many number columns there are."""
    number_names: tuple[str, ...]
    """Those that a later block can ask for. What PCA or one-hot makes has no name until it has run."""
    texts: tuple[str, ...]
    resampled: bool = False
    target_scaled: bool = False
    windows: tuple[str, ...] = ()

    @classmethod
    def at_start(cls, recipe: "ResolvedRecipe", info: DatasetInfo) -> "Shape":
        numbers = tuple(name for name in recipe.features if info.by_name[name].type != "text")
        texts = tuple(name for name in recipe.features if info.by_name[name].type == "text")
        return cls(recipe, info, min(info.rows, recipe.sample or info.rows), len(numbers), numbers, texts)

    def changed(self, **fields: Any) -> "Shape":
        return replace(self, **fields)

    @property
    def names(self) -> tuple[str, ...]:
        return self.number_names + self.texts

    @property
    def classes(self) -> int:
        return self.info.by_name[self.recipe.target].distinct if self.recipe.task == "classification" else 0

    @property
    def width(self) -> int:
        return self.numbers + len(self.texts)

    @property
    def cells(self) -> int:
        return self.rows * self.width

    def is_searched(self, block: "Block") -> bool:
        """Whether a grid varies this block. It varies the first of its name below the cross-validation."""
        first = next((step for _, step in self.recipe.sections.below if step.block == block.block), None)
        return first is block and any(key.startswith(f"{block.block}.") for key in self.recipe.grid)

    def distinct(self, name: str) -> int:
        return self.info.by_name[name].distinct if name in self.info.by_name else self.rows
