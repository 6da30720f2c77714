"""What the check finds, on which line, and whether its mends mend."""

from textwrap import indent

import numpy as np
import pandas as pd
import pytest

from leaklab import check
from leaklab.codecheck import wording
from leaklab.lab.course.code_examples import EXAMPLES
from leaklab.lab.course.lessons import LESSONS
from tests.codecheck.snippets import SNIPPETS, expected, mended, written_out

IMPORTS = """import numpy as np, pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler, scale
from sklearn.svm import SVC
"""
MENDS_THAT_RUN = [
    *["scaler above the split", "refit", "refit with a second scaler", "test rows skip the scaler", "no split"],
    *["fitted on everything after the split", "slices", "sample and drop", "selection above cross_val_score"],
    *["standardised by hand", "a statistic kept for later", "group means of the target", "SMOTE above the split"],
    *["a mean and a spread on lines of their own", "k by the test score", "a search on all rows"],
    *[
        "a later line predicts the whole table",
        "a filled column, and then the features are picked",
        "a scaling function",
    ],
    *["no split, and the columns are picked in the call"],
]


@pytest.mark.parametrize("name", SNIPPETS)
def test_program(name):
    result = check(SNIPPETS[name])
    assert (result.status, {(each.line, each.code) for each in result.findings}) == expected(SNIPPETS[name])
    assert all(each.lesson in LESSONS for each in result.findings)


def test_every_mend_removes_its_finding():
    written = 0
    for name, code in SNIPPETS.items():
        before = check(code)
        for finding in (each for each in before.findings if each.edits):
            after = check(mended(code, finding.edits))
            assert len(after.findings) < len(before.findings), name
            assert len(after.not_followed) <= len(before.not_followed), name
            assert after.lines, name
            written += 1
    assert written > 35


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", MENDS_THAT_RUN)
def test_mended_code_runs(name, tmp_path, monkeypatch):
    rng = np.random.RandomState(0)
    table = {"a": rng.normal(size=90), "b": rng.normal(size=90), "zip": rng.randint(0, 30, 90), "y": np.arange(90) % 2}
    pd.DataFrame(table).to_csv(tmp_path / "table.csv", index=False)
    monkeypatch.chdir(tmp_path)
    code = mended(SNIPPETS[name], check(SNIPPETS[name]).findings[0].edits)
    assert check(code).status == "clear"
    exec(IMPORTS + code, {})  # noqa: S102


@pytest.mark.parametrize("name", [name for name in SNIPPETS if name.startswith("in words:")])
def test_no_mend_is_written_that_would_break_the_code(name):
    assert [each.edits for each in check(SNIPPETS[name]).findings] == [[]]


@pytest.mark.parametrize("ending", ["SPLIT\nSCORE", "model = SVC()\nprint(cross_val_score(model, X, y))"])
def test_steps_keep_their_order_when_they_are_mended_one_by_one(ending):
    code = written_out(f"X = StandardScaler().fit_transform(X)\nX = PCA(2).fit_transform(X)\n{ending}")
    for _ in range(2):
        code = mended(code, next(each.edits for each in check(code).findings if each.edits))
    assert check(code).status == "clear"
    assert code.index("StandardScaler") < code.index("PCA")


@pytest.mark.parametrize("pasted", [lambda code: indent(code, "\t"), lambda code: f"```python\n{code}```"])
def test_code_that_was_pasted_with_a_margin_or_a_fence_mends_to_clear(pasted):
    code = pasted(SNIPPETS["scaler above the split"])
    assert check(mended(code, check(code).findings[0].edits)).status == "clear"


def test_the_worst_comes_first_with_its_path_and_each_line_says_what_it_learned_from():
    result = check(EXAMPLES["loans"].code)
    assert [(each.line, each.code) for each in result.findings] == [
        (3, "fit_before_split"),
        (10, "refit_on_test"),
        (2, "fit_before_split"),
    ]
    assert [place.line for place in result.findings[0].path] == [4, 6, 9]
    assert result.findings[0].scored.line == 13
    assert {note.line: note.text for note in result.lines} == {
        2: "all rows",
        3: "all rows, with labels",
        6: "rows held back here",
        9: "training rows",
        10: "test rows alone",
        12: "training rows",
        13: "scored on the test rows",
    }


def test_group_means_of_the_target_are_mended_by_cross_fitting():
    [finding] = check(SNIPPETS["group means of the target"]).findings
    assert "TargetEncoder" in finding.fix
    assert "TargetEncoder" in mended(SNIPPETS["group means of the target"], finding.edits)
    [in_words] = check(SNIPPETS["in words: the new column is picked above the split"]).findings
    assert "cross-fitting" in in_words.fix


def test_the_first_example_mends_to_clear_one_press_at_a_time():
    code = EXAMPLES["loans"].code
    for _ in range(3):
        code = mended(code, check(code).findings[0].edits)
    assert check(code).status == "clear"


def test_two_findings_in_one_statement_share_one_edit():
    code = written_out(
        'X["c"] = (\n    X.a.shift(-1)\n    + X.b.shift(-2)\n)\nSVC().fit(X[:9], y[:9]).score(X[9:], y[9:])'
    )
    first, second = check(code).findings
    assert (len(first.edits), second.edits, check(mended(code, first.edits)).status) == (1, [], "clear")


def test_clear_says_what_was_not_checked_and_what_was_ignored():
    assert check(written_out("SPLIT\nSCORE")).summary.endswith(wording.NOT_CHECKED)
    result = check(written_out("X = scale(X)  # leaklab: ignore\nSPLIT\nSCORE"))
    assert [(each.line, each.by) for each in result.ignored] == [(3, "comment")]
    assert "No other line" in result.summary and "One finding was ignored" in result.summary


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a search that only steers, with a fair test after it", "fit_outside_folds"),
        ("a search whose score nobody sees", "fit_outside_folds"),
        ("the best of a search is the only score", "test_reused"),
        ("the best epoch on validation rows is the only score", "test_reused"),
    ],
)
def test_a_note_leaves_the_status_alone(name, code):
    result = check(SNIPPETS[name])
    assert (result.status, [note.code for note in result.notes]) == ("clear", [code])


def test_the_lessons_of_a_report_are_the_labs():
    used = {each.lesson for code in SNIPPETS.values() for each in check(code).findings}
    assert {slug: title for slug, (title, _) in wording.LESSONS.items()} == {slug: LESSONS[slug].title for slug in used}
