"""Writes a case's pipeline as its team would have: in everyday pandas, and with no word about what is wrong.

The engine's export is for learning from, so it marks each mistake and keeps clear of habits such as `fillna`.
"""

from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import Split
from leaklab.engine.blocks.encoders import OneHot, TargetEncode
from leaklab.engine.blocks.kinds import Resampler
from leaklab.engine.blocks.prepare import Impute, Polynomial
from leaklab.engine.blocks.rolling import Rolling
from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.export import file_name
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.shape import Shape
from leaklab.engine.writing.source import SourceWriter, call, list_of, one_line, quoted
from leaklab.lab.cases.case import Case

SIDES = ("X_train", "X_test")


def script(case: Case, recipe: Recipe, info: DatasetInfo) -> str:
    """`recipe` is one of the case's own. The script prints its score, and the code check reads it back."""
    return _Script(case, recipe, info).write()


class _Script:
    def __init__(self, case: Case, recipe: Recipe, info: DatasetInfo) -> None:
        self.case, self.recipe, self.source = case, resolve(recipe, info), SourceWriter()
        self.shape = Shape.at_start(self.recipe, info).changed(texts=())
        self.text = quoted(case.text_column.name) if case.text_column else ""
        self.is_frame = True

    def write(self) -> str:
        source, sections = self.source, self.recipe.sections
        assert sections.split is not None
        self._table()
        for _, step in sections.above:
            source.paragraph()
            self._on_all_rows(step)
        source.paragraph()
        self._split(sections.split)
        *steps, model = (step for _, step in sections.below if not isinstance(step, OneHot))
        piped = [step for step in steps if self.case.setting.piped and not isinstance(step, TargetEncode)]
        for step in (step for step in steps if step not in piped):
            source.paragraph()
            self._on_each_side(step)
        source.paragraph()
        parts = [self._estimator(step) for step in (*piped, model)]
        source.assign("model", call(source.use("sklearn.pipeline", "make_pipeline"), *parts) if piped else parts[0])
        source.line("model.fit(X_train, y_train)")
        source.line(
            f"print({source.use('sklearn.metrics', f'{self.recipe.metric}_score')}(y_test, model.predict(X_test)))"
        )
        body = source.take()
        return f"{source.imports()}\n\n{body}\n"

    def _estimator(self, step: Block) -> str:
        return one_line(step.code(self.source, self.shape, "numbers", str(self.recipe.seed), {}))

    def _table(self) -> None:
        source, recipe = self.source, self.recipe
        pd = source.module("pandas")
        source.assign("data", f"{pd}.read_csv({quoted(file_name(self.shape.info))})")
        if recipe.drop_copies:
            source.assign("data", "data.drop_duplicates()")
        if recipe.time:
            source.assign("data", f"data.sort_values({quoted(recipe.time)})")
        features = [quoted(name) for name in recipe.features if quoted(name) != self.text]
        for window in (step for step in recipe.steps if isinstance(step, Rolling)):
            features.append('"recent"')
            shift = ".shift()" if window.reach == "past" else ""
            centre = ", center=True" if window.reach == "centred" else ""
            rolling = f"rolling({window.window}, min_periods=1{centre})"
            source.assign(f"data[{features[-1]}]", f"data[{quoted(str(window.column))}]{shift}.{rolling}.mean()")
        source.paragraph()
        source.assign("features", list_of([*features, self.text] if self.text else features))
        source.assign("X", "data[features]")
        source.assign("y", f"data[{quoted(recipe.target)}]")
        if self.case.setting.text == "words":
            source.assign("X", f"{pd}.get_dummies(X, columns=[{self.text}])")

    def _on_all_rows(self, step: Block) -> None:
        source = self.source
        if isinstance(step, Rolling):
            return
        if isinstance(step, Polynomial):
            taken = f"({self._estimator(step)}, {one_line(list_of(map(quoted, step.columns or ())))})"
            maker = source.use("sklearn.compose", "make_column_transformer")
            source.assign("products", call(maker, taken, remainder='"passthrough"'))
            source.assign("X", "products.fit_transform(X)")
            self.is_frame = False
        elif isinstance(step, TargetEncode):
            source.assign("means", f"y.groupby(X[{self.text}]).mean()")
            source.assign(f"X[{self.text}]", f"X[{self.text}].map(means)")
        elif isinstance(step, Resampler):
            source.assign("X, y", f"{self._estimator(step)}.fit_resample(X, y)")
        elif isinstance(step, Impute) and self.is_frame:
            source.assign("typical", f"X.{step.strategy}(numeric_only=True)")
            source.assign("X", "X.fillna(typical)")
        else:
            source.assign("X", f"{self._named(step)}.fit_transform(X)")

    def _on_each_side(self, step: Block) -> None:
        source = self.source
        if isinstance(step, TargetEncode) and step.cross_fit:
            task, seed = self.recipe.task, str(self.recipe.seed)
            folds = source.use("sklearn.model_selection", "KFold" if task == "regression" else "StratifiedKFold")
            kind = quoted("continuous" if task == "regression" else "binary")
            source.assign("folds", call(folds, shuffle="True", random_state=seed))
            source.assign(
                "encoder", call(source.use("sklearn.preprocessing", "TargetEncoder"), target_type=kind, cv="folds")
            )
            source.assign(f"X_train[{self.text}]", f"encoder.fit_transform(X_train[[{self.text}]], y_train)")
            source.assign(f"X_test[{self.text}]", f"encoder.transform(X_test[[{self.text}]])")
        elif isinstance(step, TargetEncode):
            train, test = (f"{side}[{self.text}]" for side in SIDES)
            source.assign("means", f"y_train.groupby({train}).mean()")
            source.assign(train, f"{train}.map(means)")
            source.assign(test, f"{test}.map(means).fillna(y_train.mean())")
        elif isinstance(step, Resampler):
            source.assign("X_train, y_train", f"{self._estimator(step)}.fit_resample(X_train, y_train)")
        elif isinstance(step, Impute) and self.is_frame:
            source.assign("typical", f"X_train.{step.strategy}(numeric_only=True)")
            for side in SIDES:
                source.assign(side, f"{side}.fillna(typical)")
        else:
            name = self._named(step)
            source.assign("X_train", f"{name}.fit_transform(X_train)")
            source.assign("X_test", f"{name}.{'fit_' if step.treatment == 'refit' else ''}transform(X_test)")

    def _named(self, step: Block) -> str:
        self.is_frame = False
        return self.source.assign("imputer" if isinstance(step, Impute) else "scaler", self._estimator(step))

    def _split(self, split: Split) -> None:
        source, seed, size = self.source, str(self.recipe.seed), str(split.test_size)
        if split.method == "by_subject":
            splitter = source.use("sklearn.model_selection", "GroupShuffleSplit")
            source.assign("splitter", call(splitter, test_size=size, random_state=seed))
            source.assign("train, test", f"next(splitter.split(X, y, groups=data[{quoted(str(self.recipe.subject))}]))")
            rows = "X.iloc" if self.is_frame else "X"
            source.assign("X_train, X_test", f"{rows}[train], {rows}[test]")
            source.assign("y_train, y_test", "y.iloc[train], y.iloc[test]")
            return
        how = {"shuffle": "False"} if split.method == "by_time" else {"random_state": seed}
        how |= {"stratify": "y"} if split.method == "stratified" else {}
        splitting = call(source.use("sklearn.model_selection", "train_test_split"), "X", "y", test_size=size, **how)
        source.assign("X_train, X_test, y_train, y_test", splitting)
