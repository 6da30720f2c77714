"""Blocks that fill, encode, pick or combine columns, and one that copies rows."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field
from sklearn import decomposition, feature_selection, impute, model_selection, preprocessing, utils

from leaklab.engine.blocks.base import Block, Fitted, Learned, Shape, Transform, per_column, with_numbers
from leaklab.engine.dataset import Task
from leaklab.engine.errors import RecipeError
from leaklab.engine.rows import Array, Columns, Rows, TextColumn
from leaklab.engine.words import count, listing


class Impute(Transform):
    title = "Fill gaps"
    kind = "prepare"
    summary = "Fills each gap with a typical value of its column. Text gets the commonest value."

    block: Literal["impute"] = "impute"
    strategy: Literal["mean", "median", "most_frequent"] = Field("mean", title="Fill numbers with")

    def for_numbers(self, task: Task, seed: int) -> Any:
        return impute.SimpleImputer(strategy=self.strategy)

    def for_text(self, task: Task, seed: int) -> Any:
        return impute.SimpleImputer(strategy="most_frequent")

    def columns_after(self, fitted: Fitted) -> Columns:
        numbers, texts = _fillers(fitted)
        return Columns(
            tuple(name for name, value in numbers if not np.isnan(value)),
            tuple(text for text, value in texts if not np.isnan(value)),
        )

    def notes_on(self, fitted: Fitted, rows: Rows) -> dict[str, str]:
        kept = set(fitted.rows.columns.names)
        empty = [name for name in rows.columns.names if name not in kept]
        return {"empty_column": f"{listing(empty)}: empty in the training rows, so left out."} if empty else {}

    def learned(self, fitted: Fitted) -> list[Learned]:
        numbers, texts = _fillers(fitted)
        values: list[float | str] = [value for _, value in numbers]
        values += [text.word(code) for text, code in texts]
        return [Learned("fills with", fitted.columns_in.names, values)]


def _fillers(fitted: Fitted) -> tuple[list[tuple[str, float]], list[tuple[TextColumn, float]]]:
    numbers = fitted.estimator.statistics_.tolist() if fitted.estimator else []
    texts = fitted.text_estimator.statistics_.tolist() if fitted.text_estimator else []
    columns = fitted.columns_in
    return list(zip(columns.numbers, numbers, strict=True)), list(zip(columns.texts, texts, strict=True))


class Encoder(Transform):
    kind = "prepare"
    keeps_columns = False
    encodes_text = True

    def categories(self, fitted: Fitted) -> list[tuple[TextColumn, Array]]:
        if fitted.text_estimator is None:
            return []
        return list(zip(fitted.columns_in.texts, fitted.text_estimator.categories_, strict=True))

    def category_names(self, fitted: Fitted) -> tuple[str, ...]:
        return tuple(f"{text.name} = {text.word(code)}" for text, codes in self.categories(fitted) for code in codes)

    def unseen_note(self, fitted: Fitted, test: Rows) -> dict[str, str]:
        """Count the test rows that hold a word the encoder never met."""
        first = len(fitted.columns_in.numbers)
        unseen = {
            text.name: ~np.isin(np.nan_to_num(test.X[:, first + i], nan=-1), np.nan_to_num(codes, nan=-1))
            for i, (text, codes) in enumerate(self.categories(fitted))
        }
        names = [name for name, flags in unseen.items() if flags.any()]
        if not names:
            return {}
        affected = int(np.any(list(unseen.values()), axis=0).sum())
        treatment = "gets 0 in every new column" if isinstance(self, OneHot) else "gets the overall mean"
        return {
            "unseen_category": f"{count(affected, 'test row')} of {len(test):,} had a value of {listing(names)} "
            f"that no training row had. Such a value {treatment}."
        }


class OneHot(Encoder):
    title = "One-hot encode"
    summary = "Turns a text column into one yes-or-no column for each of its values."

    block: Literal["one_hot"] = "one_hot"

    def for_text(self, task: Task, seed: int) -> Any:
        return preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)

    def columns_after(self, fitted: Fitted) -> Columns:
        return Columns(fitted.columns_in.numbers + self.category_names(fitted))

    def learned(self, fitted: Fitted) -> list[Learned]:
        names = self.category_names(fitted)
        return [Learned("has a column", names, ["yes"] * len(names))]

    def reshape(self, shape: Shape) -> Shape:
        return shape._replace(numbers=shape.numbers + sum(shape.text_values), text_values=())


class TargetEncode(Encoder):
    title = "Target encode"
    summary = "Replaces each text value with the average label of the rows that have it."
    reads_labels = True
    seeded = True

    block: Literal["target_encode"] = "target_encode"

    def for_text(self, task: Task, seed: int) -> Any:
        # Left to guess, the encoder takes a whole-number regression target for classes.
        if task == "regression":
            folds = model_selection.KFold(shuffle=True, random_state=seed)
            return preprocessing.TargetEncoder(target_type="continuous", cv=folds)
        return preprocessing.TargetEncoder(cv=model_selection.StratifiedKFold(shuffle=True, random_state=seed))

    def _suffixes(self, fitted: Fitted) -> list[str]:
        encoder = fitted.text_estimator
        if encoder is None or encoder.target_type_ != "multiclass":
            return [""]
        return [f" (class {label + 1})" for label in encoder.classes_]

    def columns_after(self, fitted: Fitted) -> Columns:
        encoded = (text.name + suffix for text in fitted.columns_in.texts for suffix in self._suffixes(fitted))
        return Columns((*fitted.columns_in.numbers, *encoded))

    def learned(self, fitted: Fitted) -> list[Learned]:
        if fitted.text_estimator is None:
            return []
        suffixes, encodings = self._suffixes(fitted), fitted.text_estimator.encodings_
        names = self.category_names(fitted)
        return [
            Learned(f"average label{suffix}", names, np.concatenate(encodings[i :: len(suffixes)]).tolist())
            for i, suffix in enumerate(suffixes)
        ]

    def reshape(self, shape: Shape) -> Shape:
        each = shape.classes if shape.classes > 2 else 1
        return shape._replace(numbers=shape.numbers + each * len(shape.text_values), text_values=())

    def seconds(self, shape: Shape) -> float:
        return 0.004 + 5e-7 * shape.rows * len(shape.text_values) * max(shape.classes, 1)


class SelectKBest(Transform):
    title = "Select features"
    kind = "prepare"
    summary = "Keeps the number columns that match the labels best."
    keeps_columns = False
    reads_labels = True

    block: Literal["select_k_best"] = "select_k_best"
    k: int = Field(10, ge=1, le=20_000, title="Columns to keep")

    def for_numbers(self, task: Task, seed: int) -> Any:
        score = feature_selection.f_classif if task == "classification" else feature_selection.f_regression
        return feature_selection.SelectKBest(score, k=self.k)

    def columns_after(self, fitted: Fitted) -> Columns:
        if fitted.estimator is None:
            return fitted.columns_in
        names = fitted.columns_in.numbers
        return with_numbers(fitted.columns_in, (names[i] for i in fitted.estimator.get_support(indices=True)))

    def notes_on(self, fitted: Fitted, rows: Rows) -> dict[str, str]:
        width = len(rows.columns.numbers)
        if self.k < width:
            return {}
        return {"keeps_all": f"Select features keeps every column: k is {self.k} and only {width} reach it."}

    def learned(self, fitted: Fitted) -> list[Learned]:
        if fitted.estimator is None:
            return []
        scores = fitted.estimator.scores_[fitted.estimator.get_support()]
        return [Learned("match with the labels (F score)", fitted.rows.columns.numbers, scores.tolist())]

    def reshape(self, shape: Shape) -> Shape:
        return shape._replace(numbers=min(self.k, shape.numbers))


class Pca(Transform):
    title = "PCA"
    kind = "prepare"
    summary = "Replaces the number columns with the directions in which the rows differ most."
    keeps_columns = False
    seeded = True

    block: Literal["pca"] = "pca"
    n_components: int | None = Field(None, ge=1, le=1000, title="Directions to keep", description="Empty keeps all.")
    whiten: bool = Field(False, title="Whiten", description="Give every direction the same spread.")

    def for_numbers(self, task: Task, seed: int) -> Any:
        return decomposition.PCA(**self.parameters, random_state=seed)

    def fit(self, rows: Rows, task: Task, seed: int) -> Fitted:
        width = len(rows.columns.numbers)
        if width and (self.n_components or 0) > min(width, len(rows)):
            raise RecipeError(
                f"PCA cannot find {count(self.n_components or 0, 'direction')} in {count(len(rows), 'row')} of "
                f"{count(width, 'column')}. Keep {min(width, len(rows))} or fewer, or give it more rows."
            )
        return super().fit(rows, task, seed)

    def columns_after(self, fitted: Fitted) -> Columns:
        kept = getattr(fitted.estimator, "n_components_", 0)
        return with_numbers(fitted.columns_in, (f"direction {i + 1}" for i in range(kept)))

    def learned(self, fitted: Fitted) -> list[Learned]:
        if fitted.estimator is None:
            return []
        weights = fitted.estimator.components_[:2]
        return per_column(fitted, mean="mean_") + [
            Learned(f"weight in direction {i + 1}", fitted.columns_in.numbers, row.tolist())
            for i, row in enumerate(weights)
        ]

    def reshape(self, shape: Shape) -> Shape:
        return shape._replace(numbers=min(self.n_components or shape.rows, shape.numbers))

    def seconds(self, shape: Shape) -> float:
        return super().seconds(shape) + 1e-9 * shape.cells * min(
            shape.rows, shape.numbers, 4 * (self.n_components or 500)
        )


class Polynomial(Transform):
    title = "Polynomial features"
    kind = "prepare"
    summary = "Adds squares and products of the number columns. It learns nothing from the rows."
    keeps_columns = False
    learns = False

    block: Literal["polynomial"] = "polynomial"
    degree: int = Field(2, ge=1, le=5, title="Degree")
    interaction_only: bool = Field(False, title="Products only")
    include_bias: bool = Field(True, title="Add a column of ones")

    def for_numbers(self, task: Task, seed: int) -> Any:
        return preprocessing.PolynomialFeatures(**self.parameters)

    def columns_after(self, fitted: Fitted) -> Columns:
        if fitted.estimator is None:
            return fitted.columns_in
        return with_numbers(fitted.columns_in, fitted.estimator.get_feature_names_out(fitted.columns_in.numbers))

    def refit(self, fitted: Fitted, rows: Rows, batch_of: Array, task: Task, seed: int) -> Rows:
        return self.transform(fitted, rows)

    def reshape(self, shape: Shape) -> Shape:
        return shape._replace(numbers=math.comb(shape.numbers + self.degree, self.degree) if shape.numbers else 0)

    def seconds(self, shape: Shape) -> float:
        made = self.reshape(shape)
        return super().seconds(made) + 1e-5 * made.numbers + 1e-8 * made.numbers * shape.numbers


class Oversample(Block):
    title = "Oversample"
    kind = "prepare"
    summary = "Copies rows of the rarer classes until every class is as large as the largest."
    tasks = ("classification",)
    reads_labels = True
    seeded = True

    block: Literal["oversample"] = "oversample"

    def fit(self, rows: Rows, task: Task, seed: int) -> Fitted:
        labels, sizes = np.unique(rows.y, return_counts=True)
        copies = [
            utils.resample(np.flatnonzero(rows.y == label), n_samples=sizes.max() - size, random_state=seed)
            for label, size in zip(labels, sizes, strict=True)
            if size < sizes.max()
        ]
        return Fitted(self, rows.ids, rows.columns, rows.take(np.concatenate([np.arange(len(rows)), *copies])))

    def learned(self, fitted: Fitted) -> list[Learned]:
        before = np.bincount(fitted.rows.y[: len(fitted.seen)])
        names = tuple(f"class {i + 1}" for i in range(len(before)))
        added = np.bincount(fitted.rows.y) - before
        return [Learned("rows", names, before.tolist()), Learned("copies added", names, added.tolist())]

    def reshape(self, shape: Shape) -> Shape:
        # Class sizes are unknown until the rows are read; two classes can at most double.
        return shape._replace(rows=2 * shape.rows)
