"""Mends as students write them. Capital words stand for the case's own names."""

import pytest

from leaklab.engine.real_use import promise
from leaklab.errors import LabError
from leaklab.lab.cases.answers import read_code
from leaklab.lab.cases.judging import faults_in
from leaklab.lab.cases.rows import case_dataset
from tests.lab.cases.finding import case_with

START = """import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, TimeSeriesSplit, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
data = pd.read_csv(FILE)"""
XY = "X, y = data[FEATURES], data[TARGET]"
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=1)"
IN_ORDER = SPLIT.replace("random_state=1", "shuffle=False")
SORT = "data = data.sort_values(KEY)"
SIDES = "X_train, y_train, X_test, y_test = train[FEATURES], train[TARGET], test[FEATURES], test[TARGET]"
MODEL = "make_pipeline(SimpleImputer(), StandardScaler(), Ridge())"
END = f"print({MODEL}.fit(X_train, y_train).score(X_test, y_test))"
MAP = "X_train[CODE] = X_train[CODE].map(means)\nX_test[CODE] = X_test[CODE].map(means)"
REFUSED = "refused"


def numeric(case):
    return case.story.task == "regression" and not case.setting.unused


def window(mean):
    return [SORT, f'data["w"] = data[TARGET].{mean}', 'X, y = data[FEATURES + ["w"]], data[TARGET]', IN_ORDER, END]


