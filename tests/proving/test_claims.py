"""It claims no more than it saw, and raises no alarm at what is fair."""

import pytest

from leaklab.proving.report import FilePlace
from tests.support.proving import leaks_of

START = """\
import numpy as np, pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
df = pd.read_csv("visits.csv")
X, y = df[["age", "dose", "weight"]], df["ill"]
"""
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)\n"
SCORE = "model = GaussianNB().fit(X_train, y_train)\nmodel.score(X_test, y_test)\n"
SEARCH = "search = GridSearchCV(LogisticRegression(), {'C': [0.1, 1]}, cv=2).fit(X_train, y_train)\n"
SCALE = (
    "scaler = StandardScaler().fit(X_train)\nX_train, X_test = scaler.transform(X_train), scaler.transform(X_test)\n"
)


def test_nothing_moved_lists_its_probes(referee):
    proof = referee.prove(START + SPLIT + SCALE + SCORE)
    assert (proof.status, proof.runs) == ("clear", 5)
    assert [probe.sentence for probe in proof.probes[1:]] == [
        "Changing the features of the 50 test rows moved none of 150 training rows.",
        "Changing the labels of the 50 test rows moved none of 150 training rows.",
        f"Changing the last {proof.probes[3].rows.changed} test rows moved none of the "
        f"{proof.probes[3].rows.watched} before them.",
    ]


def test_a_place_in_a_notebook_is_spelled_out():
    assert FilePlace(file=None, cell=3, line=2).named("a.ipynb") == "a.ipynb, cell 3, line 2"


def test_failing_code_gets_its_own_traceback(referee):
    proof = referee.prove(START + "def pick(df):\n    return df['height']\npick(df)\n")
    assert (proof.status, proof.runs, proof.not_followed[0].line) == ("unsure", 1, 10)
    assert "KeyError: 'height'" in proof.not_followed[0].message
    assert f'File "{proof.path}", line 11, in <module>\n    pick(df)' in proof.traceback
    assert "inside" not in proof.traceback


MADE_UP = "df = pd.DataFrame(np.random.rand(99, 3))\ndf['ill'] = np.arange(99) % 2\nX, y = df[[0, 1]], df['ill']\n"
UNSURE = {
    "differ from here on": ("X = X + np.random.RandomState().normal(size=X.shape)\n" + SPLIT + SCORE, "unsure"),
    "could not be traced": ("X, y = np.random.rand(99, 3), np.arange(99) % 2\n" + SPLIT + SCORE, "unsure"),
    "made in the code": (MADE_UP + SPLIT + SCORE, "unsure"),
    "loop of your own": ("w = np.zeros(3)\nfor _ in range(5):\n    w += X.T @ (y - X @ w) / 1e9\n", "no_evaluation"),
    "never asked to predict": ("GaussianNB().fit(X, y)\n", "no_evaluation"),
    "fitted, and then never": (
        "from sklearn.inspection import partial_dependence\npartial_dependence(GaussianNB().fit(X, y), X, [1])\n",
        "no_evaluation",
    ),
    "nor seen to be scored": ("df['guess'] = GaussianNB().fit(X, y).predict(X)\n", "no_evaluation"),
    "changed the rows of this fit": (
        "df = pd.concat([df[y == 0], df[y == 1].sample(12)])\ncross_val_score(GaussianNB(), df[list(X)], df['ill'])\n",
        "unsure",
    ),
    "SyntaxError": ("print 'old'\n", "unsure"),
    "ended with code 3": ("import os; os._exit(3)\n", "unsure"),
    "After changing the labels": (f"total = int(df.ill.sum())\nassert total == TOTAL\n{SPLIT}{SCORE}", "unsure"),
    "did not move even those rows": (SPLIT + "X_test = X_test * 0\n" + SCORE, "unsure"),
}


@pytest.mark.slow
@pytest.mark.parametrize("cause", UNSURE)
def test_what_cannot_be_proved_says_why(referee, cause):
    code, status = UNSURE[cause]
    path = referee.write(START + code)
    ill = sum(line.endswith(",1") for line in (path.parent / "visits.csv").read_text().splitlines())
    path.write_text(path.read_text().replace("TOTAL", str(ill)))
    proof = referee.prove(path)
    assert (proof.status, proof.findings) == (status, [])
    assert cause in proof.not_followed[0].message


