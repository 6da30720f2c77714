"""What exported code looks like."""

import json

import pytest
from sklearn.model_selection import ParameterGrid

from leaklab.engine.export import WRONG, notebook, script
from leaklab.engine.grid import candidates
from leaklab.errors import RecipeError
from tests.engine.export.examples import EXAMPLES, block, recipe, search
from tests.engine.export.running import execute
from tests.support.recipes import dataset_of


def code_of(example, download_url=""):
    return script(example, dataset_of(example).info, download_url)


def test_an_honest_recipe_is_a_short_pipeline_without_default_parameters():
    code = code_of(EXAMPLES["honest"])
    assert 'Pipeline([("scaler", StandardScaler()), ("knn", KNeighborsClassifier())])' in code
    assert len(code.partition("# ///\n")[2].splitlines()) < 30


@pytest.mark.parametrize(
    ("name", "wrong_line"),
    [
        ("scaled before the split", "X = MinMaxScaler().fit_transform(X)"),
        ("refitted", "X_test = scaler.fit_transform(X_test)"),
        ("refitted by group", "X_test[batch] = scaler.fit_transform(X_test[batch])"),
        ("selected on all rows", "X = SelectKBest(k=20).fit_transform(X, y)"),
        ("scaled once, then searched", "X_train = scaler.fit_transform(X_train)"),
        ("subjects mixed", "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)"),
        ("oversampled before the split", "X_all, y_all = RandomOverSampler(random_state=seed).fit_resample(X, y)"),
        (
            "group means by hand",
            'X["postcode"] = labelled.groupby("postcode")["label"].transform("mean")',
        ),
        (
            "a centred window",
            'means = in_order["power"].rolling(3, min_periods=1, center=True).mean()',
        ),
        ("no split", "score = model.score(X, y)"),
    ],
)
def test_the_mark_stands_above_the_wrong_line(name, wrong_line):
    lines = [line.strip() for line in code_of(EXAMPLES[name]).splitlines()]
    assert [lines[at + 1] for at, line in enumerate(lines) if line.startswith(WRONG)] == [wrong_line]


@pytest.mark.parametrize("name", EXAMPLES)
def test_lines_fit_on_a_slide(name):
    loader = dataset_of(EXAMPLES[name]).info.loader
    assert [line for line in code_of(EXAMPLES[name]).splitlines() if len(line) > 90 and line not in loader] == []


def test_candidates_come_in_the_order_that_breaks_the_engines_ties():
    grid = {"knn.n_neighbors": [3, 1], "standard_scaler.with_mean": [False, True]}
    example = recipe("tips", "split", search(grid), "standard_scaler", "one_hot", "knn", splits=1)
    exported = ParameterGrid(execute(code_of(example), dataset_of(example))[1]["grid"])
    assert [(one["knn__n_neighbors"], one["columns__numbers__with_mean"]) for one in exported] == [
        (one.params["knn.n_neighbors"], one.params["standard_scaler.with_mean"]) for one in candidates(example)
    ]


def test_a_block_with_nothing_to_do_is_named_and_left_out():
    code = code_of(recipe("wine", "split", "one_hot", "knn"))
    assert "'One-hot encode' is left out" in code
    assert "OneHotEncoder" not in code


def test_the_script_says_where_its_file_is():
    code = code_of(EXAMPLES["heater"], "http://lab.test/tclab.csv\nraise SystemExit")
    assert "# Put tclab.csv in the same folder" in code
    assert "# Download it from http://lab.test/tclab.csv%0Araise%20SystemExit\n" in code


def test_a_recipe_that_cannot_run_is_refused():
    with pytest.raises(RecipeError, match="regression has none"):
        code_of(recipe("drift", block("split", method="stratified"), "ridge"))


def test_the_notebook_holds_the_script_and_is_the_same_every_time():
    example = EXAMPLES["oversampled before the split"]
    text = notebook(example, dataset_of(example).info)
    _install, *cells = json.loads(text)["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    assert code.split() == code_of(example).partition("# ///\n")[2].split()
    assert "has a mistake" in "".join(cells[0]["source"])
    assert text == notebook(example, dataset_of(example).info)
