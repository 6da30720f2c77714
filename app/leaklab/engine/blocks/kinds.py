"""The four kinds of block that work on rows. Each owns its treatment of held-out rows, and its export."""

import warnings
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from leaklab.engine.blocks.base import Batches, Block, Fitted, Learned, Part
from leaklab.engine.dataset import Task
from leaklab.engine.rows import Array, Rows
from leaklab.engine.shape import Shape
from leaklab.engine.writing.source import call
from leaklab.engine.writing.step import TARGET_SCALER, StepCode
from leaklab.errors import RecipeError
from leaklab.words import listing


def needs_numbers(block: Block, shape: Shape) -> None:
    if shape.texts:
        raise RecipeError(
            f"{block.title} needs numbers, but there is text in {listing(shape.texts)}. Add “One-hot encode” above it.",
            offer="one_hot",
        )


class Transform(Block):
    """Changes columns, in training rows and held-out rows alike."""

    acts = "on_columns"

    def transform(self, fitted: Fitted, rows: Rows) -> Rows:
        raise NotImplementedError

    def treat(self, fitted: Fitted, test: Rows, batches: Batches, seed: int) -> Rows:
        return test.once(fitted, seed, lambda: self.transform(fitted, test))

    def write_by_hand(self, code: StepCode) -> None:
        code.write_transform(self.treatment if self.learns or self.treatment == "skip" else "transform")


class Resampler(Block):
    """Adds rows while the pipeline learns, and leaves held-out rows alone."""

    kind = "prepare"
    acts = "on_rows"
    tasks = ("classification",)
    reads_labels = True
    seeded = True
    added_rows: ClassVar[str]

    def resample(self, rows: Rows, seed: int) -> Rows:
        """The same rows, followed by the new ones."""
        raise NotImplementedError

    def write_sources(self, code: StepCode) -> str:
        """Code for the position of the row that each resampled row started from."""
        raise NotImplementedError

    def fit(self, rows: Rows, seed: int) -> Fitted:
        return Fitted(self, rows, self.resample(rows, seed), rows.columns, rows.columns)

    def learned(self, fitted: Fitted) -> list[Learned]:
        classes = fitted.rows.table.classes
        before, after = (np.bincount(rows.y, minlength=len(classes)) for rows in (fitted.given, fitted.rows))
        return [Learned("rows", classes, before.tolist()), Learned(self.added_rows, classes, (after - before).tolist())]

    def reshape(self, shape: Shape) -> Shape:
        # Class sizes are unknown until the rows are read; two classes can at most double.
        return shape.changed(rows=2 * shape.rows, resampled=True)

    def write_by_hand(self, code: StepCode) -> None:
        source, train = code.source, code.train
        if others := [role for role in train.names if role not in ("X", "y")]:
            source.comment("A new row stands for the row that it started from.")
            source.assign("rows", self.write_sources(code))
            for role in others:
                value = f"{train[role]}[rows]"
                source.assign(train.rewrite(role), value)
        resampling = call(f"{code.named()}.fit_resample", train["X"], train["y"])
        code.mark()
        source.assign(f"{train.rewrite('X')}, {train.rewrite('y')}", resampling)
        if code.frames:
            source.assign(train["X"], f"{train['X']}.reset_index(drop=True)")


class TargetTransform(Block):
    """Changes the target while the pipeline learns, and changes the predictions back."""

    acts = "on_target"
    tasks = ("regression",)
    reads_labels = True

    def make(self) -> Any:
        raise NotImplementedError

    def check(self, shape: Shape, *, has_test_rows: bool) -> None:
        super().check(shape, has_test_rows=has_test_rows)
        if shape.target_scaled:
            raise RecipeError("The target is already scaled further up. Remove this block.")

    def reshape(self, shape: Shape) -> Shape:
        return shape.changed(target_scaled=True)

    def fit(self, rows: Rows, seed: int) -> Fitted:
        estimator = self.make()
        scaled = rows.with_target(estimator.fit_transform(rows.y[:, None])[:, 0])
        return Fitted(self, rows, scaled, rows.columns, rows.columns, estimator)

    def treat(self, fitted: Fitted, test: Rows, batches: Batches, seed: int) -> Rows:
        return test.with_target(fitted.estimator.transform(test.y[:, None])[:, 0])

    def restore(self, fitted: Fitted, predicted: Array) -> Array:
        restored: Array = fitted.estimator.inverse_transform(predicted[:, None])[:, 0]
        return restored

    def estimators(self, shape: Shape) -> dict[Part, Any]:
        return {"numbers": self.make()}

    def write_by_hand(self, code: StepCode) -> None:
        code.source.assign(TARGET_SCALER, code.estimator())
        code.mark()
        for side, method in ((code.train, "fit_transform"), (code.test, "transform")):
            if side:
                flat = ".to_numpy().ravel()" if code.frames else ".ravel()"
                scaled = f"{TARGET_SCALER}.{method}({side['y']}.reshape(-1, 1)){flat}"
                code.source.assign(side.rewrite("y"), scaled)


class Model(Block):
    """Makes the predictions. It is a classifier or a regressor, as the task needs."""

    kind = "model"
    acts = "predicts"
    reads_labels = True
    takes_gaps: ClassVar[bool] = False
    classifier: ClassVar[Any]
    regressor: ClassVar[Any] = None

    def make(self, task: Task, seed: int) -> Any:
        parameters = self.parameters | ({"random_state": seed} if self.seeded else {})
        if task == "classification":
            return self.classifier(**parameters)
        return self.regressor(**{name: value for name, value in parameters.items() if name != "class_weight"})

    def make_for_a_run(self, task: Task, seed: int) -> Any:
        """What `make` gives, or something quicker with the same answers."""
        return self.make(task, seed)

    def check(self, shape: Shape, *, has_test_rows: bool) -> None:
        super().check(shape, has_test_rows=has_test_rows)
        needs_numbers(self, shape)
        if self.parameters.get("class_weight") and not shape.classes:
            raise RecipeError(
                f"{self.title} cannot weigh classes, because a regression has none. Set “Class weights” to equal.",
                setting="class_weight",
            )

    def fit(self, rows: Rows, seed: int) -> Fitted:
        self.check_training_size(len(rows))
        fitted = Fitted(self, rows, rows, rows.columns, rows.columns, self.make_for_a_run(rows.table.task, seed))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            fitted.estimator.fit(rows.X, rows.y)
        if any(issubclass(warning.category, ConvergenceWarning) for warning in caught):
            fitted.notes["not_converged"] = (
                f"{self.title} did not converge: training stopped before it had settled "
                f"(“Most rounds” is {self.parameters.get('max_iter')}). Allow more rounds. Scaled columns need fewer."
            )
        return fitted

    def estimators(self, shape: Shape) -> dict[Part, Any]:
        return {"numbers": self.make(shape.recipe.task, 0)}

    def write_by_hand(self, code: StepCode) -> None:
        code.source.assign("model", code.estimator())
        code.mark()
        code.source.line(call("model.fit", code.train["X"], code.train["y"]))
