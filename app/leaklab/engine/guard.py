"""Turns scikit-learn's complaints into errors that name the block and the way out."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import sklearn

from leaklab.engine.blocks.base import Block
from leaklab.engine.errors import RecipeError
from leaklab.engine.rows import Rows
from leaklab.engine.words import count, listing, shorten


@contextmanager
def quiet() -> Iterator[None]:
    """Warnings that matter become notes. The recipe has already checked every parameter."""
    with warnings.catch_warnings(), np.errstate(all="ignore"), sklearn.config_context(skip_parameter_validation=True):
        warnings.simplefilter("ignore")
        yield


@contextmanager
def blaming(index: int, step: Block, rows: Rows) -> Iterator[None]:
    try:
        yield
    except RecipeError as error:
        if error.step is not None:
            raise
        raise RecipeError(error.message, step=index, offer=error.offer) from error
    except (ValueError, ArithmeticError) as error:
        raise _explain(error, index, step, rows) from error


def _explain(error: Exception, index: int, step: Block, rows: Rows) -> RecipeError:
    def named(flags: np.ndarray) -> str:
        return listing(rows.columns.names[i] for i in np.flatnonzero(flags.any(axis=0)))

    if "NaN" in str(error) and (gaps := named(np.isnan(rows.X))):
        return RecipeError(
            f"{step.title} cannot work with gaps, and there are some in {gaps}. "
            "Add “Fill gaps” above it, and let that transform the test rows.",
            step=index,
            offer="impute",
        )
    if huge := named(np.abs(rows.X) > np.finfo(np.float32).max):
        return RecipeError(
            f"The numbers in {huge} are too large for {step.title}. Scale them first, or leave them out.", step=index
        )
    if step.reads_labels and len(np.unique(rows.y)) == 1:
        return RecipeError(
            f"All {count(len(rows), 'row')} that reach {step.title} have the same label, so it has nothing to learn. "
            "Use a stratified split, or give it more rows.",
            step=index,
        )
    return RecipeError(
        f"{step.title} cannot work with the {count(len(rows), 'row')} and {count(rows.X.shape[1], 'column')} that "
        f"reach it. Give it more rows, scale the columns, or change its settings. "
        f"scikit-learn says: {shorten(str(error).strip().partition(chr(10))[0], 160)}",
        step=index,
    )
