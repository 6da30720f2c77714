"""Seeded programs whose leak, and its line, are known by construction. Each has an honest twin.

    leaky, honest = twins(seed)                # or twins(seed, step="scaler", split="folds", layout="project")
    path = leaky.write(folder)                 # its files and its table; returns the one to run
    leaky.leak                                 # Leak(code, file, cell, line), or None for `honest`

Every program runs, and prints one score, last. `tests.support.proving` proves many of them quickly.
"""

import json
import random
import re
import textwrap
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

MARK = "  # the leak"
IMPORTS = {
    "np.": "import numpy as np",
    "pd.": "import pandas as pd",
    **{
        f"{name}(": f"from {module} import {name}"
        for module, names in {
            "imblearn.over_sampling": "RandomOverSampler SMOTE",
            "imblearn.under_sampling": "RandomUnderSampler",
            "sklearn.decomposition": "PCA",
            "sklearn.feature_selection": "SelectKBest",
            "sklearn.impute": "KNNImputer SimpleImputer",
            "sklearn.linear_model": "LogisticRegression",
            "sklearn.metrics": "accuracy_score",
            "sklearn.model_selection": "GroupShuffleSplit KFold StratifiedKFold cross_val_score train_test_split",
            "sklearn.naive_bayes": "GaussianNB",
            "sklearn.neighbors": "KNeighborsClassifier",
            "sklearn.pipeline": "make_pipeline",
            "sklearn.preprocessing": "MinMaxScaler PowerTransformer RobustScaler StandardScaler",
            "sklearn.tree": "DecisionTreeClassifier",
        }.items()
        for name in names.split()
    },
}


class Leak(NamedTuple):
    code: str
    file: str | None
    """From the program's folder. None for the file that is run."""
    cell: int | None
    line: int


@dataclass(frozen=True)
class GeneratedProgram:
    name: str
    """Its seed and what it was made from."""
    main: str
    files: dict[str, str]
    leak: Leak | None

    @property
    def source(self):
        return self.files[self.main]

    def write(self, folder):
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        return folder / self.main


@dataclass
class Parts:
    """Lines for each place in a program, and the leak that they make."""

    on_table: str = ""
    before_split: str = ""
    after_split: str = ""
    in_pipeline: str = ""
    ending: str = ""
    code: str | None = None


# Each step gives its leaky parts and its honest ones.


def _transformer(*makers, gaps=False):
    def step(rng, in_folds):
        make = rng.choice(makers)
        leaky = rng.choice(
            [
                f"X = {make}.fit_transform(X, y){MARK}",
                f"step = {make}\nstep.fit(X, y){MARK}\nX = step.transform(X)",
                f"step = {make}.fit(X, y){MARK}\nX = pd.DataFrame(step.transform(X), index=X.index)",
            ]
        )
        wrong = Parts(before_split=leaky, code="fit_before_split")
        apply = "X_train = step.transform(X_train)\nX_test = step.transform(X_test)"
        if not in_folds and rng.random() < 0.2:
            wrong = Parts(after_split=f"step = {make}.fit(X, y){MARK}\n{apply}", code="fit_before_split")
        by_hand = Parts(after_split=f"step = {make}.fit(X_train, y_train)\n{apply}")
        return wrong, Parts(in_pipeline=make) if in_folds or rng.random() < 0.3 else by_hand

    step.gaps = gaps
    return step


def _statistic(*forms, gaps=False):
    """A form has `{rows}` for the rows that it changes, and `{known}` for those that it learns from."""

    def step(rng, in_folds):
        form = rng.choice(forms)
        honest = [f"{rows} = {form.format(rows=rows, known='known')}" for rows in ("X_train", "X_test")]
        return (
            Parts(before_split=f"X = {form.format(rows='X', known='X')}{MARK}", code="fit_before_split"),
            Parts(after_split="\n".join(["known = X_train.copy()", *honest])),
        )

    step.gaps = gaps
    return step


def _group_means(rng, in_folds):
    leaky = rng.choice(
        [
            f'df["town_rate"] = df.groupby("town")["ill"].transform("mean"){MARK}',
            f'rates = df.groupby("town")["ill"].mean()\ndf["town_rate"] = df["town"].map(rates){MARK}',
        ]
    )
    honest = """
        rates = y_train.groupby(df["town"]).mean()
        X_train = X_train.assign(town_rate=df["town"].map(rates).fillna(0.5))
        X_test = X_test.assign(town_rate=df["town"].map(rates).fillna(0.5))"""
    return Parts(on_table=leaky, code="fit_before_split"), Parts(after_split=textwrap.dedent(honest).strip())


