"""The tables of what libraries do, against the libraries that are installed."""

import ast
import inspect
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.naive_bayes import GaussianNB
from sklearn.utils import all_estimators
from sklearn.utils.discovery import all_displays

from leaklab import check
from leaklab.codecheck.knowledge import classes, functions, libraries
from leaklab.codecheck.knowledge.libraries import Effect
from tests.support.programs import twins

pytestmark = pytest.mark.filterwarnings("ignore")
SERIES = pd.Series(["a"])
HOMES = {
    "PANDAS": [
        *(pd, pd.DataFrame, pd.Series, pd.Index, pd.Categorical, pd.plotting, pd.api.types),
        *(SERIES.str, SERIES.plot, SERIES.groupby(SERIES)),
    ],
    "NUMPY": [np, np.ndarray, np.linalg],
    "SCIPY": "stats stats.mstats special signal ndimage sparse sparse.linalg linalg cluster.vq cluster.hierarchy",
    "SKLEARN": "preprocessing feature_selection inspection tree utils utils.extmath utils.multiclass",
    "POLARS": "",
}


def parameters(function):
    return list(inspect.signature(function).parameters)


@pytest.mark.parametrize("library", HOMES)
def test_every_listed_name_is_in_its_library(library):
    homes = HOMES[library]
    if isinstance(homes, str):
        top = import_module(library.lower())
        homes = [import_module(f"{top.__name__}.{name}") for name in homes.split()]
        homes += [top.sparse.csr_matrix] if library == "SCIPY" else [top.DataFrame, top.LazyFrame] if not homes else []
    assert [name for name in getattr(libraries, library) if not any(hasattr(home, name) for home in homes)] == []


def test_what_is_listed_as_row_wise_moves_no_other_row():
    table = np.random.default_rng(0).uniform(0.1, 0.9, (6, 3))
    changed = table.copy()
    changed[2] += 0.05
    # These turn a table, and are taken to be followed by a turn back.
    turning = {"transpose", "flip", "flipud", "rot90"}
    tried = 0
    for names, call in (
        (libraries.NUMPY, lambda name, rows: getattr(np, name)(rows)),
        (libraries.NUMPY, lambda name, rows: getattr(np, name)(rows, 0.5)),
        (libraries.PANDAS, lambda name, rows: getattr(pd.DataFrame(rows), name)()),
        (libraries.PANDAS, lambda name, rows: getattr(pd.DataFrame(rows), name)(0.5)),
    ):
        for name in (name for name, effect in names.items() if effect in (Effect.ROW_WISE, Effect.ARITHMETIC)):
            try:
                before, after = (np.asarray(call(name, rows), dtype=float) for rows in (table, changed))
            except (TypeError, ValueError, AttributeError, LookupError):
                continue
            tried += 1
            assert name in turning or np.array_equal(np.delete(before, 2, 0), np.delete(after, 2, 0), equal_nan=True), (
                name
            )
    assert tried > 70


def test_every_splitter_is_listed_and_heeds_groups_as_the_table_says():
    splitters = {name: each for name, each in vars(model_selection).items() if hasattr(each, "get_n_splits")}
    for name in splitters.keys() - {"BaseCrossValidator", "BaseShuffleSplit"}:
        takes_groups = any(base.__name__ == "GroupsConsumerMixin" for base in splitters[name].__mro__)
        assert (classes.SPLITTERS[name][1] == "groups") == takes_groups, name
        assert not (takes_groups and name in classes.IGNORE_GROUPS)


def test_every_fit_that_takes_a_second_table_and_every_plot_that_takes_answers_is_known():
    estimators = dict(all_estimators())
    second = {name for each in estimators.values() for name in parameters(each.fit) if name.startswith("X_")}
    assert second <= set(classes.WATCHED_ROWS)
    for name, display in all_displays():
        given = parameters(display.from_estimator) if hasattr(display, "from_estimator") else []
        if given[:3] == ["estimator", "X", "y"]:
            assert name in (functions.FOLD_DISPLAYS if "cv" in given else functions.SCORE_DISPLAYS), name
        else:
            assert name not in functions.SCORE_DISPLAYS | functions.FOLD_DISPLAYS
    for name in classes.KINDS.keys() & estimators.keys():
        assert hasattr(estimators[name], "transform") == (name not in classes.NO_TRANSFORM), name
    for name, settings in classes.LEARN_NOTHING.items():
        assert set(settings) <= set(parameters(estimators[name])), name


def by_keyword(code):
    """Each call of something imported, and each `fit`, with its arguments named as in the installed signature."""
    tree = ast.parse(code)
    imports = [node for node in tree.body if isinstance(node, ast.ImportFrom)]
    known = {alias.name: getattr(import_module(node.module), alias.name) for node in imports for alias in node.names}
    model = GaussianNB()
    methods = {name: getattr(model, name) for name in ("fit", "score", "predict")}
    methods |= {name: getattr(pd.DataFrame(), name) for name in ("fillna", "shift", "rolling", "groupby", "corrwith")}
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        function = known.get(getattr(call.func, "id", "")) or methods.get(getattr(call.func, "attr", ""))
        taken = list(inspect.signature(function).parameters.values())[: len(call.args)] if function else []
        if taken and all(each.kind == each.POSITIONAL_OR_KEYWORD for each in taken):
            call.keywords[:0] = [ast.keyword(each.name, value) for each, value in zip(taken, call.args, strict=True)]
            call.args = []
    return ast.unparse(tree)


def test_arguments_by_name_are_read_as_those_by_position():
    for seed in range(40):
        for program in twins(seed, layout="script"):
            plain, named = (check(code) for code in (program.source, by_keyword(program.source)))
            assert named.status == plain.status, by_keyword(program.source)
            assert [each.code for each in named.findings] == [each.code for each in plain.findings]
