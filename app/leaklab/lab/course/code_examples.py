"""Code to try the check on, and the built-in set on which someone's recipe can be tried."""

from typing import Any, NamedTuple

from pydantic import ValidationError

from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.errors import LabError, RecipeError
from leaklab.lab.tables.catalog import Catalog


class Example(NamedTuple):
    title: str
    question: str
    code: str


EXAMPLES = {
    "loans": Example(
        "Late loans",
        "Thirteen ordinary lines. Which of them leak?",
        """df = pd.read_csv("loans.csv")
df["income"] = df["income"].fillna(df["income"].mean())
df["risk"] = df.groupby("zip")["late"].transform("mean")
X, y = df.drop(columns=["late", "zip"]), df["late"]

X_train, X_test, y_train, y_test = train_test_split(X, y)

scaler = StandardScaler()
X_train = scaler.fit_transform(X_train)
X_test = scaler.fit_transform(X_test)

model = LogisticRegression().fit(X_train, y_train)
print(model.score(X_test, y_test))""",
    ),
    "fraud": Example(
        "Rare fraud",
        "It uses cross-validation. Is that enough?",
        """df = pd.read_csv("cards.csv")
X, y = df.drop(columns="fraud"), df["fraud"]

smote = SMOTE(random_state=0)
X, y = smote.fit_resample(X, y)

model = KNeighborsClassifier()
print(cross_val_score(model, X, y, scoring="f1").mean())""",
    ),
    "prices": Example(
        "Share prices",
        "It tests on the latest days. Can it still see the future?",
        """df = pd.read_csv("prices.csv").sort_values("day")
df["trend"] = df["change"].rolling(5, center=True).mean()
X, y = df[["trend", "traded"]], df["rose"]

n = int(len(df) * 0.8)
model = RandomForestClassifier().fit(X[:n], y[:n])
print(model.score(X[n:], y[n:]))""",
    ),
    "pipeline": Example(
        "A pipeline",
        "What does honest code look like?",
        """X, y = load_breast_cancer(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y)

model = make_pipeline(StandardScaler(), SVC())
model.fit(X_train, y_train)
print(model.score(X_test, y_test))""",
    ),
}
_SHOWS_BEST = {
    "target_encode": "loans",
    "smote": "rare",
    "oversample": "rare",
    "rolling": "shares",
    "select_k_best": "noise",
    "impute": "penguins_full",
}
_OTHERS = ("cancer", "shares", "tclab", "drift", "tips", "patients")


def on_built_in(recipe: dict[str, Any], catalog: Catalog) -> dict[str, Any] | None:
    """The same blocks on the set that suits them best, less what names the person's own columns."""
    if "dataset" in recipe:
        return recipe
    blocks = {step["block"] for step in recipe["steps"]}
    for name in [*(name for block, name in _SHOWS_BEST.items() if block in blocks), *_OTHERS]:
        info = catalog.info(name)
        if info.task != recipe["task"]:
            continue
        steps = [{key: value for key, value in step.items() if key != "columns"} for step in recipe["steps"]]
        steps = [step | {"column": info.features[0]} if "column" in step else step for step in steps]
        steps = [step | {"method": "random"} if step.get("method") == "given" else step for step in steps]
        draft = {"dataset": name, "steps": steps} | {key: recipe[key] for key in ("metric",) if key in recipe}
        for _ in range(3):
            try:
                resolve(Recipe.model_validate(draft), info)
                return draft
            except RecipeError as error:
                if error.offer is None or error.step is None:
                    break
                steps.insert(error.step, {"block": error.offer})
            except (LabError, ValidationError):
                break
    return None