def _ranking(rng, in_folds):
    best = "best = {X}.corrwith({y}).abs().nlargest(2).index"
    honest = f"{best.format(X='X_train', y='y_train')}\nX_train, X_test = X_train[best], X_test[best]"
    leaky = f"X = X[X.corrwith(y).abs().nlargest(2).index]{MARK}"
    return Parts(before_split=leaky, code="fit_before_split"), Parts(after_split=honest)


def _resampling(rng, in_folds):
    sampler = rng.choice(
        ["SMOTE(random_state=0)", "RandomOverSampler(random_state=0)", "RandomUnderSampler(random_state=0)"]
    )
    leaky = Parts(before_split=f"X, y = {sampler}.fit_resample(X, y){MARK}", code="resampled_before_split")
    if rng.random() < 0.25:
        copies = f'df = pd.concat([df, df[df["ill"] == 1]], ignore_index=True){MARK}'
        leaky = Parts(on_table=copies, code="resampled_before_split")
    return leaky, Parts(after_split=f"X_train, y_train = {sampler}.fit_resample(X_train, y_train)")


def _refit(rng, in_folds):
    start = f"step = {rng.choice(['StandardScaler()', 'MinMaxScaler()'])}\nX_train = step.fit_transform(X_train)\n"
    leaky = rng.choice(
        [f"X_test = step.fit_transform(X_test){MARK}", f"X_test = (X_test - X_test.mean()).to_numpy(){MARK}"]
    )
    return Parts(after_split=start + leaky, code="refit_on_test"), Parts(
        after_split=start + "X_test = step.transform(X_test)"
    )


def _neighbours(rng, in_folds):
    ahead, behind = rng.choice(
        [
            ('df["level"].shift(-1)', 'df["level"].shift(1)'),
            ('df["level"].rolling(5, center=True).mean()', 'df["level"].rolling(5).mean()'),
            ('df["ill"].rolling(3).mean()', 'df["ill"].shift(1).rolling(3).mean()'),
            ('df["ill"].shift(-2)', 'df["ill"].shift(2)'),
            ('df["reading"].bfill()', 'df["reading"].ffill()'),
            ('df["ill"].diff()', 'df["ill"].shift(1).diff()'),
        ]
    )
    drop = '\ndf = df.dropna(subset=["trend"])'
    return Parts(on_table=f'df["trend"] = {ahead}{MARK}{drop}', code="look_ahead"), Parts(
        on_table=f'df["trend"] = {behind}{drop}'
    )


def _trained_on_all(rng, in_folds):
    ending = "model = {model}\nmodel.fit({rows}){mark}\nprint(model.score(X_test, y_test))"
    return (
        Parts(ending=ending.format(model="{model}", rows="X, y", mark=MARK), code="scored_on_training_rows"),
        Parts(ending=ending.format(model="{model}", rows="X_train, y_train", mark="")),
    )


def _choice(rng, in_folds):
    loop = """
        scores = dict()
        for k in (1, 5, 25):
            scores[k] = KNeighborsClassifier(k).fit({fit}).score({score}){mark}
        model = KNeighborsClassifier(max(scores, key=scores.get)).fit(X_train, y_train)
        print(model.score(X_test, y_test))"""
    loop = textwrap.dedent(loop).strip()
    part = "X_fit, X_val, y_fit, y_val = train_test_split(X_train, y_train, random_state=1)\n"
    return (
        Parts(ending=loop.format(fit="X_train, y_train", score="X_test, y_test", mark=MARK), code="test_reused"),
        Parts(ending=part + loop.format(fit="X_fit, y_fit", score="X_val, y_val", mark="")),
    )


