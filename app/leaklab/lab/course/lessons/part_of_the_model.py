"""A pipeline ties the scaler to the model, through prediction and through a search."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from leaklab.datasets.describe import describe
from leaklab.engine.blocks.boundaries import CrossValidate
from leaklab.engine.blocks.models import Svm
from leaklab.engine.blocks.scalers import MinMaxScaler
from leaklab.engine.recipe import Recipe
from leaklab.engine.run import open_split
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.lesson import Controls, Jobs, Lesson
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.jobs.runs import OneSplitJob, Run

CHAIN = presets.cancer(MinMaxScaler(), Svm(), splits=1)
SCALER_GRID: dict[str, list[Any]] = {
    "scaler": ["none", "minmax_scaler", "standard_scaler", "robust_scaler"],
    "svm.C": [0.1, 1, 10, 100],
}
WATCHED_FEATURE = "mean area"


class FeatureJourney(BaseModel):
    name: str
    smallest: float
    largest: float
    measured: float
    scaled: float


class Journey(BaseModel):
    n_train: int
    features: list[FeatureJourney]
    classes: tuple[str, ...]
    truth: int
    answer: int
    border_distance: float = Field(description="The SVM's decision value. Above 0 it answers the second class.")
    accuracy: float = Field(description="Over all the test rows.")
    one_answer: bool = Field(description="Every test row gets the same answer.")


class FollowRow(OneSplitJob[Journey]):
    row: int

    def compute(self, context: Context) -> Journey:
        trial = open_split(self.recipe, context.dataset(self.recipe.dataset), self.entry)
        scaler, at = trial.visits[0].fitted.estimator, self.row - 1
        columns = (
            trial.test.columns.numbers,
            scaler.data_min_,
            scaler.data_max_,
            trial.test.X[at],
            trial.model_input.X[at],
        )
        return Journey(
            n_train=len(trial.train),
            features=[
                FeatureJourney(name=name, smallest=smallest, largest=largest, measured=measured, scaled=scaled)
                for name, smallest, largest, measured, scaled in zip(*columns, strict=True)
            ],
            classes=trial.table.classes,
            truth=trial.truth[at],
            answer=trial.predicted[at],
            border_distance=trial.model.fitted.estimator.decision_function(trial.model_input.X[[at]])[0],
            accuracy=trial.score(),
            one_answer=len(np.unique(trial.predicted)) == 1,
        )


class Fold(BaseModel):
    held_back: list[int] = Field(description="Positions among the training rows.")
    seen: int = Field(description="How many rows its scaler learned from.")
    seen_held_back: int
    largest: float = Field(description="The largest value of `feature` that its scaler learned.")


class Folds(BaseModel):
    n_train: int
    n_test: int
    feature: str
    folds: list[Fold]


class OpenFolds(Job[Folds]):
    """The folds of the search, run on the training rows alone so that each can be opened."""

    inside: bool

    def datasets(self) -> set[str]:
        return {CHAIN.dataset}

    def compute(self, context: Context) -> Folds:
        dataset = context.dataset(CHAIN.dataset)
        outer = open_split(CHAIN, dataset)
        rows = dataset.frame.iloc[outer.train.ids].reset_index(drop=True)
        training = describe(rows, target=dataset.info.target, task=dataset.info.task)
        start = [CrossValidate(), MinMaxScaler()] if self.inside else [MinMaxScaler(), CrossValidate()]
        recipe, folds = presets.recipe(training.info.id, *start, Svm()), []
        for entry in range(recipe.entries):
            trial = open_split(recipe, training, entry)
            scaler = trial.visits[0].fitted
            folds.append(
                Fold(
                    held_back=trial.test.ids.tolist(),
                    seen=len(scaler.given),
                    seen_held_back=trial.test.sharing_with(scaler.given),
                    largest=scaler.estimator.data_max_[scaler.columns_in.numbers.index(WATCHED_FEATURE)],
                )
            )
        return Folds(n_train=len(outer.train), n_test=len(outer.test), feature=WATCHED_FEATURE, folds=folds)


class PartOfTheModel(Controls):
    step: int = Field(1, ge=1, le=5, description="The line of code that has just run.")
    tumour: int = Field(2, ge=1, le=143, description="The test row to follow.")
    on_test: Literal["transform", "skip"] = Field("transform", description="`skip` gives the model raw test rows.")
    scaler: Literal["outside", "inside"] = Field(
        "outside", description="Where the scaler stands: in the search or not."
    )
    seed: int = Field(0, ge=0, le=9999, description="The seed of the split on which the search picks a scaler.")

    def recipe(self) -> Recipe:
        return presets.search(inside=self.scaler == "inside")

    def jobs(self) -> Jobs:
        return {
            "journey": FollowRow(recipe=presets.cancer(MinMaxScaler(on_test=self.on_test), Svm()), row=self.tumour),
            "folds": OpenFolds(inside=self.scaler == "inside"),
            "search": Run(recipe=self.recipe()),
            "scaler_search": Run(recipe=presets.search(inside=True, grid=SCALER_GRID, seed=self.seed)),
        }


LESSON = Lesson(
    slug="part-of-the-model",
    title="The scaler is part of the model",
    summary="Step through a pipeline, then put the whole of it inside a search.",
    minutes=15,
    controls=PartOfTheModel,
    code="""\
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

X, y = load_breast_cancer(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

pipe = Pipeline([("scaler", MinMaxScaler()), ("svm", SVC())])
grid = {
    "scaler": ["passthrough", MinMaxScaler(), StandardScaler()],
    "svm__C": [0.1, 1, 10, 100],  # step name, two underscores, setting
}
search = GridSearchCV(pipe, grid, cv=5).fit(X_train, y_train)
print(search.best_params_, search.score(X_test, y_test))
""",
)