@pytest.mark.slow
def test_a_scaler_above_a_search_is_a_note_until_the_search_is_quoted(referee):
    code = START + SPLIT + SCALE + SEARCH + "search.score(X_test, y_test)\n"
    quiet, quoted = referee.prove(code), referee.prove(code + "print(search.best_score_)\n")
    assert (quiet.status, [note.line for note in quiet.notes]) == ("clear", [10])
    assert leaks_of(quoted) == [("fit_outside_folds", None, None, 10)]


FAIR = {
    "a training score, and a last fit on everything": SPLIT
    + SCORE
    + "model.score(X_train, y_train)\nmodel.fit(X, y).predict(X)\n",
    "a last fit whose predictions are only saved": SPLIT
    + SCORE
    + "X_test.assign(guess=model.fit(X, y).predict(X_test), ill=y_test).to_csv('out.csv')\n",
    "a scaler applied by hand": SPLIT + "model = GaussianNB().fit(StandardScaler().fit_transform(X_train), y_train)\n"
    "model.score(((X_test - X_train.mean()) / X_train.std(ddof=0)).values, y_test)\n",
    "a list of categories": "X = pd.get_dummies(df[['town', 'age']].astype({'age': 'category'}))\n" + SPLIT + SCORE,
    "codes by first appearance": "X = X.assign(town=pd.factorize(df['town'])[0])\n" + SPLIT + SCORE,
    "a series from its own past": "y = df['level'][3:]\n"
    "X = pd.concat([df['level'].shift(n) for n in (1, 2, 3)], axis=1)[3:].values\n"
    "Ridge().fit(X[:150], y[:150]).score(X[150:], y[150:])\n",
    "a pipeline in parallel folds": "cross_val_score(make_pipeline(StandardScaler(), GaussianNB()), X, y, n_jobs=2)\n",
    "a filter that far values would trip": "df = df[df['weight'] < 105]\nX, y = df[['weight', 'dose']], df['ill']\n"
    + SPLIT
    + SCORE,
    "parts written and read again": SPLIT
    + "X_train.to_csv('a.csv')\nX_train = pd.read_csv('a.csv', index_col=0)\n"
    + SCORE,
    "every row predicted, and the new ones scored": "guess = GaussianNB().fit(X[:150], y[:150]).predict(X)\n"
    "(guess[150:] == y[150:]).mean()\n",
    "a league table": SPLIT + "models = [GaussianNB(priors=[p, 1 - p]).fit(X_train, y_train) for p in (0.01, 0.7)]\n"
    "for model in sorted(models, key=lambda model: model.score(X_test, y_test)):\n    model.predict(X_test)\n",
    "a plot's grid": SPLIT + SCORE + "model.predict(pd.DataFrame(np.random.rand(200, 3), columns=X.columns))\n",
}
LEAKY = {
    "fit_before_split": [
        "X = np.linalg.svd(X, full_matrices=False)[0]  # here\n" + SPLIT + SCORE,
        "y = df['level']\ny = (y - y.mean()) / y.std()  # here\n"
        + SPLIT
        + "Ridge().fit(X_train, y_train).predict(X_test)\n",
        "usual = (X['dose'] - X['dose'].mean()).abs() < X['dose'].std()  # here\n"
        "X, y = X[usual], y[usual]\n" + SPLIT + SCORE,
        "X = X.copy()\nfor row in range(len(X)):\n"
        "    X.loc[row, 'dose'] = X.loc[row, 'dose'] / df['dose'].max()  # here\n" + SPLIT + SCORE,
    ],
    "scored_on_training_rows": [
        SPLIT + SCORE + "GaussianNB().fit(X_test, y_test).score(X_test, y_test)  # here\n",
        SPLIT + SCORE + "guess = model.fit(X, y).predict(X_test)  # here\nprint(f'{(guess == y_test).mean():.2f}')\n",
        "from sklearn.metrics import confusion_matrix\n"
        "confusion_matrix(y, make_pipeline(StandardScaler(), GaussianNB()).fit(X, y).predict(X))  # here\n",
    ],
    "test_not_transformed": [SPLIT + "X_train = StandardScaler().fit_transform(X_train)  # here\n" + SCORE],
    "look_ahead": [
        "X = df[['age', 'ill']]  # here\n" + SPLIT + SCORE,
        "df['before'] = df['level'].shift(1)\ndf['usual'] = df['level'].rolling(7).mean()  # here\n"
        "X, y = df[['before', 'usual']][7:], df['level'][7:]\nRidge().fit(X[:150], y[:150]).score(X[150:], y[150:])\n",
    ],
    "time_shuffled": [
        "X = X.assign(before=df['level'].shift(1).fillna(0))\n" + SPLIT.replace("\n", "  # here\n") + SCORE
    ],
    "test_reused": [
        SPLIT + "chance = GaussianNB().fit(X_train, y_train).predict_proba(X_test)[:, 1]\n"
        "best = max([0.1, 0.5, 0.9], key=lambda cut: ((chance > cut) == y_test).mean())\n"
        "called = chance > best  # here\n"
    ],
    "refit_on_test": [
        "class Centre:\n    def fit(self, X, y): return self\n    def transform(self, X):\n"
        "        return X - X.mean()  # here\n"
        + SPLIT
        + "make_pipeline(Centre(), GaussianNB()).fit(X_train, y_train).score(X_test, y_test)\n"
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FAIR)
def test_what_is_fair_is_clear(referee, name):
    proof = referee.prove(START + FAIR[name])
    assert proof.status == "clear", (proof.findings, proof.not_followed)


@pytest.mark.slow
@pytest.mark.parametrize(("code", "lines"), [(code, lines) for code, all_lines in LEAKY.items() for lines in all_lines])
def test_a_leak_that_no_list_knows_is_named_at_its_line(referee, code, lines):
    line = (START + lines).partition("# here")[0].count("\n") + 1
    proof = referee.prove(START + lines)
    assert leaks_of(proof) == [(code, None, None, line)], (proof.findings, proof.not_followed)


@pytest.mark.slow
def test_a_fill_from_below_is_seen_where_several_rows_share_a_date(referee):
    rows = (
        f"2024-{1 + n // 75:02}-{1 + n // 3 % 25:02},{n % 3},{'' if n % 15 == 0 else n * 7 % 31 / 4},{n % 11}"
        for n in range(225)
    )
    code = (
        START.partition("df =")[0]
        + """df = pd.read_csv('shops.csv')
df['heat'] = df.groupby('shop')['heat'].bfill()
train, test = df[df['day'] < '2024-03'], df[df['day'] >= '2024-03']
Ridge().fit(train[['heat']], train['sales']).score(test[['heat']], test['sales'])
"""
    )
    proof = referee.prove(code, {"shops.csv": "\n".join(["day,shop,heat,sales", *rows])})
    assert leaks_of(proof) == [("look_ahead", None, None, 8)]


def test_windows_of_a_series_are_about_their_latest_row(referee):
    windows = """level = df['level'].to_numpy()
X = np.array([level[at - 9 : at] for at in range(9, 200)])
Ridge().fit(X[:150], level[9:159]).predict(X[150:])
"""
    proof = referee.prove(START + windows)
    assert (proof.status, proof.findings) == ("unsure", [])
    assert "not a column that was read" in proof.not_followed[0].message


@pytest.mark.slow
def test_a_vocabulary_is_learned_from_free_text(referee):
    notes = "note,ill\n" + "".join(f"word{row} and word{row % 7} too,{row % 2}\n" for row in range(80))
    start = START.partition("df =")[0] + "from sklearn.feature_extraction.text import TfidfVectorizer\n"
    start += "df = pd.read_csv('notes.csv')\nX, y, model = df['note'], df['ill'], LogisticRegression()\n"
    leaky = referee.prove(start + "cross_val_score(model, TfidfVectorizer().fit_transform(X), y)", {"notes.csv": notes})
    honest = referee.prove(
        start + "cross_val_score(make_pipeline(TfidfVectorizer(), model), X, y)", {"notes.csv": notes}
    )
    assert (leaks_of(leaky), honest.status) == ([("fit_outside_folds", None, None, 10)], "clear")
