"""On programs whose leak is known, the check agrees with a run, and its edits keep what the program does."""

import random
import runpy

import numpy as np
import pandas as pd
import pytest

from leaklab import check
from leaklab.codecheck import fixing
from leaklab.codecheck.checking import Checker
from leaklab.codecheck.ignoring import IgnoreRules
from leaklab.codecheck.project import Project
from tests.support.programs import IMPORTS, STEPS, GeneratedProgram, twins

pytestmark = pytest.mark.filterwarnings("ignore")


def project_of(files):
    return Project({name: text.encode() for name, text in files.items() if not name.endswith(".csv")})


def fixed(program):
    """With every edit applied, or None if there is none."""
    changed = fixing.fix(project_of(program.files), [program.main], IgnoreRules)
    files = {name: fixing.saved(program.files[name].encode(), name, each).decode() for name, each in changed.items()}
    return GeneratedProgram(program.name, program.main, program.files | files, None) if files else None


def test_a_leak_is_never_clear_and_its_twin_never_has_a_finding():
    on_the_line = clear = 0
    for seed in range(300):
        leaky, honest = twins(seed)
        wrong, right = (Checker(project_of(each.files)).check(each.main) for each in (leaky, honest))
        assert wrong.status in ("found", "unsure"), leaky.name
        assert right.status in ("clear", "unsure"), honest.name
        on_the_line += any((each.code, each.file) == leaky.leak[:2] for each in wrong.findings)
        clear += right.status == "clear"
    assert min(on_the_line, clear) > 270


@pytest.mark.slow
@pytest.mark.parametrize("step", STEPS)
def test_nothing_moves_in_a_mended_program(referee, step):
    splits = ("in_order",) if step == "neighbours" else ("random", "stratified")
    programs = (
        twins(seed, step=step, split=splits[seed % len(splits)], layout=("script", "notebook")[seed % 2])[0]
        for seed in range(40)
    )
    if step == "group_means":
        # The generated programs pick columns by type, and then it is not known whether the new one is among them.
        programs = [with_readers(0, ON_TABLE[-1], plain=True)]
    proof = referee.prove(next(filter(None, map(fixed, programs))))
    assert (proof.status, proof.findings) == ("clear", []), proof.not_followed


# Each program is a step, lines above the split that may read its table, a test, and later lines that may too.
ON_TABLE = [
    'df["pulse"] = df["pulse"].fillna(df["pulse"].median())',
    'df[["age", "dose"]] = StandardScaler().fit_transform(df[["age", "dose"]])',
    'df["dose"] = df["dose"] / df["dose"].mean()',
    'top = df["weight"].quantile(0.9)\ndf["weight"] = df["weight"].clip(upper=top)',
    'df["rate"] = df.groupby("ward")["ill"].transform("mean")',
]
ON_FEATURES = [
    "X = StandardScaler().fit_transform(X)",
    "step = RobustScaler()\nX = step.fit_transform(X)",
    "step = StandardScaler().fit(X)\nX = pd.DataFrame(step.transform(X), columns=X.columns, index=X.index)",
    "X = pd.DataFrame(StandardScaler().fit_transform(X), columns=X.columns)",
    "X = (X - X.mean()) / X.std()",
    "middle, spread = X.mean(), X.std()\nX = (X - middle) / spread",
    'X["age"] = (X["age"] - X["age"].mean()) / X["age"].std()',
    'names = ["age", "dose"]\nX[names] = StandardScaler().fit_transform(X[names])',
    "X = X.to_numpy(dtype=float)\nX[:, :2] = StandardScaler().fit_transform(X[:, :2])",
    "X = SelectKBest(k=2).fit_transform(X, y)",
    "X, y = RandomOverSampler(random_state=0).fit_resample(X, y)",
]
READERS = [
    "seen.append(X)",
    "seen.append(df.select_dtypes('number'))",
    "seen.append(np.asarray(X)[:, 0].std())",
    "seen.append(len(X))",
    "seen.append(df['age'].max())",
    "seen.append(y)",
    "other = X",
    "X = np.abs(X)",
    "def look():\n    return X\nseen.append(look())",
]
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)"
TESTS = [
    f"{SPLIT}\nmodel = GaussianNB().fit(X_train, y_train)\nscore = model.score(X_test, y_test)",
    f"{SPLIT}\nmodel = GaussianNB().fit(X_train, y_train)\nscore = model.score(X_test, y_test)\n"
    "seen += [X_test, X_train, model.predict_proba(X)]",
    "score = cross_val_score(GaussianNB(), X, y, cv=3).mean()",
]


def with_readers(seed, step=None, plain=False):
    rng = random.Random(seed)
    step = step or rng.choice([*ON_TABLE, *ON_FEATURES])
    gaps = (
        []
        if "fillna" in step
        else ['df = df.dropna(subset=["pulse"])']
        if seed % 2
        else ['df["pulse"] = df["pulse"].fillna(70)']
    )
    pick = 'X, y = df.drop(columns=["ill", "reading", "day", "town", "sex", "ward"]), df["ill"]'
    lines = [*gaps, *((step, pick) if step in ON_TABLE else (pick, step)), *rng.sample(READERS, rng.choice([0, 0, 1]))]
    lines += [rng.choice(TESTS), *rng.sample(READERS, rng.randrange(3))]
    lines = [*gaps, step, pick, TESTS[0]] if plain else lines
    code = "\n".join([*IMPORTS.values(), 'df, seen = pd.read_csv("visits.csv"), []', *lines, ""])
    table = twins(0, step="fill")[0].files["visits.csv"]
    return GeneratedProgram(str(seed), "train.py", {"train.py": code, "visits.csv": table}, None)


def assert_near(before, after, code):
    assert type(before) is type(after), code
    if isinstance(before, pd.DataFrame):
        assert list(before) == list(after) and before.index.equals(after.index), code
    a, b = (np.asarray(each, dtype=float) for each in (before, after))
    assert a.shape == b.shape and (np.isnan(a) == np.isnan(b)).all(), code
    assert np.nanmean(np.abs(a - b)) <= 0.15 * np.nanmean(np.abs(a)) + 0.02, code


@pytest.mark.parametrize(
    "seeds", [range(60), pytest.param(range(60, 360), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_every_later_reader_sees_what_it_saw(tmp_path, monkeypatch, seeds):
    monkeypatch.chdir(tmp_path)
    mended = 0
    for program in map(with_readers, seeds):
        if (after := fixed(program)) is None:
            assert check(program.source).status == "found", program.source
            continue
        old, new = (runpy.run_path(each.write(tmp_path)) for each in (program, after))
        assert check(after.source).status == "clear", after.source
        # Copies in the test rows were the leak, so without them the sides have other sizes.
        if "fit_resample" not in program.source:
            assert abs(old["score"] - new["score"]) < 0.1, after.source
            for pair in zip(old["seen"], new["seen"], strict=True):
                assert_near(*pair, after.source)
        mended += 1
    assert mended > len(seeds) / 4
