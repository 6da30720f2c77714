"""Recipes of the first release still give the numbers that were recorded with it."""

import json
from pathlib import Path

import pytest

from leaklab.engine.recipe import Recipe
from leaklab.engine.run import run
from tests.support.recipes import dataset_of

RECORDED = [json.loads(line) for line in (Path(__file__).parent / "results.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    "recorded",
    RECORDED,
    ids=lambda one: "-".join([one["recipe"]["dataset"], *(step["block"] for step in one["recipe"]["steps"])]),
)
def test_a_released_recipe_gives_the_same_numbers(recorded):
    recipe = Recipe.model_validate(recorded["recipe"])
    result = run(recipe, dataset_of(recipe))
    assert [split.score for split in result.splits] == pytest.approx(recorded["scores"], rel=1e-6, abs=1e-9)
    for name in ("honest_mean", "cv_mean", "baseline"):
        assert getattr(result, name) == (recorded[name] and pytest.approx(recorded[name], rel=1e-6, abs=1e-9))
    assert [[finding.code, finding.step] for finding in result.findings] == recorded["findings"]
    assert [[one.train, one.test, one.validation, one.refits] for one in result.rows_seen] == recorded["rows_seen"]
