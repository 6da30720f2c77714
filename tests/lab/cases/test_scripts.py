"""Mends as students write them. Capital words stand for the case's own names."""

import pytest

from leaklab.errors import LabError
from leaklab.lab.cases.answers import CheckedAnswer, read_code
from leaklab.lab.cases.marking import Marker
from leaklab.lab.cases.rows import case_dataset
from tests.lab.cases.finding import case_with
from tests.lab.cases.mutating import printed_score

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
ENCODER = 'ColumnTransformer([("t", TargetEncoder(target_type="continuous"), [CODE])], remainder="passthrough"), '
WITH_LATE = "X, y = data[FEATURES + [LATE]], data[TARGET]"
SWAPPED = "X_test, X_train, y_test, y_train"
NEWEST_FIRST = "data = data.sort_values(KEY, ascending=False)"
BY_TIME = f"print(cross_val_score({MODEL}, X, y, cv=TimeSeriesSplit(3)))"
MONTHS = "early = data[KEY].dt.month < 9\ntrain, test = data[early], data[~early]"
PAST = 'data["w"] = data[TARGET].shift().rolling(3).mean()'
SEARCH = f"GridSearchCV({MODEL}, {{'ridge__alpha': [1, 300]}}, cv=3)"
FOLDED = "cross_val_score(%s, X, y).mean()"
SCRIPTS = [
    ("subjects", [XY, f"print(cross_val_score({MODEL}, X, y, groups=data[KEY], cv=GroupKFold(3)))"], None),
    ("subjects", [XY, f"print(cross_val_score({MODEL}, X, y, groups=data[KEY], cv=3))"], "subject_overlap"),
    ("subjects", [XY, SPLIT, f"print({SEARCH}.fit(X_train, y_train).score(X_test, y_test))"], "subject_overlap"),
    ("subjects", [IDS, SIDES, END], None),
    ("subjects", ["data = data.drop_duplicates(subset=KEY)", XY, SPLIT, END], None),
    ("time", [SORT, XY, IN_ORDER, END], None),
    ("time", [SORT, "n = int(0.7 * len(data))", "train, test = data[:n], data[n:]", SIDES, END], None),
    ("time", [SORT, DATES, SIDES, END], None),
    ("time", [SORT, XY, BY_TIME], None),
    ("time", [SORT, "train, test = data[400:], data[:400]", SIDES, END], "time_shuffled"),
    ("time", [NEWEST_FIRST, XY, IN_ORDER, END], "time_shuffled"),
    ("time", [SORT, "data = data.sample(frac=1)", XY, IN_ORDER, END], REFUSED),
    ("time", ["data = data.sort_values([KEY])", XY, IN_ORDER, END], None),
    ("time", [SORT, "data = data.iloc[::-1]", XY, IN_ORDER, END], REFUSED),
    ("time", [SORT, XY, IN_ORDER.replace("X_train, X_test, y_train, y_test", SWAPPED), END], "time_shuffled"),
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
    ("copies", ["data = data[~data.duplicated()]", XY, SPLIT, END], None),
    ("copies", ["data = data.drop_duplicates(keep=False)", XY, SPLIT, END], None),
    ("copies", ["data = data.drop_duplicates(subset=FEATURES[:3], keep='last')", XY, SPLIT, END], None),
    ("copies", ["data = data.dropna().drop_duplicates()", XY, SPLIT, END.replace("SimpleImputer(), ", "")], None),
    ("copies", ["data = data.drop_duplicates().fillna(0)", XY, SPLIT, END.replace("SimpleImputer(), ", "")], None),
    ("copies", [XY, "X = X.drop_duplicates()", "y = y.loc[X.index]", SPLIT, END], None),
    (
        "copies",
        [XY, SPLIT, f"best = max([{MODEL}, {MODEL}], key=lambda m: {FOLDED % 'm'})", f"print({FOLDED % 'best'})"],
        REFUSED,
    ),
    ("time", window("shift(1)"), None),
    ("time", window("shift(2).fillna(0)"), None),
    ("time", [*window("shift(1)")[:2], "data = data.dropna()", *window("")[2:]], None),
    ("time", window("shift(-1)"), "look_ahead"),
    ("copies", [XY, "data = data.drop_duplicates()", SPLIT, END], "duplicate_rows"),
    (
        "copies",
        ["train, test = train_test_split(data)", "train = train.drop_duplicates()", SIDES, END],
        "duplicate_rows",
    ),
    ("copies", [XY, "X = X.drop_duplicates()", SPLIT, END], REFUSED),
    ("late", [XY, "X[FEATURES[0]] = data[LATE]", SPLIT, END], "target_proxy"),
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
            read_code(case, code)
        assert refusal.value.field == "code" and refusal.value.message.startswith("Line ")
        assert "builder" not in refusal.value.message
        return
    answer = CheckedAnswer(faults=(), pipeline=read_code(case, code), forecast=0)
    grade = Marker(case, dataset).grade(answer)
    assert {*grade.unmended, *grade.brought_in} == ({left} if left else set())
    if answer.pipeline.is_seeded:
        assert grade.yours.promised == pytest.approx(printed_score(code, dataset), abs=1e-9)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("X = scalar.transform(data)", "Did you mean “scaler”?"),
        ("X = scaler.transform(X)", "uses “X” before"),
        ("a, b = train_test_split(data, shuffle=false)", "Did you mean “False”?"),
        ("X = scaler.tranform(data)", "Did you mean “transform”?"),
        ("data = data.drop_duplicates", "needs brackets"),
        ("data.drop_duplicates()", "nothing keeps it"),
        ("data = data.drop_duplicates(inplace=True)", "gives nothing back"),
        ("data = data.reset_index().drop_duplicates()", "drop=True"),
        ("data = data.drop('age')", "drop(columns="),
        ("a, b = train_test_split(data, groups=data)", "“groups”"),
        ("while True: pass", "cannot follow"),
        ("x = [[1 for a in range(500)] for b in range(500)]", "too long"),
    ],
)
def test_a_slip_is_named_at_its_own_line(line, words):
    with pytest.raises(LabError) as refusal:
        read_code(CASES["late"], f"data = pd.read_csv('a.csv')\nscaler = StandardScaler()\n{line}")
    assert refusal.value.message.startswith("Line 3: ") and words in refusal.value.message
