"""Broken pipelines to mend. They are marked by the rows each step saw, so a lucky score does not pass."""

from dataclasses import dataclass
from typing import Any

from leaklab.datasets.builtin import load_built_in
from leaklab.engine.blocks.base import Block
from leaklab.engine.errors import NotFoundError
from leaklab.engine.grid import SCALER_CHOICES, SCALER_KEY
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.result import Result
from leaklab.engine.words import listing, shorten


@dataclass(frozen=True)
class Challenge:
    slug: str
    title: str
    story: str
    hint: str
    lesson: str
    recipe: Recipe

    def unmet(self, result: Result) -> str | None:
        """Why this result does not pass, or None if it does. A block that is gone or switched off mends nothing."""
        recipe = result.recipe
        if recipe.dataset != self.recipe.dataset:
            return "This challenge is about another data set. Start it again."
        own = resolve(self.recipe, load_built_in(recipe.dataset).info)
        if any(getattr(recipe, role) != getattr(own, role) for role in ("target", "task", "subject", "time")):
            return "Keep the target, the subject and the time as they were. The task is to mend the pipeline."
        if set(recipe.features) != set(own.features):
            return "Keep the features as they were. The task is to mend the pipeline."
        at_work = {_purpose(step, own.target) for step in _steps_at_work(result)}
        for step in own.steps:
            if step.kind != "model" and _purpose(step, own.target) not in at_work:
                return f"Keep the block “{step.title}”, and let it do its work. The task is to use it honestly."
        if own.grid and len({repr(tried.params) for tried in result.grid_scores}) < 2:
            return "Keep the grid, with two or more settings to try. The task is to search honestly."
        return "Not mended yet. Check the marked block: its place, and its settings." if result.findings else None


def _purpose(step: Block, target: str) -> tuple[str, str]:
    """Any scaler may stand in for another. A window must still average the same column."""
    return SCALER_KEY if step.block in SCALER_CHOICES else step.block, getattr(step, "column", None) or target


def _steps_at_work(result: Result) -> list[Block]:
    learned = {seen.step for seen in result.rows_seen if seen.train or seen.test}
    learned -= {note.step for note in result.notes if note.code == "keeps_all"}
    return [step for index, step in enumerate(result.recipe.steps) if index in learned or not step.learns]


def _recipe(dataset: str, *steps: str | dict[str, Any], **more: Any) -> Recipe:
    blocks = [{"block": step} if isinstance(step, str) else step for step in steps]
    return Recipe.model_validate({"dataset": dataset, "steps": blocks, **more})


_STRATIFIED = {"block": "split", "method": "stratified", "test_size": 0.3}

CHALLENGES = {
    challenge.slug: challenge
    for challenge in (
        Challenge(
            "scaler-first",
            "Tidy first, split later",
            "Someone scaled the whole table, then split it. The score looks fine. Is the test still clean?",
            "A block learns from every row that reaches it. Which rows reach the scaler?",
            "whose-numbers",
            _recipe("penguins", "minmax_scaler", _STRATIFIED, "knn", seed=1),
        ),
        Challenge(
            "refit-on-test",
            "One island at a time",
            "New penguins come in island by island, and each boatload is scaled by itself.",
            "The order is fine. Open the scaler and see what it does on test rows.",
            "whose-numbers",
            _recipe(
                "penguins",
                _STRATIFIED,
                {"block": "standard_scaler", "on_test": "refit"},
                "knn",
                arrival={"mode": "by_group"},
                seed=1,
            ),
        ),
        Challenge(
            "select-first",
            "A model made of noise",
            "The columns are random and the labels are coin flips. Yet this pipeline seems to predict them.",
            "Select features reads the labels. Whose labels has it read?",
            "large-leaks",
            _recipe("noise", {"block": "select_k_best", "k": 25}, "split", "standard_scaler", "logistic"),
        ),
        Challenge(
            "unscaled-test",
            "The forgotten line",
            "The training rows were scaled with care. Then the test rows went straight to the model.",
            "Whatever is done to the training rows must be done to the test rows too. Open the scaler.",
            "fit-transform",
            _recipe("cancer", "split", {"block": "minmax_scaler", "on_test": "skip"}, "svm"),
        ),
        Challenge(
            "scale-then-search",
            "Scale once, then search",
            "The test rows are safe here. But the search holds rows back too, in folds.",
            "Cross-validate is a boundary, like the split. Which blocks stand above it?",
            "part-of-the-model",
            _recipe(
                "cancer",
                "split",
                "minmax_scaler",
                {"block": "cross_validate", "grid": {"svm.C": [0.1, 1, 10]}},
                "svm",
                splits=5,
            ),
        ),
        Challenge(
            "oversample-first",
            "Copies on both sides",
            "Faults are rare, so their rows were copied until the classes were even. Then came the split.",
            "A copy of a test row can land among the training rows.",
            "beyond-pipelines",
            _recipe("rare", "oversample", _STRATIFIED, "standard_scaler", "knn", metric="balanced_accuracy"),
        ),
        Challenge(
            "same-patient",
            "Have we met before?",
            "Every block is in the right place, and each patient came six times. Will it work on a new patient?",
            "Open the split, and look at its method.",
            "beyond-pipelines",
            _recipe("patients", "split", "standard_scaler", "knn"),
        ),
        Challenge(
            "shuffled-time",
            "Remembering the future",
            "This model is meant to predict tomorrow. It was tested on days picked at random.",
            "In real use, every training row is older than every new row. Open the split.",
            "beyond-pipelines",
            _recipe("drift", "split", "standard_scaler", "knn"),
        ),
        Challenge(
            "group-means",
            "The telling postcode",
            "Each postcode was replaced by its share of late payers. The model now seems to know who will pay late.",
            "A postcode has only a few borrowers. Whose answers went into its share?",
            "large-leaks",
            _recipe("loans", {"block": "target_encode", "cross_fit": False}, "split", "standard_scaler", "logistic"),
        ),
        Challenge(
            "look-ahead",
            "Smoothed with tomorrow",
            "The folds follow time, as they should. Someone added a three-day trend, and now it beats the market.",
            "Which three days? Open Rolling mean, and look at its reach.",
            "beyond-pipelines",
            _recipe(
                "shares",
                {"block": "rolling", "column": "rose", "reach": "centred"},
                {"block": "cross_validate", "method": "by_time"},
                "impute",
                "standard_scaler",
                "logistic",
            ),
        ),
    )
}


def find_challenge(slug: str) -> Challenge:
    if slug not in CHALLENGES:
        choices = listing(CHALLENGES, joiner="or", most=10)
        raise NotFoundError(f"There is no challenge “{shorten(slug)}”. Use {choices}.", field="challenge", value=slug)
    return CHALLENGES[slug]
