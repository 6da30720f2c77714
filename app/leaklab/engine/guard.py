"""Turns a library's complaints about the rows into errors that name the block and the way out."""

import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import sklearn
from numpy.typing import ArrayLike

from leaklab.engine.blocks.base import Block
from leaklab.engine.rows import Rows
from leaklab.errors import RecipeError, UnexplainedError
from leaklab.words import count, listing, shorten

LIBRARIES = ("sklearn", "imblearn")


@contextmanager
def quiet() -> Iterator[None]:
    """Warnings that matter become notes. The recipe has already checked every parameter."""
    # A notebook that calls the lab may have asked scikit-learn for DataFrames.
    own_settings = sklearn.config_context(skip_parameter_validation=True, transform_output="default")
    with warnings.catch_warnings(), np.errstate(all="ignore"), own_settings:
        warnings.simplefilter("ignore")
        yield


@contextmanager
def placing(index: int) -> Iterator[None]:
    """Say which step a block's own refusal is about."""
    try:
        yield
    except RecipeError as error:
        if error.step is not None or error.field not in ("steps", f"steps.{error.setting}"):
            raise
        raise type(error)(
            error.message, step=index, setting=error.setting, value=error.value, offer=error.offer
        ) from error


@contextmanager
def blaming(index: int, step: Block, rows: Rows) -> Iterator[None]:
    """An error in the lab's own code is a bug, and is left to be seen as one."""
    with placing(index):
        try:
            yield
        except (ValueError, ArithmeticError) as error:
            modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
            if not any(module.partition(".")[0] in LIBRARIES for module in modules):
                raise
            raise _explain(error, step, step.own(rows)) from error


def _explain(error: Exception, step: Block, rows: Rows) -> RecipeError:
    def named(flags: ArrayLike) -> str:
        return listing(rows.columns.names[i] for i in np.flatnonzero(flags))

    these = f"{count(len(rows), 'row')} and {count(rows.X.shape[1], 'column')}"
    if not rows.X.shape[1]:
        return RecipeError(f"No column is left for {step.title}: all were empty in the training rows. Use others.")
    if "NaN" in str(error) and (gaps := named(np.isnan(rows.X).any(axis=0))):
        return RecipeError(
            f"{step.title} cannot work with gaps, and there are some in {gaps}. "
            "Add “Fill gaps” above it, and let that transform the test rows.",
            offer="impute",
        )
    if huge := named((np.abs(rows.X) > np.finfo(np.float32).max).any(axis=0)):
        return RecipeError(
            f"The numbers in {huge} are too large for {step.title}. Scale them first, or leave them out."
        )
    if step.reads_labels and len(np.unique(rows.y)) == 1:
        return RecipeError(
            f"All {count(len(rows), 'row')} that reach {step.title} have the same label, so it has nothing to learn. "
            "Use a stratified split, or give it more rows."
        )
    if len(rows) < 2:
        return RecipeError(f"{step.title} cannot learn from a single row. Give it more rows.")
    if empty := named(np.isnan(rows.X).all(axis=0)):
        return RecipeError(f"{step.title} gets nothing but gaps in {empty}. Leave that out, or give it more rows.")
    if "finite" in str(error):
        return RecipeError(f"The sums in {step.title} grew too large. Scale the columns, or change its settings.")
    return UnexplainedError(
        f"{step.title} cannot work with the {these} that reach it. Give it more rows, scale the columns, or change "
        f"its settings. scikit-learn says: {shorten(str(error).strip().partition(chr(10))[0], 160)}"
    )
