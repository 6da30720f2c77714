"""The models. Each is a classifier or a regressor, as the task needs."""

import math
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree

from leaklab.engine.blocks.base import Fitted, Learned, per_column
from leaklab.engine.blocks.kinds import Model
from leaklab.engine.blocks.quick_neighbours import NeighboursVote
from leaklab.engine.dataset import Task
from leaklab.engine.shape import Shape
from leaklab.errors import RecipeError
from leaklab.words import count

Strictness = Annotated[
    float, Field(ge=1e-6, le=1e6, title="C", description="Larger values follow the training rows more closely.")
]
Depth = Annotated[int | None, Field(ge=1, le=100, title="Greatest depth", description="Empty means no limit.")]
LeafSize = Annotated[int, Field(ge=1, le=1000, title="Fewest rows in a leaf")]
Rounds = Annotated[int, Field(ge=1, le=20_000, title="Most rounds", description="Training stops after this many.")]
ClassWeight = Annotated[
    Literal["balanced"] | None,
    Field(title="Class weights", description="With balanced, a row of a rare class counts for more."),
]


def _weights(fitted: Fitted) -> list[Learned]:
    weights, classes = np.atleast_2d(fitted.estimator.coef_), fitted.rows.table.classes
    # The estimator knows only the classes that it met, which need not be all of the table's.
    labels = [f"weight for {classes[label]}" for label in fitted.estimator.classes_] if len(weights) > 1 else ["weight"]
    return [Learned(label, fitted.columns_in.numbers, row.tolist()) for label, row in zip(labels, weights, strict=True)]


def _tree_seconds(rows: int, columns: float) -> float:
    return 0.001 + 2e-8 * rows * math.log2(rows + 1) * columns


class Knn(Model):
    title = "k nearest neighbours"
    summary = "Finds the k training rows most like the new one, and lets them vote."
    classifier = neighbors.KNeighborsClassifier
    regressor = neighbors.KNeighborsRegressor
    most_rows = 10_000

    block: Literal["knn"] = "knn"
    n_neighbors: int = Field(5, ge=1, le=200, title="Neighbours (k)")
    weights: Literal["uniform", "distance"] = Field(
        "uniform", title="Votes", description="With distance, closer neighbours count more."
    )

    def make_for_a_run(self, task: Task, seed: int) -> Any:
        is_plain_vote = task == "classification" and self.weights == "uniform"
        return NeighboursVote(self.n_neighbors) if is_plain_vote else self.make(task, seed)

    def check_training_size(self, rows: int) -> None:
        if self.n_neighbors > rows:
            raise RecipeError(
                f"“Neighbours (k)” is {self.n_neighbors}, but the smallest training set has only {count(rows, 'row')}. "
                f"Set it to {rows} or fewer, or hold fewer rows back."
            )

    def learned(self, fitted: Fitted) -> list[Learned]:
        return [Learned("mean of the rows it keeps", fitted.columns_in.numbers, fitted.rows.X.mean(axis=0).tolist())]

    def seconds(self, shape: Shape) -> float:
        return 0.003 + shape.rows**2 * (1e-9 + 5e-11 * shape.numbers)


class Svm(Model):
    title = "Support vector machine"
    summary = "Draws the widest border it can between the classes, or a tube around the numbers."
    classifier = svm.SVC
    regressor = svm.SVR
    most_rows = 3_000

    block: Literal["svm"] = "svm"
    C: Strictness = 1.0
    kernel: Literal["rbf", "linear", "poly", "sigmoid"] = Field(
        "rbf", title="Kernel", description="The border's shape."
    )
    gamma: Literal["scale", "auto"] | Annotated[float, Field(ge=1e-9, le=1e4)] = Field(
        "scale", title="gamma", description="How local each row's pull is: scale, auto or a number."
    )
    degree: int = Field(3, ge=1, le=5, title="Degree", description="Used by the poly kernel only.")
    class_weight: ClassWeight = None

    def may_crawl(self, *, scaled: bool) -> bool:
        # These kernels can need millions of rounds on unscaled columns, whatever the table's size.
        return self.kernel in ("linear", "poly") and (not scaled or self.C > 10)

    def learned(self, fitted: Fitted) -> list[Learned]:
        vectors = fitted.estimator.support_vectors_
        if not len(vectors):
            return []
        label = "mean of the rows on the border"
        return [Learned(label, fitted.columns_in.numbers, vectors.mean(axis=0).tolist())]

    def seconds(self, shape: Shape) -> float:
        return 0.002 + 6e-10 * shape.rows**2 * (shape.numbers + 30)


class Logistic(Model):
    title = "Logistic regression"
    summary = "Gives each column a weight, and turns the weighted sum into a class."
    tasks = ("classification",)
    classifier = linear_model.LogisticRegression

    block: Literal["logistic"] = "logistic"
    C: Strictness = 1.0
    max_iter: Rounds = 100
    class_weight: ClassWeight = None

    def learned(self, fitted: Fitted) -> list[Learned]:
        return _weights(fitted)

    def seconds(self, shape: Shape) -> float:
        return 0.006 + (4e-8 * shape.cells + 1e-6 * shape.rows) * max(shape.classes / 2, 1)


class Ridge(Model):
    title = "Ridge"
    summary = "Fits a straight line through the columns, keeping the weights small."
    classifier = linear_model.RidgeClassifier
    regressor = linear_model.Ridge

    block: Literal["ridge"] = "ridge"
    alpha: float = Field(1.0, ge=0, le=1e6, title="alpha", description="Larger values keep the weights smaller.")
    class_weight: ClassWeight = None

    def learned(self, fitted: Fitted) -> list[Learned]:
        return _weights(fitted)

    def seconds(self, shape: Shape) -> float:
        return 0.002 + shape.cells * (1e-8 + 1e-10 * min(shape.rows, shape.numbers))


