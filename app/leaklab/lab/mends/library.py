"""The names that a script may import, and the calls that split rows, build estimators and score them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from leaklab.engine.dataset import Task
from leaklab.lab.mends import operators, tables, terms
from leaklab.lab.mends.composites import ByColumns, GridSearching, StepChain, try_on_folds
from leaklab.lab.mends.estimators import (
    CLASSES,
    Predicted,
    ScriptEstimator,
    SingleStep,
    Splitter,
)
from leaklab.lab.mends.terms import CutSide, Cutting, StuckError
from leaklab.lab.mends.values import (
    FrameValue,
    KnownCall,
    MatrixValue,
    Picked,
    RowData,
    Score,
    ScriptState,
    SeriesValue,
    Shown,
    VectorValue,
    exact,
    same_rows,
)

Seed = Annotated[int, Field(ge=0, lt=2**32)] | None
Share = Annotated[float, Field(ge=0.05, le=0.95)]
FoldCount = Annotated[int, Field(ge=2, le=20)]
Remainder = Literal["drop", "passthrough"]
Metric = Literal["accuracy", "balanced_accuracy", "r2", "neg_mean_absolute_error"]
METRIC_TASKS: dict[str, Task] = {
    "r2": "regression",
    "neg_mean_absolute_error": "regression",
    "mean_absolute_error": "regression",
}
METRIC_TASKS |= {"accuracy": "classification", "balanced_accuracy": "classification"}


class OneSplit(NamedTuple):
    """What a splitter's `split` gives. Only `next` takes it."""

    train: CutSide
    test: CutSide


def _seed(state: ScriptState, seed: int | None) -> int | terms.When:
    return state.now if seed is None else seed


@exact
def train_test_split(
    state: ScriptState,
    *data: Any,
    test_size: Share = 0.25,
    random_state: Seed = None,
    shuffle: bool = True,
    stratify: VectorValue | None = None,
) -> list[Any]:
    if stratify and not shuffle:
        raise StuckError("With shuffle=False, train_test_split cannot stratify. Take one of the two out.")
    cut = Cutting(
        "stratified" if stratify else "random",
        test_size,
        stratify.term if stratify else None,
        _seed(state, random_state),
        when=state.now,
    )
    cut = cut if shuffle else Cutting("last", test_size, when=state.now)
    match data:
        case [tables.UniqueValues(cut=None) as values] if cut.method == "random":
            return [
                replace(values, cut=replace(cut, method="values", by=values.column), is_second=second)
                for second in (False, True)
            ]
    if not data or not all(isinstance(one, RowData) for one in data):
        raise StuckError("Give train_test_split the tables that it is to split.")
    same_rows(*data, *filter(None, [stratify]))
    return [one.on_rows(CutSide(one.rows, cut, second, when=state.now)) for one in data for second in (False, True)]


@exact
def _group_shuffle(
    state: ScriptState, n_splits: Annotated[int, Field(ge=1)] = 5, *, test_size: Share = 0.2, random_state: Seed = None
) -> Splitter:
    return Splitter("GroupShuffleSplit", Cutting("groups", test_size, None, random_state))


@exact
def _folds(
    name: str, state: ScriptState, n_splits: FoldCount = 5, *, shuffle: bool = False, random_state: Seed = None
) -> Splitter:
    if (random_state is not None and not shuffle) or (shuffle and name in ("TimeSeriesSplit", "GroupKFold")):
        raise StuckError(f"{name} does not take these settings together.")
    kind: Any = {"KFold": "in_order", "StratifiedKFold": "auto", "GroupKFold": "by_subject"}.get(name, "by_time")
    return Splitter(name, Cutting("folds", n_splits, None, random_state, "shuffled" if shuffle else kind))


@exact
def _split(
    state: ScriptState, splitter: Any, X: RowData, y: RowData | None = None, groups: VectorValue | None = None
) -> OneSplit:
    if splitter.cut.method != "groups":
        raise StuckError("The lab cannot follow folds that are taken by hand. Give them to cross_val_score as cv.")
    if groups is None:
        raise StuckError("GroupShuffleSplit needs groups: the column that says whom a row is about.")
    same_rows(X, *filter(None, [y]), groups)
    cut = replace(splitter.cut, by=groups.term, seed=_seed(state, splitter.cut.seed), when=state.now)
    return OneSplit(CutSide(X.rows, cut, False, when=state.now), CutSide(X.rows, cut, True, when=state.now))


def _fold_cut(cv: Any, state: ScriptState, model: ScriptEstimator, X: RowData, groups: VectorValue | None) -> Cutting:
    task = getattr(model.last, "task", None)
    splitter = _folds("StratifiedKFold" if task == "classification" else "KFold", state, cv) if type(cv) is int else cv
    if not isinstance(splitter, Splitter) or splitter.cut.method != "folds":
        raise StuckError("Give cv a number, or one of KFold, StratifiedKFold, GroupKFold and TimeSeriesSplit.")
    if (splitter.name == "GroupKFold" and groups is None) or (
        splitter.name == "StratifiedKFold" and task != "classification"
    ):
        raise StuckError("GroupKFold needs groups, and StratifiedKFold needs classes.")
    same_rows(X, *filter(None, [groups]))
    by = groups.term if groups and splitter.name == "GroupKFold" else None
    return replace(splitter.cut, by=by, seed=state.now, when=state.now)


