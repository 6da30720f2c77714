"""Which of a data set's rows a recipe uses: those without a telling gap, then a sample, then one of each copy."""

from typing import Any

import numpy as np
import pandas as pd

from leaklab.engine.dataset import Dataset
from leaklab.engine.recipe import ResolvedRecipe
from leaklab.engine.rows import Array
from leaklab.errors import RecipeError
from leaklab.words import count, listing

SAMPLE_SEED = 0
MOMENTS_TOGETHER, SUBJECT_ROWS_TOGETHER, COPIES_TOGETHER = 50, 20, 4
"""Enough related rows to show their leak, and few enough that a sample still holds many families."""


def subjects(column: "pd.Series[Any]", separator: str | None) -> "pd.Series[Any]":
    return column if separator is None else column.astype(str).str.rsplit(separator, n=1).str[0]


def piece_size(recipe: ResolvedRecipe, sample: int) -> int:
    with_subject = COPIES_TOGETHER if recipe.subject is None else SUBJECT_ROWS_TOGETHER
    return min(with_subject if recipe.time is None else MOMENTS_TOGETHER, max(sample // 5, 2))


def choose_rows(dataset: Dataset, recipe: ResolvedRecipe) -> tuple[Array, dict[str, str]]:
    """Positions in the data set, and notes on what was left out."""
    data, notes = dataset.frame.reset_index(drop=True), {}
    if gappy := [name for name in recipe.needed_columns if dataset.info.by_name[name].missing]:
        data = data.dropna(subset=gappy)
        left_out = count(len(dataset.frame) - len(data), "row")
        notes["rows_left_out"] = f"Left out: {left_out} with a gap in {listing(gappy, joiner='or')}."
    if recipe.sample is not None and len(data) > recipe.sample:
        total, (family, together) = len(data), _families(data, recipe)
        if together:
            data = data.loc[sample_together(family, piece_size(recipe, recipe.sample), recipe.sample)]
        else:  # The same rows, without grouping millions of families of one.
            data = data.iloc[np.sort(np.random.RandomState(SAMPLE_SEED).permutation(total)[: recipe.sample])]
        notes["sampled"] = (
            f"This ran on a random sample of {len(data):,} of the {total:,} rows (seed {SAMPLE_SEED}).{together}"
        )
    if recipe.drop_copies and (copies := data.duplicated(recipe.compared_columns)).any():
        data = data[~copies]
        notes["copies_dropped"] = f"Left out: {count(int(copies.sum()), 'copy', 'copies')} of an earlier row."
    if len(data) < 2:
        raise RecipeError(
            f"Only {count(len(data), 'row')} can be used, which is too few to learn from.", field="dataset"
        )
    return np.asarray(data.index), notes


def _families(data: pd.DataFrame, recipe: ResolvedRecipe) -> tuple["pd.Series[Any]", str]:
    """What each row has in common with its relatives, and a sentence about that. The export writes the same."""
    if recipe.time is not None:
        data = data.sort_values(recipe.time, kind="stable")
    if recipe.subject is not None:
        return subjects(data[recipe.subject], recipe.subject_separator), " A subject's rows were drawn together."
    if recipe.time is not None:
        return pd.Series(0, index=data.index), " Rows were drawn in unbroken runs of time."
    family = pd.util.hash_pandas_object(data[recipe.compared_columns], index=False)
    return family, "" if family.is_unique else " Copies of a row were drawn together."


# Exports show this function as it stands, so it needs nothing else from the lab.
def sample_together(family: "pd.Series[Any]", piece: int, size: int) -> pd.Index:
    """Pick at most `size` rows. A family's rows come together, up to `piece` at a time.

    Drawing single rows would part related ones, and so hide a leak between them.
    """
    turn_in_family = family.groupby(family).cumcount() // piece
    piece_of = family.groupby([family, turn_in_family], sort=False).ngroup().to_numpy()
    drawn = np.random.RandomState(0).permutation(piece_of.max() + 1)
    drawn = drawn[np.cumsum(np.bincount(piece_of)[drawn]) <= size]
    return family.index[np.isin(piece_of, drawn)].sort_values()