class Tree(Model):
    title = "Decision tree"
    summary = "Asks a chain of yes-or-no questions, each about one column."
    classifier = tree.DecisionTreeClassifier
    regressor = tree.DecisionTreeRegressor
    seeded = True
    takes_gaps = True
    most_rows = 20_000

    block: Literal["tree"] = "tree"
    max_depth: Depth = None
    min_samples_leaf: LeafSize = 1
    class_weight: ClassWeight = None

    def learned(self, fitted: Fitted) -> list[Learned]:
        return per_column(fitted, importance="feature_importances_")

    def seconds(self, shape: Shape) -> float:
        return _tree_seconds(shape.rows, shape.numbers)


class Forest(Model):
    title = "Random forest"
    summary = "Grows many different trees, and lets them vote."
    classifier = ensemble.RandomForestClassifier
    regressor = ensemble.RandomForestRegressor
    takes_gaps = True
    seeded = True
    most_rows = 2_000

    block: Literal["forest"] = "forest"
    n_estimators: int = Field(100, ge=1, le=500, title="Trees")
    max_depth: Depth = None
    min_samples_leaf: LeafSize = 1
    class_weight: ClassWeight = None

    def learned(self, fitted: Fitted) -> list[Learned]:
        return per_column(fitted, importance="feature_importances_")

    def seconds(self, shape: Shape) -> float:
        tried = math.sqrt(shape.numbers) if shape.classes else shape.numbers
        return self.n_estimators * _tree_seconds(shape.rows, 0.5 * tried)


class Boosting(Model):
    title = "Boosting"
    summary = "Grows small trees one after another, each mending the errors of those before it. It takes gaps."
    classifier = ensemble.HistGradientBoostingClassifier
    regressor = ensemble.HistGradientBoostingRegressor
    seeded = True
    takes_gaps = True
    most_rows = 10_000

    block: Literal["boosting"] = "boosting"
    max_iter: int = Field(100, ge=1, le=2000, title="Rounds", description="Each round adds a tree.")
    learning_rate: float = Field(0.1, gt=0, le=1, title="Learning rate", description="How much each tree counts.")
    max_depth: Depth = None
    max_leaf_nodes: int = Field(31, ge=2, le=255, title="Most leaves")
    min_samples_leaf: LeafSize = 20
    l2_regularization: float = Field(0.0, ge=0, le=1e6, title="L2 penalty", description="Keeps the leaves small.")
    class_weight: ClassWeight = None

    def varies_by_seed(self, rows: int) -> bool:
        # Only above this size does scikit-learn set random rows aside, to know when to stop.
        return rows > 10_000

    def learned(self, fitted: Fitted) -> list[Learned]:
        # Its trees are private, so what it learned is shown by what it says.
        rows, model = fitted.rows.take(np.arange(min(len(fitted.rows), 30))), fitted.estimator
        names = tuple(f"training row {i + 1}" for i in range(len(rows)))
        if not rows.table.classes:
            return [Learned("its answer", names, model.predict(rows.X).tolist())]
        chances = zip(model.classes_, model.predict_proba(rows.X).T, strict=False)
        return [Learned(f"chance of {rows.table.classes[label]}", names, row.tolist()) for label, row in chances]

    def seconds(self, shape: Shape) -> float:
        leaves = min(self.max_leaf_nodes, 2 ** min(self.max_depth or 8, 8), shape.rows / self.min_samples_leaf + 1)
        tree = 1e-4 + leaves * (3e-5 + 3e-6 * shape.numbers) + shape.rows * (4e-8 + 2e-9 * shape.numbers)
        return 0.005 + 3e-4 * shape.numbers + self.max_iter * (shape.classes if shape.classes > 2 else 1) * tree


class Mlp(Model):
    title = "Neural network"
    summary = "Passes the columns through layers of weighted sums, and tunes the weights step by step."
    classifier = neural_network.MLPClassifier
    regressor = neural_network.MLPRegressor
    seeded = True
    most_rows = 2_000

    block: Literal["mlp"] = "mlp"
    hidden_layer_sizes: tuple[Annotated[int, Field(ge=1, le=256)], ...] = Field(
        (100,), min_length=1, max_length=4, title="Layer sizes", description="One number for each hidden layer."
    )
    activation: Literal["relu", "tanh", "logistic", "identity"] = Field("relu", title="Activation")
    solver: Literal["adam", "lbfgs", "sgd"] = Field("adam", title="Solver")
    alpha: float = Field(0.0001, ge=0, le=1000, title="alpha", description="Larger values keep the weights smaller.")
    max_iter: Rounds = 200

    def learned(self, fitted: Fitted) -> list[Learned]:
        first_layer = np.abs(fitted.estimator.coefs_[0]).mean(axis=1)
        return [Learned("mean size of its first weights", fitted.columns_in.numbers, first_layer.tolist())]

    def seconds(self, shape: Shape) -> float:
        sizes = (shape.numbers, *self.hidden_layer_sizes, max(shape.classes, 1))
        weights = sum(a * b for a, b in pairwise(sizes))
        batches = 1 if self.solver == "lbfgs" else math.ceil(shape.rows / 200)
        # Most fits settle long before a generous max_iter, though lbfgs goes on for longer.
        rounds = min(self.max_iter, 1500 if self.solver == "lbfgs" else 500)
        return rounds * (batches * (2e-4 + 1e-8 * weights) + shape.rows * (2e-10 * weights + 4e-9 * sum(sizes[1:])))


ModelName = Literal["knn", "svm", "logistic", "ridge", "tree", "forest", "mlp"]