def _tested(state: ScriptState, predictions: Predicted, truth: VectorValue, metric: str | None) -> terms.ModelTest:
    fit, data = predictions
    if truth.rows != data.rows:
        raise StuckError("This compares some rows with the answers of other rows. Check which X goes with which y.")
    if truth.term != fit.target or state.may_have_gaps(truth.term, truth.rows):
        raise StuckError("These are not the answers that the model learned to give.")
    metric = metric or ("r2" if fit.task == "regression" else "accuracy")
    if METRIC_TASKS[metric] != fit.task:
        raise StuckError(f"This score is for {METRIC_TASKS[metric]}, and the model is for {fit.task}.")
    state.tests.append(terms.ModelTest(fit, data.rows, data.terms, metric, when=state.now))
    return state.tests[-1]


@exact
def _metric(name: str, state: ScriptState, y_true: Any, y_pred: Any) -> Score:
    if name == "accuracy" and isinstance(y_true, Predicted):
        y_true, y_pred = y_pred, y_true
    if not isinstance(y_true, VectorValue) or not isinstance(y_pred, Predicted):
        raise StuckError("Give the true answers first, and then the model's predictions.")
    return Score((_tested(state, y_pred, y_true, name),))


@exact
def cross_val_score(
    state: ScriptState,
    estimator: ScriptEstimator,
    X: RowData,
    y: VectorValue,
    *,
    groups: VectorValue | None = None,
    scoring: Metric | None = None,
    cv: Any = 5,
    n_jobs: Literal[-1, 1] | None = None,
) -> Score:
    predictions = try_on_folds(state, estimator, X, y, _fold_cut(cv, state, estimator, X, groups))
    metric = scoring or getattr(estimator, "metric", None)
    return Score((_tested(state, predictions, y.on_rows(predictions.data.rows), metric),), is_many=True)


@exact
def _search(
    state: ScriptState,
    estimator: ScriptEstimator,
    param_grid: dict[str, list[Any] | tuple[Any, ...]],
    *,
    scoring: Metric | None = None,
    cv: Any = 5,
    n_jobs: Literal[-1, 1] | None = None,
) -> GridSearching:
    if not all(param_grid.values()) or (scoring and METRIC_TASKS[scoring] != getattr(estimator.last, "task", None)):
        raise StuckError("Give each setting at least one value, and use a score that suits the model.")
    return GridSearching(
        estimator, {key: list(values) for key, values in param_grid.items()}, partial(_fold_cut, cv), scoring
    )


@exact
def _pipeline(takes_samplers: bool, state: ScriptState, steps: list[tuple[str, ScriptEstimator]]) -> StepChain:
    if len(dict(steps)) < len(steps) or any(
        "__" in name or name in ("steps", "memory", "verbose") for name, _ in steps
    ):
        raise StuckError("Give each step a plain name of its own.")
    return StepChain(dict(steps), takes_samplers=takes_samplers)


@exact
def _make_pipeline(takes_samplers: bool, state: ScriptState, *steps: ScriptEstimator) -> StepChain:
    times, seen, named = Counter(step.name for step in steps), Counter[str](), {}
    for step in steps:
        seen[step.name] += 1
        named[step.name.lower() + (f"-{seen[step.name]}" if times[step.name] > 1 else "")] = step
    return StepChain(named, takes_samplers=takes_samplers)


@exact
def _make_by_columns(
    state: ScriptState, *parts: tuple[ScriptEstimator | Remainder, list[str]], remainder: Remainder = "drop"
) -> ByColumns:
    if any(step == "drop" for step, _ in parts) or not parts:
        raise StuckError("Give it at least one step, and drop columns with drop(columns=[…]).")
    return ByColumns([(None if isinstance(step, str) else step, list(names)) for step, names in parts], remainder)


@exact
def _by_columns(
    state: ScriptState, transformers: list[tuple[str, Any, Any]], *, remainder: Remainder = "drop"
) -> ByColumns:
    names = [name for name, *_ in transformers]
    if len(set(names)) < len(names) or any("__" in name or name == "remainder" for name in names):
        raise StuckError("Give each step a plain name of its own.")
    return _make_by_columns(state, *(part[1:] for part in transformers), remainder=remainder)


@exact
def _load(name: str, state: ScriptState, *, return_X_y: Literal[True]) -> tuple[RowData, RowData]:
    rows = terms.FileRows(None, name, when=state.now)
    return MatrixValue.of(rows, (terms.Raw("…"),)), VectorValue(rows, {"": terms.Raw("target")})


