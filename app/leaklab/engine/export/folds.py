"""Writes a cross-validation with scikit-learn's own tools: cross_val_score and GridSearchCV."""

from dataclasses import dataclass

from leaklab.engine.blocks.boundaries import CrossValidate
from leaklab.engine.export.boundaries import SELECTION, cv_argument
from leaklab.engine.export.grids import grid_axes, write_grid
from leaklab.engine.export.pipelines import PipelineWriter
from leaklab.engine.export.plan import ExportPlan, mixes_rows
from leaklab.engine.export.scoring import Scoring
from leaklab.engine.writing.source import Expression, SourceWriter, call, dict_of
from leaklab.engine.writing.step import Variables


@dataclass
class FoldWriter:
    source: SourceWriter
    plan: ExportPlan
    scoring: Scoring
    block: CrossValidate

    def __post_init__(self) -> None:
        self.axes = grid_axes(self.plan)

    def write_alone(self, rows: Variables) -> None:
        """With no split. Leaves each fold's score in `scores`."""
        source, model = self.source, self._write_estimator()
        if not self.axes:
            source.assign("scores", self._fold_scores(model, rows))
            return
        source.comment("The search runs again inside each fold, and never sees the rows that score it.")
        groups = self._groups(rows)
        keeping = {"params": dict_of([("groups", groups)]) if groups else None, "return_estimator": "True"}
        source.assign("results", self._over_folds("cross_validate", model, rows, **keeping))
        source.assign("scores", self.scoring.unnegated('results["test_score"]'))
        with source.block('for fitted in results["estimator"]'):
            self._print_best("fitted.best_params_")

    def write_inside(self, train: Variables, test: Variables) -> tuple[Expression, Expression]:
        """Within the training rows of a split. Returns code for the folds' mean score and the test score."""
        source, model = self.source, self._write_estimator()
        if self.axes:
            source.mark(mixes_rows(self.plan, self.block))
            source.line(call("search.fit", train["X"], train["y"], groups=self._groups(train)))
            self._print_best("search.best_params_")
            return self.scoring.unnegated("search.best_score_"), self.scoring.of(model, test["X"], test["y"])
        source.assign("fold_scores", self._fold_scores(model, train))
        if self.plan.below:
            source.line(call(f"{model}.fit", train["X"], train["y"]))
        return "fold_scores.mean()", self.scoring.of(model, test["X"], test["y"])

    def _write_estimator(self) -> str:
        source, plan = self.source, self.plan
        source.paragraph()
        if not plan.below:
            source.comment("The model has already learned. The folds only score it.")
            return source.assign("frozen", call(source.use("sklearn.frozen", "FrozenEstimator"), "model"))
        learner = "every step" if len(plan.below) > 1 else "the model"
        source.comment(f"In each of {self.block.folds} folds, {learner} learns afresh from that fold's training rows.")
        model, built = PipelineWriter(source, plan).model(plan.below)
        if not self.axes:
            return model
        grid = write_grid(source, plan, self.axes, [built.key(axis) for axis in self.axes])
        cv = cv_argument(source, plan, self.block)
        search = call(source.use(SELECTION, "GridSearchCV"), model, grid, cv=cv, scoring=self.scoring.argument())
        return source.assign("search", search)

    def _fold_scores(self, model: str, rows: Variables) -> Expression:
        return self.scoring.unnegated(self._over_folds("cross_val_score", model, rows))

    def _over_folds(self, function: str, model: str, rows: Variables, **keywords: Expression | None) -> Expression:
        scores = call(
            self.source.use(SELECTION, function),
            model,
            rows["X"],
            rows["y"],
            groups=self._groups(rows),
            cv=cv_argument(self.source, self.plan, self.block),
            scoring=self.scoring.argument(),
            **keywords,
        )
        self.source.mark(mixes_rows(self.plan, self.block))
        return scores

    def _print_best(self, settings: str) -> None:
        self.source.line(call("print", '"Best settings:"', settings))

    def _groups(self, rows: Variables) -> str | None:
        return rows[self.plan.fold_groups] if self.plan.fold_groups else None
