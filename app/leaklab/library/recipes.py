"""`leaklab.run` and `leaklab.compare`."""

from collections.abc import Mapping
from typing import Any

from leaklab.datasets.builtin import BUILT_IN, load_built_in
from leaklab.datasets.derived import derived, parts
from leaklab.engine import compare as comparing
from leaklab.engine import run as running
from leaklab.engine.compare import Contrast
from leaklab.engine.dataset import Dataset
from leaklab.engine.recipe import Recipe
from leaklab.engine.result import Result
from leaklab.errors import LabError
from leaklab.library.tables import TableLike, open_table, validated
from leaklab.words import listing, shorten

RecipeLike = Recipe | Mapping[str, Any]
Tables = TableLike | tuple[TableLike, TableLike] | None


def run(recipe: RecipeLike, table: Tables = None) -> Result:
    """Run a recipe beside its honest twin, on `table` or else on the built-in set that it names.

    A recipe from an audit of two files takes both, as a pair. Raises LabError.
    """
    checked = _recipe(recipe, table)
    return running.run(checked, _dataset(checked.dataset, table))


def compare(a: RecipeLike, b: RecipeLike, table: Tables = None) -> Contrast:
    """Run two recipes on one table, and say whether their scores differ by more than luck. Raises LabError."""
    first, second = _recipe(a, table), _recipe(b, table)
    if table is not None:
        second = second.changed(dataset=first.dataset)
    return comparing.compare(first, second, _dataset(first.dataset, table))


def _recipe(recipe: RecipeLike, table: Tables) -> Recipe:
    if isinstance(recipe, Recipe):
        return recipe
    if not isinstance(recipe, Mapping):
        raise LabError(f"A recipe is a dict or a Recipe, and this is a {type(recipe).__name__}.", field="recipe")
    return validated(Recipe, ({} if table is None else {"dataset": "table"}) | dict(recipe))


def _dataset(name: str, table: Tables) -> Dataset:
    names = parts(name)
    if table is None:
        if unknown := [part for part in names if part not in BUILT_IN]:
            raise LabError(
                f"There is no built-in data set “{shorten(unknown[0])}”. Pass your own as table=, or use "
                f"{listing(BUILT_IN, joiner='or', most=20)}.",
                field="dataset",
                value=name,
            )
        return derived(name, load_built_in)
    tables = table if isinstance(table, tuple) else (table,)
    if len(tables) != len(names):
        wanted = "one table" if len(names) == 1 else "two files. Pass them as table=(train, test)"
        raise LabError(f"This recipe is for {wanted}.", field="table")
    return derived(
        name, {part: open_table(one, part).dataset for part, one in zip(names, tables, strict=True)}.__getitem__
    )
