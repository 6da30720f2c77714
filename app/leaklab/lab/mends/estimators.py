"""The single steps and models that the reader knows, and what each needs of its rows."""

import inspect
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, Self

from imblearn.over_sampling import SMOTE, RandomOverSampler
from pydantic import ValidationError
from sklearn import decomposition, feature_selection, impute, preprocessing

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.kinds import Model
from leaklab.engine.blocks.scalers import SCALERS
from leaklab.engine.dataset import Task
from leaklab.lab.mends import terms
from leaklab.lab.mends.terms import Choosing, Searching, StepFit, StuckError
from leaklab.lab.mends.values import (
    FrameValue,
    KnownCall,
    MatrixValue,
    Picked,
    RowData,
    ScriptState,
    SeriesValue,
    VectorValue,
    same_rows,
)
from leaklab.words import listing

FEW_VALUES = 10
"""With no more than these, every part of a table is taken to hold them all."""
MAKE_NEW_COLUMNS = ("one_hot", "select_k_best", "pca", "polynomial")
TAKE_SPARSE = ("knn", "svm", "logistic", "ridge", "tree", "forest")
Choices = tuple[Choosing | Searching, ...]
Features = FrameValue | MatrixValue


class KnownClass(NamedTuple):
    real: type
    block: str
    task: Task | None = None


def _classes() -> list[KnownClass]:
    steps = {
        "impute": impute.SimpleImputer,
        "one_hot": preprocessing.OneHotEncoder,
        "target_encode": preprocessing.TargetEncoder,
        "select_k_best": feature_selection.SelectKBest,
        "pca": decomposition.PCA,
        "polynomial": preprocessing.PolynomialFeatures,
    } | {f"{name}_scaler": scaler.estimator_class for name, scaler in SCALERS.items()}
    known = [KnownClass(real, block) for block, real in steps.items()]
    known += [
        KnownClass(RandomOverSampler, "oversample", "classification"),
        KnownClass(SMOTE, "smote", "classification"),
    ]
    for name, block in BLOCKS.items():
        if issubclass(block, Model):
            known += [
                KnownClass(block.classifier, name, "classification"),
                KnownClass(block.regressor, name, "regression"),
            ]
    return [one for one in known if one.real]


CLASSES = {one.real.__name__: one for one in _classes()}


class Splitter(NamedTuple):
    name: str
    cut: terms.Cutting


class Predicted(NamedTuple):
    fit: StepFit
    data: RowData


class ScriptEstimator:
    name: str

    def picked(self, choices: Choices) -> Self:
        """The same, as the winner of a choice."""
        raise StuckError("The lab follows a choice between models or pipelines, and this is neither.")

    def clone(self) -> Self:
        raise NotImplementedError

    def fit(self, state: ScriptState, X: RowData, y: VectorValue | None, search: Searching | None = None) -> None:
        raise NotImplementedError

    def transform(self, state: ScriptState, X: RowData, *, cross_fitted: bool = False) -> RowData:
        raise StuckError(f"{self.name} has no transform().")

    def predict(self, state: ScriptState, X: RowData) -> Predicted:
        raise StuckError(f"{self.name} is no model, so it cannot predict.")

    def named(self, key: str) -> tuple["SingleStep", str]:
        """The step and the setting that a key such as `svc__C` stands for."""
        raise StuckError(f"The lab cannot set “{key}” in a {self.name}.")

    @property
    def last(self) -> "ScriptEstimator":
        return self

    def fit_transform(
        self, state: ScriptState, X: RowData, y: VectorValue | None, search: Searching | None = None
    ) -> RowData:
        self.fit(state, X, y, search)
        return self.transform(state, X, cross_fitted=True)