STEPS = {
    "scaler": _transformer("StandardScaler()", "MinMaxScaler()", "RobustScaler()", "PowerTransformer()"),
    "imputer": _transformer("SimpleImputer()", 'SimpleImputer(strategy="median")', "KNNImputer()", gaps=True),
    "components": _transformer("PCA(3)"),
    "selector": _transformer("SelectKBest(k=2)"),
    "arithmetic": _statistic(
        "({rows} - {known}.mean()) / {known}.std()",
        "{rows} / {known}.max()",
        "{rows}.clip(upper={known}.quantile(0.9), axis=1)",
        '{rows}.assign(heavy={rows}["weight"] > {known}["weight"].median())',
    ),
    "fill": _statistic("{rows}.fillna({known}.mean())", "{rows}.fillna({known}.median().round())", gaps=True),
    "group_means": _group_means,
    "ranking": _ranking,
    "resampling": _resampling,
    "refit": _refit,
    "neighbours": _neighbours,
    "trained_on_all": _trained_on_all,
    "choice": _choice,
}
_TAKE = "X_train, X_test = pd.DataFrame(X).iloc[train], pd.DataFrame(X).iloc[test]"
_TAKE += "\ny_train, y_test = y.iloc[train], y.iloc[test]"
SPLITS = {
    "random": "X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state={seed})",
    "stratified": "X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state={seed})",
    "unseeded": "X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3)",
    "mask": "keep = np.random.default_rng({seed}).random(len(X)) < 0.75\n"
    "X_train, X_test, y_train, y_test = X[keep], X[~keep], y[keep], y[~keep]",
    "groups": f'train, test = next(GroupShuffleSplit(random_state={{seed}}).split(X, y, df["town"]))\n{_TAKE}',
    "in_order": "cut = int(0.75 * len(X))\nX_train, X_test, y_train, y_test = X[:cut], X[cut:], y[:cut], y[cut:]",
    "by_date": 'past = (df["day"] < "2024-06-01").to_numpy()\n'
    "X_train, X_test, y_train, y_test = X[past], X[~past], y[past], y[~past]",
    "loop": "for train, test in {folds}(3, shuffle=True, random_state={seed}).split(X, y):",
    "folds": "print(cross_val_score({model}, X, y, cv=3).mean())",
}
_ONE_SPLIT = [name for name in SPLITS if name not in ("loop", "folds")]
SUITED = {
    **dict.fromkeys(STEPS, (*_ONE_SPLIT, "loop")),
    **dict.fromkeys(("scaler", "imputer", "components", "selector"), tuple(SPLITS)),
    "resampling": ("random", "stratified", "unseeded", "mask", "loop"),
    "neighbours": ("in_order", "by_date"),
    "trained_on_all": tuple(_ONE_SPLIT),
    "choice": tuple(_ONE_SPLIT),
}
"""The splits that each step can be written with."""
LAYOUTS = ("script", "functions", "notebook", "module", "project")
MODELS = (
    "LogisticRegression(max_iter=30)",
    "KNeighborsClassifier()",
    "DecisionTreeClassifier(max_depth=3)",
    "GaussianNB()",
)
# None of these lets one row bear on another's features.
HARMLESS = (
    "print(df.describe())",
    'df["dose"] = np.log1p(df["dose"])',
    'df["load"] = df["dose"] / df["weight"]',
    'df["sex"] = df["sex"].map({"f": 0, "m": 1})',
    'df = pd.get_dummies(df, columns=["ward"], dtype=float)',
    'df = df[df["age"] >= 20]',
    "df = df.drop_duplicates().reset_index(drop=True)",
    'shown = (df["pulse"] - df["pulse"].mean()) / df["pulse"].std()\nprint(shown.max())',
)


def twins(seed, *, step=None, split=None, layout=None):
    """A leaky program, and the same with its one leak mended."""
    rng = random.Random(seed)
    step = step or rng.choice([name for name in STEPS if split is None or split in SUITED[name]])
    split, layout = split or rng.choice(SUITED[step]), layout or rng.choice(LAYOUTS)
    both = STEPS[step](rng, split == "folds")
    harmless, model = rng.sample(HARMLESS, rng.randrange(4)), rng.choice(MODELS)
    table = _table(seed % 5, getattr(STEPS[step], "gaps", False))
    name, details = f"{seed}-{step}-{split}-{layout}", rng.random()
    programs = []
    for parts in both:
        main, files = _laid_out(layout, *_sections(parts, harmless, model, split, seed, random.Random(details)))
        code = "fit_outside_folds" if parts.code == "fit_before_split" and split in ("loop", "folds") else parts.code
        leak = _find_mark(code, main, files)
        files = {file: text.replace(MARK, "") for file, text in files.items()}
        programs.append(GeneratedProgram(name, main, files | {"visits.csv": table}, leak))
    return tuple(programs)


