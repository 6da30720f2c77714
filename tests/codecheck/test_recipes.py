"""Code becomes the recipe that it is, and says where it cannot."""

import ast

import pytest
from hypothesis import Phase, given, settings

from leaklab import check
from leaklab.codecheck.knowledge import blocks
from leaklab.engine.blocks import BLOCKS
from leaklab.engine.export import script
from leaklab.engine.recipe import Recipe
from leaklab.engine.run import run
from leaklab.lab.course.code_examples import EXAMPLES
from tests.codecheck.snippets import SNIPPETS, written_out
from tests.support.recipes import SMALL_TABLE, dataset_of, recipes, runnable

# These are in the table, which reading code does not see.
IN_THE_TABLE = {"subject_overlap", "time_shuffled"}


def code_of(finding, step):
    """In code, a list of categories is no finding, and resampling has one code above either kind of boundary."""
    if step.block in ("one_hot", "polynomial"):
        return None
    return "resampled_before_split" if step.acts == "on_rows" else finding.code


@pytest.mark.slow
def test_exports_read_back_to_their_findings_and_their_score():
    exact = []

    @settings(max_examples=100, phases=[Phase.generate])
    @given(recipes())
    def read_back(recipe):
        dataset = dataset_of(recipe)
        result = runnable(run, recipe, dataset)
        code = ast.unparse(ast.parse(script(recipe, dataset.info)))
        read = check(code)
        codes = {code_of(each, recipe.steps[each.step]) for each in result.findings} - {None}
        assert {each.code for each in read.findings} - IN_THE_TABLE == codes - IN_THE_TABLE, code
        assert not read.not_followed, code
        again = Recipe(**read.recipe, dataset=recipe.dataset)
        exact.append(not read.recipe_notes)
        if exact[-1]:
            assert run(again, dataset).mean == pytest.approx(result.mean, rel=1e-9), code

    read_back()
    assert sum(exact) > len(exact) / 2


FOLDS = {
    "block": "cross_validate",
    "folds": 2,
    "grid": {"knn.n_neighbors": [9, 1], "scaler": ["none", "robust_scaler"]},
}


@pytest.mark.parametrize(
    "fields",
    [
        {"sample": 40},
        {"sample": 40, "copy_columns": ["whole"], "drop_copies": True},
        {"sample": 40, "time": "day"},
        {"sample": 40, "time": "date", "subject": "visit", "subject_separator": "-"},
        {"steps": [FOLDS, {"block": "robust_scaler", "on_test": "refit"}, {"block": "knn"}]},
    ],
)
def test_samples_and_grids_looped_by_hand_read_back_exactly(fields):
    plain = {"target": "answer", "features": ["a", "b"], "splits": 1, "steps": [{"block": "split"}, {"block": "knn"}]}
    recipe = Recipe(**plain | fields, dataset=SMALL_TABLE)
    dataset = dataset_of(recipe)
    read = check(ast.unparse(ast.parse(script(recipe, dataset.info))))
    again = Recipe(**read.recipe, dataset=SMALL_TABLE)
    assert read.recipe_notes == []
    assert all(getattr(again, name) == getattr(recipe, name) for name in fields if name != "steps")
    assert again.grid == recipe.grid
    assert run(again, dataset).mean == run(recipe, dataset).mean


def test_every_setting_in_the_tables_is_one_of_its_block():
    assert all(set(settings) <= set(BLOCKS[name].model_fields) for name, settings in blocks.SETTINGS.items())
    assert set(blocks.ALIKE.values()) <= set(BLOCKS)


def test_every_recipe_is_one_that_the_builder_takes():
    made = [recipe for code in SNIPPETS.values() if (recipe := check(code).recipe)]
    assert len(made) > 80
    for recipe in made:
        assert Recipe(**recipe | {"dataset": "an upload"}).sections


def test_pandas_lines_become_blocks():
    read = check(EXAMPLES["loans"].code)
    assert (read.data_file, read.recipe_notes) == ("loans.csv", [])
    assert read.recipe == {
        "task": "classification",
        "target": "late",
        "steps": [
            {"block": "impute", "strategy": "mean", "columns": ["income"]},
            {"block": "target_encode", "cross_fit": False, "columns": ["zip"]},
            {"block": "split", "method": "random"},
            {"block": "standard_scaler", "on_test": "refit"},
            {"block": "logistic"},
        ],
    }


def test_what_is_left_out_or_approximated_is_said():
    code = 'X["a"] = np.log(X["a"])\nX["c"] = X.a / X.b\nSPLIT\n'
    code += "XGBClassifier().fit(X_train, y_train).score(X_test, y_test)"
    read = check(written_out(code))
    assert [step["block"] for step in read.recipe["steps"]] == ["split", "boosting"]
    assert [note.split(" ", 3)[:3] for note in read.recipe_notes] == [
        ["Line", "6:", "XGBClassifier"],
        ["Line", "3:", "What"],
        ["Line", "4:", "What"],
        ["The", "code", "makes"],
    ]
    assert "does not measure this leak" in check(SNIPPETS["slices that cross"]).recipe_notes[0]
    read = check(SNIPPETS["Keras only watches the test rows"])
    assert read.recipe is None
    assert "no block for Sequential" in read.recipe_notes[0]
