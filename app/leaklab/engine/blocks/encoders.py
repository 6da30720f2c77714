"""Blocks that turn text, or numbers that are codes, into numbers that a model can use."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field
from sklearn import model_selection
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from leaklab.engine.blocks.base import Fitted, Learned
from leaklab.engine.blocks.column_transform import ColumnTransform
from leaklab.engine.dataset import Task
from leaklab.engine.rows import Array, Columns, Rows, TextColumn
from leaklab.engine.shape import Shape
from leaklab.engine.writing.source import Brackets, list_of, quoted
from leaklab.engine.writing.step import StepCode
from leaklab.errors import RecipeError
from leaklab.words import count, listing, shorten


class GroupMeans(TargetEncoder):  # type: ignore[misc]
    """Each value's plain mean target, also in the rows that the means came from."""

    def fit_transform(self, X: Any, y: Any) -> Any:
        return self.fit(X, y).transform(X)


class Encoder(ColumnTransform):
    kind = "prepare"
    keeps_columns = False
    encodes_text = True
    tuned_part = "text"
    unseen_value_gets: ClassVar[str]

    def categories(self, fitted: Fitted) -> list[tuple[TextColumn, Array]]:
        if fitted.text_estimator is None:
            return []
        return list(zip(fitted.columns_in.texts, fitted.text_estimator.categories_, strict=True))

    def category_names(self, fitted: Fitted) -> tuple[str, ...]:
        return tuple(f"{text.name} = {text.word(code)}" for text, codes in self.categories(fitted) for code in codes)

    def notes_on_test(self, fitted: Fitted, test: Rows) -> dict[str, str]:
        """Count the test rows that hold a value the encoder never met."""
        X = self.own(test).X[:, len(fitted.columns_in.numbers) :]
        unseen = {
            text.name: ~np.isin(np.nan_to_num(X[:, i], nan=np.inf), np.nan_to_num(codes, nan=np.inf))
            for i, (text, codes) in enumerate(self.categories(fitted))
        }
        names = [name for name, flags in unseen.items() if flags.any()]
        if not names:
            return {}
        affected = int(np.any(list(unseen.values()), axis=0).sum())
        return {
            "unseen_category": f"{count(affected, 'test row')} of {len(test):,} had a value of {listing(names)} "
            f"that no training row had. Such a value gets {self.unseen_value_gets}."
        }


class OneHot(Encoder):
    title = "One-hot encode"
    summary = "Turns a text column into one yes-or-no column for each of its values."
    unseen_value_gets = "0 in every new column"

    block: Literal["one_hot"] = "one_hot"

    def for_text(self, task: Task, seed: int) -> Any:
        return OneHotEncoder(handle_unknown="ignore", sparse_output=False)

    def columns_after(self, fitted: Fitted) -> Columns:
        return Columns(fitted.columns_in.numbers + self.category_names(fitted))

    def learned(self, fitted: Fitted) -> list[Learned]:
        names = self.category_names(fitted)
        return [Learned("has a column", names, ["yes"] * len(names))]

    def reshape_own(self, own: Shape) -> Shape:
        return own.changed(numbers=own.numbers + sum(map(own.distinct, own.texts)), texts=())

    def way_to_narrow(self, shape: Shape) -> str:
        if not (texts := self.own_shape(shape).texts):
            return super().way_to_narrow(shape)
        widest = max(texts, key=shape.distinct)
        return f"Leave out {shorten(widest)}, which has {shape.distinct(widest):,} values, or use Target encode."