CASES = {
    "subjects": case_with("subjects", text=None, where=numeric),
    "time": case_with("time", text=None, where=numeric),
    "means": case_with("group_means", related=None, has_copies=None, where=numeric),
    "copies": case_with("copies", text=None, where=numeric),
    "late": case_with("late_column", text=None, related=None, has_copies=None, where=numeric),
}
IDS = "a, b = train_test_split(data[KEY].unique())\ntrain, test = data[data[KEY].isin(a)], data[data[KEY].isin(b)]"
DATES = 'train, test = data[data[KEY] < "2022-01-01"], data[data[KEY] >= "2022-01-01"]'
ENCODER = 'ColumnTransformer([("t", TargetEncoder(), [CODE])], remainder="passthrough"), '
WITH_LATE = "X, y = data[FEATURES + [LATE]], data[TARGET]"
SWAPPED = "X_test, X_train, y_test, y_train"
NEWEST_FIRST = "data = data.sort_values(KEY, ascending=False)"
BY_TIME = f"print(cross_val_score({MODEL}, X, y, cv=TimeSeriesSplit(3)))"
MONTHS = "early = data[KEY].dt.month < 9\ntrain, test = data[early], data[~early]"
PAST = 'data["w"] = data[TARGET].shift().rolling(3).mean()'
SCRIPTS = [
    ("subjects", [XY, f"print(cross_val_score({MODEL}, X, y, groups=data[KEY], cv=GroupKFold(3)))"], None),
    ("subjects", [XY, f"print(cross_val_score({MODEL}, X, y, groups=data[KEY], cv=3))"], "subject_overlap"),
    ("subjects", [IDS, SIDES, END], None),
    ("subjects", ["data = data.drop_duplicates(subset=KEY)", XY, SPLIT, END], REFUSED),
    ("time", [SORT, XY, IN_ORDER, END], None),
    ("time", [SORT, "n = int(0.7 * len(data))", "train, test = data[:n], data[n:]", SIDES, END], None),
    ("time", [SORT, DATES, SIDES, END], None),
    ("time", [SORT, XY, BY_TIME], None),
    ("time", [SORT, "train, test = data[400:], data[:400]", SIDES, END], REFUSED),
    ("time", [NEWEST_FIRST, XY, IN_ORDER, END], REFUSED),
    ("time", [SORT, "data = data.sample(frac=1)", XY, IN_ORDER, END], REFUSED),
    ("time", ["data = data.sort_values([KEY])", XY, IN_ORDER, END], None),
    ("time", [SORT, "data = data.iloc[::-1]", XY, IN_ORDER, END], REFUSED),
    ("time", [SORT, XY, IN_ORDER.replace("X_train, X_test, y_train, y_test", SWAPPED), END], REFUSED),
    ("time", [NEWEST_FIRST, XY, BY_TIME], REFUSED),
    ("time", [SORT, "data = data.sample(frac=1)", XY, BY_TIME], REFUSED),
    ("time", [SORT, MONTHS, SIDES, END], REFUSED),
    ("time", [NEWEST_FIRST, PAST, SORT, *window("")[2:]], REFUSED),
    ("time", ["data = data.sample(frac=1)", PAST, SORT, *window("")[2:]], REFUSED),
    ("time", [PAST, SORT, *window("")[2:]], None),
    ("time", window("rolling(3).mean().shift(1)"), None),
    ("time", window('rolling(3, closed="left").mean()'), None),
    ("time", window("rolling(3).mean()"), "look_ahead"),
    ("time", window("shift().rolling(5, center=True).mean()"), "look_ahead"),
    ("means", [XY, SPLIT, "means = y_train.groupby(X_train[CODE]).mean()", f"{MAP}.fillna(y_train.mean())", END], None),
    ("means", [XY, SPLIT, "means = y.groupby(X[CODE]).mean()", MAP, END], "fit_before_split"),
    ("means", [XY, SPLIT, END.replace("SimpleImputer", f"{ENCODER}SimpleImputer")], None),
    ("copies", ["data.drop_duplicates(inplace=True)", XY, SPLIT, END], None),
    ("copies", ["data = data.drop_duplicates(subset=FEATURES)", XY, SPLIT, END], None),
    ("copies", [XY, "data = data.drop_duplicates()", SPLIT, END], "duplicate_rows"),
    ("copies", ["train, test = train_test_split(data)", "train = train.drop_duplicates()", SIDES, END], REFUSED),
    ("copies", [XY, "X = X.drop_duplicates()", SPLIT, END], REFUSED),
    ("late", [XY, "X[FEATURES[0]] = data[LATE]", SPLIT, END], REFUSED),
    ("late", ["data = data.drop(columns=LATE)", WITH_LATE, SPLIT, END], REFUSED),
    ("late", ["data = data.drop(columns=LATE)", XY, SPLIT, END], None),
    ("late", [XY, "X = X.drop(columns='misspelt')", SPLIT, END], REFUSED),
    ("late", [WITH_LATE, SPLIT, END], "target_proxy"),
    ("late", [WITH_LATE, "X = X.drop(columns=LATE)", SPLIT, END], None),
    ("late", ["X, y = data.drop([TARGET, LATE], axis=1), data[TARGET]", SPLIT, END], None),
    ("late", [XY, "X = my_cleaning(X)", SPLIT, END], REFUSED),
    ("late", [XY, "X = (", SPLIT, END], REFUSED),
    ("late", [XY, SPLIT], REFUSED),
    ("late", ['data = pd.read_csv("other.csv")', XY, SPLIT, END], REFUSED),
    ("late", [XY, SPLIT, END.replace("Ridge()", "Ridge(alpha=-1)")], REFUSED),
]


@pytest.mark.parametrize(("kind", "lines", "left"), SCRIPTS)
def test_a_script_is_judged_by_what_it_does_or_else_refused(kind, lines, left):
    case, code = CASES[kind], "\n".join([START, *lines])
    dataset, story = case_dataset(case.seed), case.story
    names = {
        "FILE": f"case-{case.seed}.csv",
        "FEATURES": list(case.mended.features),
        "TARGET": story.target.name,
        "KEY": story.key and story.key.name,
        "CODE": story.codes.name,
        "LATE": case.setting.strong.name,
    }
    for word, value in names.items():
        code = code.replace(word, repr(value))
    if left == REFUSED:
        with pytest.raises(LabError) as refusal:
            read_code(case, code, dataset.info)
        assert refusal.value.field == "code"
        assert "builder" not in refusal.value.message
        return
    read = read_code(case, code, dataset.info)
    found = faults_in(case, promise(read.recipe, dataset), dataset.frame) | set(read.found_in_code)
    assert found == ({left} if left else set())
