"""Blocks that hold rows back. What stands below one learns only from its training rows."""

from typing import Any, Literal

from pydantic import Field, field_validator
from pydantic_core import to_json

from leaklab.engine.blocks.base import Block
from leaklab.engine.dataset import first_fault_only

SplitMethod = Literal["random", "stratified", "by_subject", "by_time", "given"]
FoldMethod = Literal["auto", "in_order", "by_subject", "by_time"]
MOST_FOLDS = 20
MOST_GRID_KEYS = 64
"""More than the blocks of any pipeline have settings."""


class Split(Block):
    title = "Split"
    kind = "boundary"
    acts = "cuts"
    summary = "Holds some rows back as a test. The rest are for training."
    learns = False

    block: Literal["split"] = "split"
    method: SplitMethod = Field(
        "random",
        title="Method",
        description="“stratified” keeps the mix of classes. “by subject” keeps a person on one side. "
        "“by time” tests on the latest rows. “given” holds back the rows whose part column says test.",
    )
    test_size: float = Field(0.25, gt=0, lt=1, title="Test share", description="The share of rows held back.")

    @property
    def shuffles(self) -> bool:
        return self.method not in ("by_time", "given")


class CrossValidate(Block):
    title = "Cross-validate"
    kind = "boundary"
    acts = "cuts"
    summary = "Cuts the rows into folds and holds each back in turn. With a grid, it picks the best settings."
    learns = False

    block: Literal["cross_validate"] = "cross_validate"
    folds: int = Field(5, ge=2, le=MOST_FOLDS, title="Folds", description="How many parts the rows are cut into.")
    method: FoldMethod = Field(
        "auto",
        title="Method",
        description="“auto” follows a split by subject or time, and otherwise keeps the mix of classes in each fold. "
        "“in order” cuts the rows as they stand.",
    )
    grid: dict[str, list[Any]] | None = Field(
        None,
        max_length=MOST_GRID_KEYS,
        title="Grid",
        description='Settings to try, such as {"svm.C": [0.1, 1]}. The key "scaler" lists scaler blocks, or "none".',
    )

    _stop_early = field_validator("grid", mode="wrap")(first_fault_only)

    @field_validator("grid")
    @classmethod
    def _plain_json(cls, grid: dict[str, list[Any]] | None) -> dict[str, list[Any]] | None:
        try:
            to_json(grid, inf_nan_mode="null")
        except ValueError:
            raise ValueError("use only numbers, words and short lists as a grid's values") from None
        return grid