@exact
def _fit(
    state: ScriptState,
    estimator: ScriptEstimator,
    X: RowData,
    y: VectorValue | None = None,
    groups: VectorValue | None = None,
) -> ScriptEstimator:
    if isinstance(estimator, GridSearching):
        estimator.fit(state, X, y, groups=groups)
    elif groups:
        raise StuckError("Only a search's fit() takes groups.")
    else:
        estimator.fit(state, X, y)
    return estimator


@exact
def _fit_transform(state: ScriptState, estimator: ScriptEstimator, X: RowData, y: VectorValue | None = None) -> RowData:
    return estimator.fit_transform(state, X, y)


@exact
def _transform(state: ScriptState, estimator: ScriptEstimator, X: RowData) -> RowData:
    return estimator.transform(state, X)


@exact
def _fit_resample(state: ScriptState, step: SingleStep, X: RowData, y: VectorValue) -> tuple[RowData, RowData]:
    return step.resample(state, X, y)


@exact
def _predict(state: ScriptState, estimator: ScriptEstimator, X: RowData) -> Predicted:
    fit, data = estimator.predict(state, X)
    return Predicted(fit, data.on_rows(data.rows))


@exact
def _score(state: ScriptState, estimator: ScriptEstimator, X: RowData, y: VectorValue) -> Score:
    return Score((_tested(state, _predict(state, estimator, X), y, getattr(estimator, "metric", None)),))


@exact
def _set_params(state: ScriptState, estimator: ScriptEstimator, /, **settings: Any) -> ScriptEstimator:
    for key, value in settings.items():
        step, setting = estimator.named(key)
        step.change(state, {setting: value})
        step.fitted = []
    return estimator


def search_result(search: GridSearching, name: str) -> Any:
    best, done = search.fitted()
    if name == "best_params_":
        return {key: Picked(values[0], (done,)) for key, values in search.grid.items()}
    return best


@exact
def _in_each_row(operation: str, state: ScriptState, data: FrameValue | SeriesValue, /) -> RowData:
    return operators.computed(state, operation, data)


@exact
def _mean_score(state: ScriptState, scores: Any, /) -> Score:
    if not isinstance(scores, Score) or not scores.is_many:
        raise StuckError("This is a single number, which has no mean.")
    return Score(scores.tests)


@exact
def _spread_of_scores(state: ScriptState, scores: Any, /) -> Shown:
    return Shown(_mean_score(state, scores).tests)


def _never_called(state: ScriptState, *_: Any, **__: Any) -> None:
    raise StuckError("Write this without brackets, as a step's setting.")


_OF_ESTIMATORS = {one.__name__[1:]: one for one in (_fit, _fit_transform, _transform, _predict, _score, _set_params)}
METHODS: dict[type, dict[str, Callable[..., Any]]] = {
    **dict.fromkeys((StepChain, ByColumns, GridSearching), _OF_ESTIMATORS),
    SingleStep: _OF_ESTIMATORS | {"fit_resample": _fit_resample},
    Splitter: {"split": _split},
    Score: {"mean": _mean_score, "std": _spread_of_scores},
}
_MODEL_SELECTION: dict[str, Callable[..., Any]] = {
    "train_test_split": train_test_split,
    "cross_val_score": cross_val_score,
    "GroupShuffleSplit": _group_shuffle,
    "GridSearchCV": _search,
}
_MODEL_SELECTION |= {
    name: partial(_folds, name) for name in ("KFold", "StratifiedKFold", "GroupKFold", "TimeSeriesSplit")
}
_METRICS = {f"{name}_score": name for name in ("accuracy", "balanced_accuracy", "r2")}
_METRICS["mean_absolute_error"] = "mean_absolute_error"
_FUNCTIONS: dict[str, dict[str, Any]] = {
    "pandas": {"read_csv": tables.read_csv, "get_dummies": tables.get_dummies},
    "numpy": {
        "mean": _mean_score,
        "std": _spread_of_scores,
        "nan": _never_called,
        **{name: partial(_in_each_row, name) for name in ("log", "log1p", "sqrt")},
    },
    "sklearn.datasets": {
        f"load_{name}": partial(_load, name) for name in ("wine", "breast_cancer", "iris", "diabetes")
    },
    "sklearn.model_selection": _MODEL_SELECTION,
    "sklearn.metrics": {name: partial(_metric, metric) for name, metric in _METRICS.items()},
    "sklearn.compose": {"ColumnTransformer": _by_columns, "make_column_transformer": _make_by_columns},
    "sklearn.feature_selection": dict.fromkeys(("f_classif", "f_regression"), _never_called),
    "sklearn.pipeline": {"Pipeline": partial(_pipeline, False), "make_pipeline": partial(_make_pipeline, False)},
    "imblearn.pipeline": {"Pipeline": partial(_pipeline, True), "make_pipeline": partial(_make_pipeline, True)},
}
MODULES = {module: {name: KnownCall(name, one) for name, one in own.items()} for module, own in _FUNCTIONS.items()}
for _name, _known in CLASSES.items():
    MODULES.setdefault(".".join(_known.real.__module__.split(".")[:2]), {})[_name] = KnownCall(
        _name, partial(SingleStep, _name)
    )
