"""Blocks that fill, pick or combine columns."""

import math
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field
from sklearn import decomposition, feature_selection, impute, preprocessing

from leaklab.engine.blocks.base import Fitted, Learned, per_column
from leaklab.engine.blocks.column_transform import ColumnTransform
from leaklab.engine.dataset import Task
from leaklab.engine.rows import Columns, Rows, TextColumn
from leaklab.engine.shape import Shape
from leaklab.errors import RecipeError
from leaklab.words import count, listing


def with_numbers(columns: Columns, names: Any) -> Columns:
    return replace(columns, numbers=tuple(str(name) for name in names))


class Impute(ColumnTransform):
    title = "Fill gaps"
    kind = "prepare"
    summary = "Fills each gap with a typical value of its column. Text gets the commonest value."

    block: Literal["impute"] = "impute"
    strategy: Literal["mean", "median", "most_frequent"] = Field("mean", title="Fill numbers with")

    @property
    def fills_gaps(self) -> bool:
        return self.columns is None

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

    def notes_on(self, fitted: Fitted, own: Rows) -> dict[str, str]:
        kept = set(fitted.columns_out.names)
        empty = [name for name in own.columns.names if name not in kept]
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


class SelectKBest(ColumnTransform):
    title = "Select features"
    kind = "prepare"
    summary = "Keeps the number columns that match the labels best."
    keeps_columns = False
    takes_gaps = False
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

    def notes_on(self, fitted: Fitted, own: Rows) -> dict[str, str]:
        width = len(own.columns.numbers)
        if self.k < width:
            return {}
        return {"keeps_all": f"Select features keeps every column: it may keep {self.k}, and only {width} reach it."}

    def learned(self, fitted: Fitted) -> list[Learned]:
        if fitted.estimator is None:
            return []
        scores = fitted.estimator.scores_[fitted.estimator.get_support()]
        return [Learned("match with the labels (F score)", fitted.columns_out.numbers, scores.tolist())]

    def reshape_own(self, own: Shape) -> Shape:
        return own.changed(numbers=min(self.k, own.numbers))


class Pca(ColumnTransform):
    title = "PCA"
    kind = "prepare"
    summary = "Replaces the number columns with the directions in which the rows differ most."
    keeps_columns = False
    takes_gaps = False
    seeded = True

    block: Literal["pca"] = "pca"
    n_components: int | None = Field(None, ge=1, le=1000, title="Directions to keep", description="Empty keeps all.")
    whiten: bool = Field(False, title="Whiten", description="Give every direction the same spread.")

    def for_numbers(self, task: Task, seed: int) -> Any:
        return decomposition.PCA(**self.parameters, random_state=seed)

    def fit(self, rows: Rows, seed: int) -> Fitted:
        width = len(self.columns or rows.columns.numbers)
        if width and (self.n_components or 0) > min(width, len(rows)):
            raise RecipeError(
                f"PCA cannot find {count(self.n_components or 0, 'direction')} in {count(len(rows), 'row')} of "
                f"{count(width, 'column')}. Keep {min(width, len(rows))} or fewer, or give it more rows."
            )
        return super().fit(rows, seed)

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

    def reshape_own(self, own: Shape) -> Shape:
        return own.changed(numbers=min(self.n_components or own.rows, own.numbers), number_names=())

    def seconds_for(self, own: Shape) -> float:
        return super().seconds_for(own) + 1e-9 * own.cells * min(own.rows, own.numbers, 4 * (self.n_components or 500))


class Polynomial(ColumnTransform):
    title = "Polynomial features"
    kind = "prepare"
    summary = "Adds squares and products of the number columns. It learns nothing from the rows."
    keeps_columns = False
    takes_gaps = False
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

    def reshape_own(self, own: Shape) -> Shape:
        return own.changed(
            numbers=math.comb(own.numbers + self.degree, self.degree) if own.numbers else 0, number_names=()
        )

    def seconds_for(self, own: Shape) -> float:
        made = self.reshape_own(own)
        return super().seconds_for(made) + 1e-5 * made.numbers + 1e-8 * made.numbers * own.numbers
