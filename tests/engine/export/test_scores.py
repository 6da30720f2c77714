"""Exported code gets the engine's score. It shares no code with the engine, so each checks the other."""

import ast

import nbclient
import nbformat
import pytest
from hypothesis import given, settings

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.export import WRONG, notebook, script
from leaklab.engine.run import run
from tests.engine.export.examples import EXAMPLES
from tests.engine.export.running import execute, numbers_in
from tests.support.recipes import PARAMETERS, dataset_of, recipes, runnable


def four_decimals(score):
    return pytest.approx(score, abs=0.0000501, rel=1e-9)


def unused_names(code):
    tree = ast.parse(code)
    made = {alias.asname or alias.name for alias in ast.walk(tree) if isinstance(alias, ast.alias)}
    made |= {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    return made - {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def check(recipe, result):
    dataset = dataset_of(recipe)
    code = script(recipe, dataset.info)
    *fold_means, mean = numbers_in(execute(code, dataset)[0])
    assert mean == four_decimals(result.mean), code
    if recipe.sections.split and recipe.sections.cross_validate:
        assert fold_means == [four_decimals(result.cv_mean)], code
    assert not unused_names(code)
    assert "leaklab" not in code
    # A block that no column suits is left out of the code, and its mistake with it. A given split shows none.
    if result.findings and "is left out" not in code and recipe.first_method != "given":
        assert WRONG in code
    return code


@settings(max_examples=60)
@given(recipes())
@pytest.mark.slow
def test_any_recipe_exports_its_score(recipe):
    check(recipe, runnable(run, recipe, dataset_of(recipe)))


def test_the_strategy_knows_every_block():
    assert set(PARAMETERS) == {name for name, block in BLOCKS.items() if block.kind != "boundary"}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_exports_its_score(name):
    result = run(EXAMPLES[name], dataset_of(EXAMPLES[name]))
    assert check(EXAMPLES[name], result).count(WRONG) == len(result.findings)


@pytest.mark.parametrize("name", [name for name, example in EXAMPLES.items() if "search" in name])
def test_a_search_prints_the_best_settings_of_every_split(name):
    example, dataset = EXAMPLES[name], dataset_of(EXAMPLES[name])
    lines = execute(script(example, dataset.info), dataset)[0].splitlines()
    printed = [line for line in lines if line.startswith("Best settings: ")]
    spelled = {"none": "FunctionTransformer()", "minmax_scaler": "MinMaxScaler()"}
    for line, split in zip(printed, run(example, dataset).splits, strict=True):
        (best,) = split.best_params.values()
        shown = line.rpartition(": ")[2].removesuffix("}")
        assert shown == spelled[best] if best in spelled else float(shown) == best


def test_notebook_runs_in_jupyter(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    recipe = EXAMPLES["oversampled inside a search"]
    dataset = dataset_of(recipe)
    document = nbformat.reads(notebook(recipe, dataset.info), as_version=4)
    nbformat.validate(document)
    nbclient.execute(document, cwd=str(tmp_path), timeout=120)
    printed = "".join(output.text for output in document.cells[-1].outputs if output.name == "stdout")
    assert numbers_in(printed)[-1] == four_decimals(run(recipe, dataset).mean)
