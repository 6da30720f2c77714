"""Writes a recipe's metric, as a call and as the `scoring` of a cross-validation."""

from dataclasses import dataclass
from typing import NamedTuple

from leaklab.engine.export.plan import ExportPlan
from leaklab.engine.metrics import METRICS, MetricName
from leaklab.engine.writing.source import Expression, SourceWriter, call, joined, quoted
from leaklab.engine.writing.step import TARGET_SCALER


class Spelling(NamedTuple):
    label: str
    function: str
    scoring: str | None
    """None for what an estimator's own `score` gives."""


SPELLINGS: dict[MetricName, Spelling] = {
    "accuracy": Spelling("accuracy", "accuracy_score", None),
    "balanced_accuracy": Spelling("balanced accuracy", "balanced_accuracy_score", "balanced_accuracy"),
    "f1": Spelling("F1", "f1_score", "f1"),
    "roc_auc": Spelling("ROC AUC", "roc_auc_score", "roc_auc"),
    "average_precision": Spelling("average precision", "average_precision_score", "average_precision"),
    "r2": Spelling("R squared", "r2_score", None),
    "mae": Spelling("absolute error", "mean_absolute_error", "neg_mean_absolute_error"),
}


@dataclass
class Scoring:
    """`scaled` says that y has been scaled by hand, so a score has to undo that first."""

    source: SourceWriter
    plan: ExportPlan
    scaled: bool

    def __post_init__(self) -> None:
        self.spelling, self.metric = SPELLINGS[self.plan.recipe.metric], METRICS[self.plan.recipe.metric]
        self.lower_is_better = self.metric.sign < 0

    def of(self, model: str, X: str, y: str) -> Expression:
        """The score of a fitted model."""
        if self.scaled:
            return call(self._in_own_units(), y, f"{model}.predict({X})", TARGET_SCALER)
        if self.metric.ranks and self.plan.target.distinct > 2:
            return call(self._one_against_rest(), model, X, y)
        if self.metric.ranks:
            second_class = "[:, 1]" if self._ranking_method() == "predict_proba" else ""
            return call(self._function(), y, f"{model}.{self._ranking_method()}({X}){second_class}")
        if self.spelling.scoring is None:
            return f"{model}.score({X}, {y})"
        return call(self._function(), y, f"{model}.predict({X})", average=self._average())

    def argument(self) -> Expression | None:
        """For GridSearchCV and cross_val_score."""
        if self.scaled:
            direction = "False" if self.lower_is_better else None
            return call(self._maker(), self._in_own_units(), greater_is_better=direction, scaler=TARGET_SCALER)
        if self.metric.ranks and self.plan.target.distinct > 2:
            return self._one_against_rest()
        average = self._average()
        if average == '"macro"':
            return '"f1_macro"'
        if average:
            return call(self._maker(), self._function(), average=average)
        return self.spelling.scoring and quoted(self.spelling.scoring)

    def unnegated(self, score: Expression) -> Expression:
        """scikit-learn's cross-validation puts a minus before an error."""
        return joined("-", score) if self.lower_is_better else score

    def _average(self) -> str | None:
        plan = self.plan
        if plan.recipe.metric != "f1":
            return None
        if plan.may_lose_a_class:
            return '"binary" if max(y) == 1 else "macro"'
        return None if plan.target.distinct == 2 else '"macro"'

    def _ranking_method(self) -> str:
        return self.metric.asks(self.plan.all_stages[-1].estimators["numbers"], self.plan.target.distinct)

    def _one_against_rest(self) -> str:
        source, name = self.source, "one_against_rest"
        with source.definition(name), source.block(f"def {name}(model, X, y)"):
            source.line('"""Rank each class against the others, and average the scores."""')
            if self.plan.may_lose_a_class:
                with source.block("if len(model.classes_) == 2"):
                    scorer = f"{source.use('sklearn.metrics', 'get_scorer')}({quoted(self.plan.recipe.metric)})"
                    source.line(f"return {scorer}(model, X, y)")
            ranking = f"model.{self._ranking_method()}(X)"
            source.line(joined("return ", call(self._function(), "y[:, None] == model.classes_", ranking)))
        return name

    def _function(self) -> str:
        return self.source.use("sklearn.metrics", self.spelling.function)

    def _maker(self) -> str:
        return self.source.use("sklearn.metrics", "make_scorer")

    def _in_own_units(self) -> str:
        source, name = self.source, "score_in_own_units"
        with source.definition(name), source.block(f"def {name}(y, predicted, scaler)"):
            source.line('"""Undo the scaling of the target, then score."""')
            for values in ("y", "predicted"):
                source.assign(values, f"scaler.inverse_transform({values}.reshape(-1, 1))")
            source.line(f"return {self._function()}(y, predicted)")
        return name