@cache
def _table(seed, gaps, rows=200):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=rows).strftime("%Y-%m-%d"),
            "town": [f"T{town}" for town in rng.integers(0, 20, rows)],
            "sex": rng.choice(["f", "m"], rows),
            "ward": rng.choice(["east", "north", "west"], rows),
            "age": rng.integers(18, 90, rows),
            "dose": rng.gamma(3, 2, rows).round(2),
            "weight": rng.normal(75, 12, rows).round(1),
            "pulse": rng.normal(70, 9, rows).round(1),
            "level": rng.normal(size=rows).cumsum().round(3),
            "reading": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows).round(3)),
        }
    )
    table["ill"] = ((table.age - 54) / 20 + (table.dose - 6) / 4 + rng.normal(size=rows) > 0.7).astype(int)
    if gaps:
        table["pulse"] = table["pulse"].mask(rng.random(rows) < 0.15)
    return table.to_csv(index=False)


def _sections(parts, harmless, model, split, seed, rng):
    """The lines that prepare the table, and those that split it and score a model."""
    pick = 'X = df.select_dtypes("number").drop(columns=["ill", "reading"])\ny = df["ill"]'
    prepare = [*harmless, parts.on_table, pick, parts.before_split]
    model = f"make_pipeline({parts.in_pipeline}, {model})" if parts.in_pipeline else model
    score = rng.choice(["model.score(X_test, y_test)", "accuracy_score(y_test, model.predict(X_test))"])
    fit = rng.choice([f"model = {model}.fit(X_train, y_train)", f"model = {model}\nmodel.fit(X_train, y_train)"])
    head = SPLITS[split].format(seed=seed % 100, model=model, folds=rng.choice(["KFold", "StratifiedKFold"]))
    if split == "folds":
        evaluate = [head]
    elif split == "loop":
        body = "\n".join(filter(None, [_TAKE, parts.after_split, fit, f"scores.append({score})"]))
        evaluate = ["scores = []", f"{head}\n{_indented(body)}", "print(np.mean(scores))"]
    else:
        evaluate = [head, parts.after_split, parts.ending.format(model=model) or f"{fit}\nprint({score})"]
    return [list(filter(None, lines)) for lines in (prepare, evaluate)]


def _indented(text):
    return textwrap.indent(text, "    ")


def _with_imports(*blocks, own=()):
    body = "\n\n\n".join(blocks)
    imports = [line for sign, line in IMPORTS.items() if re.search(rf"\b{re.escape(sign)}", body)]
    return "\n".join([*imports, *own, "", body, ""])


def _laid_out(layout, prepare, evaluate):
    read = 'df = pd.read_csv("visits.csv")'
    if layout == "script":
        return "train.py", {"train.py": _with_imports("\n".join([read, *prepare, *evaluate]))}
    if layout == "notebook":
        sources = [read, *prepare, *evaluate]
        imports = _with_imports("\n".join(sources)).partition("\n\n")[0]
        cells = [
            {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None, "source": source}
            for source in [f"%matplotlib inline\n{imports}", *sources]
        ]
        cells.insert(1, {"cell_type": "markdown", "metadata": {}, "source": "# Who falls ill?"})
        return "train.ipynb", {
            "train.ipynb": json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)
        }
    preparing = "def prepare(df):\n" + _indented("\n".join([*prepare, "return df, X, y"]))
    evaluating = "def evaluate(df, X, y):\n" + _indented("\n".join(evaluate))
    main = 'if __name__ == "__main__":\n' + _indented(f"{read}\ndf, X, y = prepare(df)\nevaluate(df, X, y)")
    if layout == "functions":
        return "train.py", {"train.py": _with_imports(preparing, evaluating, main)}
    if layout == "module":
        script = _with_imports(evaluating, main, own=["from features import prepare"])
        return "train.py", {"train.py": script, "features.py": _with_imports(preparing)}
    own = ["from clinic.features import prepare", "from clinic.scoring import evaluate"]
    return "train.py", {
        "train.py": _with_imports(main, own=own),
        "src/clinic/__init__.py": "",
        "src/clinic/features.py": _with_imports(preparing),
        "src/clinic/scoring.py": _with_imports(evaluating),
    }


def _find_mark(code, main, files):
    for file, text in files.items():
        is_notebook = file.endswith(".ipynb")
        cells = (
            [cell["source"] for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
            if is_notebook
            else [text]
        )
        for number, cell in enumerate(cells, 1):
            if MARK in cell:
                line = cell.count("\n", 0, cell.index(MARK)) + 1
                return Leak(code, None if file == main else file, number if is_notebook else None, line)
    return None