class TargetEncode(Encoder):
    title = "Target encode"
    summary = "Replaces each text value with the average label of the rows that have it: its group mean."
    reads_labels = True
    seeded = True
    swapped_in_grid = True
    unseen_value_gets = "the overall mean"

    block: Literal["target_encode"] = "target_encode"
    cross_fit: bool = Field(
        True,
        title="Cross-fit",
        description="Keeps each row's own label out of its mean, as scikit-learn does. "
        "Unticked, it takes plain group means, as people do by hand.",
    )

    @property
    def keeps_own_label(self) -> bool:
        return not self.cross_fit

    def mended(self) -> Self:
        return super().mended().changed(cross_fit=True)

    def for_text(self, task: Task, seed: int) -> Any:
        # Left to guess, the encoder takes a whole-number regression target for classes.
        target_type = "continuous" if task == "regression" else "auto"
        if not self.cross_fit:
            return GroupMeans(target_type=target_type, smooth=0.0)
        # The same folds either way. scikit-learn 1.9 is the first to take a splitter here, and warns of a seed.
        if TargetEncoder().get_params().get("random_state", "removed") is None:
            return TargetEncoder(target_type=target_type, random_state=seed)
        folds = model_selection.KFold if task == "regression" else model_selection.StratifiedKFold
        return TargetEncoder(target_type=target_type, cv=folds(shuffle=True, random_state=seed))

    def varies_by_seed(self, rows: int) -> bool:
        return self.cross_fit

    def fit(self, rows: Rows, seed: int) -> Fitted:
        enough = np.bincount(rows.y).max() if rows.table.classes else len(rows)
        if self.cross_fit and enough < 5 and self.own(rows).columns.texts:
            raise RecipeError(
                f"Target encode cuts its rows into five folds, and {count(len(rows), 'row')} are too few for that. "
                "Give it more rows, or use One-hot encode."
            )
        return super().fit(rows, seed)

    def _suffixes(self, fitted: Fitted) -> list[str]:
        encoder = fitted.text_estimator
        if encoder is None or encoder.target_type_ != "multiclass":
            return [""]
        return [f" ({fitted.given.table.classes[label]})" for label in encoder.classes_]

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

    def reshape_own(self, own: Shape) -> Shape:
        if own.classes > 2:
            return own.changed(numbers=own.numbers + own.classes * len(own.texts), texts=())
        return own.changed(numbers=own.width, number_names=own.names, texts=())

    def seconds_for(self, own: Shape) -> float:
        return 0.004 + 5e-7 * own.rows * len(own.texts) * max(own.classes, 1)

    def _is_one_pandas_line(self, shape: Shape, *, sees_all_rows: bool) -> bool:
        return sees_all_rows and not self.cross_fit and shape.classes <= 2

    def needs_frames(self, shape: Shape, *, sees_all_rows: bool) -> bool:
        return self.columns is not None or self._is_one_pandas_line(shape, sees_all_rows=sees_all_rows)

    def write_by_hand(self, code: StepCode) -> None:
        if not self._is_one_pandas_line(code.shape, sees_all_rows=code.test is None):
            super().write_by_hand(code)
            return
        source, shape, X, y = code.source, code.shape, code.train["X"], code.train["y"]
        names, label = self.own_shape(shape).texts, "label"
        while label in shape.names:
            label += "_"
        source.assign("labelled", f"{X}.assign({label}={y})")
        if code.train.rewrite("X") != X:
            X = source.assign(code.train["X"], f"{X}.copy()")
        code.mark()
        for name in names:
            gaps = ("dropna=False",) if name not in shape.info.by_name or shape.info.by_name[name].missing else ()
            means = Brackets("labelled.groupby(", (quoted(name), *gaps), f')["{label}"].transform("mean")')
            source.assign(f"{X}[{quoted(name)}]", means)
        # Text comes last in X, until a step with named columns or a window changes the order.
        if shape.windows or any(getattr(step, "columns", None) for step in shape.recipe.steps):
            source.comment("Put the columns in the order that the lab has them in.")
            encoded = source.assign("encoded", list_of(map(quoted, names)))
            order = [f"*{encoded}", f"*{X}.columns.drop({encoded})"]
            source.assign(X, list_of(order if self.columns else reversed(order), before=f"{X}[", after="]"))