class SingleStep(ScriptEstimator):
    choices: Choices = ()

    def __init__(self, name: str, state: ScriptState, /, *values: Any, **named: Any) -> None:
        self.name, self.known, self.settings, self.fitted = name, CLASSES[name], dict[str, Any](), list[StepFit]()
        try:
            given = inspect.signature(self.known.real).bind(*values, **named).arguments
        except TypeError as error:
            raise StuckError(f"{name}() would stop here: {error}.") from None
        self.change(state, given)

    def change(self, state: ScriptState, settings: dict[str, Any]) -> None:
        self.choices += tuple(choice for one in settings.values() if isinstance(one, Picked) for choice in one.choices)
        self.settings = self.settings | {
            key: one.value if isinstance(one, Picked) else one for key, one in settings.items()
        }
        kind = BLOCKS[self.known.block]
        own = {key: value for key, value in self.settings.items() if key in kind.model_fields}
        try:
            self.block: Block = kind.model_validate(own, strict=True)
        except ValidationError as error:
            problem = error.errors()[0]
            raise StuckError(f"The lab cannot use this {problem['loc'][0]}. {problem['msg']}.") from None
        for key, value in self.settings.items():
            if key not in own and not self._is_known(key, value):
                state.risk((self.name, key, repr(value)), f"The lab cannot vouch for this {key}. Leave it out.")

    def _is_known(self, key: str, value: Any) -> bool:
        if key not in inspect.signature(self.known.real).parameters:
            raise StuckError(f"{self.name} has no setting “{key}”.")
        match key, value:
            case ("random_state", int()) | ("n_jobs", int()):
                return bool(0 <= value < 2**32 if key == "random_state" else value)
            case ("handle_unknown", "ignore") | ("sparse_output", False) | ("target_type", "continuous" | "binary"):
                return True
            case "score_func", KnownCall(name="f_classif" | "f_regression"):
                return True
            case "missing_values", KnownCall(name="nan"):
                return True
            case "cv", Splitter(cut=terms.Cutting(amount=5, folds="shuffled")):
                return True
        return False

    def clone(self) -> Self:
        other = copy(self)
        other.fitted = []
        return other

    def picked(self, choices: Choices) -> Self:
        other = copy(self)
        other.choices += choices
        other.fitted = [replace(fit, choices=fit.choices + choices) for fit in self.fitted]
        return other

    def named(self, key: str) -> tuple["SingleStep", str]:
        return self, key

    @property
    def task(self) -> Task | None:
        if self.known.block == "select_k_best":
            is_regression = getattr(self.settings.get("score_func"), "name", "") == "f_regression"
            return "regression" if is_regression else "classification"
        said = self.settings.get("target_type") or getattr(self.settings.get("cv"), "name", None)
        by_setting: dict[Any, Task] = {
            "continuous": "regression",
            "binary": "classification",
            "KFold": "regression",
            "StratifiedKFold": "classification",
        }
        return self.known.task or by_setting.get(said)

    def fit(self, state: ScriptState, X: RowData, y: VectorValue | None, search: Searching | None = None) -> None:
        if self.block.reads_labels and y is None:
            raise StuckError(f"{self.name} needs the answers too. Give it y.")
        if y is not None and self.block.reads_labels:
            same_rows(X, y)
            if state.may_have_gaps(y.term, y.rows) or (self.task == "regression" and state.text_in(y.term)):
                raise StuckError(f"{self.name} cannot learn from these answers: they hold gaps, or text.")
        self._check(state, X)
        seed = self.settings["cv"].cut.seed if "cv" in self.settings else self.settings.get("random_state")
        target, names = y.term if y and self.block.reads_labels else None, _names(X)
        about = self.block, self.task, seed if type(seed) is int else None, X.rows, X.terms, names, target
        self.fitted = [StepFit(*about, self.choices, search, when=state.now)]

    def _check(self, state: ScriptState, X: RowData) -> None:
        block = self.block
        if not isinstance(X, Features):
            raise StuckError(f"{self.name} needs a table of columns here, and this is a single column.")
        if getattr(X, "is_sparse", False) and block.block not in TAKE_SPARSE:
            raise StuckError(f"{self.name} may get a sparse table here. Give OneHotEncoder sparse_output=False.")
        takes_text = (
            block.block in ("one_hot", "target_encode", "oversample")
            or self.settings.get("strategy") == "most_frequent"
        )
        if not takes_text and (texts := [text.name for one in X.terms if (text := state.text_in(one))]):
            raise StuckError(f"{self.name} needs numbers, but there is text in {listing(texts)}.")
        gappy = [name for name, column in X.columns.items() if state.may_have_gaps(column, X.rows)]
        if gappy and not block.takes_gaps:
            where = f" in {listing(gappy)}" if isinstance(X, FrameValue) else ""
            raise StuckError(f"{self.name} cannot take gaps, and these rows may have some{where}. Fill them first.")
        if (getattr(block, "n_components", None) or 0) > len(X.terms):
            state.risk((self.name, "wide", len(X.terms)), "PCA may get fewer columns than it is to keep.")

    def _fit_for(self, state: ScriptState, X: RowData) -> StepFit:
        if not self.fitted:
            raise StuckError(f"This {self.name} has not been fitted yet. Fit it first.")
        self._check(state, X)
        fit, names = self.fitted[0], _names(X)
        if len(fit.inputs) != len(X.terms) or (fit.names and names and fit.names != names):
            raise StuckError(f"{self.name} was fitted on other columns than these, on line {fit.when.line}.")
        if [is_uncounted(one) for one in fit.inputs] != [is_uncounted(one) for one in X.terms]:
            raise StuckError(f"{self.name} may have been fitted on other columns, on line {fit.when.line}.")
        return fit

    def transform(self, state: ScriptState, X: RowData, *, cross_fitted: bool = False) -> RowData:
        if self.block.acts != "on_columns":
            return super().transform(state, X)
        name, fit = self.block.block, self._fit_for(state, X)
        applied = state.applied(fit, X.terms, cross_fitted=cross_fitted and name == "target_encode")
        places: Sequence[int | None] = [None] if name in MAKE_NEW_COLUMNS else range(len(X.terms))
        made = MatrixValue.of(X.rows, tuple(terms.Output(applied, place, when=state.now) for place in places))
        if name == "one_hot":
            made.is_sparse = "sparse_output" not in self.settings
            is_many = any(values_in(state, one) > FEW_VALUES for one in X.terms)
            if is_many and "handle_unknown" not in self.settings and not X.rows.is_within(fit.rows):
                raise StuckError('These rows may hold a value that it never met. Give it handle_unknown="ignore".')
        return made

    def resample(
        self, state: ScriptState, X: RowData, y: VectorValue | None, search: Searching | None = None
    ) -> tuple[RowData, VectorValue]:
        if self.block.acts != "on_rows" or y is None:
            raise StuckError(f"{self.name} has no fit_resample() for these.")
        self.fit(state, X, y, search)
        rows = terms.Resampled(X.rows, self.fitted[0], when=state.now)
        # imbalanced-learn numbers a table's rows and a column's alike.
        return type(X)(rows, dict(X.columns), rows), (SeriesValue if y.index else VectorValue)(rows, y.columns, rows)

    def predict(self, state: ScriptState, X: RowData) -> Predicted:
        return Predicted(self._fit_for(state, X), X) if self.block.kind == "model" else super().predict(state, X)


def _names(X: RowData) -> tuple[str, ...] | None:
    return tuple(X.columns) if isinstance(X, FrameValue) else None


def is_uncounted(column: terms.ColumnTerm) -> bool:
    """Whether it stands for several columns."""
    if isinstance(column, terms.Output) and column.place is not None:
        return is_uncounted(column.applied.inputs[column.place])
    return (
        is_uncounted(column.column)
        if isinstance(column, terms.Filled)
        else isinstance(column, terms.Dummies | terms.Output)
    )


def values_in(state: ScriptState, column: terms.ColumnTerm) -> int:
    known = state.text_in(column) or (state.columns[column.name] if isinstance(column, terms.Raw) else None)
    return known.distinct if known else FEW_VALUES + 1
