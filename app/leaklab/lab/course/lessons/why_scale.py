"""Distances depend on units, and some models depend on distances."""

from collections.abc import Sequence
from typing import Literal, get_args

from pydantic import BaseModel, Field

from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.models import Forest, Knn, Logistic, Mlp, Ridge, Svm, Tree
from leaklab.engine.recipe import Recipe
from leaklab.engine.run import open_split, run_many
from leaklab.lab.course.lessons import presets
from leaklab.lab.course.lessons.lesson import Controls, Jobs, Lesson
from leaklab.lab.course.lessons.neighbours import AskNeighbours
from leaklab.lab.jobs.job import Context, Job

Scaling = Literal["none", "standard", "minmax", "robust", "maxabs"]
SCALINGS: tuple[Scaling, ...] = get_args(Scaling)
SPLITS = 5
# A small forest and a small network keep the whole grid to a few seconds.
MODELS = (
    Knn(),
    Svm(),
    Mlp(hidden_layer_sizes=(10,), solver="lbfgs", max_iter=100),
    Logistic(),
    Ridge(),
    Tree(),
    Forest(n_estimators=15),
)
PATIENT_LOGISTIC = Logistic(max_iter=10_000)


class ModelScores(BaseModel):
    model: str
    title: str
    means: dict[Scaling, float]

    @property
    def gain(self) -> float:
        return self.means["standard"] - self.means["none"]

    @property
    def worst_scaling(self) -> Scaling:
        return min(SCALINGS, key=self.means.__getitem__)

    @property
    def loss(self) -> float:
        """What the worst scaler costs, or 0 if every scaler helps."""
        return self.means["none"] - self.means[self.worst_scaling]


class ModelGrid(BaseModel):
    splits: int
    models: list[ModelScores]
    rounds: dict[Scaling, int] = Field(description="How many rounds logistic regression takes to converge.")


class CompareModels(Job[ModelGrid]):
    dataset: str

    def _recipe(self, scaling: Scaling, model: Block) -> Recipe:
        return presets.recipe(self.dataset, presets.STRATIFIED, *presets.scaling(scaling), model, splits=SPLITS)

    def recipes(self) -> Sequence[Recipe]:
        return [self._recipe(scaling, model) for model in MODELS for scaling in SCALINGS]

    def datasets(self) -> set[str]:
        return {self.dataset}

    def compute(self, context: Context) -> ModelGrid:
        dataset = context.dataset(self.dataset)
        results = iter(run_many(self.recipes(), dataset, context.progress))
        trials = {scaling: open_split(self._recipe(scaling, PATIENT_LOGISTIC), dataset) for scaling in SCALINGS}
        return ModelGrid(
            splits=SPLITS,
            models=[
                ModelScores(model=model.block, title=model.title, means={name: next(results).mean for name in SCALINGS})
                for model in MODELS
            ],
            rounds={scaling: trial.model.fitted.estimator.n_iter_[0] for scaling, trial in trials.items()},
        )


class WhyScale(Controls):
    scaler: Literal["none", "standard"] = "none"
    penguin: int = Field(15, ge=1, le=103, description="The test penguin to follow.")
    dataset: Literal["penguins", "cancer", "wine"] = Field("penguins", description="The data of the grid of models.")

    def recipe(self) -> Recipe:
        return presets.penguins_with(self.scaler)

    def jobs(self) -> Jobs:
        return {
            "vote": AskNeighbours(recipe=self.recipe(), row=self.penguin),
            "grid": CompareModels(dataset=self.dataset),
        }


LESSON = Lesson(
    slug="why-scale",
    title="Why scale",
    summary="Watch grams drown out millimetres, and find out which models care.",
    minutes=10,
    controls=WhyScale,
    code="""\
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

X, y = load_wine(return_X_y=True)
raw = KNeighborsClassifier()
scaled = make_pipeline(StandardScaler(), KNeighborsClassifier())

print("raw   ", cross_val_score(raw, X, y).mean())
print("scaled", cross_val_score(scaled, X, y).mean())
""",
)
