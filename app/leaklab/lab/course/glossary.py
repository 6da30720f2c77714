"""The usual terms, each once. A leak's term and meaning are the catalogue's."""

import re
from dataclasses import dataclass

from leaklab.leaks.catalogue import LEAKS, LeakCode


@dataclass(frozen=True)
class GlossaryEntry:
    name: str
    meaning: str
    lesson: str | None
    """The slug of the first lesson that uses it."""

    @property
    def anchor(self) -> str:
        return re.sub(r"\W+", "-", self.name.lower())


_IDEAS = {
    "why-scale": {
        "model": "A rule that is learned from examples, and then gives answers for new ones.",
        "feature": "A column that the model may look at. Also called an input, a predictor or an attribute.",
        "feature scaling": "Rewriting each feature so that all of them have numbers of about the same size.",
        "k-nearest neighbours": "A model that finds the k known rows most like a new one, and lets them vote. "
        "Its short name is kNN.",
        "classification": "Predicting which of a few classes a row belongs to, such as a species.",
        "accuracy": "The share of rows that get the right answer.",
    },
    "fit-transform": {
        "training set": "The rows that a model, and every step before it, may learn from.",
        "test set": "Rows that are held back to stand in for the future. Also called a holdout set.",
        "train-test split": "Cutting a table into a training set and a test set.",
        "preprocessing": "The steps that get rows ready for a model, such as scaling.",
        "random seed": "A number that fixes each random choice, so that a run can be repeated. "
        "In scikit-learn it is random_state.",
    },
    "three-scalers": {
        "normalisation": "Usually min-max scaling, to the range 0 to 1. Some books use the word for any scaling.",
        "standardisation": "Subtracting the mean and dividing by the standard deviation. The result is a z-score.",
        "outlier": "A value far from all the rest.",
    },
    "whose-numbers": {
        "data leakage": "Building a model with something that it will not have in real use, such as the test rows. "
        "Its score can then promise too much.",
        "baseline": "The score of a plain guess, such as always naming the commonest class. A model should beat it.",
    },
    "part-of-the-model": {
        "pipeline": "Preprocessing steps and a model, joined into one object that is fitted as a whole.",
        "hyperparameter": "A setting that you choose before training, such as k or C. The model does not learn it.",
        "grid search": "Trying each combination of some hyperparameters, and keeping the best. It is one way to tune.",
        "cross-validation": "Cutting the rows into parts, called folds, and holding each back in turn as a small test.",
    },
    "scaling-the-target": {
        "target": "The column that a model predicts. Its values are the labels, and code calls it y.",
        "regression": "Predicting a quantity, such as a temperature.",
        "R²": "A score for regression: 1 is perfect, and 0 is no better than guessing the mean.",
    },
    "large-leaks": {
        "feature selection": "Keeping only some columns, often those that best match the labels.",
        "overfitting": "Learning the accidents of the rows at hand. The model does well on them, but not on new ones.",
        "imputation": "Filling in missing values, such as with the column's mean.",
        "target encoding": "Replacing a category by the mean label of its rows: its group mean.",
        "oversampling": "Adding rows of a rare class, by copying them or, as SMOTE does, by making them up.",
    },
    "beyond-pipelines": {
        "generalisation": "How well a model does on rows that it has never met. A test is meant to measure this.",
    },
    "everyday-pandas": {
        "feature engineering": "Making new columns out of those that you have.",
        "class imbalance": "One class has far fewer rows than another. Plain accuracy then hides its misses.",
        "one-hot encoding": "Turning a column of words into one column of 0 and 1 for each word.",
        "cross-fitting": "Cutting the training rows into folds, and giving each fold values learned from the others. "
        "No row then holds its own answer. Also called out-of-fold encoding.",
    },
    "choosing-without-peeking": {
        "model selection": "Choosing among models, features or hyperparameters by their scores.",
        "validation set": "Held-back rows that are kept for choosing, so that the test set can stay shut.",
        "nested cross-validation": "Running a whole search inside each fold, and testing its winner on that fold.",
    },
}
_LEAKS_FIRST_MET: dict[LeakCode, str] = {
    "fit_before_split": "whose-numbers",
    "refit_on_test": "whose-numbers",
    "fit_outside_folds": "part-of-the-model",
    "subject_overlap": "beyond-pipelines",
    "duplicate_rows": "beyond-pipelines",
    "time_shuffled": "beyond-pipelines",
    "target_proxy": "beyond-pipelines",
    "look_ahead": "everyday-pandas",
    "resampled_before_split": "everyday-pandas",
    "test_reused": "choosing-without-peeking",
}

IDEAS = {
    name: GlossaryEntry(name, meaning, lesson) for lesson, terms in _IDEAS.items() for name, meaning in terms.items()
}


def _leak_term(term: str) -> GlossaryEntry:
    """Two leaks may share a term."""
    codes = [code for code, leak in LEAKS.items() if leak.term == term]
    meaning = " ".join(f"{LEAKS[code].name}. {LEAKS[code].why}" for code in codes)
    return GlossaryEntry(term, meaning, _LEAKS_FIRST_MET.get(codes[0]))


LEAK_TERMS = {leak.term: _leak_term(leak.term) for leak in LEAKS.values()}
GLOSSARY = IDEAS | LEAK_TERMS
